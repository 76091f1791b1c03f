"""Editors' decisions through the store, the pages, a restart, an export and a replay."""

import csv
import json
import re
import shlex
import shutil
from datetime import timedelta
from html import unescape

import pytest
from typer.testing import CliRunner

from forecaster.cli.main import build_app
from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import read_config
from forecaster.inputs.exported import parse_decisions
from forecaster.matching.typed import pick
from tests.pipeline.newsdesk import Newsdesk, checked_export, feed, table

RACES = "race,name,polls_close,chamber\nmayor,Mayor of Elm,2030-11-06T02:00:00Z,Council\n"
UNITS = "race,unit,name,electorate\nmayor,01,Oak County,10000\nmayor,$(x) 2,Ash County,10000\n"
NAMES = ("Candidate Amber", "Candidate Teal")


class Desk(Newsdesk):
    def count(self, oak=(7000, 2000), ash=(7000, 2000)):
        self.send("counts", table(names=NAMES, **{"01": oak, "$(x) 2": ash}))

    def type(self, command, *words, wait=True):
        arguments = [command, str(self.folder / "election.toml"), *words]
        result = CliRunner().invoke(build_app(), arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        if wait:
            self.wait(1)
        return result.output

    def text(self, name):
        return unescape((self.folder / name).read_text())

    @property
    def projected(self):
        return self.shown("projected")["mayor"][NAMES[0]]


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    desk.start(feed("counts"), races=RACES, units=UNITS)
    yield desk
    desk.database.close()


def test_a_call_alerts_once_across_a_restart_and_is_withdrawn_openly(desk):
    desk.count()
    before = desk.shown("lead")
    said = desk.type("call", "elm mayor", "TEAL", "--by", "Night editor", "--why", "<b>Conceded")
    assert said.splitlines() == [
        "Mayor of Elm: called for Candidate Teal. Note that Candidate Amber leads the count.",
        "The model gives Candidate Teal a chance of less than 1%.",
    ]
    desk.type("call", "mayor", "republican")
    desk.start()
    assert desk.alerts("call") == [
        "Mayor of Elm: Our decision desk calls the race for Candidate Teal. The model projects Candidate Amber."
    ]
    assert desk.shown("lead") == before
    assert "Our decision desk calls: Candidate Teal" in desk.text("site/index.html")
    assert re.search("Night editor.*&lt;b&gt;Conceded", (desk.folder / "desk/index.html").read_text(), re.DOTALL)
    assert "The call for Candidate Teal is withdrawn" in desk.type("release", "mayor")
    assert desk.alerts("call_withdrawn") == ["Mayor of Elm: Our decision desk withdraws its call for Candidate Teal."]
    told = json.loads(desk.text("site/alerts.json"))["alerts"]
    assert [(alert["heading"], alert["withdrawn"]) for alert in told if alert["kind"] == "call"] == [
        ("Editors’ call", True)
    ]
    assert not [page for page in (desk.folder / "site").iterdir() if re.search("Conceded|Night ed", page.read_text())]


def test_a_hold_retracts_a_projection_and_a_release_restores_it_at_once(desk):
    desk.count()
    desk.type("hold", "mayor")
    assert not desk.projected
    assert "as editors have put the race on hold" in desk.alerts("retraction")[0]
    assert "editors are holding a race" in desk.alerts("majority_in_doubt")[0]
    desk.type("release", "mayor")
    assert desk.projected
    assert len(desk.alerts("projection")) == 2


def test_a_hold_typed_before_any_count_and_with_no_daemon_takes_effect_at_the_start(desk):
    desk.type("hold", "mayor", wait=False)
    desk.start()
    desk.count()
    assert not desk.projected
    assert desk.alerts("projection") == []


def test_a_projection_is_retracted_when_it_would_rest_on_a_doubted_count(desk):
    desk.count(oak=(4400, 4600), ash=(7000, 2000))
    desk.type("left", "mayor", "100")
    assert desk.projected
    desk.count(oak=(4600, 4400), ash=(7000, 2000))
    assert not desk.projected
    assert "as it would rest on a count that is now in doubt" in desk.alerts("retraction")[0]


def test_the_command_on_the_desk_page_settles_its_count(desk):
    desk.count()
    desk.count(oak=(70_000, 2000), ash=(80_000, 2000))
    with pytest.raises(ForecasterError, match="2 counts in doubt, such as Ash County and Oak County"):
        desk.type("accept", "mayor")
    with pytest.raises(ForecasterError, match="is now 72,000 votes, not 9,000"):
        desk.type("accept", "mayor", "--unit", "oak", "--votes", "9000")
    commands = [shlex.split(line) for line in re.findall("<code>(.*?)</code>", desk.text("desk/index.html"))]
    _, verb, _, *words = next(line for line in commands if {"accept", "--unit=$(x) 2"} <= set(line))
    desk.type(verb, *words)
    desk.type("reject", "mayor")
    assert desk.shown()["mayor"][NAMES[0]] == 87_000
    assert "An editor rejected this count." in desk.text("desk/index.html")


def test_a_slip_is_one_entry_whose_commands_work_under_any_name_of_the_config(desk):
    def paste(verb):
        lines = map(shlex.split, re.findall("<code>(.*?)</code>", desk.text("desk/index.html")))
        result = CliRunner().invoke(build_app(), next(line for line in lines if line[1] == verb)[1:])
        assert result.exit_code == 0, result.exception
        desk.wait(1)
        return desk.shown()["mayor"][NAMES[0]]

    renamed = (desk.folder / "election.toml").rename(desk.folder / "our night.toml")
    desk.worker.configure(read_config(renamed, FORMATS))
    desk.count()
    desk.count(oak=(70_000, 2000))
    assert desk.text("desk/index.html").count("<b>Candidate Amber</b>: 7,000 before, 70,000 now") == 1
    assert [paste(verb) for verb in ("accept", "undo", "reject")] == [77_000, 14_000, 14_000]
    desk.count(oak=(70_000, 2001))
    assert desk.shown()["mayor"] == dict(zip(NAMES, (14_000, 4001), strict=True))


def test_a_count_accepted_by_mistake_can_be_rejected_and_then_mended(desk):
    desk.count()
    desk.count(oak=(70_000, 2000))
    desk.type("accept", "mayor")
    assert desk.type("reject", "mayor") == "Mayor of Elm: rejected 72,000 votes from Oak County.\n"
    assert desk.shown()["mayor"][NAMES[0]] == 14_000
    desk.count(oak=(7100, 2000))
    assert desk.shown()["mayor"][NAMES[0]] == 14_100
    checked_export(desk.folder)


def test_any_figure_can_be_rejected_and_any_decision_undone(desk):
    desk.count(oak=(3000, 1000))
    desk.count(oak=(7600, 2000))
    with pytest.raises(ForecasterError, match=r"has 2 figures, such as .*7,600 from Oak County"):
        desk.type("reject", "mayor", "--candidate", "amber")
    said = desk.type("reject", "mayor", "--unit", "oak", "--candidate", "amber")
    assert said == "Mayor of Elm: rejected 7,600 votes for Candidate Amber from Oak County.\n"
    desk.type("call", "mayor", "teal")
    desk.type("note", "Phone the clerk")
    desk.type("undo")
    assert desk.type("undo", "mayor") == "Mayor of Elm: undid “call Candidate Teal”.\n"
    assert (len(desk.alerts("call_withdrawn")), desk.shown()["mayor"][NAMES[0]]) == (1, 10_000)
    desk.type("undo", "mayor")
    desk.start(units=UNITS.replace("10000", "10500"))
    assert desk.shown()["mayor"][NAMES[0]] == 14_600
    with pytest.raises(ForecasterError, match="no such decision"):
        desk.type("undo")
    checked_export(desk.folder)


def test_the_desk_page_says_why_a_race_is_blocked(desk):
    desk.start(races="race,name\nmayor,Mayor of Elm\n")
    desk.count()
    assert "<b>Mayor of Elm</b>: The race has no closing time" in desk.text("desk/index.html")


def test_a_backtest_and_a_replay_of_the_export_give_the_live_numbers(desk, forecaster):
    desk.count(oak=(4000, 3000), ash=(3000, 3500))
    desk.type("left", "mayor", "2,500", "--unit", "Oak", "--why", '=The clerk, "at ten"')
    desk.count(oak=(4500, 3300), ash=(30_000, 3500))
    desk.type("accept", "mayor")
    desk.type("note", "Phone the clerk", "--race", "mayor")
    desk.start(races=RACES.replace("Elm", "Elmwood"))
    desk.type("mark", "mayor", "cert")
    desk.type("hold", "mayor")
    desk.type("call", "mayor", "amber")
    live = desk.text("site/forecast.csv")
    desk.type("note", "Not yet seen by a daemon", wait=False)
    decisions = checked_export(desk.folder, private=True).decisions
    assert [each.kind for each in decisions] == ["ballots_left", "accept", "note", "certified", "hold", "call", "note"]
    assert decisions[0][3:9:3] == ("01", 2500)
    assert decisions[0].reason == '=The clerk, "at ten"'

    kept = desk.folder / "replayed"
    result = forecaster("replay", desk.folder / "export", "--speed", "1000000", "--keep", kept)
    assert result.returncode == 0, result.stderr
    replayed = (kept / "site/forecast.csv").read_text()
    assert [row[1:] for row in csv.reader(replayed.splitlines())] == [row[1:] for row in csv.reader(live.splitlines())]
    assert "Our decision desk calls: Candidate Amber" in (kept / "site/index.html").read_text()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (("hold", "mayr"), r"no race 'mayr' \(perhaps 'mayor'\)"),
        (("call", "mayor", "candidate"), "fits more than one candidate in Mayor of Elm"),
        (("call", "mayor", "Ambr"), "perhaps 'Amber'"),
        (("call", "mayor", ""), "There is no candidate"),
        (("left", "mayor", "100", "--unit", "county"), "fits more than one place"),
        (("left", "mayor", "12.5"), "is not a number of ballots"),
        (("accept", "mayor"), "has no count in doubt"),
        (("mark", "mayor", "done"), "the choices are 'complete', 'certified', 'counting'"),
    ],
)
def test_a_wrong_name_gets_a_sentence_and_decides_nothing(desk, words, message):
    desk.count()
    with pytest.raises(ForecasterError, match=message):
        desk.type(*words)
    desk.wait(1)
    assert "None has been recorded." in desk.text("desk/index.html")


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("il 6", "IL-06"), ("illinois 1", "IL-01"), ("IL12", "IL-12"), ("dona ana", "013"), ("13", "013")],
)
def test_names_are_found_as_people_type_them(typed, meant):
    known = {f"IL-{n:02}": [f"Illinois district {n}"] for n in (1, 6, 12)} | {"013": ["Doña Ana County"]}
    assert pick(typed, known, "race") == meant


@pytest.mark.parametrize(("row", "message"), [("veto,r,", "is none of call"), ("call,r,", "needs a candidate")])
def test_a_broken_decisions_file_names_its_row(row, message):
    with pytest.raises(ForecasterError, match=f"decisions.csv, row 2.*{message}"):
        parse_decisions(f"time,kind,race,candidate\n2030-11-06T02:00:00Z,{row}\n".encode(), "decisions.csv")


_PROJECTION = re.compile(
    r"(?i)model (still |again )?(projects|projected)|projection (agrees|of)|projected earlier|out of reach"
    r'|projected":true|"fate"|no projection;|,1,,,$|,1,[\d.]+,[01],,,$',
    re.MULTILINE,
)


@pytest.mark.parametrize("setting", ["public", "desk"])
def test_projections_and_early_odds_reach_readers_only_if_the_setting_allows(tmp_path, setting):
    def published(pattern):
        pages = (page for page in (tmp_path / "site").iterdir() if page.suffix not in (".js", ".css"))
        return {page.suffix for page in pages if re.search(pattern, page.read_text())}

    desk = Desk(tmp_path)
    desk.time -= timedelta(hours=1)
    polls = "".join(f"mayor,2030-11-01,{name},{pct}\n" for name, pct in zip(NAMES, (60, 35), strict=True))
    sections = f'[site]\nprojections = "{setting}"\n{feed("counts")}[[races]]\nrule = "majority"\n'
    desk.start(sections, races=RACES, units=UNITS, polls=f"race,end_date,candidate,pct\n{polls}")
    desk.count(oak=(70, 20), ash=(0, 0))
    early = published("Amber|Chance of a majority")
    assert "Favours Candidate Amber" in desk.text("desk/index.html")
    desk.wait(3600)
    desk.count()
    assert "Projects Candidate Amber" in desk.text("desk/index.html")
    desk.type("call", "mayor", "amber")
    every_kind = {".html", ".txt", ".atom", ".json", ".csv"}
    assert (early, published(_PROJECTION)) == ((set(), set()) if setting == "desk" else (every_kind, every_kind))
    assert published("Our decision desk") == every_kind - {".csv"}
    assert desk.shown()["mayor"][NAMES[0]] == 14_000
    checked_export(tmp_path)
    desk.database.close()


def test_a_broken_feed_section_does_not_block_a_call(desk):
    desk.count()
    with (desk.folder / "election.toml").open("a") as config:
        config.write(feed("second", "no-such-format"))
    desk.type("call", "mayor", "amber")
    assert len(desk.alerts("call")) == 1


def test_a_command_with_no_desk_folder_says_how_to_get_one(desk):
    shutil.rmtree(desk.folder / "desk")
    with pytest.raises(ForecasterError, match="`forecaster run` writes it anew"):
        desk.type("hold", "mayor")
