"""Marks what was published against how each race ended. Leads are those of whoever came first, in points."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from forecaster.election.alert import Alert, AlertKind
from forecaster.election.arrays import Bools, Floats
from forecaster.election.decision import EDITORS
from forecaster.election.history import RaceHistory
from forecaster.election.race import LineKind, Race, is_candidate, line_kind

# Parts of the final vote. A forecast made from all but the last scraps would only flatter the marks.
_EDGES = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)


class Projection(NamedTuple):
    candidate: str
    time: datetime
    counted: float  # of the final vote
    retracted: datetime | None
    right: bool


class EditorsCall(NamedTuple):
    candidate: str
    time: datetime
    withdrawn: datetime | None
    right: bool  # the candidate ended within the race's places


class Stage(NamedTuple):
    name: str
    races: int
    within50: int
    within90: int
    favourite_right: int
    miss: float  # the median, in points
    count_miss: float  # of the counted lead taken as a forecast; NaN before any votes


@dataclass(frozen=True, eq=False)
class Marked:
    """One race's forecasts, a row a moment, beside its result."""

    race: Race
    first: str
    second: str
    lead: float
    is_final: bool  # or only the last count
    history: RaceHistory
    counted: Floats  # of the final vote
    projections: tuple[Projection, ...]
    calls: tuple[EditorsCall, ...]

    def track(self, figure: str) -> Floats:
        return self.history[figure][:, self.history.names.index(self.first)]

    @property
    def counted_lead(self) -> Floats:
        votes = self.history["votes"]
        rivals = [name != self.first and is_candidate(name) for name in self.history.names]
        lead: Floats = 100 * (self.track("votes") - votes[:, rivals].max(axis=1)) / votes.sum(axis=1).clip(min=1)
        return lead

    def holds(self, level: int) -> Bools:
        return (self.track(f"lead_lo{level}") <= self.lead) & (self.lead <= self.track(f"lead_hi{level}"))

    @property
    def is_troubled(self) -> bool:
        return any(each.retracted or not each.right for each in self.projections)


def marked(
    race: Race, votes: Mapping[str, int], is_final: bool, history: RaceHistory, alerts: Sequence[Alert]
) -> Marked:
    """Sets a race's history and alerts against its result, whose `votes` are under the history's names."""
    first, second, *_ = sorted(
        (name for name in votes if line_kind(name) is not LineKind.CANNOT_WIN), key=lambda name: -votes[name]
    )
    total, gap = sum(votes.values()), votes[first] - votes[second]
    history = history.moments(np.flatnonzero(np.isfinite(history["lead"][:, history.names.index(first)])).tolist())
    counted = history["votes"].sum(axis=1) / total
    words = [alert for alert in alerts if alert.kind in (AlertKind.PROJECTION, AlertKind.RETRACTION)]
    projections = tuple(
        Projection(
            alert.candidate,
            alert.time,
            min(float(np.interp(alert.time.timestamp(), history.times, counted)), 1.0),
            following.time if following else None,
            alert.candidate == first and gap > 0,
        )
        for alert, following in zip(words, [*words[1:], None], strict=False)
        if alert.kind is AlertKind.PROJECTION
    )
    calls = tuple(_calls(race, votes, alerts))
    return Marked(race, first, second, 100 * gap / total, is_final, history, counted, projections, calls)


def _calls(race: Race, votes: Mapping[str, int], alerts: Sequence[Alert]) -> Iterator[EditorsCall]:
    own = [alert for alert in alerts if alert.mark == EDITORS]
    for at, call in enumerate(own):
        if call.kind is AlertKind.CALL:
            withdrawn = next((later.time for later in own[at + 1 :] if later.candidate == call.candidate), None)
            level_or_ahead = sum(
                count >= votes.get(call.candidate, 0)
                for name, count in votes.items()
                if line_kind(name) is not LineKind.CANNOT_WIN
            )
            yield EditorsCall(call.candidate, call.time, withdrawn, level_or_ahead <= race.places)


def stages(races: Sequence[Marked]) -> list[Stage]:
    """Scores each stage of the count. A race gives its last forecast before any votes, and its first in each stage."""
    rows = {"Before any votes": [np.flatnonzero(~np.maximum.accumulate(race.counted > 0))[-1:] for race in races]}
    for low, high in pairwise(_EDGES):
        name = f"{low:.0%} to {high:.0%} counted" if low else f"Under {high:.0%} counted"
        rows[name] = [np.flatnonzero((race.counted > low) & (race.counted <= high))[:1] for race in races]
    picks = {
        name: [(race, int(at[0])) for race, at in zip(races, found, strict=True) if len(at)]
        for name, found in rows.items()
    }
    return [_stage(name, moments) for name, moments in picks.items() if moments]


def _stage(name: str, moments: list[tuple[Marked, int]]) -> Stage:
    count_misses = [abs(race.counted_lead[at] - race.lead) for race, at in moments if race.counted[at]]
    return Stage(
        name,
        len(moments),
        sum(bool(race.holds(50)[at]) for race, at in moments),
        sum(bool(race.holds(90)[at]) for race, at in moments),
        sum(_favours_first(race, at) for race, at in moments),
        float(np.median([abs(race.track("lead")[at] - race.lead) for race, at in moments])),
        float(np.median(count_misses)) if count_misses else np.nan,
    )


def _favours_first(race: Marked, at: int) -> bool:
    """Whether a forecast favoured whoever came first. One that tells nobody apart favours nobody."""
    return int((race.history["win_probability"][at] >= race.track("win_probability")[at] - 1e-9).sum()) == 1
