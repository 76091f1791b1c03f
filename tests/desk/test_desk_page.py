"""The desk page and the review, through the commands."""

import re
import sqlite3
from contextlib import closing

import pytest

from forecaster.daemon.live import run_live
from forecaster.desk.report_card import marked, stages
from forecaster.editors.commands import Editor
from forecaster.election.alert import Alert, AlertKind
from forecaster.election.errors import ForecasterError
from forecaster.election.history import RaceHistory
from forecaster.inputs.config import read_config
from forecaster.setup.review import review_night
from tests.site.made_up import at, duel

CONFIG = """
[election]
name = "Town vote"
data = "data"
[[feeds]]
name = "county"
format = "counts-csv"
url = "private-name.csv"
[[feeds]]
name = "lost"
format = "counts-csv"
url = "private-lost.csv"
[[alerts]]
when = "chance"
above = 90
races = "sheriff"
"""


class Town:
    def __init__(self, folder):
        self.folder, self.config = folder, folder / "election.toml"
        self.config.write_text(CONFIG)
        (folder / "data").mkdir()
        (folder / "data/races.csv").write_text("race,name,polls_close\nmayor,<i>Mayor</i>,2020-11-04T01:00:00Z\n")
        (folder / "data/units.csv").write_text("race,unit,name,electorate\nmayor,01,Elm,12000\nmayor,02,Oak,12000\n")

    def count(self, elm, oak):
        rows = [
            f"mayor,{unit},{name},{number},10000\n"
            for unit, votes in (("01", elm), ("02", oak))
            for name, number in zip(("Amber", "Teal"), votes, strict=True)
        ]
        (self.folder / "private-name.csv").write_text("race,unit,candidate,votes,expected_votes\n" + "".join(rows))
        run_live(self.config, True, None)

    def words(self, page):
        return " ".join(re.sub("<[^>]+>", " ", (self.folder / page).read_text().split("<main")[1]).split())

    def review(self, result=None):
        if result:
            (self.folder / "final.csv").write_text("race,candidate,votes\n" + result)
        return review_night(self.config, result and self.folder / "final.csv", None)


@pytest.fixture
def town(tmp_path):
    town = Town(tmp_path)
    town.count((8000, 1000), (7000, 1000))
    return town


def test_the_desk_page_shows_feeds_doubts_notes_and_decisions_but_no_address(town):
    with closing(sqlite3.connect(town.folder / "night.db")) as database, database:
        database.execute("INSERT INTO decisions VALUES (1, 0, 'hold', 'mayor', '', '', '', NULL, 'ed', '<b>Late', '')")
    town.count((8000, 1000), (700_000, 1000))
    words = town.words("desk/index.html")
    assert "To look at: 1 failing feed, 1 doubtful count, 2 notes." in words
    assert "&lt;i&gt;Mayor&lt;/i&gt; Oak Amber : 7,000 before" in words
    assert "[[alerts]] number 1 cannot fire" in words
    assert re.search("ed Hold .* &lt;b&gt;Late", words)
    assert "a doubtful count from Oak is being left out" in town.words("site/alerts.html")
    for page in [*(town.folder / "desk").iterdir(), *(town.folder / "site").iterdir()]:
        assert "private-" not in page.read_text()


def test_a_desk_folder_that_cannot_be_written_does_not_stop_the_site(tmp_path, caplog):
    (tmp_path / "desk").write_text("a file")
    Town(tmp_path).count((80, 10), (70, 10))
    assert (tmp_path / "site/heartbeat.json").exists()
    assert caplog.text.count("the desk page cannot be written") == 1


@pytest.mark.parametrize(
    ("toml", "said"),
    [
        ('desk = "site/desk"', "would publish the desk page"),
        ('desk = "elsewhere/../site"', "would publish the desk page"),
        ('[[alerts]]\nwhen = "chance"\nabove = 0.9', r"\[\[alerts\]\] number 1 needs its chance in per cent"),
        ('[[alerts]]\nwhen = "lead"', "needs one of 'above' and 'below'"),
        ('[[alerts]]\nwhen = "odds"\nabove = 1', "'when' in .*votes_left"),
    ],
)
def test_a_config_that_would_leak_the_desk_or_never_alert_is_refused(tmp_path, toml, said):
    (tmp_path / "election.toml").write_text(f'[election]\nname = "T"\n{toml}\n')
    with pytest.raises(ForecasterError, match=said):
        read_config(tmp_path / "election.toml", ())


def test_a_review_does_not_take_an_unfinished_count_for_the_result(town):
    summary = town.review()
    assert summary.startswith("No race can be marked yet.")
    assert "of the votes seem to be uncounted: <i>Mayor</i>." in summary


def test_a_review_says_when_its_result_is_only_the_last_count(town):
    town.count((8900, 1100), (8700, 1300))
    with closing(sqlite3.connect(town.folder / "night.db")) as database:
        before = list(database.iterdump())
        summary = town.review()
        assert list(database.iterdump()) == before
    assert "projected 1 of 1 race, with no wrong projection" in summary
    assert "only the last count" in summary
    assert "only the last count" in town.words("desk/review.html")


def test_a_review_owns_up_to_a_wrong_projection(town):
    summary = town.review("mayor,AMBER,15000\nmayor,Teal,16000\n")
    assert re.search("Wrong: <i>Mayor</i> was projected for Amber .* never retracted. The result: Teal by 3.2", summary)
    assert "last count" not in summary
    assert "<i>" not in (town.folder / "desk/review.html").read_text()


def test_a_review_marks_the_editors_calls(town):
    for candidate in ("Teal", "Amber"):
        Editor(town.config, "", "").call("mayor", candidate)
        run_live(town.config, True, None)
    summary = town.review("mayor,Amber,16000\nmayor,Teal,15000\n")
    assert re.search(r"Wrong: your editors called <i>Mayor</i> for Teal on .*, and withdrew the call on ", summary)
    assert re.search(r"Right: your editors called <i>Mayor</i> for Amber on [^w]*UTC\.", summary)
    assert "Right: your editors called &lt;i&gt;Mayor" in town.words("desk/review.html")


def test_a_result_of_other_races_or_candidates_is_not_marked_against(town):
    with pytest.raises(ForecasterError, match="names none of the night's races, whose ids are like 'mayor'"):
        town.review("clerk,Amber,5\n")
    assert "Not marked" in town.review("mayor,Rose,900\nmayor,Amber,500\nmayor,Teal,50\n")


def test_each_stage_is_marked_by_one_forecast_of_whoever_came_first():
    history = RaceHistory.of(at(0), duel(0, 0, lead=9))
    for minutes, forecast in enumerate(
        [duel(0, 0), duel(300, 200, -4, 0.1), duel(400, 300), duel(3000, 3000, -1, 0.3)]
    ):
        history = history.then(at(minutes + 1), forecast)
    words = [
        Alert(at(3), AlertKind.PROJECTION, "mayor", "Amber", "."),
        Alert(at(4), AlertKind.RETRACTION, "mayor", "Amber", "."),
    ]
    race = marked(duel().race, {"Amber": 4900, "Teal": 5100}, True, history, words)
    assert [tuple(stage)[:6] for stage in stages([race])] == [
        ("Before any votes", 1, 0, 0, 0, 6),
        ("Under 10% counted", 1, 0, 1, 1, 2),
        ("50% to 75% counted", 1, 1, 1, 1, 1),
    ]
    (said,) = race.projections
    assert (said.candidate, said.time, said.withdrawn, said.right) == ("Amber", at(3), at(4), False)
    assert said.counted == pytest.approx(0.07)
