"""A race's published forecast through the night. It is for readers, and never feeds back into a forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from operator import attrgetter
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, Texts
from forecaster.election.forecast import RaceForecast

_PUBLISHED = (
    *("votes", "share", "lead", "lead_lo50", "lead_hi50", "lead_lo90", "lead_hi90"),
    *("win_probability", "rest_share"),
)
# `expected` is a running total, as `votes` is: its rise between any two moments is how the votes counted between them
# were expected to split, each batch by the forecast just before it.
FIGURES = (*_PUBLISHED, "expected")
_NOT_LISTED = np.array([0 if figure in ("votes", "expected") else np.nan for figure in FIGURES])
_published = attrgetter(*_PUBLISHED)


@dataclass(frozen=True, slots=True, eq=False)
class RaceHistory:
    """A race's published forecasts, a row a moment, oldest first, and a column a candidate."""

    names: tuple[str, ...]
    times: Floats  # (moments,), seconds since 1970
    remaining: Floats  # (moments,)
    sources: Texts  # (moments,), where the batch that ended at each came from, in words; empty if unknown
    figures: Floats  # (moments, candidates, FIGURES)
    # The times at which names came or went. Votes then move between columns, or out of sight, and none were counted.
    relisted: tuple[float, ...] = ()

    @classmethod
    def of(cls, time: datetime, forecast: RaceForecast, source: str = "") -> Self:
        """A history of one moment. Nothing was expected of the votes so far, so they are their own expectation."""
        figures = np.array([[(*_published(row), row.votes) for row in forecast.candidates]], float)
        names = tuple(row.candidate for row in forecast.candidates)
        times, remaining = np.array([time.timestamp()]), np.array([float(forecast.remaining)])
        return cls(names, times, remaining, np.array([source], object), figures)

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The parts as one history, with the candidates of the last."""
        names, moments = parts[-1].names, sum(map(len, parts))
        # Hundreds of arrays that each grew a row at every update would fragment the heap.
        room = np.empty((1 << (moments - 1).bit_length(), len(names), len(FIGURES)))
        relisted = [time for part in parts for time in part.relisted]
        relisted += (after.times[0] for before, after in pairwise(parts) if set(before.names) != set(after.names))
        return cls(
            names,
            np.concatenate([part.times for part in parts]),
            np.concatenate([part.remaining for part in parts]),
            np.concatenate([part.sources for part in parts]),
            np.concatenate([part.with_names(names).figures for part in parts], out=room[:moments]),
            tuple(relisted),
        )

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, figure: str) -> Floats:
        """(moments, candidates)"""
        return self.figures[:, :, FIGURES.index(figure)]

    def follows_on(self, moment: int) -> bool:
        """Whether a moment lists the same names as the one before, so that the change in their votes is a batch."""
        return not any(self.times[moment - 1] < time <= self.times[moment] for time in self.relisted)

    def then(self, time: datetime, forecast: RaceForecast, split: Floats | None = None, source: str = "") -> Self:
        """Adds a moment. `split` is what was expected of the new votes, in per cent; by default that of all left."""
        history = self.joined([self, self.of(time, forecast, source)])
        split = np.nan_to_num(history["rest_share"][-2]) if split is None else split
        expected, batch = history["expected"], forecast.counted - sum(history["votes"][-2].tolist())
        expected[-1] = expected[-2] + batch / 100 * split
        return history

    def with_names(self, names: tuple[str, ...]) -> Self:
        if names == self.names:
            return self
        blank = np.broadcast_to(_NOT_LISTED, (len(self), 1, len(FIGURES)))
        columns = [self.names.index(name) if name in self.names else -1 for name in names]
        return replace(self, names=names, figures=np.concatenate([self.figures, blank], axis=1)[:, columns])

    def moments(self, rows: list[int] | Bools) -> Self:
        return type(self)(
            self.names, self.times[rows], self.remaining[rows], self.sources[rows], self.figures[rows], self.relisted
        )
