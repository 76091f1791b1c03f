"""Gives each feed its turns, through APScheduler."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from time import monotonic
from typing import Any, Generic, TypeVar

from apscheduler.schedulers.asyncio import AsyncIOScheduler

_OVERDUE_SECONDS = 1

Subject = TypeVar("Subject")


class Schedule(Generic[Subject]):
    """Each turn books the next as a job of its own.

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
        """Jobs are due by the machine's clock, so a step back would put them off for its whole length."""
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
