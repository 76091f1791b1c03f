"""Serves the desk until the daemon ends."""

import logging
import os
import socket
import threading
from collections.abc import Callable
from pathlib import Path

from waitress.server import create_server

from forecaster.election.site_options import SiteOptions
from forecaster.web_desk.app import WebDesk
from forecaster.web_desk.guards import MOST_BYTES


def serve_desk(
    stopped: threading.Event,
    tell: Callable[[str, str], None],
    listener: socket.socket,
    config: Path,
    label: str,
    look: SiteOptions,
) -> None:
    os.nice(5)  # the public site comes first
    logging.getLogger("waitress").setLevel(logging.CRITICAL)  # a hostile client could otherwise fill the log
    # Waitress reads a whole request before a thread takes it, so a slow client holds only a connection.
    server = create_server(
        WebDesk(config, label, look).app,
        sockets=[listener],
        ident="",
        connection_limit=500,
        channel_timeout=10,
        cleanup_interval=2,
        max_request_header_size=16_000,
        max_request_body_size=MOST_BYTES,
    )
    threading.Thread(target=server.run, daemon=True).start()
    stopped.wait()
