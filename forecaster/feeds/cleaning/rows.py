"""A reader's rows before they are cleaned, and which of a race's lines are one person."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache, lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from propcache import cached_property

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.race import is_person, is_statistic
from forecaster.feeds.reading import Options
from forecaster.inputs.tables.columns import Column, groups
from forecaster.matching.names import candidate_name, fold, is_common_party, party_key, party_of, without_marks

_FEW = 5  # votes: a candidate who is due no more in a place may well have none
_MINOR = 10  # a minor candidate has no more than one vote in so many
_MAJOR = {"dem", "rep"}
_MARK = re.compile(r"\(([^()]+)\)$|\s[-–]\s([^-–]+)$|^([A-Z]{3}) (?=\S+ \S)")
_SUM = re.compile(r" (sub ?)?totals?( votes)?$|^totals? (votes )?(for )?")
_WRITTEN_IN = re.compile(r"(?i)\bwrite.?ins?\b|\(wi?\)")


@dataclass(frozen=True, eq=False)
class Rows:
    """A reader's rows as columns: within a race, in the file's order."""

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


class People(NamedTuple):
    """Each row's person. The name is empty on a line that only sums one person's other lines."""

    name: Column
    party: Column
    ambiguities: dict[str, str]


class _NamedLine(NamedTuple):
    number: int
    name: str
    party: str
    namesake: int
    votes: float


def people_of(rows: Rows, namesake: Ints, options: Options) -> People:
    """Each person takes the name and party of their main line.

    `namesake` counts the earlier lines of one name and party on the same ballot. `options["fusion"]` is whether one
    name on two parties' lines is one person, if the config says.
    """
    fusion, as_listed = options.get("fusion"), options.get("as_listed")
    firsts, line_of = groups(rows.race.codes, rows.candidate.codes, rows.party.codes, namesake)
    by_name = _named_lines(rows, namesake, firsts, line_of)

    @cache
    def cells() -> list[Ints]:
        return np.split(rows.cell[np.argsort(line_of, kind="stable")], np.cumsum(np.bincount(line_of)))

    def share_a_ballot(lines: list[_NamedLine]) -> bool:  # and so are not one line that places label differently
        own = np.concatenate([np.unique(cells()[line.number]) for line in lines])
        return len(lines) > 1 and len(np.unique(own)) < len(own)

    repeated = (lines for named in by_name.values() for lines in named.values() if len(lines) > 1)
    has_fusion = any(
        len(parties := _parties(lines)) > 1 and parties != _MAJOR and is_person(lines[0].name) for lines in repeated
    )
    names, parties_now, ambiguities = [""] * len(firsts), [""] * len(firsts), {}
    for race, named in by_name.items():
        for key, lines in named.items():
            if "total" in key and (whose := _SUM.sub("", key)) != key and whose in named and is_person(whose):
                continue
            persons = [lines]
            if is_several := len(lines) > 1 and is_person(lines[0].name) and share_a_ballot(lines):
                persons, is_guess = _persons(_without_subtotal(lines), fusion, has_fusion or len(named) == 1)
                if is_guess:
                    ambiguities[race] = (
                        f"Two lines are named {lines[0].name!r}, and are read as two people. If they are one, set "
                        "`fusion = true` on the feed, and otherwise `fusion = false`."
                    )
            for person, shown in zip(persons, _mains(persons), strict=True):
                for line in person:
                    names[line.number] = line.name if as_listed and not is_several else shown.name
                    parties_now[line.number] = shown.party
    codes = line_of.astype(np.int32)
    return People(Column(names, codes).map(str), Column(parties_now, codes).map(str), ambiguities)


def _named_lines(rows: Rows, namesake: Ints, firsts: Ints, line_of: Ints) -> dict[str, dict[str, list[_NamedLine]]]:
    """Groups the lines by race and plain name, in the file's order."""
    order = np.argsort(firsts)
    own, votes = rows[firsts[order]], np.bincount(line_of, rows.counted)[order]
    columns = (order, own.race.texts(), own.candidate.texts(), own.party.texts(), namesake[firsts[order]], votes)
    races: defaultdict[str, list[_NamedLine]] = defaultdict(list)
    for number, race, name, party, earlier, total in zip(*(column.tolist() for column in columns), strict=True):
        races[race].append(_NamedLine(number, candidate_name(name), party_of(name, party), earlier, total))
    return {race: _by_name(_with_surnames_marked(lines)) for race, lines in races.items()}


def _with_surnames_marked(lines: list[_NamedLine]) -> list[_NamedLine]:
    """A major party's only line is a person even if named `Blank`. The mark keeps it from being left out later."""
    if not any(is_statistic(line.name) for line in lines):
        return lines
    parties = Counter(party_key(line.party) for line in lines)
    nominees = {party for party in _MAJOR if parties[party] == 1}
    return [
        line._replace(name=f"{line.name} ({line.party})")
        if " " not in line.name and is_statistic(line.name) and party_key(line.party) in nominees
        else line
        for line in lines
    ]


def _without_subtotal(lines: list[_NamedLine]) -> list[_NamedLine]:
    """Drops a line with no party that, beside a person's party lines, holds their sum."""
    parts = [line for line in lines if party_key(line.party) not in ("", "total", "totals")]
    votes = sum(line.votes for line in parts)
    return [
        line
        for line in lines
        if line in parts
        or not parts
        or ("total" not in fold(line.party) and (len(parts) < 2 or line.votes < 0.9 * votes))
    ]


def _mains(persons: list[list[_NamedLine]]) -> list[_NamedLine]:
    """Each person's main line, with a mark added to a name that several have."""
    if len(persons) == 1:
        return [min(persons[0], key=_rank) if len(persons[0]) > 1 else persons[0][0]]
    mains = [min(person, key=_rank) for person in persons]
    names, by_party = [main.name for main in mains], len(_parties(mains)) == len(mains)
    return [
        main._replace(name=f"{main.name} ({main.party if by_party else at})") if names.count(main.name) > 1 else main
        for at, main in enumerate(mains, 1)
    ]


def are_written_in(rows: Rows) -> Bools:
    return rows.candidate.where(_WRITTEN_IN.search) | rows.party.where(lambda party: _WRITTEN_IN.search(f"({party})"))


def _by_name(lines: list[_NamedLine]) -> dict[str, list[_NamedLine]]:
    """A mark after a name is a party if the same name also comes with a well-known party's."""
    marked = {bare for line in lines for bare, mark in [_split(line.name)] if mark and is_common_party(mark)}
    named: dict[str, list[_NamedLine]] = {}
    for line in lines:
        bare, mark = _split(line.name)
        if mark and bare in marked:
            named.setdefault(bare, []).append(line if party_key(line.party) else line._replace(party=mark))
        else:
            named.setdefault(_plain(line.name), []).append(line)
    return named


@lru_cache(1 << 16)
def _plain(name: str) -> str:
    return fold(without_marks(name)) or name


@lru_cache(1 << 16)
def _split(name: str) -> tuple[str, str]:
    """The name, and what may be a party. `(I)` marks an incumbent."""
    mark = _MARK.search(name)
    if not mark or (text := "".join(mark.groups("")).strip()).upper() == "I":
        return name, ""
    return _plain(name[: mark.start()] + name[mark.end() :]), text


def _parties(lines: list[_NamedLine]) -> set[str]:
    return {party_key(line.party) for line in lines} - {""}


def _persons(
    lines: list[_NamedLine], fusion: bool | None, is_fusion_likely: bool
) -> tuple[list[list[_NamedLine]], bool]:
    """The lines of each person of one name, and whether that is a guess."""
    parties = _parties(lines)
    is_repeated = any(line.namesake for line in lines)
    are_rivals = parties == _MAJOR and not is_fusion_likely
    if fusion or not (is_repeated or are_rivals or (fusion is False and len(parties) > 1)):
        return [lines], False
    persons: dict[tuple[str, int], list[_NamedLine]] = {}
    for line in lines:
        persons.setdefault((party_key(line.party), line.namesake), []).append(line)
    return list(persons.values()), fusion is None and (are_rivals or not parties)


def _rank(line: _NamedLine) -> tuple[bool, bool, bool]:
    return party_key(line.party) not in _MAJOR, not is_common_party(line.party), not party_key(line.party)
