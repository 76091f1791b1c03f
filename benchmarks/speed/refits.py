"""A refit beside elex-model and PyMC, and how it grows with the number of units.

A refit is `Engine.forecast`: from the screened counts to every race's forecast and projection, on one thread. It is
timed at the moments at which elex-model was, and the ratio is of the two totals. An update in a backtest also
screens its report and lays out any new units, and is the mean over the whole night.
"""

import csv
from dataclasses import replace
from pathlib import Path
from statistics import mean, median
from time import process_time

from benchmarks.speed.peers import BACKTESTED, BESIDE_ELEX, PYMC_INPUT, elex_calls, pymc_sampling
from benchmarks.speed.processes import in_own_process, peak_megabytes
from benchmarks.speed.setting import SHARED, heading, row
from benchmarks.speed.whole_files import GENERAL_ELECTION
from forecaster.cli.main import tune_process
from forecaster.engine.engine import Engine
from forecaster.inputs.night import read_election, read_reports
from forecaster.recordings.backtest import forecasts_at
from forecaster.recordings.simulation import Scenario, write_simulated_night

LONG_BALLOT = 30
REPEATS = 9


def seconds(task):
    start = process_time()
    task()
    return process_time() - start


def refits(night, times=None):
    """The first forecast's time, which includes laying out the units; the usual time at each moment; and peak MB."""
    tune_process()
    engine, reports = Engine(read_election(night)), list(read_reports(night))
    times = times or [reports[len(reports) * part // 4].time for part in (1, 2, 3)]
    reports.reverse()
    first, usual = [], []
    for time in times:
        while reports and reports[-1].time <= time:
            engine.take(reports.pop())
        first.append(seconds(lambda time=time: engine.forecast(time)))
        usual.append(median(seconds(lambda time=time: engine.forecast(time)) for _ in range(REPEATS)))
    return first[0], mean(usual), peak_megabytes()


def backtest_updates(night: Path) -> tuple[float, float, float]:
    """The first update's time, the mean of the later ones, and peak MB."""
    tune_process()
    reports = list(read_reports(night))
    forecasts = forecasts_at(read_election(night), reports, [report.time for report in reports])
    first, *later = [seconds(lambda: next(forecasts)) for _ in reports]
    return first, mean(later), peak_megabytes()


def measure(setting):
    tune_process()  # so that each child has its setting of threads from the start
    heading("input", "refit", "first fit", "memory", "peer", "ratio")
    for name in BESIDE_ELEX:
        calls = elex_calls(setting.elex, name) if setting.elex else {}
        show(f"`{name}`", SHARED / "nights" / name, sorted(calls), mean(calls.values()) if calls else None)
    for name in BACKTESTED:
        theirs = mean(elex_calls(setting.elex, name).values()) if setting.elex else None
        compare(
            f"`{name}`, an update in a backtest", *in_own_process(backtest_updates, SHARED / "nights" / name), theirs
        )
    sampling = pymc_sampling(setting.pymc) if setting.pymc else None
    show("one race's totals, against PyMC", arizona(setting.folder()), None, sampling)

    for counties in (300, 3000, 30_000):
        write_simulated_night(night := setting.folder(), Scenario(offices=1, districts=0, counties=counties, updates=8))
        show(f"simulated, {counties:,} units in three modes", night)
    write_simulated_night(night := setting.folder(), replace(GENERAL_ELECTION, updates=8))
    show("simulated general election", night)
    add_long_ballot(night)
    show(f"and one race of {LONG_BALLOT} candidates", night)


def add_long_ballot(night):
    with (night / "counts.csv").open("r+", newline="") as file:
        table = csv.DictReader(file)
        first, *_ = table
        writer = csv.DictWriter(file, table.fieldnames, lineterminator="\n")
        for number in range(LONG_BALLOT):
            writer.writerow({"time": first["time"], "race": "mayor", "candidate": f"C{number}", "votes": 9 + number**2})


def arizona(night):
    """PyMC's input as a night. It has no totals, so the count is taken to open at three million votes."""
    with PYMC_INPUT.open() as file:
        rows = list(csv.DictReader(file))
    final = 3_000_000 + int(rows[0]["votes_remaining"])
    lines = ["time,race,candidate,votes,expected_votes"]
    for line in rows:
        counted, lead = final - int(line["votes_remaining"]), int(line["lead"])
        lines += [
            f"{line['time']},AZ,{name},{(counted + sign * lead) // 2},{final}" for name, sign in (("A", 1), ("B", -1))
        ]
    (night / "counts.csv").write_text("\n".join(lines) + "\n")
    return night


def show(name, night, times=None, theirs=None):
    compare(name, *in_own_process(refits, night, times), theirs)


def compare(name: str, first: float, usual: float, peak: float, theirs: float | None) -> None:
    row(name, usual, first, f"{peak:.0f} MB", *((theirs, f"{theirs / usual:,.0f}") if theirs else ("", "")))
