"""Cards in somebody else's page, and walls on a screen."""

import re
from html import unescape

import numpy as np
import pytest
from playwright.sync_api import expect

from forecaster.daemon.loopback import serve_site
from forecaster.election.alert import FeedHealth
from forecaster.election.forecast import ChamberForecast, PartyTotal
from forecaster.election.race import Call
from forecaster.election.site_options import SiteOptions
from forecaster.site.files import race_file
from forecaster.site.publisher import Publisher
from tests.site.made_up import START, at, detail, duel, night, race, row, unit_shapes, wards

CHANCES = np.array([0, 0.1, 0.2, 0.4, 0.3, 0])
PARTIES = PartyTotal("dem", CHANCES, 3, 1, 4, 0.7), PartyTotal("rep", CHANCES[::-1], 2, 1, 4, 0.3)
CHAMBERS = tuple(ChamberForecast(name, 5, 0, PARTIES) for name in ("Senate", "House"))
FAILING = [FeedHealth("county", last_good=START, failures=2, problem="It answered 503.")]


def long_ballot(id, is_called=True):
    names = [f"Amberly Longname-Doublebarrel {n}" for n in range(7)]
    rows = (row(name, 9_000_000 - n, 14, 1 - n, 1 / 7, party="Democratic") for n, name in enumerate(names))
    calls = [Call(name, by) for by in ("The Wire", "Our decision desk") for name in names[:3]] * is_called
    name = f"Special Election for Member of the Board of Education, Trustee Area {id} (Unexpired term ending in 2032)"
    return race(*rows, id=id, name=name, seats=3, calls=tuple(calls))


@pytest.fixture
def site(tmp_path):
    publisher = Publisher(tmp_path, "Town vote", "Replay", SiteOptions("The Bugle", maps=[unit_shapes()]))

    def show(*races, chambers=(), feeds=(), minutes=0):
        known = {each.race.id: detail(each, **{"units": wards()} if each.race.id == "mayor" else {}) for each in races}
        publisher.publish(night(*races, chambers=chambers), known, [], feeds)
        publisher.beat(at(minutes))

    with serve_site(tmp_path, 0) as show.address:
        yield show


FITS = """() => {
  const box = (element) => element.getBoundingClientRect();
  const panels = [...document.querySelectorAll(".panels li")];
  const lines = (panel) => [...panel.querySelectorAll(".result, .note")];
  return {
    page: [document.documentElement.scrollWidth, document.documentElement.scrollHeight],
    cut: panels.filter((panel) => lines(panel).some((line) => box(line).bottom > box(panel).bottom + 1)).length,
    filled: [...panels, ...document.querySelectorAll(".balance")]
      .reduce((sum, each) => sum + box(each).width * box(each).height, 0) / 1920 / 1080,
    smallest: Math.min(...panels.map((panel) => parseFloat(getComputedStyle(panel.firstChild).fontSize))),
  };
}"""


@pytest.mark.parametrize("is_crowded", [False, True])
@pytest.mark.parametrize("count", [1, 3, 4, 7, 30])
def test_a_wall_fills_its_screen_and_never_overflows(browser, site, count, is_crowded):
    races = [long_ballot(str(n)) if is_crowded else duel(id=str(n)) for n in range(count)]
    site(*races, chambers=CHAMBERS * is_crowded, feeds=FAILING * is_crowded)
    with browser.new_context(viewport={"width": 1920, "height": 1080}) as context:
        page = context.new_page()
        page.goto(site.address + "wall.html")
        expect(page.get_by_text("is failing" if is_crowded else "Updated")).to_be_in_viewport(ratio=1)
        expect(page.get_by_text("The Bugle")).to_be_in_viewport(ratio=1)
        found = page.evaluate(FITS)
    assert (found["page"], found["cut"]) == ([1920, 1080], 0)
    assert found["filled"] > 0.6 and found["smallest"] >= 16


@pytest.mark.parametrize("width", [360, 700])
@pytest.mark.parametrize(("name", "number"), [("index.html", 0), (race_file("long"), 0), (race_file("mayor"), 1)])
def test_a_copied_snippet_gives_a_card_that_sizes_its_frame_and_says_when_it_is_stale(
    browser, site, tmp_path_factory, name, number, width
):
    site(duel(), long_ballot("long", is_called=False))
    with browser.new_context(viewport={"width": width, "height": 800}) as context:
        page, article = context.new_page(), tmp_path_factory.mktemp("article")
        page.goto(site.address + name)
        snippet = page.locator("[data-snippet]").nth(number).text_content()
        assert unescape(re.search('src="([^"]*)', snippet)[1]).startswith(site.address)
        (article / "index.html").write_text(f"<!doctype html><h1>A story</h1>{snippet}")
        with serve_site(article, 0) as address:
            page.goto(address)
            card, heights = page.frames[1], []
            for words in ("Updated", "is failing. Its figures are from"):
                expect(card.locator("#banner")).to_contain_text(words, use_inner_text=True, timeout=8000)
                card.wait_for_function("Math.abs(innerHeight - document.documentElement.offsetHeight) <= 1")
                assert card.evaluate("document.documentElement.scrollWidth <= innerWidth")
                heights.append(page.locator("iframe").bounding_box()["height"])
                site(duel(), long_ballot("long"), chambers=CHAMBERS, feeds=FAILING, minutes=0.02)
            assert heights[0] < heights[1]
            assert card.locator(".map").count() == number


def test_the_text_for_print_says_when_a_feed_has_failed(site, tmp_path):
    site(duel())
    site(duel(), feeds=FAILING)
    assert "is failing. Its figures are from May 1, 8:00 PM UTC" in (tmp_path / "results.txt").read_text()
