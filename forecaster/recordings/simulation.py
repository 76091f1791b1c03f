"""A seeded, simulated election of any size, written as a night folder. Nothing in it is real."""

import csv
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import cycle, islice
from pathlib import Path
from typing import Self

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.election.polls import Poll
from forecaster.election.race import Candidate, Race, Rule
from forecaster.election.report import Counts, Report
from forecaster.inputs.writing import write_counts, write_polls
from forecaster.site.files import replacing
from forecaster.text import format_time

MODES = ("early", "election_day", "mail", "provisional")
_MODE_SIZE = np.array([0.3, 0.42, 0.28, 0.01])
_MODE_LEAN = np.array([0.05, -0.22, 0.27, 0.3])  # log odds toward the first candidate
_MODE_WINDOW = np.array([[0, 0.35], [0.1, 0.65], [0.4, 1], [0.8, 1]])  # when each is counted, as parts of the night
_BATCHES = 3
_POLLS_CLOSE = datetime(2030, 11, 6, 1, tzinfo=UTC)
_COUNTING = timedelta(hours=5)
_CHAMBER = "State Council"
_PARTIES = ("Coast Party", "Frontier Party", "Mesa Party")
_GIVEN_NAMES = "Marisol Desmond Priya Warren Imani Tobias Helen Rafael Noreen Curtis Mei Anders Lucia"
_SURNAMES = "Alderwick Brantigan Castellow Dunmarsh Elsworthy Farrowby Galvarez Hollenmark Okimura Pellandine Quillory"
_COUNTY_STARTS = "Ash Birch Cedar Elm Fern Hazel Larch Maple Oak Willow".split()  # noqa: SIM905
_COUNTY_ENDS = "bourne crest hollow mere".split()  # noqa: SIM905

# The first is close, and the mail that is counted last turns it.
_OFFICES = (
    ("Governor", Rule.PLURALITY, (50.9, 49.1)),
    ("Senator", Rule.MAJORITY, (46.5, 49.4, 4.1)),
    ("Treasurer", Rule.PLURALITY, (56.5, 43.5)),
)


@dataclass(frozen=True, slots=True, eq=False)
class SimulatedState:
    """How a simulated state votes and counts, in batches that come in a biased order. Arrays have a row a county."""

    ballots: Ints  # (counties, modes, batches)
    arrival: Ints  # (counties, modes, batches), the update that brings each batch, from 1
    lean: Floats  # (counties, modes), log odds toward the first candidate
    expected: Floats  # (counties, modes), the feed's guess of the ballots

    @classmethod
    def draw(cls, random: np.random.Generator, counties: int, modes: int, updates: int) -> Self:
        """Draws a state. Large counties lean toward the first candidate and count slowly, as does mail."""
        largeness = random.normal(size=(counties, 1))
        size = 20_000 * np.exp(0.9 * largeness) * random.dirichlet(200 * _MODE_SIZE[:modes], counties)
        ballots = np.ceil(size[..., None] * random.dirichlet([8] * _BATCHES, size.shape)).astype(np.int64)
        slowness = np.sort(random.random(ballots.shape), axis=-1) ** np.exp(-0.3 * largeness[..., None])
        start, end = _MODE_WINDOW[:modes].T[..., None]
        arrival = np.ceil((start + (end - start) * slowness) * updates).clip(1).astype(np.int64)
        lean = 0.3 * largeness + random.normal(0, 0.25, (counties, 1)) + _MODE_LEAN[:modes]
        return cls(ballots, arrival, lean, np.round(ballots.sum(axis=-1) * random.lognormal(0, 0.04, size.shape)))

    def part(self, counties: Ints) -> Self:
        return type(self)(self.ballots[counties], self.arrival[counties], self.lean[counties], self.expected[counties])

    def vote(self, random: np.random.Generator, shares: Floats) -> Ints:
        """(counties, modes, batches, candidates) votes whose totals come close to `shares`."""
        lean = self.lean + random.normal(0, 0.05, (len(self.lean), 1))
        side = np.zeros(len(shares))
        side[:2] = 0.5, -0.5
        odds = np.exp((lean[..., None] + random.normal(0, 0.03, self.ballots.shape))[..., None] * side)
        for _ in range(12):  # scales each candidate until the totals are right
            chances = odds / odds.sum(axis=-1, keepdims=True)
            odds *= shares / np.average(chances, axis=(0, 1, 2), weights=self.ballots)
        return random.multinomial(self.ballots, chances)


@dataclass(frozen=True, slots=True)
class Scenario:
    offices: int = 3  # races in every county
    districts: int = 5  # the chamber's races, which share out the counties
    counties: int = 40
    updates: int = 60
    seed: int = 1
    modes: int = 3  # up to 4
    states: int = 1  # share out the counties, and each fills every office in a race of its own


@dataclass(frozen=True, slots=True, eq=False)
class _SimulatedRace:
    race: Race
    candidates: Sequence[Candidate]
    counties: Ints
    state: SimulatedState
    votes: Ints  # (counties, modes, batches, candidates)
    past_votes: Ints  # (counties, modes, candidates)

    @property
    def units(self) -> list[str]:
        return [f"{county + 1:03}" for county in self.counties.tolist()]


def write_simulated_night(folder: Path, scenario: Scenario) -> None:
    random = np.random.default_rng(scenario.seed)
    state = SimulatedState.draw(random, scenario.counties, scenario.modes, scenario.updates)
    contests = [
        _contest(random, state.part(counties), race, counties, shares, _names(number))
        for number, (race, counties, shares) in enumerate(_races(random, scenario))
    ]
    with replacing(folder / "counts.csv") as file:
        write_counts((report for contest in contests for report in _reports(contest, scenario.updates)), file)
    with replacing(folder / "polls.csv") as file:
        miss = random.normal(0, 1.5)
        write_polls((poll for contest in contests for poll in _polls(random, contest, miss)), file)
    _write(folder / "races.csv", "race,name,polls_close,rule,chamber", map(_race_row, contests))
    _write(folder / "units.csv", "race,unit,name,electorate", *map(_unit_rows, contests))
    _write(folder / "baseline.csv", "race,unit,mode,party,votes", *map(_baseline_rows, contests))
    if scenario.districts:
        _write(folder / "chambers.csv", "chamber,party,seats", [(_CHAMBER, party, 3) for party in _PARTIES[:2]])


def _names(race: int) -> list[str]:
    """Made-up names for a race's candidates, in the order of the alphabet, as a ballot is."""
    numbers = range(len(_PARTIES) * race, len(_PARTIES) * (race + 1))
    given, family = _GIVEN_NAMES.split(), _SURNAMES.split()
    return sorted(f"{given[5 * at % len(given)]} {family[4 * at % len(family)]}" for at in numbers)


def _county_name(county: int) -> str:
    rest, start = divmod(county, len(_COUNTY_STARTS))
    again, end = divmod(rest, len(_COUNTY_ENDS))
    return f"{_COUNTY_STARTS[start]}{_COUNTY_ENDS[end]} County{f' {again + 1}' * bool(again)}"


def _races(random: np.random.Generator, scenario: Scenario) -> Iterator[tuple[Race, Ints, Floats]]:
    counties = np.arange(scenario.counties)
    for number, (office, rule, shares) in enumerate(islice(cycle(_OFFICES), scenario.offices)):
        title = office if number < len(_OFFICES) else f"{office} {number // len(_OFFICES) + 1}"
        for state, own in enumerate(np.array_split(counties, scenario.states), 1):
            name = title if state == 1 else f"{title} of state {state}"
            split = np.array(shares) / 100 if state == 1 else random.dirichlet(shares)
            yield Race(name.lower().replace(" ", "-"), name, _POLLS_CLOSE, rule), own, split
    for number in range(1, scenario.districts + 1):
        race = Race(f"district-{number}", f"Council district {number}", _POLLS_CLOSE, Rule.PLURALITY, chamber=_CHAMBER)
        yield race, counties[number - 1 :: scenario.districts], random.dirichlet([50, 50])


def _contest(
    random: np.random.Generator, state: SimulatedState, race: Race, counties: Ints, shares: Floats, names: Sequence[str]
) -> _SimulatedRace:
    candidates = [Candidate(name, party) for name, party, _ in zip(names, _PARTIES, shares, strict=False)]
    past = state.vote(random, random.dirichlet(400 * shares)).sum(axis=2)
    past_turnout = 0.95 * random.lognormal(0, 0.04, (len(counties), 1, 1))
    return _SimulatedRace(
        race, candidates, counties, state, state.vote(random, shares), (past * past_turnout).astype(np.int64)
    )


def _reports(contest: _SimulatedRace, updates: int) -> Iterator[Report]:
    """A race's reports: zeros as the polls close, then each update's changed rows."""
    state, units = contest.state, np.array(contest.units, object)
    names, parties = (np.array(column, object) for column in zip(*contest.candidates, strict=True))
    for update in (0, *np.unique(state.arrival).tolist()):
        county, mode = np.nonzero((state.arrival == update).any(axis=-1) | (update == 0))
        counted = state.arrival[county, mode] <= update
        votes = (contest.votes[county, mode] * counted[..., None]).sum(axis=1)
        cell, candidate = np.indices(votes.shape).reshape(2, -1)
        counts = Counts.of(
            race=contest.race.id,
            unit=units[county[cell]],
            mode=np.array(MODES, object)[mode[cell]],
            candidate=names[candidate],
            party=parties[candidate],
            votes=votes.ravel(),
            expected_votes=state.expected[county, mode][cell],
            status=np.where(counted.all(axis=1), "complete", "")[cell],
        )
        yield Report(_POLLS_CLOSE + timedelta(seconds=round(_COUNTING.total_seconds() * update / updates)), counts)


def _polls(random: np.random.Generator, contest: _SimulatedRace, miss: float) -> Iterator[Poll]:
    """Draws a race's polls. All of the night's share one miss, in points toward the first candidate."""
    shares = contest.votes.sum(axis=(0, 1, 2)) / contest.votes.sum()
    shares[:2] += np.array([miss, -miss]) / 200
    for number in range(2 if contest.race.chamber else 9):
        size = int(random.integers(5, 13)) * 100
        answers = np.round(95 * random.multinomial(size, shares) / size).tolist()
        yield Poll(
            f"{contest.race.id}-{number + 1}",
            contest.race.id,
            (_POLLS_CLOSE - timedelta(days=int(random.integers(3, 40)))).date(),
            tuple(zip(contest.candidates, answers, strict=True)),
            pollster=f"Simulated pollster {'ABCD'[number % 4]}",
            sample_size=size,
            population="lv",
        )


def _race_row(contest: _SimulatedRace) -> Sequence[object]:
    race = contest.race
    return race.id, race.name, format_time(_POLLS_CLOSE), race.rule, race.chamber


def _unit_rows(contest: _SimulatedRace) -> Iterator[Sequence[object]]:
    for unit, ballots in zip(contest.units, contest.state.expected.sum(axis=1).tolist(), strict=True):
        yield contest.race.id, unit, _county_name(int(unit) - 1), round(ballots / 0.65)


def _baseline_rows(contest: _SimulatedRace) -> Iterator[Sequence[object]]:
    units = contest.units
    for (county, mode, candidate), votes in np.ndenumerate(contest.past_votes):
        yield contest.race.id, units[county], MODES[mode], contest.candidates[candidate].party, votes


def _write(path: Path, header: str, *parts: Iterable[Sequence[object]]) -> None:
    with replacing(path) as file:
        table = csv.writer(file, lineterminator="\n")
        table.writerow(header.split(","))
        for rows in parts:
            table.writerows(rows)
