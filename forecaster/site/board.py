"""Gathers what a board shows: featured races, chambers, the others by office, and the polls that close next."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Self

import numpy as np
from propcache import cached_property

from forecaster.desk.featured import featured_races, likely_votes
from forecaster.desk.figures import between, party_name
from forecaster.desk.standing import IN_DOUBT, Standing
from forecaster.election.forecast import ChamberForecast, NightForecast, PartyTotal
from forecaster.election.race import Race, Rule
from forecaster.phrases import message, phrase, whole
from forecaster.site.charts import Axis, Bars, Chart, Guide, signed
from forecaster.site.entry import Entry
from forecaster.site.files import office_file
from forecaster.site.offices import Office, by_office
from forecaster.site.parties import Palette
from forecaster.text import in_name_order

_REACHES = (2, 5, 15)  # points behind that the shared axis may start at; it runs twice as far ahead
_CLOSINGS = 3
_MOST_ROWS = 90  # on the front page; with more races, large sections get pages of their own
_SMALL, _SAMPLE = 10, 3  # races in a section that is then still shown whole; its closest, of one that is not
_TINY = 0.002  # of the largest race's votes
_STATES = ("undecided", "waiting", "decided", "counted")
_MOST_BARS = 80
_UNSEEN = 0.001  # each tail of a total's distribution that is left off its chart


@dataclass(frozen=True)
class BoardSection:
    heading: str
    entries: list[Entry]  # in the ballot's order
    awaited: list[Race]  # with no figures for readers yet

    @classmethod
    def of(cls, office: Office, entries: Mapping[str, Entry]) -> Self:
        own = [entries[race.id] for race in office.races if race.id in entries]
        return cls(office.heading, own, [race for race in office.races if race.id not in entries])

    @property
    def size(self) -> int:
        return len(self.entries) + len(self.awaited)

    @property
    def file(self) -> str:
        return office_file(self.heading)

    @cached_property
    def contested(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.standing.contested]

    @property
    def uncontested(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.standing.contested]

    @cached_property
    def axis(self) -> Axis | None:
        """For its races' likely ranges; None if none has any."""
        forecast = [entry.standing for entry in self.contested if entry.standing.is_forecast]
        informed = [standing for standing in forecast if standing.informed]
        return _shared_axis([one for one in informed if not one.settled] or informed) if informed else None


class Board:
    def __init__(self, entries: Sequence[Entry], awaited: Sequence[Race], is_whole: bool = False) -> None:
        """One that `is_whole` lists every race, however many there are."""
        self.entries, self._by_id = entries, {entry.standing.race.id: entry for entry in entries}
        offices = by_office([*(entry.standing.race for entry in entries), *awaited])
        self.sections = [BoardSection.of(office, self._by_id) for office in offices]
        self.size = len(entries) + len(awaited)
        self.samples: dict[str, int] = {}  # by heading: how many races to show of each section that has its own page
        room = _MOST_ROWS
        for section in () if is_whole or self.size <= _MOST_ROWS else self.sections:
            if section.size > min(_SMALL, room):
                self.samples[section.heading] = min(_SAMPLE, room)
            room -= self.samples.get(section.heading, section.size)

    @cached_property
    def featured(self) -> list[Entry]:
        return [self._by_id[race] for race in featured_races(entry.standing.forecast for entry in self.entries)]

    @cached_property
    def leading(self) -> list[Entry]:
        """For a wall or a card: the featured races, and then those that keep the most voters in doubt."""
        chosen = {entry.standing.race.id for entry in self.featured}
        others = (entry for entry in self.entries if entry.standing.contested and entry.standing.race.id not in chosen)
        return [*self.featured, *sorted(others, key=_interest)]

    @cached_property
    def has_forecast(self) -> bool:
        return not self.entries or any(entry.standing.race.shows_forecast for entry in self.entries)

    @property
    def states(self) -> Counter[str]:
        return Counter(state_of(entry.standing) for entry in self.entries if entry.standing.contested)


def closest(entries: Iterable[Entry]) -> list[Entry]:
    """Tiny races come last, or their many ties would crowd out all others."""
    contested = [(likely_votes(entry.standing.forecast), entry) for entry in entries if entry.standing.contested]
    least = _TINY * max((votes for votes, _ in contested), default=0)
    return [entry for _, entry in sorted(contested, key=lambda pair: (pair[0] < least, _closeness(pair[1])))]


def closing_next(races: Iterable[Race], now: datetime) -> list[tuple[datetime, list[str]]]:
    """The next few closing times, each with its races' names."""
    names = defaultdict(list)
    for race in races:
        if race.polls_close and race.polls_close > now:
            names[race.polls_close].append(race.name)
    return [(time, sorted(names[time], key=in_name_order)) for time in sorted(names)[:_CLOSINGS]]


def state_of(standing: Standing) -> str:
    """One of `_STATES`. A call that the model doubts stays undecided, where readers will see both."""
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


def _closeness(entry: Entry) -> tuple[int, bool, float, float, str]:
    """A sorting key, rounded so that rows do not swap over differences that nobody can see.

    Of races equally in doubt, one known to be close comes before one of which little is known.
    """
    standing = entry.standing
    lead = standing.margin.lead_hi90 if standing.race.shows_forecast else standing.counted_lead
    doubt = round(standing.doubt * 20)
    return _STATES.index(state_of(standing)), not standing.informed, -doubt, round(lead), standing.race.name


def _interest(entry: Entry) -> tuple[int, bool, int, str]:
    standing = entry.standing
    in_doubt = likely_votes(standing.forecast) * max(standing.doubt, IN_DOUBT)
    return _STATES.index(state_of(standing)), not standing.informed, -round(in_doubt).bit_length(), standing.race.name


def _shared_axis(standings: Sequence[Standing]) -> Axis:
    needed = max((max(-row.margin.lead_lo90, row.margin.lead_hi90 / 2) for row in standings), default=0)
    reach = next((reach for reach in _REACHES if reach >= needed), _REACHES[-1])
    return Axis(-reach, 2 * reach, spell=signed)


@dataclass(frozen=True, slots=True)
class ChamberView:
    chamber: ChamberForecast
    is_electoral: bool  # it counts electoral votes, not seats
    majority: int
    parties: list[PartyTotal]  # those that could take anything
    sides: list[PartyTotal]  # the largest two, by name, so that they never change places
    colours: dict[str, str]
    charts: dict[str, Chart]  # by party, for the sides unless their totals are all but certain
    is_fact: bool  # every race is certified, and has filled its seats

    @property
    def label(self) -> str:
        return phrase("certified") if self.is_fact else phrase("forecast")


def chamber_views(forecast: NightForecast, standings: Sequence[Standing], palette: Palette) -> list[ChamberView]:
    """A view of each chamber that has all its races among `standings`."""
    every = Counter(race.race.chamber for race in forecast.races.values())
    here = Counter(standing.race.chamber for standing in standings)
    held = [chamber for chamber in forecast.chambers if here[chamber.name] == every[chamber.name]]
    return [_view(chamber, standings, palette) for chamber in held if any(party.hi90 for party in chamber.parties)]


def _view(chamber: ChamberForecast, standings: Sequence[Standing], palette: Palette) -> ChamberView:
    electoral = any(row.race.chamber == chamber.name and row.race.electoral_votes for row in standings)
    majority = chamber.size // 2 + 1
    parties = [party for party in chamber.parties if party.hi90 or party.before or party.won]
    sides = sorted(parties[:2], key=lambda row: row.party)
    charts = {row.party: _total_chart(row, electoral, majority) for row in sides if row.chances.max() < 1 - _UNSEEN}
    is_certified = all(row.forecast.is_certified for row in standings if row.race.chamber == chamber.name)
    is_fact = is_certified and not chamber.unforecast and all(party.chances.max() == 1 for party in parties)
    colours = palette.of_parties((row.party for row in parties), {row.party: row.key for row in parties})
    return ChamberView(chamber, electoral, majority, parties, sides, colours, charts, is_fact)


def _total_chart(party: PartyTotal, is_electoral: bool, majority: int) -> Chart:
    """The chart of a party's total. Neighbouring totals may share a bar, but never across the majority line."""
    low, high = np.searchsorted(party.chances.cumsum(), [_UNSEEN, 1 - _UNSEEN]).tolist()
    width = (high - low) // _MOST_BARS + 1
    bins = (np.arange(low, high + 1) - majority) // width
    heights = np.bincount(bins - bins[0], 100 * party.chances[low : high + 1]).round(1)
    middles = majority + np.unique(bins) * width + (width - 1) / 2
    name = party_name(party.party) or phrase("No party")
    wins = middles >= majority
    bars = [
        Bars(middles[~wins], heights[~wins], "", "narrow", width * 0.85),
        Bars(middles[wins], heights[wins], "", "strong", width * 0.85),
    ]
    ends = min(low, majority) - width + 0.1, max(high, majority) + width - 0.1
    across = message("{name}: possible seats; taller is likelier")
    if is_electoral:
        across = message("{name}: possible electoral votes; taller is likelier")
    likely = between(whole(party.lo90), whole(party.hi90))
    return Chart(
        phrase("The chance of each total for {name}; most likely {range}", name=name, range=likely),
        Axis(*ends, phrase(across, name=name), least_step=1),
        Axis(0, float(heights.max()) * 1.25, spell=lambda _: ""),
        [mark for mark in bars if np.size(mark.x)],
        [Guide("x", majority - 0.5, phrase("{number} for a majority", number=whole(majority)))],
        height=100,
    )
