"""The lists of races, with their rules, and of each race's units, with their electorates and covariates."""

import io
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import partial
from math import isnan

import numpy as np

from forecaster.election.arrays import Bools, Floats, Texts
from forecaster.election.election import Units
from forecaster.election.race import Bloc, Race, Rule, SeatMethod, TypedPrior
from forecaster.election.titles import exact_share, with_named_rules
from forecaster.inputs import spellings
from forecaster.inputs.tables.columns import Table, runs
from forecaster.inputs.tables.reader import header_key, near_misses, read_table
from forecaster.inputs.tables.values import (
    BLANKS,
    bare_number,
    day_comes_first,
    looks_numeric,
    parse_closing_time,
    parse_number,
)
from forecaster.inputs.writing import write_rows
from forecaster.matching.names import fold

_COLUMNS = {
    "race": ("race id", "contest id", "contest", "id"),
    "name": ("race name", "contest name", "title"),
    "polls_close": ("poll close", "polls closing", "poll closing time", "closing time", "close"),
    "rule": ("rules", "voting system"),
    "threshold": ("threshold pct",),
    "seats": ("vote for", "winners"),
    "recount_limit": ("recount", "recount margin", "recount threshold"),
    "chamber": (),
    "electoral_votes": ("electors", "ev"),
    "blocs": ("bloc", "coalitions"),
    "prior_candidate": ("prior party",),
    "prior_lead": ("prior mean", "prior margin"),
    "prior_sd": (),
    "holder": ("holders", "held by", "last holder", "incumbent party"),
    "seat_method": ("apportionment", "allocation method"),
    "levelling_seats": ("leveling seats", "adjustment seats"),
    "national_threshold": (),
    "levelling_threshold": ("leveling threshold",),
}
_RULE_SPELLINGS = {
    Rule.UNKNOWN: ("unknown",),
    Rule.PLURALITY: ("first past the post", "fptp", "most votes", "winner take all", "at large", "several seats"),
    Rule.MAJORITY: ("runoff", "majority with runoff", "majority runoff", "majority or runoff", "two round"),
    Rule.SUPERMAJORITY: ("qualified majority",),
    Rule.TOP_TWO: ("top 2", "top two primary", "jungle", "jungle primary"),
    Rule.RANKED_CHOICE: ("rcv", "irv", "ranked", "ranked choice voting", "instant runoff", "alternative vote", "stv"),
    Rule.PARTY_LIST: ("list", "lists", "pr", "list pr", "proportional", "proportional representation"),
}
MAJORITY_RULES = (Rule.MAJORITY, Rule.SUPERMAJORITY, Rule.RANKED_CHOICE)
_RULES = {fold(word).replace(" ", ""): rule for rule, words in _RULE_SPELLINGS.items() for word in (rule, *words)}
_METHOD_SPELLINGS = {
    SeatMethod.UNKNOWN: (),
    SeatMethod.DHONDT: ("jefferson", "hagenbach bischoff"),
    SeatMethod.SAINTE_LAGUE: ("webster", "st lague"),
    SeatMethod.MODIFIED_SAINTE_LAGUE: ("sainte lague modified", "modified st lague"),
    SeatMethod.HARE: ("largest remainder", "largest remainders", "hare niemeyer", "hamilton"),
    SeatMethod.DROOP: (),
}
_METHODS = {fold(word).replace(" ", ""): own for own, words in _METHOD_SPELLINGS.items() for word in (own, *words)}
UNIT_COLUMNS = {
    "race": spellings.RACE,
    "unit": spellings.UNIT,
    "name": ("unit name", "precinct name", "county name"),
    "group": ("region",),
    "electorate": ("registered voters", "registered", "eligible voters"),
}
_IDENTIFIERS = {"id", "index", "row", "unnamed0", *map(header_key, (*spellings.RACE, *spellings.UNIT))}


def parse_races(data: bytes, source: str) -> tuple[dict[str, Race], tuple[str, ...]]:
    """The races by id, and a sentence for each column that looks like a misspelt rule."""
    table = read_table(data, source, _COLUMNS, ("race",))
    table.require("race")
    settings = {name: table.texts(name) for name in _COLUMNS}
    table = table.select(table.distinct_rows([table.column("race").map(str).codes], settings, "race"))
    races = list(_races(table))
    for row, race in enumerate(races):
        if cause := contradiction(race):
            table.fail(row, cause)
    return {race.id: race for race in races}, tuple(near_misses(table, _COLUMNS))


def _races(table: Table) -> Iterator[Race]:
    name = table.parsed("name", spellings.optional_text)
    chamber = spellings.one_spelling(table.column("chamber").map(spellings.optional_text)).texts()
    closes, priors = table.parsed("polls_close", _closing_parser(table)), _priors(table)
    rule, blocs = table.parsed("rule", parse_rule), table.parsed("blocs", parse_blocs)
    threshold = _thresholds(table, np.array([one in MAJORITY_RULES for one in rule], bool))
    seats = table.whole_numbers("seats", 1, 10_000)
    electors = table.whole_numbers("electoral_votes", 0, 10_000)
    recount = table.numbers("recount_limit", 0, 50)
    fraction = (recount > 0) & (recount < 0.05) & ~table.column("recount_limit").where(lambda text: "%" in text)
    table.refuse(
        fraction, "could be points or a fraction; write half a point as 0.5, or as the text 0.5%", "recount_limit"
    )
    method, holders = table.parsed("seat_method", parse_seat_method), table.parsed("holder", parse_holders)
    levelling = np.nan_to_num(table.whole_numbers("levelling_seats", 0, 10_000))
    national, for_levelling = (
        table.parsed(key, partial(parse_threshold, of_majority=False))
        for key in ("national_threshold", "levelling_threshold")
    )
    for row, race_id in enumerate(table.texts("race")):
        race = Race(
            race_id,
            name[row] or race_id,
            polls_close=closes[row],
            rule=rule[row] or (Rule.PARTY_LIST if method[row] else Rule.UNKNOWN),
            threshold=threshold[row],
            seats=1 if isnan(seats[row]) else int(seats[row]),
            chamber=chamber[row],
            electoral_votes=None if isnan(electors[row]) else int(electors[row]),
            blocs=blocs[row],
            prior=priors[row],
            holders=holders[row],
            seat_method=method[row],
            levelling_seats=int(levelling[row]),
            national_threshold=national[row],
            levelling_threshold=for_levelling[row],
        )
        race = race if isnan(recount[row]) else replace(race, recount_limit=float(recount[row]))
        yield with_named_rules(race, has_seats=not isnan(seats[row]))


def _closing_parser(table: Table) -> Callable[[str], datetime | None]:
    day_first = day_comes_first(table.column("polls_close").values)
    return lambda text: None if text.lower() in BLANKS else parse_closing_time(text, day_first)


def without_refused_closings(data: bytes, source: str) -> bytes:
    """The file, with a blank for each closing time that `parse_races` would refuse. If it has one, it becomes CSV."""
    table = read_table(data, source, _COLUMNS, ("race",))
    parse, refused = _closing_parser(table), set()
    for text in table.column("polls_close").distinct():
        try:
            parse(text)
        except ValueError:
            refused.add(text)
    if not refused:
        return data
    table, file = table.rewritten("polls_close", lambda text: "" if text in refused else text), io.StringIO()
    write_rows(table.headers, zip(*(column.texts() for column in table.columns), strict=True), file)
    return file.getvalue().encode()


def parse_rule(text: str) -> Rule:
    key = fold(spellings.optional_text(text)).replace(" ", "")
    if key not in _RULES:
        raise ValueError(f"is not a rule; use one of {', '.join(filter(None, Rule))}, or leave it empty")
    return _RULES[key]


def parse_seat_method(text: str) -> SeatMethod:
    key = fold(spellings.optional_text(text)).replace(" ", "")
    if key not in _METHODS:
        raise ValueError(f"is not a way of sharing seats; use one of {', '.join(filter(None, SeatMethod))}")
    return _METHODS[key]


def parse_holders(text: str) -> tuple[str, ...]:
    """Reads `Dem`, or `Dem + Dem + Rep` for several seats."""
    return tuple(filter(None, map(str.strip, re.split(r"[+;]", spellings.optional_text(text)))))


def _thresholds(table: Table, of_majority: Bools) -> Texts:
    thresholds = np.empty(len(table), object)
    for rows, majority in ((of_majority, True), (~of_majority, False)):
        thresholds[rows] = table.select(rows).parsed("threshold", partial(parse_threshold, of_majority=majority))
    return thresholds


def parse_threshold(text: str, of_majority: bool) -> float | None:
    """Reads `50`, `50%`, `50% + 1` or `2/3` as per cent. No majority is under one per cent, so there 0.6 is 60%."""
    if fraction := re.fullmatch(r"(\d+) ?/ ?([1-9]\d*)", text):
        value = 100 * int(fraction[1]) / int(fraction[2])
    else:
        try:
            number = bare_number(re.sub(r" ?\+ ?1( vote)?$", "", text))
            value = parse_number(number, "," if "," in number else ".")
        except ValueError:
            raise ValueError("is not a share; write it like 50%, 66.67% or 2/3") from None
        if 0 < value < 1 and "%" not in text:
            if not of_majority:
                raise ValueError(f"could be {value:g}% or {100 * value:g}%; write it as text with a per cent sign")
            value = round(100 * value, 10)
    if value <= 0 or value >= 100:
        raise ValueError("is not between 0% and 100%")
    return None if isnan(value) else exact_share(value)


def parse_blocs(text: str) -> tuple[Bloc, ...]:
    blocs = []
    for part in filter(str.strip, re.split(r"[;\n]", spellings.optional_text(text))):
        name, _, listed = part.rpartition(":")
        members = tuple(member.strip() for member in listed.split("+"))
        if not all(members) or ":" in name or len(set(map(fold, members))) < len(members):
            raise ValueError("is not a list of blocs, each naming a member once, like 'Left: A + B; Right: C + D'")
        blocs.append(Bloc(name.strip() or " + ".join(members), members))
    return tuple(blocs)


def _priors(table: Table) -> list[TypedPrior | None]:
    who = table.parsed("prior_candidate", spellings.optional_text)
    lead, sd = table.numbers("prior_lead", -100, 100), table.numbers("prior_sd", 0, 100)
    # Under half a point, it is a fraction typed in place of points.
    table.refuse(sd < 0.5, "would leave the count no say; give a standard deviation in points, such as 6", "prior_sd")
    given = np.sum([who != "", ~np.isnan(lead), ~np.isnan(sd)], axis=0)
    table.refuse((given > 0) & (given < 3), "a prior needs all of prior_candidate, prior_lead and prior_sd")
    return [TypedPrior(*prior) if prior[0] else None for prior in zip(who, lead.tolist(), sd.tolist(), strict=True)]


def contradiction(race: Race) -> str | None:
    if race.rule is Rule.SUPERMAJORITY and (race.threshold is None or race.threshold < 50):
        return "a supermajority needs a threshold of 50% or more, such as 60% or 2/3"
    if race.rule in (Rule.PLURALITY, Rule.TOP_TWO) and race.threshold is not None:
        return f"a {race.rule} race has no threshold; remove it, or use the rule majority or supermajority"
    if race.seat_method and race.rule is not Rule.PARTY_LIST:
        return f"a seat_method is for the rule party_list, not {race.rule or 'none'}"
    if race.seats > 1 and race.rule in (Rule.MAJORITY, Rule.SUPERMAJORITY):
        return f"a {race.rule} race fills one seat, not {race.seats}; for several, use plurality or no rule"
    if race.seats > 2 and race.rule is Rule.TOP_TWO:
        return f"a top_two race cannot fill {race.seats} seats; use the rule plurality"
    return None


def parse_units(data: bytes, source: str) -> tuple[dict[str, Units], tuple[str, ...]]:
    """Each race's units, and sentences on cells and columns that are not used."""
    table = read_table(data, source, UNIT_COLUMNS, ("race", "unit"))
    table.require("race")
    race, unit = spellings.one_spelling(table.column("race")), spellings.unit_ids(table.column("unit"))
    name, group = (table.parsed(key, spellings.optional_text) for key in ("name", "group"))
    electorate = table.numbers("electorate", 0, counts=True)
    electorate[electorate == 0] = np.nan
    covariates, notes = _covariates(table)
    values = {"name": name, "group": group, "electorate": electorate}
    rows = table.distinct_rows([race.codes, unit.codes], {**values, **covariates}, "race and unit")
    ids = unit.texts()
    units = {
        race.values[race.codes[own[0]]]: Units(
            ids[own],
            name[own],
            group[own],
            electorate[own],
            {fold(table.headers[position]).replace(" ", "_"): column[own] for position, column in covariates.items()},
        )
        for own in (rows[run] for run in runs(race.codes[rows]))
    }
    return units, (*near_misses(table, UNIT_COLUMNS), *notes)


def _covariates(table: Table) -> tuple[dict[int, Floats], list[str]]:
    """The extra columns that hold mostly numbers. A stray word in one of them is an unknown value."""
    covariates, notes = {}, []
    for position in sorted(table.unnamed(), key=lambda position: header_key(table.headers[position])):
        header, column = table.headers[position], table.column(position).map(bare_number)
        numeric = column.where(looks_numeric)
        stray = column.where(bool) & ~numeric
        if numeric.sum() > 2 * stray.sum() and header_key(header) not in _IDENTIFIERS:
            covariates[position] = np.full(len(table), np.nan)
            covariates[position][numeric] = table.select(numeric).numbers(position)
            notes += [
                f"{table.source}, row {row}: {header} is not a number, and is taken as unknown."
                for row in table.rows[stray][:3]
            ]
    return covariates, notes
