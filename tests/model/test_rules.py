from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import t as student

from forecaster.election.election import Election
from forecaster.election.race import Bloc, Race, Rule, TypedPrior
from forecaster.model.distributions import leads
from tests.builders import CLOSE, Night, cell, election, polls

MOST = {"expected_votes": 110_000}


def test_lead_over_the_strongest_rival_agrees_with_draws():
    mean = np.array([0.3, 0.29, 0.28, 0.13])
    covariance = 0.002 * (np.diag(mean) - np.outer(mean, mean))
    lead = leads(mean[None], covariance[None], np.ones((1, 4), bool), 5)
    draws = np.random.default_rng(0).multivariate_normal(mean, covariance, 200_000)
    for k in range(4):
        drawn = draws[:, k] - np.delete(draws, k, axis=1).max(axis=1)
        assert (lead.mean[0, k], lead.sd[0, k]) == pytest.approx((drawn.mean(), drawn.std()), abs=6e-4)


def test_other_cannot_win_and_is_nobodys_rival():
    night = Night().take(300, cell({"A": 30_000, "B": 20_000, "Other": 50_000}, status="complete"))
    assert [c.candidate for c in night.race.candidates] == ["A", "B", "Other"]
    assert (night["Other"].win_probability, night.projected) == (0, ["A"])
    assert night["A"].lead == pytest.approx(10, abs=1e-3)


def test_lone_candidate():
    night = Night().take(-60, cell([0])).take(300, cell([500], status="complete"))
    assert (night["A"].share, night["A"].win_probability, night.projected) == (100, 1, ["A"])


def test_share_of_the_rest_that_the_trailer_needs():
    night = Night().take(60, cell([55_000, 45_000], expected_votes=150_000))
    assert night["B"].needed_share == pytest.approx(50 + 100 * 5000 / night.race.remaining, abs=0.01)
    assert night["A"].needed_share is None


def test_units_remaining_votes_add_up_to_the_forecast():
    past = {f"c{n}": (3000 + 400 * n, 7000 - 400 * n) for n in range(10)}
    night = Night(election(past, polls=polls([55, 41]))).take(60, cell([1500, 3000], "c0"), cell([3800, 6100], "c1"))
    rows = night.detail.units
    final = rows.votes.sum(axis=0) + rows.remaining @ rows.rest_shares / 100
    assert rows.remaining.sum() == pytest.approx(night.race.remaining, abs=1)
    assert 100 * final / final.sum() == pytest.approx([c.share for c in night.race.candidates], abs=0.01)


def test_majority_race_gives_the_chance_of_avoiding_a_runoff():
    night = Night(election(rule=Rule.MAJORITY)).take(200, cell([50_000, 35_000, 15_000], **MOST))
    assert night["A"].threshold_probability == pytest.approx(0.5, abs=0.1)
    assert [c.place_probability for c in night.race.candidates] == pytest.approx([1, 1, 0], abs=0.01)


def test_supermajority_is_close_at_its_threshold_not_at_a_half():
    night = Night(election(rule=Rule.SUPERMAJORITY, threshold=200 / 3))
    night.take(200, cell({"Yes": 66_600, "No": 33_400}, status="complete"))
    assert night["Yes"].threshold_probability < 0.1
    assert night.race.recount_probability > 0.95


def test_several_seats_are_contested_at_the_last_seat():
    night = Night(election(rule=Rule.PLURALITY, seats=3)).take(
        200, cell([35_000, 25_000, 15_000, 15_000, 10_000], **MOST)
    )
    chances = [night[name].place_probability for name in "ABCDE"]
    assert chances == pytest.approx([1, 1, 0.5, 0.5, 0], abs=0.06)
    assert sum(chances) == pytest.approx(3, abs=0.01)
    assert night.race.recount_probability > 0.2


def test_recount_chance_is_the_mass_within_the_limit():
    night = Night(election(recount_limit=1)).take(200, cell([50_400, 49_600], **MOST))
    a = night["A"]
    lead = student(5, a.lead, (a.lead_hi90 - a.lead) / student.ppf(0.95, 5))
    assert night.race.recount_probability == pytest.approx(lead.cdf(1) - lead.cdf(-1), abs=0.01)


def test_party_lists_clear_a_threshold_and_form_blocs_and_nobody_is_projected():
    blocs = (Bloc("Left", ("A", "d")), Bloc("Right", ("B", "C")))
    night = Night(election(rule=Rule.PARTY_LIST, threshold=5, blocs=blocs))
    night.take(200, cell([40_000, 30_000, 23_000, 5000, 2000], **MOST))
    assert [night[name].threshold_probability for name in "CDE"] == pytest.approx([1, 0.5, 0], abs=0.15)
    left, right = night.race.blocs
    assert left.share == pytest.approx(night["A"].share + night["D"].share)
    assert right.largest_probability > 0.99
    assert night.projected == []


def test_names_in_rules_that_match_nobody_are_told():
    inputs = election(rule=Rule.PARTY_LIST, blocs=(Bloc("Left", ("Zed",)),), prior=TypedPrior("Yew", 3, 2))
    notes = " ".join(Night(inputs).take(1, cell([1, 2])).detail.notes)
    assert "Zed" in notes
    assert "Yew" in notes


def _chamber(races, **more):
    return Election(
        races={race.id: race for race in races},
        polls=tuple(poll for race in races[:20] for poll in polls([48, 48], race.id)),
        **more,
    )


def test_chamber_total_is_wider_than_independent_races_would_give():
    races = [Race(f"d{n}", "", CLOSE, chamber="House") for n in range(21)]
    (house,) = Night(_chamber(races, holdovers={"House": {"a": 4}})).forecast.chambers
    a = next(total for total in house.parties if total.party == "a")
    seats = np.arange(len(a.chances))
    assert (house.size, house.unforecast) == (25, 1)
    assert a.chances @ seats == pytest.approx(14, abs=0.4)
    assert a.chances @ (seats - 14) ** 2 > 3 * 20 / 4
    assert a.majority_probability == pytest.approx(a.chances[13:].sum())


def test_electoral_votes_go_to_first_place():
    race = Race("big", "", CLOSE, chamber="College", electoral_votes=20)
    night = Night(_chamber([race, replace(race, id="small", electoral_votes=3)]))
    night.take(300, cell([600, 400], race="big", status="complete"), cell([400, 600], race="small", status="complete"))
    assert [(total.party, total.median) for total in night.forecast.chambers[0].parties] == [("a", 20), ("b", 3)]


def test_assumptions_show_where_the_favourite_changes():
    night = Night(election(polls=polls([52, 44]))).take(60, cell([90_000, 110_000], expected_votes=1_000_000))
    detail = night.detail
    published = next(row for row in detail.prior_width.forecasts if row.scale == 1)
    assert published.lead.lead == pytest.approx(night["A"].lead)
    assert detail.count_alone.lead == pytest.approx(-10, abs=0.1)
    assert 1 < detail.prior_width.flips_at < 8
    assert detail.poll_discount.flips_at is None


def test_tie_matters_only_in_a_small_close_race():
    small = Night().take(200, cell([101, 100], expected_votes=230)).detail.tie_probability
    large = Night().take(200, cell([60_000, 40_000], **MOST)).detail.tie_probability
    assert 0.02 < small < 0.15
    assert large < 1e-6


def test_a_certified_half_is_no_majority():
    night = Night(election(rule=Rule.MAJORITY)).take(300, cell([500, 450, 50], status="certified"))
    assert night["A"].threshold_probability < 1e-3
