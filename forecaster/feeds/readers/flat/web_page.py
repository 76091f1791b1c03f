"""A county's results page, with a table for each race under its heading, as one table."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from forecaster.election.errors import ForecasterError
from forecaster.election.race import is_person, is_statistic
from forecaster.election.titles import seats_named
from forecaster.feeds.collector import UNNAMED_COUNTY
from forecaster.inputs import spellings
from forecaster.inputs.files import as_utf8
from forecaster.inputs.settings.feeds import Columns
from forecaster.inputs.tables.columns import Column, Table
from forecaster.inputs.tables.reader import header_key
from forecaster.inputs.tables.sheets import MAX_COLUMNS
from forecaster.inputs.tables.values import bare_number, looks_numeric
from forecaster.inputs.tables.web_pages import Markup, TextLine, TitledTable, titled_tables

_PAGE = re.compile(rb"[\xef\xbb\xbf\xff\xfe\s\0]*<")
_SCRIPT = re.compile(rb"(?is)<script\b.*?(</script|\Z)|<!--.*?(-->|\Z)")
_SAMPLE = 50  # rows
_ROLES = ("race", "candidate", "party", "votes", "county", "unit", "mode")
_MORE_HEADERS = {"candidate": ("name", "candidates", "choices", "option", "response", "answer"), "votes": ("count",)}
_PRECINCTS = re.compile(r"(?i)\d.{0,40}\b(precincts?|reporting|reported)\b|\b(precincts?|reporting)\b.{0,40}\d (of|/)")
_OUT_OF = re.compile(r"(?i)\d ?(?:[a-z]+ )?(?:/|of|out of) ?\d")
_ASIDE = re.compile(
    r"(?i)\W*(\d[\d,. %]*)?(vote for (\d|one|two|three|four|five|no|up)|(number of |total )?precincts\b"
    r"|(last )?updated|as of|((un)?official )?results\W*$|(back to )?top\W*$"
    r"|registered voters|ballots cast|(voter )?turnout|$)"
)
_BESIDE_VOTES = re.compile(r"(?i)(?<=\d)\s*(votes?\b|\([\d.,\s]+%\))")
_WINNER_MARK = re.compile(r"[✓✔☑★]\ufe0f?")
# A county has these to itself. Of any other race, its page may hold only a part.
_COUNTY_OFFICE = re.compile(r"(?i)^county (?!court)|\b(sheriff|coroner)\b")


class _Contest(NamedTuple):
    headings: list[str]
    lines: list[TextLine]
    rows: list[dict[str, str]]


def headed_tables(data: bytes, source: str, columns: Columns) -> Table | None:
    """None for any other file, and for a page whose table has a column of races."""
    if not _PAGE.match(data):
        return None
    page = as_utf8(data, source, columns.encoding)
    roles = {
        header_key(header): role
        for role in reversed(_ROLES)
        for header in (*_MORE_HEADERS.get(role, ()), *getattr(columns, role))
    }
    contests = [one for table in titled_tables(page, MAX_COLUMNS, source) for one in _contests(table, roles)]
    if not contests or any("race" in contest.rows[0] for contest in contests):
        return None
    shown = _SCRIPT.sub(b"", page).lower()
    if shown.rfind(b"<table") > max(map(shown.rfind, (b"</table", b"</body", b"</html"))):
        raise ForecasterError(f"{source} stops inside a table, as if cut short; get it again.")
    rows, seen = [], Counter[str]()
    for contest, title in zip(contests, _titles(contests, source), strict=True):
        seen[title] += 1
        said = {"race": title, "listing": str(seen[title]), **_progress([line.text for line in contest.lines])}
        said["slice_of"] = "" if _COUNTY_OFFICE.search(title) else UNNAMED_COUNTY
        rows += [said | row for row in contest.rows]
    keys = dict.fromkeys(key for row in rows for key in row)
    return Table.of(source, {key: Column.of([row.get(key, "") for row in rows]) for key in keys}, {})


def _contests(table: TitledTable, roles: dict[str, str]) -> Iterator[_Contest]:
    """A table's races. It may have several, each below a row that is its title."""
    lines, positions, rows = list(table.lines), dict[str, int](), list[dict[str, str]]()
    headers = [_header(cells, roles) for cells in [*table.rows, []]]
    for at, cells in enumerate(table.rows):
        header, text = headers[at], " ".join(filter(None, cells))
        is_lone = table.has_one_cell[at] or (text in cells and (headers[at + 1] or not positions))
        is_aside = _is_aside(text) and (text in cells or _PRECINCTS.search(text))
        if rows and (header or (text and is_lone and not is_aside)):
            yield _Contest(table.headings, lines, rows)
            lines, rows = [], []
        if header:
            positions = header
            is_title = header["candidate"] == 0 and header_key(cells[0]) not in roles
            lines += [TextLine(cells[0], Markup.BOLD)] if is_title and cells[0] else []
        elif text and (is_aside or is_lone):
            lines.append(TextLine(text, Markup.CAPTION))
        elif text and (positions := positions or _unheaded(table.rows[at : at + _SAMPLE])):
            rows += _rows(cells, positions)
    if rows:
        yield _Contest(table.headings, lines, rows)


def _is_aside(text: str) -> bool:
    return bool(text) and (_ASIDE.match(text) is not None or bool(_PRECINCTS.match(text) and _OUT_OF.search(text)))


def _header(cells: list[str], roles: dict[str, str]) -> dict[str, int]:
    """The columns by role or mode, if this row names them. The names' own may be blank, or the race's title."""
    if any(looks_numeric(bare_number(cell)) for cell in cells):
        return {}
    found: dict[str, int] = {}
    for at, cell in enumerate(cells):
        mode = spellings.mode_name(cell)
        if role := roles.get(header_key(cell)) or (mode in spellings.MODES and f"{mode} {at}"):
            found[role] = at if role not in found or "total" in cell.lower() else found[role]
    if "votes" not in found:
        return {}
    return found if "candidate" in found else {} if 0 in found.values() else found | {"candidate": 0}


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
    if row["candidate"] and not (is_statistic(row["candidate"]) and not row["votes"]):
        yield row
        modes = {role: text for role, text in own.items() if role not in _ROLES}
        if len({role.split()[0] for role in modes}) == len(modes):  # or else only the total is sure
            yield from (row | {"mode": role.split()[0], "votes": text} for role, text in modes.items() if text)


def _titles(contests: list[_Contest], source: str) -> list[str]:
    """Each race's title is the line above it that is set as all the others' are, or else the nearest that stands out.

    One that repeats takes the heading above it that differs, as each party's Sheriff does.
    """
    nearest = [{line.markup: line.text for line in one.lines if not _is_aside(line.text)} for one in contests]
    if not all(nearest):
        raise ForecasterError(f"{source} has a table of votes under no heading; name its race with `race_name`.")
    common = [markup for markup in Markup if all(markup in own for own in nearest)]
    common = [markup for markup in common if markup is not Markup.PLAIN or not all(len(own) > 1 for own in nearest)]
    usual = max(common, key=lambda markup: len({own[markup] for own in nearest}), default=None)
    titled, above = [], dict[str, list[list[str]]]()
    for contest, own in zip(contests, nearest, strict=True):
        title = own[usual or min(own)]
        rest = [text for text in (*reversed(contest.headings), own.get(Markup.BOLD)) if text and text != title]
        titled.append((title, rest))
        above.setdefault(title, []).append(rest)
    shared = {title: set(each[0]).intersection(*each) for title, each in above.items()}
    marks = [next((f" ({mark})" for mark in rest if mark not in shared[title]), "") for title, rest in titled]
    return [title + mark for (title, _), mark in zip(titled, marks, strict=True)]


def _progress(lines: list[str]) -> dict[str, str]:
    precincts = [line for line in lines if _PRECINCTS.search(line) and _OUT_OF.search(line)]
    seats = [seats_named(said[0].strip()) for line in lines if (said := re.search(r"(?i)vote for[a-z ]*\d*", line))]
    return {"precincts_reporting": "".join(precincts[-1:]), "seats": str(next(filter(None, seats), ""))}
