"""Refits the live model's constants on the recorded nights: on all of them, and leaving out each election in turn.

    python benchmarks/fit_constants.py fitted.json

Each constant starts from a value set by judgement, and a penalty on its logarithm pulls it back there. Forecasts are
linearised in the constants, and each set of elections takes a few Gauss-Newton steps on its own cases. The sets share
the slopes of that linearisation, which are taken along the path of the fit to all elections, and nothing else.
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
from recorded import NIGHTS, election_of, scorer
from scipy.optimize import minimize
from starting_values import START
from threadpoolctl import threadpool_limits

from forecaster.inputs.night import read_election, read_reports
from forecaster.model.constants import CONSTANTS
from forecaster.model.design.designer import Designer
from forecaster.model.night import fit_night
from forecaster.screening.screen import Screen
from forecaster.service.forecasting.pollbook import PollBook

STEPS = 1
NUDGE = 0.15  # of a constant's logarithm, for the slopes
TO_START, PER_STEP = 0.02, 0.005  # penalties on squared changes of the logarithms
MOST_MOMENTS = 24  # a night; with many races, every race under way at a moment is a case
RIVALS = 3
STAGES = np.array([*scorer.CHECKPOINTS, scorer.LAST_USEFUL]) / 100


@dataclass
class Cases:
    """One night's moments. A case is the winner's lead over one rival in one race at one moment."""

    election: str
    importance: float
    moments: list
    weight: np.ndarray
    scale: np.ndarray | None = None  # each case's sd under the starting values

    def errors(self, logs):
        """A row a case: the error in points, and the logarithm of the forecast's sd."""
        constants, rows = constants_at(logs), []
        for design, tally, priors, race, contrast, truth in self.moments:
            posterior = fit_night(design, tally, priors, constants).posterior
            variance = np.einsum("ck,ckl,cl->c", contrast, posterior.covariance[race], contrast)
            rows.append(np.column_stack([(posterior.mean[race] * contrast).sum(axis=1) - truth, np.log(variance) / 2]))
        return np.concatenate(rows)

    def loss(self, errors):
        """Half the Student t log loss, plus absolute error case by case and night-wide; and the gradient of that."""
        error, log_sd = errors.T
        freedom, size = CONSTANTS.freedom, np.hypot(error, 0.05 * self.scale)
        spread = (freedom - 2) * np.exp(2 * log_sd)
        price = 0.7 / self.scale + 0.7 / (self.weight @ self.scale)
        loss = (log_sd + (freedom + 1) / 2 * np.log1p(error**2 / spread)) / 2 + price * size
        pull = (freedom + 1) * error / (spread + error**2)
        return self.weight @ loss, self.weight[:, None] * np.column_stack(
            [pull / 2 + price * error / size, (1 - pull * error) / 2]
        )


def constants_at(logs):
    return replace(CONSTANTS, **dict(zip(START, np.exp(logs).tolist(), strict=True)))


def read_cases(night, informed):
    election, reports = read_election(night), list(read_reports(night))[::-1]
    election = election if informed else replace(election, baselines={}, polls=())
    scored = scorer.count_cases(night, scorer.read(night / "counts.csv.gz"))
    result = scorer.read(night / "final.csv").query("unit == ''").groupby(["race", "candidate"]).votes.sum()
    results = {race: votes.droplevel(0).sort_values(ascending=False) for race, votes in result.groupby("race")}
    times = sorted(set(scored.time))
    screen, book, designer, moments, stages = Screen(election), PollBook(election), Designer(), [], []
    for time in map(datetime.fromisoformat, times[:: -(-len(times) // (MOST_MOMENTS if informed else 6))]):
        while reports and reports[-1].time <= time:
            screen.take(reports.pop())
        beliefs = book.beliefs(time, screen.ballots())
        tally = screen.tally(beliefs.unreported)
        if found := list(cases_at(tally, results)):
            race, contrast, truth, stage = map(np.array, zip(*found, strict=True))
            moments.append((designer.design(tally.sections), tally, beliefs.priors(), race, contrast, truth))
            stages += stage.tolist()
    # Stages weigh as they do among the scorer's cases.
    wanted = Counter(np.searchsorted(scorer.CHECKPOINTS, scored.checkpoint).tolist())
    weight = np.array([wanted[stage] for stage in stages]) / np.bincount(stages)[stages]
    siblings = sum(election_of(other.name) == election_of(night.name) for other in NIGHTS)
    importance = np.sqrt(len(scored) / siblings) * (1 if informed else 0.25)
    return Cases(election_of(night.name), importance, moments, weight / weight.sum())


def cases_at(tally, results):
    layout = tally.layout
    for race, (places, counted) in enumerate(zip(layout.places, layout.cell_races.sum(tally.counted), strict=True)):
        names, votes = [candidate.name for candidate in places.ballot], results.get(places.race)
        if votes is None or not STAGES[0] <= counted / votes.sum() < STAGES[-1]:
            continue
        shares, stage = 100 * votes / votes.sum(), np.searchsorted(STAGES, counted / votes.sum(), "right") - 1
        ranked = [name for name in shares.index if name in names and name != "Other"]
        for place, rival in enumerate(ranked[1 : 1 + RIVALS]):
            if place == 0 or shares[rival] > 7:
                contrast = np.zeros(layout.on_ballot.shape[1])
                contrast[[names.index(ranked[0]), names.index(rival)]] = 100, -100
                yield race, contrast, shares[ranked[0]] - shares[rival], stage


def all_errors(logs):
    return [cases.errors(logs) for cases in CASES]


def mean_loss(errors, chosen):
    return np.average([CASES[n].loss(errors[n])[0] for n in chosen], weights=[CASES[n].importance for n in chosen])


def step(logs, errors, slopes, chosen):
    start, total = np.log(list(START.values())), sum(CASES[n].importance for n in chosen)

    def objective(change):
        away = logs + change - start
        value, gradient = (
            TO_START * away @ away + PER_STEP * change @ change,
            2 * (TO_START * away + PER_STEP * change),
        )
        for n in chosen:
            loss, by_error = CASES[n].loss(errors[n] + slopes[n] @ change)
            value += CASES[n].importance / total * loss
            gradient += CASES[n].importance / total * np.tensordot(by_error, slopes[n])
        return value, gradient

    return logs + minimize(objective, np.zeros(len(logs)), jac=True, method="L-BFGS-B").x


def fit(pool):
    elections = ["all", *sorted({cases.election for cases in CASES})]
    logs = dict.fromkeys(elections, np.log(list(START.values())))
    errors = dict.fromkeys(elections, all_errors(logs["all"]))
    everything = range(len(CASES))
    print(f"loss at the start {mean_loss(errors['all'], everything):.3f}", flush=True)
    for _ in range(STEPS):
        nudged = pool.map(all_errors, logs["all"] + NUDGE * np.eye(len(START)))
        slopes = [np.stack([(moved[n] - errors["all"][n]) / NUDGE for moved in nudged], axis=2) for n in everything]
        for left_out in elections:
            chosen = [n for n in everything if CASES[n].election != left_out]
            logs[left_out] = step(logs[left_out], errors[left_out], slopes, chosen)
        errors = dict(zip(elections, pool.map(all_errors, logs.values()), strict=True))
        unseen = [errors[cases.election][n] for n, cases in enumerate(CASES)]
        print(
            f"on all {mean_loss(errors['all'], everything):.3f}, left out {mean_loss(unseen, everything):.3f}",
            flush=True,
        )
        yield {
            key: {name: float(f"{value:.3g}") for name, value in zip(START, np.exp(fitted), strict=True)}
            for key, fitted in logs.items()
        }


if __name__ == "__main__":
    threadpool_limits(1)
    # Nights are also taken without their baselines and polls, so that the model holds for users who have neither.
    CASES = [read_cases(night, True) for night in NIGHTS]
    CASES += [read_cases(night, False) for night in NIGHTS if read_election(night).baselines]
    for cases, errors in zip(CASES, all_errors(np.log(list(START.values()))), strict=True):
        cases.scale = np.exp(errors[:, 1])
    with get_context("fork").Pool() as workers:
        for fitted in fit(workers):
            Path(sys.argv[1]).write_text(json.dumps(fitted, indent=1))
    print(*(f"{name} = {value}" for name, value in fitted["all"].items()), sep="\n")
