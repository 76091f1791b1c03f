"""The web desk and the sending of alerts, each in a process of its own, where it cannot hold up the public site."""

import multiprocessing
import os
import pkgutil
import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from multiprocessing.connection import Connection
from pathlib import Path

from forecaster.daemon.health import Problems
from forecaster.daemon.process import start_log
from forecaster.election.errors import ForecasterError
from forecaster.election.site_options import SiteOptions

_RETRY_SECONDS = 2
_LAST_SECONDS = 10  # for a send that is under way


class SideProcess:
    """Keeps a function running. It is given an event for the daemon's end, a way to tell of problems, and `arguments`.

    The function is named, as in `module:name`, so that the daemon need not load its libraries.
    """

    def __init__(self, what: str, function: str, problems: Problems, *arguments: object) -> None:
        self._what, self._arguments, self._problems = what, (function, arguments), problems
        self._closed, self._turn, self._topics = threading.Event(), threading.Lock(), {what}
        self._start()
        self._keeper = threading.Thread(target=self._keep, daemon=True)
        self._keeper.start()

    def close(self) -> None:
        with self._turn, suppress(OSError):
            self._closed.set()
            self._pipe.send(None)
        self._keeper.join(_LAST_SECONDS + 1)
        self._process.kill()
        for topic in self._topics:
            self._problems.note(topic, "")

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy the locks of the daemon's threads
        self._pipe, theirs = context.Pipe()
        with theirs:
            self._process = context.Process(target=_run, args=(theirs, *self._arguments), daemon=True)
            self._process.start()

    def _keep(self) -> None:
        while True:
            with suppress(EOFError, OSError):
                while True:
                    topic, text = self._pipe.recv()
                    self._topics.add(topic := topic or self._what)
                    self._problems.note(topic, text)
            self._process.join()
            if not self._closed.is_set():
                self._problems.note(self._what, f"{self._what} has stopped, and is being started again.")
            if self._closed.wait(_RETRY_SECONDS):
                return
            with self._turn, suppress(OSError):
                self._pipe.close()
                if not self._closed.is_set():
                    self._start()


def _run(daemon: Connection, function: str, arguments: tuple[object, ...]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the daemon's to handle
    start_log()
    stopped, turn = threading.Event(), threading.Lock()

    def watch() -> None:
        with suppress(EOFError, OSError):  # which is how a daemon that is killed ends
            daemon.recv()
        stopped.set()
        threading.Event().wait(_LAST_SECONDS)
        os._exit(0)

    def tell(topic: str, text: str) -> None:
        with turn, suppress(OSError):
            daemon.send((topic, text))

    threading.Thread(target=watch, daemon=True).start()
    run = pkgutil.resolve_name(function)
    tell("", "")
    run(stopped, tell, *arguments)
    os._exit(0)


@contextmanager
def desk_served(port: int, config: Path, label: str, look: SiteOptions, problems: Problems) -> Iterator[str]:
    """Yields the desk's address. The port is opened here, so that a start fails if it is taken."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise ForecasterError(f"Port {port} cannot be used: {cause}; choose another with --desk-port.") from error
    plain = SiteOptions(zone=look.zone, projects=look.projects)  # the user's templates are for readers' pages
    arguments = listener, config.absolute(), label, plain
    with listener, closing(SideProcess("The web desk", "forecaster.web_desk.server:serve_desk", problems, *arguments)):
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
