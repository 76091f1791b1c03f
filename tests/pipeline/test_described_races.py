"""What feeds and the config say of races, under and over the user's files."""

from datetime import UTC, datetime

import pytest

from forecaster.election.race import Call, Rule
from forecaster.screening.ledger import Ledger
from tests.feeds.replies import ap_race, ap_reply, ap_unit, czech_batch, czech_precinct
from tests.pipeline.newsdesk import Newsdesk, checked_export, feed, query, table

WIRE = feed("wire", "ap-api")


@pytest.fixture
def desk(tmp_path):
    made = Newsdesk(tmp_path)
    yield made
    made.database.close()


def race(number="7", marks=(), units=("Elm", "Oak"), **fields):
    parts = [ap_unit((100, 90), f"id-{name}", reportingunitName=name) for name in units]
    return ap_race(number, ap_unit((100 * len(units), 90 * len(units)), marks=marks), *parts, **fields)


def baseline(contest, *units):
    return "race,unit,party,votes\n" + "".join(f"{contest},{u},{p},500\n" for u in units for p in ("dem", "rep"))


def test_a_call_is_stored_survives_a_restart_is_exported_and_folds_nothing_again(desk, monkeypatch):
    desk.start(WIRE)
    desk.send("wire", ap_reply(race()))
    with monkeypatch.context() as patch:
        patch.setattr(Ledger, "take", lambda *_: pytest.fail("the night was folded again"))
        desk.send("wire", ap_reply(race(marks="X", officeName="Mayor")))
    desk.start()
    assert desk.election.race("7").calls == (Call("Amber", "AP"),)
    assert "Mayor" in checked_export(desk.folder).race("7").name
    assert (desk.folder / "export" / "calls.csv").read_text().endswith(",7,Amber,AP,wins\n")


def test_the_same_words_again_are_not_stored_again(desk):
    desk.start(WIRE)
    desk.send("wire", ap_reply(race(marks="X")))
    desk.start()
    desk.send("wire", ap_reply(race(marks="X")))
    assert query(desk.folder, "SELECT count(*) FROM sayings") == [(1,)]


def test_a_pattern_beats_the_files_which_beat_a_setting_for_all_which_beats_the_feed(desk):
    sections = (
        '[[races]]\nmatch = "?9"\nseats = 3\nname = "Council"\n'
        '[[races]]\nseats = 2\npolls_close = "2030-11-05 7:00 pm America/Chicago"\n'
    )
    desk.start(WIRE + sections, races="race,name,seats\n8,Board,4\n19,Typed,4\n")
    desk.send("wire", ap_reply(race("7", numWinners=5), race("8"), race("19")))
    races = checked_export(desk.folder).races
    assert {own.id: own.seats for own in races.values()} == {"7": 2, "8": 4, "19": 3}
    assert ("Governor" in races["7"].name, races["8"].name, races["19"].name) == (True, "Board", "Council")
    assert {own.polls_close for own in races.values()} == {datetime(2030, 11, 6, 1, tzinfo=UTC)}


def test_a_rule_that_a_race_cannot_have_and_a_pattern_that_matches_nothing_are_noted(desk):
    desk.start(WIRE + '[[races]]\nrule = "runoff"\nthreshold = "40%"\n[[races]]\nmatch = "Coroner"\nskip = true\n')
    desk.send("wire", ap_reply(race("7"), race("8", numWinners=3)))
    assert [(own.rule, own.threshold) for own in desk.election.races.values()] == [
        (Rule.MAJORITY, 40),
        (Rule.UNKNOWN, None),
    ]
    first, second = desk.election.notes
    assert ("'8' is given no rule" in first, "[[races]] number 2" in second) == (True, True)


def test_a_wrong_choice_or_name_mended_mid_night_loses_nothing(desk):
    desk.start(feed("one", more='races = "coroner"'), races="race,name\nmayor,The Mayor\n")
    desk.send("one", table(a=(100, 90)))
    desk.send("one", table("coroner", a=(5, 4)))
    assert list(desk.shown()) == ["coroner"]
    desk.start(feed("one") + '[[races]]\nmatch = "mayor"\nid = "top"\n[[races]]\nmatch = "cor*"\nskip = true\n')
    assert desk.shown() == {"top": {"Amber": 100, "Teal": 90}}
    assert checked_export(desk.folder).race("top").name == "The Mayor"


def test_races_that_the_config_leaves_out_leave_the_files_too(desk):
    polls = "race,end_date,candidate,pct\n8,2030-11-01,Amber,52\n8,2030-11-01,Teal,44\n"
    sections = feed("wire", "ap-api", 'races = "7"') + '[[races]]\nmatch = "Dog*"\nskip = true\n'
    desk.start(sections, races="race,name\n7,A\n8,B\n9,Dog catcher\n10,Still to come\n", polls=polls)
    desk.send("wire", ap_reply(race("7"), race("8")))
    assert (list(desk.shown()), sorted(checked_export(desk.folder).races)) == (["7"], ["10", "7"])


def sheet(text):
    return ("race,unit,candidate,votes\n" + "".join(f"mayor,{row}\n" for row in text.split())).encode()


@pytest.mark.parametrize(
    ("mended", "votes"),
    [
        ("Elm,Amber,120 Elm,Teal,90 Oak,Amber,10 Oak,Teal,20", {"Amber": 130, "Teal": 110}),
        ("Elm,Ambr,100 Elm,Teal,90 Ash,Ambr,10 Ash,Teal,20", {"Ambr": 110, "Teal": 110}),
        ("Elm,Ambr,100 Elm,Teal,90 Ash,Ambr,5 Ash,Teal,6", {"Ambr": 105, "Teal": 96}),
    ],
    ids=["a name", "a place", "a place and its votes"],
)
def test_a_spelling_mended_in_a_sheet_is_not_counted_twice(desk, mended, votes):
    columns = '[feeds.columns]\nrace = "race"\nunit = "unit"\ncandidate = "candidate"\nvotes = "votes"'
    first = sheet("Elm,Ambr,100 Elm,Teal,90 Oak,Ambr,10 Oak,Teal,20")
    desk.start(feed("sheet", "flat", columns))
    desk.send("sheet", first)
    desk.send("sheet", sheet(mended))
    assert desk.shown() == {"mayor": votes}
    desk.start()
    desk.send("sheet", sheet(mended))
    assert desk.shown() == {"mayor": votes}
    desk.send("sheet", first)
    assert sum(desk.shown()["mayor"].values()) <= 231
    checked_export(desk.folder)


def test_a_night_whose_races_were_all_left_out_at_first_can_be_exported(desk):
    polls = "race,end_date,candidate,pct\nmayor,2030-11-01,Amber,52\nmayor,2030-11-01,Teal,44\n"
    desk.start(feed("one", more='races = "nothing"'), polls=polls)
    desk.send("one", table(a=(100, 90)))
    desk.start(feed("one"))
    checked_export(desk.folder)


def test_two_races_of_one_feed_are_never_given_one_id(desk):
    desk.start(WIRE + '[[races]]\nmatch = "*Governor*"\nid = "gov"\n')
    desk.send("wire", ap_reply(race("7"), race("8")))
    assert list(desk.shown()) == ["7", "8"]
    assert "fits several races" in desk.election.notes[0]


def test_a_baseline_by_name_joins_units_by_number_and_the_users_words_win(desk):
    desk.start(WIRE, baseline=baseline("7", "Elm County", "Oak County"), units="race,unit,name\n7,Elm,Big Elm\n")
    desk.send("wire", ap_reply(race()))
    election = checked_export(desk.folder)
    assert election.units["7"].name.tolist()[-2:] == ["Big Elm", "Oak"]
    assert set(election.baselines["7"].unit) == {"id-Elm", "id-Oak"}


def test_a_baseline_of_other_units_is_not_taken_for_units_that_have_yet_to_report(desk):
    desk.start(WIRE, baseline=baseline("7", "North", "South"))
    desk.send("wire", ap_reply(race()))
    assert "7" not in desk.election.units


def test_one_contest_is_the_baseline_of_many_races_each_on_its_own_units(desk):
    desk.start(WIRE + '[[races]]\nbaseline = "last"\n', baseline=baseline("last", "Elm", "Oak", "Ash"))
    desk.send("wire", ap_reply(race("7"), race("8", units=["Ash"])))
    baselines = checked_export(desk.folder).baselines
    assert (set(baselines["7"].unit), set(baselines["8"].unit)) == ({"id-Elm", "id-Oak"}, {"id-Ash"})


@pytest.mark.parametrize("files", [{}, {"baseline": baseline("batch", "North", "South")}], ids=["alone", "by region"])
def test_the_units_that_a_feed_has_described_so_far_are_not_taken_for_all(desk, files):
    desk.start(feed("volby", "czech-volby"), **files)
    desk.send("volby", czech_batch(1, czech_precinct(1, (200, 100))))
    assert desk.shown("remaining")["batch"]["1"] > 2000
    assert desk.shown("projected")["batch"]["1"] == 0
    checked_export(desk.folder)


def test_a_late_start_on_a_feed_that_lists_every_unit_expects_no_more_units(desk):
    done = {"precinctsReporting": 5, "precinctsTotal": 5}
    desk.start(WIRE)
    desk.send("wire", ap_reply(ap_race("7", ap_unit((900, 800)), ap_unit((900, 800), "Elm", **done))))
    assert desk.shown("remaining")["7"]["Amber"] < 400


def test_a_rehearsals_calls_are_not_shown(desk):
    desk.start(WIRE)
    desk.send("wire", ap_reply(race(marks="X", test=True)))
    assert not desk.election.race("7").calls


SAMPLES = {
    "ap-api": "partial-2012-fl-me-senate.json",
    "clarity": "ga-2021-runoff-final-detailxml.zip",
    "enhanced-voting": "ga-2024-june-runoff.json",
    "nyt-2020": "ga-2021-partial-state-page.json",
    "nist-1500-100": "cambridge-2022-general.json",
    "brazil-tse": "2022-runoff-partial.json",
    "czech-volby": "ps2021-final-vysledky.xml",
    "pennsylvania": "2020-partial.csv",
}


@pytest.mark.parametrize("format_name", SAMPLES)
def test_the_export_of_a_real_reply_gives_what_was_published(desk, shared, format_name):
    desk.start(feed("real", format_name))
    desk.send("real", (shared / "feeds" / format_name / SAMPLES[format_name]).read_bytes())
    checked_export(desk.folder)
