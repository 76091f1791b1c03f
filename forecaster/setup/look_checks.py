"""Tries the user's templates, groups, maps and colours on tonight's races."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from heapq import nlargest

from forecaster.desk.editorial import for_readers
from forecaster.election.race import Race
from forecaster.election.site_options import SiteOptions
from forecaster.matching.names import party_key
from forecaster.setup.preview import Preview
from forecaster.setup.wording import some
from forecaster.site import theme
from forecaster.site.pages import Pages, SiteState

_RACES_TRIED = 20


def template_faults(options: SiteOptions, preview: Preview) -> list[str]:
    """Draws the site in memory, for the races with the most votes."""
    forecast, details, checks, _ = preview.engine.result(datetime.now(UTC))
    races = dict(nlargest(_RACES_TRIED, forecast.races.items(), key=lambda pair: pair[1].counted))
    forecast = for_readers(replace(forecast, races=races), options.projects)
    pages, log = Pages("", "", options), logging.getLogger(theme.__name__)
    log.disabled = True  # the report tells of each
    try:
        for file in pages.files(SiteState(forecast, details, awaited=checks.awaited[:1])):
            file.draw()
    finally:
        log.disabled = False
    return list({text.partition(": ")[0]: text for own in pages.themes for text in own.failures.values()}.values())


def unmatched_looks(options: SiteOptions, preview: Preview, races: Sequence[Race]) -> Iterator[str]:
    if empty := [group.name for group in options.groups if not any(map(group.holds, races))]:
        yield f"No race is in the group {some(empty)}, so the board leaves it out; mend its races in [[groups]]."
    ballots = preview.engine.screen.ballots().values()
    named = {party_key(text) for ballot in ballots for candidate in ballot for text in candidate}
    if ballots and (unused := [name for name in options.colours if party_key(name) not in named]):
        yield f"No party or candidate is {some(unused)}, so that colour is not used; mend `colours` in [site]."
    for number, unit_shapes in enumerate(options.maps, 1):
        from forecaster.site.race.outlines import outlines  # shapely is slow to load, and most nights have no map

        held = [race for race in races if unit_shapes.races.holds(race)]
        places = [units for race in held if (units := preview.election.units.get(race.id)) and len(units.id) > 1]
        if not held:
            yield f"[[maps]] number {number} is for no race; mend its races."
        elif places and not any(outlines(unit_shapes, tuple(units.id), tuple(units.name)) for units in places):
            sample = f"its key gives {some(list(unit_shapes.shapes), 2)}, and the feed {some(places[0].id.tolist(), 2)}"
            yield f"[[maps]] number {number} would draw no map: {sample}."
