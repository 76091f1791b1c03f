"""What a race's page tells of its rule: who clears the threshold, who takes a place, and how close it could end."""

from typing import NamedTuple

from forecaster.desk.standing import IN_DOUBT, Standing
from forecaster.election.forecast import CandidateForecast
from forecaster.election.race import Rule
from forecaster.site.charts.axis import Axis

_LEAST_TIE_CHANCE = 1e-4


class Threshold(NamedTuple):
    bar: float
    axis: Axis  # centred on the bar, since what matters is on which side of it a range lies
    rows: list[CandidateForecast]


class PhotoFinish(NamedTuple):
    """Chances, each 0 if it is too small to tell of."""

    recount: float
    tie: float


def threshold(standing: Standing) -> Threshold | None:
    bar = standing.race.share_to_clear
    if bar is None:
        return None
    nearest = min(standing.contenders, key=lambda row: abs(row.share - bar))
    reach = 2 * max(abs(nearest.share_lo90 - bar), abs(nearest.share_hi90 - bar))
    reach = next((step for step in (2, 5, 10, 20) if step >= reach), 40)
    rows = [standing.measure] if standing.measure else [row for row in standing.by_share if _may_clear(standing, row)]
    return Threshold(bar, Axis(max(bar - reach, 0), min(bar + reach, 100)), rows)


def _may_clear(standing: Standing, row: CandidateForecast) -> bool:
    if row.threshold_probability is None or row not in standing.contenders:
        return False
    return standing.race.rule is Rule.PARTY_LIST or row.threshold_probability >= IN_DOUBT or row is standing.favourite


def place_contenders(standing: Standing) -> list[CandidateForecast]:
    """Those with a chance of a place, and the first without. Empty where places decide nothing."""
    race = standing.race
    is_moot = race.rule is Rule.PARTY_LIST or (race.rule is Rule.MAJORITY and standing.anyone_clears > 1 - IN_DOUBT)
    if is_moot or not 1 < race.places < len(standing.contenders):
        return []
    rows = [row for row in standing.by_place_chance if row.place_probability is not None]
    return [row for at, row in enumerate(rows) if at <= race.places or (row.place_probability or 0) >= IN_DOUBT]


def photo_finish(standing: Standing, tie: float | None) -> PhotoFinish | None:
    recount = standing.forecast.recount_probability
    may_recount = standing.counted and standing.race.rule is not Rule.PARTY_LIST and recount >= IN_DOUBT
    chances = PhotoFinish(
        recount if may_recount else 0, tie if tie and tie >= _LEAST_TIE_CHANCE and not standing.complete else 0
    )
    return chances if any(chances) else None
