"""Waits for an edit to stop changing, as a file may be caught halfway through saving."""

from typing import Generic, TypeVar

_Content = TypeVar("_Content")


class Debouncer(Generic[_Content]):
    def __init__(self, first: _Content) -> None:
        self._seen = self._taken = first

    def is_due(self, content: _Content) -> bool:
        """Whether to take up what was just read: it is new, and the look before this one found the same."""
        earlier, self._seen = self._seen, content
        if is_due := earlier == content != self._taken:
            self._taken = content
        return is_due
