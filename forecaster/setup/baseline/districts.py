"""How districts divide the units: how much of each a race has, and which earlier districts had its voters."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from math import sqrt
from typing import NamedTuple

import numpy as np

from forecaster.election.race import is_candidate
from forecaster.matching.names import fold, name_words, party_key
from forecaster.setup.baseline.contests import Contest, fit

_DISTRICT = re.compile(r"(?i)\b(district|dist\.?|ward) +(no\.? *|#)?\d+\w?|\d+\w* (\w+ )?district")
_SAME_WORDS = {"senator": "senate", "representative": "house", "representatives": "house", "congress": "house"}
_IDLE_WORDS = {"of", "the", "in", "for", "district", "runoff", "general", "election", "vice", "and"}

_REDRAWN = 0.2  # of an office's districts, or of its returning candidates, that have moved
_ALL_PRECINCTS = (0.95, 1.25)  # of a unit's, summed over an office's districts, some of which share a precinct
_BALANCINGS = 2  # more would force equal turnout on districts that only have equal populations
# Log standard deviations of a part's size. benchmarks/recordings.py measures them.
_ONE_PRECINCT_SD = 1.3
_EQUAL_PARTS_SD = 1.1


@cache
def office(name: str) -> frozenset[str]:
    """The words that name an office: `U.S. Senator (Runoff)` and `US Senate` have the same."""
    words = re.sub(r"\b(u s|united states)\b", "us", fold(name)).split()
    plain = (re.sub(r"^0*(\d+)(st|nd|rd|th)?$", r"\1", word) for word in words)
    return frozenset(_SAME_WORDS.get(word, word) for word in plain) - _IDLE_WORDS


class District(NamedTuple):
    body: frozenset[str]  # the office, without its district
    label: str  # such as 25a; empty for a race that is no district's


def district_of(race: Contest) -> District:
    return _district(race.race.name)


@cache
def _district(name: str) -> District:
    if not (found := _DISTRICT.search(name)):
        return District(office(name), "")
    return District(office(name.replace(found[0], " ")), min(word for word in office(found[0]) if word[0].isdigit()))


def _by_body(races: Iterable[Contest]) -> dict[frozenset[str], list[Contest]]:
    bodies = defaultdict(list)
    for race in races:
        if (district := district_of(race)).label:
            bodies[district.body].append(race)
    return bodies


class UnitPart(NamedTuple):
    """A guess at how much of a unit's vote is cast in a race."""

    share: float
    size_sd: float


class UnitParts:
    """Divides units among districts: by precincts, evened out where they cover every unit, or else equally."""

    def __init__(self, tonight: Sequence[Contest]) -> None:
        self._precincts: dict[str, float] = defaultdict(float)
        self._districts: dict[tuple[frozenset[str], str], set[str]] = defaultdict(set)
        self._units_in: dict[str, set[str]] = defaultdict(set)
        self._bodies = _by_body(tonight)
        for race in tonight:
            body, label = district_of(race)
            for unit, place in race.places.items():
                self._precincts[unit] = max(self._precincts[unit], race.precincts.get(unit, 0))
                self._districts[body, unit].add(label)
                self._units_in[place.group].add(unit)

    def of(self, race: Contest) -> dict[str, UnitPart]:
        """A race's part of each unit that it does not have whole. The empty id is all of its precincts' counties."""
        body, parts = district_of(race).body, {}
        for unit in race.places:
            if precincts := race.precincts.get(unit):
                parts[unit] = _part(precincts, self._precincts[unit])
            else:
                parts[unit] = UnitPart(1 / len(self._districts[body, unit]), _EQUAL_PARTS_SD)
        if race.places:
            counties = {place.group for place in race.places.values()}
            parts[""] = _part(len(race.places), sum(len(self._units_in[county]) for county in counties))
        return {unit: part for unit, part in parts.items() if part.share < 1}

    def even_out(self, parts: dict[Contest, dict[str, UnitPart]], sizes: dict[Contest, Counter[str]]) -> None:
        """Evens out an office's districts, whose populations are about equal. `sizes` are whole units'."""
        for races in self._bodies.values():
            units = sorted({unit for race in races for unit in race.places})
            if not units or len({race.race.seats for race in races}) > 1 or not all(map(parts.__contains__, races)):
                continue
            precincts = np.array([[race.precincts.get(unit, 0) for unit in units] for race in races])
            covered = precincts.sum(axis=0) / [self._precincts[unit] or np.inf for unit in units]
            whole = np.array([[sizes[race][unit] for unit in units] for race in races]).max(axis=0)
            is_covered = _ALL_PRECINCTS[0] <= covered.min() and covered.max() <= _ALL_PRECINCTS[1]
            if not (is_covered and whole.all() and precincts.any(axis=1).all()):
                continue
            share = precincts / precincts.sum(axis=0)
            for _ in range(_BALANCINGS):  # iterative proportional fitting
                share /= (share @ whole)[:, None]
                share /= share.sum(axis=0)
            for race, row in zip(races, share.tolist(), strict=True):
                own, shares = parts[race], dict(zip(units, row, strict=True))
                own |= {unit: part._replace(share=shares[unit]) for unit, part in own.items() if unit}


def _part(precincts: float, out_of: float) -> UnitPart:
    """The part that some precincts are of a unit, taking them for a sample drawn without replacement."""
    return UnitPart(precincts / out_of, _ONE_PRECINCT_SD * sqrt(1 / precincts - 1 / out_of))


class EarlierDistricts:
    """Links districts to earlier ones. A candidate who stands again mostly keeps their voters, whatever the name."""

    def __init__(self, earlier: Sequence[Contest], tonight: Sequence[Contest]) -> None:
        self._stood_in: dict[tuple[str, ...], list[Contest]] = defaultdict(list)
        self._named = {district_of(past): past for past in earlier if district_of(past).label}
        for past in earlier:
            for person in _people(past) if district_of(past).label else ():
                self._stood_in[person].append(past)
        self._tonight = _by_body(tonight)
        self._redrawn = {body for body, races in self._tonight.items() if self._have_moved(races)}
        self._numbered: dict[str, list[Contest]] = defaultdict(list)
        for race in tonight:
            self._numbered[re.sub(r"\D", "", district_of(race).label)].append(race)

    def is_redrawn(self, race: Contest) -> bool:
        """Whether a district was redrawn. One can keep its name and yet move, so an office's are judged together."""
        return district_of(race).body in self._redrawn

    def namesake(self, race: Contest) -> Contest | None:
        return self._named.get(district_of(race))

    def forerunners(self, race: Contest) -> list[Contest]:
        """The earlier districts of any office in which its candidates stood."""
        return list(dict.fromkeys(past for person in _people(race) for past in self._stood_in.get(person, ())))

    def nested(self, race: Contest) -> list[Contest]:
        """Where district 25 of one chamber is 25A and 25B of another, the other races of the three."""
        if not (number := re.sub(r"\D", "", district_of(race).label)):
            return []
        halves = [other for other in self._numbered[number] if district_of(other).label != number]
        precincts = sum((Counter(half.precincts) for half in halves), Counter[str]())
        units = {unit for half in halves for unit in half.places}
        wholes = [one for one in self._numbered[number] if one.places.keys() == units and one.precincts == precincts]
        family = [*halves, *wholes] if halves and wholes else []
        return [other for other in family if other is not race] if race in family else []

    def _have_moved(self, races: list[Contest]) -> bool:
        ground, people = [], []
        for race in races:
            body, label = district_of(race)
            if (past := self.namesake(race)) and race.places and past.places:
                own = fit(past.map, race.map)
                ground += [own.covered < 1 or len(own.into) < len(past.places)] if own.covered or not own.into else []
            people += [own.label != label for own in map(district_of, self.forerunners(race)) if own.body == body]
        return any(len(moved) > 1 and sum(moved) > _REDRAWN * len(moved) for moved in (ground, people))


def _people(race: Contest) -> Iterator[tuple[str, ...]]:
    """Keys for a race's candidates. Given names are cut short, so that Ben is Benjamin."""
    for name, party in race.ballot:
        if is_candidate(name) and len(words := name_words(name)) > 1:
            yield words[0][:3], words[-1], party_key(party)
