"""NIST SP 1500-100 version 2, as JSON or XML. Parts are the files of one split report."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from forecaster.election.errors import ForecasterError
from forecaster.election.lines import is_pool
from forecaster.election.race import Call, Candidate, Race, Rule
from forecaster.feeds.collector import Collector
from forecaster.feeds.conventions import ids_from_titles, stamp_of, votes_in_buckets
from forecaster.feeds.readers.nist_1500_100.counts import Geography, counts_by_place, finest, whole_count
from forecaster.feeds.readers.nist_1500_100.layout import Choice, Contest, Person, Progress, Report, read_report
from forecaster.feeds.reading import Options, Parts, Reading

_RULES = {
    "plurality": Rule.PLURALITY,
    "majority": Rule.MAJORITY,
    "rcv": Rule.RANKED_CHOICE,
    "proportional": Rule.PARTY_LIST,
}
_OUTCOMES = {"winner": False, "projected-winner": False, "advanced-to-runoff": True}  # -> whether it only advances
_WHOLE_SCOPES = ("state", "country")


@dataclass(frozen=True, slots=True)
class _Directory:
    """What contests refer to by id."""

    report: Report
    geography: Geography
    people: dict[str, Person]
    parties: dict[str, str]
    has_every_file: bool

    def party(self, keys: Iterable[str]) -> str:
        return " / ".join(self.parties.get(key, key) for key in keys)

    def candidate(self, choice: Choice) -> Candidate:
        ticket = [self.people[key] for key in choice.CandidateIds if key in self.people]
        party = self.party(
            [one.PartyId for one in ticket[:1] if one.PartyId] or choice.PartyIds or choice.EndorsementPartyIds[:1]
        )
        name = " / ".join(str(one.BallotName) for one in ticket) or str(choice.Selection) or self.party(choice.PartyIds)
        if choice.IsWriteIn and not ticket and not is_pool(name):
            name = "Write-in"
        return Candidate(name or choice.id, party)

    def ballot(self, choices: Sequence[Choice]) -> list[Candidate]:
        """Two people of one name and party stay two."""
        lines = [(self.candidate(choice), choice.CandidateIds[:1]) for choice in choices]
        people = Counter(candidate for candidate, _ in set(lines))
        return [
            one._replace(name=f"{one.name} ({ids[0]})") if ids and people[one] > 1 and not is_pool(one.name) else one
            for one, ids in lines
        ]

    def status(self, marks: tuple[Progress, ...]) -> str:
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
    contests: dict[str, list[Contest]] = {}
    scopes = {}
    for event in events:
        for contest in event.contests:
            contests.setdefault(contest.id, []).append(contest)
            scopes[contest.id] = event.ElectionScopeId.strip()
    for key, race in ids_from_titles({key: pieces[0].Name.strip() or key for key, pieces in contests.items()}).items():
        choices = tuple(choice for piece in contests[key] for choice in piece.ContestSelection)
        contest = replace(contests[key][0], ContestSelection=choices)
        ballot = directory.ballot(choices)
        found.race(_race(race, contest, ballot, scopes[key], directory), contest.Name.strip())
        _add_counts(found, race, contest, ballot, scopes[key], directory)
    return found.reading(options, is_whole=directory.has_every_file)


def _race(race: str, contest: Contest, ballot: list[Candidate], scope: str, directory: _Directory) -> Race:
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
    found: Collector, race: str, contest: Contest, ballot: list[Candidate], scope: str, directory: _Directory
) -> None:
    geography, stamp, test = directory.geography, stamp_of(directory.report.GeneratedDate), directory.report.IsTest
    places = {count.GpUnitId for choice in contest.ContestSelection for count in choice.VoteCounts}
    found.check_room(len(places) * len(ballot))
    counts, wholes = counts_by_place(contest.ContestSelection), {contest.ElectionDistrictId.strip(), scope, ""}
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
