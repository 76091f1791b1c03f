"""What is wrong with the daemon just now, for the log, the desk page and the health file."""

import logging

from forecaster.election.errors import ForecasterError, is_out_of_memory

log = logging.getLogger(__name__)


class Troubles:
    """Each is logged once for as long as it lasts. Any thread may read them."""

    def __init__(self) -> None:
        self._by_topic: dict[str, str] = {}

    @property
    def current(self) -> list[str]:
        return list(dict.fromkeys(self._by_topic.copy().values()))

    def note(self, topic: str, text: str, cause: Exception | None = None) -> None:
        """An empty text ends the topic's trouble."""
        if not text:
            self._by_topic.pop(topic, None)
            return
        if text not in self.current:
            log.error("%s", text, exc_info=cause)
        self._by_topic[topic] = text

    def note_failure(self, topic: str, error: Exception) -> None:
        """A fault of our own comes with its traceback."""
        if isinstance(error, ForecasterError):
            self.note(topic, f"{error} Trying again.")
        elif is_out_of_memory(error):
            self.note(topic, "The daemon ran out of memory; close other programs, or follow fewer races. Trying again.")
        elif isinstance(error, OSError) and error.strerror:
            self.note(topic, f"{error.filename or 'A file'} cannot be used: {error.strerror}. Trying again.")
        else:
            self.note(topic, f"The daemon met a fault of its own ({type(error).__name__}). Trying again.", error)
