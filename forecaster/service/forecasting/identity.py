"""The engine's first step: which unit, race or candidate each name in the inputs and the decisions means.

Screening, the model and the desk then work on ids alone. A name is matched only against what the feeds had listed by
then, so that a backtest matches as the live night did.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from itertools import groupby
from operator import itemgetter

from forecaster.election.decision import Decision
from forecaster.election.election import Election, same_places
from forecaster.election.report import Counts
from forecaster.matching.candidates import party_notes
from forecaster.matching.ids import id_notes, match_ids
from forecaster.matching.respelling import ids_now
from forecaster.model.arrays.gazetteer import UNKNOWN
from forecaster.model.arrays.places import BLANK, Places


class Identities:
    def __init__(self, election: Election, earlier: "Identities | None" = None, forget: Collection[str] = ()) -> None:
        """Carries on from `earlier` ones, made under other inputs, but for the races to `forget`."""
        listings = {race: own for race, own in earlier.listings.items() if race not in forget} if earlier else {}
        self.election = election
        self.listings: dict[str, list[set[str]]] = defaultdict(list, listings)  # each race's units, as they came
        self.input_ids: dict[str, dict[str, str]] = {}  # by race: each listed unit's id in the inputs, if they have it
        self.new_ids = ids_now(election.races.values())  # by a race's earlier id
        self._listed = {(race, unit) for race, batches in listings.items() for batch in batches for unit in batch}
        self._notes: dict[str, tuple[Places, tuple[str, ...]]] = {}
        for race, batches in listings.items():
            if earlier and same_places(earlier.election, election, race):
                self.input_ids[race] = earlier.input_ids[race]
                continue
            for upto in range(len(batches)):
                self._match_units(race, batches[: upto + 1])

    def take(self, counts: Counts) -> None:
        """Matches the units that these rows list for the first time."""
        new = set(zip(counts.race.tolist(), counts.unit.tolist(), strict=True)) - self._listed
        self._listed |= new
        for race, own in groupby(sorted(new), itemgetter(0)):
            self.listings[race].append({unit for _, unit in own})
            self._match_units(race, self.listings[race])

    def _match_units(self, race: str, batches: Sequence[set[str]]) -> None:
        """A match stands for the night, unless the feed comes to list the input's own id as well."""
        known = _input_units(self.election, race)
        ids = {unit: own for unit, own in self.input_ids.get(race, {}).items() if own not in batches[-1]}
        spare, unmatched = sorted(known.keys() - ids.values()), set().union(*batches) - ids.keys() - {""}
        self.input_ids[race] = ids | match_ids(sorted(unmatched), spare, [known[unit] for unit in spare])

    def of_decision(self, decision: Decision, races: Collection[str] = ()) -> Decision:
        """The decision under its race's present id, among these and the races that the feeds have listed."""
        race = self.new_ids.get(decision.race, decision.race)
        if race not in self.listings and race not in races:
            race = match_ids([race], list({*self.listings, *races})).get(race, race)
        return decision._replace(race=race)

    def unit_of(self, decision: Decision) -> str:
        """The id of a decision's unit: the feed's if it has listed it, and else the inputs'."""
        unit, ids = decision.unit, self.input_ids.get(decision.race, {})
        if not unit or (decision.race, unit) in self._listed:
            return unit
        as_listed = {own: own for own in _input_units(self.election, decision.race)} | {
            own: fed for fed, own in ids.items()
        }
        known = set(as_listed.values()).union(*self.listings.get(decision.race, ()))
        return as_listed.get(unit) or match_ids([unit], list(known)).get(unit, unit)

    def notes(self, places: Places) -> tuple[str, ...]:
        """Sentences on the units and parties that the feed lists for a race, and that the inputs lack or respell."""
        if self._notes.get(places.race, (None,))[0] is not places:
            known, rows = places.known, zip(places.unit_id, places.unit_row, places.unit_known, strict=True)
            listed, ids = {unit: row for unit, fed, row in rows if fed != BLANK}, list(known.row_of)
            units = id_notes(listed, {unit: ids[row] for unit, row in listed.items() if row != UNKNOWN}, ids)
            self._notes[places.race] = places, (*units, *party_notes(places.ballot, known.parties))
        return self._notes[places.race][1]


def _input_units(election: Election, race: str) -> dict[str, str]:
    """The names of a race's units in the inputs, by id."""
    units, baseline = election.units.get(race), election.baselines.get(race)
    names = dict.fromkeys(baseline.unit.tolist() if baseline else (), "")
    return names | (dict(zip(units.id.tolist(), units.name.tolist(), strict=True)) if units else {})
