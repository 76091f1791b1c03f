"""Faults of the machine. Each is handed the rig, and a function that puts the next true update on the feed."""

import resource
import shutil
import sqlite3
from contextlib import closing

from benchmarks.drill.inspection import shown_rows
from benchmarks.drill.rig import CLOCK_ERROR, FIT_FAILS, DrillError
from forecaster.store.database import back_up


def full_disk(rig, update):
    heard, limits = rig.listen_for("its disk is full"), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.prlimit(rig.daemon.pid, resource.RLIMIT_FSIZE, (100, limits[1]))
    update()
    heard()
    resource.prlimit(rig.daemon.pid, resource.RLIMIT_FSIZE, limits)


def locked_database(rig, update):
    heard = rig.listen_for("another program has it locked")
    with closing(sqlite3.connect(rig.database, timeout=60, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        update()
        heard()


def damaged_database(rig, update):
    """The night goes on from a backup."""
    heard, backup = rig.listen_for("it is damaged"), rig.folder / "restored.db"
    rig.kill()
    back_up(rig.database, backup)
    with rig.database.open("r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * (rig.database.stat().st_size - 4096))
    _expect_exit(rig, rig.spawn(), 1)
    heard()
    for ending in ("-wal", "-shm"):
        rig.database.with_name(rig.database.name + ending).unlink(missing_ok=True)
    shutil.move(backup, rig.database)
    rig.start()
    update()


def clock_steps_forward(rig, update):
    _step_clock(rig, update, 400 * 86400, "stepped forward")


def clock_steps_back(rig, update):
    _step_clock(rig, update, -7200, "stepped back")


def _step_clock(rig, update, seconds, words):
    heard = rig.listen_for(words)
    rig.dials[CLOCK_ERROR] = seconds
    heard()
    update()()
    rig.dials[CLOCK_ERROR] = 0


def failing_fit(rig, update):
    heard, others = rig.listen_for("its fit failed"), {row["race"] for row in shown_rows(rig.site)} - {rig.fragile_race}
    rig.dials[FIT_FAILS] = True
    update()
    heard()
    if others - {row["race"] for row in shown_rows(rig.site)}:
        raise DrillError("A race whose fit failed took others with it.")
    rig.dials[FIT_FAILS] = False


def second_daemon(rig, update):
    heard = rig.listen_for("another daemon is running")
    _expect_exit(rig, rig.spawn(), 1)
    heard()
    update()


def sigterm(rig, update):
    update()
    rig.daemon.terminate()
    _expect_exit(rig, rig.daemon, 0)
    rig.start()


def config_edits(rig, update):
    text, refused, taken = rig.config.read_text(), rig.listen_for("stays in use"), rig.listen_for("config is in use")
    rig.config.write_text(text + "[[feeds\n")
    refused()
    update()()
    rig.config.write_text(text.replace('name = "Drill', 'name = "Drill, edited'))
    taken()


def backup_while_running(rig, update):
    update()
    back_up(rig.database, rig.folder / "backup.db")
    (rig.folder / "backup.db").unlink()


def _expect_exit(rig, process, code):
    if rig.exit_code(process) != code:
        raise DrillError(f"A daemon ended with {process.exitcode}, not {code}:\n{''.join(rig.log[-30:])}")


MACHINE_FAULTS = (
    full_disk,
    locked_database,
    damaged_database,
    clock_steps_forward,
    clock_steps_back,
    failing_fit,
    second_daemon,
    sigterm,
    config_edits,
    backup_while_running,
)
