"""What a table of polls says about each poll: who asked, where, when, and how many."""

import html
import re
from contextlib import suppress
from datetime import date, datetime
from itertools import chain
from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Floats, Texts
from forecaster.inputs import spellings
from forecaster.inputs.tables.columns import Table
from forecaster.inputs.tables.values import BLANKS, day_comes_first, parse_last_day, without_footnotes
from forecaster.matching.names import fold, is_common_party, party_key

_END_DATES = (
    *("polling end date", "poll end date", "field end", "fieldwork end", "collect period to", "date to", "end", "to"),
    *("date(s) administered", "dates administered", "date(s) conducted", "dates conducted", "date conducted"),
    *("fieldwork date", "fieldwork dates", "fieldwork period", "fieldwork", "field dates", "polling period"),
    *("last date of polling", "date(s)", "dates", "date", "poll date", "survey date"),
)
_PUBLISHED = ("publ date", "publication date", "release date", "date published")
_POLLSTERS = ("poll source", "polling firm", "polling organisation", "polling organization", "firm", "house")
DETAIL_COLUMNS = {
    "poll_id": ("survey id",),
    "id": (),
    "question_id": ("question", "matchup", "match up", "scenario"),
    "race": ("race name", "contest id"),
    "race_id": (),
    "contest": (),
    "state": ("location", "place", "slug"),
    "office": ("office type",),
    "seat": ("seat name", "district"),
    "stage": (),
    "cycle": (),
    "year": (),
    "pollster": (*_POLLSTERS, "polling firm / commissioner", "company", "institute", "poll", "source"),
    "end_date": (*_END_DATES, "published", *_PUBLISHED),
    "start_date": ("polling start date", "field start", "fieldwork start", "collect period from", "start", "from"),
    "published": _PUBLISHED,
    "election_date": (),
    "sample_size": ("sample", "n", "respondents", "size", "number of observations"),
    "margin_of_error": ("margin error", "moe", "error"),
    "population": ("pop", "sample type", "voter type"),
    "partisan": ("sponsor party",),
    "round": ("ranked choice round", "rcv round"),
    "reallocated": ("ranked choice reallocated",),
    "known_at": (),
}
_POPULATION_SPELLINGS = {
    "lv": ("likely", "likely voter", "likely voters"),
    "rv": ("registered", "registered voter", "registered voters"),
    "v": ("voter", "voters"),
    "a": ("adult", "adults", "all adults"),
}
_POPULATIONS = {word: name for name, words in _POPULATION_SPELLINGS.items() for word in (name, *words)}
_SAMPLE_WORDS = re.compile(r"^[nN] ?= ?|[A-Za-z() ]+$")
_PARTY_TAG = re.compile(r"\s*\(([^()]+)\)")
_MARGIN_OF_ONE_PERSON = 98.0  # points: 1.96 standard errors of a share near a half


class Survey(NamedTuple):
    """Who asked, where and when. Rows that agree on all of it, and on the sample size, are one question."""

    race: str
    contest: str
    id: str
    end_date: date
    pollster: str
    partisan: str
    population: str
    question: str
    later_round: str  # empty for first choices
    known_at: datetime | None


def surveys(table: Table, is_wide: bool) -> list[Survey]:
    """One for each row."""
    ends = _end_dates(table)
    pollster = table.parsed("pollster", _pollster)
    numbers_rows = not is_wide and len(table.column("id").distinct()) == len(table)
    ids = table.parsed("poll_id" if "poll_id" in table or numbers_rows else "id", spellings.optional_text)
    for row in np.flatnonzero(ids == ""):
        ids[row] = f"{pollster[row]} {ends[row]}".strip()
    partisan = _first_given(table.parsed("partisan", _sponsor), table.parsed("pollster", _tagged_sponsor))
    population = _first_given(table.parsed("population", _population), table.parsed("sample_size", _population))
    rounds = _first_given(table.parsed("round", _later_round), table.parsed("reallocated", _reallocated))
    # Beside a state, a race_id is the publisher's own number, which no feed shares.
    key = "race" if "race" in table or "state" in table else "race_id"
    race = spellings.one_spelling(table.column(key).map(spellings.optional_text)).texts()
    about = (pollster, partisan, population, table.texts("question_id"), rounds, table.times("known_at"))
    return list(map(Survey._make, zip(race, _contests(table, race), ids, ends, *about, strict=True)))


def sample_sizes(table: Table) -> Floats:
    """Each poll's sample size: as given, else what the margin of error implies, else NaN."""
    table = table.rewritten("sample_size", _without_population)
    sizes = table.numbers("sample_size", 0, 1e9, counts=True)
    table.refuse(sizes < 1, "is less than one person; leave it empty if it is unknown", "sample_size")
    unsized = table.select(np.isnan(sizes)).rewritten("margin_of_error", lambda text: text.rstrip("ptsoin. "))
    margins = unsized.numbers("margin_of_error", 0, 50)
    margins[margins < 1e-3] = np.nan  # publishers write 0 for unknown
    margins[margins < 0.2] *= 100  # a spreadsheet holds 3% as 0.03
    sizes[np.isnan(sizes)] = np.round((_MARGIN_OF_ONE_PERSON / margins) ** 2)
    return sizes


def _first_given(first: Texts, second: Texts) -> Texts:
    return np.where(first.astype(bool), first, second)


def _end_dates(table: Table) -> Texts:
    dated = ("end_date", "start_date", "published", "election_date")
    day_first = day_comes_first(chain.from_iterable(table.column(key).values for key in dated))
    ends = _days(table, "end_date", day_first)
    undated = ~ends.astype(bool)
    ends[undated] = _days(table.select(undated), "published", day_first)
    table.refuse(~ends.astype(bool), "is not a date; every poll needs its last day", "end_date")

    def first_day(text: str) -> date:
        with suppress(ValueError):
            return parse_last_day(text, day_first)
        return date.min

    table.refuse(table.parsed("start_date", first_day) > ends, "is after the poll's last day", "start_date")
    return ends


def _days(table: Table, key: str, day_first: bool | None) -> Texts:
    days = np.empty(len(table), object)
    for year in table.column("year").distinct():

        def last_day(text: str, year: str = year) -> date | None:
            try:
                return None if text.lower() in BLANKS else parse_last_day(text, day_first, year)
            except ValueError as error:
                raise ValueError(f"{error}{', or add a Year column' * ('no year' in str(error))}") from None

        rows = table.column("year").where(year.__eq__)
        days[rows] = table.select(rows).parsed(key, last_day)
    return days


def _contests(table: Table, race: Texts) -> list[str]:
    """The file's own words for a race that has no id."""
    if race.astype(bool).all():
        return [""] * len(table)
    keys = ("contest", "state", "office", "seat", "stage", "cycle")
    parts = [table.parsed(key, lambda text: "" if text == "general" else spellings.optional_text(text)) for key in keys]
    return ["" if race_id else ", ".join(filter(None, words)) for race_id, *words in zip(race, *parts, strict=True)]


def _pollster(text: str) -> str:
    name = without_footnotes(html.unescape(spellings.optional_text(text)))
    return " ".join(_PARTY_TAG.sub(lambda tag: "" if is_common_party(tag[1]) else tag[0], name).split())


def _tagged_sponsor(pollster: str) -> str:
    """The party in a firm's name. `Firm (R)` polls for one party; `Firm (R)/Firm (D)` does not."""
    parties = {party_key(tag) for tag in _PARTY_TAG.findall(pollster) if is_common_party(tag)}
    return parties.pop() if len(parties) == 1 else ""


def _sponsor(text: str) -> str:
    party = party_key(spellings.optional_text(text).split(",")[0])
    return "" if party in ("true", "false", "yes", "no", "0", "1") else party


def _population(text: str) -> str:
    return _POPULATIONS.get(fold(re.sub(r"^[nN] ?=|\d", "", without_footnotes(text))), "")


def _without_population(sample: str) -> str:
    """A sample without its population: `644 (RV)` is 644. Words that name none stay, to be refused."""
    sample = without_footnotes(sample)
    return _SAMPLE_WORDS.sub("", sample).strip() if _population(sample) or "=" in sample else sample


def _later_round(text: str) -> str:
    return "" if text.lower() in BLANKS or re.fullmatch(r"(?i)(round )?(1(\.0|st)?|first)( round)?", text) else text


def _reallocated(text: str) -> str:
    return "reallocated" if spellings.parse_flag(text) else ""
