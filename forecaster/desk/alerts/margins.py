"""Alerts of how close a race will end: within a recount's range, or with a lead out of reach."""

from collections.abc import Iterator

from forecaster.desk.alerts.race_update import RESTS_ON_DOUBT, RaceUpdate, stands
from forecaster.desk.figures import chance_in_words, roughly, rounded, votes
from forecaster.desk.projection import SURE_ENOUGH, is_safe
from forecaster.election.alert import TAKEN_BACK, Alert, AlertKind, Rank
from forecaster.election.race import Stake
from forecaster.phrases import Numeral, joined, message, phrase

_RECOUNT_LIKELY, _RECOUNT_UNLIKELY = 0.8, 0.1
_CLOSE = 5  # points: a projected race that is wider than this needs no second word


def recount_range(update: RaceUpdate) -> Iterator[Alert]:
    standing, kind = update.standing, AlertKind.RECOUNT_RANGE
    chance, last = standing.forecast.recount_probability, update.last(kind)
    has_turned = chance <= _RECOUNT_UNLIKELY if stands(last) else chance >= (SURE_ENOUGH if last else _RECOUNT_LIKELY)
    has_turned &= standing.race.stake is not Stake.LISTS
    if has_turned and not update.too_soon_after(last) and update.may_announce and standing.part_counted >= 0.5:
        said = message("the margin is likely to end within the recount range of {points} points ({chance} chance).")
        if stands(last):
            said = message(
                "the margin is now unlikely to end within the recount range of {points} points ({chance} chance)."
            )
        odds = phrase(said, points=Numeral(f"{standing.race.recount_limit:g}"), chance=chance_in_words(chance))
        news = joined(" ", odds, update.after_progress(update.lead))
        yield update.tell(kind, Rank.NEWS, news, mark=TAKEN_BACK if stands(last) else "")


def out_of_reach(update: RaceUpdate) -> Iterator[Alert]:
    """Tells when a lead is larger than the top of the range of votes left, where first place is the prize."""
    standing, kind = update.standing, AlertKind.OUT_OF_REACH
    forecast, leader, last = standing.forecast, standing.leader, update.last(kind)
    if last and stands(last):
        if leader.candidate != last.candidate or standing.gap < forecast.remaining_lo90:
            said = message("{name}'s lead is no longer out of reach: {lead}, with about {number} left to count.")
            news = phrase(said, name=last.candidate, lead=update.lead, number=roughly(forecast.remaining))
            rank = Rank.ROUTINE if leader.candidate in update.projected else Rank.URGENT
            yield update.tell(kind, rank, news, last.candidate, TAKEN_BACK)
        elif update.is_in_doubt:
            news = phrase(
                "{name}'s lead can no longer be called out of reach, as {reason}.",
                name=last.candidate,
                reason=RESTS_ON_DOUBT,
            )
            yield update.tell(kind, Rank.URGENT, news, last.candidate, TAKEN_BACK)
        return
    if standing.gap <= forecast.remaining_hi90:
        return
    first_is_prize = standing.race.stake is Stake.FIRST and standing.race.threshold is None
    most = max(forecast.remaining_hi90, rounded(forecast.remaining_hi90))
    is_sure = standing.gap > most * (2 if last else 1) and leader.win_probability >= SURE_ENOUGH
    is_sure &= is_safe(forecast, standing.counted_lead, leader.lead_lo90)
    is_stale = update.projected and standing.counted_lead >= _CLOSE
    if is_sure and first_is_prize and update.may_announce and not is_stale and not update.too_soon_after(last):
        said = message("{name}'s lead of {votes} looks out of reach, with no votes thought to be left to count.")
        if most:
            said = message(
                "{name}'s lead of {votes} looks out of reach, "
                "with at most about {number} votes thought to be left to count."
            )
        news = phrase(said, name=leader.candidate, votes=votes(standing.gap), number=roughly(most))
        yield update.tell(kind, Rank.ROUTINE if update.projected else Rank.NEWS, news, leader.candidate)
