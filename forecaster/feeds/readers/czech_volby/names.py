"""How the Czech files number and name races, parties and people."""

import csv
from collections.abc import Iterator, Mapping
from contextlib import suppress

from forecaster.election.errors import ForecasterError
from forecaster.feeds.decoding import Element, is_markup, tag_of, xml_elements, xml_root
from forecaster.inputs.tables.sheets import open_sheets

ZONE = "Europe/Prague"
NUMBERS = ("PORADOVE_CISLO", "CKAND", "POR_STR_HLAS_LIST", "POR_STR_HL", "KSTRANA", "ESTRANA")
_PARTY_NAMES = ("NAZ_STR", "NAZEV_STRANY", "NAZEV_STRK", "NAZEV_STRE", "NAZEVCELK")

Names = dict[tuple[str, str], str]  # by race, which is empty where the numbers hold nationwide, and number


def first_of(fields: Mapping[str, str] | Element, names: tuple[str, ...]) -> str:
    return next((text.strip() for name in names if (text := fields.get(name))), "")


def name_in(fields: Mapping[str, str] | Element) -> str:
    person = f"{fields.get('JMENO', '')} {fields.get('PRIJMENI', '')}".strip()
    return person or first_of(fields, _PARTY_NAMES)


def local_race(fields: Mapping[str, str] | Element) -> str:
    """A municipal council (and its ward), or a Senate district. Empty in a national election."""
    if council := fields.get("KODZASTUP"):
        ward = first_of(fields, ("CIS_OBVODU", "COBVODU"))
        return council if ward in ("", "0", "1") else f"{council}-{ward}"
    district = first_of(fields, ("CIS_OBVOD", "OBVOD"))
    return district and f"obvod-{district}"


def refusal(element: Element, source: str) -> ForecasterError:
    code = element.get("KOD_CHYBY", "")
    return ForecasterError(f"{source} holds the office's error{f' {code:.4}' * code.isdecimal()} in place of results.")


def read_names(data: bytes, source: str) -> Names:
    """From a file of totals, or from the register of parties or candidates as XML or CSV."""
    rows = _xml_rows(data, source) if is_markup(data) else _csv_rows(data, source)
    names = {
        (local_race(row), first_of(row, NUMBERS)): name_in(row)
        for row in rows
        if first_of(row, NUMBERS) and name_in(row)
    }
    if not names:
        raise ForecasterError(f"{source} has a companion file that is neither a batch nor a list of numbers and names.")
    return names


def _xml_rows(data: bytes, source: str) -> Iterator[dict[str, str]]:
    for root in xml_elements(data, source, [tag_of(xml_root(data, source))]):
        for outer in root:
            district = {"OBVOD": outer.get("CISLO", "")} if tag_of(outer) == "OBVOD" else {}
            yield {tag_of(field): field.text or "" for field in outer}
            for element in outer.iter("{*}STRANA", "{*}KANDIDAT"):
                yield {str(name): str(value) for name, value in element.items()} | district


def _csv_rows(data: bytes, source: str) -> Iterator[dict[str, str]]:
    for sheet in open_sheets(data, source, "cp1250"):
        with suppress(csv.Error):
            rows = sheet.rows()
            header = [name.strip().upper() for name in next(rows, [])]
            if set(header) & set(NUMBERS):
                yield from (dict(zip(header, row, strict=False)) for row in rows)
