"""Keeps an engine level with the store. What it works out, a restart and an export work out again."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from forecaster.election.alert import Disagreement, FeedHealth
from forecaster.election.election import Election
from forecaster.matching.overlaying import overlaid
from forecaster.service.engine import Engine
from forecaster.service.inputs import choices_in
from forecaster.service.joining.catalogue import Catalogue
from forecaster.service.joining.choices import Choices
from forecaster.service.joining.plan import Plan
from forecaster.service.joining.referee import Referee
from forecaster.service.joining.router import Router
from forecaster.service.shelf import Inputs
from forecaster.store.counts import read_changes
from forecaster.store.database import Database
from forecaster.store.decisions import read_decisions
from forecaster.store.moves import add_moves, read_moves
from forecaster.store.sayings import read_sayings

log = logging.getLogger(__name__)


class StoredNight:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._election = Election()
        self.engine = Engine(self._election)  # a new one whenever the night must be folded again
        self._catalogue, self._router, self._choices = Catalogue(), Router(Plan()), Choices()
        self._inputs: Inputs | None = None
        self._time: datetime | None = None
        self._last_said: datetime | None = None
        self._last_change: datetime | None = None
        self._decided = 0  # stored decisions that the engine has
        self._disagreements: list[tuple[str, Disagreement]] = []
        with database.reading() as connection:
            for _, moves in read_moves(connection):
                self._catalogue.move(moves)

    @property
    def fallbacks(self) -> Mapping[str, tuple[str, str]]:
        """For each race that stands on a backup: that feed, and the preferred one."""
        plan = self._router.plan
        pairs = {race: (plan.stands_on[race].name, teams[0].name) for race, teams in plan.teams.items()}
        return {race: pair for race, pair in pairs.items() if pair[0] != pair[1]}

    def catch_up(self, inputs: Inputs, feeds: Sequence[FeedHealth], time: datetime) -> bool:
        """Whether there is anything new to forecast from."""
        health = {feed.name: feed for feed in feeds}
        with self._database.reading() as connection:
            has_news = self._read(connection, inputs, replan=inputs is not self._inputs)
        # A forecast may already stand for a time that has not moved on.
        if time != self._time and (moves := Referee(self._router, self._choices, health, time).moves()):
            self._move(moves, time)
            with self._database.reading() as connection:
                has_news |= self._read(connection, inputs, replan=True)
        self._disagreements = list(Referee(self._router, self._choices, health, time).disagreements())
        self._time = time
        return has_news

    def read(self, inputs: Inputs) -> None:
        """Catches up without writing, and so moves no race to another feed."""
        with self._database.reading() as connection:
            self._read(connection, inputs, replan=True)

    def with_sources(self, feeds: Sequence[FeedHealth]) -> list[FeedHealth]:
        by_feed = defaultdict(list)
        for feed, disagreement in self._disagreements:
            by_feed[feed].append(disagreement)
        return [replace(feed, disagreements=tuple(by_feed[feed.name])) for feed in feeds]

    def _move(self, moves: Mapping[str, str], time: datetime) -> None:
        with self._database.writing() as connection:
            add_moves(connection, time, moves)
        self._catalogue.move(moves)
        for race, team in moves.items():
            log.info("Race %r now stands on feed %r.", race, team)

    def _read(self, connection: Connection, inputs: Inputs, replan: bool) -> bool:
        for said in read_sayings(connection, after=self._last_said):
            self._catalogue.take(said)
            self._last_said, replan = said.time, True
        has_news = replan and self._replan(inputs)
        if decisions := read_decisions(connection)[self._decided :]:
            self.engine.decide(decisions)
            self._decided, has_news = self._decided + len(decisions), True
        for change in read_changes(connection, after=self._last_change):
            self._last_change = change.time
            if report := self._router.report(change):
                self.engine.take(report)
                has_news = True
        return has_news

    def _replan(self, inputs: Inputs) -> bool:
        is_edited, self._inputs, self._choices = inputs is not self._inputs, inputs, choices_in(inputs.files)
        earlier, plan = self._router.plan, self._catalogue.plan(self._choices, inputs.election)
        extends, self._router.plan = plan.extends(earlier), plan
        if extends and not is_edited and plan.overlay == earlier.overlay:
            return False
        known = None if is_edited else (earlier.overlay, self._election)
        election = self._election = overlaid(inputs.election, plan.overlay, known)
        if not extends or election.decisions != self.engine.folded().given.decisions or self.engine.adopt(election):
            self.engine, self._router, self._last_change, self._decided = Engine(election), Router(plan), None, 0
        return True
