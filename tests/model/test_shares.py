from dataclasses import replace

import numpy as np
import pytest

from forecaster.election.election import Election
from forecaster.election.race import Race
from tests.builders import CLOSE, Night, baseline, cell, election, polls, units

DONE = {"status": "complete"}
LEAN = {f"c{n:02}": 0.3 + 0.01 * n for n in range(40)}  # A's share last time; on average 49.5%
PAST = {unit: (10_000 * share, 10_000 * (1 - share)) for unit, share in LEAN.items()}


def split(share, votes=10_000):
    return [round(votes * share), votes - round(votes * share)]


def first_to_report(share_of, count=15):
    return [cell(split(share_of(unit)), unit, **DONE) for unit in list(LEAN)[:count]]


def test_baseline_sees_through_a_biased_order_of_reporting():
    night = Night(election(PAST)).take(60, *first_to_report(lambda unit: LEAN[unit] + 0.03))
    assert night["A"].votes < night["B"].votes
    assert night["A"].lead == pytest.approx(5, abs=0.7)


def test_transfers_are_learnt_from_a_baseline_with_other_parties():
    random = np.random.default_rng(1)
    first_round = dict(zip(LEAN, sorted(random.dirichlet([6, 6, 4], 40).tolist(), key=lambda s: s[2]), strict=True))
    runoff = {unit: a + 0.8 * c for unit, (a, _, c) in first_round.items()}
    inputs = election({unit: 10_000 * np.array(shares) for unit, shares in first_round.items()})
    night = Night(inputs).take(60, *first_to_report(runoff.get, 20))
    assert night["A"].share == pytest.approx(100 * np.mean(list(runoff.values())), abs=0.5)


def test_covariate_is_learnt_with_no_baseline():
    places = units(dict.fromkeys(LEAN, 15_000), college=list(LEAN.values()))
    night = Night(election(places=places)).take(60, *first_to_report(LEAN.get, 25))
    assert 100 * night["A"].votes / night.race.counted == pytest.approx(42)
    assert 46.5 < night["A"].share < 50


def test_units_with_no_baseline_still_count_toward_the_forecast():
    past = {unit: votes for n, (unit, votes) in enumerate(PAST.items()) if n % 4}
    night = Night(election(past, units(dict.fromkeys(LEAN, 15_000)))).take(60, *first_to_report(LEAN.get, 30))
    assert night.race.remaining == pytest.approx(100_000, rel=0.05)


def test_one_freak_unit_leaves_the_result_within_the_range():
    def share(unit):
        return LEAN[unit] + 0.4 * (unit == "c14")

    row = Night(election(PAST)).take(60, *first_to_report(share))["A"]
    assert row.share_lo90 < 100 * np.mean(list(map(share, LEAN))) < row.share_hi90


def test_shift_in_finished_units_is_applied_to_half_counted_ones():
    """Everywhere the first half favors A by 20 points more than the second; ten units have shown it."""
    night = Night(election(PAST))
    night.take(30, *(cell(split(s + 0.05, 5000), unit, expected_votes=10_000) for unit, s in LEAN.items()))
    night.take(90, *(cell(split(LEAN[unit]), unit, expected_votes=10_000, **DONE) for unit in list(LEAN)[::4]))
    assert night["A"].votes > night["B"].votes
    assert night["A"].lead == pytest.approx(-1, abs=1)


def test_baseline_by_mode_sees_through_mail_counted_first():
    past = {(u, m): split(s + lean, 5000) for u, s in LEAN.items() for m, lean in (("mail", 0.2), ("early", -0.2))}
    night = Night(election(past)).take(30, *(cell(past[unit, "mail"], unit, "mail") for unit in LEAN))
    assert night["A"].lead == pytest.approx(-1, abs=3)


def test_steady_trend_in_race_wide_totals_is_followed_and_its_end_is_within_the_range():
    night, totals = Night(), np.zeros(2, int)
    for step in range(1, 13):
        totals += split(0.44 + 0.14 * step / 20, 50_000)
        night.take(10 * step, cell(totals.tolist(), precincts_reporting=100 * step, precincts_total=2000))
    counted, final = 100 * (totals[0] - totals[1]) / totals.sum(), 200 * (0.44 + 0.14 * 10.5 / 20) - 100
    assert counted + 1 < night["A"].lead < final < night["A"].lead_hi90


def test_polls_hold_the_forecast_early_and_let_go_late():
    def lead(counted):
        night = Night(election(polls=polls([52, 44])))
        return night.take(60, cell(split(0.45, counted), expected_votes=1_000_000))["A"].lead

    assert lead(10_000) > 3
    assert lead(980_000) == pytest.approx(-10, abs=1)


def test_first_few_votes_do_not_widen_the_range_much():
    def width(*counts):
        a = Night(election(polls=polls([50, 46]))).take(60, *counts)["A"]
        return a.lead_hi90 - a.lead_lo90

    assert width(cell([10, 40], expected_votes=10**6)) < 1.3 * width(cell([0, 0], expected_votes=10**6))


def test_polls_miss_in_counted_races_moves_the_uncounted():
    names = ["r", *(f"other {n}" for n in range(8))]
    inputs = Election(
        races={name: Race(name, name, CLOSE) for name in names},
        baselines={name: baseline({"": (50_000, 50_000)}) for name in names},
        polls=tuple(poll for name in names for poll in polls([48, 48], name)),
    )
    before = Night(inputs)["A"]
    after = Night(inputs).take(60, *(cell(split(0.47, 100_000), race=name, **DONE) for name in names[1:]))["A"]
    assert before.lead == pytest.approx(0, abs=0.01)
    assert -6 < after.lead < -3
    assert after.lead_hi90 - after.lead_lo90 < before.lead_hi90 - before.lead_lo90


def test_poll_is_not_used_before_it_was_known():
    late = tuple(replace(poll, known_at=CLOSE.replace(minute=30)) for poll in polls([70, 26]))
    night = Night(election(polls=late)).take(5, cell([0, 0]))
    assert night["A"].lead == pytest.approx(0, abs=1e-6)
    assert night.engine.next_change() == late[0].known_at
    assert night.wait(30)["A"].lead > 30


def test_scales_are_learnt_from_the_night():
    def width(noise):
        swings = dict(zip(LEAN, np.random.default_rng(2).normal(0, noise, 40), strict=True))
        a = Night(election(PAST)).take(60, *first_to_report(lambda unit: LEAN[unit] + swings[unit], 30))["A"]
        return a.lead_hi90 - a.lead_lo90

    assert width(0.06) > 2 * width(0.003)


def test_with_nothing_to_go_on_the_forecast_stays_by_a_count_that_has_swung():
    night = Night().take(30, cell([60_000, 40_000])).take(200, cell([70_000, 55_000])).take(400, cell([78_000, 68_000]))
    assert night["A"].lead == pytest.approx(100 * 10_000 / 146_000, abs=1)


def test_the_canvass_is_followed_once_it_has_begun():
    night = (
        Night().take(30, cell([50_000, 50_000])).take(3000, cell([57_000, 53_000])).take(4400, cell([64_000, 56_000]))
    )
    assert night["A"].lead > 100 * 8000 / 120_000 + 1


@pytest.mark.parametrize("size", [3, 40, 135])
def test_no_share_or_range_falls_below_what_is_counted(size):
    votes = {f"Name {n}": 60_000 // (n + 1) ** 2 for n in range(size)} | {"Other": 9000}
    race = Night().take(120, cell(votes, precincts_reporting=7, precincts_total=10)).race
    for row in race.candidates:
        assert 100 * row.votes / (race.counted + race.remaining) - 1e-9 <= row.share_lo90 <= row.share <= row.share_hi90
    assert race.candidates[0].share == pytest.approx(100 * 60_000 / race.counted, abs=1)
