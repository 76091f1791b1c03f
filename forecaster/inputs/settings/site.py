"""[site], [[groups]] and [[maps]] in election.toml: the user's choices for the pages."""

import re
from collections.abc import Sequence
from typing import Annotated, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, Field, field_validator

from forecaster.election.errors import ForecasterError
from forecaster.election.group import Group
from forecaster.election.look import Atlas, Look
from forecaster.inputs.settings.section import LocalPath, Section, Text, TextList
from forecaster.matching.ids import likely_match


def _colour(text: str) -> str:
    if not re.fullmatch(r"#([0-9a-fA-F]{3}){1,2}", text):
        raise ValueError('must be a colour such as "#1a5fb4"')
    return text


Colour = Annotated[Text, AfterValidator(_colour)]


class SiteSection(Section):
    projections: Literal["public", "desk"] = "public"
    masthead: Text | None = None
    time_zone: Text | None = None
    accent: Colour | None = None
    colours: dict[str, Colour] = Field(default_factory=dict)
    templates: LocalPath | None = None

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


def read_look(site: SiteSection, groups: Sequence[GroupSection], maps: Sequence[MapSection]) -> Look:
    """Groups of one name are one group."""
    if site.templates and not site.templates.is_dir():
        raise ForecasterError(f"{site.templates}: 'templates' in [site] must name a folder, and this is none.")
    patterns: dict[str, tuple[str, ...]] = {}
    for group in groups:
        patterns[group.name] = (*patterns.get(group.name, ()), *group.races)
    return Look(
        masthead=site.masthead or "",
        zone=ZoneInfo(site.time_zone) if site.time_zone else None,
        accent=site.accent or "",
        colours=site.colours,
        templates=site.templates,
        groups=[Group(*group) for group in patterns.items()],
        atlases=[_atlas(section) for section in maps],
        projects=site.projections == "public",
    )


def _atlas(section: MapSection) -> Atlas:
    from forecaster.inputs.shapes import read_shapes  # shapely is slow to load, and most nights have no map

    return Atlas(Group("", tuple(section.races)), read_shapes(section.file, section.key))
