"""A feed's file on this machine."""

import asyncio
import stat
import time
from pathlib import Path

from forecaster.feeds.reply import Reply, too_large
from forecaster.inputs.debounce import Debouncer

_SETTLE_SECONDS = 0.1
_AT_REST_SECONDS = 5  # untouched for this long, a file needs no second reading
_MOST_READINGS = 20  # a file that never rests is taken as it is


async def read_at_rest(path: Path, megabytes: float) -> Reply:
    """A program may be halfway through saving the file, so it is read until two readings agree."""
    debouncer = Debouncer[Reply | None](None)
    for _ in range(_MOST_READINGS):
        reply, age = await asyncio.to_thread(_read, path, megabytes)
        if debouncer.is_due(reply) or age > _AT_REST_SECONDS:
            break
        await asyncio.sleep(_SETTLE_SECONDS)
    return reply


def _read(path: Path, megabytes: float) -> tuple[Reply, float]:
    """With the seconds since the file was last touched."""
    try:
        found = path.stat()
        if not stat.S_ISREG(found.st_mode):
            return Reply(problem="has a path that is not a file"), 0
        if found.st_size > megabytes * 10**6:
            return Reply(problem=too_large(megabytes)), 0
        return Reply(path.read_bytes()), time.time() - path.stat().st_ctime
    except OSError as error:
        return Reply(problem=f"has a file that cannot be read: {error.strerror}"), 0
