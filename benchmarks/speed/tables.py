"""Simulated tables of any size, for the commands that read one."""

from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import numpy as np

_STATE_COLUMNS = (
    "County\tPrecinct\tContest Name\tChoice\tChoice Party\tElection Day\tEarly Voting\tAbsentee by Mail\t"
    "Provisional\tTotal Votes\tReal Precinct\n"
)
_COUNTIES, _PRECINCTS = 100, 27


def write_state(path: Path, statewide: int) -> None:
    """In North Carolina's layout. Each statewide race comes with seven in districts, and adds 11,200 rows."""
    rows = 0
    with path.open("w") as file:
        file.write(_STATE_COLUMNS)
        for office in range(2 * statewide):
            for county in range(_COUNTIES):
                race = f"OFFICE {office}" + f" DISTRICT {county % 7}" * (office % 2)
                for precinct in (*range(_PRECINCTS), "ABSENTEE"):
                    for party in ("DEM", "REP"):
                        day, rows = (rows * 7919) % 500, rows + 1
                        place, real = f"COUNTY {county}\t{precinct}", "N" if precinct == "ABSENTEE" else "Y"
                        file.write(f"{place}\t{race}\t{party} {race}\t{party}\t{day}\t90\t9\t1\t{day + 100}\t{real}\n")


def write_polls(path: Path, polls: int) -> None:
    """Forty to a race."""
    random = np.random.default_rng(0)
    leads = random.normal(0, 12, races := polls // 40)
    lines = ["poll_id,race,pollster,end_date,sample_size,population,candidate,party,pct"]
    for poll in range(polls):
        race, day = poll % races, date(2030, 11, 1) - timedelta(int(random.integers(120)))
        about = f"{poll},race-{race},Firm {random.integers(5 + races)},{day},800,{random.choice(['lv', 'rv'])}"
        half = (leads[race] + random.normal(0, 4)) / 2
        lines += [f"{about},Amber {race},amber,{46 + half:.1f}", f"{about},Teal {race},teal,{46 - half:.1f}"]
    path.write_text("\n".join([*lines, ""]))


def write_snapshots(path: Path, count: int) -> None:
    leads = 70_000 + np.random.default_rng(0).normal(-50_000 / count, 5000 / count**0.5, count).cumsum()
    start = datetime(2030, 11, 5, tzinfo=UTC)
    lines = [
        f"{(start + timedelta(minutes=row)).isoformat()},{lead:.0f},{500_000 - 400_000 * row // count}"
        for row, lead in enumerate(leads)
    ]
    path.write_text("\n".join(["time,lead,votes_remaining", *lines, ""]))
