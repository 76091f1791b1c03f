"""The screened count at one moment: all that the model sees of the feeds."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.screening import limits
from forecaster.screening.cells import BLANK
from forecaster.screening.layout import Layout
from forecaster.screening.ledger import Ledger
from forecaster.screening.sections import Sections
from forecaster.screening.series import Series
from forecaster.screening.signs import Signs
from forecaster.screening.statements import Stated, Statement
from forecaster.screening.verdicts import Doubt
from forecaster.screening.votes import Votes


@dataclass(frozen=True, eq=False)
class Tally:
    sections: Sections
    votes: list[Votes]  # by section
    series: list[Series]  # by section; only a fit needs them
    time: float  # of the night's last new count, or of the last whole hour if that is later
    cell_signs: Signs
    unit_signs: Signs  # from all-modes rows
    race_signs: Signs  # from race-wide rows
    hours_counting: Floats  # (races,): since the polls closed, or else since the first votes
    hours_with_votes: Floats  # (races,): since the first votes; infinite where those were of an old count
    night_ends: Floats  # (races,): when election night does, and the canvass begins
    first_night: Floats  # (races,): the votes counted by then; NaN until a later count
    stated: Stated
    doubts: dict[str, dict[int, Doubt]]  # by race and row of the ledger, whether held or only flagged

    @classmethod
    def of(
        cls,
        ledger: Ledger,
        sections: Sections,
        time: float,
        started: Floats,
        begun: Floats,
        statements: list[Statement],
    ) -> Self:
        cells, layout = ledger.cells, sections.night
        votes = [Votes.of(ledger, section.layout) for section in sections.each]
        race_signs = Signs.of(cells, np.array([cells.row_of.get((race.race, "", ""), BLANK) for race in layout.places]))
        stated = Stated.of(statements, layout, sections.of_cells([own.counted for own in votes]))
        night_ends = started + limits.ELECTION_NIGHT.total_seconds()
        return cls(
            sections=sections,
            votes=votes,
            series=[Series.of(cells, part.layout, own) for part, own in zip(sections.each, votes, strict=True)],
            time=time,
            cell_signs=Signs.of(cells, np.where(layout.cell_unplaced, BLANK, layout.cell_row)),
            unit_signs=Signs.of(cells, np.where(layout.unit_unplaced, BLANK, layout.unit_row)),
            race_signs=replace(race_signs, status=np.fmax(race_signs.status, stated.status) * (stated.is_open == 0)),
            hours_counting=np.fmax(time - started, 0) / 3600,
            hours_with_votes=np.fmax(time - begun, 0) / 3600,
            night_ends=night_ends,
            first_night=_first_night(ledger, layout, night_ends),
            stated=stated,
            doubts=_doubts(ledger, votes),
        )

    @property
    def layout(self) -> Layout:
        return self.sections.night

    @cached_property
    def counted(self) -> Floats:
        """(cells,)"""
        return self.sections.of_cells([votes.counted for votes in self.votes])

    @cached_property
    def doubted(self) -> Bools:
        """(cells,)"""
        return self.sections.of_cells([votes.doubted for votes in self.votes])

    @cached_property
    def race_votes(self) -> Floats:
        """(races, candidates)"""
        pairs = zip(self.sections.each, self.votes, strict=True)
        return self.sections.of_races([section.layout.cell_races.sum(votes.present) for section, votes in pairs])

    def votes_of(self, race: int) -> Floats:
        """(its cells, its candidates)"""
        return self.sections.of_one_race([votes.present for votes in self.votes], race)

    @cached_property
    def status(self) -> Ints:
        """(races,): the place in STATUSES that the feed has given the whole race, or else every part of it."""
        layout = self.layout
        status = np.fmax(self.cell_signs.status, self.unit_signs.status[layout.cell_unit])
        status = np.where(layout.cell_unplaced, np.inf, np.fmax(status, 0))
        status = np.minimum.reduceat(status, layout.cell_races.starts)
        status = np.where(layout.may_grow | (self.stated.is_open > 0), 0, status)
        return np.asarray(np.fmax(status, self.race_signs.status), np.int64)

    def without_doubted(self) -> Self:
        """The count with doubted cells taken as not yet reported."""
        return replace(
            self,
            votes=[votes.without_doubted() for votes in self.votes],
            series=[own.without(votes.doubted) for own, votes in zip(self.series, self.votes, strict=True)],
            cell_signs=self.cell_signs.unreported(self.doubted),
            unit_signs=self.unit_signs.unreported(self.layout.cell_units.sum(self.doubted) > 0),
            race_signs=self.race_signs.unreported(self.layout.cell_races.sum(self.doubted) > 0),
        )


def _first_night(ledger: Ledger, layout: Layout, ends: Floats) -> Floats:
    votes = np.full(len(ends), np.nan)
    for race in np.flatnonzero(ends < ledger.last_change).tolist():
        if roster := ledger.rosters.get(layout.places[race].race):
            votes[race] = roster.path.counted_at(ends[race])
    return votes


def _doubts(ledger: Ledger, votes: list[Votes]) -> dict[str, dict[int, Doubt]]:
    """A total that only repeats a part's fault is left out."""
    cells, doubts = ledger.cells, {row: doubt for own in votes for row, doubt in own.odd.items()} | ledger.doubts
    echoes = {(total, doubt.fault) for row, doubt in doubts.items() for total in cells.totals_of(row)}
    by_race: dict[str, dict[int, Doubt]] = {}
    for row, doubt in doubts.items():
        if (row, doubt.fault) not in echoes:
            by_race.setdefault(cells.keys[row][0], {})[row] = doubt
    return by_race
