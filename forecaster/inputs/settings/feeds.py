"""The sections of election.toml that name something to fetch, and which column of a flat file holds what."""

# ruff: noqa: RUF012 (pydantic copies each default)

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, ValidationInfo, field_validator

from forecaster.election.errors import ForecasterError
from forecaster.inputs import spellings
from forecaster.inputs.counts import COLUMNS
from forecaster.inputs.files import MAX_BYTES
from forecaster.inputs.settings.section import Seconds, Section, Text, TextList, beside_config, listed, suggestion

EVERY_UNIT = {"level": "unit"}  # for reading a file as it is, whatever its preset would forecast by
MAPPED_FORMATS = ("json", "xml")  # the user says where their replies keep what
_OUR_HEADERS = {"accept-encoding", "content-length", "transfer-encoding", "if-none-match", "if-modified-since", "range"}
NO_VOTE_TYPE = re.compile(r"(?i)(\bALL|summary|\bsum|settings)$")  # the names of Clarity's other JSON files


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is not a regular expression ({error})") from None
    return pattern


def _is_zone(name: str) -> str:
    if name not in available_timezones():
        raise ValueError("is not a time zone such as America/Chicago")
    return name


Pattern = Annotated[Text, AfterValidator(_compiles)]


class Columns(Section):
    race: TextList = ["race", *spellings.RACE, "office", "office name"]
    district: TextList = ["district"]
    seats: TextList = ["seats", "vote for"]
    round: TextList = ["round", "round number"]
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
    time: TextList = []
    incumbent: TextList = []
    rule: TextList = []
    threshold: TextList = []
    slice_of: TextList = []

    # Wide layouts.
    modes: TextList | None = None
    candidates: TextList = []
    answers: dict[str, dict[str, Text]] = {}  # Yes or No -> mode -> header

    race_name: Text | None = None
    level: Literal["unit", "county"] = "unit"
    primary: bool | None = None
    zone: Annotated[Text, AfterValidator(_is_zone)] | None = None  # of a `time` that names none
    day_first: bool = False
    precincts: Literal["counted", "partial"] = "counted"  # what a precinct is once it is said to be reporting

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
    share: TextList = []
    escaped: bool = False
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


def _address_or_path(url: str, info: ValidationInfo) -> str:
    if not re.search(r"://|\?|^www\.|^https?:", url, re.IGNORECASE):
        return str(beside_config(Path(url), info))
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isprintable():
            return url
    except ValueError:
        pass
    raise ValueError("is neither a path nor a whole address that starts with https:// or http://")


Address = Annotated[Text, AfterValidator(_address_or_path)]  # http(s), or an absolute path


def local_path(address: str) -> Path | None:
    return None if "://" in address else Path(address)


def _json_names(version_files: list[str]) -> list[str]:
    return [file.stem for file in map(Path, version_files) if file.parent.name == "json"]


class SourceSection(Section):
    url: Address = Field(repr=False)
    every: Seconds = 30
    timeout: Seconds = 60
    max_megabytes: float = Field(default=200, gt=0, le=MAX_BYTES // 10**6)
    key_env: Text | None = Field(default=None, repr=False)  # somebody will paste the key itself here
    key_header: Text = Field(default="x-api-key", repr=False)
    companions: Annotated[list[Address], BeforeValidator(listed)] = Field(default=[], repr=False, max_length=500)
    headers: dict[str, Text] = Field(default={}, repr=False)

    @property
    def path(self) -> Path | None:
        return local_path(self.url)

    @property
    def addresses(self) -> list[str]:
        return [self.url, *self.companions]

    @field_validator("key_env", "key_header")
    @classmethod
    def _only_a_name(cls, name: str | None) -> str | None:
        if name and not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_-]*", name):
            raise ValueError("must be a bare name, such as AP_API_KEY for a variable or x-api-key for a header")
        return name

    @field_validator("headers")
    @classmethod
    def _can_be_sent(cls, headers: dict[str, str]) -> dict[str, str]:
        for name, text in headers.items():
            if not (re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", name) and text.isascii() and text.isprintable()):
                raise ValueError('must be names with one line of ASCII each, like { User-Agent = "Mozilla/5.0" }')
            if name.lower() in _OUR_HEADERS:
                raise ValueError(f"cannot set {name}, which is the daemon's to choose")
        return headers


class FeedSection(SourceSection):
    name: Text
    format: Text
    version_files: TextList = Field(default=["reports/detailxml.zip"], min_length=1)
    races: TextList = Field(default=[])
    county: Text | None = None
    patience: Seconds = 300
    fusion: bool | None = None
    columns: Columns = Columns()
    mapping: dict[str, Any] = Field(default={})

    @property
    def options(self) -> dict[str, Any]:
        """The settings that the format's reader takes."""
        modes = _json_names(self.version_files)
        # AP's race ids repeat across states, and a reply of changes may hold only one of a pair.
        qualify = not (self.path or re.search(r"(?i)[?&]statePostal=\w\w(&|$)", self.url))
        columns = self.columns.model_dump(exclude_unset=True)
        return {"qualify": qualify, "modes": modes, "columns": columns, "fusion": self.fusion, "mapping": self.mapping}

    @field_validator("mapping")
    @classmethod
    def _can_be_followed(cls, table: dict[str, Any], info: ValidationInfo) -> dict[str, Any]:
        if (name := info.data.get("format")) not in MAPPED_FORMATS:
            if table and name:
                raise ValueError("is only for the formats json and xml")
            return table
        if not table:
            raise ValueError("is missing; `forecaster init DIR --from URL` writes one to start from")
        from forecaster.inputs.settings.mapping import parse_mapping, settings_of

        parse_mapping(table, name)
        try:
            Columns.model_validate(settings_of(table))
        except ValidationError as error:
            fault = error.errors()[0]
            cause = fault.get("ctx", {}).get("error") or f"is wrong: {fault['msg'].lower()}"
            raise ValueError(f"has {fault['loc'][0]!r}, which {cause}") from None
        return table

    @field_validator("version_files")
    @classmethod
    def _all_votes_first(cls, names: list[str]) -> list[str]:
        """The reader takes the first table for all the votes, as nothing in a table says which it holds."""
        tables = (name for name in _json_names(names) if name == "ALL" or not NO_VOTE_TYPE.search(name))
        if next(tables, "ALL") != "ALL":
            raise ValueError("must list json/ALL.json before any vote type's file")
        return names

    @field_validator("format")
    @classmethod
    def _known_format(cls, name: str, info: ValidationInfo) -> str:
        formats = (info.context or {})["formats"]
        if name not in formats:
            raise ValueError(f"is not a known format; {suggestion(name, formats)}")
        return name


class PollsSection(SourceSection):
    every: Seconds = 300
    race: Text | None = None
