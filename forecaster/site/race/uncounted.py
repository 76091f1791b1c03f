"""Where a race's uncounted votes are, and what the trailing candidate needs from them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecaster.desk.figures import lead_words, mode_name, rounded
from forecaster.desk.standing import Standing
from forecaster.election.arrays import Floats, Ints
from forecaster.election.detail import UnitForecasts
from forecaster.election.forecast import CandidateForecast

_MOST_PLACES = 12


class Pile(NamedTuple):
    """Some of a race's units and modes, taken together."""

    name: str
    mode: str
    remaining: int
    counted_lead: str
    likely_lead: str  # among its uncounted votes
    is_rest: bool


class Need(NamedTuple):
    who: CandidateForecast
    share: float  # per cent of the uncounted votes; over 100 is out of reach
    aim: str


@dataclass(frozen=True, slots=True)
class Uncounted:
    modes: list[Pile]
    places: list[Pile]  # the largest, then one for all the rest


def uncounted(standing: Standing, units: UnitForecasts) -> Uncounted | None:
    """None where there is nothing to break down."""
    open_rows = units.remaining >= 1
    if standing.complete or len(units.id) < 2 or not open_rows.any():
        return None
    modes, sums = sorted(set(units.mode.tolist())), _sums(standing, units)
    by_mode = [
        _pile(standing, ((units.mode == mode) @ sums).tolist(), mode_name(mode) or "Not split by mode")
        for mode in modes
    ]
    by_mode = sorted((pile for pile in by_mode if pile.remaining), key=lambda pile: -pile.remaining)
    places = _places(standing, units, sums, np.flatnonzero(open_rows)) if any(units.id) else []
    return Uncounted(by_mode if len(modes) > 1 else [], places)


def need(standing: Standing) -> Need | None:
    """Of a measure; or of the candidate behind in the count whose chance is best."""
    if not standing.counted or standing.complete:
        return None
    if yes := standing.measure:
        left = max(standing.forecast.remaining, 1)
        needed = ((standing.race.share_to_clear or 0) * (standing.counted + left) - 100 * yes.votes) / left
        return Need(yes, needed, "pass") if needed > 0 else None
    behind = standing.rival if standing.leader is standing.favourite else standing.favourite
    if not standing.gap or behind.needed_share is None:
        return None
    return Need(behind, behind.needed_share, f"catch {standing.leader.candidate}")


def _places(standing: Standing, units: UnitForecasts, sums: Floats, rows: Ints) -> list[Pile]:
    largest = rows[np.argsort(-units.remaining[rows], kind="stable")]
    shown = largest if len(largest) <= _MOST_PLACES + 1 else largest[:_MOST_PLACES]
    piles = [
        _pile(standing, own, units.name[row] or units.id[row] or "Not placed", mode_name(units.mode[row]))
        for row, own in zip(shown.tolist(), sums[shown].tolist(), strict=True)
    ]
    if len(rest := largest[len(shown) :]):
        piles.append(_pile(standing, sums[rest].sum(axis=0).tolist(), f"{len(rest):,} smaller ones", is_rest=True))
    return piles


def _sums(standing: Standing, units: UnitForecasts) -> Floats:
    """(rows, 4): the votes counted, the favourite's net gain in them, the votes left, and the likely gain in those."""
    ours, theirs = standing.columns
    votes, left, shares = units.votes, units.remaining, units.rest_shares
    likely_gain = left * (shares[:, ours] - shares[:, theirs]) / 100
    return np.array([votes.sum(axis=1), votes[:, ours] - votes[:, theirs], left, likely_gain]).T


def _pile(standing: Standing, sums: list[float], name: str, mode: str = "", is_rest: bool = False) -> Pile:
    counted, gain, left, likely_gain = sums
    names = standing.favourite.candidate, standing.rival.candidate
    lead = lead_words(*names, 100 * gain / counted) if counted else "No votes yet"
    # A unit's split is not known to a tenth of a point.
    likely = lead_words(*names, round(100 * likely_gain / max(left, 1))).removesuffix(".0")
    return Pile(name, mode, rounded(left), lead, likely, is_rest)
