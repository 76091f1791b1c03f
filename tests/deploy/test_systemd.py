"""The unit file, and what the daemon tells a socket that stands in for systemd's."""

import asyncio
import socket
import subprocess
import sys
import threading
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import Mock
from uuid import uuid4

import pytest

from forecaster.daemon import daemon
from tests.deploy.waiting import PATIENCE
from tests.pipeline.newsdesk import feed

UNIT = Path(__file__).parents[2] / "deploy" / "forecaster.service"


def verify(analyze, folder, text):
    """An unknown key or value is only a warning, so the output counts too."""
    (folder / UNIT.name).write_text(text.replace("/opt/forecaster/bin/forecaster", sys.executable))
    done = subprocess.run([analyze, "verify", folder / UNIT.name], capture_output=True, text=True)
    return done.returncode, [line for line in done.stderr.splitlines() if UNIT.name in line]


def test_systemd_finds_no_fault_in_the_unit(program, tmp_path):
    analyze = program("systemd-analyze")
    assert verify(analyze, tmp_path, UNIT.read_text()) == (0, [])
    assert verify(analyze, tmp_path, UNIT.read_text().replace("WatchdogSec", "Watchdog")) != (0, [])


@pytest.fixture
def manager():
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
        channel.settimeout(PATIENCE)
        yield channel


def test_the_daemon_is_ready_once_it_has_published(manager, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # a socket's path must be short
    manager.bind("notify")
    monkeypatch.setenv("NOTIFY_SOCKET", "notify")
    (tmp_path / "election.toml").write_text(f'[election]\nname = "Test"\n{feed("county")}')
    with subprocess.Popen([sys.executable, "-m", "forecaster", "run", "election.toml"]) as process:
        try:
            assert manager.recv(99) == b"READY=1"
            assert (tmp_path / "site" / "index.html").is_file()
            assert manager.recv(99) == b"WATCHDOG=1"
        finally:
            process.terminate()
    assert process.returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has abstract sockets")
def test_the_watchdog_is_fed_through_a_failure_but_not_through_a_hang(manager, monkeypatch):
    manager.bind(f"\0{(name := uuid4().hex)}")
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{name}")
    monkeypatch.setattr(daemon, "_IDLE_SECONDS", 0.01)
    monkeypatch.setattr(daemon, "_RETRY_SECONDS", 0.01)
    freed, over = threading.Event(), threading.Event()
    rounds = iter([lambda: None, lambda: 1 / 0, freed.wait, over.set])
    worker = Mock(refresh=lambda *_: next(rounds, over.set)())
    running = daemon.Daemon(worker, [], lambda: datetime.now(UTC)).run(lambda: None, over.is_set)
    thread = threading.Thread(target=asyncio.run, args=[running])
    thread.start()
    try:
        assert [manager.recv(99), manager.recv(99)] == [b"READY=1", b"WATCHDOG=1"]
        manager.settimeout(0.5)
        with pytest.raises(TimeoutError):
            manager.recv(99)
    finally:
        freed.set()
        over.set()  # or a failure above would leave the daemon running for ever
        thread.join()
    assert manager.recv(99) == b"WATCHDOG=1"
