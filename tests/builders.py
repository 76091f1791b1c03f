"""Small made-up nights for the tests of screening and the model."""

from datetime import UTC, datetime, timedelta

import numpy as np

from forecaster.election.election import Baseline, Election, Units
from forecaster.election.polls import Poll
from forecaster.election.race import Candidate, Race
from forecaster.election.report import Counts, Report, race_totals
from forecaster.engine.engine import Engine

CLOSE = datetime(2030, 11, 6, 1, tzinfo=UTC)


def at(minutes):
    return CLOSE + timedelta(minutes=minutes)


def cell(votes, unit="", mode="", race="r", **columns):
    """Rows for one unit and mode. `votes` maps names to votes, or lists them for A, B, C; a party is its name."""
    votes = votes if isinstance(votes, dict) else dict(zip("ABCDEFGHIJKL", votes, strict=False))
    shared = {"race": race, "unit": unit, "mode": mode, **columns}
    return [{"candidate": name, "party": name.lower(), "votes": count, **shared} for name, count in votes.items()]


def report(minutes, *cells):
    rows = [row for rows in cells for row in rows]
    blank = {"status": "", "test": False}
    names = {name for row in rows for name in row}
    return Report(at(minutes), Counts.of(**{n: [row.get(n, blank.get(n, np.nan)) for row in rows] for n in names}))


def baseline(votes_by_place):
    """Keys are a unit, or a unit and a mode; values list the votes of parties a, b, c."""
    rows = [
        (*(place if isinstance(place, tuple) else (place, "")), party, count)
        for place, votes in votes_by_place.items()
        for party, count in zip("abcdef", votes, strict=False)
    ]
    *texts, votes = zip(*rows, strict=True)
    return Baseline(*(np.array(column, object) for column in texts), np.array(votes, float))


def units(electorates, groups=None, **covariates):
    ids = np.array(list(electorates), object)
    groups = np.array(groups or [""] * len(ids), object)
    numbers = {name: np.array(values, float) for name, values in covariates.items()}
    return Units(ids, ids, groups, np.array(list(electorates.values()), float), numbers)


def polls(shares, race="r", count=4):
    answers = tuple((Candidate(name, name.lower()), float(pct)) for name, pct in zip("ABC", shares, strict=False))
    day = CLOSE.date()
    return tuple(
        Poll(f"{race}-{n}", race, day - timedelta(days=2 + n), answers, f"Pollster {n}", 900, "lv")
        for n in range(count)
    )


def election(past=None, places=None, polls=(), **rules):
    """One race, `r`."""
    return Election(
        races={"r": Race("r", "Made-up race", CLOSE, **rules)},
        baselines={"r": baseline(past)} if past else {},
        units={"r": places} if places else {},
        polls=polls,
    )


class Night:
    """Feeds an engine, and answers about race `r` at the time of the last report or wait."""

    def __init__(self, inputs=None):
        self.engine, self.time = Engine(inputs or election()), CLOSE

    def take(self, minutes, *cells):
        self.engine.take(report(minutes, *cells))
        return self.wait(minutes)

    def wait(self, minutes):
        self.time = at(minutes)
        return self

    @property
    def forecast(self):
        return self.engine.forecast(self.time)

    @property
    def race(self):
        return self.forecast.races["r"]

    @property
    def result(self):
        return self.engine.result(self.time)

    @property
    def detail(self):
        return self.result.details["r"]

    @property
    def votes(self):
        return [candidate.votes for candidate in sorted(self.race.candidates)]

    @property
    def projected(self):
        return [candidate.candidate for candidate in self.race.candidates if candidate.projected]

    def __getitem__(self, name):
        return next(candidate for candidate in self.race.candidates if candidate.candidate == name)


def totals_by_line(counts):
    return {(race, name): votes for race, totals in race_totals(counts).items() for name, votes in totals.items()}
