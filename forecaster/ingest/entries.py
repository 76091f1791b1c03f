"""Makes the reporters' feed: the races that editors set up, and the places phoned in for other feeds' races."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pydantic import TypeAdapter

from forecaster.election.decision import Act, Decision, in_force, undone
from forecaster.election.entries import EnteredRace, PhonedCount, PlaceCount, TypedBallot, entries_id, is_over_a_feed
from forecaster.election.errors import ForecasterError
from forecaster.election.race import Race

BALLOT_JSON, PHONED_JSON = TypeAdapter(TypedBallot), TypeAdapter(PhonedCount)


class Entries(NamedTuple):
    """What stands of all that was set up and phoned in."""

    ballots: dict[str, TypedBallot]  # by race
    phoned: dict[str, dict[str, PlaceCount]]  # by `entries_id` and unit; a race stays when its entries are undone
    stamps: dict[tuple[str, str], float]  # of the last entry or undo, which tells a correction from an old copy

    @classmethod
    def of(cls, decisions: Sequence[Decision]) -> "Entries":
        entries, standing, targets = cls({}, {}, {}), in_force(decisions), undone(decisions)
        for at, decision in enumerate(decisions):
            own = decisions[targets.get(at, at)]
            if own.kind is Act.BALLOT and at in standing:
                entries.ballots[own.race] = BALLOT_JSON.validate_json(own.words)
            elif own.kind is Act.ENTRY:
                phoned = PHONED_JSON.validate_json(own.words)
                places = entries.phoned.setdefault(race := entries_id(phoned.feed, phoned.race), {})
                entries.stamps[race, own.unit] = stamp = decision.time.timestamp()
                places |= {own.unit: replace(phoned.count, stamp=stamp)} if at in standing else {}
        return entries

    def races(self) -> list[EnteredRace]:
        over = [EnteredRace(Race(race, race), {}, own) for race, own in self.phoned.items() if is_over_a_feed(race)]
        return [*(self._set_up(race, ballot) for race, ballot in self.ballots.items()), *over]

    def require_votes_kept(self, race: str, ballot: TypedBallot | None) -> None:
        """Refuses a set-up, or none at all, that has no room for what was entered."""
        names, places = (dict(ballot.candidates), ballot.places or ("",)) if ballot else ({}, ())
        for unit, phoned in self.phoned.get(race, {}).items():
            lost = [own for own, votes in phoned.votes.items() if votes and own not in names]
            if phoned.total and (lost or unit not in places):
                raise ForecasterError(
                    f"{(lost or [unit or 'The whole race'])[0]} has votes, which would be lost. Undo those entries "
                    "first, or rename a candidate from the race's page."
                )

    def _set_up(self, race: str, ballot: TypedBallot) -> EnteredRace:
        phoned = self.phoned.get(race, {})
        places = {
            unit: replace(phoned.get(unit, PlaceCount()), stamp=self.stamps.get((race, unit)))
            for unit in ballot.places or [""]
        }
        described = Race(race, ballot.name, ballot.polls_close, ballot.rule, seats=ballot.seats)
        return EnteredRace(described, dict(ballot.candidates), places)
