"""Made-up forecasts, built without the model so that each test states the figures that it is about."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import shapely

from forecaster.desk.projection import Projections, projected, projections
from forecaster.election.forecast import (
    CandidateForecast,
    CountPath,
    NightForecast,
    RaceDetail,
    RaceForecast,
    UnitForecasts,
)
from forecaster.election.history import RaceHistory
from forecaster.election.outcome import Claim, Fate
from forecaster.election.polls import AveragePoint, Poll, PollAverage, WeighedPoll
from forecaster.election.race import Candidate, Race, Stake
from forecaster.election.site_options import PLAIN, Group, UnitShapes
from forecaster.matching.candidates import with_ballot_names
from forecaster.site.pages import Pages, SiteState

START = datetime(2030, 5, 1, 20, tzinfo=UTC)


def at(minutes):
    return START + timedelta(minutes=minutes)


def row(name, votes, share, lead, chance, spread=3.0, **fields):
    leads = (lead, lead - spread / 2, lead + spread / 2, lead - spread, lead + spread)
    shares = (share, max(share - spread / 2, 0), min(share + spread / 2, 100))
    return CandidateForecast(name, "", votes, *shares, *leads, chance, False, share, None, None, None)._replace(
        **fields
    )


def race(*rows, id="mayor", remaining=10_000, recount=0.0, blocs=(), members=(), **rules):
    about = Race(id, rules.pop("name", id.title()), blocs=members, **{"polls_close": START} | rules)
    about, _ = with_ballot_names(about, tuple(Candidate(*row[:2]) for row in rows))
    rows = tuple(_with_outcome(about, row) for row in rows)
    if about.answers:
        passes = next(row.outcome_probability for row in rows if row.candidate == about.answers[0])
        rows = tuple(
            row._replace(outcome_probability=1 - passes) if row.candidate == about.answers[1] else row for row in rows
        )
    forecast = RaceForecast(about, rows, remaining, remaining * 8 // 10, remaining * 13 // 10, recount, blocs)
    if about.stake is not Stake.FIRST or about.threshold:
        return projected(forecast, projections(forecast, START))
    first = rows[0].candidate if rows and rows[0].projected else ""
    return projected(forecast, Projections(first, (Claim(Fate.FIRST, first),))) if first else forecast


def _with_outcome(about, row):
    if about.stake in (Stake.MAJORITY, Stake.RANKED):
        row = row._replace(outright_probability=row.threshold_probability)
    elif about.threshold and about.stake is Stake.FIRST:
        return row._replace(outcome_probability=row.threshold_probability)
    chance = row.threshold_probability if about.answers else row.place_probability
    return row._replace(outcome_probability=row.win_probability if chance is None else chance)


def duel(amber=5200, teal=4800, lead=4.0, chance=0.9, projected=False, **fields):
    """`lead` and `chance` are Amber's, and `projected` is the favourite's."""
    rows = [row("Amber", amber, 50 + lead / 2, lead, chance), row("Teal", teal, 50 - lead / 2, -lead, 1 - chance)]
    first, second = sorted(rows, key=lambda row: -row.win_probability)
    return race(first._replace(projected=projected), second, **fields)


def night(*races, minutes=0, chambers=()):
    return NightForecast(at(minutes), {each.race.id: each for each in races}, chambers)


def detail(forecast, **fields):
    votes = np.array([[row.votes for row in forecast.candidates]])
    blank, rest = np.array([""], object), np.array([[row.rest_share for row in forecast.candidates]])
    path = CountPath(START.timestamp() + np.array([-60.0, 0.0]), np.concatenate([votes // 3, votes]))
    units = UnitForecasts(blank, blank, blank, votes, np.array([float(forecast.remaining)]), rest)
    return RaceDetail(**{"path": path, "units": units} | fields)


def details(forecast):
    return {race_id: detail(each) for race_id, each in forecast.races.items()}


def poll_average(pollster="Sample Polling"):
    days = [date(2030, 4, day) for day in (10, 20, 28)]
    polls = tuple(WeighedPoll(Poll(str(day), "mayor", day, (), pollster, 800, "lv"), 3.0, 1 / 3) for day in days)
    return PollAverage("Amber", "Teal", polls, tuple(AveragePoint(day, 3.0, -2.0, 8.0) for day in days))


def wards(count=6):
    """Amber leads in the even ones, and ward n has 100 n votes left."""
    ids = np.array([f"Ward {n}" for n in range(count)], object)
    votes = np.array([(60 + n, 40) if n % 2 == 0 else (40, 60 + n) for n in range(count)])
    rest = 100 * votes / votes.sum(axis=1, keepdims=True)
    return UnitForecasts(ids, ids, np.full(count, "", object), votes, 100.0 * np.arange(count), rest)


def unit_shapes(count=6, across=3):
    squares = {f"Ward {n}": shapely.Point(n % across / 10, n // across / 10).buffer(0.05) for n in range(count)}
    return UnitShapes(Group("", ("*",)), squares)


def history(*forecasts):
    """A moment every ten minutes."""
    moments = RaceHistory.of(START, forecasts[0])
    for step, forecast in enumerate(forecasts[1:], 1):
        moments = moments.then(at(10 * step), forecast, source=f"Ward {step}")
    return moments


def drawn(forecast, known=None, histories=None, options=PLAIN, label=""):
    """Every file's text, by name."""
    files = Pages("Town vote", label, options).files(
        SiteState(forecast, known or details(forecast), histories=histories or {})
    )
    return {file.name: file.draw() for file in files}
