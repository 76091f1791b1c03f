"""A quick check on a few real nights, through the shared scorer. The floors stand a little below today's scores."""

import json
import shlex
import subprocess
import sys

import pytest

# night: (figure, the least that it may be)
FLOORS = {
    "sk-2024-president-r2": ("x elex", 3.0),
    "cz-2021-parliament": ("x elex", 2.0),
    "us-2021-ga-senate-runoff-modes": ("x elex", 3.0),
    "us-2022-senate": ("x elex", 1.4),
    "us-2020-senate-states": ("x raw", 2.5),
}


@pytest.fixture(scope="module")
def scores(shared, tmp_path_factory):
    table = tmp_path_factory.mktemp("scores") / "scores.json"
    command = shlex.join([sys.executable, "-m", "forecaster", "backtest"])
    nights = [shared / "nights" / night for night in FLOORS]
    subprocess.run(
        [sys.executable, shared / "score.py", "--command", command, "--causal", "--json", table, *nights], check=True
    )
    return json.loads(table.read_text())


@pytest.mark.parametrize("night", FLOORS)
def test_beats_its_rival(scores, night):
    figure, floor = FLOORS[night]
    assert scores[night][figure] >= floor


def test_projects_no_loser_and_sees_no_future(scores):
    assert (scores["ALL"]["wrong"], scores["ALL"]["sees future"]) == (0, 0)


def test_ranges_hold(scores):
    assert 0.82 <= scores["ALL"]["cover90"] <= 0.96


def test_half_ranges_hold_about_half_the_time(scores):
    assert 0.38 <= scores["ALL"]["cover50"] <= 0.68
