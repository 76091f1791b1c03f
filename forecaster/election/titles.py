"""What the words on a ballot say of a race's rule: seats, thresholds, ranked choice, and a measure's answers."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from typing import Any

from forecaster.election.race import Ballot, Race, Rule, is_candidate

_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBER = rf"([1-9]\d?|{'|'.join(_NUMBERS)})(?: \(\d+\))?"
_SEATS = re.compile(
    rf"(?i)(?:(?:\(|^)elect|\bvote for[):]?(?: up to| not? more than)?) {_NUMBER}(?:\)|$)|\b{_NUMBER} to be elected"
)
_RANKED = re.compile(r"\b(IRV|(?i:rcv|ranked[ -]choice|instant[ -]runoff|(first|1st) choice))\b")
_LATER_CHOICE = re.compile(
    r"(?i)\b(second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|final|2nd|3rd|\d+th) choice\s*($|[(,-])"
)
_ROUND = re.compile(r"(?i)[\s,:-]*\(\s*round (\d\d?)\s*\)|[\s,:-]*\bround (\d\d?)\b")
_SHARE = r"(?<![\d./])([5-7]\d(?:\.\d+)? ?(?:%|percent)|2/3(?:rds)?|3/5(?:ths)?|two[ -]thirds|three[ -]fifths)"
_OF_VOTING = r"(?:voters?|votes?|majority|approval|required|needed|to pass)"
# A share in a measure's subject is no threshold, so it must be a note of its own: in brackets, or the last clause.
_THRESHOLD = re.compile(
    rf"(?i)\((55 ?%|60 ?%|2/3)\)|(?:\(|, | [-–] )"
    rf"(?:(?:requires|needs|threshold:?) (?:an? |at least )?{_SHARE}(?: {_OF_VOTING})*"
    rf"|{_SHARE}(?: {_OF_VOTING})+)(?:\)|$)"
)
_YES = frozenset(
    """yes for approve approved approval accept accepted adopt adopted ratify retain maintained agree favor favour
    y yea aye si sí sì oui ja sim ano tak igen kyllä""".split()  # noqa: SIM905
)
_NO = frozenset(
    """no not against reject rejected rejection disapprove disapproved repealed disagree oppose opposed
    n nay non nein nej nei nee não nao ne nie nem ei""".split()  # noqa: SIM905
)
_OPENINGS = {("yes", "no"), ("for", "against")}


def seats_named(text: str) -> int | None:
    if not (said := _SEATS.search(text)):
        return None
    number = (said[1] or said[2]).lower()
    return int(number) if number.isdecimal() else _NUMBERS.index(number) + 1


@lru_cache(1 << 16)
def rules_named(name: str) -> dict[str, Any]:
    """The fields of a Race that its name gives, as in "Council (Elect 2)", "Bonds (55% required)" or "Mayor (RCV)"."""
    named: dict[str, Any] = {}
    if seats := seats_named(name):
        named["seats"] = seats
    if (said := _THRESHOLD.search(name)) and not named:
        text = next(filter(None, said.groups())).lower()
        share = 200 / 3 if text.startswith(("2/", "two")) else 60.0 if text.startswith(("3/", "three")) else None
        return {"rule": Rule.SUPERMAJORITY, "threshold": share or exact_share(float(re.sub(r"[^\d.]", "", text)))}
    return named | {"rule": Rule.RANKED_CHOICE} if _RANKED.search(name) else named


def with_named_rules(race: Race, has_seats: bool = False) -> Race:
    """The race with whatever its name gives, and nothing else has."""
    if not (named := rules_named(race.name)):
        return race
    if "rule" in named and not race.rule and race.threshold is None and (race.seats == 1 or "threshold" not in named):
        race = replace(race, rule=named["rule"], threshold=named.get("threshold"))
    may_have_seats = (
        not has_seats and race.seats == 1 and race.rule in (Rule.UNKNOWN, Rule.PLURALITY, Rule.RANKED_CHOICE)
    )
    return replace(race, seats=named.get("seats", 1)) if may_have_seats else race


def exact_share(per_cent: float) -> float:
    """A threshold as the law has it, where it was typed as 66.67 or 66.7."""
    return 200 / 3 if 66.6 <= per_cent <= 66.7 else per_cent


@lru_cache(1 << 16)
def is_later_choice(title: str) -> bool:
    """Whether a contest only tallies a ranked ballot's second or later choices, which elect nobody."""
    return bool(_LATER_CHOICE.search(title))


@lru_cache(1 << 16)
def round_named(title: str) -> tuple[str, int]:
    """A title without its "Round 3", and that number, which is 1 if it has none."""
    said = _ROUND.search(title)
    return (title.replace(said[0], "", 1).strip(), int(said[1] or said[2])) if said else (title, 1)


@lru_cache(1 << 16)
def answers_of(ballot: Ballot) -> tuple[str, ...]:
    """The Yes and the No of a ballot that has just those two: they open with those words, or differ only in such."""
    names = [name for name, _ in ballot if is_candidate(name)]
    if len(names) == 2:
        for yes, no in (names, names[::-1]):
            words = [re.findall(r"\w+", name.casefold()) or [""] for name in (yes, no)]
            ours, theirs = map(Counter, words)
            only_ours, only_theirs = (ours - theirs).keys(), (theirs - ours).keys()
            is_opposed = _YES & ours.keys() and _NO & only_theirs and not _NO & only_ours
            if (words[0][0], words[1][0]) in _OPENINGS or (
                is_opposed and only_ours | only_theirs <= _YES | _NO | {"do", "in"}
            ):
                return yes, no
    return ()
