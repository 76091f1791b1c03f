"""[[alerts]] in election.toml: the user's own thresholds."""

from typing import Self

from pydantic import Field, model_validator

from forecaster.election.group import Group
from forecaster.election.watch import Figure, Watch
from forecaster.inputs.settings.section import Section, Text, TextList

_PER_CENT = ("chance", "share", "counted")


class AlertSection(Section):
    when: Figure
    above: float | None = None
    below: float | None = None
    races: TextList = Field(default=["*"], min_length=1)
    candidate: Text | None = None
    after: float = Field(default=5, ge=0, le=100)

    @model_validator(mode="after")
    def _can_fire(self) -> Self:
        bars = [bar for bar in (self.above, self.below) if bar is not None]
        if len(bars) != 1:
            raise ValueError("needs one of 'above' and 'below'")
        if self.when in _PER_CENT and not 1 <= bars[0] < 100:
            raise ValueError(f"needs its {self.when} in per cent, from 1 to under 100, such as 90 and not 0.9")
        return self

    @property
    def watch(self) -> Watch:
        bar = self.above or self.below or 0.0
        after = 0 if self.when == "counted" else self.after
        return Watch(Group("", tuple(self.races)), self.when, self.above is not None, bar, self.candidate or "", after)
