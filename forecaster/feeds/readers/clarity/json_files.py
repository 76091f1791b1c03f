"""Clarity's JSON: summary.json has names and totals, and ALL.json and each vote type's file have places and numbers."""

from collections.abc import Sequence

from forecaster.election.errors import ForecasterError
from forecaster.election.race import Candidate, Race
from forecaster.feeds.collector import Collector
from forecaster.feeds.conventions import (
    UNNAMED_COUNTY,
    added,
    ids_from_titles,
    marked_incumbents,
    mode_of,
    votes_in_buckets,
)
from forecaster.feeds.decoding import Count, Id, Record, Votes, from_json
from forecaster.feeds.reading import Parts

_TOTAL_ROW = "-1"


class _Contest(Record):
    C: str  # title
    K: Id  # key
    CH: list[str]  # choices
    V: list[Votes]  # their votes
    P: list[str | None] | None = None  # their parties
    VF: Count | None = None  # "vote for": seats
    PR: Count | None = None  # precincts reporting
    TP: Count | None = None  # total precincts


class _Summary(Record):
    Contests: list[_Contest]


class _Row(Record):
    A: Id  # the unit
    C: list[Id]  # contests' keys
    V: list[list[Votes]]  # by contest and choice


class _Table(Record):
    Contests: list[_Row]


_Cells = dict[tuple[str, str], list[int]]  # by unit and mode


def add_json(found: Collector, parts: Parts, mode_files: Sequence[str], is_county: bool, test: bool) -> None:
    named: dict[str, _Contest] = {}
    tables = []
    for part in parts:
        if part.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"["):
            named |= {str(contest.K): contest for contest in from_json(part, found.source, list[_Contest])}
        elif b'"CH"' in part:
            named |= {str(contest.K): contest for contest in from_json(part, found.source, _Summary).Contests}
        else:
            tables.append(from_json(part, found.source, _Table))
    county = UNNAMED_COUNTY if is_county else ""
    counted = _by_contest(found, tables, mode_files)
    titles = {key: key for key in counted} | {key: contest.C.strip() for key, contest in named.items()}
    for key, race in ids_from_titles(titles).items():
        contest, cells = named.get(key), counted.get(key, {})
        ballot = _ballot(contest) if contest else [Candidate(str(at)) for at in range(max(map(len, cells.values())))]
        seats = contest.VF or 1 if contest else 1
        found.race(Race(race, race, seats=seats, slice_of=county, incumbents=marked_incumbents(ballot)), titles[key])
        if contest:
            _add_total(found, race, ballot, contest, cells.pop(("", ""), contest.V), is_county, test)
        if cells and not any(mode for _, mode in cells):
            buckets = votes_in_buckets((unit, votes) for (unit, _), votes in cells.items())
            cells |= {("", mode): votes for mode, votes in buckets.items()}
        for (unit, mode), votes in cells.items():
            if unit:
                found.unit(race, unit, unit)
            found.votes(race, unit, mode, ballot, votes, test=test)


def _by_contest(found: Collector, tables: list[_Table], mode_files: Sequence[str]) -> dict[str, _Cells]:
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


def _ballot(contest: _Contest) -> list[Candidate]:
    parties = dict(enumerate(contest.P or ()))
    return [Candidate(name, parties.get(at) or "") for at, name in enumerate(contest.CH)]


def _add_total(
    found: Collector,
    race: str,
    ballot: list[Candidate],
    contest: _Contest,
    votes: list[int],
    is_county: bool,
    test: bool,
) -> None:
    if votes != contest.V and sorted(votes) == sorted(contest.V):
        raise found.fault((race, "", ""), "lists its candidates in one order in the summary and another in ALL.json")
    # A state's file counts finished counties here, which say little of how many votes are in until all have.
    precincts = contest.TP if is_county or contest.PR == contest.TP else 0
    found.votes(race, "", "", ballot, votes, reporting=contest.PR, precincts=precincts, test=test)
