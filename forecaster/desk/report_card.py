"""Marks what was published against how each race ended. Leads are those of whoever came first, in points."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from forecaster.desk.figures import party_name, points
from forecaster.desk.wording import claim_words, outcome_words
from forecaster.election.alert import TAKEN_BACK, Alert, AlertKind
from forecaster.election.arrays import Bools, Floats
from forecaster.election.forecast import ChamberForecast
from forecaster.election.history import RaceHistory
from forecaster.election.outcome import Claim, Fate, Outcome, outcome_of
from forecaster.election.race import Call, Race, Rule, Stake, can_win

# Parts of the final vote. A forecast made from all but the last scraps would only flatter the marks.
_EDGES = (0, 0.1, 0.25, 0.5, 0.75, 0.9, 0.99)


class Said(NamedTuple):
    """A projection or a call that readers were told of."""

    subject: str  # the race's or the chamber's name
    by: str  # empty for the model
    candidate: str
    words: str  # that follow "projected that"; empty where the candidate's name says it all
    time: datetime
    withdrawn: datetime | None
    right: bool | None  # None where the result cannot tell
    result: str
    is_final: bool
    counted: float = np.nan  # of the final vote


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
    outcome: Outcome
    result: str  # in a few words
    projections: tuple[Said, ...]
    calls: tuple[Said, ...]

    def track(self, figure: str) -> Floats:
        return self.history[figure][:, self.history.names.index(self.first)]

    @property
    def counted_lead(self) -> Floats:
        votes = self.history["votes"]
        rivals = [name != self.first and can_win(name) for name in self.history.names]
        lead: Floats = 100 * (self.track("votes") - votes[:, rivals].max(axis=1)) / votes.sum(axis=1).clip(min=1)
        return lead

    def holds(self, level: int) -> Bools:
        return (self.track(f"lead_lo{level}") <= self.lead) & (self.lead <= self.track(f"lead_hi{level}"))

    @property
    def is_troubled(self) -> bool:
        return any(each.withdrawn or each.right is False for each in self.projections)


def marked(
    race: Race, votes: Mapping[str, int], is_final: bool, history: RaceHistory, alerts: Sequence[Alert]
) -> Marked:
    """Sets a race's history and alerts against its result, whose `votes` are under the history's names."""
    first, second, *_ = sorted((name for name in votes if can_win(name)), key=lambda name: -votes[name])
    total, gap = sum(votes.values()), votes[first] - votes[second]
    history = history.moments(np.flatnonzero(np.isfinite(history["lead"][:, history.names.index(first)])).tolist())
    counted = history["votes"].sum(axis=1) / total
    outcome, lead = outcome_of(race, votes), 100 * gap / total
    result = outcome_words(race, outcome)
    if race.stake is Stake.FIRST and gap and outcome.elected:
        result = f"{first} by {points(lead)} points"
    elif race.answers:
        result += f" with {100 * votes.get(race.answers[0], 0) / total:.2f}%"

    def said(alert: Alert, by: str, words: str, withdrawn: datetime | None, right: bool | None) -> Said:
        so_far = min(float(np.interp(alert.time.timestamp(), history.times, counted)), 1.0)
        return Said(race.name, by, alert.candidate, words, alert.time, withdrawn, right, result, is_final, so_far)

    projections = tuple(
        said(
            alert,
            "",
            "" if alert.claim.fate is Fate.FIRST else claim_words(race, alert.claim),
            end,
            _is_right(race, outcome, alert.claim),
        )
        for kinds in ((AlertKind.PROJECTION, AlertKind.RETRACTION), (AlertKind.THRESHOLD,))
        for alert, end in _made(alerts, *kinds)
    )
    calls = tuple(
        said(
            alert,
            alert.call.by,
            "to advance" if alert.call.advances else "",
            end,
            _bears_out(race, votes, outcome, alert.call),
        )
        for alert, end in _made(alerts, AlertKind.CALL, AlertKind.CALL_WITHDRAWN)
    )
    return Marked(race, first, second, lead, is_final, history, counted, outcome, result, projections, calls)


def _made(
    alerts: Sequence[Alert], kind: AlertKind, undoing: AlertKind | None = None
) -> Iterator[tuple[Alert, datetime | None]]:
    """Each alert of a kind, and when it was taken back, if it was."""
    own = [alert for alert in alerts if alert.kind in (kind, undoing) and alert.text]
    for at, alert in enumerate(own):
        if alert.kind is kind and alert.mark != TAKEN_BACK:
            same = (
                each
                for each in own[at + 1 :]
                if each.candidate == alert.candidate and (kind is not AlertKind.CALL or each.mark == alert.mark)
            )
            following = next(same, None)
            yield (
                alert,
                following.time if following and (following.kind is undoing or following.mark == TAKEN_BACK) else None,
            )


def _is_right(race: Race, outcome: Outcome, claim: Claim) -> bool | None:
    """A claim that only another rule could bear out is not marked."""
    is_moot = claim.fate is Fate.ADVANCES and race.rule not in (Rule.TOP_TWO, Rule.MAJORITY)
    return None if is_moot else outcome.bears_out(claim)


def _bears_out(race: Race, votes: Mapping[str, int], outcome: Outcome, call: Call) -> bool | None:
    """A county's slice says nothing of a call in the whole race, and with no rule only the first two can go on."""
    if race.slice_of or race.stake is Stake.LISTS:
        return None
    if call.advances and race.stake is not Stake.MAJORITY:
        outcome = outcome_of(replace(race, rule=Rule.TOP_TWO, threshold=None), votes)
    advances = call.advances or (race.rule is Rule.TOP_TWO and not race.answers)
    return outcome.bears_out(Claim(Fate.ADVANCES if advances else Fate.ELECTED, call.candidate))


def marked_majorities(
    chamber: ChamberForecast, seats: Counter[str], is_final: bool, alerts: Sequence[Alert]
) -> Iterator[Said]:
    """Marks a chamber's projected majorities. `seats` are those of the races that have a result, by party."""
    seats = seats + Counter({total.key: total.not_up for total in chamber.parties})
    needed, unknown = chamber.size // 2 + 1, chamber.size - seats.total()
    for alert, end in _made(alerts, AlertKind.MAJORITY, AlertKind.MAJORITY_IN_DOUBT):
        own = sum(seats[total.key] for total in chamber.parties if total.party == alert.candidate)
        party, right = party_name(alert.candidate), own >= needed or (None if own + unknown >= needed else False)
        result = f"{party} has {own}, and {needed} make a majority"
        yield Said(
            chamber.name, "", alert.candidate, f"{party} will have a majority", alert.time, end, right, result, is_final
        )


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
