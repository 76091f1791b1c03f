"""Which candidate a name or a party means. Whatever stays unmatched gets a sentence, with its likely match."""

from collections.abc import Sequence
from difflib import get_close_matches
from functools import lru_cache

from forecaster.election.race import OTHER, Ballot, Candidate, Race
from forecaster.matching.names import likeness, party_key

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


def match_parties(ballot: Ballot, parties: Sequence[str]) -> list[int | None]:
    """For each candidate, which of `parties` is theirs; None if none is, or if a rival shares it, as in a primary."""
    known, own = list(map(party_key, parties)), list(map(_party_of, ballot))
    return [known.index(key) if key and known.count(key) == own.count(key) == 1 else None for key in own]


def party_notes(ballot: Ballot, parties: Sequence[str]) -> tuple[str, ...]:
    """A sentence naming the feed's parties that the baseline lacks."""
    known, own = set(map(party_key, parties)), {_party_of(candidate) for candidate in ballot}
    spare = sorted(known - own - {"other", ""})
    missing = []
    for party in sorted({c.party for c in ballot if party_key(c.party) not in {*known, *_NO_BASELINE}}):
        likely = get_close_matches(party_key(party), spare, n=1)
        missing.append(f"'{party}' (if it is '{likely[0]}', respell it there)" if likely else f"'{party}'")
    return (f"The baseline has no party {', '.join(missing)}.",) if missing else ()


def rule_notes(race: Race, ballot: Ballot) -> tuple[str, ...]:
    """A sentence for each name in the race's blocs or typed prior that is not one of its candidates."""
    named = [(member, f"bloc '{bloc.name}'") for bloc in race.blocs for member in bloc.members]
    named += [(race.prior.candidate, "typed prior")] if race.prior else []
    notes = []
    for text, place in named:
        if find_candidate(ballot, text) is None:
            likely = get_close_matches(text, [word for candidate in ballot for word in candidate], n=1)
            hint = f"; it may be '{likely[0]}'" if likely else ""
            notes.append(
                f"'{text}' in the {place} is not one candidate or party of this race, so it is left out{hint}."
            )
    return tuple(notes)


def _party_of(candidate: Candidate) -> str:
    """A list's or a measure's name serves where the feed gives no party."""
    return "other" if candidate.name == OTHER else party_key(candidate.party) or party_key(candidate.name)
