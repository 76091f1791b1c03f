"""How many counts screening doubts on each recorded night, how many of those were true, and for how long.

An update is a new count for one race, place and mode. An episode is its unbroken time in doubt for one fault.
The doubted count was true if the feed never changed it again, or went on from it (see `was_true`).

    python benchmarks/screening.py [NIGHT...]
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from statistics import median

import numpy as np
from recorded import NIGHTS

from forecaster.engine.engine import Engine
from forecaster.recordings.backtest import read_night
from forecaster.screening.rules import Fault


@dataclass
class Episode:
    fault: Fault
    since: float
    until: float
    before: np.ndarray
    doubted: np.ndarray
    sequel: np.ndarray | None = None  # the feed's next different count
    ended: float | None = None


def episodes(night):
    election, reports = read_night(night)
    engine = Engine(election)
    screen, cells = engine.screen, engine.screen.ledger.cells
    found, current, unjudged, updates = [], {}, [], 0
    for report in reports:
        now, earlier = report.time.timestamp(), cells.reported.copy()
        engine.take(report)
        grown = [(0, new - old) for new, old in zip(cells.reported.shape, earlier.shape, strict=True)]
        updates += int((np.pad(earlier, grown) != cells.reported).any(axis=1).sum())
        tally = screen.tally({})
        doubts = {row: (doubt.fault, doubt.until) for own in tally.doubts.values() for row, doubt in own.items()}
        for row in [row for row, episode in current.items() if doubts.get(row, (None,))[0] is not episode.fault]:
            episode = current.pop(row)
            episode.ended = min(now, episode.until)
            unjudged.append((row, episode))
        for row, episode in unjudged:
            if not np.array_equal(cells.reported[row, : len(episode.doubted)], episode.doubted):
                episode.sequel = cells.reported[row].copy()
        unjudged = [(row, episode) for row, episode in unjudged if episode.sequel is None]
        for row, (fault, until) in doubts.items():
            if row not in current:
                before = (cells.votes if fault.held else cells.replaced)[row].copy()
                found.append(current.setdefault(row, Episode(fault, now, until, before, cells.reported[row].copy())))
            current[row].until = until
    for row, episode in current.items():
        episode.ended, episode.sequel = min(episode.until, now), cells.reported[row].copy()
    return found, updates


def was_true(episode):
    """After a fall the next count stayed low, after a leap it stayed high, and after a flag the leader stayed."""
    doubted, before = episode.doubted, episode.before
    if episode.sequel is None:
        return True
    sequel = episode.sequel[: len(doubted)]
    if episode.fault is Fault.OLD_COPY:
        return bool(sequel.sum() < before.sum() and abs(sequel - doubted).sum() < abs(sequel - before).sum())
    if episode.fault.held:
        return bool((sequel >= doubted / 2).all())
    return bool(sequel[doubted.argmax()] >= sequel[np.argsort(doubted)[-2]])


def main():
    print("| night | updates | fault | doubted | true | minutes, if true: median | longest |")
    print("| --- | ---: | --- | ---: | ---: | ---: | ---: |")
    for night in NIGHTS:
        if sys.argv[1:] and night.name not in sys.argv[1:]:
            continue
        found, updates = episodes(night)
        by_fault = defaultdict(list)
        for episode in found:
            by_fault[episode.fault].append(episode)
        for fault, own in by_fault.items():
            minutes = [(episode.ended - episode.since) / 60 for episode in own if was_true(episode)]
            waits = f"{median(minutes):,.0f} | {max(minutes):,.0f}" if minutes else "– | –"
            name = f"{fault.name.lower().replace('_', ' ')} ({'held' if fault.held else 'flagged'})"
            print(f"| {night.name} | {updates:,} | {name} | {len(own):,} | {len(minutes):,} | {waits} |", flush=True)
        if not found:
            print(f"| {night.name} | {updates:,} | none | 0 | 0 | – | – |", flush=True)


if __name__ == "__main__":
    main()
