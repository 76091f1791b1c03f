"""The discounted combination of polls: what the live model takes from them, with no past results."""

from dataclasses import dataclass
from datetime import UTC, date, datetime, time
from typing import NamedTuple

import numpy as np

from forecaster.election.election import Election
from forecaster.election.polls import AveragePoint, PollAverage, Prior
from forecaster.election.race import OTHER, Ballot, Race
from forecaster.methods.checks import require, require_within
from forecaster.methods.poll_files import PollFile
from forecaster.model.distributions import StudentT, first_place_chances, leads
from forecaster.model.prior.constants import CONSTANTS
from forecaster.model.prior.poll_averages import FREEDOM, poll_averages


class PolledShare(NamedTuple):
    candidate: str
    party: str
    share: float
    share_lo90: float
    share_hi90: float
    win_probability: float  # of finishing first


class PollWeight(NamedTuple):
    pollster: str
    end_date: date
    sample_size: float | None
    population: str
    partisan: str
    lead: float  # as published
    weight: float


@dataclass(frozen=True, slots=True)
class RacePolls:
    """Leads are the favourite's over the runner-up. All are in points, with the undecided shared out."""

    race: str
    candidate: str
    rival: str
    lead: float
    lead_lo90: float
    lead_hi90: float
    win_probability: float
    shares: tuple[PolledShare, ...]  # largest first
    path: tuple[AveragePoint, ...]
    polls: tuple[PollWeight, ...]  # oldest first
    notes: tuple[str, ...]


def combine_polls(
    file: PollFile, race: str | None = None, election_day: date | None = None, half_life: float = CONSTANTS.half_life
) -> list[RacePolls]:
    """The result that the polls point to in every race of the file, or in one. All races inform the corrections.

    Without `election_day`, the election is taken to follow its year's newest poll at once; with it, later polls are
    left out. `half_life` is the number of days in which a poll's precision halves.
    """
    require_within("--half-life", half_life, 0.1, 1e6)
    polls = {name: [p for p in own if p.end_date <= (election_day or date.max)] for name, own in file.polls.items()}
    chosen = [name for name in file.chosen(race) if polls[name]]
    require(chosen, f"Every poll ended after --election-day {election_day}.")
    days = _election_days({name: max(p.end_date for p in own) for name, own in polls.items() if own})
    races = {name: Race(name, name, datetime.combine(election_day or day, time(), UTC)) for name, day in days.items()}
    averages = poll_averages(Election(races=races), file.ballots, polls, CONSTANTS.half_life / half_life)
    results = []
    for name in chosen:
        shares = _shares(file.ballots[name], averages.standings[name])
        favourite, *rivals = (row for row in shares if row.candidate != OTHER)
        average = next(
            filter(None, (averages.average(name, favourite.candidate, row.candidate) for row in rivals)), None
        )
        later = len(file.polls[name]) - len(polls[name])
        notes = (f"Polls that ended after election day are left out: {later}.",) * bool(later)
        if average:
            results.append(_race_polls(name, average, shares, favourite.win_probability, notes + file.race_notes[name]))
    require(results, "No poll up to election day compares two of the candidates.")
    return results


def _election_days(newest: dict[str, date]) -> dict[str, date]:
    """A file may hold several years' elections."""
    last_of_year = {day.year: day for day in sorted(newest.values())}
    return {race: last_of_year[day.year] for race, day in newest.items()}


def _shares(ballot: Ballot, standing: Prior) -> tuple[PolledShare, ...]:
    contends = np.array([[name != OTHER for name, _ in ballot]]) & (standing.mean > 0)
    chances = first_place_chances(leads(standing.mean[None], standing.covariance[None], contends, FREEDOM), contends)[0]
    spread = StudentT(standing.mean, np.sqrt(standing.covariance.diagonal()), FREEDOM)
    ranges = 100 * np.column_stack([spread.mean, spread.quantile(0.05), spread.quantile(0.95)]).clip(0, 1)
    rows = zip(ballot, ranges.tolist(), chances.tolist(), strict=True)
    shares = (PolledShare(*candidate, share, low, high, chance) for candidate, (share, low, high), chance in rows)
    return tuple(sorted((row for row in shares if row.share), key=lambda row: (row.candidate == OTHER, -row.share)))


def _race_polls(
    race: str, average: PollAverage, shares: tuple[PolledShare, ...], chance: float, notes: tuple[str, ...]
) -> RacePolls:
    weights = tuple(
        PollWeight(poll.pollster, poll.end_date, poll.sample_size, poll.population, poll.partisan, lead, weight)
        for poll, lead, weight in average.polls
    )
    _, lead, low, high = average.path[-1]
    return RacePolls(
        race, average.candidate, average.rival, lead, low, high, chance, shares, average.path, weights, notes
    )
