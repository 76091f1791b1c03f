"""Turns an earlier election's results into baseline.csv and units.csv for tonight's races, and reports on them."""

import itertools
import shutil
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from forecaster.election.errors import ForecasterError
from forecaster.election.metadata import UnitInfo
from forecaster.election.race import is_candidate
from forecaster.election.site_options import matches
from forecaster.feeds.formats import FORMATS
from forecaster.ingest.input_versions import parse_inputs, read_local_files
from forecaster.inputs.config import Config, read_config
from forecaster.inputs.files import read_file
from forecaster.inputs.night import find_table
from forecaster.inputs.past_results import BASELINE_COLUMNS
from forecaster.inputs.races import UNIT_COLUMNS
from forecaster.inputs.settings.feeds import MAPPED_FORMATS, FeedSection
from forecaster.inputs.tables.reader import Spellings, read_table
from forecaster.inputs.writing import write_rows
from forecaster.matching.ids import likely_match
from forecaster.setup.baseline.choosing import Choice, Chooser, matched_parties
from forecaster.setup.baseline.contests import Contest, contests_of
from forecaster.setup.baseline.districts import EarlierDistricts
from forecaster.setup.baseline.earlier import read_earlier, read_leans
from forecaster.setup.baseline.race_baselines import RaceBaseline, Row, baselines_of
from forecaster.setup.preview import FeedTrial, preview_of, readings_of, try_feeds
from forecaster.setup.wording import from_here, some
from forecaster.site.files import replacing
from forecaster.text import count_of, first_few

_ALL_LISTED = 10  # races; past this, only a few of those with a gap get a line
_FEW = 4
_FEW_PARTIES = "Fewer than two parties match, so the baseline tells little but how large each unit is."
ByRace = Mapping[str, Sequence[Row]]


def write_baseline(
    path: Path,
    source: FeedSection | None,
    table: Path | None,
    contests: Sequence[str],
    races: Sequence[str],
    replacing: bool,
) -> Iterator[str]:
    """Writes the tables, and yields the report. `contests` and `races` narrow the earlier election and tonight's."""
    config = read_config(path, FORMATS)
    if not config.election.data:
        raise ForecasterError(f'{path} names no data folder; add data = "data" under [election].')
    if source and source.format in MAPPED_FORMATS:  # the publisher's last election is laid out like tonight's
        mappings = (feed.mapping for feed in config.feeds if feed.format == source.format)
        source = source.model_copy(update={"mapping": next(mappings, {})})
    earlier, left_out = read_earlier(source) if source else ([], [])
    offered = _named(earlier, contests, "contest of the earlier election")
    trials = try_feeds(config)
    yield from (*left_out, *(f"{trial.problem} Its units are not matched." for trial in trials if trial.problem))
    tonight = _tonight(config, trials) or [Contest(past.race) for past in earlier]
    wanted = _named(tonight, races, "race of tonight's")
    leans, left_out = read_leans(table, tonight) if table else ({}, [])
    yield from left_out
    districts = EarlierDistricts(offered, tonight)
    chooser = Chooser(offered, tonight, districts, told=bool(contests))
    # A race's part of a unit depends on the other districts, whether or not they are wanted.
    chosen = {race: choice for race in tonight if (choice := chooser.choose(race))}
    found = baselines_of(chosen, earlier, tonight, districts, leans)
    if not (baselines := {race: found[race] for race in wanted if race in found}):
        raise ForecasterError(f"No contest fits any of tonight's races, so nothing was written{_why(wanted, earlier)}.")
    for past in earlier:  # the config may lend a contest to races by name
        if any(section.baseline == past.race.id for section in config.races):
            lent = Contest(past.race, past.places)
            choice = Chooser([past], [lent], EarlierDistricts([], []), told=True).choose(lent)
            baselines |= {lent: RaceBaseline.of(choice)} if choice else {}
    baseline = {race.race.id: list(own.rows()) for race, own in baselines.items()}
    units = {
        race.race.id: list(_unit_rows(race, own.choice, own.parts)) for race, own in baselines.items() if own.choice
    }
    saved = list(save_tables(from_here(config.election.data), baseline, units, replacing))
    yield from report(wanted, baselines)
    yield from saved
    yield f"Next: forecaster check {path}"


def _why(wanted: list[Contest], earlier: list[Contest]) -> str:
    if not (wanted and earlier):
        return ""
    listed, known = (
        some([place.name or unit for unit, place in side[0].places.items()]) or "none" for side in (wanted, earlier)
    )
    return f": tonight's units are {listed}, and the earlier ones {known}; if those agree, use --contest"


def _tonight(config: Config, trials: list[FeedTrial]) -> list[Contest]:
    """Tonight's races as the daemon would name them, with only the feeds' units, and each slice's county."""
    readings = readings_of(trials)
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


def _unit_rows(race: Contest, choice: Choice, divided: Collection[str]) -> Iterator[Row]:
    """A race's rows of units.csv. The earlier electorate serves only where tonight's feed gives none."""
    voters: dict[str, float] = defaultdict(float)
    for unit, place in choice.past.places.items():
        voters[choice.fit.into.get(unit, "")] += place.electorate or float("nan")
    earlier = {unit: choice.past.places.get(unit, UnitInfo()) for unit in choice.fit.into.values() if unit}
    for unit, place in sorted((race.places or earlier).items()):
        stale = voters[unit] > 0 and unit not in divided and not (race.places and place.electorate)
        yield {"unit": unit, "name": place.name, "group": place.group, "electorate": int(voters[unit]) if stale else ""}


def report(wanted: Sequence[Contest], baselines: Mapping[Contest, RaceBaseline]) -> Iterator[str]:
    served = {race: baselines[race] for race in wanted if race in baselines}
    chosen = {race: baseline.choice for race, baseline in served.items() if baseline.choice}
    gaps = {race: _gaps(race, choice) for race, choice in chosen.items()}
    listed = list(chosen)
    if len(chosen) > _ALL_LISTED:
        uses = Counter("their own earlier contest" if c.is_own else repr(c.past.race.name) for c in chosen.values())
        yield from (f"{count_of(count, 'race')} <- {contest}" for contest, count in uses.most_common(_FEW))
        if rest := sum(count for _, count in uses.most_common()[_FEW:]):
            yield f"{count_of(rest, 'race')} <- other contests"
        sizes_only = sum(_FEW_PARTIES in own for own in gaps.values())
        yield f"In all, {_units(chosen)}. In {count_of(sizes_only, 'race')} it tells little but the units' sizes."
        listed = [race for race in chosen if set(gaps[race]) - {_FEW_PARTIES}]
    for race in listed if len(chosen) <= _ALL_LISTED else listed[:_FEW]:
        past, into = chosen[race].past, chosen[race].fit.into
        used = f"{sum(past.sizes.get(unit, 0) for unit in into):,} of the {count_of(past.votes, 'earlier vote')}"
        yield f"{race.race.name} <- {past.race.name}: {_units({race: chosen[race]})}, with {used}."
        yield from (f"  {gap}" for gap in gaps[race])
    if len(chosen) > _ALL_LISTED and listed[_FEW:]:
        yield f"And {count_of(len(listed) - _FEW, 'more race')} with units that do not match; see one with --race."
    if divided := sum(bool(baseline.parts) for baseline in served.values()):
        yield f"Units that districts divide are scaled down in {count_of(divided, 'race')}, and marked as guesses."
    for source, count in Counter(baseline.lean_from for baseline in served.values() if baseline.lean_from).items():
        yield f"The lean of {count_of(count, 'race')} comes from {source}."
    if left := [race.race.name for race in wanted if race not in baselines]:
        yield f"No contest fits {count_of(len(left), 'race')}: {some(left, 2)}."
        yield "  Add another file, or a table with --leans, or choose a contest with --race and --contest."


def _units(chosen: Mapping[Contest, Choice]) -> str:
    matched = sum(len(race.places.keys() & choice.fit.into.values()) for race, choice in chosen.items())
    return f"{matched:,} of {count_of(sum(len(race.places) for race in chosen), 'unit')} matched"


def _gaps(race: Contest, choice: Choice) -> list[str]:
    past, into = choice.past, choice.fit.into
    missing = sorted(race.places.keys() - into.values())
    spare = [place.name or unit for unit, place in past.places.items() if unit not in into]
    gaps = []
    if not race.places and any(into.values()):
        gaps.append("The feed lists no units yet, so the earlier ones are written as they are.")
    elif race.places and not choice.fit.covered:
        gaps.append("The earlier units are other than tonight's, so only their total is written.")
    elif missing:
        names = [race.places[unit].name or unit for unit in missing]
        hinted = first_few(names, 5, lambda name: f"'{name}'{likely_match(name, spare)}")
        gaps.append(f"No baseline for {hinted}.")
    if spare and race.places and (missing or choice.is_own) and choice.fit.covered:
        gaps.append(f"Earlier units left out: {some(spare)}.")
    if sum(is_candidate(name) for name, _ in race.ballot) > 1 and matched_parties(choice, race) < 2:
        gaps.append(_FEW_PARTIES)
    return gaps


def save_tables(folder: Path, baseline: ByRace, units: ByRace, replace: bool) -> Iterator[str]:
    """Adds races to both tables. Other races' rows stay, and so does a race's list of units unless it is replaced."""
    folder.mkdir(parents=True, exist_ok=True)
    old_baseline, old_units = _rows(folder, "baseline", BASELINE_COLUMNS), _rows(folder, "units", UNIT_COLUMNS)
    baseline, units = ({race: _as_text(race, own) for race, own in new.items() if own} for new in (baseline, units))
    if not replace:
        if changed := [race for race, rows in baseline.items() if old_baseline.get(race, rows) != rows]:
            fix = "add --replace, which keeps a copy, or choose other races with --race"
            raise ForecasterError(f"{folder / 'baseline.csv'} already has other rows for {some(changed)}; {fix}.")
        if kept := [race for race, rows in units.items() if old_units.get(race, rows) != rows]:
            yield f"Left your units of {some(kept)} as they are."
        units = {race: rows for race, rows in units.items() if race not in old_units}
    yield from _save(folder / "baseline.csv", old_baseline, baseline)
    yield from _save(folder / "units.csv", old_units, units)


def _as_text(race: str, rows: Sequence[Row]) -> list[Row]:
    return [{"race": race} | {key: str(value) for key, value in row.items() if value != ""} for row in rows]


def _rows(folder: Path, name: str, columns: Spellings) -> dict[str, list[Row]]:
    path = find_table(folder, name)
    if not path:
        return {}
    if path.name != f"{name}.csv":
        raise ForecasterError(f"{path} cannot be added to; save it as {name}.csv, or move it out of the folder.")
    table = read_table(read_file(path), str(path), columns, ("race",))
    headers = [*table.positions, *(table.headers[place] for place in table.unnamed())]
    by_race: dict[str, list[Row]] = {}
    keys: list[str | int] = [*table.positions, *table.unnamed()]
    for cells in zip(*(table.texts(key).tolist() for key in keys), strict=True):
        by_race.setdefault(cells[0], []).append({key: cell for key, cell in zip(headers, cells, strict=True) if cell})
    return by_race


def _save(path: Path, old: ByRace, new: ByRace) -> Iterator[str]:
    if all(old.get(race) == rows for race, rows in new.items()):
        return
    if path.exists():
        copy = next(copy for number in itertools.count(1) if not (copy := Path(f"{path}.{number}.bak")).exists())
        shutil.copyfile(path, copy)
        yield f"Kept the old file as {copy}."
    rows = [row for own in {**old, **new}.values() for row in own]
    first = ("race", "unit", "mode", "party", "votes") if path.stem == "baseline" else UNIT_COLUMNS
    header = list(dict.fromkeys([*first, *(key for row in rows for key in row)]))
    with replacing(path) as file:
        write_rows(header, ([row.get(key, "") for key in header] for row in rows), file)
    yield f"Wrote {path}: {count_of(len(rows), 'row')}."
