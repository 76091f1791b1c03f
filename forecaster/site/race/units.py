"""A race by unit: its count, where its uncounted votes are, and what the trailing candidate needs from them."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from forecaster.desk.figures import lead_words, mode_name, rounded, share
from forecaster.desk.figures import votes as votes_words
from forecaster.desk.standing import Standing
from forecaster.desk.wording import last_place
from forecaster.election.arrays import Floats, Ints, Texts
from forecaster.election.forecast import CandidateForecast, UnitForecasts
from forecaster.election.race import Stake
from forecaster.phrases import joined, message, phrase, plural

MOST_ROWS = 300  # the state with the most counties has 254
_MOST_PLACES = 12
# Each within reach, and out of it.
_TO_PASS = (
    message("To pass, {name} needs about {share} of the votes left."),
    message("Even all of the votes thought to be left would not pass the measure."),
)
_TO_WIN = (
    message("To win outright, {name} needs about {share} of the votes left."),
    message("Even all of the votes thought to be left would not avoid a runoff."),
)
_TO_LEAD = (
    message("To catch {leader}, {name} needs about {share} of the votes left."),
    message("{name} is {votes} behind {leader}, which is more than the estimate of the votes left can make up."),
)
_TO_PLACE = (
    message("To catch {leader} for {place}, {name} needs about {share} of the votes left."),
    message(
        "{name} is {votes} behind {leader} for {place}, which is more than the estimate of the votes left can make up."
    ),
)
_TO_LEAD_RANKED = (
    message("To catch {leader} on first choices, {name} needs about {share} of the votes left."),
    message(
        "{name} is {votes} behind {leader} on first choices, "
        "which is more than the estimate of the votes left can make up."
    ),
)


class UnitRow(NamedTuple):
    """One unit in a race's table. Signed leads are the favourite's, and are there to sort by."""

    name: str
    leader: str
    counted_lead: str
    signed_lead: float
    counted: int
    remaining: int
    likely_lead: str
    signed_likely: int


@dataclass(frozen=True, slots=True, eq=False)
class UnitTotals:
    """A race's votes counted and to come, a row a unit and a column a candidate."""

    id: Texts
    name: Texts
    votes: Floats
    rest: Floats  # the votes that each should yet get

    @classmethod
    def of(cls, units: UnitForecasts, by_group: bool = False) -> Self:
        """Adds each unit's modes together."""
        cells = cls(units.id, units.name, units.votes.astype(float), units.remaining[:, None] * units.rest_shares / 100)
        ids, names = (units.group, units.group) if by_group and units.group is not None else (units.id, units.name)
        index: dict[str, int] = {}
        rows = np.array([index.setdefault(key, len(index)) for key in ids.tolist()])
        first = np.unique(rows, return_index=True)[1]
        return cells.summed(rows, ids[first], names[first])

    def summed(self, into: Ints, ids: Texts, names: Texts) -> Self:
        """Adds units into larger rows. One whose row in `into` is negative is left out."""
        votes, rest = (
            np.column_stack([np.bincount(into + 1, column, len(ids) + 1)[1:] for column in table.T]).astype(float)
            for table in (self.votes, self.rest)
        )
        return type(self)(ids, names, votes, rest)

    def leaders(self, standing: Standing) -> tuple[Ints, Floats]:
        """Each unit's leading candidate, and their counted lead over the next in points."""
        votes = self.votes[:, : len(standing.contenders)]
        second, first = np.sort(votes, axis=1)[:, -2:].T
        return votes.argmax(axis=1), 100 * (first - second) / self.votes.sum(axis=1).clip(min=1)

    def likely_leads(self, standing: Standing) -> Floats:
        """The favourite's likely lead among each unit's uncounted votes."""
        ours, theirs = standing.columns
        return np.asarray(100 * (self.rest[:, ours] - self.rest[:, theirs]) / self.rest.sum(axis=1).clip(min=1e-9))

    def rows(self, standing: Standing, chosen: Ints) -> list[UnitRow]:
        pair = standing.favourite.candidate, standing.rival.candidate
        remaining = self.rest.sum(axis=1) * standing.is_forecast
        columns = self.name, *self.leaders(standing), self.votes.sum(axis=1), remaining, self.likely_leads(standing)
        rows = []
        for name, column, lead, counted, left, likely in zip(*(each[chosen].tolist() for each in columns), strict=True):
            leader = standing.contenders[column].candidate if lead else ""
            rows.append(
                UnitRow(
                    name or phrase("Not placed"),
                    leader,
                    lead_words(leader, "", lead) if counted else phrase("No votes yet"),
                    round(-lead if column else lead, 1),
                    round(counted),
                    rounded(left),
                    lead_words(*pair, round(likely)) if left >= 1 else "–",
                    round(likely) if left >= 1 else 0,
                )
            )
        return rows


class UnitTable(NamedTuple):
    rows: list[UnitRow]  # largest first
    places: int  # how many there are, listed or not
    grouped: bool


def unit_table(standing: Standing, units: UnitForecasts, places: UnitTotals) -> UnitTable | None:
    """A race's table of units. Too many are added up by their groups, if any; and then the largest are kept."""
    if len(places.id) < 2:
        return None
    grouped = len(places.id) > MOST_ROWS and units.group is not None and len(set(units.group.tolist()) - {""}) > 1
    shown = UnitTotals.of(units, by_group=True) if grouped else places
    largest = np.argsort(-(shown.votes + shown.rest).sum(axis=1).round(), kind="stable")[:MOST_ROWS]
    return UnitTable(shown.rows(standing, largest), len(shown.id), grouped)


class VoteSubset(NamedTuple):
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
    sentence: str


@dataclass(frozen=True, slots=True)
class Uncounted:
    modes: list[VoteSubset]
    places: list[VoteSubset]  # the largest, then one for all the rest


def uncounted(standing: Standing, units: UnitForecasts) -> Uncounted | None:
    """The uncounted votes by mode and by unit; None where there is nothing to break down."""
    open_rows = units.remaining >= 1
    if standing.complete or len(units.id) < 2 or not open_rows.any():
        return None
    modes, sums = sorted(set(units.mode.tolist())), _sums(standing, units)
    by_mode = [
        _pile(standing, ((units.mode == mode) @ sums).tolist(), mode_name(mode) or phrase("Not split by way of voting"))
        for mode in modes
    ]
    by_mode = sorted((pile for pile in by_mode if pile.remaining), key=lambda pile: -pile.remaining)
    places = _places(standing, units, sums, np.flatnonzero(open_rows)) if any(units.id) else []
    return Uncounted(by_mode if len(modes) > 1 else [], places)


def need(standing: Standing) -> Need | None:
    """The share of the rest that clears a threshold, or that the best placed of those behind needs to catch up."""
    race = standing.race
    if not standing.counted or standing.complete:
        return None
    if row := standing.against_threshold:
        left = max(standing.forecast.remaining, 1)
        needed = ((race.share_to_clear or 0) * (standing.counted + left) - 100 * row.votes) / left
        return _need(standing, row, needed, _TO_PASS if standing.measure else _TO_WIN) if needed > 0 else None
    behind = next((row for row in (standing.favourite, standing.rival) if row.needed_share is not None), None)
    if not behind or behind.needed_share is None or (race.stake is Stake.PLACES and standing.place == 1):
        return None
    aim = _TO_PLACE if standing.place > 1 else _TO_LEAD_RANKED if race.stake is Stake.RANKED else _TO_LEAD
    return _need(standing, behind, behind.needed_share, aim)


def _need(standing: Standing, row: CandidateForecast, needed: float, aim: tuple[str, str]) -> Need:
    words = phrase(
        aim[needed > 100],
        name=row.candidate,
        leader=standing.leader.candidate,
        place=last_place(standing.race),
        share=share(needed),
        votes=votes_words(standing.leader.votes - row.votes),
    )
    if needed > 100:
        return Need(row, needed, words)
    return Need(row, needed, joined(" ", words, phrase("The forecast is about {share}.", share=share(row.rest_share))))


def _places(standing: Standing, units: UnitForecasts, sums: Floats, rows: Ints) -> list[VoteSubset]:
    largest = rows[np.argsort(-units.remaining[rows], kind="stable")]
    shown = largest if len(largest) <= _MOST_PLACES + 1 else largest[:_MOST_PLACES]
    piles = [
        _pile(standing, own, units.name[row] or units.id[row] or phrase("Not placed"), mode_name(units.mode[row]))
        for row, own in zip(shown.tolist(), sums[shown].tolist(), strict=True)
    ]
    if len(rest := largest[len(shown) :]):
        piles.append(
            _pile(
                standing,
                sums[rest].sum(axis=0).tolist(),
                plural("{count} smaller one", "{count} smaller ones", len(rest)),
                is_rest=True,
            )
        )
    return piles


def _sums(standing: Standing, units: UnitForecasts) -> Floats:
    """(rows, 4): the votes counted, the favourite's net gain in them, the votes left, and the likely gain in those."""
    ours, theirs = standing.columns
    votes, left, shares = units.votes, units.remaining, units.rest_shares
    likely_gain = left * (shares[:, ours] - shares[:, theirs]) / 100
    return np.array([votes.sum(axis=1), votes[:, ours] - votes[:, theirs], left, likely_gain]).T


def _pile(standing: Standing, sums: list[float], name: str, mode: str = "", is_rest: bool = False) -> VoteSubset:
    counted, gain, left, likely_gain = sums
    names = standing.favourite.candidate, standing.rival.candidate
    lead = lead_words(*names, 100 * gain / counted) if counted else phrase("No votes yet")
    # A unit's split is not known to a tenth of a point.
    likely = lead_words(*names, round(100 * likely_gain / max(left, 1)))
    return VoteSubset(name, mode, rounded(left), lead, likely, is_rest)
