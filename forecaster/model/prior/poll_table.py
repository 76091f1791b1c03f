"""The night's polls as columns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.election import Election
from forecaster.election.polls import Poll
from forecaster.matching.names import party_key
from forecaster.model.prior.field import TINY, Field, numbered, sums


@dataclass(frozen=True, slots=True, eq=False)
class PollTable:
    """The polls as columns, by race and then oldest first, and their answers. A cell is one firm's polls of a race."""

    polls: Sequence[Poll]
    race: Ints  # (polls,)
    day: Ints  # (polls,), as an ordinal
    age: Floats  # (polls,), days before the election
    sample: Floats  # (polls,), NaN where unknown
    wider: Bools  # (polls,): of registered voters or adults, not likely voters
    decided: Floats  # (polls,), the answers' total, 0 to 1
    cell: Ints  # (polls,)
    cell_race: Ints  # (cells,)
    cell_firm: Ints  # (cells,)
    poll: Ints  # (answers,)
    slot: Ints  # (answers,)
    share: Floats  # (answers,), of the decided
    flattered: Bools  # (answers,): the candidate's party paid for the poll

    def normalised(self, shares: Floats) -> Floats:
        return shares / sums(self.poll, shares)[self.poll]

    def freshness(self, half_life: float, discount: float) -> Floats:
        """The part of its precision that each poll keeps, by how much older it is than its race's newest."""
        newest = self.day[np.searchsorted(self.race, self.race, side="right") - 1]
        return np.exp2(-discount * (newest - self.day) / half_life).clip(min=TINY)

    def up_to(self, first: int, ends: Ints, slots: slice) -> tuple[Self, Ints, Ints]:
        """A race for each of `ends`, with one race's polls from `first` to that row; and those rows' indices here."""
        race, polls = np.nonzero(np.arange(first, ends[-1] + 1) <= ends[:, None])
        start, stop = np.searchsorted(self.poll, [first, ends[-1] + 1])
        answer_race, answers = np.nonzero(self.poll[start:stop] <= ends[:, None])
        polls, answers = polls + first, answers + start
        cells = self.cell[polls] - self.cell[polls].min()
        width = cells.max() + 1
        copies = type(self)(
            polls=(),
            race=race,
            day=self.day[polls],
            age=self.age[polls],
            sample=self.sample[polls],
            wider=self.wider[polls],
            decided=self.decided[polls],
            cell=race * width + cells,
            cell_race=np.repeat(np.arange(len(ends)), width),
            cell_firm=np.tile(np.arange(width), len(ends)),
            poll=np.searchsorted(race, np.arange(len(ends)))[answer_race] + self.poll[answers] - first,
            slot=answer_race * (slots.stop - slots.start) + self.slot[answers] - slots.start,
            share=self.share[answers],
            flattered=self.flattered[answers],
        )
        return copies, polls, answers


def tabulate(election: Election, field: Field, polls: Mapping[str, Sequence[Poll]]) -> PollTable:
    kept, races, answers = _usable(field, polls)
    race, day = np.array(races, np.int64), np.array([poll.end_date.toordinal() for poll in kept], np.int64)
    row = np.repeat(np.arange(len(kept)), [len(listed) for listed in answers])
    slot = np.array([slot for listed in answers for slot in listed], np.int64)
    percent = np.array([percent for listed in answers for percent in listed.values()], np.float64)
    # Polls that name no firm are taken to come from different ones.
    firm = numbered([poll.pollster.casefold() or number for number, poll in enumerate(kept)])
    _, firsts, cell = np.unique(race * len(kept) + firm, return_index=True, return_inverse=True)
    party = numbered(["", *field.parties, *(party_key(poll.partisan) for poll in kept)])[1:]
    sponsor, total = party[len(field.parties) :], sums(row, percent)
    return PollTable(
        polls=kept,
        race=race,
        day=day,
        age=(_election_days(election, field, int(day.max(initial=0)))[race] - day).clip(min=0),
        sample=np.array([poll.sample_size or np.nan for poll in kept], np.float64),
        wider=np.array([poll.population in ("rv", "a") for poll in kept], np.bool_),
        decided=(total / 100).clip(max=1),
        cell=cell,
        cell_race=race[firsts],
        cell_firm=firm[firsts],
        poll=row,
        slot=slot,
        share=percent / total[row],
        flattered=(sponsor[row] > 0) & (sponsor[row] == party[slot]),
    )


def _usable(field: Field, polls: Mapping[str, Sequence[Poll]]) -> tuple[list[Poll], list[int], list[dict[int, float]]]:
    """Each poll that compares two or more of its ballot's candidates, its race, and its answers by slot."""
    kept, races, answers = [], [], []
    for index, (race_id, ballot) in enumerate(field.ballots.items()):
        if not (race_polls := polls.get(race_id)):
            continue
        slots = {candidate: slot for slot, candidate in enumerate(ballot, int(field.first[index]))}
        for poll in sorted(race_polls, key=lambda poll: poll.end_date):
            listed = {slots[candidate]: percent for candidate, percent in poll.answers if candidate in slots}
            if len(listed) > 1 and any(listed.values()):
                kept.append(poll)
                races.append(index)
                answers.append(listed)
    return kept, races, answers


def _election_days(election: Election, field: Field, newest_poll: int) -> Floats:
    closes = (race.polls_close if (race := election.races.get(race_id)) else None for race_id in field.ballots)
    return np.array([close.toordinal() if close else newest_poll for close in closes], np.float64)
