"""Times elex-model and PyMC, each in its own environment and on one thread."""

import csv
import os
import re
import subprocess
from datetime import datetime
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.speed.setting import SHARED

# Each night, and about how many calls elex-model makes. Its late calls at precinct level take minutes each.
BESIDE_ELEX = {"us-2022-mn-general": 6, "us-2020-ga-president": 6, "us-2022-senate": 6, "cz-2018-president-r2": 2}
BACKTESTED = {"uk-2015-general": 6}  # here our side is a whole update, with its screening
PYMC_INPUT = SHARED / "arizona-50.csv"


@cache
def elex_calls(python: str, night: str) -> dict[datetime, float]:
    """The moment and the processor seconds of each call that gave a forecast."""
    with TemporaryDirectory() as folder:
        table = Path(folder, "elex.csv")
        _run(python, "elex_peer.py", SHARED / "nights" / night, table, f"calls={(BESIDE_ELEX | BACKTESTED)[night]}")
        rows = csv.DictReader(table.read_text().splitlines())
        return {datetime.fromisoformat(row["time"]): float(row["seconds"]) for row in rows if row["margin"]}


def pymc_sampling(python: str) -> float:
    return float(re.search(r"sampling ([\d.]+) s", _run(python, "pymc_peer.py", PYMC_INPUT))[1])


def pandas_reading(python: str, table: Path) -> float:
    """The median seconds that pandas takes to read a file with tabs."""
    reading = f"pandas.read_csv({str(table)!r}, sep='\\t', encoding='cp1252', low_memory=False)"
    script = f"import pandas, timeit; print(sorted(timeit.repeat(lambda: {reading}, number=1, repeat=7))[3])"
    return float(subprocess.run([python, "-c", script], capture_output=True, text=True, check=True).stdout)


def _run(python: str, script: str, *arguments: object) -> str:
    command, one_thread = [python, "-B", SHARED / "peers" / script, *arguments], os.environ | {"OMP_NUM_THREADS": "1"}
    return subprocess.run(command, env=one_thread, capture_output=True, text=True, check=True).stdout
