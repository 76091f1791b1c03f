import pytest

from forecaster.election.election import precinct_id
from forecaster.election.race import is_no_vote
from forecaster.inputs.spellings import bucket_mode, mode_name
from forecaster.matching.ids import id_notes, match_ids
from forecaster.matching.names import is_incumbent, party_of


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("Amber", "AMBER COUNTY"),
        ("St. Mary's Parish", "Saint Marys"),
        ("De Teal", "DeTeal Co."),
        ("Doña Teal", "Dona Teal County"),
        ("City of Slate", "Slate city"),
        ("Teal City County", "Teal City"),
        ("Amber & Teal", "Amber and Teal"),
        (precinct_id("Amber County", "Precinct 01"), precinct_id("AMBER", "1")),
    ],
)
def test_spellings_of_one_place_join(one, other):
    assert match_ids([one], ["Elsewhere", other]) == {one: other}
    assert match_ids([other], ["Elsewhere", one]) == {other: one}


@pytest.mark.parametrize(
    ("feed", "known"),
    [
        (["Teal City"], ["Teal County"]),
        (["Teal"], ["Teal County", "Teal City"]),
        (["Teal County", "Teal City"], ["Teal"]),
        (["1-1", "1.01", "-1"], ["11", "1"]),
        (["Amber / 1"], ["Teal / 1"]),
        (["East Teal"], ["Teal"]),
        (["?"], ["", "!"]),
    ],
)
def test_what_could_be_another_place_stays_unmatched(feed, known):
    assert match_ids(feed, known) == {}


def test_a_city_that_both_sides_name_leaves_the_county_to_join():
    assert match_ids(["Teal", "Teal City"], ["TEAL CITY", "Teal County"]) == {
        "Teal": "Teal County",
        "Teal City": "TEAL CITY",
    }


def test_ids_join_names_where_either_side_has_both():
    assert match_ids(["Teal", "Amber"], ["01", "02"], ["Amber County", "Teal County"]) == {"Teal": "02", "Amber": "01"}
    assert match_ids(["01", "02"], ["TEAL", "AMBER"], feed_names=["Amber", "Teal"]) == {"01": "AMBER", "02": "TEAL"}
    assert match_ids(["Teal"], ["01", "02"], ["Teal", "Teal"]) == {}


def test_names_outrank_numbers_that_two_publishers_both_use():
    assert match_ids(["1001", "1003"], ["01003", "1001"], ["Amber", "Teal"], ["Amber", "Teal"]) == {
        "1001": "01003",
        "1003": "1001",
    }
    assert match_ids(["1"], ["1"], ["Amber, as we call it"], ["Amber"]) == {"1": "1"}


def test_an_ambiguous_place_is_named_with_its_rivals():
    (note,) = id_notes(["Teal"], {}, ["Teal County", "Teal City"])
    assert "'Teal' (perhaps 'Teal City' or 'Teal County')" in note


def test_modes_join():
    early = ["Advance", "Advanced Voting Votes", "Advance in Person", "advanced_votes", "One Stop", "Early Vote"]
    assert set(map(mode_name, early)) == {"early"}
    assert set(map(mode_name, ["Absentee by Mail Votes", "Vote-by-Mail", "Mail-In Ballots"])) == {"mail"}
    assert set(map(mode_name, ["Election", "ElectionDay", "election_day_votes"])) == {"election_day"}
    assert [mode_name("Total Votes"), mode_name("Post-Election")] == ["", "post_election"]


def test_buckets_are_told_from_places():
    assert [*map(bucket_mode, ["ABSENTEE 2", "Early Voting", "PROVISIONAL"])] == ["mail", "early", "provisional"]
    assert not any(map(bucket_mode, ["01", "Advance", "Early", "Mail Road School", "Total"]))


def test_marks_in_a_name():
    assert party_of("Candidate Teal (I) (Dem)", "NP") == "Dem"
    assert party_of("REP Candidate Teal") == "REP"
    assert party_of("Candidate Teal (Dem)", "Green") == "Green"
    assert party_of("Candidate Teal (I)") == party_of("Candidate (Bud) Teal") == ""
    assert is_incumbent("Candidate Teal (I) (Dem)") and not is_incumbent("Candidate Teal (Ind)")
    assert all(map(is_no_vote, ["Under Votes", "OVERVOTES", "Blanks", "Blank/Void"]))
    assert not any(map(is_no_vote, ["Write-ins", "Candidate Blank", "None of these candidates"]))
