"""Totals are never added to their parts, and no vote is lost."""

import pytest

from forecaster.recordings.backtest import forecasts_at
from tests.builders import Night, at, cell, election, report, units


def test_race_total_is_not_added_to_its_units():
    night = Night().take(1, cell([60, 40]), cell([20, 20], "x"), cell([40, 20], "y"))
    assert night.votes == [60, 40]


def test_votes_in_no_unit_are_kept():
    night = Night().take(1, cell([65, 44]), cell([60, 40], "x"))
    assert night.votes == [65, 44]
    assert night.detail.units.votes.tolist() == [[5, 4], [60, 40]]


def test_total_that_lags_its_units_does_not_hide_them():
    assert Night().take(1, cell([10, 10]), cell([60, 40], "x")).votes == [60, 40]


def test_stale_total_adds_nothing_to_corrected_units():
    assert Night().take(1, cell([40, 50]), cell([40, 50], "x")).take(2, cell([50, 40], "x")).votes == [50, 40]


def test_all_modes_row_is_a_total_of_its_modes():
    night = Night().take(1, cell([55, 30], "x"), cell([20, 10], "x", "mail"), cell([30, 20], "x", "early"))
    assert night.votes == [55, 30]
    assert night.detail.path.votes.tolist() == [[55, 30]]


def test_race_wide_modes_beside_units_are_one_count_told_twice():
    night = Night().take(1, cell([40, 10], "", "mail"), cell([20, 30], "", "early"), cell([60, 40], "x"))
    assert night.votes == [60, 40]


def test_race_whose_units_have_no_votes_is_forecast_from_its_total():
    totals = cell([6000, 4000], expected_votes=20_000)
    assert Night().take(1, totals, cell([0, 0], "x"), cell([0, 0], "y")).race == Night().take(1, totals).race


def test_unit_missing_from_the_list_is_counted_and_named():
    night = Night(election(places=units({"P1": 100, "P2": 100}))).take(1, cell([5, 0], "P1"), cell([2, 0], "P9"))
    assert night.votes == [7, 0]
    assert any("P9" in note for note in night.detail.notes)


def test_ids_that_lost_their_leading_zeros_still_match():
    def night(first, second):
        inputs = election({first: (700, 300), second: (2000, 8000)})
        return Night(inputs).take(1, cell([700, 300], "01001", status="complete"), cell([0, 0], "01003"))

    assert night("1001", "1003")["A"].lead == pytest.approx(night("01001", "01003")["A"].lead)


def test_race_id_that_lost_its_leading_zero_keeps_its_rules_and_baseline():
    inputs = election({"x": (700, 300), "y": (2000, 8000)}, recount_limit=2)
    inputs = type(inputs)(races={"7": inputs.races["r"]}, baselines={"7": inputs.baselines["r"]})
    (forecast,) = forecasts_at(inputs, [report(1, cell([700, 300], "x", race="07", status="complete"))], [at(1)])
    races = forecast.races
    assert list(races) == ["07"]
    assert (races["07"].race.recount_limit, races["07"].candidates[0].candidate) == (2, "B")


def test_candidate_who_appears_late_joins_the_ballot():
    assert Night().take(1, cell([5, 3])).take(2, cell({"C": 9})).votes == [5, 3, 9]


@pytest.mark.parametrize("lists_empty_units", [False, True])
def test_final_units_are_not_the_whole_count_while_the_races_precincts_are_out(lists_empty_units):
    night, final = Night(), [cell([600, 400], unit, status="complete") for unit in ("Hill", "Dale")]
    if lists_empty_units:
        night.take(5, cell([0, 0], "Hill"), cell([0, 0], "Dale"))
    night.take(10, *final, cell([1200, 800], precincts_reporting=2, precincts_total=10)).wait(120)
    assert (night.race.count.status, night.race.remaining > 4000) == ("", True)
    night.take(130, cell([1200, 800], precincts_reporting=10, precincts_total=10))
    assert (night.race.count.status, night.race.remaining) == ("complete", 0)


def test_a_race_that_its_feed_calls_complete_may_have_precincts_with_no_voters():
    whole = cell([600, 400], precincts_reporting=9, precincts_total=10, status="complete")
    night = Night().take(10, cell([600, 400], "Hill", status="complete"), whole)
    assert (night.race.count.status, night.race.remaining) == ("complete", 0)
