"""Czech precinct batches. Each holds the whole precincts counted since the last, and any that were corrected."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from forecaster.election.errors import ForecasterError
from forecaster.election.race import Candidate, Race, Rule
from forecaster.feeds.collector import Collector, added, stamp_of
from forecaster.feeds.decoding import Element, optional_count_at, tag_of, text_at, votes_at, xml_elements, xml_fault
from forecaster.feeds.readers.czech_volby.names import NUMBERS, ZONE, Names, local_race, refusal
from forecaster.feeds.reading import Parts

_NATIONAL = "batch"
_RULES = {"": Rule.PARTY_LIST, "1": Rule.MAJORITY, "2": Rule.PLURALITY}  # by round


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
