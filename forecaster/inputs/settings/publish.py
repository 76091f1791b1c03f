"""[publish] in election.toml: the command that is run after each publish."""

from pathlib import Path

from pydantic import Field

from forecaster.inputs.settings.section import LocalPath, Seconds, Section


class PublishSection(Section):
    command: list[str] = Field(min_length=1)  # the program and its arguments; never one text, as no shell splits it
    folder: LocalPath = Path()  # to run it in
    every: Seconds = 2  # at least, from one start to the next
    timeout: Seconds = 120
