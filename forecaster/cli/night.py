"""The commands that run a night and look after its database."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated

import typer

from forecaster.cli.options import Config, DeskPort


def run(
    config: Config,
    once: Annotated[bool, typer.Option("--once", help="Fetch each feed once, publish and exit.")] = False,
    port: Annotated[int | None, typer.Option(min=0, max=65535, help="Also serve the site on loopback.")] = None,
    desk_port: DeskPort = None,
) -> None:
    """Fetch the feeds, forecast and publish, until stopped."""
    from forecaster.daemon.process import until_stopped

    with until_stopped():
        from forecaster.daemon.live import run_live

        run_live(config, once, port, desk_port=desk_port)


def status(config: Config) -> None:
    """Say how the daemon is doing. Exits with 0 if well, 1 if troubled, 2 if down and 3 if that cannot be told."""
    from forecaster.daemon.health import judge_daemon

    verdict, lines = judge_daemon(config, datetime.now(UTC))
    print("\n".join(lines))
    raise typer.Exit(int(verdict))


def invite(
    config: Config,
    name: Annotated[str, typer.Argument(help="As the log is to show it. With none, those invited are listed.")] = "",
    reporter: Annotated[bool, typer.Option("--reporter", help="They can only enter counts.")] = False,
) -> None:
    """Give somebody a link that signs them in to the web desk."""
    from forecaster.daemon.invitations import invitation, invited

    print(invitation(config, name, reporter) if name else invited(config))


def revoke(config: Config, name: Annotated[str, typer.Argument(help="As they were invited.")]) -> None:
    """End somebody's access to the web desk, at once."""
    from forecaster.daemon.invitations import revocation

    print(revocation(config, name))


def review(
    config: Config,
    result: Annotated[
        Path | None, typer.Option(help="Final totals (race, candidate, votes). Without it, the last count stands in.")
    ] = None,
    format_name: Annotated[
        str, typer.Option("--format", metavar="NAME", help="The result's format, if it is a feed's own file.")
    ] = "",
    out: Annotated[Path | None, typer.Option(help="The page to write, if not review.html in the desk folder.")] = None,
) -> None:
    """Mark the night's forecasts and calls against the result."""
    from forecaster.setup.review import review_night

    print(review_night(config, result, out, format_name))


def backup(
    config: Config,
    file: Annotated[Path, typer.Argument(help="A new file to write.")],
) -> None:
    """Copy the database to one file, also while the daemon runs."""
    from forecaster.feeds.formats import FORMATS
    from forecaster.inputs.config import read_config
    from forecaster.store.database import back_up

    back_up(read_config(config, FORMATS).election.database, file)


def export(
    config: Config,
    night: Annotated[Path, typer.Argument(help="A new folder to write.")],
    private: Annotated[bool, typer.Option("--private", help="Include editors' names, reasons and notes.")] = False,
) -> None:
    """Write what the database holds as a folder of tables."""
    from forecaster.recordings.export import export_night

    export_night(config, night, private)


def reparse(config: Config) -> None:
    """Read the stored replies again, after mending a feed's format.

    Stop the daemon first.
    """
    from forecaster.ingest.reparse import reparse_night

    outcome = reparse_night(config)
    print(f"Replies read: {outcome.read:,}, of which {outcome.gained:,} newly give counts.")
    if outcome.unreadable:
        print(f"Replies still unreadable: {len(outcome.unreadable):,}. The last: {outcome.unreadable[-1]}")
    print(f"The database as it was is kept in {outcome.earlier}.")
