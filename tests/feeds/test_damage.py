"""A bad cell or row holds its own place, and nothing else."""

import io
import json
from datetime import UTC, datetime

import numpy as np
import pytest

from forecaster.election.errors import ForecasterError
from forecaster.election.report import UNREADABLE, Report
from forecaster.inputs.counts import parse_reports
from forecaster.inputs.writing import write_counts
from tests.builders import totals_by_line
from tests.feeds import replies as made
from tests.feeds.replies import read
from tests.feeds.test_read_faults import MAKERS, ap, every_format

both_tables = pytest.mark.parametrize("name", ["flat", "counts-csv"])
HEAD = "race,unit,candidate,party,votes,precincts reporting,precincts total\n"
SOUND = "Clerk,Bay,Rose,D,71,2,4\nClerk,Bay,Moss,R,52,2,4\nClerk,Fen,Moss,R,33,1,3\nJudge,Fen,Slate,,19,1,3\n"


def table(name, rows, head=HEAD, **options):
    return read(name, (head + rows).encode(), **options)


def held(reading):
    bad = reading.counts[reading.counts.status == UNREADABLE]
    assert not bad.votes.any()
    return set(zip(bad.race, bad.unit, strict=True))


@both_tables
@pytest.mark.parametrize(
    "row",
    [
        *(f"Clerk,Fen,Rose,D,{cell},1,3" for cell in ("-4", "4O", "#N/A", "#REF!", "n/a", "4.5", "40%", "1e30", "")),
        "Clerk,Fen,Rose,D,1,040,1,3",
        "Clerk,Fen,Rose,40,1,3",
        "Clerk,Fen,Rose,D,40,3",
        "Clerk,Fen,Rose, Jr.,D,40,1,3",
        ",Clerk,Fen,Rose,D,40,1,3",
        ",Fen,Rose,D,40,1,3",
        "Clerk,Fen,,D,40,1,3",
        "Clerk,Fen",
        "Clerk,Fen,Rose,D,40,1,3\nClerk,Fen,Rose,D,41,1,3",
    ],
)
def test_a_bad_row_holds_only_its_place(name, row):
    reading = table(name, f"{row}\n{SOUND}")
    assert held(reading) == {("Clerk", "Fen")}
    assert set(reading.counts.candidate) == {"Rose", "Moss", "Slate"}
    assert totals_by_line(reading.counts[reading.counts.unit == "Bay"]) == {
        ("Clerk", "Rose"): 71,
        ("Clerk", "Moss"): 52,
    }
    assert len(reading.damage) == 1 and reading.damage[0].startswith(("The reply, row 2", "The reply, row 3"))


@both_tables
@pytest.mark.parametrize("line", ["Write-in", "Estimated blanks", "Ballots cast"])
def test_a_bad_pool_or_statistic_loses_only_itself(name, line):
    reading = table(name, f"{SOUND}Clerk,Bay,{line},,-2,2,4\n")
    assert totals_by_line(reading.counts) == totals_by_line(table(name, SOUND).counts)
    assert not held(reading) and "row 6: votes '-2' is negative" in reading.damage[0]


@both_tables
@pytest.mark.parametrize(("cell", "precincts"), [("25%", 2), ("99.5%", 7), ("100%", 8), ("-1", None), ("some", None)])
def test_precincts_as_a_percentage_or_unreadable(name, cell, precincts):
    counts = table(name, f"Clerk,Bay,Rose,D,71,{cell},8\n").counts
    assert counts.votes.tolist() == [71] and counts.status.tolist() == [""]
    np.testing.assert_equal(counts.precincts_reporting[0], precincts or np.nan)


@both_tables
def test_a_bad_cell_does_not_change_what_a_comma_means(name):
    counts = table(name, 'Clerk,Bay,Rose,D,"2,000",2,4\nClerk,Fen,Rose,D,"7,5",1,3\n').counts
    assert counts.votes.tolist() == [2000, 0]


@both_tables
def test_a_stray_quotation_mark_swallows_no_rows(name):
    assert totals_by_line(table(name, f'Clerk,Fen,"Rose,D,40,1,3\n{SOUND}').counts)["Clerk", "Rose"] == 111


@both_tables
def test_a_place_that_is_all_blank_has_not_reported(name):
    reading = table(name, f"{SOUND}Clerk,Lea,Rose,D,,0,2\nClerk,Lea,Moss,R,,0,2\n")
    assert not held(reading) and not reading.damage and "Lea" in reading.counts.unit


@both_tables
@pytest.mark.parametrize(
    "rows", ["A,Bay,Rose,D,x,1,1\nA,Bay,Moss,R,x,1,1\nA,Fen,Moss,R,3,1,1\n", SOUND + "Judge,Bay,Sl"]
)
def test_a_reply_that_is_mostly_unreadable_or_cut_is_refused(name, rows):
    with pytest.raises(ForecasterError, match=r"Most of the file|cut short"):
        table(name, rows)


def test_a_half_filled_row_of_a_wide_sheet():
    columns = {"race_name": "Clerk", "candidates": ["Rose", "Moss", "Write-in"]}
    reading = table("flat", "Bay,71,52,\nFen,40,,\nLea,,,\n", "Town,Rose,Moss,Write-in\n", columns=columns)
    assert held(reading) == {("Clerk", "Fen")}


def test_a_bad_precinct_spoils_the_totals_that_are_derived_from_it():
    rows = "Clerk,Yew,1,Rose,x\nClerk,Yew,2,Rose,5\nClerk,Ash,1,Rose,7\nClerk,Ash,Total,Rose,7\n"
    reading = table("flat", rows, "race,county,precinct,candidate,votes\n", columns={"level": "county"})
    assert held(reading) == {("Clerk", "Yew"), ("Clerk", "")}
    assert totals_by_line(reading.counts) == {("Clerk", "Rose"): 7}


def test_a_night_folder_keeps_the_status():
    counts = table("flat", f"{SOUND}Clerk,Fen,Rose,D,x,1,3\n").counts
    write_counts([Report(datetime(2026, 11, 4, tzinfo=UTC), counts)], file := io.StringIO())
    (report,) = parse_reports(file.getvalue().encode(), "night")
    assert held(report) == {("Clerk", "Fen")}


@every_format
@pytest.mark.parametrize("votes", [-1, 10**30, "#N/A"])
def test_a_bad_count_holds_only_its_place_in_any_format(make, votes):
    reading = read(MAKERS[make], *make([60, 40], {"X": [votes, 30], "Y": [25, 10]}))
    units = {unit for _, unit in held(reading)}
    assert "X" in units and "Y" not in units
    assert reading.counts.votes[reading.counts.unit == "Y"].tolist() == [25, 10]
    assert any("unit 'X'" in sentence or "county 'X'" in sentence for sentence in reading.damage)


def test_a_null_beside_votes_is_no_zero():
    assert held(read("ap-api", *ap([60, 40], {"X": [None, 30], "Y": [25, 10]}))) == {("7", "X")}


def test_bad_precincts_in_json_stop_nothing():
    reply = json.loads(made.ap_reply(made.ap_race("7", made.ap_unit([60, 40]))))
    reply["races"][0]["reportingUnits"][0] |= {"precinctsReporting": -3, "precinctsTotal": "n/a", "eevp": []}
    assert read("ap-api", json.dumps(reply).encode()).counts.votes.tolist() == [60, 40]


def test_a_short_list_of_votes_in_clarity():
    assert held(read("clarity", made.clarity_table(X=[9], Y=[4, 2], Z=[3, 7]))) == {("1", "X")}
