"""A reply on its way to the store: the time that it is stored under, and whether it is worth a row."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Self

from sqlalchemy import Connection

from forecaster.election.alert import FeedHealth
from forecaster.feeds.reading import Reply
from forecaster.feeds.secrets import without_address, without_keys
from forecaster.store.fetches import Blob, Fetch, read_health
from forecaster.text import LONG_AGO

_TICK = timedelta(microseconds=1)
_KEEP_UNCHANGED_EVERY = timedelta(minutes=5)


@dataclass(frozen=True, slots=True)
class Arrival:
    feed: str
    format: str
    time: datetime
    reply: Reply
    addresses: Sequence[str] = field(default=(), repr=False)

    @classmethod
    def again(cls, fetch: Fetch) -> Self:
        body, *rest = fetch.parts()
        return cls(fetch.feed, fetch.format, fetch.time, Reply(body, fetch.status, rest=tuple(rest)))

    @property
    def has_content(self) -> bool:
        return self.reply.body is not None and not self.reply.problem

    def packed(self) -> Fetch:
        """The reply as it is stored. Only this copy has keys hidden, as what looks like one may be a race's id."""
        parts, addresses = self.reply.parts, self.addresses
        if self.reply.problem:
            hidden = [without_address(part.decode("latin-1"), addresses).encode("latin-1") for part in parts]
        else:
            hidden = [without_keys(part, addresses) for part in parts]
        blobs = list(map(Blob.of, hidden))
        return Fetch(
            self.time, self.feed, self.format, self.reply.status, blobs[0] if blobs else None, tuple(blobs[1:])
        )


class Timeline:
    def __init__(self, latest: datetime | None) -> None:
        self._latest = latest or LONG_AGO

    def event(self, time: datetime) -> datetime:
        """The time to store a change under: after every earlier change and forecast."""
        self._latest = max(time, self._latest + _TICK)
        return self._latest

    def now(self, time: datetime) -> datetime:
        """The time to forecast at: before no stored change."""
        self._latest = max(time, self._latest)
        return self._latest


class FetchLog:
    def __init__(self, connection: Connection, feeds: Iterable[str]) -> None:
        self._health = {feed: read_health(connection, feed) for feed in feeds}
        self._last_kept = {feed: health.last_good for feed, health in self._health.items()}

    def health(self, feed: str) -> FeedHealth:
        return self._health.get(feed) or FeedHealth(feed)

    def note(self, fetch: Fetch, has_news: bool, changed_a_count: bool, problem: str) -> bool:
        """Whether to store it: it brought news, failed or ended a failure, or none has been stored for a while."""
        before, last_kept = self.health(fetch.feed), self._last_kept.get(fetch.feed)
        last_change = fetch.time if changed_a_count else before.last_change
        self._health[fetch.feed] = (
            replace(before, last_change=last_change, failures=before.failures + 1, problem=problem)
            if problem
            else FeedHealth(fetch.feed, last_good=fetch.time, last_change=last_change)
        )
        is_due = last_kept is None or abs(fetch.time - last_kept) >= _KEEP_UNCHANGED_EVERY
        if is_kept := bool(has_news or problem or before.problem or is_due):
            self._last_kept[fetch.feed] = fetch.time
        return is_kept
