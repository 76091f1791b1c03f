import asyncio
from datetime import datetime, timedelta

import apscheduler.schedulers.base
import pytest

from forecaster.daemon import schedule


def turns_taken(monkeypatch, step, wait=None):
    """Those of a quick feed beside a hanging one, in the 1.5 s after the clock steps."""
    error, turns = [timedelta()], []

    class Stepping(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) + error[0]

    for module in (schedule, apscheduler.schedulers.base):
        monkeypatch.setattr(module, "datetime", Stepping)

    async def turn(feed):
        turns.append(feed)
        await asyncio.sleep(3600 if feed == "hanging" else 0)
        return wait

    async def night():
        feeds = schedule.Schedule(turn, lambda _: 0.05)
        feeds.start(["hanging", "quick"])
        while len(turns) < 2:
            await asyncio.sleep(0.01)
        await asyncio.sleep(0.01)
        error[0], before = step, len(turns)
        for _ in range(30):
            await asyncio.sleep(0.05)
            feeds.catch_up()
        await feeds.stop()
        stopped_at = len(turns)
        await asyncio.sleep(0.15)
        assert len(turns) == stopped_at
        return turns[before:]

    return asyncio.run(night())


@pytest.mark.parametrize("step", [timedelta(), timedelta(hours=-1), timedelta(days=400)])
def test_turns_go_on_past_a_hanging_feed_and_a_clock_step(monkeypatch, step):
    turns = turns_taken(monkeypatch, step)
    assert set(turns) == {"quick"}
    assert len(turns) >= 3


def test_a_turn_can_put_off_the_next(monkeypatch):
    assert turns_taken(monkeypatch, timedelta(), wait=60) == []
