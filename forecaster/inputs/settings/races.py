"""The [[races]] sections of election.toml, which speak of many races at once."""

from datetime import datetime
from typing import Annotated, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    ValidationInfo,
    field_serializer,
    field_validator,
    model_validator,
)

from forecaster.election.race import Race, Rule, SeatMethod
from forecaster.inputs.races import (
    MAJORITY_RULES,
    contradiction,
    parse_blocs,
    parse_holders,
    parse_rule,
    parse_seat_method,
    parse_threshold,
)
from forecaster.inputs.settings.section import Section, Text, TextList
from forecaster.inputs.tables.values import parse_closing_time

_RACE_FIELDS = {
    "name",
    "polls_close",
    "rule",
    "threshold",
    "seats",
    "recount_limit",
    "chamber",
    "electoral_votes",
    "seat_method",
    "levelling_seats",
    "national_threshold",
    "levelling_threshold",
    "featured",
}


def _closing_time(value: object) -> datetime:
    return parse_closing_time(str(value))


class RaceSection(Section):
    match: TextList = Field(default=[])
    feed: Text | None = None
    id: Text | None = None
    skip: bool | None = None
    whole: bool | None = None
    confirmed: bool | None = None  # the race is as its feed was read, whatever the reader doubted
    sum: TextList = Field(default=[])
    baseline: Text | None = None
    name: Text | None = None
    polls_close: Annotated[datetime, BeforeValidator(_closing_time)] | None = None
    rule: Annotated[Rule, BeforeValidator(lambda value: parse_rule(str(value)))] | None = None
    threshold: float | None = None
    seats: Annotated[int, Field(ge=1, le=10_000)] | None = None
    recount_limit: Annotated[float, Field(ge=0, le=50)] | None = None
    chamber: Text | None = None
    electoral_votes: Annotated[int, Field(ge=0, le=10_000)] | None = None
    seat_method: Annotated[SeatMethod, BeforeValidator(lambda value: parse_seat_method(str(value)))] | None = None
    levelling_seats: Annotated[int, Field(ge=0, le=10_000)] | None = None
    national_threshold: float | None = None
    levelling_threshold: float | None = None
    featured: bool | None = None
    forecast: bool | None = None
    holder: Text | None = None
    blocs: Annotated[Text, AfterValidator(lambda text: parse_blocs(text) and text)] | None = None

    @property
    def settings(self) -> dict[str, object]:
        """The fields of a Race that this section sets."""
        settings = self.model_dump(include=_RACE_FIELDS, exclude_none=True)
        settings |= {"rule": self.rule or Rule.PARTY_LIST} if self.seat_method else {}
        settings |= {} if self.forecast is None else {"shows_forecast": self.forecast}
        settings |= {"holders": parse_holders(self.holder)} if self.holder else {}
        return settings | ({"blocs": parse_blocs(self.blocs)} if self.blocs else {})

    @field_validator("threshold", "national_threshold", "levelling_threshold", mode="before")
    @classmethod
    def _share(cls, value: object, info: ValidationInfo) -> float | None:
        return None if value is None else parse_threshold(str(value), info.data.get("rule") in MAJORITY_RULES)

    @field_serializer("threshold", "national_threshold", "levelling_threshold", when_used="json-unless-none")
    def _per_cent(self, threshold: float) -> str:
        return f"{threshold}%"

    @model_validator(mode="after")
    def _makes_sense(self) -> Self:
        if (self.id or self.name) and not self.match:
            raise ValueError("gives an id or a name to every race; add 'match' to say which race is meant")
        if self.sum and (len(set(self.sum)) < 2 or self.feed):
            raise ValueError("must name two or more feeds in 'sum', and then none in 'feed'")
        if cause := contradiction(
            Race(
                "",
                "",
                rule=self.rule or Rule.UNKNOWN,
                threshold=self.threshold,
                seats=self.seats or 1,
                seat_method=self.seat_method if self.rule and self.seat_method else SeatMethod.UNKNOWN,
            )
        ):
            raise ValueError(f"contradicts itself: {cause}")
        return self
