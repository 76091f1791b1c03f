"""The engine's first step: which unit, race or candidate each name in the inputs and the decisions means.

Screening, the model and the desk then work on ids alone. A name is matched only against what the feeds had listed by
then, so that a backtest matches as the live night did.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, time
from functools import cached_property
from itertools import groupby
from operator import itemgetter
from typing import TypeVar

from forecaster.election.decision import Decision
from forecaster.election.election import Election, same_units
from forecaster.election.polls import Poll, Prior
from forecaster.election.race import Ballot
from forecaster.election.report import Counts
from forecaster.matching.candidates import ids_now, party_notes, with_ballot_names
from forecaster.matching.ids import id_notes, match_ids
from forecaster.matching.poll_questions import ballot_from_polls, match_polls
from forecaster.matching.poll_races import assign_polls
from forecaster.model.arrays.reporting_units import BLANK, UNKNOWN, ReportingUnits
from forecaster.model.posterior import Priors
from forecaster.model.prior.estimate import race_priors
from forecaster.model.prior.poll_averages import PollAverages, poll_averages

_Value = TypeVar("_Value")


class Identities:
    def __init__(self, election: Election, earlier: "Identities | None" = None, forget: Collection[str] = ()) -> None:
        """Carries on from `earlier` ones, made under other inputs, but for the races to `forget`."""
        batches_by_race = (
            {race: own for race, own in earlier.batches_by_race.items() if race not in forget} if earlier else {}
        )
        self.election = election
        self.batches_by_race: dict[str, list[set[str]]] = defaultdict(
            list, batches_by_race
        )  # each race's units, as they came
        self.input_ids: dict[str, dict[str, str]] = {}  # by race: each listed unit's id in the inputs, if they have it
        self.new_ids = ids_now(election.races.values())  # by a race's earlier id
        self._listed = {
            (race, unit) for race, batches in batches_by_race.items() for batch in batches for unit in batch
        }
        self._notes: dict[str, tuple[ReportingUnits, tuple[str, ...]]] = {}
        for race, batches in batches_by_race.items():
            if earlier and same_units(earlier.election, election, race):
                self.input_ids[race] = earlier.input_ids[race]
                continue
            for upto in range(len(batches)):
                self._match_units(race, batches[: upto + 1])

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_notes": {}}

    def take(self, counts: Counts) -> None:
        """Matches the units that these rows list for the first time."""
        new = set(zip(counts.race.tolist(), counts.unit.tolist(), strict=True)) - self._listed
        self._listed |= new
        for race, own in groupby(sorted(new), itemgetter(0)):
            self.batches_by_race[race].append({unit for _, unit in own})
            self._match_units(race, self.batches_by_race[race])

    def _match_units(self, race: str, batches: Sequence[set[str]]) -> None:
        """Matches a race's unmatched units. A match stands, unless the feed comes to list the input's own id too."""
        known = _input_units(self.election, race)
        ids = {unit: own for unit, own in self.input_ids.get(race, {}).items() if own not in batches[-1]}
        spare, unmatched = sorted(known.keys() - ids.values()), set().union(*batches) - ids.keys() - {""}
        self.input_ids[race] = ids | match_ids(sorted(unmatched), spare, [known[unit] for unit in spare])

    def of_decision(self, decision: Decision, races: Collection[str] = ()) -> Decision:
        """The decision under its race's present id, among these and the races that the feeds have listed."""
        race = self.new_ids.get(decision.race, decision.race)
        if race not in self.batches_by_race and race not in races:
            race = match_ids([race], list({*self.batches_by_race, *races})).get(race, race)
        return decision._replace(race=race)

    def unit_of(self, decision: Decision) -> str:
        """The id of a decision's unit: the feed's if it has listed it, and else the inputs'."""
        unit, ids = decision.unit, self.input_ids.get(decision.race, {})
        if not unit or (decision.race, unit) in self._listed:
            return unit
        as_listed = {own: own for own in _input_units(self.election, decision.race)} | {
            own: fed for fed, own in ids.items()
        }
        known = set(as_listed.values()).union(*self.batches_by_race.get(decision.race, ()))
        return as_listed.get(unit) or match_ids([unit], list(known)).get(unit, unit)

    def notes(self, units: ReportingUnits) -> tuple[str, ...]:
        """Sentences on the units and parties that the feed lists for a race, and that the inputs lack or respell."""
        if self._notes.get(units.race, (None,))[0] is not units:
            known, rows = (
                units.reference,
                zip(units.unit_id, units.unit_row, units.unit_known, strict=True),
            )
            listed, ids = {unit: row for unit, fed, row in rows if fed != BLANK}, list(known.row_of)
            notes = id_notes(listed, {unit: ids[row] for unit, row in listed.items() if row != UNKNOWN}, ids)
            self._notes[units.race] = units, (*notes, *party_notes(units.ballot, known.parties))
        return self._notes[units.race][1]


def _input_units(election: Election, race: str) -> dict[str, str]:
    """The names of a race's units in the inputs, by id."""
    units, baseline = election.units.get(race), election.baselines.get(race)
    names = dict.fromkeys(baseline.unit.tolist() if baseline else (), "")
    return names | (dict(zip(units.id.tolist(), units.name.tolist(), strict=True)) if units else {})


@dataclass(frozen=True, eq=False)
class Beliefs:
    election: Election
    ballots: Mapping[str, Ballot]  # of every race, in order of id
    unreported: Mapping[str, Ballot]  # those known only from polls
    polls: Mapping[str, Sequence[Poll]]
    notes: Mapping[str, tuple[str, ...]]  # on polls, by race; the empty id holds those on the whole file
    rule_notes: Mapping[str, tuple[str, ...]]  # on blocs and typed priors, by race
    _priors: dict[float, Priors] = field(default_factory=dict)

    @cached_property
    def by_race(self) -> Mapping[str, Prior]:
        return race_priors(self.election, self.ballots, self.polls)

    @cached_property
    def averages(self) -> PollAverages:
        return poll_averages(self.election, self.ballots, self.polls)

    def priors(self, discount: float = 1.0) -> Priors:
        if discount not in self._priors:
            by_race = self.by_race if discount == 1 else race_priors(self.election, self.ballots, self.polls, discount)
            self._priors[discount] = Priors.of([by_race[race] for race in self.ballots])
        return self._priors[discount]

    def only(self, races: Collection[str]) -> "Beliefs":
        def kept(by_race: Mapping[str, _Value]) -> dict[str, _Value]:
            return {race: value for race, value in by_race.items() if race in races}

        return Beliefs(
            self.election, kept(self.ballots), kept(self.unreported), kept(self.polls), self.notes, self.rule_notes
        )


class KnownPolls:
    def __init__(self, election: Election) -> None:
        self._election = election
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
        by_race, loose = assign_polls(polls, reported, self._election.races)
        unreported = {race: ballot_from_polls(own) for race, own in by_race.items() if race not in reported}
        unreported = {race: ballot for race, ballot in unreported.items() if ballot}
        ballots = dict(sorted({**reported, **unreported}.items()))
        matched = {
            race: self._match(race, ballot, by_race[race]) for race, ballot in ballots.items() if race in by_race
        }
        notes = {"": loose} | {race: said for race, (_, said) in matched.items()}
        typed = (race for race in self._election.races.values() if race.id in ballots and (race.blocs or race.prior))
        ruled = {race.id: with_ballot_names(race, ballots[race.id]) for race in typed}
        election = replace(
            self._election, races={**self._election.races, **{key: race for key, (race, _) in ruled.items()}}
        )
        own_polls, rule_notes = (
            {race: own for race, (own, _) in matched.items()},
            {race: said for race, (_, said) in ruled.items()},
        )
        return Beliefs(election, ballots, unreported, own_polls, notes, rule_notes)

    def _match(self, race: str, ballot: Ballot, polls: list[Poll]) -> tuple[tuple[Poll, ...], tuple[str, ...]]:
        if race not in self._matched or self._matched[race][0] != (ballot, polls):
            self._matched[race] = (ballot, polls), match_polls(self._election.race(race), ballot, polls)
        return self._matched[race][1]


def _known_from(poll: Poll) -> datetime:
    dated = datetime.combine(poll.end_date, time(), UTC)
    return max(dated, poll.known_at or dated)
