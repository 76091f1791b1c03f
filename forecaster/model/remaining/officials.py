"""An official's figure of the ballots left stands in for the model's estimate, less the votes counted since."""

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.arrays.tally import Said, Stated
from forecaster.model.design.design import Design

# Judgements, not fitted: such figures are round, and some ballots are rejected or skip the race.
_ERROR = 0.1  # of the figure as first said
_LEAST = 0.02  # of it, which is still awaited when the count has used it up
_ANYWHERE = 0.01  # of a unit's count: its claim on ballots that the model did not expect


def as_officials_say(
    design: Design, stated: Stated, counted: Floats, remaining: Floats, variance: Floats
) -> tuple[Floats, Floats]:
    """By unit. A race's figure is shared among the units that have none of their own."""
    races = design.layout.unit_races
    own = ~np.isnan(stated.units.left)
    if not own.any() and np.isnan(stated.races.left).all():
        return remaining, variance
    remaining = np.where(own, _left(stated.units, counted), remaining)
    variance = np.where(own, (_ERROR * stated.units.left) ** 2, variance)
    rest = np.maximum(_left(stated.races, races.sum(counted)) - races.sum(remaining * own), 0)
    claim = (remaining + _ANYWHERE * counted + 1e-9) * ~own
    part = claim / np.maximum(races.sum(claim), 1e-12)[races.of_row]
    shared = ~np.isnan(rest)[races.of_row] & ~own
    portion = rest[races.of_row] * part
    # The total is known far better than where its ballots are.
    doubt = (_ERROR * stated.races.left[races.of_row] * part) ** 2 + portion**2 * (1 - part) / 2
    return np.where(shared, portion, remaining), np.where(shared, doubt, variance)


def _left(said: Said, counted: Floats) -> Floats:
    return np.asarray(np.maximum(said.final - counted, _LEAST * said.left))
