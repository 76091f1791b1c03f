"""Which fetches are worth a row in the store, and each feed's health as they tell it."""

from collections.abc import Iterable
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection

from forecaster.election.alert import FeedHealth
from forecaster.store.fetches import Fetch, read_health

_KEEP_UNCHANGED_EVERY = timedelta(minutes=5)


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
