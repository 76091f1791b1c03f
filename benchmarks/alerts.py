"""A recorded night's alert log, with a refit at every report, and what keeping its history and deciding it cost.

python benchmarks/alerts.py NIGHT [--log]
"""

import sys
from collections import Counter, defaultdict
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import mean
from tempfile import TemporaryDirectory
from time import process_time

from forecaster.desk.alerts.alert_desk import AlertDesk, Background
from forecaster.engine.engine import Engine
from forecaster.pipeline.forecast_history import ForecastHistory
from forecaster.recordings.backtest import read_night
from forecaster.store import published
from forecaster.store.database import Database

costs = defaultdict(list)


@contextmanager
def timed(step):
    start = process_time()
    yield
    costs[step].append(1000 * (process_time() - start))


def play(night, connection):
    election, reports = read_night(night)
    engine, forecast_history, desk = Engine(election), ForecastHistory({}), AlertDesk([])
    for report in reports:
        engine.take(report)
        forecast, _, checks, fit = engine.result(report.time)
        with timed("history"):
            added = forecast_history.record(forecast, fit)
            published.add_moments(connection, added.grown)
            published.remove_moments(connection, added.thinned)
        with timed("alerts"):
            known = Background(forecast_history.histories, checks.races, election.holdovers)
            new = desk.review(forecast, [], report.time, known)
        yield from (alert for alert in new if alert.text)


def main():
    with (
        TemporaryDirectory() as folder,
        closing(Database(Path(folder, "night.db"))) as database,
        database.writing() as connection,
    ):
        alerts = list(play(Path(sys.argv[1]), connection))
        with timed("restore"):
            kept = published.read_histories(connection).values()
    for alert in alerts if "--log" in sys.argv else ():
        print(f"{alert.time:%d %H:%M} {alert.rank.name.lower():8}{alert.text}")
    print(f"{len(alerts)} alerts; {len(alerts) - len({alert.text for alert in alerts})} repeat another's words")
    for tally in (Counter(alert.kind for alert in alerts), Counter(alert.rank.name.lower() for alert in alerts)):
        print(", ".join(f"{name} {number}" for name, number in tally.most_common()))
    size = sum(race.figures.nbytes for race in kept) / 1e6
    print(f"{sum(map(len, kept))} moments kept ({size:.1f} MB), restored in {costs.pop('restore')[0]:.0f} ms")
    for step, times in costs.items():
        fifths = (times[len(times) * n // 5 : len(times) * (n + 1) // 5] for n in range(5))
        print(f"{step}, ms an update in each fifth of {len(times)}:", *(f"{mean(part):.1f}" for part in fifths if part))


if __name__ == "__main__":
    main()
