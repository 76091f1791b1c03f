import re
from dataclasses import replace

import numpy as np
import pytest
from lxml import html

from forecaster.election.forecast import (
    BlocForecast,
    ChamberForecast,
    CountState,
    Flag,
    Grounds,
    LeadRange,
    PartyTotal,
    ScaledForecast,
    Sensitivity,
    UnitForecasts,
)
from forecaster.election.race import Bloc, Call, Rule
from forecaster.site.files import race_file
from tests.site.made_up import START, at, detail, drawn, duel, night, poll_average, race, row


def words(element):
    return " ".join(" ".join(element.itertext()).split()).replace(" .", ".").replace(" ,", ",")


def parsed(text):
    main = html.fromstring(text).find(".//main")
    for snippet in main.find_class("snippet"):
        snippet.drop_tree()
    assert not re.search(r"(?<![\d.])(0|100)(\.0)?%|\bnan\b|\bNone\b|surge|could not be drawn", words(main))
    return main


def page(forecast, **fields):
    return parsed(drawn(night(forecast), {forecast.race.id: detail(forecast, **fields)})[race_file(forecast.race.id)])


def lede(forecast, **fields):
    return words(page(forecast, **fields).find_class("lede")[0])


def board(*races, **fields):
    return parsed(drawn(night(*races, **fields))["index.html"])


def field(rule, thresholds=(None,) * 3, places=(None,) * 3, **rules):
    rows = row("Amber", 470, 47, 12, 1, projected=True), row("Teal", 350, 35, -12, 0), row("Rose", 180, 18, -29, 0)
    chances = zip(rows, thresholds, places, strict=True)
    rows = (each._replace(threshold_probability=over, place_probability=place) for each, over, place in chances)
    return race(*rows, rule=rule, **rules)


def test_the_first_sentence_gives_the_margin_its_range_and_the_votes_left():
    assert lede(duel(lead=2, chance=0.85, remaining=1_234_567)) == (
        "Amber is likely to finish first, about 2.0 points ahead of Teal (likely range: 1.0 behind to 5.0 ahead), "
        "with about 1.2 million votes left to count."
    )


@pytest.mark.parametrize(
    ("forecast", "opening"),
    [
        (duel(lead=0.3, chance=0.55), "It is too close to say who will finish first"),
        (duel(50, 40, lead=0.3, chance=0.55), "It is too early to say"),
        (duel(chance=1, projected=True, rule=Rule.PLURALITY), "The model projects that Amber will win,"),
        (duel(lead=-4, chance=0.02), "Teal is very likely to finish first"),
        (duel(remaining=0, chance=1), "The count looks complete, and Amber is 400 votes (4.0 points) ahead of Teal"),
        (duel(50, 50, lead=0, chance=0.5, remaining=0), "The count looks complete, and Amber and Teal are tied"),
        (duel(0, 0, lead=0, chance=0.5), "No votes have been counted, and there are no polls or past results"),
        (race(row("Amber", 90, 100, 100, 1)), "Amber is the only candidate listed."),
        (race(row("Other", 90, 100, 0, 0)), "No candidate has been named"),
    ],
)
def test_the_first_sentence_fits_the_state_of_the_race(forecast, opening):
    assert lede(forecast).startswith(opening)
    assert "Mayor" in words(board(forecast))


def test_before_any_votes_the_page_says_what_it_goes_by():
    opening = "No votes have been counted; going by the polls and past results, Amber is likely"
    assert lede(duel(0, 0), prior_sources=("polls", "baseline", "history")).startswith(opening)


def test_before_any_votes_an_unknown_turnout_is_not_called_none():
    assert "Not known yet" in words(page(duel(0, 0, remaining=0), prior_sources=("polls",)))


def test_a_count_is_not_complete_while_its_last_votes_could_turn_it():
    assert "complete" not in words(page(duel(500_010, 500_000, lead=0.001, chance=0.7, remaining=200)))


@pytest.mark.parametrize(
    ("forecast", "meaning"),
    [
        (field(Rule.UNKNOWN), "will finish first"),
        (field(Rule.TOP_TWO, places=(1, 0.9, 0.1)), "The first two advance; the best chances belong to Amber"),
        (field(Rule.PLURALITY, places=(1, 0.9, 0.1), seats=2), "The first two are elected"),
        (field(Rule.SUPERMAJORITY, (0, 0, 0), threshold=60), "the chance of that for Amber is less than 1%"),
        (field(Rule.PARTY_LIST, (1, 1, 0.4), threshold=18), "2 lists are all but sure to clear the 18% threshold"),
    ],
)
def test_finishing_first_is_not_called_winning(forecast, meaning):
    assert meaning in words(page(forecast))
    assert not re.search(r"\b(wins?|won|winn\w+)\b", words(page(forecast)) + words(board(forecast)), re.I)


def test_a_measure_that_leads_but_misses_its_supermajority_fails():
    yes = row("YES", 560, 56, 12, 1, projected=True, threshold_probability=0.03)
    measure = race(yes, row("NO", 440, 44, -12, 0, threshold_probability=0), rule=Rule.SUPERMAJORITY, threshold=60)
    assert lede(measure).startswith("The measure is very likely to fail: YES should end near 56.0%")
    assert "fails" in words(board(measure))


def test_twelve_lists_each_get_a_threshold_chance_and_blocs_their_totals():
    lists = [row(f"List {n}", 130 - n * 10, 15 - n, 1 - n, n == 0, threshold_probability=1 - n / 11) for n in range(12)]
    blocs = (BlocForecast("Coast", 29, 27, 31, 0.8), BlocForecast("Hills", 25, 23, 27, 0.2))
    shown = page(race(*lists, rule=Rule.PARTY_LIST, threshold=5, blocs=blocs, members=(Bloc("Coast", ("List 0",)),)))
    assert len(shown.find_class("ranges")[0].xpath("tbody/tr")) == 12
    assert "Coast List 0 29.0% 27.0% to 31.0% 80%" in words(shown)


@pytest.mark.parametrize(
    ("needed", "sentence"), [(52.0, "Teal needs about 52.0% of the votes left"), (140.0, "more than the estimate")]
)
def test_what_the_trailing_candidate_needs(needed, sentence):
    forecast = race(row("Amber", 52, 52, 4, 0.9), row("Teal", 48, 48, -4, 0.1, needed_share=needed))
    assert sentence in words(page(forecast))


def test_uncounted_votes_are_listed_largest_first_and_the_small_ones_summed():
    ids = np.array([f"Ward {n}" for n in range(100)], object)
    modes = np.array(["mail", "election_day"] * 50, object)
    units = UnitForecasts(ids, ids, modes, np.tile([30, 10], (100, 1)), np.arange(100.0), np.tile([40, 60.0], (100, 1)))
    by_mode, by_place = (table.xpath("tbody/tr") for table in page(duel(), units=units).find_class("piles"))
    assert words(by_mode[0]) == "Election day Amber +50.0 2,500 Teal +20"
    assert words(by_place[0]) == "Ward 99 Election day Amber +50.0 99 Teal +20"
    assert len(by_place) == 13
    assert words(by_place[-1]).startswith("87 smaller ones")


@pytest.mark.parametrize(("lead", "verdict"), [(7.0, "lies inside"), (9.0, "lies outside")])
def test_the_count_alone_is_held_against_the_polls_range(lead, verdict):
    shown = words(page(duel(), polls=poll_average(), count_alone=LeadRange(lead, lead - 2, lead + 2)))
    assert "3 polls pointed to Amber +3.0" in shown
    assert verdict in shown


def test_the_scale_at_which_the_favourite_changes_is_named():
    scaled = tuple(ScaledForecast(scale, LeadRange(4, 1, 7), 0.9) for scale in (0.5, 1, 2))
    shown = words(page(duel(), prior_width=Sensitivity(scaled, 0.43), poll_discount=Sensitivity(scaled, None)))
    assert "The favorite changes to Teal at about ×0.43" in shown
    assert "Amber stays the favorite" in shown


def test_recount_and_tie_show_only_where_they_matter():
    assert "How close" not in words(page(duel(recount=0.001), tie_probability=1e-7))
    shown = words(page(duel(recount=0.3), tie_probability=1 / 3031))
    assert "a recount may follow, is 30%" in shown
    assert "exact tie is about 1 in 3,000" in shown


def test_flags_and_notes_are_shown():
    shown = words(page(duel(), flags=(Flag("7", "mail", START, "It doubled.", True),), notes=("Ward 07 is unknown.",)))
    assert "7, mail, since May 1, 8:00 PM UTC. It doubled. It is left out" in shown
    assert "Ward 07 is unknown." in shown


def test_a_wall_puts_undecided_and_closest_first():
    races = (
        race(row("Amber", 9, 100, 100, 1), id="alone"),
        duel(id="done", chance=1, projected=True),
        duel(0, 0, id="later"),
        field(Rule.MAJORITY, (0.2, 0, 0), (1, 1, 0), id="runoff"),
        duel(id="likely"),
        duel(id="close", lead=0.2, chance=0.52),
    )
    unfeatured = [replace(each, race=replace(each.race, featured=False)) for each in races]
    shown = parsed(drawn(night(*unfeatured))["wall.html"])
    assert shown.xpath(".//*[@data-key]//a/text()") == ["Close", "Runoff", "Likely", "Later", "Done"]


def test_a_board_with_no_races_says_so():
    assert "no races to show yet" in words(board())


def test_a_chambers_total_has_its_range_its_chart_and_the_chance_of_a_majority():
    chances = np.array([0, 0.1, 0.2, 0.4, 0.3, 0])
    parties = PartyTotal("Teal Party", chances, 3, 1, 4, 0.7), PartyTotal("Rose Party", chances[::-1], 2, 1, 4, 0.3)
    shown = board(duel(), chambers=(ChamberForecast("Council", 5, 0, parties),))
    assert "Teal Party 3 seats, likely 1 to 4 Chance of a majority: 70%" in words(shown)
    assert len(shown.find_class("chart")) == 2


@pytest.mark.parametrize(("status", "unofficial"), [("", True), ("complete", True), ("certified", False)])
def test_a_count_is_unofficial_until_certified(status, unofficial):
    files = drawn(night(replace(duel(remaining=0, chance=1, projected=True), count=CountState(status))))
    for name in ("index.html", race_file("mayor"), f"embed-{race_file('mayor')}"):
        shown = words(parsed(files[name])).lower()
        assert ("unofficial" in shown, "certified" in shown) == (unofficial, not unofficial)
    assert ("\nCertified" in files["results.txt"]) is not unofficial


@pytest.mark.parametrize("remaining", [0, 10_000])
@pytest.mark.parametrize("rule", [Rule.PLURALITY, Rule.MAJORITY])
def test_a_slice_is_only_about_its_county(rule, remaining):
    forecast = duel(chance=1, rule=rule, slice_of="Elm County", recount=0.6, remaining=remaining)
    assert "in this county" in lede(forecast)
    for shown in (words(page(forecast)), words(board(forecast))):
        assert "Elm County only" in shown
        assert not re.search(r"\b(wins?|won|runoff|recount|projects)\b", shown, re.I)


def test_a_call_is_told_apart_from_a_projection_and_a_doubted_call_stays_undecided():
    agreed = duel(id="agreed", chance=1, projected=True, calls=(Call("Amber", "Wire"),))
    shown = board(agreed, duel(id="doubted", calls=(Call("Teal", "Wire"),)))
    decided, undecided = (shown.xpath(f".//tr[@data-is='{state}']")[0] for state in ("decided", "undecided"))
    assert [words(mark) for mark in decided.find_class("call")] == ["Wire calls: Amber"]
    assert [words(mark) for mark in decided.find_class("projection")] == ["Model projects: Amber first"]
    assert "Doubted Wire calls: Teal Likely: Amber first" in words(undecided)


def test_an_incumbent_is_marked():
    assert "Teal incumbent" in words(page(duel(incumbents=("Teal",))))


def test_the_board_lists_the_polls_that_close_next():
    races = [duel(0, 0, id=f"seat {n}", polls_close=at(60 * (n // 2))) for n in range(10)]
    closings = board(*races, minutes=30).find_class("closings")[0]
    assert [words(line) for line in closings] == [
        "May 1, 9:00 PM UTC Seat 2 and Seat 3",
        "May 1, 10:00 PM UTC Seat 4 and Seat 5",
        "May 1, 11:00 PM UTC Seat 6 and Seat 7",
    ]


def test_a_feeds_complete_is_not_passed_on_while_votes_could_turn_the_race():
    assert "complete" not in drawn(night(replace(duel(), count=CountState("complete"))))["results.txt"]
    assert "Votes left to count" in words(page(replace(duel(), count=CountState("complete"))))


@pytest.mark.parametrize(
    ("undescribed", "prior_weight", "is_told"), [(0.99, 0, False), (0.9, 0, True), (0.99, 0.8, True)]
)
def test_a_few_first_votes_with_nothing_to_set_them_against_get_no_odds(undescribed, prior_weight, is_told):
    forecast = replace(duel(lead=40, chance=0.99), grounds=Grounds(undescribed=undescribed, prior_weight=prior_weight))
    for shown in (words(page(forecast)), words(board(forecast))):
        assert ("very likely" in shown, "Too early to say" in shown) == (is_told, not is_told)
        assert "5,200" in shown
