"""The few words and figures that stand for a race on the board, on cards and in print."""

from collections import defaultdict
from functools import cache
from typing import NamedTuple

from forecaster.desk.figures import chance, listed, party_name, points, share, signed_points
from forecaster.desk.standing import IN_DOUBT, Standing
from forecaster.desk.wording import (
    assumes_a_majority,
    last_place,
    outcome_words,
    threshold_words,
    winners_words,
)
from forecaster.election.forecast import CandidateForecast
from forecaster.election.outcome import Fate
from forecaster.election.race import Race, Stake
from forecaster.matching.names import fold, is_common_party, party_key

# The least chance that earns each wording: on the board, then in a sentence.
_ODDS = (
    (0.95, "Very likely", "is very likely to"),
    (0.8, "Likely", "is likely to"),
    (0.65, "Leaning", "is favoured to"),
)
_RUNOFF = "a runoff"


def status(standing: Standing) -> str:
    if not standing.contested:
        return "Uncontested"
    if not standing.counted:
        return "No votes yet"
    if standing.waits_for_write_ins:
        return "Undecided"
    race, certified = standing.race, standing.forecast.is_certified
    if (
        standing.projected
        and not certified
        and (standing.settled or not standing.complete)
        and race.stake is not Stake.LISTS
    ):
        return f"Model projects: {_projected(standing)}"
    if standing.complete:
        return f"{'Certified' if certified else 'Unofficial count'}: {outcome_words(race, standing.outcome)}"
    verdict, likelihood = _verdict(standing)
    if odds := odds_words(likelihood):
        return f"{'Model projects' if runoff_is_projected(standing) and verdict == _RUNOFF else odds[0]}: {verdict}"
    too = "close" if standing.part_counted >= 0.5 or standing.measure else "early"
    return f"Too {too} to say{f' for {last_place(race)}' if standing.place > 1 else ''}"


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
        return f"{row.candidate} for {last_place(race)}", likelihood
    if standing.all_advance:
        return "both advance", min(each.outcome_probability or 0 for each in standing.contenders)
    if race.stake is Stake.MAJORITY:
        outright, runoff = row.outright_probability or 0, 1 - standing.anyone_clears
        return (_RUNOFF, runoff) if runoff > outright else (winners_words(race, [row.candidate], False), outright)
    if race.stake is Stake.RANKED and race.seats > 1:
        return f"{row.candidate} ahead on first choices", likelihood
    return winners_words(race, [row.candidate], False), likelihood


def calls(race: Race) -> list[str]:
    """Other people's calls, each with whose it is. One county's count decides nothing, so a slice's say so."""
    whole, made = " in the whole race" if race.slice_of else "", defaultdict(list)
    for call in race.calls:
        made[call.by, call.advances].append(call.candidate)

    def words(names: list[str], advance: bool) -> str:
        return winners_words(race, names, advance) if advance or names[0] in race.answers else listed(names)

    return [f"{by} calls{whole}: {words(names, advance)}" for (by, advance), names in made.items()]


def caveat(standing: Standing) -> str:
    """What a reader of the status alone would miss."""
    race, forecast = standing.race, standing.forecast
    if race.slice_of:
        return f"{race.slice_of} only"
    if not (standing.contested and standing.counted):
        return ""
    if race.ambiguity:
        return "May be more than one race"
    if standing.waits_for_write_ins:
        return "Open until write-ins are tallied by name"
    if assumes_a_majority(standing):
        return "If a simple majority is enough"
    if standing.measure and race.share_to_clear != 50:
        return f"Needs {threshold_words(race)}"
    if standing.called_on_later_choices:
        return "Later rounds as called"
    if forecast.tied_lists:
        return f"{listed(list(forecast.tied_lists))} are tied for the last seat"
    if forecast.is_certified or (race.stake is Stake.LISTS and standing.complete):
        return ""
    if race.stake is Stake.LISTS:
        is_open = any(IN_DOUBT <= (row.threshold_probability or 0) <= 1 - IN_DOUBT for row in standing.contenders)
        return "Threshold in doubt" if is_open else ""
    if forecast.recount_probability > 0.5:
        return "Within recount limit" if standing.complete else "Recount possible"
    if standing.complete or standing.settled:
        return ""
    if race.stake is Stake.RANKED:
        return "" if standing.goes_by_rounds else "First choices only"
    if standing.place > 1 and standing.projected:
        place = last_place(race).removeprefix("the ").capitalize()
        if standing.outlook[1] >= _ODDS[0][0]:
            return f"{place} not yet projected"
        return f"{place} is open: {standing.favourite.candidate} or {standing.rival.candidate}"
    if race.stake is Stake.MAJORITY and standing.place > 1:
        return "Runoff projected" if runoff_is_projected(standing) else "Runoff likely"
    return "Runoff possible" if race.stake is Stake.MAJORITY and IN_DOUBT < 1 - standing.anyone_clears < 0.65 else ""


def count_state(standing: Standing) -> str:
    """The count's status. A feed's "complete" is passed on only once late votes could not change who is first."""
    return standing.forecast.count.status if standing.complete else ""


def odds_words(probability: float) -> tuple[str, str] | None:
    return next(((short, long) for least, short, long in _ODDS if probability >= least), None)


class Lead(NamedTuple):
    who: CandidateForecast | None  # None in a tie
    figure: str  # a lead, or a measure's share
    range: str = ""


def counted_lead(standing: Standing) -> Lead:
    if row := standing.against_threshold:
        return Lead(row, standing.shown_share(row))
    place = f" for {last_place(standing.race).removeprefix('the ')}" if standing.place > 1 else ""
    return (
        Lead(standing.leader, f"+{points(standing.counted_lead)}{place}")
        if standing.gap
        else Lead(None, f"Tied{place}")
    )


def forecast_lead(standing: Standing) -> Lead:
    if row := standing.against_threshold:
        return Lead(row, share(row.share), f"{share(row.share_lo90)} to {share(row.share_hi90)}")
    margin = standing.margin
    if standing.goes_by_rounds:
        return Lead(standing.outlook[0], f"{chance(standing.outlook[1])} to win")
    if margin.lead <= -0.05:  # among several close rivals, even the favourite is likely to trail somebody
        return Lead(None, "No clear leader")
    likely = f"{signed_points(margin.lead_lo90)} to {signed_points(margin.lead_hi90)}"
    return Lead(standing.row(margin.candidate), signed_points(margin.lead), likely)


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
