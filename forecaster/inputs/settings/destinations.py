"""The [[notify]] sections of election.toml, which say where alerts are sent."""

import re
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, field_validator

from forecaster.inputs.settings.section import Section, Text, TextList, listed


class DestinationSection(Section):
    name: Text
    address_env: Text = Field(repr=False)  # somebody will paste the address itself here
    ranks: Annotated[list[Literal["urgent", "news", "routine"]], BeforeValidator(listed)] = Field(
        default=["urgent", "news"], min_length=1
    )
    groups: TextList = Field(default=[])
    races: TextList = Field(default=[])
    private: bool = False  # it also hears of counts in doubt and of feeds

    @field_validator("address_env")
    @classmethod
    def _only_a_name(cls, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name):
            raise ValueError("must name the environment variable that holds the address, such as NEWSROOM_SLACK")
        return name
