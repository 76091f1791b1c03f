import csv
import io
import json
import os
import shutil

import pytest
from lxml import etree, html

from forecaster.desk.alerts.alert_desk import AlertDesk
from forecaster.election.alert import Alert, AlertKind, FeedHealth
from forecaster.election.errors import ForecasterError
from forecaster.site.files import race_file
from forecaster.site.publisher import Publisher
from forecaster.site.table import FORECAST_COLUMNS, write_header, write_rows
from tests.site.made_up import START, at, details, drawn, duel, night, race, row

ATOM = {"a": "http://www.w3.org/2005/Atom"}


def publish(folder, forecast, alerts=(), feeds=(), label=""):
    publisher = Publisher(folder, "Town vote", label)
    publisher.publish(forecast, details(forecast), [alert for alert in alerts if alert.text], feeds)
    return publisher


def stamps(folder):
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.iterdir()}


def rewritten(folder, before):
    return {name for name, stamp in stamps(folder).items() if stamp != before.get(name)}


def text(path):
    return html.parse(path).getroot().text_content()


def test_every_link_leads_to_a_file_of_the_site(tmp_path):
    forecast = night(duel(), duel(id="clerk"))
    publish(tmp_path, forecast, AlertDesk([]).review(forecast, [], START), label="Replay")
    links = {link for page in tmp_path.glob("*.html") for link in html.parse(page).xpath("//@href | //@src")}
    assert {"wall.html", race_file("clerk")} < links - {"data:,"} <= {path.name for path in tmp_path.iterdir()}
    assert all("Replay" in text(page) for page in tmp_path.glob("*.html"))
    assert "REPLAY: NOT FOR PUBLICATION" in (tmp_path / "results.txt").read_text()


def test_the_clock_the_banner_and_another_race_leave_a_page_alone(tmp_path):
    first, publisher = night(duel(), duel(id="clerk")), Publisher(tmp_path, "Town vote")
    known = details(first)
    publisher.publish(first, known, [], [])
    before = stamps(tmp_path)
    later = night(duel(lead=4.001, remaining=10_020), duel(9000, id="clerk"), minutes=5)
    alert = Alert(at(5), AlertKind.LEAD_CHANGE, "clerk", "Amber", "News.")
    publisher.publish(later, known, [alert], [FeedHealth("county", failures=1)])
    assert {name for name in rewritten(tmp_path, before) if name.startswith("race-")} == {race_file("clerk")}


def test_a_restart_rewrites_nothing(tmp_path):
    publish(tmp_path, night(duel()))
    before = stamps(tmp_path)
    publish(tmp_path, night(duel()))
    assert rewritten(tmp_path, before) == set()


def test_the_edition_changes_only_with_the_site(tmp_path):
    publisher, editions = Publisher(tmp_path, "Town vote"), []
    for forecast in (night(duel()), night(duel()), night(duel(6000))):
        publisher.publish(forecast, details(forecast), [], [])
        publisher.beat(START)
        editions.append(json.loads((tmp_path / "heartbeat.json").read_text())["edition"])
    assert editions[0] == editions[1] != editions[2]


def test_a_web_server_can_read_the_site_under_a_strict_umask(tmp_path):
    old = os.umask(0o077)
    try:
        publish(tmp_path / "site", night(duel())).beat(START)
    finally:
        os.umask(old)
    assert (tmp_path / "site").stat().st_mode & 0o777 == 0o755
    assert {path.stat().st_mode & 0o777 for path in (tmp_path / "site").iterdir()} == {0o644}


def test_any_ids_get_safe_and_distinct_files(tmp_path):
    ids = ["GA", "ga", "g a", "g/a", "../up", "index", "CON", "", ".", "東京", "大阪", "x" * 400, "x" * 401, "a\0b"]
    publish(tmp_path, night(*(duel(id=race_id) for race_id in ids)))
    assert len({path.name.lower() for path in tmp_path.glob("race-*.html")}) == len(ids)
    assert race_file("GA-senate") == "race-ga-senate-35951118.html"


def test_a_rehearsals_pages_go_and_the_users_own_files_stay(tmp_path):
    (tmp_path / "race-notes.html").write_text("mine")
    publish(tmp_path, night(duel(id="rehearsal")))
    publish(tmp_path, night(duel()))
    assert {path.name for path in tmp_path.glob("*race-*")} == {
        "race-notes.html",
        race_file("mayor"),
        f"embed-{race_file('mayor')}",
    }


def test_a_deleted_site_comes_back(tmp_path):
    forecast = night(duel())
    publisher = publish(tmp_path / "site", forecast)
    shutil.rmtree(tmp_path / "site")
    publisher.publish(forecast, details(forecast), [], [])
    assert (tmp_path / "site" / race_file("mayor")).is_file()


def test_the_heartbeat_stops_while_publishing_fails(tmp_path):
    (tmp_path / "index.html").mkdir()
    publisher, forecast = Publisher(tmp_path, "Town vote"), night(duel())
    with pytest.raises(ForecasterError, match="the site cannot be written"):
        publisher.publish(forecast, details(forecast), [], [])
    publisher.beat(START)
    assert not (tmp_path / "heartbeat.json").exists()
    (tmp_path / "index.html").rmdir()
    publisher.publish(forecast, details(forecast), [], [])
    publisher.beat(START)
    assert (tmp_path / "heartbeat.json").exists()


def test_one_race_that_cannot_be_drawn_says_so_and_spares_the_rest(tmp_path, caplog):
    forecast = night(duel(id="odd"), duel())
    Publisher(tmp_path, "Town vote").publish(forecast, details(night(duel())), [], [])
    assert "could not be drawn" in text(tmp_path / race_file("odd"))
    assert "Amber is likely" in text(tmp_path / race_file("mayor"))
    assert "race odd" in caplog.text


def test_names_from_a_feed_stay_text(tmp_path):
    name = '"><b id=x>Amber</b> & {{ co }}\x0b'
    forecast = night(race(row(name, 60, 60, 20, 0.9, party=name), row("Teal", 40, 40, -20, 0.1), name=name))
    feeds = [FeedHealth(name, failures=1, problem=name)]
    publish(tmp_path, forecast, AlertDesk([]).review(forecast, feeds, START), feeds)
    for page in tmp_path.glob("*.html"):
        assert not html.parse(page).xpath("//*[@id='x']")
        assert name[:-1] in text(page)
    titles = etree.parse(tmp_path / "alerts.atom").xpath("//a:entry/a:title/text()", namespaces=ATOM)
    assert titles
    assert all(name[:-1] in title for title in titles)


def test_json_holds_the_forecast_and_its_version(tmp_path):
    publish(tmp_path, night(duel(polls_close=START)), label="Simulated")
    document = json.loads((tmp_path / "forecast.json").read_text())
    assert (document["version"], document["label"], document["time"]) == (1, "Simulated", "2030-05-01T20:00:00Z")
    [mayor] = document["races"]
    assert (mayor["counted"], mayor["candidates"][0]["lead"], mayor["polls_close"]) == (10_000, 4, document["time"])


def test_formulas_are_text_in_the_sites_csv_and_in_a_backtest(tmp_path):
    names = ["=1+1", "+1", "-1", "@A1", "\t=1", 'O\'Neil, "Jo"\nJr', "Piráti"]
    forecast = night(race(*(row(name, 1, 14, -1.2345678, 0.1) for name in names)))
    publish(tmp_path, forecast)
    with (tmp_path / "forecast.csv").open(newline="", encoding="utf-8") as file:
        published = list(csv.DictReader(file))
    safe = [*(f"'{name}" for name in names[:4]), r"\u0009=1", *names[5:]]
    assert [line["candidate"] for line in published] == safe
    assert (tuple(published[0]), published[0]["lead"]) == (FORECAST_COLUMNS, "-1.234568")
    table = io.StringIO()
    write_header(table)
    write_rows(table, forecast, "1 May, 20:00")
    lines = csv.DictReader(io.StringIO(table.getvalue()))
    assert [(line["time"], line["candidate"]) for line in lines] == [("1 May, 20:00", name) for name in safe]


def test_a_projection_that_has_lapsed_without_a_retraction_is_explained(tmp_path):
    publish(tmp_path, night(duel(chance=0.97)), [Alert(START, AlertKind.PROJECTION, "mayor", "Amber", "Projected.")])
    assert "Very likely: Amber first · Amber projected earlier, and not retracted" in text(tmp_path / "index.html")
    assert "not in enough doubt for a retraction" in text(tmp_path / race_file("mayor"))


def test_the_board_and_the_data_are_written_before_any_race():
    names = list(drawn(night(duel())))
    assert max(map(names.index, ["index.html", "forecast.json", "forecast.csv"])) < names.index(race_file("mayor"))


def test_a_middle_initial_does_not_hide_the_party():
    rows = row("Amber R. Stone", 60, 60, 20, 0.9, party="R"), row("Teal (D)", 40, 40, -20, 0.1, party="D")
    text = drawn(night(race(*rows)))["results.txt"]
    assert "Amber R. Stone, R\t60" in text and "Teal (D)\t40" in text
