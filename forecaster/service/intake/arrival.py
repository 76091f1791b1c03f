"""A reply on its way to the store."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Self

from forecaster.feeds.reply import Reply
from forecaster.feeds.secrets import without_address, without_keys
from forecaster.store.blobs import Blob
from forecaster.store.fetches import Fetch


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
        """Only the stored copy has keys hidden, as what looks like one may be a race's id. Any thread may do this."""
        parts, addresses = self.reply.parts, self.addresses
        if self.reply.problem:
            hidden = [without_address(part.decode("latin-1"), addresses).encode("latin-1") for part in parts]
        else:
            hidden = [without_keys(part, addresses) for part in parts]
        blobs = list(map(Blob.of, hidden))
        return Fetch(
            self.time, self.feed, self.format, self.reply.status, blobs[0] if blobs else None, tuple(blobs[1:])
        )
