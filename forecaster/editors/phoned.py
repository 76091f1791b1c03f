"""Results by phone: setting a race up with no feed, and entering a place's figures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from statistics import median

from forecaster.desk.figures import listed
from forecaster.editors.commands import LONGEST_NAME, plain_words, whole_number
from forecaster.editors.decider import Decider
from forecaster.editors.stored_race import StoredRace
from forecaster.election.decision import Act
from forecaster.election.entries import REPORTERS, PhonedCount, PlaceCount, TypedBallot, entries_id, has_unplaced_votes
from forecaster.election.errors import ForecasterError
from forecaster.election.metadata import UnitInfo
from forecaster.election.race import Candidate, Race, hints_at_a_sum, is_statistic
from forecaster.ingest.entries import BALLOT_JSON, PHONED_JSON, Entries
from forecaster.inputs.races import contradiction, parse_rule
from forecaster.inputs.tables.values import parse_closing_time
from forecaster.matching.names import fold
from forecaster.reconcile.race_sources import RaceSource
from forecaster.text import in_name_order

_MOST_CANDIDATES, _MOST_PLACES = 100, 1000
_LEAP = 5  # times its last figure or a usual place's, which suggests an extra digit
_FEW = 20  # votes, among which anything can happen


@dataclass(frozen=True, slots=True)
class TallySheet:
    """What a reporter fills in for one race, in the names of the feed that entries are laid over."""

    feed: str
    race: str
    names: Mapping[str, str]  # each candidate as the pages have them
    places: Mapping[str, UnitInfo]
    official: Mapping[str, PlaceCount]
    phoned: Mapping[str, PlaceCount]
    votes_each: int

    def last(self, unit: str) -> PlaceCount:
        official, phoned = self.official.get(unit, PlaceCount()), self.phoned.get(unit)
        return phoned if phoned and (self.feed == REPORTERS or phoned.stands_in_for(official)) else official

    def place_name(self, unit: str) -> str:
        return self.places[unit].name or unit or "The whole race"


class Reporter(Decider):
    def sheet(self, race: str) -> TallySheet:
        race, lookup = self._race(race)
        stored = StoredRace(self._election.database, race)
        if not (sources := stored.plan.sources.get(race)):
            raise ForecasterError(f"No feed has listed {lookup.name} yet, so an editor must first set it up.")
        source = next((source for source in sources if source.name == REPORTERS), sources[0])
        if source.is_sum:
            raise ForecasterError(f"{lookup.name} is the sum of several feeds, and cannot be entered by hand.")
        lead = source.members[0]
        route, places = stored.plan.routes[lead.feed, lead.id], lead.said.places
        units = sorted(filter(None, places), key=lambda unit: in_name_order(places[unit].name or unit)) or [""]
        return TallySheet(
            lead.feed,
            lead.id,
            {own: route.candidate(own) if route else own for own in lead.said.candidates},
            {unit: places.get(unit, UnitInfo()) for unit in units},
            {} if lead.feed == REPORTERS else stored.places(lead.feed),
            _phoned(source, Entries.of(stored.decisions)),
            stored.plan.overrides.races.get(race, lead.race).votes_each,
        )

    def enter(self, race: str, unit: str, votes: Mapping[str, str], progress: tuple[str, str], is_final: bool) -> str:
        """Enters a place's running totals, by the sheet's names. `progress` is the precincts in, and in all."""
        sheet, (race, lookup) = self.sheet(race), self._race(race)
        if unit not in sheet.places or votes.keys() != sheet.names.keys():
            raise ForecasterError(f"The places or candidates of {lookup.name} have changed; open its form again.")
        if lookup.is_certified:
            raise ForecasterError(f"{lookup.name} is certified. An editor must first mark it as counting.")
        if blank := [sheet.names[name] for name, text in votes.items() if not text.strip()]:
            raise ForecasterError(f"There is no figure for {blank[0]}; type 0 for no votes.")
        reporting, precincts = (whole_number(text, "precincts") if text.strip() else None for text in progress)
        if (reporting is None) != (precincts is None) or (reporting or 0) > (precincts or 0):
            raise ForecasterError("Give both the precincts that are in and all of them, or neither.")
        figures = {name: whole_number(text, "votes") for name, text in votes.items()}
        count, official = PlaceCount(figures, reporting, precincts, is_final), sheet.official.get(unit, PlaceCount())
        phoned = PhonedCount(sheet.feed, sheet.race, count)
        self.warnings += _unlikely(sheet, unit, count)
        if sheet.feed != REPORTERS and not count.stands_in_for(official):
            self.warnings.append("The official feed is at least as far along here, so its figures will stand.")
        elif unit and has_unplaced_votes(sheet.official):
            self.warnings.append("The official total has votes in no place, which may be these, so it will stand.")
        self._store(self._decision(Act.ENTRY, race, unit=unit, words=PHONED_JSON.dump_json(phoned).decode()))
        return f"{lookup.name}: entered {count.total:,} votes from {sheet.place_name(unit)}."

    def set_up(self, name: str, candidates: str, places: str, seats: str, rule: str, polls_close: str) -> str:
        """Sets a race up, or sets it up again. Candidates and places are one a line, and a party follows a `/`."""
        name, entries = plain_words(name, "race's name", LONGEST_NAME), Entries.of(self._stored())
        races = self.files.races()
        race = next((key for key, each in races.items() if fold(name) in (fold(key), fold(each.name))), name)
        if race in races and races[race].votes and race not in entries.ballots:
            stored = StoredRace(self._election.database, race)
            if any(source.name != REPORTERS for source in stored.plan.sources.get(race, ())):
                raise ForecasterError(f"A feed already gives {races[race].name}; reporters can enter it as it is.")
        people = [Candidate(*map(str.strip, line.split(" / ", 1))) for line in _lines(candidates, "candidate")]
        towns = _lines(places, "place")
        if not 0 < len(people) <= _MOST_CANDIDATES or len(towns) > _MOST_PLACES:
            raise ForecasterError(f"Give 1 to {_MOST_CANDIDATES} candidates, and at most {_MOST_PLACES:,} places.")
        for names in ([person.name for person in people], towns):
            if len(set(map(fold, names))) < len(names):
                raise ForecasterError("Two candidates or places have the same name; tell them apart.")
        if totals := [person.name for person in people if is_statistic(person.name)]:
            raise ForecasterError(f"{totals[0]!r} is a total or a count of ballots, and no candidate.")
        if totals := list(filter(hints_at_a_sum, towns)):
            raise ForecasterError(f"{totals[0]!r} would be taken for the sum of the other places; leave it out.")
        if earlier := entries.ballots.get(race):
            were = listed([person.name for person in earlier.candidates])
            self.warnings.append(f"This replaces the race {earlier.name}, which was set up with {were}.")
        try:
            close = parse_closing_time(polls_close) if polls_close.strip() else None
            ballot = TypedBallot(name, (*people,), (*towns,), whole_number(seats, "seats"), parse_rule(rule), close)
        except ValueError as error:
            raise ForecasterError(f"The closing time or the rule {error}.") from None
        if cause := contradiction(Race(race, name, rule=ballot.rule, seats=ballot.seats)) or not ballot.seats:
            raise ForecasterError(f"{name} cannot be set up, as {cause if ballot.seats else 'it has no seats'}.")
        entries.require_votes_kept(race, ballot)
        self._store(self._decision(Act.BALLOT, race, words=BALLOT_JSON.dump_json(ballot).decode()))
        return f"{name}: set up, with {len(people):,} on the ballot."


def _phoned(source: RaceSource, entries: Entries) -> dict[str, PlaceCount]:
    """Each place's last entry, in the source's names. The daemon may not have taken up the newest yet."""
    lead, layers = source.members[0], {layer.entered.id: layer for layer in source.entries}
    as_typed, found = {name: name for name in lead.said.candidates}, dict[str, PlaceCount]()
    for race in (entries_id(lead.feed, lead.id), *layers):
        units, names = (layer.units, layer.candidates) if (layer := layers.get(race)) else ({}, {})
        for unit, count in entries.phoned.get(race, {}).items():
            if respelt := count.respelt({**names, **as_typed}):
                found.setdefault(units.get(unit, unit), respelt)
    return found


def _lines(text: str, what: str) -> list[str]:
    return [plain_words(line, f"{what}'s name", LONGEST_NAME) for line in text.splitlines() if line.strip()]


def _unlikely(sheet: TallySheet, unit: str, count: PlaceCount) -> Iterator[str]:
    last, others = sheet.last(unit), {own: sheet.last(own) for own in sheet.places if own != unit}
    for name, votes in count.votes.items():
        before, shown = last.votes.get(name, 0), sheet.names[name]
        if votes < before:
            yield f"{shown} had {before:,} here, and would fall to {votes:,}. Enter running totals, not new votes."
        elif votes > 2 * before > 2 * _FEW and votes * last.total > _LEAP * before * max(
            count.total - votes + before, 1
        ):
            yield f"{shown} would leap from {before:,} to {votes:,}, far more than the others. Is there an extra digit?"
    if (voters := sheet.places[unit].electorate) and count.total > voters * sheet.votes_each:
        yield f"That is {count.total:,} votes from {voters:,.0f} registered voters."
    sizes = [other.total for other in others.values() if other.total]
    if (
        sizes
        and count.total > _FEW
        and count.total > _LEAP * max(median(sizes), last.total)
        and count.total > max(sizes)
    ):
        yield f"That is {count.total:,} votes, where a usual place so far has {median(sizes):,.0f}."
    if twins := [own for own, other in others.items() if count.total > _FEW and other.votes == count.votes]:
        yield f"{sheet.place_name(twins[0])} has exactly these figures. Is this the right place?"
    elsewhere = {name: sum(other.votes.get(name, 0) for other in others.values()) for name in count.votes}
    usual = last.votes if last.total > _FEW else elsewhere
    if count.total > _FEW and sum(usual.values()) > _FEW:
        shifts = {
            name: votes / count.total - usual.get(name, 0) / sum(usual.values()) for name, votes in count.votes.items()
        }
        where, gainer = (
            "in the last figures" if usual is last.votes else "elsewhere",
            max(shifts, key=shifts.__getitem__),
        )
        if shifts[loser := min(shifts, key=shifts.__getitem__)] < (-0.15 if usual is last.votes else -0.35):
            yield f"{sheet.names[loser]} does far worse than {where}. Are two figures swapped, or is a digit missing?"
        elif _has_leapt(gainer, count.votes, usual):
            yield f"{sheet.names[gainer]} does far better than {where}. Is there an extra digit?"


def _has_leapt(name: str, votes: Mapping[str, int], usual: Mapping[str, int]) -> bool:
    """Whether a candidate's odds are nearer ten times their usual ones than those."""
    own, before = votes[name], usual.get(name, 0)
    return own > 10 * _FEW and own * (sum(usual.values()) - before) > 10**0.5 * before * (sum(votes.values()) - own)
