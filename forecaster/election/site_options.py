"""The user's own choices for the pages and the alerts."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from zoneinfo import ZoneInfo

from forecaster.election.arrays import Ints
from forecaster.election.race import Race

WatchedFigure = Literal["chance", "lead", "share", "counted_lead", "counted", "votes_left"]


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    patterns: tuple[str, ...]  # ids, names or chambers in any case, where * stands for anything

    def holds(self, race: Race) -> bool:
        return matches(self.patterns, (race.id, race.name, race.chamber))


def matches(patterns: Iterable[str], names: Iterable[str]) -> bool:
    folded = [name.casefold() for name in names if name]
    return any(fnmatchcase(name, pattern.casefold().replace("[", "[[]")) for pattern in patterns for name in folded)


@dataclass(frozen=True, slots=True)
class Watch:
    races: Group
    figure: WatchedFigure
    above: bool  # or else below
    bar: float  # in per cent, points or votes
    candidate: str = ""  # a name or a party; if empty, the favourite or, for the counted lead, the leader
    after: float = 0.0  # the per cent counted before which it stays quiet

    @property
    def key(self) -> str:
        """Names the watch in stored alerts, alike across restarts and wherever it stands in the config."""
        return f"{self.figure} {'above' if self.above else 'below'} {self.bar:g} {self.candidate.casefold()}".strip()


if TYPE_CHECKING:
    from shapely import Geometry


@dataclass(frozen=True, slots=True, eq=False)
class UnitShapes:
    """The shapes of some races' units."""

    races: Group
    shapes: Mapping[str, "Geometry"]  # by a unit's id or name


@dataclass(frozen=True, slots=True, eq=False)
class Outlines:
    """One race's units, ready to draw. An area is a unit, or a tile that gathers several."""

    width: int
    height: int
    paths: list[str]  # SVG path data, one an area
    middles: Ints  # (areas, 2)
    area_of: Ints  # each unit's area, or -1 if it has no shape
    tiled: bool


@dataclass(frozen=True, slots=True, eq=False)
class SiteOptions:
    masthead: str = ""  # the newsroom's name
    zone: ZoneInfo | None = None  # None: each reader's own
    accent: str = ""
    colours: Mapping[str, str] = field(default_factory=dict)  # by a party's or a candidate's name
    templates: Path | None = None  # a folder whose files stand in for ours
    groups: Sequence[Group] = ()
    maps: Sequence[UnitShapes] = ()
    url: str = ""  # where readers find the site, with a slash at the end
    digests: bool = True  # alerts of races that are neither featured nor close are gathered into one
    projects: bool = True  # False keeps the model's projections, and odds before polls close, on the desk page
    languages: Sequence[str] = ("en",)  # the first is at the top of the site, and each other in a folder
    image: str = ""  # the address of a picture for link previews
    pace: float = 1  # seconds between new copies of the site, as far as the daemon knows
    is_finished: bool = False


PLAIN = SiteOptions()
