"""The order of events, whatever the clock does."""

from datetime import UTC, datetime, timedelta

_TICK = timedelta(microseconds=1)


class Timeline:
    def __init__(self, latest: datetime | None) -> None:
        self._latest = latest or datetime.min.replace(tzinfo=UTC)

    def event(self, time: datetime) -> datetime:
        """The time to store a change under: after every earlier change and forecast."""
        self._latest = max(time, self._latest + _TICK)
        return self._latest

    def now(self, time: datetime) -> datetime:
        """The time to forecast at: before no stored change."""
        self._latest = max(time, self._latest)
        return self._latest
