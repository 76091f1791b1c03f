"""The one error type that reaches a user."""

import errno

OUT_OF_MEMORY = "There is not enough memory for this; close other programs, or use a smaller file or a larger machine."


class ForecasterError(Exception):
    """Something that the user can mend. Its text is one sentence naming the file, the place and the cause."""


def is_out_of_memory(error: BaseException) -> bool:
    """Whether memory ran out. Python raises no MemoryError when there is no room for a library or a thread."""
    if isinstance(error, ImportError | RuntimeError):
        return any(words in str(error) for words in ("failed to map segment", "can't start new thread"))
    return isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM)
