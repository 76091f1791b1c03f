from dataclasses import replace

import pytest

from forecaster.election.alert import Disagreement, FeedHealth, Rank
from forecaster.election.race import Rule
from tests.desk.telling import news, told
from tests.site.made_up import at, duel, race, row


def feed_news(*steps, forecast=None):
    alerts = told(*((minutes, forecast or duel(), feed) for minutes, feed in steps))
    return [(alert.kind, alert.time) for alert in alerts if alert.subject == "county"]


def health(good=0, change=0, failures=0):
    return FeedHealth("county", at(good), at(change), failures, "It answered 503." if failures else "")


PROJECTED = duel(chance=0.999, projected=True)


def test_first_votes_are_told_once():
    alerts = told((0, duel(0, 0)), (1, duel(60, 40)), (2, duel(600, 400)))
    assert [(alert.kind, alert.time) for alert in alerts] == [("first_votes", at(1))]
    assert alerts[0].text == (
        "Mayor: the first votes are in, and Amber leads by 20 votes (20.0 points), with less than 1% counted."
    )


def test_uncontested_races_never_alert():
    alone = race(row("Amber", 900, 99, 99, 1, projected=True), row("Other", 9, 1, -99, 0))
    two_for_two = duel(projected=True, seats=2, rule=Rule.PLURALITY)
    assert told((0, alone), (1, two_for_two)) == []


def test_a_lead_change_says_when_the_forecast_disagrees():
    change = told((0, duel()), (1, duel(5200, 5600)))[-1]
    assert (change.kind, change.candidate) == ("lead_change", "Teal")
    assert change.text.endswith("The forecast favors Amber (90% chance).")


def test_a_lead_that_wobbles_by_a_few_votes_is_no_news():
    steps = [(minutes * 20, duel(5000 + minutes % 2 * 10, 5005)) for minutes in range(30)]
    assert news(*steps) == [("first_votes", "Teal")]


def test_a_lead_that_swings_widely_falls_silent_on_a_true_word_and_ends_right():
    swings = [(minute, duel(5000, 6000) if minute % 2 else duel(6000, 5000)) for minute in range(9)]
    assert news(*swings, (12, duel(6000, 5000))) == [
        ("first_votes", "Amber"),
        ("lead_change", "Teal"),
        ("lead_change", "Amber"),  # a change straight back
        ("lead_change", "Amber"),  # taken back, in words that stay true
        ("lead_change", "Amber"),
    ]


def test_one_vote_changes_the_lead_at_the_end_of_the_count():
    assert news((0, duel()), (1, duel(9000, 9001, remaining=0)))[-1] == ("lead_change", "Teal")


def test_a_lead_change_among_the_first_scraps_is_no_news():
    assert news((0, duel(10, 5)), (1, duel(10, 50))) == [("first_votes", "Amber")]


def test_a_race_that_hovers_at_the_bar_is_projected_once():
    steps = [(minute * 20, PROJECTED if minute % 2 else duel(chance=0.99)) for minute in range(9)]
    assert news(*steps)[1:] == [("projection", "Amber")]


@pytest.mark.parametrize(
    ("later", "reason"),
    [
        (duel(chance=0.7), "is now 70%"),
        (duel(lead=0.2, chance=0.999), "recount limit"),
        (duel(0, 0, chance=0.999), "withdrawn"),
        (race(row("Rose", 9, 60, 20, 0.9), row("Teal", 5, 40, -20, 0.1)), "no longer in the count"),
    ],
)
def test_a_projection_in_doubt_is_retracted_at_once(later, reason):
    retractions = [alert for alert in told((0, PROJECTED), (0.1, later), (5, later)) if alert.kind == "retraction"]
    assert [(alert.time, alert.candidate) for alert in retractions] == [(at(0.1), "Amber")]
    assert reason in retractions[0].text


def test_a_retracted_projection_is_not_made_again_at_once():
    alerts = told((0, PROJECTED), (1, duel(chance=0.6)), (2, PROJECTED), (3, duel(chance=0.6)), (11, PROJECTED))
    assert [alert.time for alert in alerts] == [at(0), at(1), at(11)]
    assert "again projects" in alerts[-1].text


def test_projecting_the_rival_first_retracts_the_old_projection():
    reversal = duel(lead=-4, chance=0.001, projected=True)
    assert news((0, PROJECTED), (1, reversal))[1:] == [("retraction", "Amber"), ("projection", "Teal")]


@pytest.mark.parametrize("rule", [Rule.UNKNOWN, Rule.PLURALITY])
def test_first_place_is_projected_as_a_win_only_under_plurality(rule):
    projection = told((0, replace(PROJECTED, race=replace(PROJECTED.race, rule=rule))))[-1]
    assert (" win" in projection.text) == (rule is Rule.PLURALITY)
    assert projection.text.startswith("Mayor: on the first votes, the model projects")


def test_a_feed_fails_and_recovers_once_each():
    steps = [(1, health(failures=1)), (2, health(failures=2)), (3, health(failures=3)), (4, health(4)), (5, health(5))]
    assert feed_news(*steps) == [("feed_failing", at(2)), ("feed_recovered", at(4))]


def test_a_feed_that_has_never_worked_is_told_at_its_first_failure():
    assert feed_news((0, FeedHealth("county", failures=1))) == [("feed_failing", at(0))]


def test_a_restart_that_forgets_failures_is_no_recovery():
    assert feed_news((2, health(failures=2)), (3, health()), (4, FeedHealth("county"))) == [("feed_failing", at(2))]


def test_a_feed_that_comes_and_goes_does_not_flap():
    steps = [(step / 10, health(step / 10, failures=step % 3)) for step in range(60)]
    assert [kind for kind, _ in feed_news(*steps)] == ["feed_failing", "feed_recovered"]


def test_each_silence_must_be_longer_than_the_last():
    steps = [(minute, health(minute, change=0 if minute < 20 else 20)) for minute in range(70)]
    assert feed_news(*steps) == [("feed_silent", at(15)), ("feed_recovered", at(20)), ("feed_silent", at(50))]


@pytest.mark.parametrize(
    "forecast", [duel(0, 0, polls_close=None), duel(0, 0, polls_close=at(50)), duel(remaining=0), PROJECTED]
)
def test_silence_is_no_news_when_no_counts_are_awaited(forecast):
    assert feed_news((60, health(60)), forecast=forecast) == []


def test_a_feed_named_like_a_race_keeps_its_own_history():
    steps = [(minute, duel(id="county"), health(failures=2)) for minute in (1, 2)]
    assert [kind for kind, _ in news(*steps)] == ["first_votes", "feed_failing"]


def test_feeds_that_disagree_are_told_once_a_race_and_many_races_go_in_one_alert():
    def disputing(*races):
        return replace(health(), disagreements=tuple(Disagreement(each, "state", "It has 5 more.") for each in races))

    steps = [(0, ["mayor"]), (1, []), (2, ["mayor", "clerk"]), (11, ["mayor", "clerk", "judge"]), (14, ["judge"])]
    alerts = told(
        *((minutes, duel(), duel(id="clerk"), duel(id="judge"), disputing(*races)) for minutes, races in steps)
    )
    assert [(alert.time, alert.text.split(".")[0]) for alert in alerts if alert.subject == "county"] == [
        (at(0), "The feeds “state” and “county” disagree on Mayor"),
        (at(11), "The feeds “state” and “county” disagree on Clerk and 1 other race"),
    ]


@pytest.mark.parametrize("unseen", [duel(0, 0), duel(polls_close=at(30)), duel(id="clerk")])
def test_a_dispute_waits_until_readers_may_see_the_races_votes(unseen):
    feed = replace(health(), disagreements=(Disagreement("mayor", "state", "Amber has 6,000 votes."),))
    alerts = told((0, unseen, feed), (31, duel(), feed))
    assert [alert.time for alert in alerts if alert.kind == "feeds_disagree"] == [at(31)]


def test_a_dispute_does_not_hide_a_feeds_recovery():
    dispute = (Disagreement("mayor", "state", ""),)
    steps = [(0, health(failures=2)), (1, replace(health(failures=3), disagreements=dispute)), (2, health(2))]
    assert [kind for kind, _ in feed_news(*steps)] == ["feed_failing", "feeds_disagree", "feed_recovered"]


def test_an_early_lead_change_in_a_race_that_is_not_in_doubt_is_no_news():
    safe = {"chance": 0.99, "remaining": 90_000}
    assert news((0, duel(**safe)), (20, duel(5200, 6000, **safe)), (40, duel(9000, 6000, **safe)))[1:] == []


def test_a_lead_change_ranks_higher_the_later_it_comes():
    ranks = [told((0, duel()), (1, duel(5200, 5600, remaining=left)))[-1].rank for left in (90_000, 9000, 900)]
    assert ranks == [Rank.ROUTINE, Rank.NEWS, Rank.URGENT]
