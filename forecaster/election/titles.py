"""What the words on a ballot say of a race's rule: seats, thresholds, ranked choice, and a measure's answers."""

import re
from collections import Counter
from dataclasses import replace
from functools import lru_cache
from typing import Any

from forecaster.election.race import Ballot, Race, Rule, is_candidate

_SEATS = re.compile(r"(?i)(?:\(elect|\bvote for(?: up to| not? more than)?) ([1-9]\d?)(?:\)|$)")
_RANKED = re.compile(r"(?i)\b(rcv|irv|ranked[ -]choice|instant[ -]runoff|(first|1st) choice)\b")
_LATER_CHOICE = re.compile(
    r"(?i)\b(second|third|fourth|fifth|sixth|seventh|eighth|ninth|tenth|final|2nd|3rd|\d+th) choice\s*($|[(,-])"
)
_ROUND = re.compile(r"(?i)[\s,:-]*\(\s*round (\d\d?)\s*\)|[\s,:-]*\bround (\d\d?)\b")
_SHARE = r"(?<![\d./])([5-7]\d(?:\.\d+)? ?(?:%|percent)|2/3(?:rds)?|3/5(?:ths)?|two[ -]thirds|three[ -]fifths)"
# A share alone is as likely to be a tax rate, so it needs a word of voting beside it, or brackets of its own.
_THRESHOLD = re.compile(
    rf"(?i)\({_SHARE}\)|(?:requires|needs|threshold:?) (?:an? |at least )?{_SHARE}"
    rf"|{_SHARE} (?:(?:voter? |majority |approval )*(?:required|needed|to pass)\b|(?:vote|majority|approval)\s*($|\)))"
)
_YES = frozenset(
    """yes for approve approved approval accept accepted adopt adopted ratify retain agree favor favour
    si sí sì oui ja sim ano tak igen kyllä""".split()  # noqa: SIM905
)
_NO = frozenset(
    """no not against reject rejected rejection disapprove disapproved disagree oppose opposed
    non nein nej nei nee não nao ne nie nem ei""".split()  # noqa: SIM905
)


@lru_cache(1 << 16)
def rules_named(name: str) -> dict[str, Any]:
    """The fields of a Race that its name gives, as in "Council (Elect 2)", "Bonds (55% required)" or "Mayor (RCV)"."""
    named: dict[str, Any] = {"seats": int(said[1])} if (said := _SEATS.search(name)) else {}
    if (said := _THRESHOLD.search(name)) and not named:
        text = next(filter(None, said.groups())).lower()
        share = 200 / 3 if text.startswith(("2/", "two")) else 60.0 if text.startswith(("3/", "three")) else None
        return {"rule": Rule.SUPERMAJORITY, "threshold": share or exact_share(float(re.sub(r"[^\d.]", "", text)))}
    return named | {"rule": Rule.RANKED_CHOICE} if _RANKED.search(name) else named


def with_named_rules(race: Race, has_seats: bool = False) -> Race:
    """The race with whatever its name gives, and nothing else has."""
    if not (named := rules_named(race.name)):
        return race
    if not race.rule and race.threshold is None and (race.seats == 1 or "threshold" not in named):
        race = replace(race, rule=named.get("rule", race.rule), threshold=named.get("threshold"))
    may_have_seats = (
        not has_seats and race.seats == 1 and race.rule in (Rule.UNKNOWN, Rule.PLURALITY, Rule.RANKED_CHOICE)
    )
    return replace(race, seats=named.get("seats", 1)) if may_have_seats else race


def exact_share(per_cent: float) -> float:
    """A threshold as the law has it, where it was typed as 66.67 or 66.7."""
    return 200 / 3 if 66.6 <= per_cent <= 66.7 else per_cent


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
    """The Yes and the No of a ballot that has just those two, judged by the words in which they differ."""
    names = [name for name, _ in ballot if is_candidate(name)]
    if len(names) == 2:
        for yes, no in (names, names[::-1]):
            ours, theirs = (Counter(re.findall(r"\w+", name.casefold())) for name in (yes, no))
            is_against = _NO & (theirs - ours).keys() or no.casefold() == "no"
            if is_against and _YES & ours.keys() and ("yes" in ours - theirs or not _NO & (ours - theirs).keys()):
                return yes, no
    return ()
