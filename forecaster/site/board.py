"""Gathers what a board shows: the races, closest and undecided first, chambers, and the polls that close next."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

import numpy as np

from forecaster.desk.figures import party_name
from forecaster.desk.standing import Standing
from forecaster.election.forecast import ChamberForecast, NightForecast, PartyTotal
from forecaster.election.race import Race, Rule
from forecaster.site.charts import Axis, Bars, Chart, Guide, signed
from forecaster.site.entry import Entry, Palette
from forecaster.text import in_name_order

_REACHES = (2, 5, 15)  # points behind that the shared axis may start at; it runs twice as far ahead
_FEW = 3  # with no more races than this, each gets its sentence on the board too
_CLOSINGS = 3
_SECTIONS = {
    "undecided": "Undecided",
    "waiting": "No votes yet",
    "decided": "Called or projected",
    "counted": "Counted",
}
_MOST_BARS = 80
_UNSEEN = 0.001  # each tail of a total's distribution that is left off its chart


class BoardSection(NamedTuple):
    id: str
    heading: str
    entries: list[Entry]


def board_view(entries: Sequence[Entry]) -> dict[str, object]:
    contested = sorted((entry for entry in entries if entry.standing.contested), key=_closeness)
    members = defaultdict(list)
    for entry in contested:
        members[_section(entry.standing)].append(entry)
    sections = [BoardSection(key, heading, members[key]) for key, heading in _SECTIONS.items() if key in members]
    informed = [entry for entry in contested if entry.standing.informed]
    chosen = [entry for entry in entries if entry.standing.race.featured]
    still_open = [entry for entry in informed if not entry.standing.settled]
    return {
        "entries": sorted(entries, key=lambda entry: in_name_order(entry.standing.race.name)),
        "featured": [
            *chosen,
            *(entry for entry in informed if len(contested) <= _FEW and entry.standing.race.featured is None),
        ],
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
    return [(time, sorted(names[time], key=in_name_order)) for time in sorted(names)[:_CLOSINGS]]


def _section(standing: Standing) -> str:
    """A race's section of the board. A call that the model doubts stays undecided, where readers will see both."""
    race = standing.race
    if standing.forecast.is_certified and standing.counted and not standing.outcome.is_open:
        return "counted"
    called = {call.candidate for call in race.calls}
    places = max(race.places, 2) if any(call.advances for call in race.calls) else race.seats
    is_called = len(called) >= places and not race.slice_of
    agrees = standing.outlook[0].candidate in called or not standing.informed
    if standing.settled or (is_called and agrees):
        return "decided"
    if not standing.counted:
        return "waiting"
    if standing.complete and standing.outcome.is_open:
        return "undecided"
    no_recount = race.slice_of or race.rule is Rule.PARTY_LIST or standing.forecast.recount_probability < 0.5
    return "counted" if standing.forecast.is_certified or (standing.complete and no_recount) else "undecided"


def _closeness(entry: Entry) -> tuple[bool, float, float, str]:
    """The board's sorting key, rounded so that rows do not swap over differences that nobody can see.

    Of races equally in doubt, one known to be close comes before one of which little is known.
    """
    standing = entry.standing
    return not standing.informed, -round(standing.doubt * 20), round(standing.margin.lead_hi90), standing.race.name


def _shared_axis(standings: Sequence[Standing]) -> Axis:
    needed = max((max(-row.margin.lead_lo90, row.margin.lead_hi90 / 2) for row in standings), default=0)
    reach = next((reach for reach in _REACHES if reach >= needed), _REACHES[-1])
    return Axis(-reach, 2 * reach, spell=signed)


@dataclass(frozen=True, slots=True)
class ChamberView:
    chamber: ChamberForecast
    unit: str
    majority: int
    parties: list[PartyTotal]  # those that could take anything
    sides: list[PartyTotal]  # the largest two, by name, so that they never change places
    colours: dict[str, str]
    charts: dict[str, Chart]  # by party, for the sides unless their totals are all but certain
    is_fact: bool  # every race is certified, and has filled its seats

    @property
    def label(self) -> str:
        return "certified" if self.is_fact else "forecast"


def chamber_views(forecast: NightForecast, standings: Sequence[Standing], palette: Palette) -> list[ChamberView]:
    """A view of each chamber that has all its races among `standings`."""
    every = Counter(race.race.chamber for race in forecast.races.values())
    here = Counter(standing.race.chamber for standing in standings)
    whole = [chamber for chamber in forecast.chambers if here[chamber.name] == every[chamber.name]]
    return [_view(chamber, standings, palette) for chamber in whole if any(party.hi90 for party in chamber.parties)]


def _view(chamber: ChamberForecast, standings: Sequence[Standing], palette: Palette) -> ChamberView:
    electoral = any(row.race.chamber == chamber.name and row.race.electoral_votes for row in standings)
    unit, majority = "electoral votes" if electoral else "seats", chamber.size // 2 + 1
    parties = [party for party in chamber.parties if party.hi90 or party.before]
    sides = sorted(parties[:2], key=lambda row: row.party)
    charts = {row.party: _total_chart(row, unit, majority) for row in sides if row.chances.max() < 1 - _UNSEEN}
    is_certified = all(row.forecast.is_certified for row in standings if row.race.chamber == chamber.name)
    is_fact = is_certified and not chamber.unforecast and all(party.chances.max() == 1 for party in parties)
    colours = palette.of_parties((row.party for row in parties), {row.party: row.key for row in parties})
    return ChamberView(chamber, unit, majority, parties, sides, colours, charts, is_fact)


def _total_chart(party: PartyTotal, unit: str, majority: int) -> Chart:
    """The chart of a party's total. Neighbouring totals may share a bar, but never across the majority line."""
    low, high = np.searchsorted(party.chances.cumsum(), [_UNSEEN, 1 - _UNSEEN]).tolist()
    width = (high - low) // _MOST_BARS + 1
    bins = (np.arange(low, high + 1) - majority) // width
    heights = np.bincount(bins - bins[0], 100 * party.chances[low : high + 1]).round(1)
    middles = majority + np.unique(bins) * width + (width - 1) / 2
    name = party_name(party.party) or "No party"
    wins = middles >= majority
    bars = [
        Bars(middles[~wins], heights[~wins], "", "narrow", width * 0.85),
        Bars(middles[wins], heights[wins], "", "strong", width * 0.85),
    ]
    ends = min(low, majority) - width + 0.1, max(high, majority) + width - 0.1
    return Chart(
        f"The chance of each total of {unit} for {name}; most likely {party.lo90} to {party.hi90}",
        Axis(*ends, f"{name}: possible {unit}; taller is likelier", least_step=1),
        Axis(0, float(heights.max()) * 1.25, spell=lambda _: ""),
        [mark for mark in bars if np.size(mark.x)],
        [Guide("x", majority - 0.5, f"{majority} for a majority")],
        height=100,
    )
