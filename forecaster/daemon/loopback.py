"""Small HTTP servers that only this machine can reach."""

import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, SimpleHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, BinaryIO

from forecaster.election.errors import ForecasterError

_HOST = "127.0.0.1"


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, format: str, *args: Any) -> None:
        pass

    def handle(self) -> None:
        with suppress(ConnectionError):
            super().handle()


class _Server(ThreadingTCPServer):
    """A threaded server. HTTPServer would look up this machine's name as it starts, and can wait seconds for it."""

    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = 64


@contextmanager
def serve(handler: Callable[..., BaseHTTPRequestHandler], port: int = 0) -> Iterator[str]:
    """Yields the server's address. Port 0 is any free one."""
    try:
        server = _Server((_HOST, port), handler)
    except OSError as error:
        raise ForecasterError(f"Port {port} cannot be used: {error.strerror}; choose another with --port.") from error
    with server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        try:
            yield f"http://{_HOST}:{server.server_address[1]}/"
        finally:
            server.shutdown()


def serve_site(folder: Path, port: int) -> AbstractContextManager[str]:
    return serve(partial(_SiteHandler, directory=str(folder.resolve())), port)


class _SiteHandler(QuietHandler, SimpleHTTPRequestHandler):
    def send_head(self) -> BinaryIO | None:
        """Serves files within the folder: no listing, no draft, and no link that leads out."""
        if not self._is_public(Path(self.translate_path(self.path))):
            self.send_error(HTTPStatus.NOT_FOUND)
            return None
        # Dates have whole seconds, and a page can change twice in one.
        del self.headers["If-Modified-Since"]
        return super().send_head()

    def _is_public(self, path: Path) -> bool:
        try:
            path = (path / "index.html" if path.is_dir() else path).resolve()
            return path.is_file() and not any(part.startswith(".") for part in path.relative_to(self.directory).parts)
        except (OSError, ValueError):  # no file could have that name, or it is outside the folder
            return False

    def end_headers(self) -> None:
        self.send_header("Cache-Control", "no-cache")
        super().end_headers()
