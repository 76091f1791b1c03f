"""Gathers a reader's findings into a `Reading`, with what several formats do alike in times, titles and totals."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import lru_cache
from math import nan
from zoneinfo import ZoneInfo

import numpy as np

from forecaster.election.arrays import Ints
from forecaster.election.election import Units
from forecaster.election.errors import ForecasterError
from forecaster.election.race import Candidate, Race
from forecaster.election.report import Counts
from forecaster.feeds.cleaning.rows import Rows, people_of
from forecaster.feeds.cleaning.steps import cleaned_reading, with_lines_added
from forecaster.feeds.decoding import NO_COUNT
from forecaster.feeds.reading import Options, Reading
from forecaster.inputs.spellings import bucket_mode, mode_name
from forecaster.inputs.tables.columns import Column, groups
from forecaster.inputs.tables.damage import MOST_SENTENCES
from forecaster.inputs.tables.values import parse_time
from forecaster.matching.names import is_incumbent, party_key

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
_LONGEST_TIME = 50  # characters
_YEARS = range(1971, 3000)

mode_of = lru_cache(1 << 10)(mode_name)


class Collector:
    """An empty unit is the whole race, and an empty mode all modes. Totals may be given beside their parts.

    A count of None is a blank, and one of NO_COUNT or more is unreadable.
    """

    def __init__(self, source: str, adds_repeats: bool = False) -> None:
        """Starts a reading. `adds_repeats` is for a reader that tells people of one name and party apart itself."""
        self._adds_repeats = adds_repeats
        self.source = source
        self.labels: dict[str, str] = {}
        self._races: dict[str, Race] = {}
        self._units: dict[str, dict[str, tuple[str, str, float]]] = {}
        self._blocks: list[tuple[object, ...]] = []
        self._damage: list[str] = []
        self._unit_ids: list[str] = []
        self._ballots: dict[tuple[Candidate, ...], int] = {}
        self._votes: list[int | None] = []

    def race(self, race: Race, label: str = "") -> None:
        """Adds a race. `label` is what the feed calls it, where that could not serve as its id."""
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
        votes: Sequence[int | None],
        *,
        expected: float | None = None,
        reporting: float | None = None,
        precincts: float | None = None,
        status: str = "",
        stamp: float = nan,
        test: bool = False,
    ) -> None:
        if len(ballot) != len(votes):
            self._damage.append(
                self._sentence((race, unit, mode), f"has {len(votes)} vote counts for {len(ballot)} candidates")
            )
            votes = [NO_COUNT] * len(ballot)
        if expected and expected >= NO_COUNT:
            expected = None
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
        """Adds many units at once: a mode's list holds each candidate's votes in the first unit, then in the next."""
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
        return ForecasterError(self._sentence(key, cause))

    def reading(self, options: Options | None = None, is_whole: bool = False) -> Reading:
        """All that was gathered, cleaned. `is_whole` says that the format always lists every row."""
        options = options or {}
        rows, namesake = self._rows()
        people = people_of(rows, namesake, options)
        rows = with_lines_added(replace(rows, candidate=people.name, party=people.party))
        bad = np.isinf(rows.votes)
        for row in np.flatnonzero(bad)[:MOST_SENTENCES]:
            self._note(rows, row, f"has no readable count of votes for {_text(rows.candidate, row)!r}")
        # One bad count spoils the totals over it, so the damage is measured in the units if there are any.
        placed = rows.unit.where(bool)
        if 2 * (bad := bad[placed] if placed.any() else bad).sum() > len(bad):
            raise ForecasterError(f"{self._damage[0]} Most of the reply cannot be read, so none of it is used.")
        units = {race: _units(own) for race, own in self._units.items()}
        said = Reading(Counts.of(votes=[]), list(self._races.values()), units, self.labels, self._damage, is_whole)
        return cleaned_reading(rows, said, people.ambiguities, options)

    def _sentence(self, key: Sequence[str], cause: str) -> str:
        place = ", ".join(f"{kind} {name!r}" for kind, name in zip(_KEYS, key, strict=True) if name)
        return f"{self.source}: {place} {cause}."

    def _note(self, rows: Rows, row: int, cause: str) -> None:
        self._damage.append(self._sentence([_text(key, row) for key in (rows.race, rows.unit, rows.mode)], cause))

    def _rows(self) -> tuple[Rows, Ints]:
        """The rows, with each one's count of earlier namesakes. Names are worked on once a ballot."""
        blocks = np.array(self._blocks, _BLOCK)
        block = np.arange(len(blocks)).repeat(blocks["units"])
        race, mode = (Column.of(blocks[name].tolist())[block] for name in ("race", "mode"))
        unit = Column.of(self._unit_ids)
        listed = [candidate for ballot in self._ballots for candidate in ballot]
        sizes, ballot_of = np.array([len(ballot) for ballot in self._ballots], np.int64), blocks["ballot"][block]
        cell = np.arange(len(ballot_of)).repeat(sizes[ballot_of])
        entry = np.arange(len(cell)) + (_starts(sizes)[ballot_of] - _starts(sizes[ballot_of]))[cell]
        names, parties = Column.of([name.strip() for name, _ in listed]), Column.of([party for _, party in listed])
        votes = np.array(self._votes, float)
        votes[(votes < 0) | (votes >= NO_COUNT)] = np.inf
        details = {name: blocks[name] for name in (_BLOCK.names or ())[4:]}
        rows = Rows(race[cell], unit[cell], mode[cell], names[entry], parties[entry], votes, block[cell], details)

        firsts, key = groups(race.codes, unit.codes, mode.codes)
        again, nameless = (firsts[key] != np.arange(len(key)))[cell], ~rows.candidate.where(bool) & (votes > 0)
        for faulty, cause in ((again, "is listed twice"), (nameless, "has a candidate with no name")):
            for row in np.flatnonzero(faulty)[groups(cell[faulty])[0]][:MOST_SENTENCES]:
                self._note(rows, row, cause)
            votes[np.isin(key[cell], key[cell[faulty]])] = np.inf
        earlier = [count for ballot in self._ballots for count in _earlier_namesakes(ballot)]
        return rows, np.array(earlier, np.int64)[entry] * (not self._adds_repeats)


def _text(column: Column, row: int) -> str:
    return str(column.values[column.codes[row]])


def _starts(sizes: Ints) -> Ints:
    return np.cumsum(sizes) - sizes


def _earlier_namesakes(ballot: Sequence[Candidate]) -> Iterator[int]:
    seen: Counter[tuple[str, str]] = Counter()
    for name, party in ballot:
        yield seen[line := (name.strip(), party_key(party))]
        seen[line] += 1


def _units(rows: dict[str, tuple[str, str, float]]) -> Units:
    name, group, electorate = zip(*rows.values(), strict=True)
    return Units(
        np.array(list(rows), object), np.array(name, object), np.array(group, object), np.array(electorate, float)
    )


def time_of(text: str | None, local_zone: str = "", day_first: bool = False) -> datetime | None:
    """Reads a feed's time, or None, as no count should be lost for its stamp. `local_zone` serves if it names none."""
    try:
        time = parse_time((text or "")[:_LONGEST_TIME], day_first, ZoneInfo(local_zone) if local_zone else UTC)
    except ValueError:
        return None
    return time if time.year in _YEARS else None


@lru_cache(1 << 12)
def stamp_of(text: str | None, local_zone: str = "", day_first: bool = False) -> float:
    time = time_of(text, local_zone, day_first)
    return time.timestamp() if time else nan


def expected_votes(counted: int, percent: float | None, step: float) -> int | None:
    """The expected vote from the per cent counted, once its rounding to `step` errs by no more than a twentieth."""
    return round(counted * 100 / percent) if percent and percent >= 10 * step else None


def ids_from_titles(titles: Mapping[str, str]) -> dict[str, str]:
    """Each key's race id: its title, with the key added for all but the lowest key of a title that repeats."""
    lowest: dict[str, str] = {}
    for key in sorted(titles, key=lambda key: (len(key), key)):
        lowest.setdefault(titles[key], key)
    return {key: title if lowest[title] == key else f"{title} ({key})" for key, title in titles.items()}


def spare_key(key: str, taken: Collection[str]) -> str:
    """A feed may give two contests one key, or none."""
    return f"{key}-{len(taken)}" if key in taken else key


def marked_incumbents(ballot: Iterable[Candidate]) -> tuple[str, ...]:
    return tuple(name.strip() for name, _ in ballot if is_incumbent(name))


def votes_in_buckets(units: Iterable[tuple[str, Sequence[int]]]) -> dict[str, list[int]]:
    """The votes of units such as `ABSENTEE 2`, by mode. They stay units, so that an empty one is waited for."""
    buckets: dict[str, list[Sequence[int]]] = {}
    for name, votes in units:
        if mode := bucket_mode(name):
            buckets.setdefault(mode, []).append(votes)
    return {mode: added(rows) for mode, rows in buckets.items()}


def added(rows: Iterable[Sequence[int]]) -> list[int]:
    """Adds lists of votes, column by column."""
    return list(map(sum, zip(*rows, strict=False)))
