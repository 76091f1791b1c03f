"""The maps of a race's counted lead and of its votes remaining."""

from collections import defaultdict
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from forecaster.desk.standing import Standing
from forecaster.election.race import Race
from forecaster.election.site_options import Outlines, SiteOptions
from forecaster.site.race.units import MOST_ROWS, UnitRow, UnitTotals

STRENGTHS = (10, 25)  # the leads, in points, at which a place's shade deepens
_LARGEST_CIRCLE = 55  # of a drawing 1,000 wide
_ALL_CIRCLES = 260  # together they cover no more than one circle of this radius
_SMALLEST_CIRCLE = 2.5
_PATTERNS = 4


class Shade(NamedTuple):
    leader: str  # empty with no votes or a tie
    strength: int


class Circle(NamedTuple):
    x: int
    y: int
    radius: float
    favours: bool  # the favourite


@dataclass(frozen=True, slots=True)
class Maps:
    width: int
    height: int
    areas: dict[Shade, list[tuple[str, UnitRow | None]]]  # path data, and what a pointer on it should tell
    patterns: dict[str, int]  # of those who lead anywhere; 0 is plain
    circles: list[Circle]  # largest first
    largest: float  # the votes left in the largest circle
    tiled: bool
    unmapped: int
    strengths: ClassVar = STRENGTHS

    def circles_for(self, favourite: bool) -> list[tuple[float, float, float]]:
        return [(x, y, radius) for x, y, radius, favours in self.circles if favours == favourite]


class Mapper:
    def __init__(self, options: SiteOptions) -> None:
        self._maps = options.maps
        self._drawn: dict[str, tuple[tuple[str, ...], Outlines | None]] = {}

    def is_for(self, race: Race) -> bool:
        return any(unit_shapes.races.holds(race) for unit_shapes in self._maps)

    def maps(self, standing: Standing, positions: UnitTotals) -> Maps | None:
        """A race's maps, from the first set of shapes that is for it and has its units."""
        race, ids = standing.race, tuple(positions.id.tolist())
        if not self._maps or len(ids) < 2:
            return None
        if race.id not in self._drawn or self._drawn[race.id][0] != ids:
            from forecaster.site.race.outlines import outlines  # shapely is slow to load, and most nights have no map

            found = (
                outlines(unit_shapes, ids, tuple(positions.name))
                for unit_shapes in self._maps
                if unit_shapes.races.holds(race)
            )
            self._drawn[race.id] = ids, next(filter(None, found), None)
        drawing = self._drawn[race.id][1]
        return _maps(standing, positions, drawing) if drawing else None


def _maps(standing: Standing, positions: UnitTotals, drawing: Outlines) -> Maps:
    mapped, count = drawing.area_of >= 0, len(drawing.paths)
    labels = np.full(count, "", object) if drawing.tiled else positions.name[mapped]
    areas = positions.summed(drawing.area_of, labels, labels)
    told = areas.rows(standing, np.arange(count)) if count <= MOST_ROWS and not drawing.tiled else [None] * count
    columns, leads = areas.leaders(standing)
    shades = defaultdict(list)
    for column, lead, path, row in zip(columns.tolist(), leads.tolist(), drawing.paths, told, strict=True):
        leader = standing.contenders[column].candidate if lead else ""
        shades[Shade(leader, sum(lead >= least for least in STRENGTHS))].append((path, row))
    left = areas.rest.sum(axis=1) * standing.is_forecast
    largest = min(_LARGEST_CIRCLE, _ALL_CIRCLES / np.sqrt(left.sum() / max(left.max(), 1) + 1))
    radii = (largest * np.sqrt(left / max(left.max(), 1))).round(1)
    circles = map(Circle, *drawing.middles.T.tolist(), radii.tolist(), (areas.likely_leads(standing) >= 0).tolist())
    return Maps(
        drawing.width,
        drawing.height,
        dict(sorted(shades.items())),
        {
            leader: min(position, _PATTERNS)
            for position, leader in enumerate(sorted({shade.leader for shade in shades} - {""}))
        },
        sorted((circle for circle in circles if circle.radius >= _SMALLEST_CIRCLE), key=lambda circle: -circle.radius),
        float(left.max()),
        drawing.tiled,
        int((~mapped & (positions.id != "")).sum()),
    )
