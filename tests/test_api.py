"""The Python API, on a made-up mayor's race."""

import csv
import subprocess
import sys
from datetime import UTC, datetime

import pandas as pd
import pytest

import forecaster
import forecaster.api

COUNTS = """time,race,candidate,votes,expected_votes
2024-11-06T02:00Z,Mayor,Amber,900,10000
2024-11-06T02:00Z,Mayor,Teal,1100,10000
2024-11-06T03:00Z,Mayor,Amber,3100,10000
2024-11-06T03:00Z,Mayor,Teal,2900,10000
"""


@pytest.fixture
def night(tmp_path):
    (tmp_path / "counts.csv").write_text(COUNTS)
    return tmp_path


def test_backtest_gives_the_table_that_the_command_writes(night, tmp_path_factory):
    out = tmp_path_factory.mktemp("out") / "table.csv"
    subprocess.run([sys.executable, "-m", "forecaster", "backtest", night, "--out", out], check=True)
    ours, theirs = pd.DataFrame(forecaster.backtest(str(night))).fillna(""), pd.read_csv(out, keep_default_na=False)
    pd.testing.assert_frame_equal(ours, theirs, check_dtype=False)
    assert len(list(csv.DictReader(out.open()))) == 4


def test_times_may_be_text_or_datetimes_in_any_order_and_see_only_the_past(night):
    early = datetime(2024, 11, 6, 2, 30, tzinfo=UTC)
    rows = forecaster.backtest(night, at=["2024-11-05 22:30 -05:00", early])
    assert [(row["time"], row["votes"]) for row in rows if row["candidate"] == "Amber"] == [
        (early, 900),
        ("2024-11-05 22:30 -05:00", 3100),
    ]


def test_constants_hold_for_one_call_alone(night):
    before = forecaster.backtest(night)
    assert forecaster.backtest(night, constants=forecaster.Constants(freedom=30)) != before
    assert forecaster.backtest(night) == before


def test_an_engine_fed_by_hand_agrees_with_backtest(night):
    election, reports = forecaster.read_night(str(night))
    engine, rows = forecaster.Engine(election), []
    for report in reports:
        engine.take(report)
        rows += forecaster.table_rows(engine.forecast(report.time))
    assert rows == forecaster.backtest(night)


def test_bad_input_is_named(night):
    with pytest.raises(forecaster.ForecasterError, match="'soon'"):
        forecaster.backtest(night, at="soon")
    with pytest.raises(forecaster.ForecasterError, match="missing"):
        forecaster.backtest(night / "missing")


def test_the_package_offers_all_of_the_api_and_loads_none_of_it_until_asked():
    assert set(dir(forecaster)) == set(forecaster.api.__all__)
    subprocess.run([sys.executable, "-c", "import sys, forecaster; assert 'numpy' not in sys.modules"], check=True)


def mayor(minute=0, **columns):
    columns = {"race": "Mayor", "candidate": ["Amber", "Teal"], "votes": [5, 4]} | columns
    return forecaster.Report(datetime(2024, 11, 6, 2, minute, tzinfo=UTC), forecaster.Counts.of(**columns))


def test_an_engine_never_goes_back_and_reads_a_time_with_no_zone_as_utc():
    engine = forecaster.Engine(forecaster.Election())
    engine.take(mayor(30))
    for earlier in (lambda: engine.take(mayor(10)), lambda: engine.forecast("2024-11-06T02:10Z")):
        with pytest.raises(forecaster.ForecasterError, match="is before"):
            earlier()
    assert engine.forecast(datetime.fromisoformat("2024-11-06 03:00")).time == datetime(2024, 11, 6, 3, tzinfo=UTC)


@pytest.mark.parametrize(
    "columns", [{"unit": 7}, {"party": None}, {"votes": [5, -1]}, {"status": "done"}, {"candidate": "Amber"}]
)
def test_counts_that_would_mislead_are_refused(columns):
    with pytest.raises(forecaster.ForecasterError, match="The report has"):
        forecaster.Engine(forecaster.Election()).take(mayor(**columns))


def test_a_rule_may_be_a_word_and_impossible_settings_are_refused():
    engine = forecaster.Engine(forecaster.Election(races={"Mayor": forecaster.Race("Mayor", "", rule="party_list")}))
    engine.take(mayor())
    assert engine.forecast("2024-11-07").races["Mayor"].race.rule is forecaster.Rule.PARTY_LIST
    with pytest.raises(forecaster.ForecasterError, match="time zone"):
        forecaster.Engine(
            forecaster.Election(races={"r": forecaster.Race("r", "", datetime.fromisoformat("2024-11-06"))})
        )
    with pytest.raises(forecaster.ForecasterError, match="above 2"):
        forecaster.Constants(freedom=2)


def test_read_night_gives_the_tables_under_the_counts_ids(night):
    (night / "races.csv").write_text("race,name\nMAYOR,Mayor of Elm\n")
    assert forecaster.read_night(night)[0].races["Mayor"].name == "Mayor of Elm"
