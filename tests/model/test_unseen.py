"""Simulated nights on which the leader of the visible count loses to votes that the feed's progress left out."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from forecaster.desk.projection import MAY_BE_MORE
from forecaster.desk.standing import Standing
from forecaster.election.decision import Act, Decision
from forecaster.election.election import Baseline, Election
from forecaster.election.race import Race
from forecaster.election.report import Counts, Report
from forecaster.engine.engine import Engine
from tests.builders import Night, cell

CLOSE = datetime(2030, 11, 6, 1, tzinfo=UTC)
NOW = CLOSE + timedelta(hours=2)
UNITS = [f"p{number:02}" for number in range(60)]
LEAN = dict(zip(UNITS, np.random.default_rng(1).normal(0.5, 0.08, 60), strict=True))
PARTIES = np.array(["amber", "teal"], object)


def engine_with(baseline_units):
    rows = [
        (unit, "", party, 1000 * share)
        for unit in baseline_units
        for party, share in zip(PARTIES, (LEAN[unit], 1 - LEAN[unit]), strict=True)
    ]
    *texts, votes = zip(*rows, strict=True)
    baseline = Baseline(*(np.array(column, object) for column in texts), np.array(votes))
    return Engine(Election(races={"r": Race("r", "R", CLOSE)}, baselines={"r": baseline}))


def report(engine, unit, votes, **more):
    amber = round(votes * (LEAN.get(unit, 0.5) + 0.03))
    columns = {"precincts_reporting": int(votes > 0), "precincts_total": 1} | more
    counts = Counts.of(race="r", unit=unit, candidate=PARTIES, party=PARTIES, votes=[amber, votes - amber], **columns)
    engine.take(Report(NOW, counts))


def favourite(engine):
    return engine.forecast(NOW + timedelta(seconds=1)).races["r"].candidates[0]


def notes(engine, time=NOW + timedelta(seconds=1)):
    return " ".join(engine.result(time).checks.races["r"].notes)


def counted_night(votes, baseline=UNITS, **more):
    engine = engine_with(baseline)
    for unit in UNITS:
        report(engine, unit, votes, **more)
    return engine


def test_a_lead_of_five_with_every_precinct_in_waits_for_word_or_for_the_canvass():
    row = favourite(engine := counted_night(970))
    assert (row.projected, notes(engine)) == (False, MAY_BE_MORE)
    assert not engine.forecast(CLOSE + timedelta(days=4)).races["r"].candidates[0].projected
    assert engine.forecast(CLOSE + timedelta(days=14)).races["r"].candidates[0].projected
    assert not notes(engine, CLOSE + timedelta(days=14))


def test_precincts_all_in_and_a_third_short_may_be_waiting_for_mail():
    row = favourite(engine := counted_night(650))
    assert not row.projected
    assert 0.8 < row.win_probability < 0.98
    assert row.lead_lo90 < row.lead - 3
    assert not Standing(engine.forecast(NOW + timedelta(seconds=1)).races["r"]).complete


@pytest.mark.parametrize("word", [{"status": "complete"}, {"expected_votes": 655}])
def test_the_feeds_word_settles_a_low_turnout(word):
    assert favourite(counted_night(650, **word)).projected


def test_an_editors_figure_settles_a_low_turnout():
    engine = counted_night(650)
    engine.decide([Decision(time=NOW + timedelta(seconds=1), kind=Act.LEFT, race="r", number=100)])
    assert favourite(engine).projected
    assert not notes(engine)


@pytest.mark.parametrize(("unit", "is_waited_for"), [("ABSENTEE", True), ("Elm / Absentee 2", True), ("p60", False)])
def test_an_empty_absentee_unit_is_no_usual_precinct(unit, is_waited_for):
    engine = counted_night(970)
    report(engine, unit, 0)
    assert not favourite(engine).projected
    assert (engine.result(NOW + timedelta(seconds=1)).fit.remaining.votes.sum() > 20_000) == is_waited_for


def test_units_beyond_the_baseline_may_be_followed_by_more():
    engine = counted_night(970, baseline=UNITS[:40])
    assert not favourite(engine).projected


@pytest.mark.parametrize("modes", [["early"], ["early", "mail"]])
def test_finished_early_votes_leave_election_day_to_come(modes):
    night = Night().take(60, *(cell([5800, 4200], mode=mode, status="complete") for mode in modes)).wait(6 * 60)
    assert night.race.remaining > 5000
    assert night.projected == []
    assert night.take(7 * 60, cell([4000, 9000], mode="election_day", status="complete")).projected == ["B"]


def all_precincts_in(votes, parties, hours=6, **more):
    engine = Engine(Election(races={"r": Race("r", "R", CLOSE)}))
    columns = {"race": "r", "candidate": PARTIES, "party": np.array(parties, object), "precincts_total": 10}
    engine.take(Report(CLOSE, Counts.of(votes=[0, 0], precincts_reporting=0, **columns)))
    engine.take(Report(NOW, Counts.of(votes=votes, **{"precincts_reporting": 10} | columns | more)))
    return engine.forecast(CLOSE + timedelta(hours=hours)).races["r"].candidates[0].projected


def test_with_no_baseline_a_partys_lead_must_outlast_the_other_partys_mail():
    assert all_precincts_in([6000, 4000], ["", ""])
    assert not all_precincts_in([6000, 4000], ["dem", "rep"])
    assert all_precincts_in([6000, 4000], ["dem", "rep"], hours=5 * 24)
    assert all_precincts_in([6500, 3500], ["dem", "rep"])


def test_a_partys_lead_before_any_precinct_is_in_may_be_its_mail_alone():
    def projected(minutes, **progress):
        past = Baseline(*(np.array(c, object) for c in (["", ""], ["", ""], ["a", "b"])), np.array([5000, 5000]))
        night = Night(Election(races={"r": Race("r", "R", CLOSE)}, baselines={"r": past}))
        return night.take(0, cell([0, 0])).take(minutes, cell([7000, 3000], **progress)).projected

    assert not projected(30, precincts_reporting=0, precincts_total=40)
    assert not projected(30)
    assert projected(30, precincts_reporting=40, precincts_total=40)


def test_a_handful_of_votes_carries_no_projection_unless_it_is_said_to_be_all():
    assert not all_precincts_in([12, 4], ["", ""])
    assert all_precincts_in([12, 4], ["", ""], status="complete")
    assert all_precincts_in([120, 40], ["", ""])


def test_a_turnout_far_below_the_baseline_is_believed_in_the_end():
    race = counted_night(200).forecast(CLOSE + timedelta(days=17)).races["r"]
    assert race.candidates[0].lead_hi90 - race.candidates[0].lead_lo90 < 2
    assert race.candidates[0].projected


def test_an_expected_vote_that_the_precincts_belie_vouches_for_nothing():
    assert all_precincts_in([5400, 4600], ["", ""], expected_votes=10_100)
    assert not all_precincts_in([5400, 4600], ["", ""], expected_votes=10_100, precincts_reporting=4)
