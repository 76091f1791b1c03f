"""The sections of election.toml about what readers get: [site], [[groups]], [[maps]], [[alerts]] and [publish]."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BeforeValidator, Field, field_validator, model_validator

from forecaster.election.errors import ForecasterError
from forecaster.election.site_options import PLAIN, Group, SiteOptions, UnitShapes, Watch, WatchedFigure
from forecaster.inputs.settings.section import LocalPath, Seconds, Section, Text, TextList, WebAddress, listed
from forecaster.matching.ids import likely_match

_PER_CENT = ("chance", "share", "counted")


def _colour(text: str) -> str:
    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", text):
        raise ValueError('must be a colour such as "#1a5fb4"')
    return text


def language_tag(text: str) -> str:
    """As HTML spells it, such as `es` or `en-GB`."""
    from babel import Locale, UnknownLocaleError

    try:
        return str(Locale.parse(text.replace("_", "-"), sep="-")).replace("_", "-")
    except (ValueError, UnknownLocaleError):
        raise ValueError(f'has {text!r}, which is not a code such as "es" or "en-GB"') from None


Colour = Annotated[Text, AfterValidator(_colour)]
Languages = Annotated[list[Annotated[Text, AfterValidator(language_tag)]], BeforeValidator(listed)]


class SiteSection(Section):
    projections: Literal["public", "desk"] = "public"
    alerts: Literal["digest", "all"] = "digest"
    url: WebAddress | None = None
    masthead: Text | None = None
    time_zone: Text | None = None
    accent: Colour | None = None
    colours: dict[str, Colour] = Field(default_factory=dict)
    templates: LocalPath | None = None
    languages: Languages = Field(default=[])
    image: Annotated[Text, Field(pattern=r"^https?://\S+$")] | None = None
    pace: Seconds | None = None
    finished: bool = False

    @field_validator("time_zone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        if name and name not in (zones := available_timezones()):
            raise ValueError(f'is not a zone such as "America/Chicago"{likely_match(name, sorted(zones))}')
        return name


class GroupSection(Section):
    name: Text
    races: TextList = Field(min_length=1)


class MapSection(Section):
    file: LocalPath
    key: Text  # the property that holds each unit's id or name
    races: TextList = Field(default=["*"], min_length=1)
    layer: Text | None = None  # of a TopoJSON file
    flip: bool = False
    only: dict[str, Text] = Field(default={})  # by property: a pattern that a feature must fit


def read_site_options(site: SiteSection, groups: Sequence[GroupSection], maps: Sequence[MapSection]) -> SiteOptions:
    """The pages' options from the config's sections. Groups of one name are one group."""
    if site.templates and not site.templates.is_dir():
        raise ForecasterError(f"{site.templates}: 'templates' in [site] must name a folder, and this is none.")
    patterns: dict[str, tuple[str, ...]] = {}
    for group in groups:
        patterns[group.name] = (*patterns.get(group.name, ()), *group.races)
    return SiteOptions(
        masthead=site.masthead or "",
        zone=ZoneInfo(site.time_zone) if site.time_zone else None,
        accent=site.accent or "",
        colours=site.colours,
        templates=site.templates,
        groups=[Group(*group) for group in patterns.items()],
        maps=[_unit_shapes(section) for section in maps],
        url=site.url or "",
        digests=site.alerts == "digest",
        projects=site.projections == "public",
        languages=tuple(dict.fromkeys(site.languages)) or PLAIN.languages,
        image=site.image or "",
        pace=site.pace or PLAIN.pace,
        is_finished=site.finished,
    )


def _unit_shapes(section: MapSection) -> UnitShapes:
    from forecaster.inputs.shapes import read_shapes  # shapely is slow to load, and most nights have no map

    return UnitShapes(
        Group("", tuple(section.races)),
        read_shapes(section.file, section.key, section.layer, section.flip, section.only),
    )


class AlertSection(Section):
    when: WatchedFigure
    above: float | None = None
    below: float | None = None
    races: TextList = Field(default=["*"], min_length=1)
    candidate: Text | None = None
    after: float = Field(default=5, ge=0, le=100)

    @model_validator(mode="after")
    def _can_fire(self) -> Self:
        bars = [bar for bar in (self.above, self.below) if bar is not None]
        if len(bars) != 1:
            raise ValueError("needs one of 'above' and 'below'")
        if self.when in _PER_CENT and not 1 <= bars[0] < 100:
            raise ValueError(f"needs its {self.when} in per cent, from 1 to under 100, such as 90 and not 0.9")
        return self

    @property
    def watch(self) -> Watch:
        bar = self.above or self.below or 0.0
        after = 0 if self.when == "counted" else self.after
        return Watch(Group("", tuple(self.races)), self.when, self.above is not None, bar, self.candidate or "", after)


class PublishSection(Section):
    command: list[str] = Field(min_length=1)  # the program and its arguments; never one text, as no shell splits it
    folder: LocalPath = Path()  # to run it in
    every: Seconds = 2  # at least, from one start to the next
    timeout: Seconds = 120
