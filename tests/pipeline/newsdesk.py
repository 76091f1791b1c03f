"""A worker with several feeds, handed replies and times directly."""

import csv
import sqlite3
from contextlib import closing
from datetime import UTC, datetime, timedelta

from forecaster.daemon.worker import Worker
from forecaster.feeds.formats import FORMATS
from forecaster.feeds.reading import Reply
from forecaster.ingest.arrivals import Arrival
from forecaster.inputs.config import read_config
from forecaster.inputs.night import read_election
from forecaster.recordings.backtest import write_backtest
from forecaster.recordings.export import export_night
from forecaster.store.database import Database

CLOSED = '[[races]]\npolls_close = "2030-11-06T02:00:00Z"\n'  # as a Newsdesk's clock starts


def feed(name, format_name="counts-csv", more=""):
    return f'[[feeds]]\nname = "{name}"\nformat = "{format_name}"\nurl = "{name}.dat"\n{more}\n'


def table(race="mayor", names=("Amber", "Teal"), **units):
    """The unit `total` is the whole race."""
    rows = (
        f"{race},{unit},{name},{party},{count}"
        for unit, votes in units.items()
        for name, party, count in zip(names, ("dem", "rep"), votes, strict=True)
    )
    return "\n".join(["race,unit,candidate,party,votes", *rows, ""]).encode()


def shown(folder, column="votes"):
    races = {}
    with (folder / "site" / "forecast.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            races.setdefault(row["race"], {})[row["candidate"]] = float(row[column])
    return races


def query(folder, sql):
    with closing(sqlite3.connect(folder / "night.db")) as connection:
        return connection.execute(sql).fetchall()


def checked_export(folder, private=False):
    """The election that the export holds, once its backtest has given every published row."""
    night, out = folder / "export", folder / "again.csv"
    export_night(folder / "election.toml", night, private)
    write_backtest(night, night / "times.txt", out, lambda steps, _: steps)
    published = (night / "published.csv").read_text().splitlines()
    assert len(published) > 1
    assert set(published) <= set(out.read_text().splitlines())
    return read_election(night)


class Newsdesk:
    def __init__(self, folder):
        self.folder, self.time = folder, datetime(2030, 11, 6, 2, tzinfo=UTC)
        (folder / "data").mkdir()
        self.database = Database(folder / "night.db")

    def start(self, sections=None, **files):
        for name, text in files.items():
            (self.folder / "data" / f"{name}.csv").write_text(text)
        if sections is not None:
            (self.folder / "election.toml").write_text(f'[election]\nname = "Test"\ndata = "data"\n{sections}')
        self.config = read_config(self.folder / "election.toml", FORMATS)
        self.worker = Worker(self.config, self.database, "", self.time)
        self.wait(1)

    def send(self, name, reply, after=10):
        self.time += timedelta(seconds=after)
        settings, reply = self.config.sources[name], reply if isinstance(reply, Reply) else Reply(reply)
        health = self.worker.store(Arrival(name, settings.format, self.time, reply, settings.addresses))
        assert bool(health.problem) == bool(reply.problem), health.problem
        self.wait(0)

    def fail(self, name):
        for _ in range(2):
            self.send(name, Reply(problem="could not be reached"))

    def wait(self, seconds):
        self.time += timedelta(seconds=seconds)
        self.worker.refresh(self.time)

    def shown(self, column="votes"):
        return shown(self.folder, column)

    def alerts(self, kind):
        return [text for (text,) in query(self.folder, f"SELECT text FROM alerts WHERE kind = '{kind}' AND text != ''")]

    @property
    def election(self):
        return self.worker.pipeline.follower.engine.election
