"""The desk's forms, in Chromium at a phone's width, against a real daemon. The counts are simulated."""

import json

import pytest

from forecaster.web_desk.access import Role
from tests.deploy.waiting import wait_for
from tests.pipeline.newsdesk import checked_export, feed, query, shown, table
from tests.web_desk.night import served

HEAD = '[election]\nname = "Elm"\n[[races]]\npolls_close = "2020-11-04T02:00:00Z"\n'
NAMES = ("Ann Amber", "Tom Teal")


def count(night, **units):
    (draft := night.folder / "draft").write_bytes(table("Mayor", NAMES, **units))
    draft.replace(night.folder / "county.dat")


def race_page(night):
    return "".join(page.read_text() for page in (night.folder / "site").glob("mayor*.html") if "card" not in page.name)


def votes(night, race="Mayor"):
    return shown(night.folder).get(race) if night.text("site/forecast.csv") else None


@pytest.fixture
def night(tmp_path):
    (tmp_path / "election.toml").write_text(HEAD + feed("county", more="every = 1"))
    (tmp_path / "county.dat").write_bytes(table("Mayor", NAMES, Oak=(700, 200), Ash=(600, 300)))
    with served(tmp_path) as night:
        wait_for(lambda: "Tom Teal" in night.text("desk/races.json"))
        yield night


def test_each_decision_reaches_the_site_survives_a_kill_and_is_undone(browser, night):
    phone, first = night.phone(browser, "Night editor"), {"Ann Amber": 1300, "Tom Teal": 500}

    def site():
        return night.text("site/index.html") + night.text("site/results.txt") + race_page(night)

    steps = [
        (lambda: phone.call("Ann Amber"), lambda: "Our decision desk calls: Ann Amber" in site()),
        (lambda: phone.press("Hold"), lambda: json.loads(night.text("desk/races.json"))["Mayor"]["held"]),
        (lambda: phone.fill("Ballots left", ballots="4,321"), lambda: "4321" in night.text("site/forecast.json")),
        (lambda: phone.fill("Complete or", state="certified"), lambda: "Certified" in night.text("site/results.txt")),
        (lambda: phone.fill("Note to readers", words="<b>Oak resumes"), lambda: "&lt;b&gt;Oak resumes" in site()),
        (lambda: phone.fill("Rename", candidate="Tom Teal", name="Thomas T"), lambda: "Thomas T" in votes(night)),
        (lambda: phone.fill("Merge"), lambda: votes(night) == {"Ann Amber": 1800}),
        (lambda: phone.fill("Hide"), lambda: votes(night).get("Other") == 500),
        (lambda: phone.fill("Reject a", candidate="Tom Teal", unit="Oak"), lambda: votes(night) != first),
    ]
    for at, (act, has_effect) in enumerate(steps):
        phone.open("Mayor")
        assert not has_effect(), at
        act()
        assert "What readers will see" in phone.words
        assert not has_effect(), at
        phone.press("Confirm")
        wait_for(has_effect)
        if at in (0, 5):
            night.restart()
            assert has_effect()
            phone.open("Mayor")
        phone.press("Undo")
        phone.press("Confirm")
        wait_for(lambda has_effect=has_effect: not has_effect() and votes(night) == first)
    assert query(night.folder, "SELECT DISTINCT editor FROM decisions WHERE kind != 'receipt'") == [("Night editor",)]
    assert "Traceback" not in night.text("log.txt")
    checked_export(night.folder)


def test_a_call_is_warned_of_and_refused_once_the_count_has_moved(browser, night):
    phone = night.phone(browser, "Night editor")
    phone.open("Mayor")
    phone.call("Tom Teal")
    assert "Ann Amber leads the count" in phone.words
    count(night, Oak=(800, 220), Ash=(600, 300))
    wait_for(lambda: "1400" in night.text("desk/races.json"))
    phone.press("Confirm anyway")
    assert "The count has changed since you looked" in phone.words
    assert "1,400" in phone.words
    assert query(night.folder, "SELECT * FROM decisions") == []


def test_a_doubt_leads_the_queue_and_is_accepted_there(browser, night):
    phone = night.phone(browser, "Night editor")
    count(night, Oak=(200, 700), Ash=(600, 300))
    wait_for(lambda: json.loads(night.text("desk/races.json"))["Mayor"]["doubted"])
    phone.page.goto(night.address)
    assert "Counts in doubt" in phone.words
    phone.press("Accept")
    phone.press("Confirm")
    wait_for(lambda: not json.loads(night.text("desk/races.json"))["Mayor"]["doubted"])
    assert votes(night) == {"Ann Amber": 800, "Tom Teal": 1000}


def test_of_two_editors_on_one_race_the_second_sees_the_first_and_neither_is_lost(browser, night):
    one, other = night.phone(browser, "Editor one"), night.phone(browser, "Editor two")
    for phone in (one, other):
        phone.open("Mayor")
    one.call("Ann Amber")
    other.fill("Ballots left", ballots="50")
    one.press("Confirm")
    other.press("Confirm")
    assert "Somebody has just decided" in other.words
    other.press("Confirm")
    stored = query(night.folder, "SELECT kind, editor FROM decisions WHERE kind != 'receipt'")
    assert stored == [("call", "Editor one"), ("ballots_left", "Editor two")]


def enter(phone, place, amber, teal, is_final=True):
    phone.open("Mayor")
    phone.follow(place)
    phone.page.get_by_label("Final here").set_checked(is_final)
    phone.fill(**{"votes:Ann Amber": amber, "votes:Tom Teal": teal})


def test_a_city_is_counted_from_reporters_entries_alone(browser, tmp_path):
    (tmp_path / "election.toml").write_text(HEAD)
    with served(tmp_path) as night:
        editor = night.phone(browser, "Night editor")
        editor.page.goto(night.address + "set-up")
        editor.fill(name="Mayor", candidates="Ann Amber / Green\nTom Teal", places="Oak\nAsh\nYew")
        editor.press("Confirm")
        wait_for(lambda: "Tom Teal" in night.text("desk/races.json"))
        one, other = (night.phone(browser, name, Role.REPORTER) for name in ("Reporter one", "Reporter two"))
        enter(one, "Oak", "410", "390")
        enter(other, "Ash", "300", "250")
        one.press("Confirm")
        other.press("Confirm")
        wait_for(lambda: votes(night) == {"Ann Amber": 710, "Tom Teal": 640})
        enter(one, "Yew", "4500", "380")
        assert "where a usual place so far has" in one.words
        one.press("Confirm anyway")
        night.restart()
        enter(one, "Yew", "450", "380")
        assert "had 4,500 here" in one.words
        one.press("Confirm anyway")
        wait_for(lambda: votes(night) == {"Ann Amber": 1160, "Tom Teal": 1020})
        wait_for(lambda: shown(tmp_path, "projected")["Mayor"]["Ann Amber"])
    checked_export(tmp_path)
