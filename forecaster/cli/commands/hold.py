from forecaster.cli.editor_options import By, Race, Why, editor
from forecaster.cli.options import Config


def hold(config: Config, race: Race, by: By = "", why: Why = "") -> None:
    """Stop the model from projecting a race.

    Any editor's call is withdrawn too.
    """
    print(editor(config, by, why).hold(race))
