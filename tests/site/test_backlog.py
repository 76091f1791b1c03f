"""Race pages are drawn a slice at a time, behind the boards."""

import asyncio
import json
import threading
from contextlib import closing
from datetime import UTC, datetime
from functools import partial

import pytest

from forecaster.daemon.daemon import Daemon, Feed
from forecaster.election.alert import Alert, AlertKind
from forecaster.election.errors import ForecasterError
from forecaster.feeds.reading import Reply
from forecaster.site.files import race_file
from forecaster.site.publisher import Publisher
from tests.pipeline.newsdesk import Newsdesk, feed, table
from tests.site.made_up import START, details, duel, night
from tests.site.test_publisher import rewritten, stamps

RACES = ("clerk", "judge", "mayor")


def publish(publisher, votes, races=RACES, **options):
    forecast = night(*(duel(votes, id=race) for race in races))
    publisher.publish(forecast, details(forecast), [], [], **options)


def current(folder, votes):
    return [race for race in RACES if f"{votes:,}" in (folder / race_file(race)).read_text()]


def edition(publisher, folder):
    publisher.beat(START)
    beat = json.loads((folder / "heartbeat.json").read_text())
    return beat["edition"], beat["board_edition"]


@pytest.fixture
def publisher(tmp_path):
    publisher = Publisher(tmp_path, "Town vote")
    publish(publisher, 5111)
    return publisher


def test_the_board_and_its_edition_do_not_wait_for_the_race_pages(publisher, tmp_path):
    first = edition(publisher, tmp_path)
    publish(publisher, 6111, seconds=0)
    assert "6111" in (tmp_path / "forecast.csv").read_text() and "+12.0" in (tmp_path / "index.html").read_text()
    assert (current(tmp_path, 6111), publisher.has_backlog) == ([], True)
    second = edition(publisher, tmp_path)
    publisher.draw_backlog()
    assert (current(tmp_path, 6111), publisher.has_backlog) == (list(RACES), False)
    of_site, of_board = zip(first, second, edition(publisher, tmp_path), strict=True)
    assert len(set(of_site)) == 3 and of_board[0] != of_board[1] == of_board[2]


def test_the_page_of_a_retracted_projection_does_not_wait(publisher, tmp_path):
    forecast = night(*(duel(6111, id=race) for race in RACES))
    kinds = {"judge": AlertKind.LEAD_CHANGE, "mayor": AlertKind.RETRACTION}
    alerts = [Alert(START, kind, race, "Amber", "News.") for race, kind in kinds.items()]
    publisher.publish(forecast, details(forecast), alerts, [], seconds=0)
    assert current(tmp_path, 6111) == ["mayor"]


def test_no_page_is_starved_when_every_slice_is_followed_by_a_new_count(publisher, tmp_path):
    turns = []
    for votes in range(6111, 6125):  # twice round the text, three pages and three cards
        publish(publisher, votes, seconds=0)
        turns += current(tmp_path, votes)
    assert turns == [*RACES, *RACES]


def test_a_waiting_page_of_a_race_that_has_gone_is_not_drawn(publisher, tmp_path):
    publish(publisher, 6111, seconds=0)
    publish(publisher, 6111, RACES[1:])
    assert not (tmp_path / race_file("clerk")).exists()


def test_a_waiting_page_that_cannot_be_written_stops_the_heartbeat_and_is_tried_again(publisher, tmp_path):
    publish(publisher, 6111, seconds=0)
    (page := tmp_path / race_file("judge")).unlink()
    page.mkdir()
    with pytest.raises(ForecasterError, match="the site cannot be written"):
        publisher.draw_backlog()
    publisher.beat(START)
    assert not (tmp_path / "heartbeat.json").exists()
    page.rmdir()
    publisher.draw_backlog()
    assert edition(publisher, tmp_path) and current(tmp_path, 6111) == list(RACES)


@pytest.fixture
def newsdesk(tmp_path):
    newsdesk = Newsdesk(tmp_path)
    with closing(newsdesk.database):
        newsdesk.start(feed("county"))
        newsdesk.send("county", table(total=(5111, 4000)))
        yield newsdesk


def test_an_unchanged_reply_and_passing_minutes_rewrite_only_the_heartbeats(newsdesk, tmp_path):
    site, desk = stamps(tmp_path / "site"), stamps(tmp_path / "desk")
    newsdesk.send("county", table(total=(5111, 4000)), after=130)
    newsdesk.wait(130)
    assert rewritten(tmp_path / "site", site) == {"heartbeat.json"}
    assert rewritten(tmp_path / "desk", desk) == {"heartbeat.json", "heartbeat.js"}


def test_a_daemon_that_is_stopped_first_draws_what_waits(newsdesk, tmp_path, monkeypatch):
    monkeypatch.setattr("forecaster.daemon.daemon._DRAWING_SECONDS", 0)
    for page in (tmp_path / "site").glob("*.html"):
        page.unlink()
    newsdesk.worker.configure(newsdesk.config)
    waited = []

    def stop():
        waited.append("in a moment" in (tmp_path / "site" / race_file("mayor")).read_text())
        asyncio.current_task().cancel()

    with pytest.raises(asyncio.CancelledError):
        asyncio.run(Daemon(newsdesk.worker, [], lambda: datetime.now(UTC)).run(stop))
    assert waited == [True]
    assert "5,111" in (tmp_path / "site" / race_file("mayor")).read_text()


def test_replies_that_come_while_one_is_stored_share_its_refit(newsdesk, monkeypatch):
    newsdesk.start(feed("county") + feed("city"))
    worker, order = newsdesk.worker, []
    replied = {"refresh": threading.Event(), "store": threading.Event()}

    class Source:
        """Replies while the worker is first at this task."""

        def __init__(self, name, task):
            self.settings, self.name, self.task = newsdesk.config.sources[name], name, task

        async def fetch(self):
            while self.task not in order:
                await asyncio.sleep(0.01)
            await asyncio.sleep(0.1)
            asyncio.get_running_loop().call_soon(replied[self.task].set)
            return Reply(table(self.name, total=(7111, 4000)))

    def noted(name, task, *given):
        order.append(name)
        assert replied[name].wait(30)
        return task(*given)

    for name in replied:
        monkeypatch.setattr(worker, name, partial(noted, name, getattr(worker, name)))
    feeds = [Feed(name, "counts-csv", Source(name, task)) for name, task in (("county", "refresh"), ("city", "store"))]
    asyncio.run(Daemon(worker, feeds, lambda: datetime.now(UTC)).run(lambda: None, lambda: order.count("store") > 1))
    assert order[:4] == ["refresh", "store", "store", "refresh"]
