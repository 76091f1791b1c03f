"""Runs the user's command after each publish, beside the daemon, which never waits for it."""

import asyncio
import os
import signal
from contextlib import suppress
from pathlib import Path
from subprocess import DEVNULL
from tempfile import TemporaryDirectory

from forecaster.election.errors import ForecasterError
from forecaster.inputs.settings.publish import PublishSection
from forecaster.service.daemon.worker import Worker

_TOPIC = "after publishing"
_CHECK_EVERY = 0.1  # seconds


async def follow_publishes(worker: Worker) -> None:
    """One run at a time, and all the publishes that come during it call for only one more."""
    handled = None
    while True:
        await asyncio.sleep(_CHECK_EVERY)
        if not (settings := worker.config.publish):
            worker.troubles.note(_TOPIC, "")
        elif worker.last_round != handled:
            handled = worker.last_round
            await asyncio.gather(_run_and_tell(settings, worker), asyncio.sleep(settings.every))


async def _run_and_tell(settings: PublishSection, worker: Worker) -> None:
    try:
        await run_command(settings, worker.config.election.site)
    except Exception as error:
        worker.troubles.note_failure(_TOPIC, error)
    else:
        worker.troubles.note(_TOPIC, "")


async def run_command(settings: PublishSection, site: Path) -> None:
    """It is handed nothing from a feed. Its errors go to the log, and no message repeats its arguments."""
    with TemporaryDirectory(prefix="forecaster-") as scratch:  # a command that is killed cannot tidy up
        await _run(settings, os.environ | {"FORECASTER_SITE": str(site), "TMPDIR": scratch})


async def _run(settings: PublishSection, environment: dict[str, str]) -> None:
    try:
        child = await asyncio.create_subprocess_exec(
            *settings.command,
            cwd=settings.folder,
            env=environment,
            stdin=DEVNULL,
            stdout=DEVNULL,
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
