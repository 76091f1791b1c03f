"""The Czech Statistical Office's XML: running totals of party lists or of two rounds, or else precinct batches."""

from collections.abc import Callable
from functools import cache

from forecaster.election.errors import ForecasterError
from forecaster.election.race import Call, Candidate, Race, Rule
from forecaster.feeds.collector import Collector, stamp_of
from forecaster.feeds.decoding import (
    Element,
    is_markup,
    optional_count_at,
    tag_of,
    text_at,
    unpacked,
    votes_at,
    xml_elements,
    xml_root,
)
from forecaster.feeds.readers.czech_volby.batches import (
    NUMBERS,
    ZONE,
    Names,
    add_batches,
    first_of,
    name_in,
    read_names,
    refusal,
)
from forecaster.feeds.reading import Options, Parts, Reading

_NATION = "CR"
_OUTCOMES = {"ZVOLEN": False, "2.KOLO": True}  # -> whether it means a place in the runoff


def read(parts: Parts, source: str, options: Options) -> Reading:
    found, files = Collector(source), [unpacked(part, source) for part in parts]
    roots = [tag_of(xml_root(file, source)) if is_markup(file) else "" for file in files]
    if batches := [file for file, root in zip(files, roots, strict=True) if root == "VYSLEDKY_OKRSKY"]:
        lists = [file for file, root in zip(files, roots, strict=True) if root != "VYSLEDKY_OKRSKY"]
        add_batches(found, batches, {key: name for file in lists for key, name in read_names(file, source).items()})
    elif roots[0].startswith("VYSLEDKY"):
        add_totals(found, files[0])
    else:
        raise ForecasterError(f"{source} is not XML whose root is VYSLEDKY or VYSLEDKY_OKRSKY, so it holds no results.")
    return found.reading(options)


def add_totals(found: Collector, data: bytes) -> None:
    source, areas = found.source, 0
    stamp = stamp_of(xml_root(data, source).get("DATUM_CAS_GENEROVANI"), ZONE)
    national_names = cache(lambda: read_names(data, source))
    for area in xml_elements(data, source, (_NATION, "KRAJ", "OBVOD", "KRZAST", "CHYBA")):
        if tag_of(area) == "CHYBA":
            raise refusal(area, source)
        areas += 1
        if area.find("{*}KANDIDAT") is None:
            _add_lists(found, area, stamp, national_names)
        else:
            _add_round(found, area, 1, stamp)
            _add_round(found, area, 2, stamp)
    if not areas:
        raise ForecasterError(
            f"{source} has no CR, KRAJ, OBVOD or KRZAST; give the national totals or precinct batches."
        )


def _place(area: Element, source: str) -> tuple[str, str, str]:
    """The race, unit and name. A region is part of the nation, unless it is electing its own council."""
    name = first_of(area, ("NAZ_KRAJ", "NAZEV", "NAZEV_KRZAST", "NAZ_KRZAST"))
    if tag_of(area) == "KRAJ":
        return _NATION, area.get("NUTS_KRAJ") or text_at(area, "CIS_KRAJ", source), name
    if tag_of(area) == "OBVOD":
        return f"obvod-{text_at(area, 'CISLO', source)}", "", name
    if tag_of(area) == "KRZAST":
        return f"kraj-{text_at(area, 'CIS_KRZAST', source)}", "", name
    return _NATION, "", "Česká republika"


def _add_lists(found: Collector, area: Element, stamp: float, national_names: Callable[[], Names]) -> None:
    """Adds a party-list election. In a European one the regions give only the parties' numbers."""
    race, unit, name = _place(area, found.source)
    parties = list(area.iterchildren("{*}STRANA", "{*}HLASY_STRANA"))
    if not unit:
        found.race(Race(race, name or race, rule=Rule.PARTY_LIST))
    names = [name_in(party) or national_names().get(("", first_of(party, NUMBERS)), "") for party in parties]
    figures = [next((one for one in party.iter() if "HLASY" in one.attrib), party) for party in parties]
    votes = [votes_at(one, "HLASY") for one in figures]
    # Seats are shared out only once the count is closed.
    seated = area.find(".//{*}POSLANEC") is not None or any(one.get("MANDATY") for one in figures)
    ballot = [Candidate(name, name) for name in names]
    _add(found, (race, unit, name), ballot, votes, area.find("{*}UCAST"), seated, stamp)


def _add_round(found: Collector, area: Element, number: int, stamp: float) -> None:
    """The runoff is added to the first round's file, and is a race of its own."""
    race, unit, name = _place(area, found.source)
    people = [one for one in area.iterfind("{*}KANDIDAT") if number == 1 or "HLASY_2KOLO" in one.attrib]
    if not people:
        return
    ballot = [Candidate(name_in(one) or first_of(one, NUMBERS)) for one in people]
    outcomes = [one.get(f"ZVOLEN_{number}KOLO", "") for one in people]
    calls = [
        Call(one.name, "ČSÚ", _OUTCOMES[word]) for one, word in zip(ballot, outcomes, strict=True) if word in _OUTCOMES
    ]
    race, rule = (race, Rule.MAJORITY) if number == 1 else (f"{race}-2", Rule.PLURALITY)
    if not unit:
        found.race(Race(race, f"{name or race}, {number}. kolo", rule=rule, calls=tuple(calls)))
    votes = [votes_at(one, f"HLASY_{number}KOLO") for one in people]
    turnout = next((one for one in area.iterfind("{*}UCAST") if one.get("KOLO", "1") == str(number)), None)
    _add(found, (race, unit, name), ballot, votes, turnout, bool(calls), stamp)


def _add(
    found: Collector,
    place: tuple[str, str, str],
    ballot: list[Candidate],
    votes: list[int],
    turnout: Element | None,
    closed: bool,
    stamp: float,
) -> None:
    race, unit, name = place
    reporting, precincts, voters = (
        None if turnout is None else optional_count_at(turnout, attribute)
        for attribute in ("OKRSKY_ZPRAC", "OKRSKY_CELKEM", "ZAPSANI_VOLICI")
    )
    all_in = reporting == precincts
    found.unit(race, unit, name, "", voters if all_in else None)  # only counted precincts' voters are given
    found.votes(
        race,
        unit,
        "",
        ballot,
        votes,
        reporting=reporting,
        precincts=precincts,
        status="complete" * (closed and all_in),
        stamp=stamp,
    )
