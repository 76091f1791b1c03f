"""Where each of the feeds' races goes, given the config and all that the feeds have said so far."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from itertools import permutations

from sqlalchemy import Connection

from forecaster.election.election import Election, precinct_id
from forecaster.election.metadata import Description, Line, Overrides, Part, UnitInfo
from forecaster.election.race import OTHER
from forecaster.matching.ids import match_ids
from forecaster.matching.misspellings import is_alike
from forecaster.matching.names import party_key
from forecaster.reconcile.race_config import RaceConfig
from forecaster.reconcile.race_settings import Joined, overrides_of
from forecaster.reconcile.race_sources import FeedRace, RaceMatcher, RaceSource, same_names
from forecaster.store.metadata import Metadata, read_metadata, read_moves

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
        """Whether every row that went the earlier way would go the same way now."""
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
    sources: Mapping[str, Sequence[RaceSource]] = field(default_factory=dict)  # by race, the preferred first
    stands_on: Mapping[str, RaceSource] = field(default_factory=dict)
    overrides: Overrides = field(default_factory=Overrides)

    def rerouted(self, earlier: "Plan", is_alike: Callable[[Route, Route], bool] = Route.extends) -> set[str]:
        """The races, of either plan, that would now have other rows than those that went to them."""
        pairs = ((self.routes[key], route) for key, route in earlier.routes.items())
        changed = ((now, then) for now, then in pairs if not (now and then and is_alike(now, then)))
        return {route.race for pair in changed for route in pair if route}


def make_plan(config: RaceConfig, election: Election, feed_races: Sequence[FeedRace], moves: Mapping[str, str]) -> Plan:
    """Routes every feed's races to tonight's. `moves` name the source to which each race was last moved."""
    matcher = RaceMatcher(config, {race.id: race.name for race in election.races.values()})
    sources = matcher.races(feed_races)
    routes: dict[tuple[str, str], Route | None] = dict.fromkeys(
        (feed_race.feed, feed_race.id) for feed_race in feed_races
    )
    stands_on = {race: _standing(own, moves.get(race)) for race, own in sources.items()}
    joined = {}
    for race, own in sources.items():
        routed = dict(_routes(race, own, stands_on[race], matcher, config))
        routes |= {(feed_race.feed, feed_race.id): route for feed_race, route in routed.items()}
        names = {feed_race: route.candidates for feed_race, route in routed.items()}
        joined[race] = Joined(stands_on[race], names, _places(routed), _parts(routed))
    return Plan(routes, sources, stands_on, overrides_of(config, election, joined, matcher))


def _standing(sources: Sequence[RaceSource], moved_to: str | None) -> RaceSource:
    """The source that a race stands on. A preferred feed that turns up late takes it only by a move."""
    since = {source: min(member.since for member in source.members) for source in sources}
    first = next(source for source in sources if since[source] <= min(since.values()) + _TOGETHER)
    return next((source for source in sources if source.name == moved_to), first)


def _routes(
    race: str, sources: Sequence[RaceSource], standing: RaceSource, matcher: RaceMatcher, config: RaceConfig
) -> Iterator[tuple[FeedRace, Route]]:
    """Each feed's route into a race, in the preferred feed's names and ids, so that a move changes no name."""
    renames = config.renames_in([*(member.id for source in sources for member in source.members), race])
    if (
        len(sources) == 1
        and not renames
        and not standing.is_sum
        and config.names.keys().isdisjoint(standing.members[0].said.candidates)
    ):
        yield standing.members[0], Route(race, standing.members[0].counts_from, standing.members[0].withdrawn)
        return
    ballot: dict[str, str] = {}
    lead, found = sources[0].members[0].said.places, []
    for source in sources:
        for member in source.members:
            names = same_names(member.said.candidates, ballot, config.aliases)
            ballot = {names[name]: party for name, party in member.said.candidates.items()} | ballot
            if source is not standing:
                units = {}
            elif source.is_sum:
                units = _own_units(member, source, matcher.county(member) or member.feed)
            else:
                units = _same_units(member.said.places, lead)
            found.append((member, source, units, names))
    renamed = {own: renames.get(name, name) for own, name in config.renamed(ballot).items()}
    joins_rivals = any(new == OTHER or (new in ballot and not is_alike(name, new)) for name, new in renames.items())
    for member, source, units, names in found:
        shown = {own: renamed[name] for own, name in names.items()}
        stands = source is standing
        route = Route(race, member.counts_from, member.withdrawn, stands, source.is_sum, units, shown, True)
        adds_spellings = joins_rivals or config.feed(member.feed).lists_all_rows
        yield member, replace(route, adds_spellings=adds_spellings) if route.merged else route


def _own_units(member: FeedRace, source: RaceSource, county: str) -> dict[str, str]:
    """The ids of a part's units in a sum. With none it is one itself; shared ids are told apart by county."""
    if not any(member.said.places):
        return {"": county}
    uses = Counter(unit for part in source.members for unit in part.said.places)
    return {unit: precinct_id(county, unit) if unit and uses[unit] > 1 else unit for unit in member.said.places}


def _same_units(own: Mapping[str, UnitInfo], lead: Mapping[str, UnitInfo]) -> dict[str, str]:
    names, lead_names = ([place.name for place in places.values()] for places in (own, lead))
    return {unit: unit for unit in own} | match_ids(list(own), list(lead), lead_names, names)


def _places(routed: Mapping[FeedRace, Route]) -> dict[str, UnitInfo]:
    """The units that the forecast stands on, described by the preferred feed where it has them."""
    lead, first = next(iter(routed.items()))
    if not first.is_shared:
        return dict(lead.said.places)
    known = {} if first.is_part else lead.said.places
    places = {}
    for feed_race, route in routed.items():
        for unit, spelt in route.units.items():
            if spelt or not route.is_part:
                places[spelt] = known.get(spelt, UnitInfo()).over(feed_race.said.places.get(unit, UnitInfo()))
    return places


def _parts(routed: Mapping[FeedRace, Route]) -> dict[str, Part]:
    return {
        spelt: Part(feed_race.feed, is_one_unit=not unit)
        for feed_race, route in routed.items()
        if route.is_part
        for unit, spelt in route.units.items()
        if spelt
    }


class Catalogue:
    def __init__(self) -> None:
        self._feed_races: dict[tuple[str, str], FeedRace] = {}
        self._moves: dict[str, str] = {}
        self._read_until: datetime | None = None

    def catch_up(self, connection: Connection, until: datetime | None = None) -> bool:
        """Takes the stored descriptions and moves that it has not had yet. Returns whether there were any."""
        said = list(read_metadata(connection, self._read_until, until))
        for each in said:
            self.take(each)
            self._read_until = each.time
        moves, self._moves = self._moves, read_moves(connection, until)
        return bool(said) or moves != self._moves

    def take(self, said: Metadata) -> None:
        for race, news in said.races.items():
            feed_race = self._feed_races.setdefault(
                (said.feed, race), FeedRace(said.feed, race, said.time, Description())
            )
            if news.relists:
                new = _successors(feed_race.said.candidates, news.candidates)
                earlier = {old: new.get(name, name) for old, name in feed_race.earlier_names.items()} | new
                self._feed_races[said.feed, race] = replace(
                    feed_race,
                    counts_from=said.time if news.afresh else feed_race.counts_from,
                    withdrawn={**feed_race.withdrawn, **dict.fromkeys(news.withdrawn, said.time)},
                    earlier_names=earlier,
                )
            feed_race.said.update(news)

    def plan(self, config: RaceConfig, election: Election) -> Plan:
        return make_plan(config, election, list(self._feed_races.values()), self._moves)


def _successors(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """Each name that went, as it came back: spelt alike, or as the only other change and in the same party."""
    gone, come = (
        {name: own[name] for name in own if name not in other} for own, other in permutations((before, after))
    )
    found = {old: new for old, new in same_names(gone, come, {}).items() if new in come}
    went, came = gone.keys() - found.keys() - {OTHER}, come.keys() - found.values() - {OTHER}
    if len(went) == len(came) == 1 and party_key(gone[old := went.pop()]) == party_key(come[new := came.pop()]):
        found[old] = new
    return found
