"""Tells systemd how the daemon is, as sd_notify(3) lays down. Outside a unit it does nothing."""

import os
import socket
from contextlib import suppress

READY = "READY=1"
ALIVE = "WATCHDOG=1"


def notify(state: str) -> None:
    """Never waits or fails: a lost message is for systemd's own timeouts to deal with."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.setblocking(False)
            channel.sendto(state.encode(), f"\0{address[1:]}" if address.startswith("@") else address)
