"""The sentence that opens a race's page."""

from forecaster.desk.figures import between, lead_range, listed, points, roughly, share, votes
from forecaster.desk.standing import Standing
from forecaster.desk.wording import Goal, aim, claim_words, last_place, place_goal, threshold_words, will
from forecaster.election.forecast import CandidateForecast
from forecaster.election.race import Stake, is_pool
from forecaster.phrases import joined, message, phrase, plural, sentence, whole
from forecaster.site.status import first_in_count, odds_step, runoff_is_projected

# From the surest down, and then for a race that is too early or too close to say.
_ODDS = {
    Goal.WIN: (
        message("{name} is very likely to win"),
        message("{name} is likely to win"),
        message("{name} is favored to win"),
        message("it is too early to say who will win"),
        message("it is too close to say who will win"),
    ),
    Goal.FIRST: (
        message("{name} is very likely to finish first"),
        message("{name} is likely to finish first"),
        message("{name} is favored to finish first"),
        message("it is too early to say who will finish first"),
        message("it is too close to say who will finish first"),
    ),
    Goal.FIRST_IN_COUNTY: (
        message("{name} is very likely to finish first in this county"),
        message("{name} is likely to finish first in this county"),
        message("{name} is favored to finish first in this county"),
        message("it is too early to say who will finish first in this county"),
        message("it is too close to say who will finish first in this county"),
    ),
    Goal.FIRST_CHOICES: (
        message("{name} is very likely to lead on first choices"),
        message("{name} is likely to lead on first choices"),
        message("{name} is favored to lead on first choices"),
        message("it is too early to say who will lead on first choices"),
        message("it is too close to say who will lead on first choices"),
    ),
    Goal.LARGEST_LIST: (
        message("{name} is very likely to be the largest list"),
        message("{name} is likely to be the largest list"),
        message("{name} is favored to be the largest list"),
        message("it is too early to say which list will be the largest"),
        message("it is too close to say which list will be the largest"),
    ),
    Goal.SECOND_PLACE: (
        message("{name} is very likely to take second place"),
        message("{name} is likely to take second place"),
        message("{name} is favored to take second place"),
        message("it is too early to say who will take second place"),
        message("it is too close to say who will take second place"),
    ),
    Goal.LAST_SEAT: (
        message("{name} is very likely to take the last seat"),
        message("{name} is likely to take the last seat"),
        message("{name} is favored to take the last seat"),
        message("it is too early to say who will take the last seat"),
        message("it is too close to say who will take the last seat"),
    ),
}
# By whether it is a measure and whether it clears its threshold: from the surest down, and then projected.
_THRESHOLD_ODDS = {
    (True, True): (
        message("the measure is very likely to pass"),
        message("the measure is likely to pass"),
        message("the measure is more likely than not to pass"),
        message("the model projects that the measure will pass"),
    ),
    (True, False): (
        message("the measure is very likely to fail"),
        message("the measure is likely to fail"),
        message("the measure is more likely than not to fail"),
        message("the model projects that the measure will fail"),
    ),
    (False, True): (
        message("{name} is very likely to win outright"),
        message("{name} is likely to win outright"),
        message("{name} is more likely than not to win outright"),
        message("the model projects that {name} will win outright"),
    ),
    (False, False): (
        message("{name} is very likely to face a runoff"),
        message("{name} is likely to face a runoff"),
        message("{name} is more likely than not to face a runoff"),
        message("the model projects that {name} will face a runoff"),
    ),
}
_ALL_PROJECTED = {
    Goal.RUNOFF: message("{names} will go to the runoff"),
    Goal.ADVANCE: message("{names} will advance"),
    Goal.SEAT: message("{names} will take the seats"),
    Goal.ELECTED: message("{names} will be elected"),
}
# By what is counted: all but complete, complete to look at, said to be complete, and certified.
_STATES = {
    "votes": (
        message("The count looks all but complete"),
        message("The count looks complete"),
        message("The count is complete"),
        message("The count is certified"),
    ),
    "county": (
        message("The count in this county looks all but complete"),
        message("The count in this county looks complete"),
        message("The count in this county is complete"),
        message("The count in this county is certified"),
    ),
    "first choices": (
        message("The count of first choices looks all but complete"),
        message("The count of first choices looks complete"),
        message("The count of first choices is complete"),
        message("The count of first choices is certified"),
    ),
}
_SOURCES = {
    "polls": phrase("the polls"),
    "baseline": phrase("past results"),
    "history": phrase("past results"),
    "typed": phrase("an editor’s estimate"),
    "national polls": phrase("national polls"),
    "other races": phrase("other races"),
}


def headline(standing: Standing, sources: tuple[str, ...]) -> str:
    """The sentence that opens a race's page. `sources` are what its prior was made from."""
    if not standing.contested:
        return _uncontested(standing)
    if not (standing.race.shows_forecast or standing.complete):
        return _count_alone(standing)
    if standing.is_too_early:
        return joined(" ", phrase("Too few votes have been counted to make a forecast."), _count_alone(standing))
    if not (standing.informed or sources or standing.counted):
        return phrase("No votes have been counted, and there are no polls or past results to forecast from.")
    if standing.waits_for_write_ins:
        return phrase("Write-in votes could decide this race, so it stays open until they are tallied by name.")
    if standing.complete:
        return _complete(standing)
    outlook, left = _outlook(standing), standing.forecast.remaining
    if not standing.counted:
        known = source_words(sources) or phrase("what was known before")
        return phrase("No votes have been counted; going by {sources}, {outlook}.", sources=known, outlook=outlook)
    if left < 2:
        return sentence(phrase("{outlook}, with few if any votes left to count.", outlook=outlook))
    return sentence(
        phrase("{outlook}, with about {number} votes left to count.", outlook=outlook, number=roughly(left))
    )


def source_words(sources: tuple[str, ...]) -> str:
    return listed(list(dict.fromkeys(_SOURCES.get(source, source) for source in sources)))


def _count_alone(standing: Standing) -> str:
    if not standing.counted:
        return phrase("No votes have been counted.")
    return sentence(phrase("{lead} in the votes counted so far, which may change.", lead=_lead(standing)))


def _uncontested(standing: Standing) -> str:
    names, seats = [row.candidate for row in standing.contenders], standing.race.seats
    has_pool = any(is_pool(row.candidate) for row in standing.forecast.candidates)
    if not names and has_pool:
        return phrase("No candidate has been named in this race, so write-in votes will decide it.")
    if not names:
        return phrase("No candidate has been named in this race.")
    who, count = listed(names), len(names)
    only: str = plural(
        "{names} is the only candidate listed", "{names} are the only candidates listed", count, names=who
    )
    if standing.race.stake is Stake.LISTS:
        only = phrase("{name} is the only list listed", name=who)
    only = joined(", ", only, plural("for {count} seat", "for {count} seats", seats) if seats > 1 else "")
    rest = phrase("write-in votes will decide the rest") if has_pool and count < seats else ""
    return phrase("{clause}.", clause=joined("; ", only, rest))


def _complete(standing: Standing) -> str:
    race, forecast, result = standing.race, standing.forecast, _result(standing)
    counted = "first choices" if race.stake is Stake.RANKED and standing.outcome.is_open else "votes"
    step = 2 + forecast.is_certified if forecast.count.status else int(not forecast.remaining)
    state = phrase(_STATES["county" if race.slice_of else counted][step])
    if not forecast.is_certified:
        return phrase("{state}, and {result} in unofficial results.", state=state, result=result)
    whole_text = phrase("{state}, and {result}", state=state, result=result)
    return whole_text if result.endswith(".") else phrase("{clause}.", clause=whole_text)


def _margin(standing: Standing) -> str:
    lead, rival = points(standing.counted_lead), standing.counted_pair[1].candidate
    return phrase("{votes} ({points} points) ahead of {rival}", votes=votes(standing.gap), points=lead, rival=rival)


def _lead(standing: Standing) -> str:
    ahead, behind = (row.candidate for row in standing.counted_pair)
    if yes := standing.measure:
        return phrase("{name} has {share}", name=yes.candidate, share=standing.shown_share(yes))
    if standing.place > 1:
        fields = {"names": listed([ahead, behind]), "name": ahead, "margin": _margin(standing)}
        said = message("{name} is {margin} for {place}") if standing.gap else message("{names} are tied for {place}")
        return joined("; ", first_in_count(standing), phrase(said, place=last_place(standing.race), **fields))
    if not standing.gap:
        return phrase("{names} are tied", names=listed([ahead, behind]))
    return phrase("{name} is {margin}", name=ahead, margin=_margin(standing))


def _result(standing: Standing) -> str:
    """What the count decides, and by how much."""
    race, outcome, lead, bar = standing.race, standing.outcome, _lead(standing), threshold_words(standing.race)
    if yes := standing.measure:
        fails = message("the measure, which needs {threshold}, fails with {share}")
        passes = message("the measure, which needs {threshold}, passes with {share}")
        return phrase(
            passes if yes.candidate in outcome.elected else fails, threshold=bar, share=standing.shown_share(yes)
        )
    best, tied = standing.by_votes[0], listed(outcome.tied)
    if race.stake is Stake.LISTS:
        if best.seats is None or best.seats_lo90 != best.seats_hi90:
            return lead
        return phrase("{lead}, with {seats} of the {all} seats", lead=lead, seats=best.seats, all=race.seats)
    if race.stake is Stake.RANKED and race.seats == 1 and len(standing.forecast.candidates) > 2:
        if outcome.tied:
            return phrase("{names} are tied in the last round", names=tied)
        if outcome.is_open:
            return phrase("later choices will decide the race: {lead}", lead=lead)
        if standing.called_on_later_choices:
            return phrase("{name} wins on later choices, as called", name=outcome.elected[0])
        if outcome.elected[0] not in outcome.clears:
            return phrase("{name} wins on later choices", name=outcome.elected[0])
    if race.stake is Stake.FIRST and (race.slice_of or race.threshold is None):
        return phrase("{names} are tied", names=tied) if len(outcome.tied) > 2 else lead
    names, parts = outcome.elected or outcome.advances, list[str]()
    if outcome.elected and race.seats == 1:
        own = standing.shown_share(standing.row(names[0]))
        return phrase("{name} wins with {share}, {margin}", name=names[0], share=own, margin=_margin(standing))
    if outcome.is_runoff or not (names or outcome.tied):
        fields = {"threshold": bar, "name": best.candidate, "share": standing.shown_share(best)}
        parts.append(phrase("nobody has {threshold} ({name} has {share})", **fields))
    if names:
        placed = _placed(place_goal(race), listed(names), len(names))
        fields = {"clause": placed, "name": standing.leader.candidate, "margin": _margin(standing)}
        parts.append(phrase("{clause}, with {name} {margin}", **fields) if standing.place > 1 and not tied else placed)
    if tied and (race.seats > 1 or not outcome.clears):
        parts.append(phrase("{names} are tied for {place}", names=tied, place=last_place(race)))
    elif tied:
        parts.append(phrase("{names} are tied", names=tied))
    return joined("; ", *parts, phrase("later choices will fill the other seats") if outcome.is_open else "")


def _placed(what: Goal, names: str, count: int) -> str:
    match what:
        case Goal.RUNOFF:
            return plural("{names} goes to the runoff", "{names} go to the runoff", count, names=names)
        case Goal.ADVANCE:
            return plural("{names} advances", "{names} advance", count, names=names)
        case Goal.SEAT:
            return plural("{names} takes a seat", "{names} take seats", count, names=names)
    return plural("{names} is elected", "{names} are elected", count, names=names)


def _outlook(standing: Standing) -> str:
    if row := standing.against_threshold:
        return _threshold(standing, row)
    race, margin, (row, _) = standing.race, standing.margin, standing.outlook
    if standing.goes_by_rounds:
        return _leaning(standing, phrase("going by first choices and the rounds published so far"))
    likely: str = phrase("likely range: {range}", range=lead_range(margin.lead_lo90, margin.lead_hi90))
    fields = {"points": points(margin.lead), "rival": margin.rival}
    if margin.lead < 0.005:
        is_level = margin.lead > -0.05
        lead = (
            phrase("level with the strongest rival") if is_level else phrase("{points} points off the lead", **fields)
        )
    elif standing.forecast.margin and race.stake is Stake.RANKED:
        lead = phrase("about {points} points ahead of {rival} in the last round", **fields)
    else:
        lead = phrase("about {points} points ahead of {rival}", **fields)
    if row.seats is not None:
        likely = joined(
            "; ", likely, phrase("about {seats} of the {all} seats", seats=row.seats, all=whole(race.seats))
        )
    detail = phrase("{name} ({note})", name=lead, note=likely)
    middle = phrase("the middle estimate has {name} {margin}", name=margin.candidate, margin=detail)
    if standing.all_advance:
        return phrase("both candidates advance, and {clause}", clause=middle)
    return _leaning(standing, detail, middle)


def _leaning(standing: Standing, detail: str, middle: str = "") -> str:
    """Who is projected or favoured in what the race turns on. `middle` is the detail as a clause of its own."""
    race, (row, likelihood) = standing.race, standing.outlook
    if standing.settled and standing.place > 1:
        names = [each.candidate for each in standing.by_share if each.candidate in standing.projected]
        what = place_goal(race)
        claim = phrase(_ALL_PROJECTED[what], names=listed(names)) if names[1:] else will(names[0], what)
        projects = phrase("the model projects that {claim}", claim=claim)
        return phrase("{clause}, with {name} {margin}", clause=projects, name=row.candidate, margin=detail)
    if standing.settled or (row.candidate in standing.projected and standing.place == 1):
        own = next(each for each in standing.forecast.projections if each.candidate == row.candidate)
        return joined(", ", phrase("the model projects that {claim}", claim=claim_words(race, own)), detail)
    forms = _ODDS[aim(standing)]
    if (step := odds_step(likelihood)) is not None:
        return joined(", ", phrase(forms[step], name=row.candidate), detail)
    unsure = phrase(forms[-2 if standing.counted and standing.part_counted < 0.5 else -1])
    return phrase("{subject}: {news}", subject=unsure, news=middle) if middle else joined(", ", unsure, detail)


def _threshold(standing: Standing, row: CandidateForecast) -> str:
    """Whether a measure passes, or the favourite wins with no runoff."""
    clears = row.threshold_probability or 0
    step = -1 if standing.projected or runoff_is_projected(standing) else odds_step(max(clears, 1 - clears))
    if step is not None:
        verdict = phrase(_THRESHOLD_ODDS[bool(standing.measure), clears > 0.5][step], name=row.candidate)
    elif standing.measure:
        verdict = phrase("it is too close to say whether the measure will pass")
    else:
        verdict = phrase("it is too close to say whether {name} will win outright", name=row.candidate)
    own = standing.likely(row)
    fields = {"share": share(own.share), "range": between(share(own.share_lo90), share(own.share_hi90))}
    end = phrase("{name} should end near {share} (likely range: {range})", name=row.candidate, **fields)
    return phrase("{subject}: {news}", subject=verdict, news=end)
