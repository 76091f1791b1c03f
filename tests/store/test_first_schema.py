"""A database that the first schema's code wrote opens whole."""

import csv
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.command import upgrade
from alembic.config import Config
from alembic.migration import MigrationContext
from sqlalchemy import NullPool, create_engine

from forecaster.store import counts, fetches, published, tables
from forecaster.store.database import Database
from tests.pipeline.newsdesk import feed, query, shown

DUMP = Path(__file__).with_name("first_schema_simulated.sql").read_text()
KEPT = ("inbox", "blobs", "fetches", "inputs", "reports", "lines", "counts", "alerts", "forecasts")


@pytest.fixture
def folder(tmp_path):
    with closing(sqlite3.connect(tmp_path / "night.db")) as connection:
        connection.executescript(DUMP)
    return tmp_path


def columns_of(folder, table):
    return ", ".join(row[1] for row in query(folder, f"PRAGMA table_info({table})") if row[1] != "stood")


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def test_every_row_is_kept_under_todays_schema(folder):
    selects = [f"SELECT {columns_of(folder, table)} FROM {table}" for table in KEPT]
    before = [query(folder, select) for select in selects]
    with closing(Database(folder / "night.db")) as database, database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        votes = [(change.feed, int(change.counts.votes.sum())) for change in counts.ChangeReader().read(connection)]
        alerts = [alert.kind for alert in published.read_alerts(connection)]
        forecasts = list(published.read_forecasts(connection))
        replies = [kept.fetch.parts() for kept in fetches.read_replies(connection, ["county", "wire"])]
    assert votes == [("county", 2000), ("wire", 1800), ("county", 7700), ("county", 13600)]
    assert alerts == ["first_votes", "first_votes", "lead_change", "projection"]
    assert (len(forecasts), len(replies)) == (3, 4)
    assert b"mayor,Candidate Amber,Amber Party,6000" in replies[-1][0]
    for select, rows in zip(selects, before, strict=True):
        assert rows and set(rows) <= set(query(folder, select))
    assert query(folder, "SELECT race, feed FROM moves") == [("mayor", "county"), ("clerk", "county")]
    assert query(folder, "PRAGMA integrity_check") == [("ok",)]
    assert query(folder, "PRAGMA foreign_key_check") == []
    assert "WITHOUT ROWID" in query(folder, "SELECT sql FROM sqlite_master WHERE name = 'counts'")[0][0]


def test_the_daemon_carries_on_from_it_and_exports_it(folder, forecaster):
    told = query(folder, "SELECT kind, subject, text FROM alerts")
    forecasts = "".join(zlib.decompress(rows).decode() for (rows,) in query(folder, "SELECT changes FROM forecasts"))
    (folder / "data").mkdir()
    (folder / "data" / "races.csv").write_text("race,name,rule\nmayor,Mayor,plurality\nclerk,Clerk,plurality\n")
    (folder / "county.dat").write_text("race,candidate,party,votes\nclerk,Candidate Teal,Teal Party,2700\n")
    (folder / "election.toml").write_text(f'[election]\nname = "Test"\ndata = "data"\n{feed("county")}{feed("wire")}')
    for command in (("run", "election.toml", "--once"), ("export", "election.toml", "night")):
        done = forecaster(*command, cwd=folder)
        assert done.returncode == 0, done.stderr
    assert shown(folder) == {  # the reply in the inbox, and then the new one
        "mayor": {"Candidate Amber": 6100, "Candidate Teal": 3550},
        "clerk": {"Candidate Amber": 2500, "Candidate Teal": 2700},
    }
    alerts = query(folder, "SELECT kind, subject, text FROM alerts")
    assert alerts[: len(told)] == told
    assert not {alert[:2] for alert in alerts[len(told) :]} & {alert[:2] for alert in told}
    assert forecasts.replace("\n", ",,,,,\n") in (folder / "night" / "published.csv").read_text()
    exported = rows_of(folder / "night" / "counts.csv")
    amber = [row["votes"] for row in exported if (row["race"], row["candidate"]) == ("mayor", "Candidate Amber")]
    assert amber == ["900", "3100", "6000", "6100"]


@pytest.mark.parametrize("number", ["0001", "0002"])  # one release had the second tables under the first number
def test_a_database_with_the_second_tables_opens_with_its_decisions_and_alerts(folder, number):
    settings = Config()
    settings.set_main_option("script_location", str(Path(__file__).parents[2] / "migrations"))
    with create_engine(f"sqlite:///{folder / 'night.db'}", poolclass=NullPool).begin() as connection:
        settings.attributes["connection"] = connection
        upgrade(settings, "0002")
        connection.exec_driver_sql(
            "INSERT INTO decisions VALUES (1, 0, 'hold', 'mayor', '', '', '', NULL, 'ed', 'Late')"
        )
        connection.exec_driver_sql(f"UPDATE alembic_version SET version_num = '{number}'")
    selects = [f"SELECT {columns_of(folder, table)} FROM {table}" for table in (*KEPT, "sayings", "decisions")]
    before = [query(folder, select) for select in selects]
    with closing(Database(folder / "night.db")) as database, database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []
        assert not any(alert.is_quiet for alert in published.read_alerts(connection))
    assert all(before)
    assert [query(folder, select) for select in selects] == before
