"""The commands that get ready for a night."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from forecaster.cli.options import FORMAT, FROM, Columns, Config, DeskPort, Headers, Keep, KeyEnv, Port, Speed

_GAPS = 3  # the exit status; 1 is a fault and 2 a misused command


def demo(
    speed: Speed = None,
    port: Port = 0,
    keep: Keep = None,
    browser: Annotated[bool, typer.Option(help="Open the pages in a browser.")] = True,
    desk_port: DeskPort = None,
) -> None:
    """Play a simulated night, in about two minutes."""
    from forecaster.daemon.process import until_stopped

    with until_stopped():
        from forecaster.recordings.replay import play_demo

        play_demo(speed, port, keep, browser, sys.stdout.isatty(), desk_port)


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The election's folder.")],
    addresses: Annotated[list[str] | None, FROM] = None,
    format_name: Annotated[str, FORMAT] = "",
    name: Annotated[str, typer.Option(help="The title of the pages.")] = "",
    polls_close: Annotated[str, typer.Option(help="Such as '2026-11-03 19:00 America/New_York'.")] = "",
    rule: Annotated[str, typer.Option(help="How every race is won, such as plurality or majority.")] = "",
    every: Annotated[float | None, typer.Option(help="Seconds between fetches. Default: 30, or 5 for a file.")] = None,
    columns: Columns = "",
    key_env: KeyEnv = None,
    headers: Headers = None,
) -> None:
    """Write a commented election.toml to start from.

    With --from, it also writes the feed's list of races, or a mapping to finish for an unknown JSON or XML file.
    """
    from forecaster.setup.named_feeds import named_feed
    from forecaster.setup.starter_config import write_starter
    from forecaster.setup.wording import tell

    feed = (
        named_feed("", format_name, addresses or (), columns, key_env, every, headers or ())
        if addresses or format_name
        else None
    )
    tell(write_starter(folder, feed, name, {"polls_close": polls_close, "rule": rule}))


def baseline(
    config: Config,
    addresses: Annotated[list[str] | None, FROM] = None,
    format_name: Annotated[str, FORMAT] = "",
    leans: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table with a row for each race and a column for each party.")
    ] = None,
    contest: Annotated[
        list[str] | None, typer.Option(help="The earlier contest to use; * stands for anything.")
    ] = None,
    race: Annotated[list[str] | None, typer.Option(help="Only these of tonight's races.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Replace those races' rows, keeping a copy.")] = False,
    columns: Columns = "",
    key_env: KeyEnv = None,
    headers: Headers = None,
) -> None:
    """Make the baseline from an earlier election's results.

    It writes baseline.csv and units.csv in the data folder. --from may name a recording.
    """
    from forecaster.setup.baseline.command import write_baseline
    from forecaster.setup.named_feeds import named_feed
    from forecaster.setup.wording import tell

    only_leans = leans and not addresses
    named = (format_name, addresses or (), columns, key_env, None, headers or ())
    source = None if only_leans else named_feed("earlier election", *named)
    tell(write_baseline(config, source, leans, contest or (), race or (), replace))


def check(
    config: Config,
    race: Annotated[list[str] | None, typer.Option(help="Only these races; * stands for anything.")] = None,
    strict: Annotated[bool, typer.Option("--strict", help="Exit with 3 if a race lacks more than polls.")] = False,
    send_test: Annotated[bool, typer.Option("--send-test", help="Send a test alert to each destination.")] = False,
) -> None:
    """Fetch each feed once, and say what would go wrong tonight.

    It stores nothing.
    """
    from forecaster.setup.check import Check
    from forecaster.setup.wording import tell

    check = Check(config, race or (), send_test)
    tell(check.lines())
    raise typer.Exit(_GAPS if strict and check.has_gaps else 0)


def phrases(config: Config, language: Annotated[str, typer.Argument(help="Its code, such as es or en-GB.")]) -> None:
    """Write a file in which to translate or reword the site."""
    from forecaster.setup.phrase_files import write_phrases

    print(write_phrases(config, language))


def rehearse(
    config: Config, speed: Speed = None, port: Port = 0, keep: Keep = None, desk_port: DeskPort = None
) -> None:
    """Practise the night on your own races, with made-up votes.

    It has a database and a site of its own, so the real ones are not touched and nothing is published.
    """
    from forecaster.daemon.process import until_stopped

    with until_stopped():
        from forecaster.setup.rehearsal import play_rehearsal

        play_rehearsal(config, speed, port, keep, sys.stdout.isatty(), desk_port)
