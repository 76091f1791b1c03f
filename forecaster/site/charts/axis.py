"""A chart's scales and ticks. Positions are per cent of the plot, so that text keeps its size at any width."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, tzinfo
from functools import lru_cache
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from forecaster.election.arrays import Floats

_MOST_STEPS = 5  # as many labels as fit across a phone
_DAYS_IN_YEAR = 365
_DAY = 86_400
_CLOCK_STEPS = [60 * minutes for minutes in (1, 2, 5, 10, 15, 30, 60, 120, 180, 360, 720)]  # seconds


@lru_cache(maxsize=1024)  # ticks are round numbers, so the same few recur
def plain(value: float) -> str:
    """A tick's number, with thousands and millions shortened."""
    size, suffix = next(((s, x) for s, x in ((1e6, "M"), (1e4, "k")) if abs(value) >= s), (1, ""))
    scaled = value / (1e3 if suffix == "k" else size)
    return f"{scaled + 0.0:,.6g}{suffix}".replace("-", "−")


@lru_cache(maxsize=1024)
def signed(value: float) -> str:
    return f"+{plain(value)}" if value > 0 else plain(value)


def per_cent(value: float) -> str:
    return f"{plain(value)}%"


@dataclass(frozen=True, slots=True)
class Axis:
    """Runs from `start` (left or bottom) to `end`, either of which may be the larger."""

    start: float
    end: float
    label: str = ""
    spell: Callable[[float], str] = plain
    least_step: float = 0.0  # 1 for things that are counted whole
    rhythm: tuple[float, float] | None = None  # one tick and the step, where round numbers will not do

    @classmethod
    def covering(
        cls, *values: ArrayLike, label: str = "", spell: Callable[[float], str] = plain, pad: float = 0.05
    ) -> Self:
        """The axis that holds every value, with `pad` of its length to spare at each end."""
        every = np.concatenate(values, axis=None)
        low, high = float(every.min()), float(every.max())
        room = (high - low) * pad if high > low else 1.0
        return cls(low - room, high + room, label, spell)

    @classmethod
    def of_days(cls, first: date, last: date, label: str = "") -> Self:
        """Its values are `date.toordinal()`."""
        days = (last - first).days
        room = max(days * 0.03, 1)
        spell = _month if days > _DAYS_IN_YEAR else _day
        return cls(first.toordinal() - room, last.toordinal() + room, label, spell, least_step=1)

    @classmethod
    def of_times(cls, first: float, last: float, zone: tzinfo) -> Self:
        """Its values are seconds since 1970, and its ticks fall on round times in `zone`."""
        least, opening = (last - first) / _MOST_STEPS, datetime.fromtimestamp(first, zone)
        step = next((step for step in _CLOCK_STEPS if step >= least), math.ceil(least / _DAY) * _DAY)

        def spell(seconds: float) -> str:
            time = datetime.fromtimestamp(seconds, zone)
            return f"{time:%H:%M}" if step < _DAY else _day(time.toordinal())

        midnight = opening.replace(hour=0, minute=0, second=0, microsecond=0).timestamp()
        return cls(first, last, f"Time ({opening:%Z})", spell, rhythm=(midnight, step))

    def at(self, value: float) -> float:
        """One value's position, held within the plot."""
        position = (value - self.start) / (self.end - self.start) * 100
        return 0.0 if position < 0 else 100.0 if position > 100 else round(10 * position) / 10

    def positions(self, values: ArrayLike) -> Floats:
        """Not held within the plot: lines and bands are cut off at its edge when drawn."""
        return (np.asarray(values, np.float64) - self.start) / (self.end - self.start) * 100

    def holds(self, value: float) -> bool:
        return self.start <= value <= self.end or self.end <= value <= self.start

    def ticks(self, most_steps: float = _MOST_STEPS) -> list[tuple[float, str]]:
        """Each one's position and text."""
        low, high = sorted((self.start, self.end))
        zero, step = self.rhythm or (0, max(_round_step((high - low) / most_steps), self.least_step))
        multiples = range(math.ceil((low - zero) / step - 1e-9), math.floor((high - zero) / step + 1e-9) + 1)
        values = [zero + count * step for count in multiples]
        return list(zip(map(self.at, values), map(self.spell, values), strict=True))


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(factor * power for factor in (1, 2, 5, 10) if factor * power >= least * (1 - 1e-9))


def _day(ordinal: float) -> str:
    day = date.fromordinal(round(ordinal))
    return f"{day.day} {day:%b}"


def _month(ordinal: float) -> str:
    return f"{date.fromordinal(round(ordinal)):%b %Y}"
