"""Times the reading of simulated counts and polls, at the usual size and at ten times that.

Run: python benchmarks/inputs.py
"""

import random
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from forecaster.inputs.night import read_election, read_reports
from forecaster.matching.poll_questions import ballot_from_polls, match_polls
from forecaster.matching.poll_races import assign_polls

JOBS = (
    ("counts", 1_100),
    ("counts", 110_000),
    ("counts", 1_100_000),
    ("polls", 200),
    ("polls", 20_000),
    ("polls", 200_000),
)


def count_lines(rows: int, draw: random.Random) -> Iterator[str]:
    yield "time,race,unit,mode,candidate,party,votes,expected_votes,precincts_reporting,precincts_total\n"
    for unit in range(rows // 10):
        stamp = f"2026-11-04T01:{unit * 600 // rows:02}:00Z"
        for party in range(10):
            yield f"{stamp},governor,{unit:07},,Candidate {party},party{party},{draw.randrange(900)},5000,1,1\n"


def poll_lines(polls: int, draw: random.Random) -> Iterator[str]:
    yield "poll_id,race,pollster,end_date,sample_size,population,partisan,candidate,party,pct\n"
    for poll in range(polls):
        race, day = poll // 40, date(2026, 11, 2) - timedelta(draw.randrange(120))
        about = f"{poll},race-{race},Firm {draw.randrange(80)},{day},{draw.randrange(400, 2000)},lv,"
        for name, party in (("Amber", "dem"), ("Teal", "rep")):
            yield f"{about},Candidate {name}{race},{party},{draw.uniform(40, 50):.1f}\n"


def measure(folder: Path) -> None:
    start = time.process_time()
    list(read_reports(folder))
    election = read_election(folder)
    for race, polls in assign_polls(election.polls, {}, election.races)[0].items():
        match_polls(election.race(race), ballot_from_polls(polls), polls)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{time.process_time() - start:6.2f} s  {megabytes:4.0f} MB")


def main() -> None:
    for kind, size in JOBS:
        with tempfile.TemporaryDirectory() as folder:
            with Path(folder, f"{kind}.csv").open("w") as file:
                file.writelines((count_lines if kind == "counts" else poll_lines)(size, random.Random(1)))
            print(f"{size:>10,} {kind:7}", end="", flush=True)
            subprocess.run([sys.executable, __file__, folder], check=True)  # a fresh process, for its peak memory


if __name__ == "__main__":
    measure(Path(sys.argv[1])) if sys.argv[1:] else main()
