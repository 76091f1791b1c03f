"""Which earlier contest best tells how one of tonight's races will go."""

from collections.abc import Mapping, Sequence
from functools import cache
from typing import NamedTuple

from forecaster.election.race import is_candidate
from forecaster.matching.candidates import find_candidate
from forecaster.matching.names import fold, is_common_party, party_key
from forecaster.setup.baseline.contests import Contest, Fit, Map, fit, lead_of
from forecaster.setup.baseline.districts import EarlierDistricts, district_of, office

_WIDEST = 12  # contests with the most votes: with those of a like name, the only ones tried
_NEARLY_ALL = 0.9
_MOST = 0.6


class Choice(NamedTuple):
    past: Contest
    fit: Fit
    parties: Mapping[str, str]  # an earlier candidate -> the party to write
    is_own: bool  # the same office, and so of about the same size
    is_same_ground: bool  # all of it, as far as can be told


class Chooser:
    def __init__(
        self, contests: Sequence[Contest], tonight: Sequence[Contest], districts: EarlierDistricts, told: bool
    ) -> None:
        self._districts = districts
        self._told, self._obvious = told, told or len(tonight) == 1
        self._widest = sorted(contests, key=lambda past: (-past.votes, past.race.id))[:_WIDEST]
        self._top = _top_of_ticket(self._widest)
        self._by_office: dict[frozenset[str], list[Contest]] = {}
        for past in contests:
            self._by_office.setdefault(office(past.race.name), []).append(past)
        self._grounds = sorted(tonight, key=lambda race: -len(race.places))
        self._fit = cache(fit)

    def choose(self, race: Contest) -> Choice | None:
        same = self._by_office.get(office(race.race.name), [])
        # A primary's turnout and lean are nothing like a general election's.
        others = [past for past in self._widest if self._told or _is_primary(past) == _is_primary(race)]
        if not race.places and self._districts.is_redrawn(race):
            body = district_of(race).body
            likely = [past for past in self._districts.forerunners(race) if district_of(past).body == body] or same
            options = [self._option(past, race, _as_total(past), True) for past in likely]
        elif not race.places:  # nothing shows that another office has the same voters
            likely = same or (others if self._obvious else [])
            options = [self._option(past, race, _in_counties(past.map), True) for past in likely]
        else:
            state = next((wide for wide in self._grounds if race.places.keys() <= wide.places.keys()), race)
            fits = {
                past: self._fit(past.map, race.map) for past in (*same, *others) if self._shares_ground(past, state)
            }
            options = [self._option(past, race, own, past in same) for past, own in fits.items() if own.into]
        return max(options, key=lambda option: _merit(option, race, self._top), default=None)

    def _shares_ground(self, past: Contest, state: Contest) -> bool:
        """Whether a contest was held in this state. Each has a Washington County, so a few shared names are chance."""
        own = self._fit(past.map, state.map)
        return not 0 < own.covered < _MOST or len(own.into) >= _MOST * len(past.places)

    def _option(self, past: Contest, race: Contest, own: Fit, same_office: bool) -> Choice:
        # A district that was redrawn has other voters, whatever its name.
        is_cut = bool(race.places) and _votes_used(past, own) < _NEARLY_ALL * past.votes and not race.race.slice_of
        parties = {name: _party(name, party, race) for name, party in past.parties.items()}
        return Choice(past, own, parties, same_office, not is_cut and not self._districts.is_redrawn(race))


def _top_of_ticket(widest: Sequence[Contest]) -> Contest | None:
    """The middling one of the contests that nearly everyone voted in, as a landslide is no unit's habit."""
    full = [past for past in widest if past.votes >= _NEARLY_ALL * widest[0].votes]
    leads = {past: lead_of(past.by_party(), full[0].sides) for past in full}
    ranked = sorted((lead, -past.votes, at) for at, (past, lead) in enumerate(leads.items()) if lead is not None)
    return full[ranked[len(ranked) // 2][2]] if len(ranked) > 2 else None


def _votes_used(past: Contest, own: Fit) -> int:
    return sum(past.sizes.get(unit, 0) for unit in own.into)


def _is_primary(race: Contest) -> bool:
    parties = [party_key(party) for _, party in race.ballot if is_common_party(party)]
    named = "primary" in office(race.race.name)
    return named or (len(parties) > race.race.seats and set(parties) in ({"dem"}, {"rep"}))


def _in_counties(past: Map) -> Fit:
    return Fit({unit: place.group or unit for unit, place in past.places} or {"": ""}, 0)


def _as_total(past: Contest) -> Fit:
    return Fit(dict.fromkeys(past.places or [""], ""), 0)


def _party(name: str, party: str, race: Contest) -> str:
    """The party to write for an earlier candidate, by name if they stand again. An earlier Yes says nothing."""
    if not is_candidate(name) or fold(name) in ("yes", "no", "for", "against") or "write" in fold(name).split():
        return "other"
    if (at := find_candidate(race.ballot, name)) is not None:
        again = race.ballot[at]
        return again.party if party_key(again.party) else again.name
    return party if party_key(party) else "other" if race.ballot else name


def matched_parties(choice: Choice, race: Contest) -> int:
    """How many of tonight's parties, or candidates with none, the baseline will have."""
    own = {party_key(party) or party_key(name) for name, party in race.ballot if is_candidate(name)}
    return len(own.intersection(map(party_key, choice.parties.values())) - {"other"})


def _merit(choice: Choice, race: Contest, top: Contest | None) -> tuple[object, ...]:
    past = choice.past
    return (
        choice.fit.covered >= _NEARLY_ALL or choice.fit.covered,
        min(matched_parties(choice, race), 2),
        past.race.seats == race.race.seats,
        choice.is_own and choice.is_same_ground,
        choice.fit.covered,
        choice.is_same_ground and office(race.race.name) <= office(past.race.name),
        past.race.name == race.race.name and (choice.is_same_ground or not district_of(race).label),
        past is top,
        _votes_used(past, choice.fit),
    )
