"""What the desk's pages show: the queue, the log in words, and what a decision will do for readers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from forecaster.desk.editorial import Doubted, RaceLookup
from forecaster.desk.featured import office_rank
from forecaster.desk.standing import Standing
from forecaster.editors.stored_race import StoredRace
from forecaster.election.decision import ON_THE_COUNT, TO_RUNOFF, Act, Decision, in_force, undone
from forecaster.election.race import OTHER
from forecaster.ingest.entries import BALLOT_JSON, PHONED_JSON
from forecaster.matching.names import fold
from forecaster.screening.rules import Fault
from forecaster.site.status import calls, status
from forecaster.text import count_of, format_time, in_name_order

_Race = tuple[str, RaceLookup]
_WORDS = {
    Act.HOLD: "Hold the race",
    Act.RELEASE: "Release the race to the model",
    Act.COMPLETE: "Mark the count as complete",
    Act.CERTIFIED: "Mark the count as certified",
    Act.COUNTING: "Mark the count as still going on",
    Act.NOTE: "Note for the desk",
}


class Queue(NamedTuple):
    doubts: list[tuple[str, RaceLookup, Doubted]]
    ready: list[_Race]  # projected, and not yet called
    held: list[_Race]
    featured: list[_Race]


def queue_of(races: Mapping[str, RaceLookup]) -> Queue:
    ordered = found_races(races, "")
    doubts = [(race, own, each) for race, own in ordered for each in own.doubted if each.reason != Fault.REJECTED.value]
    return Queue(
        sorted(doubts, key=lambda doubt: not doubt[1].obstacles),
        [(race, own) for race, own in ordered if not set(own.projected) <= set(own.called)],
        [(race, own) for race, own in ordered if own.held],
        [(race, own) for race, own in ordered if own.featured],
    )


def found_races(races: Mapping[str, RaceLookup], text: str) -> list[_Race]:
    """Those with all these words in their name or candidates', the top of the ballot first."""
    words = fold(text).split()

    def fits(own: RaceLookup) -> bool:
        known = fold(" ".join([own.name, *own.parties])).split()
        return all(word in known or (word.isalpha() and any(one.startswith(word) for one in known)) for word in words)

    found = [(race, own) for race, own in races.items() if not words or fits(own)]
    return sorted(
        found, key=lambda pair: (not pair[1].featured, office_rank(pair[1].name), in_name_order(pair[1].name))
    )


class LogLine(NamedTuple):
    decision: Decision
    words: str
    made: str  # by which it is undone; empty if it does not stand
    is_undone: bool


def log_of(decisions: Sequence[Decision], units: Mapping[str, Mapping[str, str]]) -> list[LogLine]:
    """The newest first."""
    standing, targets, lines = in_force(decisions), undone(decisions), []
    for at, each in enumerate(decisions):
        words = _in_words(decisions[targets.get(at, at)], units.get(each.race, {}))
        made = format_time(each.made or each.time) * (at in standing)
        is_undo = each.kind is Act.UNDO
        lines.append(LogLine(each, f"Undo: {words}" if is_undo else words, made, not (made or is_undo)))
    return lines[::-1]


def _in_words(decision: Decision, units: Mapping[str, str]) -> str:
    name, number = decision.candidate, round(decision.number or 0)
    place = ", ".join(filter(None, [units.get(decision.unit) or decision.unit, decision.mode.replace("_", " ")]))
    match decision.kind:
        case Act.CALL:
            return f"Call for {name}{', to go to a runoff' * (number == TO_RUNOFF)}"
        case Act.ACCEPT | Act.REJECT:
            whose = f"{count_of(number, 'vote')}{f' for {name}' * bool(name)}"
            return f"{decision.kind.capitalize()} {whose} from {place or 'the whole race'}"
        case Act.LEFT:
            return f"{count_of(number, 'ballot')} left{f' in {place}' * bool(place)}"
        case Act.FEATURE:
            return "Feature the race" if number else "Stop featuring the race"
        case Act.RENAME:
            return f"Hide {name}" if decision.words == OTHER else f"Show {name} as {decision.words}"
        case Act.NOTICE:
            return f"Note to readers: “{decision.words}”"
        case Act.BALLOT:
            ballot = BALLOT_JSON.validate_json(decision.words)
            return f"Set up {ballot.name}, with {count_of(len(ballot.places) or 1, 'place')}"
        case Act.ENTRY:
            count = PHONED_JSON.validate_json(decision.words).count
            figures = "; ".join(f"{own} {votes:,}" for own, votes in count.votes.items())
            return f"{place or 'The whole race'}{', final' * count.is_final}: {figures}"
    return _WORDS.get(decision.kind, "")


class ReadersView(NamedTuple):
    """A race as readers will have it."""

    labels: list[str]
    votes: Mapping[str, int]
    sentence: str


def readers_view(database: Path, decided: Sequence[Decision], lookup: RaceLookup, projects: bool) -> ReadersView:
    """Tries the decisions on the stored count. Odds are given only where the decisions leave them as they are."""
    last = decided[-1]
    is_undo = last.kind is Act.UNDO
    kind = Act(last.candidate) if is_undo else last.kind
    if not (forecast := StoredRace(database, last.race, decided).forecast):
        return ReadersView([], {}, "The race has no figures yet.")
    standing, is_projected = Standing(forecast), lookup.status.startswith("Model projects")
    label, sentence = "" if is_projected and not projects else lookup.status, "The forecast does not move."
    if kind in (*ON_THE_COUNT, Act.RENAME):
        is_over = bool(forecast.count.status) and standing.complete and not standing.projected
        label = status(standing) if forecast.is_certified or is_over else ""
        sentence = "" if label else "The forecast is worked out again from this count."
    elif forecast.held:
        label, sentence = label * (not is_projected), "The model projects nobody, and any projection is retracted."
    elif lookup.held:
        sentence = "The model may project the race again."
    if withdrawn := set(lookup.called).difference(call.candidate for call in forecast.race.calls):
        sentence += f" An alert withdraws your call for {' and '.join(sorted(withdrawn))}." * (kind is not Act.RENAME)
    elif kind is Act.CALL and not is_undo:
        sentence += " An urgent alert tells of the call."
    votes = dict(sorted(forecast.votes.items(), key=lambda line: -line[1]))
    return ReadersView([*calls(forecast.race), *filter(None, [label])], votes, sentence)
