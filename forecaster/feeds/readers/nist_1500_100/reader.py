"""NIST SP 1500-100 version 2, as JSON or XML. Parts are the files of one split report."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from forecaster.election.errors import ForecasterError
from forecaster.election.race import Call, Candidate, Race, Rule, is_pool
from forecaster.feeds.collector import Collector, added, ids_from_titles, mode_of, stamp_of, votes_in_buckets
from forecaster.feeds.readers.nist_1500_100.schema import (
    ElectionReport,
    NistContest,
    NistOtherCounts,
    NistPerson,
    NistSelection,
    NistStatus,
    NistUnit,
    NistVotes,
    read_report,
)
from forecaster.feeds.reading import Options, Parts, Reading
from forecaster.inputs.rounds import MOST_ROUNDS

_KINDS_OF_ABSENTEE = {"absentee-mail": "mail", "absentee-in-person": "early", "absentee-fwab": "mail", "uocava": "mail"}
_MOST_LEVELS = 20
_NOT_MODES = ("total", "write-in")

Modes = dict[str, list[int]]  # a count a choice; the empty mode is the total
_RULES = {
    "plurality": Rule.PLURALITY,
    "majority": Rule.MAJORITY,
    "rcv": Rule.RANKED_CHOICE,
    "proportional": Rule.PARTY_LIST,
}
_OUTCOMES = {"winner": False, "projected-winner": False, "advanced-to-runoff": True}  # -> whether it only advances
_WHOLE_SCOPES = ("state", "country")


class Geography:
    def __init__(self, places: Iterable[NistUnit], source: str) -> None:
        self._source = source
        self.places = {place.id.strip(): place for place in places}
        self._names = {key: str(place.Name).strip() for key, place in self.places.items()}
        self._within: dict[str, frozenset[str]] = {}

    def within(self, key: str) -> frozenset[str]:
        """Every place inside this one, at any depth."""
        if key not in self._within:
            inside, level = set[str](), {key}
            for _ in range(_MOST_LEVELS):
                holders = (self.places[one] for one in level if one in self.places)
                if not (level := {part.strip() for one in holders for part in one.ComposingGpUnitIds} - inside):
                    break
                inside |= level
            else:
                raise ForecasterError(f"{self._source} nests its places past the limit of {_MOST_LEVELS} levels.")
            self._within[key] = frozenset(inside - {key})
        return self._within[key]

    def name(self, key: str) -> str:
        return self._names.get(key, "")


def rounds_of(choices: Sequence[NistSelection]) -> list[int | None]:
    """A contest's rounds in order. Counts that name none are the only ones, or stand for a first that is not named."""
    given = {count.Round for choice in choices for count in choice.VoteCounts}
    named: list[int | None] = [*sorted(number for number in given if number is not None)]
    if not {0, 1} & given:
        return [None, *named]
    # Beside a first round, they are the last.
    return [*named, None] if None in given and len(named) == 1 else named


def counts_by_place(choices: Sequence[NistSelection], number: int | None) -> dict[str, Modes]:
    """One round's votes by unit. Counts by device repeat the count that names none."""
    plain: dict[str, Modes] = {}
    by_device: dict[str, Modes] = {}
    for column, choice in enumerate(choices):
        for count in choice.VoteCounts:
            if count.Round == number and count.Type != "seats":
                kinds = (by_device if count.DeviceClass else plain).setdefault(count.GpUnitId.strip(), {})
                kind = count.OtherType or count.Type if count.Type == "other" else count.Type
                if kind not in kinds:
                    kinds[kind] = [0] * len(choices)
                kinds[kind][column] += round(count.Count)
    return {key: _modes(by_device.get(key, {}) | plain.get(key, {})) for key in {**plain, **by_device}}


def _modes(kinds: Modes) -> Modes:
    if kinds.keys() == {"total"}:
        return {"": kinds["total"]}
    modes: Modes = {}
    for kind, votes in kinds.items():
        if kind not in _NOT_MODES and not (kind in _KINDS_OF_ABSENTEE and "absentee" in kinds):
            mode = _KINDS_OF_ABSENTEE.get(kind) or mode_of(kind)
            modes[mode] = added((modes[mode], votes)) if mode in modes else votes
    totals = [modes.pop("", []), added(modes.values()), *(kinds.get(kind, []) for kind in _NOT_MODES)]
    return {"": [max(column) for column in zip(*filter(None, totals), strict=True)], **modes}


def finest(counts: Mapping[str, Modes], geography: Geography, wholes: set[str]) -> list[str]:
    """The counted places that hold no other. `wholes` hold them all, whether or not the report says so."""
    return [key for key in counts if key not in wholes and geography.within(key).isdisjoint(counts)]


def whole_count(counts: Mapping[str, Modes], units: list[str], geography: Geography, wholes: set[str]) -> list[int]:
    """The sum of the units, with any excess that a place above them has over its parts."""
    pieces = {key: counts[key][""] for key in units}
    taken: set[str] = set()
    for key in sorted(counts.keys() - pieces.keys() - wholes, key=lambda key: (len(geography.within(key)), key)):
        inside = geography.within(key)
        parts = [part for part in inside if part in pieces]
        # Districts cut across counties: a place is skipped if some of it went into one that it does not hold.
        if all(
            part in pieces or part not in taken or any(part in geography.within(p) for p in parts) for part in inside
        ):
            pieces[key] = _larger(counts[key][""], added([pieces.pop(part) for part in parts]))
            taken.update(parts)
    total = added(pieces.values())
    for key in wholes & counts.keys():
        total = _larger(counts[key][""], total)
    return total


def _larger(own: list[int], parts: list[int]) -> list[int]:
    return list(map(max, own, parts)) if parts else own


@dataclass(frozen=True, slots=True)
class _Directory:
    """What contests refer to by id."""

    report: ElectionReport
    geography: Geography
    people: dict[str, NistPerson]
    parties: dict[str, str]
    has_every_file: bool

    def party(self, keys: Iterable[str]) -> str:
        return " / ".join(self.parties.get(key, key) for key in keys)

    def candidate(self, choice: NistSelection) -> Candidate:
        ticket = [self.people[key] for key in choice.CandidateIds if key in self.people]
        party = self.party(
            [one.PartyId for one in ticket[:1] if one.PartyId] or choice.PartyIds or choice.EndorsementPartyIds[:1]
        )
        name = " / ".join(str(one.BallotName) for one in ticket) or str(choice.Selection) or self.party(choice.PartyIds)
        if choice.IsWriteIn and not ticket and not is_pool(name):
            name = "Write-in"
        return Candidate(name or choice.id, party)

    def ballot(self, choices: Sequence[NistSelection]) -> list[Candidate]:
        """A contest's candidates. Two people of one name and party stay two."""
        lines = [(self.candidate(choice), choice.CandidateIds[:1]) for choice in choices]
        people = Counter(candidate for candidate, _ in set(lines))
        return [
            one._replace(name=f"{one.name} ({ids[0]})") if ids and people[one] > 1 and not is_pool(one.name) else one
            for one, ids in lines
        ]

    def status(self, marks: tuple[NistStatus, ...]) -> str:
        """The report's `unofficial-complete` means only that the night's count is over."""
        if not self.has_every_file:
            return ""
        if self.report.Status == "certified":
            return "certified"
        has_total = marks and any(mark.Type == "total" for mark in marks)
        return "complete" if has_total and all(mark.Status == "completed" for mark in marks) else ""


def read(parts: Parts, source: str, options: Options) -> Reading:
    found, reports = Collector(source, adds_repeats=True), [read_report(part, source) for part in parts]
    events = [event for report in reports for event in report.Election]
    directory = _Directory(
        replace(reports[0], IsTest=any(report.IsTest for report in reports)),
        Geography((place for report in reports for place in report.GpUnit), source),
        {person.id: person for event in events for person in event.Candidate},
        {party.id: str(party.Name) for report in reports for party in report.Party},
        len({report.SequenceStart for report in reports}) >= reports[0].SequenceEnd,
    )
    if len({report.SequenceStart for report in reports}) < len(reports):
        raise ForecasterError(f"{source} has two files with one SequenceStart, whose votes would be counted twice.")
    contests: dict[str, list[NistContest]] = {}
    scopes = {}
    for event in events:
        for contest in event.contests:
            contests.setdefault(contest.id, []).append(contest)
            scopes[contest.id] = event.ElectionScopeId.strip()
    for key, race in ids_from_titles({key: pieces[0].Name.strip() or key for key, pieces in contests.items()}).items():
        choices = tuple(choice for piece in contests[key] for choice in piece.ContestSelection)
        choices += _unlisted_write_ins(
            choices, [one for piece in contests[key] for one in piece.OtherCounts], directory
        )
        contest = replace(contests[key][0], ContestSelection=choices)
        ballot = directory.ballot(choices)
        found.race(_race(race, contest, ballot, scopes[key], directory), contest.Name.strip())
        for at, number in enumerate(rounds_of(choices)[:MOST_ROUNDS], 1):
            _add_counts(
                found, f"{race} Round {at}" if at > 1 else race, contest, number, ballot, scopes[key], directory
            )
    return found.reading(options, is_whole=directory.has_every_file)


def _unlisted_write_ins(
    choices: Sequence[NistSelection], others: Sequence[NistOtherCounts], directory: _Directory
) -> tuple[NistSelection, ...]:
    """A pool of the write-ins that a contest counts beside its selections, beyond those that a selection holds."""
    counts = tuple(NistVotes(one.GpUnitId, one.WriteIns, DeviceClass=one.DeviceClass) for one in others if one.WriteIns)
    if not counts:
        return ()
    first = rounds_of(choices)[0]
    written = [one for one in choices if one.IsWriteIn or is_pool(directory.candidate(one).name)]
    listed = {key: sum(modes[""]) for key, modes in counts_by_place(written, first).items()}
    stated = {key: modes[""][0] for key, modes in counts_by_place([NistSelection("", counts)], None).items()}
    if any(listed.values()):  # those of another level of places may be the same votes
        stated = {key: votes - listed[key] for key, votes in stated.items() if votes > listed.get(key, votes)}
    pool = tuple(NistVotes(key, votes, Round=first) for key, votes in stated.items())
    return (NistSelection("Write-in", pool, IsWriteIn=True),) if pool else ()


def _race(race: str, contest: NistContest, ballot: list[Candidate], scope: str, directory: _Directory) -> Race:
    geography, district = directory.geography, contest.ElectionDistrictId.strip()
    details = (geography.name(district) if district != scope else "", directory.party(contest.PrimaryPartyIds))
    area = geography.places.get(scope)
    people = {
        name: directory.people[key]
        for choice, (name, _) in zip(contest.ContestSelection, ballot, strict=True)
        for key in choice.CandidateIds[:1]
        if key in directory.people
    }
    outcomes = {name: _OUTCOMES.get(person.PostElectionStatus) for name, person in people.items()}
    seats = contest.NumberElected or contest.VotesAllowed or 1
    rule = (
        Rule.MAJORITY
        if contest.NumberRunoff == 2 and not contest.VoteVariation
        else _RULES.get(contest.VoteVariation, Rule.UNKNOWN)
    )
    rule = Rule.RANKED_CHOICE if len(rounds_of(contest.ContestSelection)) > 1 else rule
    return Race(
        race,
        ", ".join([contest.Name.strip() or race, *(text for text in details if text and text not in contest.Name)]),
        rule=rule if seats == 1 or rule is not Rule.MAJORITY else Rule.UNKNOWN,
        seats=contest.NumberElected or 1 if rule is Rule.RANKED_CHOICE else seats,  # VotesAllowed is then the ranks
        slice_of="" if area is None or area.Type in _WHOLE_SCOPES else geography.name(scope) or scope,
        incumbents=tuple(name for name, person in people.items() if person.IsIncumbent),
        calls=tuple(
            Call(name, directory.report.Issuer or "the report", word)
            for name, word in outcomes.items()
            if word is not None
        ),
    )


def _add_counts(
    found: Collector,
    race: str,
    contest: NistContest,
    number: int | None,
    ballot: list[Candidate],
    scope: str,
    directory: _Directory,
) -> None:
    geography, stamp, test = directory.geography, stamp_of(directory.report.GeneratedDate), directory.report.IsTest
    places = {count.GpUnitId for choice in contest.ContestSelection for count in choice.VoteCounts}
    found.check_room(len(places) * len(ballot))
    counts, wholes = counts_by_place(contest.ContestSelection, number), {contest.ElectionDistrictId.strip(), scope, ""}
    if not counts:
        return
    units = finest(counts, geography, wholes)
    groups = {
        part: geography.name(key)
        for key in sorted(counts.keys() - wholes - set(units))
        for part in geography.within(key)
    }
    modes = next((counts[key] for key in sorted(wholes & counts.keys())), {})
    if all(len(own) == 1 for own in counts.values()):
        modes = votes_in_buckets((geography.name(unit), counts[unit][""]) for unit in units)
    rows = {"": modes | {"": whole_count(counts, units, geography, wholes)}} | {unit: counts[unit] for unit in units}
    for unit, own in rows.items():
        place = geography.places.get(unit)
        counted = place if unit else contest
        status = directory.status(contest.CountStatus + (place.CountStatus if place else ()))
        if unit:
            found.unit(
                race, unit, geography.name(unit), groups.get(unit, ""), place.VotersRegistered if place else None
            )
        for mode, votes in own.items():
            reporting, precincts = (
                (counted.SubUnitsReported, counted.TotalSubUnits) if counted and not mode else (None, None)
            )
            found.votes(
                race,
                unit,
                mode,
                ballot,
                votes,
                reporting=reporting,
                precincts=precincts,
                status=status,
                stamp=stamp,
                test=test,
            )
