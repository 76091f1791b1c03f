"""What is known at a moment besides the count: each race's ballot, its polls matched to that, and its prior."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, time
from typing import TypeVar

from propcache import cached_property

from forecaster.election.election import Election
from forecaster.election.polls import Poll, Prior
from forecaster.election.race import Ballot, Race
from forecaster.matching.candidates import with_ballot_names
from forecaster.matching.names import fold
from forecaster.matching.poll_questions import ballot_from_polls, match_polls
from forecaster.matching.poll_races import assign_polls
from forecaster.model.arrays.cell_index import Blocks
from forecaster.model.posterior import Priors
from forecaster.model.prior.estimate import race_priors
from forecaster.model.prior.national import NationalPoll, national_poll
from forecaster.model.prior.poll_averages import PollAverages, poll_averages

_Value = TypeVar("_Value")


@dataclass(frozen=True, eq=False)
class Beliefs:
    election: Election
    ballots: Mapping[str, Ballot]  # of every race, in order of id
    races: Mapping[str, Race]  # likewise, with the ballot's names for all whom their settings name
    unreported: Mapping[str, Ballot]  # those known only from polls
    polls: Mapping[str, Sequence[Poll]]
    notes: Mapping[str, tuple[str, ...]]  # on polls, by race; the empty id holds those on the whole file
    rule_notes: Mapping[str, tuple[str, ...]]  # on blocs, rounds and typed priors, by race
    national: Mapping[str, NationalPoll] = field(default_factory=dict)  # by chamber
    _priors: dict[float, tuple[Blocks, list[Priors]]] = field(default_factory=dict)

    @cached_property
    def by_race(self) -> Mapping[str, Prior]:
        return self._race_priors(1)

    @cached_property
    def averages(self) -> PollAverages:
        return poll_averages(self.election, self.ballots, self.polls)

    def priors(self, blocks: Blocks, discount: float = 1.0) -> list[Priors]:
        if discount not in self._priors or self._priors[discount][0] is not blocks:
            by_race = self.by_race if discount == 1 else self._race_priors(discount)
            self._priors[discount] = blocks, Priors.by_block(blocks, by_race)
        return self._priors[discount][1]

    def _race_priors(self, discount: float) -> Mapping[str, Prior]:
        return race_priors(self.election, self.ballots, self.polls, discount, self.national)

    def only(self, races: Collection[str]) -> "Beliefs":
        def kept(by_race: Mapping[str, _Value]) -> dict[str, _Value]:
            return {race: value for race, value in by_race.items() if race in races}

        return replace(
            self, ballots=kept(self.ballots), unreported=kept(self.unreported), polls=kept(self.polls), _priors={}
        )


class KnownPolls:
    def __init__(self, election: Election) -> None:
        self._election = election
        self._chambers = {fold(race.chamber): race.chamber for race in election.races.values() if race.chamber}
        self._polls = sorted(election.polls, key=_known_from)
        self.times = [_known_from(poll) for poll in self._polls]
        self._matched: dict[str, tuple[object, tuple[tuple[Poll, ...], tuple[str, ...]]]] = {}
        self._last: tuple[object, Beliefs] | None = None

    def beliefs(self, moment: datetime, reported: Mapping[str, Ballot]) -> Beliefs:
        """The ballots, polls and priors known at a moment, given the ballots that feeds have `reported`."""
        known = bisect_right(self.times, moment)
        if self._last is None or self._last[0] != (known, reported):
            self._last = (known, reported), self._beliefs(self._polls[:known], reported)
        return self._last[1]

    def _beliefs(self, polls: Sequence[Poll], reported: Mapping[str, Ballot]) -> Beliefs:
        polls = sorted(polls, key=lambda poll: (poll.race, poll.end_date, poll.id, poll.answers))
        national, notes_of_chambers = self._national(polls)
        listed = {*reported, *self._election.races}
        polls = [poll for poll in polls if poll.race in listed or fold(poll.race) not in self._chambers]
        by_race, loose = assign_polls(polls, reported, self._election.races)
        unreported = {race: ballot_from_polls(own) for race, own in by_race.items() if race not in reported}
        unreported = {race: ballot for race, ballot in unreported.items() if ballot}
        ballots = dict(sorted({**reported, **unreported}.items()))
        matched = {
            race: self._match(race, ballot, by_race[race]) for race, ballot in ballots.items() if race in by_race
        }
        notes = {"": (*loose, *notes_of_chambers)} | {race: said for race, (_, said) in matched.items()}
        ruled = {race: with_ballot_names(self._election.race(race), ballot) for race, ballot in ballots.items()}
        races = {race: own for race, (own, _) in ruled.items()}
        election = replace(
            self._election, races={key: races.get(key, own) for key, own in self._election.races.items()}
        )
        own_polls = {race: own for race, (own, _) in matched.items()}
        rule_notes = {race: said for race, (_, said) in ruled.items() if said}
        return Beliefs(election, ballots, races, unreported, own_polls, notes, rule_notes, national)

    def _national(self, polls: Sequence[Poll]) -> tuple[dict[str, NationalPoll], list[str]]:
        """The average of the polls that name a chamber as their race, and a sentence for each that cannot be used."""
        averages, notes, by_chamber = {}, [], defaultdict(list)
        for poll in polls:
            if (chamber := self._chambers.get(fold(poll.race))) and self._election.race(poll.race).chamber != chamber:
                by_chamber[chamber].append(poll)
        for chamber, own in by_chamber.items():
            members = [race for race in self._election.races.values() if race.chamber == chamber]
            whole = Race(chamber, chamber, max(filter(None, (race.polls_close for race in members)), default=None))
            if not (ballot := ballot_from_polls(own)):
                continue
            matched = {chamber: match_polls(whole, ballot, own)[0]}
            prior = race_priors(Election(races={chamber: whole}), {chamber: ballot}, matched)[chamber]
            if average := national_poll(self._election, chamber, ballot, prior):
                averages[chamber] = average
            else:
                notes.append(
                    f"The polls of {chamber!r} are not used, as nothing says how it voted last time. Give the parties' "
                    "national votes in the baseline, with that name as the race."
                )
        return averages, notes

    def _match(self, race: str, ballot: Ballot, polls: list[Poll]) -> tuple[tuple[Poll, ...], tuple[str, ...]]:
        if race not in self._matched or self._matched[race][0] != (ballot, polls):
            self._matched[race] = (ballot, polls), match_polls(self._election.race(race), ballot, polls)
        return self._matched[race][1]


def _known_from(poll: Poll) -> datetime:
    dated = datetime.combine(poll.end_date, time(), UTC)
    return max(dated, poll.known_at or dated)
