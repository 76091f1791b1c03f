"""Screening judges each figure by its own shape, and a guess at a place's size holds nothing back."""

import pytest

from forecaster.election.decision import Act
from forecaster.election.forecast import Figure
from forecaster.screening.rules import Fault
from tests.builders import Night, cell, election, units
from tests.screening.test_decisions import decide

EVEN = {"x": (9500, 10_500), "y": (9500, 10_500)}
KNOWLEDGE = {
    "nothing": election(),
    "baseline": election(EVEN),
    "electorate": election(places=units({"x": 20_000, "y": 20_000})),
}


def faults(night):
    return [(flag.unit, Fault(flag.reason)) for flag in night.detail.flags]


@pytest.mark.parametrize("known", KNOWLEDGE)
def test_extra_digit_that_comes_with_other_votes_stays_out_while_they_count(known):
    night = Night(KNOWLEDGE[known]).take(1, cell([4600, 5100], "x")).take(2, cell([53_000, 5800], "x"))
    assert night.votes == [4600, 5800]
    assert night.take(3, cell([53_000, 9900], "x")).wait(500).votes == [4600, 9900]
    assert [flag.figures for flag in night.detail.flags] == [(Figure("A", 4600, 53_000),)]
    assert (night.take(501, cell([8300, 9900], "x")).votes, faults(night)) == ([8300, 9900], [])


@pytest.mark.parametrize("known", ["baseline", "electorate"])
def test_extra_digit_in_a_first_report_holds_its_whole_place(known):
    night = Night(KNOWLEDGE[known]).take(1, cell([46_000, 5100], "x")).take(2, cell([46_000, 5400], "x"))
    assert (night.votes, faults(night)) == ([0, 0], [("x", Fault.EXTRA_DIGIT)])
    assert night.take(3, cell([4600, 5400], "x")).votes == [4600, 5400]


@pytest.mark.parametrize("slip_comes_first", [True, False])
def test_figure_that_may_be_true_is_counted_and_projects_nobody(slip_comes_first):
    slip = [cell([41_000, 5000], "big", status="complete")]
    others = [cell([4000, 5000], unit, status="complete") for unit in "uvw"]
    night = Night().take(-60, *(cell([0, 0], unit) for unit in ("big", *"uvw")))
    night.take(400, *(slip if slip_comes_first else others)).take(401, *slip, *others)
    assert (night.votes, faults(night), night.projected) == ([53_000, 20_000], [("big", Fault.OUTSIZED)], [])
    assert decide(night, 402, Act.ACCEPT, unit="big").projected == ["A"]


@pytest.mark.parametrize("votes", [[5200, 1100], [3100, 30], [9000, 8000]])
def test_true_count_far_above_its_baseline_counts(votes):
    assert Night(election({"x": (650, 350), "y": (400, 600)})).take(1, cell(votes, "x")).votes == votes


def test_lopsided_batch_after_a_few_early_votes_counts():
    night = Night().take(1, cell([120, 900], "x")).take(2, cell([5200, 3100], "x"))
    assert (night.votes, faults(night)) == ([5200, 3100], [])


@pytest.mark.parametrize("true", [{"A": 12_400, "Write-in": 90}, {"A": 12_400, "Write-in": 400}])
def test_true_count_that_replaces_made_up_figures_counts(true):
    night = Night().take(100, cell({"A": 160, "Write-in": 320}, "x")).take(110, cell(true, "x"))
    assert night.votes == list(true.values())


def test_count_that_was_entered_twice_is_put_right_at_once():
    assert Night().take(1, cell([83, 41])).take(2, cell([166, 82])).take(3, cell([83, 41])).votes == [83, 41]


def test_small_place_that_is_unlike_its_baseline_counts():
    assert Night(election({"x": (40, 60), "y": (400, 600)})).take(1, cell([280, 45], "x")).votes == [280, 45]


def test_zero_that_the_other_figures_go_on_past_is_no_longer_doubted():
    night = Night().take(1, cell([900, 800, 700], "x"), cell([0, 500, 400], "y"))
    assert faults(night) == [("y", Fault.HALF_FILLED)]
    assert faults(night.take(2, cell([0, 900, 750], "y"))) == []


def with_totals(day, other=(300, 200)):
    place = [day[0] + 1000, day[1] + 900]
    parts = cell(day, "x", "election_day"), cell([1000, 900], "x", "mail"), cell(list(other), "y", "mail")
    return *parts, cell(place, "x"), cell([place[0] + other[0], place[1] + other[1]])


def test_slip_stays_out_of_its_totals_and_is_one_doubt():
    night = Night().take(1, *with_totals([4000, 3000])).take(2, *with_totals([40_000, 3000]))
    assert (night.votes, faults(night)) == ([5300, 4100], [("x", Fault.EXTRA_DIGIT)])
    assert night.take(3, *with_totals([40_000, 3000], (700, 500))).votes == [5700, 4400]
    decide(night, 4, Act.ACCEPT, unit="x", mode="election_day")
    assert (night.votes, faults(night)) == ([41_700, 4400], [])
    decide(night, 5, Act.REJECT, unit="x", mode="election_day")
    assert (night.votes, faults(night)) == ([5700, 4400], [("x", Fault.REJECTED)])
    assert (night.take(6, *with_totals([4000, 3000], (700, 500))).votes, faults(night)) == ([5700, 4400], [])


def test_rejected_figure_that_was_in_no_doubt_leaves_its_totals_too():
    night = Night().take(1, *with_totals([4000, 3000])).take(2, *with_totals([6400, 4100]))
    decide(night, 3, Act.REJECT, unit="x", mode="election_day", candidate="A", number=6400)
    assert night.votes == [5300, 5200]
    assert night.take(4, *with_totals([6400, 4200])).votes == [5300, 5300]
    assert (night.take(5, *with_totals([4600, 4200])).votes, faults(night)) == ([5900, 5300], [])


def test_rejected_first_report_leaves_its_place_uncounted_until_it_is_mended():
    night = Night().take(1, cell([640, 410], "x"), cell([50, 60], "y"))
    assert decide(night, 2, Act.REJECT, unit="x", candidate="A").votes == [50, 60]
    assert night.take(3, cell([640, 420], "x")).votes == [50, 60]
    assert night.take(4, cell([460, 420], "x")).votes == [510, 480]


def test_mended_figure_counts_though_its_slip_was_accepted():
    night = Night().take(1, cell([4600, 5100])).take(2, cell([46_000, 5100]))
    assert decide(night, 3, Act.ACCEPT).take(4, cell([4600, 5100])).votes == [4600, 5100]


@pytest.mark.parametrize("kind", [Act.ACCEPT, Act.REJECT])
def test_undone_decision_leaves_the_slip_held_as_it_was(kind):
    night = decide(Night().take(1, cell([4600, 5100])).take(2, cell([46_000, 5100])), 3, kind)
    decide(night, 4, Act.UNDO, candidate=kind.value, number=1)
    assert (night.votes, faults(night)) == ([4600, 5100], [("", Fault.EXTRA_DIGIT)])


def test_undone_rejection_of_a_true_figure_counts_it_again():
    night = decide(Night().take(1, cell([400, 300])).take(2, cell([800, 650])), 3, Act.REJECT, candidate="B")
    assert night.votes == [800, 300]
    assert (decide(night, 4, Act.UNDO, candidate="reject", number=1).votes, faults(night)) == ([800, 650], [])


def test_undone_figure_of_ballots_left_brings_back_the_one_before():
    night = Night().take(1, cell([700, 200]))
    decide(decide(night, 2, Act.LEFT, number=5000), 3, Act.LEFT, number=50)
    assert decide(night, 4, Act.UNDO, candidate="ballots_left", number=1).race.remaining == pytest.approx(5000, 0.05)


@pytest.mark.parametrize("cut", [8, 81, 812])
def test_figure_that_lost_digits_waits_by_the_clock(cut):
    night = Night().take(1, cell([3500, 3400])).take(2, cell([7100, cut]))
    assert (night.wait(31).votes, faults(night)) == ([3500, 3400], [("", Fault.LOST_DIGIT)])
    assert night.wait(33).votes == [7100, cut]


def listed(*places):
    return Night().take(-30, *(cell([0, 0], place) for place in places))


@pytest.mark.parametrize("spelling", ["Millbrok", "MILLBROOK", "Milbrook", "Millbrook Township", "Millborok"])
def test_respelt_place_is_counted_once_and_may_be_spelt_back(spelling):
    night = listed("Millbrook", "Ely").take(1, cell([300, 500], "Millbrook"), cell([10, 20], "Ely"))
    assert night.take(2, cell([700, 900], spelling)).votes == [710, 920]
    assert night.take(3, cell([750, 950], "Millbrook")).votes == [760, 970]


@pytest.mark.parametrize(
    ("first", "second"), [("Ward 1", "Ward 11"), ("Ward A", "Ward B"), ("Ward III", "Ward VIII"), ("Dalton", "Walton")]
)
def test_places_with_like_names_are_both_counted(first, second):
    night = listed(first, "Ely").take(1, cell([300, 500], first)).take(2, cell([700, 900], second))
    assert (night.votes, faults(night)) == ([1000, 1400], [])


def test_like_name_in_a_feed_that_lists_places_as_they_come_is_counted_and_flagged():
    night = Night().take(1, cell([300, 500], "Clark")).take(2, cell([700, 900], "Clarke"))
    assert (night.votes, faults(night)) == ([1000, 1400], [("Clarke", Fault.NAMESAKE)])


def test_sheet_of_final_places_is_complete_until_it_adds_one():
    night = Night().take(30, *(cell([900, 500], place, status="complete") for place in ("Ash", "Ely", "Oak")))
    assert (night.race.count.status, night.projected) == ("complete", [])
    assert night.wait(91).projected == ["A"]
    assert night.take(92, cell([10, 20], "Yew", status="complete")).race.count.status == ""
