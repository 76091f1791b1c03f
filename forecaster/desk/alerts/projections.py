"""Alerts of what the model expects and projects. Each projection is taken back, as openly, if it stops being true."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from forecaster.desk.alerts.race_update import (
    FAVOURED,
    LEAST_COUNTED,
    NOT_PUBLISHED,
    PROJECTIONS,
    RESTS_ON_DOUBT,
    TAKE_BACK_BELOW,
    RaceUpdate,
    about,
    standing_projections,
    stands,
)
from forecaster.desk.figures import chance_in_words, points, share
from forecaster.desk.projection import recount_limit
from forecaster.desk.prospects import first_place, prospects
from forecaster.desk.standing import PLACES_TAKEN, Standing, is_of_outcome
from forecaster.desk.wording import (
    assumes_a_majority,
    claim_words,
    expectation,
    outcome_words,
    rule_sentence,
    threshold_words,
    with_proviso,
)
from forecaster.election.alert import TAKEN_BACK, Alert, AlertKind, Rank
from forecaster.election.forecast import CandidateForecast
from forecaster.election.outcome import Claim, Fate
from forecaster.election.race import Race, Rule, Stake
from forecaster.phrases import Numeral, joined, message, phrase, sentence
from forecaster.screening.rules import Fault

_TO_OVERTURN = (0.75, 0.85, 0.95)  # the chance that makes a new favourite news the first, second and any later time
_WELL_WITHIN = 0.8  # of the recount limit, so that a race which hovers there is announced once
COMFORTABLE = 10  # points: a projection by more is no top news
_NEAR_THRESHOLD = 2  # a list's fate is news while its share is within this factor of the threshold
_HELD = "held"  # the mark of a retraction or a new favourite that editors caused, which they may undo at once
_IS_GONE = phrase("that name is no longer in the count")


def favourite_change(update: RaceUpdate) -> Iterator[Alert]:
    """Tells of a new favourite. The first, and any that polls or the first few votes make, is only noted."""
    standing, kind = update.standing, AlertKind.FAVOURITE_CHANGE
    (row, chance), last = standing.outlook, update.last(kind)
    name = row.candidate
    if (
        standing.race.slice_of
        or standing.forecast.is_certified
        or chance < FAVOURED
        or (last and last.candidate == name)
    ):
        return
    if (
        not standing.counted
        or (last is None and standing.part_counted >= LEAST_COUNTED)
        or _keeps_a_place(standing, last)
    ):
        yield update.note(kind, name)
        return
    changes = [alert for alert in update.told(kind) if alert.text and alert.mark != _HELD]
    if last is None or standing.part_counted < LEAST_COUNTED:
        return
    if changes and last.mark != _HELD and update.too_soon_after(changes[-1]):
        return
    if last.mark == _HELD or chance >= _TO_OVERTURN[min(len(changes), len(_TO_OVERTURN) - 1)]:
        lead, news = update.lead, expectation(standing, says_now=True)
        if standing.leader is not row and " leads by" in lead:
            lead = phrase(
                "{name} still leads the count by {margin}", name=standing.leader.candidate, margin=update.margin
            )
        said = message("{clause}.") if standing.measure else message("{clause}, having favored {name}.")
        news = joined(" ", phrase(said, clause=news, name=last.candidate), update.after_progress(lead))
        is_gone = all(each.candidate != last.candidate for each in standing.contenders)
        yield update.tell(kind, Rank.NEWS, news, name, _HELD * is_gone)


def _keeps_a_place(standing: Standing, last: Alert | None) -> bool:
    """Whether the last favourite has only moved to another of several places."""
    return any(
        last and row.candidate == last.candidate and (row.place_probability or 0) > 0.5 for row in standing.contenders
    )


def projection(update: RaceUpdate) -> Iterator[Alert]:
    """Tells of each place on its own. Nobody needs telling that both of two candidates advance."""
    standing, race = update.standing, update.standing.race
    if race.stake is Stake.LISTS or standing.all_advance or standing.forecast.is_certified:
        return
    for claim in (claim for claim in standing.forecast.projections if claim.fate in PLACES_TAKEN):
        last = update.last(*PROJECTIONS, of=claim.candidate)
        if last and (
            last.claim == claim
            if last.kind is AlertKind.PROJECTION
            else last.mark != _HELD and update.too_soon_after(last)
        ):
            continue
        is_again = last is not None and last.kind is AlertKind.RETRACTION
        if not is_again and _was_told_as_threshold(update, claim):
            yield update.note(AlertKind.PROJECTION, claim.candidate, claim.fate.value)
            continue
        gap = next(each.gap / each.scale for each in prospects(standing.forecast) if each.claim == claim)
        rank = Rank.URGENT if update.told(AlertKind.RETRACTION) or gap < COMFORTABLE else Rank.NEWS
        if standing.place > 1 and rank is Rank.NEWS and claim.candidate != standing.favourite.candidate:
            rank = Rank.ROUTINE
        yield update.tell(AlertKind.PROJECTION, rank, _news(update, claim, is_again), claim.candidate, claim.fate.value)


def _was_told_as_threshold(update: RaceUpdate, claim: Claim) -> bool:
    """An earlier release told an outright win as a threshold cleared, and a measure's fate as that of its Yes."""
    race = update.standing.race
    if claim.fate in (Fate.PASSES, Fate.FAILS):
        same = Claim(Fate.CLEARS if claim.fate is Fate.PASSES else Fate.MISSES, race.answers[0])
    elif claim.fate is Fate.ELECTED:
        same = Claim(Fate.CLEARS, claim.candidate)
    else:
        return False
    told = update.last(AlertKind.THRESHOLD, of=same.candidate)
    return told is not None and stands(told) and told.claim == same


def _news(update: RaceUpdate, claim: Claim, again: bool) -> str:
    standing, race, row = update.standing, update.standing.race, update.standing.row(claim.candidate)
    is_first = standing.counted and update.told(AlertKind.FIRST_VOTES)[0].time == update.now
    said = message("the model again projects that {claim}") if again else message("the model projects that {claim}")
    news = phrase(said, claim=claim_words(race, claim))
    news = phrase("on the first votes, {clause}", clause=news) if is_first else news
    if claim.fate is Fate.FIRST:
        said = message("{clause}, by about {points} points, with {progress}.")
        if standing.leader is not row:
            said = message("{clause}, by about {points} points, with {progress}, though {name} leads the count so far.")
        lead = Numeral(f"{row.lead:.0f}") if row.lead >= 2.95 else points(row.lead)
        news = phrase(said, clause=news, points=lead, progress=update.progress, name=standing.leader.candidate)
        return joined(" ", news, rule_sentence(standing))
    if claim.fate is Fate.FAILS:
        news = phrase("{clause}, as it needs {threshold}", clause=news, threshold=threshold_words(race))
    elif claim.fate is Fate.PASSES or (claim.fate is Fate.ELECTED and race.stake is Stake.MAJORITY):
        news = phrase("{clause}, with {threshold}", clause=news, threshold=threshold_words(race))
    proviso = claim.fate is Fate.PASSES and assumes_a_majority(standing)
    return joined(
        " ", with_proviso(news, proviso), _likely_end(update, standing.measure or row, race.stake is Stake.RANKED)
    )


def _likely_end(update: RaceUpdate, row: CandidateForecast, of_first_choices: bool = False) -> str:
    said = message("{name} should end on about {share}")
    said = message("{name} should end on about {share} of first choices") if of_first_choices else said
    likely = update.standing.likely(row).share
    return sentence(update.with_progress(phrase(said, name=row.candidate, share=share(likely))))


def retraction(update: RaceUpdate) -> Iterator[Alert]:
    """Takes back a projection that is in real doubt, at once. A surer word on the same candidate only replaces it."""
    standing = update.standing
    for told in standing_projections(update.past):
        is_replaced = told.candidate in standing.projected and told.claim not in standing.forecast.projections
        if not (is_replaced and told.claim.fate is Fate.FIRST) and (reason := _why_retract(update, told)):
            said = message("the model retracts its projection that {claim}, as {reason}.")
            if told.claim.fate is Fate.FIRST:
                said = message("the model retracts its projection of {name}, as {reason}.")
            news = phrase(said, name=told.candidate, claim=claim_words(standing.race, told.claim), reason=reason)
            yield update.tell(
                AlertKind.RETRACTION,
                Rank.URGENT,
                news,
                told.candidate,
                "" if update.may_project and reason is not _IS_GONE else _HELD,
            )


def retractions_unseen(race: Race, reason: str, past: Sequence[Alert], now: datetime) -> Iterator[Alert]:
    """Takes back all that is projected in a race of which readers now see no figures."""
    for told in standing_projections(past):
        news = phrase("the model retracts its projection of {name}, as {reason}.", name=told.candidate, reason=reason)
        yield Alert(now, AlertKind.RETRACTION, race.id, told.candidate, about(race.name, news), Rank.URGENT, _HELD)
    for told in _standing_thresholds(past):
        said = message("the model retracts its projection of a runoff, as {reason}.")
        if told.candidate:
            said = message("the model retracts its projection of whether {name} clears the threshold, as {reason}.")
        text = about(race.name, phrase(said, name=told.candidate, reason=reason))
        yield Alert(now, told.kind, race.id, told.candidate, text, Rank.URGENT, TAKEN_BACK)


def _standing_thresholds(past: Sequence[Alert]) -> list[Alert]:
    latest = {alert.candidate: alert for alert in past if alert.kind is AlertKind.THRESHOLD}
    return list(filter(stands, latest.values()))


def threshold_retraction(update: RaceUpdate) -> Iterator[Alert]:
    for told in _standing_thresholds(update.past):
        if reason := _why_retract(update, told):
            words = claim_words(update.standing.race, told.claim)
            news = phrase("the model no longer projects that {claim}, as {reason}.", claim=words, reason=reason)
            yield update.tell(told.kind, Rank.URGENT, news, told.candidate, TAKEN_BACK)


def threshold(update: RaceUpdate) -> Iterator[Alert]:
    """Tells of a runoff, or of whether a list clears its threshold."""
    standing, race, kind = update.standing, update.standing.race, AlertKind.THRESHOLD
    if race.share_to_clear is None:
        return
    latest = {alert.candidate: alert for alert in update.told(kind)}
    for claim in (claim for claim in standing.forecast.projections if claim.fate not in PLACES_TAKEN):
        row, last = (
            standing.row(claim.candidate) if claim.candidate else standing.contenders[0],
            latest.get(claim.candidate),
        )
        is_near = not claim.candidate or 1 / _NEAR_THRESHOLD <= row.share / (race.threshold or 1) <= _NEAR_THRESHOLD
        if is_near and not (stands(last) or update.too_soon_after(last) or standing.forecast.is_certified):
            projects = phrase("the model projects that {claim}", claim=claim_words(race, claim))
            news = joined(" ", phrase("{clause}.", clause=projects), _likely_end(update, row))
            yield update.tell(
                kind, Rank.NEWS if claim.candidate else Rank.URGENT, news, claim.candidate, claim.fate.value
            )


def lapsed_projection(standing: Standing, past: Sequence[Alert]) -> Alert | None:
    """A projection that was announced and not retracted, though the model's rule is not met just now."""
    told = (alert for alert in standing_projections(past) if is_of_outcome(standing.race, alert.claim.fate))
    lapsed = (alert for alert in told if alert.candidate not in standing.projected)
    return None if standing.forecast.is_certified else next(lapsed, None)


def _why_retract(update: RaceUpdate, told: Alert) -> str:
    standing, forecast, claim = update.standing, update.standing.forecast, told.claim
    if not update.may_project:
        return phrase("editors have put the race on hold") if update.projects else NOT_PUBLISHED
    if claim in forecast.projections:
        return ""
    if claim.candidate and all(row.candidate != claim.candidate for row in standing.contenders):
        return _IS_GONE
    if not standing.contested:
        is_of_runoff = claim.fate is Fate.RUNOFF or (
            claim.fate is Fate.ADVANCES and standing.race.rule is Rule.MAJORITY
        )
        return phrase("the race is no longer contested") if is_of_runoff else ""
    prospect = next((each for each in prospects(forecast) if each.claim == claim), None)
    if claim.fate is Fate.FIRST and " will win" not in told.text:  # which no change of rule makes untrue
        prospect = first_place(forecast, standing.row(claim.candidate))
    if prospect is None:
        return phrase("the race's rule has changed")
    if not standing.counted:
        return phrase("the counted votes have been withdrawn")
    if prospect.chance < TAKE_BACK_BELOW:
        if forecast.is_certified:
            return phrase(
                "the certified count shows otherwise: {outcome}", outcome=outcome_words(standing.race, standing.outcome)
            )
        said = message("the chance of that is now {chance}")
        said = message("the chance of finishing first is now {chance}") if claim.fate is Fate.FIRST else said
        return phrase(said, chance=chance_in_words(prospect.chance))
    misleading = {fault.value for fault in Fault if fault.misleads}
    at_stake = standing.gap if claim.fate is Fate.FIRST else prospect.gap * standing.counted / 100
    if update.is_in_doubt or sum(flag.votes for flag in update.flags if flag.reason in misleading) > max(at_stake, 0):
        return RESTS_ON_DOUBT
    is_close = 0 < prospect.gap < recount_limit(forecast) * _WELL_WITHIN
    return phrase("the likely margin is now within the recount limit") if is_close else ""
