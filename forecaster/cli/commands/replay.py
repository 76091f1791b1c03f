import sys

from forecaster.cli.options import Keep, Night, Port, Recording, Speed


def replay(
    night: Night,
    recording: Recording = None,
    speed: Speed = None,
    port: Port = 0,
    keep: Keep = None,
) -> None:
    """Play a recorded night through the daemon.

    It takes a few minutes, unless --speed is given.
    """
    from forecaster.service.daemon.process import until_stopped

    with until_stopped():
        from forecaster.service.recordings.replay import Showing, replay_night, replay_recording

        def announce(address: str) -> None:
            print(f"The replay is at {address}", flush=True)

        showing = Showing(night.resolve().name, "Replay", announce, sys.stdout.isatty(), speed, port, keep)
        if recording:
            replay_recording(night, recording, showing)
        else:
            replay_night(night, showing)
