"""Scytl's Clarity: the detailed XML, zipped or not, or else the JSON files. The settings file may follow either."""

from collections.abc import Sequence

from forecaster.election.errors import ForecasterError
from forecaster.election.race import UNNAMED_COUNTY, Candidate, Race, Rule
from forecaster.feeds.collector import (
    Collector,
    added,
    ids_from_titles,
    marked_incumbents,
    mode_of,
    votes_in_buckets,
)
from forecaster.feeds.decoding import Count, Id, Record, Votes, from_json, is_markup, unpacked
from forecaster.feeds.readers.clarity.detail_xml import add_xml
from forecaster.feeds.reading import Options, Parts, Reading
from forecaster.inputs.settings.feeds import NO_VOTE_TYPE

_TOTAL_ROW = "-1"


class _ElectionDetails(Record):
    istestmode: bool | None = None
    isstate: bool | None = None


class _Settings(Record):
    electiondetails: _ElectionDetails


class _SettingsFile(Record):
    settings: _Settings


def read(parts: Parts, source: str, options: Options) -> Reading:
    """Reads Clarity's files. `options["modes"]` names those of single vote types, in their order among the parts."""
    found, details = Collector(source), _ElectionDetails()
    documents, tables = [], []
    for part in (unpacked(part, source) for part in parts):
        if is_markup(part):
            documents.append(part)
        elif b'"electiondetails"' in part:
            details = from_json(part, source, _SettingsFile).settings.electiondetails
        else:
            tables.append(part)
    if len(documents) > 1:
        raise ForecasterError(f"{source} has more than one detail.xml; each county or state is a feed of its own.")
    if documents:
        add_xml(found, documents[0], bool(details.istestmode))
    elif tables:
        modes = [name for name in options.get("modes", ()) if not NO_VOTE_TYPE.search(name)]
        add_json(found, tables, modes, details.isstate is False, bool(details.istestmode))
    else:
        raise ForecasterError(f"{source} holds only Clarity's settings, and no votes; give detailxml.zip.")
    # The summary can be read without the table of places, and then says nothing of them.
    return found.reading(options, is_whole=bool(documents) or len(tables) > 1)


class _JsonContest(Record):
    C: str  # title
    K: Id  # key
    CH: list[str]  # choices
    V: list[Votes]  # their votes
    P: list[str | None] | None = None  # their parties
    VF: Count | None = None  # "vote for": seats
    PR: Count | None = None  # precincts reporting
    TP: Count | None = None  # total precincts
    IsRCV: bool | None = None


class _Summary(Record):
    Contests: list[_JsonContest]


class _JsonRow(Record):
    A: Id  # the unit
    C: list[Id]  # contests' keys
    V: list[list[Votes]]  # by contest and choice


class _JsonTable(Record):
    Contests: list[_JsonRow]


_Cells = dict[tuple[str, str], list[int]]  # by unit and mode


def add_json(found: Collector, parts: Parts, mode_files: Sequence[str], is_county: bool, test: bool) -> None:
    named: dict[str, _JsonContest] = {}
    tables = []
    for part in parts:
        if part.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
            named |= {str(contest.K): contest for contest in from_json(part, found.source, list[_JsonContest])}
        elif b'"CH"' in part:
            named |= {str(contest.K): contest for contest in from_json(part, found.source, _Summary).Contests}
        else:
            tables.append(from_json(part, found.source, _JsonTable))
    county = UNNAMED_COUNTY if is_county else ""
    counted = _by_contest(found, tables, mode_files)
    titles = {key: key for key in counted} | {key: contest.C.strip() for key, contest in named.items()}
    for key, race in ids_from_titles(titles).items():
        contest, cells = named.get(key), counted.get(key, {})
        ballot = _ballot(contest) if contest else [Candidate(str(at)) for at in range(max(map(len, cells.values())))]
        seats = contest.VF or 1 if contest else 1
        rule = Rule.RANKED_CHOICE if contest and contest.IsRCV else Rule.UNKNOWN
        found.race(
            Race(race, race, rule=rule, seats=seats, slice_of=county, incumbents=marked_incumbents(ballot)), titles[key]
        )
        if contest:
            _add_total(found, race, ballot, contest, cells.pop(("", ""), contest.V), is_county, test)
        if cells and not any(mode for _, mode in cells):
            buckets = votes_in_buckets((unit, votes) for (unit, _), votes in cells.items())
            cells |= {("", mode): votes for mode, votes in buckets.items()}
        for (unit, mode), votes in cells.items():
            if unit:
                found.unit(race, unit, unit)
            found.votes(race, unit, mode, ballot, votes, test=test)


def _by_contest(found: Collector, tables: list[_JsonTable], mode_files: Sequence[str]) -> dict[str, _Cells]:
    """The first table is ALL.json. Nothing in the others says which vote type they hold."""
    if len(tables) > 1 + len(mode_files):
        raise ForecasterError(f"{found.source} has a table after ALL.json whose vote type is not known from its name.")
    contests: dict[str, _Cells] = {}
    for at, (table, name) in enumerate(zip(tables, ("", *mode_files), strict=False)):
        mode = mode_of(name)
        if at and not mode:
            continue  # the total again
        for row in table.Contests:
            unit = "" if str(row.A) == _TOTAL_ROW else str(row.A).strip()
            lists = row.V if len(row.C) == len(row.V) else [[] for _ in row.C]  # nothing says which is missing
            for key, votes in zip(row.C, lists, strict=True):
                cells = contests.setdefault(str(key), {})
                cells[unit, mode] = added((cells[unit, mode], votes)) if (unit, mode) in cells else votes
    return contests


def _ballot(contest: _JsonContest) -> list[Candidate]:
    parties = dict(enumerate(contest.P or ()))
    return [Candidate(name, parties.get(at) or "") for at, name in enumerate(contest.CH)]


def _add_total(
    found: Collector,
    race: str,
    ballot: list[Candidate],
    contest: _JsonContest,
    votes: list[int],
    is_county: bool,
    test: bool,
) -> None:
    if votes != contest.V and sorted(votes) == sorted(contest.V):
        raise found.fault((race, "", ""), "lists its candidates in one order in the summary and another in ALL.json")
    # A state's file counts finished counties here, which say little of how many votes are in until all have.
    precincts = contest.TP if is_county or contest.PR == contest.TP else 0
    found.votes(race, "", "", ballot, votes, reporting=contest.PR, precincts=precincts, test=test)
