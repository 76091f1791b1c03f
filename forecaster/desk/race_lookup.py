"""What editors can decide on. The daemon keeps it beside the desk page, so that a command need not screen the night."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

RACES_FILE, UNITS_FILE = "races.json", "units.json"


@dataclass(frozen=True, slots=True)
class Doubted:
    unit: str
    name: str  # the unit's
    mode: str
    votes: int
    figures: Mapping[str, int | None] = field(default_factory=dict)  # those that the desk page shows, by candidate


@dataclass(frozen=True, slots=True)
class RaceLookup:
    name: str
    parties: Mapping[str, str]  # by candidate
    counted: int = 0
    leader: str = ""  # of the count
    held: bool = False
    lines: Sequence[str] = ()  # that hold votes but are no candidates
    called: Sequence[str] = ()
    doubted: Sequence[Doubted] = ()
