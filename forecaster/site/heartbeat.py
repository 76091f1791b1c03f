"""The small file that open pages poll, to learn that the forecaster is alive and whether to fetch themselves again."""

import secrets
from datetime import datetime

import orjson

from forecaster.election.times import format_time

HEARTBEAT_FILE = "heartbeat.json"


class Heartbeat:
    def __init__(self) -> None:
        self.new_edition()

    def new_edition(self) -> None:
        """Random, so that a restart cannot repeat one that an open page has seen."""
        self._edition = secrets.token_hex(8)

    def text(self, wall_time: datetime, finished: bool, **more: object) -> str:
        beat = {"time": format_time(wall_time), "edition": self._edition, "finished": finished}
        return orjson.dumps(beat | more, option=orjson.OPT_UTC_Z).decode()
