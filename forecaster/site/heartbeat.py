"""The small file that open pages poll: it says that the site is alive, how often it is renewed, and what is new."""

import secrets
from datetime import datetime
from pathlib import Path

import msgspec

from forecaster.text import format_time, json_text

HEARTBEAT_FILE = "heartbeat.json"
_FIRST_PACE, _LEAST_PACE, _MOST_PACE = 900.0, 60.0, 3600.0  # seconds between scheduled runs


class _Earlier(msgspec.Struct):
    time: datetime
    pace: float = 0


def new_edition() -> str:
    """A name for this state of the site: random, so that a restart cannot repeat one that an open page has seen."""
    return secrets.token_hex(8)


def heartbeat(wall_time: datetime, finished: bool, edition: str, **more: object) -> str:
    beat = {"time": format_time(wall_time), "edition": edition, "finished": finished}
    return json_text(beat | more)


def scheduled_pace(site: Path, now: datetime) -> float:
    """How long until a single run is likely to be followed by another, going by the one before.

    It falls slowly, as schedulers are late by turns.
    """
    try:
        earlier = msgspec.json.decode((site / HEARTBEAT_FILE).read_bytes(), type=_Earlier)
    except (OSError, msgspec.DecodeError):
        return _FIRST_PACE
    if earlier.pace < _LEAST_PACE:  # a daemon's, which says nothing of a schedule
        return _FIRST_PACE
    return round(min(max((now - earlier.time).total_seconds(), 0.7 * earlier.pace, _LEAST_PACE), _MOST_PACE))
