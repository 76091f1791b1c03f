"""A race's count added up by place, for its table and its maps."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from forecaster.desk.figures import lead_words, rounded
from forecaster.desk.standing import Standing
from forecaster.election.arrays import Floats, Ints, Texts
from forecaster.election.detail import UnitForecasts

MOST_ROWS = 300  # the state with the most counties has 254


class Row(NamedTuple):
    """Signed leads are the favourite's, and are there to sort by."""

    name: str
    leader: str
    counted_lead: str
    signed_lead: float
    counted: int
    remaining: int
    likely_lead: str
    signed_likely: int


@dataclass(frozen=True, slots=True, eq=False)
class Places:
    """A row a place, and a column a candidate."""

    id: Texts
    name: Texts
    votes: Floats
    rest: Floats  # the votes that each should yet get

    @classmethod
    def of(cls, units: UnitForecasts, by_group: bool = False) -> Self:
        """With every mode of a place taken together."""
        cells = cls(units.id, units.name, units.votes.astype(float), units.remaining[:, None] * units.rest_shares / 100)
        ids, names = (units.group, units.group) if by_group and units.group is not None else (units.id, units.name)
        index: dict[str, int] = {}
        rows = np.array([index.setdefault(key, len(index)) for key in ids.tolist()])
        first = np.unique(rows, return_index=True)[1]
        return cells.summed(rows, ids[first], names[first])

    def summed(self, into: Ints, ids: Texts, names: Texts) -> Self:
        """A place whose row in `into` is negative is left out."""
        votes, rest = (
            np.column_stack([np.bincount(into + 1, column, len(ids) + 1)[1:] for column in table.T]).astype(float)
            for table in (self.votes, self.rest)
        )
        return type(self)(ids, names, votes, rest)

    def leaders(self, standing: Standing) -> tuple[Ints, Floats]:
        """Each place's leading candidate, and their counted lead over the next in points."""
        votes = self.votes[:, : len(standing.contenders)]
        second, first = np.sort(votes, axis=1)[:, -2:].T
        return votes.argmax(axis=1), 100 * (first - second) / self.votes.sum(axis=1).clip(min=1)

    def likely_leads(self, standing: Standing) -> Floats:
        """The favourite's, among each place's uncounted votes."""
        ours, theirs = standing.columns
        return np.asarray(100 * (self.rest[:, ours] - self.rest[:, theirs]) / self.rest.sum(axis=1).clip(min=1e-9))

    def rows(self, standing: Standing, chosen: Ints) -> list[Row]:
        pair = standing.favourite.candidate, standing.rival.candidate
        remaining = self.rest.sum(axis=1) * (not standing.complete)
        columns = self.name, *self.leaders(standing), self.votes.sum(axis=1), remaining, self.likely_leads(standing)
        rows = []
        for name, column, lead, counted, left, likely in zip(*(each[chosen].tolist() for each in columns), strict=True):
            leader = standing.contenders[column].candidate if lead else ""
            rows.append(
                Row(
                    name or "Not placed",
                    leader,
                    lead_words(leader, "", lead) if counted else "No votes yet",
                    round(-lead if column else lead, 1),
                    round(counted),
                    rounded(left),
                    lead_words(*pair, round(likely)).removesuffix(".0") if left >= 1 else "–",
                    round(likely) if left >= 1 else 0,
                )
            )
        return rows


class UnitTable(NamedTuple):
    rows: list[Row]  # largest first
    places: int  # how many there are, listed or not
    grouped: bool


def unit_table(standing: Standing, units: UnitForecasts, places: Places) -> UnitTable | None:
    """Too many units are added up by their groups if they have any; of what is still too many, the largest are kept."""
    if len(places.id) < 2:
        return None
    grouped = len(places.id) > MOST_ROWS and units.group is not None and len(set(units.group.tolist()) - {""}) > 1
    shown = Places.of(units, by_group=True) if grouped else places
    largest = np.argsort(-(shown.votes + shown.rest).sum(axis=1).round(), kind="stable")[:MOST_ROWS]
    return UnitTable(shown.rows(standing, largest), len(shown.id), grouped)
