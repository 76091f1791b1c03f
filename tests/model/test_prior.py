"""The prior, on simulated ballots, polls and past results."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest
from pytest import approx

from forecaster.election.election import Baseline, Election, PastShare
from forecaster.election.polls import Poll
from forecaster.election.race import OTHER, Candidate, Race, TypedPrior
from forecaster.model.prior.estimate import race_priors
from forecaster.model.prior.poll_averages import poll_averages

DAY = date(2030, 11, 5)
AMBER, TEAL, UMBER = Candidate("Amber", "amber"), Candidate("Teal", "teal"), Candidate("Umber", "umber")
REST = Candidate(OTHER, "other")
PAIR = (AMBER, TEAL)


def poll(*shares, ballot=PAIR, firm="", age=0, **fields):
    answers = tuple(zip(ballot, shares, strict=False))
    return Poll("", "", DAY - timedelta(age), answers, firm, **({"sample_size": 800} | fields))


def baseline(**votes):
    blank = np.full(len(votes), "", object)
    return Baseline(blank, blank, np.array(list(votes), object), np.array(list(votes.values()), float))


def alone(ballot=PAIR, polls=(), past=None, history=(), typed=None, discount=1.0):
    race = Race("r", "r", datetime(2030, 11, 5, 20, tzinfo=UTC), prior=typed)
    election = Election(races={"r": race}, baselines={"r": past} if past else {}, history={"r": history})
    return race_priors(election, {"r": ballot}, {"r": polls}, discount)["r"]


def lead(prior, first=0, second=1):
    return 100 * (prior.mean[first] - prior.mean[second])


def sd(prior, first=0, second=1):
    total = prior.covariance + np.outer(prior.swing, prior.swing)
    return 100 * (total[first, first] + total[second, second] - 2 * total[first, second]) ** 0.5


def local_pair(race):
    return Candidate(f"Amber {race}", "amber"), Candidate(f"Teal {race}", "teal")


def test_nothing_known_is_level_and_wide():
    prior = alone()
    assert (lead(prior), prior.sources) == (approx(0), ())
    assert sd(prior) > 40


def test_a_lone_candidate_takes_all_but_other():
    assert alone((AMBER,)).mean == approx([1])
    assert 0.9 < alone((AMBER, REST)).mean[0] < 1


def test_no_number_of_polls_removes_the_shared_error():
    few, many = (alone(polls=[poll(50, 46, firm=f"Firm {n}") for n in range(count)]) for count in (2, 2000))
    assert sd(few) > sd(many) > 2.5


def test_one_firms_repeated_polls_count_for_less_than_several_firms():
    repeated = alone(polls=[poll(55, 41, firm="One", age=age) for age in range(9)] + [poll(44, 52, firm="Two")])
    assert lead(repeated) < 6  # the plain average is 11.8


def test_discount_scales_how_fast_old_polls_fade():
    polls = [poll(55, 41, age=60), poll(45, 51)]
    assert lead(alone(polls=polls, discount=3)) < lead(alone(polls=polls)) < lead(alone(polls=polls, discount=0))


def test_stale_polls_and_many_undecided_widen_the_prior():
    fresh = sd(alone(polls=[poll(50, 46)]))
    assert sd(alone(polls=[poll(50, 46, age=300)])) > fresh
    assert sd(alone(polls=[poll(26, 24)])) > fresh


def test_a_sponsored_poll_is_moved_against_its_sponsor():
    plain = lead(alone(polls=[poll(48, 48)]))
    assert lead(alone(polls=[poll(48, 48, partisan="amber")])) < plain - 3
    assert lead(alone(polls=[poll(48, 48, partisan="teal")])) > plain + 3


def test_a_freak_poll_moves_the_average_little():
    assert lead(alone(polls=[poll(48, 48)] * 5 + [poll(88, 8)])) < 4  # the plain average is 13


@pytest.mark.parametrize("trait", [{"firm": "Leaning"}, {"population": "rv"}, {"age": 30}])
def test_bias_learnt_in_other_races_corrects_a_race_with_one_poll(trait):
    ballots = {str(race): local_pair(race) for race in range(40)}
    polls = {
        race: [poll(51, 45, ballot=ballot, **trait), *[poll(48, 48, ballot=ballot)] * 3]
        for race, ballot in ballots.items()
    }
    polls["0"] = polls["0"][:1]
    assert lead(race_priors(Election(), ballots, polls)["0"]) < 3


def test_polls_of_two_candidates_leave_room_for_the_unpolled():
    ballot = tuple(Candidate(name, "amber") for name in "ABC")
    prior = alone(ballot, [poll(24, 16, ballot=ballot)] * 4)
    assert lead(prior) > 4
    assert abs(lead(prior, 0, 2)) < sd(prior, 0, 2) / 2
    assert alone(ballot, [poll(52, 44, ballot=ballot)]).mean[2] < 0.04


def test_polls_that_list_different_parties_agree():
    ballot = (AMBER, TEAL, UMBER)
    prior = alone(ballot, [poll(55, 40, 5, ballot=ballot), poll(55, 40), poll(40, 5, ballot=ballot[1:])])
    assert prior.mean == approx([0.55, 0.40, 0.05], abs=0.02)


def test_undecided_do_not_inflate_small_parties():
    ballot = (AMBER, TEAL, UMBER)
    assert alone(ballot, [poll(40, 38, 2, ballot=ballot)]).mean[2] < 0.035


def test_a_primarys_baseline_says_nothing_of_shares():
    prior = alone((Candidate("A", "amber"), Candidate("B", "amber")), past=baseline(amber=70, teal=30))
    assert (lead(prior), prior.sources) == (approx(0), ())


def test_votes_of_parties_that_no_longer_stand_widen_the_prior():
    same, runoff = (alone(past=baseline(amber=20, teal=15, **gone)) for gone in ({}, {"umber": 65}))
    assert sd(runoff) > 1.5 * sd(same)
    assert 0 < lead(runoff) < lead(same)


def test_a_newcomer_may_beat_the_one_party_that_stood_before():
    prior = alone(past=baseline(amber=15, umber=45, violet=40))
    assert abs(lead(prior)) < sd(prior)


def test_minor_parties_are_told_from_the_nights_ballots():
    ballots = {str(race): local_pair(race) for race in range(12)} | {"three": (*PAIR, UMBER), "two": (AMBER, UMBER)}
    priors = race_priors(Election(), ballots, {})
    assert priors["three"].mean[2] < 0.05 < priors["two"].mean[1] < 0.35
    assert alone((*PAIR, UMBER)).mean == approx([1 / 3] * 3)


def test_unpolled_races_take_the_swing_and_a_slate_learns_its_own_tightness():
    random, ballots, polls, baselines = np.random.default_rng(1), {}, {}, {}
    for place, share in enumerate(np.linspace(38, 58, 30)):
        for race, ballot, scatter in ((f"top {place}", PAIR, 1), (f"local {place}", local_pair(place), 9)):
            ballots[race], baselines[race] = ballot, baseline(amber=share, teal=100 - share)
            result = share + 5 + scatter * random.normal()
            polls[race] = [poll(result, 100 - result, ballot=ballot)] * 6 * (place != 15)
    priors = race_priors(Election(baselines=baselines), ballots, polls)
    assert lead(priors["top 15"]) == approx(2 * 48.3 - 100 + 10, abs=2)
    assert sd(priors["top 15"]) < sd(priors["local 15"]) / 2
    assert priors["top 15"].sources == ("baseline", "other races")


def test_history_of_one_party_is_regressed_to_the_election_year():
    history = tuple(PastShare(year, "amber", share) for year, share in ((2018, 0.50), (2022, 0.56), (2026, 0.56)))
    prior = alone(history=history, past=baseline(amber=10, teal=90))
    assert (lead(prior), prior.sources) == (approx(20, abs=0.01), ("history",))
    assert 20 < sd(prior) < 25


def trend_of(*shares):
    return tuple(PastShare(2026 - 4 * age, "amber", share) for age, share in enumerate(reversed(shares)))


def test_a_few_elections_in_a_line_are_no_certainty():
    few, many = alone(history=trend_of(0.4, 0.5, 0.6)), alone(history=trend_of(*[0.6] * 12))
    assert lead(few) < 3 * sd(few)
    assert sd(many) < 7


def test_unopposed_years_are_left_out_of_a_history():
    assert alone(history=trend_of(1, 1, 1)).sources == alone(history=trend_of(0.5)).sources == ()
    assert lead(alone(history=trend_of(0.55, 0.55, 0.55, 1))) == approx(10)


def test_a_seat_that_was_unopposed_may_be_lost():
    prior = alone(past=baseline(amber=100))
    assert 0 < lead(prior) < 1.5 * sd(prior)


def test_a_baselines_totals_are_not_added_to_their_parts():
    rows = [("", "", "amber", 40), ("", "", "teal", 60), ("", "mail", "amber", 30)]
    rows += [("north", "", "amber", 35), ("north", "mail", "amber", 30), ("south", "mail", "amber", 5)]
    *keys, votes = zip(*rows, strict=True)
    past = Baseline(*(np.array(key, object) for key in keys), np.array(votes, float))
    assert lead(alone(past=past)) == approx(-20)


@pytest.mark.parametrize("ballot", [PAIR, (*PAIR, UMBER, REST)])
@pytest.mark.parametrize("typed_lead", [-30, 0, 12])
def test_a_typed_prior_is_kept_exactly(ballot, typed_lead):
    prior = alone(ballot, past=baseline(amber=45, teal=40, umber=15), typed=TypedPrior(ballot[0].name, typed_lead, 4))
    assert (lead(prior), sd(prior), prior.sources) == (approx(typed_lead), approx(4), ("typed",))


def test_a_typed_prior_joins_the_polls():
    prior = alone(polls=[poll(45, 55)] * 3, typed=TypedPrior("Amber", 10, 5))
    assert -8 < lead(prior) < 8
    assert sd(prior) < 5


def random_night(seed):
    random = np.random.default_rng(seed)
    parties = ["amber", "teal", "umber", "violet", ""]
    ballots, polls, baselines, races = {}, {}, {}, {}
    for race in map(str, range(random.integers(1, 12))):
        named = [Candidate(f"C{n}", str(random.choice(parties))) for n in range(random.choice([0, 1, 2, 2, 2, 3, 12]))]
        ballot = ballots[race] = (*named, *[REST] * (not named or random.random() < 0.5))
        polls[race] = []
        for _ in range(random.choice([0, 1, 6])):
            asked = [candidate for candidate in ballot if random.random() < 0.8]
            shares = (random.dirichlet([0.5] * (len(asked) + 1)) * 100).round()
            firm, age = f"F{random.integers(4)}", int(random.choice([-3, 0, 9, 4000]))
            polls[race].append(poll(*shares, ballot=asked, firm=firm, age=age, partisan=str(random.choice(parties))))
        if random.random() < 0.6:
            baselines[race] = baseline(**{party: random.choice([0, 5, 900]) for party in (*parties[:3], "other")})
        if random.random() < 0.2:
            races[race] = Race(race, race, prior=TypedPrior("C0", random.uniform(-100, 100), 5))
    return Election(races=races, baselines=baselines), ballots, polls


@pytest.mark.parametrize("seed", range(60))
def test_any_night_gives_proper_priors_in_any_order(seed):
    election, ballots, polls = random_night(seed)
    priors = race_priors(election, ballots, polls)
    backwards = race_priors(election, dict(reversed(ballots.items())), {r: own[::-1] for r, own in polls.items()})
    for race, prior in priors.items():
        assert (prior.mean.sum(), prior.swing.sum()) == approx((1, 0), abs=1e-9)
        assert prior.mean.min() > 0
        assert prior.covariance.sum(axis=1) == approx(0, abs=1e-9)
        assert np.linalg.eigvalsh(prior.covariance).min() > -1e-9
        assert backwards[race].mean == approx(prior.mean, abs=1e-6)
        if average := poll_averages(election, ballots, polls).average(race, "C0", "C1"):
            assert all(point.lo90 <= point.lead <= point.hi90 for point in average.path)


def test_neither_party_is_favoured():
    polls = [poll(50, 42, firm="One", population="rv", age=20), poll(47, 46, firm="Two", partisan="teal")]
    mirrored = [
        replace(p, answers=((AMBER, p.answers[1][1]), (TEAL, p.answers[0][1])), partisan=p.partisan and "amber")
        for p in polls
    ]
    ours = alone(polls=polls, past=baseline(amber=55, teal=45))
    theirs = alone(polls=mirrored, past=baseline(amber=45, teal=55))
    assert (lead(theirs), sd(theirs)) == approx((-lead(ours), sd(ours)))


def test_the_averages_path_ends_at_the_present_standing():
    polls = {"r": [poll(44 + age % 7, 47, firm=f"Firm {age % 5}", age=age) for age in range(90)]}
    averages = poll_averages(Election(), {"first": PAIR, "r": PAIR}, polls | {"first": [poll(60, 30)]})
    average = averages.average("r", "Amber", "Teal")
    assert average.path[-1].lead == approx(lead(averages.standings["r"]))
    assert (average.path[0].day, average.path[-1].day) == (DAY - timedelta(89), DAY)
    assert sum(weighed.weight for weighed in average.polls) == approx(1)
    assert averages.average("r", "Amber", "Umber") is None
