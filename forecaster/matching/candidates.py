"""Which candidate a name or a party means. Whatever stays unmatched gets a sentence, with its likely match."""

from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from functools import lru_cache

from forecaster.election.race import OTHER, Ballot, Candidate, Race
from forecaster.matching.names import ballot_party, likeness, party_key

_NO_BASELINE = ("", "other", "wi", "write in")  # parties that no baseline is expected to have


@lru_cache(1 << 16)
def same_candidates(answer: Candidate, ballot: Ballot, by_party: bool = False) -> tuple[int, ...]:
    """The places on the ballot that this answer could be: one if all is well."""
    merits = [_merit(answer, candidate, by_party) for candidate in ballot]
    best = max(merits, default=(0, False))
    return tuple(place for place, merit in enumerate(merits) if merit == best and merit[0])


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
    """The race with its blocs and typed prior in the ballot's names, and a sentence for each that is not on it."""
    notes = []

    def named(text: str, where: str) -> str:
        if (at := find_candidate(ballot, text)) is not None:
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
    return replace(race, blocs=blocs, prior=prior), tuple(notes)
