"""The whole model: a screened tally and priors in, a posterior out."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.joining import combine
from forecaster.model.posterior import Posterior, Priors
from forecaster.model.remaining.remaining import Remaining, votes_remaining
from forecaster.model.shares.shares import CountFit, fit_shares
from forecaster.screening.tally import Tally


@dataclass(frozen=True, eq=False)
class NightFit:
    design: Design
    tally: Tally  # less its series, which are most of its size
    remaining: Remaining
    count: CountFit
    posterior: Posterior

    @cached_property
    def rest_shares(self) -> Floats:
        """(races, candidates): the split of the uncounted votes that takes the count to the forecast."""
        mean, votes = self.posterior.mean, self.tally.race_votes
        remaining = self.design.layout.cell_races.sum(self.remaining.votes)[:, None]
        rest = np.maximum(mean * (votes.sum(axis=1, keepdims=True) + remaining) - votes, 0)
        total = rest.sum(axis=1, keepdims=True)
        return np.where((remaining >= 1) & (total > 0), rest / np.maximum(total, 1e-300), mean)

    def rest_of(self, race: int) -> Floats:
        """(its cells, its candidates): the split of each cell's uncounted votes, by the count alone."""
        return self.tally.sections.of_one_race(self.count.rest, race)


def fit_night(design: Design, tally: Tally, priors: Priors, constants: Constants) -> NightFit:
    remaining = votes_remaining(design, tally, constants)
    count = fit_shares(design, tally, remaining, constants)
    return NightFit(design, replace(tally, series=[]), remaining, count, combine(design, count, priors, constants))
