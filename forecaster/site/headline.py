"""The sentence that opens a race's page."""

from forecaster.desk.figures import lead_range, listed, points, roughly, share
from forecaster.desk.standing import Standing
from forecaster.desk.wording import aim, claim_words, last_place, place_goal, threshold_words, winners_words
from forecaster.election.forecast import CandidateForecast
from forecaster.election.race import Stake, is_pool
from forecaster.site.status import odds_words, runoff_is_projected
from forecaster.text import count_of

_IN_FACT = {  # said of one, and of several
    "go to the runoff": ("goes to the runoff", "go to the runoff"),
    "advance": ("advances", "advance"),
    "take a seat": ("takes a seat", "take seats"),
    "be elected": ("is elected", "are elected"),
}
_SOURCES = {
    "polls": "the polls",
    "baseline": "past results",
    "history": "past results",
    "typed": "an editor’s estimate",
    "national polls": "national polls",
}


def headline(standing: Standing, sources: tuple[str, ...]) -> str:
    """The sentence that opens a race's page. `sources` are what its prior was made from."""
    if not standing.contested:
        return _uncontested(standing)
    if not (standing.informed or sources):
        return "No votes have been counted, and there are no polls or past results to forecast from."
    if standing.waits_for_write_ins:
        return "Write-in votes could decide this race, so it stays open until they are tallied by name."
    if standing.complete:
        return _complete(standing)
    outlook = _outlook(standing)
    if not standing.counted:
        return f"No votes have been counted; going by {source_words(sources) or 'what was known before'}, {outlook}."
    if not outlook.startswith(
        tuple(f"{row.candidate} " for row in standing.contenders)
    ):  # a name keeps its own capitals
        outlook = outlook[0].upper() + outlook[1:]
    return f"{outlook}, with {_votes_left(standing)}."


def source_words(sources: tuple[str, ...]) -> str:
    return listed(list(dict.fromkeys(_SOURCES.get(source, source) for source in sources)))


def _uncontested(standing: Standing) -> str:
    names = [row.candidate for row in standing.contenders]
    has_pool = any(is_pool(row.candidate) for row in standing.forecast.candidates)
    if not names:
        return f"No candidate has been named in this race{', so write-in votes will decide it' * has_pool}."
    kind = "list" if standing.race.stake is Stake.LISTS else "candidate"
    seats = f", for {standing.race.seats} seats" if standing.race.seats > 1 else ""
    if has_pool and len(names) < standing.race.seats:
        seats += "; write-in votes will decide the rest"
    return f"{listed(names)} {f'is the only {kind}' if len(names) == 1 else f'are the only {kind}s'} listed{seats}."


def _complete(standing: Standing) -> str:
    race, forecast = standing.race, standing.forecast
    count = "count of first choices" if race.stake is Stake.RANKED and standing.outcome.is_open else "count"
    state = "looks all but complete" if forecast.remaining else "looks complete"
    state = f"is {forecast.count.status}" if forecast.count.status else state
    where, end = " in this county" if race.slice_of else "", "" if forecast.is_certified else " in unofficial results"
    return f"The {count}{where} {state}, and {_result(standing)}{end}".removesuffix(".") + "."


def _result(standing: Standing) -> str:
    """What the count decides, and by how much."""
    race, outcome = standing.race, standing.outcome
    ahead, behind = (row.candidate for row in standing.counted_pair)
    by = f"{count_of(standing.gap, 'vote')} ({points(standing.counted_lead)} points) ahead of {behind}"
    lead, bar = f"{ahead} is {by}" if standing.gap else f"{ahead} and {behind} are tied", threshold_words(race)
    if yes := standing.measure:
        fate = winners_words(race, outcome.elected, False)
        return f"the measure, which needs {bar}, {fate} with {standing.shown_share(yes)}"
    best, tie = standing.by_votes[0], f"{listed(list(outcome.tied))} are tied"
    if race.stake is Stake.LISTS:
        return (
            f"{lead}, with {best.seats} of the {race.seats} seats"
            if best.seats is not None and best.seats_lo90 == best.seats_hi90
            else lead
        )
    if race.stake is Stake.RANKED and race.seats == 1 and len(standing.forecast.candidates) > 2:
        if outcome.is_open or outcome.tied:
            return f"{tie} in the last round" if outcome.tied else f"later choices will decide the race: {lead}"
        if outcome.elected[0] not in outcome.clears:
            return (
                f"{outcome.elected[0]} wins on later choices{', as called' if standing.called_on_later_choices else ''}"
            )
    if race.stake is Stake.FIRST and (race.slice_of or race.threshold is None):
        return f"{tie}" if len(outcome.tied) > 2 else lead
    names = list(outcome.elected or outcome.advances)
    if outcome.elected and race.seats == 1:
        return f"{names[0]} wins with {standing.shown_share(standing.row(names[0]))}, {by}"
    parts = [f"nobody has {bar} ({best.candidate} has {standing.shown_share(best)})"] * (
        outcome.is_runoff or not (names or outcome.tied)
    )
    if names:
        verb = _IN_FACT[place_goal(race)][len(names) > 1]
        parts.append(
            f"{listed(names)} {verb}" + (f", with {ahead} {by}" if standing.place > 1 and not outcome.tied else "")
        )
    if outcome.tied:
        parts.append(f"{tie} for {last_place(race)}" if race.seats > 1 or not outcome.clears else tie)
    return "; ".join([*parts, *["later choices will fill the other seats"] * outcome.is_open])


def _outlook(standing: Standing) -> str:
    if row := standing.against_threshold:
        return _threshold(standing, row)
    race, margin, (row, _) = standing.race, standing.margin, standing.outlook
    if standing.goes_by_rounds:
        return _leaning(standing, "going by first choices and the rounds published so far")
    name, likely = margin.candidate, f"likely range: {lead_range(margin.lead_lo90, margin.lead_hi90)}"
    when = " in the last round" if standing.forecast.margin and race.stake is Stake.RANKED else ""
    lead = f"about {points(margin.lead)} points ahead of {margin.rival}{when}"
    if margin.lead < 0.005:
        lead = "level with the strongest rival" if margin.lead > -0.05 else f"{points(margin.lead)} points off the lead"
    if row.seats is not None:
        likely += f"; about {row.seats} of the {race.seats} seats"
    if standing.all_advance:
        return f"both candidates advance, and the middle estimate has {name} {lead} ({likely})"
    return _leaning(standing, f"{lead} ({likely})", f"the middle estimate has {name} ")


def _leaning(standing: Standing, detail: str, before_detail: str = "") -> str:
    """Who is projected or favoured in what the race turns on."""
    race, (row, likelihood), goal_now = standing.race, standing.outlook, aim(standing)
    if standing.settled or (row.candidate in standing.projected and standing.place == 1):
        if standing.place > 1:
            names = [each.candidate for each in standing.by_share if each.candidate in standing.projected]
            goal_now = place_goal(race).replace("a seat", "the seats")
            return f"the model projects that {listed(names)} will {goal_now}, with {row.candidate} {detail}"
        claim = next(each for each in standing.forecast.projections if each.candidate == row.candidate)
        return f"the model projects that {claim_words(race, claim)}, {detail}"
    if odds := odds_words(likelihood):
        return f"{row.candidate} {odds[1]} {goal_now}, {detail}"
    which = "which list" if race.stake is Stake.LISTS else "who"
    too = "early" if standing.counted and standing.part_counted < 0.5 else "close"
    return f"it is too {too} to say {which} will {goal_now}{': ' + before_detail if before_detail else ', '}{detail}"


def _threshold(standing: Standing, row: CandidateForecast) -> str:
    """Whether a measure passes, or the favourite wins with no runoff."""
    clears = row.threshold_probability or 0
    subject, yes, no = (
        ("the measure", "pass", "fail") if standing.measure else (row.candidate, "win outright", "face a runoff")
    )
    verdict, fate = f"it is too close to say whether {subject} will {yes}", yes if clears > 0.5 else no
    if standing.projected or runoff_is_projected(standing):
        verdict = f"the model projects that {subject} will {fate}"
    elif odds := odds_words(max(clears, 1 - clears)):
        verdict = f"{subject} {odds[1].replace('favoured', 'more likely than not')} {fate}"
    likely = f"likely range: {share(row.share_lo90)} to {share(row.share_hi90)}"
    return f"{verdict}: {row.candidate} should end near {share(row.share)} ({likely})"


def _votes_left(standing: Standing) -> str:
    remaining = standing.forecast.remaining
    if remaining < 2:
        return "few if any votes left to count"
    return f"about {roughly(remaining)} votes left to count"
