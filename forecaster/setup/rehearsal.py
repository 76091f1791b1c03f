"""Plays made-up votes on a config's own races and pages, apart from its database, its site and its [publish]."""

import shlex
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.election.errors import ForecasterError
from forecaster.election.report import Counts, Report
from forecaster.feeds.formats import FORMATS
from forecaster.ingest.input_versions import parse_inputs, read_local_files, tables_but_polls
from forecaster.inputs.config import Config, read_config
from forecaster.inputs.writing import write_counts
from forecaster.model.arrays.reporting_units import ReportingUnits
from forecaster.recordings.export import write_election
from forecaster.recordings.replay import Showing, replay_night
from forecaster.setup.preview import preview_of, readings_of, try_feeds, with_fetched_polls
from forecaster.setup.wording import tell
from forecaster.site.files import replacing

_LOOK = ("site", "groups", "maps", "alerts")  # the sections of the config that a rehearsal keeps
_STEPS, _STEP = 60, timedelta(minutes=5)
_BATCHES = 3  # in which each place and mode is counted
_USUAL_SIZE, _USUAL_TURNOUT = 1000, 0.5  # for a place with no baseline
_MODE_SIZE = {"provisional": 0.02}  # against any other mode
_SWING, _NOISE = 0.08, 0.05  # standard deviations of a candidate's log share: in the race, and in each cell


def play_rehearsal(
    path: Path, speed: float | None, port: int, keep: Path | None, linger: bool, desk_port: int | None = None
) -> None:
    config = read_config(path, FORMATS)
    if keep and keep.resolve().is_relative_to(config.election.site):
        raise ForecasterError(f"{keep} is in the public site; keep the rehearsal's made-up votes somewhere else.")
    with TemporaryDirectory(prefix="forecaster-") as scratch:
        night, folder = Path(scratch, "night"), keep or Path(scratch, "rehearsal")

        def announce(address: str) -> None:
            own_config = shlex.quote(str(folder / "election.toml"))
            print(f"The rehearsal is at {address} and its desk page is {folder / 'desk' / 'index.html'}")
            print(f"Editors can practise on it: forecaster call {own_config} RACE CANDIDATE", flush=True)

        _write_night(config, night)
        options = {block: getattr(config, block) for block in _LOOK}
        showing = Showing(config.election.name, "Rehearsal", announce, linger, speed, port, folder, options, desk_port)
        replay_night(night, showing)


def _write_night(config: Config, night: Path) -> None:
    """Writes a night folder of made-up votes on the feeds' races, candidates and units, with none of their calls."""
    trials, files = try_feeds(config), read_local_files(config)
    tell(f"{trial.problem} Its races are not rehearsed." for trial in trials if trial.problem)
    given = with_fetched_polls(config.polls, files) if config.polls else parse_inputs(files)
    preview = preview_of(config, readings_of(trials), given)
    if not preview.engine.screen.ballots():
        raise ForecasterError("No feed lists a race with its candidates yet, so there is nothing to rehearse.")
    races = {race.id: replace(race, calls=()) for race in preview.overrides.races.values()}
    write_election(night, tables_but_polls(files), replace(preview.overrides, races=races), list(given.polls))
    closes = filter(None, (race.polls_close for race in preview.election.races.values()))
    first_close, random = min(closes, default=datetime.now(UTC).replace(microsecond=0)), np.random.default_rng()
    reports = (
        made_up_reports(race_units, preview.election.race(race_units.race).polls_close or first_close, random)
        for race_units in preview.engine.screen.tally({}).index.races
    )
    with replacing(night / "counts.csv") as file:
        write_counts(chain.from_iterable(reports), file)


def made_up_reports(race_units: ReportingUnits, polls_close: datetime, random: np.random.Generator) -> Iterator[Report]:
    """A race's made-up count: zeros as the polls close, then the cells that change at each step of five hours."""
    cells = np.flatnonzero(~race_units.cell_unplaced)
    votes = random.multinomial(_sizes(race_units, cells, random), _shares(race_units, cells, random))
    arrivals = random.integers(1, _STEPS + 1, (len(cells), _BATCHES))
    units, modes = np.array(race_units.unit_id, object)[race_units.cell_unit[cells]], race_units.cell_mode[cells]
    names, parties = (np.array(column, object) for column in zip(*race_units.ballot, strict=True))
    for step in (0, *np.unique(arrivals).tolist()):
        changed = np.flatnonzero((arrivals == step).any(axis=1) | (step == 0))
        cell, candidate = changed.repeat(len(names)), np.tile(np.arange(len(names)), len(changed))
        batches = (arrivals[cell] <= step).sum(axis=1)
        counts = Counts.of(
            race=race_units.race,
            unit=units[cell],
            mode=modes[cell],
            candidate=names[candidate],
            party=parties[candidate],
            votes=votes[cell, candidate] * batches // _BATCHES,
            status=np.where(batches == _BATCHES, "complete", ""),
        )
        yield Report(polls_close + step * _STEP, counts)


def _sizes(race_units: ReportingUnits, cells: Ints, random: np.random.Generator) -> Ints:
    reference, unit = race_units.reference, race_units.cell_unit[cells]
    row = race_units.unit_known[unit]
    size = np.where(np.isnan(reference.size), _USUAL_TURNOUT * reference.electorate, reference.size)[row]
    past = race_units.cell_baseline[cells].sum(axis=1)
    usual = np.array([_MODE_SIZE.get(mode, 1) for mode in race_units.cell_mode[cells]])
    weight = np.where(np.bincount(unit, past)[unit] > 0, past, usual)
    part = weight / np.bincount(unit, weight)[unit]
    sizes: Ints = (np.nan_to_num(size, nan=_USUAL_SIZE) * part * random.lognormal(0, _NOISE, len(cells))).astype(int)
    return sizes


def _shares(race_units: ReportingUnits, cells: Ints, random: np.random.Generator) -> Floats:
    """(cells, candidates). Where the baseline knows some parties, the others are taken to be minor."""
    own, whole = (
        race_units.cell_baseline[cells],
        race_units.reference.baseline[""][race_units.unit_known[race_units.cell_unit[cells]]],
    )
    past = np.where(own.any(axis=1, keepdims=True), own, whole)
    odds = np.column_stack([np.zeros(len(cells)) if party is None else past[:, party] for party in race_units.party_of])
    odds += 0.01 * odds.sum(axis=1, keepdims=True) + 1
    odds *= random.lognormal(0, _SWING, len(race_units.ballot)) * random.lognormal(0, _NOISE, odds.shape)
    shares: Floats = odds / odds.sum(axis=1, keepdims=True)
    return shares
