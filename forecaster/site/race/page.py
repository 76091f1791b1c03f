"""Gathers what a race's page shows, with who clears its threshold, who takes a place, and how close it could end."""

from datetime import UTC, datetime
from itertools import pairwise
from typing import NamedTuple

from forecaster.desk.standing import IN_DOUBT, Standing
from forecaster.election.forecast import CandidateForecast, RaceDetail, Sensitivity
from forecaster.election.history import RaceHistory
from forecaster.election.race import Race, Rule, Stake
from forecaster.election.site_options import SiteOptions
from forecaster.phrases import phrase
from forecaster.site.charts import Axis
from forecaster.site.entry import Entry
from forecaster.site.headline import source_words
from forecaster.site.race.lead_charts import dot_plot, lead_axis, lead_chart
from forecaster.site.race.maps import Mapper
from forecaster.site.race.polls_panel import polls_panel
from forecaster.site.race.through_night import batch_log, night_charts
from forecaster.site.race.units import UnitTotals, need, uncounted, unit_table

_LEAST_TIE_CHANCE = 1e-4


class Threshold(NamedTuple):
    bar: float
    axis: Axis  # centred on the bar, since what matters is on which side of it a range lies
    rows: list[CandidateForecast]


class PhotoFinish(NamedTuple):
    """The chances of a recount and of a tie, each 0 if it is too small to tell of."""

    recount: float
    tie: float


def threshold(standing: Standing) -> Threshold | None:
    bar = standing.race.share_to_clear
    if bar is None or standing.complete:
        return None
    nearest = min(map(standing.likely, standing.contenders), key=lambda row: abs(row.share - bar))
    reach = 2 * max(abs(nearest.share_lo90 - bar), abs(nearest.share_hi90 - bar))
    reach = next((step for step in (2, 5, 10, 20) if step >= reach), 40)
    rows = [standing.measure] if standing.measure else [row for row in standing.by_share if _may_clear(standing, row)]
    rows = list(map(standing.likely, rows))
    return Threshold(bar, Axis(max(bar - reach, 0), min(bar + reach, 100)), rows)


def _may_clear(standing: Standing, row: CandidateForecast) -> bool:
    if row.threshold_probability is None or row not in standing.contenders:
        return False
    return standing.race.rule is Rule.PARTY_LIST or row.threshold_probability >= IN_DOUBT or row is standing.favourite


def place_contenders(standing: Standing) -> list[CandidateForecast]:
    """Those with a chance of a place, and the first without. Empty where places decide nothing."""
    race = standing.race
    is_moot = race.stake not in (Stake.PLACES, Stake.MAJORITY) or (
        race.stake is Stake.MAJORITY and standing.anyone_clears > 1 - IN_DOUBT
    )
    if is_moot or standing.complete or not 1 < race.places < len(standing.contenders):
        return []
    rows = [row for row in standing.by_place_chance if row.place_probability is not None]
    return [row for at, row in enumerate(rows) if at <= race.places or (row.place_probability or 0) >= IN_DOUBT]


def photo_finish(standing: Standing, tie: float | None) -> PhotoFinish | None:
    recount = 0 if standing.forecast.is_certified else standing.forecast.recount_probability
    may_recount = standing.counted and standing.race.rule is not Rule.PARTY_LIST and recount >= IN_DOUBT
    chances = PhotoFinish(
        recount if may_recount else 0, tie if tie and tie >= _LEAST_TIE_CHANCE and not standing.complete else 0
    )
    return chances if any(chances) else None


class RoundRow(NamedTuple):
    name: str
    votes: list[int | None]  # in each round; None once they are out
    transfers: list[int]  # what each round added


def round_rows(race: Race) -> list[RoundRow]:
    """A ranked-choice count, with those who lasted longest first, and then the ballots that had no choice left."""
    rounds = [dict(own) for own in race.rounds]
    totals: dict[str, list[int | None]] = {name: [own.get(name) for own in rounds] for name in (rounds or [{}])[0]}
    order = sorted(totals, key=lambda name: [-(votes or 0) for votes in reversed(totals[name])])
    exhausted: list[int | None] = [max(sum(rounds[0].values()) - sum(own.values()), 0) for own in rounds]
    rows = [
        *((name, totals[name]) for name in order),
        *([(phrase("No choice left"), exhausted)] if any(exhausted) else ()),
    ]
    return [
        RoundRow(name, votes, [0, *((after or 0) - (before or 0) for before, after in pairwise(votes))])
        for name, votes in rows
    ]


def race_view(
    entry: Entry, detail: RaceDetail, history: RaceHistory | None, mapper: Mapper, options: SiteOptions
) -> dict[str, object]:
    standing, times = entry.standing, detail.path.times
    has_forecast = (
        standing.contested
        and standing.race.shows_forecast
        and (standing.informed or bool(detail.prior_sources and not standing.counted))
    )
    places = UnitTotals.of(detail.units) if has_forecast or (standing.contested and standing.counted) else None
    view: dict[str, object] = {
        **entry._asdict(),
        "entry": entry,
        "detail": detail,
        "changed": datetime.fromtimestamp(times[-1], UTC) if standing.counted and len(times) else None,
        "unit_names": dict(zip(detail.units.id, detail.units.name, strict=True)) if detail.flags else {},
        "has_forecast": has_forecast,
        "rounds": round_rows(standing.race),
        "maps": places and mapper.maps(standing, places),
        "unit_table": places and unit_table(standing, detail.units, places),
    }
    if not has_forecast:
        return view
    return view | {
        "dot_plot": dot_plot(standing),
        "threshold": threshold(standing),
        "place_contenders": place_contenders(standing),
        "lead_chart": lead_chart(standing, detail.path),
        "need": need(standing),
        "photo_finish": photo_finish(standing, detail.tie_probability),
        "uncounted": uncounted(standing, detail.units),
        "night_charts": night_charts(standing, history, options.zone or UTC),
        "batches": [] if standing.forecast.is_certified else batch_log(standing, history),
        "polls": None if standing.complete else polls_panel(detail),
        "sources": source_words(detail.prior_sources),
        "prior_width": scaled(detail.prior_width),
        "poll_discount": scaled(detail.poll_discount),
    }


class Scaled(NamedTuple):
    sensitivity: Sensitivity
    axis: Axis  # that holds every range


def scaled(sensitivity: Sensitivity | None) -> Scaled | None:
    if not sensitivity or not sensitivity.forecasts:
        return None
    leads = [row.lead for row in sensitivity.forecasts]
    return Scaled(sensitivity, lead_axis(min(lead.lo90 for lead in leads), max(lead.hi90 for lead in leads)))
