"""Alerts of who will finish first: the favourite, the model's projection and its retraction, and calls."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from forecaster.desk.alerts.race_update import (
    FAVOURED,
    LEAST_COUNTED,
    PAUSE,
    RESTS_ON_DOUBT,
    TAKE_BACK_BELOW,
    RaceUpdate,
)
from forecaster.desk.figures import chance_in_words, points
from forecaster.desk.standing import Standing, goal, rule_sentence
from forecaster.election.alert import Alert, AlertKind, Rank
from forecaster.election.decision import EDITORS
from forecaster.election.race import Call, Race
from forecaster.screening.rules import Fault

_TO_OVERTURN = (0.75, 0.85, 0.95)  # the chance that makes a new favourite news the first, second and any later time
_WELL_WITHIN = 0.8  # of the recount limit, so that a race which hovers there is announced once
_COMFORTABLE = 10  # points: a projection by more is no top news
_PROJECTIONS = (AlertKind.PROJECTION, AlertKind.RETRACTION)
_CALLS = (AlertKind.CALL, AlertKind.CALL_WITHDRAWN)
_HELD = "held"  # the mark of a retraction that editors caused


def favourite_change(update: RaceUpdate) -> Iterator[Alert]:
    """Tells of a new favourite. The first, and any that polls or the first few votes make, is only noted."""
    standing, kind = update.standing, AlertKind.FAVOURITE_CHANGE
    name, chance, last = standing.favourite.candidate, standing.favourite.win_probability, update.last(kind)
    if standing.race.slice_of or chance < FAVOURED or (last and last.candidate == name):
        return
    if not standing.counted or (last is None and standing.part_counted >= LEAST_COUNTED):
        yield update.note(kind, name)
        return
    changes = [alert for alert in update.told(kind) if alert.text]
    if last is None or standing.part_counted < LEAST_COUNTED or (changes and update.too_soon_after(changes[-1])):
        return
    if chance >= _TO_OVERTURN[min(len(changes), len(_TO_OVERTURN) - 1)]:
        lead = (
            update.lead.replace(" leads ", " still leads the count ")
            if standing.leader.candidate != name
            else update.lead
        )
        news = (
            f"the forecast now favours {name} ({chance_in_words(chance)} chance), having favoured {last.candidate}. "
            f"With {update.progress}, {lead}."
        )
        yield update.tell(kind, Rank.NEWS, news, name)


def projection(update: RaceUpdate) -> Iterator[Alert]:
    standing, last = update.standing, update.last(*_PROJECTIONS)
    favourite = standing.favourite
    again = last is not None and last.candidate == favourite.candidate
    must_wait = update.too_soon_after(last) and not (last and last.mark == _HELD)
    if not favourite.projected or (again and (update.projected or must_wait)):
        return
    behind = "" if standing.leader is favourite else f", though {standing.leader.candidate} leads the count so far"
    opening = (
        "on the first votes, " if standing.counted and update.told(AlertKind.FIRST_VOTES)[0].time == update.now else ""
    )
    news = (
        f"{opening}the model {'again ' if again else ''}projects that {favourite.candidate} will "
        f"{goal(standing.race)}, by about {_rough_points(favourite.lead)} points, with {update.progress}{behind}. "
        f"{rule_sentence(standing)}"
    )
    rank = Rank.URGENT if last or favourite.lead < _COMFORTABLE else Rank.NEWS
    yield update.tell(AlertKind.PROJECTION, rank, news, favourite.candidate)


def retraction(update: RaceUpdate) -> Iterator[Alert]:
    """Takes back a projection that is in real doubt, at once."""
    if (name := update.projected) and (reason := _why_retract(update, name)):
        news = f"the model retracts its projection of {name}, as {reason}."
        yield update.tell(AlertKind.RETRACTION, Rank.URGENT, news, name, "" if update.may_project else _HELD)


def calls(update: RaceUpdate) -> Iterator[Alert]:
    standing = update.standing
    for kind, call in _changed_calls(standing.race, update.past, update.now):
        is_close = standing.favourite.lead < _COMFORTABLE and update.projected != call.candidate
        is_top = is_close or kind is AlertKind.CALL_WITHDRAWN or call.by == EDITORS
        news = _call_news(kind, call) + (_model_on(update, call) if kind is AlertKind.CALL else "")
        yield update.tell(kind, Rank.URGENT if is_top else Rank.NEWS, news, call.candidate, call.by)


def calls_alone(race: Race, past: Sequence[Alert], now: datetime) -> list[Alert]:
    """Tells of editors' calls in a race that has no other alerts, as it is uncontested or its figures are withheld."""
    return [
        Alert(now, kind, race.id, call.candidate, f"{race.name}: {_call_news(kind, call)}", Rank.URGENT, call.by)
        for kind, call in _changed_calls(race, past, now)
        if call.by == EDITORS
    ]


def _changed_calls(race: Race, past: Sequence[Alert], now: datetime) -> Iterator[tuple[AlertKind, Call]]:
    """The calls made or withdrawn since the last alert. A wire's may not flicker, and a county's slice tells none."""
    latest = {(alert.candidate, alert.mark): alert for alert in past if alert.kind in _CALLS}
    made = {(call.candidate, call.by): call for call in race.calls if call.by == EDITORS or not race.slice_of}
    for key, last in latest.items():
        if last.kind is AlertKind.CALL and key not in made:
            yield AlertKind.CALL_WITHDRAWN, Call(*key)
    for key, call in made.items():
        told = latest.get(key)
        if not told or (told.kind is AlertKind.CALL_WITHDRAWN and (call.by == EDITORS or now - told.time >= PAUSE)):
            yield AlertKind.CALL, call


def lapsed_projection(standing: Standing, past: Sequence[Alert]) -> Alert | None:
    """A projection that was announced and not retracted, though the model's rule is not met just now."""
    last = next((alert for alert in reversed(past) if alert.kind in _PROJECTIONS), None)
    return last if last and last.kind is AlertKind.PROJECTION and not standing.favourite.projected else None


def _call_news(kind: AlertKind, call: Call) -> str:
    if kind is AlertKind.CALL_WITHDRAWN:
        return f"{call.by} {'withdraws' if call.by == EDITORS else 'no longer lists'} its call for {call.candidate}."
    if call.advances:
        return f"{call.by} says that {call.candidate} advances to the next round."
    return f"{call.by} calls the race for {call.candidate}."


def _model_on(update: RaceUpdate, call: Call) -> str:
    standing = update.standing
    if call.advances or not update.may_project or standing.race.slice_of:
        return ""
    if update.projected == call.candidate:
        return " The model's projection agrees."
    if update.projected:
        return f" The model projects {update.projected}."
    if standing.race.places > 1 or not standing.informed:
        return ""
    chance = chance_in_words(standing.favourite.win_probability)
    return f" The model has made no projection; it favours {standing.favourite.candidate} ({chance} chance)."


def _rough_points(lead: float) -> str:
    return f"{lead:.0f}" if lead >= 2.95 else points(lead)


def _why_retract(update: RaceUpdate, name: str) -> str:
    standing = update.standing
    if not update.may_project:
        return "editors have put the race on hold" if update.projects else "projections are no longer published"
    row = next((row for row in standing.contenders if row.candidate == name), None)
    if row is None:
        return "that name is no longer in the count"
    if row.projected:
        return ""
    if not standing.counted:
        return "the counted votes have been withdrawn"
    if row.win_probability < TAKE_BACK_BELOW:
        return f"the chance of finishing first is now {chance_in_words(row.win_probability)}"
    misleading = {fault.value for fault in Fault if fault.misleads}
    if update.is_in_doubt or sum(flag.votes for flag in update.flags if flag.reason in misleading) > standing.gap:
        return RESTS_ON_DOUBT
    return (
        "the likely margin is now within the recount limit"
        if row.lead < standing.race.recount_limit * _WELL_WITHIN
        else ""
    )
