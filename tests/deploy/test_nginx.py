"""nginx, on a loopback port with the shipped site file, serves a simulated night while the daemon publishes it."""

import json
import re
import socket
import subprocess
import sys
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree

import httpx
import pytest

from forecaster.daemon.loopback import serve_site
from tests.deploy.waiting import PATIENCE, wait_for

SITE_FILE = Path(__file__).parents[2] / "deploy" / "nginx.conf"
READERS, MOST_REQUESTS = 4, 5000  # each
ENOUGH_REQUESTS, ENOUGH_BOARDS = 500, 4  # each


@contextmanager
def started(*command):
    with subprocess.Popen(command) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def nginx_on(nginx, folder, site):
    """Only the port and the root differ from the shipped file."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    text = re.sub(r"(\s*listen .*;)+", f"\nlisten {address};", SITE_FILE.read_text())
    (folder / "site.conf").write_text(text.replace("/var/lib/forecaster/site", str(site)))
    drafts = "".join(f"{use}_temp_path tmp;" for use in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    main = "daemon off; master_process off; pid nginx.pid; events {}"
    (folder / "nginx.conf").write_text(f"{main} http {{ sendfile on; {drafts} include site.conf; }}")
    with started(nginx, "-p", folder, "-c", folder / "nginx.conf", "-e", "stderr"):
        wait_for((folder / "nginx.pid").exists)  # written once the port is nginx's own
        yield f"http://{address}/"


@pytest.fixture(scope="module")
def night(program, tmp_path_factory):
    """The site's folder and its address."""
    nginx, folder = program("nginx"), tmp_path_factory.mktemp("nginx")
    site = folder / "night" / "site"
    with started(sys.executable, "-m", "forecaster", "demo", "--no-browser", "--keep", site.parent):
        wait_for((site / "heartbeat.json").exists)
        with nginx_on(nginx, folder, site) as address:
            yield site, address


def client_of(address):
    return httpx.Client(base_url=address, trust_env=False, timeout=PATIENCE)


def check_whole(name, reply):
    assert reply.status_code == 200, name
    if name.endswith(".json"):
        json.loads(reply.text)
    elif name.endswith(".atom"):
        ElementTree.fromstring(reply.content)
    else:
        assert reply.text.rstrip().endswith("</html>"), name


def read_on(address, names):
    """The number of requests, and each file's versions."""
    versions, deadline = defaultdict(set), time.monotonic() + PATIENCE
    with client_of(address) as client:
        for request in range(1, MOST_REQUESTS + 1):
            name = names[request % len(names)]
            check_whole(name, reply := client.get(name))
            versions[name].add(hash(reply.content))
            is_enough = request >= ENOUGH_REQUESTS and len(versions["index.html"]) >= ENOUGH_BOARDS
            if is_enough or time.monotonic() > deadline:
                break
            time.sleep(0.005)
    return request, versions


def test_open_pages_and_framed_cards_update_under_the_security_policy(night, browser, tmp_path):
    site, address = night
    (tmp_path / "index.html").write_text(f'<iframe src="{address}embed.html"></iframe>')
    context, complaints = browser.new_context(), []
    context.on("console", lambda message: "Content Security" in message.text and complaints.append(message.text))
    context.on("weberror", lambda error: complaints.append(str(error.error)))
    board, article, other = (context.new_page() for _ in range(3))
    with serve_site(tmp_path, 0) as elsewhere:
        board.goto(address)
        article.goto(elsewhere)
        for main in (board.locator("main"), article.frame_locator("iframe").locator("main")):
            before = main.inner_text()
            wait_for(lambda main=main, before=before: main.inner_text() != before)
    for name in ("wall.html", "alerts.html", next(site.glob("race-*.html")).name):
        other.goto(address + name)
    other.evaluate("new Promise((heard) => { new Worker('pulse.js').onmessage = () => heard(); })")
    assert complaints == []
    other.evaluate("document.body.append(Object.assign(document.createElement('script'), {text: 'window.ran = 1'}))")
    assert other.evaluate("window.ran") is None
    assert wait_for(lambda: other.title() and complaints)
    context.close()


def test_no_page_is_torn_or_missing_under_load(night):
    site, address = night
    names = [path.name for path in site.iterdir() if path.suffix in (".html", ".json", ".atom")]
    with ThreadPoolExecutor(READERS) as readers:
        results = list(readers.map(read_on, [address] * READERS, [names] * READERS))
    print(f"{sum(requests for requests, _ in results)} requests for {len(names)} files")
    assert all(len(versions["index.html"]) > 1 for _, versions in results), "the daemon was not publishing"


def test_headers_and_refusals(night):
    site, address = night
    (site / ".index.html.1.tmp").write_text("draft")
    (site / "link.txt").symlink_to(site.parent / "election.toml")
    with client_of(address) as client:
        page, card, style = map(client.get, ("/", "embed.html", "site.css"))
        assert page.headers["Content-Security-Policy"].endswith("frame-ancestors 'self'")
        assert card.headers["Content-Security-Policy"].endswith("frame-ancestors *")
        assert page.headers["Cache-Control"] == "public, max-age=0, s-maxage=1"
        assert (page.headers["X-Content-Type-Options"], page.headers["Content-Encoding"]) == ("nosniff", "gzip")
        assert client.get("forecast.csv").headers["Content-Type"] == "text/csv; charset=utf-8"
        assert client.get("site.css", headers={"If-Modified-Since": style.headers["Last-Modified"]}).status_code == 200
        refused = [*map(client.get, (".index.html.1.tmp", "link.txt", "%2e%2e/night.db")), client.post("/")]
        assert [reply.status_code for reply in refused] == [404, 403, 400, 403]
