from datetime import UTC, date, datetime

import pytest

from forecaster.election.polls import Poll
from forecaster.election.race import Candidate, Race, Rule
from forecaster.matching.candidates import find_candidate, party_notes
from forecaster.matching.ids import id_notes, match_ids
from forecaster.matching.names import match_parties
from forecaster.matching.poll_questions import ballot_from_polls, match_polls
from forecaster.matching.poll_races import assign_polls

AMBER, TEAL, OTHER = Candidate("Michael J. Ámber Jr.", "DEM"), Candidate("Candidate Teal", "REP"), Candidate("Other")
BALLOT = (TEAL, AMBER)
RACE = Race("r", "Race")


def poll(answers, id="1", day=1, race="r", **details):
    named = ((Candidate(*name.split("|")), share) for name, share in answers.items())
    return Poll(id, race, date(2026, 10, day), tuple(sorted(named)), **details)


def matched(*polls, ballot=BALLOT, race=RACE):
    kept, notes = match_polls(race, ballot, polls)
    return [dict(one.answers) for one in kept], " ".join(notes)


@pytest.mark.parametrize("name", ["Amber", "AMBER, Michael", "Mike Amber", "M. Amber", "Amber/Ochre", "Democrat"])
def test_spellings_of_one_candidate(name):
    assert matched(poll({name: 47, "Teal": 45})) == ([{AMBER: 47, TEAL: 45}], "")


@pytest.mark.parametrize("name", ["Ambre", "Jane Amber"])
def test_a_doubtful_name_is_set_aside_with_its_likely_match(name):
    kept, notes = matched(poll({name: 47, "Teal": 45}))
    assert kept == []
    assert f"'{name}' is not on the ballot (if that is '{AMBER.name}', add an alias)" in notes


def test_a_shared_surname_needs_a_party_or_an_alias():
    ballot = (Candidate("First Amber", "dem"), Candidate("Second Amber", "rep"), Candidate("Teal"))
    assert "could be 'First Amber' or 'Second Amber'" in matched(poll({"Amber": 47, "Teal": 45}), ballot=ballot)[1]
    assert matched(poll({"Amber|R": 47, "Teal": 45}), ballot=ballot)[0] == [{ballot[1]: 47, ballot[2]: 45}]


def test_another_nominee_of_the_party_is_another_match_up():
    ballot = (*BALLOT, Candidate("Rust"), OTHER)
    kept, notes = matched(poll({"Amber": 46, "Plum|rep": 40, "Rust": 3}), ballot=ballot)
    assert kept == []
    assert "Set aside 1 poll question about Amber, Plum, Rust" in notes


def test_a_minor_candidate_goes_into_other():
    kept, notes = matched(poll({"Amber": 46, "Teal": 40, "Rust": 3, "Other": 1}), ballot=(*BALLOT, OTHER))
    assert kept == [{AMBER: 46, TEAL: 40, OTHER: 4}]
    assert "'Rust' is not on the ballot; that share is summed as Other" in notes


def test_a_first_round_poll_does_not_serve_the_runoff():
    assert matched(poll({"Amber": 35, "Teal": 30, "Rust": 25}))[0] == []


def test_a_poll_counts_once_by_likely_voters_in_any_order():
    questions = [
        poll({"Amber": 50, "Teal": 40}, population="rv"),
        poll({"Amber": 46, "Teal": 44}, population="lv"),
        poll({"Amber": 48, "Teal": 44}, population="lv"),
    ]
    assert matched(*questions)[0] == [{AMBER: 47, TEAL: 44}]
    assert match_polls(RACE, BALLOT, questions) == match_polls(RACE, BALLOT, questions[::-1])


def test_a_survey_listed_under_two_ids_counts_once():
    copies = [poll({"Amber": 50, "Teal": 40}, id, pollster="Slate") for id in "12"]
    assert len(matched(*copies, poll({"Amber": 50, "Teal": 40}, "3", pollster="Indigo"))[0]) == 2


def test_lists_match_by_party():
    ballot = (Candidate("Ambra", "a"), Candidate("Turkos", "t"))
    lists = Race("r", "Race", rule=Rule.PARTY_LIST)
    assert matched(poll({"A": 30, "T": 20}), ballot=ballot)[0] == [{ballot[0]: 30, ballot[1]: 20}]
    assert matched(poll({"Amber Party|A": 30, "Teal Party|T": 20}), ballot=ballot, race=lists)[0] != []


def test_the_ballot_is_the_newest_match_up_with_its_fullest_names():
    polls = [
        poll({"Amber": 45, "Plum": 45}, "1", 1),
        poll({"Candidate Amber|dem": 45, "Teal": 40, "Rust": 5}, "2", 10),
        poll({"Amber": 47, "Teal": 45}, "3", 20),
        poll({"Amber": 47, "Ochre": 45}, "3", 20),
    ]
    expected = (Candidate("Candidate Amber", "dem"), Candidate("Rust"), Candidate("Teal"))
    assert ballot_from_polls(polls) == ballot_from_polls(polls[::-1]) == expected
    assert ballot_from_polls([]) == ()


def test_a_baseline_matches_by_party_but_not_in_a_primary():
    assert match_parties((AMBER, TEAL, OTHER), ["other", "R", "Democratic"]) == [2, 1, 0]
    assert match_parties((AMBER, Candidate("Plum", "D"), TEAL), ["dem", "rep"]) == [None, None, 1]
    assert party_notes(BALLOT, ["dem", "repb"]) == (
        "The baseline has no party 'REP' (if it is 'repb', respell it there).",
    )


def test_a_user_names_a_candidate_by_name_or_party():
    assert [find_candidate(BALLOT, text) for text in ("amber", "Republican", "Plum")] == [1, 0, None]


def test_units_match_only_where_it_is_safe():
    found = match_ids(["01001", "north", "3", "04", "004"], ["1001.0", "NORTH", "3", "03", "4"])
    assert found == {"01001": "1001.0", "north": "NORTH", "3": "3"}
    respelt, missing = id_notes(["01001", "Teal North"], {"01001": "1001"}, ["1001", "Teal"])
    assert "'01001' to '1001'" in respelt
    assert "'Teal North' (perhaps 'Teal')" in missing


def raceless(contest, answers=None, **details):
    return poll(answers or {"Amber": 47, "Teal": 45}, race="", contest=contest, **details)


def test_polls_without_a_race_go_to_the_one_that_has_their_candidates():
    ballots = {"mayor": BALLOT, "clerk": (Candidate("Plum"), Candidate("Rust"))}
    polls = [raceless(""), raceless("", {"Plum": 40, "Rust": 41}), raceless("", {"Ochre": 40, "Slate": 41})]
    assigned, notes = assign_polls(polls, ballots, {})
    assert assigned == {"mayor": polls[:1], "clerk": polls[1:2]}
    assert "Ochre against Slate match no race" in notes[1]


def test_the_place_decides_between_races_with_the_same_candidates():
    polls = [raceless("Virginia, U.S. President"), raceless("West Virginia, U.S. President"), raceless("Ohio")]
    assert assign_polls(polls, {"VA": BALLOT, "WV": BALLOT}, {})[0] == {"VA": polls[:1], "WV": polls[1:2]}
    assigned, (note,) = assign_polls([raceless("")], {"VA": BALLOT, "WV": BALLOT}, {})
    assert assigned == {}
    assert "could be for race 'VA' or 'WV'" in note


def test_before_the_count_place_office_and_the_newest_cycle_decide():
    races = {id: Race(id, id) for id in ("UT-01", "UT-04", "UT-gov")}
    old, new = raceless("Utah, U.S. House, District 4, 2024"), raceless("Utah, U.S. House, District 4, 2026", day=9)
    assert assign_polls([old, new], {}, races)[0] == {"UT-04": [new]}


def test_a_race_id_is_never_guessed_from_the_candidates():
    assigned, (note,) = assign_polls([poll({"Amber": 47, "Teal": 45}, race="govenor")], {"governor": BALLOT}, {})
    assert list(assigned) == ["govenor"]
    assert "(perhaps 'governor')" in note


def test_polls_of_an_earlier_election_are_set_aside_for_their_age():
    races = {"r": Race("r", "Race", datetime(2030, 11, 6, tzinfo=UTC))}
    assigned, (note,) = assign_polls([raceless("")], {"r": BALLOT}, races)
    assert (assigned, "ended in 2026, too long before the polls close" in note) == ({}, True)


def test_a_baseline_is_not_expected_to_have_write_ins():
    assert party_notes((AMBER, Candidate("Ochre", "WI"), Candidate("Plum", "Write-In")), ["dem"]) == ()
