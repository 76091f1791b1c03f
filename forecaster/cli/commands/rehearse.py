import sys

from forecaster.cli.options import Config, Keep, Port, Speed


def rehearse(config: Config, speed: Speed = None, port: Port = 0, keep: Keep = None) -> None:
    """Practise the night on your own races, with made-up votes.

    It has a database and a site of its own, so the real ones are not touched and nothing is published.
    """
    from forecaster.service.daemon.process import until_stopped

    with until_stopped():
        from forecaster.service.setup.rehearsal import play_rehearsal

        play_rehearsal(config, speed, port, keep, linger=sys.stdout.isatty())
