"""A night that is resumed, or refolded a race at a time, is the night that a fold from the start gives."""

import io
import os
import random
import shutil
from dataclasses import replace
from datetime import timedelta

import pytest

from forecaster.election.decision import Act, Decision
from forecaster.feeds.formats import FORMATS
from forecaster.ingest.input_versions import Inputs, parse_inputs
from forecaster.ingest.reparse import reparse_night
from forecaster.pipeline.store_follower import StoreFollower
from forecaster.screening.ledger import Ledger
from forecaster.site.table import write_rows
from forecaster.store import checkpoints, counts
from forecaster.store.database import Database, back_up
from forecaster.store.decisions import add_decisions
from forecaster.store.inputs import latest_version
from tests.pipeline.newsdesk import Newsdesk, checked_export, feed, query, table

COLUMNS = '[feeds.columns]\nrace = "race"\nunit = "unit"\ncandidate = "candidate"\nvotes = "votes"'
FEEDS = feed("one", "flat", COLUMNS) + feed("two", "flat", f'races = ["mayor", "judge"]\n{COLUMNS}')
RACES, UNITS = ("clerk", "judge", "mayor"), ("Ash", "Elm", "Oak")


@pytest.fixture
def desk(tmp_path, monkeypatch):
    monkeypatch.setattr(checkpoints, "LEAST_WORK", 0)
    monkeypatch.setattr(checkpoints, "_BYTES_A_ROW", 10**9)
    made = Newsdesk(tmp_path)
    yield made
    made.database.close()


@pytest.fixture
def taken(monkeypatch):
    """The races of each report that any ledger folds."""
    races, take = [], Ledger.take
    monkeypatch.setattr(Ledger, "take", lambda *call: races.extend(report.races for report in call[1]) or take(*call))
    return races


def told(night, time):
    engine, router, rows = night.engine, night.router, io.StringIO()
    forecast, details, *_ = engine.result(time)
    write_rows(rows, forecast, "")
    paths = {race: (details[race].flags, details[race].path.votes.tolist()) for race in forecast.races}
    feeds = [
        (part.votes.whole, part.moves[-1:])
        for race, sources in sorted(router.plan.sources.items())
        for source in sources
        for part in router.subtotals(race, source)
    ]
    return rows.getvalue(), [race.count for race in forecast.races.values()], paths, feeds, engine.next_change()


def read_anew(desk):
    with desk.database.reading() as connection:
        files = latest_version(connection)
    night = StoreFollower(desk.database)
    night.read(Inputs(files, parse_inputs(files)), desk.time + timedelta(seconds=0.5))
    return night


class MessyNight:
    """Two feeds, with every turn of events that the fold must get right."""

    def __init__(self, desk, seed):
        self.desk, self.random = desk, random.Random(seed)
        self.votes = {(race, unit): [0, 0] for race in RACES for unit in UNITS}
        self.earlier, self.spelling = [], dict.fromkeys(RACES, "Amber")
        desk.start(FEEDS)

    def step(self):
        turns = [self.count] * 8 + [self.old_copy, self.slip, self.outage, self.decide, self.decide]
        self.random.choice([*turns, self.respell, self.rename, self.resize, self.desk.start, self.wait])()

    def send(self, votes, name=None):
        rows = (
            f"{race},{unit},{candidate},{count}\n"
            for (race, unit), pair in votes.items()
            for candidate, count in zip((self.spelling[race], "Teal"), pair, strict=True)
        )
        self.desk.send(
            name or self.random.choice(["one", "two"]), f"race,unit,candidate,votes\n{''.join(rows)}".encode()
        )

    def count(self, name=None):
        for cell in self.random.sample(list(self.votes), 4):
            self.votes[cell] = [count + self.random.randrange(400) for count in self.votes[cell]]
        self.earlier.append(dict(self.votes))
        self.send(self.votes, name)

    def old_copy(self):
        self.send(self.random.choice(self.earlier or [self.votes]))

    def slip(self):
        cell = self.random.choice(list(self.votes))
        amber, teal = self.votes[cell]
        self.send(self.votes | {cell: self.random.choice([[teal, amber], [amber * 10 + 3, teal], [0, 0]])})

    def outage(self):
        self.count("two")
        self.desk.fail("one")

    def decide(self):
        kind, race = self.random.choice([Act.ACCEPT, Act.REJECT, Act.LEFT]), self.random.choice([*RACES, "chief"])
        number = 900 if kind is Act.LEFT else None
        with self.desk.database.writing() as connection:
            add_decisions(connection, [Decision(self.desk.time, kind, race, self.random.choice(UNITS), number=number)])
        self.desk.wait(1)

    def respell(self):
        self.spelling[self.random.choice(RACES)] += "s"
        self.count()

    def rename(self):
        summed = self.random.choice(["", '[[races]]\nmatch = "judge"\nsum = ["one", "two"]\n'])
        self.desk.start(FEEDS + summed + f'[[races]]\nmatch = "{self.random.choice(RACES)}"\nid = "chief"\n')

    def resize(self):
        sizes = "".join(f"{self.random.choice(RACES)},{unit},{self.random.choice([200, 9000])}\n" for unit in UNITS)
        self.desk.start(units=f"race,unit,electorate\n{sizes}")

    def wait(self):
        self.desk.wait(self.random.choice([400, 2000]))


@pytest.mark.parametrize("seed", range(6))
def test_a_messy_night_is_the_same_live_resumed_and_folded_from_the_start(desk, monkeypatch, seed):
    monkeypatch.setattr(checkpoints, "LEAST_WORK", 600 * (seed % 3))
    monkeypatch.setattr(counts, "_WIDEST_GAP", 20 * (seed % 2))
    night = MessyNight(desk, seed)
    night.count("one")
    for _ in range(40):
        night.step()
        time, resumed = desk.time + timedelta(seconds=0.5), read_anew(desk)
        with monkeypatch.context() as patch:
            patch.setattr(checkpoints.Checkpoint, "load", lambda *_, **__: None)
            whole = told(read_anew(desk), time)
        assert told(resumed, time) == whole
        assert told(desk.worker.pipeline.follower, time) == whole
    assert (desk.folder / "night.db-screened").exists()
    checked_export(desk.folder)


def counting(desk, *amber):
    for votes in amber:
        desk.send("one", table(total=(votes, 500)))


def test_a_restart_folds_only_what_came_after_the_checkpoint_and_stores_nothing_twice(desk, monkeypatch, taken):
    desk.start(feed("one"))
    counting(desk, 600, 700, 800)
    monkeypatch.setattr(checkpoints, "LEAST_WORK", 10**9)
    counting(desk, 900)
    taken.clear()
    desk.start()
    counting(desk, 900)
    assert (len(taken), desk.shown()["mayor"]["Amber"]) == (1, 900)
    assert query(desk.folder, "SELECT count(*) FROM counts") == [(5,)]


def test_a_renaming_folds_only_its_own_race_again(desk, taken):
    desk.start(feed("one"))
    for race in RACES * 2:
        desk.send("one", table(race, total=(600 + len(taken), 500)))
    taken.clear()
    desk.start(feed("one") + '[[races]]\nmatch = "mayor"\nid = "chief"\n')
    assert (taken, desk.shown().keys()) == ([{"chief"}] * 2, {"chief", "clerk", "judge"})


def cut_short(path, _):
    path.write_bytes(path.read_bytes()[:-40])


def holed(path, _):
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2] + b"\xff" * 8 + data[len(data) // 2 + 8 :])


def of_other_code(_, monkeypatch):
    monkeypatch.setattr(checkpoints, "_code", lambda: "an upgrade")


def of_another_user(path, monkeypatch):
    monkeypatch.setattr(os, "geteuid", lambda: path.stat().st_uid + 1)


@pytest.mark.parametrize("spoil", [cut_short, holed, of_other_code, of_another_user])
def test_a_checkpoint_that_cannot_be_trusted_is_ignored(desk, monkeypatch, taken, spoil):
    desk.start(feed("one"))
    counting(desk, 600, 700, 800)
    for name in ("recorded", "screened"):
        spoil(desk.folder / f"night.db-{name}", monkeypatch)
    taken.clear()
    desk.start()
    assert (len(taken), desk.shown()["mayor"]["Amber"]) == (3, 800)


def test_a_checkpoint_that_cannot_be_written_stops_nothing(desk):
    (desk.folder / "night.db-screened").mkdir()
    desk.start(feed("one"))
    counting(desk, 600, 700)
    desk.start()
    assert (desk.shown()["mayor"]["Amber"], [*desk.folder.glob("*.tmp")]) == (700, [])


def put_back(desk, copy):
    """Into the same file, as `cp` does."""
    desk.database.close()
    shutil.copyfile(copy, desk.folder / "night.db")
    desk.database = Database(desk.folder / "night.db")


def test_a_restored_backup_is_not_taken_for_the_night_that_went_on_from_it(desk, monkeypatch):
    desk.start(feed("one"))
    counting(desk, 600)
    back_up(desk.folder / "night.db", desk.folder / "backup.db")
    then = desk.time
    counting(desk, 700, 800)
    monkeypatch.setattr(checkpoints, "LEAST_WORK", 10**9)
    put_back(desk, desk.folder / "backup.db")
    desk.time = then - timedelta(seconds=1)
    desk.start()
    assert desk.shown()["mayor"]["Amber"] == 600
    counting(desk, 650, 660)  # at the very times of the lost ones
    desk.start()
    assert desk.shown()["mayor"]["Amber"] == 660
    counting(desk, 800)
    assert desk.shown()["mayor"]["Amber"] == 800


def test_the_same_replies_parsed_otherwise_are_another_night(desk, monkeypatch):
    def doubling(*arguments, read=FORMATS["counts-csv"]):
        reading = read(*arguments)
        return replace(reading, counts=replace(reading.counts, votes=reading.counts.votes * 2))

    desk.start(feed("one"))
    counting(desk, 600, 700)
    desk.database.close()
    with monkeypatch.context() as patch:
        patch.setitem(FORMATS, "counts-csv", doubling)
        earlier = reparse_night(desk.folder / "election.toml").earlier
    desk.start()
    assert desk.shown()["mayor"]["Amber"] == 1400
    put_back(desk, earlier)
    desk.start()
    assert desk.shown()["mayor"]["Amber"] == 700


def test_a_hold_that_ran_out_in_the_checkpoint_stands_again_if_the_clock_is_now_before_its_end(desk, monkeypatch):
    desk.start(feed("one"))
    monkeypatch.setattr(checkpoints, "LEAST_WORK", 10**9)
    counting(desk, 600, 700, 600)
    held = desk.time
    monkeypatch.setattr(checkpoints, "LEAST_WORK", 0)
    desk.wait(3600)
    assert desk.shown()["mayor"]["Amber"] == 600
    desk.time = held
    assert [row.votes for row in read_anew(desk).engine.forecast(held).races["mayor"].candidates] == [700, 500]
