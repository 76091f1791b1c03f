"""Where a race's uncounted votes are, and what the trailing candidate needs from them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from forecaster.desk.figures import points, rounded
from forecaster.desk.standing import Standing
from forecaster.election.arrays import Bools, Ints
from forecaster.election.detail import UnitForecasts
from forecaster.election.forecast import CandidateForecast
from forecaster.site.race.lead_chart import pair_columns

_MOST_PLACES = 12


class Pile(NamedTuple):
    """Some of a race's units and modes, taken together."""

    name: str
    mode: str
    remaining: int
    counted_lead: str
    likely_lead: str  # among its uncounted votes
    is_rest: bool = False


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
    modes = sorted(set(units.mode.tolist()))
    by_mode = [_pile(standing, units, units.mode == mode, mode_name(mode) or "Not split by mode") for mode in modes]
    by_mode = sorted((pile for pile in by_mode if pile.remaining), key=lambda pile: -pile.remaining)
    places = _places(standing, units, np.flatnonzero(open_rows)) if any(units.id) else []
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


def mode_name(mode: str) -> str:
    return mode.replace("_", " ").capitalize()


def lead_words(candidate: str, rival: str, lead: float) -> str:
    """A lead as "Name +2.1", for whichever of the two has it."""
    return f"{candidate if lead > 0 else rival} +{points(lead)}" if abs(lead) >= 0.005 else "Even"


def _places(standing: Standing, units: UnitForecasts, rows: Ints) -> list[Pile]:
    largest = rows[np.argsort(-units.remaining[rows], kind="stable")]
    shown = largest if len(largest) <= _MOST_PLACES + 1 else largest[:_MOST_PLACES]
    piles = [
        _pile(standing, units, [row], units.name[row] or units.id[row] or "Not placed", mode_name(units.mode[row]))
        for row in shown.tolist()
    ]
    rest = largest[len(shown) :]
    if len(rest):
        piles.append(_pile(standing, units, rest, f"{len(rest):,} smaller ones")._replace(is_rest=True))
    return piles


def _pile(standing: Standing, units: UnitForecasts, rows: Ints | Bools | list[int], name: str, mode: str = "") -> Pile:
    ours, theirs = pair_columns(standing)
    names = standing.favourite.candidate, standing.rival.candidate
    votes, remaining = units.votes[rows].sum(axis=0).tolist(), units.remaining[rows]
    rest, left = (remaining @ units.rest_shares[rows]).tolist(), float(remaining.sum())
    counted = lead_words(*names, 100 * (votes[ours] - votes[theirs]) / sum(votes)) if any(votes) else "No votes yet"
    # A unit's split is not known to a tenth of a point.
    likely = lead_words(*names, round((rest[ours] - rest[theirs]) / max(left, 1))).removesuffix(".0")
    return Pile(name, mode, rounded(left), counted, likely)
