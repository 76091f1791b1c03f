from contextlib import closing

import numpy as np
import pytest

from forecaster.pipeline.forecast_history import MOST_MOMENTS, ForecastHistory
from forecaster.store import published
from forecaster.store.database import Database
from tests.builders import Night, cell, election
from tests.site.made_up import at, duel, night, race, row


def test_a_batch_is_held_against_what_was_expected_of_the_place_that_it_came_from():
    count, forecast_history = Night(election(past={"Elm": (8000, 2000), "Oak": (2000, 8000)})), ForecastHistory({})
    for minutes, elm in enumerate([(800, 200), (4000, 1000)]):
        count.take(minutes, cell(elm, "Elm"), cell((200, 800), "Oak"))
        forecast_history.record(count.forecast, count.result.fit)
    kept = forecast_history.histories["r"].with_names(("A", "B"))
    assert kept["rest_share"][0, 0] == pytest.approx(50, abs=3)
    assert np.diff(kept["expected"], axis=0)[0] == pytest.approx([3200, 800], abs=150)
    assert kept.sources[-1] == "Elm"


def test_a_move_that_nobody_could_see_adds_nothing():
    forecast_history = ForecastHistory({})
    forecast_history.record(night(duel()), None)
    before = forecast_history.histories["mayor"]
    forecast_history.record(night(duel(lead=4.01), minutes=1), None)
    assert forecast_history.histories["mayor"] is before
    forecast_history.record(night(duel(lead=4.5), minutes=2), None)
    assert forecast_history.histories["mayor"]["lead"][:, 0].tolist() == [4, 4.5]


def test_a_long_night_is_thinned_keeps_its_turns_and_comes_back_from_the_store(tmp_path):
    forecast_history = ForecastHistory({})
    with closing(Database(tmp_path / "night.db")) as database, database.writing() as connection:
        for step in range(400):
            forecast = duel(60 * step, 40 * step, *((-6, 0.1) if step == 100 else (4, 0.9)))
            if step > 300:
                forecast = race(*forecast.candidates, row("Rose", step, 1, -50, 0))
            added = forecast_history.record(night(forecast, minutes=step), None)
            published.add_moments(connection, added.grown)
            published.remove_moments(connection, added.thinned)
        kept, restored = forecast_history.histories["mayor"], published.read_histories(connection)["mayor"]
    assert len(kept) == MOST_MOMENTS
    assert kept.times[[0, *range(-20, 0)]].tolist() == [at(step).timestamp() for step in (0, *range(380, 400))]
    assert kept["lead"][:, 0].min() == -6
    assert np.diff(kept.times).max() <= 12 * 60
    assert (restored.names, restored.times.tolist()) == (kept.names, kept.times.tolist())
    np.testing.assert_array_equal(restored.figures, kept.figures)
    assert np.isnan(kept["lead"][0, 2])


def test_a_batch_is_traced_to_its_place_when_the_feed_lists_more_places():
    count, forecast_history = Night(election()), ForecastHistory({})
    elm, oak = cell((800, 200), "Elm"), cell((200, 800), "Oak")
    for minutes, cells in enumerate([(elm, oak), (cell((5, 5), "Ash"), elm, cell((400, 1600), "Oak"))]):
        count.take(minutes, *cells)
        forecast_history.record(count.forecast, count.result.fit)
    kept = forecast_history.histories["r"].with_names(("A", "B"))
    assert kept.sources[-1] == "mostly Oak"
    assert np.diff(kept["expected"], axis=0)[0, 1] > 505  # over half of the 1,010 new votes, as Oak leans to B
