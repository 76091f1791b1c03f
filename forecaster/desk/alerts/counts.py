"""Alerts of what has been counted: first votes, a change of lead, a big batch, a correction and a count in doubt."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from itertools import takewhile

from forecaster.desk.alerts.race_update import FAVOURED, LEAST_COUNTED, OLD_COPY_STANDS, Batch, RaceUpdate, stands
from forecaster.desk.figures import batch_source, listed, mode_words, places, roughly, votes
from forecaster.desk.wording import expectation
from forecaster.election.alert import TAKEN_BACK, Alert, AlertKind, Rank
from forecaster.election.forecast import Flag
from forecaster.phrases import Joined, Numeral, joined, message, phrase, sentence
from forecaster.screening.limits import ROUNDING
from forecaster.screening.rules import Fault

_CLEAR_GAP = 0.0025  # of the counted or the uncounted votes, whichever are fewer
_MOST_DOUBLINGS = 3
_FOREGONE = 0.95  # a chance at which the count's ups and downs are no news
_EARLY, _MIDWAY, _LATE = 0.25, 0.5, 0.85  # parts counted
_UNTOLD, _NEW_LEADER = "untold", "new leader"  # marks of a lead change, and of a correction that makes one

_BIG = 0.15  # of the likely final vote
_BIG_LATE = (0.25, 0.002)  # or this much of the votes that were left, and of the final vote
_BATCH_PAUSE = timedelta(minutes=30)
_AS_EXPECTED, _SURPRISE = 1.0, 5.0  # points of share

_LARGE_CORRECTION = 0.02  # of the counted votes: told even in a race that it cannot change
_TELLING_CORRECTION = 0.2  # of the lead
_FLAG_PAUSE = timedelta(minutes=30)
_NAMED = 3


def first_votes(update: RaceUpdate) -> Iterator[Alert]:
    standing = update.standing
    if standing.counted and not update.last(AlertKind.FIRST_VOTES):
        leader = standing.leader.candidate if standing.gap else ""
        news = update.with_progress(phrase("the first votes are in, and {lead}", lead=update.lead))
        yield update.tell(AlertKind.FIRST_VOTES, Rank.ROUTINE, _with_outlook(news, update, only_if_other=True), leader)


def lead_change(update: RaceUpdate) -> Iterator[Alert]:
    """Tells of a new counted leader. An early one in a race not in doubt is only noted, unless it undoes one told."""
    standing, kinds = update.standing, (AlertKind.FIRST_VOTES, AlertKind.LEAD_CHANGE)
    known = [alert for alert in update.past if alert.kind in kinds or alert.mark == _NEW_LEADER]
    known = [alert if stands(alert) else replace(alert, candidate="", text="") for alert in known]
    leader, told = standing.leader.candidate, [alert for alert in known[1:] if alert.text]
    if not standing.gap or leader == known[-1].candidate or not _lead_is_clear(update, told):
        return
    is_foregone = not standing.race.slice_of and (update.projected or standing.outlook[1] >= _FOREGONE)
    as_readers_know = next(alert.candidate for alert in reversed(known) if alert.mark != _UNTOLD)
    keeps_a_place = any(row.candidate == known[-1].candidate for row in standing.by_votes[: standing.place - 1])
    keeps_a_place |= standing.place > 1 and any(
        row.candidate == as_readers_know for row in standing.by_votes[: standing.place]
    )
    if (
        leader == as_readers_know
        or keeps_a_place
        or (is_foregone and standing.part_counted < _MIDWAY and stands(known[-1]) and known[-1] not in told)
    ):
        yield update.note(AlertKind.LEAD_CHANGE, leader, _UNTOLD)
        return
    has_led = any(alert.candidate == leader and alert.text for alert in known)
    taken = phrase(
        message("{name} retakes the counted lead") if has_led else message("{name} takes the counted lead"), name=leader
    )
    news: str = phrase("{clause}, by {margin}", clause=_with_cause(taken, update.batch), margin=update.margin)
    if standing.place > 1 or (standing.measure and standing.race.share_to_clear != 50):
        news = update.lead_words(is_new=True)
    if standing.part_counted < _EARLY or leader in update.projected:
        rank = Rank.ROUTINE
    else:
        rank = Rank.URGENT if standing.part_counted >= _LATE and not standing.race.slice_of else Rank.NEWS
    yield update.tell(AlertKind.LEAD_CHANGE, rank, _with_outlook(update.with_progress(news), update), leader)


def unsettled_lead(update: RaceUpdate) -> Iterator[Alert]:
    """Takes back a lead that was told and is lost, while the new one is too small or too recent to tell.

    Its words stay true however often the lead changes before the next alert.
    """
    told = (each for each in reversed(update.past) if each.text)
    last = next((each for each in told if each.kind is AlertKind.LEAD_CHANGE or each.mark == _NEW_LEADER), None)
    holders = [row.candidate for row in update.standing.by_votes[: update.standing.place - 1]]
    if last and stands(last) and last.candidate not in (update.standing.ahead, *holders) and update.standing.counted:
        news = phrase(
            "the counted lead has changed again, with {progress}, and may go on changing.", progress=update.progress
        )
        yield update.tell(AlertKind.LEAD_CHANGE, min(last.rank, Rank.NEWS), news, last.candidate, TAKEN_BACK)


def big_batch(update: RaceUpdate) -> Iterator[Alert]:
    standing = update.standing
    if update.projected or not (batch := update.batch) or not _is_big(update, batch):
        return
    told = update.told(AlertKind.BIG_BATCH)
    if told and update.too_soon_after(told[-1], _BATCH_PAUSE * len(told)):
        return
    name = max(standing.contenders, key=lambda row: batch.votes[row.candidate]).candidate
    got, due = 100 * batch.votes[name] / batch.size, 100 * batch.expected[name] / batch.size
    is_late, is_surprise = standing.part_counted >= _LATE, abs(got - due) >= _SURPRISE
    if not (is_late or is_surprise):
        return
    said = message("a batch of {votes} went {share} to {name}, against an expected {expected}.")
    said = (
        message("a batch of {votes} went {share} to {name}, about as expected.")
        if abs(got - due) < _AS_EXPECTED
        else said
    )
    fields = {"share": Numeral(f"{got:.0f}%"), "expected": Numeral(f"{due:.0f}%"), "name": name}
    news = joined(" ", phrase(said, votes=_with_source(votes(batch.size), batch), **fields), update.lead_sentence)
    yield update.tell(AlertKind.BIG_BATCH, Rank.NEWS if is_late and is_surprise else Rank.ROUTINE, news, name)


def correction(update: RaceUpdate) -> Iterator[Alert]:
    """Tells of a correction that shows in the race's totals, and is large or bears on the lead."""
    standing = update.standing
    if not standing.forecast.count.corrections or not (batch := update.batch):
        return
    if update.too_soon_after(update.last(AlertKind.CORRECTION)):
        return
    losers = sorted((row.candidate for row in standing.contenders), key=lambda name: batch.votes[name])
    fallen = (name for name in losers if batch.votes[name] < 0)
    losses = [phrase("{votes} from {name}", votes=votes(-batch.votes[name]), name=name) for name in fallen]
    most, before = -batch.votes[losers[0]], standing.counted - batch.size
    is_real = batch.size <= 0 or most > ROUNDING * standing.counted
    if not losses or not is_real or before < LEAST_COUNTED * (before + batch.remaining_before):
        return
    first, second = standing.counted_pair
    swing = batch.votes[first.candidate] - batch.votes[second.candidate]
    reverses = swing > standing.gap > 0 and (not standing.measure or standing.race.share_to_clear == 50)
    telling = reverses or (abs(swing) >= _TELLING_CORRECTION * standing.gap and not update.projected)
    if telling or most >= _LARGE_CORRECTION * before:
        lead = update.lead_sentence
        if reverses and standing.place == 1:
            lead = update.with_progress(
                phrase("That puts {name} ahead by {margin}", name=first.candidate, margin=update.margin)
            )
        news = joined(" ", phrase("a correction to the count took {losses}.", losses=listed(losses[:_NAMED])), lead)
        rank = Rank.NEWS if telling else Rank.ROUTINE
        about = (first.candidate, _NEW_LEADER) if reverses else (losers[0], "")
        yield update.tell(AlertKind.CORRECTION, rank, _with_outlook(news, update, only_if_other=True), *about)


def flagged_count(update: RaceUpdate) -> Iterator[Alert]:
    """Tells of counts in doubt. Each unit's fault is told once while any stands, and several go in one alert."""
    told = list(takewhile(stands, reversed(update.told(AlertKind.FLAGGED_COUNT)))) if update.flags else []
    if not update.flags or (told and update.too_soon_after(told[0], _FLAG_PAUSE)):
        return
    known = {key for alert in told for key in alert.mark.split("\n")}
    new = [flag for flag in update.flags if _key(flag) not in known and _is_worth_telling(update, flag)]
    if not new:
        return
    first = new[0]
    alike = [flag for flag in new if flag.reason == first.reason]
    named = [joined(", ", flag.unit, mode_words(flag.mode)) for flag in alike]
    where = places(len(named)) if len(named) > _NAMED else Joined("; ", named)
    if first.held:
        said = (
            message("a doubtful count from {places} is being left out.")
            if where
            else message("a doubtful count is being left out.")
        )
    elif where:
        said = message("a doubtful count from {places} is included, but no projection will rest on it.")
    else:
        said = message("a doubtful count is included, but no projection will rest on it.")
    news = joined(" ", phrase(said, places=where), first.reason)
    is_everyday = first.reason in (Fault.OLD_COPY.value, Fault.REVERSAL.value)
    rank = Rank.ROUTINE if update.projected or is_everyday else Rank.NEWS
    yield update.tell(AlertKind.FLAGGED_COUNT, rank, news, mark="\n".join(map(_key, alike)))


def settled_count(update: RaceUpdate) -> Iterator[Alert]:
    """Says when no count that was told of is in doubt any more."""
    if (
        stands(last := update.last(AlertKind.FLAGGED_COUNT))
        and last
        and not (update.flags or update.too_soon_after(last))
    ):
        news = joined(" ", phrase("no count is in doubt any more."), update.lead_sentence)
        yield update.tell(AlertKind.FLAGGED_COUNT, last.rank, news, mark=TAKEN_BACK)


def _key(flag: Flag) -> str:
    return repr((flag.unit, flag.mode, flag.reason))


def _is_worth_telling(update: RaceUpdate, flag: Flag) -> bool:
    under_way = update.standing.part_counted >= LEAST_COUNTED
    match flag.reason:
        case Fault.REHEARSAL.value | Fault.REJECTED.value | Fault.EARLY.value:  # for the desk page alone
            return False
        case Fault.FALL.value | Fault.ONE_SIDED.value | Fault.HALF_FILLED.value | Fault.OUTSIZED.value:
            return under_way and update.is_in_doubt
        case Fault.OLD_COPY.value:
            return under_way and update.now - flag.since >= OLD_COPY_STANDS and not update.projected
        case Fault.REVERSAL.value:
            told = update.last(AlertKind.CORRECTION)
            return under_way and not update.projected and not (told and told.time >= flag.since)
    return True


def _lead_is_clear(update: RaceUpdate, changes: list[Alert]) -> bool:
    """The gap that makes news doubles with each change already told, and shrinks to one vote as the count ends."""
    standing = update.standing
    least_counted = LEAST_COUNTED if len(changes) < 2 else _EARLY
    # A change straight back is told at once, or the last word would be false.
    if standing.part_counted < least_counted or (changes[1:] and update.too_soon_after(changes[-2])):
        return False
    at_stake = min(standing.counted, standing.forecast.remaining)
    return standing.gap > at_stake * _CLEAR_GAP * (1 << min(len(changes), _MOST_DOUBLINGS))


def _is_big(update: RaceUpdate, batch: Batch) -> bool:
    """Whether a batch is big, in a race that was open and was already being counted."""
    standing = update.standing
    whole = standing.counted + standing.forecast.remaining
    if batch.size >= standing.counted or min(batch.votes.values()) < 0:
        return False
    if max(batch.chance_before.values()) >= _FOREGONE and standing.outlook[1] >= _FOREGONE:
        return False
    of_rest, of_whole = _BIG_LATE
    return batch.size >= min(_BIG * whole, max(of_rest * batch.remaining_before, of_whole * whole))


def _with_cause(clause: str, batch: Batch | None) -> str:
    if batch and batch.size < 0:
        return phrase("{clause} after a correction", clause=clause)
    if not (batch and batch.size and batch.source):
        return clause
    return _with_source(phrase("{clause} on {number} new votes", clause=clause, number=roughly(batch.size)), batch)


def _with_source(words: str, batch: Batch) -> str:
    return phrase("{name} ({note})", name=words, note=batch_source(batch.source)) if batch.source else words


def _with_outlook(news: str, update: RaceUpdate, only_if_other: bool = False) -> str:
    """Adds a sentence on the forecast, so that a counted lead is never told without a forecast that is against it."""
    standing = update.standing
    favourite, chance = standing.outlook
    same = favourite is standing.leader
    if standing.race.slice_of or standing.forecast.is_certified or (same and (only_if_other or update.projected)):
        return news
    if favourite.candidate in update.projected:
        return joined(" ", news, phrase("The model still projects {name}.", name=favourite.candidate))
    if chance < FAVOURED:
        return news if only_if_other else joined(" ", news, phrase("The forecast has no clear favorite."))
    return joined(" ", news, sentence(phrase("{clause}.", clause=expectation(standing, says_also=same))))
