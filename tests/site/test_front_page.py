"""The front page of a long ballot, its sections and its search."""

import csv
import io
import json
import re
from dataclasses import replace

import pytest
from lxml import html
from playwright.sync_api import expect

from forecaster.daemon.loopback import serve_site
from forecaster.election.forecast import CountState
from forecaster.election.race import Race
from forecaster.site.files import card_file, office_file, places_file, race_file
from forecaster.site.offices import by_office
from forecaster.site.pages import Pages, SiteState
from forecaster.site.publisher import Publisher
from tests.pipeline.newsdesk import CLOSED, Newsdesk, feed, table
from tests.site.made_up import START, details, drawn, night, race, row


def contest(name, lead=4.0, parties=("Dem", "Rep"), **fields):
    rows = row("Amber", 5200, 52, lead, 0.9, party=parties[0]), row("Teal", 4800, 48, -lead, 0.1, party=parties[1])
    return replace(race(*rows, id=name, name=name, **fields), count=CountState(precincts=(12, 40)))


def ballot(size):
    """A simulated ballot, with the top of it last."""
    offices = ("Soil and Water Supervisor", "California District", "New York District", "County Sheriff", "Mayor")
    local = (f"{offices[n % 5]} {n // 5 + 1}" for n in range(size - 1))
    return night(
        *(contest(name, parties=("Dem", "Rep") if "District" in name else ("", "")) for name in local),
        contest("Governor"),
    )


@pytest.mark.parametrize(
    ("name", "heading"),
    [
        ("PRESIDENTIAL PREFERENCE (REP)", "President"),
        ("UNITED STATES SENATOR - Short Term", "U.S. Senate"),
        ("NC GOVERNOR (LIB)", "Statewide offices"),
        ("State Auditor", "Statewide offices"),
        ("County Auditor/Treasurer (Elm)", "County offices"),
        ("NC HOUSE OF REPRESENTATIVES DISTRICT 035 (REP)", "State House"),
        ("ELM COUNTY BOARD OF EDUCATION DISTRICT 03", "School boards"),
        ("ELM UNIFIED SCHOOL DISTRICT SPECIAL ELECTION - MEASURE Q", "Ballot measures"),
        ("Council Member (Oak) (Elect 2)", "City councils"),
        ("Town Supervisor Seat A (Oak Township)", "City and town offices"),
        ("Judge - 2nd District Court 26", "Courts"),
        ("Reeve 1", "Reeve"),
        ("Keeper of the Pound", "Other races"),
    ],
)
def test_a_race_is_put_with_its_office(name, heading):
    offices = by_office([Race("it", name), *(Race(str(n), f"Reeve {n}") for n in range(2, 20))])
    assert [office.heading for office in offices if Race("it", name) in office.races] == [heading]


def test_with_3682_races_the_front_page_is_small_and_each_race_is_two_taps_away():
    forecast = ballot(3682)
    files = {file.name: file for file in Pages("State vote", "").files(SiteState(forecast, details(forecast)))}
    front = files["index.html"].draw()
    assert len(front.encode()) < 200_000
    assert html.fromstring(front).xpath("//main//h2/a/text()")[0] == "Governor"
    sections = set(re.findall(r'href="(office-[^"]+)"', front))
    reached = {
        link
        for page in (front, *(files[name].draw() for name in sections))
        for link in re.findall(r'href="(race-[^"]+)"', page)
    }
    assert reached == set(map(race_file, forecast.races))


def test_a_party_has_one_name_but_the_data_keeps_the_feeds():
    races = (contest(f"Ward {n}", parties=(party, "R")) for n, party in enumerate(("DFL", "DFL", "Democratic")))
    files = drawn(night(*races))
    assert set(re.findall(r"Amber <[^>]*>\(?(\w+)", files["index.html"])) == {"DFL"}
    assert "Democratic" in files["forecast.csv"] and "Democratic" in files["forecast.json"]


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder, forecast = tmp_path_factory.mktemp("site"), ballot(151)
    publisher = Publisher(folder, "State vote")
    publisher.publish(forecast, details(forecast), [], [])
    publisher.beat(START)
    with serve_site(folder, 0) as address:
        yield address


@pytest.fixture
def page(browser):
    with browser.new_context(viewport={"width": 360, "height": 640}) as context:
        yield context.new_page()


def test_a_phones_first_screen_says_who_leads_who_is_likely_to_win_and_what_is_counted(page, address):
    page.goto(address)
    expect(page.locator("#banner")).to_contain_text("Updated")
    card = page.locator(".race-card").first
    for words in ("Governor", "Likely: Amber first", "Est. 50% counted · 12 of 40 precincts", "5,200", "48.0%"):
        expect(card.get_by_text(words).first).to_be_in_viewport(ratio=1)


@pytest.mark.parametrize(
    ("words", "found"),
    [
        ("California District 1", 1),
        ("NY22", 1),
        ("Democrat", 61),
        ("sher 07", 1),
        ("teal governor", 1),
        ("nobody", 0),
        ("county offices 7", 1),
        ("ma 1", 0),
        ("1 ma", 1),
    ],
)
def test_one_search_from_the_front_page_finds_a_district_a_party_or_a_candidate(page, address, words, found):
    page.goto(address)
    page.get_by_role("searchbox").fill(words)
    page.keyboard.press("Enter")
    expect(page.locator("#find output")).to_have_text(f"Races found: {found}")
    expect(page.locator("[data-find]:visible")).to_have_count(found)


def test_a_search_and_the_readers_place_outlast_back_and_reload(page, address):
    page.goto(address + office_file("County offices"))
    page.get_by_role("searchbox").fill("amber sheriff")
    page.get_by_role("combobox").select_option("undecided")
    assert page.url.endswith("?q=amber+sheriff&only=undecided")
    link = page.get_by_role("link", name="County Sheriff 20")
    link.scroll_into_view_if_needed()
    place = link.bounding_box()["y"]
    link.click()
    expect(page.locator("h1")).to_have_text("County Sheriff 20")
    for again in (page.go_back, page.reload):
        again()
        expect(page.get_by_role("searchbox")).to_have_value("amber sheriff")
        expect(page.locator("#find output")).to_have_text("Races found: 30")
        expect(page.locator("#banner")).to_contain_text("Updated")
        assert link.bounding_box()["y"] == pytest.approx(place, abs=40)
    page.goto(address + office_file("County offices") + "?q=sheriff+2")
    expect(page.locator("[data-find]:visible")).to_have_count(1)


PRECINCTS = b"""race,unit,candidate,votes,precincts_reporting,precincts_total
mayor,Oak,Amber,9000,9,10
mayor,Oak,Teal,1000,9,10
mayor,=Elm,Amber,8000,8,10
mayor,=Elm,Teal,1000,8,10
"""


def test_precincts_are_added_up_and_places_have_a_file(tmp_path):
    newsdesk = Newsdesk(tmp_path)
    newsdesk.start(feed("county") + CLOSED)
    newsdesk.send("county", PRECINCTS)
    site = tmp_path / "site"
    for name in ("index.html", race_file("mayor"), card_file("mayor"), "wall.html", "results.txt"):
        assert "17 of 20 precincts" in (site / name).read_text()
    (mayor,) = json.loads((site / "forecast.json").read_text())["races"]
    assert (mayor["precincts_reporting"], mayor["precincts"], mayor["places"]) == (17, 20, places_file("mayor"))
    rows = csv.DictReader(io.StringIO((site / mayor["places"]).read_text()))
    assert {(row["unit"], row["candidate"]): row["votes"] for row in rows} == {
        ("Oak", "Amber"): "9000",
        ("Oak", "Teal"): "1000",
        ("'=Elm", "Amber"): "8000",
        ("'=Elm", "Teal"): "1000",
    }


def test_a_race_without_a_forecast_shows_its_count_and_nothing_of_the_model(tmp_path):
    newsdesk, site = Newsdesk(tmp_path), tmp_path / "site"
    newsdesk.start(feed("county") + CLOSED + "forecast = false\n")
    newsdesk.send("county", PRECINCTS)
    newsdesk.wait(3600)
    for name in ("index.html", race_file("mayor"), card_file("mayor"), "wall.html", "embed.html", "alerts.html"):
        main = html.fromstring((site / name).read_text()).find(".//main").text_content()
        assert not re.search(r"(?i)likely|forecast|chance|projects|est\.|left to|favor", main), name
    assert "17,000" in (site / "index.html").read_text() and "Oak" in (site / race_file("mayor")).read_text()
    for line in csv.DictReader(io.StringIO((site / "forecast.csv").read_text())):
        assert {key for key, value in line.items() if value} == {"time", "race", "candidate", "votes"}
    (mayor,) = json.loads((site / "forecast.json").read_text())["races"]
    assert mayor["remaining"] is mayor["candidates"][0]["win_probability"] is None
    newsdesk.send("county", PRECINCTS.replace(b"total\n", b"total,status\n").replace(b",10\n", b",10,certified\n"))
    assert "Certified: Amber first" in (site / "index.html").read_text()


def test_a_listed_race_has_a_page_a_card_and_an_address_before_any_feed_answers(tmp_path):
    newsdesk = Newsdesk(tmp_path)
    newsdesk.start(feed("county") + '[site]\nurl = "https://example.org/vote"\n', races="race,name\nmayor,Mayor\n")
    (listed,) = csv.DictReader(io.StringIO((tmp_path / "site" / "addresses.csv").read_text()))
    paths = [tmp_path / "site" / listed[form].removeprefix("https://example.org/vote/") for form in ("page", "card")]
    assert all("with the first votes" in path.read_text() for path in paths)
    newsdesk.send("county", table(total=(5111, 4000)))
    assert all("5,111" in path.read_text() for path in paths)
    preview = html.fromstring(paths[0].read_text()).xpath("//meta[starts-with(@property, 'og:')]")
    said = {tag.get("property"): tag.get("content") for tag in preview}
    assert (said["og:title"], said["og:url"]) == ("Mayor · Test", listed["page"])


def test_a_number_that_tells_two_races_apart_gives_way_to_the_county(tmp_path):
    lines = [
        f"MN;{county};;5031;Soil and Water Supervisor;{area};900{n};{name}{area};;;NP;1;2;{10 + n};50.00;21"
        for county, area in (("01", 3001), ("02", 1003), ("02", 1004))
        for n, name in enumerate(("Amber", "Teal"))
    ]
    newsdesk = Newsdesk(tmp_path)
    newsdesk.start(feed("state", "minnesota"))
    newsdesk.send("state", "\n".join(lines).encode())
    assert {race.id[-6:]: race.name.partition(" (")[2] for race in newsdesk.election.races.values()} == {
        "(3001)": "Aitkin)",
        "(1003)": "Anoka, 1003)",
        "(1004)": "Anoka, 1004)",
    }
