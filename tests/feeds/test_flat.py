"""The flat reader, on simulated files."""

import io
import zipfile

import numpy as np
import pytest

from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.settings.feeds import typed_columns
from tests.builders import totals_by_line

OPEN = "county,precinct,office,district,party,candidate,votes\n"
CAROLINA = (
    "County\tPrecinct\tContest Name\tChoice\tChoice Party\tVote For\tElection Day\tOne Stop\tAbsentee by Mail\t"
    "Provisional\tTotal Votes\tReal Precinct\t\n"
    "EAST\t01\tBOARD\tAmber\t\0\t2\t50\t0\t0\t0\t50\tY\t\n"
    "EAST\t02\tBOARD\tAmber\t\0\t2\t0\t0\t0\t0\t0\tY\t\n"
    "EAST\tABSENTEE\tBOARD\tAmber\t\0\t2\t0\t0\t30\t0\t30\tN\t\n"
    "EAST\tEVLL\tBOARD\tAmber\t\0\t2\t0\t7\t0\t0\t7\tN\t\n"
    "WEST\t01\tBOARD\tAmber\t\0\t2\t4\t0\t0\t0\t4\tY\t\n"
)


def read(text, name="flat", encoding="utf-8", **columns):
    return FORMATS[name](
        [text if isinstance(text, bytes) else text.encode(encoding)], "night.csv", {"columns": columns}
    )


def totals(reading):
    return totals_by_line(reading.counts)


def cells(reading, candidate="Amber"):
    counts = reading.counts[reading.counts.candidate == candidate]
    return dict(zip(zip(counts.unit, counts.mode, strict=True), counts.votes.tolist(), strict=True))


def minnesota(*rows):
    return "".join("MN;{};;{};{};{};0301;{};;;{};3;3;{};50.00;999\r\n".format(*row) for row in rows)


def test_a_desk_sheet_with_a_column_a_candidate():
    sheet = (
        "Mayor's race\n\nTown,Amber (D),Teal (R),Total,Precincts in,Total precincts,Status\n"
        'Hill,"1,200",900,2100,3,3,final\nDale,5,6,11,2,2,\nFord,,,,0,1,\nTotal,1205,906,2111,5,6,\n'
    )
    reading = read(sheet, race_name="Mayor", candidates=["Amber (D)", "Teal (R)"])
    assert cells(reading, "Amber (D)") == {("Hill", ""): 1200, ("Dale", ""): 5, ("Ford", ""): 0}
    assert set(reading.counts.party) == {"D", "R"}
    assert dict(zip(reading.counts.unit, reading.counts.status, strict=True)) == {
        "Hill": "complete",
        "Dale": "",  # all its precincts are in, which promises nothing
        "Ford": "",
    }


def test_a_published_sheet():
    page = "<html><table><tr><th></th><th>A</th></tr><tr><th>1</th><td>Race</td><td>Choice</td><td>N</td></tr>"
    page += "<tr><th>2</th><td>Mayor</td><td>Amber</td><td>7</td></tr></table></html>"
    assert totals(read(page, votes="N")) == {("Mayor", "Amber"): 7}


def test_modes_in_rows_and_in_columns_agree():
    long = "race,unit,vote type,candidate,votes\nR,Hill,Advance,Amber,5\nR,Hill,Absentee,Amber,3\n"
    wide = "race,unit,candidate,Advanced Voting,Absentee by Mail\nR,Hill,Amber,5,3\n"
    both = {("Hill", ""): 8, ("Hill", "early"): 5, ("Hill", "mail"): 3}
    assert cells(read(long)) == cells(read(wide)) == cells(read(long + "R,Hill,Total,Amber,8\n")) == both


def test_a_column_that_could_be_a_mode_is_not_passed_over():
    sheet = "race,candidate,early,mail,overseas\nR,Amber,5,3,2\n"
    with pytest.raises(ForecasterError, match="'overseas' could be a mode"):
        read(sheet)
    assert totals(read(sheet, modes=["early", "mail", "overseas"])) == {("R", "Amber"): 10}


def test_modes_that_exceed_their_total_give_way_to_it():
    assert cells(read("race,unit,candidate,votes,mail,early\nR,Hill,Amber,10,8,8\n")) == {("Hill", ""): 10}


def test_a_mail_bucket_is_the_countys_mail():
    text = OPEN + "East,01,R,,,Amber,50\nEast,ABSENTEE,R,,,Amber,30\n"
    assert cells(read(text, "openelections", level="county")) == {("East", ""): 80, ("East", "mail"): 30}
    kept = read(text, "openelections")
    assert cells(kept) == {("East / 01", ""): 50, ("East / no precinct", ""): 30, ("East / no precinct", "mail"): 30}
    assert set(kept.units["R"].group) == {"East"}


def test_north_carolina_zipped_with_repeated_precinct_codes():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("results_pct.txt", CAROLINA)
    reading = read(packed.getvalue(), "north-carolina", level="unit")
    found = cells(reading)
    assert [found[unit, ""] for unit in ("EAST / 01", "WEST / 01", "EAST / no precinct")] == [50, 4, 37]
    assert reading.races[0].seats == 2
    counts = read(CAROLINA, "north-carolina").counts
    east = counts[(counts.unit == "EAST") & (counts.mode == "")]
    assert (east.votes[0], east.precincts_reporting[0], east.precincts_total[0]) == (87, 1, 2)


@pytest.mark.parametrize(
    ("rows", "total"),
    [
        ("East,TOTALS,R,,,Amber,100\nWest,Total,R,,,Amber,20\n", 120),
        ("West,Total,R,,,Amber,120\n", 120),  # the race's total, under its last county
        ("South,Total,R,,,Amber,120\n", 120),
        ("Total,,R,,,Amber,129\n", 129),
        ("East,,R,,,Amber,100\n", 120),
        ("East,,R,,,Amber,9\n", 129),
        ("East,Total,R,,,Amber,109\nWest,Total,R,,,Amber,20\n", 129),
        ("East,Hill Total,R,,,Amber,100\nEast,County Totals,R,,,Amber,100\n", 120),
        ("South,Total,R,,,Amber,9\n", 129),  # a county that has only its total
        ("Overseas,,R,,,Amber,9\n", 129),
        ("East,Absentee Total,R,,,Amber,9\n", 129),
    ],
)
def test_totals_are_not_counted_twice_nor_loose_votes_lost(rows, total):
    reading = read(OPEN + "East,1,R,,,Amber,40\nEast,2,R,,,Amber,60\nWest,1,R,,,Amber,20\n" + rows, "openelections")
    assert totals(reading) == {("R", "Amber"): total}
    assert cells(reading)["East / 1", ""] == 40


def test_turnout_and_undervotes_are_nobodys_votes():
    rows = "East,1,Registered Voters,,,,90\nEast,1,Ballots Cast,,,,60\nEast,1,R,,,Amber,50\n"
    reading = read(OPEN + rows + "East,1,R,,,Under Votes,9\nEast,1,R,,,Total Votes Cast,59\n", "openelections")
    assert totals(reading) == {("R", "Amber"): 50}
    assert reading.units["R"].electorate.tolist() == [90]


def test_one_person_on_two_lines_and_in_two_spellings():
    rows = "East,1,R,,WOR,Amber (I),5\nEast,1,R,,DEM,Amber (I),50\nWest,1,R,,,AMBER (Dem),7\nWest,2,R,,,Amber,***\n"
    reading = read(OPEN + rows, "openelections")
    assert totals(reading) == {("R", "Amber (I)"): 62}
    assert (set(reading.counts.party), reading.races[0].incumbents) == ({"DEM"}, ("Amber (I)",))


def test_districts_and_county_offices_are_races_of_their_own():
    rows = "East,1,House,07,,Amber,1\nEast,1,House,8,,Teal,2\nEast,1,Sheriff,,,Slate,3\nWest,1,Sheriff,,,Rose,4\n"
    reading = read(OPEN + rows, "openelections")
    assert reading.labels == {"House, District 7": "House|07", "House, District 8": "House|8"}
    ids = [race.id for race in reading.races]
    assert ids == ["House, District 7", "House, District 8", "Sheriff (East)", "Sheriff (West)"]


def test_one_countys_file_holds_slices():
    races = read(OPEN + "East,1,Senate,,,Amber,1\nEast,1,Sheriff,,,Teal,3\n", "openelections").races
    assert [race.slice_of for race in races] == ["East", ""]


def test_minnesota_names_that_repeat():
    text = minnesota(
        ("01", "0392", "County Commissioner District 2", "02", '"Bud Amber', "NP", 10),
        ("02", "0392", "County Commissioner District 2", "02", "Teal Muñoz", "NP", 20),
        ("", "0102", "U.S. Senator", "01", "Slate", "DFL", 30),
        ("", "0102", "U.S. Senator", "02", "Slate", "DFL", 40),
        ("01", "0433", "Soil Supervisor (Elect 2)", "3001", "Rose", "NP", 5),
        ("02", "0433", "Soil Supervisor (Elect 2)", "4001", "Moss", "NP", 6),
    )
    reading = read(text, "minnesota", "cp1252")
    assert totals(reading) == {
        ("County Commissioner District 2 (Aitkin)", '"Bud Amber'): 10,
        ("County Commissioner District 2 (Anoka)", "Teal Muñoz"): 20,
        ("U.S. Senator", "Slate"): 70,
        ("Soil Supervisor (Elect 2) (3001)", "Rose"): 5,
        ("Soil Supervisor (Elect 2) (4001)", "Moss"): 6,
    }
    assert reading.races[-1].seats == 2
    assert not reading.counts.status.any()


def test_a_primary_is_a_race_for_each_party():
    rows = [("", "0102", "U.S. Senator", "", name, party, 1) for name, party in (("A", "R"), ("B", "DFL"), ("C", "R"))]
    assert [race.id for race in read(minnesota(*rows[:2]), "minnesota").races] == ["U.S. Senator"]
    assert [race.id for race in read(minnesota(*rows), "minnesota").races] == [
        "U.S. Senator (REP)",
        "U.S. Senator (DEM)",
    ]


def test_a_name_that_one_county_misspells_makes_no_primary():
    rows = [("01", "Amber", "R"), ("01", "Teal", "DFL"), ("02", "Ambre", "R")]
    text = minnesota(*((county, "0102", "U.S. Senator", "", name, party, 1) for county, name, party in rows))
    assert len(read(text, "minnesota").races) == 1


def test_florida_tickets_judges_and_older_headers():
    text = (
        "PartyCode\tOfficeDesc\tCountyName\tJuris1num\tPrecincts\tPrecinctsReporting\t"
        "CanNameLast\tCanNameFirst\tCanNameMiddle\tCanVotes\n"
        "DEM\tGovernor\tEast\t  \t9\t0\tTeal\tAmber\t / \t5\n"
        'DEM\tHouse\tEast\t001\t9\t9\tSlate\tAl\t"Bud" J.\t6\n'
        "REP\tHouse\tWest\t002\t9\t9\tRose\tBo\t\t7\n"
        "NOP\tRetain Judge Moss?\tWest\t002\t9\t9\tYes\tCy\t\t8\n"
    )
    assert totals(read(text, "florida")) == {
        ("Governor", "Amber / Teal"): 5,
        ("House (1)", "Al Slate"): 6,
        ("House (2)", "Bo Rose"): 7,
        ("Retain Judge Moss?", "Yes"): 8,
    }


def test_pennsylvania_primaries_and_questions():
    text = (
        "Election Name,County Name,Office Name,District Name,Party Name,Candidate Name,Votes,Yes Votes,No Votes,"
        "Mail Votes,Mail Yes Votes,Mail No Votes\n"
        'General Primary,EAST,Governor,Statewide,Democratic,Amber,"1,200",0,0,200,0,0\n'
        "General Primary,EAST,Governor,Statewide,Republican,Teal,900,0,0,100,0,0\n"
        "General Primary,EAST,Court Retention,Statewide,,Slate,0,11,3,0,4,1\n"
        "General Primary,EAST,Court Retention,Statewide,,Rose,0,0,0,0,0,0\n"
    )
    assert totals(read(text, "pennsylvania")) == {
        ("Governor (DEM)", "Amber"): 1200,
        ("Governor (REP)", "Teal"): 900,
        ("Court Retention (Slate)", "Yes"): 11,
        ("Court Retention (Slate)", "No"): 3,
        ("Court Retention (Rose)", "Yes"): 0,
        ("Court Retention (Rose)", "No"): 0,
    }


def test_progress_and_rehearsals():
    text = "race,unit,candidate,votes,expected,test\nR,Hill,Amber,5,100,yes\nR,Hill,Teal,5,,\nR,Total,Amber,5,900,\n"
    counts = read(text).counts
    assert dict(zip(counts.unit, counts.expected_votes, strict=True)) == {"Hill": 100, "": 900}
    assert counts.test.all() and np.isnan(counts.precincts_total).all()


def test_a_repeated_row_counts_once_and_a_contradiction_is_set_aside():
    sheet = "race,unit,candidate,votes\nR,Hill,Amber,5\n"
    assert totals(read(sheet + "R,Hill,amber,5\n")) == {("R", "Amber"): 5}
    reading = read(sheet + "R,Hill,Amber,6\n")
    assert reading.counts.status.tolist() == ["unreadable"]
    assert "row 3: it has the race, place and candidate of row 2" in reading.damage[0]


def test_a_header_alone_is_no_results_yet():
    assert len(read(OPEN, "openelections").counts) == len(read(OPEN).counts) == 0


@pytest.mark.parametrize("name", ["flat", "north-carolina", "minnesota", "florida", "pennsylvania", "openelections"])
@pytest.mark.parametrize(
    "reply", ["", "<html><h1>404</h1></html>", "<html><table><tr><td>Down</td></tr></table>", "Try later", "PK\3\4"]
)
def test_error_pages_are_refused(name, reply):
    with pytest.raises(ForecasterError, match=r"^night.csv"):
        read(reply, name)


@pytest.mark.parametrize(
    ("text", "columns", "cause"),
    [
        ("race,candidate,votes\nR,Amber,5\n", {"unit": "Town"}, "no column 'Town', which the mapping names"),
        ("race,town,Amber,Teal\nR,Hill,5,6\n", {}, "give `candidates`"),
        ("race,candidate,votes\nR,Amber,5O\n", {}, "row 2: votes '5O' is not a number"),
        ("race,candidate,votes\nR,Amber,-5\n", {}, "row 2: votes '-5' is negative"),
        ("race,candidate,votes\nR,,5\n", {}, "row 2: there are votes but no candidate"),
    ],
)
def test_faults_are_named(text, columns, cause):
    with pytest.raises(ForecasterError, match=cause):
        read(text, **columns)


def test_a_mapping_on_the_command_line():
    assert typed_columns('unit = "Town", candidates = ["A", "B"]') == {"unit": ["Town"], "candidates": ["A", "B"]}
    with pytest.raises(ForecasterError, match="'unti' is not a known key"):
        typed_columns('unti = "Town"')
