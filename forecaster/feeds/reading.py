"""What one try at a feed brought, and what its reader makes of that."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias, TypeVar

from forecaster.election.election import Units
from forecaster.election.errors import ForecasterError
from forecaster.election.race import Race
from forecaster.election.report import Counts

Content = TypeVar("Content")


@dataclass(frozen=True, slots=True)
class Reply:
    """What one try at a feed brought. With neither a body nor a problem, nothing has changed since the last."""

    body: bytes | None = field(default=None, repr=False)  # may repeat a key
    status: int | None = None
    problem: str = ""  # the rest of a sentence about the feed, with no address, path or key
    rest: tuple[bytes, ...] = field(default=(), repr=False)  # further files that the reader needs
    warning: str = ""  # worded like a problem, but the reply is still of use
    pause: float = 0  # seconds for which the other side has asked to be left alone
    has_more: bool = False  # the next page is to be fetched at once

    @property
    def parts(self) -> tuple[bytes, ...]:
        return () if self.body is None else (self.body, *self.rest)


def too_large(megabytes: float) -> str:
    return f"gave more than its limit of {megabytes:g} MB"


def feed_label(feed: str) -> str:
    return f"Feed {feed!r}"


def sentence(feed: str, problem: str) -> str:
    return problem and f"{feed_label(feed)} {problem}."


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
    problem: str = ""  # the rest of a sentence about the feed, if one of its files could not be read
    notes: Sequence[str] = ()  # for whoever sets the feed up, such as a path in its mapping that finds nothing


def each_file(
    parts: Sequence[bytes], source: str, read: Callable[[bytes, str], Content]
) -> tuple[dict[int, Content], dict[int, str]]:
    """Reads the files that are in hand, by number, past any that cannot be read. Also gives why those cannot."""
    contents, errors = {}, {}
    for number, part in enumerate(parts, 1):
        name = f"{source}, file {number}" if len(parts) > 1 else source
        try:
            if part or not any(parts):
                contents[number] = read(part, name)
        except ForecasterError as error:
            errors[number] = error, str(error).removeprefix(name).strip(" ,.")
    if not contents:
        raise errors[min(errors)][0]
    return contents, {number: cause for number, (_, cause) in errors.items()}


def left_out(faults: Mapping[int, str], parts: Sequence[bytes]) -> str:
    """A reading's `problem`."""
    if not faults:
        return ""
    return f"is read without {len(faults)} of its {len(parts)} files (number {min(faults)}: {faults[min(faults)]})"


Parts: TypeAlias = Sequence[bytes]  # the reply, then its companion files
Options: TypeAlias = Mapping[str, Any]  # plain values from the feed's settings, such as a mapping of columns
Reader: TypeAlias = Callable[[Parts, str, Options], Reading]  # the text is the reply's name in messages
