"""The whole model: a screened tally and priors in, a posterior out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.model.arrays.tally import Tally
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.posterior import Posterior, Priors, combine
from forecaster.model.remaining.remaining import Remaining, votes_remaining
from forecaster.model.shares.shares import CountFit, fit_shares


@dataclass(frozen=True, eq=False)
class NightFit:
    design: Design
    tally: Tally  # less its series, which are most of its size
    remaining: Remaining
    count: CountFit
    informed: Bools  # (races,): its prior rests on polls, past results or the user's word
    posterior: Posterior
    rest_shares: Floats  # (races, candidates): the split of the uncounted votes that takes the count to the forecast

    def rest_of(self, race: int) -> Floats:
        """(its cells, its candidates): the split of each cell's uncounted votes, by the count alone."""
        return self.tally.blocks.of_one_race(self.count.rest, race)


def fit_night(design: Design, tally: Tally, priors: Sequence[Priors], constants: Constants) -> NightFit:
    """Fits every race at once, in three steps: the votes left, the shares by the count alone, and the prior."""
    remaining = votes_remaining(design, tally, constants)
    count = fit_shares(design, tally, remaining, constants)
    posterior, rest = final_shares(design, tally, remaining, count, priors, constants)
    informed = tally.blocks.of_races([own.informed for own in priors])
    return NightFit(design, replace(tally, series=[]), remaining, count, informed, posterior, rest)


def final_shares(
    design: Design, tally: Tally, remaining: Remaining, count: CountFit, priors: Sequence[Priors], constants: Constants
) -> tuple[Posterior, Floats]:
    """The posterior, and the split of the uncounted votes that it implies."""
    posterior = combine(design, tally.blocks, count, priors, constants)

    # Counted votes stay counted, so the forecast is the count plus some split of the rest.
    votes, left = tally.race_votes, design.index.cell_races.sum(remaining.votes).round()[:, None]
    final = votes.sum(axis=1, keepdims=True) + left
    rest = np.maximum(posterior.mean * final - votes, 0)
    total = rest.sum(axis=1, keepdims=True)
    rest = np.where((left > 0) & (total > 0), rest / np.maximum(total, 1e-300), posterior.mean)
    return replace(posterior, mean=np.where(final > 0, (votes + left * rest) / np.maximum(final, 1), rest)), rest
