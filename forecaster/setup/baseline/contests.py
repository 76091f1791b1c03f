"""A race's votes by place, and how the places of an earlier one line up with tonight's."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import isnan
from typing import NamedTuple

from propcache import cached_property

from forecaster.election.election import Units, precinct_id
from forecaster.election.metadata import UnitInfo
from forecaster.election.race import Ballot, Candidate, Race, is_candidate
from forecaster.election.report import Counts, VoteTable
from forecaster.matching.ids import match_ids
from forecaster.matching.names import main_parties, party_key

Cell = Counter[tuple[str, str]]  # votes by mode and candidate


class Map(NamedTuple):
    """A race's units. Most races of an election share one of a few such sets."""

    places: tuple[tuple[str, UnitInfo], ...]
    county: str  # where the file is one county's, and so does not name it in each place


@dataclass(eq=False)
class Contest:
    race: Race
    places: dict[str, UnitInfo] = field(default_factory=dict)
    parties: dict[str, str] = field(default_factory=dict)  # by candidate
    cells: dict[str, Cell] = field(default_factory=lambda: defaultdict(Counter))  # by unit; each has the empty mode
    precincts: dict[str, float] = field(default_factory=dict)
    late: dict[str, int] = field(default_factory=dict)  # by unit: votes counted after all its precincts showed as in

    @cached_property
    def ballot(self) -> Ballot:
        return tuple(map(Candidate._make, sorted(self.parties.items())))

    @cached_property
    def map(self) -> Map:
        return Map(tuple(sorted(self.places.items())), self.race.slice_of)

    @cached_property
    def sizes(self) -> dict[str, int]:
        return {unit: sum(n for (mode, _), n in cell.items() if not mode) for unit, cell in self.cells.items()}

    @cached_property
    def votes(self) -> int:
        return round(VoteTable((unit, "", "", size) for unit, size in self.sizes.items()).whole.get("", 0))

    @cached_property
    def sides(self) -> list[str]:
        """Its two strongest parties, or as many as it has."""
        parties = {party_key(party) for name, party in self.ballot if is_candidate(name)} - {"", "other"}
        votes = self.by_party()
        return main_parties({party: votes[party] for party in parties})

    def by_party(self, unit: str | None = None) -> Counter[str]:
        """The votes by party, in one unit or in all."""
        votes: Counter[str] = Counter()
        for own in (self.places or [""]) if unit is None else [unit]:
            for (mode, name), count in self.cells.get(own, {}).items():
                votes[party_key(self.parties[name])] += 0 if mode else count
        return votes


def lead_of(votes: Mapping[str, float], sides: Sequence[str]) -> float | None:
    """The first side's lead, in points of the two sides' votes. None unless both have some."""
    first, second, *_ = (*(votes.get(side, 0) for side in sides), 0, 0)
    return 100 * (first - second) / (first + second) if first and second else None


def contests_of(races: Iterable[Race], units: Mapping[str, Units], counts: Iterable[Counts]) -> dict[str, Contest]:
    contests = {race.id: Contest(race) for race in races}
    for part in counts:
        columns = (part.race, part.unit, part.mode, part.candidate, part.party, part.votes, part.precincts_total)
        for race, unit, mode, name, party, votes, precincts in zip(*(c.tolist() for c in columns), strict=True):
            contest = contests.get(race) or contests.setdefault(race, Contest(Race(race, race)))
            contest.parties[name] = contest.parties.get(name) or party
            contest.cells[unit][mode, name] = votes
            if precincts > 0:
                contest.precincts[unit] = precincts
    for race, contest in contests.items():
        contest.places = dict.fromkeys(contest.cells, UnitInfo()) | dict(_places(units.get(race)))
        contest.places.pop("", None)
        for cell in contest.cells.values():
            _add_totals(cell)
    return contests


def _places(units: Units | None) -> Iterator[tuple[str, UnitInfo]]:
    if units:
        for unit, name, group, voters in zip(units.id, units.name, units.group, units.electorate.tolist(), strict=True):
            yield unit, UnitInfo(name, group, None if isnan(voters) else voters)


def _add_totals(cell: Cell) -> None:
    if any(mode for mode, _ in cell):
        whole = VoteTable(("", *line, votes) for line, votes in cell.items()).whole
        dict.update(cell, {("", name): round(votes) for name, votes in whole.items()})


class Fit(NamedTuple):
    into: Mapping[str, str]  # an earlier unit -> tonight's, or the empty id where it tells only of the whole race
    covered: float  # the share of tonight's places


def fit(past: Map, tonight: Map) -> Fit:
    """Lines earlier units up with tonight's: one to one, or precincts into counties; failing both, as one total."""
    ids, names = [unit for unit, _ in tonight.places], [place.name for _, place in tonight.places]
    if tonight.county or past.county:  # precinct names repeat from county to county
        names = [precinct_id(place.group or tonight.county, _bare(unit, place)) for unit, place in tonight.places]
    ways = []
    for keyed in _ways_to_name(past, bool(tonight.county or past.county)):
        keys = dict(keyed.values())
        known = names if tonight.county else ids
        found, id_of = match_ids(list(keys), known, names, list(keys.values())), dict(zip(known, ids, strict=True))
        into = {unit: id_of[found[key]] for unit, (key, _) in keyed.items() if key in found}
        ways.append(Fit(into, len(set(into.values())) / len(ids)))
    best = max(ways, key=lambda way: way.covered)
    return best if best.covered else _as_one_total(past, tonight)


def _bare(unit: str, place: UnitInfo) -> str:
    return (place.name or unit).removeprefix(precinct_id(place.group, " ").rstrip()).strip()


def _ways_to_name(past: Map, in_county: bool) -> Iterator[dict[str, tuple[str, str]]]:
    """Each way to give every earlier unit an id and a name to be matched by."""
    yield {unit: (_county(past, unit, place),) * 2 for unit, place in past.places if place.group or past.county}
    if in_county:
        yield {unit: (precinct_id(place.group or past.county, _bare(unit, place)), "") for unit, place in past.places}
    else:
        yield {unit: (unit, place.name) for unit, place in past.places}


def _county(own: Map, unit: str, place: UnitInfo) -> str:
    return place.group or own.county or place.name or unit


def _as_one_total(past: Map, tonight: Map) -> Fit:
    wanted = sorted({place.group or tonight.county for _, place in tonight.places})
    known = sorted({_county(past, *place) for place in past.places})
    counties = set(match_ids(wanted, known).values())
    if len(counties) < len(wanted):
        return Fit({}, 0)
    return Fit({unit: "" for unit, place in past.places if _county(past, unit, place) in counties}, 0)
