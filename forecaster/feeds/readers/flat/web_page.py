"""A county's results page, with a table for each race under its heading, as one table."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, zip_longest
from typing import NamedTuple

from forecaster.election.errors import ForecasterError
from forecaster.election.race import UNNAMED_COUNTY, is_person, is_statistic
from forecaster.election.titles import seats_named
from forecaster.inputs import spellings
from forecaster.inputs.files import as_utf8
from forecaster.inputs.settings.feeds import Columns
from forecaster.inputs.tables.columns import Column, Table
from forecaster.inputs.tables.reader import header_key
from forecaster.inputs.tables.sheets import MAX_COLUMNS
from forecaster.inputs.tables.values import bare_number, looks_numeric
from forecaster.inputs.tables.web_pages import Markup, TextLine, TitledTable, titled_tables
from forecaster.text import first_few

_PAGE = re.compile(rb"[\xef\xbb\xbf\xff\xfe\s\0]*<")
_SCRIPT = re.compile(rb"(?is)<script\b.*?(</script|\Z)|<!--.*?(-->|\Z)")
_SAMPLE = 50  # rows
_ROLES = ("race", "candidate", "party", "votes", "county", "unit", "mode")
_MORE_HEADERS = {
    "candidate": ("name", "candidates", "choices", "option", "response", "answer"),
    "votes": ("count", "grand total", "vote total", "totals", "# of votes", "number of votes", "votes received"),
}
_PRECINCTS = re.compile(r"(?i)\d.{0,40}\b(precincts?|reporting|reported)\b|\b(precincts?|reporting)\b.{0,40}\d (of|/)")
_OUT_OF = re.compile(r"(?i)\d ?(?:[a-z]+ )?(?:/|of|out of) ?\d")
_PRECINCTS_IN_TITLE = re.compile(r"(?i)\s*(\(|[-–—,:] )[^()]*\d ?(/|of|out of) ?\d[^()]*\b(precinct|report)[^()]*\)?$")
_PARTY = r"(democrat(ic)?|republican|libertarian|green)( party)?( primary| ballot)?"
_NEEDS_OFFICE = re.compile(rf"(?i)(ward|district|seat|position|place|division|post) (no\. |#)?\w{{1,4}}|{_PARTY}")
_ASIDE = re.compile(
    r"(?i)\W*(\d[\d,. %]*)?(vote for\W+(\d|one|two|three|four|five|no|up)|elect \w+\W*$|(\w+ )?to be elected"
    r"|(number of |total )?precincts\b"
    r"|(last )?updated|as of|((un)?official )?results\W*$|(back to )?top\W*$"
    r"|registered voters|ballots cast|(voter )?turnout|$)"
)
_BESIDE_VOTES = re.compile(r"(?i)(?<=\d)\s*(votes?\b|\([\d.,\s]+%\))")
_WINNER_MARK = re.compile(r"[✓✔☑★]\ufe0f?")
# A county has these to itself. Of any other race, its page may hold only a part.
_COUNTY_OFFICE = re.compile(r"(?i)^county (?!court)|\b(sheriff|coroner)\b")


class _PageRace(NamedTuple):
    headings: list[str]
    lines: list[TextLine]
    rows: list[dict[str, str]]


def headed_tables(data: bytes, source: str, columns: Columns, notes: list[str]) -> Table | None:
    """None for any other file, and for a page whose table has a column of races. Notes each table that is left out."""
    if not _PAGE.match(data):
        return None
    page = as_utf8(data, source, columns.encoding)
    roles = {
        header_key(header): role
        for role in reversed(_ROLES)
        for header in (*_MORE_HEADERS.get(role, ()), *getattr(columns, role))
    }
    contests, spare, unread = list[_PageRace](), list[TextLine](), list[str]()
    for table in titled_tables(page, MAX_COLUMNS, source):
        own = list(_contests(table._replace(lines=[*spare, *table.lines]), roles))
        contests += own
        # The heading of a race may stand above a small table of its precincts.
        said = [line for line in table.lines if line.markup is not Markup.CAPTION]
        said += [TextLine(text, Markup.PLAIN) for row in table.rows if _is_aside(text := " ".join(filter(None, row)))]
        spare = [] if own else [*spare, *said][-_SAMPLE:]
        figures = (row for row in table.rows if not _is_aside(" ".join(row)) or all(map(_is_count, row)))
        if not own and any(_is_count(cell) for row in figures for cell in row):
            unread.append(table.lines[-1].text[:60] if table.lines else "")
    if not contests or any("race" in contest.rows[0] for contest in contests):
        return None
    shown = _SCRIPT.sub(b"", page).lower()
    if shown.rfind(b"<table") > max(map(shown.rfind, (b"</table", b"</body", b"</html"))):
        raise ForecasterError(f"{source} stops inside a table, as if cut short; get it again.")
    if unread:
        cause = "a table needs one column of names and one of total votes"
        notes.append(f"{source}: the figures under {first_few(unread, 5, repr)} are not read; {cause}.")
    rows, seen, titles = [], Counter[str](), _titles(contests, source)
    for contest, (line, title), precincts in zip(contests, titles, _precincts(contests, titles, spare), strict=True):
        seen[title] += 1
        race = {"race": title, "listing": str(seen[title]), "precincts_reporting": precincts}
        race |= {
            "seats": _seats(contest.lines, line),
            "slice_of": "" if _COUNTY_OFFICE.search(title) else UNNAMED_COUNTY,
        }
        rows += [race | row for row in contest.rows]
    keys = dict.fromkeys(key for row in rows for key in row)
    return Table.of(source, {key: Column.of([row.get(key, "") for row in rows]) for key in keys}, {})


def _contests(table: TitledTable, roles: dict[str, str]) -> Iterator[_PageRace]:
    """A table's races. It may have several, each below a row that is its title."""
    lines, positions, rows = list(table.lines), dict[str, int](), list[dict[str, str]]()
    grid, has_one_cell = _with_headers_joined(table)
    headers = [_header(cells, roles, grid[at + 1 : at + _SAMPLE]) for at, cells in enumerate([*grid, []])]
    for at, cells in enumerate(grid):
        header, text = headers[at], " ".join(filter(None, cells))
        is_lone = has_one_cell[at] or (text in cells and (headers[at + 1] or not positions))
        is_aside = _is_aside(text) and (text in cells or _PRECINCTS.search(text))
        if rows and (header or (text and is_lone and not is_aside)):
            yield _PageRace(table.headings, lines, rows)
            lines, rows = [], []
        if header:
            positions = header
            is_title = header["candidate"] == 0 and header_key(cells[0]) not in roles
            lines += [TextLine(cells[0], Markup.BOLD)] if is_title and cells[0] else []
        elif text and (is_aside or is_lone):
            lines.append(TextLine(text, Markup.CAPTION))
        elif text and (positions := positions or _unheaded(grid[at : at + _SAMPLE])):
            rows += _rows(cells, positions)
    if rows:
        yield _PageRace(table.headings, lines, rows)


def _is_aside(text: str) -> bool:
    return bool(text) and (_ASIDE.match(text) is not None or bool(_PRECINCTS.match(text) and _OUT_OF.search(text)))


def _is_count(cell: str) -> bool:
    return "%" not in cell and looks_numeric(bare_number(cell))


def _with_headers_joined(table: TitledTable) -> tuple[list[list[str]], list[bool]]:
    """A header that repeats "Votes" under each mode becomes one row with the row above it."""
    grid, has_one_cell = list[list[str]](), list[bool]()
    for cells, is_one in zip(table.rows, table.has_one_cell, strict=True):
        named = [cell for cell in cells if re.search(r"(?i)vote|count", cell)]
        if grid and len(set(named)) < len(named) and not any(map(_is_count, (*cells, *grid[-1]))):
            has_one_cell.pop()
            upper: Iterator[str] = accumulate(grid.pop(), lambda left, cell: cell or left)
            pairs = zip_longest(upper, cells, fillvalue="")
            cells = [top if cell in named or not cell else cell for top, cell in pairs]
        grid.append(cells)
        has_one_cell.append(is_one)
    return grid, has_one_cell


def _header(cells: list[str], roles: dict[str, str], below: list[list[str]]) -> dict[str, int]:
    """The columns by role or mode, if this row names them. The names' own may be blank, or the race's title."""
    if any(looks_numeric(bare_number(cell)) for cell in cells):
        return {}
    named: dict[str, list[int]] = {}
    for at, cell in enumerate(cells):
        mode = spellings.mode_name(cell)
        role = roles.get(header_key(cell)) or (f"{mode} {at}" if mode in spellings.MODES else "")
        named.setdefault(role, []).append(at)
    others = [at for at in named.pop("", []) if cells[at] and not re.search(r"(?i)%|per ?cent|pct|share", cells[at])]
    votes = [at for at in named.get("votes", []) if "total" in cells[at].lower()] or named.get("votes", [])
    if len(votes) != 1:
        return {}
    found = {role: own[0] for role, own in named.items()} | {"votes": votes[0]}
    if "candidate" in found:
        return found
    # Further columns of counts may be the candidates, and the rows their places.
    counted = [at for at in others if any(_is_count(cell) for row in below for cell in row[at : at + 1])]
    return {} if 0 in found.values() or len(counted) > 1 else found | {"candidate": 0}


def _unheaded(rows: list[list[str]]) -> dict[str, int]:
    """With no header, a table is a race only if it has names, one column of counts and one of per cents."""
    rows = [row for row in rows if sum(map(bool, row)) > 1 and not _is_aside(" ".join(row))]
    filled = ([*filter(None, own), ""] for own in zip(*rows, strict=False))
    kinds = ["%" if "%" in own[0] else "votes" if looks_numeric(bare_number(own[0])) else "words" for own in filled]
    if kinds[:1] != ["words"] or kinds.count("votes") != 1 or "%" not in kinds:
        return {}
    return {"candidate": 0, "votes": kinds.index("votes")} if any(is_person(row[0]) for row in rows) else {}


def _rows(cells: list[str], positions: dict[str, int]) -> Iterator[dict[str, str]]:
    own = {role: _BESIDE_VOTES.sub("", cells[at]) if at < len(cells) else "" for role, at in positions.items()}
    own["candidate"] = _WINNER_MARK.sub("", own["candidate"]).strip()
    row = {role: text for role, text in own.items() if role in _ROLES}
    if row["candidate"] and not (is_statistic(row["candidate"]) and not _is_count(row["votes"])):
        yield row
        modes = {role: text for role, text in own.items() if role not in _ROLES}
        if len({role.split()[0] for role in modes}) == len(modes):  # or else only the total is sure
            yield from (row | {"mode": role.split()[0], "votes": text} for role, text in modes.items() if text)


def _titles(contests: list[_PageRace], source: str) -> list[tuple[str, str]]:
    """Each race's line above it that is set as all the others' are, or else the nearest that stands out, and its title.

    A title that repeats takes the heading above it that differs, and so does one under a party's heading.
    """
    nearest = [{line.markup: line.text for line in one.lines if not _is_aside(line.text)} for one in contests]
    if not all(nearest):
        raise ForecasterError(f"{source} has a table of votes under no heading; name its race with `race_name`.")
    common = [markup for markup in Markup if all(markup in own for own in nearest)]
    common = [markup for markup in common if markup is not Markup.PLAIN or not all(len(own) > 1 for own in nearest)]
    usual = max(common, key=lambda markup: len({own[markup] for own in nearest}), default=None)
    titled, above = [], dict[str, list[list[str]]]()
    for contest, own in zip(contests, nearest, strict=True):
        line = own[usual or min(own)]
        title = _PRECINCTS_IN_TITLE.sub("", line)
        rest = [text for text in (*reversed(contest.headings), own.get(Markup.BOLD)) if text and text != line]
        rest = [_PRECINCTS_IN_TITLE.sub("", text) for text in rest]
        if _NEEDS_OFFICE.fullmatch(title) and contest.headings[1:-1]:  # the first heading is the page's own
            title = f"{rest.pop(0)} {title}"
        titled.append((line, title, rest))
        above.setdefault(title, []).append(rest)
    shared = {title: set(each[0]).intersection(*each) for title, each in above.items()}
    return [
        (line, title + next((f" ({mark})" for mark in rest if mark not in shared[title] or _is_party(mark)), ""))
        for line, title, rest in titled
    ]


def _is_party(heading: str) -> bool:
    return re.fullmatch(_PARTY, heading, re.IGNORECASE) is not None


def _precincts(contests: list[_PageRace], titles: list[tuple[str, str]], last: list[TextLine]) -> list[str]:
    """Each race's line on its precincts. One between a table and the next title counts only if all races have one."""

    def said(lines: list[TextLine]) -> list[str]:
        return [line.text for line in lines if _PRECINCTS.search(line.text) and _OUT_OF.search(line.text)]

    own, between = [], []
    for contest, (title, _) in zip(contests, titles, strict=True):
        at = [line.text for line in contest.lines].index(title)
        own.append(said(contest.lines[at:])[-1:])
        between.append(said(contest.lines[:at]))
    between.append(said(last))
    if all(between[:-1]) and not between[-1]:
        own = [mine or lines[-1:] for mine, lines in zip(own, between, strict=False)]
    elif all(between[1:]) and not between[0]:
        own = [mine or lines[:1] for mine, lines in zip(own, between[1:], strict=True)]
    return list(map("".join, own))


def _seats(lines: list[TextLine], title: str) -> str:
    """From the lines since the race's title, or since the last heading if the title is within its table."""
    starts = [at for at, line in enumerate(lines) if line.text == title and line.markup is not Markup.CAPTION]
    starts = starts or [at for at, line in enumerate(lines) if line.markup is Markup.HEADING] or [0]
    said = (re.sub(r"(?i)(vote for[a-z ]*\d+).*", r"\1", line.text) for line in lines[starts[-1] :])
    return str(next(filter(None, map(seats_named, said)), ""))
