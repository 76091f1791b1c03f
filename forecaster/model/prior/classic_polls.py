"""The sequential rule for combining polls, as first published. It treats polls as independent, so it is too sure."""

import numpy as np
from scipy.special import log_ndtr

from forecaster.election.arrays import Floats


def sequential_probabilities(leads: Floats, sds: Floats, discounts: Floats) -> Floats:
    """The win probability after each poll, oldest first, for each discount: (polls, discounts).

    From p = 1/2, for poll i of n: p ← w p + (1 - w) / 2 with w = exp(-discount (n - i)), then Bayes' rule with the
    poll's own probability Φ(lead / sd). It runs on logarithms, as p can come within rounding error of one.
    """
    evidence = log_ndtr(np.stack([leads / sds, -leads / sds], axis=1))[:, :, None]
    log_kept = -np.outer(np.arange(len(leads))[::-1], discounts)
    with np.errstate(divide="ignore"):
        log_pull = np.log(-np.expm1(log_kept) / 2)
    logs, path = np.full((2, len(discounts)), np.log(0.5)), np.empty(log_kept.shape)
    for poll in range(len(leads)):
        logs = np.logaddexp(logs + log_kept[poll], log_pull[poll]) + evidence[poll]
        logs -= np.logaddexp(logs[0], logs[1])
        path[poll] = logs[0]
    return np.exp(path)
