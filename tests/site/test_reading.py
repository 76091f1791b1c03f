"""Every kind of page in Chromium: for any reader, on any screen, and as it is searched and sorted."""

from dataclasses import replace

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from forecaster.daemon.loopback import serve_site
from forecaster.election.forecast import ChamberForecast, PartyTotal
from forecaster.election.race import Call, Rule
from forecaster.election.site_options import Group, SiteOptions
from forecaster.site.files import group_file, race_file
from forecaster.site.publisher import Publisher
from tests.site.made_up import at, detail, duel, history, night, poll_average, race, row, unit_shapes, wards

MAYOR, LISTS = race_file("mayor"), race_file("lists")
PAGES = ["index.html", "races.html", group_file("Seats"), "wall.html", "embed.html", MAYOR, LISTS]
PAGES += [f"embed-{MAYOR}", f"embed-map-{MAYOR}"]


def publish(publisher, votes=5200):
    amber = row("Ambér Longname-Doublebarrel", votes, 51, 2, 0.8, party="Democratic")
    mayor = race(amber, row("Teal", 4800, 49, -2, 0.2, party="Republican", needed_share=52), recount=0.3)
    lists = [row(f"List {n}", 130 - n * 10, 15 - n, 1 - n, n == 0, threshold_probability=1 - n / 11) for n in range(12)]
    races = [
        mayor,
        race(*lists, id="lists", rule=Rule.PARTY_LIST, threshold=5),
        race(row("Rose", 9, 100, 100, 1), id="clerk"),
        duel(id="judge", chance=1, projected=True, calls=(Call("Amber", "Wire"),)),
        *(duel(0, 0, id=f"seat {n}", polls_close=at(60)) for n in range(3)),
    ]
    chances = np.array([0, 0.1, 0.2, 0.4, 0.3, 0])
    parties = PartyTotal("dem", chances, 3, 1, 4, 0.7), PartyTotal("rep", chances[::-1], 2, 1, 4, 0.3)
    details = {each.race.id: detail(each) for each in races}
    details["mayor"] = detail(mayor, units=wards(), polls=poll_average())
    earlier = [
        replace(mayor, candidates=tuple(r._replace(votes=r.votes // n) for r in mayor.candidates)) for n in (4, 2)
    ]
    forecast = night(*races, chambers=(ChamberForecast("Council", 5, 0, parties),))
    publisher.publish(forecast, details, [], [], {"mayor": history(*earlier, mayor)})
    publisher.beat(at(votes))


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    publisher = Publisher(
        folder, "Town vote", "Replay", SiteOptions(groups=[Group("Seats", ("seat*",))], maps=[unit_shapes()])
    )
    with serve_site(folder, 0) as address:
        yield publisher, address.rstrip("/") + "/"


@pytest.fixture
def visit(browser, site):
    publisher, address = site
    publish(publisher)
    pages, errors = [], []

    def open_page(name, **options):
        pages.append(page := browser.new_page(viewport={"width": 360, "height": 640}, **options))
        page.on("pageerror", errors.append)
        page.goto(address + name)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert errors == []


@pytest.mark.parametrize("name", PAGES)
def test_a_page_has_no_axe_violation_in_light_or_dark_and_fits_a_phone(visit, name):
    page = visit(name)
    page.evaluate("document.querySelectorAll('details').forEach(panel => panel.open = true)")
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        results = Axe().run(page)
        assert results.violations_count == 0, results.generate_report()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_with_scripts_off_all_is_there_and_no_control_is_dead(visit):
    board, mayor = (visit(name, java_script_enabled=False) for name in ("index.html", MAYOR))
    expect(board.locator("tr[data-race]:visible")).to_have_count(6)
    for heading in ("50 ways it could end", "On the map", "The forecast through the night", "Why the forecast moved"):
        expect(mayor.get_by_role("heading", name=heading)).to_be_visible()
    expect(mayor.locator("#places tbody tr:visible")).to_have_count(6)
    expect(mayor.locator("button:visible, input:visible, select:visible")).to_have_count(0)
    expect(board.locator("button:visible, select:visible")).to_have_text(["Search"])
    board.get_by_role("button").click()
    expect(board.locator(".listing a")).to_have_count(7)


def test_nothing_is_told_by_colour_alone(visit):
    mayor = visit(MAYOR)
    styles = "(marks, names) => marks.map(mark => names.map(name => getComputedStyle(mark)[name]).join())"
    for figure in mayor.locator(".chart").all():
        dashes = figure.locator(".plot .line").evaluate_all(styles, ["strokeDasharray"])
        assert len(set(dashes)) == len(dashes)
    for figure in (".outcomes", ".map > svg"):
        solid, hollow = (mayor.locator(f"{figure} .{kind} circle").first for kind in ("full", "ring"))
        assert solid.evaluate_all(styles, ["strokeWidth"]) != hollow.evaluate_all(styles, ["strokeWidth"])
    assert len(set(mayor.locator(".card").evaluate_all(styles, ["borderTopStyle"]))) == 2
    board = visit("index.html")
    assert len(set(board.locator(".call, .projection").evaluate_all(styles, ["borderTopStyle"]))) == 2
    expect(board.locator("[data-race=mayor] td:has(.swatch)")).to_contain_text("(Democratic)")


def test_a_search_and_its_focus_survive_an_update(visit, site):
    page = visit("index.html")
    box, rows = page.get_by_role("searchbox"), page.locator("[data-find]:visible")
    box.fill("rose")
    expect(rows).to_have_text(["Clerk Rose"])
    box.fill("amber democ")
    expect(rows).to_have_count(1)
    publish(site[0], 7200)
    expect(rows).to_contain_text("+20.0", timeout=5000)
    expect(box).to_be_focused()
    expect(box).to_have_value("amber democ")
    expect(page.locator("#find output")).to_have_text("Races found: 1")
    box.fill("")
    page.get_by_role("combobox").select_option("waiting")
    expect(rows).to_have_count(3)


def test_a_sorted_table_stays_sorted_through_an_update(visit, site):
    page = visit(MAYOR)
    button, names = page.get_by_role("button", name="Counted lead"), page.locator("#places tbody th")
    button.press("Enter")
    expect(names).to_have_text([f"Ward {n}" for n in (4, 2, 0, 1, 3, 5)])
    button.press("Enter")
    top = button.bounding_box()["y"]
    publish(site[0], 7200)
    expect(page.locator(".candidates")).to_contain_text("7,200", timeout=5000)
    expect(names).to_have_text([f"Ward {n}" for n in (5, 3, 1, 0, 2, 4)])
    expect(button).to_be_focused()
    assert button.bounding_box()["y"] == pytest.approx(top, abs=2)


@pytest.mark.parametrize("name", [f"embed-{MAYOR}", "wall.html"])
def test_a_card_and_the_wall_screen_update_themselves(visit, site, name):
    page = visit(name)
    publish(site[0], 7200)
    expect(page.locator("main")).to_contain_text("7,200", timeout=5000)
