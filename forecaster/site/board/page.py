"""Gathers what a board shows: the races, closest and undecided first, and the polls that close next."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

from forecaster.desk.standing import Standing
from forecaster.election.race import Race, Rule
from forecaster.site.charts.axis import Axis, signed
from forecaster.site.entry import Entry

_REACHES = (2, 5, 15)  # points behind that the shared axis may start at; it runs twice as far ahead
_FEW = 3  # with no more races than this, each gets its sentence on the board too
_CLOSINGS = 3
_SECTIONS = {
    "undecided": "Undecided",
    "waiting": "No votes yet",
    "decided": "Called or projected",
    "counted": "Counted",
}


class Section(NamedTuple):
    id: str
    heading: str
    entries: list[Entry]


def board_view(entries: Sequence[Entry]) -> dict[str, object]:
    contested = sorted((entry for entry in entries if entry.standing.contested), key=_closeness)
    members = defaultdict(list)
    for entry in contested:
        members[_section(entry.standing)].append(entry)
    sections = [Section(key, heading, members[key]) for key, heading in _SECTIONS.items() if key in members]
    informed = [entry for entry in contested if entry.standing.informed]
    still_open = [entry for entry in informed if not entry.standing.settled]
    return {
        "entries": sorted(entries, key=lambda entry: _in_name_order(entry.standing.race.name)),
        "featured": informed if len(contested) <= _FEW else [],
        "sections": sections,
        "closest": [entry for section in sections for entry in section.entries],
        "uncontested": [entry for entry in entries if not entry.standing.contested],
        "axis": _shared_axis([entry.standing for entry in still_open or informed]),
    }


def closing_next(races: Iterable[Race], now: datetime) -> list[tuple[datetime, list[str]]]:
    """The next few closing times, each with its races' names."""
    names = defaultdict(list)
    for race in races:
        if race.polls_close and race.polls_close > now:
            names[race.polls_close].append(race.name)
    return [(time, sorted(names[time], key=_in_name_order)) for time in sorted(names)[:_CLOSINGS]]


def _section(standing: Standing) -> str:
    """A call that the model doubts stays among the undecided, where readers will see both."""
    race = standing.race
    called = {call.candidate for call in race.calls}
    is_called = len(called) >= race.seats and not race.slice_of
    if standing.settled or (is_called and (standing.favourite.candidate in called or not standing.informed)):
        return "decided"
    if not standing.counted:
        return "waiting"
    no_recount = race.slice_of or race.rule is Rule.PARTY_LIST or standing.forecast.recount_probability < 0.5
    return (
        "counted"
        if standing.forecast.count.status == "certified" or (standing.complete and no_recount)
        else "undecided"
    )


def _closeness(entry: Entry) -> tuple[bool, float, float, str]:
    """Rounded, so that rows do not trade places over differences that nobody can see.

    Of races equally in doubt, one known to be close comes before one of which little is known.
    """
    standing = entry.standing
    open_first = 0 if standing.measure else 1 - standing.favourite.win_probability
    doubt = max(open_first, standing.rule_doubt)
    return not standing.informed, -round(doubt * 20), round(standing.favourite.lead_hi90), standing.race.name


@cache
def _in_name_order(name: str) -> str:
    """District 2 comes before District 10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(9), name.casefold())


def _shared_axis(standings: Sequence[Standing]) -> Axis:
    needed = max((max(-row.favourite.lead_lo90, row.favourite.lead_hi90 / 2) for row in standings), default=0)
    reach = next((reach for reach in _REACHES if reach >= needed), _REACHES[-1])
    return Axis(-reach, 2 * reach, spell=signed)
