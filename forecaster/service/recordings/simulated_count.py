"""How a simulated state votes and counts: by county and vote mode, in batches that come in a biased order."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.arrays import Floats, Ints

MODES = ("early", "election_day", "mail", "provisional")
_MODE_SIZE = np.array([0.3, 0.42, 0.28, 0.01])
_MODE_LEAN = np.array([0.05, -0.22, 0.27, 0.3])  # log odds toward the first candidate
_MODE_WINDOW = np.array([[0, 0.35], [0.1, 0.65], [0.4, 1], [0.8, 1]])  # when each is counted, as parts of the night
_BATCHES = 3


@dataclass(frozen=True, slots=True, eq=False)
class State:
    """Arrays have a row a county."""

    ballots: Ints  # (counties, modes, batches)
    arrival: Ints  # (counties, modes, batches), the update that brings each batch, from 1
    lean: Floats  # (counties, modes), log odds toward the first candidate
    expected: Floats  # (counties, modes), the feed's guess of the ballots

    @classmethod
    def draw(cls, random: np.random.Generator, counties: int, modes: int, updates: int) -> Self:
        """Large counties lean toward the first candidate and count slowly, as does mail."""
        largeness = random.normal(size=(counties, 1))
        size = 20_000 * np.exp(0.9 * largeness) * random.dirichlet(200 * _MODE_SIZE[:modes], counties)
        ballots = np.ceil(size[..., None] * random.dirichlet([8] * _BATCHES, size.shape)).astype(np.int64)
        slowness = np.sort(random.random(ballots.shape), axis=-1) ** np.exp(-0.3 * largeness[..., None])
        start, end = _MODE_WINDOW[:modes].T[..., None]
        arrival = np.ceil((start + (end - start) * slowness) * updates).clip(1).astype(np.int64)
        lean = 0.3 * largeness + random.normal(0, 0.25, (counties, 1)) + _MODE_LEAN[:modes]
        return cls(ballots, arrival, lean, np.round(ballots.sum(axis=-1) * random.lognormal(0, 0.04, size.shape)))

    def part(self, counties: Ints) -> Self:
        return type(self)(self.ballots[counties], self.arrival[counties], self.lean[counties], self.expected[counties])

    def vote(self, random: np.random.Generator, shares: Floats) -> Ints:
        """(counties, modes, batches, candidates) votes whose totals come close to `shares`."""
        lean = self.lean + random.normal(0, 0.05, (len(self.lean), 1))
        side = np.zeros(len(shares))
        side[:2] = 0.5, -0.5
        odds = np.exp((lean[..., None] + random.normal(0, 0.03, self.ballots.shape))[..., None] * side)
        for _ in range(12):  # scales each candidate until the totals are right
            chances = odds / odds.sum(axis=-1, keepdims=True)
            odds *= shares / np.average(chances, axis=(0, 1, 2), weights=self.ballots)
        return random.multinomial(self.ballots, chances)
