"""A race's latest batches, each against what was expected of it."""

from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from forecaster.desk.standing import Standing
from forecaster.election.history import RaceHistory

_NEWEST = 20  # moments; older ones have been thinned, and would run batches together
_ROUNDING = 0.02  # of a batch: a candidate who loses more than this was corrected


class Batch(NamedTuple):
    """Leads are the favourite's over the rival, in points."""

    time: datetime
    source: str
    votes: int
    shares: dict[str, float]  # per cent; empty for a correction
    lead: float
    expected: float
    net: int  # the votes that it added to the favourite's lead
    moved: float  # the change in the forecast lead


def batch_log(standing: Standing, history: RaceHistory | None) -> list[Batch]:
    """Newest first."""
    if not history:
        return []
    ours, theirs = standing.columns
    votes, expected, shares = (np.diff(history[name][-_NEWEST:], axis=0) for name in ("votes", "expected", "share"))
    moved = np.nan_to_num(shares[:, ours] - shares[:, theirs]).tolist()
    batches = []
    for back in range(-1, -len(votes) - 1, -1):
        added, due = votes[back].tolist(), expected[back].tolist()
        if not any(added):
            continue
        size, net = sum(added), added[ours] - added[theirs]
        is_correction = size <= 0 or min(added) < -_ROUNDING * size
        scale = 0 if is_correction else 100 / size
        split = (
            {} if is_correction else {name: max(scale * own, 0) for name, own in zip(history.names, added, strict=True)}
        )
        time, leads = datetime.fromtimestamp(history.times[back], UTC), (scale * net, scale * (due[ours] - due[theirs]))
        batches.append(Batch(time, history.sources[back], round(size), split, *leads, round(net), moved[back]))
    return batches
