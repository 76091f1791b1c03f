"""A chamber's or an electoral college's totals, as a board shows them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from forecaster.desk.figures import party_name
from forecaster.desk.standing import Standing
from forecaster.election.forecast import ChamberForecast, NightForecast, PartyTotal
from forecaster.site.charts.axis import Axis
from forecaster.site.charts.chart import Bars, Chart, Guide
from forecaster.site.colours import Palette

_MOST_BARS = 80
_UNSEEN = 0.001  # each tail of a total's distribution that is left off its chart


@dataclass(frozen=True, slots=True)
class ChamberView:
    chamber: ChamberForecast
    unit: str
    majority: int
    parties: list[PartyTotal]  # those that could take anything
    sides: list[PartyTotal]  # the largest two, by name, so that they never change places
    colours: dict[str, str]
    charts: dict[str, Chart]  # by party, for the sides unless their totals are all but certain


def chamber_views(forecast: NightForecast, standings: Sequence[Standing], palette: Palette) -> list[ChamberView]:
    """Of the chambers that have all their races among `standings`."""
    every = Counter(race.race.chamber for race in forecast.races.values())
    here = Counter(standing.race.chamber for standing in standings)
    whole = [chamber for chamber in forecast.chambers if here[chamber.name] == every[chamber.name]]
    return [_view(chamber, standings, palette) for chamber in whole if any(party.hi90 for party in chamber.parties)]


def _view(chamber: ChamberForecast, standings: Sequence[Standing], palette: Palette) -> ChamberView:
    electoral = any(row.race.chamber == chamber.name and row.race.electoral_votes for row in standings)
    unit, majority = "electoral votes" if electoral else "seats", chamber.size // 2 + 1
    parties = [party for party in chamber.parties if party.hi90]
    sides = sorted(parties[:2], key=lambda row: row.party)
    charts = {row.party: _total_chart(row, unit, majority) for row in sides if row.chances.max() < 1 - _UNSEEN}
    return ChamberView(
        chamber, unit, majority, parties, sides, palette.of_parties(row.party for row in parties), charts
    )


def _total_chart(party: PartyTotal, unit: str, majority: int) -> Chart:
    """Neighbouring totals share a bar where there are many, but never across the majority line."""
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
