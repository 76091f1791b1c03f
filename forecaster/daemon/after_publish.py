"""Runs the user's command after each publish, beside the daemon, which never waits for it."""

import asyncio
import logging
import os
import signal
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory, TemporaryFile
from typing import BinaryIO

from forecaster.daemon.worker import Worker
from forecaster.election.errors import ForecasterError
from forecaster.feeds.secrets import Keys
from forecaster.inputs.settings.site import PublishSection

_TOPIC = "after publishing"
_CHECK_EVERY = 0.1  # seconds
_MOST_LINES = 20  # that one run adds to the log
_MOST_BYTES = 64_000  # that those are taken from

log = logging.getLogger(__name__)


async def follow_publishes(worker: Worker) -> None:
    """Runs the command after publishes, one run at a time. All that come during a run call for only one more."""
    handled, config = None, worker.config
    keys = Keys.of_config(config)
    while True:
        await asyncio.sleep(_CHECK_EVERY)
        if worker.config is not config:
            config = worker.config
            keys = Keys.of_config(config, keys)
        if not (settings := config.publish):
            worker.problems.note(_TOPIC, "")
        elif worker.last_round != handled:
            handled = worker.last_round
            await asyncio.gather(_run_and_tell(settings, worker, keys), asyncio.sleep(settings.every))


async def _run_and_tell(settings: PublishSection, worker: Worker, keys: Keys) -> None:
    try:
        await run_command(settings, worker.config.election.site, keys)
    except Exception as error:
        worker.problems.note_failure(_TOPIC, error)
    else:
        worker.problems.note(_TOPIC, "")


async def run_command(settings: PublishSection, site: Path, keys: Keys) -> None:
    """Runs the user's command once, with no key and nothing from a feed. Logs its errors, never its arguments."""
    # A command that is killed cannot tidy up.
    with TemporaryDirectory(prefix="forecaster-") as scratch, TemporaryFile() as errors:
        try:
            await _run(settings, keys.environment() | {"FORECASTER_SITE": str(site), "TMPDIR": scratch}, errors)
        finally:
            _log_last_lines(errors, keys)


def _log_last_lines(errors: BinaryIO, keys: Keys) -> None:
    start = errors.seek(max(errors.seek(0, os.SEEK_END) - _MOST_BYTES, 0))
    lines = keys.hide(errors.read()).splitlines()
    for line in lines[bool(start) :][-_MOST_LINES:]:  # a line that was cut may start in the middle of a key
        log.warning("[publish] %s", line.decode(errors="replace"))


async def _run(settings: PublishSection, environment: dict[str, str], errors: BinaryIO) -> None:
    try:
        child = await asyncio.create_subprocess_exec(
            *settings.command,
            cwd=settings.folder,
            env=environment,
            stdin=DEVNULL,
            stdout=DEVNULL,
            stderr=errors,
            start_new_session=True,
        )
    except OSError as error:
        raise _failure(f"cannot be started ({error.strerror})") from error
    try:
        status = await asyncio.wait_for(child.wait(), settings.timeout)
    except TimeoutError:
        raise _failure(f"was stopped after {settings.timeout:g} seconds") from None
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(child.pid, signal.SIGKILL)  # with all that it started, or those would pile up
        await child.wait()
    if status:
        raise _failure(f"ended with status {status} (its own words are in the log)")


def _failure(what: str) -> ForecasterError:
    return ForecasterError(f"The command in [publish] {what}, so readers' copy of the site may be out of date.")
