"""Tries the user's templates, groups, maps and colours on tonight's races."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path

from forecaster.election.race import Race
from forecaster.election.site_options import SiteOptions
from forecaster.matching.names import party_key
from forecaster.resources import resource_folder
from forecaster.setup.preview import Preview
from forecaster.setup.wording import some
from forecaster.site.files import card_file, map_card_file, places_file, race_file
from forecaster.site.pages import Pages, SiteState
from forecaster.site.theme import template_files

_RACES_TRIED = 20


def template_faults(options: SiteOptions, preview: Preview) -> list[str]:
    """Draws the site in memory, but of races' own pages only those with the most votes."""
    forecast, _, checks, _ = result = preview.engine.result(datetime.now(UTC))
    by_votes = sorted(forecast.races, key=lambda race: -forecast.races[race].counted)
    untried = [*by_votes[_RACES_TRIED:], *(race.id for race in checks.awaited[1:])]
    skipped = {name(race) for race in untried for name in (race_file, card_file, map_card_file, places_file)}
    pages = Pages("", "", options)
    for file in pages.files(SiteState(*result.for_readers(options.projects), awaited=checks.awaited)):
        if file.name.rpartition("/")[2] not in skipped:
            file.draw()
    return pages.failures


def _unused_templates(folder: Path) -> list[str]:
    texts = {path: path.read_text(errors="replace") for path in template_files(folder) if path.suffix == ".j2"}
    names = (path.relative_to(folder).as_posix() for path in texts)
    ours = resource_folder("templates")
    return [name for name in names if not (ours / name).exists() and not any(name in text for text in texts.values())]


def unmatched_looks(options: SiteOptions, preview: Preview, races: Sequence[Race]) -> Iterator[str]:
    if options.templates and (unused := _unused_templates(options.templates)):
        yield f"We have no template {some(unused)}, and none of yours names it, so it is not used."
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
