from dataclasses import replace

import numpy as np
import pytest

from forecaster.election.report import Counts, Report
from forecaster.engine.engine import Engine
from forecaster.inputs.night import read_election, read_reports
from forecaster.model.arrays import cell_index
from forecaster.model.arrays.segments import Segments
from forecaster.recordings.simulation import Scenario, write_simulated_night


def result_midway(night):
    """With one race of 25 candidates, in the middle of the order of ids."""
    engine, reports = Engine(read_election(night)), list(read_reports(night))
    names = np.array([f"Candidate {number}" for number in range(25)], object)
    long = Counts.of(race="mayor", candidate=names, votes=100 + np.arange(25) ** 2, expected_votes=40_000)
    for report in reports[: len(reports) // 2]:
        engine.take(report)
    engine.take(Report(report.time, long))
    result = engine.result(report.time)
    return result, result.forecast


def figures(forecast):
    rows = [row[2:] for race in forecast.races.values() for row in race.candidates]
    return np.array(rows, float)


@pytest.mark.parametrize("seed", range(3))
def test_the_cut_into_sections_changes_no_forecast(tmp_path, monkeypatch, seed):
    write_simulated_night(tmp_path, Scenario(states=3, districts=7, counties=60, modes=4, updates=12, seed=seed))
    monkeypatch.setattr(cell_index, "MOST_PADDING", 10**9)
    whole, expected = result_midway(tmp_path)
    monkeypatch.setattr(cell_index, "MOST_PADDING", 0)
    monkeypatch.setattr(cell_index, "USUAL_CELLS", 150)
    cut, forecast = result_midway(tmp_path)

    assert len(whole.fit.tally.votes) == 1
    assert len(cut.fit.tally.votes) > 4
    np.testing.assert_allclose(figures(forecast), figures(expected), atol=1e-7)
    for race in range(len(forecast.races)):
        np.testing.assert_array_equal(cut.fit.tally.votes_of(race), whole.fit.tally.votes_of(race))
        np.testing.assert_allclose(cut.fit.rest_of(race), whole.fit.rest_of(race), atol=1e-7)


def test_one_long_ballot_does_not_widen_the_other_races(tmp_path):
    write_simulated_night(tmp_path, Scenario(counties=100, updates=6))
    result, _ = result_midway(tmp_path)
    assert {votes.present.shape for votes in result.fit.tally.votes} == {(1, 25), (1200, 3)}


def test_a_unit_that_the_inputs_foretold_is_listed_without_new_features(tmp_path):
    write_simulated_night(tmp_path, Scenario(offices=1, districts=0, updates=1))
    engine, (*_, final) = Engine(read_election(tmp_path)), read_reports(tmp_path)
    fits = []
    for units in (final.counts.unit < "020", final.counts.unit == "020"):
        engine.take(replace(final, counts=final.counts[units]))
        fits.append(engine.result(final.time).fit)
    assert fits[1].tally.counted.sum() > fits[0].tally.counted.sum()
    assert fits[1].design.races[0] is fits[0].design.races[0]


@pytest.mark.parametrize("seed", range(20))
def test_runs_agree_with_a_loop(seed):
    random = np.random.default_rng(seed)
    keys = np.arange(60).repeat(random.integers(1, random.choice([2, 4, 60]), 60))
    left, right = random.random((2, len(keys), random.choice([2, 9])))
    runs, own = Segments(keys), [keys == key for key in range(60)]
    products = np.array([left[rows].T @ right[rows] for rows in own])
    np.testing.assert_allclose(runs.sum(left), [left[rows].sum(axis=0) for rows in own])
    np.testing.assert_allclose(runs.cross(left, right), products)
    np.testing.assert_allclose(runs.times(left, products), np.einsum("ri,rij->rj", left, products[keys]))
