"""A simulated night, played as a replay is."""

import threading
import webbrowser
from pathlib import Path
from tempfile import TemporaryDirectory

from forecaster.service.recordings.replay import Showing, replay_night
from forecaster.service.recordings.simulation import Scenario, write_simulated_night


def play_demo(speed: float | None, port: int, keep: Path | None, browser: bool, linger: bool) -> None:
    def announce(address: str) -> None:
        print(f"The simulated night is at {address}", flush=True)
        if browser:
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with TemporaryDirectory(prefix="forecaster-") as scratch:
        night = Path(scratch)
        write_simulated_night(night, Scenario())
        replay_night(night, Showing("A simulated election night", "Simulated", announce, linger, speed, port, keep))
