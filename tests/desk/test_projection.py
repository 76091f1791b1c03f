from datetime import timedelta

import pytest

from forecaster.desk.projection import MAY_BE_MORE, MAY_DIFFER, SURE_ENOUGH, with_projections
from forecaster.desk.standing import IN_DOUBT, Standing
from forecaster.election.race import Rule
from tests.builders import CLOSE, Night, at, cell, election, polls

LANDSLIDE = cell([70_000, 25_000], expected_votes=100_000)


def test_clear_lead_is_projected():
    assert Night().take(120, LANDSLIDE).projected == ["A"]


def test_never_before_the_polls_close():
    night = Night().take(-30, LANDSLIDE)
    assert night.projected == []
    assert night.take(0, cell([70_100, 25_050], expected_votes=100_000)).projected == ["A"]


def test_never_on_polls_alone_or_on_a_handful_of_votes():
    night = Night(election(polls=polls([85, 12], count=12))).wait(60)
    assert night["A"].win_probability > 0.999
    assert night.projected == []
    assert night.take(61, cell([9, 1], expected_votes=100_000)).projected == []


def test_never_in_a_countys_slice_of_a_larger_race():
    assert Night(election(slice_of="One county")).take(120, LANDSLIDE).projected == []


def test_never_early_on_a_count_that_may_be_a_single_precincts():
    assert Night().take(60, cell([14_000, 2000])).projected == []
    assert Night().take(60, cell([14_000, 2000])).wait(600).projected == ["A"]


def test_never_against_the_count_on_the_strength_of_polls():
    night = Night(election(polls=polls([56, 41], count=12))).take(60, cell([23_000, 27_000], expected_votes=100_000))
    assert night["A"].win_probability > 0.9
    assert (night.race.grounds.count_agrees, night.projected) == (False, [])


def test_race_with_flagged_units_is_projected_only_if_it_also_is_without_them():
    night = Night().take(-30, LANDSLIDE)  # before the close, so that nobody is marked as projected yet
    sure, unsure = night.forecast.races, Night().take(-30, cell([510, 490], expected_votes=2000)).forecast.races
    for otherwise, projected in ((sure, True), (unsure, False)):
        decided = with_projections(sure, at(0), {"r"}, lambda races, otherwise=otherwise: otherwise)
        assert decided["r"].candidates[0].projected is projected


def test_never_within_the_recount_limit():
    counted = cell([502_000, 498_000], status="complete")
    night = Night().take(600, counted)
    assert night["A"].win_probability > SURE_ENOUGH
    assert night.projected == []
    assert Night(election(recount_limit=0.25)).take(600, counted).projected == ["A"]


ALL_IN = {"precincts_reporting": 80, "precincts_total": 80}


@pytest.mark.parametrize(("votes", "projected"), [([33_000, 27_000], []), ([39_000, 21_000], ["A"])])
def test_with_every_precinct_in_only_a_lead_that_would_outlast_late_mail_is_projected(votes, projected):
    assert Night().take(0, cell([0, 0])).take(180, cell(votes, **ALL_IN)).projected == projected


def test_the_clock_alone_brings_a_projection_and_the_engine_says_when_to_look():
    night = Night().take(0, cell([0, 0])).take(180, cell([33_000, 27_000], **ALL_IN))
    while not night.projected:
        night.time = night.engine.next_change()
    assert timedelta(days=9) < night.time - CLOSE < timedelta(days=10)  # 25 points halve to 10 in 9.3 days


def test_a_last_precinct_may_be_larger_than_all_the_others():
    assert (
        Night().take(0, cell([0, 0])).take(180, cell([650, 250], precincts_reporting=9, precincts_total=10)).projected
        == []
    )


def test_not_on_a_lead_that_polls_ten_points_out_would_undo():
    night = Night(election(polls=polls([55, 44], count=8))).take(0, cell([0, 0], expected_votes=100_000))
    night.take(60, cell([11_500, 8500], expected_votes=100_000))
    assert night["A"].win_probability > 0.99 and night.projected == []


def test_the_first_votes_of_a_count_that_begins_next_morning_may_be_a_sliver():
    night = Night().take(11 * 60, cell([160_000, 40_000]))
    assert night["A"].win_probability > SURE_ENOUGH
    assert night.projected == []
    assert night.take(12 * 60, cell([320_000, 80_000])).projected == []
    assert night.wait(15 * 60).projected == ["A"]


def test_a_landslide_first_seen_days_later_is_no_sliver():
    assert Night().take(5 * 24 * 60, cell([1600, 400])).projected == ["A"]


@pytest.mark.parametrize(
    ("rules", "votes"),
    [
        ({"rule": Rule.SUPERMAJORITY, "threshold": 66.67}, {"Yes": 62_000, "No": 38_000}),
        ({"rule": Rule.MAJORITY}, [55_500, 36_000, 8500]),
        ({"rule": Rule.PLURALITY, "seats": 2}, [50_000, 30_000, 21_500]),
    ],
)
def test_a_race_is_not_settled_while_unseen_mail_could_change_what_its_rule_decides(rules, votes):
    all_in = {"precincts_reporting": 100, "precincts_total": 100, "party": ""}
    night = Night(election(**rules)).take(120, cell(votes, **all_in))
    standing = Standing(night.race)
    assert night.race.candidates[0].projected
    assert standing.doubt < IN_DOUBT
    assert not standing.settled
    assert Standing(night.take(130, cell(votes, status="complete", **all_in)).race).settled


@pytest.mark.parametrize(
    ("count", "sentence"),
    [
        (cell([51_800, 48_200], expected_votes=100_500), MAY_DIFFER),
        (cell([55_500, 44_500], precincts_reporting=100, precincts_total=100), MAY_BE_MORE),
        (cell([16_000, 4000]), MAY_BE_MORE),
    ],
)
def test_a_sure_lead_that_waits_says_why_apart_from_the_notes_on_inputs(count, sentence):
    night = Night().take(120, count)
    assert (night.projected, night.detail.waiting, night.detail.notes) == ([], (sentence,), ())
