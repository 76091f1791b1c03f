"""The engine's first step: which unit, race or candidate each name in the inputs and the decisions means.

Screening, the model and the desk then work on ids alone. A name is matched only against what the feeds had listed by
then, so that a backtest matches as the live night did.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby
from operator import itemgetter

from forecaster.election.decision import Decision
from forecaster.election.election import Election, same_units
from forecaster.election.report import Counts
from forecaster.matching.candidates import ids_now, party_notes
from forecaster.matching.ids import id_notes, match_ids
from forecaster.model.arrays.reporting_units import BLANK, UNKNOWN, ReportingUnits


class Identities:
    def __init__(self, election: Election, earlier: "Identities | None" = None, forget: Collection[str] = ()) -> None:
        """Carries on from `earlier` ones, made under other inputs, but for the races to `forget`."""
        self.election = election
        batches_by_race = {
            race: own for race, own in (earlier.batches_by_race if earlier else {}).items() if race not in forget
        }
        # Each race's units, as they came.
        self.batches_by_race: dict[str, list[set[str]]] = defaultdict(list, batches_by_race)
        self.input_ids: dict[str, dict[str, str]] = {}  # by race: each listed unit's id in the inputs, if they have it
        self.new_ids = ids_now(election.races.values())  # by a race's earlier id
        self._listed = {
            (race, unit) for race, batches in batches_by_race.items() for batch in batches for unit in batch
        }
        self._notes: dict[str, tuple[ReportingUnits, tuple[str, ...]]] = {}
        for race, batches in batches_by_race.items():
            if earlier and same_units(earlier.election, election, race):
                self.input_ids[race] = earlier.input_ids[race]
                continue
            for upto in range(len(batches)):
                self._match_units(race, batches[: upto + 1])

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_notes": {}}

    def take(self, counts: Counts) -> None:
        """Matches the units that these rows list for the first time."""
        new = set(zip(counts.race.tolist(), counts.unit.tolist(), strict=True)) - self._listed
        self._listed |= new
        for race, own in groupby(sorted(new), itemgetter(0)):
            self.batches_by_race[race].append({unit for _, unit in own})
            self._match_units(race, self.batches_by_race[race])

    def _match_units(self, race: str, batches: Sequence[set[str]]) -> None:
        """Matches all of a race's units afresh. One that has become ambiguous keeps its match, unless that is taken."""
        known = _input_units(self.election, race)
        ids = match_ids(sorted(set().union(*batches) - {""}), list(known), list(known.values()))
        taken = set(ids.values())
        self.input_ids[race] = {
            unit: own for unit, own in self.input_ids.get(race, {}).items() if own not in taken
        } | ids

    def of_decision(self, decision: Decision, races: Collection[str] = ()) -> Decision:
        """The decision under its race's present id, among these and the races that the feeds have listed."""
        race = self.new_ids.get(decision.race, decision.race)
        if race not in self.batches_by_race and race not in races:
            race = match_ids([race], list({*self.batches_by_race, *races})).get(race, race)
        return decision._replace(race=race)

    def unit_of(self, decision: Decision) -> str:
        """The id of a decision's unit: the feed's if it has listed it, and else the inputs'."""
        unit, ids = decision.unit, self.input_ids.get(decision.race, {})
        if not unit or (decision.race, unit) in self._listed:
            return unit
        as_listed = {own: own for own in _input_units(self.election, decision.race)} | {
            own: fed for fed, own in ids.items()
        }
        known = set(as_listed.values()).union(*self.batches_by_race.get(decision.race, ()))
        return as_listed.get(unit) or match_ids([unit], list(known)).get(unit, unit)

    def notes(self, units: ReportingUnits) -> tuple[str, ...]:
        """Sentences on the units and parties that the feed lists for a race, and that the inputs lack or respell."""
        if self._notes.get(units.race, (None,))[0] is not units:
            known, rows = (
                units.reference,
                zip(units.unit_id, units.unit_row, units.unit_known, strict=True),
            )
            listed, ids = {unit: row for unit, fed, row in rows if fed != BLANK}, list(known.row_of)
            notes = id_notes(listed, {unit: ids[row] for unit, row in listed.items() if row != UNKNOWN}, ids)
            self._notes[units.race] = units, (*notes, *party_notes(units.ballot, known.parties))
        return self._notes[units.race][1]


def _input_units(election: Election, race: str) -> dict[str, str]:
    """The names of a race's units in the inputs, by id."""
    units, baseline = election.units.get(race), election.baselines.get(race)
    names = dict.fromkeys(baseline.unit.tolist() if baseline else (), "")
    return names | (dict(zip(units.id.tolist(), units.name.tolist(), strict=True)) if units else {})
