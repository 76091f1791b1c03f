"""What an editor has decided."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from forecaster.phrases import message

EDITORS = message("Our decision desk")  # whose call it is, as readers are told
TO_RUNOFF = 2  # the `number` of a call that a candidate goes to a runoff


class Act(StrEnum):
    CALL = "call"
    HOLD = "hold"
    RELEASE = "release"
    ACCEPT = "accept"
    REJECT = "reject"
    LEFT = "ballots_left"
    COMPLETE = "complete"
    CERTIFIED = "certified"
    COUNTING = "counting"
    NOTE = "note"
    NOTICE = "notice"  # its `words` are for readers
    FEATURE = "feature"  # a `number` of 0 says not to
    RENAME = "rename"  # its `words` are the new name: a rival's merges the two, and Other hides the candidate
    BALLOT = "ballot"  # sets a race up with no feed; its `words` are a `TypedBallot`, as JSON
    ENTRY = "entry"  # a reporter's figures for one place; its `words` are a `PhonedCount`, as JSON
    UNDO = "undo"  # its `candidate` is the kind of decision, and its `number` which of its race's such; 1 is the latest


class Decision(NamedTuple):
    time: datetime  # from when it is in effect
    kind: Act
    race: str
    unit: str = ""
    mode: str = ""
    candidate: str = ""
    number: float | None = None  # ballots left; or the count or candidate's figure accepted or rejected, as then seen
    editor: str = ""
    reason: str = ""
    made: datetime | None = None  # when it was typed
    words: str = ""


RULINGS = (Act.CALL, Act.HOLD, Act.RELEASE)
ON_THE_COUNT = (Act.ACCEPT, Act.REJECT, Act.LEFT, Act.COMPLETE, Act.CERTIFIED, Act.COUNTING)
BY_PHONE = (Act.BALLOT, Act.ENTRY)  # these make up the reporters' feed


def undone(decisions: Sequence[Decision]) -> dict[int, int]:
    """Maps the index of each undo among the decisions to the index of the one that it takes back."""
    alike: defaultdict[tuple[str, str], list[int]] = defaultdict(list)
    targets: dict[int, int] = {}
    for at, decision in enumerate(decisions):
        if decision.kind is not Act.UNDO:
            alike[decision.race, decision.kind].append(at)
            continue
        number, earlier = int(decision.number or 0), alike[decision.race, decision.candidate]
        if 0 < number <= len(earlier) and earlier[-number] not in targets.values():
            targets[at] = earlier[-number]
    return targets


def in_force(decisions: Sequence[Decision]) -> dict[int, Decision]:
    """The decisions by index, without the undos and what those take back."""
    gone = set(undone(decisions).values())
    return {at: each for at, each in enumerate(decisions) if at not in gone and each.kind is not Act.UNDO}
