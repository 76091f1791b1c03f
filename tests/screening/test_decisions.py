"""What each of an editor's decisions does to the forecast."""

import pytest

from forecaster.election.decision import EDITORS, Act, Decision
from forecaster.election.race import Call, Rule
from tests.builders import Night, at, cell, election, units

COUNTIES = {f"c{n}": (7000, 3000) for n in range(6)}


def decide(night, minutes, kind, race="r", **details):
    night.engine.decide([Decision(at(minutes), kind, race, **details)])
    return night.wait(minutes)


def landslide(**rules):
    return Night(election(**rules)).take(1, cell([7000, 2000], expected_votes=10_000))


def with_digit():
    night = Night(election(places=units({"x": 12_000})))
    return night.take(1, cell([5100, 4000], "x")).take(2, cell([51_000, 4000], "x"))


def with_swap():
    cells = (cell(votes[::-1] if unit == "c0" else votes, unit) for unit, votes in COUNTIES.items())
    return Night(election(past=COUNTIES)).take(1, *cells)


def test_a_hold_stops_the_projection_and_moves_nothing_else():
    night = landslide()
    before = night["A"]
    assert before.projected
    assert decide(night, 2, Act.HOLD)["A"] == before._replace(projected=False, outcome_projected=False)
    assert decide(night, 3, Act.RELEASE)["A"] == before


def test_a_call_moves_no_figure_and_a_second_replaces_it():
    night = landslide(calls=(Call("A", "Wire"),))
    before = night.race.candidates
    assert decide(night, 2, Act.CALL, candidate="B").race.candidates == before
    assert decide(night, 3, Act.CALL, candidate="A").race.race.calls == (Call("A", "Wire"), Call("A", EDITORS))
    assert decide(night, 4, Act.RELEASE).race.race.calls == (Call("A", "Wire"),)


def test_calls_add_up_where_two_advance():
    night = decide(decide(landslide(rule=Rule.TOP_TWO), 2, Act.CALL, candidate="A"), 3, Act.CALL, candidate="B")
    assert night.race.race.calls == (Call("A", EDITORS, True), Call("B", EDITORS, True))


def test_a_hold_follows_a_race_that_the_feed_spells_otherwise():
    night = decide(Night(), 0, Act.HOLD, race="07").take(1, cell([7000, 2000], race="7", expected_votes=10_000))
    assert night.forecast.races["7"].held


def test_a_decision_waits_for_its_time():
    night = decide(landslide(), 5, Act.HOLD).wait(4)
    assert night.projected == ["A"]
    assert night.engine.next_change() == at(5)


def test_an_accepted_count_stands_and_may_grow_but_not_gain_another_digit():
    night = decide(with_digit(), 3, Act.ACCEPT, unit="x", number=55_000)
    assert (night.votes, night.detail.flags) == ([51_000, 4000], ())
    assert night.take(4, cell([52_000, 4100], "x")).votes == [52_000, 4100]
    assert night.take(5, cell([520_000, 4100], "x")).votes == [52_000, 4100]


def test_accepting_one_count_does_not_let_in_another_that_came_meanwhile():
    night = with_digit().take(3, cell([510_000, 4000], "x"))
    assert decide(night, 4, Act.ACCEPT, unit="x", number=55_000).votes == [5100, 4000]


def test_a_rejected_old_copy_never_comes_to_stand():
    night = Night().take(1, cell([60, 40])).take(2, cell([90, 60])).take(3, cell([60, 40]))
    assert decide(night, 4, Act.REJECT, number=100).wait(200).votes == [90, 60]
    assert (night.take(201, cell([95, 70])).votes, night.detail.flags) == ([95, 70], ())


def test_a_rejected_swap_is_taken_out_until_it_is_accepted_after_all():
    night = decide(with_swap(), 2, Act.REJECT, unit="c0", number=10_000)
    assert night.votes == [35_000, 15_000]
    assert night.race.remaining > 5000
    assert decide(night, 3, Act.ACCEPT, unit="c0", number=10_000).votes == [38_000, 22_000]
    assert night.take(4, cell([3100, 7100], "c0")).detail.flags == ()


def test_an_accepted_reversal_may_be_projected_at_once():
    night = landslide().take(2, cell([2000, 7000], expected_votes=10_000))
    assert night.projected == []
    assert decide(night, 3, Act.ACCEPT, number=9000).projected == ["B"]


def test_ballots_left_run_down_with_the_count_until_it_passes_them():
    night = decide(landslide(), 2, Act.LEFT, number=20_000)
    assert night.race.remaining == pytest.approx(20_000, rel=0.05)
    assert night.take(3, cell([12_000, 9000], expected_votes=21_000)).race.remaining == pytest.approx(8000, rel=0.1)
    assert night.take(4, cell([16_000, 13_000])).race.remaining < 1000
    assert night.result.checks.overtaken == []
    assert night.take(5, cell([20_000, 16_000], expected_votes=50_000)).race.remaining > 5000
    assert [decision.number for decision in night.result.checks.overtaken] == [20_000]


def test_a_correction_adds_nothing_to_the_ballots_left():
    night = decide(landslide(), 2, Act.LEFT, number=500).take(3, cell([5000, 1900]))
    assert night.race.remaining == pytest.approx(500, rel=0.1)


@pytest.mark.parametrize("mode", ["", "mail"])
def test_a_races_ballots_go_to_the_units_with_no_figure_of_their_own(mode):
    night = Night(election(past=COUNTIES)).take(1, *(cell(votes, unit, mode) for unit, votes in COUNTIES.items()))
    decide(decide(night, 2, Act.LEFT, unit="c1", number=4000), 3, Act.LEFT, number=9000)
    places = night.detail.units
    assert places.remaining[places.id == "c1"].sum() == pytest.approx(4000)
    assert places.remaining.sum() == pytest.approx(9000)


def test_ballots_left_reopen_a_count_that_the_feed_calls_complete():
    night = Night().take(1, cell([5200, 4800], status="complete"))
    assert (night.projected, night.race.count.status) == (["A"], "complete")
    decide(night, 2, Act.LEFT, number=30_000)
    assert (night.projected, night.race.count.status) == ([], "")
    assert decide(night, 3, Act.COUNTING).projected == ["A"]


@pytest.mark.parametrize("mark", [Act.COMPLETE, Act.CERTIFIED])
def test_a_mark_ends_the_count_until_more_votes_come(mark):
    night = decide(Night().take(1, cell([5200, 4800], expected_votes=30_000)), 2, mark)
    assert (night.race.count.status, night.projected) == (mark, ["A"])
    assert night.race.remaining < 50
    assert night.take(3, cell([5300, 5000])).race.count.status == ""


def test_accepting_a_part_leaves_no_doubt_in_its_total_and_can_be_rejected_again():
    night = Night(election(places=units({"x": 30_000})))
    for minutes, votes in ((1, [4800, 5200]), (2, [55_000, 5900])):
        night.take(minutes, cell(votes, "x", "early"), cell(votes, "x"))
    decide(night, 3, Act.ACCEPT, unit="x", mode="early", candidate="A")
    assert (night.votes, night.detail.flags) == ([55_000, 5900], ())
    assert decide(night, 4, Act.REJECT, unit="x", mode="early").votes == [4800, 5900]
    assert night.take(5, cell([5500, 5900], "x", "early"), cell([5500, 5900], "x")).votes == [5500, 5900]
