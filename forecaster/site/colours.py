"""Each candidate's colour: the user's choice, else the party's by custom, else one that suggests no party."""

import zlib
from collections.abc import Iterable, Mapping
from functools import cache

from forecaster.election.forecast import RaceForecast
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

    def of_parties(self, parties: Iterable[str]) -> dict[str, str]:
        return self._assign({party: party for party in parties})

    def _with_other_lines(self, ballot: frozenset[tuple[str, str]]) -> dict[str, str]:
        people = {name: party for name, party in sorted(ballot) if is_candidate(name)}
        return {name: _GREY for name, _ in ballot} | self._assign(people)

    def _assign(self, parties: Mapping[str, str]) -> dict[str, str]:
        colours = {name: colour for name, party in parties.items() if (colour := self._known(name, party))}
        for name in sorted(parties.keys() - colours.keys()):
            # Starting from the party's own place in the list keeps its colour from race to race.
            start = zlib.crc32(party_key(parties[name]).encode()) % len(_SPARE)
            free = (colour for colour in _SPARE[start:] + _SPARE if colour not in colours.values())
            colours[name] = next(free, _GREY)
        return colours

    def _known(self, name: str, party: str) -> str | None:
        """The user's or the customary colour, if any. A party that is named for a colour has that colour."""
        key = party_key(party)
        hue = _CUSTOM.get(key) or fold(party).partition(" ")[0]
        return self._chosen.get(party_key(name)) or self._chosen.get(key) or _HUES.get(key) or _HUES.get(hue)
