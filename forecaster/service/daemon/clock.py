"""The night's time, which does not jump when the machine's clock does."""

import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from forecaster.desk.figures import span

LEAST_STEP = timedelta(seconds=30)  # a smaller one is followed at once
STEP_WAIT = timedelta(minutes=5)


class Clock:
    """A step is followed only once it has stood, as a wrong one would end holds early and misdate all later counts."""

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
