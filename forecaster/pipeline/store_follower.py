"""Keeps an engine level with the store. What it works out, a restart and an export work out again."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from itertools import chain, takewhile

from sqlalchemy import Connection

from forecaster.election.alert import Disagreement, FeedHealth
from forecaster.election.election import Election
from forecaster.election.report import Report
from forecaster.engine.engine import Engine
from forecaster.ingest.input_versions import Inputs, race_config_in
from forecaster.matching.overrides import with_overrides
from forecaster.pipeline.closing_times import ClosingTimes, Remarks
from forecaster.reconcile.failover import Contradictions, Failover
from forecaster.reconcile.plan import Catalogue, Plan
from forecaster.reconcile.race_config import RaceConfig
from forecaster.reconcile.router import Router
from forecaster.store.checkpoints import Checkpoint
from forecaster.store.counts import Change, ChangeReader
from forecaster.store.database import Database, latest_time
from forecaster.store.decisions import read_decisions
from forecaster.store.inputs import latest_version
from forecaster.store.metadata import add_moves

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _SoFar:
    """How far the store has been read, and all but the engine that has been made of it."""

    catalogue: Catalogue = field(default_factory=Catalogue)
    router: Router = field(default_factory=lambda: Router(Plan()))
    contradictions: Contradictions = field(default_factory=Contradictions)
    closing_times: ClosingTimes = field(default_factory=ClosingTimes)
    changes: ChangeReader = field(default_factory=ChangeReader)
    last_change: datetime | None = None
    decided: int = 0  # stored decisions that the engine has


class StoreFollower:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._checkpoint: Checkpoint[tuple[_SoFar, Engine]] = Checkpoint(database.path, "screened")
        self._so_far, self._race_config = _SoFar(), RaceConfig()
        self.engine = Engine(Election())  # it may be replaced whenever the store is read
        self._inputs: Inputs | None = None
        self._time: datetime | None = None
        self._disagreements: list[tuple[str, Disagreement]] = []

    @property
    def router(self) -> Router:
        return self._so_far.router

    @property
    def fallbacks(self) -> Mapping[str, tuple[str, str]]:
        """For each race that stands on a backup: that feed, and the preferred one."""
        plan = self.router.plan
        pairs = {race: (plan.stands_on[race].name, sources[0].name) for race, sources in plan.sources.items()}
        return {race: pair for race, pair in pairs.items() if pair[0] != pair[1]}

    def catch_up(self, inputs: Inputs, feeds: Sequence[FeedHealth], time: datetime) -> bool:
        """Whether there is anything new to forecast from."""
        health = {feed.name: feed for feed in feeds}
        has_news = self.read(inputs, time)
        # A forecast may already stand for a time that has not moved on.
        if time != self._time and (moves := Failover(self.router, self._race_config, health, time).moves()):
            self._move(moves, time)
            has_news |= self.read(inputs, time)
        self._disagreements = list(Failover(self.router, self._race_config, health, time).disagreements())
        self._time = time
        return has_news

    def read(self, inputs: Inputs, time: datetime) -> bool:
        """Catches up for a forecast at this time, without writing, and so moves no race to another feed."""
        with self._database.reading() as connection:
            # Not from a later checkpoint, as doubts that ran out in it would still stand at this time.
            if self._inputs is None and (saved := self._checkpoint.load(connection, until=time)):
                self._so_far, self.engine = saved
            so_far = self._so_far
            has_news = (so_far.catalogue.catch_up(connection) or inputs is not self._inputs) and self._replan(
                connection, inputs
            )
            if decisions := read_decisions(connection)[so_far.decided :]:
                self.engine.decide(decisions)
                so_far.decided, has_news = so_far.decided + len(decisions), True
            reports = self._reports(self._new_changes(connection))
            if first := next(reports, None):
                self.engine.take_all(chain([first], reports))
                has_news = True
        has_news |= bool(so_far.contradictions.update(so_far.router, time))
        self.engine.contradictions = so_far.contradictions.current
        return has_news

    def closing_times(self, time: datetime) -> Remarks:
        return self._so_far.closing_times.remarks(self.engine.election, time)

    def save_if_due(self) -> None:
        if self._checkpoint.is_due and self._time:
            with self._database.reading() as connection:
                self._checkpoint.save(connection, self._time, (self._so_far, self.engine))

    def with_sources(self, feeds: Sequence[FeedHealth]) -> list[FeedHealth]:
        by_feed = defaultdict(list)
        for feed, disagreement in self._disagreements:
            by_feed[feed].append(disagreement)
        return [replace(feed, disagreements=tuple(by_feed[feed.name])) for feed in feeds]

    def _move(self, moves: Mapping[str, str], time: datetime) -> None:
        with self._database.writing() as connection:
            add_moves(connection, time, moves)
        for race, source in moves.items():
            log.info("Race %r now stands on feed %r.", race, source)

    def _replan(self, connection: Connection, inputs: Inputs) -> bool:
        """Plans again, and screens again the races that would now go otherwise. Returns whether anything changed."""
        so_far, is_edited = self._so_far, inputs is not self._inputs
        self._inputs, self._race_config = inputs, race_config_in(inputs.files)
        earlier, plan = so_far.router.plan, so_far.catalogue.plan(self._race_config, inputs.election)
        rerouted, so_far.router.plan = plan.rerouted(earlier), plan
        if not rerouted and not is_edited and plan.overrides == earlier.overrides:
            return False
        before = self.engine.election
        election = with_overrides(inputs.election, plan.overrides, None if is_edited else (earlier.overrides, before))
        if election.decisions != before.decisions:
            self.engine, so_far.router = Engine(election), Router(plan)
            so_far.contradictions, so_far.closing_times = Contradictions(), ClosingTimes()
            so_far.last_change, so_far.decided = None, 0
        elif stale := self.engine.adopt(election, rerouted):
            self._refold(connection, stale, earlier)
        return True

    def _refold(self, connection: Connection, races: set[str], earlier: Plan) -> None:
        so_far, last = self._so_far, self._so_far.last_change
        so_far.closing_times.forget(races)
        own_ids = so_far.router.rewind(races, earlier)
        changes = takewhile(lambda change: last and change.time <= last, so_far.changes.read(connection, only=own_ids))
        self.engine.retake(races, self._reports(changes))

    def _new_changes(self, connection: Connection) -> Iterator[Change]:
        for change in self._so_far.changes.read(connection, after=self._so_far.last_change):
            self._so_far.last_change = change.time
            yield change

    def _reports(self, changes: Iterable[Change]) -> Iterator[Report]:
        for report in filter(None, map(self.router.report, map(self._checkpoint.count, changes))):
            self._so_far.closing_times.take(report)
            yield report


def stored_engine(database: Database) -> tuple[Engine, datetime]:
    """An engine that has taken the whole stored night, and the time up to which it has. A daemon may be running."""
    with database.reading() as connection:
        inputs, time = Inputs.of(latest_version(connection)), latest_time(connection) or datetime.now(UTC)
    night = StoreFollower(database)
    night.read(inputs, time)
    with database.reading() as connection:
        return night.engine, latest_time(connection) or time
