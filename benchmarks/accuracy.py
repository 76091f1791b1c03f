"""Scores the model on the recorded nights with the shared scorer, and draws its calibration.

    python benchmarks/accuracy.py [--left-out fitted.json] [--plot docs/calibration.svg] [--no-prior]
                                  [--first-votes] [--against FILE] [NIGHT ...]

With --left-out, each night is forecast with the constants that fit_constants.py fitted without its election.
With --no-prior, its baseline and polls are withheld.
With --first-votes, the cases are every race's from its first votes to 5% counted.
"""

import argparse
import json
import shlex
import sys
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
from calibration_plot import calibration_plot
from recorded import NIGHTS, election_of, scorer

# A stand-in for the backtest command, which passes other constants to the Python API.
BACKTEST = """
import json, sys, pandas, forecaster
constants, night, _, at, _, out = sys.argv[1:]
rows = forecaster.backtest(night, open(at).read().split(), forecaster.Constants(**json.loads(constants)))
pandas.DataFrame(rows).to_csv(out, index=False)
"""
PRIOR = ("baseline.csv", "polls.csv")
FIRST_VOTES = (1e-9, 0.1, 0.25, 0.5, 1, 2, 3.5, 5)  # per cent counted; the scorer's own checkpoints begin at 2


def score(night, constants):
    """The scorer's row for the night, and the cases behind it."""
    seen, figures = [], scorer.figures
    tables, backtest = [], scorer.backtest
    scorer.figures = lambda cases: seen.append(cases) or figures(cases)
    scorer.backtest = lambda *given: tables.append(backtest(*given)) or tables[-1]
    command = shlex.join([sys.executable, "-c", BACKTEST, json.dumps(constants)])
    row = scorer.score(night, argparse.Namespace(command=command, causal=True, detail=False))
    scorer.figures, scorer.backtest = figures, backtest
    best = tables[0][0].groupby(["time", "race"]).win_probability.max().rename("best_chance")
    return row, seen[0].join(best, on=["time", "race"]).assign(night=night.name, weight=len(seen[0]) ** -0.5)


def has_cases(night: Path) -> bool:
    return not scorer.count_cases(night, scorer.read(night / "counts.csv.gz")).empty


def overall(table):
    """As the scorer's ALL row."""
    weight = np.sqrt(table.cases)
    row = table.mul(weight, axis=0).sum() / table.notna().mul(weight, axis=0).sum()
    ratios, totals = [c for c in table if c.startswith("x ")], ["cases", "wrong", "seconds", "sees future"]
    row[ratios], row[totals] = np.exp(np.log(table[ratios]).mean()), table[totals].sum()
    return row


def coverage(cases):
    held = {level: cases.truth.between(cases[f"lead_lo{level}"], cases[f"lead_hi{level}"]) for level in (50, 90)}
    return pd.Series({f"cover{level}": np.average(inside, weights=cases.weight) for level, inside in held.items()})


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("nights", nargs="*", type=Path, default=NIGHTS)
    parser.add_argument("--left-out", type=Path)
    parser.add_argument("--plot", type=Path)
    parser.add_argument("--against", type=Path, help="an earlier table: print the mean change by night")
    parser.add_argument("--no-prior", action="store_true")
    parser.add_argument("--first-votes", action="store_true")
    options = parser.parse_args()
    if options.first_votes:
        scorer.CHECKPOINTS, scorer.LAST_USEFUL, scorer.MOST_RACES = FIRST_VOTES[:-1], FIRST_VOTES[-1], sys.maxsize
        options.nights = list(filter(has_cases, options.nights))
    if options.no_prior:
        scorer.KNOWN_BEFOREHAND = [name for name in scorer.KNOWN_BEFOREHAND if name not in PRIOR]
    fitted = json.loads(options.left_out.read_text()) if options.left_out else {}
    jobs = [(night, fitted[election_of(night.name)] if fitted else {}) for night in options.nights]
    with get_context("fork").Pool() as pool:
        rows, cases = zip(*pool.starmap(score, jobs, chunksize=1), strict=True)
    table, cases = (
        pd.DataFrame(rows, index=[night.name for night in options.nights]),
        pd.concat(cases, ignore_index=True),
    )
    table.loc["ALL"] = overall(table)
    print(table.round(3).to_string(na_rep="-"))
    if options.against:
        earlier = pd.read_json(options.against, orient="index")
        for column in ("error", "interval90"):
            change = 100 * np.log(table[column] / earlier[column]).drop("ALL").dropna()
            print(f"{column}: {change.mean():+.1f}% ± {change.sem():.1f} on {len(change)} nights")
    stages = pd.cut(cases.checkpoint, [0, 10, 75, 100], labels=["up to 10%", "25% to 75%", "from 90%"])
    print(cases.groupby(stages, observed=True).apply(coverage).round(3))
    favourite = np.maximum(cases.win_probability, 1 - cases.win_probability)
    said = cases.assign(said=favourite, right=cases.win_probability > 0.5)
    bands = said.groupby(pd.cut(favourite, [0.49, 0.6, 0.7, 0.8, 0.9, 0.97, 0.995, 1]), observed=True)
    by_chance = bands.agg(cases=("said", "size"), said=("said", "mean"), right=("right", "mean"))
    print(by_chance.round(3))
    sure = cases[cases.best_chance > 0.95]
    print(f"Favourites over 95% that lost: {(sure.win_probability < 0.5).sum()} of {len(sure)}")
    by_stage = cases.groupby("checkpoint").apply(coverage)
    if options.plot:
        options.plot.write_text(calibration_plot(by_stage, by_chance))


if __name__ == "__main__":
    main()
