"""The worker, handed replies and times directly."""

import csv
import sqlite3
import zlib
from contextlib import closing
from datetime import UTC, datetime, timedelta

import pytest

from forecaster.daemon import worker
from forecaster.election.errors import ForecasterError
from forecaster.engine.engine import Engine
from forecaster.feeds.formats import FORMATS
from forecaster.feeds.reading import Reply
from forecaster.ingest.arrivals import Arrival
from forecaster.ingest.diff import Diff
from forecaster.inputs.config import read_config
from forecaster.recordings.backtest import write_backtest
from forecaster.recordings.export import export_night
from forecaster.store import fetches
from forecaster.store.database import Database

POLLS = "poll_id,race,pollster,end_date,sample_size,candidate,party,pct\n"


def poll(number, amber):
    about = f"{number},mayor,Firm {number},2030-11-0{number},800"
    return f"{about},Amber,dem,{amber}\n{about},Teal,rep,{96 - amber}\n"


def table(amber, teal, unit="", stamp=""):
    rows = [f"{stamp},mayor,{unit},Amber,dem,{amber},9000", f"{stamp},mayor,{unit},Teal,rep,{teal},9000"]
    return "\n".join(["time,race,unit,candidate,party,votes,expected_votes", *rows, ""])


class Night:
    def __init__(self, folder):
        self.folder, self.time = folder, datetime(2030, 11, 6, 2, tzinfo=UTC)
        (folder / "data").mkdir()
        self.database = Database(folder / "night.db")
        self.start()

    def start(self, feeds=("one", "two"), url="c.csv"):
        sections = "".join(f'[[feeds]]\nname = "{name}"\nformat = "counts-csv"\nurl = "{url}"\n' for name in feeds)
        polls = '[polls]\nurl = "p.csv"\n[aliases]\n"The Challenger" = "Teal"\n'
        (self.folder / "election.toml").write_text(f'[election]\nname = "Test"\ndata = "data"\n{sections}{polls}')
        self.config = read_config(self.folder / "election.toml", FORMATS)
        self.worker = worker.Worker(self.config, self.database, "", self.time)

    def store(self, reply, feed="one"):
        settings = self.config.sources[feed]
        return self.worker.store(Arrival(feed, getattr(settings, "format", feed), self.time, reply, settings.addresses))

    def send(self, text, feed="one", after=10):
        self.time += timedelta(seconds=after)
        health = self.store(Reply(text.encode()), feed)
        self.worker.refresh(self.time)
        return health

    def wait(self, seconds):
        self.time += timedelta(seconds=seconds)
        self.worker.refresh(self.time)

    def edit(self, name, text):
        (self.folder / "data" / name).write_text(text)
        self.wait(1)
        self.wait(1)

    def shown(self, column="votes"):
        with (self.folder / "site" / "forecast.csv").open() as file:
            return {row["candidate"]: float(row[column]) for row in csv.DictReader(file)}

    def page(self):
        return "".join((self.folder / "site" / name).read_text() for name in ("index.html", "banner.html"))

    def rows(self, name):
        with closing(sqlite3.connect(self.folder / "night.db")) as connection:
            return connection.execute(f"SELECT count(*) FROM {name}").fetchone()[0]

    def assert_export_gives_what_was_published(self):
        night, out = self.folder / "export", self.folder / "again.csv"
        export_night(self.folder / "election.toml", night)
        write_backtest(night, night / "times.txt", out, lambda steps, _: steps)
        assert out.read_text() == (night / "published.csv").read_text()
        assert len(out.read_text().splitlines()) > 3


@pytest.fixture
def night(tmp_path, monkeypatch):
    monkeypatch.setattr(worker, "_CHECK_FOLDER_EVERY", 0)
    made = Night(tmp_path)
    yield made
    made.database.close()


@pytest.fixture
def refits(monkeypatch):
    times, result = [], Engine.result
    monkeypatch.setattr(Engine, "result", lambda engine, time: times.append(time) or result(engine, time))
    return times


def test_only_changed_rows_are_stored(night):
    night.send(table(100, 90))
    night.send(table(150, 90))
    assert (night.rows("counts"), night.shown()) == (3, {"Amber": 150, "Teal": 90})


def test_replies_that_change_only_their_stamp_cause_no_refit_and_are_kept_every_five_minutes(night, refits):
    for second in range(40):
        night.send(table(100, 90, stamp=f"2030-11-06T02:00:{second:02}Z"))
    assert (len(refits), night.rows("reports"), night.rows("fetches"), night.rows("inbox")) == (1, 1, 2, 0)


def test_a_backlog_is_one_refit(night, refits):
    for votes in (100, 200, 300):
        night.store(Reply(table(votes, 90).encode()))
    night.wait(1)
    assert (len(refits), night.rows("reports"), night.shown()["Amber"]) == (1, 3, 300)


@pytest.mark.parametrize("old_stamp", ["2030-11-06T02:01:00Z", "2030-11-06T02:02:00Z"])
def test_an_old_copy_stands_once_it_is_stamped_as_newer_even_across_a_restart(night, old_stamp):
    night.send(table(100, 90, stamp="2030-11-06T02:01:00Z"))
    night.send(table(150, 95, stamp="2030-11-06T02:02:00Z"))
    night.send(table(100, 90, stamp=old_stamp))
    assert night.shown()["Amber"] == 150
    night.start()
    night.send(table(100, 90, stamp="2030-11-06T02:03:00Z"))
    assert night.shown()["Amber"] == 100
    night.assert_export_gives_what_was_published()


def test_the_clock_alone_ends_a_hold(night):
    for amber in (100, 150, 100):
        night.send(table(amber, 90))
    assert night.shown()["Amber"] == 150
    night.wait(3600)
    assert night.shown()["Amber"] == 100


def test_a_clock_that_steps_back_loses_no_count(night):
    night.send(table(100, 90))
    night.send(table(200, 90), after=-600)
    night.start()
    night.send(table(300, 90), after=0)
    assert night.shown()["Amber"] == 300
    night.assert_export_gives_what_was_published()


def test_a_bad_reply_is_stored_and_shown_and_the_count_stands(night):
    night.send(table(100, 90))
    blobs = night.rows("blobs")
    for _ in range(2):
        health = night.send(table("many", "few"))
    assert (health.failures, night.rows("blobs") - blobs, night.shown()["Amber"]) == (2, 1, 100)
    assert "many" in night.page()
    assert not night.send(table(120, 90)).problem


@pytest.mark.parametrize("problem", ["", "answered with HTTP status 403"])
def test_a_key_that_the_server_repeats_is_neither_stored_nor_shown(night, problem):
    night.start(url="https://results.example/c.csv?apiKey=s3cr3t%2Bvalue")
    body = b"No such key: s3cr3t+value, in /c.csv?apiKey=s3cr3t%2Bvalue"
    night.store(Reply(body, problem=problem))
    night.wait(1)
    with closing(sqlite3.connect(night.folder / "night.db")) as connection:
        kept = b"".join(zlib.decompress(data) for (data,) in connection.execute("SELECT data FROM blobs")).decode()
        assert "No such key" in kept
        assert "s3cr3t" not in kept + night.page() + "".join(connection.iterdump())


def test_a_parameter_that_only_looks_like_a_key_damages_no_count(night):
    night.start(url="https://results.example/c.csv?key=Amberley")
    night.send(table(100, 90).replace("Amber", "Amberley"))
    assert night.shown() == {"Amberley": 100, "Teal": 90}


def test_a_site_that_cannot_be_written_for_a_while_catches_up_without_a_second_refit(night, refits):
    (night.folder / "site").write_text("in the way")
    with pytest.raises(ForecasterError, match="site cannot be written"):
        night.send(table(100, 90))
    (night.folder / "site").unlink()
    night.wait(1)
    assert (night.shown()["Amber"], len(refits)) == (100, 1)


def test_a_restart_gives_the_same_forecast_and_repeats_no_alert(night):
    night.send(table(1000, 900))
    night.send(table(2000, 2900))
    lead, alerts = night.shown("lead"), night.rows("alerts")
    night.start()
    night.send(table(2000, 2900))
    assert (night.shown("lead"), night.rows("alerts"), night.rows("reports")) == (lead, alerts, 2)
    assert alerts


def test_a_reply_stored_but_not_parsed_survives_a_kill(night, monkeypatch):
    def killed(*_):
        raise SystemExit

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setitem(FORMATS, "counts-csv", killed)
        night.send(table(100, 90))
    night.start()
    night.wait(1)
    assert (night.shown()["Amber"], night.rows("inbox")) == (100, 0)


def test_no_count_is_shown_from_a_reply_that_could_not_be_kept(night, monkeypatch):
    def full(*_):
        raise ForecasterError("The disk is full.")

    night.send(table(100, 90))
    with monkeypatch.context() as patch, pytest.raises(ForecasterError):
        patch.setattr(fetches, "add_to_inbox", full)
        night.send(table(200, 90))
    night.wait(1)
    assert night.shown()["Amber"] == 100


def test_rows_in_a_new_order_keep_their_own_lines(night):
    header, *rows = table(100, 90).splitlines()
    night.send("\n".join([header, rows[1]]))
    night.send("\n".join([header, *rows]))
    night.start()
    night.send("\n".join([header, rows[0].replace("100", "150")]))
    assert (night.shown(), night.rows("lines"), night.rows("counts")) == ({"Amber": 150, "Teal": 90}, 2, 3)


def test_a_failed_write_loses_no_change(night, monkeypatch):
    def full(*_):
        raise ForecasterError("The disk is full.")

    with monkeypatch.context() as patch, pytest.raises(ForecasterError):
        patch.setattr(Diff, "store", full)
        night.send(table(100, 90))
    night.wait(1)
    assert night.shown()["Amber"] == 100


def test_a_remaining_feed_takes_over_from_one_that_was_removed(night):
    night.send(table(100, 90))
    night.send(table(200, 150), feed="two")
    night.start(feeds=("two",))
    night.send(table(200, 150), feed="two")
    assert night.shown() == {"Amber": 200, "Teal": 150}
    night.assert_export_gives_what_was_published()


def test_polls_that_come_change_and_go_are_used_only_in_their_time(night):
    leads = []
    for step in (
        lambda: night.edit("polls.csv", POLLS + poll(2, 55)),
        lambda: night.send(POLLS + poll(1, 40).replace("Teal", "The Challenger"), feed="polls"),
        lambda: night.send(table(100, 90)),
        lambda: night.edit("polls.csv", POLLS + poll(2, 45) + poll(3, 46)),
        lambda: night.edit("baseline.csv", "race,party,votes\nmayor,dem,6000\nmayor,rep,3000\n"),
        lambda: night.send(POLLS + poll(4, 60), feed="polls"),
    ):
        step()
        leads.append(night.shown("lead")["Amber"])
    assert len(set(leads)) == len(leads)
    night.assert_export_gives_what_was_published()


def test_broken_polls_leave_the_last_good_ones_standing(night):
    night.edit("polls.csv", POLLS + poll(1, 55))
    lead = night.shown("lead")
    night.edit("polls.csv", POLLS + poll(1, 55).replace("2030-11-01", "someday"))
    assert night.send("<html>Sign in</html>", feed="polls").problem
    night.start()
    night.wait(1)
    assert night.shown("lead") == lead
    assert "someday" in night.page()
    night.edit("polls.csv", POLLS + poll(1, 45))
    assert night.shown("lead")["Amber"] < 0 < lead["Amber"]


def test_broken_inputs_stop_a_first_start(tmp_path):
    (tmp_path / "races.csv").write_text("race,polls_close\nmayor,soon\n")
    (tmp_path / "election.toml").write_text('[election]\nname = "Test"\ndata = "."\n')
    config = read_config(tmp_path / "election.toml", FORMATS)
    with closing(Database(tmp_path / "night.db")) as database, pytest.raises(ForecasterError, match="csv, row 2"):
        worker.Worker(config, database, "", datetime.now(UTC))
