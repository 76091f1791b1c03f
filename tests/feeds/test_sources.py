import asyncio
import gzip
import logging
import time
import tracemalloc
from contextlib import ExitStack

import pytest

from forecaster.daemon.loopback import QuietHandler, serve
from forecaster.daemon.schedule import retry_delay
from forecaster.feeds.fetching.http import open_client
from forecaster.feeds.fetching.source import Source
from forecaster.inputs.settings.feeds import SourceSection

KEY = "s3cr3t%2Bvalue"


@pytest.fixture
def server():
    """Starts a server on loopback that answers with the given function."""
    with ExitStack() as stack:
        yield lambda answer: stack.enter_context(serve(type("Handler", (QuietHandler,), {"do_GET": answer})))


def send(handler, status=200, body=b"", **headers):
    handler.send_response(status)
    for name, value in ({"Content_Length": len(body)} | headers).items():
        if value is not None:
            handler.send_header(name.replace("_", "-"), value)
    handler.end_headers()
    handler.wfile.write(body)


def fetch(url, times=1, forget=False, **settings):
    async def main():
        async with open_client() as client:
            source, replies = Source(SourceSection(url=url, **settings), client), []
            for _ in range(times):
                replies.append(await source.fetch())
                if forget:
                    source.forget()
            return replies

    return asyncio.run(main())


def with_etag(handler):
    if handler.headers["If-None-Match"] == '"1"':
        send(handler, 304)
    else:
        send(handler, body=b"votes", ETag='"1"')


def test_an_unchanged_feed_is_not_sent_again(server):
    assert [(reply.status, reply.body) for reply in fetch(server(with_etag), 2)] == [(200, b"votes"), (304, None)]


def test_a_reply_of_no_use_is_fetched_whole_again(server):
    assert [reply.body for reply in fetch(server(with_etag), 2, forget=True)] == [b"votes", b"votes"]


@pytest.mark.parametrize(("age", "trusted"), [(5, True), (-1, False)])
def test_a_date_is_trusted_only_once_its_second_has_passed(server, age, trusted):
    asked = []

    def answer(handler):
        asked.append("If-Modified-Since" in handler.headers)
        send(handler, body=b"votes", Last_Modified=handler.date_time_string(time.time() - age))

    fetch(server(answer), 2)
    assert asked == [False, trusted]


@pytest.mark.parametrize("opening", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_the_deadline_covers_dripping_headers_and_bodies(server, opening):
    def drip(handler):
        handler.wfile.write(opening)
        for _ in range(200):
            handler.wfile.write(b"x")
            time.sleep(0.02)

    assert fetch(server(drip), timeout=0.2)[0].problem == "gave no whole reply within 0.2 s"


def test_the_size_limit_holds_without_a_stated_length(server):
    url = server(lambda handler: send(handler, body=bytes(2_000_000), Content_Length=None))
    assert fetch(url, max_megabytes=1)[0].problem == "gave more than its limit of 1 MB"


def test_a_reply_is_not_inflated_past_the_limit(server):
    packed = gzip.compress(bytes(10_000_000)) * 10
    url = server(lambda handler: send(handler, body=packed, Content_Encoding="gzip"))
    tracemalloc.start()
    (reply,) = fetch(url, max_megabytes=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert reply.problem == "gave more than its limit of 1 MB"
    assert peak < 30_000_000


@pytest.mark.parametrize(
    ("answer", "body", "problem"),
    [
        ({"body": gzip.compress(b"votes"), "Content_Encoding": "gzip"}, b"votes", ""),
        ({"body": gzip.compress(b"votes")[:-6], "Content_Encoding": "gzip"}, None, "cut short"),
        ({"body": b"vot", "Content_Length": 5}, None, "broke off"),
        ({"status": 503, "body": b"busy"}, b"busy", "status 503"),
        ({"status": 304}, b"", "status 304"),
        ({"status": 302, "Location": "/again"}, None, "redirects more than 5 times"),
    ],
)
def test_only_a_whole_reply_passes(server, answer, body, problem):
    (reply,) = fetch(server(lambda handler: send(handler, **answer)))
    assert (reply.body, bool(reply.problem)) == (body, bool(problem))
    assert problem in reply.problem


def test_a_redirect_is_followed_without_taking_the_password_elsewhere(server):
    target = server(lambda handler: send(handler, body=str(handler.headers["Authorization"]).encode()))
    first = server(lambda handler: send(handler, 302 if handler.headers["Authorization"] else 401, Location=target))
    assert fetch(first.replace("//", "//desk:password@"))[0].body == b"None"


def test_no_address_is_logged(server, caplog):
    caplog.set_level(logging.DEBUG)
    assert fetch(f"{server(with_etag)}?apiKey={KEY}")[0].body == b"votes"
    assert "s3cr3t" not in caplog.text


def test_a_server_that_has_gone_is_told_without_its_address():
    with serve(QuietHandler) as url:
        pass
    assert fetch(f"{url}?key={KEY}")[0].problem == "could not be reached"


def test_a_file_is_a_feed(tmp_path):
    path = tmp_path / "counts.csv"
    source = Source(SourceSection.model_validate({"url": "counts.csv"}, context={"folder": tmp_path}), None)
    assert asyncio.run(source.fetch()).problem == "has a file that cannot be read: No such file or directory"
    path.write_bytes(b"1")
    assert [asyncio.run(source.fetch()).body for _ in range(2)] == [b"1", None]
    path.write_bytes(b"2")
    assert asyncio.run(source.fetch()).body == b"2"


def test_backoff_grows_varies_and_is_capped():
    first, late = ({retry_delay(10, failures) for _ in range(50)} for failures in (1, 5000))
    assert 10 <= min(first) < max(first) <= 20
    assert 30 <= min(late) < max(late) <= 60
    assert retry_delay(300, 9) == 300
    assert (retry_delay(1, 1, asked=120), retry_delay(1, 1, asked=86_400)) == (120, 600)
