"""election.toml. No message repeats a value from the file that could hold a key."""

import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any, Self, TypeVar, get_args, get_origin
from urllib.parse import urlsplit

from pydantic import AfterValidator, BaseModel, Field, PrivateAttr, ValidationError, ValidationInfo, model_validator
from pydantic_core import ErrorDetails

from forecaster.election.entries import REPORTERS, REPORTERS_FORMAT
from forecaster.election.errors import ForecasterError
from forecaster.election.site_options import Watch
from forecaster.inputs.files import as_utf8, read_file
from forecaster.inputs.settings.destinations import DestinationSection
from forecaster.inputs.settings.feeds import FeedSection, PollsSection, SourceSection
from forecaster.inputs.settings.races import RaceSection
from forecaster.inputs.settings.section import LocalPath, Section, Text, WebAddress, suggestion
from forecaster.inputs.settings.site import AlertSection, GroupSection, MapSection, PublishSection, SiteSection

_Model = TypeVar("_Model", bound=BaseModel)

_ELECTION = re.compile(r"^\s*\[election].*?(?=^\s*\[|\Z)", re.MULTILINE | re.DOTALL)
POLLS_NAME = "polls"  # these two stand beside the feeds' names on pages and in the database
FOLDER_NAME = "data folder"


def _is_for_a_desk(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme != "https" or parts.path != "/":
        raise ValueError('must start with https:// and have a host name of its own, like "https://desk.example.org"')
    return url


class ElectionSection(Section):
    name: Text
    data: LocalPath | None = None
    database: LocalPath = Path("night.db")
    site: LocalPath = Path("site")
    desk: LocalPath = Path("desk")
    desk_url: Annotated[WebAddress, AfterValidator(_is_for_a_desk)] | None = None


class Config(Section):
    election: ElectionSection
    feeds: list[FeedSection] = Field(default=[])
    races: list[RaceSection] = Field(default=[])
    polls: PollsSection | None = None
    alerts: list[AlertSection] = Field(default=[])
    notify: list[DestinationSection] = Field(default=[])
    site: SiteSection = SiteSection()
    publish: PublishSection | None = None
    groups: list[GroupSection] = Field(default=[])
    maps: list[MapSection] = Field(default=[])
    aliases: dict[str, Text] = Field(default={})
    names: dict[str, Text] = Field(default={})
    _files: dict[Path, Path] = PrivateAttr(default_factory=dict)  # the file that it was read from, by its database

    @property
    def path(self) -> Path | None:
        """The file that editors' commands must name. A copy that was given another database has none."""
        return self._files.get(self.election.database)

    @property
    def watches(self) -> list[Watch]:
        return [section.watch for section in self.alerts]

    @property
    def read_feeds(self) -> dict[str, FeedSection]:
        """Every feed whose replies are parsed, by name: the config's, and then the reporters'."""
        reporters = FeedSection.model_construct(name=REPORTERS, format=REPORTERS_FORMAT, url="", fusion=False)
        return {feed.name: feed for feed in (*self.feeds, reporters)}

    @property
    def sources(self) -> dict[str, SourceSection]:
        """Everything that is fetched, by name."""
        return {feed.name: feed for feed in self.feeds} | ({POLLS_NAME: self.polls} if self.polls else {})

    @model_validator(mode="after")
    def _feeds_have_their_own_names(self) -> Self:
        names = [POLLS_NAME, FOLDER_NAME, REPORTERS]
        for number, feed in enumerate(self.feeds, 1):
            if feed.name in names:
                raise ValueError(f"the name {feed.name!r} in [[feeds]] number {number} is taken; choose another")
            names.append(feed.name)
        return self

    @model_validator(mode="after")
    def _races_name_real_feeds(self) -> Self:
        names = [feed.name for feed in self.feeds]
        for number, section in enumerate(self.races, 1):
            for name in filter(None, (section.feed, *section.sum)):
                if name not in names:
                    raise ValueError(
                        f"{name!r} in [[races]] number {number} is no feed's name; {suggestion(name, names)}"
                    )
        return self

    @model_validator(mode="after")
    def _destinations_are_distinct_and_name_real_groups(self) -> Self:
        groups = [group.name for group in self.groups]
        for number, section in enumerate(self.notify, 1):
            if section.name in (earlier.name for earlier in self.notify[: number - 1]):
                raise ValueError(f"the name {section.name!r} in [[notify]] number {number} is taken; choose another")
            for name in set(section.groups).difference(groups):
                raise ValueError(f"{name!r} in [[notify]] number {number} is no group; {suggestion(name, groups)}")
        return self

    @model_validator(mode="after")
    def _site_holds_nothing_private(self, info: ValidationInfo) -> Self:
        election = self.election
        private = {"this file": (info.context or {})["folder"], "the database": election.database}
        for what, path in (private | {"the data folder": election.data, "the desk page": election.desk}).items():
            if path and path.is_relative_to(election.site):
                raise ValueError(f"'site' in [election] would publish {what}; give the site a folder of its own")
        return self


_CAUSES = {
    "missing": "is missing",
    "string_type": "must be text in quotes",
    "path_type": "must be a path in quotes",
    "string_too_short": "is empty",
    "float_type": "must be a number, with no quotes or unit",
    "finite_number": "must be a finite number",
    "greater_than": "must be above {gt:g}",
    "greater_than_equal": "must be at least {ge:g}",
    "less_than_equal": "must be at most {le:g}",
    "int_type": "must be a whole number, with no quotes",
    "bool_type": "must be true or false, with no quotes",
    "list_type": 'must be a list in brackets, like ["one", "two"]',
    "too_short": "is empty",
    "too_long": "has more than the limit of {max_length}",
    "model_type": "must be a section of keys, with one pair of brackets around its name",
    "dict_type": "must be a section of keys, with one pair of brackets around its name",
    "value_error": "{error}",
}


def read_config(path: Path, formats: Collection[str]) -> Config:
    """Reads election.toml, with its paths made absolute. `formats` are the names that a feed's `format` may have."""
    config = _validated(Config, _read_toml(path), path.absolute().parent, formats, f"{path}:")
    config._files = {config.election.database: path.absolute()}
    return config


def read_election_section(path: Path) -> ElectionSection:
    """Reads only [election], for commands that must work while the rest of the file is being mended."""
    try:
        whole = _read_toml(path)
    except ForecasterError as error:
        section = _ELECTION.search(as_utf8(read_file(path), str(path)).decode())
        try:
            whole = tomllib.loads(section[0] if section else "?")
        except ValueError:
            raise error from None
    table = {name: section for name, section in whole.items() if name == "election"}
    return _validated(Config, table, path.absolute().parent, (), f"{path}:").election


def _read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(as_utf8(read_file(path), str(path)).decode())
    except (ValueError, RecursionError) as error:
        hint = "text needs straight quotes, and a path forward slashes"
        raise ForecasterError(f"{path} is not valid TOML: {error}; {hint}.") from None


def feed_section(folder: Path, formats: Collection[str], **settings: Any) -> FeedSection:
    """A feed that is in no file. Its paths are relative to `folder`."""
    return _validated(FeedSection, settings, folder, formats, "The feed's")


def _validated(
    model: type[_Model], table: Mapping[str, Any], folder: Path, formats: Collection[str], opening: str
) -> _Model:
    try:
        return model.model_validate(table, context={"folder": folder.resolve(), "formats": formats})
    except ValidationError as error:
        # A misspelt key is also a missing one, and the misspelling says more.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        place = _place(fault["loc"] if model is Config else fault["loc"][:1], model)
        sentence = " ".join(filter(None, [opening, place, _cause(fault, model)]))
        raise ForecasterError(sentence if sentence.endswith("?") else f"{sentence}.") from None


def _place(location: tuple[int | str, ...], model: type[BaseModel]) -> str:
    match location:
        case (section, int(index), *keys):
            named = "".join(f"{key!r} in " for key in reversed(keys) if isinstance(key, str) and "[" not in key)
            return f"{named}[[{section}]] number {index + 1}"
        case (section, key, *_):
            return f"{key!r} in [{section}]"
        case (key,):
            return f"[{key}]" if model is Config and key in Config.model_fields else repr(key)
    return ""


def _cause(fault: ErrorDetails, model: type[BaseModel]) -> str:
    names = [key for key in fault["loc"] if isinstance(key, str)]
    if fault["type"] == "list_type" and len(names) == 1 and model is Config:
        return f"must be written in double brackets, [[{names[0]}]], once for each"
    if fault["type"] != "extra_forbidden":
        cause = _CAUSES.get(fault["type"])
        return cause.format_map(fault.get("ctx", {})) if cause else f"is wrong: {fault['msg'].lower()}"
    for name in names[:-1]:
        model = next(_sections_in(model.model_fields[name].annotation))
    if not get_close_matches(names[-1], model.model_fields, cutoff=0.75):
        for home, field in Config.model_fields.items():
            if any(names[-1] in section.model_fields for section in _sections_in(field.annotation)):
                return f"belongs under {f'[[{home}]]' if get_origin(field.annotation) is list else f'[{home}]'}"
    return f"is not a known key; {suggestion(names[-1], model.model_fields)}"


def _sections_in(annotation: object) -> Iterator[type[BaseModel]]:
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        yield annotation
    for inner in get_args(annotation):
        yield from _sections_in(inner)
