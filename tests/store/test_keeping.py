"""The database loses nothing, whatever becomes of its files and however many write to it."""

import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import UTC, datetime

import pytest

from forecaster.election.decision import Act, Decision
from forecaster.election.errors import ForecasterError
from forecaster.store.database import Database, back_up, open_as_only_daemon
from forecaster.store.decisions import add_decisions
from tests.deploy.test_after_publish import running
from tests.deploy.waiting import wait_for
from tests.pipeline.newsdesk import feed, query, shown, table


def note(database, text):
    with database.writing() as connection:
        add_decisions(connection, [Decision(datetime.now(UTC), Act.NOTE, "", reason=text)])


def notes(path):
    with closing(sqlite3.connect(path)) as connection:
        assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return [text for (text,) in connection.execute("SELECT reason FROM decisions ORDER BY id")]


@pytest.mark.parametrize("pattern", ["night.db", "night.db-wal", "night.db-shm", "night.db*", "the folder"])
def test_a_deleted_database_is_saved_with_what_came_before_and_after(tmp_path, pattern):
    path = tmp_path / "night" / "night.db"
    with open_as_only_daemon(path) as database:
        note(database, "before")
        if pattern == "the folder":
            shutil.rmtree(path.parent)
        for own in list(path.parent.glob(pattern)):
            own.unlink()
        note(database, "unnoticed")
        database.save_if_lost()
        note(database, "after")
        with closing(Database(path)) as editors:
            note(editors, "an editor's")
        assert "was deleted" in database.loss
        with pytest.raises(ForecasterError, match="another daemon"), open_as_only_daemon(path):
            pass
    assert notes(path) == ["before", "unnoticed", "after", "an editor's"]
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_database_deleted_just_before_the_daemon_stops_is_saved(tmp_path):
    with open_as_only_daemon(path := tmp_path / "night.db") as database:
        note(database, "last")
        path.unlink()
    assert notes(path) == ["last"]


def test_a_file_put_in_the_databases_place_is_left_whole(tmp_path):
    with open_as_only_daemon(path := tmp_path / "night.db") as database:
        note(database, "old")
        back_up(path, tmp_path / "backup.db")
        note(database, "new")
        (tmp_path / "backup.db").replace(path)
        database.save_if_lost()
        note(database, "later")
    (saved,) = tmp_path.glob("night.db.saved-*")
    assert str(saved) in database.loss
    assert (notes(path), notes(saved)) == (["old"], ["old", "new", "later"])


def test_a_file_copied_over_the_database_is_noticed(tmp_path):
    with open_as_only_daemon(path := tmp_path / "night.db") as database:
        note(database, "old")
        back_up(path, tmp_path / "backup.db")
        note(database, "new")
        subprocess.run(["cp", tmp_path / "backup.db", path], check=True)
        database.save_if_lost()
        assert "written over" in database.loss
    assert notes(path) == ["old", "new"]


def test_status_fails_from_a_deletion_until_a_restart(tmp_path, forecaster):
    (config := tmp_path / "election.toml").write_text(f'[election]\nname = "Test"\n{feed("one", more="every = 0.2")}')
    (tmp_path / "one.dat").write_bytes(table(elm=(50, 40)))
    with running(tmp_path):
        wait_for(lambda: forecaster("status", config).returncode == 0)
        for own in list(tmp_path.glob("night.db*")):
            own.unlink()
        (tmp_path / "one.dat").write_bytes(table(elm=(70, 60)))
        wait_for(lambda: shown(tmp_path)["mayor"]["Amber"] == 70)
        wait_for(lambda: "was deleted" in forecaster("status", config).stdout)
        assert forecaster("status", config).returncode == 1
    assert query(tmp_path, "SELECT count(*) FROM reports") == [(2,)]
    with running(tmp_path):
        wait_for(lambda: forecaster("status", config).returncode == 0)


def test_the_log_stays_short_and_is_checkpointed_only_while_nobody_else_can_commit(tmp_path, monkeypatch):
    path, could_write = tmp_path / "night.db", []

    def try_to_write(statement):
        if "wal_checkpoint" in statement:
            with closing(sqlite3.connect(path, timeout=0)) as other:
                try:
                    could_write.append(bool(other.execute("BEGIN IMMEDIATE")))
                except sqlite3.OperationalError:
                    could_write.append(False)

    def traced(*call, connect=sqlite3.connect, **options):
        (connection := connect(*call, **options)).set_trace_callback(try_to_write)
        return connection

    monkeypatch.setattr(sqlite3, "connect", traced)
    with open_as_only_daemon(path) as database:
        with database.reading() as connection:
            assert connection.exec_driver_sql("PRAGMA wal_autocheckpoint").scalar() == 0
        for _ in range(30):
            note(database, "x" * 1_000_000)
            assert (tmp_path / "night.db-wal").stat().st_size < 6_000_000
            database.save_if_lost()
    assert not database.loss
    assert set(could_write) == {False}
    assert len(could_write) < 15
    assert len(notes(path)) == 30
