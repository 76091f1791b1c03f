from dataclasses import replace

import numpy as np
import pytest

from forecaster.election.election import Election
from tests.builders import Night, baseline, cell, election, units

PAST = {f"c{n:02}": (5000 + 100 * n, 5000 - 100 * n) for n in range(20)}


def finished(turnout, count=12, **progress):
    return [cell([round(turnout * votes) for votes in PAST[unit]], unit, **progress) for unit in list(PAST)[:count]]


def test_expected_vote_gives_what_is_left():
    race = Night().take(60, cell([3000, 2000], expected_votes=10_000)).race
    assert race.remaining == pytest.approx(5000, rel=0.05)
    assert race.remaining_lo90 < 4700 < 5300 < race.remaining_hi90


def test_count_first_seen_years_after_its_polls_closed_is_not_taken_for_done():
    night = Night().take(10**6, cell([2700, 2500], expected_votes=10_000))
    assert night.race.remaining == pytest.approx(4800, rel=0.1)
    assert night.projected == []


def test_count_above_expected_vote_does_not_end_the_race():
    night = Night().take(60, cell([520, 500], expected_votes=1000))
    assert night.race.remaining > 0
    assert night["B"].win_probability > 0.01
    assert night.projected == []


def test_precincts_give_what_is_left():
    night = Night().take(60, cell([30_000, 20_000], precincts_reporting=250, precincts_total=1000))
    assert night.race.remaining == pytest.approx(150_000, rel=0.12)


def test_all_precincts_in_is_not_all_votes_in():
    assert Night().take(60, cell([30_000, 20_000], precincts_reporting=40, precincts_total=40)).race.remaining > 100


def test_feeds_word_that_the_count_is_complete_ends_it():
    night = Night(election(PAST)).take(60, *finished(0.5, 20, status="complete"))
    assert night.race.remaining == 0
    assert night["A"].lead == pytest.approx(19, abs=1e-6)


def test_not_knowing_what_is_left_is_not_nothing_left():
    night = Night().take(30, cell([56_000, 44_000]))
    assert night.race.remaining > 50_000
    assert night.projected == []


def test_units_that_the_feed_has_yet_to_list_are_not_taken_for_none():
    places = [cell([560, 440], f"p{n}", status="complete") for n in range(30)]
    night = Night().take(25, *places[:10]).take(30, *places)
    assert night.race.remaining > 15_000


@pytest.mark.parametrize(("reporting", "left"), [(30, 570_000), (600, 0)])
def test_race_wide_precincts_say_how_many_units_are_still_unlisted(reporting, left):
    whole = cell([16_800, 13_200], precincts_reporting=reporting, precincts_total=600)
    night = Night().take(30, whole, *(cell([560, 440], f"p{n}", status="complete") for n in range(30)))
    assert night.race.remaining == pytest.approx(left, rel=0.03, abs=300)


def test_early_votes_against_a_few_precincts_are_not_scaled_beyond_reason():
    night = Night().take(30, cell([2_000_000, 1_800_000], precincts_reporting=17, precincts_total=6000))
    assert night.race.remaining < 30_000_000


@pytest.mark.parametrize("turnout", [0.45, 1.0, 1.4])
def test_turnout_against_the_baseline_is_learnt_from_finished_units(turnout):
    night = Night(election(PAST)).take(120, *finished(turnout, precincts_reporting=9, precincts_total=9))
    assert night.race.remaining == pytest.approx(8 * 10_000 * turnout, rel=0.06)


def test_electorate_serves_where_there_is_no_baseline():
    night = Night(election(places=units(dict.fromkeys(PAST, 40_000)))).take(120, *finished(1, status="complete"))
    assert night.race.remaining == pytest.approx(80_000, rel=0.05)


def test_bias_of_the_feeds_expected_vote_is_learnt():
    night = Night().take(0, *(cell([0, 0], unit, expected_votes=12_000) for unit in PAST))
    night.take(120, *finished(1, expected_votes=12_000, status="complete"))
    assert night.race.remaining == pytest.approx(80_000, rel=0.05)


def test_units_all_far_short_of_the_expected_vote_may_be_waiting_for_mail():
    progress = {"expected_votes": 10_000, "precincts_total": 1}
    night = Night().take(0, *(cell([0, 0], unit, precincts_reporting=0, **progress) for unit in PAST))
    night.take(60, *(cell([3000, 3500], unit, precincts_reporting=1, **progress) for unit in PAST))
    assert night.race.remaining > 40_000
    assert night.projected == []


def test_mail_in_the_baseline_is_waited_for_before_the_feed_lists_it():
    past = {(unit, mode): (500, 500) for unit in PAST for mode in ("mail", "early", "election_day")}
    counts = [cell([450, 550], unit, mode, status="complete") for unit in PAST for mode in ("early", "election_day")]
    assert Night(election(past)).take(60, *counts).race.remaining > 10_000


def test_finished_precinct_with_no_votes_does_not_make_a_feeds_list_whole():
    progress = {"precincts_reporting": 1, "precincts_total": 1}
    assert Night().take(30, cell([300, 700], "p1", **progress), cell([0, 0], "p2", **progress)).race.remaining > 500


def test_wards_of_two_small_races_are_not_taken_for_the_same_places():
    def remaining(others):
        done = [cell([300, 200], unit, race="other", status="complete") for unit in others]
        night = Night().take(0, cell([0, 0], "1"), cell([0, 0], others[0], race="other"))
        return night.take(5, *done, cell([60, 40], "1"), cell([60, 40], "2")).race.remaining

    assert remaining("12") == remaining("89") > 0


def test_certified_lead_of_one_vote_is_certain():
    assert Night().take(600, cell([501, 500], status="certified"))["A"].win_probability > 0.999


def test_other_race_on_the_ballot_tells_how_far_a_place_has_got():
    inputs = Election(baselines={"top": baseline(PAST)})
    counts = {unit: [2000, 2000] if unit < "c10" else [500, 500] for unit in PAST}
    top = [cell(votes, unit, race="top", expected_votes=10_000) for unit, votes in counts.items()]
    night = Night(inputs).take(0, cell([0, 0], "c00")).take(60, *top, *(cell(v, unit) for unit, v in counts.items()))
    assert night.race.remaining == pytest.approx(night.forecast.races["top"].remaining, rel=0.02)


def test_mix_of_modes_is_learnt_tonight():
    """Mail falls from a quarter of the vote to a twentieth: the old mix would leave phantom mail votes."""
    old, new = {"mail": 2500, "early": 4000, "election_day": 3500}, {"mail": 500, "early": 5000, "election_day": 4500}
    lean = {"mail": 0.7, "early": 0.5, "election_day": 0.4}
    past = {(unit, mode): (old[mode] * lean[mode], old[mode] * (1 - lean[mode])) for unit in PAST for mode in old}
    counts = [cell([new[m] * lean[m], new[m] * (1 - lean[m])], unit, m) for unit in PAST for m in old]
    night = Night(election(past)).take(300, *counts)
    assert night.race.remaining < 0.03 * night.race.counted
    assert night["B"].lead == pytest.approx(7, abs=1)


def counties(growth):
    """Twenty counties show all precincts in, and an hour later all but one have grown by this much."""
    night, all_in = Night(), {"precincts_reporting": 30, "precincts_total": 30}
    night.take(0, *(cell([0, 0], unit, precincts_reporting=0, precincts_total=30) for unit in PAST))
    night.take(30, *(cell([6000, 4000], unit, **all_in) for unit in PAST))
    grown = [round(votes * (1 + growth)) for votes in (6000, 4000)]
    return night.take(90, *(cell(grown, unit, **all_in) for unit in list(PAST)[1:]))


def test_counts_that_grow_after_all_precincts_are_in_teach_that_the_others_will():
    def left_in_the_still_one(night):
        return night.detail.units.remaining[0]

    assert left_in_the_still_one(counties(0)) < 300
    assert left_in_the_still_one(counties(0.2)) > 3000


def test_what_is_left_shrinks_as_the_batches_die_away():
    night = counties(0.2)
    left = [night.wait(days * 1440).race.remaining / night.race.counted for days in (1, 7, 30)]
    assert left[0] > 0.2 > left[1] > 0.001 > left[2]


def test_a_guessed_size_does_not_reopen_a_count_with_every_precinct_in():
    past = replace(baseline({"": (2000, 2000)}), size_sd=np.full(2, 0.3))
    night = Night(replace(election(), baselines={"r": past}))
    assert night.take(90, cell([830, 770], precincts_reporting=20, precincts_total=20)).race.remaining < 80


def test_an_earlier_elections_late_share_is_expected_again():
    past = replace(baseline({"": (5000, 5000)}), late_share=np.full(2, 0.3))
    night = Night(replace(election(), baselines={"r": past}))
    race = night.take(90, cell([3600, 3400], precincts_reporting=20, precincts_total=20)).race
    assert race.remaining == pytest.approx(3000, rel=0.25)
