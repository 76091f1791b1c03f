"""The AP Elections API's JSON, v2 and v3. Parts are replies, oldest first."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from forecaster.election.errors import ForecasterError
from forecaster.election.race import Call, Candidate, Race, Rule
from forecaster.election.titles import exact_share
from forecaster.feeds.collector import Collector, expected_votes, stamp_of, time_of, votes_in_buckets
from forecaster.feeds.decoding import Amount, Count, Id, Record, Votes, from_json
from forecaster.feeds.reading import Options, Parts, Reading

NATION = "US"
_RUNOFF_BELOW_HALF = {"G", "W", "L", "T", "D", "R"}  # race types: general, nonpartisan and the parties' primaries
_LOWER_PRIMARY_BAR = {"NC", "SD"}  # a primary there is won outright with well under half, which AP's reply omits
_DISTRICT_SUFFIX = re.compile(r"(?i) C\.?D\.? ?\d+$")


class ApCandidate(Record):
    candidateID: Id = ""
    first: str | None = None
    last: str | None = None
    party: str | None = None
    voteCount: Votes | None = None
    winner: str | None = None
    incumbent: bool | None = None


class Expected(Record):
    actual: Amount | None = None


class VoteParameters(Record):
    expected: Expected | None = None
    registered: Amount | None = None


class Parameters(Record):
    vote: VoteParameters | None = None


class ApReportingUnit(Record):
    candidates: tuple[ApCandidate, ...] = ()
    level: str = ""
    reportingunitLevel: int | None = None
    reportingunitID: Id | None = None
    reportingunitName: str | None = None
    fipsCode: Id | None = None
    statePostal: str = ""
    stateName: str | None = None
    lastUpdated: str | None = None
    pollClosingTime: str | None = None
    precinctsReporting: Count | None = None
    precinctsTotal: Count | None = None
    eevp: Amount | None = None
    electTotal: Count | None = None
    parameters: Parameters | None = None


class ApRace(Record):
    raceID: Id
    statePostal: str = ""
    reportingUnits: list[ApReportingUnit] | None = None
    candidates: tuple[ApCandidate, ...] = ()
    test: bool | None = None
    resultsType: str | None = None
    raceType: str | None = None
    raceTypeID: str | None = None
    officeName: str | None = None
    seatName: str | None = None
    description: str | None = None
    party: str | None = None
    numWinners: Count | None = None
    numRunoff: Count | None = None
    winThreshold: Amount | None = None
    rankedChoice: Any = None
    raceCallStatus: str | None = None
    tabulationStatus: str | None = None
    eevp: Amount | None = None

    @property
    def id(self) -> str:
        return str(self.raceID)


class ApReply(Record):
    races: list[ApRace] | None = None
    nextrequest: str | None = None


def contests(parts: Parts, source: str, qualify: bool) -> list[ApRace]:
    """The newest word on each race. AP's ids repeat across states, so the state goes in front where they do or may."""
    newest = {(race.statePostal, str(race.raceID)): race for part in parts for race in _races(part, source)}
    states = Counter(number for state, number in newest if state != NATION)
    return [
        replace(
            race, raceID=f"{state}-{number}" if state and (qualify or state == NATION or states[number] > 1) else number
        )
        for (state, number), race in newest.items()
    ]


def _races(part: bytes, source: str) -> Iterator[ApRace]:
    """One race may hold several states' totals, which are races of their own."""
    reply = from_json(part, source, ApReply)
    if reply.races is None and reply.nextrequest is None:
        raise ForecasterError(f"{source} has neither races nor nextrequest, so it is not an AP results reply.")
    for race in reply.races or ():
        units = race.reportingUnits or []
        home = race.statePostal or next((unit.statePostal for unit in units if unit.statePostal), "")
        states: dict[str, list[ApReportingUnit]] = {} if units else {home: []}
        for unit in units:
            states.setdefault(unit.statePostal or home, []).append(unit)
        yield from (replace(race, statePostal=state, reportingUnits=own) for state, own in states.items())


_NO_PARAMETERS = VoteParameters()

_Ballot = dict[object, Candidate]


def read(parts: Parts, source: str, options: Options) -> Reading:
    """Reads AP's replies. With `options["qualify"]`, no id depends on which other races a reply lists."""
    found = Collector(source)
    for contest in contests(parts, source, options.get("qualify", False)):
        total, places = _levels(contest.reportingUnits or [])
        people = [
            *contest.candidates,
            *(person for unit in ([total] if total else places) for person in unit.candidates),
        ]
        ballot = _ballot(people)
        found.race(_race(contest, total, people, ballot))
        if total:
            _add_unit(found, contest, total, "", ballot)
        _add_places(found, contest, places, ballot)
    return found.reading(options)


def _levels(units: list[ApReportingUnit]) -> tuple[ApReportingUnit | None, list[ApReportingUnit]]:
    """The total, and one level of its parts. Districts overlap the counties and each other."""
    levels: dict[str, list[ApReportingUnit]] = {}
    for unit in units:
        levels.setdefault(unit.level.lower(), []).append(unit)
    totals = levels.get("state") or levels.get("national") or [unit for unit in units if unit.reportingunitLevel == 1]
    places = levels.get("subunit") or levels.get("ru") or levels.get("fipscode") or []
    return next(iter(totals), None), places


def _key(person: ApCandidate) -> object:
    return person.candidateID or (person.first, person.last)


def _candidate(person: ApCandidate) -> Candidate:
    return Candidate(
        " ".join(filter(None, (person.first, person.last))).strip() or str(person.candidateID), person.party or ""
    )


def _ballot(people: Sequence[ApCandidate]) -> _Ballot:
    """The candidates by AP's key. Two people of one name stay two."""
    ballot: _Ballot = {}
    for person in people:
        if _key(person) not in ballot:
            ballot[_key(person)] = _candidate(person)
    named = Counter(name for name, _ in ballot.values())
    return {
        key: Candidate(f"{name} ({key})" if named[name] > 1 else name, party) for key, (name, party) in ballot.items()
    }


def _race(contest: ApRace, total: ApReportingUnit | None, people: list[ApCandidate], ballot: _Ballot) -> Race:
    units = contest.reportingUnits or []
    closings = filter(None, map(time_of, {unit.pollClosingTime for unit in units} - {None}))
    # The nation's flag is for the electoral college, and its votes are the popular vote.
    decides = contest.statePostal != NATION
    called = {ballot[_key(person)].name: person.winner == "R" for person in people if person.winner in ("X", "R")}
    return Race(
        contest.id,
        _name(contest, total),
        polls_close=max(closings, default=None),
        rule=(rule := _rule(contest)),
        threshold=_threshold(contest) if rule in (Rule.MAJORITY, Rule.SUPERMAJORITY) else None,
        seats=contest.numWinners or 1,
        electoral_votes=total.electTotal or None if total and decides else None,
        incumbents=tuple(dict.fromkeys(ballot[_key(person)].name for person in people if person.incumbent)),
        calls=tuple(Call(name, "AP", advances) for name, advances in sorted(called.items()) if decides),
    )


def _name(contest: ApRace, total: ApReportingUnit | None) -> str:
    if not contest.officeName:
        return contest.id
    if contest.statePostal == NATION:
        return f"{contest.officeName}, national popular vote"
    office = f"{(total and total.stateName) or contest.statePostal} {contest.officeName}".strip()
    kind = "" if contest.raceType in ("General", "Ballot Issue") else contest.raceType or ""
    if contest.party and contest.party not in kind:
        kind = f"{contest.party} {kind}".strip()
    return ", ".join(filter(None, (office, contest.seatName or contest.description, kind)))


def _rule(contest: ApRace) -> Rule:
    kind = (contest.raceType or "").lower()
    if contest.rankedChoice is True or "ranked choice" in (contest.raceCallStatus or "").lower():
        return Rule.RANKED_CHOICE
    if (contest.numWinners or 1) > 1:
        return Rule.UNKNOWN
    if contest.numRunoff == 2 and _threshold(contest):
        return Rule.MAJORITY
    if (_threshold(contest) or 0) >= 50 and (contest.raceType == "Ballot Issue" or contest.winThreshold != 50):
        return Rule.SUPERMAJORITY
    if "runoff" in kind:
        return Rule.PLURALITY
    if re.search(r"top.?(2|two)", kind):
        return Rule.TOP_TWO
    lower_bar = contest.raceTypeID in ("D", "R") and contest.statePostal in _LOWER_PRIMARY_BAR
    if contest.numRunoff == 2 and contest.raceTypeID in _RUNOFF_BELOW_HALF and not lower_bar:
        return Rule.MAJORITY
    return Rule.UNKNOWN


def _threshold(contest: ApRace) -> float | None:
    return exact_share(float(contest.winThreshold)) if contest.winThreshold and 1 < contest.winThreshold < 100 else None


def _add_places(found: Collector, contest: ApRace, places: list[ApReportingUnit], ballot: _Ballot) -> None:
    race, towns = contest.id, Counter(unit.fipsCode for unit in places)
    for unit in places:
        key = str(unit.reportingunitID or unit.fipsCode or unit.reportingunitName or "")
        if not key:
            raise found.fault((race, "", ""), "has a unit with no reportingunitID")
        county = str(unit.fipsCode or "") if towns[unit.fipsCode] > 1 else ""
        found.unit(race, key, unit.reportingunitName or "", county, _parameters(unit).registered)
        _add_unit(found, contest, unit, key, ballot)
    nowhere = [
        (_DISTRICT_SUFFIX.sub("", unit.reportingunitName or ""), _votes(unit, ballot))
        for unit in places
        if not unit.fipsCode
    ]
    for mode, votes in votes_in_buckets(nowhere).items():
        found.votes(race, "", mode, list(ballot.values()), votes, test=_is_test(contest))


def _add_unit(found: Collector, contest: ApRace, unit: ApReportingUnit, key: str, ballot: _Ballot) -> None:
    counted = unit.candidates if any(person.voteCount is not None for person in unit.candidates) else ()
    votes = [person.voteCount for person in counted]
    stated = _parameters(unit).expected
    percent = unit.eevp if key or unit.eevp is not None else contest.eevp
    certified = contest.tabulationStatus == "Vote Certified" or contest.resultsType in ("certified", "c")
    found.votes(
        contest.id,
        key,
        "",
        [ballot.get(_key(person)) or _candidate(person) for person in counted],
        votes,
        expected=(stated and stated.actual) or expected_votes(sum(filter(None, votes)), percent, step=0.01),
        reporting=unit.precinctsReporting,
        precincts=unit.precinctsTotal,
        status="certified" if certified else "",
        stamp=stamp_of(unit.lastUpdated),
        test=_is_test(contest),
    )
    if not key and (registered := _parameters(unit).registered):
        found.unit(contest.id, "", unit.stateName or "", "", registered)


def _votes(unit: ApReportingUnit, ballot: _Ballot) -> list[int]:
    votes = {_key(person): person.voteCount or 0 for person in unit.candidates}
    return [votes.get(key, 0) for key in ballot]


def _parameters(unit: ApReportingUnit) -> VoteParameters:
    return (unit.parameters and unit.parameters.vote) or _NO_PARAMETERS


def _is_test(contest: ApRace) -> bool:
    return bool(contest.test) or (contest.resultsType or "").lower() in ("test", "t")
