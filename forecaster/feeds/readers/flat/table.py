"""Opens a flat file, and finds the mapping's columns in it."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice

from forecaster.election.errors import ForecasterError
from forecaster.feeds.decoding import unpacked
from forecaster.inputs.settings.columns import Columns
from forecaster.inputs.tables.columns import Table
from forecaster.inputs.tables.damage import Damage
from forecaster.inputs.tables.reader import header_key, table_of
from forecaster.inputs.tables.sheets import Sheet, open_sheets

_ROLES = (
    *("race", "district", "seats", "election", "county", "unit", "real_unit", "mode"),
    *("candidate", "candidate_id", "first_name", "middle_name", "party", "votes"),
    *("expected_votes", "precincts_reporting", "precincts_total", "electorate", "status", "test"),
)
_WORKBOOK_MEMBERS = (b"[Content_Types].xml", b"META-INF/manifest.xml")
_QUOTED = re.compile(rb'"([^"]|"")*"')


def open_table(data: bytes, source: str, columns: Columns, asked: set[str], damage: Damage) -> Table:
    """Its columns are found by role, or by header where the mapping lists headers. `asked` roles must be there."""
    listed = [*(columns.modes or ()), *columns.candidates, *columns.tell_apart]
    listed += [header for modes in columns.answers.values() for header in modes.values()]
    known = [header for role in _ROLES for header in getattr(columns, role)]
    sheets = open_sheets(_mended(data, source, columns.unquoted), source, columns.encoding, mends_quotes=True)
    if columns.header:
        sheets = _headed(sheets, source, columns.header)
    keys = {header_key(header): header for header in (*known, *listed)}
    table = table_of(sheets, source, dict.fromkeys(keys.values(), ()), (), keeps_broken_rows=True)
    found = {header_key(header): place for header, place in table.places.items()}
    places = {f"[{header}]": found[key] for header in listed if (key := header_key(header)) in found}
    for role in sorted(_ROLES, key=lambda role: role not in asked):
        free = (found[key] for key in map(header_key, getattr(columns, role)) if key in found)
        if (place := next((place for place in free if place not in places.values()), None)) is not None:
            places[role] = place
    table = replace(table, places=places, rows=table.rows - bool(columns.header))
    _refuse_missing(table, columns, asked)
    if columns.blank_is_unknown and "race" in table:
        table = table.select(table.column("race").where(bool) | table.broken.where(bool))
    placing = ["race", "district", "county", "unit", "mode", "candidate", "party"]
    placing += [f"[{header}]" for header in columns.tell_apart]
    return damage.realigned(table, placing, () if columns.race_name else ("race",))


def _mended(data: bytes, source: str, unquoted: str | None) -> bytes:
    if data.startswith(b"PK") and not any(member in data for member in _WORKBOOK_MEMBERS):
        data = unpacked(data, source)
    data = data.replace(b"\t\0\t", b"\t\t") if b"\0" not in data[:100] else data  # a database's word for no value
    if unquoted and b"\0" not in data:  # a cell may start with a quotation mark that is only text
        cell = re.compile(f'(?<={re.escape(unquoted)})"[^{unquoted}\r\n]*'.encode())
        return cell.sub(lambda text: text[0] if _QUOTED.fullmatch(text[0]) else _quoted(text[0]), data)
    return data


def _quoted(text: bytes) -> bytes:
    return b'"' + text.replace(b'"', b'""') + b'"'


def _headed(sheets: list[Sheet], source: str, header: list[str]) -> list[Sheet]:
    def rows(sheet: Sheet) -> Iterator[list[str]]:
        return chain([header], sheet.rows())

    for sheet in sheets:
        if any(len(header) <= len(row) <= len(header) + 1 for row in islice(sheet.rows(), 50)):
            return [replace(sheet, rows=partial(rows, sheet))]
    raise ForecasterError(f"{source} has no rows of {len(header)} fields; it may be an error page, or another file.")


def _refuse_missing(table: Table, columns: Columns, asked: set[str]) -> None:
    has = f"it has {', '.join(filter(None, table.headers))[:300]}"
    needed = [f"[{header}]" for header in (*columns.candidates, *(columns.modes or () if "modes" in asked else ()))]
    for key in (*needed, *sorted(asked.intersection(_ROLES))):
        if key not in table and (headers := getattr(columns, key, [key[1:-1]])):
            raise ForecasterError(f"{table.source} has no column {headers[0]!r}, which the mapping names; {has}.")
    for role, other, given in (
        ("race", "race_name", columns.race_name),
        ("candidate", "candidates", columns.candidates),
    ):
        if role not in table and not given:
            fix = f"name it with `{role}` in the column mapping, or give `{other}`"
            raise ForecasterError(f"{table.source} has no column {getattr(columns, role)[0]!r}; {fix}; {has}.")
