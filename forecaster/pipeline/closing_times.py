"""Names the closing times that are missing, or that the count shows to be wrong. It changes no forecast."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

import numpy as np

from forecaster.desk.figures import span
from forecaster.election.election import Election
from forecaster.election.race import Race
from forecaster.election.report import UNREADABLE, Counts, Report
from forecaster.screening.limits import REHEARSAL_LEAD
from forecaster.text import count_of, first_few

_GROWING = 3  # reports of new votes, for a count to be under way
_WIDEST_ZONES = timedelta(hours=12)  # real votes may come this long before a race's last polls close
_LONG_PAST = timedelta(hours=18)  # a count may wait for the morning, but not for the next evening
_FAR_OFF = timedelta(days=60)
_MOST_NAMED = 3  # races in a sentence, and closing times


class Remarks(NamedTuple):
    wrong: list[str]
    doubtful: list[str]  # missing, or odd but possible


@dataclass(slots=True)
class _Count:
    """How one race's votes came, before any screening."""

    listed: datetime
    began: datetime | None = None
    rises: int = 0
    line: tuple[str, str, str] | None = None  # the unit, mode and candidate that last had votes
    votes: int = 0  # of that line


class ClosingTimes:
    def __init__(self) -> None:
        self._counts: dict[str, _Count] = {}

    def forget(self, races: Iterable[str]) -> None:
        for race in races:
            self._counts.pop(race, None)

    def take(self, report: Report) -> None:
        """Notes when each race's votes came. One whose votes go back to zero, as after a test, has not begun."""
        counts = report.counts
        rows = np.flatnonzero((counts.votes > 0) & ~counts.test)
        last_row = dict(zip(counts.race[rows].tolist(), rows.tolist(), strict=True))
        for race in report.races:
            count = self._counts.setdefault(race, _Count(report.time))
            if (row := last_row.get(race)) is not None:
                line, votes = (counts.unit[row], counts.mode[row], counts.candidate[row]), counts.votes.item(row)
                count.rises += line != count.line or votes > count.votes
                count.began, count.line, count.votes = count.began or report.time, line, votes
            elif count.line and _lists(counts, race, count.line):
                self._counts[race] = _Count(count.listed)

    def remarks(self, election: Election, now: datetime) -> Remarks:
        by_close: dict[datetime | None, list[Race]] = defaultdict(list)
        for race in sorted(self._counts or election.races):
            by_close[election.race(race).polls_close].append(election.race(race))
        wrong, doubtful = list[str](), list[str]()
        if unset := by_close.pop(None, []):
            doubtful.append(f"No closing time is set for {_named(unset)}, so nobody is projected; set polls_close.")
        closes = sorted(filter(None, by_close))
        for close in closes:
            counts = [self._counts[race.id] for race in by_close[close] if race.id in self._counts]
            cause, is_plain = _fault(close, closes[0], counts, now)
            if cause:
                (wrong if is_plain else doubtful).append(
                    f"The closing time of {_named(by_close[close])}, {close:%Y-%m-%d %H:%M} UTC, "
                    f"{'looks' if is_plain else 'may be'} wrong: {cause}; check polls_close."
                )
        return Remarks(wrong[:_MOST_NAMED], doubtful[:_MOST_NAMED])


def _lists(counts: Counts, race: str, line: tuple[str, str, str]) -> bool:
    own = counts[counts.race == race]
    own = own[own.status != UNREADABLE]
    return line in zip(own.unit, own.mode, own.candidate, strict=True)


def _fault(close: datetime, first_close: datetime, counts: Sequence[_Count], now: datetime) -> tuple[str, bool]:
    """What is odd about it, if anything, and whether that is plain. The words do not change with the clock."""
    began = min((count.began for count in counts if count.began), default=None)
    if began is None:
        if now - close > _LONG_PAST:
            return "it is long past, and no votes have come", False
        return "it is months away" if close - now > _FAR_OFF else "", False
    if now < max(first_close - REHEARSAL_LEAD, close - _WIDEST_ZONES):
        if max(count.rises for count in counts) >= _GROWING:
            return f"votes began {span(close - began)} before it and have kept growing", True
        return f"votes came {span(close - began)} before it", False
    if began - close > _LONG_PAST:
        # Votes that were there at the first look may have come on time, to a daemon that started late.
        was_awaited = min(count.listed for count in counts) < began
        return f"the first votes were seen {span(began - close)} after it", was_awaited
    return "", False


def _named(races: Sequence[Race]) -> str:
    names = first_few(races, _MOST_NAMED, lambda race: race.name)
    return names if len(races) == 1 else f"{count_of(len(races), 'race')} ({names})"
