"""The calibrated trend to zero remaining: the live model, fed one race's snapshots."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from forecaster.election.arrays import Floats
from forecaster.election.election import Election
from forecaster.election.race import Race
from forecaster.election.report import Counts, Report
from forecaster.engine.engine import Engine
from forecaster.methods.checks import require
from forecaster.methods.snapshots import Snapshots
from forecaster.model.constants import CONSTANTS
from forecaster.model.distributions import StudentT

_RACE, _CANDIDATES = "race", ("A", "B")
_UNTIMED_GAP = 3600.0  # seconds between snapshots that have no times
_TICK = 0.001


@dataclass(frozen=True, slots=True)
class Trend:
    """Leads are in votes."""

    final_lead_mean: float
    final_lead_sd: float
    final_lead_lo50: float
    final_lead_hi50: float
    final_lead_lo90: float
    final_lead_hi90: float
    win_probability: float  # that the final lead is above zero
    lead_now: float
    votes_remaining: float
    snapshots: int
    whole_count: bool  # the counted total was given; otherwise the model saw only the votes added since the first row
    doubts: tuple[str, ...]  # what the model's screening says of the latest count


def calibrated_trend(snapshots: Snapshots) -> Trend:
    """Forecasts the final lead as the daemon would for a race with two candidates, only totals and no prior."""
    opening = snapshots.lead[0] if snapshots.counted is None else 0.0
    counted = _counted_since_opening(snapshots) if snapshots.counted is None else snapshots.counted
    require(
        counted[-1], "No votes are counted in these snapshots, so they have no trend; add rows, or a counted column."
    )
    total = counted[-1] + snapshots.remaining[-1]
    # Ending ahead means clearing the share of these votes that just cancels the opening lead.
    needed = float(50 - 50 * opening / total)
    engine = Engine(Election(races={_RACE: Race(_RACE, _RACE, threshold=needed)}))
    for report in _reports(snapshots, counted, snapshots.lead - opening):
        engine.take(report)
    result = engine.result(report.time)
    rows = result.forecast.races[_RACE].candidates
    row = next(row for row in rows if row.candidate == _CANDIDATES[0])
    points = np.array([row.lead, row.lead_lo50, row.lead_hi50, row.lead_lo90, row.lead_hi90])
    mean, lo50, hi50, lo90, hi90 = (opening + points / 100 * total).tolist()
    return Trend(
        final_lead_mean=mean,
        final_lead_sd=(hi90 - lo90) / 2 / StudentT(np.zeros(1), np.ones(1), CONSTANTS.freedom).quantile(0.95).item(),
        final_lead_lo50=lo50,
        final_lead_hi50=hi50,
        final_lead_lo90=lo90,
        final_lead_hi90=hi90,
        win_probability=row.threshold_probability or 0.0,
        lead_now=float(snapshots.lead[-1]),
        votes_remaining=float(snapshots.remaining[-1]),
        snapshots=len(snapshots),
        whole_count=snapshots.counted is not None,
        doubts=tuple(flag.reason for flag in result.checks.races[_RACE].flags),
    )


def _counted_since_opening(snapshots: Snapshots) -> Floats:
    """A change in votes remaining with none in the lead is a revised estimate, and no batch."""
    moved = np.abs(np.diff(snapshots.lead))
    batches = np.maximum(-np.diff(snapshots.remaining), moved) * (moved > 0)
    return np.append(0, batches.round().cumsum())


def _reports(snapshots: Snapshots, counted: Floats, lead: Floats) -> Iterator[Report]:
    ticks = np.arange(len(snapshots))
    times = ticks * _UNTIMED_GAP if snapshots.times is None else snapshots.times + ticks * _TICK
    trailing = (counted - lead) // 2
    for time, behind, margin, left in zip(times.tolist(), trailing, lead, snapshots.remaining, strict=True):
        votes = [behind + margin, behind]
        counts = Counts.of(race=_RACE, candidate=_CANDIDATES, votes=votes, expected_votes=sum(votes) + left)
        yield Report(datetime.fromtimestamp(time, UTC), counts)
