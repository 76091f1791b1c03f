"""The words for a race's rule and its outcome, which its alerts, its page, the board and the review share."""

from collections.abc import Sequence

from forecaster.desk.figures import chance_in_words, listed
from forecaster.desk.standing import IN_DOUBT, Standing
from forecaster.election.outcome import Claim, Fate, Outcome
from forecaster.election.race import Race, Rule, Stake
from forecaster.text import count_of

_HIGHEST_USUAL = 200 / 3  # per cent: few measures need more


def goal(race: Race) -> str:
    """What finishing first means under the race's rule, in words that follow "likely to" or "will"."""
    if race.slice_of:
        return "finish first in this county"
    if race.rule is Rule.PLURALITY and race.seats == 1 and race.threshold is None:
        return "win"
    if race.stake is Stake.RANKED:
        return "win" if race.seats == 1 else "lead on first choices"
    return "be the largest list" if race.stake is Stake.LISTS else "finish first"


def place_goal(race: Race) -> str:
    """The same for any of its places."""
    if race.stake is Stake.MAJORITY:
        return "go to the runoff"
    return {Rule.TOP_TWO: "advance", Rule.UNKNOWN: "take a seat"}.get(race.rule, "be elected")


def last_place(race: Race) -> str:
    return "second place" if race.rule in (Rule.TOP_TWO, Rule.MAJORITY) else "the last seat"


def aim(standing: Standing) -> str:
    """The same for what the race turns on."""
    return f"take {last_place(standing.race)}" if standing.place > 1 else goal(standing.race)


def threshold_words(race: Race) -> str:
    bar = race.share_to_clear or 0
    return f"{'over' if race.must_exceed else 'at least'} {'two thirds' if bar == 200 / 3 else f'{bar:.4g}%'}"


def assumes_a_majority(standing: Standing) -> bool:
    """Whether a measure that seems to pass might need more than the simple majority which nobody has confirmed."""
    race, yes = standing.race, standing.measure
    return bool(
        yes and not race.rule and race.threshold is None and yes.share_hi90 > 50 and yes.share_lo90 < _HIGHEST_USUAL
    )


def expectation(standing: Standing) -> str:
    """What the forecast favours, in words that follow "the forecast" or "it"."""
    row, chance = standing.outlook
    odds = f"({chance_in_words(chance)} chance)"
    if standing.measure:
        return f"expects the measure to {'pass' if row is standing.measure else 'fail'} {odds}"
    return f"favours {row.candidate}{f' for {last_place(standing.race)}' if standing.place > 1 else ''} {odds}"


def claim_words(race: Race, claim: Claim) -> str:
    """A claim, in words that follow "projects that", and that a later change of threshold leaves as they were."""
    name, bar = claim.candidate, threshold_words(race)
    match claim.fate:
        case Fate.FIRST:
            return f"{name} will {goal(race) if race.stake is Stake.FIRST else 'finish first'}"
        case Fate.ELECTED if race.stake is Stake.MAJORITY:
            return f"{name} will win outright"
        case Fate.ELECTED if race.seats == 1:
            return f"{name} will win"
        case Fate.ADVANCES:
            return f"{name} will {'go to the runoff' if race.rule is Rule.MAJORITY else 'advance'}"
        case Fate.ELECTED:
            return f"{name} will {'be elected' if race.rule else 'take a seat'}"
        case Fate.PASSES:
            return "the measure will pass"
        case Fate.FAILS:
            return "the measure will fail"
        case Fate.RUNOFF:
            sequel = "a runoff" if race.rule is Rule.MAJORITY else "a count of later choices"
            return f"nobody will take {bar}, which means {sequel}"
    return (
        f"{name} will {'clear' if claim.fate is Fate.CLEARS else 'miss'} the {race.share_to_clear or 0:.4g}% threshold"
    )


def winners_words(race: Race, names: Sequence[str], advance: bool) -> str:
    """Who is elected or goes on, as a headline would have it."""
    if race.stake is Stake.MEASURE:
        return "passes" if names[0] == race.answers[0] else "fails"
    who, one = listed(list(names)), len(names) == 1
    if advance:
        return f"{who} {'to a runoff' if race.rule is Rule.MAJORITY else 'advances' if one else 'advance'}"
    if race.seats > 1 and race.stake in (Stake.PLACES, Stake.RANKED):
        return f"{who} {'elected' if race.rule else 'takes a seat' if one else 'take seats'}"
    if race.stake is Stake.MAJORITY:
        return f"{who} outright"
    place = {"win": "", "be the largest list": " largest"}.get(goal(race), " first")
    return f"{who}{place}{' in this county' if race.slice_of else ''}"


def outcome_words(race: Race, outcome: Outcome) -> str:
    """What a count decides, in the same style."""
    if race.stake is Stake.LISTS:
        return (
            winners_words(race, outcome.first, False)
            if len(outcome.first) == 1
            else f"tie between {listed(list(outcome.first))}"
        )
    names = outcome.elected or outcome.advances
    parts = [winners_words(race, names, not outcome.elected)] if names else ["a runoff"] if outcome.is_runoff else []
    if outcome.tied:
        is_first = race.places == 1 or race.slice_of or (race.stake is Stake.MAJORITY and not outcome.is_runoff)
        parts.append(f"tie{'' if is_first else f' for {last_place(race)}'} between {listed(list(outcome.tied))}")
    if outcome.is_open:
        parts.append(f"later choices decide{' the rest' if names else ''}")
    return "; ".join(parts) or f"nobody has {threshold_words(race)}"


def rule_sentence(standing: Standing) -> str:
    """What decides the race besides first place, with its chance while that is open; empty if nothing is known to."""
    race, bar = standing.race, threshold_words(standing.race)

    def chance(of_what: str, probability: float | None) -> str:
        return "." if standing.complete else f"; the chance of {of_what} is {chance_in_words(probability or 0)}."

    match race.stake:
        case Stake.MEASURE if yes := standing.measure:
            rule = f"The measure passes only with {bar} of the vote"
            if not race.rule and race.threshold is None:
                rule = "No threshold is known for this measure, so a simple majority is taken to pass it"
            return rule + chance("that", yes.threshold_probability)
        case Stake.LISTS:
            return "" if race.threshold is None else _lists(standing)
        case Stake.MAJORITY:
            return f"Unless someone takes {bar}, the first two go to a runoff" + chance(
                "a runoff", 1 - standing.anyone_clears
            )
        case Stake.RANKED if race.seats > 1:
            return f"These are first choices, of which {bar} takes a seat. Later choices fill the rest."
        case Stake.RANKED:
            return f"These are first choices. Later choices decide unless someone has {bar}" + chance(
                "that", standing.anyone_clears
            )
        case Stake.PLACES:
            return _places(standing)
    if race.share_to_clear is None or race.slice_of:
        return ""
    return f"First place is enough only with {bar}" + chance(
        f"that for {standing.favourite.candidate}", standing.favourite.threshold_probability
    )


def _lists(standing: Standing) -> str:
    bar = f"the {standing.race.threshold:g}% threshold"
    if standing.complete:
        return f"{count_of(len(standing.outcome.clears), 'list')} cleared {bar}."
    chances = {row.candidate: row.threshold_probability or 0 for row in standing.contenders}
    safe = sum(probability > 1 - IN_DOUBT for probability in chances.values())
    open_lists = [f"{name} ({chance_in_words(p)})" for name, p in chances.items() if IN_DOUBT <= p <= 1 - IN_DOUBT]
    if not safe and not open_lists:
        return f"No list is likely to clear {bar}."
    if not safe or len(open_lists) > 4:
        return f"T{bar[1:]} is in doubt for {count_of(len(open_lists), 'list')}."
    sure = f"{count_of(safe, 'list')} {'is' if safe == 1 else 'are'} all but sure to clear {bar}"
    return f"{sure}; it is in doubt for {listed(open_lists)}." if open_lists else f"{sure}."


def _places(standing: Standing) -> str:
    race = standing.race
    if len(standing.contenders) <= race.places:
        return "Both candidates advance, whoever is first."
    prize = {Rule.TOP_TWO: "advance", Rule.PLURALITY: "are elected"}.get(race.rule, "take the seats")
    rule = f"The first {'two' if race.places == 2 else race.places} {prize}"
    if standing.complete:
        return f"{rule}."
    best = standing.by_place_chance[: race.places]
    chances = [f"{row.candidate} ({chance_in_words(row.place_probability or 0)})" for row in best]
    return f"{rule}; the best chances belong to {listed(chances)}."
