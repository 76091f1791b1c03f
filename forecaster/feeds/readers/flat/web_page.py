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
from forecaster.inputs.tables.web_pages import TextLine, TitledTable, titled_tables

_PAGE = re.compile(rb"[\xef\xbb\xbf\xff\xfe\s\0]*<")
_SCRIPT = re.compile(rb"(?is)<script\b.*?(</script|\Z)|<!--.*?(-->|\Z)")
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
    titles: list[str]  # its own, then the headings above that
    asides: list[str]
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
        said = {"race": title, "listing": str(seen[title]), **_progress([*contest.asides, title])}
        said["slice_of"] = "" if _COUNTY_OFFICE.search(title) else UNNAMED_COUNTY
        rows += [said | row for row in contest.rows]
    keys = dict.fromkeys(key for row in rows for key in row)
    return Table.of(source, {key: Column.of([row.get(key, "") for row in rows]) for key in keys}, {})


def _contests(table: TitledTable, roles: dict[str, str]) -> Iterator[_Contest]:
    """A table's races. A row with one cell of words above the candidates is a title, so there may be several."""
    lines, positions, rows = list(table.lines), dict[str, int](), list[dict[str, str]]()
    for at, cells in enumerate(table.rows):
        filled = list(filter(None, cells))
        following = [*table.rows[at + 1 : at + 2], []][0]
        header = _header(cells, roles)
        is_lone = len(filled) == 1 and len(filled[0]) > 0
        is_title = is_lone and (not rows or bool(_header(following, roles)) or _is_aside(" ".join(following)))
        is_title = is_title and not _is_aside(filled[0]) and not (positions and not rows and not following)
        if rows and (header or is_title):
            yield _contest(table, lines, rows)
            lines, rows = [], []
        if header:
            positions = header
            lines += [] if roles.get(header_key(cells[0])) or header["candidate"] else [TextLine(cells[0], True)]
        elif filled and _is_aside(" ".join(filled)) and (is_lone or _PRECINCTS.search(" ".join(filled))):
            lines.append(TextLine(" ".join(filled), is_title=False))
        elif is_title and not (positions and lines and any(line.is_title for line in lines)):
            lines.append(TextLine(filled[0], is_title=True))
        elif filled and (positions := positions or _unheaded(table.rows[at:])):
            rows += _rows(cells, positions)
    if rows:
        yield _contest(table, lines, rows)


def _contest(table: TitledTable, lines: list[TextLine], rows: list[dict[str, str]]) -> _Contest:
    worded = [line for line in lines if not _is_aside(line.text)]
    marked = [line.text for line in worded if line.is_title]
    own = (
        [title for title in marked if title in table.headings][-1:]
        or marked[-1:]
        or [each.text for each in worded[-1:]]
    )
    above = [heading for heading in reversed(table.headings) if heading not in own and not _is_aside(heading)]
    return _Contest(
        [*own, *(title for title in marked[-1:] if title not in own), *above], [each.text for each in lines], rows
    )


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
    rows = [row for row in rows[:50] if sum(map(bool, row)) > 1 and not _is_aside(" ".join(row))]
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
    """A title that repeats takes the heading above it that differs, as each party's Sheriff does."""
    if not all(contest.titles for contest in contests):
        raise ForecasterError(f"{source} has a table of votes under no heading; name its race with `race_name`.")
    above: dict[str, list[list[str]]] = {}
    for title, *rest in (contest.titles for contest in contests):
        above.setdefault(title, []).append(rest)
    shared = {title: set(each[0]).intersection(*each) for title, each in above.items()}
    marks = [[mark for mark in rest if mark not in shared[title]] for title, *rest in (one.titles for one in contests)]
    return [f"{one.titles[0]} ({own[0]})" if own else one.titles[0] for one, own in zip(contests, marks, strict=True)]


def _progress(lines: list[str]) -> dict[str, str]:
    precincts = [line for line in lines if _PRECINCTS.search(line) and _OUT_OF.search(line)]
    seats = [seats_named(said[0].strip()) for line in lines if (said := re.search(r"(?i)vote for[a-z ]*\d*", line))]
    return {"precincts_reporting": "".join(precincts[-1:]), "seats": str(next(filter(None, seats), ""))}
