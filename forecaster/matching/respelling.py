"""Follows a candidate or a race through other spellings: a backup feed's, a feed's earlier one, and the config's."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from forecaster.election.alert import Alert
from forecaster.election.election import Baseline, Election
from forecaster.election.forecast import NightForecast, RaceForecast
from forecaster.election.poll import Poll
from forecaster.election.race import Candidate, Race, Spelling
from forecaster.election.watch import Watch
from forecaster.matching.candidates import same_candidates
from forecaster.matching.names import likeness, party_key


def known_as(spellings: tuple[Spelling, ...], asked: Candidate) -> str:
    """The present name of the one candidate who is meant, or else the name as it is."""
    names = {each.name for each in spellings if each.text == asked.name} or {
        spellings[at].name for at in same_candidates(asked, tuple(Candidate(one.text, one.party) for one in spellings))
    }
    return names.pop() if len(names) == 1 else asked.name


def name_now(forecast: RaceForecast, name: str) -> str:
    """Of a candidate who was named earlier in the night."""
    if not name or any(row.candidate == name for row in forecast.candidates):
        return name
    own = tuple(Spelling(row.candidate, row.party, row.candidate) for row in forecast.candidates)
    return known_as(forecast.race.spellings or own, Candidate(name))


def ids_now(races: Iterable[Race]) -> dict[str, str]:
    """By each id that a race had earlier in the night."""
    return {earlier: race.id for race in races for earlier in race.earlier_ids}


def alerts_as_named(alerts: Iterable[Alert], races: Mapping[str, RaceForecast]) -> list[Alert]:
    """Each is about its race's present id and its candidate's present name. Its words stay as they were told."""
    named, ids = [], ids_now(each.race for each in races.values())
    for alert in alerts:
        subject, name = told_as = alert.first_spelling
        race = races.get(ids.get(subject, subject)) if alert.kind.about == "race" else None
        if race and (now := (race.race.id, name_now(race, name))) != (alert.subject, alert.candidate):
            named.append(replace(alert, subject=now[0], candidate=now[1], told_as=told_as))
        else:
            named.append(alert)
    return named


def with_present_names(election: Election) -> Election:
    """Whatever the user's files say of a candidate holds under any of the race's spellings."""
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
        races={**election.races, **{key: _rules(race) for key, race in respelt.items()}},
        baselines=baselines,
        history=history,
        polls=tuple(_poll(poll, respelt[poll.race]) if poll.race in respelt else poll for poll in election.polls),
    )


def _parties(parties: set[str], names: Mapping[str, str]) -> dict[str, str]:
    """Two parties never become one."""
    new = {party: names.get(party_key(party), party) for party in parties}
    return new if len(set(map(party_key, new.values()))) == len(new) else {party: party for party in parties}


def _baseline(baseline: Baseline, names: Mapping[str, str]) -> Baseline:
    new = _parties(set(parties := baseline.party.tolist()), names)
    return replace(baseline, party=np.array([new[party] for party in parties], object))


def _rules(race: Race) -> Race:
    blocs = (replace(bloc, members=tuple(_typed(race, Candidate(m)).name for m in bloc.members)) for bloc in race.blocs)
    prior = race.prior and replace(race.prior, candidate=_typed(race, Candidate(race.prior.candidate)).name)
    return replace(race, blocs=tuple(blocs), prior=prior)


def _poll(poll: Poll, race: Race) -> Poll:
    answers = {_typed(race, answer): share for answer, share in poll.answers}
    return replace(poll, answers=tuple(answers.items())) if len(answers) == len(poll.answers) else poll


def _typed(race: Race, asked: Candidate) -> Candidate:
    """It is left alone if it finds a candidate as it is."""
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
