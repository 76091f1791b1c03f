"""A reader's rows before they are sorted."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.inputs.tables.columns import Column, groups

_FEW = 5  # votes: a candidate who is due no more in a place may well have none
_MINOR = 10  # a minor candidate has no more than one vote in so many


@dataclass(frozen=True, eq=False)
class Rows:
    """Within a race, in the file's order."""

    race: Column
    unit: Column
    mode: Column
    candidate: Column
    party: Column
    votes: Floats  # NaN where blank, and infinite where unreadable, so that any sum of it is too
    origin: Ints  # each row's place in `details`
    details: Mapping[str, NDArray[Any]] = field(default_factory=dict)  # the other columns of Counts

    def __getitem__(self, rows: Bools | Ints) -> Self:
        if rows.dtype == bool and rows.all():
            return self
        own = (column.name for column in fields(self) if column.name != "details")
        return replace(self, **{name: getattr(self, name)[rows] for name in own})

    def detail(self, name: str) -> NDArray[Any]:
        return self.details[name][self.origin]

    @cached_property
    def cell(self) -> Ints:
        """Numbers each race, unit and mode."""
        return groups(self.race.codes, self.unit.codes, self.mode.codes)[1]

    @cached_property
    def line(self) -> Ints:
        """Numbers each race and candidate, in the file's order."""
        firsts, line = groups(self.race.codes, self.candidate.codes)
        return np.argsort(np.argsort(firsts))[line]

    @cached_property
    def counted(self) -> Floats:
        return np.where(np.isfinite(self.votes), self.votes, 0)

    @property
    def is_final(self) -> Bools:
        return np.asarray(self.detail("status") != "")

    def in_cell(self, values: Floats | Bools) -> Floats:
        """For each row, the sum over its cell."""
        return np.bincount(self.cell, values).astype(float)[self.cell]


def half_filled(votes: Floats, place: Ints, line: Ints, is_final: Bools) -> Bools:
    """The blanks in places where somebody has votes, but for those that plainly stand for none.

    Many sheets leave out a minor candidate's zeros. Those are told by the candidate's share in the places that are
    filled in, or else by a final place with two other figures.
    """
    blank, known = np.isnan(votes), np.where(np.isfinite(votes), votes, 0)
    size, figures = np.bincount(place, known)[place], np.bincount(place, known > 0)[place]
    own, among = np.bincount(line, known)[line], np.bincount(line, size * np.isfinite(votes))[line]
    is_due_few = (own + 1) * size <= _FEW * among
    is_minor = own * _MINOR <= among
    return np.asarray(blank & (size > 0) & ~(is_minor & (is_due_few | (is_final & (figures > 1)))))
