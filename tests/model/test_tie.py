import numpy as np
from pytest import approx

from forecaster.model.figures.details import live_tie_probability

FLAT_SD = 12**-0.5


def test_unknown_parity_halves_the_chance():
    assert live_tie_probability(0, np.array([3030.0]), 0.5, FLAT_SD) == approx(1 / 3031 / 2)
    assert live_tie_probability(7, np.array([3031.0]), 0.5, FLAT_SD) == approx(1 / 3032 / 2)


def test_agrees_with_simulated_counts():
    random = np.random.default_rng(0)
    left = random.integers(100, 200, 400_000)
    leaders = random.binomial(left, random.beta(45, 55, len(left)))
    chance = live_tie_probability(20, np.linspace(100, 200, 20), 0.45, (0.45 * 0.55 / 101) ** 0.5)
    assert chance == approx(np.mean(20 + 2 * leaders == left), rel=0.04)


def test_a_lead_beyond_the_votes_left_cannot_end_level():
    assert live_tie_probability(500, np.array([100.0, 400.0]), 0.5, 0.9) == 0


def test_a_finished_count_is_tied_or_not():
    assert live_tie_probability(0, np.zeros(3), 0.5, 0) == approx(1)
    assert live_tie_probability(1, np.zeros(3), 0.5, 0) == 0
