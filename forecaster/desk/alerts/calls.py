"""Alerts of editors' and wires' calls, with what the model makes of each."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from forecaster.desk.alerts.projections import COMFORTABLE
from forecaster.desk.alerts.race_update import PAUSE, RaceUpdate, about, standing_projections
from forecaster.desk.figures import chance_in_words, listed
from forecaster.desk.standing import is_of_outcome
from forecaster.desk.wording import Goal, claim_words, expectation, place_goal, will
from forecaster.election.alert import ADVANCES, Alert, AlertKind, Rank
from forecaster.election.decision import EDITORS
from forecaster.election.outcome import Fate
from forecaster.election.race import Call, Race, Rule, Stake
from forecaster.phrases import joined, message, phrase, sentence

_CALLS = (AlertKind.CALL, AlertKind.CALL_WITHDRAWN)


def calls(update: RaceUpdate) -> Iterator[Alert]:
    standing, race = update.standing, update.standing.race
    for kind, call in _changed_calls(race, update.past, update.now):
        is_close = standing.margin.lead < COMFORTABLE and call.candidate not in update.projected
        is_top = is_close or kind is AlertKind.CALL_WITHDRAWN or call.by == EDITORS
        news = joined(" ", _news(race, kind, call), _model_on(update, call) if kind is AlertKind.CALL else "")
        yield update.tell(kind, Rank.URGENT if is_top else Rank.NEWS, news, call.candidate, _mark(race, call))


def calls_alone(race: Race, past: Sequence[Alert], now: datetime) -> list[Alert]:
    """Tells of editors' calls in a race that has no other alerts, as it is uncontested or its figures are withheld."""
    return [
        Alert(
            now,
            kind,
            race.id,
            call.candidate,
            about(race.name, _news(race, kind, call)),
            Rank.URGENT,
            _mark(race, call),
        )
        for kind, call in _changed_calls(race, past, now)
        if call.by == EDITORS
    ]


def _mark(race: Race, call: Call) -> str:
    return call.by + (ADVANCES if call.advances and race.rule is not Rule.TOP_TWO else "")


def _changed_calls(race: Race, past: Sequence[Alert], now: datetime) -> Iterator[tuple[AlertKind, Call]]:
    """The calls made or withdrawn since the last alert. A wire's may not flicker, and a county's slice tells none."""
    latest = {(alert.candidate, alert.mark): alert for alert in past if alert.kind in _CALLS}
    made = {(call.candidate, _mark(race, call)): call for call in race.calls if call.by == EDITORS or not race.slice_of}
    for key, last in latest.items():
        if last.kind is AlertKind.CALL and key not in made:
            yield AlertKind.CALL_WITHDRAWN, last.call
    for key, call in made.items():
        told = latest.get(key)
        if not told or (told.kind is AlertKind.CALL_WITHDRAWN and (call.by == EDITORS or now - told.time >= PAUSE)):
            yield AlertKind.CALL, call


def _news(race: Race, kind: AlertKind, call: Call) -> str:
    if kind is AlertKind.CALL_WITHDRAWN and call.by == EDITORS:
        said = message("{caller} withdraws its call for {name}.")
    elif kind is AlertKind.CALL_WITHDRAWN:
        said = message("{caller} no longer lists its call for {name}.")
    elif call.candidate in race.answers[:1]:
        said = message("{caller} says that the measure passes.")
    elif call.candidate in race.answers:
        said = message("{caller} says that the measure fails.")
    elif call.advances:
        said = message("{caller} says that {name} advances to the next round.")
    elif race.seats > 1:
        said = message("{caller} calls a seat for {name}.")
    else:
        said = message("{caller} calls the race for {name}.")
    return phrase(said, caller=call.by, name=call.candidate)


def _model_on(update: RaceUpdate, call: Call) -> str:
    standing, race = update.standing, update.standing.race
    row = next((row for row in standing.contenders if row.candidate == call.candidate), None)
    may_advance = race.rule in (Rule.TOP_TWO, Rule.MAJORITY)
    if (
        not (row and update.may_project)
        or race.slice_of
        or standing.forecast.is_certified
        or call.advances > may_advance
    ):
        return ""
    claims = [alert.claim for alert in standing_projections(update.past) if is_of_outcome(race, alert.claim.fate)]
    if any(name == call.candidate and (fate is Fate.ADVANCES) == call.advances for fate, name in claims):
        return phrase("The model's projection agrees.")
    if update.projected and claims[0].fate is Fate.FIRST:
        return phrase("The model projects {name}.", name=claims[0].candidate)
    if update.projected:
        projects = phrase("the model projects that {claim}", claim=listed([claim_words(race, each) for each in claims]))
        return sentence(phrase("{clause}.", clause=projects))
    if not standing.informed or race.stake is Stake.LISTS or row.outcome_probability is None:
        return ""
    if race.stake not in (Stake.PLACES, Stake.MAJORITY):
        return phrase("The model has made no projection; {expectation}.", expectation=expectation(standing))
    outright = row.outright_probability or 0
    is_outright = race.stake is Stake.MAJORITY and not call.advances
    chance, aim = (outright, Goal.OUTRIGHT) if is_outright else (row.outcome_probability - outright, place_goal(race))
    claim = will(call.candidate, aim)
    return phrase("The model puts the chance that {claim} at {chance}.", claim=claim, chance=chance_in_words(chance))
