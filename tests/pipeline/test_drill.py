"""The drill's short form. It brings on every fault with the real daemon, and awaits the message for each."""

import subprocess
import sys
from pathlib import Path

import pytest

from forecaster.recordings.simulation import Scenario, write_simulated_night


@pytest.mark.skipif(sys.platform != "linux", reason="it sets another process's file-size limit")
def test_faults_and_kills_leave_the_counts_and_final_forecast_of_a_simulated_night_as_they_were(tmp_path):
    write_simulated_night(tmp_path, Scenario(offices=2, districts=2, counties=8, updates=30))
    command = [sys.executable, "-m", "benchmarks.drill", tmp_path, "--kills", "10", "--rounds", "1"]
    done = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {"kills: 10", "count faults: 7", "feed faults: 5", "machine faults: 10"} <= set(done.stdout.splitlines())
