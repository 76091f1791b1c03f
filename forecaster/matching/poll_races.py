"""Which race each poll is about, where the file's race ids are not the feed's, or it has none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import date
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

from forecaster.election.polls import Poll
from forecaster.election.race import Ballot, Candidate, Race
from forecaster.matching.candidates import same_candidates
from forecaster.matching.ids import likely_match, match_ids
from forecaster.matching.names import STATES, fold, name_words, party_key
from forecaster.matching.poll_questions import leaders

UNNAMED_RACE = "race"  # the id of the one race in a file of polls that names none

_HINTS = 20  # unknown race ids whose likely match is looked for
_OFFICES = {"pres": "president", "presidential": "president", "sen": "senate", "gov": "governor", "house": "house"}
_WORD = re.compile(rf"\b(?:{'|'.join(STATES.values())})\b|\d+|[^\W\d]+")
_FILLER = {"u", "s", "us", "of", "the", "for", "class", "district", "cd", "general", "election"}
# Two descriptions that each name one of a kind must name the same one.
_KINDS = (set(STATES.values()), set(_OFFICES.values()), set(map(str, range(1, 100))))


class _ContestMatch(NamedTuple):
    """A contest's claim to a race."""

    merit: int
    words: frozenset[str]  # without its cycle and stage
    last_poll: date


def assign_polls(
    polls: Sequence[Poll], ballots: Mapping[str, Ballot], races: Mapping[str, Race]
) -> tuple[dict[str, list[Poll]], tuple[str, ...]]:
    """The polls of each race id, and sentences on what was assumed or set aside.

    `ballots` are those that the feed has given so far. With neither them nor `races`, the file's own races stand.
    """
    known = {race_id: races.get(race_id) or Race(race_id, race_id) for race_id in sorted({*ballots, *races})}
    by_id: defaultdict[str, list[Poll]] = defaultdict(list)
    by_contest: defaultdict[str, list[Poll]] = defaultdict(list)
    for poll in polls:
        (by_id[poll.race] if poll.race else by_contest[poll.contest]).append(poll)
    targets, notes = _tie_ids(sorted(by_id), known, complete=bool(races))
    assigned: defaultdict[str, list[Poll]] = defaultdict(list)
    for race_id in targets:
        assigned[targets[race_id]] += by_id[race_id]
    if not known:
        assigned |= {contest or UNNAMED_RACE: own for contest, own in by_contest.items()}
    elif by_contest:
        for title, own, target, cause in _Contests(known, ballots).tie(by_contest):
            notes.append(f"The polls of {title} {f'are taken for race {target!r}' if target else cause}.")
            if target:
                assigned[target] += own
    return dict(sorted(assigned.items())), tuple(notes)


def _tie_ids(ids: list[str], known: Mapping[str, Race], complete: bool) -> tuple[dict[str, str], list[str]]:
    """Matches the polls' race ids to the known. An unknown one stays a race of its own, as the feed may bring it."""
    same = match_ids(ids, list(known))
    spare = sorted(known.keys() - set(ids))
    named = defaultdict(list)
    for race_id in spare:
        named[fold(known[race_id].name)].append(race_id)
    targets, notes = {}, []
    hints = {race_id: likely_match(race_id, spare) for race_id in [id for id in ids if id not in known][:_HINTS]}
    for race_id in ids:
        namesakes = named[fold(race_id)]
        target = same.get(race_id) or (namesakes[0] if len(namesakes) == 1 else race_id)
        targets[race_id] = target
        if target != race_id:
            notes.append(f"The polls of race '{race_id}' are taken for race '{target}'.")
        elif target not in known and (complete or hints.get(race_id)):
            hint = hints.get(race_id, "")
            notes.append(f"Race '{race_id}' has polls, but is in neither the feed nor the list of races{hint}.")
    return targets, notes


class _Contests:
    """Ties polls that have no race id: by the candidates where the feed has named them, and by place and office."""

    def __init__(self, races: Mapping[str, Race], ballots: Mapping[str, Ballot]) -> None:
        self.races, self.ballots = races, ballots
        self.words = {race.id: _words(race.id.upper()) | _words(race.name) for race in races.values()}
        self.by_word: defaultdict[str, set[str]] = defaultdict(set)
        for race_id in races:
            ballot = ballots.get(race_id)
            for word in set().union(*map(_handles, ballot)) if ballot else self.words[race_id]:
                self.by_word[word].add(race_id)

    def tie(self, by_contest: dict[str, list[Poll]]) -> list[tuple[str, list[Poll], str | None, str]]:
        """For each group of polls: its title, its polls, and its race or else why it has none."""
        groups = [(contest, own) for contest, own in sorted(by_contest.items()) if contest]
        pairs = defaultdict(list)
        for poll in by_contest.get("", ()):
            pairs[tuple(sorted(leaders(poll)))].append(poll)
        groups += [("", own) for _, own in sorted(pairs.items())]
        fits = [self._best_races(contest, own) for contest, own in groups]
        claims = defaultdict(list)
        for (contest, own), (merit, best) in zip(groups, fits, strict=True):
            if contest and len(best) == 1:
                claims[best[0]].append(_claim(contest, own, merit))
        ties: list[tuple[str, list[Poll], str | None, str]] = []
        for (contest, own), (merit, best) in zip(groups, fits, strict=True):
            title = f"'{contest}'" if contest else " against ".join(sorted(c.name for c in leaders(own[0])))
            cause = _obstacle(best, _claim(contest, own, merit), claims[best[0]] if contest and best else [])
            year = max(poll.end_date for poll in own).year
            if not best and all(_is_long_after(race, year) for race in self.races.values()):
                cause = f"ended in {year}, too long before the polls close, and are set aside; check both dates"
            ties.append((title, own, None if cause else best[0], cause))
        return ties

    def _best_races(self, contest: str, polls: list[Poll]) -> tuple[int, list[str]]:
        newest = max(poll.end_date for poll in polls)
        pairs = {leaders(poll) for poll in polls if poll.end_date == newest}
        words = _words(contest)
        near = set(self.races) if len(self.races) == 1 else self._near(words, pairs)
        merits = {race_id: self._merit(race_id, words, pairs, newest.year) for race_id in near}
        best = max(merits.values(), default=0)
        return best, sorted(race_id for race_id, merit in merits.items() if merit == best > 0)

    def _near(self, words: frozenset[str], pairs: set[Ballot]) -> set[str]:
        """The few races worth comparing, so that time does not grow with races times contests."""
        near = self._having(word for word in words if word not in _KINDS[1] and not word.isdecimal())
        for candidate in chain.from_iterable(pairs):
            surname = name_words(candidate.name)[-1]
            near |= self._having([surname]) or self._having([*name_words(candidate.name), party_key(candidate.name)])
        return near

    def _having(self, words: Iterable[str]) -> set[str]:
        return set().union(*(self.by_word.get(word, ()) for word in words))

    def _merit(self, race_id: str, words: frozenset[str], pairs: set[Ballot], year: int) -> int:
        """Rates how well polls fit a race; 0 if they cannot. Naming its candidates outweighs any likeness of words."""
        own = self.words[race_id]
        if any(words & kind and own & kind and not words & own & kind for kind in _KINDS):
            return 0
        if _is_long_after(self.races[race_id], year):
            return 0
        shared = 2 * len(words & own) - bool((words ^ own) & _KINDS[2])
        if ballot := self.ballots.get(race_id):
            fits = any(len(pair) == 2 and all(same_candidates(c, ballot) for c in pair) for pair in pairs)
            return fits * (100 + shared)
        placed = any(word not in _KINDS[1] and not word.isdecimal() for word in words & own)
        named = any(all(name_words(candidate.name)[-1] in own for candidate in pair) for pair in pairs)
        return (2 + shared) * (placed or named or (len(self.races) == 1 and not words & _KINDS[0]))


def _is_long_after(race: Race, year: int) -> bool:
    """Whether the race is so long after a year that polls of that year are about an earlier election."""
    return race.polls_close is not None and race.polls_close.year - year > 1


def _claim(contest: str, polls: list[Poll], merit: int) -> _ContestMatch:
    undated = frozenset(word for word in _words(contest) if not re.fullmatch(r"\d{4}|primary|runoff", word))
    return _ContestMatch(merit, undated, max(poll.end_date for poll in polls))


def _obstacle(best: list[str], claim: _ContestMatch, claims: list[_ContestMatch]) -> str:
    fix = "give the file a race column, or add an alias"
    if not best:
        return f"match no race so far, and are set aside; if one is theirs, {fix}"
    if len(best) > 1:
        return f"could be for race {' or '.join(map(repr, best[:4]))}, and are set aside; {fix}"
    # Of one contest's cycles and stages the newest stands; between different contests only a better fit decides.
    equals = [other for other in claims if other.merit == claim.merit]
    rivals = [other for other in equals if other.words != claim.words or other.last_poll >= claim.last_poll]
    if len(rivals) > 1 or any(other.merit > claim.merit for other in claims):
        return f"are set aside, as others fit race '{best[0]}' at least as well; {fix}"
    return ""


def _handles(candidate: Candidate) -> set[str]:
    return {*name_words(candidate.name), party_key(candidate.name), party_key(candidate.party)} - {""}


@lru_cache(1 << 12)
def _words(text: str) -> frozenset[str]:
    """The telling words of a race's name. `MT-sen` and `Montana, U.S. Senate` have the same."""
    text = re.sub(r"(?<![A-Za-z])[A-Z]{2}(?![A-Za-z])", lambda code: f" {STATES.get(code[0].lower(), code[0])} ", text)
    return frozenset(_OFFICES.get(word, word).lstrip("0") for word in _WORD.findall(fold(text))) - _FILLER - {""}
