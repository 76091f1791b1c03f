"""Reports that are taken together, as at a restart, leave what they would have left one by one."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from forecaster.election.decision import Act, Decision
from forecaster.election.election import Election
from forecaster.election.race import Race
from forecaster.election.report import Counts, Report
from forecaster.engine.engine import Engine

CLOSE = datetime(2030, 11, 6, 1, tzinfo=UTC)
RACES, UNITS, NAMES = [f"race {number}" for number in range(6)], ["Elm", "Oak", "Ash"], ["Amber", "Teal"]


def simulated_night(seed):
    """From before the close: old copies, extra digits, falls and swaps, with pauses in which doubts run out."""
    random, time, reports, decisions = np.random.default_rng(seed), CLOSE - timedelta(hours=4), [], []
    true, pace = np.zeros((len(RACES), len(UNITS), 2), np.int64), random.dirichlet(np.ones(len(RACES)))
    for _ in range(150):
        time += timedelta(seconds=int(random.choice([1, 20, 200, 1500], p=[0.3, 0.3, 0.3, 0.1])))
        unit, parts = random.integers(len(UNITS)), []
        for race in random.choice(len(RACES), random.choice([1, 1, 1, 2]), replace=False, p=pace):
            before = true[race, unit].copy()
            true[race, unit] += random.integers(0, 400, 2)
            now = true[race, unit]
            ways = now, before // 2, now * [10, 1], now[::-1], now * 0, now // [10, 1]
            votes = ways[random.choice(len(ways), p=[0.7, 0.06, 0.06, 0.06, 0.06, 0.06])].copy()
            parts.append(Counts.of(race=RACES[race], unit=UNITS[unit], candidate=NAMES, votes=votes))
        reports.append(Report(time, Counts.joined(parts)))
        if random.random() < 0.03:
            decisions.append(Decision(time, [Act.ACCEPT, Act.REJECT][seed % 2], RACES[race], unit=UNITS[unit]))
    return reports, decisions


def new_engine(decisions):
    engine = Engine(Election(races={race: Race(race, race, CLOSE) for race in RACES}))
    engine.decide(decisions)
    return engine


@pytest.mark.parametrize("seed", range(12))
def test_reports_taken_together_give_the_same_forecast_doubts_and_totals_over_time(seed):
    reports, decisions = simulated_night(seed)
    singly, together, doubts = new_engine(decisions), new_engine(decisions), 0
    for start in range(0, len(reports), 50):
        stretch = reports[start : start + 50]
        for report in stretch:
            singly.take(report)
        together.take_all(stretch)
        ours, theirs = (engine.result(stretch[-1].time) for engine in (together, singly))
        assert (ours.forecast, ours.checks) == (theirs.forecast, theirs.checks)
        for race in theirs.details:
            path, expected = ours.details[race].path, theirs.details[race].path
            assert (path.times.tolist(), path.votes.tolist()) == (expected.times.tolist(), expected.votes.tolist())
        doubts += sum(len(check.flags) for check in theirs.checks.races.values())
    assert doubts
