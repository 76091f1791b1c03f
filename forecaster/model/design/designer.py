"""Keeps the design level with the layout."""

from collections.abc import Container

from forecaster.model.arrays.places import Places
from forecaster.model.arrays.sections import Sections
from forecaster.model.design.design import Design
from forecaster.model.design.features import RaceFeatures


class Designer:
    """A race keeps its features when a feed only lists a unit that the inputs had foretold."""

    def __init__(self) -> None:
        self._kept: dict[str, tuple[Places, RaceFeatures]] = {}
        self._last: tuple[Sections, Design] | None = None
        self._apart: tuple[Sections, Design] | None = None

    def design(self, sections: Sections) -> Design:
        if self._last is None or self._last[0] is not sections:
            self._kept = {race.race: (race, self._features(race)) for race in sections.night.places}
            self._last = sections, Design.of(sections, [features for _, features in self._kept.values()])
        return self._last[1]

    def apart(self, races: Container[str]) -> tuple[Sections, Design]:
        """Some of the last design's races, as a night of their own."""
        places = [race for race, _ in self._kept.values() if race.race in races]
        for known in (self._last, self._apart):
            if known and known[0].night.places == places:
                return known
        sections = Sections.of(places)
        self._apart = sections, Design.of(sections, list(map(self._features, places)))
        return self._apart

    def _features(self, race: Places) -> RaceFeatures:
        kept = self._kept.get(race.race)
        return kept[1] if kept and race.has_cells_of(kept[0]) else RaceFeatures.of(race)
