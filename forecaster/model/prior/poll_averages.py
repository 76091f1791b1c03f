"""What the polls alone say of each race: the average, its path over time, and each poll's weight."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from propcache import cached_property

from forecaster.election.arrays import Floats, Ints
from forecaster.election.election import Election
from forecaster.election.polls import AveragePoint, Poll, PollAverage, Prior, WeighedPoll
from forecaster.election.race import Ballot
from forecaster.model.distributions import StudentT
from forecaster.model.prior.constants import CONSTANTS
from forecaster.model.prior.estimate import PriorEvidence
from forecaster.model.prior.field import SMALLEST_SHARE, Belief, Field, PartyAxis
from forecaster.model.prior.poll_pool import CorrectedPolls, Pool, correct_polls, pool

FREEDOM = 5  # degrees of freedom of the Student t that the polls' misses follow
MOST_PATH_POINTS = 30


def poll_averages(
    election: Election, ballots: Mapping[str, Ballot], polls: Mapping[str, Sequence[Poll]], discount: float = 1.0
) -> "PollAverages":
    """Takes the same arguments as `race_priors`."""
    return PollAverages(PriorEvidence.of(election, ballots, polls), discount)


class PollAverages:
    """The night's polls, corrected together; each race's path is worked out when asked for."""

    def __init__(self, evidence: PriorEvidence, discount: float) -> None:
        self._field, self._axis, self._table = evidence.field, evidence.axis, evidence.table
        self._discount = discount
        self._corrected = correct_polls(self._field, self._axis, self._table, CONSTANTS, discount)
        self._pool = pool(self._field, self._axis, self._table, self._corrected, CONSTANTS, discount)
        self._positions = {race_id: position for position, race_id in enumerate(self._field.ballots)}
        self._averages: dict[tuple[str, str, str], PollAverage | None] = {}

    @cached_property
    def standings(self) -> dict[str, Prior]:
        """Each race's shares among its polled candidates; all of the error is in the covariance."""
        priors = _belief(self._pool).priors(self._field, [("polls",)] * len(self._positions))
        return {race_id: prior for race_id, prior in zip(self._positions, priors, strict=True) if prior.mean.any()}

    def average(self, race_id: str, candidate: str, rival: str) -> PollAverage | None:
        """The polls' average lead of a candidate over a rival; None unless some poll lists both."""
        if (question := (race_id, candidate, rival)) not in self._averages:
            self._averages[question] = self._average(*question)
        return self._averages[question]

    def _average(self, race_id: str, candidate: str, rival: str) -> PollAverage | None:
        if (position := self._positions.get(race_id)) is None:
            return None
        table, ballot = self._table, self._field.ballots[race_id]
        rows = np.arange(*np.searchsorted(table.race, [position, position + 1]))
        leads = {row: lead for row in rows.tolist() if (lead := _lead(table.polls[row], candidate, rival)) is not None}
        if not leads:
            return None
        weights = self._pool.weight[list(leads)]
        weighed = map(
            WeighedPoll, (table.polls[row] for row in leads), leads.values(), (weights / weights.sum()).tolist()
        )
        contrast = np.array([(name == candidate) - (name == rival) for name, _ in ballot], np.float64)
        return PollAverage(candidate, rival, tuple(weighed), self._path(race_id, rows, min(leads), contrast))

    def _path(self, race_id: str, rows: Ints, first: int, contrast: Floats) -> tuple[AveragePoint, ...]:
        """Pools the polls up to each of several days, as if each day were a race of its own."""
        ends = rows[np.append(np.diff(self._table.day[rows]) > 0, True) & (rows >= first)]
        ends = ends[np.unique(np.linspace(0, len(ends) - 1, MOST_PATH_POINTS).round().astype(int))]
        position = self._positions[race_id]
        field = Field.of(dict.fromkeys(map(str, ends.tolist()), self._field.ballots[race_id]))
        axis = self._axis.repeated(position, self._field.slots(position), len(ends))
        table, polls, answers = self._table.up_to(int(rows[0]), ends, self._field.slots(position))
        known = self._corrected
        corrected_polls = CorrectedPolls(
            known.share[answers], known.variance[polls], known.firm_variance[polls], known.trend[polls]
        )
        pooled = pool(field, axis, table, corrected_polls, CONSTANTS, self._discount)
        pooled = _before_trend(field, axis, pooled, known.trend[ends])
        lead, sd, _ = _belief(pooled).lead(field, np.tile(contrast, len(ends)))
        spread = StudentT(lead, sd, FREEDOM)
        points = 100 * np.stack([lead, spread.quantile(0.05), spread.quantile(0.95)]).clip(-1, 1)
        return tuple(map(AveragePoint, (self._table.polls[end].end_date for end in ends.tolist()), *points.tolist()))


def _before_trend(field: Field, axis: PartyAxis, pooled: Pool, trend: Floats) -> Pool:
    """Takes the night's later movement back out of every day but the last, which stands for the present."""
    return replace(pooled, share=axis.moved(field, pooled.share, np.append(trend[:-1], 0)))


def _belief(pooled: Pool) -> Belief:
    variance = pooled.polled * (pooled.variance + CONSTANTS.shared_error**2) / pooled.share.clip(min=SMALLEST_SHARE)
    nothing = np.zeros(len(variance))
    return Belief(pooled.share, variance, nothing, nothing)


def _lead(poll: Poll, candidate: str, rival: str) -> float | None:
    shares = {answer.name: percent for answer, percent in poll.answers}
    return shares[candidate] - shares[rival] if candidate in shares and rival in shares else None
