"""The chance that a count ends in an exact tie."""

import numpy as np

from forecaster.bayes.beta import Beta, beta_binomial
from forecaster.election.arrays import Floats

WIDEST = 0.99  # of the variance m (1 - m) that no Beta reaches
NARROWEST = 1e-6  # sd of a share


def live_tie_probability(gap: int, remaining: Floats, share_mean: float, share_sd: float) -> float:
    """The beta-binomial chance that the uncounted votes cancel the counted lead exactly.

    `gap` is the counted lead in votes, `remaining` holds equally likely numbers of uncounted votes for the top two,
    and the leader's share of them has the given mean and sd. Their parity is unknown, so each number stands for the
    two whole numbers around it, of which just one allows a tie.
    """
    mean = min(max(share_mean, NARROWEST), 1 - NARROWEST)
    share = Beta.matching(mean, min(max(share_sd, NARROWEST), WIDEST * (mean * (1 - mean)) ** 0.5))
    below = np.floor(remaining)
    votes = below + (below - gap) % 2
    # With under one vote expected, the count is likelier finished than not.
    chance = np.where(below > 0, 0.5, 1 - np.abs(votes - remaining))
    return float(np.mean(chance * beta_binomial((votes - gap) / 2, votes, share)))
