"""What editors have entered of how far a count has got: officials' figures of ballots left, and marks of its end."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.decision import Act, Decision
from forecaster.matching.ids import match_units
from forecaster.screening.cells import STATUSES
from forecaster.screening.layout import Layout

_OVERRUN = 0.1  # of an official's figure: once the count has passed it by more, the figure was wrong


class Statement(NamedTuple):
    decision: Decision
    counted: int  # in its race or unit, when it was entered


class Said(NamedTuple):
    """Officials' figures for units or races, in votes. NaN where there is none."""

    final: Floats  # counted and left together
    left: Floats  # as first said


@dataclass(frozen=True, slots=True, eq=False)
class Stated:
    """The statements that the count has not overtaken."""

    units: Said
    races: Said
    status: Floats  # (races,): a place in STATUSES, or NaN
    is_open: Floats  # (races,): 1 where ballots are said to be left, whatever the feed says
    overtaken: list[Decision]

    @classmethod
    def of(cls, statements: list[Statement], layout: Layout, counted: Floats) -> Self:
        """`counted` is by cell."""
        by_unit, by_race = layout.cell_units.sum(counted), layout.cell_races.sum(counted)
        units, races = (Said(*np.full((2, len(each)), np.nan)) for each in (by_unit, by_race))
        status, is_open, overtaken = np.full(len(by_race), np.nan), np.zeros(len(by_race)), []
        for (decision, then), race, unit in _placed(statements, layout):
            said, at, now = (races, race, by_race[race]) if unit is None else (units, unit, by_unit[unit])
            left = (decision.number or 0) * layout.places[race].known.seats
            if now > then + left * (1 + _OVERRUN):
                overtaken.append(decision)
            elif decision.kind is Act.LEFT:
                # A correction that takes votes away leaves no more ballots to count.
                said.final[at], said.left[at] = min(then, now) + left, left
                is_open[race] += now < then + left
            else:
                status[race] = STATUSES.index(decision.kind)
        return cls(units, races, status, is_open, overtaken)


def with_statement(statements: list[Statement], new: Statement) -> list[Statement]:
    """A mark replaces all that was said of its race. A figure replaces the race's mark, and its own place's figure."""
    decision = new.decision

    def is_replaced(old: Decision) -> bool:
        return old.race == decision.race and (old.unit == decision.unit or not old.kind is decision.kind is Act.LEFT)

    kept = [each for each in statements if not is_replaced(each.decision)]
    return kept if decision.kind is Act.COUNTING else [*kept, new]


def _placed(statements: list[Statement], layout: Layout) -> Iterator[tuple[Statement, int, int | None]]:
    race_at = {places.race: at for at, places in enumerate(layout.places)} if statements else {}
    for statement in statements:
        unit = statement.decision.unit
        if (race := race_at.get(statement.decision.race)) is None:
            continue
        ids = layout.places[race].unit_id
        if not unit:
            yield statement, race, None
        elif (at := ids.index(unit) if unit in ids else match_units([unit], ids)[0]) is not None:
            yield statement, race, layout.unit_races.starts[race] + at
