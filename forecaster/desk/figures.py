"""How figures are put to readers: never as certain, and never finer than they are known."""

import math
from collections.abc import Sequence
from datetime import timedelta
from string import capwords

from forecaster.matching.names import party_key
from forecaster.text import count_of


def chance(probability: float) -> str:
    if probability < 0.01:
        return "<1%"
    return ">99%" if probability > 0.99 else f"{probability:.0%}"


def chance_in_words(probability: float) -> str:
    return chance(probability).replace("<", "less than ").replace(">", "more than ")


def share(per_cent: float) -> str:
    if per_cent < 0.05:
        return "<0.1%"
    return ">99.9%" if per_cent >= 99.95 else f"{per_cent:.1f}%"


def points(lead: float) -> str:
    """The size of a lead, without its sign."""
    size = abs(lead)
    if size < 0.005:
        return "<0.01"
    return f"{size:.2f}" if size < 0.05 else f"{size:.1f}"


def signed_points(lead: float) -> str:
    if abs(lead) < 0.005:
        return "0.0"
    return ("+" if lead > 0 else "−") + points(lead)


def lead_range(low: float, high: float) -> str:
    """A range of leads in words, such as "0.4 behind to 4.6 ahead"."""
    if low < 0 < high:
        return f"{points(low)} behind to {points(high)} ahead"
    near, far = map(points, sorted((low, high), key=abs))
    return f"{near if near == far else f'{near} to {far}'} {'behind' if low < 0 else 'ahead'}"


def lead_words(candidate: str, rival: str, lead: float) -> str:
    """A lead as "Name +2.1", for whichever of the two has it."""
    return f"{candidate if lead > 0 else rival} +{points(lead)}" if abs(lead) >= 0.005 else "Even"


def as_shown(leads: Sequence[float]) -> list[float]:
    """Leads rounded about as finely as the text shows them."""
    steps = 10 if max(leads) >= 1 or min(leads) <= -1 else 100  # to a point
    return [round(lead * steps) / steps for lead in leads]


def rounded(estimate: float) -> int:
    """An estimate to two significant figures."""
    return round(round(estimate, 1 - math.floor(math.log10(estimate)))) if estimate >= 1 else 0


def roughly(estimate: float) -> str:
    number = rounded(estimate)
    return f"{number / 1e6:g} million" if number >= 1e6 else f"{number:,}"


def span(time: timedelta) -> str:
    minutes = time // timedelta(minutes=1)
    if minutes < 120:
        return count_of(minutes, "minute") if minutes > 0 else "under a minute"
    return count_of(minutes // 60, "hour") if minutes < 48 * 60 else count_of(time.days, "day")


def party_name(party: str) -> str:
    """A party as it is shown: with capitals if it had none, and empty for a word that means no party."""
    if not party_key(party):
        return ""
    if not party.islower():
        return party
    return party.upper() if len(party) <= 3 else capwords(party)


def mode_name(mode: str) -> str:
    return mode.replace("_", " ").capitalize()


def listed(names: list[str]) -> str:
    return f"{', '.join(names[:-1])} and {names[-1]}" if len(names) > 1 else "".join(names)
