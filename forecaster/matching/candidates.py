"""Which candidate a name or a party means, under any spelling that a feed or the config has given tonight."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache

import numpy as np

from forecaster.election.alert import Alert
from forecaster.election.election import Baseline, Election
from forecaster.election.forecast import NightForecast, RaceForecast
from forecaster.election.polls import Poll
from forecaster.election.race import OTHER, Ballot, Candidate, Race, Spelling, Stake, is_candidate
from forecaster.election.site_options import Watch
from forecaster.election.titles import answers_of
from forecaster.matching.names import ballot_party, likeness, party_key

_NO_BASELINE = ("", "other", "wi", "write in")  # parties that no baseline is expected to have


@lru_cache(1 << 16)
def same_candidates(answer: Candidate, ballot: Ballot, by_party: bool = False) -> tuple[int, ...]:
    """The indices on the ballot that this answer could mean: one if all is well."""
    merits = [_merit(answer, candidate, by_party) for candidate in ballot]
    best = max(merits, default=(0, False))
    return tuple(position for position, merit in enumerate(merits) if merit == best and merit[0])


def _merit(answer: Candidate, candidate: Candidate, by_party: bool) -> tuple[int, bool]:
    party, their_party = party_key(answer.party), party_key(candidate.party)
    same_party = bool(party) and party == their_party
    if OTHER in (answer.name, candidate.name):
        return 4 * (answer.name == candidate.name), False
    alike = likeness(answer.name, candidate.name)
    if alike == 3:
        return 4, same_party
    theirs = {their_party, party_key(candidate.name)} - {""}
    if party_key(answer.name) in theirs or (by_party and party in theirs):
        return 3, same_party
    opposed = {party, their_party} == {"dem", "rep"}
    return 2 * (alike == 2 and not opposed and not by_party), same_party


def find_candidate(ballot: Ballot, text: str) -> int | None:
    """The one candidate whom a user means by this name or party."""
    found = same_candidates(Candidate(text), ballot)
    return found[0] if len(found) == 1 else None


def party_notes(ballot: Ballot, parties: Sequence[str]) -> tuple[str, ...]:
    """A sentence naming the feed's parties that the baseline lacks."""
    known, own = set(map(party_key, parties)), {ballot_party(candidate) for candidate in ballot}
    spare = sorted(known - own - {"other", ""})
    missing = []
    for party in sorted({c.party for c in ballot if party_key(c.party) not in {*known, *_NO_BASELINE}}):
        likely = get_close_matches(party_key(party), spare, n=1)
        missing.append(f"'{party}' (if it is '{likely[0]}', respell it there)" if likely else f"'{party}'")
    return (f"The baseline has no party {', '.join(missing)}.",) if missing and parties else ()


def with_ballot_names(race: Race, ballot: Ballot) -> tuple[Race, tuple[str, ...]]:
    """The race with its answers, blocs, rounds and typed prior in the ballot's names, and a note of any not on it."""
    notes = []
    if race.seats == 1 and not race.slice_of and (answers := answers_of(ballot)):
        race = replace(race, answers=answers)
    if race.rounds and race.stake is not Stake.RANKED:  # a runoff's second round is a race of its own
        race = replace(race, rounds=())
    if not (race.blocs or race.prior or race.rounds):
        return race, ()

    def named(text: str, where: str) -> str:
        if (at := find_candidate(ballot, _typed(race, Candidate(text)).name)) is not None:
            return ballot[at].name
        likely = get_close_matches(text, [word for candidate in ballot for word in candidate], n=1)
        hint = f"; it may be '{likely[0]}'" if likely else ""
        notes.append(f"'{text}' in the {where} is not one candidate or party of this race, so it is left out{hint}.")
        return ""

    blocs = tuple(
        replace(bloc, candidates=tuple(named(member, f"bloc '{bloc.name}'") for member in bloc.members))
        for bloc in race.blocs
    )
    prior = race.prior and replace(race.prior, candidate=named(race.prior.candidate, "typed prior"))
    names = {
        text: named(text, "rounds") or text
        for text in dict.fromkeys(text for own in race.rounds for text, _ in own)
        if is_candidate(text)
    }
    rounds = tuple(tuple((names.get(text, text), votes) for text, votes in own) for own in race.rounds)
    return replace(race, blocs=blocs, prior=prior, rounds=rounds), tuple(notes)


def known_as(spellings: tuple[Spelling, ...], asked: Candidate) -> str:
    """The present name of the one candidate who is meant, or else the name as it is."""
    names = {each.name for each in spellings if each.text == asked.name} or {
        spellings[at].name for at in same_candidates(asked, tuple(Candidate(one.text, one.party) for one in spellings))
    }
    return names.pop() if len(names) == 1 else asked.name


def name_now(forecast: RaceForecast, name: str) -> str:
    """The present name of a candidate who was named earlier in the night."""
    if not name or any(row.candidate == name for row in forecast.candidates):
        return name
    own = tuple(Spelling(row.candidate, row.party, row.candidate) for row in forecast.candidates)
    return known_as(forecast.race.spellings or own, Candidate(name))


def own_name_now(forecast: RaceForecast, name: str) -> str:
    """The same, but one who is hidden among the minor candidates keeps their name, as they may come back."""
    return name if (now := name_now(forecast, name)) == OTHER else now


def ids_now(races: Iterable[Race]) -> dict[str, str]:
    """Maps each id that a race had earlier in the night to its present one."""
    return {earlier: race.id for race in races for earlier in race.earlier_ids}


def alerts_as_named(alerts: Iterable[Alert], races: Mapping[str, RaceForecast]) -> list[Alert]:
    """The alerts under their races' present ids and candidates' present names. Their words stay as they were told."""
    named, ids = [], ids_now(each.race for each in races.values())
    for alert in alerts:
        subject, name = told_as = alert.first_spelling
        race = races.get(ids.get(subject, subject)) if alert.kind.about == "race" else None
        if race and (now := (race.race.id, own_name_now(race, name))) != (alert.subject, alert.candidate):
            named.append(replace(alert, subject=now[0], candidate=now[1], told_as=told_as))
        else:
            named.append(alert)
    return named


def with_present_names(election: Election) -> Election:
    """The election with its baselines, histories and polls under each candidate's present name."""
    respelt = {race.id: race for race in election.races.values() if race.spellings}
    if not respelt:
        return election
    baselines, history = dict(election.baselines), dict(election.history)
    for race in respelt.values():
        # Where a candidate has no party, an earlier election knows them by name.
        names = {party_key(text): name for text, party, name in race.spellings if text != name and not party_key(party)}
        if names and race.id in baselines:
            baselines[race.id] = _baseline(baselines[race.id], names)
        if names and race.id in history:
            new = _parties({past.party for past in history[race.id]}, names)
            history[race.id] = tuple(replace(past, party=new[past.party]) for past in history[race.id])
    return replace(
        election,
        baselines=baselines,
        history=history,
        polls=tuple(_poll(poll, respelt[poll.race]) if poll.race in respelt else poll for poll in election.polls),
    )


def _parties(parties: set[str], names: Mapping[str, str]) -> dict[str, str]:
    """Maps parties that are really names to the present names, unless two would become one."""
    new = {party: names.get(party_key(party), party) for party in parties}
    return new if len(set(map(party_key, new.values()))) == len(new) else {party: party for party in parties}


def _baseline(baseline: Baseline, names: Mapping[str, str]) -> Baseline:
    new = _parties(set(parties := baseline.party.tolist()), names)
    return replace(baseline, party=np.array([new[party] for party in parties], object))


def _poll(poll: Poll, race: Race) -> Poll:
    answers = {_typed(race, answer): share for answer, share in poll.answers}
    return replace(poll, answers=tuple(answers.items())) if len(answers) == len(poll.answers) else poll


def _typed(race: Race, asked: Candidate) -> Candidate:
    """A typed name as the ballot spells it now. It is left alone if it finds a candidate as it is."""
    ballot = tuple(Candidate(name, party) for text, party, name in race.spellings if text == name)
    return asked if same_candidates(asked, ballot) else asked._replace(name=known_as(race.spellings, asked))


def watched(watches: Sequence[Watch], forecast: NightForecast) -> tuple[dict[str, list[tuple[Watch, str]]], list[str]]:
    """Each race's watches with the candidate whom they name, and a sentence for each watch that cannot fire."""
    by_race, notes = defaultdict(list), []
    for number, watch in enumerate(watches, 1):
        races = [race for race in forecast.races.values() if watch.races.holds(race.race)]
        named = {race.race.id: _watched_names(race, watch.candidate) for race in races if race.contested}
        fitting = {race: names[0] for race, names in named.items() if len(names) == 1}
        for race, name in fitting.items():
            by_race[race].append((watch, name))
        if not fitting:
            lacking = f"one candidate or party “{watch.candidate}” in its races" if races and watch.candidate else ""
            notes.append(f"[[alerts]] number {number} cannot fire yet: it matches no {lacking or 'contested race'}.")
    return by_race, notes


def _watched_names(forecast: RaceForecast, text: str) -> list[str]:
    if not text:
        return [""]
    party, name = party_key(text), known_as(forecast.race.spellings, Candidate(text))
    named = [row.candidate for row in forecast.contenders if likeness(row.candidate, name) >= 2]
    return named or [row.candidate for row in forecast.contenders if party and party_key(row.party) == party]
