"""Nights on which something is hidden, undone or changed after readers were told of it."""

import io
import re
from contextlib import nullcontext
from dataclasses import replace
from datetime import timedelta
from unittest.mock import patch

import pandas as pd
import pytest

from forecaster.editors.commands import Editor
from forecaster.site.files import board_files, places_file, race_file
from forecaster.store import published
from tests.outcomes.town import Town
from tests.pipeline.newsdesk import CLOSED, Newsdesk, feed, query


def by_place(folder, city):
    """A night with no forecast shown. `city` is how its one uncounted place voted last time."""
    past = {"Hill": (300, 700), "Dale": (400, 600), "City": city}
    baseline = "".join(f"Mayor,{unit},dem,{dem}\nMayor,{unit},rep,{rep}\n" for unit, (dem, rep) in past.items())
    folder.mkdir()
    town = Town(folder, config="forecast = false\n", baseline="race,unit,party,votes\n" + baseline)
    votes = {"Hill": (310, 690), "Dale": (410, 590), "City": (0, 0)}
    rows = (f"Mayor,{unit},Amber,dem,{dem}\nMayor,{unit},Teal,rep,{rep}\n" for unit, (dem, rep) in votes.items())
    (folder / "counts.csv").write_text("race,unit,candidate,party,votes\n" + "".join(rows))
    return town.run()


def test_with_no_forecast_shown_places_keep_their_votes_and_the_favourite_does_not_show(tmp_path):
    overtakes, trails = by_place(tmp_path / "a", (8000, 2000)), by_place(tmp_path / "b", (2000, 8000))
    places = pd.read_csv(io.StringIO(overtakes.text(places_file("Mayor"))))
    totals = {row["candidate"]: row["votes"] for row in overtakes.data["races"][0]["candidates"]}
    assert places.groupby("candidate").votes.sum().to_dict() == totals == {"Amber": 720, "Teal": 1280}
    assert overtakes.text(places_file("Mayor")) == trails.text(places_file("Mayor"))
    tables = [town.page("Mayor").partition("Place by place")[2] for town in (overtakes, trails)]
    assert "Hill" in tables[0]
    assert tables[0] == tables[1]


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("new_name", ["Other", "Tom Teal"])
def test_hiding_or_merging_a_candidate_and_undoing_it_bring_no_batch(tmp_path, new_name, restarts):
    desk, votes = Newsdesk(tmp_path), {"Ann Amber": 450, "Tom Teal": 400, "Thomas Teal": 300}
    desk.start(feed("one") + CLOSED)
    for times in (1, 2):
        rows = "".join(f"mayor,{name},{count * times},3000\n" for name, count in votes.items())
        desk.send("one", f"race,candidate,votes,expected_votes\n{rows}".encode(), after=4000)
    (before,), *_ = query(tmp_path, "SELECT count(*) FROM alerts")
    editor = Editor(tmp_path / "election.toml", "Editor", "")
    for decide, is_listed in (
        (lambda: editor.rename("mayor", "Thomas Teal", new_name), False),
        (lambda: editor.undo("", ""), True),
    ):
        decide()
        desk.time += timedelta(hours=1)
        desk.start() if restarts else desk.wait(1)
        assert ("Thomas Teal" in desk.shown()["mayor"]) == is_listed
    told = query(tmp_path, "SELECT kind, text FROM alerts ORDER BY id")[before:]
    assert [text for kind, text in told if kind in ("big_batch", "correction") or "new votes" in text] == []
    log = (tmp_path / "site" / race_file("mayor")).read_text().partition('class="batches"')[2].partition("</table>")[0]
    assert log.count('<th scope="row">') == 1
    desk.database.close()


ANN, TOM = {"Ann": 5100, "Tom": 4900}, {"Ann": 4900, "Tom": 5100}
COUNCIL = "race,rule,chamber\n" + "".join(f"W{ward},plurality,Council\n" for ward in "123")
WARDS = {
    f"W{ward}": {f"Ann {name}/dem": 7000, f"Tom {name}son/rep": 3000}
    for ward, name in enumerate(["Ash", "Elm", "Fir"], 1)
}


def mayor(folder, rule="plurality"):
    return Town(folder, f"race,rule\nMayor,{rule}\n")


def configure(town, more):
    town.config.write_text(town.config.read_text() + more)
    return town.run()


def told(town, *kinds):
    """The last clause of each alert, with its rank and whether it is struck out."""
    alerts = (alert for alert in town.alerts if alert["kind"] in kinds)
    return [(re.split(": |, as ", alert["text"])[-1], alert["rank"], alert["withdrawn"]) for alert in alerts]


def old_marks(votes):
    """Stores each race's certified alert as earlier releases did, marked with its winners' votes."""
    add_alerts = published.add_alerts

    def add_as_before(connection, alerts):
        old = (replace(one, mark=repr(votes[one.subject])) if one.kind == "certified" else one for one in alerts)
        add_alerts(connection, old)

    return patch.object(published, "add_alerts", add_as_before)


def test_a_certification_that_is_undone_is_taken_back_and_one_that_comes_and_goes_must_wait(tmp_path):
    town = mayor(tmp_path).count({"Mayor": {"Ann": 510, "Tom": 490}}, expected=3)
    for _ in range(3):
        town.editor.mark("Mayor", "certified")
        town.run().editor.undo("", "")
        town.run()
    reversal = ("the count is no longer marked as certified.", 2, False)
    assert told(town, "certified") == [("Ann.", 1, True), reversal, ("Ann.", 2, True), reversal]
    assert "is certified" not in town.text(board_files(None).banner)


@pytest.mark.parametrize("is_upgrade", [False, True])
def test_a_new_certified_winner_with_the_same_votes_is_told(tmp_path, is_upgrade):
    with old_marks({"Mayor": [5100]}) if is_upgrade else nullcontext():
        town = mayor(tmp_path).count({"Mayor": ANN}, "certified")
    town.count({"Mayor": TOM}, "certified")
    assert told(town, "certified") == [("Ann.", 1, True), ("the outcome has changed.", 2, False), ("Tom.", 2, False)]
    assert "certified: Tom" in town.text(board_files(None).banner)


@pytest.mark.parametrize("is_upgrade", [False, True])
def test_new_votes_or_a_new_spelling_for_the_same_winner_are_no_news(tmp_path, is_upgrade):
    with old_marks({"Mayor": [5100]}) if is_upgrade else nullcontext():
        town = mayor(tmp_path).count({"Mayor": ANN}, "certified")
    town.editor.rename("Mayor", "Ann", "Nancy Amber")
    town.count({"Mayor": ANN | {"Ann": 5150}}, "certified").run()
    assert town.table.votes["Mayor", "Nancy Amber"] == 5150
    assert told(town, "certified") == [("Ann.", 1, False)]


def test_undoing_a_name_under_which_a_winner_was_certified_is_no_news(tmp_path):
    town = mayor(tmp_path).count({"Mayor": {"Ann": 510, "Tom": 490}}, expected=3)
    town.editor.rename("Mayor", "Ann", "Nancy Amber")
    town.count({"Mayor": ANN}, "certified").editor.undo("", "")
    assert town.run().table.votes["Mayor", "Ann"] == 5100
    assert told(town, "certified") == [("Nancy Amber.", 1, False)]


def test_an_upgrade_neither_repeats_nor_takes_back_any_kind_of_certified_outcome(tmp_path):
    three = {"Hattie": 4000, "Hattie Lee": 3500, "Tom": 2500}
    tie = {"Ann": 4000, "Rae": 3000, "Tom": 3000}
    races = {  # each with its rule, seats, count, and the votes of its winners
        "Mayor": ("plurality", 1, three, [4000]),
        "Board": ("plurality", 2, tie, [4000]),
        "Clerk": ("majority", 1, three, [3500, 4000]),
        "Judge": ("top_two", 1, three, [3500, 4000]),
        "Sheriff": ("top_two", 1, tie, [4000]),
        "Ranked": ("ranked_choice", 1, three, []),
        "Lists": ("party_list", 5, three, []),
        "Level": ("", 1, {"Ann": 500, "Tom": 500}, []),
        "Bond": ("", 1, {"Yes": 600, "No": 400}, [600]),
        "Levy": ("", 1, {"Yes": 400, "No": 600}, [600]),
    }
    town = Town(tmp_path, "race,rule,seats\n" + "".join(f"{key},{own[0]},{own[1]}\n" for key, own in races.items()))
    with old_marks({key: own[3] for key, own in races.items()}):
        before = town.count({key: own[2] for key, own in races.items()}, "certified").alerts
    assert query(tmp_path, "SELECT count(*) FROM alerts WHERE kind = 'certified' AND mark LIKE '[%'") == [(len(races),)]
    assert town.run().run().alerts == before


def test_later_choices_add_to_a_certified_count_and_take_nothing_back(tmp_path):
    town = mayor(tmp_path, "ranked_choice").count({"Mayor": {"Ann": 4000, "Rae": 3500, "Tom": 2500}}, "certified")
    town.editor.call("Mayor", "Rae")
    assert told(town.run(), "certified") == [("later choices decide.", 1, False), ("Rae.", 1, False)]


@pytest.mark.parametrize(("hidden", "is_withdrawn"), [("Ann", True), ("Tom", False)])
def test_hiding_one_of_two_takes_a_certified_result_back_only_if_it_is_the_winner(tmp_path, hidden, is_withdrawn):
    town = mayor(tmp_path).count({"Mayor": ANN}, "certified")
    town.editor.rename("Mayor", hidden, "Other")
    assert told(town.run(), "certified")[0] == ("Ann.", 1, is_withdrawn)


@pytest.mark.parametrize("config", ["", "forecast = false\n"])
def test_write_ins_are_never_certified_as_elected(tmp_path, config):
    town = Town(tmp_path, "race,rule,seats\nMayor,plurality,1\nBoard,plurality,2\nClerk,majority,1\nJudge,,1\n", config)
    races = {
        "Mayor": {"Ann": 3000, "Write-in": 7000},
        "Board": {"Ann": 9000, "Tom": 5000, "Write-in": 7000},
        "Clerk": {"Ann": 4000, "Tom": 2500, "Write-in": 3500},
        "Judge": ANN | {"Write-in": 10},
    }
    assert told(town.count(races, "certified"), "certified") == [("Ann first.", 1, False)]


@pytest.mark.parametrize(("status", "kinds"), [("complete", {"retraction", "threshold"}), ("certified", {"certified"})])
def test_a_race_that_is_withheld_takes_back_its_outcome_and_says_why(tmp_path, status, kinds):
    town = mayor(tmp_path, "majority").count({"Mayor": {"Ann": 4000, "Rae": 3500, "Tom": 2500}}, status)
    town.config.write_text(town.config.read_text().replace("2020-11-03", "2120-11-03"))
    standing = [alert for alert in configure(town, '[site]\nprojections = "desk"\n').alerts if not alert["withdrawn"]]
    assert {alert["kind"] for alert in standing} == kinds
    assert all(alert["text"].endswith("figures are withheld until its polls close.") for alert in standing)


def test_a_runoff_is_taken_back_once_the_race_is_uncontested(tmp_path):
    town = mayor(tmp_path, "majority").count({"Mayor": {"Ann": 4000, "Rae": 3500, "Tom": 2500}}, "complete")
    for name in ("Rae", "Tom"):
        town.editor.rename("Mayor", name, "Ann")
    assert [withdrawn for *_, withdrawn in told(town.run(), "projection")] == [True, True]
    assert told(town, "threshold")[1:] == [("the race is no longer contested.", 2, False)]


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        ('[[races]]\nmatch = "W3"\nforecast = false\n', "the chamber's totals are no longer published."),
        ('[site]\nprojections = "desk"\n', "projections are no longer published."),
    ],
)
def test_a_majority_is_retracted_for_the_true_reason_when_it_is_hidden(tmp_path, config, reason):
    town = configure(Town(tmp_path, COUNCIL).count(WARDS, "complete"), config).run()
    assert [withdrawn for *_, withdrawn in told(town, "majority")] == [True]
    assert told(town, "majority_in_doubt") == [(reason, 2, False)]


def test_one_countys_slices_fill_no_seat_of_a_chamber(tmp_path):
    town = Town(tmp_path, COUNCIL, chambers="chamber,party,seats\nCouncil,dem,1\n")
    town.config.write_text(town.config.read_text().replace('"counts.csv"', '"counts.csv"\ncounty = "Elm County"'))
    (chamber,) = town.count(WARDS, "certified").data["chambers"]
    assert (chamber["size"], chamber["unforecast"]) == (4, 3)
    assert [(own["median"], own["won"], own["majority_probability"]) for own in chamber["parties"]] == [(1, 0, 0)]


def test_a_seat_that_is_called_against_the_forecast_is_still_won(tmp_path):
    town = Town(tmp_path, COUNCIL).count(WARDS, "complete")
    town.editor.call("W1", "Tom Ashson")
    parties = town.run().data["chambers"][0]["parties"]
    assert [(own["party"].lower(), own["median"], own["won"]) for own in parties] == [("dem", 3, 2), ("rep", 0, 1)]
    assert "REP" in town.text("index.html").partition('<table class="chamber">')[2].partition("</table>")[0].upper()
