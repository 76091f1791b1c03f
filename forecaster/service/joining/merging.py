"""Joins the votes of a candidate whom one feed spells in several ways, once the config has given them one name."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from forecaster.election.report import UNREADABLE
from forecaster.service.joining.plan import Route
from forecaster.store.counts import Change


class _Figure(NamedTuple):
    votes: int
    is_test: bool
    is_unreadable: bool


class Merger:
    def __init__(self) -> None:
        # By feed and its race; by unit, mode and present name; and by the feed's spelling.
        self._figures: defaultdict[tuple[str, str], dict[tuple[str, str, str], dict[str, _Figure]]] = defaultdict(dict)

    def forget(self, races: Iterable[tuple[str, str]]) -> None:
        for race in races:
            self._figures.pop(race, None)

    def merged(self, change: Change, routes: Mapping[str, Route | None]) -> Change:
        """One row stands for all of a candidate's spellings in a cell."""
        names = {
            (race, own): name
            for race, route in routes.items()
            if route and route.is_shared and (merged := route.merged)
            for own, name in route.candidates.items()
            if name in merged
        }
        if not names:
            return change
        counts, rows_of = change.counts, defaultdict(list)
        for row, (race, own) in enumerate(zip(counts.race.tolist(), counts.candidate.tolist(), strict=True)):
            if (race, own) in names:
                rows_of[race, (counts.unit[row], counts.mode[row], names[race, own])].append(row)
        adding = {race for race, route in routes.items() if route and route.adds_spellings}
        votes, status, kept = counts.votes.copy(), counts.status.copy(), np.ones(len(counts), bool)
        for (race, cell), rows in rows_of.items():
            figures = self._figures[change.feed, race].setdefault(cell, {})
            for row in rows:
                figures[counts.candidate[row]] = _Figure(votes.item(row), counts.test[row], status[row] == UNREADABLE)
            row = max(rows, key=votes.item)  # not one that was withdrawn, which says nothing of its place's progress
            kept[rows], kept[row] = False, True
            parts = [figure for figure in figures.values() if figure.is_test == counts.test[row]]
            votes[row] = (sum if race in adding else max)(part.votes for part in parts)
            if any(part.is_unreadable for part in parts):
                votes[row], status[row] = 0, UNREADABLE
        return replace(change, counts=replace(counts, votes=votes, status=status)[kept], lines=change.lines[kept])
