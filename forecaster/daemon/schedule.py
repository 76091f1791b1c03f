"""The night's clock, and each feed's turns by it, through APScheduler. A failing feed is left alone for a while."""

import asyncio
import random
import time
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from time import monotonic
from typing import Any, Generic, TypeVar

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from forecaster.desk.figures import span
from forecaster.feeds.fetching.source import LONGEST_ASKED_WAIT

LEAST_STEP = timedelta(seconds=30)  # a smaller one is followed at once
STEP_WAIT = timedelta(minutes=5)
_OVERDUE_SECONDS = 1

Subject = TypeVar("Subject")
LONGEST_WAIT = 60  # seconds, unless the feed's own interval is longer: a feed that comes back must be seen soon
_MOST_DOUBLINGS = 3


class Clock:
    """The night's time. It follows a step of the machine's clock only once that has stood, as it may be a mistake."""

    def __init__(self, wall: Callable[[], float] = time.time, steady: Callable[[], float] = time.monotonic) -> None:
        self._wall, self._steady = wall, steady
        self._offset = wall() - steady()
        self._stepped_at: float | None = None
        self._step = 0.0  # seconds: the one that is being waited out
        self.problem = ""

    def __call__(self) -> datetime:
        steady = self._steady()
        step = self._wall() - steady - self._offset
        if abs(step - self._step) >= LEAST_STEP.total_seconds():
            self._step, self._stepped_at = step, steady
            self.problem = (
                f"The machine's clock stepped {'forward' if step > 0 else 'back'} by "
                f"{span(timedelta(seconds=abs(step)))}; the night keeps its own time for {span(STEP_WAIT)}, "
                "and then follows the clock unless it has been put right."
            )
        has_stood = self._stepped_at is not None and steady - self._stepped_at >= STEP_WAIT.total_seconds()
        if has_stood or abs(step) < LEAST_STEP.total_seconds():
            self._offset, self._step, self._stepped_at, self.problem = self._offset + step, 0.0, None, ""
        return datetime.fromtimestamp(steady + self._offset, UTC)


class Schedule(Generic[Subject]):
    """Gives each feed its turns. Each turn books the next as a job of its own.

    So a feed has one reply in hand at a time. An interval job would also list every turn that it had missed when the
    machine's clock steps forward, which can take minutes.
    """

    def __init__(self, turn: Callable[[Subject], Awaitable[float | None]], every: Callable[[Subject], float]) -> None:
        """`turn` gives the seconds to wait for the next one, or None to keep to `every`."""
        self._turn, self._every = turn, every
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
        self._under_way: set[asyncio.Task[Any] | None] = set()
        self._era = 0  # rises at each stop, so that a job already handed over does nothing

    def start(self, subjects: Iterable[Subject]) -> None:
        if not self._scheduler.running:
            self._scheduler.start()
        for subject in subjects:
            self._book(subject, 0)

    async def stop(self) -> None:
        self._era += 1
        self._scheduler.remove_all_jobs()
        tasks = [task for task in self._under_way if task and task.cancel()]
        await asyncio.gather(*tasks, asyncio.sleep(0), return_exceptions=True)

    def catch_up(self) -> None:
        """Runs overdue jobs now. They are due by the machine's clock, so a step back would put them off."""
        for job in self._scheduler.get_jobs():
            if monotonic() > job.kwargs["due"] + _OVERDUE_SECONDS:
                job.modify(next_run_time=datetime.now(UTC))

    def _book(self, subject: Subject, wait: float) -> None:
        arguments = {"subject": subject, "era": self._era, "due": monotonic() + wait}
        self._scheduler.add_job(
            self._run, "date", run_date=datetime.now(UTC) + timedelta(seconds=wait), kwargs=arguments
        )

    async def _run(self, subject: Subject, era: int, due: float) -> None:
        if era != self._era:
            return
        self._under_way.add(task := asyncio.current_task())
        every = self._every(subject)
        # APScheduler would log a stop as the job's error.
        with suppress(asyncio.CancelledError):
            began = monotonic()
            wait = await self._turn(subject)
            if era == self._era:
                self._book(subject, wait or every - (monotonic() - began) % every)
        self._under_way.discard(task)


def retry_delay(every: float, failures: int, asked: float = 0) -> float:
    """Seconds until the next try. The jitter keeps many daemons from returning to one server at once."""
    longest = min(every * 2.0 ** min(failures, _MOST_DOUBLINGS), max(every, LONGEST_WAIT))
    return max(random.uniform(max(every, longest / 2), longest), min(asked, LONGEST_ASKED_WAIT))
