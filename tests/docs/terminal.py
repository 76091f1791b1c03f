"""Follows a page as a reader does: its commands in bash, in one folder, with what they print compared to the page."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import httpx

PATIENCE = 120  # seconds; only a failure waits this long
_PORT = r"\b8[0-9]00\b(?=/| --bind| \.\.\.|$)"


def shows(printed, shown):
    """Each line of `shown` is a whole line of `printed`, in order. Three dots stand for any text."""
    lines = (line.rstrip() for line in printed.splitlines())
    patterns = (".*".join(map(re.escape, line.split("..."))) for line in shown.splitlines() if line.strip(". "))
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


class Terminal(ExitStack):
    """The page's ports give way to free ones. Whatever was left running is stopped at the end."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self._ports = folder, {}
        self._printed = self._log = None
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        self._environment = os.environ | {"PATH": path, "BROWSER": "true", "PYTHONUNBUFFERED": "1", "NO_PROXY": "*"}

    def run(self, block, script):
        self._printed = self._folder.parent / f"{block.place.rpartition(':')[2]}.out"
        with self._printed.open("w") as output:
            process = subprocess.Popen(
                ["bash", "-euo", "pipefail", "-c", self._on_free_ports(script)],
                cwd=self._folder,
                env=self._environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.callback(_stop, process)
        if block.mark == "keeps-running":
            self._log = self._printed, process
            address = _wait_for(lambda text: re.search(r"http://127\.0\.0\.1:\d+/", text), *self._log)
            assert address, f"{block.place} serves nothing:\n{self._printed.read_text()}"
            httpx.get(address[0], trust_env=False, timeout=PATIENCE).raise_for_status()
        else:
            status = process.wait(PATIENCE)
            assert bool(status) == (block.mark == "fails"), f"{block.place}: {status}\n{self._printed.read_text()}"

    def expect(self, block):
        """A `log` is of the last command that was left running, and is waited for."""
        shown = self._on_free_ports(block.text)
        is_live = block.mark == "log" or (self._log and self._log[0] == self._printed)
        file, process = self._log if is_live else (self._printed, None)
        is_shown = _wait_for(lambda text: shows(text, shown), file, process)
        assert is_shown, f"{block.place} shows\n{shown}\nbut the output is\n{file.read_text()}"

    def _on_free_ports(self, text):
        return re.sub(_PORT, lambda port: self._ports.setdefault(port[0], _free_port()), text, flags=re.MULTILINE)


def _wait_for(find, file, process):
    """What `find` makes of the output, once it finds something or no more will come."""
    deadline = time.monotonic() + PATIENCE
    while process and process.poll() is None and time.monotonic() < deadline and not find(file.read_text()):
        time.sleep(0.1)
    return find(file.read_text())


def _free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return str(listener.getsockname()[1])


def _stop(process):
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(PATIENCE)
