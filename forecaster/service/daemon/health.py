"""The health file, which the daemon writes each second, and what `status` makes of it."""

from datetime import datetime, timedelta
from enum import IntEnum
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ValidationError

from forecaster.desk.figures import span
from forecaster.election.alert import FeedHealth
from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import Config, read_config
from forecaster.site.files import replacing_privately

_LONGEST_SILENCE = timedelta(seconds=15)
_LONGEST_ROUND = timedelta(seconds=60)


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


def health_file(config: Config) -> Path:
    """Beside the desk page, as its sentences may name the machine's paths."""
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
    """With a line for the verdict, and then one for each problem, note and sound feed."""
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
