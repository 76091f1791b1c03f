"""Looks up a candidate's figures. The desk's files hold only those in doubt, so this folds the stored night."""

from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from forecaster.service.intake.inputs import parse_inputs
from forecaster.service.intake.shelf import Inputs
from forecaster.service.newsroom.stored_night import StoredNight
from forecaster.store.database import Database
from forecaster.store.inputs import latest_version


def reported_figures(path: Path, race: str, candidate: str) -> dict[tuple[str, str], int]:
    """The feed's latest word, by unit and mode. With no candidate, on all of them together."""
    with closing(Database(path)) as database:
        with database.reading() as connection:
            files = latest_version(connection)
        night = StoredNight(database)
        night.read(Inputs(files, parse_inputs(files)), datetime.now(UTC))
        return night.engine.figures_of(race, candidate)
