"""Counts the losers projected on the recorded nights, as they were and under harder conditions, and scores the
estimate of the votes left.

    python benchmarks/projections.py [--left-out fitted.json] [--updates N] [VERSION ...]

Each version is a function of `recorded.py`. Without --updates, the forecast is taken at every update.
"""

import argparse
import json
import sys
from collections import defaultdict
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import recorded
from threadpoolctl import threadpool_limits

from forecaster.inputs.night import read_election, read_reports
from forecaster.model.constants import CONSTANTS
from forecaster.recordings.backtest import forecasts_at

VERSIONS = ("as_recorded", "no_expected_vote", "small_baselines", "wrong_polls", "late_mail")
CLEAR = 10  # points


def forecasts(night, version, constants, most):
    """Evenly spread updates, and always the last two."""
    inputs = getattr(recorded, version)(read_election(night), list(read_reports(night)), recorded.results_of(night))
    if inputs:
        times = [report.time for report in inputs[1]]
        chosen = sorted({*times[:: -(-len(times) // (most or len(times)))], *times[-2:]})
        yield from forecasts_at(*inputs, chosen, replace(CONSTANTS, **constants))


def tally(night, version, constants, most):
    results, wrong, projected = recorded.results_of(night), set(), None
    left = defaultdict(list)
    for forecast in forecasts(night, version, constants, most):
        first = {race: own.candidates[0] for race, own in forecast.races.items() if race in results}
        projected = {race: row.candidate for race, row in first.items() if row.projected}
        wrong |= {race for race, name in projected.items() if name != results[race].candidate}
        for race in first:
            own, total = forecast.races[race], results[race].total
            if 0.02 <= own.counted / total < 0.97:
                error = 100 * abs(own.counted / (own.counted + own.remaining) - own.counted / total)
                left[race].append((error, own.remaining_lo90 <= total - own.counted <= own.remaining_hi90))
    if projected is None:
        return None
    if wrong:
        print(version, night.name, *sorted(wrong), file=sys.stderr)
    clear = {race for race, result in results.items() if result.truth > CLEAR}
    figures = {
        "races": len(results),
        "wrong": len(wrong),
        "clear": len(clear),
        "projected": len(clear & projected.keys()),
    }
    error, held = sum((np.mean(cases, axis=0) for cases in left.values()), np.zeros(2))
    figures |= {"midway": len(left), "left error": error, "left cover90": held}
    return {"version": version, "folder": night.parent.name, **figures}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("versions", nargs="*", default=VERSIONS)
    parser.add_argument("--left-out", type=Path)
    parser.add_argument("--updates", type=int, help="take at most about this many of each night's updates")
    options = parser.parse_args()
    fitted = json.loads(options.left_out.read_text()) if options.left_out else {}
    jobs = [
        (night, version, fitted[recorded.election_of(night.name)] if fitted else {}, options.updates)
        for version in options.versions
        for night in (*recorded.DOWN_BALLOT, *recorded.NIGHTS)
    ]
    threadpool_limits(1)
    with get_context("fork").Pool() as pool:
        table = pd.DataFrame(filter(None, pool.starmap(tally, jobs, chunksize=1)))
    table = table.groupby(["version", "folder"], sort=False).sum()
    table[["left error", "left cover90"]] = table[["left error", "left cover90"]].div(table.pop("midway"), axis=0)
    print(table.round(2).to_string())
    print(f"\nclear: races won by over {CLEAR} points; projected: those of them that were, at the night's last update")
    print("left: the error of the part counted, in points, and how often its range held, from 2% to 97% counted")


if __name__ == "__main__":
    main()
