"""The discounted combination of polls as first published. It treats polls as independent, so it is too sure."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import log_ndtr

from forecaster.election.arrays import Floats
from forecaster.election.errors import ForecasterError
from forecaster.matching.poll_questions import leaders
from forecaster.methods.checks import require, require_within
from forecaster.methods.poll_files import PollFile
from forecaster.model.prior.constants import CONSTANTS

DISCOUNT = 0.07
_LEAST_SD = 0.01  # points
_DISCOUNTS = 61  # in the curve of the probability against the discount


class Step(NamedTuple):
    lead: float
    sd: float
    win_probability: float  # after this poll


class DiscountedChance(NamedTuple):
    discount: float
    win_probability: float


@dataclass(frozen=True, slots=True)
class ClassicPolls:
    win_probability: float
    discount: float
    path: tuple[Step, ...]  # oldest first
    sensitivity: tuple[DiscountedChance, ...]
    race: str = ""  # this and the rest are given only for polls from a file
    candidate: str = ""
    rival: str = ""
    notes: tuple[str, ...] = ()


def classic_polls(leads: Sequence[float], sd: float | Sequence[float], discount: float = DISCOUNT) -> ClassicPolls:
    """Bayes' rule a poll at a time, oldest first. `leads` and `sd` (for all, or for each) are in points."""
    require(len(leads), "--leads is empty; give each poll's lead, oldest first, like 3,4,-1.")
    sds = np.broadcast_to(np.asarray(sd, np.float64), len(leads))
    for place, (lead, own_sd) in enumerate(zip(leads, sds.tolist(), strict=True), 1):
        require_within(f"Lead {place} of --leads", lead, -100, 100)
        require_within("--sd", own_sd, _LEAST_SD, 100)
    require_within("--discount", discount, 0, 100)
    discounts = np.linspace(0, max(0.3, 2 * discount), _DISCOUNTS)
    chances = sequential_probabilities(np.array(leads, np.float64), sds, np.append(discount, discounts))
    path = tuple(map(Step, leads, sds.tolist(), chances[:, 0].tolist()))
    curve = tuple(map(DiscountedChance, discounts.tolist(), chances[-1, 1:].tolist()))
    return ClassicPolls(path[-1].win_probability, discount, path, curve)


def classic_race(file: PollFile, race: str, sd: float | None = None, discount: float = DISCOUNT) -> ClassicPolls:
    """The same between the two leaders of a race's newest poll. Without `sd`, each poll has its sampling error."""
    polls = sorted(file.polls[race], key=lambda poll: poll.end_date)
    pair = next((pair for poll in reversed(polls) if len(pair := leaders(poll)) == 2), None)
    if pair is None:
        raise ForecasterError(f"No poll of race '{race}' compares two candidates.")
    candidate, rival = pair
    leads, sds = [], []
    for poll in polls:
        shares = dict(poll.answers)
        if candidate in shares and rival in shares:
            leads.append(shares[candidate] - shares[rival])
            variance = max(100 * (shares[candidate] + shares[rival]) - leads[-1] ** 2, 1)
            sds.append(min(max(math.sqrt(variance / (poll.sample_size or CONSTANTS.usual_sample)), _LEAST_SD), 100))
    result = classic_polls(leads, sds if sd is None else sd, discount)
    return replace(result, race=race, candidate=candidate.name, rival=rival.name, notes=file.race_notes[race])


def parse_leads(text: str) -> list[float]:
    """Numbers between commas or spaces."""
    try:
        return [float(word) for word in text.replace("−", "-").replace(",", " ").split()]
    except ValueError as error:
        raise ForecasterError(f"--leads must be numbers between commas, like 3,4,-1, but is {text[:60]!r}.") from error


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
