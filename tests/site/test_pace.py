"""An open page on hosts that renew their copy seldom. The browser's clock is stepped, and the host follows it."""

import json
from dataclasses import replace
from datetime import timedelta
from email.utils import format_datetime
from functools import partial

import pytest

from forecaster.daemon.loopback import QuietHandler, serve
from forecaster.election.forecast import CountState
from forecaster.election.site_options import SiteOptions
from forecaster.site.heartbeat import scheduled_pace
from forecaster.site.publisher import Publisher
from tests.site.made_up import START, details, duel, night

TYPES = {"html": "text/html", "js": "text/javascript", "css": "text/css", "json": "application/json"}


class Host:
    """Keeps each file for `life` seconds, as a cache does, or as a copy that is synced and says nothing of it."""

    def __init__(self, folder, life, is_cache, pace=1):
        self.folder, self.life, self.is_cache = folder, life, is_cache
        self.publisher = Publisher(folder, "Town vote", "", SiteOptions(pace=pace))
        self.seconds, self.beat_at, self.copies, self.asked = 0, 0, {}, []
        self.show(duel())

    def show(self, *races):
        self.publisher.publish(night(*races), details(night(*races)), [], [])
        self.beat()

    def beat(self):
        self.beat_at = self.seconds
        self.publisher.beat(START + timedelta(seconds=self.seconds))

    def reply(self, name):
        self.asked.append(name)
        if name not in self.copies or self.seconds - self.copies[name][0] >= self.life:
            self.copies[name] = self.seconds, self.beat_at, (self.folder / name).read_bytes()
        kept, written, body = self.copies[name]
        times = {"Date": self.seconds, "Last-Modified": written}
        headers = {key: format_datetime(START + timedelta(seconds=time), True) for key, time in times.items()}
        cached = {"Cache-Control": f"max-age={self.life}", "Age": self.seconds - kept} if self.is_cache else {}
        return headers | cached | {"Content-Type": TYPES[name.rpartition(".")[2]]}, body


class Handler(QuietHandler):
    def __init__(self, host, *arguments):
        self.host = host
        super().__init__(*arguments)

    def do_GET(self):
        headers, body = self.host.reply(self.path[1:])
        self.send_response_only(200)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


@pytest.fixture
def watch(browser):
    """Opens a host's front page. The function that it gives lets time pass, and returns each warning seen."""

    def watched(host, address):
        page = context.new_page()
        page.clock.install(time=0)
        page.clock.pause_at(1)
        page.goto(address + "index.html")

        def run(seconds, beats_every=None, step=5):
            said = []
            for _ in range(seconds // step):
                host.seconds += step
                if beats_every and host.seconds - host.beat_at >= beats_every:
                    host.beat()
                page.clock.run_for(step * 1000) if step <= 5 else page.clock.fast_forward(step * 1000)
                while page.evaluate("isListening"):
                    pass
                said.append(page.inner_text("#liveness"))
            return said

        while page.evaluate("isListening"):
            pass
        return page, run

    with browser.new_context() as context:
        yield watched


@pytest.mark.parametrize("is_cache", [True, False])
def test_a_site_that_is_renewed_each_minute_warns_only_once_the_daemon_has_stopped(watch, tmp_path, is_cache):
    host = Host(tmp_path, 60, is_cache)
    with serve(partial(Handler, host)) as address:
        page, run = watch(host, address)
        assert not any(run(200, beats_every=1))
        host.show(duel(7200))
        host.asked.clear()
        assert not any(run(300, beats_every=1))
        assert "7,200" in page.inner_text("main")
        assert host.asked.count("heartbeat.json") <= 25
        said = run(300)
        assert not said[0] and "The forecaster has stopped publishing" in said[-1]
        assert run(120, beats_every=1)[-1] == ""


def test_a_site_that_is_built_each_quarter_hour_warns_only_after_two_are_missed(watch, tmp_path):
    host = Host(tmp_path, 0, False, pace=900)
    with serve(partial(Handler, host)) as address:
        _, run = watch(host, address)
        assert not any(run(2700, beats_every=900, step=60) + run(1500, step=60))
        assert "stopped" in run(600, step=60)[-1]


def test_a_certified_site_is_a_quiet_archive(watch, tmp_path):
    host = Host(tmp_path, 0, False)
    host.show(replace(duel(remaining=0, chance=1), count=CountState("certified")))
    with serve(partial(Handler, host)) as address:
        _, run = watch(host, address)
        host.asked.clear()
        assert set(run(3000, step=100)) == {"This is an archive. These results are no longer updated."}
        assert set(host.asked) <= {"heartbeat.json", "index.html", "banner.html"} and len(host.asked) < 8
    host.show(duel())
    assert not json.loads((tmp_path / "heartbeat.json").read_text())["finished"]


def test_a_single_run_learns_its_schedule_from_the_last_one(tmp_path):
    paces = []
    for minutes in (0, 5, 10, 15, 20, 50, 5000):
        paces.append(scheduled_pace(tmp_path, now := START + timedelta(minutes=minutes)))
        Publisher(tmp_path, "", "", SiteOptions(pace=paces[-1])).beat(now)
    assert paces == [900, 630, 441, 309, 300, 1800, 3600]
