"""What screening knows of each race beforehand: its units, its baseline and its closing time."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.election import Election
from forecaster.model.arrays.gazetteer import UNKNOWN, Gazetteer
from forecaster.screening import limits
from forecaster.screening.roster import Roster


class Known:
    def __init__(self, election: Election, input_ids: Mapping[str, Mapping[str, str]]) -> None:
        """`input_ids` gives, by race, the id in the inputs of each listed unit that they have."""
        self.election, self._input_ids = election, input_ids
        self.gazetteers: dict[str, Gazetteer] = {}  # by race, each made when first needed
        self._first_close = min(
            (race.polls_close for race in election.races.values() if race.polls_close), default=None
        )

    def gazetteer(self, race: str) -> Gazetteer:
        if race not in self.gazetteers:
            units, baseline = self.election.units.get(race), self.election.baselines.get(race)
            self.gazetteers[race] = Gazetteer.of(units, baseline, self.election.race(race).votes_each)
        return self.gazetteers[race]

    def rows(self, race: str, units: Iterable[str], roster: Roster) -> dict[str, int]:
        """Each listed unit's row in the gazetteer. One that the feed has respelt keeps its first spelling's."""
        ids, row_of = self._input_ids.get(race, {}), self.gazetteer(race).row_of
        found = {unit: unit and (ids.get(unit) or ids.get(roster.first_spelling.get(unit, unit))) for unit in units}
        return {unit: UNKNOWN if own is None else row_of[own] for unit, own in found.items()}

    def sizes(self, race: str, units: Sequence[str], roster: Roster) -> Floats:
        rows = self.rows(race, units, roster)
        return self.gazetteer(race).known_size(np.array([rows[unit] for unit in units]))

    def rehearsal_ends(self, race: str) -> float:
        if self._first_close and self.election.race(race).polls_close:
            return (self._first_close - limits.REHEARSAL_LEAD).timestamp()
        return -np.inf

    def closes(self, race: str) -> float:
        close = self.election.race(race).polls_close
        return close.timestamp() if close else -np.inf
