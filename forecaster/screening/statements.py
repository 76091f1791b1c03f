"""What editors have entered of how far a count has got: officials' figures of ballots left, and marks of its end."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.decision import Act, Decision
from forecaster.election.report import STATUSES
from forecaster.model.arrays.gazetteer import WHOLE_RACE
from forecaster.model.arrays.layout import Layout
from forecaster.model.arrays.tally import Said, Stated
from forecaster.screening.roster import Roster

_OVERRUN = 0.1  # of an official's figure: once the count has passed it by more, the figure was wrong


class Statement(NamedTuple):
    decision: Decision
    unit: str  # its id at the time
    counted: int  # in its race or unit, when it was entered


def stated(statements: list[Statement], rosters: Mapping[str, Roster], layout: Layout, counted: Floats) -> Stated:
    """The statements as arrays, given each cell's counted votes."""
    by_unit, by_race = layout.cell_units.sum(counted), layout.cell_races.sum(counted)
    units, races = (Said(*np.full((2, len(each)), np.nan)) for each in (by_unit, by_race))
    status, is_open, overtaken = np.full(len(by_race), np.nan), np.zeros(len(by_race)), []
    for (decision, _, then), race, unit in _placed(statements, rosters, layout):
        said, at, now = (races, race, by_race[race]) if unit is None else (units, unit, by_unit[unit])
        left = (decision.number or 0) * layout.places[race].known.votes_each
        if now > then + left * (1 + _OVERRUN):
            overtaken.append(decision)
        elif decision.kind is Act.LEFT:
            # A correction that takes votes away leaves no more ballots to count.
            said.final[at], said.left[at] = min(then, now) + left, left
            is_open[race] += now < then + left
        else:
            status[race] = STATUSES.index(decision.kind)
    return Stated(units, races, status, is_open, overtaken)


def with_statement(statements: list[Statement], new: Statement) -> list[Statement]:
    """A mark replaces all that was said of its race. A figure replaces the race's mark, and its own place's figure."""
    decision = new.decision

    def is_replaced(old: Decision) -> bool:
        return old.race == decision.race and (old.unit == decision.unit or not old.kind is decision.kind is Act.LEFT)

    kept = [each for each in statements if not is_replaced(each.decision)]
    return kept if decision.kind is Act.COUNTING else [*kept, new]


def _placed(
    statements: list[Statement], rosters: Mapping[str, Roster], layout: Layout
) -> Iterator[tuple[Statement, int, int | None]]:
    """Each with the index of its race and of its unit, which the feed may since have listed under another id."""
    race_at = {places.race: at for at, places in enumerate(layout.places)} if statements else {}
    for statement in statements:
        if (race := race_at.get(statement.decision.race)) is None:
            continue
        places, unit = layout.places[race], statement.unit
        first = (rosters.get(places.race) or Roster()).first_spelling
        is_it = np.array([first.get(own, own) == first.get(unit, unit) for own in places.unit_id])
        is_it = is_it if is_it.any() else places.unit_known == places.known.row_of.get(unit, WHOLE_RACE)
        if not unit:
            yield statement, race, None
        elif is_it.any():
            yield statement, race, layout.unit_races.starts[race] + is_it.argmax()
