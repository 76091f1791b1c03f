"""Czech precinct batches, each the precincts counted or corrected since the last, and how the files name things."""

import csv
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import NamedTuple

from forecaster.election.errors import ForecasterError
from forecaster.election.race import Candidate, Race, Rule
from forecaster.feeds.collector import Collector, added, stamp_of
from forecaster.feeds.decoding import (
    Element,
    is_markup,
    optional_count_at,
    tag_of,
    text_at,
    votes_at,
    xml_elements,
    xml_fault,
    xml_root,
)
from forecaster.feeds.reading import Parts
from forecaster.inputs.tables.sheets import open_sheets

ZONE = "Europe/Prague"
NUMBERS = ("PORADOVE_CISLO", "CKAND", "POR_STR_HLAS_LIST", "POR_STR_HL", "KSTRANA", "ESTRANA")
_PARTY_NAMES = ("NAZ_STR", "NAZEV_STRANY", "NAZEV_STRK", "NAZEV_STRE", "NAZEVCELK")

Names = dict[tuple[str, str], str]  # by race, which is empty where the numbers hold nationwide, and number
_NATIONAL = "batch"
_RULES = {"": Rule.PARTY_LIST, "1": Rule.MAJORITY, "2": Rule.PLURALITY}  # by round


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
    """Reads names from a file of totals, or from the register of parties or candidates as XML or CSV."""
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


class _PrecinctBatch(NamedTuple):
    number: int = 0
    round: str = ""
    precincts: int | None = None  # in the whole country


class _Precinct(NamedTuple):
    order: tuple[int, int]  # of processing
    race: str
    id: str
    votes: dict[str, int]  # by ballot number; those with none are left out
    electorate: int | None
    stamp: float
    resent: bool


def add_batches(found: Collector, files: Parts, names: Names) -> None:
    listed = [item for file in files for item in _items(file, found.source)]
    batches = [item for item in listed if isinstance(item, _PrecinctBatch)]
    if len({batch.round for batch in batches}) > 1:
        raise ForecasterError(f"{found.source} has batches of more than one round, which cannot be added up.")
    races: dict[str, dict[str, _Precinct]] = {}
    for precinct in sorted((item for item in listed if isinstance(item, _Precinct)), key=lambda item: item.order):
        races.setdefault(precinct.race, {})[precinct.id] = precinct
    for race, precincts in races.items():
        _add_race(found, race, list(precincts.values()), max(batches, key=lambda batch: batch.number), names)


def _items(data: bytes, source: str) -> Iterator[_PrecinctBatch | _Precinct]:
    batch = None
    for element in xml_elements(data, source, ("DAVKA", "OKRSEK", "CHYBA")):
        if tag_of(element) == "CHYBA":
            raise refusal(element, source)
        if tag_of(element) == "DAVKA":
            number, precincts = (optional_count_at(element, name) for name in ("PORADI_DAVKY", "OKRSKY_CELKEM"))
            yield (batch := _PrecinctBatch(number or 0, element.get("KOLO", ""), precincts))
        elif batch is None:
            raise xml_fault(element, source, "comes before any DAVKA")
        else:
            yield _precinct(element, batch, source)


def _precinct(element: Element, batch: _PrecinctBatch, source: str) -> _Precinct:
    turnout, rows = next(element.iterchildren("{*}UCAST_OKRSEK"), None), list(element.iterchildren("{*}HLASY_OKRSEK"))
    number = next((name for row in rows[:1] for name in NUMBERS if row.get(name)), NUMBERS[0])
    return _Precinct(
        (batch.number, optional_count_at(element, "PORADI_ZPRAC") or 0),
        local_race(element),
        f"{text_at(element, 'CIS_OBEC', source)}-{text_at(element, 'CIS_OKRSEK', source)}",
        _votes(rows, number, source),
        None if turnout is None else optional_count_at(turnout, "ZAPSANI_VOLICI"),
        stamp_of(element.get("DATUM_CAS_ZPRAC"), ZONE),
        element.get("OPAKOVANE", "0") != "0",
    )


def _votes(rows: list[Element], number: str, source: str) -> dict[str, int]:
    key = number.encode()  # lxml finds an attribute sooner by bytes
    with suppress(ValueError):
        if (
            "" not in (votes := {row.get(key, ""): int(row.get(b"HLASY", "")) for row in rows})
            and min(votes.values(), default=0) >= 0
        ):
            return votes
    return {text_at(row, number, source): votes_at(row, "HLASY") for row in rows}


def _add_race(found: Collector, local: str, precincts: list[_Precinct], batch: _PrecinctBatch, names: Names) -> None:
    race = local or _NATIONAL
    many_votes = local and not batch.round  # a voter has one for each seat on a council, so votes pass the electorate
    numbers = sorted(
        {number for precinct in precincts for number in precinct.votes}, key=lambda text: (len(text), text)
    )
    listed = [names.get((local, number), number) for number in numbers]
    ballot = [Candidate(name, "" if batch.round else name) for name in listed]  # a list is its own party
    found.check_room(len(precincts) * len(ballot))
    found.race(Race(race, race, rule=_RULES.get(batch.round, Rule.UNKNOWN)))
    # A precinct listed with no votes would pass for a sign that the feed lists precincts before they report.
    rows = {
        one.id: [one.votes.get(number, 0) for number in numbers]
        for one in precincts
        if any(one.votes.values()) or one.resent
    }
    # Precincts held, not the office's own figure, so that a missed batch shows as still to come.
    progress = 0 if local else batch.precincts
    stamp = max(precinct.stamp for precinct in precincts)
    found.votes(
        race,
        "",
        "",
        ballot,
        added(rows.values()) or [0] * len(ballot),
        reporting=len(precincts),
        precincts=progress,
        status="complete" * (len(precincts) == progress),
        stamp=stamp,
    )
    for one in precincts:
        if one.id in rows:
            found.unit(race, one.id, "", "", None if many_votes else one.electorate)
            found.votes(
                race, one.id, "", ballot, rows[one.id], reporting=1, precincts=1, status="complete", stamp=one.stamp
            )
