"""Another feed's count of a race, where it cannot be squared with the count that the forecast stands on."""

from datetime import datetime
from typing import NamedTuple


class Contradiction(NamedTuple):
    """It stands until the next of the same race and feed."""

    time: datetime
    race: str
    feed: str
    votes: tuple[tuple[str, int], ...] = ()  # by candidate, were that feed right; none once it agrees again
