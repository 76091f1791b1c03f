"""Nights as a feed would give them: a whole counts file at each update."""

import csv
import gzip
import io
import re
import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from forecaster.inputs.night import read_reports
from forecaster.recordings.simulation import Scenario, write_simulated_night

GENERAL_ELECTION = Scenario(offices=3, states=50, districts=350, counties=3100, modes=4, seed=7)
STATE_ELECTION = Scenario(offices=3, districts=5, counties=160, modes=4, seed=9)

_KEYS = ("race", "unit", "mode", "candidate", "party")


def write_config(folder: Path, night: Path, *urls: str) -> Path:
    """With the night's inputs. Closing times are left out, so that the counts are no rehearsal at any date."""
    shutil.copytree(night, folder / "data", ignore=shutil.ignore_patterns("counts.*", "final.*"))
    races = folder / "data" / "races.csv"
    races.write_text(re.sub(r"\d{4}-\d\d-\d\dT[\d:]+Z", "", races.read_text()))
    polls = folder / "data" / "polls.csv"
    if polls.exists():
        polls.write_text(polls.read_text().replace("2030-", "2020-"))
    config = folder / "election.toml"
    feeds = (
        f'[[feeds]]\nname = "{name}"\nformat = "counts-csv"\nurl = "{url}"\nevery = 0.05\ntimeout = 3600\n'
        for name, url in zip(("feed", "backup"), urls, strict=False)
    )
    config.write_text(f'[election]\nname = "Benchmark"\ndata = "data"\n{"".join(feeds)}')
    return config


def recorded_replies(night: Path, moments: int) -> Iterator[bytes]:
    """The recording's latest rows at this many moments, spread evenly over the updates that add votes."""
    with gzip.open(night / "counts.csv.gz", "rt", newline="") as file:
        header, *rows = csv.reader(file)
    rows.sort(key=lambda row: row[0])
    times, most, votes = [], {}, header.index("votes")
    for row in rows:
        if int(row[votes]) > most.get(key := tuple(row[1:5]), 0):
            most[key] = int(row[votes])
            times += [row[0]] * (row[0] not in times[-1:])
    due, latest = [times[at] for at in np.linspace(0, len(times) - 1, moments).astype(int)], {}
    rows.reverse()
    for time in due:
        while rows and rows[-1][0] <= time:
            row = rows.pop()
            latest[tuple(row[1:5])] = row[1:]
        yield _table([header[1:], *latest.values()]).encode()


class SimulatedCount:
    """At each update, a tenth of the units add a batch in every mode."""

    def __init__(self, night: Path, scenario: Scenario, updates: int) -> None:
        """Writes the night's inputs. About 95% of its votes are in after `updates`."""
        write_simulated_night(night, replace(scenario, updates=1))
        *_, final = read_reports(night)
        self._final = counts = final.counts
        keys = zip(*(getattr(counts, name) for name in _KEYS), counts.expected_votes.astype(int), strict=True)
        self._starts = _table(keys).splitlines()
        self._unit = np.unique(counts.race + "/" + counts.unit, return_inverse=True)[1]
        self._votes = np.zeros_like(counts.votes)
        self._batch = min(1, 30 / updates)  # of what is left
        self._random = np.random.default_rng(scenario.seed)
        self.units, self.rows = self._unit.max() + 1, len(counts)
        self.races = len(set(counts.race))

    def advance(self) -> None:
        moving = (self._random.permutation(self.units) < self.units / 10)[self._unit]
        self._votes[moving] += self._random.binomial((self._final.votes - self._votes)[moving], self._batch)

    def reply(self, slip: bool = False) -> bytes:
        """A slip gives the governor's race an impossible count in its first county."""
        votes = self._votes.copy()
        votes[np.argmax(self._final.race == "governor")] += slip * 10**8
        lines = map("{},{}\n".format, self._starts, votes.tolist())
        return "".join([",".join([*_KEYS, "expected_votes", "votes\n"]), *lines]).encode()


def _table(rows) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
