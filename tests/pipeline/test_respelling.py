"""A candidate or a race that is respelt during the night is the same one throughout. All counts are simulated."""

import json
import re

import pytest

from forecaster.editors.commands import Editor
from forecaster.setup.review import review_night
from forecaster.store.checkpoints import Checkpoint
from forecaster.store.published import read_histories
from tests.pipeline.newsdesk import Newsdesk, checked_export, feed, query, table

FEED = feed("state", "flat")
OWN = ("ANN AMBER", "TOM TEAL")
PAST = "mayor,{0},ANN AMBER,20\nmayor,{0},TOM TEAL,80\n"
UNITS = "race,unit,electorate\nmayor,Oak,10000\nmayor,Ash,10000\nmayor,Elm,3000\n"


def named(amber, teal):
    return f'{FEED}[names]\n"{OWN[0]}" = "{amber}"\n"{OWN[1]}" = "{teal}"\n'


def count(desk, names=OWN, name="state", elm=(0, 0)):
    desk.send(name, table(names=names, Oak=(7000, 2000), Ash=(7000, 2000), Elm=elm))


def call(desk, name):
    Editor(desk.folder / "election.toml", "Night editor", "").call("mayor", name)
    desk.wait(1)


def told(desk):
    return query(desk.folder, "SELECT kind, text FROM alerts WHERE text != '' AND kind NOT LIKE 'feed%'")


def atom_ids(desk):
    return set(re.findall("<id>(.*?)</id>", (desk.folder / "site/alerts.atom").read_text()))


def assert_one_story(desk, before, name):
    """Long enough for every pause between alerts to end, and through a restart."""
    for _ in range(2):
        desk.wait(3600)
        assert told(desk) == before
        assert f"Our decision desk calls: {name}" in (desk.folder / "site/index.html").read_text()
        with desk.database.reading() as connection:
            (history,) = read_histories(connection).values()
        assert history["votes"][0, history.names.index(name)] == 14000
        desk.start()
    checked_export(desk.folder)
    (desk.folder / "final.csv").write_text(f"race,candidate,votes\nmayor,{name},16000\nmayor,Teal,5000\n")
    review = review_night(desk.folder / "election.toml", desk.folder / "final.csv", None)
    assert f"Right: your editors called mayor for {name}" in review
    assert "Wrong" not in review


@pytest.fixture(params=["folded again", "resumed"])
def desk(tmp_path, request, monkeypatch):
    if request.param == "resumed":
        monkeypatch.setattr(Checkpoint, "is_due", True)
    desk = Newsdesk(tmp_path)
    yield desk
    desk.database.close()


@pytest.mark.parametrize(
    ("first", "then", "name"),
    [
        (FEED, named("The Mayor", "The Rival"), "The Mayor"),
        (named("The Mayor", "The Rival"), named("Nan Gold", "Blue"), "Nan Gold"),
        (named("The Mayor", "The Rival"), FEED, OWN[0]),
    ],
    ids=["given", "changed", "removed"],
)
def test_an_edit_of_the_names_is_no_news(desk, first, then, name):
    desk.start(first, units=UNITS, races="race,polls_close\nmayor,2030-11-06T02:00:00Z\n")
    count(desk)
    call(desk, "dem")
    before = told(desk)
    assert {"projection", "call"} <= dict(before).keys()
    entries = atom_ids(desk)
    desk.start(then)
    assert atom_ids(desk) == entries
    assert_one_story(desk, before, name)


@pytest.mark.parametrize("name", ["Ann M. Amber", "Nan Gold"])
def test_nor_is_a_feeds_own_respelling(desk, name):
    desk.start(FEED, units=UNITS)
    count(desk)
    call(desk, "dem")
    before = told(desk)
    count(desk, (name, OWN[1]))
    assert_one_story(desk, before, name)


def test_nor_is_a_preferred_feed_that_comes_late_with_its_own_spelling(desk):
    desk.start(f'{feed("wire", "flat")}{FEED}[aliases]\n"{OWN[0]}" = "Nan Gold"\n', units=UNITS)
    count(desk)
    call(desk, "dem")
    before = told(desk)
    count(desk, ("Nan Gold", "Tom Teal"), "wire")
    assert_one_story(desk, before, "Nan Gold")


def test_a_call_does_not_pass_to_another_partys_candidate_who_takes_the_place(desk):
    desk.start(FEED, units=UNITS)
    count(desk)
    call(desk, "dem")
    desk.send("state", table(names=("Gil Green", OWN[1]), Oak=(7000, 2000)).replace(b"dem", b"green"))
    assert "Gil Green" in desk.shown()["mayor"]
    assert "calls: Gil Green" not in (desk.folder / "site/index.html").read_text()


def test_a_call_that_is_withdrawn_under_a_new_name_is_struck_out_under_the_old(desk):
    desk.start(FEED, units=UNITS)
    count(desk)
    call(desk, "dem")
    desk.start(named("The Mayor", "The Rival"))
    Editor(desk.folder / "election.toml", "Night editor", "").release("mayor")
    desk.wait(1)
    assert desk.alerts("call_withdrawn") == ["mayor: Our decision desk withdraws its call for The Mayor."]
    assert [
        alert.candidate for alert in desk.worker.pipeline.desk_state(desk.time, []).alerts if alert.kind == "call"
    ] == ["The Mayor"]


@pytest.mark.parametrize(
    "files",
    [
        {"polls": "race,end_date,Amber,Teal\nmayor,2030-11-01,30,60\n"},
        {"polls": "race,end_date,The Mayor,The Rival\nmayor,2030-11-01,30,60\n"},
        {"races": "race,prior_candidate,prior_lead,prior_sd\nmayor,Amber,-20,3\n"},
        {"baseline": "race,unit,party,votes\nmayor,Oak,The Mayor,20\nmayor,Oak,The Rival,70\n"},
        {"history": "race,year,party,share\n" + "".join(map(PAST.format, (2018, 2022, 2026)))},
    ],
)
def test_the_users_files_hold_under_any_of_the_names(desk, files):
    desk.start(named("The Mayor", "The Rival"), **files)
    desk.send("state", table(names=OWN, Oak=(0, 0)).replace(b"dem", b"").replace(b"rep", b""))
    lead = desk.shown("lead")["mayor"]["The Mayor"]
    assert lead < -5
    desk.start(named("Nan Gold", "Blue"))
    assert desk.shown("lead")["mayor"]["Nan Gold"] == pytest.approx(lead, abs=0.05)
    checked_export(desk.folder)


def test_so_do_blocs_incumbents_and_the_users_own_alerts(desk):
    watch = '[[alerts]]\nwhen = "share"\nabove = 60\ncandidate = "Amber"\n'
    desk.start(named("The Mayor", "The Rival") + watch, races="race,blocs\nmayor,Left: Amber; Right: The Rival\n")
    count(desk, ("ANN AMBER (I)", OWN[1]))
    desk.start(named("Nan Gold", "Blue").replace("AMBER", "AMBER (I)") + watch.replace("60", "65"))
    (race,) = json.loads((desk.folder / "site/forecast.json").read_text())["races"]
    assert [round(bloc["share"], -1) for bloc in race["blocs"]] == [80, 20]
    assert race["incumbents"] == ["Nan Gold"]
    assert "Nan Gold's likely final share" in desk.alerts("watch")[-1]


def with_id(race):
    return f'{FEED}[[races]]\nmatch = "mayor"\nid = "{race}"\nname = "Mayor"\n' if race else FEED


@pytest.mark.parametrize(("first", "then"), [("", "city"), ("city", "hall"), ("city", "")])
def test_a_race_keeps_its_decisions_alerts_and_history_under_a_new_id(desk, first, then):
    desk.start(with_id(first), units=UNITS)
    count(desk)
    editor = Editor(desk.folder / "election.toml", "Night editor", "")
    editor.left("mayor", "1234", "")
    editor.hold("mayor")
    call(desk, "dem")
    before, entries, race = told(desk), atom_ids(desk), then or "mayor"
    desk.start(with_id(then))
    for _ in range(2):
        desk.wait(3600)
        assert desk.shown("remaining") == {race: dict.fromkeys(OWN, 1234)}
        assert not any(desk.shown("projected")[race].values())
        assert f"Our decision desk calls: {OWN[0]}" in (desk.folder / "site/index.html").read_text()
        assert (told(desk), atom_ids(desk)) == (before, entries)
        assert query(desk.folder, "SELECT race, count(*) > 1 FROM moments GROUP BY race") == [(race, 1)]
        desk.start()
    checked_export(desk.folder)


def test_an_id_that_two_counties_use_is_the_earlier_id_of_neither(desk):
    desk.start(feed("elm", "flat", 'county = "Elm"') + feed("oak", "flat", 'county = "Oak"'))
    count(desk, name="elm")
    count(desk, name="oak")
    assert [race.earlier_ids for race in desk.election.races.values()] == [(), ()]
