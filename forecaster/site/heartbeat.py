"""The small file that open pages poll, to learn that the forecaster is alive and whether to fetch themselves again."""

import secrets
from datetime import datetime

import orjson

from forecaster.election.times import format_time

HEARTBEAT_FILE = "heartbeat.json"


def new_edition() -> str:
    """Random, so that a restart cannot repeat one that an open page has seen."""
    return secrets.token_hex(8)


def heartbeat(wall_time: datetime, finished: bool, edition: str, **more: object) -> str:
    beat = {"time": format_time(wall_time), "edition": edition, "finished": finished}
    return orjson.dumps(beat | more, option=orjson.OPT_UTC_Z).decode()
