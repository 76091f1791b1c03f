"""A chamber's majority: reached when the seats held, uncontested and projected make one."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime

from forecaster.desk.alerts.race_update import (
    NOT_PUBLISHED,
    PAUSE,
    RESTS_ON_DOUBT,
    TAKE_BACK_BELOW,
    RaceUpdate,
    about,
    standing_projections,
)
from forecaster.desk.figures import chance_in_words, party_name
from forecaster.desk.seats_won import WINS, seats_of
from forecaster.desk.standing import is_of_outcome
from forecaster.election.alert import Alert, AlertKind, Rank
from forecaster.election.forecast import ChamberForecast
from forecaster.matching.names import party_key
from forecaster.phrases import phrase, plural

_SURE = 0.99


def chamber_alert(
    chamber: ChamberForecast,
    updates: Sequence[RaceUpdate],
    held: Mapping[str, int],
    past: Sequence[Alert],
    now: datetime,
) -> Alert | None:
    """Announces or retracts a majority. `updates` are of the chamber's races, and `held` its seats not up, by party."""
    not_up: Counter[str] = Counter()
    for party, seats in held.items():
        not_up[_key(party)] += seats
    sure, needed, last = not_up + _projected_seats(updates), chamber.size // 2 + 1, past[-1] if past else None
    is_electoral = any(update.standing.race.electoral_votes for update in updates)
    if last and last.kind is AlertKind.MAJORITY:
        key = _key(last.candidate)
        chance = next((total.majority_probability for total in chamber.parties if _key(total.party) == key), 0)
        if sure[key] < needed and (reason := _why_not_projected(updates)):
            return _retraction(last, reason, now)
        if chance < TAKE_BACK_BELOW:
            return _retraction(last, phrase("the chance is now {chance}", chance=chance_in_words(chance)), now)
        is_in_doubt = sure[key] < needed and any(update.is_in_doubt for update in updates)
        return _retraction(last, RESTS_ON_DOUBT, now) if is_in_doubt else None
    if (last and now - last.time < PAUSE) or not any(standing_projections(update.past) for update in updates):
        return None
    for total in chamber.parties:
        key = _key(total.party)
        if not_up[key] < needed <= sure[key] and total.majority_probability >= _SURE:
            fields = {
                "party": party_name(total.party),
                "seats": seats_words(sure[key], is_electoral),
                "needed": str(needed),
            }
            news = phrase(
                "the model projects a majority for {party}, with {seats} projected and {needed} needed.", **fields
            )
            if not_up[key]:
                news = phrase(
                    "the model projects a majority for {party}, with {seats} held or projected and {needed} needed.",
                    **fields,
                )
            text = about(chamber.name, news, phrase("The likely total is {number}.", number=total.median))
            return Alert(now, AlertKind.MAJORITY, chamber.name, total.party, text, Rank.URGENT)
    return None


def retraction_unseen(past: Sequence[Alert], now: datetime) -> Alert | None:
    """Retracts the majority of a chamber whose totals readers no longer see."""
    if past and past[-1].kind is AlertKind.MAJORITY:
        return _retraction(past[-1], phrase("the chamber's totals are no longer published"), now)
    return None


def _why_not_projected(updates: Sequence[RaceUpdate]) -> str:
    if not all(update.projects for update in updates):
        return NOT_PUBLISHED
    return phrase("editors are holding a race") if any(update.standing.forecast.held for update in updates) else ""


def _retraction(told: Alert, reason: str, now: datetime) -> Alert:
    party = party_name(told.candidate)
    news = phrase(
        "the model retracts its projection of a majority for {party}, as {reason}.", party=party, reason=reason
    )
    return Alert(now, AlertKind.MAJORITY_IN_DOUBT, told.subject, told.candidate, about(told.subject, news), Rank.URGENT)


def seats_words(count: int, is_electoral: bool = False) -> str:
    if is_electoral:
        return plural("{count} electoral vote", "{count} electoral votes", count)
    return plural("{count} seat", "{count} seats", count)


def _projected_seats(updates: Iterable[RaceUpdate]) -> Counter[str]:
    seats: Counter[str] = Counter()
    for update in updates:
        claims = (alert.claim for alert in standing_projections(update.past))
        winners = [name for fate, name in claims if fate in WINS and is_of_outcome(update.standing.race, fate)]
        seats += seats_of(
            update.standing, update.standing.outcome.elected if update.standing.forecast.is_certified else winners
        )
    return seats


def _key(party: str) -> str:
    return party_key(party) or party
