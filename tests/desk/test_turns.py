"""The alerts beyond first votes, lead changes, projections and feeds."""

from dataclasses import replace

import numpy as np
import pytest

from forecaster.desk.alerts.alert_desk import AlertDesk, Background
from forecaster.election.alert import Alert, AlertKind
from forecaster.election.forecast import ChamberForecast, CountState, Flag, PartyTotal
from forecaster.election.race import Call, Rule
from forecaster.inputs.settings.site import AlertSection
from forecaster.matching.candidates import watched
from forecaster.screening.rules import Fault
from tests.desk.telling import news, texts, told
from tests.site.made_up import at, duel, night, race, row


def hovering(one, other, times=12):
    return [(20 * step, other if step % 2 else one) for step in range(times)]


def corrected(*votes, **fields):
    return replace(duel(*votes, **fields), count=CountState(corrections=1))


def flag(fault, unit="Elm", minutes=0):
    return Flag(unit, "mail", at(minutes), fault.value, fault.held)


def test_a_new_favourite_is_told_against_the_one_before_the_count():
    (text,) = texts("favourite_change", (0, duel(0, 0)), (1, duel(chance=0.4)), (2, duel(lead=-2, chance=0.2)))
    assert text.startswith("Mayor: the forecast now favors Teal (80% chance), having favored Amber.")
    assert "Amber still leads the count" in text


def test_a_favourite_that_polls_change_is_no_news():
    assert told((0, duel(0, 0)), (1, duel(0, 0, lead=-4, chance=0.1))) == []


def test_a_forecast_that_swings_to_and_fro_is_told_once():
    assert len(texts("favourite_change", *hovering(duel(chance=0.8), duel(lead=-2, chance=0.2)))) == 1


def test_the_recount_range_is_told_once_and_taken_back_once():
    close = {"lead": 0.1, "chance": 0.6, "remaining": 500}
    steps = hovering(duel(recount=0.85, **close), duel(recount=0.5, **close))
    steps += [(300, duel(recount=0.05, **close)), (320, duel(recount=0.9, **close))]
    likely, unlikely = texts("recount_range", *steps)
    assert "is likely to end within the recount range of 0.5 points (85% chance)" in likely
    assert "is now unlikely" in unlikely


def test_a_lead_is_out_of_reach_only_beyond_the_top_of_the_votes_left():
    steps = [(0, duel(chance=0.999, remaining=390)), (1, duel(chance=0.999, remaining=200))]
    (alert,) = [alert for alert in told(*steps) if alert.kind == "out_of_reach"]
    assert alert.time == at(1)
    assert "400 votes looks out of reach, with at most about 260 votes" in alert.text
    assert "no longer out of reach" in texts("out_of_reach", *steps, (2, duel(remaining=5000)))[1]


@pytest.mark.parametrize("rule", [Rule.MAJORITY, Rule.RANKED_CHOICE, Rule.TOP_TWO, Rule.PARTY_LIST])
def test_no_lead_is_out_of_reach_where_first_place_is_not_the_prize(rule):
    assert texts("out_of_reach", (0, duel(chance=0.999, remaining=10, rule=rule))) == []


def three_way(clears):
    share = 44 + 12 * clears
    rows = [
        ("Amber", 5000, share, 20, 0.9, clears),
        ("Teal", 3000, 26, -20, 0.1, 0),
        ("Rose", 2000, 74 - share, -30, 0, 0),
    ]
    return race(*(row(*each[:5], threshold_probability=each[5]) for each in rows), rule=Rule.MAJORITY)


def test_a_majority_is_told_then_taken_back_and_a_runoff_told():
    steps = [(0, 0.9), (1, 0.999), (2, 0.97), (3, 0.999), (4, 0.001), (30, 0.001), (60, 0.001)]
    said = [alert.text.split(".")[0] for alert in told(*((t, three_way(p)) for t, p in steps))]
    assert said[1:] == [
        "Mayor: the model projects that Amber will win outright, with over 50%",
        "Mayor: the model retracts its projection that Amber will win outright, as the chance of that "
        "is now less than 1%",
        "Mayor: the model projects that nobody will take over 50%, which means a runoff",
    ]


def measure(chance, **rules):
    sides = row("Yes", 6000, 60, 20, 0.99, threshold_probability=chance), row("No", 4000, 40, -20, 0.01)
    return race(*sides, rule=Rule.SUPERMAJORITY, threshold=66.7, **rules)


def test_a_measure_that_leads_can_be_projected_to_fail_but_not_before_polls_close():
    assert "the measure will fail, as it needs at least 66.7%" in texts("projection", (0, measure(0.001)))[0]
    assert texts("projection", (0, measure(0.001, polls_close=at(5)))) == []


def passing(chance):
    sides = row("Yes", 8000, 80, 60, 0.99, threshold_probability=chance), row("No", 2000, 20, -60, 0.01)
    return race(*sides, rule=Rule.SUPERMAJORITY, threshold=66.7)


def after_upgrade(forecast, *marks):
    """The desk of a night whose alerts, each a kind, a candidate and a mark, an earlier release stored."""
    past = [Alert(at(0), AlertKind(kind), "mayor", name, "Told.", mark=mark) for kind, name, mark in marks]
    desk = AlertDesk([Alert(at(0), AlertKind.FIRST_VOTES, "mayor", "", "Told."), *past])
    return desk, outcomes_told(desk, forecast, 1)


def outcomes_told(desk, forecast, minutes):
    alerts = desk.review(night(forecast, minutes=minutes), [], at(minutes), Background())
    return [alert.text for alert in alerts if alert.text and alert.kind in ("projection", "retraction", "threshold")]


@pytest.mark.parametrize(
    ("make", "chance", "name", "mark"),
    [(three_way, 0.999, "Amber", "clears"), (passing, 0.999, "Yes", "clears"), (measure, 0.001, "Yes", "misses")],
)
def test_an_outcome_that_was_told_as_a_threshold_is_not_told_again_and_can_be_retracted(make, chance, name, mark):
    desk, said = after_upgrade(make(chance), ("projection", name, ""), ("threshold", name, mark))
    assert said == []
    assert any("retracts its projection that" in text for text in outcomes_told(desk, make(0.5), 2))


@pytest.mark.parametrize("marks", [[], ["clears", "taken back"]])
def test_a_win_after_only_first_place_is_news_and_no_repeat(marks):
    thresholds = (("threshold", "Amber", mark) for mark in marks)
    (text,) = after_upgrade(three_way(0.999), ("projection", "Amber", ""), *thresholds)[1]
    assert "the model projects that Amber will win outright" in text


def test_only_lists_near_the_threshold_are_told():
    lists = [("Amber", 80, 1), ("Teal", 7, 1), ("Rose", 5, 0.5), ("Sage", 3.5, 0), ("Plum", 1, 0)]
    rows = [
        row(name, int(100 * share), share, 0, name == "Amber", 1, threshold_probability=p) for name, share, p in lists
    ]
    said = texts("threshold", (0, race(*rows, rule=Rule.PARTY_LIST, threshold=5)))
    assert [text.split("that ")[1].split(" the")[0] for text in said] == ["Teal will clear", "Sage will miss"]


def test_a_big_batch_is_told_against_what_was_expected():
    (text,) = texts("big_batch", (0, duel()), (1, duel(8200, 5800, remaining=6000)), (2, duel(8300, 5900)))
    assert text.startswith("Mayor: a batch of 4,000 votes went 75% to Amber, against an expected 52%.")


def test_a_big_batch_is_no_news_in_a_race_that_is_not_in_doubt():
    assert texts("big_batch", (0, duel(chance=0.98)), (1, duel(8200, 5800, chance=0.98, remaining=6000))) == []


def test_a_batch_that_changes_the_lead_is_one_alert():
    assert news((0, duel()), (1, duel(6200, 7800, remaining=6000)))[1:] == [("lead_change", "Teal")]


def test_a_correction_that_reverses_the_lead_is_one_alert():
    _, alert = told((0, duel()), (1, corrected(4500, 4800), flag(Fault.REVERSAL, minutes=1)))
    assert "a correction to the count took 700 votes from Amber. That puts Teal ahead by 300 votes" in alert.text


def test_a_correction_that_changes_nothing_is_no_news():
    assert texts("correction", (0, duel()), (1, corrected(5190, 4795))) == []


def test_a_doubtful_count_is_told_once_a_place_with_its_reason():
    elm, oak = flag(Fault.IMPOSSIBLE), flag(Fault.SWAP, "Oak")
    steps = [(0, duel(), elm), (5, duel()), (10, duel(), elm, oak), (40, duel(), elm, oak), (80, duel(), elm, oak)]
    first, second = texts("flagged_count", *steps)
    assert first == f"Mayor: a doubtful count from Elm, mail is being left out. {Fault.IMPOSSIBLE.value}"
    assert "Oak, mail is included, but no projection will rest on it" in second


def test_a_rehearsal_and_a_passing_old_copy_are_left_to_the_desk_page():
    steps = [(minutes, duel(), flag(Fault.REHEARSAL), flag(Fault.OLD_COPY, "Oak")) for minutes in (0, 9, 10)]
    assert [alert.time for alert in told(*steps) if alert.kind == "flagged_count"] == [at(10)]


def test_a_wires_call_is_told_apart_from_the_model_and_a_call_that_comes_and_goes_does_not_flap():
    called = duel(calls=(Call("Teal", "Wire"),))
    alerts = told((0, duel()), *((minute, called if minute % 2 else duel()) for minute in range(1, 9)))[1:]
    assert [alert.text for alert in alerts] == [
        "Mayor: Wire calls the race for Teal. The model has made no projection; "
        "the forecast favors Amber (90% chance).",
        "Mayor: Wire no longer lists its call for Teal.",
    ]


def test_a_countys_slice_tells_only_of_its_count():
    rules = {"slice_of": "Elm County", "rule": Rule.PLURALITY, "calls": (Call("Teal", "Wire"),), "recount": 0.9}
    late = duel(6000, 9000, lead=-20, chance=0.001, remaining=10, **rules)
    alerts = told((0, duel(0, 0, **rules)), (1, duel(**rules)), (30, late), watches=[watch(when="chance", above=50)])
    assert [alert.kind for alert in alerts] == ["first_votes", "lead_change"]
    assert all(alert.text.startswith("Mayor (Elm County only): ") and "favour" not in alert.text for alert in alerts)


def council(minutes, projected, chance):
    rows = row("Amber", 600, 60, 20, 0.999, party="Gold"), row("Teal", 400, 40, -20, 0.001, party="Blue")
    seats = [
        race(rows[0]._replace(projected=n < projected), rows[1], id=f"ward {n}", chamber="Council") for n in range(4)
    ]
    alone = race(row("Rose", 0, 100, 100, 1, party="Gold"), id="ward 4", chamber="Council")
    return minutes, *seats, alone, ChamberForecast("Council", 7, 0, (PartyTotal("Gold", np.ones(8), 5, 4, 6, chance),))


def test_a_majority_is_reached_by_seats_held_uncontested_and_projected_and_can_be_retracted():
    steps = [council(0, 1, 0.999), council(1, 2, 0.999), council(2, 3, 0.97), council(3, 3, 0.8), council(4, 3, 0.999)]
    alerts = [each for each in told(*steps, holdovers={"Council": {"gold": 1}}) if each.subject == "Council"]
    assert [(alert.time, alert.kind) for alert in alerts] == [(at(1), "majority"), (at(3), "majority_in_doubt")]
    assert "majority for Gold, with 4 seats held or projected and 4 needed" in alerts[0].text


def watch(**keys):
    return AlertSection(**keys).watch


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"when": "chance", "above": 85}, "Amber's chance of finishing first is 90%, above the mark of 85%"),
        ({"when": "lead", "below": -3, "candidate": "teal"}, "Teal's likely final lead is −4.0 points, below"),
        ({"when": "share", "above": 51, "races": "MAY*"}, "Amber's likely final share is 52.0%"),
        ({"when": "counted_lead", "above": 3}, "Amber's counted lead is +4.0 points"),
        ({"when": "counted", "above": 45}, "with about 50% counted, above the mark of 45%."),
        ({"when": "votes_left", "below": 12_000}, "about 10,000 votes are left, below the mark of 12,000"),
    ],
)
def test_a_users_own_rule_fires_once(keys, said):
    steps = hovering(duel(505, 495, lead=1, chance=0.6, remaining=15_000), duel())
    alerts = [alert for alert in told(*steps, watches=[watch(**keys)] * 2) if alert.kind == "watch"]
    assert [alert.time for alert in alerts] == [at(20)]
    assert said in alerts[0].text


def test_a_users_rule_waits_for_enough_of_the_count():
    assert texts("watch", (0, duel()), watches=[watch(when="chance", above=85, after=60)]) == []


def test_a_rule_that_cannot_fire_is_noted():
    rules = [watch(when="chance", above=85, **keys) for keys in ({}, {"races": "clerk"}, {"candidate": "Ambre"})]
    assert watched(rules, night(duel()))[1] == [
        "[[alerts]] number 2 cannot fire yet: it matches no contested race.",
        "[[alerts]] number 3 cannot fire yet: it matches no one candidate or party “Ambre” in its races.",
    ]


def test_a_new_leader_told_by_a_correction_is_not_told_again_when_the_pause_ends():
    steps = [(0, duel()), (1, duel(5200, 5600)), (2, corrected(5200, 4900)), (20, corrected(5200, 4900))]
    assert [kind for kind, _ in news(*steps)] == ["first_votes", "lead_change", "correction"]


def test_the_last_word_on_a_doubt_is_true_as_it_comes_and_goes():
    elm = flag(Fault.IMPOSSIBLE)
    raised, settled, again = texts("flagged_count", (0, duel(), elm), (15, duel()), (20, duel(), elm))
    assert "no count is in doubt any more" in settled
    assert again == raised
