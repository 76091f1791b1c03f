"""The few words and figures that stand for a race on the board, on cards and in print."""

from collections import defaultdict
from typing import NamedTuple

from forecaster.desk.figures import between, chance, listed, points, share, signed_points
from forecaster.desk.standing import IN_DOUBT, Standing
from forecaster.desk.wording import (
    assumes_a_majority,
    last_place,
    outcome_words,
    takes_two,
    threshold_words,
    winners_words,
)
from forecaster.election.forecast import CandidateForecast
from forecaster.election.outcome import Fate
from forecaster.election.race import Race, Stake
from forecaster.phrases import Numeral, Phrase, message, phrase, plural, whole

_LEAST_ODDS = (0.95, 0.8, 0.65)  # the chance that earns each wording
_ODDS = (message("Very likely: {outcome}"), message("Likely: {outcome}"), message("Leaning: {outcome}"))
_PROJECTS = message("Model projects: {outcome}")
_RUNOFF = phrase("a runoff")


def status(standing: Standing) -> str:
    if not standing.contested:
        return phrase("Uncontested")
    if not standing.counted:
        return phrase("No votes yet")
    if standing.waits_for_write_ins:
        return phrase("Undecided")
    race, certified = standing.race, standing.forecast.is_certified
    is_projected = standing.projected and not certified and (standing.settled or not standing.complete)
    if is_projected and race.stake is not Stake.LISTS:
        return phrase(_PROJECTS, outcome=_projected(standing))
    if standing.complete:
        said = message("Certified: {outcome}") if certified else message("Unofficial count: {outcome}")
        return phrase(said, outcome=outcome_words(race, standing.outcome))
    if not race.shows_forecast:
        return phrase("Still counting")
    if standing.is_too_early:
        return phrase("Too early to say")
    verdict, likelihood = _verdict(standing)
    if (step := odds_step(likelihood)) is not None:
        return phrase(
            _PROJECTS if runoff_is_projected(standing) and verdict is _RUNOFF else _ODDS[step], outcome=verdict
        )
    is_close = standing.part_counted >= 0.5 or standing.measure
    if standing.place == 1:
        return phrase("Too close to say") if is_close else phrase("Too early to say")
    said = message("Too close to say for {place}") if is_close else message("Too early to say for {place}")
    return phrase(said, place=last_place(race))


def _projected(standing: Standing) -> str:
    advance = any(fate is Fate.ADVANCES for fate, _ in standing.forecast.projections)
    return winners_words(
        standing.race, [row.candidate for row in standing.by_share if row.candidate in standing.projected], advance
    )


def runoff_is_projected(standing: Standing) -> bool:
    return any(fate is Fate.RUNOFF for fate, _ in standing.forecast.projections)


def _verdict(standing: Standing) -> tuple[str, float]:
    """The likeliest answer to what the race turns on, in a few words, and its chance."""
    race, (row, likelihood) = standing.race, standing.outlook
    if standing.place > 1:
        return phrase("{name} for {place}", name=row.candidate, place=last_place(race)), likelihood
    if standing.all_advance:
        return phrase("both advance"), min(each.outcome_probability or 0 for each in standing.contenders)
    if race.stake is Stake.MAJORITY:
        outright, runoff = row.outright_probability or 0, 1 - standing.anyone_clears
        return (_RUNOFF, runoff) if runoff > outright else (winners_words(race, [row.candidate], False), outright)
    if race.stake is Stake.RANKED and race.seats > 1:
        return phrase("{name} ahead on first choices", name=row.candidate), likelihood
    return winners_words(race, [row.candidate], False), likelihood


def calls(race: Race) -> list[str]:
    """Other people's calls, each with whose it is. One county's count decides nothing, so a slice's say so."""
    made = defaultdict(list)
    for call in race.calls:
        made[call.by, call.advances].append(call.candidate)

    def words(names: list[str], advance: bool) -> str:
        return winners_words(race, names, advance) if advance or names[0] in race.answers else listed(names)

    said = (
        message("{caller} calls in the whole race: {outcome}")
        if race.slice_of
        else message("{caller} calls: {outcome}")
    )
    return [phrase(said, caller=by, outcome=words(names, advance)) for (by, advance), names in made.items()]


def caveat(standing: Standing) -> str:
    """What a reader of the status alone would miss."""
    race, forecast = standing.race, standing.forecast
    if race.slice_of:
        return phrase("{county} only", county=race.slice_of)
    if not (standing.contested and standing.counted):
        return ""
    if race.ambiguity:
        return phrase("May be more than one race")
    if standing.waits_for_write_ins:
        return phrase("Open until write-ins are tallied by name")
    if assumes_a_majority(standing):
        return phrase("If a simple majority is enough")
    if standing.measure and race.share_to_clear != 50:
        return phrase("Needs {threshold}", threshold=threshold_words(race))
    if standing.called_on_later_choices:
        return phrase("Later rounds as called")
    if forecast.tied_lists:
        return phrase("{names} are tied for {place}", names=listed(forecast.tied_lists), place=last_place(race))
    if forecast.is_certified or (race.stake is Stake.LISTS and standing.complete):
        return ""
    if race.stake is Stake.LISTS:
        is_open = any(IN_DOUBT <= (row.threshold_probability or 0) <= 1 - IN_DOUBT for row in standing.contenders)
        return phrase("Threshold in doubt") if is_open else ""
    if forecast.recount_probability > 0.5:
        return phrase("Within recount limit") if standing.complete else phrase("Recount possible")
    if standing.complete or standing.settled:
        return ""
    if race.stake is Stake.RANKED:
        return "" if standing.goes_by_rounds else phrase("First choices only")
    return _places_caveat(standing) if standing.informed else ""


def _places_caveat(standing: Standing) -> str:
    race = standing.race
    if standing.place > 1 and standing.projected:
        if odds_step(standing.outlook[1]) == 0:
            return (
                phrase("Second place not yet projected") if takes_two(race) else phrase("Last seat not yet projected")
            )
        names = {"name": standing.favourite.candidate, "rival": standing.rival.candidate}
        if takes_two(race):
            return phrase("Second place is open: {name} or {rival}", **names)
        return phrase("Last seat is open: {name} or {rival}", **names)
    if race.stake is not Stake.MAJORITY:
        return ""
    if standing.place > 1:
        return phrase("Runoff projected") if runoff_is_projected(standing) else phrase("Runoff likely")
    return phrase("Runoff possible") if IN_DOUBT < 1 - standing.anyone_clears < _LEAST_ODDS[-1] else ""


def count_state(standing: Standing) -> str:
    """The count's status. A feed's "complete" is passed on only once late votes could not change who is first."""
    return standing.forecast.count.status if standing.complete else ""


def precincts(standing: Standing) -> str:
    """Empty where the feed gives none."""
    reporting, total = standing.forecast.count.precincts
    if not total:
        return ""
    if standing.race.partial_precincts:
        return plural(
            "{reporting} of {count} precinct partly reporting",
            "{reporting} of {count} precincts partly reporting",
            total,
            reporting=whole(reporting),
        )
    return plural(
        "{reporting} of {count} precinct", "{reporting} of {count} precincts", total, reporting=whole(reporting)
    )


def progress(standing: Standing) -> str:
    """How far the count has got, by the model's estimate if readers get that."""
    if state := count_state(standing):
        return phrase("Certified") if state == "certified" else phrase("Count complete")
    if not standing.counted:
        return phrase("No votes counted")
    if not standing.race.shows_forecast:
        return plural("{count} vote counted", "{count} votes counted", standing.counted)
    return phrase("Est. {share} counted", share=chance(standing.part_counted))


def is_projection(words: str) -> bool:
    return isinstance(words, Phrase) and words.message == _PROJECTS


def odds_step(probability: float) -> int | None:
    """0 for very likely, 1 for likely and 2 for favoured."""
    return next((step for step, least in enumerate(_LEAST_ODDS) if probability >= least), None)


class Lead(NamedTuple):
    who: CandidateForecast | None  # None in a tie
    figure: str  # a lead, or a measure's share
    range: str = ""


def counted_lead(standing: Standing) -> Lead:
    if row := standing.against_threshold:
        return Lead(row, standing.shown_share(row))
    figure: str = Numeral(f"+{points(standing.counted_lead)}") if standing.gap else phrase("Tied")
    if standing.place > 1:
        said = message("{lead} for second place") if takes_two(standing.race) else message("{lead} for last seat")
        figure = phrase(said, lead=figure)
    return Lead(standing.leader if standing.gap else None, figure)


def first_in_count(standing: Standing) -> str:
    """Who has the most votes, where the race turns on a lower place. Empty if nobody has."""
    first, second = standing.by_votes[:2]
    if standing.place == 1 or first.votes == second.votes:
        return ""
    return phrase("{name} is first with {share}", name=first.candidate, share=standing.shown_share(first))


def forecast_lead(standing: Standing) -> Lead:
    if row := standing.against_threshold:
        own = standing.likely(row)
        return Lead(row, share(own.share), between(share(own.share_lo90), share(own.share_hi90)))
    margin = standing.margin
    if standing.goes_by_rounds:
        return Lead(standing.outlook[0], phrase("{chance} to win", chance=chance(standing.outlook[1])))
    if margin.lead <= -0.05:  # among several close rivals, even the favourite is likely to trail somebody
        return Lead(None, phrase("No clear leader"))
    likely = between(signed_points(margin.lead_lo90), signed_points(margin.lead_hi90))
    return Lead(standing.row(margin.candidate), signed_points(margin.lead), likely)
