"""One race, screened afresh from the database, apart from the daemon: to look at, or to try a decision on."""

import threading
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

from propcache import cached_property

from forecaster.election.decision import Decision
from forecaster.election.entries import PlaceCount
from forecaster.election.forecast import RaceForecast
from forecaster.engine.engine import Engine
from forecaster.ingest.input_versions import Inputs, following, race_config_in
from forecaster.matching.overrides import with_overrides
from forecaster.reconcile.overlay import OfficialCount
from forecaster.reconcile.plan import Catalogue, Plan
from forecaster.reconcile.router import Router, in_force
from forecaster.store.counts import ChangeReader
from forecaster.store.database import Database, latest_time, lineage
from forecaster.store.decisions import read_decisions
from forecaster.store.inputs import Files, latest_version


class _Known:
    """What is slow to work out and seldom changes, kept from one race to the next."""

    def __init__(self) -> None:
        self.catalogue, self.changes = Catalogue(), ChangeReader()
        self.inputs: Inputs | None = None
        self.plan: tuple[Files, Plan] | None = None


_KNOWN: dict[tuple[Path, int], _Known] = {}
_TURN = threading.Lock()


class StoredRace:
    def __init__(self, path: Path, race: str, tried: Sequence[Decision] = ()) -> None:
        """The race as it will be once the waiting decisions, and then the `tried` ones, are in effect."""
        self.race = race
        with _TURN, closing(Database(path)) as database, database.reading() as connection:
            known = _KNOWN.setdefault((path, lineage(connection)), _Known())
            self._time = (latest_time(connection) or datetime.now(UTC)) + timedelta.resolution
            stored = latest_version(connection)
            logged = read_decisions(connection, rest_at=self._time)
            self.decisions = [each._replace(time=min(each.time, self._time)) for each in logged]
            self.decisions += (each._replace(time=self._time) for each in tried)
            files = following(stored, stored, self.decisions)
            known.inputs = known.inputs if known.inputs and known.inputs.files == stored else Inputs.of(stored)
            if known.catalogue.catch_up(connection) or not known.plan or known.plan[0] != files:
                known.plan = files, known.catalogue.plan(race_config_in(files), known.inputs.election)
            self._election, self.plan = known.inputs.election, known.plan[1]
            own = [key for key, route in self.plan.routes.items() if route and route.race == race]
            self._changes = list(known.changes.read(connection, only=own))

    @cached_property
    def engine(self) -> Engine:
        engine = Engine(with_overrides(self._election, self.plan.overrides))
        engine.decide(self.decisions)
        engine.take_all(filter(None, map(Router(self.plan).report, self._changes)))
        return engine

    @property
    def forecast(self) -> RaceForecast | None:
        """Its count is the daemon's. Its odds are not, as those learn from the night's other races."""
        return self.engine.forecast(self._time).races.get(self.race)

    def places(self, feed: str) -> dict[str, PlaceCount]:
        """A feed's last figures for each unit, unscreened and in its own names."""
        official = OfficialCount()
        for change, routes in (in_force(change, self.plan) for change in self._changes if change.feed == feed):
            if any(routes.values()):
                official.take(change.counts, change.time)
        return official.places
