from forecaster.cli.editor_options import By, Race, Why, editor
from forecaster.cli.options import Config


def release(config: Config, race: Race, by: By = "", why: Why = "") -> None:
    """Lift a race's hold, and withdraw any editor's call."""
    print(editor(config, by, why).release(race))
