"""Each race's final shares from its count alone: fit with the default variances, learn the night's, and fit again."""

from dataclasses import dataclass

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.election.report import CERTIFIED
from forecaster.model.arrays.tally import Tally
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.remaining.remaining import Remaining
from forecaster.model.shares.components import effects_found, learn_components
from forecaster.model.shares.share_model import Components, ShareModel
from forecaster.model.shares.totals import race_shares


@dataclass(frozen=True, slots=True, eq=False)
class CountFit:
    started: Bools  # (races,): it has votes
    certified: Bools  # (races,)
    mean: Floats  # (races, candidates)
    covariance: Floats  # (races, candidates, candidates)
    rest: list[Floats]  # (cells, candidates) a section: the likely shares of each cell's uncounted votes


def fit_shares(design: Design, tally: Tally, remaining: Remaining, constants: Constants) -> CountFit:
    sections, models = tally.sections, []
    on_night = _on_night(tally, remaining)
    for at, (*_, cells) in enumerate(sections.each):
        counts = tally.votes[at], tally.series[at], tally.cell_signs[cells]
        left = remaining.votes[cells], remaining.variance[cells], on_night[cells]
        models.append(ShareModel.of(design.sections[at], *counts, *left, constants))
    defaults = [Components.default(model.design, constants) for model in models]
    found = [effects_found(model, model.fit(own)) for model, own in zip(models, defaults, strict=True)]
    learnt = learn_components(sections, defaults, found, design.independence, constants)
    totals = (
        race_shares(model, model.fit(own), remaining.race_variance[section.races], remaining.missing[section.races])
        for model, own, section in zip(models, learnt, sections.each, strict=True)
    )
    mean, covariance, rest = zip(*totals, strict=True)
    started = design.layout.cell_races.sum(tally.counted) > 0
    return CountFit(
        started, tally.status == CERTIFIED, sections.of_races(mean), sections.of_races(covariance), list(rest)
    )


def _on_night(tally: Tally, remaining: Remaining) -> Floats:
    """(cells,): the votes that precede the canvass. Cells that have changed since share their race's later votes."""
    races, race, counted = tally.layout.cell_races, tally.layout.cell_race, tally.counted
    moved = tally.cell_signs.changed_at > tally.night_ends[race]
    later = ((races.sum(counted) - tally.first_night) / np.maximum(races.sum(counted * moved), 1)).clip(0, 1)
    so_far = counted * (1 - later[race] * moved)
    return np.where(np.isnan(so_far), counted + remaining.votes - remaining.overdue, so_far)
