"""Alerts of a certified outcome. Each is taken back once the count is not certified, or decides something else."""

import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple, Self

import msgspec

from forecaster.desk.alerts.race_update import RaceUpdate, about, stands
from forecaster.desk.standing import Standing
from forecaster.desk.wording import assumes_a_majority, outcome_words, with_proviso
from forecaster.election.alert import TAKEN_BACK, Alert, AlertKind, Rank
from forecaster.election.race import Race, Stake, is_pool
from forecaster.phrases import phrase
from forecaster.text import json_text

_KIND = AlertKind.CERTIFIED


class Verdict(NamedTuple):
    """What a certified alert says. Names are sorted."""

    winners: list[str]  # those elected or going on, a measure's answer, or the largest list
    tied: list[str]
    has_next_round: bool
    is_open: bool  # later choices decide some of it

    @classmethod
    def of(cls, standing: Standing) -> Self:
        outcome = standing.outcome
        winners, tied = outcome.elected or outcome.advances, outcome.tied
        if standing.race.stake is Stake.LISTS:
            winners, tied = (outcome.first, ()) if len(outcome.first) == 1 else ((), outcome.first)
        return cls(sorted(winners), sorted(tied), bool(outcome.advances or outcome.is_runoff), outcome.is_open)

    def bears_out(self, earlier: Self) -> bool:
        """Later choices that fill the places left open contradict nothing."""
        return self == earlier or (earlier.is_open and set(earlier.winners) <= set(self.winners))


def reversal(update: RaceUpdate) -> Iterator[Alert]:
    standing, last = update.standing, update.last(_KIND)
    if not (last and stands(last)):
        return
    reason = _why_untold(standing)
    if not reason and last.mark != (mark := _mark(standing)):
        if (told := _as_told(standing, last)) == (verdict := Verdict.of(standing)):
            yield update.note(_KIND, "", mark)  # with the present names and votes
        elif not verdict.bears_out(told):
            reason = phrase("the outcome has changed")
    if reason:
        yield _taken_back(standing.race, reason, update.now)


def reversal_unseen(race: Race, reason: str, past: Sequence[Alert], now: datetime) -> Iterator[Alert]:
    """The same in a race of which readers now see no figures."""
    if stands(next((alert for alert in reversed(past) if alert.kind is _KIND), None)):
        yield _taken_back(race, reason, now)


def certified(update: RaceUpdate) -> Iterator[Alert]:
    """Tells of a certified outcome, unless readers have been told all of it already."""
    standing = update.standing
    if not standing.forecast.is_certified or standing.all_advance:
        return
    past = update.told(_KIND)
    follows_reversal = bool(past) and not stands(past[-1])
    if (update.projected and not follows_reversal) or _why_untold(standing):
        return
    mark = _mark(standing)
    if past and past[-1].mark == mark:
        return
    # A mistake that is mended is told at once, but a status that comes and goes must wait.
    if follows_reversal and sum(each.mark == mark for each in past) > 1 and update.too_soon_after(past[-1]):
        return
    words = outcome_words(standing.race, standing.outcome)
    if yes := standing.measure:
        passes = yes.candidate in standing.outcome.elected
        words = phrase("the measure passes") if passes else phrase("the measure fails")
    news = with_proviso(phrase("the count is certified: {outcome}", outcome=words), assumes_a_majority(standing))
    yield update.tell(_KIND, Rank.URGENT if follows_reversal else Rank.NEWS, news, mark=mark)


def _why_untold(standing: Standing) -> str:
    """Why no certified outcome can be told; empty if one can."""
    if not (standing.forecast.is_certified and standing.counted):
        return phrase("the count is no longer marked as certified")
    if standing.race.slice_of:
        return phrase("these votes are only part of the race")
    if standing.race.ambiguity:
        return phrase("the count is now in doubt")
    outcome = standing.outcome
    if standing.waits_for_write_ins or any(map(is_pool, (*outcome.elected, *outcome.advances, *outcome.tied))):
        return phrase("write-in votes could decide the race")
    return ""


def _taken_back(race: Race, reason: str, now: datetime) -> Alert:
    news = phrase("the certified result that was reported is withdrawn, as {reason}.", reason=reason)
    return Alert(now, _KIND, race.id, "", about(race.name, news), Rank.URGENT, TAKEN_BACK)


def _mark(standing: Standing) -> str:
    """The verdict, with the votes of those whom it names."""
    verdict = Verdict.of(standing)
    votes = {name: standing.row(name).votes for name in (*verdict.winners, *verdict.tied)}
    return json_text({"verdict": verdict, "votes": votes})


def _as_told(standing: Standing, alert: Alert) -> Verdict:
    """What an alert said, under the candidates' present names. One whose spelling is forgotten is known by votes."""
    if isinstance(mark := msgspec.json.decode(alert.mark), list):
        return _from_words(standing, alert.text.rpartition("the count is certified: ")[2], mark)
    told, spellings = Verdict(*mark["verdict"]), _spellings(standing)
    by_votes = {row.votes: row.candidate for row in standing.contenders}
    now = {name: spellings.get(name) or by_votes.get(votes, name) for name, votes in mark["votes"].items()}
    winners, tied = (sorted(now[name] for name in names) for names in (told.winners, told.tied))
    return told._replace(winners=winners, tied=tied)


def _from_words(standing: Standing, words: str, votes: list[int]) -> Verdict:
    """Earlier releases marked an alert only with its winners' `votes`, so their names must be read from its words."""
    if answers := standing.race.answers:
        return Verdict([answers["the measure fails" in words]], [], False, False)
    won, *tie = re.split(r"(?:^|; )tie (?:for|between) ", words, maxsplit=1)
    winners, present = _named(standing, won), Verdict.of(standing)
    if len(winners) < len(votes) and votes == sorted(standing.row(name).votes for name in present.winners):
        winners = present.winners
    has_next_round = bool(re.search(r"a runoff| advances?\.?;", won + ";"))
    return Verdict(winners, _named(standing, "".join(tie)), has_next_round, "later choices decide" in words)


def _spellings(standing: Standing) -> dict[str, str]:
    """The present name for each spelling."""
    earlier = {each.text: each.name for each in standing.race.spellings}
    return earlier | {row.candidate: row.candidate for row in standing.forecast.candidates}


def _named(standing: Standing, words: str) -> list[str]:
    """Who is named, in any spelling. The longest goes first, as one name may hold another."""
    spellings, named = _spellings(standing), set()
    for text in sorted(spellings, key=len, reverse=True):
        words, times = re.subn(rf"(?<!\w){re.escape(text)}(?!\w)", "", words)
        if times:
            named.add(spellings[text])
    return sorted(named)
