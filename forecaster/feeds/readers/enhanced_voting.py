"""Enhanced Voting's media export. A state's file is read by county, and a county's by precinct."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from msgspec.structs import replace

from forecaster.election.race import UNNAMED_COUNTY, Candidate, Race, Rule
from forecaster.feeds.collector import (
    Collector,
    ids_from_titles,
    marked_incumbents,
    mode_of,
    spare_key,
    stamp_of,
    votes_in_buckets,
)
from forecaster.feeds.decoding import Count, Id, Record, Votes, from_json, only_file
from forecaster.feeds.reading import Options, Parts, Reading
from forecaster.matching.names import is_state

_FINISHED = "Fully Reported"  # Election Night Complete leaves late ballots to come
_LONGEST_COUNT = 60 * 86400  # seconds; past elections are loaded with no statuses and 0 of 0 precincts
_ALL_IN = (_FINISHED, "Election Night Complete")


class _VoteGroup(Record):
    groupName: str
    voteCount: Votes | None = None


class _PrecinctResult(Record):
    name: str | None = None
    id: Id | None = None
    voteCount: Votes | None = None
    reportingStatus: str | None = None
    groupResults: list[_VoteGroup] | None = None


class _Option(Record):
    name: str
    voteCount: Votes | None
    id: Id | None = None
    politicalParty: str | None = None
    groupResults: list[_VoteGroup] | None = None
    precinctResults: list[_PrecinctResult] | None = None


class _BallotItem(Record):
    name: str
    id: Id | None = None
    ballotOptions: list[_Option] | None = None
    voteFor: Count | None = None
    precinctsParticipating: Count | None = None
    precinctsReporting: Count | None = None
    rankedChoiceResults: Any = None


class _Status(Record):
    groupName: str
    status: str | None = None


class _Locality(Record):
    name: str = ""
    ballotItems: list[_BallotItem] | None = None
    reportingStatuses: list[_Status] | None = None


class _Export(Record):
    results: _Locality
    localResults: list[_Locality] | None = None
    createdAt: str | None = None
    electionDate: str | None = None


class _ItemInLocality(NamedTuple):
    title: str
    whole: _BallotItem | None
    counties: list[tuple[_Locality, _BallotItem]]

    def has_namesake_in(self, county: _Locality) -> bool:
        """Whether the county being read has already given a part under this very title."""
        return any(place is county and item.name.strip() == self.title for place, item in self.counties[-1:])


class _Target(NamedTuple):
    """Where one race's rows go."""

    found: Collector
    race: str
    stamp: float
    is_archived: bool


def read(parts: Parts, source: str, options: Options) -> Reading:
    found, export = Collector(source), from_json(only_file(parts, source), source, _Export)
    top, stamp = export.results, stamp_of(export.createdAt)
    counties = [county for county in export.localResults or () if county.name != top.name]
    contests = _contests(export)
    for key, race in ids_from_titles({key: contest.title for key, contest in contests.items()}).items():
        _, whole, listed = contests[key]
        is_old = stamp - stamp_of(export.electionDate) > _LONGEST_COUNT
        target = _Target(found, race, stamp, is_old and bool(listed) and all(_looks_finished(*part) for part in listed))
        if whole and (counties or is_state(top.name)):
            _add_by_county(target, whole, listed)
        elif whole and not listed:
            _add_by_precinct(target, top, whole)
        else:
            _add_by_precinct(target, *listed[0])
    return found.reading(options, is_whole=True)


def _contests(export: _Export) -> dict[str, _ItemInLocality]:
    """The contests at the top of the file with their counties' parts, then those that only a county lists."""
    contests: dict[str, _ItemInLocality] = {}
    by_id: dict[Id | None, list[_ItemInLocality]] = {}
    for item in export.results.ballotItems or ():
        key = spare_key(str(item.id), contests)
        contests[key] = _ItemInLocality(item.name.strip(), item, [])
        by_id.setdefault(item.id, []).append(contests[key])
    by_title = {contest.title: contest for contest in contests.values()}
    for county in export.localResults or ():
        # The very title has first claim on a contest, as all questions share Yes and No.
        for item in sorted(county.ballotItems or (), key=lambda item: item.name.strip() not in by_title):
            title = item.name.strip()
            likely = sorted(by_id.get(item.id, ()), key=lambda contest: contest.title != title)
            free = (one for one in (*likely, by_title.get(title)) if one and not one.has_namesake_in(county))
            if own := next((one for one in free if _is_part(item, one)), None):
                own.counties.append((county, item))
            else:  # many counties elect a sheriff
                local = _ItemInLocality(f"{county.name.strip()}: {title}", None, [(county, item)])
                contests[spare_key(f"{county.name} {item.id}", contests)] = local
    return contests


def _is_part(item: _BallotItem, contest: _ItemInLocality) -> bool:
    """A county may translate a title or a name, and may give a contest of its own the state's id or title."""
    whole = contest.whole or item
    shares_a_name = not {one.name for one in whole.ballotOptions or ()}.isdisjoint(
        one.name for one in item.ballotOptions or ()
    )
    return shares_a_name or (item.id == whole.id and item.name.partition("/")[0].strip() in whole.name)


def _looks_finished(county: _Locality, item: _BallotItem) -> bool:
    has_votes = any(option.voteCount for option in item.ballotOptions or ())
    return (
        has_votes and _has_all_precincts(item) and all(one.status in _ALL_IN for one in county.reportingStatuses or ())
    )


def _has_all_precincts(item: _BallotItem) -> bool:
    return (item.precinctsReporting or 0) >= (item.precinctsParticipating or 0)


def _add_race(target: _Target, item: _BallotItem, slice_of: str = "") -> list[Candidate]:
    ballot = [_candidate(option) for option in item.ballotOptions or ()]
    rule = Rule.RANKED_CHOICE if item.rankedChoiceResults else Rule.UNKNOWN
    race = Race(
        target.race,
        target.race,
        rule=rule,
        seats=item.voteFor or 1,
        slice_of=slice_of,
        incumbents=marked_incumbents(ballot),
    )
    target.found.race(race, label=item.name.strip())
    return ballot


def _add_by_county(target: _Target, whole: _BallotItem, counties: list[tuple[_Locality, _BallotItem]]) -> None:
    ballot = _add_race(target, whole)
    by_name = {candidate.name: candidate for candidate in ballot}
    # A county may translate a name, as it does the title.
    by_id = {option.id: one for option, one in zip(whole.ballotOptions or (), ballot, strict=True) if option.id}
    _add_item(target, "", ballot, _with_precincts(whole, [item for _, item in counties]), ())
    for county, item in counties:
        if not (name := county.name.strip()):
            raise target.found.fault((target.race, "", ""), "has a county with no name")
        options = item.ballotOptions or ()
        own = [by_name.get(option.name) or by_id.get(option.id or "") or _candidate(option) for option in options]
        target.found.unit(target.race, name, name)
        _add_item(target, name, own, item, county.reportingStatuses or ())


def _with_precincts(whole: _BallotItem, parts: list[_BallotItem]) -> _BallotItem:
    """The state's own figures are null, and its counties are all listed."""
    precincts = [item.precinctsParticipating or 0 for item in parts]
    if whole.precinctsParticipating or not all(precincts):
        return whole
    reporting = sum(item.precinctsReporting or 0 for item in parts)
    return replace(whole, precinctsParticipating=sum(precincts), precinctsReporting=reporting)


def _add_by_precinct(target: _Target, county: _Locality, item: _BallotItem) -> None:
    found, race, stamp, _ = target
    ballot = _add_race(target, item, slice_of=county.name.strip() or UNNAMED_COUNTY)
    by_mode = _add_item(target, "", ballot, item, county.reportingStatuses or ())
    precincts: dict[str, list[tuple[int, _PrecinctResult]]] = {}
    for column, option in enumerate(item.ballotOptions or ()):
        for row in option.precinctResults or ():
            precincts.setdefault(str(row.name or row.id or "").strip(), []).append((column, row))
    precincts.pop("", None)  # its votes stay in the total
    found.check_room(len(precincts) * len(ballot))
    totals = {name: [0] * len(ballot) for name in precincts}
    for name, rows in precincts.items():
        for column, row in rows:
            totals[name][column] += row.voteCount or 0
        statuses = [row.reportingStatus for column, row in rows if column == rows[0][0]]
        reporting, known = sum(status in _ALL_IN for status in statuses), sum(map(bool, statuses))
        found.unit(race, name, name)
        found.votes(race, name, "", ballot, totals[name], reporting=reporting, precincts=known, stamp=stamp)
        for mode, votes in _modes(rows, len(ballot)).items():
            found.votes(race, name, mode, ballot, votes, stamp=stamp)
    if not by_mode:
        for mode, votes in votes_in_buckets(totals.items()).items():
            found.votes(race, "", mode, ballot, votes, stamp=stamp)


def _add_item(
    target: _Target, unit: str, ballot: list[Candidate], item: _BallotItem, statuses: Iterable[_Status]
) -> bool:
    """Says whether the votes are split by mode. Clerks mark a mode finished before its votes are in the file."""
    found, race, stamp, is_archived = target
    options = item.ballotOptions or []
    votes, modes = [option.voteCount for option in options], _modes(enumerate(options), len(options))
    finished: dict[str, bool] = {}
    for status in statuses:
        finished[mode_of(status.groupName)] = (
            finished.get(mode_of(status.groupName), True) and status.status == _FINISHED
        )
    reporting, precincts = item.precinctsReporting, item.precinctsParticipating
    every_mode = bool(finished) and all(finished.get(mode) for mode in (*finished, *modes))
    done = is_archived or (every_mode and any(votes) and _has_all_precincts(item))
    found.votes(
        race, unit, "", ballot, votes, reporting=reporting, precincts=precincts, status="complete" * done, stamp=stamp
    )
    for mode, own in modes.items():
        complete = done or (finished.get(mode, False) and any(own))
        found.votes(race, unit, mode, ballot, own, status="complete" * complete, stamp=stamp)
    return bool(modes)


def _modes(rows: Iterable[tuple[int, _Option | _PrecinctResult]], candidates: int) -> dict[str, list[int]]:
    """A null count is withheld for privacy. A file with one mode is not telling modes apart."""
    modes: dict[str, list[int]] = {}
    for column, row in rows:
        for group in row.groupResults or ():
            if (mode := mode_of(group.groupName)) and group.voteCount is not None:
                if mode not in modes:
                    modes[mode] = [0] * candidates
                modes[mode][column] += group.voteCount
    return modes if len(modes) > 1 else {}


def _candidate(option: _Option) -> Candidate:
    return Candidate(option.name, option.politicalParty or "")
