"""Two feeds' counts of one race, or of one place in it: whether they differ, and whether lag explains it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from forecaster.election.lines import is_candidate

# These two are parts of the larger count.
_TOLERANCE = 0.005
_LOPSIDED_GAP = 0.05  # that is too large to be one candidate's alone
_LEVEL = 0.8  # of a count, for another to be about as far along


@dataclass(frozen=True, slots=True)
class Comparison:
    votes: Mapping[str, tuple[int, int]]  # the standing feed's, then the other's

    @classmethod
    def of(cls, ours: Mapping[str, int], theirs: Mapping[str, int]) -> Self:
        """Of the candidates whom both give, as one feed may leave out write-ins."""
        names = ours.keys() & theirs.keys() or {*ours, *theirs}
        return cls({name: (ours.get(name, 0), theirs.get(name, 0)) for name in sorted(names)})

    @property
    def size(self) -> int:
        return max(map(sum, zip(*self.votes.values(), strict=True)), default=0)

    @property
    def gaps(self) -> list[int]:
        return [theirs - ours for ours, theirs in self.votes.values()]

    @property
    def lead(self) -> int:
        return sum(self.gaps)

    @property
    def differs(self) -> bool:
        both_count = all(map(any, zip(*self.votes.values(), strict=True)))
        return both_count and sum(map(abs, self.gaps)) > _TOLERANCE * self.size

    @property
    def is_crossed(self) -> bool:
        """Each is ahead for somebody, by more than their difference in size accounts for."""
        apart = sum(map(abs, self.gaps))
        return (apart - abs(self.lead)) / 2 > _TOLERANCE * self.size + abs(self.lead) / 2

    @property
    def is_lopsided(self) -> bool:
        """The gap is all one candidate's, and the rest have about the same votes in both."""
        apart, sums = sum(map(abs, self.gaps)), [sum(side) for side in zip(*self.votes.values(), strict=True)]
        for ours, theirs in self.votes.values() if apart > _LOPSIDED_GAP * self.size else ():
            if abs(theirs - ours) > 0.95 * apart and min(ours, theirs) < _LEVEL * min(sums):
                fewer, more = sorted((sums[0] - ours, sums[1] - theirs))
                return fewer >= _LEVEL * more
        return False

    @property
    def contradicts(self) -> bool:
        """No lag explains it."""
        return self.differs and (self.is_crossed or self.is_lopsided)

    @property
    def has_other_leader(self) -> bool:
        """The other feed's leader is behind in the standing one, which lacks some of that candidate's votes."""
        pairs = [pair for name, pair in self.votes.items() if is_candidate(name)]
        ours, theirs = max(pairs, key=lambda pair: pair[::-1], default=(0, 0))
        return ours < theirs and ours < max(pairs)[0] and all(map(any, zip(*pairs, strict=True)))
