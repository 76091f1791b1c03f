"""Learns the night's spreads. A race's default is moved toward what the other races show, and then by its own count."""

from collections.abc import Sequence

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.model.constants import Constants
from forecaster.model.scales import likeliest_scale
from forecaster.model.shares.findings import Findings
from forecaster.model.shares.spreads import Spreads
from forecaster.screening.sections import Sections


def learn_spreads(
    sections: Sections, found: Sequence[Findings], independence: Floats, constants: Constants
) -> list[Spreads]:
    """By section."""

    def scale(effects: Sequence[Floats], expected: Floats | float = 1.0) -> Floats:
        squares, due = sections.of_races(effects).T
        weight = constants.scale_weight
        if len(due) > 1:
            voice = independence * due / (weight + due)
            says = voice * np.log((squares / expected + 0.3) / (due + 0.3))
            expected = expected * np.exp((says.sum() - says) / (voice.sum() - voice + constants.night_weight))
        return expected * likeliest_scale(squares / expected, due, weight)

    shift, unit = scale([own.shift for own in found]), scale([own.unit for own in found])
    mode = scale([own.mode for own in found]) if sections.night.any_modes else np.ones(len(unit))
    areas = [scale(level, unit) for level in zip(*(own.areas for own in found), strict=True)]
    return [
        Spreads(
            own.assumed.shift * shift[races],
            own.assumed.unit * unit[races],
            own.assumed.mode * mode[races],
            [spread * area[races] for spread, area in zip(own.assumed.areas, areas, strict=True)],
            own.slopes,
            own.stray,
        )
        for own, (_, races, _, _) in zip(found, sections.each, strict=True)
    ]
