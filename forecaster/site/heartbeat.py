"""The small file that open pages poll, to learn that the forecaster is alive and whether to fetch themselves again."""

import secrets
from datetime import datetime

from forecaster.election.times import format_time
from forecaster.json_text import json_text

HEARTBEAT_FILE = "heartbeat.json"


def new_edition() -> str:
    """Random, so that a restart cannot repeat one that an open page has seen."""
    return secrets.token_hex(8)


def heartbeat(wall_time: datetime, finished: bool, edition: str, **more: object) -> str:
    beat = {"time": format_time(wall_time), "edition": edition, "finished": finished}
    return json_text(beat | more)
