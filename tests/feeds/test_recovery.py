"""How each protocol steps back after a failure. Requests go to a function, and no socket is opened."""

import asyncio

import httpx
import pytest

from forecaster.feeds.fetching.protocols import open_source
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import feed_section
from tests.feeds.replies import as_json, czech_batch, czech_precinct

SITE = "https://results.invalid"


@pytest.fixture
def source(tmp_path):
    def make(name, path, answer, **settings):
        """`answer` is given the address, and returns a body or a status."""

        def respond(request):
            given = answer(request.url)
            status, body = (given, b"") if isinstance(given, int) else (200, given)
            return httpx.Response(status, stream=httpx.ByteStream(body))

        feed = feed_section(tmp_path, FORMATS, name="feed", format=name, url=SITE + path, **settings)
        return open_source(feed, httpx.AsyncClient(transport=httpx.MockTransport(respond)))

    return make


def fetch(source):
    return asyncio.run(source.fetch())


def batch(number, votes=1):
    return czech_batch(number, czech_precinct(number, [votes, 2]))


def test_czech_batch_that_could_not_be_used_is_fetched_again_and_earlier_ones_are_not(source):
    files, asked = {"/1": batch(1)}, []
    czech = source("czech-volby", "/{batch}", lambda url: asked.append(url.path) or files.get(url.path, 404))
    fetch(czech)
    files["/2"] = batch(2, votes="many")
    fetch(czech)
    czech.forget()
    files["/2"] = batch(2)
    assert (fetch(czech).parts, asked.count("/1")) == ((batch(1), batch(2)), 1)


def test_czech_batch_cut_short_is_a_failure_until_it_is_whole(source):
    files = {"/1": batch(1), "/2": batch(2)[:-30]}
    czech = source("czech-volby", "/{batch}", lambda url: files.get(url.path, 404))
    assert (fetch(czech).parts, fetch(czech).problem) == ((batch(1),), "gave no whole batch 2")
    files["/2"] = batch(2)
    assert fetch(czech).parts == (batch(1), batch(2))


def test_ap_starts_again_from_a_whole_reply_when_its_link_is_refused(source):
    whole = as_json({"races": [], "nextrequest": f"{SITE}/v3?minDateTime=1"})
    ap = source("ap-api", "/v3", lambda url: 400 if "minDateTime" in url.params else whole)
    assert (fetch(ap).body, fetch(ap).status) == (whole, 400)
    ap.forget()
    assert fetch(ap).body == whole


def test_clarity_version_announced_before_its_files_is_asked_for_again(source):
    files = {"/GA/1/current_ver.txt": b"7"}
    clarity = source("clarity", "/GA/1", lambda url: files.get(url.path, 404))
    assert fetch(clarity).problem.startswith("announced version 7, but")
    files["/GA/1/7/reports/detailxml.zip"] = b"votes"
    assert (fetch(clarity).body, fetch(clarity).body) == (b"votes", None)


def test_a_list_of_names_is_needed_once_and_then_its_last_good_copy_serves(source):
    files = {"/totals": b"first"}
    czech = source("czech-volby", "/totals", lambda url: files.get(url.path, 503), companions=f"{SITE}/names")
    assert fetch(czech).problem.endswith("for its companion number 1")
    czech.forget()
    files["/names"] = b"names"
    assert fetch(czech).parts == (b"first", b"names")
    files = {"/totals": b"second"}
    assert fetch(czech).parts == (b"second", b"names")
