"""The sentence that opens a race's page, and the few words and figures that stand for it on the board."""

from functools import cache
from typing import NamedTuple

from forecaster.desk.figures import lead_range, listed, party_name, points, roughly, share, signed_points
from forecaster.desk.standing import IN_DOUBT, Standing, goal
from forecaster.election.forecast import CandidateForecast
from forecaster.election.race import Race, Rule, is_pool
from forecaster.matching.names import fold, is_common_party, party_key
from forecaster.text import count_of

# The least chance that earns each wording: on the board, then in a sentence.
_ODDS = (
    (0.95, "Very likely", "is very likely to"),
    (0.8, "Likely", "is likely to"),
    (0.65, "Leaning", "is favoured to"),
)
_SOURCES = {
    "polls": "the polls",
    "baseline": "past results",
    "history": "past results",
    "typed": "an editor’s estimate",
}


def headline(standing: Standing, sources: tuple[str, ...]) -> str:
    """The sentence that opens a race's page. `sources` are what its prior was made from."""
    if not standing.contested:
        return _uncontested(standing)
    if not (standing.informed or sources):
        return "No votes have been counted, and there are no polls or past results to forecast from."
    if standing.waits_for_write_ins:
        return "Write-in votes could decide this race, so it stays open until they are tallied by name."
    if standing.complete or _certified(standing):
        return _complete(standing)
    outlook = _measure(standing.measure) if standing.measure else _first_place(standing)
    if not standing.counted:
        return f"No votes have been counted; going by {source_words(sources) or 'what was known before'}, {outlook}."
    if not outlook.startswith(standing.favourite.candidate + " "):  # a name keeps its own capitals
        outlook = outlook[0].upper() + outlook[1:]
    return f"{outlook}, with {_votes_left(standing)}."


def status(standing: Standing) -> str:
    if not standing.contested:
        return "Uncontested"
    if not standing.counted:
        return "No votes yet"
    if standing.waits_for_write_ins:
        return "Undecided"
    finished = "Certified" if _certified(standing) else "Unofficial count" if standing.complete else ""
    if standing.measure:
        passes = standing.measure.threshold_probability or 0
        odds = _odds(max(passes, 1 - passes))
        return f"{finished or odds[0]}: {'passes' if passes > 0.5 else 'fails'}" if odds else "Too close to say"
    favourite = standing.favourite
    if standing.complete and not standing.gap:
        return "Tied"
    odds = _odds(favourite.win_probability)
    if not odds:
        return "Too close to say" if standing.part_counted >= 0.5 else "Too early to say"
    word = "Model projects" if favourite.projected and not _certified(standing) else finished or odds[0]
    place = "" if goal(standing.race) == "win" else " largest" if standing.race.rule is Rule.PARTY_LIST else " first"
    return f"{word}: {favourite.candidate}{place}{' in this county' if standing.race.slice_of else ''}"


def calls(race: Race) -> list[str]:
    """Other people's calls, each with whose it is. One county's count decides nothing, so a slice's say so."""
    whole = " in the whole race" if race.slice_of else ""
    return [f"{call.by} calls{whole}: {call.candidate}{' advances' if call.advances else ''}" for call in race.calls]


def caveat(standing: Standing) -> str:
    """What a reader of the status alone would miss."""
    if standing.race.slice_of:
        return f"{standing.race.slice_of} only"
    if not (standing.contested and standing.counted):
        return ""
    if standing.race.ambiguity:
        return "May be more than one race"
    if standing.waits_for_write_ins:
        return "Open until write-ins are tallied by name"
    rule = standing.race.rule
    if standing.measure:
        return f"Needs over {standing.race.share_to_clear:g}%"
    if rule is Rule.MAJORITY and standing.anyone_clears < 1 - IN_DOUBT:
        return "Runoff likely" if standing.anyone_clears < 0.35 else "Runoff possible"
    if rule is Rule.RANKED_CHOICE and standing.anyone_clears < 1 - IN_DOUBT:
        return "First choices only"
    if standing.forecast.recount_probability > 0.5 and rule is not Rule.PARTY_LIST and not _certified(standing):
        return "Within recount limit" if standing.complete else "Recount possible"
    if standing.rule_doubt >= IN_DOUBT:
        return "A place in doubt" if standing.race.share_to_clear is None else "Threshold in doubt"
    return "Top two advance" if rule is Rule.TOP_TWO else ""


def source_words(sources: tuple[str, ...]) -> str:
    return listed(list(dict.fromkeys(_SOURCES.get(source, source) for source in sources)))


def _odds(probability: float) -> tuple[str, str] | None:
    return next(((short, long) for least, short, long in _ODDS if probability >= least), None)


def _uncontested(standing: Standing) -> str:
    names = [row.candidate for row in standing.contenders]
    has_pool = any(is_pool(row.candidate) for row in standing.forecast.candidates)
    if not names:
        return f"No candidate has been named in this race{', so write-in votes will decide it' * has_pool}."
    seats = f", for {standing.race.seats} seats" if standing.race.seats > 1 else ""
    if has_pool and len(names) < standing.race.seats:
        seats += "; write-in votes will decide the rest"
    return f"{listed(names)} {'is the only candidate' if len(names) == 1 else 'are the only candidates'} listed{seats}."


def count_state(standing: Standing) -> str:
    """The count's status. A feed's "complete" is passed on only once late votes could not change who is first."""
    return standing.forecast.count.status if standing.complete or _certified(standing) else ""


def _certified(standing: Standing) -> bool:
    return standing.forecast.count.status == "certified"


def _complete(standing: Standing) -> str:
    first, second = (row.candidate for row in standing.by_votes[:2])
    count = "count of first choices" if standing.race.rule is Rule.RANKED_CHOICE else "count"
    where = " in this county" if standing.race.slice_of else ""
    state = "looks all but complete" if standing.forecast.remaining else "looks complete"
    if standing.forecast.count.status:
        state = f"is {standing.forecast.count.status}"
    outcome = f"{first} and {second} are tied"
    if standing.measure:
        yes = share(standing.counted_share(standing.measure))
        outcome = f"the measure, which needs over {standing.race.share_to_clear:g}%, has {yes}"
    elif standing.gap:
        outcome = (
            f"{first} is {count_of(standing.gap, 'vote')} ({points(standing.counted_lead)} points) ahead of {second}"
        )
    return f"The {count}{where} {state}, and {outcome}{'' if _certified(standing) else ' in unofficial results'}."


def _first_place(standing: Standing) -> str:
    favourite, aim = standing.favourite, goal(standing.race)
    name, likely = favourite.candidate, f"likely range: {lead_range(favourite.lead_lo90, favourite.lead_hi90)}"
    margin = f"about {points(favourite.lead)} points ahead of {standing.rival.candidate}"
    if favourite.lead < 0.005:
        margin = (
            "level with the strongest rival"
            if favourite.lead > -0.05
            else f"{points(favourite.lead)} points off the lead"
        )
    if favourite.projected:
        return f"the model projects that {name} will {aim}, {margin} ({likely})"
    if odds := _odds(favourite.win_probability):
        return f"{name} {odds[1]} {aim}, {margin} ({likely})"
    which = "which list" if standing.race.rule is Rule.PARTY_LIST else "who"
    too = "early" if standing.counted and standing.part_counted < 0.5 else "close"
    return f"it is too {too} to say {which} will {aim}: the middle estimate has {name} {margin} ({likely})"


def _measure(yes: CandidateForecast) -> str:
    passes = yes.threshold_probability or 0
    odds = _odds(max(passes, 1 - passes))
    verdict = "it is too close to say whether the measure will pass"
    if odds:
        verdict = (
            f"the measure {odds[1].replace('favoured', 'more likely than not')} {'pass' if passes > 0.5 else 'fail'}"
        )
    likely = f"likely range: {share(yes.share_lo90)} to {share(yes.share_hi90)}"
    return f"{verdict}: {yes.candidate} should end near {share(yes.share)} ({likely})"


def _votes_left(standing: Standing) -> str:
    remaining = standing.forecast.remaining
    if remaining < 2:
        return "few if any votes left to count"
    return f"about {roughly(remaining)} votes left to count"


class Lead(NamedTuple):
    who: CandidateForecast | None  # None in a tie
    figure: str  # a lead, or a measure's share
    range: str = ""


def counted_lead(standing: Standing) -> Lead:
    if yes := standing.measure:
        return Lead(yes, share(standing.counted_share(yes)))
    return Lead(standing.leader, f"+{points(standing.counted_lead)}") if standing.gap else Lead(None, "Tied")


def forecast_lead(standing: Standing) -> Lead:
    if yes := standing.measure:
        return Lead(yes, share(yes.share), f"{share(yes.share_lo90)} to {share(yes.share_hi90)}")
    row = standing.favourite
    if row.lead <= -0.05:  # among several close rivals, even the favourite is likely to trail somebody
        return Lead(None, "No clear leader")
    return Lead(row, signed_points(row.lead), f"{signed_points(row.lead_lo90)} to {signed_points(row.lead_hi90)}")


def party_of(row: CandidateForecast, short: bool = False) -> str:
    return _party_beside(row.candidate, row.party, short)


@cache
def _party_beside(candidate: str, party: str, short: bool) -> str:
    """The party to show beside a name; empty where it would only repeat it."""
    if short:
        party = party_key(party) if is_common_party(party) else party.removesuffix(" Party")
    is_initial = len(party) == 1 and f"({party})".casefold() not in candidate.casefold()
    repeats = f" {fold(party)} " in f" {fold(candidate)} " and not is_initial
    return "" if repeats else party_name(party)
