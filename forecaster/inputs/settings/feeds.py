"""The sections of election.toml that name something to fetch."""

import re
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator

from forecaster.inputs.files import MAX_BYTES
from forecaster.inputs.settings.columns import Columns
from forecaster.inputs.settings.section import Seconds, Section, Text, TextList, beside_config, listed

NO_VOTE_TYPE = re.compile(r"(?i)(\bALL|summary|\bsum|settings)$")  # the names of Clarity's other JSON files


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


def suggestion(word: str, choices: Collection[str]) -> str:
    likely = get_close_matches(word.lower(), choices, n=1)
    return f"did you mean {likely[0]!r}?" if likely else f"the choices are {', '.join(sorted(choices))}"


def _json_names(version_files: list[str]) -> list[str]:
    return [file.stem for file in map(Path, version_files) if file.parent.name == "json"]


class SourceSection(Section):
    url: Address = Field(repr=False)
    every: Seconds = 30
    timeout: Seconds = 60
    max_megabytes: float = Field(default=200, gt=0, le=MAX_BYTES // 10**6)
    key_env: Text | None = Field(default=None, repr=False)  # somebody will paste the key itself here
    key_header: Text = Field(default="x-api-key", repr=False)
    companions: Annotated[list[Address], BeforeValidator(listed)] = Field(default=[], repr=False)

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


class FeedSection(SourceSection):
    name: Text
    format: Text
    version_files: TextList = Field(default=["reports/detailxml.zip"], min_length=1)
    races: TextList = Field(default=[])
    county: Text | None = None
    patience: Seconds = 300
    fusion: bool | None = None
    columns: Columns = Columns()

    @property
    def options(self) -> dict[str, Any]:
        """For the format's reader."""
        modes = _json_names(self.version_files)
        # AP's race ids repeat across states, and a reply of changes may hold only one of a pair.
        qualify = not (self.path or re.search(r"(?i)[?&]statePostal=\w\w(&|$)", self.url))
        columns = self.columns.model_dump(exclude_unset=True)
        return {"qualify": qualify, "modes": modes, "columns": columns, "fusion": self.fusion}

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
