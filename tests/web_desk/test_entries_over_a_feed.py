"""A phoned-in place changes that place's votes, and nothing else that the official feed says."""

import json

import pytest

from forecaster.editors.phoned import Reporter
from forecaster.election.decision import Act, Decision
from forecaster.election.entries import REPORTERS, REPORTERS_FORMAT, PlaceCount
from forecaster.feeds.reading import Reply
from forecaster.ingest.arrivals import Arrival
from forecaster.ingest.reparse import reparse_night
from forecaster.store.database import Database
from forecaster.store.decisions import add_decisions
from forecaster.store.metadata import add_moves
from forecaster.text import format_time
from tests.pipeline.newsdesk import CLOSED, checked_export, feed
from tests.web_desk.test_second_thoughts import Desk

RULES = CLOSED + 'rule = "plurality"\n'
PAIR = ("Amber", "Teal")
NONE = (0, 0)


def sheet(more="", race="Mayor", names=PAIR, **units):
    """A unit has each candidate's votes, and then its cells under `more`. `total` is the whole race."""
    rows = (
        ",".join(map(str, (race, "" if unit == "total" else unit, name, votes, *cells[len(names) :])))
        for unit, cells in units.items()
        for name, votes in zip(names, cells, strict=False)
    )
    return "\n".join([f"race,unit,candidate,votes{more and ','}{more}", *rows, ""]).encode()


class PhoneDesk(Desk):
    def phone(self, place, votes, race="Mayor", names=PAIR, progress=("", ""), is_final=False):
        """Enters a place, and waits out the official feed's patience."""
        self.do("enter", race, place, dict(zip(names, map(str, votes), strict=True)), progress, is_final)
        self.wait(400)

    def votes(self, race="Mayor"):
        return tuple(votes for _, votes in sorted(self.shown()[race].items()))

    def of_leader(self, column):
        return self.shown(column)["Mayor"]["Amber"]

    def last(self, place):
        return Reporter(self.folder / "election.toml", "Ed", "").sheet("Mayor").last(place).votes

    @property
    def on_reporters(self):
        return "Mayor" in self.worker.pipeline.follower.fallbacks


@pytest.fixture
def desk(tmp_path):
    desk = PhoneDesk(tmp_path)
    desk.start(feed("county", "flat") + feed("state") + RULES)
    return desk


def test_an_entry_keeps_the_expected_vote(desk):
    more, counted = "expected_votes,precincts_reporting,precincts_total", {"A": (3100, 2200), "B": (2900, 2150)}
    counted = {unit: (*votes, 25000, 4, 4) for unit, votes in counted.items()}
    desk.send("county", sheet(more, **counted, C=(0, 0, 25000, 0, 4)))
    desk.phone("C", (3150, 2180), progress=("4", "4"))
    assert desk.votes() == (9150, 6530) and not desk.of_leader("projected")
    phoned = desk.of_leader("remaining")
    desk.send("county", sheet(more, **counted, C=(3150, 2180, 25000, 4, 4)))
    assert not desk.on_reporters
    assert phoned == pytest.approx(desk.of_leader("remaining"), rel=0.01) == pytest.approx(75000 - 15680, rel=0.1)
    checked_export(desk.folder)


def test_an_entry_does_not_make_a_partial_list_of_places_whole(desk):
    more, first = "precincts_reporting,precincts_total", {"A": (3100, 2200, 4, 4)}
    desk.send("state", sheet(more, **first))
    desk.send("state", sheet(more, **first, B=(2900, 2150, 4, 4), C=(1400, 1050, 2, 4)))
    desk.phone("C", (2800, 2100), progress=("4", "4"))
    assert desk.votes() == (8800, 6450) and not desk.of_leader("projected")
    phoned = desk.of_leader("remaining")
    desk.send("state", sheet(more, **first, B=(2900, 2150, 4, 4), C=(2800, 2100, 4, 4)))
    assert phoned == pytest.approx(desk.of_leader("remaining"), rel=0.01)


def test_modes_pass_through_and_their_sum_takes_a_place_back(desk):
    def modes(a_mail, b_day):
        cells = {"A,election_day": (500, 400), "A,mail": a_mail, "B,election_day": b_day, "B,mail": NONE}
        return sheet(**cells, **{"C,election_day": NONE, "C,mail": NONE}).replace(b"unit", b"unit,mode")

    desk.send("state", modes(NONE, NONE))
    desk.phone("B", (520, 410))
    desk.phone("C", (300, 280))
    desk.send("state", modes((100, 200), NONE))
    assert desk.votes() == (1420, 1290)
    assert desk.worker.pipeline.follower.engine.screen.figures_of("Mayor", "Teal")["A", "mail"] == 200
    desk.send("state", modes((100, 200), (510, 400)))
    assert desk.on_reporters and desk.votes() == (1410, 1280)
    checked_export(desk.folder)


def test_a_place_goes_back_only_to_a_later_official_count_and_a_correction_or_undo_takes_effect(desk):
    desk.send("county", sheet(A=(475, 380), B=NONE, C=NONE))
    desk.phone("A", (500, 400))
    desk.phone("B", (300, 200))
    desk.phone("B", (350, 260))
    assert desk.votes() == (850, 660)
    desk.phone("B", (300, 200))
    assert desk.votes() == (800, 600)
    desk.send("county", sheet(A=(490, 395), B=NONE, C=NONE))
    assert desk.votes() == (790, 595) and desk.last("A") == {"Amber": 490, "Teal": 395}
    desk.phone("C", (100, 90))
    reporter = Reporter(desk.folder / "election.toml", "Ed", "")
    desk.do("undo", "Mayor", format_time(reporter._stored()[-1].made))
    assert desk.votes() == (790, 595)
    desk.start()
    assert desk.votes() == (790, 595)
    checked_export(desk.folder)


@pytest.mark.parametrize("total", [(930, 860), (850, 600)], ids=["all of it", "some of it"])
def test_a_place_that_the_total_may_already_hold_is_not_added_to_it(desk, total):
    desk.send("state", sheet(total=total, A=(510, 290), B=(300, 270), C=NONE))
    desk.phone("C", (120, 300))
    assert desk.votes() == total


def test_an_unreadable_official_figure_keeps_its_last_count(desk):
    desk.send("county", sheet(A=(310, 290), B=(300, 270), C=NONE, D=NONE))
    desk.phone("C", (320, 300))
    desk.send("county", sheet(A=("#REF!", 290), B=(300, 270), C=NONE, D=NONE))
    assert desk.on_reporters and desk.votes() == (930, 860) and "in doubt" in desk.text("results.txt")


def test_an_official_extra_digit_stays_held(desk):
    for teal in (290, 2900):
        desk.send("county", sheet(A=(410, teal), B=(400, 270), C=NONE, D=NONE))
    desk.phone("C", (420, 300))
    assert desk.votes() == (1230, 860)


def test_entries_follow_a_respelling(desk):
    def spelt(name):
        counted = {"A": (310, 290, "final"), "B": (295, 280, "final"), "C": (0, 0, "")}
        return sheet("status", names=(name, "Teal"), **counted)

    desk.send("county", spelt("Ambre"))
    desk.phone("C", (320, 300), names=("Ambre", "Teal"), is_final=True)
    desk.send("county", spelt("Amber"))
    assert desk.votes() == (925, 870) and desk.of_leader("remaining") == 0
    assert desk.last("C") == {"Amber": 320, "Teal": 300}
    checked_export(desk.folder)


def test_a_place_with_a_name_that_the_feed_has_lost_is_held_whole_until_it_is_entered_again(desk):
    before, after = ("Amber", "Gray", "Teal"), ("Amber", "Plum", "Rose")
    desk.send("county", sheet(names=before, A=(310, 100, 290), B=(0, 0, 0), C=(0, 0, 0)))
    desk.phone("B", (320, 90, 300), names=before)
    desk.send("county", sheet(names=after, A=(310, 100, 290), B=(0, 0, 0), C=(0, 0, 0)))
    assert desk.votes() == (310, 100, 290) and desk.last("B") == dict.fromkeys(after, 0)
    assert any("'Gray' in race 'Mayor' are held" in note for note in desk.election.notes)
    desk.phone("B", (320, 90, 300), names=after)
    assert desk.votes() == (630, 190, 590) and not any("are held" in note for note in desk.election.notes)


def test_a_place_that_the_feed_renames_is_not_counted_twice(desk):
    desk.send("county", sheet(A=(310, 290), Hill=(100, 90), C=NONE))
    desk.phone("Hill", (320, 300))
    for votes in ((100, 90), (320, 300)):
        desk.send("county", sheet(A=(310, 290), Summit=votes, C=NONE))
    assert desk.votes() == (630, 590)


def test_two_counties_races_of_one_name_each_keep_their_entries(desk):
    desk.start(feed("elm", more='county = "Elm"') + feed("oak", more='county = "Oak"') + RULES)
    desk.send("elm", sheet(race="Sheriff", A=(310, 220), B=NONE))
    desk.send("oak", sheet(race="Sheriff", names=("Rose", "Sage"), A=(310, 220), B=NONE))
    desk.phone("B", (100, 400), "Sheriff-Elm")
    desk.phone("B", (150, 350), "Sheriff-Oak", ("Rose", "Sage"))
    assert (desk.votes("Sheriff-Elm"), desk.votes("Sheriff-Oak")) == ((410, 620), (460, 570))


def test_entries_stay_on_their_feed_when_a_preferred_one_turns_up_and_an_editor_hides_a_candidate(desk):
    names = ("Amber", "Gray", "Teal")
    desk.send("state", sheet(names=names, A=(310, 20, 290), B=(0, 0, 0), C=(0, 0, 0)))
    desk.phone("B", (320, 30, 300), names=names)
    desk.send("county", sheet(names=names, A=(100, 5, 90), B=(0, 0, 0), C=(0, 0, 0)))
    desk.phone("C", (100, 10, 110), names=names)
    desk.do("rename", "Mayor", "Gray", "Other")
    assert desk.shown() == {"Mayor": {"Amber": 730, "Teal": 700, "Other": 60}}
    desk.send("county", sheet(names=names, A=(310, 20, 290), B=(330, 30, 310), C=(100, 10, 110)))
    assert not desk.on_reporters and desk.shown() == {"Mayor": {"Amber": 740, "Teal": 710, "Other": 60}}
    checked_export(desk.folder)


def test_a_section_for_one_feed_holds_for_its_entries(desk):
    section = '[[races]]\nfeed = "county"\nmatch = "C12"\nid = "Mayor"\nwhole = true\n'
    desk.start(feed("county", more='county = "Elm"') + RULES + section)
    desk.send("county", sheet(race="C12", A=(310, 220), B=NONE))
    desk.phone("B", (100, 400))
    assert desk.shown() == {"Mayor": {"Amber": 410, "Teal": 620}} and not desk.election.race("Mayor").slice_of


def test_a_set_up_races_entries_are_laid_over_a_feed_that_lists_it_later(desk):
    desk.set_up("Mayor", "Hill\nDale\nFord\nGap")
    desk.phone("Hill", (900, 500))
    desk.phone("Dale", (600, 520))
    desk.send("county", sheet(HILL=NONE, DALE=NONE, FORD=NONE, GAP=(50, 40)))
    assert desk.votes() == (1550, 1060) and desk.last("HILL") == {"Amber": 900, "Teal": 500}
    desk.phone("FORD", (200, 310))
    desk.phone("DALE", (610, 530))
    assert desk.votes() == (1760, 1380)
    checked_export(desk.folder)


def test_a_finished_set_up_race_stays_projected_when_a_feed_lists_it(desk):
    desk.set_up("Mayor", "Hill\nDale")
    desk.phone("Hill", (900, 500), is_final=True)
    desk.phone("Dale", (600, 520), is_final=True)
    desk.wait(3600)
    desk.send("county", sheet(Hill=NONE, Dale=NONE))
    assert desk.of_leader("projected") and desk.of_leader("remaining") == 0 and not desk.alerts("retraction")


def test_a_set_up_race_with_other_places_than_the_feeds_goes_on_as_its_backup(desk):
    desk.set_up("Mayor", "Hill\nDale")
    desk.phone("Hill", (900, 500))
    desk.send("county", sheet(P1=(90, 50), P2=NONE, P3=NONE))
    desk.phone("Dale", (600, 520))
    assert desk.votes() == (1500, 1020)


def test_a_night_whose_reporters_feed_is_a_copy_of_the_official_one_carries_on(desk):
    """That is how 0.5.0 stored entries."""
    desk.send("county", sheet(A=(310, 290), B=NONE, C=NONE))
    count = {"votes": {"Amber": 320, "Teal": 300}, "reporting": None, "precincts": None, "is_final": False}
    words = json.dumps({"feed": "county", "race": "Mayor", "count": count | {"stamp": None}, "official_total": 0})
    places = {"A": {"votes": {"Amber": 310, "Teal": 290}}, "B": count | {"stamp": desk.time.timestamp()}, "C": {}}
    copy = [{"race": {"id": "Mayor", "name": "Mayor"}, "parties": dict.fromkeys(PAIR, ""), "places": places}]
    desk.worker.store(Arrival(REPORTERS, REPORTERS_FORMAT, desk.time, Reply(json.dumps(copy).encode())))
    with desk.database.writing() as connection:
        add_moves(connection, desk.time, {"Mayor": REPORTERS})
    desk.wait(1)
    assert desk.votes() == (630, 590)
    with desk.database.writing() as connection:
        add_decisions(connection, [Decision(desk.time, Act.ENTRY, "Mayor", "B", words=words)])
    desk.start()
    assert desk.shown() == {"Mayor": {"Amber": 630, "Teal": 590}}
    desk.phone("C", (100, 90))
    checked_export(desk.folder)
    desk.database.close()
    reparse_night(desk.folder / "election.toml")
    desk.database = Database(desk.folder / "night.db")
    desk.start()
    assert desk.shown() == {"Mayor": {"Amber": 730, "Teal": 680}}


@pytest.mark.parametrize(
    ("phoned", "official", "stands"),
    [((2000, 300), (200, 300), (200, 300)), ((2000, 300), (400, 60), (2000, 300))],
)
def test_an_entry_with_an_extra_digit_yields_to_the_feed_but_a_larger_count_does_not(desk, phoned, official, stands):
    desk.send("county", sheet(A=(600, 400), B=NONE, C=NONE))
    desk.phone("B", phoned)
    desk.send("county", sheet(A=(600, 400), B=official, C=NONE))
    desk.wait(2000)
    assert desk.votes() == (600 + stands[0], 400 + stands[1])


@pytest.mark.parametrize(("amber", "is_warned"), [(3000, True), (300, False), (700, False)])
def test_an_extra_digit_in_a_first_entry_gets_a_warning(desk, amber, is_warned):
    desk.send("county", sheet(A=(500, 400), B=NONE))
    reporter = Reporter(desk.folder / "election.toml", "Ed", "")
    reporter.enter("Mayor", "B", {"Amber": str(amber), "Teal": "350"}, ("", ""), False)
    assert any("extra digit" in warning for warning in reporter.warnings) == is_warned


def test_a_figure_with_no_rivals_votes_beside_it_is_not_taken_for_an_extra_digit():
    assert PlaceCount({"Amber": 2000, "Teal": 0}, stamp=1).stands_in_for(PlaceCount({"Amber": 250, "Teal": 0}, stamp=2))


def test_an_entry_waits_while_the_total_has_votes_in_no_place(desk):
    done = {"A": (500, 500, "complete"), "B": (500, 500, "complete"), "C": (0, 0, "")}
    desk.send("county", sheet("status", total=(1100, 1400, ""), **done))
    desk.phone("C", (600, 450), is_final=True)
    desk.wait(4000)
    assert desk.votes() == (1100, 1400) and not desk.of_leader("projected")
    desk.send("county", sheet("status", total=(1100, 1400, ""), **done, Mail=(100, 400, "complete")))
    desk.wait(4000)
    assert desk.votes() == (1700, 1850)
