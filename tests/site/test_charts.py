import numpy as np
import pytest

from forecaster.desk.standing import Standing
from forecaster.election.forecast import CountPath
from forecaster.site.charts import Axis, Chart, Line, signed
from forecaster.site.race.lead_charts import lead_chart
from tests.site.made_up import duel


def path(*votes):
    return CountPath(np.arange(len(votes), dtype=float), np.array(votes))


def marks(chart):
    return {mark.label: mark for mark in chart.marks}


@pytest.mark.parametrize(
    ("axis", "texts"),
    [
        (Axis(-0.25, 0.25, spell=signed), ["−0.2", "−0.1", "0", "+0.1", "+0.2"]),
        (Axis(1_700_000, 0), ["0", "500k", "1M", "1.5M"]),
        (Axis(0, 2, least_step=1), ["0", "1", "2"]),
        (Axis.covering([3, 3]), ["2", "2.5", "3", "3.5", "4"]),
    ],
)
def test_ticks_are_round(axis, texts):
    assert [text for _, text in axis.ticks()] == texts


def test_a_long_line_is_thinned_but_keeps_its_ends_and_a_spike():
    y = np.zeros(50_000)
    y[25_000] = 1
    line = Line(np.linspace(0, 1, len(y)), y)
    points = Chart("", Axis(0, 1), Axis(0, 1), [line]).outline(line).split()
    assert len(points) <= 401
    assert (points[0], points[-1]) == ("M0,1000", "1000,1000")
    assert "500,0" in points


def test_the_bands_open_from_the_count_to_the_published_ranges():
    drawn = marks(lead_chart(Standing(duel(lead=1)), path([100, 300], [5200, 4800])))
    wide, narrow = drawn["90% range"], drawn["50% range"]
    assert (wide.x[0], wide.low[0], wide.high[0]) == (10_000, 4, 4)
    assert (wide.x[-1], wide.low[-1], narrow.low[-1], narrow.high[-1], wide.high[-1]) == (0, -2, -0.5, 2.5, 4)
    assert drawn["Counted lead"].y.tolist() == [-50, 4]


def test_a_total_that_was_taken_back_is_not_drawn():
    chart = lead_chart(Standing(duel()), path([0, 0], [100, 100], [90_000, 100], [5200, 4800]))
    assert marks(chart)["Counted lead"].y.tolist() == [0, 4]


def test_a_finished_count_has_no_bands_and_an_empty_one_no_chart():
    assert "90% range" not in marks(lead_chart(Standing(duel(remaining=0)), path([5200, 4800])))
    assert lead_chart(Standing(duel(0, 0)), path([0, 0])) is None
