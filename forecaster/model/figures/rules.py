"""The chances that a race's rules ask for: thresholds, places, recounts and blocs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.election.forecast import BlocForecast
from forecaster.election.race import Ballot, Race, Rule
from forecaster.model.arrays.cell_index import CellIndex
from forecaster.model.distributions import StudentT, first_place_chances, leads
from forecaster.model.figures.draws import draw_shares

_EXACTLY_HALF = 1e-9  # less than one vote: a count that ends on exactly half has no majority


@dataclass(frozen=True, slots=True, eq=False)
class RuleChances:
    threshold: Floats  # (races, candidates), NaN where the race has none
    place: Floats  # (races, candidates), NaN where only first place counts
    recount: list[float]
    blocs: dict[int, tuple[BlocForecast, ...]]


def rule_chances(
    races: Sequence[Race], index: CellIndex, contends: Bools, share: StudentT, covariance: Floats, lead: StudentT
) -> RuleChances:
    needed = np.array([race.share_to_clear for race in races], dtype=float)[:, None] / 100
    limit = np.array([race.recount_limit for race in races])[:, None] / 100
    # The winner's lead is within the limit: at most one candidate's lead can be above zero.
    recount = np.minimum(((lead.above_zero - lead.above(limit)) * contends).sum(axis=1), 1)
    place = np.full(contends.shape, np.nan)
    has_places = np.array([race.places > 1 and race.rule is not Rule.PARTY_LIST for race in races])
    for at, draws in draw_shares(index, has_places, share.mean, covariance, covariance[:, :, :0], share.freedom):
        standing = np.flatnonzero(contends[at])
        place[at, standing], close = _places(draws[standing], races[at].places, limit[at, 0])
        if races[at].rule is not Rule.MAJORITY:
            recount[at] = close
    blocs = {}
    for at, race in enumerate(races):
        if race.rule is Rule.SUPERMAJORITY:
            own = StudentT(share.mean[at], share.sd[at], share.freedom)
            recount[at] = (own.above(needed[at] - limit[at] / 2) - own.above(needed[at] + limit[at] / 2)).max()
        if race.blocs:
            blocs[at] = _blocs(race, index.races[at].ballot, share.mean[at], covariance[at], share.freedom)
    threshold = np.full(contends.shape, np.nan)
    if not np.isnan(needed).all():
        threshold[contends] = share.above(needed + _EXACTLY_HALF * (needed == 0.5))[contends]
    return RuleChances(threshold, place, recount.tolist(), blocs)


def _places(draws: Floats, places: int, limit: float) -> tuple[Floats, float]:
    """Each contender's chance of a place, and the chance that the last place is decided within the limit."""
    if len(draws) <= places:
        return np.ones(len(draws)), 0.0
    ranked = np.sort(draws, axis=0)
    last_in, first_out = ranked[-places], ranked[-places - 1]
    return (draws >= last_in).mean(axis=1), float((last_in - first_out < limit).mean())


def _blocs(race: Race, ballot: Ballot, mean: Floats, covariance: Floats, freedom: float) -> tuple[BlocForecast, ...]:
    members = np.zeros((len(race.blocs), len(mean)))
    for row, bloc in zip(members, race.blocs, strict=True):
        row[: len(ballot)] = [name in bloc.candidates for name, _ in ballot]
    totals, spread = members @ mean, members @ covariance @ members.T
    share = StudentT(totals, np.sqrt(np.maximum(np.diag(spread), 0)), freedom)
    everyone = np.ones((1, len(totals)), dtype=bool)
    largest = first_place_chances(leads(totals[None], spread[None], everyone, freedom), everyone)[0]
    figures = np.column_stack([100 * share.quantile(level).clip(0, 1) for level in (0.5, 0.05, 0.95)] + [largest])
    return tuple(BlocForecast(bloc.name, *row) for bloc, row in zip(race.blocs, figures.tolist(), strict=True))
