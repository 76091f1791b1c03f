"""Alerts, and what the desk knows besides the forecast: the feeds' health and the counts in doubt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import IntEnum, StrEnum
from typing import NamedTuple

from forecaster.election.decision import Decision
from forecaster.election.forecast import Flag
from forecaster.election.outcome import Claim, Fate
from forecaster.election.race import Call, Race

ADVANCES = "\nadvances"  # ends the mark of a call that a candidate goes on, where the rule would also let them win
TAKEN_BACK = "taken back"  # the mark of an alert that withdraws the one before it


class AlertKind(StrEnum):
    FIRST_VOTES = "first_votes"
    LEAD_CHANGE = "lead_change"
    FAVOURITE_CHANGE = "favourite_change"
    PROJECTION = "projection"
    RETRACTION = "retraction"
    CERTIFIED = "certified"
    CALL = "call"
    CALL_WITHDRAWN = "call_withdrawn"
    RECOUNT_RANGE = "recount_range"
    OUT_OF_REACH = "out_of_reach"
    THRESHOLD = "threshold"
    BIG_BATCH = "big_batch"
    CORRECTION = "correction"
    FLAGGED_COUNT = "flagged_count"
    FEEDS_DISAGREE = "feeds_disagree"
    WATCH = "watch"
    MAJORITY = "majority"
    MAJORITY_IN_DOUBT = "majority_in_doubt"
    FEED_FAILING = "feed_failing"
    FEED_SILENT = "feed_silent"
    FEED_RECOVERED = "feed_recovered"
    DIGEST = "digest"

    @property
    def about(self) -> str:
        """What an alert's subject names. A race, a chamber and a feed may all bear one name."""
        if self.startswith("feed"):
            return "feed"
        if self is AlertKind.DIGEST:
            return "night"
        return "chamber" if self.startswith("majority") else "race"


_UNDOES = {
    AlertKind.RETRACTION: AlertKind.PROJECTION,
    AlertKind.CALL_WITHDRAWN: AlertKind.CALL,
    AlertKind.MAJORITY_IN_DOUBT: AlertKind.MAJORITY,
}
# These tell of an outcome, and stand until they are taken back. The rest tell of a moment in the count.
OUTCOMES = (AlertKind.PROJECTION, AlertKind.CERTIFIED, AlertKind.CALL, AlertKind.THRESHOLD)


class Rank(IntEnum):
    ROUTINE = 0
    NEWS = 1
    URGENT = 2


@dataclass(frozen=True, slots=True)
class Alert:
    """One thing told to readers. With no text it is the desk's note to itself, of something not worth telling."""

    time: datetime
    kind: AlertKind
    subject: str  # a race's id, or a chamber's or a feed's name
    candidate: str  # whom it is about, if anyone
    text: str
    rank: Rank = Rank.NEWS
    mark: str = ""  # what the desk must remember so as not to tell it again
    leader: str = ""  # of the count when it was told
    is_quiet: bool = False  # it is only for its race's own page, groups and followers, and for the digest
    told_as: tuple[str, str] | None = None  # the subject and candidate as they are stored, if since respelt

    @property
    def claim(self) -> Claim:
        """What a projection or a threshold alert says."""
        return Claim(Fate(self.mark) if self.candidate else Fate.RUNOFF, self.candidate)

    @property
    def call(self) -> Call:
        """The call that is made or withdrawn."""
        return Call(self.candidate, self.mark.removesuffix(ADVANCES), self.mark.endswith(ADVANCES))

    @property
    def undoes(self) -> AlertKind | None:
        """The kind of alert that it takes back."""
        return self.kind if self.mark == TAKEN_BACK else _UNDOES.get(self.kind)

    @property
    def first_spelling(self) -> tuple[str, str]:
        return self.told_as or (self.subject, self.candidate)


class Disagreement(NamedTuple):
    race: str
    other: str  # the name of the feed that the forecast stands on
    detail: str  # a sentence with the figures


@dataclass(frozen=True, slots=True)
class FeedHealth:
    name: str
    last_good: datetime | None = None  # the last reply that could be read, changed or not
    last_change: datetime | None = None  # the last reply that changed a count
    failures: int = 0  # in a row, up to now
    problem: str = ""  # why the last try failed: a sentence fit for a public page, so with no address, path or key
    disagreements: tuple[Disagreement, ...] = ()  # for as long as each lasts


class CountCheck(NamedTuple):
    """What screening and matching have to say of one race."""

    last_count: datetime | None = None
    flags: tuple[Flag, ...] = ()
    notes: tuple[str, ...] = ()  # inputs that did not match the feed, a sentence each
    units: Mapping[str, str] = {}  # their names, by id


class NightCheck(NamedTuple):
    races: Mapping[str, CountCheck]
    notes: tuple[str, ...] = ()  # of no one race
    awaited: Sequence[Race] = ()  # listed, but with no candidates yet
    overtaken: Sequence[Decision] = ()  # marks and officials' figures that the count has passed
