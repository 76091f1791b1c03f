"""What finishing first means under each rule. Only a one-seat plurality race is ever "won"."""

from forecaster.desk.figures import chance_in_words, listed
from forecaster.desk.standing import IN_DOUBT, Standing, doubt
from forecaster.election.race import Race, Rule
from forecaster.wording import count_of


def goal(race: Race) -> str:
    """Follows "likely to" or "will"."""
    if race.slice_of:
        return "finish first in this county"
    if race.rule is Rule.PLURALITY and race.seats == 1 and race.threshold is None:
        return "win"
    if race.rule is Rule.RANKED_CHOICE:
        return "finish first on first choices"
    return "be the largest list" if race.rule is Rule.PARTY_LIST else "finish first"


def rule_sentence(standing: Standing) -> str:
    """What decides the race besides first place, with its chance; empty if nothing is known to."""
    race, bar = standing.race, standing.race.share_to_clear
    if race.slice_of:
        return ""
    if standing.measure:
        passes = chance_in_words(standing.measure.threshold_probability or 0)
        return f"The measure passes only with over {bar:g}% of the vote; the chance of that is {passes}."
    if race.rule is Rule.PARTY_LIST:
        return "" if bar is None else _lists(standing, bar)
    if race.rule is Rule.MAJORITY:
        runoff = chance_in_words(1 - standing.anyone_clears)
        return f"Unless someone takes over {bar:g}%, the first two go to a runoff; the chance of a runoff is {runoff}."
    if race.rule is Rule.RANKED_CHOICE:
        return (
            f"Only over {bar:g}% of first choices settles the race, and the chance of that is "
            f"{chance_in_words(standing.anyone_clears)}; otherwise later choices decide it, and they are not forecast."
        )
    if race.places > 1:
        return _places(standing)
    if bar is not None:
        clears = chance_in_words(standing.favourite.threshold_probability or 0)
        return f"The threshold is {bar:g}%, and the chance that {standing.favourite.candidate} clears it is {clears}."
    return "Finishing first may not be enough: it takes a supermajority." if race.rule is Rule.SUPERMAJORITY else ""


def _lists(standing: Standing, bar: float) -> str:
    chances = {row.candidate: row.threshold_probability or 0 for row in standing.contenders}
    safe = sum(probability > 1 - IN_DOUBT for probability in chances.values())
    open_lists = [f"{name} ({chance_in_words(p)})" for name, p in chances.items() if doubt(p) >= IN_DOUBT]
    if not safe and not open_lists:
        return f"No list is likely to clear the {bar:g}% threshold."
    if not safe or len(open_lists) > 4:
        return f"The {bar:g}% threshold is in doubt for {count_of(len(open_lists), 'list')}."
    sure = f"{count_of(safe, 'list')} {'is' if safe == 1 else 'are'} all but sure to clear the {bar:g}% threshold"
    return f"{sure}; it is in doubt for {listed(open_lists)}." if open_lists else f"{sure}."


def _places(standing: Standing) -> str:
    race = standing.race
    if len(standing.contenders) <= race.places:
        return "Both candidates advance, whoever is first."
    prize = {Rule.TOP_TWO: "advance", Rule.PLURALITY: "are elected"}.get(race.rule, "take the seats")
    best = standing.by_place_chance[: race.places]
    chances = [f"{row.candidate} ({chance_in_words(row.place_probability or 0)})" for row in best]
    return (
        f"The first {'two' if race.places == 2 else race.places} {prize}; the best chances belong to {listed(chances)}."
    )
