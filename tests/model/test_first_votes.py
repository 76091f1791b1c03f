"""With no baseline or polls, the first votes are no random sample of their race."""

import numpy as np
import pytest

from tests.builders import Night, cell, election, units

PLACES, VOTES = 1000, 1000
DONE = {"status": "complete"}


def width(night: Night) -> float:
    return night["A"].lead_hi90 - night["A"].lead_lo90


def first_places(shares: np.ndarray) -> Night:
    inputs = election(places=units({f"p{n}": 2 * VOTES for n in range(PLACES)}))
    votes = (VOTES * shares).round().astype(int).tolist()
    return Night(inputs).take(30, *(cell([own, VOTES - own], f"p{n}", **DONE) for n, own in enumerate(votes)))


def test_ranges_hold_when_places_report_in_order_of_their_lean() -> None:
    random, held, upsets = np.random.default_rng(0), [], 0
    for _ in range(100):
        earliness = -np.sort(random.normal(size=PLACES))
        shares = random.normal(0.5, 0.05) + random.normal(0, 0.035) * earliness + random.normal(0, 0.02, PLACES)
        a, lead = first_places(shares[:10].clip(0, 1))["A"], 200 * shares.mean() - 100
        held.append(a.lead_lo90 < lead < a.lead_hi90)
        upsets += (a.win_probability if lead < 0 else 1 - a.win_probability) > 0.95
    assert np.mean(held) >= 0.85
    assert upsets <= 2


def test_places_that_agree_say_less_the_smaller_a_part_they_are() -> None:
    assert width(first_places(np.full(20, 0.55))) > 1.3 * width(first_places(np.full(200, 0.55)))


@pytest.mark.parametrize("unit", ["", "the only place listed"])
def test_a_few_votes_of_a_race_of_unknown_size_make_no_sure_favourite(unit: str) -> None:
    assert Night().take(10, cell([1400, 600], unit))["A"].win_probability < 0.9


def test_the_same_votes_do_where_they_are_known_to_be_half() -> None:
    assert Night().take(10, cell([1400, 600], expected_votes=4000))["A"].win_probability > 0.95


def test_a_count_that_stays_small_is_taken_for_a_small_race() -> None:
    assert Night().take(10, cell([1400, 600])).wait(12 * 60)["A"].win_probability > 0.95
