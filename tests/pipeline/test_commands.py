"""run, replay, demo, export, backtest and init, as a user starts them."""

import csv
import json
import re
import signal
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta

import httpx
import pytest

from forecaster.daemon.loopback import QuietHandler, serve, serve_site
from forecaster.recordings.playback import LONGEST_PLAY, Pace
from forecaster.recordings.simulation import Scenario, write_simulated_night

KEY = "k3y-of-the-desk"
POLLS = "race,end_date,candidate,pct\nmayor,2020-11-01,Amber,52\nmayor,2020-11-01,Teal,44\n"


def rows(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture(scope="module")
def night(tmp_path_factory):
    folder = tmp_path_factory.mktemp("night")
    write_simulated_night(folder, Scenario(offices=2, districts=2, counties=8, updates=12))
    return folder


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_the_daemon_outlasts_bad_feeds_leaks_no_key_and_ends_cleanly(tmp_path, forecaster, stop):
    replies = ["Amber,100\nmayor,Teal,90", f"Amber,{KEY}", "Amber,300\nmayor,Teal,390"]
    release = threading.Event()

    class Feeds(QuietHandler):
        def do_GET(self):
            if self.path.startswith("/hangs"):
                release.wait(120)
                return
            # The bad reply and its mended form share a tag.
            tag = '"first"' if len(replies) == 3 else '"second"'
            unchanged = self.headers["If-None-Match"] == tag
            self.send_response(304 if unchanged else 200)
            self.send_header("ETag", tag)
            self.end_headers()
            if not unchanged:
                self.wfile.write(f"race,candidate,votes\nmayor,{replies.pop(0)}\n".encode())

    config, table = tmp_path / "election.toml", tmp_path / "site" / "forecast.csv"
    with serve(Feeds) as url:
        feed = '[[feeds]]\nname = "{0}"\nformat = "counts-csv"\nurl = "{1}{0}?key={2}"\nevery = 0.1\ntimeout = 200\n'
        config.write_text('[election]\nname = "T"\n' + "".join(feed.format(n, url, KEY) for n in ("hangs", "works")))
        daemon = subprocess.Popen(
            [sys.executable, "-m", "forecaster", "run", config], stderr=subprocess.PIPE, text=True
        )
        try:
            wait_for(lambda: table.exists() and {row["votes"] for row in rows(table)} == {"300", "390"})
            assert forecaster("export", config, tmp_path / "night").returncode == 0
            daemon.send_signal(stop)
            log = daemon.communicate(timeout=60)[1]
        finally:
            daemon.kill()
            release.set()
    assert daemon.returncode == 0
    assert "Feed 'works' gave a reply that cannot be read" in log
    assert "Traceback" not in log
    assert KEY not in log
    assert [path for path in tmp_path.rglob("*.*") if KEY.encode() in path.read_bytes()] == [config]
    forecaster("backtest", tmp_path / "night", "--at", tmp_path / "night/times.txt", "--out", tmp_path / "again.csv")
    assert rows(tmp_path / "again.csv") == rows(tmp_path / "night/published.csv")
    assert rows(tmp_path / "again.csv")[-2:] == rows(table)


def test_a_new_config_runs_as_it_is_and_is_never_overwritten(tmp_path, forecaster):
    assert forecaster("init", tmp_path).returncode == 0
    with (tmp_path / "counts.csv").open("a") as file:
        file.write("mayor,,,Amber,,100,\nmayor,,,Teal,,90,\n")
    assert forecaster("run", tmp_path / "election.toml", "--once").returncode == 0
    assert [row["votes"] for row in rows(tmp_path / "site/forecast.csv")] == ["100", "90"]
    assert "already exists" in forecaster("init", tmp_path).stderr
    assert "is not empty" in forecaster("export", tmp_path / "election.toml", tmp_path).stderr


def test_one_round_fails_when_no_feed_has_ever_been_read(tmp_path, forecaster):
    forecaster("init", tmp_path)
    (tmp_path / "counts.csv").unlink()
    done = forecaster("run", tmp_path / "election.toml", "--once")
    assert done.returncode == 1
    assert f"{tmp_path / 'counts.csv'}: Feed 'counts' has a file that cannot be read" in done.stderr


def test_a_replay_publishes_what_a_backtest_of_the_night_and_of_its_export_give(night, tmp_path, forecaster):
    done = forecaster("replay", night, "--speed", 6000, "--keep", tmp_path / "kept")
    assert done.returncode == 0, done.stderr
    assert re.search(r"http://127\.0\.0\.1:\d+/", done.stdout)
    assert "Replay" in (tmp_path / "kept/site/index.html").read_text()
    assert json.loads((tmp_path / "kept/site/heartbeat.json").read_text())["finished"]
    exported, out = tmp_path / "exported", tmp_path / "out.csv"
    forecaster("export", tmp_path / "kept/election.toml", exported)
    published = rows(exported / "published.csv")
    assert published[-1]["time"] == max(row["time"] for row in rows(night / "counts.csv"))
    for folder in (night, exported):
        forecaster("backtest", folder, "--at", exported / "times.txt", "--out", out)
        again = rows(out)
        assert [row for row in published if row not in again] == []


def test_the_demo_is_labelled_and_has_a_late_lead_change(tmp_path, forecaster):
    done = forecaster("demo", "--no-browser", "--speed", 1e6, "--keep", tmp_path / "kept")
    assert done.returncode == 0, done.stderr
    assert "Simulated" in (tmp_path / "kept/site/index.html").read_text()
    forecaster("export", tmp_path / "kept/election.toml", tmp_path / "night")
    latest, leads = {}, {}
    for row in rows(tmp_path / "night/counts.csv"):
        if row["race"] == "governor":
            latest[row["unit"], row["mode"], row["party"]] = int(row["votes"]) * (1 if "Coast" in row["party"] else -1)
            leads[row["time"]] = sum(latest.values())
    path = list(leads.values())
    assert path[len(path) * 3 // 4] < 0 < path[-1]


def test_the_default_pace_does_not_wait_out_a_month_of_canvass():
    start = datetime(2030, 11, 6, tzinfo=UTC)
    moments = [start + timedelta(seconds=second) for second in range(5000)] + [start + timedelta(days=40)]
    assert Pace(moments).time_after(LONGEST_PLAY / 2) == moments[2499]
    assert Pace(moments).time_after(LONGEST_PLAY + 1) == moments[-1]
    assert Pace(moments, speed=60).time_after(10) == start + timedelta(seconds=599)


def test_backtest_times_may_come_in_any_order_and_again(night, tmp_path, forecaster):
    late, early = "2030-11-06T03:59:00Z", "2030-11-05T21:00:00-05:00"
    (tmp_path / "at").write_text(f"{late}\n{early}\n{late}\n")
    forecaster("backtest", night, "--at", tmp_path / "at", "--out", tmp_path / "some.csv")
    forecaster("backtest", night, "--out", tmp_path / "all.csv")
    some, every = rows(tmp_path / "some.csv"), rows(tmp_path / "all.csv")
    assert [row["time"] for row in some] == [early] * 9 + [late] * 9
    assert {row["time"] for row in every} == {row["time"] for row in rows(night / "counts.csv")}
    assert [row | {"time": ""} for row in some[9:]] == [
        row | {"time": ""} for row in every if row["time"] == "2030-11-06T03:55:00Z"
    ]


def test_a_night_of_polls_alone_can_be_backtested_and_replayed(tmp_path, forecaster):
    (tmp_path / "polls.csv").write_text(POLLS)
    forecaster("backtest", tmp_path, "--out", tmp_path / "out.csv")
    assert forecaster("replay", tmp_path, "--speed", 100, "--keep", tmp_path / "kept").returncode == 0
    for table in (tmp_path / "out.csv", tmp_path / "kept/site/forecast.csv"):
        assert [(row["candidate"], row["votes"]) for row in rows(table)] == [("Amber", "0"), ("Teal", "0")]


def test_a_failed_backtest_leaves_the_old_table(tmp_path, forecaster):
    (tmp_path / "out.csv").write_text("old")
    done = forecaster("backtest", tmp_path, "--out", tmp_path / "out.csv")
    assert (done.returncode, (tmp_path / "out.csv").read_text()) == (1, "old")
    assert "no counts and no polls" in done.stderr


def test_the_preview_serves_the_site_folder_only(tmp_path):
    site = tmp_path / "site"
    (site / "folder").mkdir(parents=True)
    (site / "index.html").write_text("board")
    (tmp_path / "election.toml").write_text("private")
    (site / "link").symlink_to(tmp_path / "election.toml")
    with serve_site(site, 0) as url, httpx.Client(base_url=url, trust_env=False) as client:
        assert client.get("/").text == "board"
        assert {client.get(path).status_code for path in ("/%2e%2e/election.toml", "/link", "/folder/")} == {404}
