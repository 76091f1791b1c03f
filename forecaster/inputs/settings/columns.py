"""[feeds.columns]: which column of a flat file holds what. A list of headers gives alternatives, best first."""

# ruff: noqa: RUF012 (pydantic copies each default)

import re
import tomllib
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, ValidationError

from forecaster.election.errors import ForecasterError
from forecaster.inputs import spellings
from forecaster.inputs.counts import COLUMNS
from forecaster.inputs.settings.section import Section, Text, TextList

EVERY_UNIT = {"level": "unit"}  # for reading a file as it is, whatever its preset would forecast by


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is not a regular expression ({error})") from None
    return pattern


Pattern = Annotated[Text, AfterValidator(_compiles)]


class Columns(Section):
    race: TextList = ["race", *spellings.RACE, "office", "office name"]
    district: TextList = ["district"]
    seats: TextList = ["seats", "vote for"]
    county: TextList = ["county", "county name", "parish"]
    unit: TextList = ["unit", "unit id", "reporting unit", "precinct id", "precinct", "town", "ward", "municipality"]
    real_unit: TextList = []
    mode: TextList = ["mode", *spellings.MODE]
    candidate: TextList = ["candidate", *COLUMNS["candidate"]]
    candidate_id: TextList = ["candidate id"]
    first_name: TextList = []
    middle_name: TextList = []
    party: TextList = ["party", *spellings.PARTY]
    votes: TextList = ["votes", *spellings.VOTES, "total"]
    expected_votes: TextList = ["expected votes", *COLUMNS["expected_votes"]]
    precincts_reporting: TextList = ["precincts reporting", *COLUMNS["precincts_reporting"]]
    precincts_total: TextList = ["precincts total", *COLUMNS["precincts_total"]]
    electorate: TextList = ["electorate", "registered voters", "registered"]
    status: TextList = ["status"]
    test: TextList = ["test"]
    election: TextList = []

    # Wide layouts.
    modes: TextList | None = None
    candidates: TextList = []
    answers: dict[str, dict[str, Text]] = {}  # Yes or No -> mode -> header

    race_name: Text | None = None
    level: Literal["unit", "county"] = "unit"
    primary: bool | None = None

    # What publishers' files need.
    header: TextList = []
    unquoted: Literal[";", "\t", "|"] | None = None
    encoding: Literal["cp1252", "cp1250", "cp1251"] | None = None
    tell_apart: TextList = []
    county_races: Pattern | None = None
    statewide_races: Pattern | None = None
    questions: Pattern | None = None
    county_names: TextList = []
    fusion: bool | None = None
    one_nominee: bool = False
    add_repeats: bool = False
    blank_is_unknown: bool = False


def typed_columns(text: str) -> dict[str, Any]:
    """The keys of the section as typed on a command line: `unit = "Town", candidates = ["Amber", "Teal"]`."""
    try:
        return Columns.model_validate(tomllib.loads(f"columns = {{{text}}}")["columns"]).model_dump(exclude_unset=True)
    except tomllib.TOMLDecodeError:
        raise ForecasterError("""--columns is not like 'unit = "Town", candidates = ["Amber", "Teal"]'.""") from None
    except ValidationError as error:
        fault = error.errors()[0]
        cause = "is not a known key" if fault["type"] == "extra_forbidden" else f"is wrong: {fault['msg'].lower()}"
        raise ForecasterError(f"--columns: {fault['loc'][0]!r} {cause}.") from None
