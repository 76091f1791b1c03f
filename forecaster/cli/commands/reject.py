from forecaster.cli.editor_options import By, Candidate, Every, Mode, Race, Unit, Votes, Why, editor
from forecaster.cli.options import Config
from forecaster.election.decision import Act


def reject(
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
    """Leave a count or a figure out until the feed gives another."""
    print(editor(config, by, why).settle(Act.REJECT, race, unit, mode, candidate, votes, every))
