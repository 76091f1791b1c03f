"""Keeps an engine level with the store. What it works out, a restart and an export work out again."""

import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import takewhile

from sqlalchemy import Connection

from forecaster.election.alert import Disagreement, FeedHealth
from forecaster.election.election import Election
from forecaster.election.report import Report
from forecaster.matching.overlaying import overlaid
from forecaster.service.forecasting.engine import Engine, Folded
from forecaster.service.intake.inputs import choices_in
from forecaster.service.intake.shelf import Inputs
from forecaster.service.joining.catalogue import Catalogue
from forecaster.service.joining.choices import Choices
from forecaster.service.joining.contradictions import Contradictions
from forecaster.service.joining.plan import Plan
from forecaster.service.joining.referee import Referee
from forecaster.service.joining.router import Router
from forecaster.service.newsroom.closing_times import ClosingTimes, Remarks
from forecaster.store.checkpoints import Checkpoint
from forecaster.store.counts import Change, ChangeReader
from forecaster.store.database import Database
from forecaster.store.decisions import read_decisions
from forecaster.store.moves import add_moves, read_moves
from forecaster.store.sayings import read_sayings

log = logging.getLogger(__name__)


@dataclass(slots=True)
class _SoFar:
    """How far the store has been read, and all but the engine that has been made of it."""

    catalogue: Catalogue = field(default_factory=Catalogue)
    router: Router = field(default_factory=lambda: Router(Plan()))
    contradictions: Contradictions = field(default_factory=Contradictions)
    closing_times: ClosingTimes = field(default_factory=ClosingTimes)
    changes: ChangeReader = field(default_factory=ChangeReader)
    election: Election = field(default_factory=Election)  # the inputs under the plan's overlay
    last_said: datetime | None = None
    last_change: datetime | None = None
    decided: int = 0  # stored decisions that the engine has


class StoredNight:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._checkpoint: Checkpoint[tuple[_SoFar, Folded]] = Checkpoint(database.path, "screened")
        self._so_far, self._choices = _SoFar(), Choices()
        self.engine = Engine(self._so_far.election)  # it may be replaced whenever the store is read
        self._inputs: Inputs | None = None
        self._time: datetime | None = None
        self._disagreements: list[tuple[str, Disagreement]] = []

    @property
    def fallbacks(self) -> Mapping[str, tuple[str, str]]:
        """For each race that stands on a backup: that feed, and the preferred one."""
        plan = self._so_far.router.plan
        pairs = {race: (plan.stands_on[race].name, teams[0].name) for race, teams in plan.teams.items()}
        return {race: pair for race, pair in pairs.items() if pair[0] != pair[1]}

    def catch_up(self, inputs: Inputs, feeds: Sequence[FeedHealth], time: datetime) -> bool:
        """Whether there is anything new to forecast from."""
        health = {feed.name: feed for feed in feeds}
        has_news = self.read(inputs, time)
        # A forecast may already stand for a time that has not moved on.
        if time != self._time and (moves := Referee(self._so_far.router, self._choices, health, time).moves()):
            self._move(moves, time)
            with self._database.reading() as connection:
                has_news |= self._replan(connection, inputs)
            has_news |= self._compare_feeds(time)
        self._disagreements = list(Referee(self._so_far.router, self._choices, health, time).disagreements())
        self._time = time
        return has_news

    def read(self, inputs: Inputs, time: datetime) -> bool:
        """Catches up for a forecast at this time, without writing, and so moves no race to another feed."""
        with self._database.reading() as connection:
            if self._inputs is None:
                self._resume(connection, time)
            so_far, has_said = self._so_far, False
            for said in read_sayings(connection, after=so_far.last_said):
                so_far.catalogue.take(said)
                so_far.last_said, has_said = said.time, True
            has_news = (has_said or inputs is not self._inputs) and self._replan(connection, inputs)
            if decisions := read_decisions(connection)[so_far.decided :]:
                self.engine.decide(decisions)
                so_far.decided, has_news = so_far.decided + len(decisions), True
            for report in self._reports(self._new_changes(connection)):
                self.engine.take(report)
                has_news = True
        return self._compare_feeds(time) or has_news

    def _compare_feeds(self, time: datetime) -> bool:
        """Whether a contradiction began, changed or ended."""
        news = self._so_far.contradictions.update(self._so_far.router, time)
        self.engine.contradictions = self._so_far.contradictions.current
        return bool(news)

    def closing_times(self, time: datetime) -> Remarks:
        return self._so_far.closing_times.remarks(self._so_far.election, time)

    def save_if_due(self) -> None:
        if self._checkpoint.is_due and self._time:
            with self._database.reading() as connection:
                self._checkpoint.save(connection, self._time, (self._so_far, self.engine.folded()))

    def with_sources(self, feeds: Sequence[FeedHealth]) -> list[FeedHealth]:
        by_feed = defaultdict(list)
        for feed, disagreement in self._disagreements:
            by_feed[feed].append(disagreement)
        return [replace(feed, disagreements=tuple(by_feed[feed.name])) for feed in feeds]

    def _resume(self, connection: Connection, time: datetime) -> None:
        """From a checkpoint no later than the time, as doubts that ran out in a later one would still stand."""
        if saved := self._checkpoint.load(connection, until=time):
            self._so_far, self.engine = saved[0], Engine.resuming(saved[1])
        for _, moves in read_moves(connection):
            self._so_far.catalogue.move(moves)

    def _move(self, moves: Mapping[str, str], time: datetime) -> None:
        with self._database.writing() as connection:
            add_moves(connection, time, moves)
        self._so_far.catalogue.move(moves)
        for race, team in moves.items():
            log.info("Race %r now stands on feed %r.", race, team)

    def _replan(self, connection: Connection, inputs: Inputs) -> bool:
        """Whether anything changed. Races whose earlier rows would now be routed or screened otherwise are refolded."""
        so_far, is_edited = self._so_far, inputs is not self._inputs
        self._inputs, self._choices = inputs, choices_in(inputs.files)
        earlier, plan = so_far.router.plan, so_far.catalogue.plan(self._choices, inputs.election)
        rerouted, so_far.router.plan = plan.rerouted(earlier), plan
        if not rerouted and not is_edited and plan.overlay == earlier.overlay:
            return False
        before = so_far.election
        so_far.election = overlaid(inputs.election, plan.overlay, None if is_edited else (earlier.overlay, before))
        if so_far.election.decisions != before.decisions:
            self.engine, so_far.router = Engine(so_far.election), Router(plan)
            so_far.contradictions, so_far.closing_times = Contradictions(), ClosingTimes()
            so_far.last_change, so_far.decided = None, 0
        elif stale := self.engine.adopt(so_far.election, rerouted):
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
        for report in filter(None, map(self._so_far.router.report, map(self._checkpoint.count, changes))):
            self._so_far.closing_times.take(report)
            yield report
