"""The chance of winning by ranked choice, from first choices and from any rounds that officials have published.

If two candidates meet in the last round, with shares a and b of first choices, the rest r = 1 - a - b transfer:

    last round's lead = (a - b) + r × (transfer_pull × (a - b) / (a + b) + an error of sd transfer_spread)
"""

from collections.abc import Sequence

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.election.outcome import LastRound
from forecaster.model.constants import Constants
from forecaster.model.distributions import StudentT, pair_lead


def last_round_leads(mean: Floats, covariance: Floats, constants: Constants) -> StudentT:
    """(candidates, candidates): each one's lead over each other, should they meet in the last round."""
    everyone = np.arange(len(mean))
    first = pair_lead(mean, covariance, everyone[:, None], everyone, constants.freedom)
    both = np.maximum(mean[:, None] + mean, 1e-9)
    rest = (1 - both).clip(min=0)
    growth = 1 + constants.transfer_pull * rest / both
    return StudentT(first.mean * growth, np.hypot(first.sd * growth, constants.transfer_spread * rest), first.freedom)


def winning_chances(leads: StudentT, contends: Bools, outright: Floats) -> Floats:
    """A winner must beat whoever is hardest to beat, unless somebody has a majority of first choices."""
    beats = np.where(contends & ~np.eye(len(contends), dtype=bool), leads.above_zero, 1).min(axis=1) * contends
    return np.asarray(outright + max(1 - outright.sum(), 0) * beats / max(beats.sum(), 1e-300))


def with_rounds(
    chances: Floats,
    names: Sequence[str],
    last: LastRound,
    left: float,
    final: float,
    lead_sd: float,
    constants: Constants,
) -> Floats:
    """Moves the chances to the published winner, as far as the votes that the rounds lack could not change that."""
    winners, lacking = np.isin(names, last.leaders), last.missing + left
    spread = np.hypot(lead_sd * final, constants.transfer_spread * lacking)
    holds = 2 * float(StudentT(np.array(last.margin), np.array(spread), constants.freedom).above_zero) - 1
    holds = 1.0 if lead_sd == 0 and lacking < max(last.margin, 1) else holds
    return np.asarray(holds * winners / winners.sum() + (1 - holds) * chances)
