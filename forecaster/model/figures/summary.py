"""The posterior as the forecast that people read, with what each race's rests on."""

from collections.abc import Sequence
from itertools import compress, islice

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.forecast import CandidateForecast, CountState, Grounds, RaceForecast
from forecaster.election.race import Race, Rule, Stake
from forecaster.model.arrays.cell_index import RaceMatrices
from forecaster.model.arrays.tally import Progress
from forecaster.model.constants import Constants
from forecaster.model.distributions import StudentT, first_place_chances, leads_by_block
from forecaster.model.figures.list_seats import ListSeats
from forecaster.model.figures.rules import LEVELS, Shares, rule_chances
from forecaster.model.fit import NightFit
from forecaster.model.remaining.turnout import NOTHING

_Z90 = 1.6449
_MOST_PRECINCTS, _ALL_BUT_REACHED = 0.75, 0.9


def summarise(
    fit: NightFit, races: Sequence[Race], states: Sequence[CountState], lists: ListSeats, constants: Constants
) -> dict[str, RaceForecast]:
    """Turns the posterior into each race's forecast. Nobody is projected yet: that is the desk's decision."""
    index, contends, posterior = fit.design.index, fit.design.contends, fit.posterior
    covariance = posterior.covariance
    votes, remaining = fit.tally.race_votes, index.cell_races.sum(fit.remaining.votes)
    share = StudentT(posterior.mean, np.sqrt(np.maximum(covariance.diagonal(), 0)), constants.freedom)
    lead = leads_by_block(posterior.mean, covariance, contends, constants.freedom)
    chance = first_place_chances(lead, contends)
    rest = fit.rest_shares
    shares = np.array([share.mean, share.quantile(0.05), share.quantile(0.95)]).clip(0, 1)
    least = votes / np.maximum(votes.sum(axis=1) + remaining.round(), 1)[:, None]
    shares[1:] = shares[1:].clip(least, 1 - (least.sum(axis=1, keepdims=True) - least))
    pool_could_win = _pool_could_win(fit, races, shares)
    in_contest = contends & (~fit.design.is_pool | pool_could_win[:, None])
    rules = rule_chances(fit, races, Shares(share, lead, chance, in_contest), lists, constants)
    places = np.array(
        [race.places if at in rules.margins and race.stake is not Stake.RANKED else 1 for at, race in enumerate(races)]
    )

    order = np.lexsort((-posterior.mean, -chance, ~contends, ~in_contest, ~index.on_ballot))
    standing = np.nonzero(index.on_ballot)[0], order[index.on_ballot]  # race by race, favourite first
    asked = chance, rules.threshold, rules.place, rules.outcome, rules.outright, rules.seats[-1]
    chances = np.array([each[standing] for each in asked])
    chances = np.where(fit.count.certified[standing[0]], chances.round(6), chances)  # a fact is exactly 1 or 0
    first, threshold, place, outcome, outright, majority = map(_optional, chances)
    lines = (index.races[race].ballot[k] for race, k in zip(*(each.tolist() for each in standing), strict=True))
    figures = np.concatenate([shares[:, *standing], lead[standing].quantiles(LEVELS).clip(-1, 1)])
    unprojected = [False] * len(first)
    rows = map(
        CandidateForecast._make,
        zip(
            *zip(*lines, strict=True),
            votes[standing].astype(np.int64).tolist(),
            *(100 * figures).tolist(),
            *(first, unprojected, (100 * rest[standing]).tolist()),
            _optional(100 * _needed(votes, rest, remaining, contends, places)[standing]),
            *(threshold, place, outcome, unprojected, outright),
            *(_optional(seats, np.int64) for seats in rules.seats[:3, *standing]),
            majority,
            strict=True,
        ),
    )
    recount = rules.recount.tolist()
    middle, low, high = _remaining_range(remaining, fit.remaining.race_variance)
    grounds = grounds_of(fit, order)
    return {
        race.id: RaceForecast(
            race,
            tuple(islice(rows, len(index.races[at].ballot))),
            middle[at],
            low[at],
            high[at],
            recount[at],
            rules.blocs.get(at, ()),
            states[at],
            grounds[at],
            bool(pool_could_win[at]),
            margin=rules.margins.get(at),
            tied_lists=tuple(compress((name for name, _ in index.races[at].ballot), lists.tied[at]))
            if at in lists.tied
            else (),
        )
        for at, race in enumerate(races)
    }


def _optional(figures: Floats, kind: type = np.float64) -> list[object]:
    """The figures as Python's numbers, with None for NaN."""
    if (is_missing := np.isnan(figures)).all():
        return [None] * len(figures)
    numbers = np.where(is_missing, 0, figures).astype(kind).astype(object)
    numbers[is_missing] = None
    return list(numbers.tolist())


def _pool_could_win(fit: NightFit, races: Sequence[Race], shares: Floats) -> Bools:
    """(races,): a pool has votes, and its range reaches that of the last candidate who would be elected."""
    _, low, high = shares
    pools, people = fit.design.is_pool & (fit.tally.race_votes > 0), fit.design.contends & ~fit.design.is_pool
    ranked = np.sort(np.where(people, low, -1), axis=1)[:, ::-1]
    places = [2 if race.rule is Rule.TOP_TWO and not race.answers else race.seats for race in races]
    last = ranked[np.arange(len(races)), np.minimum(places, ranked.shape[1]) - 1]
    is_office = np.array([not race.answers for race in races])
    return np.asarray(is_office & pools.any(axis=1) & (last >= 0) & ((high * pools).sum(axis=1) >= last))


def _needed(votes: Floats, rest: Floats, remaining: Floats, contends: Bools, places: Ints) -> Floats:
    """The share of the rest that draws level for the last place, if everyone else gets their likely share."""
    race = np.arange(len(votes))
    leader = race, np.argsort(np.where(contends, -votes, 1), axis=1, kind="stable")[race, places - 1], None
    gap = votes[leader] - votes
    needed = (rest + rest[leader] + gap / np.maximum(remaining, 1)[:, None]) / 2
    return np.where(contends & (gap > 0) & (remaining >= 1)[:, None], needed, np.nan)


def _remaining_range(remaining: Floats, variance: Floats) -> list[list[int]]:
    """The estimate and its 5% and 95% points, taking the votes remaining as lognormal with that median."""
    reach = np.exp(_Z90 * np.sqrt(np.log1p(2 * variance / np.maximum(remaining, 1) ** 2) / 2))
    return list(np.array([remaining, remaining / reach, remaining * reach]).round().astype(np.int64).tolist())


def grounds_of(fit: NightFit, order: Ints) -> list[Grounds]:
    """What each race's forecast rests on. `order` ranks each race's candidates, the favourite first."""
    design, tally, index = fit.design, fit.tally, fit.design.index
    progress, whole, races, race = fit.remaining.progress, tally.race_progress, index.unit_races, index.unit_race
    counted, left = index.cell_units.sum(tally.counted), index.cell_units.sum(fit.remaining.votes)
    total, is_listed = races.sum(counted), ~index.may_grow[race]

    confirmed = (whole.complete | ~np.isnan(tally.officials.races.left))[race]
    confirmed |= (progress.complete | ~np.isnan(tally.officials.units.left)) & is_listed
    expected = (_expects_more(whole, total)[race] | (_expects_more(progress, counted) & is_listed)) & ~confirmed
    unvouched = ~confirmed & ~expected
    # A race's own baseline says nothing of how its next votes differ from its first.
    undescribed = (design.guessed | ~design.several[race]) & (unvouched | ~fit.informed[race])
    is_out = ((counted == 0) & (left >= 1)) | (progress.precincts_reporting < progress.precincts)

    final, race_final = counted + left, np.maximum(total + races.sum(left), 1)

    def part(votes: Floats, where: Bools) -> Floats:
        return np.asarray(races.sum(votes * where) / race_final)

    # A party's lead in one total, before any precinct, may be its mail alone, however well that fills a baseline.
    may_be_mail = design.partisan & ~design.several & ~(whole.precincts_reporting > 0)
    may_be_mail &= races.sum(progress.precincts_reporting > 0) == 0
    unvouched_part = part(final, unvouched)
    is_unvouched = unvouched_part > 0.5
    has_no_size = (fit.remaining.source == NOTHING) & is_unvouched
    unmeasured = (index.may_grow | has_no_size) & whole.silent & np.isnan(tally.officials.races.left)
    columns = (
        np.where(design.contends, fit.count.mean, -1).argmax(axis=1) == order[:, 0],
        _prior_weight(fit.posterior.gain, order),
        unvouched_part,
        part(final, unvouched & design.guessed) * design.partisan,
        part(final, expected),
        part(left, undescribed),
        races.sum(is_out & undescribed & unvouched) > 0,
        unmeasured | (may_be_mail & is_unvouched),
        np.fmax(tally.hours_counting, 0),
        tally.hours_with_votes,
        fit.informed,
    )
    return list(map(Grounds, *(column.tolist() for column in columns)))


def _expects_more(progress: Progress, counted: Floats) -> Bools:
    """Whether the expected vote vouches for more. One that the count has reached may have been raised to meet it.

    One that the count has all but reached, with many precincts still out, may just be too low.
    """
    midway = (progress.precincts_reporting > 0) & (progress.precincts_reporting < _MOST_PRECINCTS * progress.precincts)
    return np.asarray(progress.expected * np.where(midway, _ALL_BUT_REACHED, 1) > counted)


def _prior_weight(gain: RaceMatrices, order: Ints) -> Floats:
    """The prior's weight in the lead: 1 - cᵀ G c / 2, where c is the favourite's share less the next one's."""
    sides = np.eye(order.shape[1])[order[:, :2]]
    contrast = sides[:, 0] - sides[:, -1]
    by_count = gain.along(contrast) / 2
    return np.asarray((1 - by_count).clip(0, 1) * contrast.any(axis=1))
