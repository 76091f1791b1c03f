"""python -m benchmarks.drill NIGHT. It needs Linux, and exits with 1 if the faults left any mark that they must not."""

import argparse
import sys
from bisect import bisect_right
from datetime import datetime, timedelta
from hashlib import sha256
from itertools import chain
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from time import monotonic

from benchmarks.drill.inspection import by_time, kept_replies, read_rows, repeated_alerts, shown_rows
from benchmarks.drill.play import play
from benchmarks.drill.rig import DrillError
from benchmarks.drill.script import Step, write_script
from forecaster.recordings.backtest import read_night, write_backtest
from forecaster.recordings.export import export_night
from forecaster.text import format_time

_SETTLED = timedelta(milliseconds=10)  # a stored time can be some microseconds after its reply


def drill(night, folder, rounds, kills, seed):
    """Prints the figures, and gives what went wrong."""
    random, reports, began = Random(seed), read_night(night)[1], monotonic()
    steps, race = write_script(reports, random, rounds, kills), reports[0].counts.race[0]
    true_steps = [Step(step.time, step.body) for step in steps if step.is_true]
    calm, _ = play(night, folder / "calm", true_steps, race, random)
    rough, inspector = play(night, folder / "rough", steps, race, random)
    for rig in (calm, rough):
        export_night(rig.config, rig.folder / "export")

    # Swapped columns are counted, with a flag, for as long as they stand.
    compared = [step for step in steps[1:] if step.count_fault != "swapped_columns"]
    tables = [_forecasts_at(rig, [step.time + _SETTLED for step in compared]) for rig in (calm, rough)]
    votes, leads = ([by_time(rows, column) for rows in tables] for column in ("votes", "lead"))
    other_counts = [time for time in votes[0] if votes[0][time] != votes[1][time]]
    drift = max(abs(lead - leads[1][time][key]) for time in leads[0] for key, lead in leads[0][time].items())
    finals = [[row | {"time": ""} for row in shown_rows(rig.site)] for rig in (calm, rough)]
    lost = _due_replies(steps, inspector) - kept_replies(rough.database)
    told, repeated = repeated_alerts(rough.database)
    figures = {
        "true updates": len(true_steps),
        "count faults": sum(bool(step.count_fault) for step in steps),
        "feed faults": sum(bool(step.feed_fault) for step in steps),
        "machine faults": sum(bool(step.machine_fault) for step in steps),
        "kills": inspector.kills,
        "kills between storing and parsing a reply": inspector.kills_before_parsing,
        "replies stored": len(kept_replies(rough.database)),
        "alerts": told,
        "moments compared": len(votes[0]),
        "largest difference in a lead at any of them, points": round(drift, 3),
        "rows of the final forecast": len(finals[0]),
        "seconds": round(monotonic() - began),
    }
    failures = {
        "moments with other counts": other_counts,
        "published rows with other counts": list(_misreported(calm, rough, steps)),
        "final rows that differ": [row for rows in finals for row in rows if not all(row in each for each in finals)],
        "stored replies lost": sorted(lost),
        "alerts told twice": repeated,
        "tracebacks": [line for line in rough.log if "Traceback" in line],
    }
    for name, value in (figures | {name: len(found) for name, found in failures.items()}).items():
        print(f"{name}: {value}")
    return {name: found[:4] for name, found in failures.items() if found}


def _misreported(calm, rough, steps):
    """A round may fall between a step's time and its reply, so the calm count just before it is also right."""
    rows = read_rows(rough.folder / "export" / "published.csv")
    moments = {row["time"]: datetime.fromisoformat(row["time"]) for row in rows}
    around = {typed: (moment - _SETTLED, moment + _SETTLED) for typed, moment in moments.items()}
    true_votes = by_time(_forecasts_at(calm, chain(*around.values())), "votes")
    for row in rows:
        at = bisect_right(steps, moments[row["time"]], key=lambda step: step.time)
        if at > 1 and all(step.count_fault != "swapped_columns" for step in steps[at - 2 : at]):
            truths = [
                true_votes[format_time(time)].get((row["race"], row["candidate"])) for time in around[row["time"]]
            ]
            if float(row["votes"]) not in truths:
                yield row


def _due_replies(steps, inspector):
    """A file that only lacks some units changes no count, and so need not be kept."""
    digests = {sha256(step.body).hexdigest(): step for step in steps}
    idle = {digest for digest, step in digests.items() if step.count_fault == "vanished_units"}
    return (digests.keys() | inspector.stored) - idle


def _forecasts_at(rig, times):
    (rig.folder / "times.txt").write_text("\n".join(map(format_time, times)))
    write_backtest(rig.folder / "export", rig.folder / "times.txt", rig.folder / "again.csv", lambda steps, _: steps)
    return read_rows(rig.folder / "again.csv")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("night", type=Path)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=2, help="how often each kind of fault comes")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder for both runs' databases, sites and logs")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        try:
            folder = Path(options.keep or scratch).absolute()
            failures = drill(options.night, folder, options.rounds, options.kills, options.seed)
        except DrillError as error:
            sys.exit(str(error))
    sys.exit(f"Failed: {failures}" if failures else 0)


if __name__ == "__main__":
    main()
