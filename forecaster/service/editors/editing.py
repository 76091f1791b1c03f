"""Editors' commands: from names as typed to a stored decision, and a sentence that says what was decided."""

import re
from collections.abc import Sequence
from contextlib import closing
from datetime import UTC, datetime
from getpass import getuser
from pathlib import Path
from typing import Any

import msgspec

from forecaster.desk.directory import RACES_FILE, UNITS_FILE, Doubted, Listing, pick
from forecaster.desk.figures import listed
from forecaster.election.decision import Act, Decision
from forecaster.election.errors import ForecasterError
from forecaster.election.race import Candidate
from forecaster.inputs.config import read_election_section
from forecaster.inputs.decisions import MOST_BALLOTS
from forecaster.matching.candidates import find_candidate
from forecaster.matching.names import party_key
from forecaster.store.database import Database, require_database
from forecaster.store.decisions import add_decisions
from forecaster.wording import count_of

_LONGEST = 2000  # characters in a name or a reason


class Editor:
    def __init__(self, config: Path, name: str, reason: str) -> None:
        self._election = read_election_section(config)
        self._name, self._reason = (" ".join(text.split()) for text in (name or getuser(), reason))
        if len(self._name) + len(self._reason) > _LONGEST:
            raise ForecasterError(f"Keep the editor's name and the reason within {_LONGEST:,} characters.")
        require_database(self._election.database)

    def call(self, race: str, candidate: str) -> str:
        race, listing = self._race(race)
        ballot = tuple(Candidate(*each) for each in listing.parties.items())
        names = {name: [party] if party_key(party) else [] for name, party in ballot}
        try:
            name = pick(candidate, names, f"candidate in {listing.name}")
        except ForecasterError:
            if (at := find_candidate(ballot, candidate)) is None:  # which knows nicknames and parties' other names
                raise
            name = ballot[at].name
        self._store(Act.CALL, race, candidate=name)
        behind = f" Note that {listing.leader} leads the count." if listing.leader not in ("", name) else ""
        return f"{listing.name}: called for {name}.{behind}"

    def hold(self, race: str) -> str:
        race, listing = self._race(race)
        self._store(Act.HOLD, race)
        return f"{listing.name}: on hold, so the model projects nobody.{_withdrawal(listing)}"

    def release(self, race: str) -> str:
        race, listing = self._race(race)
        self._store(Act.RELEASE, race)
        return f"{listing.name}: released to the model.{_withdrawal(listing)}"

    def settle(self, kind: Act, race: str, unit: str | None, mode: str, votes: int | None, every: bool) -> str:
        race, listing = self._race(race)
        counts = _chosen(listing, unit, mode)
        if len(counts) > 1 and not every:
            places = listed([_place(count) for count in counts[:5]])
            raise ForecasterError(
                f"{listing.name} has {len(counts):,} counts in doubt, such as {places}; "
                "choose with --unit and --mode, or say --all."
            )
        total, place = sum(count.votes for count in counts), _place(counts[0]) if len(counts) == 1 else ""
        if votes not in (None, total):
            raise ForecasterError(
                f"{listing.name}: that count is now {total:,} votes, not {votes:,}; look at it again."
            )
        self._store_all([self._decision(kind, race, unit=c.unit, mode=c.mode, number=c.votes) for c in counts])
        return f"{listing.name}: {kind}ed {count_of(total, 'vote')} from {place or count_of(len(counts), 'place')}."

    def left(self, race: str, ballots: str, unit: str) -> str:
        race, listing = self._race(race)
        number, place = _ballots(ballots), ""
        if unit:
            units = self._read(UNITS_FILE).get(race, {})
            unit = pick(unit, {key: [name] for key, name in units.items()}, f"place in {listing.name}")
            place = f" in {units[unit] or unit}"
        self._store(Act.LEFT, race, unit=unit, number=number)
        return f"{listing.name}: {count_of(number, 'ballot')} left{place}, less any that are counted from now on."

    def mark(self, race: str, state: str) -> str:
        race, listing = self._race(race)
        kind = Act(pick(state, dict.fromkeys(map(str, (Act.COMPLETE, Act.CERTIFIED, Act.COUNTING)), ()), "mark"))
        if kind is not Act.COUNTING and not listing.counted:
            raise ForecasterError(f"{listing.name} has no counted votes, so it cannot be {kind}.")
        self._store(kind, race)
        return f"{listing.name}: marked as {kind}, at {count_of(listing.counted, 'vote')}."

    def note(self, race: str) -> str:
        if not self._reason:
            raise ForecasterError("The note is empty.")
        self._store(Act.NOTE, race and self._race(race)[0])
        return "Noted on the desk page."

    def _race(self, text: str) -> tuple[str, Listing]:
        races = self._read(RACES_FILE)
        race = pick(text, {key: [each["name"]] for key, each in races.items()}, "race")
        return race, Listing(**races[race] | {"doubted": [Doubted(**each) for each in races[race]["doubted"]]})

    def _read(self, name: str) -> Any:
        path = self._election.desk / name
        try:
            return msgspec.json.decode(path.read_bytes())
        except (FileNotFoundError, msgspec.DecodeError):
            raise ForecasterError(f"{path} is missing or damaged; `forecaster run` writes it anew.") from None

    def _decision(self, kind: Act, race: str, **details: Any) -> Decision:
        return Decision(datetime.now(UTC), kind, race, editor=self._name, reason=self._reason, **details)

    def _store(self, kind: Act, race: str, **details: Any) -> None:
        self._store_all([self._decision(kind, race, **details)])

    def _store_all(self, decisions: Sequence[Decision]) -> None:
        with closing(Database(self._election.database)) as database, database.writing() as connection:
            add_decisions(connection, decisions)


def _withdrawal(listing: Listing) -> str:
    return f" The call for {listed(list(listing.called))} is withdrawn." if listing.called else ""


def _chosen(listing: Listing, unit: str | None, mode: str) -> Sequence[Doubted]:
    counts = listing.doubted
    if not counts:
        raise ForecasterError(f"{listing.name} has no count in doubt.")
    if unit is not None:
        unit = pick(unit, {count.unit: [count.name] for count in counts}, f"place in doubt in {listing.name}")
        counts = [count for count in counts if count.unit == unit]
    if mode:
        mode = pick(mode, dict.fromkeys((count.mode or "all" for count in counts), ()), "mode in doubt there")
        counts = [count for count in counts if (count.mode or "all") == mode]
    return counts


def _place(count: Doubted) -> str:
    return (count.name or "the whole race") + (f" ({count.mode})" if count.mode else "")


def _ballots(text: str) -> int:
    """`12,500`, `12.500` and `12 500` are alike, as ballots come whole."""
    if not re.fullmatch(r"\d{1,10}|\d{1,3}([,.' ]\d{3}){1,2}", text.strip()):
        raise ForecasterError(f"{text[:40]!r} is not a number of ballots, such as 12500 or 12,500.")
    if (number := int(re.sub(r"\D", "", text))) > MOST_BALLOTS:
        raise ForecasterError(f"{number:,} ballots are more than the limit of {MOST_BALLOTS:,}.")
    return number
