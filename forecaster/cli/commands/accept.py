from forecaster.cli.editor_options import By, Candidate, Every, Mode, Race, Unit, Votes, Why, editor
from forecaster.cli.options import Config
from forecaster.election.decision import Act


def accept(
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
    """Take a held or flagged count as true."""
    print(editor(config, by, why).settle(Act.ACCEPT, race, unit, mode, candidate, votes, every))
