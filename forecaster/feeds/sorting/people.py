"""Which of a race's lines are one person."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Ints
from forecaster.election.lines import is_person
from forecaster.inputs.tables.columns import Column, groups
from forecaster.matching.names import candidate_name, fold, is_common_party, party_key, party_of, without_marks

_MAJOR = {"dem", "rep"}
_MARK = re.compile(r"\(([^()]+)\)$|\s[-–]\s([^-–]+)$|^([A-Z]{3}) (?=\S+ \S)")
_SUM = re.compile(r" (sub ?)?totals?( votes)?$|^totals? (votes )?(for )?")
_WRITTEN_IN = re.compile(r"(?i)\bwrite.?ins?\b|\(wi?\)")


class People(NamedTuple):
    """By row. The name is empty on a line that only sums one person's other lines."""

    name: Column
    party: Column
    ambiguities: dict[str, str]


class _Line(NamedTuple):
    number: int
    name: str
    party: str
    namesake: int


def people_of(race: Column, name: Column, party: Column, namesake: Ints, fusion: bool | None) -> People:
    """Each person takes the name and party of their main line.

    `namesake` counts the earlier lines of one name and party on the same ballot. `fusion` is whether one name on two
    parties' lines is one person; None if the config does not say.
    """
    firsts, line_of = groups(race.codes, name.codes, party.codes, namesake)
    order = np.argsort(firsts)
    rows = firsts[order]
    races: defaultdict[str, list[_Line]] = defaultdict(list)
    columns = (order, race[rows].texts(), name[rows].texts(), party[rows].texts(), namesake[rows])
    for number, own, text, label, earlier in zip(*(column.tolist() for column in columns), strict=True):
        races[own].append(_Line(number, candidate_name(text), party_of(text, label), earlier))
    by_name = {own: _by_name(lines) for own, lines in races.items()}
    has_fusion = any(
        len(parties := _parties(lines)) > 1 and parties != _MAJOR
        for named in by_name.values()
        for lines in named.values()
        if len(lines) > 1 and is_person(lines[0].name)
    )
    names, parties_now, ambiguities = [""] * len(firsts), [""] * len(firsts), {}
    for own, named in by_name.items():
        for key, lines in named.items():
            persons = [lines]
            if len(lines) > 1 and is_person(lines[0].name):
                persons, is_guess = _persons(lines, fusion, has_fusion or len(named) == 1)
                if is_guess:
                    ambiguities[own] = (
                        f"Two lines are named {lines[0].name!r}, and are read as two people. If they are one, set "
                        "`fusion = true` on the feed, and otherwise `fusion = false`."
                    )
            if (whose := _SUM.sub("", key)) != key and whose in named and is_person(whose):
                continue
            for at, person in enumerate(persons, 1):
                main = min(person, key=_rank) if len(person) > 1 else person[0]
                shown = main.name
                if sum(other[0].name == shown for other in persons) > 1:
                    shown += f" ({main.party if len(_parties(lines)) == len(persons) else at})"
                for line in person:
                    if len(person) == 1 or fold(line.party) not in ("total", "totals"):
                        names[line.number], parties_now[line.number] = shown, main.party
    codes = line_of.astype(np.int32)
    return People(Column(names, codes).map(str), Column(parties_now, codes).map(str), ambiguities)


def is_written_in(name: str, party: str) -> bool:
    return bool(_WRITTEN_IN.search(f"{name} ({party})"))


def _by_name(lines: list[_Line]) -> dict[str, list[_Line]]:
    """A mark after a name is a party if the same name also comes with a well-known party's."""
    marked = {bare for line in lines for bare, mark in [_split(line.name)] if mark and is_common_party(mark)}
    named: dict[str, list[_Line]] = {}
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


def _parties(lines: list[_Line]) -> set[str]:
    return {party_key(line.party) for line in lines} - {""}


def _persons(lines: list[_Line], fusion: bool | None, is_fusion_likely: bool) -> tuple[list[list[_Line]], bool]:
    """The lines of each person of one name, and whether that is a guess."""
    parties = _parties(lines)
    is_repeated = any(line.namesake for line in lines)
    are_rivals = parties == _MAJOR and not is_fusion_likely
    if fusion or not (is_repeated or are_rivals or (fusion is False and len(parties) > 1)):
        return [lines], False
    persons: dict[tuple[str, int], list[_Line]] = {}
    for line in lines:
        persons.setdefault((party_key(line.party), line.namesake), []).append(line)
    return list(persons.values()), fusion is None and (are_rivals or not parties)


def _rank(line: _Line) -> tuple[bool, bool, bool]:
    return party_key(line.party) not in _MAJOR, not is_common_party(line.party), not party_key(line.party)
