"""Clarity's detail.xml: contests, their choices, vote types, then a state's counties or a county's precincts."""

from collections import Counter
from dataclasses import dataclass, field
from math import nan
from typing import NamedTuple

from forecaster.election.errors import ForecasterError
from forecaster.election.race import UNNAMED_COUNTY, Candidate, Race
from forecaster.feeds.collector import (
    Collector,
    added,
    ids_from_titles,
    marked_incumbents,
    mode_of,
    spare_key,
    stamp_of,
    votes_in_buckets,
)
from forecaster.feeds.decoding import (
    Element,
    optional_count_at,
    tag_of,
    text_at,
    votes_at,
    xml_elements,
    xml_root,
)
from forecaster.matching.names import is_state

_TAGS = ("Timestamp", "Region", "ElectionVoterTurnout", "VoterTurnout", "Contest")
_WITHHELD = {"", "n/a", "protected", "*"}  # small counts, for privacy; they are still in the totals


class _XmlProgress(NamedTuple):
    reporting: int | None = None
    precincts: int | None = None


_UNKNOWN, _ONE_IN = _XmlProgress(), _XmlProgress(1, 1)


class _XmlContest(NamedTuple):
    title: str
    seats: int
    ballot: list[Candidate]
    totals: list[int]
    progress: dict[str, _XmlProgress]  # by unit
    units: list[str]
    votes: dict[str, list[int]]  # by mode: each choice's in the whole race, then in each unit in turn


@dataclass(slots=True)
class _Site:
    region: str = ""
    stamp: float = nan
    lists_counties: bool = False
    voters: dict[str, tuple[int | None, int | None]] = field(default_factory=dict)  # unit -> voters, precincts


def add_xml(found: Collector, data: bytes, test: bool) -> None:
    if tag_of(xml_root(data, found.source)) != "ElectionResult":
        raise ForecasterError(f"{found.source} is XML whose root is not ElectionResult, so it is not Clarity's.")
    site, contests = _Site(), dict[str, _XmlContest]()
    for element in xml_elements(data, found.source, _TAGS):
        if element.tag == "Contest":
            contests[spare_key(element.get("key", ""), contests)] = _contest(found, element)
            site.lists_counties |= not site.voters and next(element.iter("County"), None) is not None
        else:
            _describe(site, element)
    for key, race in ids_from_titles({key: contest.title for key, contest in contests.items()}).items():
        _add_contest(found, race, contests[key], site, test)


def _describe(site: _Site, element: Element) -> None:
    if element.tag == "Timestamp":
        site.stamp = stamp_of(element.text)
    elif element.tag == "Region":
        site.region = (element.text or "").strip()
    site.lists_counties |= element.tag == "ElectionVoterTurnout"
    for place in element.iter("County", "Precinct"):
        voters, precincts = (optional_count_at(place, name) for name in ("totalVoters", "precinctsParticipating"))
        site.voters[place.get("name", "").strip()] = (voters, precincts)


def _contest(found: Collector, element: Element) -> _XmlContest:
    """Reads a contest. Vote types directly under it are undervotes, overvotes and registrations."""
    source, choices = found.source, list(element.iterchildren("Choice"))
    counties = [county for listed in element.iterchildren("ParticipatingCounties") for county in listed]
    progress = {text_at(county, "name", source): _progress(county) for county in counties}
    runs: dict[tuple[str, int], dict[str, int]] = {}  # by mode and choice
    rows: dict[str, object] = {"": None, **progress}
    for column, choice in enumerate(choices):
        kinds: list[Element] = choice[:]  # type: ignore[index, assignment]
        for kind in kinds if kinds and kinds[0].tag == "VoteType" else [choice]:
            key, votes = (mode_of(kind.get(b"name", "")), column), _vote_type(kind, source)
            rows |= votes
            if earlier := runs.get(key):
                votes = {unit: earlier.get(unit, 0) + votes.get(unit, 0) for unit in earlier | votes}
            runs[key] = votes
    modes, width, blank = {mode: None for mode, _ in runs}, len(choices), [0] * len(rows)
    found.check_room(len(modes) * len(rows) * width)
    tables = {mode: [0] * (len(rows) * width) for mode in modes}
    for (mode, column), votes in runs.items():
        tables[mode][column::width] = map(votes.get, rows, blank)
    return _XmlContest(
        text_at(element, "text", source),
        optional_count_at(element, "voteFor") or 1,
        [Candidate(text_at(choice, "text", source), choice.get("party", "")) for choice in choices],
        [votes_at(choice, "totalVotes") for choice in choices],
        progress | {"": _progress(element)},
        [unit.strip() for unit in rows],
        tables,
    )


def _progress(element: Element) -> _XmlProgress:
    """Reads a unit's progress. In a county's file, precinctsReporting is the number of precincts in all."""
    total = "precinctsParticipating" if element.get("precinctsParticipating") else "precinctsReporting"
    return _XmlProgress(optional_count_at(element, "precinctsReported"), optional_count_at(element, total))


def _vote_type(kind: Element, source: str) -> dict[str, int]:
    """One choice's votes of one type, by unit, with the whole race's under the empty name."""
    try:  # the usual case, quickly: lxml finds children sooner by a slice, and attributes by bytes
        units: list[Element] = kind[:]  # type: ignore[index, assignment]
        votes = {"": 0}
        for unit in units:
            votes[unit.get(b"name", "")] = int(unit.get(b"votes", ""))
        if len(votes) > len(units) and min(votes.values()) >= 0:  # so each has a name of its own
            votes[""] = _count(kind) if kind.get("votes", "").lower() not in _WITHHELD else sum(votes.values())
            return votes
    except ValueError:
        pass
    sums = Counter[str]()
    for unit in kind:
        text_at(unit, "name", source)
        sums[unit.get("name", "")] += _count(unit)
    return {**sums, "": _count(kind) if kind.get("votes", "").lower() not in _WITHHELD else sums.total()}


def _count(element: Element) -> int:
    return 0 if element.get("votes", "none").lower() in _WITHHELD else votes_at(element, "votes")


def _add_contest(found: Collector, race: str, contest: _XmlContest, site: _Site, test: bool) -> None:
    ballot, units = contest.ballot, contest.units
    is_whole = site.lists_counties or (len(units) == 1 and not site.voters and is_state(site.region))
    county = "" if is_whole else site.region or UNNAMED_COUNTY
    incumbents = marked_incumbents(ballot)
    found.race(Race(race, race, seats=contest.seats, slice_of=county, incumbents=incumbents), contest.title)
    if not ballot:
        return
    width, all_modes = len(ballot), added(contest.votes.values())
    if stated := contest.votes.get(""):  # a choice's own total stands in place of its vote types
        all_modes = [total or parts for total, parts in zip(stated, all_modes, strict=True)]
    rows = [(units[at], all_modes[at * width : (at + 1) * width]) for at in range(1, len(units))]
    reporting, precincts = contest.progress[""]
    # A precinct's own status code is not documented, so it is known to be in only once all are.
    usual = _ONE_IN if county and precincts and reporting == precincts else _UNKNOWN
    for unit, votes in [("", contest.totals), *rows]:
        reporting, precincts = contest.progress.get(unit, usual)
        found.votes(
            race, unit, "", ballot, votes, reporting=reporting, precincts=precincts, stamp=site.stamp, test=test
        )
        if unit:
            voters, all_precincts = site.voters.get(unit, (None, None))
            is_split = all_precincts and precincts and precincts < all_precincts  # by a district's border
            found.unit(race, unit, unit, "", None if is_split else voters)
    modes = {mode: table for mode, table in contest.votes.items() if mode}
    if len(modes) > 1:
        found.tables(race, units, ballot, modes, stamp=site.stamp, test=test)
    else:  # a site with one vote type files every vote under it
        for mode, in_bucket in votes_in_buckets(rows).items():
            found.votes(race, "", mode, ballot, in_bucket, stamp=site.stamp, test=test)
