"""What the drill does not reach: a failing fit, the clock, config edits, status, backup and reparse."""

import json
import re
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from forecaster.daemon.health import Health, Verdict, judge_health, write_health
from forecaster.daemon.live import ConfigEdits
from forecaster.daemon.schedule import STEP_WAIT, Clock
from forecaster.election.errors import ForecasterError
from forecaster.engine import engine
from forecaster.feeds.formats import FORMATS
from forecaster.feeds.reading import Reply
from forecaster.ingest.arrivals import Arrival
from forecaster.ingest.reparse import reparse_night
from forecaster.site.files import race_file
from forecaster.store.database import Database, back_up, open_as_only_daemon
from tests.pipeline.newsdesk import Newsdesk, checked_export, feed, query, shown, table


@pytest.fixture
def desk(tmp_path):
    made = Newsdesk(tmp_path)
    made.start(feed("one"))
    yield made
    made.database.close()


def wait_for(condition):
    deadline = time.monotonic() + 90
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def raising(fit, at):
    raise np.linalg.LinAlgError("Singular matrix")


def not_finite(fit, at):
    fit.posterior.own[at][:] = np.nan
    return fit


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("failure", [raising, not_finite])
def test_a_race_whose_fit_fails_is_left_out_openly_and_comes_back(desk, monkeypatch, failure):
    fit_night = engine.fit_night

    def fragile(design, tally, *rest):
        fit = fit_night(design, tally, *rest)
        unlucky = [race for race in range(len(design.races)) if (tally.votes_of(race) == 666).any()]
        return failure(fit, unlucky[0]) if len(unlucky) else fit

    monkeypatch.setattr(engine, "fit_night", fragile)
    for race in ("clerk", "judge", "mayor"):
        desk.send("one", table(race, total=(600, 500)))
    desk.send("one", table("judge", total=(666, 510)))
    desk.send("one", table("mayor", total=(900, 700)))
    assert desk.shown() == {"clerk": {"Amber": 600, "Teal": 500}, "mayor": {"Amber": 900, "Teal": 700}}
    assert "model failed" in (desk.folder / "site" / race_file("judge")).read_text()
    assert "No figures for now" in (desk.folder / "site/banner.html").read_text()
    assert "its fit failed" in (desk.folder / "desk/index.html").read_text()
    desk.send("one", table("judge", total=(700, 520)))
    assert (desk.shown()["judge"]["Amber"], desk.worker.problems.current) == (700, [])
    assert len(desk.alerts("first_votes")) == len(set(desk.alerts("first_votes")))
    checked_export(desk.folder)


@pytest.mark.parametrize("step", [-3600, 86400 * 400])
def test_a_clock_step_is_told_and_is_followed_only_once_it_has_stood(step):
    dials = {"steady": 0.0, "error": 0}
    clock = Clock(lambda: 2e9 + dials["steady"] + dials["error"], lambda: dials["steady"])
    for steady, error, expected, is_told in [
        (10, step, 10, True),
        (20, 0, 20, False),
        (30, step, 30, True),
        (29 + STEP_WAIT.seconds, step, 29 + STEP_WAIT.seconds, True),
        (30 + STEP_WAIT.seconds, step, 30 + STEP_WAIT.seconds + step, False),
    ]:
        dials.update(steady=steady, error=error)
        assert (clock().timestamp() - 2e9, bool(clock.problem)) == (expected, is_told)


def test_a_second_step_of_the_clock_gets_a_wait_of_its_own():
    dials = {"steady": 0, "error": 0}
    clock = Clock(lambda: 2e9 + dials["steady"] + dials["error"], lambda: dials["steady"])
    for steady, error, way in [(10, 86400, "forward"), (20 + STEP_WAIT.seconds, -7200, "back")]:
        dials.update(steady=steady, error=error)
        assert clock().timestamp() - 2e9 == steady
        assert f"stepped {way}" in clock.problem


def test_a_clock_behind_the_stored_night_is_told(desk):
    desk.send("one", table(total=(600, 500)))
    desk.wait(-3600)
    assert "clock is behind" in desk.worker.problems.current[0]
    desk.wait(3600)
    assert not desk.worker.problems.current


def test_a_start_removes_the_drafts_that_a_kill_left(desk):
    (draft := desk.folder / "site" / ".index.html.4242.tmp").write_text("<html>")
    desk.start()
    assert not draft.exists()


def test_an_edit_is_given_once_it_has_settled_and_one_that_needs_a_restart_is_refused(desk):
    path = desk.folder / "election.toml"
    edits, text = ConfigEdits(path, desk.config), path.read_text()
    path.write_text(text + "every = 5\n")
    assert [config and config.feeds[0].every for config in (edits.check(), edits.check(), edits.check())] == [
        None,
        5,
        None,
    ]
    path.write_text(text.replace("[election]", '[election]\ndatabase = "other.db"'))
    edits.check()
    with pytest.raises(ForecasterError, match=r"'database' in \[election\] needs a restart"):
        edits.check()
    assert edits.check() is None


def test_a_running_daemon_takes_up_edits_and_answers_status_and_backup(tmp_path, forecaster):
    config, health = tmp_path / "election.toml", tmp_path / "desk/health.json"
    text = '[election]\nname = "Test"\n' + feed("one", more="every = 0.1")
    config.write_text(text)
    (tmp_path / "one.dat").write_bytes(table(total=(600, 500)))

    def problems():
        state = json.loads(health.read_text()) if health.exists() else {}
        return " ".join(state["problems"]) if state.get("last_round") else None

    daemon = subprocess.Popen([sys.executable, "-m", "forecaster", "run", config], stderr=subprocess.PIPE, text=True)
    try:
        wait_for(lambda: problems() == "" and shown(tmp_path))
        assert forecaster("status", config).returncode == 0
        assert forecaster("backup", config, tmp_path / "copy/night.db").returncode == 0
        (tmp_path / "one.dat").unlink()
        wait_for(problems)
        troubled = forecaster("status", config)
        assert (troubled.returncode, "Feed 'one'" in troubled.stdout) == (1, True)
        config.write_text(text + "evry = 5\n")
        wait_for(lambda: "did you mean 'every'? The config from before" in problems())
        assert forecaster("status", config).returncode == 3
        (tmp_path / "one.dat").write_bytes(table(total=(700, 500)))
        wait_for(lambda: shown(tmp_path)["mayor"]["Amber"] == 700)
        (tmp_path / "two.dat").write_bytes(table("clerk", total=(60, 50)))
        config.write_text(text + feed("two") + '[[races]]\nmatch = "mayor"\nid = "chief"\n')
        wait_for(lambda: shown(tmp_path).keys() == {"chief", "clerk"} and not problems())
        daemon.terminate()
        log = daemon.communicate(timeout=60)[1]
    finally:
        daemon.kill()
    assert (daemon.returncode, "Traceback" in log) == (0, False)
    assert forecaster("status", config).returncode == 2
    assert query(tmp_path / "copy", "SELECT votes FROM counts") == [(600,), (500,)]


@pytest.mark.parametrize(
    ("written", "published", "words"),
    [(20, 20, "given no sign"), (-3600, -3600, "given no sign"), (0, 90, "not been able"), (0, None, "not published")],
)
def test_a_stale_health_file_or_a_stuck_worker_is_down(tmp_path, written, published, words):
    now, path = datetime.now(UTC), tmp_path / "health.json"
    assert judge_health(path, now)[0] is Verdict.DOWN
    last_round = published and now - timedelta(seconds=published)
    time = now - timedelta(seconds=written)
    write_health(path, Health(time=time, pid=1, running=True, last_round=last_round, problems=[], feeds=[]))
    verdict, lines = judge_health(path, now)
    assert (verdict, words in lines[0]) == (Verdict.DOWN, True)


def test_a_backup_overwrites_nothing_and_a_damaged_database_gives_none(desk):
    desk.send("one", table(total=(600, 500)))
    desk.database.close()
    path, backup = desk.folder / "night.db", desk.folder / "backups/night.db"
    with pytest.raises(ForecasterError, match="already exists"):
        back_up(path, path)
    ((page,),) = query(desk.folder, "SELECT rootpage FROM sqlite_master WHERE name = 'counts'")
    with path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 4096)
    with pytest.raises(ForecasterError, match=re.escape(str(path)) + ".* is damaged"):
        back_up(path, backup)
    assert not list(backup.parent.iterdir())
    with pytest.raises(ForecasterError, match="is damaged; stop the daemon and restore a backup"):
        desk.start()


def faulty_reader(read):
    """It cannot read one reply, and doubles the votes of the others."""

    def faulty(parts, *rest):
        reading = read(parts, *rest)
        if 700 in reading.counts.votes:
            raise KeyError
        return replace(reading, counts=replace(reading.counts, votes=reading.counts.votes * 2))

    return faulty


def test_reparse_mends_the_whole_night_at_its_own_times_and_keeps_all_else(desk, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(FORMATS, "counts-csv", faulty_reader(FORMATS["counts-csv"]))
        for reply in (table(total=(600, 500)), table(total=(700, 550)), b"<html>", table(total=(800, 600))):
            desk.time += timedelta(minutes=1)
            desk.worker.store(Arrival("one", "counts-csv", desk.time, Reply(reply), ()))
            desk.wait(0)
    assert desk.shown()["mayor"]["Amber"] == 1600
    desk.database.close()
    others = ("fetches", "blobs", "inputs", "alerts", "forecasts", "moments")
    before = {name: query(desk.folder, f"SELECT * FROM {name}") for name in others}

    outcome = reparse_night(desk.folder / "election.toml")
    assert (outcome.read, outcome.gained, len(outcome.unreadable)) == (3, 1, 1)
    assert {name: query(desk.folder, f"SELECT * FROM {name}") for name in others} == before
    late_by = "SELECT votes, reports.time - fetches.time FROM counts, reports, fetches"
    joined = " WHERE report_id = reports.id AND fetch_id = fetches.id AND line = 0 ORDER BY reports.id"
    assert query(desk.folder, late_by + joined) == [(600, 0), (700, 0), (800, 0)]
    with closing(sqlite3.connect(outcome.earlier)) as old:
        assert old.execute("SELECT max(votes) FROM counts").fetchone() == (1600,)
    with pytest.raises(sqlite3.IntegrityError):
        query(desk.folder, "DELETE FROM counts")
    desk.database = Database(desk.folder / "night.db")
    desk.start()
    assert desk.shown()["mayor"] == {"Amber": 800, "Teal": 600}


def test_reparse_changes_nothing_under_a_daemon_or_a_reader_or_if_counts_would_be_lost(desk, monkeypatch):
    desk.send("one", table(total=(700, 500)))
    config, path = desk.folder / "election.toml", desk.folder / "night.db"
    with open_as_only_daemon(path), pytest.raises(ForecasterError, match="another daemon"):
        reparse_night(config)
    with pytest.raises(ForecasterError, match="Another program"):
        reparse_night(config)
    desk.database.close()
    monkeypatch.setitem(FORMATS, "counts-csv", faulty_reader(FORMATS["counts-csv"]))
    with pytest.raises(ForecasterError, match="would be lost"):
        reparse_night(config)
    assert query(desk.folder, "SELECT votes FROM counts") == [(700,), (500,)]
    assert not [*desk.folder.glob("*.before-*"), *desk.folder.glob(".reparse*")]
