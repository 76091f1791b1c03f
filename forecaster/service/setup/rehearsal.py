"""Plays made-up votes on a config's own races and pages, apart from its database, its site and its [publish]."""

import shlex
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import Config, read_config
from forecaster.inputs.writing import write_counts
from forecaster.service.folders import write_election
from forecaster.service.intake.inputs import parse_inputs, read_local_files, tables_but_polls
from forecaster.service.recordings.replay import Showing, replay_night
from forecaster.service.setup.made_up_votes import made_up_reports
from forecaster.service.setup.preview import preview_of
from forecaster.service.setup.survey import readings_of, visit_feeds, with_fetched_polls
from forecaster.service.setup.wording import tell
from forecaster.site.files import replacing

_LOOK = ("site", "groups", "maps", "alerts")  # the sections of the config that a rehearsal keeps


def play_rehearsal(path: Path, speed: float | None, port: int, keep: Path | None, linger: bool) -> None:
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
        look = {section: getattr(config, section) for section in _LOOK}
        replay_night(night, Showing(config.election.name, "Rehearsal", announce, linger, speed, port, folder, look))


def _write_night(config: Config, night: Path) -> None:
    """The feeds give the races, candidates and places. Their votes and calls are not used."""
    visits, files = visit_feeds(config), read_local_files(config)
    tell(f"{visit.problem} Its races are not rehearsed." for visit in visits if visit.problem)
    given = with_fetched_polls(config.polls, files) if config.polls else parse_inputs(files)
    preview = preview_of(config, readings_of(visits), given)
    if not preview.engine.screen.ballots():
        raise ForecasterError("No feed lists a race with its candidates yet, so there is nothing to rehearse.")
    races = {race.id: replace(race, calls=()) for race in preview.overlay.races.values()}
    write_election(night, tables_but_polls(files), replace(preview.overlay, races=races), list(given.polls))
    closes = filter(None, (race.polls_close for race in preview.election.races.values()))
    first_close, random = min(closes, default=datetime.now(UTC).replace(microsecond=0)), np.random.default_rng()
    reports = (
        made_up_reports(places, preview.election.race(places.race).polls_close or first_close, random)
        for places in preview.engine.screen.tally({}).layout.places
    )
    with replacing(night / "counts.csv") as file:
        write_counts(chain.from_iterable(reports), file)
