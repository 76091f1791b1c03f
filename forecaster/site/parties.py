"""Parties as readers see them: one name for each through the night, and a colour for each of their candidates."""

import colorsys
import zlib
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import cache

from forecaster.desk.figures import party_name
from forecaster.election.forecast import CandidateForecast, ChamberForecast, NightForecast, RaceForecast
from forecaster.election.race import is_candidate
from forecaster.matching.names import fold, party_key

# Mid tones, so that each shows on both light and dark paper.
_HUES = {
    "blue": "#2f74d0",
    "red": "#d6403a",
    "green": "#3a9445",
    "amber": "#c48400",
    "orange": "#dd6b1f",
    "violet": "#8d62cf",
    "teal": "#13919b",
    "pink": "#cc5a9e",
    "brown": "#9c6f4a",
    "olive": "#82892b",
}
_GREY = "#80868e"
_CUSTOM = {"dem": "blue", "rep": "red", "lib": "amber", "con": "blue", "lab": "red", "ld": "orange", "ind": "violet"}
_SPARE = [_HUES[hue] for hue in ("violet", "orange", "teal", "pink", "olive", "amber", "brown")]


class Palette:
    def __init__(self, chosen: Mapping[str, str]) -> None:
        self._chosen = {party_key(name): colour for name, colour in chosen.items() if party_key(name)}
        self._of_ballot = cache(self._with_other_lines)

    def of_race(self, forecast: RaceForecast) -> Mapping[str, str]:
        """Each candidate's colour. It depends on the ballot alone, so nobody changes colour with the lead."""
        return self._of_ballot(frozenset((row.candidate, row.party) for row in forecast.candidates))

    def of_parties(self, parties: Iterable[str], keys: Mapping[str, str] | None = None) -> dict[str, str]:
        """`keys` gives a party's own spelling, where it is shown under a list's name."""
        return self._assign({party: (keys or {}).get(party) or party for party in parties})

    def _with_other_lines(self, ballot: frozenset[tuple[str, str]]) -> dict[str, str]:
        people = {name: party for name, party in sorted(ballot) if is_candidate(name)}
        return {name: _GREY for name, _ in ballot} | self._assign(people)

    def _assign(self, parties: Mapping[str, str]) -> dict[str, str]:
        colours = {name: colour for name, party in parties.items() if (colour := self._known(name, party))}
        seen = Counter[str]()
        for name, colour in colours.items():
            if party_key(name) not in self._chosen:
                colours[name] = _tint(colour, seen[colour])
            seen[colour] += 1
        for name in sorted(parties.keys() - colours.keys()):
            # Starting from the party's own place in the list keeps its colour from race to race.
            start = zlib.crc32(party_key(parties[name]).encode()) % len(_SPARE)
            free = (colour for colour in _SPARE[start:] + _SPARE if colour not in colours.values())
            colours[name] = next(free, _GREY)
        return colours

    def _known(self, name: str, party: str) -> str | None:
        """The user's or the customary colour, if any. A party that is named for a colour has that colour."""
        key = party_key(party)
        hue = _CUSTOM.get(key) or _CUSTOM.get(party_key(name)) or fold(party).partition(" ")[0]
        return self._chosen.get(party_key(name)) or self._chosen.get(key) or _HUES.get(key) or _HUES.get(hue)


def _tint(colour: str, number: int) -> str:
    """The colour itself, and then others near it that are by turns darker and lighter."""
    if not number:
        return colour
    digits = colour[1:] if len(colour) == 7 else "".join(digit * 2 for digit in colour[1:])
    hue, _, saturation = colorsys.rgb_to_hls(*(part / 255 for part in bytes.fromhex(digits)))
    turn = 0.09 * ((number * 0.382 - 0.3) % 1 - 0.5)
    tint = colorsys.hls_to_rgb((hue + turn) % 1, (0.7, 0.34)[number % 2], saturation)
    return "#" + bytes(round(255 * part) for part in tint).hex()


def with_one_name_a_party(night: NightForecast) -> NightForecast:
    """Gives every spelling of a party the one that most of its candidates have."""
    used = Counter(row.party for race in night.races.values() for row in race.candidates)
    usual = {party_key(party): party for party in sorted(used, key=lambda party: (used[party], len(party), party))}
    usual.pop("", None)
    names = {party: name for party in used if (name := usual.get(party_key(party), party)) != party}
    if not names:
        return night

    def of_race(race: RaceForecast) -> RaceForecast:
        if not any(row.party in names for row in race.candidates):
            return race
        rows = (row._replace(party=names.get(row.party, row.party)) for row in race.candidates)
        return replace(race, candidates=tuple(rows))

    def of_chamber(chamber: ChamberForecast) -> ChamberForecast:
        totals = (replace(total, party=names.get(total.party, total.party)) for total in chamber.parties)
        return replace(chamber, parties=tuple(totals))

    races = {key: of_race(race) for key, race in night.races.items()}
    return replace(night, races=races, chambers=tuple(map(of_chamber, night.chambers)))


def party_of(row: CandidateForecast, short: bool = False) -> str:
    return _party_beside(row.candidate, row.party.removesuffix(" Party") if short else row.party)


@cache
def _party_beside(candidate: str, party: str) -> str:
    """The party to show beside a name; empty where it would only repeat it."""
    is_initial = len(party) == 1 and f"({party})".casefold() not in candidate.casefold()
    return "" if f" {fold(party)} " in f" {fold(candidate)} " and not is_initial else party_name(party)
