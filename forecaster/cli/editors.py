"""Editors' commands."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from forecaster.cli.options import Config
from forecaster.election.decision import Act
from forecaster.text import printable

if TYPE_CHECKING:
    from forecaster.editors.commands import Editor

Race = Annotated[str, typer.Argument(help="Its id, or enough of its name.")]
By = Annotated[str, typer.Option(envvar="FORECASTER_EDITOR", help="Who decided; by default your login name.")]
Why = Annotated[str, typer.Option(help="The reason, for the desk page and the export.")]
Unit = Annotated[str | None, typer.Option(help="The place, if several are in doubt.")]
Mode = Annotated[str, typer.Option(help="The way of voting, if several are in doubt; `all` is their total.")]
Candidate = Annotated[str, typer.Option(help="Only this candidate's figure.")]
Votes = Annotated[int | None, typer.Option(help="Refuse unless the count or figure still has this many votes.")]
Every = Annotated[bool, typer.Option("--all", help="Every such count in the race.")]


def _decide(config: Path, by: str, why: str, command: Callable[["Editor"], str]) -> None:
    from forecaster.editors.commands import Editor

    print(said := command(editor := Editor(config, by, why)))
    stopped = "The daemon is not running, so readers see nothing of this until it starts."
    for line in (*editor.warnings, *([] if editor.files.is_daemon_publishing else [stopped])):
        if line not in said:
            print(printable(line), file=sys.stderr)


def call(
    config: Config,
    race: Race,
    candidate: Annotated[str, typer.Argument(help="A name, surname or party; for a measure, also pass or fail.")],
    runoff: Annotated[bool, typer.Option("--runoff", help="The candidate only goes to a runoff.")] = False,
    by: By = "",
    why: Why = "",
) -> None:
    """Call a race for a candidate. The forecast does not move."""
    _decide(config, by, why, lambda editor: editor.call(race, candidate, runoff))


def hold(config: Config, race: Race, by: By = "", why: Why = "") -> None:
    """Stop the model from projecting a race.

    Any editor's call is withdrawn too.
    """
    _decide(config, by, why, lambda editor: editor.hold(race))


def release(config: Config, race: Race, by: By = "", why: Why = "") -> None:
    """Lift a race's hold, and withdraw any editor's call."""
    _decide(config, by, why, lambda editor: editor.release(race))


def _settling(kind: Act, summary: str) -> Callable[..., None]:
    """Makes `accept` or `reject`, which take the same options."""

    def command(
        config: Config,
        race: Race,
        unit: Unit = None,
        mode: Mode = "",
        candidate: Candidate = "",
        votes: Votes = None,
        every: Every = False,
        by: By = "",
        why: Why = "",
    ) -> None:
        _decide(config, by, why, lambda editor: editor.settle(kind, race, unit, mode, candidate, votes, every))

    command.__name__, command.__doc__ = kind.value, summary
    return command


accept = _settling(Act.ACCEPT, "Take a held or flagged count as true.")
reject = _settling(Act.REJECT, "Leave a count or a figure out until the feed gives another.")


def left(
    config: Config,
    race: Race,
    ballots: Annotated[str, typer.Argument(help="Such as 12,500.")],
    unit: Annotated[str, typer.Option(help="The place, if not the whole race.")] = "",
    by: By = "",
    why: Why = "",
) -> None:
    """Enter an official's figure of the ballots left to count."""
    _decide(config, by, why, lambda editor: editor.left(race, ballots, unit))


def mark(
    config: Config,
    race: Race,
    state: Annotated[str, typer.Argument(help="complete, certified or counting.")],
    by: By = "",
    why: Why = "",
) -> None:
    """Mark a race as complete or certified.

    `counting` undoes that, and any figures of ballots left.
    """
    _decide(config, by, why, lambda editor: editor.mark(race, state))


def note(
    config: Config,
    text: Annotated[str, typer.Argument(help="The note, in quotes.")],
    race: Annotated[str, typer.Option(help="The race that it concerns.")] = "",
    by: By = "",
) -> None:
    """Add a note to the desk page."""
    _decide(config, by, text, lambda editor: editor.note(race))


def undo(
    config: Config,
    race: Annotated[str, typer.Argument(help="Its id, or enough of its name; by default any race.")] = "",
    made: Annotated[str, typer.Option(help="When the decision was made, as the desk page's command gives it.")] = "",
    by: By = "",
    why: Why = "",
) -> None:
    """Take back the last decision, or an earlier one."""
    _decide(config, by, why, lambda editor: editor.undo(race, made))
