"""The recorded nights in ../shared, their scorer, and harder versions of them, for the benchmarks of the model."""

import importlib.util
import sys
from dataclasses import replace
from datetime import timedelta
from functools import partial
from pathlib import Path

import numpy as np

from forecaster.election.report import Counts, Report

SHARED = Path(__file__).resolve().parents[2] / "shared"
if not SHARED.is_dir():
    sys.exit(f"{SHARED} is missing; this benchmark needs its recorded nights.")

NIGHTS, DOWN_BALLOT = (
    sorted(night for night in (SHARED / folder).iterdir() if night.is_dir()) for folder in ("nights", "down-ballot")
)

_spec = importlib.util.spec_from_file_location("score", SHARED / "score.py")
scorer = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(scorer)


def election_of(night: str) -> str:
    """Folders of one country and year are one election, and not independent evidence."""
    return "-".join(night.split("-")[:2])


def as_recorded(election, reports, results):
    """Each version takes and gives an election and its reports, or gives None if it would change nothing."""
    return election, reports


def no_prior(election, reports, results):
    return (replace(election, baselines={}, polls=()), reports) if election.baselines or election.polls else None


def no_expected_vote(election, reports, results):
    if any(np.isfinite(report.counts.expected_votes).any() for report in reports):
        return election, _without_expected(reports)
    return None


def small_baselines(election, reports, results):
    """No expected vote, and baselines of 45% of their size."""
    shrunk = {race: replace(own, votes=0.45 * own.votes) for race, own in election.baselines.items()}
    return (replace(election, baselines=shrunk), _without_expected(reports)) if shrunk else None


def wrong_polls(election, reports, results):
    """Every poll is moved ten points of lead against the winner."""

    def moved(poll):
        result = results.get(poll.race)
        change = {result.candidate: -5, result.rival: 5} if result else {}
        return replace(poll, answers=tuple((who, max(pct + change.get(who.name, 0), 1)) for who, pct in poll.answers))

    return (replace(election, polls=tuple(map(moved, election.polls))), reports) if election.polls else None


def late_mail(election, reports, results):
    """No expected vote, and 30% of the vote held back for three days, 20 points better for the winner than the rest."""
    arrival = min(race.polls_close for race in election.races.values()) + timedelta(days=3)
    standing, on_time = {}, []
    for report in _without_expected(reports):
        counts = report.counts
        cells = list(zip(counts.race, counts.unit, counts.mode, strict=True))
        for cell, name, party, votes in zip(cells, counts.candidate, counts.party, counts.votes.tolist(), strict=True):
            standing.setdefault(cell, {})[name] = party, votes
        if report.time < arrival:
            size = np.array([sum(votes for _, votes in standing[cell].values()) for cell in cells])
            side = np.array(list(map(partial(_side, results), counts.race, counts.candidate)))
            # The first 70% are 6 points worse than the whole, so that the rest are 20 better than they.
            votes = np.maximum(0.7 * (counts.votes - 0.03 * side * size), 0).round().astype(np.int64)
            on_time.append(Report(report.time, replace(counts, votes=votes, status=np.full(len(votes), "", object))))
    rows = [(*cell, name, *figures) for cell, own in standing.items() for name, figures in own.items()]
    columns = dict(zip(("race", "unit", "mode", "candidate", "party", "votes"), zip(*rows, strict=True), strict=True))
    just_before = Report(arrival - timedelta(minutes=1), Counts.of(votes=[]))
    return election, [*on_time, just_before, Report(arrival, Counts.of(**columns))]


def _side(results, race, name):
    result = results.get(race)
    return (name == result.candidate) - (name == result.rival) if result else 0


def results_of(night):
    """Each contested race's winner (`candidate`), `rival`, final lead (`truth`) and `total`."""
    return {result.race: result for result in scorer.outcomes(night).itertuples()}


def _without_expected(reports):
    return [
        Report(report.time, replace(report.counts, expected_votes=np.full(len(report.counts), np.nan)))
        for report in reports
    ]
