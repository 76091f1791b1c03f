"""A race as the site knows it: its colours, and its figures as coarsely as pages show them, to tell when to redraw."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from forecaster.desk.figures import chance, rounded, share, signed_points
from forecaster.desk.standing import Standing
from forecaster.desk.wording import rule_sentence
from forecaster.election.alert import Alert
from forecaster.election.decision import Decision
from forecaster.election.forecast import CandidateForecast, ChamberForecast, Margin, RaceForecast
from forecaster.election.race import is_candidate
from forecaster.election.site_options import Group
from forecaster.matching.names import fold, party_key
from forecaster.site.status import caveat, status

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


class RaceRenderKey:
    """Equal while a race would be shown alike. Votes are compared first, which settles it for any new count."""

    def __init__(self, standing: Standing) -> None:
        self._standing = standing

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, RaceRenderKey)
            and self._standing.counted == other._standing.counted
            and self._figures == other._figures
        )

    @cached_property
    def _figures(self) -> object:
        return _race(self._standing)


def _race(standing: Standing) -> object:
    forecast = standing.forecast
    verdicts = (
        (standing.informed, standing.settled, rule_sentence(standing), _margin(standing.margin))
        if standing.contested
        else ()
    )
    return (
        (forecast.race, forecast.count, status(standing), caveat(standing), standing.complete, verdicts),
        [_candidate(row) for row in forecast.candidates],
        [rounded(votes) for votes in (forecast.remaining, forecast.remaining_lo90, forecast.remaining_hi90)],
        (chance(standing.part_counted), chance(forecast.recount_probability)),
        [
            (
                bloc.name,
                *map(share, bloc[1:4]),
                chance(bloc.largest_probability),
                *bloc[5:8],
                chance(bloc.majority_probability or 0),
            )
            for bloc in forecast.blocs
        ],
    )


def chamber_render_key(chamber: ChamberForecast) -> object:
    totals = [
        (
            row.party,
            row.median,
            row.lo90,
            row.hi90,
            chance(row.majority_probability),
            row.not_up,
            row.before,
            row.won,
            row.gains,
            row.losses,
        )
        for row in (*chamber.parties, *chamber.coalitions)
    ]
    return chamber.name, chamber.size, chamber.unforecast, totals


def _margin(margin: Margin) -> object:
    return margin[:2], [signed_points(lead) for lead in (margin.lead, margin.lead_lo90, margin.lead_hi90)]


def _candidate(row: CandidateForecast) -> object:
    shares = row.share, row.share_lo90, row.share_hi90, row.rest_share, row.needed_share
    chances = (
        row.win_probability,
        row.threshold_probability,
        row.place_probability,
        row.outcome_probability,
        row.majority_probability,
    )
    return (
        (row.candidate, row.party, row.votes, row.outcome_projected, row.seats, row.seats_lo90, row.seats_hi90),
        [share(each) for each in shares if each is not None],
        [signed_points(lead) for lead in (row.lead, row.lead_lo90, row.lead_hi90)],
        [chance(each) for each in chances if each is not None],
    )


class Entry(NamedTuple):
    standing: Standing
    colours: Mapping[str, str]  # by candidate
    groups: Sequence[Group]
    alerts: Sequence[Alert]  # its own, oldest first
    lapsed: Alert | None  # a projection that stands, though its rule is not met just now
    render_key: object  # equal for as long as its figures would be shown alike
    notices: Sequence[Decision] = ()  # editors' notes on it, the newest first
