"""The words for a race's rule and its outcome, which its alerts, its page, the board and the review share."""

from collections.abc import Sequence
from enum import Enum, auto

from forecaster.desk.figures import chance_in_words, listed
from forecaster.desk.standing import IN_DOUBT, Standing
from forecaster.election.outcome import Claim, Fate, Outcome
from forecaster.election.race import Race, Rule, Stake
from forecaster.phrases import Numeral, joined, message, phrase, plural, whole

_HIGHEST_USUAL = 200 / 3  # per cent: few measures need more


class Goal(Enum):
    """What finishing first, or in a place, means under a race's rule."""

    WIN = auto()
    FIRST = auto()
    FIRST_IN_COUNTY = auto()
    FIRST_CHOICES = auto()
    LARGEST_LIST = auto()
    OUTRIGHT = auto()
    RUNOFF = auto()
    ADVANCE = auto()
    SEAT = auto()  # under no known rule
    ELECTED = auto()
    SECOND_PLACE = auto()
    LAST_SEAT = auto()


_WILL = {
    Goal.WIN: message("{name} will win"),
    Goal.FIRST: message("{name} will finish first"),
    Goal.FIRST_IN_COUNTY: message("{name} will finish first in this county"),
    Goal.FIRST_CHOICES: message("{name} will lead on first choices"),
    Goal.LARGEST_LIST: message("{name} will be the largest list"),
    Goal.OUTRIGHT: message("{name} will win outright"),
    Goal.RUNOFF: message("{name} will go to the runoff"),
    Goal.ADVANCE: message("{name} will advance"),
    Goal.SEAT: message("{name} will take a seat"),
    Goal.ELECTED: message("{name} will be elected"),
}


def goal(race: Race) -> Goal:
    """What finishing first means."""
    if race.slice_of:
        return Goal.FIRST_IN_COUNTY
    if race.rule is Rule.PLURALITY and race.seats == 1 and race.threshold is None:
        return Goal.WIN
    if race.stake is Stake.RANKED:
        return Goal.WIN if race.seats == 1 else Goal.FIRST_CHOICES
    return Goal.LARGEST_LIST if race.stake is Stake.LISTS else Goal.FIRST


def place_goal(race: Race) -> Goal:
    """The same for any of its places."""
    if race.stake is Stake.MAJORITY:
        return Goal.RUNOFF
    return {Rule.TOP_TWO: Goal.ADVANCE, Rule.UNKNOWN: Goal.SEAT}.get(race.rule, Goal.ELECTED)


def aim(standing: Standing) -> Goal:
    """The same for what the race turns on."""
    if standing.place == 1:
        return goal(standing.race)
    return Goal.SECOND_PLACE if takes_two(standing.race) else Goal.LAST_SEAT


def will(name: str, what: Goal) -> str:
    return phrase(_WILL[what], name=name)


def takes_two(race: Race) -> bool:
    return race.rule in (Rule.TOP_TWO, Rule.MAJORITY)


def last_place(race: Race) -> str:
    return phrase("second place") if takes_two(race) else phrase("the last seat")


def threshold_words(race: Race) -> str:
    bar = race.share_to_clear or 0
    if bar == 200 / 3:
        return phrase("over two thirds") if race.must_exceed else phrase("at least two thirds")
    share = Numeral(f"{bar:.4g}%")
    return phrase("over {share}", share=share) if race.must_exceed else phrase("at least {share}", share=share)


def assumes_a_majority(standing: Standing) -> bool:
    """Whether a measure that seems to pass might need more than the simple majority which nobody has confirmed."""
    race, yes = standing.race, standing.measure
    return bool(
        yes and not race.rule and race.threshold is None and yes.share_hi90 > 50 and yes.share_lo90 < _HIGHEST_USUAL
    )


def with_proviso(clause: str, assumes_majority: bool) -> str:
    said = message("{clause}, if a simple majority is enough.") if assumes_majority else "{clause}."
    return phrase(said, clause=clause)


def expectation(standing: Standing, says_now: bool = False, says_also: bool = False) -> str:
    """A clause on what the forecast favours."""
    row, probability = standing.outlook
    fields = {"name": row.candidate, "chance": chance_in_words(probability), "place": last_place(standing.race)}
    if standing.measure and row is standing.measure:
        forms = (
            message("the forecast expects the measure to pass ({chance} chance)"),
            message("the forecast now expects the measure to pass ({chance} chance)"),
            message("the forecast also expects the measure to pass ({chance} chance)"),
        )
    elif standing.measure:
        forms = (
            message("the forecast expects the measure to fail ({chance} chance)"),
            message("the forecast now expects the measure to fail ({chance} chance)"),
            message("the forecast also expects the measure to fail ({chance} chance)"),
        )
    elif standing.place > 1:
        forms = (
            message("the forecast favors {name} for {place} ({chance} chance)"),
            message("the forecast now favors {name} for {place} ({chance} chance)"),
            message("the forecast also favors {name} for {place} ({chance} chance)"),
        )
    else:
        forms = (
            message("the forecast favors {name} ({chance} chance)"),
            message("the forecast now favors {name} ({chance} chance)"),
            message("the forecast also favors {name} ({chance} chance)"),
        )
    return phrase(forms[1 if says_now else 2 if says_also else 0], **fields)


def claim_words(race: Race, claim: Claim) -> str:
    """A claim as a clause, in words that a later change of threshold leaves as they were."""
    name, bar = claim.candidate, threshold_words(race)
    match claim.fate:
        case Fate.FIRST:
            return will(name, goal(race) if race.stake is Stake.FIRST else Goal.FIRST)
        case Fate.ELECTED if race.stake is Stake.MAJORITY:
            return will(name, Goal.OUTRIGHT)
        case Fate.ELECTED:
            return will(name, Goal.WIN if race.seats == 1 else Goal.ELECTED if race.rule else Goal.SEAT)
        case Fate.ADVANCES:
            return will(name, Goal.RUNOFF if race.rule is Rule.MAJORITY else Goal.ADVANCE)
        case Fate.PASSES:
            return phrase("the measure will pass")
        case Fate.FAILS:
            return phrase("the measure will fail")
        case Fate.RUNOFF if race.rule is Rule.MAJORITY:
            return phrase("nobody will take {threshold}, which means a runoff", threshold=bar)
        case Fate.RUNOFF:
            return phrase("nobody will take {threshold}, which means a count of later choices", threshold=bar)
    share = Numeral(f"{race.share_to_clear or 0:.4g}%")
    if claim.fate is Fate.CLEARS:
        return phrase("{name} will clear the {share} threshold", name=name, share=share)
    return phrase("{name} will miss the {share} threshold", name=name, share=share)


def winners_words(race: Race, names: Sequence[str], advance: bool) -> str:
    """Who is elected or goes on, as a headline would have it."""
    if race.stake is Stake.MEASURE:
        return phrase("passes") if names[0] == race.answers[0] else phrase("fails")
    who, count = listed(names), len(names)
    if advance and race.rule is Rule.MAJORITY:
        return phrase("{names} to a runoff", names=who)
    if advance:
        return plural("{names} advances", "{names} advance", count, names=who)
    if race.seats > 1 and race.stake in (Stake.PLACES, Stake.RANKED):
        if race.rule:
            return plural("{names} elected", "{names} elected", count, names=who)
        return plural("{names} takes a seat", "{names} take seats", count, names=who)
    if race.stake is Stake.MAJORITY:
        return phrase("{name} outright", name=who)
    match goal(race):
        case Goal.WIN:
            return who
        case Goal.LARGEST_LIST:
            return phrase("{name} largest", name=who)
        case Goal.FIRST_IN_COUNTY:
            return phrase("{name} first in this county", name=who)
    return phrase("{name} first", name=who)


def outcome_words(race: Race, outcome: Outcome) -> str:
    """What a count decides, in the same style."""
    if race.stake is Stake.LISTS:
        if len(outcome.first) == 1:
            return winners_words(race, outcome.first, False)
        return phrase("tie between {names}", names=listed(outcome.first))
    names, parts = outcome.elected or outcome.advances, []
    if names or outcome.is_runoff:
        parts.append(winners_words(race, names, not outcome.elected) if names else phrase("a runoff"))
    if outcome.tied and (race.places == 1 or race.slice_of or (race.stake is Stake.MAJORITY and not outcome.is_runoff)):
        parts.append(phrase("tie between {names}", names=listed(outcome.tied)))
    elif outcome.tied:
        parts.append(phrase("tie for {place} between {names}", place=last_place(race), names=listed(outcome.tied)))
    if outcome.is_open:
        parts.append(phrase("later choices decide the rest") if names else phrase("later choices decide"))
    return joined("; ", *parts) or phrase("nobody has {threshold}", threshold=threshold_words(race))


def rule_sentence(standing: Standing) -> str:
    """What decides the race besides first place, with its chance while that is open; empty if nothing is known to."""
    race, bar = standing.race, threshold_words(standing.race)

    def said(rule: str, odds: str, probability: float | None) -> str:
        if _has_no_odds(standing):
            return phrase("{clause}.", clause=phrase(rule, threshold=bar))
        chance = phrase(odds, chance=chance_in_words(probability or 0), name=standing.favourite.candidate)
        return phrase("{clause}.", clause=joined("; ", phrase(rule, threshold=bar), chance))

    of_that = message("the chance of that is {chance}")
    match race.stake:
        case Stake.MEASURE if yes := standing.measure:
            rule = message("The measure passes only with {threshold} of the vote")
            if not race.rule and race.threshold is None:
                rule = message("No threshold is known for this measure, so a simple majority is taken to pass it")
            return said(rule, of_that, yes.threshold_probability)
        case Stake.LISTS:
            return "" if race.threshold is None else _lists(standing)
        case Stake.MAJORITY:
            rule = message("Unless someone takes {threshold}, the first two go to a runoff")
            return said(rule, message("the chance of a runoff is {chance}"), 1 - standing.anyone_clears)
        case Stake.RANKED if race.seats > 1:
            rule = message("These are first choices, of which {threshold} takes a seat. Later choices fill the rest.")
            return phrase(rule, threshold=bar)
        case Stake.RANKED:
            rule = message("These are first choices. Later choices decide unless someone has {threshold}")
            return said(rule, of_that, standing.anyone_clears)
        case Stake.PLACES:
            return _places(standing)
    if race.share_to_clear is None or race.slice_of:
        return ""
    odds = message("the chance of that for {name} is {chance}")
    return said(message("First place is enough only with {threshold}"), odds, standing.favourite.threshold_probability)


def _has_no_odds(standing: Standing) -> bool:
    is_blind = not (standing.counted or standing.forecast.grounds.has_prior)
    return is_blind or standing.is_too_early or not standing.is_forecast


def _with_chance(name: str, probability: float | None) -> str:
    return phrase("{name} ({note})", name=name, note=chance_in_words(probability or 0))


def _lists(standing: Standing) -> str:
    bar = Numeral(f"{standing.race.threshold:g}%")
    if _has_no_odds(standing) and not standing.complete:
        return phrase("A list needs {share} to take seats.", share=bar)
    if standing.complete:
        count = len(standing.outcome.clears)
        return plural(
            "{count} list cleared the {share} threshold.",
            "{count} lists cleared the {share} threshold.",
            count,
            share=bar,
        )
    chances = {row.candidate: row.threshold_probability or 0 for row in standing.contenders}
    safe = sum(probability > 1 - IN_DOUBT for probability in chances.values())
    open_lists = [_with_chance(name, p) for name, p in chances.items() if IN_DOUBT <= p <= 1 - IN_DOUBT]
    if not safe and not open_lists:
        return phrase("No list is likely to clear the {share} threshold.", share=bar)
    if not safe or len(open_lists) > 4:
        return plural(
            "The {share} threshold is in doubt for {count} list.",
            "The {share} threshold is in doubt for {count} lists.",
            len(open_lists),
            share=bar,
        )
    sure = plural(
        "{count} list is all but sure to clear the {share} threshold",
        "{count} lists are all but sure to clear the {share} threshold",
        safe,
        share=bar,
    )
    doubt = phrase("it is in doubt for {names}", names=listed(open_lists)) if open_lists else ""
    return phrase("{clause}.", clause=joined("; ", sure, doubt))


def _places(standing: Standing) -> str:
    race = standing.race
    if len(standing.contenders) <= race.places:
        return phrase("Both candidates advance, whoever is first.")
    rules = {
        Rule.TOP_TWO: message("The first {number} advance"),
        Rule.PLURALITY: message("The first {number} are elected"),
    }
    number = phrase("two") if race.places == 2 else whole(race.places)
    rule = phrase(rules.get(race.rule, message("The first {number} take the seats")), number=number)
    best = [_with_chance(row.candidate, row.place_probability) for row in standing.by_place_chance[: race.places]]
    chances = "" if _has_no_odds(standing) else phrase("the best chances belong to {names}", names=listed(best))
    return phrase("{clause}.", clause=joined("; ", rule, chances))
