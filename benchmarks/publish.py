"""Times the publishing of recorded nights late in each count, and weighs their pages.

Every race with units gets a map, of simulated shapes with 65 points each.
Usage: python benchmarks/publish.py
"""

import gzip
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from math import isqrt
from pathlib import Path

import shapely
from recorded import SHARED

from forecaster.desk.alerts.alert_desk import AlertDesk
from forecaster.election.group import Group
from forecaster.election.look import Atlas, Look
from forecaster.inputs.night import read_election, read_reports
from forecaster.service.chronicle import Chronicle
from forecaster.service.engine import Engine
from forecaster.site.pages import Night, Pages
from forecaster.site.publisher import Publisher

NIGHTS = (
    *("us-2020-ga-president", "us-2021-ga-senate-runoff-modes", "cz-2018-president-r2"),
    *("us-2020-president-states", "us-2022-house"),
)
COLUMNS = ("night", "races", "first", "next report", "unchanged", "one race page", "race, kB", "board, kB")
LATE = 0.9  # of the reports
REFITS = 150  # enough to fill a race's history
REPEATS = 5


def milliseconds(job: Callable[[], object]) -> float:
    start = time.process_time()
    job()
    return 1000 * (time.process_time() - start)


def simulated_atlas(race: str, units: list[str]) -> Atlas:
    across = isqrt(len(units)) + 1
    middles = (shapely.Point(n % across / across, n // across / across) for n in range(len(units)))
    return Atlas(
        Group("", (race,)), dict(zip(units, shapely.buffer(list(middles), 0.5 / across, quad_segs=16), strict=True))
    )


class Replay:
    def __init__(self, folder: Path) -> None:
        self.engine, self.reports = Engine(read_election(folder)), list(read_reports(folder))
        self.chronicle, self.desk, self.alerts, self.taken = Chronicle({}), AlertDesk([]), [], 0

    def refit(self, reports: int) -> Night:
        """After so many reports in all."""
        for report in self.reports[self.taken : reports]:
            self.engine.take(report)
        now, self.taken = self.reports[reports - 1].time + timedelta(microseconds=reports == self.taken), reports
        forecast = self.engine.forecast(now)
        self.chronicle.record(forecast, self.engine.fit)
        self.alerts += [alert for alert in self.desk.review(forecast, [], now) if alert.text]
        return Night(forecast, self.engine.details(), self.alerts, [], self.chronicle.histories)


def publish(publisher: Publisher, night: Night) -> float:
    return milliseconds(partial(publisher.publish, night.forecast, night.details, night.alerts, [], night.histories))


def slowest_race_page(night: Night, replay: Replay, look: Look) -> float:
    """With the model's work on its details, but for what all the races of a refit share."""
    files = Pages("", "", look).files(replace(night, details=replay.engine.details()))
    pages = [file for file in files if file.name.startswith("race-")]
    return max(min(milliseconds(page.draw) for _ in range(3)) for page in pages)


def measure(folder: Path, site: Path) -> list[float]:
    replay = Replay(folder)
    late = min(int(len(replay.reports) * LATE), len(replay.reports) - REPEATS)
    for reports in sorted({max(late * step // REFITS, 1) for step in range(1, REFITS + 1)}):
        night = replay.refit(reports)
    units = {race: sorted(set(detail.units.id) - {""}) for race, detail in night.details.items()}
    look = Look(atlases=[simulated_atlas(race, own) for race, own in units.items() if own])
    publish(Publisher(site / "warm", folder.name), night)  # loads the templates
    publisher = Publisher(site, folder.name, look=look)
    first = publish(publisher, replay.refit(late))
    changed, unchanged = [], []
    for reports in range(late + 1, late + REPEATS + 1):
        night = replay.refit(reports)
        changed.append(publish(publisher, night))
        unchanged.append(publish(publisher, night := replay.refit(reports)))
    sizes = [
        max(len(gzip.compress(page.read_bytes())) for page in site.glob(pattern)) / 1000
        for pattern in ("race-*.html", "index.html")
    ]
    medians = [sorted(times)[REPEATS // 2] for times in (changed, unchanged)]
    return [len(night.forecast.races), first, *medians, slowest_race_page(night, replay, look), *sizes]


if __name__ == "__main__":
    print("| " + " | ".join(COLUMNS) + " |\n" + "| --- " * len(COLUMNS) + "|")
    for name in NIGHTS:
        with tempfile.TemporaryDirectory() as scratch:
            figures = measure(SHARED / "nights" / name, Path(scratch))
        print(f"| `{name}` | " + " | ".join(f"{figure:.0f}" for figure in figures) + " |", flush=True)
