"""Decides which of the feeds' races are one race: as parts of a sum, or as each other's backups."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from forecaster.election.entries import REPORTERS, entries_id, is_over_a_feed
from forecaster.election.metadata import Description, Line
from forecaster.election.race import Candidate, Race, is_candidate
from forecaster.election.site_options import matches
from forecaster.inputs.settings.races import RaceSection
from forecaster.matching.candidates import same_candidates
from forecaster.matching.ids import match_ids
from forecaster.reconcile.race_config import RaceConfig, combined


@dataclass(frozen=True, slots=True, eq=False)
class FeedRace:
    """One race of one feed."""

    feed: str
    id: str
    since: datetime
    said: Description
    counts_from: datetime | None = None  # earlier counts were spelt otherwise
    withdrawn: Mapping[Line, datetime] = field(default_factory=dict)  # each counts only from then
    earlier_names: Mapping[str, str] = field(default_factory=dict)  # each as the feed spells it now

    @property
    def race(self) -> Race:
        return self.said.race or Race(self.id, self.id)


@dataclass(frozen=True, slots=True, eq=False)
class Layer:
    """A race of the reporters' feed, with its units and names as an official feed now spells them."""

    entered: FeedRace
    units: Mapping[str, str]
    candidates: Mapping[str, str]
    lists_all_units: bool  # it was set up with every place that the feed has

    @classmethod
    def over(cls, official: FeedRace, entered: FeedRace, aliases: Mapping[str, str]) -> "Layer":
        own, places, ballot = entered.said.places, official.said.places, official.said.candidates
        units = match_ids(list(own), list(places), [place.name for place in places.values()])
        if not is_over_a_feed(entered.id) and any(places):
            units.pop("", None)  # a reporter could no longer correct the whole race's figures
        # Each is matched alone, as places that were entered at different times may spell one person differently.
        names = {
            name: same_names({now: party}, ballot, aliases)[now]
            for name, party in entered.said.candidates.items()
            for now in [name if name in ballot else official.earlier_names.get(name, name)]
        }
        lists_all = not is_over_a_feed(entered.id) and places.keys() <= {"", *units.values()}
        return cls(entered, units, {name: now for name, now in names.items() if now in ballot}, lists_all)

    @property
    def unmatched(self) -> frozenset[str]:
        said = self.entered.said
        return frozenset((said.places.keys() - self.units.keys()) | (said.candidates.keys() - self.candidates.keys()))


@dataclass(frozen=True, slots=True, eq=False)
class RaceSource:
    """A source of a race's count: one feed, several that are added up, or one with reporters' entries over it."""

    name: str
    members: Sequence[FeedRace]
    county: str = ""  # whose votes these are, even if they are the whole race
    is_sum: bool = False
    lacks_members: bool = False
    entries: Sequence["Layer"] = ()  # laid over its one member; for any place, the first that has it counts

    @property
    def feeds(self) -> list[str]:
        """Those that must answer for it to be of use, and under which its subtotals are kept."""
        return [REPORTERS] if self.entries else [member.feed for member in self.members]

    def slice_of(self, whole: bool | None) -> str:
        return self.county if self.lacks_members or not whole else ""


class RaceMatcher:
    def __init__(self, config: RaceConfig, titles: Mapping[str, str]) -> None:
        """`titles` are the names that the user's files give to race ids."""
        self._config, self._titles = config, titles
        self._rank = {feed: rank for rank, feed in enumerate(config.feeds)}
        self.notes: list[str] = []
        self.listed: set[str] = set()  # every id that any feed has given
        self.used: set[int] = set()  # the id() of each section that has matched a race

    def sections(self, race: str, members: Sequence[FeedRace]) -> list[RaceSection]:
        ids = {race, *(member.id for member in members)}
        names = {*ids, *(member.race.name for member in members), *filter(None, map(self._titles.get, ids))}
        found = self._config.sections(names, {member.feed for member in members})
        self.used.update(map(id, found))
        return found

    def races(self, feed_races: Sequence[FeedRace]) -> dict[str, list[RaceSource]]:
        """Each race's sources, the preferred first."""
        in_order = sorted(feed_races, key=lambda one: (self._rank.get(one.feed, len(self._rank)), one.feed, one.id))
        entered = {one.id: one for one in in_order if one.feed == REPORTERS and is_over_a_feed(one.id)}
        # Of the reporters' other races, one that has no candidates left is set up no longer.
        in_order = [one for one in in_order if one.feed != REPORTERS or (one.id not in entered and one.said.candidates)]
        self.listed = {feed_race.id for feed_race in in_order}
        by_id = defaultdict(list)
        for feed_race, race in self._ids([feed_race for feed_race in in_order if self._is_chosen(feed_race)]):
            if not combined(self.sections(race, [feed_race])).skip:
                by_id[race].append(feed_race)
        races: dict[str, list[RaceSource]] = {}
        for race, members in by_id.items():
            # A feed that has left the config keeps only the races that no other gives.
            present = [one for one in members if one.feed in self._rank] or [max(members, key=lambda one: one.since)]
            for own_id, sources in self._apart(race, list(self._sources(race, present))):
                while own_id != race and (own_id in by_id or own_id in races):
                    own_id += "-2"
                races[own_id] = self._with_entries(own_id, sources, entered)
        return races

    def _with_entries(self, race: str, sources: list[RaceSource], entered: Mapping[str, FeedRace]) -> list[RaceSource]:
        """Adds the backup that reporters' entries make over one feed. A race as set up joins it, if all of it fits."""
        fed = [source for source in sources if source.name != REPORTERS]
        ids = {source: entries_id(source.name, source.members[0].id) for source in fed if not source.is_sum}
        phoned = {source: entered[own] for source, own in ids.items() if own in entered}
        if not (under := next(iter(phoned or ids), None)):
            return sources
        set_up = [source.members[0] for source in sources if source.name == REPORTERS]
        layers = [Layer.over(under.members[0], one, self._config.aliases) for one in (*phoned.values(), *set_up)]
        unmatched = [name or "the whole race" for layer in layers for name in sorted(layer.unmatched)]
        if not layers or (unmatched and not phoned):
            return sources
        if unmatched:
            self.notes.append(
                f"Reporters' entries for {unmatched[0]!r} in race {race!r} are held, as feed {under.name!r} has no "
                "such name. Enter those places again, or undo them."
            )
        return [*fed, replace(under, name=REPORTERS, entries=layers)]

    def _is_chosen(self, feed_race: FeedRace) -> bool:
        patterns = self._config.feed(feed_race.feed).races
        return not patterns or matches(patterns, (feed_race.id, feed_race.race.name))

    def _ids(self, feed_races: Sequence[FeedRace]) -> Iterator[tuple[FeedRace, str]]:
        """Gives each feed's race its id tonight. Two of one feed never share one, as their votes would be mixed."""
        wanted = {
            feed_race: combined(self.sections(feed_race.id, [feed_race])).id or feed_race.id for feed_race in feed_races
        }
        while True:
            claims = Counter((feed_race.feed, race) for feed_race, race in wanted.items())
            clashing = [one for one, race in wanted.items() if race != one.id and claims[one.feed, race] > 1]
            if not clashing:
                return iter(wanted.items())
            for feed_race in clashing:
                self.notes.append(
                    f"The id {wanted[feed_race]!r} fits several races of feed {feed_race.feed!r}, so none is renamed."
                )
                wanted[feed_race] = feed_race.id

    def _sources(self, race: str, members: Sequence[FeedRace]) -> Iterator[RaceSource]:
        summed = combined(self.sections(race, members)).sum
        parts = [member for member in members if member.feed in summed]
        for member in members:
            if member not in parts:
                yield RaceSource(member.feed, [member], self.county(member))
            elif member is parts[0]:
                lacks = len(parts) < len(set(summed))
                counties = [self.county(part) or part.feed for part in parts]
                county = " and ".join(counties) if lacks or any(map(self.county, parts)) else ""
                yield RaceSource(" + ".join(summed), parts, county, True, lacks)

    def county(self, feed_race: FeedRace) -> str:
        return self._config.feed(feed_race.feed).county or feed_race.race.slice_of

    def _apart(self, race: str, sources: list[RaceSource]) -> Iterator[tuple[str, list[RaceSource]]]:
        """Parts sources that use one id for different races, such as two counties' sheriffs, or a race and a slice."""
        groups: list[list[RaceSource]] = []
        for source in sorted(sources, key=lambda source: self._is_slice(race, source)) if len(sources) > 1 else sources:
            group = next((group for group in groups if self._are_one(race, group[0], source)), None)
            group.append(source) if group else groups.append([source])
        for group in groups:
            lead = group[0]
            if group is groups[0] and (len(groups) == 1 or lead.is_sum or not lead.county):
                yield race, group
                continue
            yield f"{race}-{lead.county or lead.name}", group
            if not lead.county:
                self.notes.append(
                    f"Race {race!r} has other candidates in feed {lead.name!r} than in {groups[0][0].name!r}, so the "
                    "two are kept apart; if they are one race, add [aliases]."
                )

    def _is_slice(self, race: str, source: RaceSource) -> bool:
        return bool(source.slice_of(combined(self.sections(race, source.members)).whole))

    def _are_one(self, race: str, lead: RaceSource, other: RaceSource) -> bool:
        if lead.county and other.county:
            same_place = bool(match_ids([lead.county], [other.county]))
        else:
            same_place = not (self._is_slice(race, lead) or self._is_slice(race, other))
        ours, theirs = (source.members[0].said.candidates for source in (lead, other))
        shared = set(same_names(theirs, ours, self._config.aliases).values()) & ours.keys()
        # Any two races may share a line such as Write-in.
        return same_place and (any(map(is_candidate, shared)) or not (ours and theirs))


def same_names(candidates: Mapping[str, str], ballot: Mapping[str, str], aliases: Mapping[str, str]) -> dict[str, str]:
    """Each name as the ballot spells it, or as it is. Both map names to parties."""
    known = tuple(Candidate(*entry) for entry in ballot.items())
    found = {}
    for name, party in candidates.items():
        places = () if name in ballot else same_candidates(Candidate(aliases.get(name, name), party), known)
        found[name] = known[places[0]].name if len(places) == 1 else name
    claims = Counter(found.values())
    return {name: spelt if claims[spelt] == 1 else name for name, spelt in found.items()}
