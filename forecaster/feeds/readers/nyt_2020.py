"""The New York Times's results pages of 2020 and January 2021. The timeseries is too coarsely rounded to use."""

from collections import Counter
from collections.abc import Sequence
from typing import TypeAlias

from forecaster.election.race import Call, Candidate, Race, Rule
from forecaster.feeds.collector import Collector, expected_votes, stamp_of, time_of
from forecaster.feeds.decoding import NO_COUNT, Amount, Count, Id, Record, Votes, from_json
from forecaster.feeds.reading import Options, Parts, Reading

_Flag: TypeAlias = bool | str | None  # some come from a spreadsheet, as TRUE, FALSE or nothing


class _NytCandidate(Record):
    candidate_key: str
    name_display: str
    votes: Votes
    party_id: str | None = None
    absentee_votes: Votes | None = None
    incumbent: _Flag = None
    winner: _Flag = None
    runoff: _Flag = None
    result_source: str | None = None


class _NytProgress(Record, kw_only=True):
    tot_exp_vote: Amount | None = None
    eevp: Amount | None = None
    last_updated: str | None = None


class _NytUnit(_NytProgress):
    results: dict[str, Votes | None]
    name: str = ""
    fips: Id | None = None
    results_absentee: dict[str, Votes | None] | None = None
    reporting: Count | None = None
    precincts: Count | None = None


class _NytRace(_NytProgress):
    race_id: str
    candidates: tuple[_NytCandidate, ...] = ()
    counties: list[_NytUnit] | None = None
    townships: list[_NytUnit] | None = None
    congressional_districts: list[Record] | None = None
    race_name: str | None = None
    state_name: str | None = None
    seat_name: Id | None = None
    party_id: str | None = None
    election_type: str | None = None
    poll_time: str | None = None
    precincts_reporting: Count | None = None
    precincts_total: Count | None = None
    electoral_votes: Count | None = None
    result_source: str | None = None
    edison_certified: _Flag = None


class _Data(Record):
    races: list[_NytRace]


class _Page(Record):
    data: _Data


def read(parts: Parts, source: str, options: Options) -> Reading:
    found = Collector(source)
    contests = {race.race_id: race for part in parts for race in from_json(part, source, _Page).data.races}
    for contest in contests.values():
        found.race(_race(contest))
        ballot = [Candidate(person.name_display, person.party_id or "") for person in contest.candidates]
        votes = [person.votes for person in contest.candidates]
        _add(found, contest, "", ballot, votes, contest, contest.precincts_reporting, contest.precincts_total)
        absentee = [person.absentee_votes or 0 for person in contest.candidates]
        _add_modes(found, contest.race_id, "", ballot, votes, absentee, contest)
        _add_places(found, contest, ballot)
    return found.reading(options, is_whole=True)


def _race(contest: _NytRace) -> Race:
    kind, seat = contest.election_type or "", str(contest.seat_name or "")
    name = " ".join(filter(None, (contest.state_name, contest.race_name))) or contest.race_id
    details = (
        seat if seat not in name else "",
        contest.party_id,
        *(w for w in ("special", "primary", "runoff") if w in kind),
    )
    calls = [
        Call(
            person.name_display.strip(),
            person.result_source or contest.result_source or "The New York Times",
            _is_set(person.runoff),
        )
        for person in contest.candidates
        if _is_set(person.winner) or _is_set(person.runoff)
    ]
    return Race(
        contest.race_id,
        " ".join(filter(None, (name, *details))),
        polls_close=time_of(contest.poll_time),
        rule=Rule.PLURALITY if "runoff" in kind else Rule.UNKNOWN,
        electoral_votes=None if contest.congressional_districts else contest.electoral_votes or None,
        incumbents=tuple(person.name_display.strip() for person in contest.candidates if _is_set(person.incumbent)),
        calls=tuple(sorted(calls)),
    )


def _add_places(found: Collector, contest: _NytRace, ballot: list[Candidate]) -> None:
    """Adds the counties, or else the townships, which hold the same votes and have the expected vote."""
    keys = [person.candidate_key for person in contest.candidates]
    counties = {str(county.fips): county.name for county in contest.counties or ()}
    places = contest.townships or contest.counties or []
    codes = Counter(place.fips for place in places)
    for place in places:
        unit = f"{place.fips or ''} {place.name if codes[place.fips] > 1 or not place.fips else ''}".strip()
        if not unit:
            raise found.fault((contest.race_id, "", ""), "has a place with neither fips nor name")
        found.unit(contest.race_id, unit, place.name, counties.get(unit[:5], "") if contest.townships else "")
        votes, absentee = (
            [results.get(key) or 0 for key in keys] for results in (place.results, place.results_absentee or {})
        )
        if any(votes):  # a name that is left out has none, but a null is unknown
            votes = [
                NO_COUNT if place.results.get(key, 0) is None else own for key, own in zip(keys, votes, strict=True)
            ]
        _add(found, contest, unit, ballot, votes, place, place.reporting, place.precincts)
        _add_modes(found, contest.race_id, unit, ballot, votes, absentee, place)


def _add(
    found: Collector,
    contest: _NytRace,
    unit: str,
    ballot: Sequence[Candidate],
    votes: list[int],
    progress: _NytProgress,
    reporting: int | None,
    precincts: int | None,
) -> None:
    found.votes(
        contest.race_id,
        unit,
        "",
        ballot,
        votes,
        expected=progress.tot_exp_vote or expected_votes(sum(votes), progress.eevp, step=1),
        reporting=reporting,
        precincts=precincts,
        status="certified" if _is_set(contest.edison_certified) else "",
        stamp=stamp_of(progress.last_updated),
    )


def _add_modes(
    found: Collector,
    race: str,
    unit: str,
    ballot: Sequence[Candidate],
    votes: list[int],
    absentee: list[int],
    progress: _NytProgress,
) -> None:
    """Adds absentee votes, which are part of the total. With none, the unit may not be telling modes apart."""
    if any(absentee):
        stamp = stamp_of(progress.last_updated)
        parts = [
            (min(total, part), max(total - part, 0)) if max(total, part) < NO_COUNT else (NO_COUNT, NO_COUNT)
            for total, part in zip(votes, absentee, strict=True)
        ]
        mail, on_the_day = zip(*parts, strict=True)
        found.votes(race, unit, "mail", ballot, mail, stamp=stamp)
        found.votes(race, unit, "election_day", ballot, on_the_day, stamp=stamp)


def _is_set(flag: _Flag) -> bool:
    return flag in (True, "TRUE", "true")
