"""Where each of the feeds' races goes, given the config and all that the feeds have said so far."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from forecaster.election.description import Line, Place
from forecaster.election.election import Election
from forecaster.election.overlay import Overlay
from forecaster.matching.ids import match_ids, precinct_id
from forecaster.service.joining.choices import Choices
from forecaster.service.joining.settling import Joined, overlay_of
from forecaster.service.joining.teams import Listing, Matchmaker, Team, same_names

_TOGETHER = timedelta(minutes=1)  # feeds that first list a race within this are ranked by the config alone


@dataclass(frozen=True, slots=True)
class Route:
    race: str
    counts_from: datetime | None
    withdrawn: Mapping[Line, datetime]
    stands: bool = True
    is_part: bool = False  # of a sum
    # Where feeds share the race, or the config respells it: the feed's ids and names, as the race spells them.
    units: Mapping[str, str] = field(default_factory=dict)
    candidates: Mapping[str, str] = field(default_factory=dict)
    is_shared: bool = False
    adds_spellings: bool = False  # else a candidate's largest figure counts, as the others may be rows since mended

    def unit(self, own: str) -> str:
        return self.units.get(own, "") if self.is_shared else own

    def candidate(self, own: str) -> str:
        return self.candidates[own] if self.is_shared else own

    @property
    def merged(self) -> set[str]:
        """The race's names that the feed spells in several ways."""
        return {name for name, spellings in Counter(self.candidates.values()).items() if spellings > 1}

    def extends(self, earlier: "Route") -> bool:
        """Every row that went the earlier way would go the same way now."""
        same = replace(self, units=earlier.units, candidates=earlier.candidates) == earlier
        return (
            same
            and earlier.units.items() <= self.units.items()
            and earlier.candidates.items() <= self.candidates.items()
            and (earlier.candidates == self.candidates or earlier.merged == self.merged)
        )

    def keeps_subtotal_of(self, earlier: "Route") -> bool:
        return replace(self, stands=earlier.stands, units=earlier.units).extends(earlier)


@dataclass(frozen=True, slots=True, eq=False)
class Plan:
    routes: Mapping[tuple[str, str], Route | None] = field(default_factory=dict)  # by feed and its id; None: left out
    teams: Mapping[str, Sequence[Team]] = field(default_factory=dict)  # by race, the preferred first
    stands_on: Mapping[str, Team] = field(default_factory=dict)
    overlay: Overlay = field(default_factory=Overlay)

    def rerouted(self, earlier: "Plan", is_alike: Callable[[Route, Route], bool] = Route.extends) -> set[str]:
        """The races, of either plan, that would now have other rows than those that went to them."""
        pairs = ((self.routes[key], route) for key, route in earlier.routes.items())
        changed = ((now, then) for now, then in pairs if not (now and then and is_alike(now, then)))
        return {route.race for pair in changed for route in pair if route}


def make_plan(choices: Choices, election: Election, listings: Sequence[Listing], moves: Mapping[str, str]) -> Plan:
    """`moves` name the team to which each race was last moved."""
    matchmaker = Matchmaker(choices, {race.id: race.name for race in election.races.values()})
    teams = matchmaker.races(listings)
    routes: dict[tuple[str, str], Route | None] = dict.fromkeys((listing.feed, listing.id) for listing in listings)
    stands_on = {race: _standing(own, moves.get(race)) for race, own in teams.items()}
    joined = {}
    for race, own in teams.items():
        routed = dict(_routes(race, own, stands_on[race], matchmaker, choices))
        routes |= {(listing.feed, listing.id): route for listing, route in routed.items()}
        names = {listing: route.candidates for listing, route in routed.items()}
        joined[race] = Joined(stands_on[race], names, _places(routed))
    return Plan(routes, teams, stands_on, overlay_of(choices, election, joined, matchmaker))


def _standing(teams: Sequence[Team], moved_to: str | None) -> Team:
    """A preferred feed that turns up late takes the race only by a move, once it has caught up."""
    since = {team: min(member.since for member in team.members) for team in teams}
    first = next(team for team in teams if since[team] <= min(since.values()) + _TOGETHER)
    return next((team for team in teams if team.name == moved_to), first)


def _routes(
    race: str, teams: Sequence[Team], standing: Team, matchmaker: Matchmaker, choices: Choices
) -> Iterator[tuple[Listing, Route]]:
    """Names and ids are those of the preferred feed, so that a move changes nobody's name."""
    if len(teams) == 1 and not standing.is_sum and choices.names.keys().isdisjoint(standing.members[0].said.candidates):
        yield standing.members[0], Route(race, standing.members[0].counts_from, standing.members[0].withdrawn)
        return
    ballot: dict[str, str] = {}
    lead, found = teams[0].members[0].said.places, []
    for team in teams:
        for member in team.members:
            names = same_names(member.said.candidates, ballot, choices.aliases)
            ballot = {names[name]: party for name, party in member.said.candidates.items()} | ballot
            if team is not standing:
                units = {}
            elif team.is_sum:
                units = _own_units(member, team, matchmaker.county(member) or member.feed)
            else:
                units = _same_units(member.said.places, lead)
            found.append((member, team, units, names))
    renamed = choices.renamed(ballot)
    for member, team, units, names in found:
        shown = {own: renamed[name] for own, name in names.items()}
        stands = team is standing
        route = Route(race, member.counts_from, member.withdrawn, stands, team.is_sum, units, shown, True)
        yield member, replace(route, adds_spellings=choices.feed(member.feed).lists_all_rows) if route.merged else route


def _own_units(member: Listing, team: Team, county: str) -> dict[str, str]:
    """A part with no units is one itself, and ids that several parts use are told apart by county."""
    if not any(member.said.places):
        return {"": county}
    uses = Counter(unit for part in team.members for unit in part.said.places)
    return {unit: precinct_id(county, unit) if unit and uses[unit] > 1 else unit for unit in member.said.places}


def _same_units(own: Mapping[str, Place], lead: Mapping[str, Place]) -> dict[str, str]:
    names, lead_names = ([place.name for place in places.values()] for places in (own, lead))
    return {unit: unit for unit in own} | match_ids(list(own), list(lead), lead_names, names)


def _places(routed: Mapping[Listing, Route]) -> dict[str, Place]:
    """The units that the forecast stands on, described by the preferred feed where it has them."""
    lead, first = next(iter(routed.items()))
    if not first.is_shared:
        return dict(lead.said.places)
    known = {} if first.is_part else lead.said.places
    places = {}
    for listing, route in routed.items():
        for unit, spelt in route.units.items():
            if spelt or not route.is_part:
                places[spelt] = known.get(spelt, Place()).over(listing.said.places.get(unit, Place()))
    return places
