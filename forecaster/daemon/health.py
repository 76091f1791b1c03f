"""The daemon's present problems, the health file that tells them each second, and what `status` makes of that."""

import logging
from datetime import datetime, timedelta
from enum import IntEnum
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ValidationError

from forecaster.desk.figures import span
from forecaster.election.alert import FeedHealth
from forecaster.election.errors import ForecasterError, is_out_of_memory
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import Config, read_config
from forecaster.site.files import replacing_privately

log = logging.getLogger(__name__)
_LONGEST_SILENCE = timedelta(seconds=15)
_LONGEST_ROUND = timedelta(seconds=60)


class Problems:
    """What is wrong just now, by topic. Each is logged once for as long as it lasts. Any thread may read them."""

    def __init__(self) -> None:
        self._by_topic: dict[str, str] = {}

    @property
    def current(self) -> list[str]:
        return list(dict.fromkeys(self._by_topic.copy().values()))

    def note(self, topic: str, text: str, cause: Exception | None = None) -> None:
        """Sets a topic's problem. An empty text ends it."""
        if not text:
            self._by_topic.pop(topic, None)
            return
        if text not in self.current:
            log.error("%s", text, exc_info=cause)
        self._by_topic[topic] = text

    def note_failure(self, topic: str, error: Exception) -> None:
        """Sets a topic's problem from an error. A fault of our own is logged with its traceback."""
        if isinstance(error, ForecasterError):
            self.note(topic, f"{error} Trying again.")
        elif is_out_of_memory(error):
            self.note(topic, "The daemon ran out of memory; close other programs, or follow fewer races. Trying again.")
        elif isinstance(error, OSError) and error.strerror:
            self.note(topic, f"{error.filename or 'A file'} cannot be used: {error.strerror}. Trying again.")
        else:
            self.note(topic, f"The daemon met a fault of its own ({type(error).__name__}). Trying again.", error)


class Verdict(IntEnum):
    """The exit codes that monitors expect of a check."""

    WELL = 0
    TROUBLED = 1
    DOWN = 2
    UNKNOWN = 3


class Health(BaseModel):
    time: AwareDatetime
    pid: int
    running: bool
    last_round: AwareDatetime | None  # when the site was last brought up to date
    problems: list[str]
    feeds: list[FeedHealth]
    notes: list[str] = []  # worth knowing, but no fault of the daemon or its feeds
    desk: str = ""  # the web desk's address on this machine


def health_file(config: Config) -> Path:
    """The health file's path. It is beside the desk page, as its sentences may name the machine's paths."""
    return config.election.desk / "health.json"


def write_health(path: Path, health: Health) -> None:
    try:
        with replacing_privately(path) as file:
            file.write(health.model_dump_json(indent=1, exclude={"feeds": {"__all__": {"disagreements"}}}))
    except OSError as error:
        raise ForecasterError(f"{path} cannot be written ({error.strerror}).") from error


def judge_daemon(config: Path, now: datetime) -> tuple[Verdict, list[str]]:
    try:
        return judge_health(health_file(read_config(config, FORMATS)), now)
    except ForecasterError as error:
        return Verdict.UNKNOWN, [f"Unknown: {error}", "A running daemon keeps its last good config."]


def judge_health(path: Path, now: datetime) -> tuple[Verdict, list[str]]:
    """The verdict on a health file, with a line for it and then one for each problem, note and sound feed."""
    try:
        health = Health.model_validate_json(path.read_bytes())
    except FileNotFoundError:
        return Verdict.DOWN, [f"Down: the daemon has not written {path}."]
    except (OSError, ValidationError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not a health file"
        return Verdict.UNKNOWN, [f"Unknown: {path} cannot be read ({cause})."]
    if outage := _outage(health, now):
        return Verdict.DOWN, [f"Down: {outage}.", *health.problems]
    rest = [*health.notes, *(_about(feed, health.time) for feed in health.feeds if not feed.problem)]
    if health.problems:
        return Verdict.TROUBLED, ["Troubled: the daemon is running, but needs attention.", *health.problems, *rest]
    return Verdict.WELL, ["Well: the daemon is publishing.", *rest]


def _outage(health: Health, now: datetime) -> str:
    if not health.running:
        return f"the daemon stopped {span(abs(now - health.time))} ago"
    if (silence := abs(now - health.time)) > _LONGEST_SILENCE:
        return f"the daemon has given no sign for {span(silence)}; it has died, or its disk is full"
    if health.last_round is None:
        return "the daemon has not published yet"
    if (wait := now - health.last_round) > _LONGEST_ROUND:
        return f"the daemon is running, but has not been able to publish for {span(wait)}"
    return ""


def _about(feed: FeedHealth, now: datetime) -> str:
    changed = f"; its last new count came {span(abs(now - feed.last_change))} ago" if feed.last_change else ""
    return f"{feed.name!r} can be read{changed}."
