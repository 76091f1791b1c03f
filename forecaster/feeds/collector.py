"""Gathers a reader's findings into the columns of a `Reading`."""

from collections import Counter
from collections.abc import Mapping, Sequence
from math import nan

import numpy as np

from forecaster.election.arrays import Ints
from forecaster.election.election import Units
from forecaster.election.errors import ForecasterError
from forecaster.election.lines import is_statistic
from forecaster.election.race import Candidate, Race
from forecaster.election.report import Counts
from forecaster.feeds.decoding import MOST_VOTES
from forecaster.feeds.reading import Reading
from forecaster.matching.names import party_of

MOST_ROWS = 10_000_000
_KEYS = ("race", "unit", "mode")
_BLOCK = np.dtype(  # what the rows given in one call share
    [
        *((name, np.int64) for name in ("units", "ballot")),
        *((name, object) for name in ("race", "mode")),
        *((name, float) for name in ("expected_votes", "precincts_reporting", "precincts_total")),
        ("status", object),
        ("stamp", float),
        ("test", bool),
    ]
)
_Key = tuple[str, str, str]


class Collector:
    """An empty unit is the whole race, and an empty mode all modes. Totals may be given beside their parts.

    Candidates of one name are added together, and overvotes and blanks are left out.
    """

    def __init__(self, source: str) -> None:
        self.source = source
        self.labels: dict[str, str] = {}
        self._races: dict[str, Race] = {}
        self._units: dict[str, dict[str, tuple[str, str, float]]] = {}
        self._blocks: list[tuple[object, ...]] = []
        self._unit_ids: list[str] = []
        self._ballots: dict[tuple[Candidate, ...], int] = {}
        self._votes: list[int] = []

    def race(self, race: Race, label: str = "") -> None:
        """`label` is what the feed calls the race, where that could not serve as its id."""
        if not race.id:
            raise ForecasterError(f"{self.source}: race number {len(self._races) + 1} has no id or name.")
        self._races[race.id] = race
        if label and label != race.id:
            self.labels[race.id] = label

    def unit(self, race: str, unit: str, name: str = "", group: str = "", electorate: float | None = None) -> None:
        self._units.setdefault(race, {})[unit] = (name, group, electorate or nan)

    def votes(
        self,
        race: str,
        unit: str,
        mode: str,
        ballot: Sequence[Candidate],
        votes: Sequence[int],
        *,
        expected: float | None = None,
        reporting: float | None = None,
        precincts: float | None = None,
        status: str = "",
        stamp: float = nan,
        test: bool = False,
    ) -> None:
        if len(ballot) != len(votes):
            raise self.fault((race, unit, mode), f"has {len(votes)} vote counts for {len(ballot)} candidates")
        if precincts == 0:
            reporting = precincts = None
        number = self._ballots.setdefault(tuple(ballot), len(self._ballots))
        self._blocks.append((1, number, race, mode, expected or nan, reporting, precincts, status, stamp, test))
        self._unit_ids.append(unit)
        self._votes += votes
        if len(self._votes) > MOST_ROWS:
            self.check_room(0)

    def tables(
        self,
        race: str,
        units: Sequence[str],
        ballot: Sequence[Candidate],
        by_mode: Mapping[str, Sequence[int]],
        *,
        stamp: float,
        test: bool,
    ) -> None:
        """Many units at once: a mode's list holds each candidate's votes in the first unit, then in the next."""
        self.check_room(len(by_mode) * len(units) * len(ballot))
        number = self._ballots.setdefault(tuple(ballot), len(self._ballots))
        for mode, votes in by_mode.items():
            self._blocks.append((len(units), number, race, mode, nan, nan, nan, "", stamp, test))
            self._unit_ids += units
            self._votes += votes

    def check_room(self, rows: int) -> None:
        if len(self._votes) + rows > MOST_ROWS:
            raise ForecasterError(f"{self.source} comes to more than the limit of {MOST_ROWS:,} rows of counts.")

    def fault(self, key: _Key, cause: str) -> ForecasterError:
        place = ", ".join(f"{kind} {name!r}" for kind, name in zip(_KEYS, key, strict=True) if name)
        return ForecasterError(f"{self.source}: {place} {cause}.")

    def reading(self) -> Reading:
        units = {race: _units(rows) for race, rows in self._units.items()}
        counts, races = self._counts(), list(self._races.values())
        listed = {name.strip() for ballot in self._ballots for name, _ in ballot}
        if not (no_votes := set(filter(is_statistic, listed))):
            return Reading(counts, races, units, self.labels)
        kept = np.array([name not in no_votes for name in counts.candidate.tolist()], bool)
        return Reading(counts[kept], races, units, self.labels, as_listed=counts)

    def _counts(self) -> Counts:
        """A cell is a race, unit and mode. Names are worked on once a ballot, and then spread over the cells."""
        blocks = np.array(self._blocks, _BLOCK)
        block = np.arange(len(blocks)).repeat(blocks["units"])
        keys = list(zip(blocks["race"][block].tolist(), self._unit_ids, blocks["mode"][block].tolist(), strict=True))
        if len(set(keys)) < len(keys):
            raise self.fault(Counter(keys).most_common(1)[0][0], "is listed twice")

        listed = [candidate for ballot in self._ballots for candidate in ballot]
        sizes, ballot_of = np.array([len(ballot) for ballot in self._ballots], np.int64), blocks["ballot"][block]
        cell = np.arange(len(ballot_of)).repeat(sizes[ballot_of])
        entry = np.arange(len(cell)) + (_starts(sizes)[ballot_of] - _starts(sizes[ballot_of]))[cell]
        names = np.array([name.strip() for name, _ in listed], object)
        if (nameless := (names == "")[entry]).any():
            raise self.fault(keys[cell[nameless.argmax()]], "has a candidate with no name")
        if self._votes and not 0 <= min(self._votes) <= max(self._votes) <= MOST_VOTES:
            row = next(row for row, votes in enumerate(self._votes) if not 0 <= votes <= MOST_VOTES)
            raise self.fault(keys[cell[row]], f"gives {names[entry[row]]!r} an impossible number of votes")
        del keys

        votes = np.array(self._votes, np.int64)
        back = np.array([steps for ballot in self._ballots for steps in _steps_to_namesake(ballot)], np.int64)[entry]
        again = np.flatnonzero(back)
        np.add.at(votes, again - back[again], votes[again])
        votes, cell, entry = (column[back == 0] for column in (votes, cell, entry))
        return Counts.of(
            votes=votes,
            unit=np.array(self._unit_ids, object)[cell],
            candidate=names[entry],
            party=np.array([party_of(*candidate) for candidate in listed], object)[entry],
            **{name: blocks[name][block[cell]] for name in (_BLOCK.names or ())[2:]},
        )


def _starts(sizes: Ints) -> Ints:
    return np.cumsum(sizes) - sizes


def _steps_to_namesake(ballot: Sequence[Candidate]) -> list[int]:
    first: dict[str, int] = {}
    return [at - first.setdefault(name.strip(), at) for at, (name, _) in enumerate(ballot)]


def _units(rows: dict[str, tuple[str, str, float]]) -> Units:
    name, group, electorate = zip(*rows.values(), strict=True)
    return Units(
        np.array(list(rows), object), np.array(name, object), np.array(group, object), np.array(electorate, float)
    )
