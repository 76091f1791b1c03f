"""What a feed has said of one of its races, apart from the count."""

from dataclasses import dataclass, field
from typing import NamedTuple, Self

from forecaster.election.race import Race

Line = tuple[str, str, str]  # unit, mode and candidate


class Place(NamedTuple):
    name: str = ""
    group: str = ""
    electorate: float | None = None

    def over(self, other: "Place") -> "Place":
        """With the other's values where this one has none."""
        return Place(self.name or other.name, self.group or other.group, self.electorate or other.electorate)


@dataclass(slots=True)
class Description:
    """All that has been said so far, or what one reply added."""

    race: Race | None = None
    places: dict[str, Place] = field(default_factory=dict)  # by unit id
    candidates: dict[str, str] = field(default_factory=dict)  # name -> party
    afresh: bool = False  # the feed has respelt its lines, so its earlier counts would be counted twice
    withdrawn: tuple[Line, ...] = ()  # their earlier counts are void, and the race's other lines keep theirs

    @property
    def relists(self) -> bool:
        """Its places and candidates are all that the race now has."""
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
