"""The posterior as the forecast that people read."""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.election.forecast import CandidateForecast, CountState, RaceForecast
from forecaster.election.race import Race
from forecaster.model.constants import Constants
from forecaster.model.figures.grounds import grounds_of
from forecaster.model.figures.rules import rule_chances
from forecaster.model.leads import Spread, first_place_chances, leads_by_section
from forecaster.model.night import NightFit

_Z90 = 1.6449


def summarise(
    fit: NightFit, races: Sequence[Race], states: Sequence[CountState], constants: Constants
) -> dict[str, RaceForecast]:
    """Nobody is projected yet: that is the desk's decision."""
    layout, contends, posterior = fit.design.layout, fit.design.contends, fit.posterior
    covariance = posterior.covariance
    votes, remaining = fit.tally.race_votes, layout.cell_races.sum(fit.remaining.votes)
    share = Spread(posterior.mean, np.sqrt(np.maximum(np.einsum("rkk->rk", covariance), 0)), constants.freedom)
    lead = leads_by_section(fit.tally.sections, posterior.mean, covariance, contends, constants.freedom)
    chance = first_place_chances(lead, contends)
    rest = fit.rest_shares
    shares = np.array([share.mean, share.quantile(0.05), share.quantile(0.95)]).clip(0, 1)
    least = votes / np.maximum(votes.sum(axis=1) + remaining.round(), 1)[:, None]
    shares[1:] = shares[1:].clip(least, 1 - (least.sum(axis=1, keepdims=True) - least))
    margins = np.array([lead.quantile(level) for level in (0.5, 0.25, 0.75, 0.05, 0.95)]).clip(-1, 1)
    figures = np.concatenate([100 * shares, 100 * margins, chance[None]])
    rules = rule_chances(races, layout, contends, share, covariance, lead)

    pool_could_win = _pool_could_win(fit, races, shares)
    in_contest = contends & (~fit.design.is_pool | pool_could_win[:, None])
    order = np.lexsort((-posterior.mean, -chance, ~contends, ~in_contest, ~layout.on_ballot))
    standing = np.nonzero(layout.on_ballot)[0], order[layout.on_ballot]  # race by race, favourite first
    optional = np.array([100 * _needed(votes, rest, remaining, contends), rules.threshold, rules.place])[:, *standing]
    rows = map(
        CandidateForecast._make,
        zip(
            *zip(*(layout.places[race].ballot[k] for race, k in np.transpose(standing).tolist()), strict=True),
            votes[standing].astype(np.int64).tolist(),
            *figures[:, *standing].tolist(),
            [False] * len(standing[0]),
            (100 * rest[standing]).tolist(),
            *np.where(np.isnan(optional), np.array(None), optional).tolist(),
            strict=True,
        ),
    )
    middle, low, high = _remaining_range(remaining, fit.remaining.race_variance)
    grounds = grounds_of(fit, order)
    return {
        race.id: RaceForecast(
            race,
            tuple(islice(rows, len(layout.places[at].ballot))),
            middle[at],
            low[at],
            high[at],
            rules.recount[at],
            rules.blocs.get(at, ()),
            states[at],
            grounds[at],
            bool(pool_could_win[at]),
        )
        for at, race in enumerate(races)
    }


def _pool_could_win(fit: NightFit, races: Sequence[Race], shares: Floats) -> Bools:
    """(races,): a pool has votes, and its range reaches that of the last candidate who would be elected."""
    _, low, high = shares
    pools, people = fit.design.is_pool & (fit.tally.race_votes > 0), fit.design.contends & ~fit.design.is_pool
    ranked = np.sort(np.where(people, low, -1), axis=1)[:, ::-1]
    last = ranked[np.arange(len(races)), np.minimum([race.seats for race in races], ranked.shape[1]) - 1]
    return np.asarray(pools.any(axis=1) & (last >= 0) & ((high * pools).sum(axis=1) >= last))


def _needed(votes: Floats, rest: Floats, remaining: Floats, contends: np.ndarray) -> Floats:
    """The share of the rest that draws level with the counted leader, if everyone else gets their likely share."""
    leader = np.arange(len(votes)), np.where(contends, votes, -1).argmax(axis=1), None
    gap = votes[leader] - votes
    needed = (rest + rest[leader] + gap / np.maximum(remaining, 1)[:, None]) / 2
    return np.where(contends & (gap > 0) & (remaining >= 1)[:, None], needed, np.nan)


def _remaining_range(remaining: Floats, variance: Floats) -> list[list[int]]:
    """The estimate and its 5% and 95% points, taking the votes remaining as lognormal with that median."""
    reach = np.exp(_Z90 * np.sqrt(np.log1p(2 * variance / np.maximum(remaining, 1) ** 2) / 2))
    return list(np.array([remaining, remaining / reach, remaining * reach]).round().astype(np.int64).tolist())
