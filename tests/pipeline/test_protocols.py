"""The daemon against servers on loopback that behave as the publishers' do."""

import asyncio
import io
import logging
import time
import zipfile
import zlib
from contextlib import ExitStack
from urllib.parse import parse_qsl, urlsplit

import pytest

from forecaster.daemon import daemon, live
from forecaster.daemon.loopback import QuietHandler, serve
from forecaster.daemon.schedule import Clock
from forecaster.daemon.worker import Worker
from forecaster.election.errors import ForecasterError
from forecaster.feeds import formats, large_replies
from forecaster.feeds.fetching import protocols
from forecaster.feeds.fetching.http import open_client
from forecaster.feeds.fetching.protocols import read_once
from forecaster.feeds.formats import FORMATS
from forecaster.feeds.large_replies import ParserPool
from forecaster.feeds.reading import Reply
from forecaster.ingest.arrivals import Arrival
from forecaster.inputs.config import feed_section, read_config
from forecaster.store.database import open_as_only_daemon
from tests.feeds import replies
from tests.feeds.replies import ap_race, ap_unit, as_json, czech_batch, czech_precinct
from tests.pipeline.newsdesk import Newsdesk, checked_export, feed, query, shown, table

KEY = "k3y-of-the-wire"
QUOTA = 403, f'{{"errorMessage": "Per-minute Quota (10) Exceeded for {KEY}"}}'.encode()


@pytest.fixture
def server(monkeypatch):
    """`answer` is given the path, the query and the headers, and returns a body, or a status, a body and headers."""
    monkeypatch.setenv("AP_API_KEY", KEY)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")

    def start(answer):
        class Handler(QuietHandler):
            def do_GET(self):
                parts = urlsplit(self.path)
                reply = answer(parts.path, dict(parse_qsl(parts.query)), self.headers)
                status, body, *headers = reply if isinstance(reply, tuple) else (200, reply)
                self.send_response(status)
                for header in headers:
                    self.send_header(*header)
                self.end_headers()
                self.wfile.write(body)

        return stack.enter_context(serve(Handler))

    with ExitStack() as stack:
        yield start


def section(format_name, url, name="feed", more=""):
    return f'[[feeds]]\nname = "{name}"\nformat = "{format_name}"\nurl = "{url}"\nevery = 0.05\n{more}\n'


def run_until(folder, sections, votes):
    """Until the site shows these votes for each race's first candidates."""
    (folder / "election.toml").write_text(f'[election]\nname = "Test"\n{sections}')
    config, deadline = read_config(folder / "election.toml", FORMATS), time.monotonic() + 60

    def is_over():
        assert time.monotonic() < deadline, shown(folder)
        return votes() if callable(votes) else shown(folder) == votes

    async def main(worker):
        async with open_client() as client:
            await daemon.Daemon(worker, live.open_feeds(config, client), Clock()).run(lambda: None, is_over)

    with open_as_only_daemon(config.election.database) as database:
        asyncio.run(main(Worker(config, database, "", Clock()())))


def once(folder, format_name, url, **settings):
    return read_once(feed_section(folder, FORMATS, name="feed", format=format_name, url=url, **settings))


def problems(folder):
    return [problem for (problem,) in query(folder, "SELECT problem FROM fetches WHERE problem != '' ORDER BY id")]


def everything_kept(folder):
    blobs = b"".join(zlib.decompress(data) for (data,) in query(folder, "SELECT data FROM blobs"))
    return blobs + b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


def ap_page(link, *races, **fields):
    listed = [ap_race("7", ap_unit(votes, state=state)) for state, votes in races]
    return as_json({"races": listed, "nextrequest": link} | fields)


def test_ap_with_changes_only_truncation_a_quota_error_and_an_error_page(tmp_path, server, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setattr(protocols, "QUOTA_WAIT", 0.5)
    strays, asked = [], []
    elsewhere = server(lambda *request: strays.append(request) or b"")
    link = f"{elsewhere}v3/elections/2030-11-05?level=ru&minDateTime="
    pages = {
        None: [ap_page(f"{link}1", ("MT", (10, 5)), isTruncated=True)],
        "1": [QUOTA, ap_page(f"{link}2", ("NE", (20, 30)), isTruncated=False)],
        "2": [ap_page(f"{link}2"), b"<html>Try again</html>", ap_page(f"{link}3", ("NE", (40, 35)))],
        "3": [ap_page(f"{link}3")],
    }

    def answer(path, asks, headers):
        asked.append((time.monotonic(), asks, headers["x-api-key"]))
        due = pages[asks.get("minDateTime")]
        return due.pop(0) if len(due) > 1 else due[0]

    votes = {"MT-7": {"Amber": 10, "Teal": 5}, "NE-7": {"Amber": 40, "Teal": 35}}
    run_until(tmp_path, section("ap-api", f"{server(answer)}v3/elections/2030-11-05?statePostal=MT,NE"), votes)
    assert [asks.get("minDateTime") for _, asks, _ in asked[:6]] == [None, "1", "1", "2", "2", "2"]
    assert {(asks["format"], asks["statePostal"], key) for _, asks, key in asked} == {("json", "MT,NE", KEY)}
    assert asked[2][0] - asked[1][0] >= 0.5
    assert not strays
    assert "quota" in problems(tmp_path)[0]
    checked_export(tmp_path)
    assert b"Per-minute Quota" in everything_kept(tmp_path)
    assert KEY.encode() not in everything_kept(tmp_path) + caplog.text.encode()


def test_one_fetch_takes_every_page_of_a_truncated_reply(tmp_path, server):
    pages = {None: ap_page("/?page=2", ("MT", (1, 2)), isTruncated=True), "2": ap_page("/?page=3", ("NE", (3, 4)))}
    reading = once(tmp_path, "ap-api", server(lambda _, asks, headers: pages[asks.get("page")]))
    assert sorted(reading.counts.votes) == [1, 2, 3, 4]


@pytest.mark.parametrize(("key", "said"), [(KEY, "its key was refused"), ("", "variable AP_API_KEY holds no key")])
def test_a_refused_key_is_told_as_such(tmp_path, server, monkeypatch, key, said):
    url = server(lambda *_: (401, b"Invalid ApiKey"))
    monkeypatch.setenv("AP_API_KEY", key)
    with pytest.raises(ForecasterError, match=said):
        once(tmp_path, "ap-api", url)


def test_no_key_crosses_a_redirect_or_reaches_a_companions_host(tmp_path, server):
    keys = []
    other = server(lambda _, asks, headers: keys.append(headers["x-api-key"]) or ap_page("", ("MT", (1, 2))))
    once(tmp_path, "ap-api", server(lambda *_: (302, b"", ("Location", other))), companions=[other])
    assert keys == [None, None]


def test_no_key_is_sent_in_the_clear_beyond_this_machine(tmp_path, server, monkeypatch):
    asked = []
    monkeypatch.setattr("forecaster.feeds.fetching.http._THIS_MACHINE", ())
    with pytest.raises(ForecasterError, match="plain HTTP"):
        once(tmp_path, "ap-api", server(lambda *request: asked.append(request) or b""))
    assert not asked


def detail_zip(votes):
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("detail.xml", replies.clarity_xml(replies.clarity_contest({"Election Day": {"Elm": votes}})))
    return packed.getvalue()


def test_clarity_with_a_version_that_appears_before_its_files(tmp_path, server):
    files = {"100": [detail_zip((10, 5))], "101": [(404, b""), b"<html>404 - Not found</html>", detail_zip((20, 25))]}
    versions, asked = [b"100", b"100\r\n", b"101"], []

    def answer(path, *_):
        due = versions if path == "/GA/55/current_ver.txt" else [(404, b"")]
        if path.endswith("/reports/detailxml.zip"):
            asked.append(path.split("/")[3])
            due = files[asked[-1]]
        return due.pop(0) if len(due) > 1 else due[0]

    address = f"{server(answer)}GA/55/web.1234/#/summary"
    run_until(tmp_path, section("clarity", address), {"Governor": {"Amber": 20, "Teal": 25}})
    assert asked == ["100", "101", "101", "101"]
    assert len(problems(tmp_path)) == 2
    checked_export(tmp_path)


def test_czech_batches_with_one_missed_and_one_resent(tmp_path, server):
    batches = {
        "1": czech_batch(1, czech_precinct(1, (100, 50))),
        "3": czech_batch(3, czech_precinct(2, (21, 31), OPAKOVANE=1), czech_precinct(4, (1, 1))),
    }
    to_come = replies.tag("VYSLEDKY_OKRSKY", replies.tag("CHYBA", KOD_CHYBY=10)).encode()
    url = f"{server(lambda _, asks, headers: batches.get(asks['davka'], to_come))}pls/prez2030/vysledky_okrsky?kolo=1"

    def has_healed():
        if shown(tmp_path) == {"batch": {"1": 122, "2": 82}}:
            batches["2"] = czech_batch(2, czech_precinct(2, (20, 30)), czech_precinct(3, (7, 9)))
        return shown(tmp_path) == {"batch": {"1": 129, "2": 91}}

    run_until(tmp_path, section("czech-volby", url), has_healed)
    assert "has not given batch 2" in problems(tmp_path)[0]
    assert query(tmp_path, "SELECT problem, length(rest) FROM fetches ORDER BY id DESC LIMIT 1") == [("", 129)]
    batches["4"] = czech_batch(4, czech_precinct(5, (1, 9)))
    run_until(tmp_path, section("czech-volby", url), {"batch": {"1": 130, "2": 100}})
    checked_export(tmp_path)


def test_the_protocols_also_follow_folders_on_this_machine(tmp_path):
    (tmp_path / "7" / "reports").mkdir(parents=True)
    (tmp_path / "7" / "reports" / "detailxml.zip").write_bytes(detail_zip((10, 5)))
    (tmp_path / "current_ver.txt").write_text("7")
    for number in (1, 2):
        (tmp_path / f"{number}.xml").write_bytes(czech_batch(number, czech_precinct(number, (3, 4))))
    (tmp_path / "br.json").write_bytes(replies.tse_file((9, 8)))
    (tmp_path / "sp.json").write_bytes(replies.tse_file((2, 1), tpabr="uf", cdabr="sp"))
    assert replies.cells(once(tmp_path, "clarity", "."))["", ""] == [10, 5]
    assert replies.cells(once(tmp_path, "czech-volby", "{batch}.xml"))["", ""] == [6, 8]
    assert sorted(replies.cells(once(tmp_path, "brazil-tse", "br.json", companions="sp.json")).values()) == [
        [2, 1],
        [9, 8],
    ]


def test_other_feeds_are_published_while_a_large_reply_is_being_read(tmp_path, server, monkeypatch):
    monkeypatch.setattr(large_replies, "LARGE", 500)
    small = iter(range(1, 10**6))
    seen = set()

    async def slowly(*call, read=ParserPool.read):
        while len(seen) < 3:
            await asyncio.sleep(0.05)
        return await read(*call)

    def is_over():
        seen.add(shown(tmp_path).get("mayor", {}).get("Amber"))
        return "large" in shown(tmp_path)

    monkeypatch.setattr(ParserPool, "read", slowly)
    large = table("large", **{f"u{number}": (5, 4) for number in range(100)})
    url = server(lambda path, *_: large if path == "/large" else table(a=(next(small), 1)))
    run_until(tmp_path, section("counts-csv", f"{url}large", "large") + section("counts-csv", url), is_over)
    assert (len(seen) >= 3, shown(tmp_path)["large"]) == (True, {"Amber": 500, "Teal": 400})


def test_a_large_reply_that_a_new_intake_has_finished_takes_no_other_out_of_the_inbox(tmp_path):
    desk = Newsdesk(tmp_path)
    desk.start(feed("one") + feed("two"))
    first, second = (Arrival(name, "counts-csv", desk.time, Reply(table(name, a=(6, 5)))) for name in ("one", "two"))
    kept = desk.worker.keep(first.packed())
    desk.start()
    desk.worker.keep(second.packed())
    desk.worker.store_parsed(first, kept, formats.read_reply(desk.config.feeds[0], first.reply.parts))
    desk.start()
    assert desk.shown().keys() == {"one", "two"}
    desk.database.close()
