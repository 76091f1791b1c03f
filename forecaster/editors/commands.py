"""Editors' commands: from names as typed to a stored decision, and a sentence that says what was decided."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from operator import attrgetter

from forecaster.desk.editorial import UNITS_FILE, Doubted, RaceLookup
from forecaster.desk.figures import chance_in_words, listed, roughly
from forecaster.editors.decider import Decider
from forecaster.election.decision import TO_RUNOFF, Act, Decision, in_force
from forecaster.election.errors import ForecasterError
from forecaster.election.race import OTHER, Candidate, is_person
from forecaster.inputs.exported import MOST_BALLOTS
from forecaster.matching.candidates import find_candidate
from forecaster.matching.misspellings import is_alike
from forecaster.matching.names import candidate_name, party_key
from forecaster.matching.typed import pick
from forecaster.text import count_of, format_time, printable

LONGEST_NAME, _LONGEST_NOTICE = 200, 500  # characters
_SAFE = 0.95  # a chance under which a call gets a warning
_NEARLY_ALL = 0.9  # of the likely vote
_FAR = 3  # times
_ANSWERS = dict.fromkeys(("pass", "passes", "passed"), 0) | dict.fromkeys(("fail", "fails", "failed"), 1)


class Editor(Decider):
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
        against = _against(lookup, name, to_runoff)
        self.warnings += [*filter(None, [against.strip()]), *_doubts_about(lookup, name, to_runoff)]
        where = ", to go to a runoff" if to_runoff else ""
        return f"{lookup.name}: called for {name}{where}.{against}"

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
        names, figures = self.files.read(UNITS_FILE).get(race, {}), self._reported(race, candidate)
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
        names = self.files.read(UNITS_FILE).get(race, {})
        unit = unit and pick(unit, {key: [name] for key, name in names.items()}, f"place in {lookup.name}")
        if any(unit in (None, count.unit) for count in lookup.doubted):
            return None
        for last in reversed(in_force(self._stored()).values()):
            if (last.kind, last.race) == (Act.ACCEPT, race) and unit in (None, last.unit) and mode in ("", last.mode):
                votes = self._reported(race).get((last.unit, last.mode), 0)
                return Doubted(last.unit, names.get(last.unit) or last.unit, last.mode, votes)
        return None

    def undo(self, race: str, made: str) -> str:
        """Takes back all that one command decided."""
        race, races, decisions = race and self._race(race)[0], self.files.races(), self._stored()
        stamps = {at: format_time(each.made or each.time) for at, each in in_force(decisions).items()}
        fitting = [at for at, stamp in stamps.items() if race in ("", decisions[at].race) and made in ("", stamp)]
        fitting = [at for at in fitting if made or decisions[at].kind is not Act.ENTRY]
        if not fitting:
            raise ForecasterError("There is no such decision to undo; the desk page lists those that stand.")
        chosen = [at for at in fitting if stamps[at] == stamps[fitting[-1]]]
        undoings, last = [self._undoing(decisions, at) for at in reversed(chosen)], decisions[chosen[-1]]
        if last.kind is Act.BALLOT:
            from forecaster.ingest.entries import Entries  # NumPy is slow to load

            entries = Entries.of([*decisions, *undoings])
            entries.require_votes_kept(last.race, entries.ballots.get(last.race))
        self._store(*undoings, after=decisions)
        name = races[last.race].name if last.race in races else last.race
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
        number, place = whole_number(ballots), ""
        if unit:
            units = self.files.read(UNITS_FILE).get(race, {})
            unit = pick(unit, {key: [name] for key, name in units.items()}, f"place in {lookup.name}")
            place = f" in {units[unit] or unit}"
        elif 0 < lookup.part_counted < _NEARLY_ALL:
            likely = lookup.counted * (1 / lookup.part_counted - 1)
            if number * lookup.places * _FAR < likely:
                self.warnings.append(f"The model thinks that far more are left: about {roughly(likely)} votes.")
        self._store(self._decision(Act.LEFT, race, unit=unit, number=number))
        return f"{lookup.name}: {count_of(number, 'ballot')} left{place}, less any that are counted from now on."

    def mark(self, race: str, state: str) -> str:
        race, lookup = self._race(race)
        kind = Act(pick(state, dict.fromkeys(map(str, (Act.COMPLETE, Act.CERTIFIED, Act.COUNTING)), ()), "mark"))
        if kind is not Act.COUNTING and not lookup.counted:
            raise ForecasterError(f"{lookup.name} has no counted votes, so it cannot be {kind}.")
        if kind is not Act.COUNTING and lookup.part_counted < _NEARLY_ALL:
            self.warnings.append(f"The model thinks that only {chance_in_words(lookup.part_counted)} is counted.")
        self._store(self._decision(kind, race))
        return f"{lookup.name}: marked as {kind}, at {count_of(lookup.counted, 'vote')}."

    def note(self, race: str) -> str:
        if not self._reason:
            raise ForecasterError("The note is empty.")
        self._store(self._decision(Act.NOTE, race and self._race(race)[0]))
        return "Noted on the desk page."

    def feature(self, race: str, is_featured: bool) -> str:
        race, lookup = self._race(race)
        self._store(self._decision(Act.FEATURE, race, number=int(is_featured)))
        return f"{lookup.name}: {'featured' if is_featured else 'no longer featured'}."

    def rename(self, race: str, candidate: str, name: str) -> str:
        """Gives a candidate another name. A rival's merges the two, and Other hides them among the minor candidates."""
        race, lookup = self._race(race)
        old, new = _candidate(lookup, candidate, lookup.lines), candidate_name(plain_words(name, "name", LONGEST_NAME))
        if old in (new, OTHER):
            raise ForecasterError(f"{lookup.name}: {old} {'cannot be renamed' if old != new else 'has that name'}.")
        is_joined = new == OTHER or new in lookup.votes
        if is_joined and old in lookup.answers:
            raise ForecasterError(f"{lookup.name} is a question, so its answers cannot be hidden or merged.")
        if is_joined and old in lookup.called:
            raise ForecasterError(f"{lookup.name} is called for {old}; undo or release that first.")
        if not is_joined and not is_person(new) and is_person(old):
            raise ForecasterError(f"{new!r} would be taken for a total or for write-ins, and not for a candidate.")
        if new == OTHER and old in (lookup.leader, *lookup.placed):
            self.warnings.append(f"{old} is winning in the count. Once hidden, a rival may be said to win.")
        elif is_joined and new != OTHER and not is_alike(old, new):
            self.warnings.append(f"{old} and {new} do not look like one person. All their votes will be {new}'s.")
        self._store(self._decision(Act.RENAME, race, candidate=old, words=new))
        return f"{lookup.name}: {old} is now shown as {new}."

    def notice(self, race: str, words: str) -> str:
        words = plain_words(words, "note", _LONGEST_NOTICE)
        self._store(self._decision(Act.NOTICE, race and self._race(race)[0], words=words))
        return "Published for readers."

    def _reported(self, race: str, candidate: str = "") -> dict[tuple[str, str], int]:
        """The feed's latest figures by unit and mode, from the database: the desk's files hold only doubts."""
        from forecaster.editors.stored_race import StoredRace

        return StoredRace(self._election.database, race).engine.screen.figures_of(race, candidate)


def plain_words(text: str, what: str, longest: int) -> str:
    """Text that is typed for readers, on one line."""
    if not (text := " ".join(printable(text).split())):
        raise ForecasterError(f"The {what} is empty.")
    if len(text) > longest:
        raise ForecasterError(f"Keep the {what} within {longest:,} characters.")
    return text


def _doubts_about(lookup: RaceLookup, name: str, to_runoff: bool) -> Iterator[str]:
    """All that speaks against a call, besides who leads."""
    if not lookup.counted:
        yield "No votes have been counted."
    if lookup.slice_of:
        yield f"These are only the votes of {lookup.slice_of}, and the race is decided over a wider area."
    if lookup.counted and not lookup.leader and len(lookup.parties) > lookup.places:
        yield "The count is tied."
    if (likelihood := lookup.chances.get(name, 1)) < _SAFE and name not in lookup.projected:
        yield f"The model gives {name} a chance of {chance_in_words(likelihood)}."
    elif lookup.has_runoff and not to_runoff and name in lookup.chances and "runoff" in lookup.status:
        yield f"The model says: {lookup.status}."
    if lookup.doubted:
        yield f"{count_of(len(lookup.doubted), 'count')} in this race {'are' if lookup.doubted[1:] else 'is'} in doubt."
    yield from lookup.obstacles
    if lookup.places == 1 and lookup.called and name not in lookup.called:
        yield f"This replaces your call for {lookup.called[0]}."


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


def whole_number(text: str, what: str = "ballots") -> int:
    """Reads a number of ballots or votes. `12,500`, `12.500` and `12 500` are alike, as ballots come whole."""
    if not re.fullmatch(r"\d{1,10}|\d{1,3}([,.' ]\d{3}){1,2}", text.strip()):
        raise ForecasterError(f"{text[:40]!r} is not a number of {what}, such as 12500 or 12,500.")
    if (number := int(re.sub(r"\D", "", text))) > MOST_BALLOTS:
        raise ForecasterError(f"{number:,} {what} are more than the limit of {MOST_BALLOTS:,}.")
    return number
