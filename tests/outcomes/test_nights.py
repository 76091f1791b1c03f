"""Made-up nights under each rule, from the feed to the pages, the alerts and the review."""

import re

import pytest

from forecaster.election.errors import ForecasterError
from tests.outcomes.town import Town

ROUNDS = """Race,Candidate,Round 1,Round 2
mayor,Amber,3900,4500
mayor,Teal,3300,5000
mayor,Rose,2800,Eliminated
mayor,Exhausted,0,500
"""
FIRST_CHOICES = {"mayor": {"Ann Amber": 3900, "Tom Teal": 3300, "Rae Rose": 2800}}


def test_a_page_is_about_the_last_place_in_doubt(tmp_path):
    town = Town(tmp_path, "race,rule,seats\nseat,top_two,\nboard,plurality,2\n")
    races = {
        "seat": {"Amber": 76_838, "Teal": 10_710, "Rose": 10_610},
        "board": {"Eve": 14_160, "Jo": 8654, "Kim": 8466},
    }
    town.count(races, expected=1.2)
    assert town.status("seat").startswith("Model projects: Amber advances · ")
    assert town.status("board").startswith("Model projects: Eve elected")
    for race, place, chaser, holder in (
        ("seat", "second place", "Rose", "Teal"),
        ("board", "the last seat", "Kim", "Jo"),
    ):
        assert f"take {place}" in town.page(race).partition(". ")[0]
        assert f"To catch {holder} for {place}, {chaser} needs about" in town.page(race)
        assert f"{holder} beats {chaser} for {place} in" in town.page(race)
    assert town.table.outcome_projected["board"].to_dict() == {"Eve": 1, "Jo": 0, "Kim": 0}
    assert town.table.outcome_probability["board"].sum() == pytest.approx(2)


def test_each_place_is_retracted_on_its_own(tmp_path):
    town = Town(tmp_path, "race,rule,seats\nboard,plurality,2\n")
    town.count({"board": {"Eve": 5000, "Jo": 3000, "Kim": 1000}}, expected=1.05)
    town.count(final := {"board": {"Eve": 9000, "Jo": 4000, "Kim": 4900}}, "complete")
    told = [
        (alert["withdrawn"], alert["text"].split("that ")[1][:20])
        for alert in town.alerts
        if alert["kind"] == "projection"
    ]
    assert told == [(False, "Eve will be elected."), (True, "Jo will be elected. "), (False, "Kim will be elected.")]
    assert town.review(final).startswith("Wrong: in board, it was projected that Jo will be elected")


def test_a_certified_measure_has_enough_decimals_to_see_why_it_failed(tmp_path):
    town = Town(tmp_path, "race,rule,threshold\ntax,supermajority,2/3\n").count(
        {"tax": {"Yes": 26_660, "No": 13_340}}, "certified"
    )
    assert "the measure, which needs at least two thirds, fails with 66.65%" in town.page("tax")
    assert "66.65%" in town.text("results.txt")


def test_a_measure_is_known_by_its_answers_and_its_threshold_by_its_name(tmp_path):
    name = "School bonds (55% required)"
    town = Town(tmp_path, config='rule = "plurality"\n').count(
        {name: {"Bonds Yes": 5300, "Bonds No": 4700}}, "complete"
    )
    for text in (town.words("index.html"), town.card(name), town.text("results.txt")):
        assert "Model projects: fails" in text
    assert town.editor.call(name, "fail").endswith("called for Bonds No.")
    assert town.run().alerts[-1]["text"].endswith("says that the measure fails. The model's projection agrees.")
    assert "Right: your editors called" in town.review({name: {"Bonds Yes": 5300, "Bonds No": 4700}})


def test_a_measure_with_no_rule_says_what_is_assumed(tmp_path):
    town = Town(tmp_path).count(
        {"near": {"For": 5700, "Against": 4300}, "far": {"For": 8000, "Against": 2000}}, "complete"
    )
    assert town.status("near") == "Model projects: passes · If a simple majority is enough"
    assert town.status("far") == "Model projects: passes"


def test_a_runoff_is_projected_called_and_reviewed_as_one(tmp_path):
    town = Town(tmp_path, "race,rule\nmayor,majority\n")
    town.count({"mayor": {"Amber": 4000, "Teal": 3500, "Rose": 1500}}, expected=1.02)
    assert town.status("mayor") == "Model projects: Amber and Teal to a runoff"
    assert town.editor.call("mayor", "amber").endswith("would go to a runoff.")
    for name in ("amber", "teal"):
        town.editor.call("mayor", name, to_runoff=True)
    assert town.run().status("mayor").startswith("Our decision desk calls: Amber and Teal to a runoff")
    with pytest.raises(ForecasterError, match="already called"):
        town.editor.call("mayor", "rose", to_runoff=True)
    review = town.review({"mayor": {"Amber": 9000, "Teal": 3500, "Rose": 1500}})
    assert review.startswith("Wrong: ")
    assert "that nobody will take over 50%" in review
    assert "3 wrong projections" in review


def test_published_rounds_decide_a_ranked_race(tmp_path):
    town = Town(tmp_path, "race,rule\nmayor,rcv\n").count(FIRST_CHOICES, "complete")
    before = town.table.loc["mayor"]
    assert (before.projected["Ann Amber"], before.outcome_projected.sum()) == (1, 0)
    assert 0.7 < before.outcome_probability["Ann Amber"] < 0.97
    assert "project" not in town.page("mayor") + town.text("results.txt")
    town.write("rounds", ROUNDS)
    assert town.run().status("mayor") == "Model projects: Tom Teal"
    assert "Tom Teal 3,300 5,000 +1,700" in town.page("mayor")
    assert "No choice left 0 500" in town.page("mayor")
    town.count(FIRST_CHOICES, "certified")
    assert town.table.outcome_probability["mayor"].to_dict() == {"Ann Amber": 0, "Tom Teal": 1, "Rae Rose": 0}
    assert "no wrong projection" in town.review(FIRST_CHOICES)


@pytest.mark.parametrize("scale", [0.3, 2])
def test_rounds_of_far_more_or_fewer_votes_than_the_count_project_nobody(tmp_path, scale):
    town = Town(tmp_path, "race,rule\nmayor,rcv\n", rounds=ROUNDS)
    town.count({"mayor": {name: int(scale * votes) for name, votes in FIRST_CHOICES["mayor"].items()}}, expected=1.01)
    assert town.table.outcome_projected.sum() == 0


def test_several_ranked_seats_go_only_to_those_with_a_quota(tmp_path):
    town = Town(tmp_path).count(
        {(name := "Parks First Choice (Elect 2)"): {"A": 4500, "B": 2500, "C": 1600, "D": 1400}}, "certified"
    )
    assert town.status(name) == "Certified: A elected; later choices decide the rest"
    assert town.table.outcome_probability[name].isna().tolist() == [False, True, True, True]


def test_lists_get_seats_and_a_chamber_its_levelling_seats_and_coalitions(tmp_path):
    config = 'seat_method = "D\'Hondt"\nseats = 4\nlevelling_seats = 1\nlevelling_threshold = 5\n'
    config += 'chamber = "Assembly"\nblocs = "Left: Rose + Sage"\n'
    town = Town(tmp_path, config=config, chambers="chamber,party,before\nAssembly,Amber,6\nAssembly,Rose,4\n")
    races = {key: {"Amber": 5200, "Rose": 3300, "Sage": 1500} for key in ("north", "south")}
    town.count(races, expected=1.5)
    assert (town.table.seats_lo90 <= town.table.seats).all()
    assert 0 < town.data["chambers"][0]["coalitions"][0]["majority_probability"] < 1
    town.count(races, "certified")
    assert town.table.seats["north"].to_dict() == {"Amber": 3, "Rose": 1, "Sage": 0}
    (chamber,) = town.data["chambers"]
    assert {own["party"]: (own["lo90"], own["hi90"]) for own in chamber["parties"]} == {
        "Amber": (6, 6),
        "Rose": (3, 3),
        "Sage": (1, 1),
    }
    assert "Rose 3 −1" in town.words("index.html")
    assert "Left coalition 4" in town.words("index.html")
    assert "3 seats" in town.text("results.txt")


def test_a_chamber_counts_seats_won_gains_and_holds_and_is_reviewed(tmp_path):
    rows = "".join(f"{key},plurality,Council,{holder}\n" for key, holder in (("a", "dem"), ("b", "rep"), ("c", "rep")))
    town = Town(tmp_path, "race,rule,chamber,holder\n" + rows)
    sure, close = {"Ann/dem": 7000, "Tom/rep": 3000}, {"Ann/dem": 5000, "Tom/rep": 4990}
    town.count({"a": sure, "b": sure, "c": close}, expected=1.05)
    town.editor.call("c", "Tom")
    totals = {own["party"]: own for own in town.run().data["chambers"][0]["parties"]}
    figures = ("before", "won", "gains", "holds", "losses")
    assert [[totals[party][name] for name in figures] for party in ("dem", "rep")] == [[1, 2, 1, 1, 0], [2, 1, 0, 1, 1]]
    lost = {"Ann": 3, "Tom": 7}
    assert "Wrong: in Council, it was projected that DEM will have a majority" in town.review(
        {"a": sure, "b": lost, "c": lost}
    )


@pytest.mark.parametrize("holdovers", ["", "House,lib,9\n"])
def test_a_national_poll_moves_every_seat_unless_the_seats_are_not_the_nation(tmp_path, holdovers):
    races, past = "race,chamber\na,House\nb,House\n", {"a": (50, 30, 20), "b": (30, 50, 20)}
    baseline = "".join(
        f"{key},{party},{100 * own}\n"
        for key in past
        for party, own in zip(("lib", "con", "green"), past[key], strict=True)
    )
    town = Town(
        tmp_path,
        races,
        baseline="race,party,votes\n" + baseline,
        chambers="chamber,party,seats\nHouse,con,0\n" + holdovers,
    )
    before = town.count({key: {"Ann/lib": 0, "Tom/con": 0, "Gil/green": 0} for key in past}).table.share
    polls = "".join(f"House,Firm {n},2020-11-01,1500,30,38,32\n" for n in range(4))
    town.write("polls", "race,pollster,end_date,sample_size,Lib,Con,Green\n" + polls)
    moved = town.run().table.share - before
    assert len(moved) == 6
    if holdovers:
        assert moved.abs().max() == 0
        assert "nothing says how it voted last time" in (tmp_path / "desk/index.html").read_text()
    else:
        assert all(moved[key, "Gil"] > 6 and moved[key, "Ann"] < -5 for key in past)


def test_review_finds_races_by_name_names_unused_rows_and_overwrites_no_input(tmp_path):
    town = Town(tmp_path, "race,name\n17,Mayor of Elm\n").count({"17": {"Amber": 7000, "Teal": 3000}}, expected=1.05)
    result = {"mayor": {"Amber": 7000, "Teal": 9000, "Plum": 4}, "Sheriff": {"Jo": 1, "Kim": 2}}
    review = town.review(result)
    assert review.startswith("Wrong: Mayor of Elm was projected for Amber")
    assert re.search(r"rows for 'Sheriff' fit no one race.*names Plum \(Mayor of Elm\)", review, re.DOTALL)
    for name in ("final.csv", "night.db", "election.toml", "data/races.csv"):
        with pytest.raises(ForecasterError, match="not a report card"):
            town.review(result, tmp_path / name)


@pytest.mark.parametrize("names", [("Amber", "Teal", "Rose"), ("Yes", "No")])
def test_the_published_row_of_the_assumptions_has_the_pages_chance(tmp_path, names):
    polls = f"race,pollster,end_date,sample_size,{','.join(names)}\n"
    polls += f"r,Firm,2020-11-01,800,{'40,35,25' if names[2:] else '58,42'}\n"
    town = Town(tmp_path, "race,threshold\nr," + ("" if names[2:] else "55") + "\n", polls=polls)
    town.count({"r": dict(zip(names, (3700, 3400, 3100) if names[2:] else (5600, 4400), strict=True))}, expected=2)
    shown = re.search(r"×1 published \S+ \S+ to \S+ (\d+)%", town.page("r"))[1]
    assert int(shown) == round(100 * town.table.outcome_probability["r", names[0]])


def test_the_votes_of_other_transfer_too(tmp_path):
    town = Town(tmp_path, "race,rule\nmayor,rcv\n")
    town.count({"mayor": {"Amber": 3900, "Teal": 3300, "Other": 2800}}, "certified")
    assert town.status("mayor") == "Certified: later choices decide"
    town.write("rounds", ROUNDS)
    assert town.run().status("mayor") == "Certified: Teal"


def test_rounds_that_lack_a_candidate_decide_nothing(tmp_path):
    town = Town(tmp_path, "race,rule\nmayor,rcv\n", rounds=ROUNDS)
    town.count({"mayor": FIRST_CHOICES["mayor"] | {"Di Dove": 2500}}, "certified")
    assert (town.status("mayor"), town.table.outcome_projected.sum()) == ("Certified: later choices decide", 0)


def test_a_chamber_agrees_with_a_call_on_later_choices_and_its_runoffs_are_apart(tmp_path):
    rules = {"ranked": "rcv"} | dict.fromkeys("abcdefgh", "majority")
    town = Town(tmp_path, "race,rule,chamber\n" + "".join(f"{key},{rule},H\n" for key, rule in rules.items()))
    votes = {"Ann/dem": 4400, "Bob/rep": 3400, "Cy/green": 2200}
    town.count(dict.fromkeys(rules, votes), "certified")
    town.editor.call("ranked", "Bob")
    assert town.run().status("ranked").endswith("Certified: Bob · Later rounds as called")
    totals = {
        own["party"]: (own["won"], own["median"], own["chances"][0]) for own in town.data["chambers"][0]["parties"]
    }
    assert totals == {"rep": (1, 5, 0), "dem": (0, 4, pytest.approx(2**-8, abs=0.005))}


@pytest.mark.parametrize("status", ["complete", "certified"])
def test_a_lists_tied_seat_goes_to_neither(tmp_path, status):
    town = Town(tmp_path, "race,seat_method,seats\nr,dhondt,3\n").count({"r": {"Rose": 5000, "Teal": 5000}}, status)
    assert town.text("results.txt").count("1 or 2 seats") == 2


def test_a_mended_rule_retracts_only_what_it_makes_untrue_and_quotes_it_rightly(tmp_path):
    town = Town(tmp_path, "race,rule\nfirst,\nwon,plurality\ntwo,top_two\n")
    votes = {"Ann": 4500, "Bob": 3000, "Cy": 1500, "Di": 1000}
    town.count(dict.fromkeys(("first", "won", "two"), votes), "complete")
    town.write("races", "race,rule\nfirst,rcv\nwon,rcv\ntwo,rcv\n")
    assert [alert["text"].split(", as")[0] for alert in town.run().alerts if alert["kind"] == "retraction"] == [
        "two: the model retracts its projection that Ann will advance",
        "two: the model retracts its projection that Bob will advance",
        "won: the model retracts its projection of Ann",
    ]
    assert "projected earlier" not in town.status("first")


def test_a_pool_of_write_ins_is_no_person_and_can_be_reviewed(tmp_path):
    races = {"tied": {"Ann": 1000, "Write-in": 1000}, "runoff": {"Ann": 4500, "Write-in": 3000, "Cy": 2500}}
    town = Town(tmp_path, "race,rule\nrunoff,majority\n").count(races, expected=2).count(races, "certified")
    assert "until write-ins are tallied" in town.status("runoff")
    assert "of 2 races" in town.review(races)
