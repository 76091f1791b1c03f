"""Large lots of votes that the feed's progress may leave out.

They are too unlikely to add to the votes remaining, and too large to leave out of the chances.
"""

from typing import NamedTuple

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.remaining.turnout import BIASES, Sizes
from forecaster.screening.signs import Signs
from forecaster.screening.tally import Tally

UNHINTED, MAIL, UNITS = range(3)

_WORTH_TELLING = 0.002  # the chance of a lot times what it would do to a lead
_NOTES = {
    MAIL: "The places that have reported are well short of their usual vote, and the feed gives no expected vote. "
    "Mail may be counted apart, so the chances allow for many more ballots until the number left is known.",
    UNITS: "The feed lists places as they report, and has listed some that the inputs lack. "
    "The chances allow for more of them until the number of ballots left is known.",
}


class Unseen(NamedTuple):
    """(kinds, races): a lot that nothing hints at, mail counted outside the precincts, and units yet to be listed."""

    chance: Floats
    lead_sd: Floats  # what it would do to a lead

    @property
    def is_telling(self) -> Bools:
        """It visibly holds the race's chances back. Never so of a lot that nothing hints at."""
        telling = self.chance * self.lead_sd > _WORTH_TELLING
        telling[UNHINTED] = False
        return telling

    def most_votes(self, counted: Floats, constants: Constants) -> Floats:
        """(races,): those in its largest telling lot."""
        part = (self.lead_sd * self.is_telling).max(axis=0) / constants.lot_lead
        return np.asarray(counted * part / (1 - part))

    def notes(self) -> dict[int, tuple[str, ...]]:
        """By race, for those with a telling lot."""
        notes: dict[int, tuple[str, ...]] = {}
        for kind, note in _NOTES.items():
            for race in np.flatnonzero(self.is_telling[kind]).tolist():
                notes[race] = (*notes.get(race, ()), note)
        return notes


def unseen_lots(
    design: Design, tally: Tally, signs: Signs, sizes: Sizes, counted: Floats, final: Floats, constants: Constants
) -> Unseen:
    """The arrays are by unit."""
    races, whole, hours = design.layout.unit_races, tally.race_signs, tally.hours_counting
    total, unconfirmed = np.maximum(races.sum(counted), 1), counted * ~signs.complete
    chance, part = np.zeros((2, 3, len(total)))
    # An expected vote or an official's figure takes in the mail and the unlisted.
    untold = unconfirmed * ~(signs.expected > 0) * np.isnan(tally.stated.units.left)
    untold *= (~(whole.expected > 0) & np.isnan(tally.stated.races.left))[races.of_row]
    if untold.any():
        chance[MAIL], shortfall = _short_of_usual(design, sizes, final, untold > 0, constants)
        part[MAIL] = shortfall * races.sum(untold * (sizes.votes > 0)) / total
        # A feed that has listed units which the inputs lack may have as many more.
        chance[UNITS] = constants.lot_chance * ~(whole.precincts_reporting > 0)
        part[UNITS] = races.sum(untold * design.layout.unit_unforetold) / total
    chance /= 1 + hours / constants.blind_hours
    lead_sd = constants.lot_lead * np.minimum(part, constants.lot_part)
    chance[UNHINTED] = constants.hidden_chance
    lead_sd[UNHINTED] = constants.hidden_spread * races.sum(unconfirmed) / total / (1 + hours / constants.hidden_hours)
    lead_sd *= ~whole.complete
    return Unseen(chance * (lead_sd > 0), lead_sd)


def _short_of_usual(
    design: Design, sizes: Sizes, final: Floats, judged: Bools, constants: Constants
) -> tuple[Floats, Floats]:
    """Units that all end far short of their usual size show a low turnout, or else mail that is counted apart.

    Returns the chance of the second, and the part by which they fall short.
    """
    races, judged = design.layout.unit_races, judged & (sizes.votes > 0)
    reached = np.minimum((races.sum(final * judged) + 1) / (races.sum(np.where(judged, sizes.votes, 0)) + 1), 1)
    surprise = np.log(reached) ** 2 / (sizes.prior[:, BIASES] + sizes.shared[BIASES])
    odds = constants.waiting_odds * np.expm1(np.minimum(surprise / 2, 20))
    return np.minimum(odds / (1 + odds), constants.lot_chance), 1 - reached
