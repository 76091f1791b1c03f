"""How long to leave a failing feed alone."""

import random

LONGEST_WAIT = 60  # seconds, unless the feed's own interval is longer: a feed that comes back must be seen soon
LONGEST_ASKED_WAIT = 600  # seconds; a Retry-After beyond this would cost too much of the night
_MOST_DOUBLINGS = 3


def retry_delay(every: float, failures: int, asked: float = 0) -> float:
    """Seconds until the next try. The jitter keeps many daemons from returning to one server at once."""
    longest = min(every * 2.0 ** min(failures, _MOST_DOUBLINGS), max(every, LONGEST_WAIT))
    return max(random.uniform(max(every, longest / 2), longest), min(asked, LONGEST_ASKED_WAIT))
