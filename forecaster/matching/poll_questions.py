"""Which of one race's poll questions are about tonight's ballot, and whose share each answer is."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta
from difflib import get_close_matches
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

from forecaster.election.polls import Poll
from forecaster.election.race import OTHER, Ballot, Candidate, Race, Rule
from forecaster.matching.candidates import same_candidates
from forecaster.matching.names import fold, likeness, name_words, party_key
from forecaster.text import count_of

_MINOR = 10.0  # per cent; above it, someone who is not on the ballot changes the question
_RECENT = timedelta(days=30)
_POPULATION_RANK = {"lv": 3, "v": 2, "rv": 1, "": 1, "a": 0}


class _Matches(NamedTuple):
    """A list of answers, set against a ballot."""

    matches: tuple[Candidate | None, ...]  # an entry an answer
    lumped: tuple[bool, ...]  # the answer is a stranger whom the feed would sum as Other


def match_polls(race: Race, ballot: Ballot, polls: Sequence[Poll]) -> tuple[tuple[Poll, ...], tuple[str, ...]]:
    """Each poll once, with the ballot's own candidates as its answers; and sentences on all that was set aside."""
    by_party = race.rule is Rule.PARTY_LIST
    questions: defaultdict[str, list[tuple[Poll, int]]] = defaultdict(list)
    aside: Counter[tuple[Candidate, ...]] = Counter()
    strangers: set[Candidate] = set()
    for poll in polls:
        asked = tuple([candidate for candidate, _ in poll.answers])
        reading = _read(asked, ballot, by_party)
        if not _is_about(poll, reading, ballot):
            aside[asked] += 1
            continue
        if None in reading.matches:
            strangers.update(c for c, match in zip(asked, reading.matches, strict=True) if not match)
        questions[poll.id].append((poll if reading.matches == asked else _renamed(poll, reading, ballot), len(asked)))
    kept = _without_copies([_best_question(same) for same in questions.values()])
    notes = [_aside_note(asked, count, ballot, by_party) for asked, count in sorted(aside.items())]
    notes += [_stranger_note(stranger, ballot) for stranger in sorted(strangers) if stranger.name != OTHER]
    if repeats := len(polls) - aside.total() - len(kept):
        notes.append(f"Each poll counts once, by likely voters where it has them: {_count(repeats)} left over.")
    return kept, tuple(notes)


def ballot_from_polls(polls: Sequence[Poll]) -> Ballot:
    """The current match-up: that of the newest poll, with whoever else recent polls of it often ask about."""
    contested = [poll for poll in polls if len(leaders(poll)) == 2]
    if not contested:
        return ()
    newest = max(poll.end_date for poll in contested)
    recent = Counter(_asked(poll) for poll in contested if newest - poll.end_date <= _RECENT)
    ever = Counter(map(_asked, contested))

    def support(poll: Poll) -> tuple[object, ...]:
        counts = (_naming(leaders(poll), asked).total() for asked in (recent, ever))
        return *counts, len(poll.answers), poll.answers

    fullest = max((poll for poll in contested if poll.end_date == newest), key=support)
    return _with_regulars(_asked(fullest), _naming(leaders(fullest), recent))


def leaders(poll: Poll) -> Ballot:
    """The two best placed, `Other` aside."""
    ranked = sorted([(-share, candidate) for candidate, share in poll.answers if candidate.name != OTHER])
    return tuple([candidate for _, candidate in ranked[:2]])


@lru_cache(1 << 14)
def _read(asked: tuple[Candidate, ...], ballot: Ballot, by_party: bool) -> _Matches:
    found = [same_candidates(answer, ballot, by_party) for answer in asked]
    matches: list[Candidate | None] = [ballot[positions[0]] if len(positions) == 1 else None for positions in found]
    for position, candidate in enumerate(ballot):
        claims = [index for index, positions in enumerate(found) if positions == (position,)]
        if len(claims) > 1:  # two answers cannot be one candidate: only the one with the very name stays
            for index in claims:
                matches[index] = candidate if likeness(asked[index].name, candidate.name) == 3 else None
    spare = tuple(candidate for candidate in ballot if candidate not in matches)
    lumped = (
        not match and not positions and not _likely(answer, spare)
        for answer, match, positions in zip(asked, matches, found, strict=True)
    )
    return _Matches(tuple(matches), tuple(lumped))


def _is_about(poll: Poll, reading: _Matches, ballot: Ballot) -> bool:
    """Whether a question is of this ballot: it names two on it, and nobody else who is more than a minor candidate."""
    known, stranger = [], 0.0
    for (answer, share), match in zip(poll.answers, reading.matches, strict=True):
        if answer.name != OTHER:
            if match:
                known.append(share)
            else:
                stranger = max(stranger, share)
    if len(known) < min(max(len(ballot), 1), 2) or not any(known):
        return False
    if not stranger:
        return True
    return stranger <= sorted(known)[-2:][0] and (stranger <= _MINOR or _other(ballot) is not None)


def _other(ballot: Ballot) -> Candidate | None:
    return next((candidate for candidate in ballot if candidate.name == OTHER), None)


def _renamed(poll: Poll, reading: _Matches, ballot: Ballot) -> Poll:
    shares: defaultdict[Candidate, float] = defaultdict(float)
    for (_, share), match, lumped in zip(poll.answers, *reading, strict=True):
        if candidate := match or (lumped and _other(ballot)):
            shares[candidate] += share
    return replace(poll, answers=tuple(sorted(shares.items())))


def _best_question(questions: list[tuple[Poll, int]]) -> Poll:
    """Picks a poll's question: likely voters, then the fullest (so first choices). Equals are averaged."""
    if len(questions) == 1:
        return questions[0][0]
    ranks = [(p.end_date, _POPULATION_RANK.get(p.population, 1), len(p.answers), n, _asked(p)) for p, n in questions]
    top = max(ranks)
    best = [poll for (poll, _), rank in zip(questions, ranks, strict=True) if rank == top]
    means = map(fmean, zip(*([share for _, share in poll.answers] for poll in best), strict=True))
    largest = max(best, key=lambda poll: (poll.sample_size or 0, repr(poll)))
    return replace(largest, answers=tuple(zip(_asked(largest), means, strict=True)))


def _without_copies(polls: list[Poll]) -> tuple[Poll, ...]:
    """Drops a survey that comes under two ids: listed twice, or once for likely and once for registered voters."""
    same_day = defaultdict(list)
    for poll in sorted(polls, key=lambda poll: (poll.end_date, poll.id)):
        same_day[poll.end_date, fold(poll.pollster) or (poll.id,)].append(poll)
    kept: list[Poll] = []
    for same in same_day.values():
        if len(same) > 1:
            top = max(_POPULATION_RANK.get(poll.population, 1) for poll in same)
            best = (poll for poll in same if not poll.population or _POPULATION_RANK.get(poll.population, 1) == top)
            same = list({(poll.sample_size, poll.answers): poll for poll in best}.values())
        kept += same
    return tuple(kept)


def _asked(poll: Poll) -> Ballot:
    return tuple([candidate for candidate, _ in poll.answers])


def _naming(pair: Ballot, questions: Counter[Ballot]) -> Counter[Ballot]:
    return Counter({asked: n for asked, n in questions.items() if all(same_candidates(c, asked) for c in pair)})


def _with_regulars(ballot: Ballot, questions: Counter[Ballot]) -> Ballot:
    """Adds those in a third of these questions, and takes each candidate's fullest spelling."""
    mentions: Counter[Candidate] = Counter()
    for asked, count in questions.items():
        mentions.update(dict.fromkeys(asked, count))
    people: Counter[Candidate] = Counter()
    for candidate in sorted(mentions, key=lambda c: (-len(name_words(c.name)), not c.party, -mentions[c], c)):
        known = tuple(people)
        same = [known[position] for position in same_candidates(candidate, known)]
        together = any(candidate in asked and person in asked for person in same for asked in questions)
        people[same[0] if same and not together else candidate] += mentions[candidate]
    known = tuple(people)
    named = {known[position] for candidate in ballot for position in same_candidates(candidate, known)[:1]}
    return tuple(sorted(named | {person for person in known if 3 * people[person] >= questions.total()}))


def _likely(answer: Candidate, spare: Iterable[Candidate]) -> Candidate | None:
    """Whom a misspelt or shortened name probably means."""
    words = {word: c for c in spare if c.name != OTHER for word in (*name_words(c.name), fold(c.name)) if len(word) > 2}
    own = (fold(answer.name), name_words(answer.name)[-1])
    close = (match for word in own if word != "party" for match in get_close_matches(word, words, n=1, cutoff=0.8))
    return next((words[match] for match in close), None)


def _aside_note(asked: Ballot, count: int, ballot: Ballot, by_party: bool) -> str:
    matches = _read(asked, ballot, by_party).matches
    spare = [candidate for candidate in ballot if candidate not in matches]
    strangers = [c for c, match in zip(asked, matches, strict=True) if not match and c.name != OTHER]
    causes = [_why_unmatched(stranger, ballot, spare) for stranger in strangers[:4]]
    names = ", ".join(candidate.name for candidate in asked)
    return f"Set aside {_count(count)} about {names}: {'; '.join(causes) or 'a question needs two candidates'}."


def _stranger_note(stranger: Candidate, ballot: Ballot) -> str:
    fate = "summed as Other" if _other(ballot) and not _likely(stranger, ballot) else "left out"
    return f"In the polls, {_why_unmatched(stranger, ballot, list(ballot))}; that share is {fate}."


def _why_unmatched(answer: Candidate, ballot: Ballot, spare: list[Candidate]) -> str:
    if len(positions := same_candidates(answer, ballot)) > 1:
        return f"'{answer.name}' could be {' or '.join(repr(ballot[at].name) for at in positions)} (add an alias)"
    hint = ""
    same_party = [c for c in spare if party_key(c.party) == party_key(answer.party) != ""]
    if likely := _likely(answer, spare):
        hint = f" (if that is '{likely.name}', add an alias)"
    elif len(same_party) == 1:
        hint = f" (that party has '{same_party[0].name}'; if they are the same, add an alias)"
    return f"'{answer.name}' is not on the ballot{hint}"


def _count(questions: int) -> str:
    return count_of(questions, "poll question")
