import numpy as np
import pytest

from forecaster.election.race import Race
from forecaster.inputs.past_results import parse_baselines
from forecaster.model.arrays.reporting_units import UNKNOWN, UnitReference


def known(text):
    return UnitReference.of(None, parse_baselines(text.encode(), "baseline.csv")["r"], Race("r", "r"))


def test_an_ordinary_baseline_is_no_guess():
    places = known("race,unit,party,votes\nr,a,D,10\nr,b,D,30\n")
    assert not places.size_sd.any() and not places.lean_sd.any() and np.isnan(places.late_share).all()


def test_guesses_are_kept_by_unit_and_the_whole_race_takes_their_mean():
    places = known(
        "race,unit,party,votes,size_sd,lean_sd,late_share\nr,a,D,6,0.4,20,\nr,a,R,4,0.4,20,\nr,b,D,30,,,0.1\n"
    )
    rows = [places.row_of[""], places.row_of["a"], places.row_of["b"], UNKNOWN]
    assert places.size_sd[rows].tolist() == pytest.approx([0.1, 0.4, 0, 0])
    assert places.lean_sd[rows].tolist() == pytest.approx([5, 20, 0, 0])
    assert places.late_share[rows].tolist() == pytest.approx([0.1, np.nan, 0.1, np.nan], nan_ok=True)


def test_a_guessed_size_leaves_room_for_a_larger_count():
    places = known("race,unit,party,votes,size_sd\nr,a,D,100,1\nr,b,D,100,\n")
    guessed, ordinary = places.known_size([places.row_of["a"], places.row_of["b"]])[:, 1]
    assert guessed > 500 and ordinary == 100
