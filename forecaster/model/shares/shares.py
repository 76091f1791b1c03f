"""Each race's final shares from its count alone: fit with the default spreads, learn the night's, and fit again."""

from dataclasses import dataclass

import numpy as np

from forecaster.election.arrays import Bools, Floats
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.pooling import Pooled
from forecaster.model.remaining.remaining import Remaining
from forecaster.model.shares.findings import Findings
from forecaster.model.shares.learning import learn_spreads
from forecaster.model.shares.share_model import ShareModel
from forecaster.model.shares.spreads import Spreads
from forecaster.model.shares.totals import Totals, rest_shares
from forecaster.screening.cells import STATUSES
from forecaster.screening.tally import Tally


@dataclass(frozen=True, slots=True, eq=False)
class CountFit:
    started: Bools  # (races,): it has votes
    certified: Bools  # (races,)
    left: Floats  # (races,): the part uncounted
    mean: Floats  # (races, candidates)
    covariance: Floats  # (races, candidates, candidates)
    rest: list[Floats]  # (cells, candidates) a section: the likely shares of each cell's uncounted votes
    night: Pooled  # the coefficients that races share, in the lead along the night's axis
    follows: Floats  # (races, features): how a race's lead along that axis moves with them


def fit_shares(design: Design, tally: Tally, remaining: Remaining, constants: Constants) -> CountFit:
    models = []
    for at, (*_, cells) in enumerate(tally.sections.each):
        counts = tally.votes[at], tally.series[at], tally.cell_signs[cells]
        left = remaining.votes[cells], remaining.variance[cells]
        models.append(ShareModel.of(design.sections[at], *counts, *left, constants))
    found = list(map(_first_fit, models))
    spreads = learn_spreads(tally.sections, found, design.independence, constants)
    parts, rest = zip(*map(_second_fit, models, found, spreads), strict=True)
    races = Totals._make(map(tally.sections.of_races, zip(*parts, strict=True)))
    certified = tally.status == STATUSES.index("certified")
    pooled = _pooled(design, races, models[0].slopes.shared)
    return CountFit(races.started, certified, races.left, races.mean, races.covariance, list(rest), *pooled)


def _first_fit(model: ShareModel) -> Findings:
    spreads = Spreads.default(model.design, model.counts.orderly, model.constants)
    return Findings.of(model, model.fit(spreads, model.design.offset))


def _second_fit(model: ShareModel, first: Findings, spreads: Spreads) -> tuple[Totals, Floats]:
    fit = model.fit(spreads, first.shares)
    rest = rest_shares(model, fit.final_shares)
    return Totals.of(model, fit, rest), rest


def _pooled(design: Design, races: Totals, shared: Floats) -> tuple[Pooled, Floats]:
    if not design.axis.any():
        return Pooled(np.empty((0, 0)), np.empty(0), np.empty(0)), races.reach[:, :0]
    prior = races.slope_prior
    night = Pooled.of(prior, races.slope_covariance, races.departures, races.voice, shared * prior.mean(axis=0))
    return night, races.reach / prior
