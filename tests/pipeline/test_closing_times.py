"""A closing time needs a zone, and one that is missing or wrong is named."""

from datetime import UTC, datetime

import pytest

from forecaster.daemon.health import Verdict, judge_health, write_health
from forecaster.daemon.live import _health
from forecaster.election.errors import ForecasterError
from forecaster.inputs.races import parse_races
from forecaster.inputs.settings.races import RaceSection
from forecaster.store.inputs import add_version
from tests.pipeline.newsdesk import Newsdesk, checked_export, feed, table


@pytest.fixture
def desk(tmp_path):
    made = Newsdesk(tmp_path)  # its clock starts at 2030-11-06 02:00 UTC
    yield made
    made.database.close()


def in_table(text):
    return parse_races(f"race,polls_close\nmayor,{text}\n".encode(), "races.csv")[0]["mayor"].polls_close


def closing(time):
    return f'{feed("one")}[[races]]\npolls_close = "{time}"\n'


def count(desk, *steps):
    for votes in steps:
        desk.send("one", table(elm=(6 * votes, 4 * votes)), after=300)


def status(desk):
    write_health(path := desk.folder / "desk/health.json", _health(desk.worker, running=True))
    verdict, lines = judge_health(path, datetime.now(UTC))
    told = [line for line in lines if "closing time" in line]
    assert all(line in (desk.folder / "desk/index.html").read_text() for line in told)
    return verdict, " ".join(told)


@pytest.mark.parametrize(
    "text",
    ["2030-11-05 19:00 America/Chicago", "2030-11-06T01:00Z", "2030-11-05T20:00:00-05:00", "5 Nov 2030 8 pm ET"],
)
def test_the_table_and_the_config_take_the_same_spellings(text):
    assert in_table(text) == RaceSection(polls_close=text).polls_close == datetime(2030, 11, 6, 1, tzinfo=UTC)


@pytest.mark.parametrize("text", ["2030-11-05 19:00", "2030-11-05T19:00:00.000", "7 pm 5 Nov 2030", "47792.79"])
def test_a_time_with_no_zone_is_refused_everywhere(text, tmp_path, forecaster):
    with pytest.raises(ForecasterError, match=r"races\.csv, row 2: .* has no time zone"):
        in_table(text)
    with pytest.raises(ValueError, match="has no time zone"):
        RaceSection(polls_close=text)
    assert "has no time zone" in forecaster("init", tmp_path / "new", "--polls-close", text).stderr


def test_a_database_that_holds_a_time_with_no_zone_still_opens(desk, forecaster):
    desk.start(feed("one"))
    count(desk, 100)
    races = "race,name,polls_close\nmayor,Mayor of Elm,2030-11-05 19:00\nclerk,Clerk,2030-11-06T01:00Z\n"
    with desk.database.writing() as connection:
        add_version(connection, desk.time.replace(microsecond=500), {}, {"races.csv": races.encode()})
    desk.start(races=races)
    count(desk, 200)
    assert desk.shown()["mayor"]["Amber"] == 1200
    assert "has no time zone" in " ".join(each.problem for each in desk.worker.feeds)
    election = checked_export(desk.folder)
    assert (election.race("mayor").name, election.race("mayor").polls_close) == ("Mayor of Elm", None)
    assert election.race("clerk").polls_close
    assert forecaster("review", desk.folder / "election.toml").returncode == 0


@pytest.mark.parametrize(
    ("close", "steps", "verdict", "words"),
    [
        ("2030-11-07T01:00Z", (0, 10, 20, 30), Verdict.TROUBLED, "have kept growing"),
        ("2030-11-07T01:00Z", (10,), Verdict.WELL, "may be wrong: votes came 22 hours before"),
        ("2030-11-05T01:00Z", (0, 10), Verdict.TROUBLED, "first votes were seen 25 hours after"),
        ("2029-11-06T01:00Z", (10, 20), Verdict.WELL, "may be wrong"),
        ("2029-11-06T01:00Z", (0,), Verdict.WELL, "long past"),
        ("2031-11-06T01:00Z", (0,), Verdict.WELL, "months away"),
    ],
)
def test_a_wrong_closing_time_is_named_also_after_a_restart(desk, close, steps, verdict, words):
    desk.start(closing(close))
    count(desk, *steps)
    before = status(desk)
    assert before[0] == verdict
    assert words in before[1]
    desk.start()
    assert status(desk) == before
    desk.start(closing("2030-11-06T01:00Z"))
    assert status(desk) == (Verdict.WELL, "")


def test_a_test_that_is_cleared_to_zero_is_no_sign_of_a_wrong_time(desk):
    desk.start(closing("2030-11-07T01:00Z"))
    count(desk, 10, 20, 30, 0)
    assert status(desk) == (Verdict.WELL, "")


def test_a_missing_closing_time_is_named(desk):
    desk.start(feed("one"))
    count(desk, 10)
    assert "No closing time is set for mayor" in status(desk)[1]
