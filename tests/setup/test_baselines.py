"""What `baseline` finds for districts, and how it marks its guesses. All files are simulated."""

import csv

import pytest
from typer.testing import CliRunner

from forecaster.cli.main import build_app
from forecaster.election.errors import ForecasterError

HEADER = "race,unit,candidate,party,votes,precincts_reporting,precincts_total\n"


def contest(race, units, names=None, reporting=None):
    """`units` give the two parties' votes and the precincts."""
    names = names or (f"{race} Left", f"{race} Right")
    return "".join(
        f"{race},{unit},{name},{party},{votes},{precincts if reporting is None else reporting},{precincts}\n"
        for unit, (*both, precincts) in units.items()
        for name, party, votes in zip(names, ("DEM", "REP"), both, strict=True)
    )


def listed(race, precincts, names=("Nan", "Ned")):
    return contest(race, {unit: (0, 0, number) for unit, number in precincts.items()}, names, 0)


PRESIDENT = contest("President", {"Elm": (4000, 4000, 40), "Oak": (1000, 3000, 20)})
EARLIER = (
    PRESIDENT
    + contest("House District 1", {"Elm": (3000, 1000, 20)}, ("Benjamin Amber", "Tom Teal"))
    + contest("House District 2", {"Elm": (1000, 3000, 20)}, ("Olive Ochre", "Carl Cobalt"))
    + contest("House District 3", {"Oak": (900, 2900, 20)}, ("Sy Slate", "Mo Moss"))
)
GOVERNOR = listed("Governor", {"Elm": 40, "Oak": 20})
RENUMBERED = (
    GOVERNOR
    + listed("House District 1", {"Oak": 20})
    + listed("House District 2", {"Elm": 10}, ("Ben Amber", "New Comer"))
    + listed("House District 3", {"Elm": 30}, ("Other Newcomer", "Carl Cobalt"))
)


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(build_app(), list(map(str, words)), catch_exceptions=False).output


@pytest.fixture
def anchors(run, tmp_path):
    def find(tonight, earlier, *options):
        (tmp_path / "tonight.csv").write_text(HEADER + tonight)
        run("init", ".", "--from", "tonight.csv", "--format", "counts-csv", "--polls-close", "2020-01-01 01:00 UTC")
        if earlier:
            (tmp_path / "earlier.csv").write_text(HEADER + earlier)
            options = ("--from", "earlier.csv", "--format", "counts-csv", *options)
        run("baseline", "election.toml", *options)
        found = {}
        for row in csv.DictReader((tmp_path / "data/baseline.csv").read_text().splitlines()):
            unit = found.setdefault((row["race"], row["unit"]), {})
            unit |= {key: float(row.get(key) or 0) for key in ("size_sd", "lean_sd", "late_share")}
            unit[row["party"]] = int(row["votes"])
        return found

    return find


def lead(unit):
    return 100 * (unit["dem"] - unit["rep"]) / (unit["dem"] + unit["rep"])


def test_a_seat_on_the_same_ground_keeps_its_own_result_and_is_no_guess(anchors):
    tonight = "".join(listed(f"House District {n}", {unit: 20}) for n, unit in enumerate(("Elm", "Elm", "Oak"), 1))
    found = anchors(GOVERNOR + tonight, EARLIER)
    assert found["House District 1", "Elm"] == {"dem": 3000, "rep": 1000, "size_sd": 0, "lean_sd": 0, "late_share": 0}
    assert found["Governor", "Elm"]["size_sd"] > 0 == found["Governor", "Elm"]["lean_sd"]


def test_a_redrawn_district_follows_its_candidates_and_not_its_number(anchors):
    found = anchors(RENUMBERED, EARLIER)
    assert lead(found["House District 2", "Elm"]) > 25 and lead(found["House District 3", "Elm"]) < -25
    assert 0 < found["House District 2", "Elm"]["lean_sd"] < 10
    whole = found["House District 1", "Oak"]
    assert (whole["dem"], whole["rep"], whole["lean_sd"]) == (1000, 3000, 0)


def test_districts_are_about_as_large_as_each_other_whatever_their_precincts(anchors):
    found = anchors(RENUMBERED, EARLIER, "--race", "*District 2")
    (small,) = found.values()
    assert small["dem"] + small["rep"] == pytest.approx(4000, rel=0.05) and small["size_sd"] > 0.2


def test_with_no_clue_a_district_has_its_countys_lean_as_a_wide_guess(anchors):
    part = anchors(RENUMBERED, PRESIDENT)["House District 2", "Elm"]
    assert lead(part) == 0 and part["lean_sd"] > 15


def test_a_nested_district_lends_its_candidates_past(anchors):
    earlier = PRESIDENT + contest("House District 7A", {"Elm": (1500, 500, 10)}, ("Ben Amber", "Tom Teal"))
    halves = listed("House District 1A", {"Elm": 10}, ("Ben Amber", "Ned")) + listed("House District 1B", {"Elm": 10})
    found = anchors(GOVERNOR + halves + listed("Senate District 1", {"Elm": 20}), earlier)
    assert 10 < lead(found["Senate District 1", "Elm"]) < lead(found["House District 1A", "Elm"])


def test_redrawn_districts_with_no_units_follow_their_candidates(anchors):
    earlier = contest("House District 1", {"": (300, 100, 2)}, ("Ben Amber", "Tom Teal"))
    earlier += contest("House District 2", {"": (100, 300, 2)}, ("Olive Ochre", "Carl Cobalt"))
    tonight = listed("House District 1", {"": 2}, ("Nan", "Carl Cobalt"))
    tonight += listed("House District 2", {"": 2}, ("Ben Amber", "Ned"))
    found = anchors(tonight, earlier)
    assert lead(found["House District 1", ""]) == -50 and found["House District 1", ""]["size_sd"] > 0


def test_a_landslide_is_not_taken_for_the_states_habit(anchors):
    tops = (("Senator", 7000, 3100), ("Auditor", 5100, 4900), ("Clerk", 4800, 5100))
    earlier = "".join(contest(race, {"Elm": (dem, rep, 40), "Oak": (dem, rep, 20)}) for race, dem, rep in tops)
    assert anchors(GOVERNOR, earlier)["Governor", "Elm"]["dem"] == 5100


def test_a_table_of_leans_outranks_a_guess_but_not_a_result(anchors, tmp_path):
    (tmp_path / "leans.csv").write_text("District,Democratic,R,Notes\nHouse 2,40%,60%,x\nHouse 1,50%,50%,\n")
    found = anchors(RENUMBERED, PRESIDENT, "--leans", "leans.csv")
    assert lead(found["House District 2", "Elm"]) == pytest.approx(-20, abs=0.1)
    assert lead(found["House District 1", "Oak"]) == -50


def test_a_lean_alone_moves_the_forecast_and_says_nothing_of_size(anchors, run, tmp_path):
    (tmp_path / "leans.csv").write_text("race,dem,rep\nGovernor,70,30\n")
    anchors(GOVERNOR, None, "--leans", "leans.csv")

    def forecast():
        run("run", "election.toml", "--once")
        rows = csv.DictReader((tmp_path / "site/forecast.csv").read_text().splitlines())
        return next(row for row in rows if row["party"] == "DEM")

    assert float(forecast()["lead"]) > 20
    counted = contest("Governor", {"Elm": (90000, 20000, 40), "Oak": (0, 0, 20)}, ("Nan", "Ned"), 10)
    (tmp_path / "tonight.csv").write_text(HEADER + counted)
    assert int((row := forecast())["votes"]) == 90000 and int(row["remaining"]) > 50000


def test_a_table_of_leans_needs_two_of_tonights_parties(anchors, tmp_path):
    (tmp_path / "leans.csv").write_text("race,Biden,Trump\nGovernor,70,30\n")
    with pytest.raises(ForecasterError, match="two parties, of 'dem', 'rep'"):
        anchors(GOVERNOR, None, "--leans", "leans.csv")


def test_a_recording_gives_its_last_version_and_its_late_votes(anchors, tmp_path):
    test_votes, none, some, all_in, final = (5, 5, 40), (0, 0, 40), (10, 10, 40), (400, 400, 40), (600, 400, 40)
    for hour, (votes, reporting) in enumerate(((test_votes, 40), (none, 0), (some, 3), (all_in, 40), (final, 40))):
        (folder := tmp_path / f"saved/20161109T0{hour}0000Z").mkdir(parents=True)
        (folder / "a.csv").write_text(HEADER + contest("Governor", {"Elm": votes}, reporting=reporting))
    (folder / "notes.pdf").write_text("%PDF")
    found = anchors(listed("Governor", {"Elm": 40}), None, "--from", "saved", "--format", "counts-csv")
    assert (found["Governor", "Elm"]["dem"], found["Governor", "Elm"]["late_share"]) == (600, 0.2)


def test_a_judge_gets_the_turnout_that_judges_had(anchors):
    earlier = PRESIDENT + "Judge Seat 1,Elm,Sy Slate,,5000,40,40\nJudge Seat 1,Oak,Sy Slate,,2500,20,20\n"
    part = anchors(GOVERNOR + "Judge Seat 2,Elm,Mo Moss,,0,0,40\n", earlier)["Judge Seat 2", "Elm"]
    assert part["dem"] + part["rep"] == 5000


def test_an_earlier_place_with_a_damaged_figure_gives_no_lean(anchors):
    places = {"Elm": (4000, 4000, 40), "Oak": (1000, "#N/A", 20), "Fir": (10, 20, 1), "Ash": (20, 10, 1)}
    found = anchors(listed("Governor", dict.fromkeys(places, 9)), contest("Governor", places))
    assert {unit for _, unit in found} == {"Elm", "Fir", "Ash"}
