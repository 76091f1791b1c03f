"""Rules and rounds as names, feeds and spreadsheets give them. All of the files are made up."""

import json

import pytest

from forecaster.election.errors import ForecasterError
from forecaster.election.race import Candidate, Rule
from forecaster.election.titles import answers_of, rules_named
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.rounds import parse_rounds
from tests.builders import totals_by_line

ROUNDS = ((("Amber", 40), ("Rose", 25), ("Teal", 35)), (("Amber", 48), ("Teal", 50)))
LONG = "Mayor,1,Amber,40\nMayor,1,Teal,35\nMayor,1,Rose,25\nMayor,2,Amber,48\nMayor,2,Teal,50\nMayor,2,Rose,0\n"
FIRST = {("Mayor", name): votes for name, votes in ROUNDS[0]}


def read(format_name, text):
    return FORMATS[format_name]([text.encode()], "The file", {})


@pytest.mark.parametrize(
    ("yes", "no"),
    [
        ("YES", "NO"),
        ("Bonds Yes", "Bonds No"),
        ("For the Tax Levy", "Against the Tax Levy"),
        ("Sí", "No"),
        ("Approved", "Rejected"),
        ("Retain", "Do not retain"),
        ("Measure No. 5 Yes", "Measure No. 5 No"),
        ("Yes for Approval", "No for Rejection"),
        ("Yes, no new tax", "No"),
        ("Oui", "Non"),
        ("Yea", "Nay"),
        ("Maintained", "Repealed"),
    ],
)
def test_answers_are_known_however_they_are_worded(yes, no):
    for ballot in ((yes, no), (no, "Write-in", yes)):
        assert answers_of(tuple(map(Candidate, ballot))) == (yes, no)


@pytest.mark.parametrize(
    "ballot",
    [
        ("Kim No", "Ann Amber"),
        ("Citizens for Elm", "Oak First"),
        ("Yes", "No", "Maybe"),
        ("Tak Lee", "Ann Nie"),
        ("Alliance for Progress", "No Labels"),
    ],
)
def test_people_and_lists_are_no_answers(ballot):
    assert answers_of(tuple(map(Candidate, ballot))) == ()


@pytest.mark.parametrize(
    ("name", "threshold"),
    [
        ("Bond (55%)", 55),
        ("Tax - 2/3 vote", 200 / 3),
        ("Amendment 3, requires 60%", 60),
        ("Levy (two-thirds required)", 200 / 3),
        ("Tax (66.67% to pass)", 200 / 3),
        ("Raise the tax by 55%", None),
        ("Wards 2/3", None),
        ("Issue 1: Requires 60% vote to amend", None),
        ("Exemption (75%)", None),
        ("Bonds with 55% vote", None),
        ("Require 60% Vote for Amendments", None),
    ],
)
def test_a_name_gives_a_threshold_only_with_a_word_of_voting(name, threshold):
    assert rules_named(name).get("threshold") == threshold


@pytest.mark.parametrize("format_name", ["flat", "counts-csv"])
def test_a_feeds_rounds_are_never_added_together(format_name):
    reading = read(format_name, "race,round,candidate,votes\n" + LONG.replace("Mayor", "Mayor (RCV)"))
    assert totals_by_line(reading.counts) == {("Mayor (RCV)", name): votes for name, votes in ROUNDS[0]}
    assert [(race.rule, race.rounds) for race in reading.races] == [(Rule.RANKED_CHOICE, ROUNDS)]


def test_a_lone_second_round_may_be_a_runoff_and_so_stays_a_race():
    reading = read("flat", "race,round,candidate,votes\n" + LONG)
    assert {race.id: race.rule for race in reading.races} == dict.fromkeys(("Mayor", "Mayor Round 2"), Rule.UNKNOWN)
    assert totals_by_line(reading.counts).items() > FIRST.items()


def test_seats_may_be_named_in_words_and_a_person_may_be_called_irv():
    assert (rules_named("Council, Vote for Two"), rules_named("Recall of Irv Teal")) == ({"seats": 2}, {})


def test_a_runoff_that_is_called_round_two_is_a_race():
    assert (
        totals_by_line(read("flat", "race,round,candidate,votes\nMayor,2,Amber,4\nMayor,2,Teal,5\n").counts)[
            "Mayor", "Teal"
        ]
        == 5
    )


def test_second_choices_are_no_race():
    rows = [f"Mayor {rank} Choice,{name},{votes}" for rank in ("First", "Second") for name, votes in ROUNDS[0]]
    reading = read("flat", "\n".join(["race,candidate,votes", *rows]))
    assert [(race.id, race.rule) for race in reading.races] == [("Mayor First Choice", Rule.RANKED_CHOICE)]
    assert set(reading.counts.race) == {"Mayor First Choice"}


def test_a_nist_count_with_no_round_is_the_last():
    def selection(name, first):
        counts = [{"Count": first, "Round": 1}, *({"Count": last} for own, last in ROUNDS[1] if own == name)]
        return {"@id": name, "VoteCounts": [{"GpUnitId": "town", "Type": "total"} | count for count in counts]}

    contest = {"@id": "m", "Name": "Mayor", "ContestSelection": [selection(*line) for line in ROUNDS[0]]}
    reading = read("nist-1500-100", json.dumps({"Election": [{"ElectionScopeId": "town", "Contest": [contest]}]}))
    assert (totals_by_line(reading.counts), reading.races[0].rounds) == (FIRST, ROUNDS)


def test_flags_of_clarity_and_ap_give_the_rule():
    clarity = [{"C": "Mayor", "K": "1", "CH": ["Amber", "Teal"], "V": [4, 5], "IsRCV": True}]
    assert read("clarity", json.dumps(clarity)).races[0].rule is Rule.RANKED_CHOICE
    answers = [{"last": name, "candidateID": name, "voteCount": 5} for name in ("Yes", "No")]
    unit = {"statePostal": "FL", "level": "state", "candidates": answers}
    (race,) = read(
        "ap-api", json.dumps({"races": [{"raceID": "1", "winThreshold": 60, "reportingUnits": [unit]}]})
    ).races
    assert (race.rule, race.threshold) == (Rule.SUPERMAJORITY, 60)


@pytest.mark.parametrize(
    "text",
    [
        "race,round,candidate,votes\n" + LONG,
        "Results\n\nContest;Candidate;Round 1 Votes;%;Transfer;ROUND 2\nMayor;Amber;40;40;8;48\n"
        "Mayor;Teal;35;35;15;50\nMayor;Rose;25;25;-25;-\nMayor;Continuing ballots total;100;;;98\n",
    ],
)
def test_a_table_of_rounds_may_be_long_or_wide(text):
    assert parse_rounds(text.encode(), "rounds.csv") == {"Mayor": ROUNDS}


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("2,Amber,48", "2,Amber,480", "more votes than round 1"),
        ("2,Amber,48", "2,Ambre,48", "'Ambre' has votes in round 2"),
        ("2,Amber,48\nMayor,2,Teal,50", "2,Amber,8\nMayor,2,Teal,15", "not the transfers"),
        (",1,", ",3,", "first round is missing"),
    ],
)
def test_rounds_that_cannot_be_one_count_are_refused(old, new, cause):
    with pytest.raises(ForecasterError, match=f"rounds.csv: in race 'Mayor', .*{cause}"):
        parse_rounds(("race,round,candidate,votes\n" + LONG.replace(old, new)).encode(), "rounds.csv")
