"""A lead and sd that the user types for a race, in place of its past results."""

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.election import Election
from forecaster.election.lines import is_candidate
from forecaster.election.race import Ballot, TypedPrior
from forecaster.model.prior.belief import Belief
from forecaster.model.prior.field import SMALLEST_SHARE, Field


def impose_typed(election: Election, field: Field, belief: Belief) -> list[bool]:
    """Overwrites `belief` for each race whose typed prior names one of its candidates, and says which those are."""
    imposed = [False] * len(field.ballots)
    for index, (race_id, ballot) in enumerate(field.ballots.items()):
        if (race := election.races.get(race_id)) and race.prior:
            imposed[index] = _impose(belief, field.slots(index), ballot, race.prior)
    return imposed


def _impose(belief: Belief, slots: slice, ballot: Ballot, typed: TypedPrior) -> bool:
    share, variance = belief.share[slots], belief.variance[slots]
    chosen = next((at for at, (name, _) in enumerate(ballot) if name == typed.candidate), None)
    rivals = [place for place, candidate in enumerate(ballot) if is_candidate(candidate.name) and place != chosen]
    if chosen is None or not rivals:
        return False
    contrast = np.zeros(len(ballot))
    contrast[[chosen, max(rivals, key=share.item)]] = (1, -1) if typed.lead >= 0 else (-1, 1)
    variance *= share
    share[:] = _with_lead(share, contrast, abs(typed.lead) / 100)
    variance /= share
    variance *= (typed.sd / 100) ** 2 / (variance @ (share * (contrast - share @ contrast)) ** 2)
    belief.swing[slots] = 0
    return True


def _with_lead(share: Floats, contrast: Floats, lead: float) -> Floats:
    """Scales the leader against all the others, who keep their proportions, until the pair is `lead` apart."""
    ahead, behind = contrast > 0, contrast < 0
    rest = np.where(behind, share[contrast != 0].max(), share) * ~ahead
    rest /= rest.sum()
    # leader - (1 - leader) × the trailer's part of the rest = lead
    leader = (min(lead, 1 - 2 * SMALLEST_SHARE) + rest @ behind) / (1 + rest @ behind)
    return np.asarray(leader * ahead + (1 - leader) * rest, np.float64)
