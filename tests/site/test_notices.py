import json
from dataclasses import replace

from lxml import etree

from forecaster.desk.standing import Standing
from forecaster.election.alert import Alert, AlertKind, FeedHealth, Rank
from forecaster.election.site_options import PLAIN, Group
from forecaster.site.alerts import alert_files
from forecaster.site.files import group_file
from forecaster.site.theme import Theme
from tests.site.made_up import at, duel, night

OFFICES = Group("Offices", ("clerk",))
LEADER = Standing(duel()).ahead


def files(*alerts, feeds=()):
    forecast = night(duel(), duel(id="clerk"), duel(id="judge"), minutes=60)
    theme = Theme("Town vote", "", PLAIN)
    return {file.name: file.draw() for file in alert_files(theme, forecast, alerts, feeds, {OFFICES: ["clerk"]})}


def alert(minutes, subject, text, rank=Rank.NEWS, kind=AlertKind.LEAD_CHANGE):
    return Alert(at(minutes), kind, subject, "Amber", text, rank, leader=LEADER)


def listed(page):
    return [link.text for link in etree.HTML(page).xpath("//li//a")]


def test_the_banner_puts_recent_top_news_before_newer_lesser_news():
    alerts = [
        alert(0, "mayor", "Top", Rank.URGENT),
        alert(5, "clerk", "News"),
        alert(6, "judge", "Small", Rank.ROUTINE),
    ]
    assert listed(files(*alerts)["banner.html"]) == ["Top", "News"]
    assert listed(files(*alerts, alert(33, "judge", "Later"))["banner.html"]) == ["Later", "News"]


def test_a_retracted_projection_is_struck_out_in_the_log_and_leaves_the_banner():
    made = files(
        alert(0, "mayor", "Projected", Rank.URGENT, AlertKind.PROJECTION),
        alert(1, "mayor", "Retracted", Rank.URGENT, AlertKind.RETRACTION),
    )
    assert etree.HTML(made["alerts.html"]).xpath("//s/a/text()") == ["Projected"]
    assert listed(made["banner.html"]) == ["Retracted"]
    assert [each["withdrawn"] for each in json.loads(made["alerts.json"])["alerts"]] == [True, False]


def test_a_group_has_its_own_log_banner_and_atom():
    made, board = files(alert(0, "mayor", "Outside"), alert(1, "clerk", "Inside")), group_file("Offices")
    assert listed(made[f"alerts-{board}"]) == listed(made[f"banner-{board}"]) == ["Inside"]
    own, whole = (etree.XML(made[name].encode()) for name in (board.replace(".html", ".atom"), "alerts.atom"))
    assert [title.text for title in own.findall("{*}entry/{*}title")] == ["Inside"]
    assert own.findtext("{*}id") != whole.findtext("{*}id")
    assert own.findtext("{*}entry/{*}id") == whole.findtext("{*}entry/{*}id")


def test_newer_alerts_do_not_push_a_retraction_off_the_banner():
    later = [alert(n, subject, "Later", Rank.URGENT) for n, subject in enumerate(["clerk", "judge"], 1)]
    made = files(alert(0, "mayor", "Taken back", Rank.URGENT, AlertKind.RETRACTION), *later)
    assert listed(made["banner.html"])[0] == "Taken back"


def test_atom_ids_are_distinct_and_stay_as_the_log_grows_and_names_stay_text():
    name = "<b>Amber</b> & ]]> \x0b"
    alerts = [replace(alert(0, "mayor", name, kind=AlertKind.WATCH), mark=mark) for mark in "abc"]
    early, late = (etree.XML(files(*known)["alerts.atom"].encode()) for known in (alerts[:2], alerts))
    ids = [{each.text for each in feed.findall("{*}entry/{*}id")} for feed in (early, late)]
    assert ids[0] < ids[1] and len(ids[1]) == 3
    assert late.findtext("{*}entry/{*}title") == name[:-1]
    assert not any("<b>Amber" in files(*alerts)[page] for page in ("alerts.html", "banner.html"))


def test_a_feeds_problem_shows_until_it_is_over():
    feeds = [FeedHealth("county", failures=1, problem="It answered 503."), FeedHealth("state", at(20), at(1))]
    silence = alert(20, "state", "Quiet.", kind=AlertKind.FEED_SILENT)
    for name in ("banner.html", f"banner-{group_file('Offices')}"):
        page = files(silence, feeds=feeds)[name]
        assert "It answered 503." in page and "“state” has sent no new counts since" in page
    recovery = alert(21, "state", "Back.", kind=AlertKind.FEED_RECOVERED)
    assert "warning" not in files(silence, recovery, feeds=feeds[1:])["banner.html"]


def test_a_failing_feed_is_named_once():
    page = files(feeds=[FeedHealth("county", failures=1, problem="Feed 'county' answered with 503.")])["banner.html"]
    assert '“county” is failing.</b> <span class="cause">It answered with 503.' in page


def test_the_banner_drops_an_alert_whose_leader_no_longer_leads():
    made = files(replace(alert(0, "mayor", "Overtaken"), leader="Somebody else"), alert(1, "clerk", "Still so"))
    assert listed(made["banner.html"]) == ["Still so"]
    assert listed(made["alerts.html"]) == ["Still so", "Overtaken"]
