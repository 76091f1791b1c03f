"""The chances of what each race's rule decides, and of a recount. Draws serve only where there is no closed form."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints, row_sums
from forecaster.election.forecast import BlocForecast, Margin
from forecaster.election.outcome import bar_of, either_side, first_few, last_round, places_of
from forecaster.election.race import Ballot, Race, Stake
from forecaster.model.constants import Constants
from forecaster.model.distributions import StudentT, first_place_chances, leads, pair_lead
from forecaster.model.figures.draws import draw_shares, seat_figures
from forecaster.model.figures.list_seats import ListSeats
from forecaster.model.figures.ranked import last_round_leads, winning_chances, with_rounds
from forecaster.model.fit import NightFit

LEVELS = (0.5, 0.25, 0.75, 0.05, 0.95)  # a lead's median, and the ends of its 50% and 90% ranges
_IN_DOUBT = 0.01


@dataclass(frozen=True, eq=False)
class RuleChances:
    """Arrays are (races, candidates), and NaN where the rule does not ask."""

    threshold: Floats
    place: Floats
    outcome: Floats
    outright: Floats
    seats: Floats  # a list's four figures, on a first axis
    recount: Floats  # (races,)
    margins: dict[int, Margin]
    blocs: dict[int, tuple[BlocForecast, ...]]


@dataclass(frozen=True, eq=False)
class Shares:
    """What the posterior says of every race before any rule is applied. Arrays are (races, candidates)."""

    share: StudentT
    lead: StudentT
    first: Floats  # the chance of finishing first
    in_contest: Bools  # the candidates, with a pool of write-ins while it could win


def rule_chances(
    fit: NightFit, races: Sequence[Race], shares: Shares, lists: ListSeats, constants: Constants
) -> RuleChances:
    contends, share, lead = fit.design.contends, shares.share, shares.lead[fit.design.contends]
    bars, limit = np.array([list(map(bar_of, races)), [race.recount_limit / 100 for race in races]])
    of_race = contends.nonzero()[0]
    threshold, place, outright, *seats = np.full((7, *contends.shape), np.nan)
    if not np.isnan(bars).all():
        threshold[contends] = share[contends].above(bars[of_race])
    # The winner's lead is within the limit: at most one candidate's lead can be above zero.
    within = lead.above_zero - lead.above(limit[of_race])
    recount = np.minimum(np.bincount(of_race, within, len(races)), 1.0)
    chances = RuleChances(threshold, place, shares.first.copy(), outright, np.array(seats), recount, {}, {})
    drawn, standing = np.zeros(len(races), bool), contends.sum(axis=1).tolist()
    for at, race in enumerate(races):
        if race.slice_of:
            chances.outcome[at] = np.nan
        elif (stake := race.stake) is Stake.MEASURE:
            _measure(chances, at, race, fit, share)
        elif stake is Stake.RANKED:
            _ranked(chances, at, race, fit, shares, constants)
        elif stake is Stake.LISTS:
            _lists(chances, at, race, lists.of_race.get(at))
        else:
            drawn[at] = stake is not Stake.FIRST or race.threshold is not None
            if stake is Stake.PLACES and race.threshold is None and standing[at] <= race.places:
                drawn[at] = False  # as any one draw tells who has a place
                _places(chances, at, race, fit, shares, share.mean[at, : len(_names(fit, at)), None])
        if race.blocs:
            ballot, own = fit.design.index.races[at].ballot, fit.posterior.covariance[at]
            chances.blocs[at] = _blocs(
                race, ballot, share.mean[at, : len(ballot)], own, share.freedom, lists.of_race.get(at)
            )
    no_loadings = fit.posterior.loadings[:, :, :0]
    for at, draws in draw_shares(drawn, share.mean, fit.posterior.covariance, no_loadings, share.freedom):
        _places(chances, at, races[at], fit, shares, draws)
    return chances


def _names(fit: NightFit, at: int) -> list[str]:
    return [name for name, _ in fit.design.index.races[at].ballot]


def _measure(chances: RuleChances, at: int, race: Race, fit: NightFit, share: StudentT) -> None:
    yes, no = map(_names(fit, at).index, race.answers)
    answers = np.array([at, at]), np.array([yes, no])
    bar = bar_of(race) * share.mean[answers].sum()  # write-ins answer nothing
    chances.threshold[answers] = share[answers].above(bar)
    chances.outcome[at] = 0
    chances.outcome[answers] = chances.threshold[at, yes], 1 - chances.threshold[at, yes]
    if race.share_to_clear != 50:
        ends = bar + np.array([-1, 1]) * race.recount_limit / 200
        chances.recount[at] = -np.diff(StudentT(share.mean[at, yes], share.sd[at, yes], share.freedom).above(ends))[0]


def _places(chances: RuleChances, at: int, race: Race, fit: NightFit, shares: Shares, draws: Floats) -> None:
    """Several seats, the top two, a majority, or first place with a threshold."""
    names, own = _names(fit, at), (at, slice(len(draws)))
    contends, has_runoff = fit.design.contends[own], race.stake is Stake.MAJORITY
    elected, advances = (row_sums(part) / part.shape[1] for part in places_of(race, names, draws))
    if race.share_to_clear and race.share_to_clear >= 50 and race.seats == 1:
        elected = np.nan_to_num(chances.threshold[own])  # as only one can clear it
    chances.outcome[own] = np.minimum(elected + advances, 1)
    if has_runoff:
        chances.outright[own] = elected
    if race.places == 1:
        return
    place = first_few(draws, contends, 2).mean(axis=1) if has_runoff else chances.outcome[own]
    chances.place[own] = np.where(contends, place, np.nan)
    running = np.flatnonzero(shares.in_contest[own])
    if len(running) <= race.places:
        chances.recount[at] *= has_runoff
        return
    mean, runoff = shares.share.mean[own], 1 - elected.sum()
    last_in, first_out = running[np.argsort(-mean[running], kind="stable")][race.places - 1 : race.places + 1]
    # Second place is what a majority race turns on only once a runoff is the surer thing.
    if not has_runoff or (runoff > 0.5 and 1 - runoff < max(1 - place[last_in], _IN_DOUBT)):
        gaps = np.subtract(*either_side(draws[contends], race.places))
        chances.recount[at] = np.count_nonzero(gaps < race.recount_limit / 100) / len(gaps)
        lead = pair_lead(mean, fit.posterior.covariance[at], last_in, first_out, shares.share.freedom)
        chances.margins[at] = _margin(names[last_in], names[first_out], lead)


def _ranked(chances: RuleChances, at: int, race: Race, fit: NightFit, shares: Shares, constants: Constants) -> None:
    names = _names(fit, at)
    own, size = (at, slice(len(names))), len(names)
    contends, mean = fit.design.contends[own], shares.share.mean[own]
    chances.outright[own] = outright = np.nan_to_num(chances.threshold[own])
    if race.seats > 1:  # transfers among several seats are not forecast, so only a quota of first choices tells
        is_free = contends.sum() <= race.seats
        chances.outcome[own] = contends if is_free else np.where(outright > 1 - _IN_DOUBT, outright, np.nan)
        chances.recount[at] = 0
    elif size > 2 and contends.sum() > 1:
        pairs = last_round_leads(mean, fit.posterior.covariance[at], constants)
        chances.outcome[own] = winning_chances(pairs, contends, outright)
        votes, running = fit.tally.race_votes[own], np.flatnonzero(shares.in_contest[own])
        chances.recount[at] *= len(running) == 2
        if last := last_round(race, dict(zip(names, votes.tolist(), strict=True))):
            left = round(fit.remaining.votes[fit.design.index.cell_races.rows_of(at)].sum())
            count = left, max(votes.sum() + left, 1), shares.lead.sd[at, mean.argmax()] * (not fit.count.certified[at])
            chances.outcome[own] = with_rounds(chances.outcome[own], names, last, *count, constants)
        elif len(running) > 2 or (len(running) == 2 and 1 - mean[running].sum() > _IN_DOUBT):
            ours, theirs = running[np.argsort(-mean[running], kind="stable")][:2]
            lead = StudentT(pairs.mean[ours, theirs], pairs.sd[ours, theirs], pairs.freedom)
            chances.margins[at] = _margin(names[ours], names[theirs], lead)


def _lists(chances: RuleChances, at: int, race: Race, seats: Ints | None) -> None:
    if seats is not None:
        chances.outcome[at, : len(seats)] = (seats > 0).mean(axis=1)
        chances.seats[:, at, : len(seats)] = np.transpose([seat_figures(own, race.seats)[1:] for own in seats])
    elif race.threshold is not None:
        chances.outcome[at] = np.nan_to_num(chances.threshold[at])
    else:
        chances.outcome[at] = np.nan


def _margin(ours: str, theirs: str, lead: StudentT) -> Margin:
    points = (100 * min(max(end, -1), 1) for end in lead.quantiles(LEVELS).tolist())
    return Margin._make((ours, theirs, *points, float(lead.above_zero)))


def _blocs(
    race: Race, ballot: Ballot, mean: Floats, covariance: Floats, freedom: float, seats: Ints | None
) -> tuple[BlocForecast, ...]:
    members = np.zeros((len(race.blocs), len(mean)), np.int64)
    for row, bloc in zip(members, race.blocs, strict=True):
        row[: len(ballot)] = [name in bloc.candidates for name, _ in ballot]
    totals, spread = members @ mean, members @ covariance @ members.T
    share = StudentT(totals, np.sqrt(np.maximum(np.diag(spread), 0)), freedom)
    everyone = np.ones((1, len(totals)), dtype=bool)
    largest = first_place_chances(leads(totals[None], spread[None], everyone, freedom), everyone)[0]
    figures = np.column_stack([100 * share.quantile(level).clip(0, 1) for level in (0.5, 0.05, 0.95)] + [largest])
    won = [() if seats is None else seat_figures(own[: len(ballot)] @ seats, race.seats)[1:] for own in members]
    return tuple(
        BlocForecast(bloc.name, *row, *own) for bloc, row, own in zip(race.blocs, figures.tolist(), won, strict=True)
    )
