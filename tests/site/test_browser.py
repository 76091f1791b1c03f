"""An open page in Chromium, served from a sub-path on loopback."""

import os
import re
import subprocess
import sys
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from forecaster.daemon.loopback import serve_site
from forecaster.election.alert import Alert, AlertKind, FeedHealth, NightCheck, Rank
from forecaster.election.site_options import PLAIN, Group, SiteOptions
from forecaster.site.files import group_file, race_file
from forecaster.site.private.desk_page import DeskPage, DeskState
from forecaster.site.publisher import Publisher
from forecaster.site.theme import Theme
from tests.site.made_up import START, at, detail, duel, night, poll_average, race, row

MAYOR = race_file("mayor")


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):
            super().handle()


class Site:
    def __init__(self, root, label=""):
        self.folder = root / "news" / "vote"
        self.publisher = Publisher(self.folder, "Town vote", label, SiteOptions(groups=[Group("Offices", ("clerk",))]))
        self.server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=root))
        self.url = f"http://127.0.0.1:{self.server.server_port}/news/vote/"
        self.beats = 0
        threading.Thread(target=self.server.serve_forever, args=(0.02,), daemon=True).start()

    def show(self, *races, alerts=(), feeds=()):
        details = {each.race.id: detail(each, polls=poll_average()) for each in races}
        self.publisher.publish(night(*races), details, alerts, feeds)
        self.beat()

    def beat(self, finished=False):
        self.beats += 1
        self.publisher.beat(at(self.beats / 60), finished)

    def stop(self):
        self.server.shutdown()
        self.server.server_close()


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 360, "height": 640})
    errors = []
    page.on("pageerror", errors.append)
    yield page
    page.close()
    assert errors == []


@pytest.fixture
def site(tmp_path, request):
    site = Site(tmp_path, getattr(request, "param", ""))
    site.show(duel())
    yield site
    site.stop()


def open_with_clock(page, site, year):
    page.clock.install(time=f"{year}-01-01T00:00:00Z")
    page.goto(site.url + MAYOR)
    expect(page.locator("#banner")).to_contain_text("Updated")


def pass_time(page, seconds):
    """Jumps ahead, then gives the page a real moment to ask for the heartbeat."""
    page.clock.fast_forward(seconds * 1000)
    page.wait_for_timeout(300)


def test_a_race_page_updates_and_keeps_its_scroll_focus_and_open_panel(page, site):
    page.goto(site.url + MAYOR)
    expect(page.locator("#banner")).to_contain_text("Updated")
    summary = page.locator("summary", has_text="The polls")
    summary.click()
    place = summary.bounding_box()["y"]
    site.show(duel(7200), alerts=[Alert(START, AlertKind.FIRST_VOTES, "clerk", "", "News from elsewhere.")])
    expect(page.locator("main")).to_contain_text("7,200", timeout=5000)
    expect(page.locator("#banner")).to_contain_text("News from elsewhere.")
    expect(summary).to_be_focused()
    expect(page.get_by_text("Sample Polling").first).to_be_visible()
    assert summary.bounding_box()["y"] == pytest.approx(place, abs=2)


def test_the_focus_follows_a_race_that_moves_on_the_board(page, site):
    others = [duel(id=f"seat {n}", lead=n, featured=False) for n in range(1, 12)]
    site.show(duel(name="Zone", featured=False), *others)
    page.goto(site.url)
    link = page.get_by_role("link", name="Zone")
    link.focus()
    scroll = page.evaluate("scrollY")
    site.show(duel(name="Area", featured=False), *others)
    expect(page.locator("tbody tr").first).to_contain_text("Area", timeout=5000)
    expect(page.get_by_role("link", name="Area")).to_be_focused()
    assert page.evaluate("scrollY") == scroll > 0


@pytest.mark.parametrize("year", [2001, 2040])
def test_the_warning_follows_the_heartbeat_whatever_the_readers_clock_says(page, site, year):
    open_with_clock(page, site, year)
    for _ in range(2):
        site.beat()
        pass_time(page, 10)
        assert page.locator("#liveness").inner_text() == ""
    pass_time(page, 18)
    expect(page.locator("#liveness")).to_contain_text("The forecaster has stopped publishing")
    site.beat()
    expect(page.locator("#liveness")).to_be_empty()


def test_the_page_warns_when_the_web_server_is_gone(page, site):
    open_with_clock(page, site, 2030)
    site.stop()
    pass_time(page, 136)  # it has had no time to learn the site's pace
    expect(page.locator("#liveness")).to_contain_text("The site cannot be reached")


def test_a_page_opened_long_after_the_last_heartbeat_warns_at_once(page, site):
    os.utime(site.folder / "heartbeat.json", (time.time() - 600,) * 2)
    page.goto(site.url)
    expect(page.locator("#liveness")).to_contain_text("Updates have stopped")


@pytest.mark.parametrize("site", ["Replay"], indirect=True)
def test_a_finished_replay_says_so_even_after_its_server_has_gone(page, site):
    open_with_clock(page, site, 2030)
    site.beat(finished=True)
    expect(page.locator("#liveness")).to_have_text("This replay has ended.")
    site.stop()
    pass_time(page, 60)
    assert page.locator("#liveness").inner_text() == "This replay has ended."


def test_with_scripts_off_a_race_page_still_shows_a_feeds_problem(browser, site):
    site.show(duel(), feeds=[FeedHealth("county", failures=1, problem="It answered 503.")])
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(site.url + MAYOR)
        assert "Amber is likely" in page.inner_text("main")
        assert "It answered 503." in page.frames[1].inner_text("body")


def test_long_names_do_not_make_a_phone_scroll_sideways(page, site):
    long = "Amberamberamberamberamberamberamber"
    rows = row(long, 52_000_000, 52, 4, 0.9), row(long[1:], 48_000_000, 48, -4, 0.1, needed_share=55)
    site.show(race(*rows, name=long * 2), alerts=[Alert(START, AlertKind.FIRST_VOTES, "mayor", "", long * 2)])
    for name in ("index.html", "alerts.html", MAYOR):
        page.goto(site.url + name)
        assert page.evaluate("document.documentElement.scrollWidth") == 360


# Lets the browser's own Notification and oscillator work, and records their use.
SPIES = """
window.notes = []; window.tones = 0;
window.Notification = class extends Notification {
  constructor(title, options) { super(title, options); notes.push(`${title}: ${options.body}`); }
};
const start = OscillatorNode.prototype.start;
OscillatorNode.prototype.start = function (when) { tones++; start.call(this, when); };
"""
HIDE = """hidden => {
  Object.defineProperty(document, "hidden", { value: hidden, configurable: true });
  document.dispatchEvent(new Event("visibilitychange"));
}"""


def alert(subject, text, rank=Rank.NEWS, kind=AlertKind.LEAD_CHANGE):
    return Alert(START, kind, subject, "Amber", text, rank)


def open_page(page, url):
    page.goto(url)
    expect(page.locator("#banner")).to_contain_text("Updated")


def follow(page, site, name):
    page.context.grant_permissions(["notifications"])
    page.add_init_script(SPIES)
    open_page(page, site.url + name)
    page.get_by_role("button", name="Follow").click()
    page.get_by_label("Notify me").click()
    expect(page.get_by_label("Notify me")).to_be_checked()


def tell(page, site, alerts):
    site.show(duel(), duel(id="clerk"), alerts=alerts)
    page.wait_for_function(f"heard === {len(alerts)}", timeout=5000)
    return page.evaluate("notes.splice(0)")


@pytest.mark.parametrize("site", ["Replay"], indirect=True)
def test_a_follower_is_told_once_of_their_race_alone_on_any_page(page, site):
    alerts = [alert("mayor", "Before the page opened.")]
    site.show(duel(), alerts=alerts)
    follow(page, site, MAYOR)
    page.get_by_label("Play a sound").check()
    alerts += [alert("clerk", "Elsewhere."), alert("mayor", "<b>Amber</b> leads.", Rank.ROUTINE)]
    assert tell(page, site, alerts) == ["[Replay] Lead change: <b>Amber</b> leads."]
    assert page.evaluate("tones") == 2  # one when it was switched on
    open_page(page, site.url + "alerts.html")
    page.wait_for_function("heard === 3")
    alerts += [alert("mayor", "Projected.", Rank.URGENT, AlertKind.PROJECTION)]
    assert tell(page, site, alerts) == ["[Replay] Projection: Projected."]


def test_a_groups_follower_gets_its_news_and_a_flood_is_summed_up(page, site):
    follow(page, site, group_file("Offices"))
    alerts = [
        alert("mayor", "Elsewhere."),
        alert("clerk", "Routine.", Rank.ROUTINE),
        alert("clerk", "Top.", Rank.URGENT),
    ]
    alerts += [alert("clerk", f"News {n}.") for n in range(5)]
    said = [note.split(": ")[1] for note in tell(page, site, alerts)]
    assert said == ["3 more in the log.", "News 3.", "News 4.", "Top."]


def test_nobody_is_notified_unasked_but_a_hidden_tab_counts_its_news(page, site):
    page.context.grant_permissions(["notifications"])
    page.add_init_script(SPIES)
    open_page(page, site.url + MAYOR)
    page.wait_for_function("heard === 0")
    title = page.title()
    with page.expect_worker():
        page.evaluate(HIDE, True)
    assert tell(page, site, [alert("mayor", "One."), alert("clerk", "Two.")]) == []
    assert (page.title(), page.evaluate("tones")) == (f"(1) Lead change · {title}", 0)
    page.evaluate(HIDE, False)
    assert page.title() == title


def test_a_refused_permission_is_explained(page, site):
    page.context.grant_permissions([])
    open_page(page, site.url)
    page.get_by_role("button", name="Follow all races").click()
    page.get_by_label("Notify me").click()
    expect(page.locator("#follow")).to_contain_text("has not allowed notifications")
    expect(page.get_by_label("Notify me")).not_to_be_checked()


def test_the_log_keeps_its_filter_and_the_readers_place_as_alerts_arrive(page, site):
    alerts = [alert("mayor", f"Item {n}.", Rank(n % 2)) for n in range(60)]
    site.show(duel(), alerts=alerts)
    open_page(page, site.url + "alerts.html")
    page.get_by_label("Hide routine").check()
    reading = page.get_by_text("Item 21.")
    reading.focus()
    place = reading.bounding_box()["y"]
    site.show(duel(), alerts=[*alerts, alert("mayor", "Newest.")])
    expect(page.locator("#log")).to_contain_text("Newest.", timeout=5000)
    expect(page.get_by_text("Item 20.")).to_be_hidden()
    expect(reading).to_be_focused()
    assert reading.bounding_box()["y"] == pytest.approx(place, abs=2)


def assert_accessible(page):
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        assert [fault["id"] for fault in Axe().run(page).response["violations"]] == []
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_log_is_accessible(page, site):
    alerts = [alert("mayor", f"Item {n}.", Rank(n % 3)) for n in range(16)]
    alerts += [alert("mayor", kind, Rank.URGENT, kind) for kind in (AlertKind.PROJECTION, AlertKind.RETRACTION)]
    site.show(duel(), alerts=alerts, feeds=[FeedHealth("county", failures=1, problem="It answered 503.")])
    follow(page, site, "alerts.html")
    assert_accessible(page)


def test_a_real_daemon_updates_notifies_and_is_missed_when_killed(page, tmp_path, forecaster):
    def count(amber, teal):
        draft = tmp_path / "draft.csv"
        draft.write_text(f"race,candidate,votes,expected_votes\nmayor,Amber,{amber},9000\nmayor,Teal,{teal},9000\n")
        draft.replace(tmp_path / "counts.csv")

    config = tmp_path / "election.toml"
    config.write_text(
        '[election]\nname = "T"\n[[feeds]]\nname = "county"\nformat = "counts-csv"\nurl = "counts.csv"\nevery = 0.2\n'
        '[[alerts]]\nwhen = "counted"\nabove = 90\n'
    )
    count(600, 580)
    assert forecaster("run", config, "--once").returncode == 0
    daemon = subprocess.Popen([sys.executable, "-m", "forecaster", "run", config], stderr=subprocess.DEVNULL)
    try:
        with serve_site(tmp_path / "site", 0) as url:
            page.clock.install()
            follow(page, SimpleNamespace(url=url), MAYOR)
            count(4400, 4550)
            expect(page.locator("main")).to_contain_text("4,550", timeout=60_000)
            page.wait_for_function("notes.some(note => note.includes('above the mark of 90%'))")
            page.wait_for_function("beatTimes.length === 6 && patience() < 25000", timeout=30_000)
            daemon.kill()
            daemon.wait()
            pass_time(page, 2)
            pass_time(page, 25)
            expect(page.locator("#liveness")).to_contain_text("The forecaster has stopped publishing")
            assert page.title().startswith("Not updating")
            assert page.evaluate("notes").pop().startswith("Updates have stopped")
    finally:
        daemon.kill()
    assert forecaster("review", config).returncode == 0
    for name, heading in (("index.html", "Desk: T"), ("review.html", "Report card: T")):
        page.goto((tmp_path / "desk" / name).as_uri())
        expect(page.locator("h1")).to_have_text(heading)
        assert_accessible(page)


def test_the_desk_page_tells_ages_from_its_heartbeat_whether_served_or_opened_from_the_disk(page, tmp_path):
    desk, forecast = DeskPage(tmp_path, Theme("T", "", PLAIN)), night(duel())

    def refresh(minutes, wall_time):
        feeds = [FeedHealth("county", last_good=at(minutes), last_change=at(0))]
        desk.publish(DeskState(at(minutes), forecast, feeds, [], NightCheck({}), [], {}))
        desk.beat(wall_time)

    refresh(5, datetime.now(UTC))
    with serve_site(tmp_path, 0) as url:
        page.goto(url)
        expect(page.locator("#feeds tbody")).to_have_text(re.compile("Working.*under a minute ago5 minutes ago", re.S))
        refresh(180, datetime.now(UTC))
        expect(page.locator("#feeds tbody")).to_contain_text("under a minute ago3 hours ago")
    for age, warning in ((0, ""), (60, re.compile("Updates have stopped"))):
        refresh(181, datetime.now(UTC) - timedelta(seconds=age))
        page.goto((tmp_path / "index.html").as_uri())
        expect(page.locator("#feeds tbody")).to_contain_text("under a minute ago3 hours ago")
        expect(page.locator("#liveness")).to_have_text(warning)
