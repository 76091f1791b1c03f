"""Editors' commands: from names as typed to a stored decision, and a sentence that says what was decided."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime
from getpass import getuser
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec

from forecaster.desk.editorial import RACES_FILE, UNITS_FILE, Doubted, RaceLookup
from forecaster.desk.figures import listed
from forecaster.election.decision import TO_RUNOFF, Act, Decision, in_force
from forecaster.election.errors import ForecasterError
from forecaster.election.race import Candidate
from forecaster.inputs.config import read_election_section
from forecaster.inputs.exported import MOST_BALLOTS
from forecaster.matching.candidates import find_candidate
from forecaster.matching.names import party_key
from forecaster.matching.typed import pick
from forecaster.store.database import Database, require_database
from forecaster.store.decisions import add_decisions, read_decisions
from forecaster.text import LONG_AGO, count_of, format_time

_LONGEST = 2000  # characters in a name or a reason
_ANSWERS = dict.fromkeys(("pass", "passes", "passed"), 0) | dict.fromkeys(("fail", "fails", "failed"), 1)


class Editor:
    def __init__(self, config: Path, name: str, reason: str) -> None:
        self._election = read_election_section(config)
        self._name, self._reason = (" ".join(text.split()) for text in (name or getuser(), reason))
        if len(self._name) + len(self._reason) > _LONGEST:
            raise ForecasterError(f"Keep the editor's name and the reason within {_LONGEST:,} characters.")
        self._now = datetime.now(UTC)  # one time for all that a command decides, by which `undo` knows them
        require_database(self._election.database)

    def call(self, race: str, candidate: str, to_runoff: bool = False) -> str:
        race, lookup = self._race(race)
        if to_runoff and not lookup.has_runoff:
            raise ForecasterError(f"{lookup.name} has no runoff; --runoff is for a race with the rule majority.")
        answer = _ANSWERS.get(candidate.casefold()) if lookup.answers else None
        name = _candidate(lookup, candidate) if answer is None else lookup.answers[answer]
        places = 2 if to_runoff else lookup.places
        if 1 < places <= len(lookup.called) and name not in lookup.called:
            raise ForecasterError(
                f"{lookup.name} is already called for {listed(list(lookup.called))}; undo or release first."
            )
        self._store(self._decision(Act.CALL, race, candidate=name, number=TO_RUNOFF if to_runoff else None))
        where = ", to go to a runoff" if to_runoff else ""
        return f"{lookup.name}: called for {name}{where}.{_against(lookup, name, to_runoff)}"

    def hold(self, race: str) -> str:
        race, lookup = self._race(race)
        self._store(self._decision(Act.HOLD, race))
        return f"{lookup.name}: on hold, so the model projects nobody.{_withdrawal(lookup)}"

    def release(self, race: str) -> str:
        race, lookup = self._race(race)
        self._store(self._decision(Act.RELEASE, race))
        return f"{lookup.name}: released to the model.{_withdrawal(lookup)}"

    def settle(
        self, kind: Act, race: str, unit: str | None, mode: str, candidate: str, votes: int | None, every: bool
    ) -> str:
        race, lookup = self._race(race)
        if candidate:
            return self._settle_figure(kind, race, lookup, unit, mode, candidate, votes)
        if kind is Act.REJECT and (accepted := self._last_accepted(race, lookup, unit, mode)):
            return self._settle_counts(kind, race, lookup, [accepted], votes)
        counts = _chosen(lookup, unit, mode)
        if len(counts) > 1 and not every:
            places = listed([_place(count) for count in counts[:5]])
            raise ForecasterError(
                f"{lookup.name} has {len(counts):,} counts in doubt, such as {places}; "
                "choose with --unit and --mode, or say --all."
            )
        return self._settle_counts(kind, race, lookup, counts, votes)

    def _settle_counts(
        self, kind: Act, race: str, lookup: RaceLookup, counts: Sequence[Doubted], votes: int | None
    ) -> str:
        total, place = sum(count.votes for count in counts), _place(counts[0]) if len(counts) == 1 else ""
        _require_unchanged(lookup, "count", total, votes)
        self._store(*(self._decision(kind, race, unit=c.unit, mode=c.mode, number=c.votes) for c in counts))
        return f"{lookup.name}: {kind}ed {count_of(total, 'vote')} from {place or count_of(len(counts), 'place')}."

    def _settle_figure(
        self, kind: Act, race: str, lookup: RaceLookup, unit: str | None, mode: str, candidate: str, votes: int | None
    ) -> str:
        name = _candidate(lookup, candidate, lookup.lines)
        shown = [count for count in lookup.doubted if unit in (None, count.unit) and mode in ("", count.mode)]
        figures = [replace(count, votes=now) for count in shown if (now := count.figures.get(name)) is not None]
        if len(figures) != 1:
            figures = self._figures(race, lookup, unit, mode, name)
        _require_unchanged(lookup, "figure", (figure := figures[0]).votes, votes)
        self._store(self._decision(kind, race, unit=figure.unit, mode=figure.mode, candidate=name, number=figure.votes))
        return f"{lookup.name}: {kind}ed {count_of(figure.votes, 'vote')} for {name} from {_place(figure)}."

    def _figures(self, race: str, lookup: RaceLookup, unit: str | None, mode: str, candidate: str) -> list[Doubted]:
        """The one figure that is meant, whether or not it is in doubt. A total is never meant while it has parts."""
        names, figures = self._read(UNITS_FILE).get(race, {}), self._reported(race, candidate)
        found = [Doubted(own, names.get(own) or own, way, votes) for (own, way), votes in figures.items()]
        if unit:
            unit = pick(unit, {each.unit: [each.name] for each in found if each.unit}, f"place in {lookup.name}")
        found = [each for each in found if unit in (None, each.unit)]
        if mode:
            mode = pick(mode, dict.fromkeys((each.mode or "all" for each in found), ()), "mode there")
            found = [each for each in found if (each.mode or "all") == mode]
        for has_part in (attrgetter("unit"), attrgetter("mode"), attrgetter("votes")):
            found = [each for each in found if has_part(each)] or found
        if not found:
            raise ForecasterError(f"{lookup.name} has no figure for {candidate} yet.")
        if len(found) > 1:
            places = listed([f"{each.votes:,} from {_place(each)}" for each in found[:5]])
            raise ForecasterError(
                f"{candidate} has {len(found):,} figures, such as {places}; choose with --unit and --mode."
            )
        return found

    def _last_accepted(self, race: str, lookup: RaceLookup, unit: str | None, mode: str) -> Doubted | None:
        """The count that a `reject` must mean where none that it could mean is in doubt."""
        names = self._read(UNITS_FILE).get(race, {})
        unit = unit and pick(unit, {key: [name] for key, name in names.items()}, f"place in {lookup.name}")
        if any(unit in (None, count.unit) for count in lookup.doubted):
            return None
        with closing(Database(self._election.database)) as database, database.reading() as connection:
            decisions = in_force(read_decisions(connection, rest_at=LONG_AGO)).values()
        for last in reversed(decisions):
            if (last.kind, last.race) == (Act.ACCEPT, race) and unit in (None, last.unit) and mode in ("", last.mode):
                votes = self._reported(race).get((last.unit, last.mode), 0)
                return Doubted(last.unit, names.get(last.unit) or last.unit, last.mode, votes)
        return None

    def undo(self, race: str, made: str) -> str:
        """Takes back all that one command decided."""
        race, races = race and self._race(race)[0], self._read(RACES_FILE)
        with closing(Database(self._election.database)) as database, database.writing() as connection:
            decisions = read_decisions(connection, rest_at=LONG_AGO)
            stamps = {at: format_time(each.made or each.time) for at, each in in_force(decisions).items()}
            fitting = [at for at, stamp in stamps.items() if race in ("", decisions[at].race) and made in ("", stamp)]
            if not fitting:
                raise ForecasterError("There is no such decision to undo; the desk page lists those that stand.")
            chosen = [at for at in fitting if stamps[at] == stamps[fitting[-1]]]
            add_decisions(connection, [self._undoing(decisions, at) for at in reversed(chosen)])
        last = decisions[chosen[-1]]
        name = races[last.race]["name"] if last.race in races else last.race
        what = " ".join(filter(None, [last.kind.replace("_", " "), last.candidate, last.unit and f"in {last.unit}"]))
        more = f" and {len(chosen) - 1:,} more" if chosen[1:] else ""
        return f"{name or 'The desk'}: undid “{what}”{more}."

    def _undoing(self, decisions: Sequence[Decision], at: int) -> Decision:
        target = decisions[at]
        number = sum((each.race, each.kind) == (target.race, target.kind) for each in decisions[at:])
        place = {"unit": target.unit, "mode": target.mode}
        return self._decision(Act.UNDO, target.race, candidate=target.kind.value, number=number, **place)

    def left(self, race: str, ballots: str, unit: str) -> str:
        race, lookup = self._race(race)
        number, place = _ballots(ballots), ""
        if unit:
            units = self._read(UNITS_FILE).get(race, {})
            unit = pick(unit, {key: [name] for key, name in units.items()}, f"place in {lookup.name}")
            place = f" in {units[unit] or unit}"
        self._store(self._decision(Act.LEFT, race, unit=unit, number=number))
        return f"{lookup.name}: {count_of(number, 'ballot')} left{place}, less any that are counted from now on."

    def mark(self, race: str, state: str) -> str:
        race, lookup = self._race(race)
        kind = Act(pick(state, dict.fromkeys(map(str, (Act.COMPLETE, Act.CERTIFIED, Act.COUNTING)), ()), "mark"))
        if kind is not Act.COUNTING and not lookup.counted:
            raise ForecasterError(f"{lookup.name} has no counted votes, so it cannot be {kind}.")
        self._store(self._decision(kind, race))
        return f"{lookup.name}: marked as {kind}, at {count_of(lookup.counted, 'vote')}."

    def note(self, race: str) -> str:
        if not self._reason:
            raise ForecasterError("The note is empty.")
        self._store(self._decision(Act.NOTE, race and self._race(race)[0]))
        return "Noted on the desk page."

    def _reported(self, race: str, candidate: str = "") -> dict[tuple[str, str], int]:
        """The feed's latest figures by unit and mode, from the database: the desk's files hold only doubts."""
        from forecaster.pipeline.store_follower import stored_engine

        with closing(Database(self._election.database)) as database:
            return stored_engine(database)[0].screen.figures_of(race, candidate)

    def _race(self, text: str) -> tuple[str, RaceLookup]:
        races = self._read(RACES_FILE)
        race = pick(text, {key: [each["name"]] for key, each in races.items()}, "race")
        return race, RaceLookup(**races[race] | {"doubted": [Doubted(**each) for each in races[race]["doubted"]]})

    def _read(self, name: str) -> Any:
        path = self._election.desk / name
        try:
            return msgspec.json.decode(path.read_bytes())
        except (FileNotFoundError, msgspec.DecodeError):
            raise ForecasterError(f"{path} is missing or damaged; `forecaster run` writes it anew.") from None

    def _decision(self, kind: Act, race: str, **details: Any) -> Decision:
        return Decision(self._now, kind, race, editor=self._name, reason=self._reason, **details)

    def _store(self, *decisions: Decision) -> None:
        with closing(Database(self._election.database)) as database, database.writing() as connection:
            add_decisions(connection, decisions)


def _candidate(lookup: RaceLookup, text: str, lines: Sequence[str] = ()) -> str:
    ballot = tuple(Candidate(*each) for each in (dict.fromkeys(lines, "") | dict(lookup.parties)).items())
    names = {name: [party] if party_key(party) else [] for name, party in ballot}
    try:
        return pick(text, names, f"candidate in {lookup.name}")
    except ForecasterError:
        if (at := find_candidate(ballot, text)) is None:  # which knows nicknames and parties' other names
            raise
        return ballot[at].name


def _against(lookup: RaceLookup, name: str, to_runoff: bool) -> str:
    """A sentence, if the count as it stands would not bear a call out."""
    if lookup.has_runoff and lookup.placed and to_runoff == (len(lookup.placed) == 1):
        return f" Note that the count as it stands {'needs no' if to_runoff else 'would go to a'} runoff."
    if name in lookup.placed or lookup.leader in ("", name):
        return ""
    if lookup.answers:
        return (
            f" Note that the measure is {'passing' if lookup.leader == lookup.answers[0] else 'failing'} in the count."
        )
    leaders = list(lookup.placed or [lookup.leader])
    return f" Note that {listed(leaders)} lead{'' if leaders[1:] else 's'} the count."


def _require_unchanged(lookup: RaceLookup, what: str, votes: int, as_seen: int | None) -> None:
    if as_seen not in (None, votes):
        raise ForecasterError(f"{lookup.name}: that {what} is now {votes:,} votes, not {as_seen:,}; look at it again.")


def _withdrawal(lookup: RaceLookup) -> str:
    return f" The call for {listed(list(lookup.called))} is withdrawn." if lookup.called else ""


def _chosen(lookup: RaceLookup, unit: str | None, mode: str) -> Sequence[Doubted]:
    counts = lookup.doubted
    if not counts:
        raise ForecasterError(f"{lookup.name} has no count in doubt; for any other figure, add --candidate.")
    if unit is not None:
        unit = pick(unit, {count.unit: [count.name] for count in counts}, f"place in doubt in {lookup.name}")
        counts = [count for count in counts if count.unit == unit]
    if mode:
        mode = pick(mode, dict.fromkeys((count.mode or "all" for count in counts), ()), "mode in doubt there")
        counts = [count for count in counts if (count.mode or "all") == mode]
    return counts


def _place(count: Doubted) -> str:
    return (count.name or "the whole race") + (f" ({count.mode})" if count.mode else "")


def _ballots(text: str) -> int:
    """Reads a number of ballots. `12,500`, `12.500` and `12 500` are alike, as ballots come whole."""
    if not re.fullmatch(r"\d{1,10}|\d{1,3}([,.' ]\d{3}){1,2}", text.strip()):
        raise ForecasterError(f"{text[:40]!r} is not a number of ballots, such as 12500 or 12,500.")
    if (number := int(re.sub(r"\D", "", text))) > MOST_BALLOTS:
        raise ForecasterError(f"{number:,} ballots are more than the limit of {MOST_BALLOTS:,}.")
    return number
