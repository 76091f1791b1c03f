"""What the night's races have in common: places, and a pair of parties."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.election.lines import is_candidate
from forecaster.matching.names import party_key
from forecaster.model.design.features import RaceFeatures
from forecaster.screening.layout import Layout


def twins(races: Sequence[RaceFeatures]) -> Ints:
    """(units,): the same number for one place in several races."""
    numbers: dict[tuple[str, str], int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for race in races for key in race.twin_keys])


def main_axis(layout: Layout) -> Floats:
    """(races, candidates): +1 and -1 for the two parties that meet most often tonight, else 0."""
    ballots = [
        [party_key(party) if is_candidate(name) else "" for name, party in race.ballot] for race in layout.places
    ]
    alone = [sorted(party for party in ballot if party and ballot.count(party) == 1) for ballot in ballots]
    meetings = Counter((one, two) for parties in alone for one in parties for two in parties if one < two)
    axis = np.zeros(layout.on_ballot.shape)
    if meetings:
        pair = min(meetings, key=lambda pair: (-meetings[pair], pair))
        for at, (ballot, parties) in enumerate(zip(ballots, alone, strict=True)):
            if meetings[pair] > 1 and pair[0] in parties and pair[1] in parties:
                axis[at, [ballot.index(party) for party in pair]] = 1, -1
    return axis
