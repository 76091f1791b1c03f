"""Each test pins one kind of fault that real feeds have."""

from datetime import timedelta

import pytest

from forecaster.screening import limits
from tests.builders import Night, at, cell, election, units

COUNTIES = {f"c{n}": (7000, 3000) if n < 4 else (4000, 6000) for n in range(12)}


def test_old_copy_does_not_step_the_count_back():
    night = Night().take(1, cell([60, 40])).take(2, cell([90, 60])).take(3, cell([60, 40]))
    assert night.votes == [90, 60]
    assert [flag.held for flag in night.detail.flags] == [True]
    assert night.take(4, cell([100, 80])).votes == [100, 80]
    assert night.detail.flags == ()


@pytest.mark.parametrize("fallen", [[60, 40], [0, 0]])
def test_old_copy_stands_after_half_an_hour_by_the_clock(fallen):
    night = Night().take(1, cell([60, 40])).take(2, cell([90, 60])).take(3, cell(fallen))
    for minute in range(4, 33):
        night.take(minute, cell(fallen))
    assert night.votes == [90, 60]
    assert abs(night.engine.next_change() - at(33)) < timedelta(seconds=1)
    assert night.wait(33.1).votes == fallen


def test_unit_that_vanishes_from_the_feed_keeps_its_votes():
    night = Night().take(1, cell([60, 40], "x"), cell([30, 50], "y")).take(2, cell([70, 45], "x"))
    assert night.wait(90).votes == [100, 95]
    assert night.take(91, cell([70, 45], "x"), cell([35, 55], "y")).votes == [105, 100]
    assert night.race.count.corrections == 0


def test_whole_feed_that_resets_to_zero_and_returns_moves_no_forecast():
    def feed(scale):
        return [cell([600 * scale, 400 * scale], unit, race=race) for race in "rs" for unit in "xy"]

    night = Night().take(1, *feed(1))
    before = night.forecast.races
    during = night.take(2, *feed(0)).forecast.races
    assert [race.candidates for race in during.values()] == [race.candidates for race in before.values()]
    assert [race.count.flagged for race in during.values()] == [2, 2]
    assert night.take(3, *feed(1)).forecast.races == before


def test_old_copy_keeps_the_newer_precincts_and_expected_vote():
    early, later = cell([600, 400], expected_votes=9000), cell([900, 600], expected_votes=2000)
    night = Night().take(1, early).take(2, later)
    before = night.race
    after = night.take(3, early).race
    assert (after.remaining, after.candidates) == (before.remaining, before.candidates)


def test_fall_stamped_as_newer_stands_at_once():
    night = Night().take(1, cell([60, 40], stamp=1)).take(2, cell([90, 60], stamp=2)).take(3, cell([60, 40], stamp=1))
    assert night.votes == [90, 60]
    assert night.take(4, cell([60, 40], stamp=3)).votes == [60, 40]


def test_unseen_copy_with_an_older_stamp_is_held():
    assert Night().take(1, cell([90, 60], stamp=5)).take(2, cell([70, 50], stamp=4)).votes == [90, 60]


def test_correction_stands_at_once_and_is_no_batch():
    corrected = Night().take(1, cell([500, 400], expected_votes=2000)).take(2, cell([490, 405], expected_votes=2000))
    straight = Night().take(2, cell([490, 405], expected_votes=2000))
    assert corrected.votes == [490, 405]
    assert corrected.race.candidates == straight.race.candidates
    assert corrected.race.count.corrections == 1


def test_rehearsal_votes_are_never_shown_and_their_reset_is_no_fault():
    night = Night().take(-300, cell([5000, 100]))
    assert night.votes == [0, 0]
    assert night.wait(5).votes == [0, 0]
    assert night.take(6, cell([0, 0])).detail.flags == ()
    assert night.take(7, cell([10, 30])).votes == [10, 30]


def test_rows_marked_as_a_test_leave_no_votes_and_no_names():
    night = Night().take(5, cell({"Test one": 700, "A": 5}, test=True))
    assert night.race.counted == 0
    assert night.take(6, cell([5, 9])).votes == [5, 9]


def test_real_votes_shortly_before_the_close_count():
    assert Night().take(-45, cell([50, 10])).votes == [50, 10]


def test_extra_digit_is_held_until_corrected():
    night = Night(election(places=units({"x": 12_000, "y": 12_000})))
    night.take(1, cell([51_000, 4000], "x"), cell([3000, 5000], "y"))
    assert night.votes == [3000, 5000]
    assert [(flag.unit, flag.held) for flag in night.wait(600).detail.flags] == [("x", True)]
    assert night.take(601, cell([5100, 4000], "x")).votes == [8100, 9000]


def test_extra_digit_is_held_where_nothing_is_known_of_the_place():
    night = Night().take(1, cell([5100, 4000])).take(2, cell([51_000, 4000]))
    assert night.votes == [5100, 4000]


def test_restoring_a_dropped_digit_is_no_extra_digit():
    night = Night().take(1, cell([410, 1900], expected_votes=7000))
    assert night.take(2, cell([4105, 1900], expected_votes=7000)).votes == [4105, 1900]


def test_slip_in_the_expected_vote_holds_no_count_back():
    night = Night().take(1, cell([9000, 4000], expected_votes=20_000))
    assert night.take(2, cell([12_000, 6000], expected_votes=800)).votes == [12_000, 6000]


def test_expected_vote_that_is_far_too_small_holds_no_count_back():
    night = Night().take(1, cell([9000, 4000], expected_votes=800))
    assert (night.votes, night.detail.flags) == ([9000, 4000], ())


def test_extra_digit_stays_held_as_the_other_figures_move():
    night = Night().take(1, cell([5100, 6000])).take(2, cell([51_000, 6000])).take(3, cell([51_050, 6100]))
    assert night.votes == [5100, 6100]


def test_extra_digit_in_a_first_report_is_held_against_the_baseline():
    assert Night(election({"x": (450, 550), "y": (450, 550)})).take(1, cell([4500, 550], "x")).votes == [0, 0]


def test_turnout_far_above_a_small_baseline_counts():
    assert Night(election({"x": (450, 550), "y": (450, 550)})).take(1, cell([4500, 4000], "x")).votes == [4500, 4000]


def test_each_voter_has_a_vote_for_each_seat():
    night = Night(election(places=units({"x": 10_000}), seats=3)).take(1, cell([5000, 4800, 4500, 3000], "x"))
    assert night.race.counted == 17_300


def test_certified_count_is_never_impossible():
    night = Night(election(places=units({"x": 1000}))).take(1, cell([5000, 4000], "x"))
    assert night.votes == [0, 0]
    assert night.take(2, cell([5000, 4000], "x", status="certified")).votes == [5000, 4000]


def test_zeros_before_the_close_end_a_late_rehearsal_at_once():
    assert Night().take(-90, cell([9000, 100])).take(-10, cell([0, 0])).wait(1).votes == [0, 0]


def test_first_unit_to_report_is_flagged_if_it_mirrors_its_baseline():
    night = Night(election(COUNTIES)).take(60, _counties({"c0"})[0])
    assert [flag.unit for flag in night.detail.flags] == ["c0"]


def test_votes_a_little_over_a_stale_electorate_count():
    night = Night(election(places=units({"x": 10_000}))).take(1, cell([6000, 5000], "x"))
    assert (night.votes, night.detail.flags) == ([6000, 5000], ())


def _counties(swapped):
    done = {"status": "complete"}
    return [cell(votes[::-1] if unit in swapped else votes, unit, **done) for unit, votes in list(COUNTIES.items())[:8]]


def test_swapped_columns_are_counted_and_flagged_and_teach_nothing():
    night = Night(election(COUNTIES)).take(60, *_counties({"c0"}))
    assert night.votes == [40_000, 40_000]
    assert [(flag.unit, flag.held) for flag in night.detail.flags] == [("c0", False)]
    honest = Night(election(COUNTIES)).take(60, *_counties(()))
    assert honest.votes != night.votes
    by_count_alone = [each.result.fit.rest_of(0)[each.result.fit.tally.counted == 0, 0] for each in (night, honest)]
    assert by_count_alone[0] == pytest.approx(by_count_alone[1], abs=0.01)


def test_no_projection_rests_on_swapped_columns():
    past = {**COUNTIES, "c0": (7400, 2600)}
    counts = [cell(votes[::-1] if unit == "c0" else votes, unit, status="complete") for unit, votes in past.items()]
    night = Night(election(past)).take(60, *counts)
    assert 0.5 < night["B"].win_probability < 0.97
    assert (night.race.count.flagged, night.projected) == (1, [])


def test_a_landslide_that_turns_every_county_is_no_swap():
    past = {f"c{n}": (6500, 3500) for n in range(8)}
    night = Night(election(past)).take(60, *(cell([3500, 6500], unit, status="complete") for unit in past))
    assert (night.detail.flags, night.projected) == ((), ["B"])


def test_correction_that_reverses_the_race_must_stand_an_hour():
    expected = {"expected_votes": 100_000}
    night = Night().take(200, cell([54_000, 42_000], **expected))
    assert night.projected == ["A"]
    night.take(210, cell([42_000, 54_000], **expected))
    assert (night.votes, night.projected) == ([42_000, 54_000], [])
    assert night.wait(269).projected == []
    assert night.wait(271).projected == ["B"]


def test_undoing_a_reversal_is_no_old_copy():
    night = Night().take(1, cell([5400, 4200])).take(2, cell([4200, 5400])).take(3, cell([5400, 4200]))
    assert night.votes == [5400, 4200]


def test_appended_digit_is_held_even_where_the_electorate_could_have_cast_it():
    night = Night(election(places=units({"x": 90_000}))).take(1, cell([5100, 4000], "x", "mail"))
    assert night.take(2, cell([51_000, 4000], "x", "mail")).votes == [5100, 4000]


def test_swap_that_is_taken_back_leaves_no_mark_on_the_forecast():
    def final(*interlude):
        night = Night()
        for minutes, votes in [(1, [800, 200]), (2, [1500, 500]), (3, [2100, 900]), *interlude]:
            night.take(minutes, cell(votes, "x", expected_votes=9000))
        return night.take(200, cell([500, 500], "y", expected_votes=9000)).race.candidates

    assert final((4, [900, 2100]), (5, [2100, 900])) == final()


def test_old_copies_are_recalled_in_bounded_memory(monkeypatch):
    monkeypatch.setattr(limits, "COUNTS_RECALLED", 10)
    monkeypatch.setattr(limits, "COUNTS_RECALLED_A_CELL", 0)
    night = Night()
    for step in range(30):
        night.take(step, cell([600 + step, 400]))
    assert night.take(31, cell([620, 400])).votes == [629, 400]
    assert night.take(32, cell([619, 400])).votes == [619, 400]


def test_correction_taken_back_leaves_no_mark_though_another_races_ballot_grew_meanwhile():
    def final(swapped_at):
        night, counts = (
            Night(),
            {1: [800, 200], 2: [1500, 500], 3: [2100, 900], swapped_at: [900, 2100], 7: [2100, 900]},
        )
        steps = {minutes: cell(votes, "x", expected_votes=9000) for minutes, votes in counts.items()}
        for minutes, cells in sorted({**steps, 5: cell([5, 4, 3], race="s")}.items()):
            night.take(minutes, cells)
        return night.take(200, cell([500, 500], "y", expected_votes=9000)).race.candidates

    assert final(swapped_at=4) == final(swapped_at=6)


def test_unreadable_figure_keeps_its_whole_place_at_the_last_good_count():
    night = Night().take(1, cell([60, 40], "x"), cell([10, 20], "y"))
    night.take(2, cell({"A": 0}, "x", status="unreadable"), cell({"B": 90}, "x"), cell([15, 25], "y"))
    assert night.take(3, cell({"B": 95}, "x")).wait(600).votes == [75, 65]
    assert [(flag.unit, flag.held) for flag in night.detail.flags] == [("x", True)]
    assert (night.take(601, cell({"A": 60}, "x")).votes, night.detail.flags) == ([75, 120], ())
