"""Refits the prior's constants on recorded election eves, and scores each eve with constants fitted on the others.

    python benchmarks/fit_polls.py ../shared/eves/*

The fit maximises the Student t likelihood of each race's final lead, given its polls and again (at half weight) with
its own polls withheld. Each night's shared miss is integrated out, so a night's luck counts once, not once a race.
"""

import argparse
import csv
from collections import defaultdict
from dataclasses import dataclass, replace
from datetime import timedelta
from pathlib import Path

import numpy as np
from scipy.special import stdtr, stdtrit

from forecaster.election.race import OTHER
from forecaster.inputs.night import read_election
from forecaster.matching.poll_questions import ballot_from_polls, match_polls
from forecaster.matching.poll_races import assign_polls
from forecaster.model.prior.constants import CONSTANTS
from forecaster.model.prior.estimate import PriorEvidence, estimate

FREEDOM = 5
T_SCALE = (1 - 2 / FREEDOM) ** 0.5  # of a Student t whose sd is one
RAW_DAYS = 22  # the plain average that the scorer compares with
# Round figures that every fit starts from and is weakly drawn to, so that the shipped values do not leak into it.
START = {
    "half_life": 20,
    "poll_noise": 0.02,
    "firm_noise": 0.03,
    "lean_sd": 0.03,
    "trend_sd": 0.005,
    "population_sd": 0.02,
    "sponsor_shift": 0.04,
    "outlier_freedom": 5,
    "undecided_follow": 0.5,
    "race_error": 0.03,
    "undecided_error": 0.2,
    "daily_drift": 0.005,
    "exaggeration": 0.1,
    "homecoming": 0.1,
    "stretch": 0.1,
    "flattening": 0.1,
    "slope_sd": 0.1,
    "baseline_error": 0.2,
    "slate_error": 0.1,
    "error_races": 5,
    "overlap": 2,
}
PULL = 2.0  # precision of that draw, on the logarithm of each constant
STEPS = 8


@dataclass(frozen=True)
class Eve:
    """Arrays have a value a race, for its winner over the runner-up; NaN where a rival forecast has none."""

    name: str
    evidence: PriorEvidence
    contrast: np.ndarray
    truth: np.ndarray
    raw: np.ndarray
    peer_chance: np.ndarray


def rows(path):
    if not path.exists():
        return []
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def read_eve(folder):
    election = read_election(folder)
    by_race, _ = assign_polls(election.polls, {}, election.races)
    ballots = {race: ballot_from_polls(polls) for race, polls in by_race.items()}
    polls = {race: match_polls(election.race(race), ballot, by_race[race])[0] for race, ballot in ballots.items()}
    votes = defaultdict(dict)
    for row in rows(folder / "final.csv"):
        votes[row["race"]][row["candidate"]] = float(row["votes"])
    chances = {}
    for row in rows(folder / "anchor-538.csv"):
        chances[row["race"], row["candidate_a"], row["candidate_b"]] = float(row["p_a"])
        chances[row["race"], row["candidate_b"], row["candidate_a"]] = 1 - float(row["p_a"])
    contrast, figures = [], []
    for race, ballot in ballots.items():
        result = votes[race]
        winner, second, *_ = sorted(set(result) - {OTHER}, key=result.get, reverse=True)
        contrast += [(name == winner) - (name == second) for name, _ in ballot]
        since = election.race(race).polls_close.date() - timedelta(RAW_DAYS)
        recent = [{c.name: pct for c, pct in poll.answers} for poll in by_race[race] if poll.end_date > since]
        raw = np.mean([poll[winner] - poll[second] for poll in recent]) / 100 if recent else np.nan
        truth = (result[winner] - result[second]) / sum(result.values())
        figures.append((truth, raw, chances.get((race, winner, second), np.nan)))
    return Eve(folder.name, PriorEvidence.of(election, ballots, polls), np.array(contrast, float), *np.array(figures).T)


def surprise(miss, sd):
    """Minus the log density, apart from a constant."""
    return np.log(sd) + (FREEDOM + 1) / 2 * np.log1p((miss / sd) ** 2 / (FREEDOM - 2))


def shared_miss(miss, own, swing, used):
    """The likeliest value of the night's standard normal z."""
    z = 0.0
    for _ in range(4):
        pull = used * swing * (FREEDOM + 1) / ((FREEDOM - 2) * own**2 + (miss - z * swing) ** 2)
        z = pull @ miss / (1 + pull @ swing)
    return z


def belief_loss(eve, belief, used):
    mean, own, swing = belief.lead(eve.evidence.field, eve.contrast)
    z = shared_miss(eve.truth - mean, own, swing, used)
    night = (z**2 + np.log1p(used @ (swing / own) ** 2)) / 2
    return used * surprise(eve.truth - mean - z * swing, own) + night / len(mean)


def losses(eves, logs):
    constants, parts = with_logs(logs), []
    for eve in eves:
        belief, past, _ = estimate(eve.evidence, constants)
        withheld = belief_loss(eve, past, eve.evidence.slates.comparable * 1.0)
        parts.append(belief_loss(eve, belief, np.ones(len(eve.truth))) + withheld / 2)
    return np.concatenate(parts)


def with_logs(logs):
    return replace(CONSTANTS, **dict(zip(START, np.exp(logs).tolist(), strict=True)))


def fit(eves):
    """Newton steps, with the outer product of the races' gradients for the curvature."""
    start = np.log(list(START.values()))
    logs, identity = start, np.eye(len(start))

    def total(trial):
        return losses(eves, trial).sum() + PULL / 2 * ((trial - start) ** 2).sum()

    for _ in range(STEPS):
        here = losses(eves, logs)
        slopes = np.column_stack([(losses(eves, logs + 1e-4 * unit) - here) / 1e-4 for unit in identity])
        step = np.linalg.solve(slopes.T @ slopes + PULL * identity, slopes.sum(axis=0) + PULL * (logs - start))
        logs = min((logs - step * length for length in (0, 0.25, 0.5, 1)), key=total)
    return with_logs(logs)


def score(eve, constants):
    mean, own, swing = estimate(eve.evidence, constants).belief.lead(eve.evidence.field, eve.contrast)
    scale, error = np.hypot(own, swing) * T_SCALE, np.abs(mean - eve.truth)
    brier = (1 - stdtr(FREEDOM, mean / scale)) ** 2
    polled, rated = ~np.isnan(eve.raw), ~np.isnan(eve.peer_chance)
    return {
        "races": len(error),
        "error": 100 * error.mean(),
        "cover50": np.mean(error < scale * stdtrit(FREEDOM, 0.75)),
        "cover90": np.mean(error < scale * stdtrit(FREEDOM, 0.95)),
        "brier": brier.mean(),
        "x raw": np.abs(eve.raw - eve.truth)[polled].mean() / error[polled].mean(),
        "b 538": ((1 - eve.peer_chance[rated]) ** 2).mean() / brier[rated].mean() if rated.any() else np.nan,
    }


def print_scores(title, eves, constants):
    scores = [score(eve, fitted) for eve, fitted in zip(eves, constants, strict=True)]
    table = np.array([list(row.values()) for row in scores])
    means = np.average(table[:, 1:-2], axis=0, weights=np.sqrt(table[:, 0]))
    overall = [table[:, 0].sum(), *means, *np.exp(np.nanmean(np.log(table[:, -2:]), axis=0))]
    print(f"\n{title:24}" + "".join(f"{column:>9}" for column in scores[0]))
    for name, (races, *figures) in zip([*(eve.name for eve in eves), "ALL"], [*table, overall], strict=True):
        print(f"{name:24}{races:9.0f}" + "".join(f"{figure:9.3f}".replace("nan", "  -") for figure in figures))


def night_scales(eves, constants):
    """The root mean square, over nights, of the polls' shared miss and of the swing from the baselines."""
    misses, swings = [], []
    for eve in eves:
        field, axis, comparable = eve.evidence.field, eve.evidence.axis, eve.evidence.slates.comparable
        side = field.total(eve.contrast * axis.side) / 2
        mean = estimate(eve.evidence, constants).belief.lead(field, eve.contrast)[0]
        misses.append(np.mean(((eve.truth - mean) * side)[axis.partisan]))
        if comparable.any():
            baseline = field.total(np.nan_to_num(eve.evidence.results.share) * axis.side)
            swings.append(np.mean((eve.truth * side - baseline)[comparable]))
    return {"shared_error": np.mean(np.square(misses)) ** 0.5, "swing_sd": np.mean(np.square(swings)) ** 0.5}


def refit(eves):
    constants = fit(eves)
    return replace(constants, **night_scales(eves, constants))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("eves", nargs="+", type=Path)
    eves = [read_eve(folder) for folder in parser.parse_args().eves]
    constants = refit(eves)
    print(f"{'constant':24}{'refitted':>9}{'shipped':>9}")
    for name in (*START, "shared_error", "swing_sd"):
        print(f"{name:24}{getattr(constants, name):9.3g}{getattr(CONSTANTS, name):9.3g}")
    print_scores("as shipped", eves, [CONSTANTS] * len(eves))
    print_scores("each left out", eves, [refit([other for other in eves if other is not eve]) for eve in eves])


if __name__ == "__main__":
    main()
