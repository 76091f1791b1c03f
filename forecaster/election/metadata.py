"""What the feeds and the config say of races, units and candidates, apart from the count."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from forecaster.election.race import Race

Line = tuple[str, str, str]  # unit, mode and candidate


class UnitInfo(NamedTuple):
    name: str = ""
    group: str = ""
    electorate: float | None = None

    def over(self, other: "UnitInfo") -> "UnitInfo":
        """This unit, with the other's values where it has none."""
        return UnitInfo(self.name or other.name, self.group or other.group, self.electorate or other.electorate)


class Part(NamedTuple):
    """One of the feeds whose sum is a race. The default stands for the only feed of any other race."""

    feed: str = ""
    is_one_unit: bool = False  # it gives only its total


@dataclass(slots=True)
class Description:
    """What a feed has said of one race apart from its count: all of it so far, or what one reply added."""

    race: Race | None = None
    places: dict[str, UnitInfo] = field(default_factory=dict)  # by unit id
    candidates: dict[str, str] = field(default_factory=dict)  # name -> party
    afresh: bool = False  # the feed has respelt its lines, so its earlier counts would be counted twice
    withdrawn: tuple[Line, ...] = ()  # their earlier counts are void, and the race's other lines keep theirs

    @property
    def relists(self) -> bool:
        """Whether these units and candidates are all that the race now has."""
        return self.afresh or bool(self.withdrawn)

    def __bool__(self) -> bool:
        return bool(self.race or self.places or self.candidates or self.relists)

    def update(self, news: Self) -> None:
        if news.relists:
            self.places, self.candidates = {}, {}
        self.race = news.race or self.race
        self.places |= news.places
        self.candidates |= news.candidates


Descriptions = dict[str, Description]  # by the feed's own id for the race


@dataclass(frozen=True, slots=True)
class Overrides:
    ids: dict[str, str] = field(default_factory=dict)  # a race's id in the files -> its id tonight
    races: dict[str, Race] = field(default_factory=dict)  # these already hold what the files say of them
    places: dict[str, dict[str, UnitInfo]] = field(default_factory=dict)
    baselines: dict[str, str] = field(default_factory=dict)  # race -> the contest whose baseline it borrows
    fully_listed: tuple[str, ...] = ()  # races whose `places` are all that they have
    left_out: tuple[str, ...] = ()  # races in the files that are not tonight's
    notes: tuple[str, ...] = ()
    parts: dict[str, dict[str, Part]] = field(default_factory=dict)  # of the races that are sums, by unit
