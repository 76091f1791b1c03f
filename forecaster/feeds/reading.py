"""What a reader is given, and what it gives back."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from forecaster.election.election import Units
from forecaster.election.race import Race
from forecaster.election.report import Counts


@dataclass(frozen=True, slots=True, eq=False)
class Reading:
    counts: Counts
    races: Sequence[Race] = ()  # as the feed describes them; a race with no results yet is here and has no counts
    units: Mapping[str, Units] = field(default_factory=dict)  # by race id; the feed may list only some
    labels: Mapping[str, str] = field(default_factory=dict)  # race id or candidate -> the feed's own text, if other
    damage: Sequence[str] = ()  # a sentence for each cell or row that could not be read
    is_whole: bool | None = False  # it lists every row, so one that it lacks is withdrawn; None if nothing says
    summing_lines: Collection[tuple[str, str]] = ()  # each race and name that arithmetic showed to be a total
    summing_units: Collection[tuple[str, str]] = ()


Parts: TypeAlias = Sequence[bytes]  # the reply, then its companion files
Options: TypeAlias = Mapping[str, Any]  # plain values from the feed's settings, such as a mapping of columns
Reader: TypeAlias = Callable[[Parts, str, Options], Reading]  # the text is the reply's name in messages
