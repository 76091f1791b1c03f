"""Backups, sums and slices."""

import pytest

from forecaster.election.race import Call
from tests.feeds.replies import ap_race, ap_reply, ap_unit, clarity_contest, clarity_xml
from tests.pipeline.newsdesk import CLOSED, Newsdesk, checked_export, feed, table

TWO = feed("one") + feed("two")
SUM = '[[races]]\nmatch = "mayor"\nsum = ["one", "two"]\n'
WIRE_AND_STATE = (
    feed("wire", "ap-api")
    + feed("state", "clarity")
    + '[[races]]\nmatch = ["7", "Governor of the State"]\nid = "gov"\n'
)
BASELINE = "race,unit,party,votes\ngov,101,dem,900\ngov,101,rep,700\ngov,102,dem,500\ngov,102,rep,900\n"


@pytest.fixture
def desk(tmp_path):
    made = Newsdesk(tmp_path)
    yield made
    made.database.close()


def wire(elm, oak, marks=()):
    total = [elm[0] + oak[0], elm[1] + oak[1]]
    units = ap_unit(elm, "101", reportingunitName="Elm"), ap_unit(oak, "102", reportingunitName="Oak")
    return ap_reply(ap_race("7", ap_unit(total, marks=marks), *units))


def state(elm, oak):
    votes, names = {"Election Day": {"Elm County": elm, "Oak County": oak}}, ("Pat Amber (I) (Dem)", "Sam Teal (Rep)")
    return clarity_xml(clarity_contest(votes, names=names, text="Governor of the State"))


def county(name, votes, text="Sheriff"):
    return clarity_xml(clarity_contest({"Election Day": {"01": votes}}, kind="Precinct", text=text), region=name)


def test_a_race_stands_on_the_first_feed_in_the_config_and_is_never_added(desk):
    desk.start(TWO)
    desk.send("two", table(b=(500, 400)))
    desk.send("one", table(a=(100, 90)))
    assert desk.shown() == {"mayor": {"Amber": 100, "Teal": 90}}
    checked_export(desk.folder)


def test_a_silent_wire_gives_way_to_the_state_and_comes_back_once_it_has_caught_up(desk):
    desk.start(WIRE_AND_STATE, baseline=BASELINE)
    desk.send("wire", wire((100, 90), (0, 0), marks="X"))
    desk.send("state", state((300, 250), (100, 150)))
    desk.wait(290)
    assert desk.shown() == {"gov": {"Amber": 100, "Teal": 90}}
    desk.wait(20)
    assert desk.shown() == {"gov": {"Amber": 400, "Teal": 400}}
    assert desk.election.units["gov"].id.tolist() == ["", "101", "102"]
    assert desk.election.race("gov").calls == (Call("Amber", "AP"),)
    desk.start()
    desk.send("wire", wire((200, 170), (50, 80)))
    assert desk.shown() == {"gov": {"Amber": 400, "Teal": 400}}
    desk.send("wire", wire((310, 260), (100, 150)))
    assert desk.shown() == {"gov": {"Amber": 410, "Teal": 410}}
    assert not desk.alerts("correction")
    checked_export(desk.folder)


def test_the_first_batch_of_the_night_does_not_move_a_race(desk):
    desk.start(TWO)
    desk.send("one", table(a=(0, 0)))
    desk.send("two", table(a=(0, 0)))
    desk.send("two", table(a=(100, 90)), after=7200)
    assert desk.shown()["mayor"]["Amber"] == 0


@pytest.mark.parametrize(("backup", "stands"), [((200, 180), 200), ((50, 45), 100)])
def test_a_failing_feed_gives_way_at_once_but_only_to_more_votes(desk, backup, stands):
    desk.start(TWO)
    desk.send("one", table(a=(100, 90)))
    desk.send("two", table(b=backup))
    desk.fail("one")
    assert desk.shown()["mayor"]["Amber"] == stands
    checked_export(desk.folder)


def test_a_backup_that_first_answers_while_the_feed_is_failing_takes_over(desk):
    desk.start(TWO)
    desk.send("one", table(a=(100, 90)))
    desk.fail("one")
    desk.send("two", table(names=("AMBER", "TEAL"), b=(200, 180)))
    assert desk.shown() == {"mayor": {"Amber": 200, "Teal": 180}}
    checked_export(desk.folder)


def test_a_preferred_feed_that_turns_up_late_waits_until_it_has_caught_up(desk):
    desk.start(TWO)
    desk.send("two", table(b=(500, 400)))
    desk.send("one", table(a=(100, 80)), after=600)
    assert desk.shown()["mayor"]["Amber"] == 500
    desk.send("one", table(a=(510, 410)))
    assert desk.shown()["mayor"]["Amber"] == 510
    checked_export(desk.folder)


def test_rehearsal_votes_are_no_reason_to_move(desk):
    desk.start(TWO)
    desk.send("one", table(a=(100, 90)))
    desk.send("two", b"race,candidate,votes,test\nmayor,Amber,900,true\nmayor,Teal,800,true\n")
    desk.fail("one")
    assert desk.shown()["mayor"]["Amber"] == 100


@pytest.mark.parametrize("wrong", [(4010, 6000), (60_000, 4000)], ids=["swapped", "a digit added"])
def test_a_backup_that_contradicts_the_count_is_told_of_once_and_not_trusted(desk, wrong):
    desk.start(TWO)
    desk.send("one", table(a=(6000, 4000)))
    desk.send("two", table(b=wrong))
    (alert,) = desk.alerts("feeds_disagree")
    assert "“one”" in alert
    desk.wait(3600)
    assert (desk.shown()["mayor"]["Amber"], len(desk.alerts("feeds_disagree"))) == (6000, 1)


def test_a_feed_that_is_only_behind_disagrees_once_both_have_stopped(desk):
    desk.start(TWO)
    desk.send("one", table(a=(6000, 4000)))
    desk.send("two", table(b=(5000, 3500)))
    assert not desk.alerts("feeds_disagree")
    desk.wait(400)
    assert len(desk.alerts("feeds_disagree")) == 1


def test_one_id_with_other_candidates_is_another_race(desk):
    desk.start(TWO)
    desk.send("one", table(a=(100, 90)))
    desk.send("two", table(names=("Plum", "Slate"), a=(500, 400)))
    assert desk.shown() == {"mayor": {"Amber": 100, "Teal": 90}, "mayor-two": {"Plum": 500, "Slate": 400}}
    desk.start(TWO + '[aliases]\nPlum = "Amber"\nSlate = "Teal"\n')
    assert desk.shown() == {"mayor": {"Amber": 100, "Teal": 90}}


def test_a_sum_keeps_each_countys_units_and_loose_votes_and_is_a_slice_until_all_are_in(desk):
    desk.start(TWO + SUM)
    desk.send("one", table(p1=(100, 90), p2=(10, 20), total=(115, 110)))
    assert desk.election.race("mayor").slice_of == "one"
    desk.send("two", table(names=("AMBER", "Teal (Rep)"), p1=(1000, 2000)))
    desk.send("two", table(names=("AMBER", "Teal (Rep)"), p1=(1100, 2100)))
    assert desk.shown() == {"mayor": {"Amber": 1215, "Teal": 2210}}
    assert not desk.election.race("mayor").slice_of
    checked_export(desk.folder)


def test_a_county_that_gives_only_totals_is_one_unit_of_a_sum(desk):
    desk.start(TWO + SUM)
    desk.send("one", table(total=(100, 90)))
    desk.send("two", table(total=(10, 30)))
    desk.send("one", table(total=(200, 95)))
    assert desk.shown() == {"mayor": {"Amber": 210, "Teal": 125}}
    checked_export(desk.folder)


def test_two_counties_races_of_one_name_stay_apart_until_they_are_summed(desk):
    feeds = feed("one", "clarity") + feed("two", "clarity")
    desk.start(feeds)
    desk.send("one", county("Elm", (100, 90)))
    desk.send("two", county("Oak", (10, 30)))
    assert {race: votes["Amber"] for race, votes in desk.shown().items()} == {"Sheriff-Elm": 100, "Sheriff-Oak": 10}
    desk.start(feeds + SUM.replace("mayor", "sheriff") + "whole = true\n")
    assert desk.shown() == {"Sheriff": {"Amber": 110, "Teal": 120}}
    assert not checked_export(desk.folder).race("Sheriff").slice_of


def test_two_races_of_one_name_are_not_joined_by_a_write_in_line(desk):
    desk.start(TWO)
    desk.send("one", table(names=("Amber", "Write-in"), a=(100, 2)))
    desk.send("two", table(names=("Rose", "Write-in"), a=(300, 6)))
    assert desk.shown() == {"mayor": {"Amber": 100, "Write-in": 2}, "mayor-two": {"Rose": 300, "Write-in": 6}}


def test_a_slice_is_never_the_backup_of_the_whole_race(desk):
    desk.start(feed("county", more='county = "Elm"') + feed("state"))
    desk.send("state", table(a=(100, 90)))
    desk.send("county", table(a=(500, 400)))
    desk.fail("state")
    assert {race: votes["Amber"] for race, votes in desk.shown().items()} == {"mayor": 100, "mayor-Elm": 500}


def test_a_slice_is_projected_only_once_it_is_marked_whole(desk):
    rows = "".join(f"mayor,{name},{votes},complete\n" for name, votes in (("Amber", 9000), ("Teal", 1000)))
    desk.start(feed("one", more='county = "Elm"') + CLOSED)
    desk.send("one", f"race,candidate,votes,status\n{rows}".encode())
    assert desk.shown("projected")["mayor"]["Amber"] == 0
    desk.start(feed("one", more='county = "Elm"') + '[[races]]\nmatch = "may*"\nwhole = true\n' + CLOSED)
    assert desk.shown("projected")["mayor"]["Amber"] == 1
    checked_export(desk.folder)


def test_the_wait_for_a_lagging_feed_starts_at_the_first_votes_that_it_missed_and_few_times_are_kept(desk):
    desk.start(TWO)
    for votes in range(100, 110):
        desk.send("one", table(a=(votes, 90)))
        desk.send("two", table(a=(votes, 90)), after=1)
    desk.send("one", table(a=(110, 90)), after=200)
    for step in range(1, 31):
        desk.send("two", table(a=(110 + 50 * step, 90 + 45 * step)))
        assert desk.shown()["mayor"]["Amber"] == 110
    desk.wait(10)
    assert desk.shown()["mayor"]["Amber"] == 1610
    router = desk.worker.pipeline.follower.router
    subtotals = [part for source in router.plan.sources["mayor"] for part in router.subtotals("mayor", source)]
    assert 0 < max(len(subtotal.moves) for subtotal in subtotals) <= 3
