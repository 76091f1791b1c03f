"""A feed of several addresses, its headers, and publishers' quirks, against servers on loopback."""

import asyncio
import threading

import pytest

from forecaster.election.errors import ForecasterError
from forecaster.feeds.fetching import protocols, source
from forecaster.feeds.fetching.http import open_client
from forecaster.feeds.fetching.protocols import fetch_once, open_source
from forecaster.feeds.formats import FORMATS, read_reply
from forecaster.inputs.config import feed_section
from tests.feeds import replies
from tests.feeds.replies import as_json, cells, czech_batch, czech_precinct
from tests.pipeline.test_protocols import detail_zip, once, server  # noqa: F401

pytestmark = pytest.mark.filterwarnings("error::pytest.PytestUnraisableExceptionWarning")
HANGS = object()


@pytest.fixture
def site(server):  # noqa: F811
    """Files by path, served with an ETag. Gives them, the address, and each request's path and status."""
    files, asked, over = {}, [], threading.Event()

    def answer(path, query, headers):
        body = files.get(path, 404)
        if body is HANGS:
            over.wait(20)
        mark = f'"{hash(body)}"'
        status = 304 if headers["If-None-Match"] == mark else 200 if isinstance(body, bytes) else 404
        asked.append((path, status))
        return status, body if status == 200 else b"", ("ETag", mark)

    yield files, server(answer).rstrip("/"), asked
    over.set()


def fetches(folder, name, url, changes, **settings):
    """The feed, and its reply after each change."""
    feed = feed_section(folder, FORMATS, name="feed", format=name, url=url, **settings)

    async def main():
        async with open_client() as client:
            opened = open_source(feed, client)
            return [change() or await opened.fetch() for change in changes]

    return feed, asyncio.run(main())


def test_brazils_states_move_while_its_national_file_does_not(tmp_path, site):
    files, url, asked = site

    def state(votes):
        return lambda: files.update({"/sp": replies.tse_file(votes, tpabr="uf", cdabr="sp")})

    files["/br"] = replies.tse_file((9, 8))
    changes = [state((2, 1)), state((4, 3)), state((4, 3))]
    feed, (_, moved, same) = fetches(tmp_path, "brazil-tse", f"{url}/br", changes, companions=f"{url}/sp")
    assert cells(read_reply(feed, moved.parts)) == {("", ""): [9, 8], ("SP", ""): [4, 3]}
    assert (same.body, same.problem, asked.count(("/br", 200)), asked.count(("/sp", 304))) == (None, "", 1, 1)


@pytest.mark.parametrize("fault", [404, HANGS])
@pytest.mark.parametrize("failing", ["/a", "/b"])
def test_a_file_that_fails_holds_up_no_other_and_loses_no_votes(tmp_path, site, monkeypatch, failing, fault):
    monkeypatch.setattr(source, "_WAIT_SECONDS", 1)
    files, url, _ = site

    def give(votes, **faults):
        good = {path: as_json(replies.california_place("Statewide", votes, path)) for path in ("/a", "/b")}
        return lambda: files.update(good | faults)

    changes = [give([1, 2]), give([5, 6], **{failing: fault})]
    feed, (_, reply) = fetches(tmp_path, "california", f"{url}/a", changes, companions=f"{url}/b")
    reading, other = read_reply(feed, reply.parts), {"/a": "/b", "/b": "/a"}[failing]
    assert (cells(reading, failing), cells(reading, other)) == ({("", ""): [1, 2]}, {("", ""): [5, 6]})
    assert ("404" in reply.warning) == (fault == 404)


def test_a_file_that_is_out_from_the_start_withdraws_nothing(tmp_path, site):
    files, url, _ = site
    files["/b"] = as_json(replies.california_place("Statewide", [1, 2]))
    reading = once(tmp_path, "california", f"{url}/a", companions=f"{url}/b")
    assert (cells(reading), reading.is_whole) == ({("", ""): [1, 2]}, False)
    assert reading.problem.startswith("answered with HTTP status 404 for its url")


def test_claritys_results_stand_while_its_settings_hang_and_the_flag_follows(tmp_path, site, monkeypatch):
    monkeypatch.setattr(protocols, "_SETTINGS_WAIT", 1)
    files, url, asked = site
    files |= {"/GA/1/current_ver.txt": b"7", "/GA/1/7/reports/detailxml.zip": detail_zip((10, 5))}
    flag = as_json({"settings": {"electiondetails": {"istestmode": True}}})
    changes = [lambda own=own: files.update({"/GA/1/7/json/en/electionsettings.json": own}) for own in (HANGS, flag)]
    feed, fetched = fetches(tmp_path, "clarity", f"{url}/GA/1", changes, timeout=10)
    first, second = (read_reply(feed, reply.parts) for reply in fetched)
    assert (cells(first)["", ""], first.counts.test.any(), second.counts.test.all()) == ([10, 5], False, True)
    assert asked.count(("/GA/1/7/reports/detailxml.zip", 200)) == 1


def test_a_feed_sends_its_own_headers_and_keeps_the_secret_ones_at_home(tmp_path, server):  # noqa: F811
    reply, seen = as_json(replies.california_place("Statewide", [1, 2])), []
    other = server(lambda _, query, headers: seen.append((headers["User-Agent"], headers["Cookie"])) or reply)
    url = server(lambda _, query, headers: reply if headers["User-Agent"] == "Gazette" else (403, b"no"))
    with pytest.raises(
        ForecasterError, match="status 403; if it opens in a browser, the site may want other `headers`"
    ):
        once(tmp_path, "california", url)
    headers = {"user-agent": "Gazette", "Cookie": "id=s3cret-of-the-desk"}
    assert cells(once(tmp_path, "california", url, headers=headers, companions=other)) == {("", ""): [1, 2]}
    assert seen == [("Gazette", None)]
    echo = server(lambda _, query, headers: headers["Cookie"][3:].encode())
    feed = feed_section(tmp_path, FORMATS, name="feed", format="flat", url=echo, headers=headers)
    assert fetch_once(feed).body == b"[hidden]"


@pytest.mark.parametrize("name", ["vysledky_okrsky_0000{batch}.xml", "vysledky_okrsky_00001.xml"])
def test_czech_batch_numbers_may_be_padded(tmp_path, site, name):
    files, url, _ = site
    files |= {f"/vysledky_okrsky_{n:05}.xml": czech_batch(n, czech_precinct(n, (3, 4))) for n in range(1, 13)}
    assert cells(once(tmp_path, "czech-volby", f"{url}/{name}"))["", ""] == [36, 48]
