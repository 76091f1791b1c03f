"""A row that leaves a whole file takes its votes with it, and a file that is cut or damaged takes none."""

import csv

import pytest

from forecaster.feeds.formats import FORMATS
from forecaster.ingest.diff import Differ
from forecaster.recordings.export import export_night
from tests.builders import CLOSE

HEAD = "race,unit,candidate,votes\n"
BAY, FEN, LEA = (
    f"Clerk,{unit},Rose,{rose}\nClerk,{unit},Moss,{moss}\n"
    for unit, rose, moss in (("Bay", 71, 52), ("Fen", 33, 90), ("Lea", 18, 24))
)


def recorded(*texts, name="flat", head=HEAD):
    """What the last reply said of each race, and its problem."""
    differ = Differ()
    for text in texts:
        _, news = differ.record("desk", CLOSE, FORMATS[name]([(head + text).encode()], "sheet", {}))
    return news, differ.problem("desk")


def restarted(*texts, **how):
    news, problem = recorded(*texts, **how)
    return {race for race, said in news.items() if said.relists}, problem


@pytest.mark.parametrize("rest", [BAY + LEA, BAY + FEN, LEA, BAY + "Clerk,Fen,Moss,90\n" + LEA])
def test_deleted_rows_are_withdrawn(rest):
    assert restarted(BAY + FEN + LEA, rest) == ({"Clerk"}, "")


@pytest.mark.parametrize("rest", [BAY, BAY + FEN + "Clerk,Lea,Rose,18\n"])
def test_a_file_that_is_cut_between_rows_withdraws_nothing(rest):
    races, problem = restarted(BAY + FEN + LEA, rest, rest)
    assert not races and "cut short" in problem


def test_a_cut_is_known_by_the_files_order_and_not_the_order_of_arrival():
    races, problem = restarted(LEA, FEN + LEA, BAY + FEN + LEA, BAY)
    assert not races and "cut short" in problem


def test_last_rows_that_stay_away_while_the_file_changes_were_deleted():
    assert restarted(BAY + FEN + LEA, BAY, BAY.replace("71", "75")) == ({"Clerk"}, "")


@pytest.mark.parametrize(
    "fen", [FEN.replace("33", "x"), FEN.replace("Rose,", "Rose, Jr.,"), FEN + "Clerk,Fen,Write-in,-1\n"]
)
def test_damage_withdraws_nothing(fen):
    first = BAY + FEN + "Clerk,Fen,Write-in,2\n" * ("Write" in fen) + LEA
    assert restarted(first, BAY + fen + LEA) == (set(), "")


def test_an_old_copy_withdraws_nothing():
    assert not restarted(BAY + FEN + LEA, BAY.replace("71", "7") + LEA.replace("24", "2"))[0]


def test_counts_that_a_program_leaves_out_have_not_changed():
    assert restarted(BAY + FEN + LEA, FEN, name="counts-csv") == (set(), "")
    assert restarted(BAY + FEN + LEA, FEN, "", name="counts-csv") == (set(), "")


@pytest.mark.parametrize("name", ["flat", "counts-csv"])
def test_a_header_alone_is_a_problem_only_after_rows(name):
    assert restarted("", name=name) == (set(), "")
    races, problem = restarted(BAY, "", name=name)
    assert not races and "no rows now" in problem


@pytest.mark.parametrize("name", ["flat", "counts-csv"])
def test_a_line_that_proves_to_be_a_total_leaves_the_ballot(name):
    zeros = "".join(f"Clerk,{unit},{line},0\n" for unit in ("Bay", "Lea") for line in ("Rose", "Moss", "Summe"))
    votes = BAY + "Clerk,Bay,Summe,123\nClerk,Lea,Rose,180\nClerk,Lea,Moss,240\nClerk,Lea,Summe,420\n"
    said = recorded(zeros, votes, name=name)[0]["Clerk"]
    assert said.withdrawn and list(said.candidates) == ["Rose", "Moss"]


@pytest.mark.parametrize(
    "rows",
    [
        "Clerk,Bay,Rose,{0}\nClerk,Bay,Moss,370\nClerk,Bay,Votes tallied,780\n",
        "Clerk,Bay,Rose,{0}\nClerk,Bay,Moss,370\n" + FEN + "Clerk,Shire,Rose,443\nClerk,Shire,Moss,460\n",
    ],
)
def test_a_total_that_lags_its_parts_does_not_come_back(rows):
    said = recorded(rows.format(410), rows.format(450))[0]["Clerk"]
    assert not said.candidates and not said.places and "no longer is" in said.race.ambiguity
    assert not recorded(rows.format(410), rows.format(450), rows.format(410))[0]["Clerk"].race.ambiguity


def test_a_race_keeps_its_id_when_a_namesake_comes():
    other = "Clerk,Oak,Slate,5\nClerk,Oak,Fern,6\n"
    news, _ = recorded(BAY, BAY + other)
    assert {race: said.race.name for race, said in news.items()} == {
        "Clerk": "Clerk (Bay)",
        "Clerk (Oak)": "Clerk (Oak)",
    }


CONFIG = """
[election]
name = "Town"
[[feeds]]
name = "desk"
format = "flat"
url = "sheet.csv"
[[races]]
polls_close = "2020-11-03 20:00 America/Chicago"
"""


def run_once(forecaster, folder, sheet, settings=""):
    (folder / "election.toml").write_text(CONFIG + settings)
    (folder / "sheet.csv").write_text(sheet)
    assert forecaster("run", "election.toml", "--once", cwd=folder).returncode == 0
    with (folder / "site" / "forecast.csv").open() as file:
        return {(row["race"], row["candidate"]): row for row in csv.DictReader(file)}


def test_deleted_votes_leave_the_forecast_after_a_restart(forecaster, tmp_path):
    run_once(forecaster, tmp_path, HEAD + BAY + FEN + LEA + "Clark,Bay,Rose,9\n")
    rows = run_once(forecaster, tmp_path, HEAD + BAY + LEA)
    assert {key: row["votes"] for key, row in rows.items()} == {("Clerk", "Rose"): "89", ("Clerk", "Moss"): "76"}


def test_a_doubted_race_is_projected_once_confirmed(forecaster, tmp_path):
    lines = (("Rose", "D", 9000), ("Moss", "D", 700), ("Slate", "R", 400))
    sheet = "race,candidate,party,votes,status\n" + "".join("Clerk,{},{},{},final\n".format(*line) for line in lines)
    assert run_once(forecaster, tmp_path, sheet)["Clerk", "Rose"]["projected"] == "0"
    assert run_once(forecaster, tmp_path, sheet, "confirmed = true")["Clerk", "Rose"]["projected"] == "1"


def test_no_runoff_is_projected_between_merged_primaries(forecaster, tmp_path):
    lines = (("Rose", "D", 9000), ("Moss", "D", 4100), ("Slate", "R", 7000), ("Fern", "R", 5300))
    sheet = "race,candidate,party,votes,status\n" + "".join("Clerk,{},{},{},final\n".format(*line) for line in lines)
    run_once(forecaster, tmp_path, sheet, 'rule = "majority"')
    assert "runoff" not in (tmp_path / "site" / "alerts.atom").read_text()
    run_once(forecaster, tmp_path, sheet, 'rule = "majority"\nconfirmed = true')
    assert "runoff" in (tmp_path / "site" / "alerts.atom").read_text()


def sheet(**places):
    """A place with votes is final."""
    rows = (
        f"Clerk,{unit},{name},{votes},{'final' * any(own)}\n"
        for unit, own in places.items()
        for name, votes in zip(("Rose", "Moss"), own, strict=True)
    )
    return "race,unit,candidate,votes,status\n" + "".join(rows)


def test_a_withdrawal_keeps_other_places_last_good_counts_live_and_in_a_backtest(forecaster, tmp_path):
    run_once(forecaster, tmp_path, sheet(Bay=(610, 390), Bey=(6, 3), Fen=(200, 900)))
    live = run_once(forecaster, tmp_path, sheet(Bay=(610, 390), Fen=(200, "#N/A")))
    assert {name: row["votes"] for (_, name), row in live.items()} == {"Rose": "810", "Moss": "1290"}
    export_night(tmp_path / "election.toml", night := tmp_path / "night")
    assert forecaster("backtest", night, "--at", night / "times.txt", "--out", tmp_path / "again.csv").returncode == 0
    assert (tmp_path / "again.csv").read_text() == (night / "published.csv").read_text()


def test_a_race_that_loses_its_last_place_is_not_projected_until_the_file_changes(forecaster, tmp_path):
    def projected(**places):
        rows = run_once(forecaster, tmp_path, sheet(Bay=(610, 390), **places))
        return [name for (_, name), row in rows.items() if row["projected"] == "1"]

    assert not projected(Fen=(0, 0), Lea=(0, 0))
    assert not projected(Fen=(500, 300)) + projected(Fen=(500, 300))
    assert projected(Fen=(500, 300), Lea=(900, 1700)) == ["Moss"]


def test_a_races_own_total_falls_at_once_with_a_withdrawn_place(forecaster, tmp_path):
    run_once(forecaster, tmp_path, sheet(Bey=(600, 900), Bay=(610, 390), Total=(1210, 1290)))
    rows = run_once(forecaster, tmp_path, sheet(Bay=(610, 390), Total=(610, 390)))
    assert {name: row["votes"] for (_, name), row in rows.items()} == {"Rose": "610", "Moss": "390"}


@pytest.mark.parametrize(("rest", "is_doubted"), [(BAY + LEA, True), (FEN + LEA, False)])
def test_a_withdrawal_that_changes_the_leader_is_doubted(rest, is_doubted):
    assert bool((race := recorded(BAY + FEN + LEA, rest)[0]["Clerk"].race) and race.ambiguity) == is_doubted
