"""How figures are put to readers: never as certain, and never finer than they are known."""

import math
import re
from collections.abc import Sequence
from datetime import timedelta
from string import capwords

from forecaster.matching.names import party_key
from forecaster.phrases import Joined, Numeral, joined, phrase, plural, sentence

_MODES = {
    "mail": phrase("mail"),
    "early": phrase("early"),
    "election day": phrase("election day"),
    "provisional": phrase("provisional"),
}


def chance(probability: float) -> str:
    return Numeral("<1%" if probability < 0.01 else ">99%" if probability > 0.99 else f"{probability:.0%}")


def chance_in_words(probability: float) -> str:
    if probability < 0.01:
        return phrase("less than {figure}", figure=Numeral("1%"))
    return phrase("more than {figure}", figure=Numeral("99%")) if probability > 0.99 else chance(probability)


def share(per_cent: float) -> str:
    return Numeral("<0.1%" if per_cent < 0.05 else ">99.9%" if per_cent >= 99.95 else f"{per_cent:.1f}%")


def points(lead: float) -> str:
    """The size of a lead, without its sign."""
    size = abs(lead)
    return Numeral("<0.01" if size < 0.005 else f"{size:.2f}" if size < 0.05 else f"{size:.1f}")


def signed_points(lead: float) -> str:
    return Numeral("0.0" if abs(lead) < 0.005 else ("+" if lead > 0 else "−") + points(lead))


def between(low: str, high: str) -> str:
    return phrase("{low} to {high}", low=low, high=high)


def lead_range(low: float, high: float) -> str:
    """A range of leads in words, such as "0.4 behind to 4.6 ahead"."""
    if low < 0 < high:
        return phrase("{low} behind to {high} ahead", low=points(low), high=points(high))
    near, far = map(points, sorted((low, high), key=abs))
    size = near if near == far else between(near, far)
    return phrase("{points} behind", points=size) if low < 0 else phrase("{points} ahead", points=size)


def lead_words(candidate: str, rival: str, lead: float) -> str:
    """A lead as "Name +2.1", for whichever of the two has it. A whole number has no decimal."""
    if abs(lead) < 0.005:
        return phrase("Even")
    size = abs(lead) if isinstance(lead, int) else points(lead)
    return joined(" ", candidate if lead > 0 else rival, Numeral(f"+{size}"))


def as_shown(leads: Sequence[float]) -> list[float]:
    """Leads rounded about as finely as the text shows them."""
    steps = 10 if max(leads) >= 1 or min(leads) <= -1 else 100  # to a point
    return [round(lead * steps) / steps for lead in leads]


def rounded(estimate: float) -> int:
    """An estimate to two significant figures."""
    return round(round(estimate, 1 - math.floor(math.log10(estimate)))) if estimate >= 1 else 0


def roughly(estimate: float) -> str:
    number = rounded(estimate)
    return Numeral(f"{number / 1e6:g} million" if number >= 1e6 else f"{number:,}")


def votes(count: float) -> str:
    return plural("{count} vote", "{count} votes", count)


def places(count: int) -> str:
    return plural("{count} place", "{count} places", count)


def span(time: timedelta) -> str:
    minutes = time // timedelta(minutes=1)
    if minutes < 120:
        return plural("{count} minute", "{count} minutes", minutes) if minutes > 0 else phrase("under a minute")
    if minutes < 48 * 60:
        return plural("{count} hour", "{count} hours", minutes // 60)
    return plural("{count} day", "{count} days", time.days)


def party_name(party: str) -> str:
    """A party as it is shown: with capitals if it had none, and empty for a word that means no party."""
    if not party_key(party):
        return ""
    if not party.islower():
        return party
    return party.upper() if len(party) <= 3 else capwords(party)


def mode_words(mode: str) -> str:
    return _MODES.get(words := mode.replace("_", " "), words)


def mode_name(mode: str) -> str:
    return sentence(words) if (words := mode_words(mode)) in _MODES else words.capitalize()


def batch_source(stored: str) -> str:
    """Where a batch came from. Histories keep it in English, as in "mostly Elm County, mail"."""
    place, _, mode = stored.rpartition(", ")
    place, mode = (place, _MODES[mode]) if mode in _MODES else (stored, "")
    if several := re.fullmatch(r"([\d,]+) places", place):
        place = places(int(several[1].replace(",", "")))
    elif place.startswith("mostly "):
        place = phrase("mostly {place}", place=place.removeprefix("mostly "))
    return joined(", ", place, mode)


def listed(names: Sequence[str]) -> str:
    if len(names) < 2:
        return names[0] if names else ""
    return phrase("{names} and {last}", names=Joined(", ", names[:-1]), last=names[-1])
