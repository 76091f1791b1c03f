"""Works through the outbox, each destination in order and apart from the others.

A send is recorded before it begins and after it arrives. No service can say whether a send that broke off between the
two got through, so that one is made again, and says that it may be a repeat.
"""

import fcntl
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from forecaster.election.errors import ForecasterError
from forecaster.inputs.settings.destinations import DestinationSection
from forecaster.privacy import create_private
from forecaster.sending.destination import Destination
from forecaster.store.database import Database, require_database
from forecaster.store.outbox import Message, SendState, add_send, last_message, waiting_messages

_LOOK_EVERY, _LONGEST_WAIT = 0.25, 30  # seconds
_Tell = Callable[[str, str], None]


def keep_sending(
    stopped: threading.Event, tell: _Tell, path: Path, sections: Sequence[DestinationSection], title: str
) -> None:
    def follow(section: DestinationSection) -> None:
        wait = _LOOK_EVERY
        while not stopped.is_set():
            try:
                destination, file = Destination(section, title), path.stat().st_ino
                with closing(Database(path)) as database:
                    while not stopped.is_set() and path.stat().st_ino == file:
                        is_idle = not _send_next(destination, database)
                        wait = _LOOK_EVERY
                        tell(f"sending to {section.name}", "")
                        stopped.wait(wait * is_idle)
            except Exception as error:  # the words of any but ours might hold the address
                cause = f"Alerts cannot be sent to {section.name!r} ({type(error).__name__})."
                tell(
                    f"sending to {section.name}",
                    f"{error if isinstance(error, ForecasterError) else cause} Trying again.",
                )
                stopped.wait(wait := min(2 * wait, _LONGEST_WAIT))

    with _only_sender(path):
        threads = [threading.Thread(target=follow, args=[section]) for section in sections]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()


def send_waiting(path: Path, sections: Sequence[DestinationSection], title: str) -> Iterator[str]:
    """Tries once to empty the outbox. Yields a sentence for each destination that fails."""
    require_database(path)
    with _only_sender(path), closing(Database(path)) as database:
        for section in sections:
            try:
                destination = Destination(section, title)
                while _send_next(destination, database):
                    pass
            except ForecasterError as error:
                yield f"{error} The next run tries again."


def send_test(destination: Destination) -> None:
    text = "This is a test of the alerts. It says nothing about any result."
    if not destination.send([Message(datetime.now(UTC), destination.name, "", "", "Test", text, "")]):
        raise destination.fault("it did not take a test message")


def _send_next(destination: Destination, database: Database) -> bool:
    """Says whether there was anything to send."""
    with database.reading() as connection:
        waiting = waiting_messages(connection, destination.name)
        begun = last_message(connection, destination.name, SendState.BEGUN)
    if not waiting:
        return False
    # A send that is made again holds nothing new, which its warning would make people skip.
    numbers = [number for number in waiting if number <= begun] or list(waiting)
    numbers = numbers[: destination.fitting([waiting[number] for number in numbers])]
    with database.writing() as connection:
        add_send(connection, datetime.now(UTC), destination.name, numbers[-1], SendState.BEGUN)
    if not destination.send([waiting[number] for number in numbers], may_repeat=numbers[0] <= begun):
        raise destination.fault("it refuses them or does not answer")
    with database.writing() as connection:
        add_send(connection, datetime.now(UTC), destination.name, numbers[-1], SendState.ARRIVED)
    return True


@contextmanager
def _only_sender(database: Path) -> Iterator[None]:
    """Waits for the sender of a daemon that was killed, which finishes the send that it had begun."""
    create_private(path := Path(f"{database}-sending"))
    with path.open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield
