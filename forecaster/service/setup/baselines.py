"""Turns an earlier election's results into baseline.csv and units.csv for tonight's races."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from forecaster.election.description import Place
from forecaster.election.errors import ForecasterError
from forecaster.election.group import matches
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import Config, read_config
from forecaster.inputs.settings.feeds import FeedSection
from forecaster.matching.ids import likely_match
from forecaster.service.intake.inputs import parse_inputs, read_local_files
from forecaster.service.setup.anchors import Anchor, anchors_of
from forecaster.service.setup.baseline_report import report
from forecaster.service.setup.choosing import Choice, Chooser
from forecaster.service.setup.contests import Contest, contests_of
from forecaster.service.setup.data_files import Rows, save_tables
from forecaster.service.setup.districts import Lineage
from forecaster.service.setup.earlier import read_earlier, read_leans
from forecaster.service.setup.preview import preview_of
from forecaster.service.setup.survey import Visit, readings_of, visit_feeds
from forecaster.service.setup.wording import from_here, some


def write_baseline(
    path: Path,
    source: FeedSection | None,
    table: Path | None,
    contests: Sequence[str],
    races: Sequence[str],
    replacing: bool,
) -> Iterator[str]:
    """`contests` and `races` are patterns that narrow the earlier election and tonight's. Yields the report."""
    config = read_config(path, FORMATS)
    if not config.election.data:
        raise ForecasterError(f'{path} names no data folder; add data = "data" under [election].')
    earlier, left_out = read_earlier(source) if source else ([], [])
    offered = _named(earlier, contests, "contest of the earlier election")
    visits = visit_feeds(config)
    yield from (*left_out, *(f"{visit.problem} Its units are not matched." for visit in visits if visit.problem))
    tonight = _tonight(config, visits) or [Contest(past.race) for past in earlier]
    wanted = _named(tonight, races, "race of tonight's")
    leans, left_out = read_leans(table, tonight) if table else ({}, [])
    yield from left_out
    lineage = Lineage(offered, tonight)
    chooser = Chooser(offered, tonight, lineage, told=bool(contests))
    # A race's part of a unit depends on the other districts, whether or not they are wanted.
    chosen = {race: choice for race in tonight if (choice := chooser.choose(race))}
    found = anchors_of(chosen, earlier, tonight, lineage, leans)
    if not (anchors := {race: found[race] for race in wanted if race in found}):
        raise ForecasterError(f"No contest fits any of tonight's races, so nothing was written{_why(wanted, earlier)}.")
    for past in earlier:  # the config may lend a contest to races by name
        if any(section.baseline == past.race.id for section in config.races):
            lent = Contest(past.race, past.places)
            choice = Chooser([past], [lent], Lineage([], []), told=True).choose(lent)
            anchors |= {lent: Anchor.of(choice)} if choice else {}
    baseline = {race.race.id: list(anchor.rows()) for race, anchor in anchors.items()}
    units = {race.race.id: list(_unit_rows(race, own.choice, own.parts)) for race, own in anchors.items() if own.choice}
    saved = list(save_tables(from_here(config.election.data), baseline, units, replacing))
    yield from report(wanted, anchors)
    yield from saved
    yield f"Next: forecaster check {path}"


def _why(wanted: list[Contest], earlier: list[Contest]) -> str:
    if not (wanted and earlier):
        return ""
    listed, known = (
        some([place.name or unit for unit, place in side[0].places.items()]) or "none" for side in (wanted, earlier)
    )
    return f": tonight's units are {listed}, and the earlier ones {known}; if those agree, use --contest"


def _tonight(config: Config, visits: list[Visit]) -> list[Contest]:
    """As the daemon would name them, with only the feeds' units, and each slice's county even if it is whole."""
    readings = readings_of(visits)
    preview = preview_of(config, readings, replace(parse_inputs(read_local_files(config)), units={}, baselines={}))
    election = preview.election
    counties = {race.id: race.slice_of for reading in readings.values() for race in reading.races}
    races = [replace(race, slice_of=race.slice_of or counties.get(race.id, "")) for race in election.races.values()]
    return list(contests_of(races, election.units, (report.counts for report in preview.reports)).values())


def _named(contests: list[Contest], patterns: Sequence[str], what: str) -> list[Contest]:
    for pattern in patterns:
        if not any(matches([pattern], (one.race.id, one.race.name)) for one in contests):
            names = [one.race.name for one in contests]
            raise ForecasterError(
                f"No {what} is {pattern!r}{likely_match(pattern, names)}; there are {some(names, 12)}."
            )
    return [one for one in contests if not patterns or matches(patterns, (one.race.id, one.race.name))]


def _unit_rows(race: Contest, choice: Choice, divided: Collection[str]) -> Rows:
    """The earlier electorate serves only where tonight's feed gives none."""
    voters: dict[str, float] = defaultdict(float)
    for unit, place in choice.past.places.items():
        voters[choice.fit.into.get(unit, "")] += place.electorate or float("nan")
    earlier = {unit: choice.past.places.get(unit, Place()) for unit in choice.fit.into.values() if unit}
    for unit, place in sorted((race.places or earlier).items()):
        stale = voters[unit] > 0 and unit not in divided and not (race.places and place.electorate)
        yield {"unit": unit, "name": place.name, "group": place.group, "electorate": int(voters[unit]) if stale else ""}
