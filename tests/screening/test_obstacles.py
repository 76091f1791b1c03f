"""Nobody is projected on a count that screening has cause to doubt."""

from dataclasses import replace
from datetime import timedelta

import pytest

from forecaster.election.decision import Act
from forecaster.election.election import Election
from forecaster.election.race import Rule
from forecaster.screening import obstacles
from tests.builders import Night, at, cell, election, units
from tests.desk.telling import news, texts
from tests.screening.test_decisions import decide
from tests.site.made_up import duel

DONE = {"status": "complete"}


def towns(inputs=None, names="AB", places="xyz"):
    return Night(inputs).take(-30, *(cell(dict.fromkeys(names, 0), place) for place in places))


def test_race_with_no_closing_time_is_never_projected():
    night = Night(Election()).take(900, cell([9000, 2000], **DONE))
    assert (night.projected, night.race.obstacles) == ([], (obstacles.NO_CLOSE,))


def test_votes_from_before_the_close_project_nobody_until_they_move_or_are_vouched_for():
    night = Night().take(-80, cell([2000, 9000], **DONE)).wait(600)
    assert (night.votes, night.projected, night.race.obstacles) == ([2000, 9000], [], (obstacles.MAY_BE_A_TEST,))
    assert decide(night, 601, Act.COMPLETE).projected == ["B"]


@pytest.mark.parametrize("real", [[0, 0], [700, 300]])
def test_test_votes_give_way_at_once_after_the_close(real):
    night = Night().take(-80, cell([2000, 9000], **DONE)).take(3, cell(real))
    assert (night.votes, night.detail.flags, night.race.count.corrections) == (real, (), 0)


@pytest.mark.parametrize("real", [[900, 1500], [2100, 9500]])
def test_test_votes_that_are_left_in_other_places_still_block(real):
    night = Night().take(-80, *(cell([2000, 9000], place, **DONE) for place in "xyz"))
    assert night.take(400, cell(real, "x", **DONE)).race.obstacles == (obstacles.MAY_BE_A_TEST,)


def test_real_early_votes_are_projected_once_the_count_goes_on():
    night = towns().take(-25, cell([9000, 2000], "x", **DONE)).take(-5, cell([9000, 2000], "y", **DONE))
    assert night.wait(1).projected == []
    assert night.take(5, cell([900, 200], "z", **DONE)).projected == ["A"]


def test_one_correction_among_real_early_votes_does_not_make_them_a_test():
    night = towns(places="wxyz").take(-25, *(cell([9000, 2000], place) for place in "wxyz"))
    night.take(-20, cell([8000, 2000], "w")).take(5, *(cell([9900, 2300], place) for place in "xy"))
    assert night.race.obstacles == ()


def test_count_that_built_up_before_a_closing_time_typed_a_day_late_shows_at_that_time():
    night = Night().take(-1420, cell([900, 500], "x")).take(-1380, cell([800, 600], "y"))
    assert night.wait(-1).votes == [0, 0]
    assert (night.wait(0).votes, night.projected) == ([1700, 1100], [])


def test_count_that_came_all_at_once_a_day_early_shows_an_hour_after_the_close():
    night = Night().take(-1400, cell([9000, 2000], **DONE))
    assert night.wait(59).votes == [0, 0]
    assert abs(night.engine.next_change() - at(60)) < timedelta(seconds=1)
    assert (night.wait(61).votes, night.projected) == ([9000, 2000], [])


def test_rehearsal_that_the_feed_has_begun_to_wipe_is_never_counted():
    night = Night().take(-900, cell([900, 500], "x")).take(-800, cell([800, 600], "y")).take(-200, cell([0, 0], "x"))
    assert night.wait(600).votes == [0, 0]


@pytest.mark.parametrize("first", [{"A": 600}, {"A": 600, "Write-in": 2}])
def test_lone_name_in_a_first_report_is_not_projected(first):
    night = Night().take(20, cell(first, precincts_reporting=9, precincts_total=30))
    assert (night.projected, night.race.obstacles) == ([], (obstacles.LONE_NAME,))


def test_unopposed_candidate_is_projected_if_listed_alone_before_the_count():
    night = Night().take(-30, cell({"A": 0, "Write-in": 0})).take(60, cell({"A": 6000, "Write-in": 20}, **DONE))
    assert night.projected == ["A"]


def test_half_filled_first_row_is_not_projected():
    night = towns(places="x").take(400, cell([5000, 0], "x", **DONE))
    assert (night.votes, night.projected) == ([5000, 0], [])
    assert night.take(401, cell([5000, 7000], "x", **DONE)).projected == ["B"]


def test_row_that_is_updated_one_figure_at_a_time_is_projected_only_when_whole():
    night = Night().take(300, cell([3000, 3100])).take(400, cell([6000, 3100], **DONE))
    assert (night.votes, night.projected) == ([6000, 3100], [])
    assert night.take(401, cell([6000, 7500], **DONE)).projected == ["B"]


def test_fall_that_decides_the_race_must_stand_half_an_hour():
    night = Night().take(300, cell([5000, 4990])).take(400, cell([5000, 4000], **DONE))
    assert (night.votes, night.wait(429).projected, night.wait(431).projected) == ([5000, 4000], [], ["A"])


@pytest.mark.parametrize(("lead", "projected"), [(20_000, []), (900_000, ["A"])])
def test_held_count_blocks_only_a_projection_that_it_could_change(lead, projected):
    night = towns(election(places=units({"x": 2_000_000, "y": 1000})), places="xy")
    night.take(400, cell([30_000 + lead, 30_000], "x", **DONE), cell([15_000, 45_000], "y", **DONE))
    assert night.projected == projected
    assert decide(night, 401, Act.REJECT, unit="y").projected == ["A"]


def test_held_count_that_could_change_second_place_blocks_a_top_two():
    night = towns(election(places=units({"x": 200_000, "y": 100}), rule=Rule.TOP_TWO), "ABC", "xy")
    night.take(400, cell([80_000, 10_000, 9000], "x", **DONE), cell([1000, 1000, 3000], "y", **DONE))
    assert night.race.obstacles == (obstacles.IN_DOUBT,)


@pytest.mark.parametrize(("lead", "projected"), [(1000, []), (9000, ["A"])])
def test_unreadable_figure_blocks_only_a_projection_that_it_could_change(lead, projected):
    night = towns(places="xy").take(300, cell([400, 380], "y"), cell([5000 + lead, 5000], "x", **DONE))
    night.take(400, cell({"A": 900}, "y", **DONE), cell({"B": 0}, "y", status="unreadable"))
    assert night.projected == projected


def sheet(*rows):
    night = Night().take(-30, *(cell(dict.fromkeys(row, 0), str(at), party="") for at, row in enumerate(rows)))
    return night.take(400, *(cell(row, str(at), party="", **DONE) for at, row in enumerate(rows)))


@pytest.mark.parametrize("other", ["Cara Colbalt", "Kara Cobalt", "Cara J. Cobalt", "COBALT, CARA", "Cobalt"])
def test_name_that_is_spelt_in_two_ways_blocks_a_projection(other):
    night = sheet({"Cara Cobalt": 5200, "Sam Sage": 4400}, {other: 4100, "Sam Sage": 3500})
    (obstacle,) = night.race.obstacles
    assert (other in obstacle, "Cara Cobalt" in obstacle, night.projected) == (True, True, [])


def test_name_that_is_respelt_in_a_race_with_only_totals_blocks_a_projection():
    night = Night().take(300, cell({"Cara Cobalt": 500, "Sam Sage": 400}, party=""))
    night.take(400, cell({"Kara Cobalt": 900, "Sam Sage": 1200}, party="", **DONE))
    assert any("may be one candidate" in obstacle for obstacle in night.race.obstacles)


def test_like_names_in_the_same_places_and_trivial_write_ins_block_nothing():
    both = {"Jon Sage": 5200, "John Sage": 3000}
    assert sheet(both, both).projected == ["Jon Sage"]
    usual = {"Cara Cobalt": 5200, "Sam Sage": 3000}
    assert sheet(usual | {"Pat Plum": 3}, usual | {"Pat Plumb": 2}).projected == ["Cara Cobalt"]


def test_standing_projection_is_retracted_by_an_obstacle():
    sure = duel(lead=12, chance=0.999, projected=True)
    blocked = replace(duel(lead=12, chance=0.999), obstacles=(obstacles.IN_DOUBT,))
    assert "now in doubt" in texts("retraction", (0, sure), (1, blocked))[0]


def test_outcome_alerts_wait_for_an_obstacle_and_are_taken_back_by_one():
    safe = duel(9000, 1000, lead=80, chance=0.999, remaining=100)
    blocked = replace(safe, obstacles=(obstacles.MAY_BE_A_TEST,))
    assert "out_of_reach" not in dict(news((0, blocked)))
    told, taken_back = texts("out_of_reach", (0, safe), (1, blocked))
    assert "looks out of reach" in told
    assert "now in doubt" in taken_back


def test_one_candidate_s_column_that_is_filled_in_first_projects_nobody():
    night = towns().take(400, *(cell([0, 900], place, **DONE) for place in "xyz"))
    assert night.projected == []
    assert night.take(401, *(cell([1500, 900], place, **DONE) for place in "xyz")).projected == ["A"]


def test_test_votes_that_built_up_and_then_stopped_block_until_most_places_have_moved():
    night = towns(places="wxyz")
    for step in (1, 2, 3):
        night.take(20 * step - 100, *(cell([100 * step, 250 * step], place) for place in "wxyz"))
    assert night.take(20, cell([1100, 900], "w", **DONE)).race.obstacles == (obstacles.MAY_BE_A_TEST,)
    assert night.take(30, *(cell([1500, 900], place, **DONE) for place in "xyz")).projected == ["A"]


def test_lone_first_count_that_an_extra_digit_could_explain_waits_an_hour():
    all_in = {"precincts_reporting": 10, "precincts_total": 10}
    night = towns(places=[""]).take(20, cell([5200, 48_000], **all_in))
    assert night.race.obstacles == (obstacles.LONE_COUNT,)
    assert night.wait(61).projected == []
    assert abs(night.engine.next_change() - at(80)) < timedelta(seconds=1)
    assert night.wait(81).projected == ["B"]
    assert towns(places=[""]).take(20, cell([5200, 20_000], **all_in)).projected == ["B"]


@pytest.mark.parametrize("past", [None, dict.fromkeys("uvwxyz", (1100, 900))])
@pytest.mark.parametrize("slips", [[[1500, 5000]], [[1100, 9000], [1100, 9100]]])
def test_extra_digit_where_the_candidate_did_badly_or_in_two_places_projects_nobody(past, slips):
    counts = zip([*slips, *[[1100, 900]] * 5], "uvwxyz", strict=False)
    cells = (cell(votes, place, precincts_reporting=2, precincts_total=2) for votes, place in counts)
    assert towns(election(past), places="uvwxyz").take(400, *cells).projected == []


def test_steps_of_a_wiped_test_leave_no_mark_on_the_forecast():
    night, done = towns(), {"precincts_reporting": 2, "precincts_total": 2}
    for step in (1, 2, 3):
        night.take(20 * step - 100, *(cell([200 * step, 500 * step], place, **done) for place in "xyz"))
    count = [cell([1300, 700], place, **done) for place in "xyz"]
    assert night.take(400, *count).projected == ["A"]
