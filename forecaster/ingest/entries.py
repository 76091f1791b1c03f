"""Makes the reporters' feed: the races that editors set up, and official counts with phoned-in places laid over them.

As it holds the official figures too, it is ahead of the official feed by just the places that are phoned in, and it
backs that feed up as any other would.
"""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from math import isnan
from typing import NamedTuple

from pydantic import TypeAdapter

from forecaster.election.decision import Act, Decision, in_force, undone
from forecaster.election.entries import REPORTERS, EnteredRace, PhonedCount, PlaceCount, TypedBallot
from forecaster.election.errors import ForecasterError
from forecaster.election.race import Race
from forecaster.election.report import UNREADABLE, Counts, VoteTable, as_counter

BALLOT_JSON, PHONED_JSON = TypeAdapter(TypedBallot), TypeAdapter(PhonedCount)
_CAUGHT_UP = 0.9  # of a reporter's total: a later official count as large as this is the better figure

_Key = tuple[str, str]  # a feed, and its id for a race


class Entries(NamedTuple):
    """What stands of all that was set up and phoned in."""

    ballots: dict[str, TypedBallot]  # by race
    phoned: dict[_Key, dict[str, PhonedCount]]  # and by unit; a race stays here when its entries are undone
    stamps: dict[tuple[_Key, str], float]  # of the last entry or undo, which tells a correction from an old copy

    @classmethod
    def of(cls, decisions: Sequence[Decision]) -> "Entries":
        entries, standing, targets = cls({}, {}, {}), in_force(decisions), undone(decisions)
        for at, decision in enumerate(decisions):
            own = decisions[targets.get(at, at)]
            if own.kind is Act.BALLOT and at in standing:
                entries.ballots[own.race] = BALLOT_JSON.validate_json(own.words)
            elif own.kind is Act.ENTRY:
                phoned = PHONED_JSON.validate_json(own.words)
                places = entries.phoned.setdefault(key := (phoned.feed, phoned.race), {})
                places |= {own.unit: phoned} if at in standing else {}
                entries.stamps[key, own.unit] = decision.time.timestamp()
        return entries

    def races(self, official: Callable[[str, str], EnteredRace | None]) -> list[EnteredRace]:
        """`official` gives a feed's race as it now stands."""
        under = {(REPORTERS, race): _uncounted(race, ballot) for race, ballot in self.ballots.items()}
        under |= {key: race for key in self.phoned if key[0] != REPORTERS and (race := official(*key))}
        return list({key[1]: self._laid_over(key, race) for key, race in under.items()}.values())

    def require_votes_kept(self, race: str, ballot: TypedBallot | None) -> None:
        """Refuses a set-up, or none at all, that has no room for what was entered."""
        names, places = (dict(ballot.candidates), ballot.places or ("",)) if ballot else ({}, ())
        for unit, phoned in self.phoned.get((REPORTERS, race), {}).items():
            lost = [own for own, votes in phoned.count.votes.items() if votes and own not in names]
            if phoned.count.total and (lost or unit not in places):
                raise ForecasterError(
                    f"{(lost or [unit or 'The whole race'])[0]} has votes, which would be lost. Undo those entries "
                    "first, or rename a candidate from the race's page."
                )

    def _laid_over(self, key: _Key, under: EnteredRace) -> EnteredRace:
        places, gained = dict(under.places), Counter[str]()
        for unit, official in under.places.items():
            phoned = self.phoned.get(key, {}).get(unit)
            if phoned and (key[0] == REPORTERS or stands_in(phoned, official)):
                places[unit] = phoned.count
                gained.update(phoned.count.votes)
                gained.subtract(official.votes)
            if stamp := self.stamps.get((key, unit)):
                places[unit] = replace(places[unit], stamp=max(stamp, official.stamp or 0))
        if len(places) > 1 and (whole := places.get("")):
            gained.update(whole.votes)
            stamp = max(filter(None, (place.stamp for place in places.values())), default=None)
            places[""] = replace(whole, votes={name: max(votes, 0) for name, votes in gained.items()}, stamp=stamp)
        return replace(under, places=places)


def stands_in(phoned: PhonedCount, official: PlaceCount) -> bool:
    """Whether a reporter's figures are ahead of an official count that has neither finished nor since caught up."""
    has_caught_up = official.total != phoned.official_total and official.total >= _CAUGHT_UP * phoned.count.total
    return phoned.count.total > official.total and not (has_caught_up or official.is_final)


def _uncounted(race: str, ballot: TypedBallot) -> EnteredRace:
    described = Race(race, ballot.name, ballot.polls_close, ballot.rule, seats=ballot.seats)
    return EnteredRace(described, dict(ballot.candidates), dict.fromkeys(ballot.places or [""], PlaceCount()))


def place_counts(counts: Counts) -> Mapping[str, PlaceCount]:
    """One race's latest rows by unit, with modes added up. Test votes and unreadable ones are none."""
    votes = counts.votes * ~(counts.test | (counts.status == UNREADABLE))
    table = VoteTable(zip(counts.unit, counts.mode, counts.candidate, votes.tolist(), strict=True))
    places = {unit: PlaceCount(dict(as_counter(table.in_unit(unit)))) for unit in dict.fromkeys(counts.unit.tolist())}
    totals = counts[(counts.mode == "") & ~counts.test]
    for unit, row in dict(zip(totals.unit.tolist(), range(len(totals)), strict=True)).items():
        reporting, precincts = (
            None if isnan(column[row]) else int(column[row])
            for column in (totals.precincts_reporting, totals.precincts_total)
        )
        is_final = totals.status[row] not in ("", UNREADABLE)
        places[unit] = replace(places[unit], reporting=reporting, precincts=precincts, is_final=is_final)
    return places
