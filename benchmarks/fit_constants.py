"""Refits the live model's constants on the recorded nights: on all of them, and leaving out each election in turn.

    python benchmarks/fit_constants.py fitted.json

Each constant starts from a round value, and a penalty on its logarithm pulls it back there. Forecasts are linearised in
the constants at those values, and each set of elections takes a few Gauss-Newton steps on its own cases.
`accuracy.py --left-out fitted.json` scores each night with the constants that were fitted without it.
"""

import json
import sys
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from recorded import DOWN_BALLOT, NIGHTS, as_recorded, election_of, no_expected_vote, no_prior, results_of, scorer
from scipy.optimize import minimize
from scipy.special import expit
from starting_values import START
from threadpoolctl import threadpool_limits

from forecaster.engine.engine import Engine
from forecaster.inputs.night import read_election, read_reports
from forecaster.model.constants import CONSTANTS
from forecaster.model.design.design import Designer
from forecaster.model.distributions import StudentT
from forecaster.model.fit import fit_night

STEPS = 2
NUDGE = 0.15  # of a constant's logarithm, for the slopes
TO_START, PER_STEP = 0.02, 0.005  # penalties on squared changes of the logarithms
# Nights are also taken without what many users lack. Each version has a weight, and at most this many moments.
VERSIONS = {as_recorded: (1, 16), no_prior: (0.25, 5), no_expected_vote: (0.25, 8)}
STAGES = np.array([*scorer.CHECKPOINTS, scorer.LAST_USEFUL]) / 100
HALF_RANGE = StudentT(np.zeros(1), np.ones(1), CONSTANTS.freedom).quantile(0.95).item()
LEAST_LEFT = 0.003  # of the count, added to the votes left so that their logarithm is finite


@dataclass
class Cases:
    """One night's moments. A case is the winner's lead over the runner-up in one race at one moment."""

    election: str
    importance: float
    moments: list
    weight: np.ndarray
    scale: np.ndarray | None = None  # each case's sd under the starting values

    def errors(self, logs):
        """A row a case: the lead's error in points and its log sd; the same for the logarithm of the votes left."""
        constants, rows = constants_at(logs), []
        for design, tally, priors, race, contrast, truth, counted, total in self.moments:
            fit = fit_night(design, tally, priors, constants)
            covariance = tally.blocks.of_races(fit.posterior.covariance.each)
            variance = np.einsum("ck,ckl,cl->c", contrast, covariance[race], contrast)
            left = design.index.cell_races.sum(fit.remaining.votes)[race] + LEAST_LEFT * counted
            rows.append([
                (fit.posterior.mean[race] * contrast).sum(axis=1) - truth,
                np.log(variance) / 2,
                np.log(left / (total - counted + LEAST_LEFT * counted)),
                np.log(np.log1p(2 * fit.remaining.race_variance[race] / left**2) / 2 + 0.01) / 2,
            ])  # fmt: skip
        return np.concatenate(rows, axis=1).T

    def loss(self, errors):
        """The logs of the night's mean error and interval score, both smoothed, plus log losses; and its gradient."""
        error, sd, weight = errors[:, 0], np.exp(errors[:, 1]), self.weight
        size, softness = np.hypot(error, 0.05 * self.scale), 0.15 * self.scale
        beyond = (size - HALF_RANGE * sd) / softness
        mean, interval = weight @ size, weight @ (2 * HALF_RANGE * sd + 20 * softness * np.logaddexp(0, beyond))
        missed = 20 * expit(beyond)
        (lead, by_lead), (left, by_left) = log_loss(*errors[:, :2].T), log_loss(*errors[:, 2:].T)
        gradient = np.array([*(0.6 * by_lead), *(0.15 * by_left)])
        gradient[:2] += error / size * (1 / mean + missed / interval), (2 - missed) * HALF_RANGE * sd / interval
        return np.log(mean * interval) + weight @ (0.6 * lead + 0.15 * left), (weight * gradient).T


def log_loss(error, log_sd):
    """Of a Student t, with its gradient."""
    freedom = CONSTANTS.freedom
    spread = (freedom - 2) * np.exp(2 * log_sd)
    pull = (freedom + 1) * error / (spread + error**2)
    return log_sd + (freedom + 1) / 2 * np.log1p(error**2 / spread), np.array([pull, 1 - pull * error])


def constants_at(logs):
    return replace(CONSTANTS, **dict(zip(START, np.exp(logs).tolist(), strict=True)))


def read_cases(night):
    given, results = (read_election(night), list(read_reports(night))), results_of(night)
    scored = scorer.count_cases(night, scorer.read(night / "counts.csv.gz"))
    times = list(map(datetime.fromisoformat, sorted(set(scored.time))))
    # Stages weigh as they do among the scorer's cases.
    wanted = Counter(np.searchsorted(scorer.CHECKPOINTS, scored.checkpoint).tolist())
    siblings = sum(election_of(other.name) == election_of(night.name) for other in (*NIGHTS, *DOWN_BALLOT))
    for version, (importance, most) in VERSIONS.items():
        if inputs := version(*given, results):
            moments, stages = moments_of(*inputs, results, times[:: -(-len(times) // most)])
            weight = np.array([wanted[stage] for stage in stages]) / np.bincount(stages)[stages]
            importance *= np.sqrt(len(scored) / siblings)
            yield Cases(election_of(night.name), importance, moments, weight / weight.sum())


def moments_of(election, reports, results, times):
    engine, designer, waiting = Engine(election), Designer(), reports[::-1]
    moments, stages = [], []
    for time in times:
        while waiting and waiting[-1].time <= time:
            engine.take(waiting.pop())
        engine.screen.advance(time)
        beliefs = engine.beliefs(time)
        tally = engine.screen.tally(beliefs.unreported)
        if found := list(cases_at(tally, results)):
            *columns, stage = map(np.array, zip(*found, strict=True))
            moments.append((designer.design(tally.blocks), tally, beliefs.priors(tally.blocks), *columns))
            stages += stage.tolist()
    return moments, stages


def cases_at(tally, results):
    index = tally.index
    for race, (places, counted) in enumerate(zip(index.races, index.cell_races.sum(tally.counted), strict=True)):
        names, result = [candidate.name for candidate in places.ballot], results.get(places.race)
        if result and STAGES[0] <= counted / result.total < STAGES[-1] and {result.candidate, result.rival} <= {*names}:
            contrast = np.zeros(index.on_ballot.shape[1])
            contrast[[names.index(result.candidate), names.index(result.rival)]] = 100, -100
            stage = np.searchsorted(STAGES, counted / result.total, "right") - 1
            yield race, contrast, result.truth, counted, result.total, stage


def all_errors(logs):
    return [cases.errors(logs) for cases in CASES]


def mean_loss(errors):
    return np.average(
        [own.loss(each)[0] for own, each in zip(CASES, errors, strict=True)], weights=[own.importance for own in CASES]
    )


def step(logs, errors, slopes, left_out):
    chosen = [n for n, cases in enumerate(CASES) if cases.election != left_out]
    start, total = np.log(list(START.values())), sum(CASES[n].importance for n in chosen)

    def objective(change):
        away = logs + change - start
        value, gradient = TO_START * away @ away + PER_STEP * change @ change, 2 * (TO_START * away + PER_STEP * change)
        for n in chosen:
            loss, by_error = CASES[n].loss(errors[n] + slopes[n] @ change)
            value += CASES[n].importance / total * loss
            gradient += CASES[n].importance / total * np.tensordot(by_error, slopes[n])
        return value, gradient

    return logs + minimize(objective, np.zeros(len(logs)), jac=True, method="L-BFGS-B", options={"maxiter": 25}).x


def fit(pool, first_errors):
    start, elections = np.log(list(START.values())), ["all", *sorted({cases.election for cases in CASES})]
    logs, errors = dict.fromkeys(elections, start), dict.fromkeys(elections, first_errors)
    print(f"loss at the start {mean_loss(first_errors):.3f}", flush=True)
    nudged = pool.map(all_errors, start + NUDGE * np.eye(len(START)), 1)
    slopes = [np.stack([(moved[n] - own) / NUDGE for moved in nudged], axis=2) for n, own in enumerate(first_errors)]
    for _ in range(STEPS):
        logs = {left_out: step(logs[left_out], errors[left_out], slopes, left_out) for left_out in elections}
        errors = dict(zip(elections, pool.map(all_errors, logs.values(), 1), strict=True))
        unseen = [errors[cases.election][n] for n, cases in enumerate(CASES)]
        print(f"on all {mean_loss(errors['all']):.3f}, left out {mean_loss(unseen):.3f}", flush=True)
    return {
        key: {name: float(f"{value:.3g}") for name, value in zip(START, np.exp(fitted), strict=True)}
        for key, fitted in logs.items()
    }


if __name__ == "__main__":
    threadpool_limits(1)
    CASES = [cases for night in (*NIGHTS, *DOWN_BALLOT) for cases in read_cases(night)]
    at_start = all_errors(np.log(list(START.values())))
    for cases, errors in zip(CASES, at_start, strict=True):
        cases.scale = np.exp(errors[:, 1])
    with get_context("fork").Pool() as workers:
        fitted = fit(workers, at_start)
    Path(sys.argv[1]).write_text(json.dumps(fitted, indent=1))
    print(*(f"{name} = {value}" for name, value in fitted["all"].items()), sep="\n")
