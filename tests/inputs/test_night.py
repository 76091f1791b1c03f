from datetime import UTC, datetime

import numpy as np
import pytest

from forecaster.election.election import PastShare
from forecaster.election.errors import ForecasterError
from forecaster.election.race import Bloc, Rule, TypedPrior
from forecaster.inputs.night import parse_election, read_election, read_reports, read_times


def election(**tables):
    return parse_election({f"{name}.csv": text.encode() for name, text in tables.items()})


def race(**cells):
    return election(races=f"race\t{chr(9).join(cells)}\nr\t{chr(9).join(cells.values())}\n").races["r"]


@pytest.mark.parametrize(
    ("rule", "threshold", "expected"),
    [
        ("Runoff", "50% + 1", (Rule.MAJORITY, 50)),
        ("top two", "", (Rule.TOP_TWO, None)),
        ("RCV", "", (Rule.RANKED_CHOICE, None)),
        ("list", "5", (Rule.PARTY_LIST, 5)),
        ("list", "0.67%", (Rule.PARTY_LIST, 0.67)),
        ("Super-majority", "2/3", (Rule.SUPERMAJORITY, 200 / 3)),
        ("supermajority", "0.6", (Rule.SUPERMAJORITY, 60)),
        ("", "", (Rule.UNKNOWN, None)),
    ],
)
def test_rules_as_people_type_them(rule, threshold, expected):
    read = race(rule=rule, threshold=threshold)
    assert (read.rule, read.threshold) == expected


def test_the_other_columns_of_a_race():
    read = race(
        polls_close="2026-11-04 01:00 UTC",
        blocs="Left: A + B; Right: C",
        electoral_votes="16",
        recount_limit="0.25%",
        prior_candidate="Amber",
        prior_lead="-2",
        prior_sd="6",
    )
    assert read.polls_close == datetime(2026, 11, 4, 1, tzinfo=UTC)
    assert read.blocs == (Bloc("Left", ("A", "B")), Bloc("Right", ("C",)))
    assert (read.electoral_votes, read.recount_limit, read.prior) == (16, 0.25, TypedPrior("Amber", -2, 6))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ({"rule": "borda"}, "'borda' is not a rule"),
        ({"rule": "supermajority"}, "needs a threshold"),
        ({"rule": "list", "threshold": "0.05"}, "could be 0.05% or 5%"),
        ({"threshold": "150"}, "not between"),
        ({"rule": "plurality", "threshold": "50"}, "has no threshold"),
        ({"rule": "runoff", "seats": "3"}, "fills one seat"),
        ({"seats": "0"}, "is below 1"),
        ({"recount_limit": "0.005"}, "points or a fraction"),
        ({"prior_lead": "4"}, "needs all of"),
        ({"prior_candidate": "Amber", "prior_lead": "4", "prior_sd": "-1"}, "is negative"),
        ({"prior_candidate": "Amber", "prior_lead": "0.04", "prior_sd": "0.06"}, "in points"),
        ({"blocs": "Left: A +"}, "not a list of blocs"),
        ({"polls_close": "2026-11-03"}, "no time of day"),
    ],
)
def test_an_impossible_race_is_refused(cells, cause):
    with pytest.raises(ForecasterError, match=f"races.csv, row 2: .*{cause}"):
        race(**cells)


def test_a_race_with_only_an_id_of_several_words_is_kept():
    assert list(election(races="race,name,rule\nCity Council,,\nSource: the clerk\n").races) == ["City Council"]


def test_a_misspelt_column_is_named():
    (note,) = election(races="race,threshhold,office\nr,60,mayor\n").notes
    assert "'threshhold' is not used; if it is 'threshold'" in note


def test_units_keep_only_numeric_covariates_and_an_electorate_of_zero_is_unknown():
    read = election(units="race,unit,electorate,Age,clerk\nr,01,0,40,A\nr,02,9,41,B\nr,03,9,42,C\nr,04,9,#REF!,D\n")
    np.testing.assert_equal(read.units["r"].electorate, [np.nan, 9, 9, 9])
    np.testing.assert_equal(dict(read.units["r"].covariates), {"age": [40, 41, 42, np.nan]})
    assert read.notes == ("units.csv, row 5: Age is not a number, and is taken as unknown.",)


def test_a_baseline_adds_a_partys_candidates_but_refuses_two_figures_for_one():
    rows = "r,Democratic,Amber,5\nr,D,Plum,6\nr,Teal Party,Teal,7\n"
    baseline = election(baseline="race,party,candidate,votes\n" + rows).baselines["r"]
    assert dict(zip(baseline.party, baseline.votes, strict=True)) == {"dem": 11, "teal party": 7}
    with pytest.raises(ForecasterError, match="row 3: votes '6' differs from row 2"):
        election(baseline="race,party,votes\nr,dem,5\nr,DEM,6\n")


def test_ids_that_lost_their_zeros_are_matched_and_named():
    read = election(races="race\n07\n", units="race,unit\n07,01001\n", baseline="race,unit,party,votes\n7,1001,dem,5\n")
    assert list(read.baselines) == ["07"]
    assert "'7' to '07'" in read.notes[0]
    assert "'1001' to '01001'" in read.notes[1]


@pytest.mark.parametrize(
    ("column", "dem", "rep"), [("share", "60", "40"), ("share", "0.6", "0.4"), ("votes", "3", "2")]
)
def test_history_in_per_cent_fractions_or_votes(column, dem, rep):
    read = election(history=f"race,year,party,{column}\nr,2022,R,{rep}\nr,2022,D,{dem}\n")
    assert read.history == {"r": (PastShare(2022, "dem", 0.6), PastShare(2022, "rep", 0.4))}


def test_seats_not_up():
    read = election(races="race,chamber\nr,senate\n", chambers="chamber,party,seats\nsenate,DEM,28\nsenat,R,1\n")
    assert read.holdovers["senate"] == {"dem": 28}
    assert "'senat' (perhaps 'senate')" in read.notes[0]


def test_every_file_of_a_folder_is_optional_but_two_of_one_kind_are_refused(tmp_path):
    assert read_election(tmp_path).races == read_election(None).races == {}
    assert list(read_reports(tmp_path)) == []
    (tmp_path / "Races.TSV").write_text("race\tname\nr\tMayor\n")
    assert read_election(tmp_path).races["r"].name == "Mayor"
    (tmp_path / "races.csv").write_text("race\n")
    with pytest.raises(ForecasterError, match="holds both"):
        read_election(tmp_path)
    with pytest.raises(ForecasterError, match="cannot be read as a folder"):
        read_election(tmp_path / "absent")


def test_times_come_back_as_typed(tmp_path):
    (path := tmp_path / "at.txt").write_text("2026-11-03T20:00-05:00\n\n")
    assert read_times(path) == [("2026-11-03T20:00-05:00", datetime(2026, 11, 4, 1, tzinfo=UTC))]
    path.write_text("\nsoon\n")
    with pytest.raises(ForecasterError, match="line 2: 'soon' is not a date"):
        read_times(path)


def test_recorded_nights_read_without_a_note(shared):
    for folder in [*(shared / "nights").iterdir(), *(shared / "eves").iterdir()]:
        read = read_election(folder)
        assert read.races
        assert read.notes == ()
