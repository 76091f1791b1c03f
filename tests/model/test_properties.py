"""What must hold on any night, tried on seeded simulated ones."""

from dataclasses import fields, replace

import numpy as np
import pytest

from forecaster.election.election import Election
from forecaster.election.report import Counts, Report
from forecaster.engine.engine import Engine
from forecaster.inputs.night import read_election, read_reports
from forecaster.recordings.simulation import Scenario, write_simulated_night
from tests.builders import Night, cell, election, polls, units

COLUMNS = [column.name for column in fields(Counts)]


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    found = []
    for seed in range(12):
        folder = tmp_path_factory.mktemp("night")
        write_simulated_night(folder, Scenario(offices=2, districts=3, counties=24, updates=12, seed=seed))
        found.append((read_election(folder), list(read_reports(folder))))
    return found


def forecasts(inputs, reports):
    engine = Engine(inputs)
    for report in reports:
        engine.take(report)
        yield engine.forecast(report.time)


def joined(reports):
    return Counts(*(np.concatenate([getattr(report.counts, name) for report in reports]) for name in COLUMNS))


def as_whole_files(reports):
    for count, report in enumerate(reports, 1):
        rows = joined(reports[:count])
        newest = {key: row for row, key in enumerate(zip(rows.race, rows.unit, rows.mode, rows.candidate, strict=True))}
        yield Report(report.time, rows[np.array(list(newest.values()))])


def bare(reports):
    """With no expected vote and no word of completion."""
    blank = {"expected_votes": np.nan, "status": ""}
    for report in reports:
        yield Report(report.time, Counts.of(**{name: getattr(report.counts, name) for name in COLUMNS} | blank))


def check(race):
    candidates = race.candidates
    assert sum(c.share for c in candidates) == pytest.approx(100)
    assert sum(c.rest_share for c in candidates) == pytest.approx(100)
    assert sum(c.win_probability for c in candidates) == pytest.approx(1 if race.contenders else 0)
    assert 0 <= race.remaining_lo90 <= race.remaining <= race.remaining_hi90
    assert sum(c.projected for c in candidates) <= 1
    for c in candidates:
        assert 0 <= c.share_lo90 <= c.share + 1e-9 <= c.share_hi90 + 2e-9 <= 100.001
        assert -100 <= c.lead_lo90 <= c.lead_lo50 <= c.lead <= c.lead_hi50 <= c.lead_hi90 <= 100


def test_shares_and_chances_sum_to_one_and_ranges_nest(nights):
    for forecast in forecasts(*nights[0]):
        for race in forecast.races.values():
            check(race)


@pytest.mark.parametrize("seed", range(150))
def test_any_mix_of_inputs_gives_a_sound_forecast(seed):
    random = np.random.default_rng(seed)

    def sometimes(value):
        return value if random.random() < 0.5 else None

    def votes(scale):
        return (random.integers(0, scale, width) * (random.random() < 0.8)).tolist()

    width, scale = random.integers(1, 6), 10 ** random.integers(0, 8) + 1
    places = random.choice(["", "a", "b", "c-1", "c-2"], random.integers(1, 6), replace=False).tolist()
    modes = random.choice(["", "mail", "early", "provisional"], random.integers(1, 4), replace=False).tolist()
    past = sometimes({(unit, mode): votes(scale) for unit in places[1:] or places for mode in modes[:2]})
    listed = sometimes(
        units({unit: sometimes(3.0 * scale) or np.nan for unit in places}, income=random.random(len(places)))
    )
    night = Night(election(past, listed, sometimes(polls([50, 40])) or ()))
    for minute in range(1, 5):
        progress = {
            "expected_votes": sometimes(random.integers(0, 4 * scale)),
            "precincts_reporting": sometimes(random.integers(0, 5)),
            "precincts_total": sometimes(random.integers(0, 5)),
            "status": sometimes(sometimes("complete")),
        }
        progress = {name: value for name, value in progress.items() if value is not None}
        night.take(
            20 * minute, *(cell(votes(scale * minute), unit, mode, **progress) for unit in places for mode in modes)
        )
        check(night.race)
        assert np.isfinite(night.detail.units.rest_shares).all()
        assert night.detail.units.votes.sum() == night.race.counted


def test_order_of_rows_does_not_matter(nights):
    inputs, reports = nights[1]
    random = np.random.default_rng(0)
    shuffled = [Report(report.time, report.counts[random.permutation(len(report.counts))]) for report in reports]
    backward = replace(inputs, polls=inputs.polls[::-1])
    assert [f.races for f in forecasts(backward, shuffled)] == [f.races for f in forecasts(inputs, reports)]


def test_order_of_candidates_does_not_matter(nights):
    inputs, reports = nights[2]
    inputs = replace(inputs, polls=())
    new_name = np.frompyfunc(lambda name: {"Amber": "Z", "Ochre": "Y"}.get(name.split()[1], "") + name, 1, 1)
    renamed = [Report(r.time, replace(r.counts, candidate=new_name(r.counts.candidate))) for r in reports[:7]]
    *_, one = forecasts(inputs, reports[:7])
    *_, two = forecasts(inputs, renamed)
    for race in one.races:
        for first, second in zip(one.races[race].candidates, two.races[race].candidates, strict=True):
            assert first[2:12] == pytest.approx(second[2:12], abs=1e-6)


def test_whole_files_give_the_same_as_changes(nights):
    inputs, reports = nights[3]
    assert [f.races for f in forecasts(inputs, as_whole_files(reports))] == [
        f.races for f in forecasts(inputs, reports)
    ]


def test_forecast_does_not_depend_on_which_times_were_asked_for(nights):
    inputs, reports = nights[4]
    engine = Engine(inputs)
    for report in reports[:8]:
        engine.take(report)
    assert engine.forecast(reports[7].time).races == list(forecasts(inputs, reports))[7].races


def test_ranges_close_as_the_count_ends(nights):
    night = list(forecasts(*nights[5]))
    for race in night[0].races:
        widths = [f.races[race].candidates[0].lead_hi90 - f.races[race].candidates[0].lead_lo90 for f in night]
        assert widths[-1] < 0.2
        assert widths[-3] < widths[2] / 2


@pytest.fixture(scope="module")
def coverage(request, nights):
    """How often the 90% and the 50% ranges held the winner's final lead, and the losers who were projected."""
    held, losers = [], []
    for inputs, reports in nights:
        if request.param == "no signs of progress":
            reports = list(bare(reports))
        *night, last = forecasts(Election(races=inputs.races) if request.param == "counts alone" else inputs, reports)
        for name, result in last.races.items():
            winner, second = sorted(result.candidates, key=lambda c: -c.votes)[:2]
            truth = 100 * (winner.votes - second.votes) / result.counted
            for rows in (forecast.races[name].candidates for forecast in night[1:]):
                (c,) = (c for c in rows if c.candidate == winner.candidate)
                held.append((c.lead_lo90 <= truth <= c.lead_hi90, c.lead_lo50 <= truth <= c.lead_hi50))
                losers += (other for other in rows if other.projected and other is not c)
    return *np.mean(held, axis=0), losers


@pytest.mark.parametrize("coverage", ["all", "no signs of progress", "counts alone"], indirect=True)
def test_ranges_are_wide_enough_and_no_loser_is_projected_on_simulated_nights(coverage):
    held90, held50, losers = coverage
    assert held90 > 0.82 and held50 > 0.38 and not losers


# The simulated counts are smoother than the real ones on which the constants were fitted.
TOO_WIDE = pytest.mark.xfail(strict=True, reason="with true expected votes, the ranges hold 99.5% and about 70%")


@pytest.mark.parametrize(
    "coverage",
    [pytest.param("all", marks=TOO_WIDE), "no signs of progress", pytest.param("counts alone", marks=TOO_WIDE)],
    indirect=True,
)
def test_ranges_are_not_too_wide_on_simulated_nights(coverage):
    held90, held50, _ = coverage
    assert held90 < 0.99 and held50 < 0.68
