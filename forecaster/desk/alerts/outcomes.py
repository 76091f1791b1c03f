"""Alerts of how a race will end besides who is first. Each is taken back, as openly, if it stops being true."""

from collections.abc import Iterator

from forecaster.desk.alerts.race_update import RESTS_ON_DOUBT, TAKE_BACK_BELOW, TAKEN_BACK, RaceUpdate, stands
from forecaster.desk.figures import chance_in_words, roughly, rounded, share
from forecaster.desk.projection import SURE_ENOUGH, is_safe
from forecaster.election.alert import Alert, AlertKind, Rank
from forecaster.election.race import Rule
from forecaster.text import count_of

_RECOUNT_LIKELY, _RECOUNT_UNLIKELY = 0.8, 0.1
_CLOSE = 5  # points: a projected race that is wider than this needs no second word
_NEAR_THRESHOLD = 2  # a list's fate is news while its share is within this factor of the threshold
_CLEARS, _MISSES = "clears", "misses"


def recount_range(update: RaceUpdate) -> Iterator[Alert]:
    standing, kind = update.standing, AlertKind.RECOUNT_RANGE
    chance, last = standing.forecast.recount_probability, update.last(kind)
    has_turned = chance <= _RECOUNT_UNLIKELY if stands(last) else chance >= (SURE_ENOUGH if last else _RECOUNT_LIKELY)
    if has_turned and not update.too_soon_after(last) and update.may_announce and standing.part_counted >= 0.5:
        news = (
            f"the margin is {'now unlikely' if stands(last) else 'likely'} to end within the recount range of "
            f"{standing.race.recount_limit:g} points ({chance_in_words(chance)} chance). "
            f"With {update.progress}, {update.lead}."
        )
        yield update.tell(kind, Rank.NEWS, news, mark=TAKEN_BACK if stands(last) else "")


def out_of_reach(update: RaceUpdate) -> Iterator[Alert]:
    """Tells when a lead is larger than the top of the range of votes left, where first place is the prize."""
    standing, kind = update.standing, AlertKind.OUT_OF_REACH
    forecast, leader, last = standing.forecast, standing.leader, update.last(kind)
    if last and stands(last):
        if leader.candidate != last.candidate or standing.gap < forecast.remaining_lo90:
            news = (
                f"{last.candidate}'s lead is no longer out of reach: {update.lead}, "
                f"with about {roughly(forecast.remaining)} left to count."
            )
            rank = Rank.ROUTINE if update.projected == leader.candidate else Rank.URGENT
            yield update.tell(kind, rank, news, last.candidate, TAKEN_BACK)
        elif update.is_in_doubt:
            news = f"{last.candidate}'s lead can no longer be called out of reach, as {RESTS_ON_DOUBT}."
            yield update.tell(kind, Rank.URGENT, news, last.candidate, TAKEN_BACK)
        return
    if standing.gap <= forecast.remaining_hi90:
        return
    first_is_prize = standing.race.rule in (Rule.UNKNOWN, Rule.PLURALITY) and standing.race.places == 1
    most = max(forecast.remaining_hi90, rounded(forecast.remaining_hi90))
    is_sure = standing.gap > most * (2 if last else 1) and leader.win_probability >= SURE_ENOUGH
    is_sure &= is_safe(forecast, standing.counted_lead, leader.lead_lo90)
    is_stale = update.projected and standing.counted_lead >= _CLOSE
    if is_sure and first_is_prize and update.may_announce and not is_stale and not update.too_soon_after(last):
        left = f"at most about {roughly(most)} votes" if most else "no votes"
        news = (
            f"{leader.candidate}'s lead of {count_of(standing.gap, 'vote')} looks out of reach, "
            f"with {left} thought to be left to count."
        )
        yield update.tell(kind, Rank.ROUTINE if update.projected else Rank.NEWS, news, leader.candidate)


def threshold(update: RaceUpdate) -> Iterator[Alert]:
    """Tells of a majority, a runoff, a measure's fate, or a list's."""
    kind = AlertKind.THRESHOLD
    for name, chance, clears, misses, is_news in _questions(update):
        last = update.last(kind, of=name)
        if last and stands(last):
            said, holds = (clears, chance) if last.mark == _CLEARS else (misses, 1 - chance)
            if holds < TAKE_BACK_BELOW or not update.may_project or update.is_in_doubt:
                why = f"the chance is now {chance_in_words(holds)}" if holds < TAKE_BACK_BELOW else RESTS_ON_DOUBT
                why = why if update.may_project else "editors are holding it"
                news = f"the model no longer projects that {said}; {why}."
                yield update.tell(kind, Rank.URGENT, news, name, TAKEN_BACK)
        elif (
            is_news
            and update.standing.is_clear_of_threshold(name)
            and update.may_announce
            and max(chance, 1 - chance) >= SURE_ENOUGH
            and not update.too_soon_after(last)
        ):
            said, mark = (clears, _CLEARS) if chance > 0.5 else (misses, _MISSES)
            rows = [row for row in update.standing.contenders if row.candidate == name] or [update.standing.favourite]
            news = (
                f"the model projects that {said}. "
                f"{rows[0].candidate} should end on about {share(rows[0].share)}, with {update.progress}."
            )
            yield update.tell(
                kind, Rank.URGENT if len(update.standing.contenders) < 3 or not name else Rank.NEWS, news, name, mark
            )


def _questions(update: RaceUpdate) -> Iterator[tuple[str, float, str, str, bool]]:
    """Each question that a threshold asks: whom it is about, its chance, words for yes and no, and if it is news."""
    standing = update.standing
    race, bar = standing.race, standing.race.share_to_clear
    if bar is None or standing.favourite.threshold_probability is None:
        return
    if yes := standing.measure:
        passes, fails = f"the measure will pass, with over {bar:g}%", f"the measure will fail, short of {bar:g}%"
        yield yes.candidate, yes.threshold_probability or 0, passes, fails, True
    elif race.rule in (Rule.MAJORITY, Rule.RANKED_CHOICE):
        sequel = "a runoff" if race.rule is Rule.MAJORITY else "a count of later choices"
        last, first = update.last(AlertKind.THRESHOLD), standing.favourite
        for row in standing.contenders:
            clears = f"{row.candidate} will take over {bar:g}%, and so avoid {sequel}"
            if (chance := row.threshold_probability or 0) > 0.5 or (last and last.candidate == row.candidate):
                yield row.candidate, chance, clears, "", row is first and chance > 0.5
        yield (
            "",
            1 - standing.anyone_clears,
            f"nobody will take over {bar:g}%, which means {sequel}",
            "",
            standing.anyone_clears < 0.5,
        )
    else:
        for row in standing.contenders:
            clears, misses = (f"{row.candidate} will {verb} the {bar:g}% threshold" for verb in ("clear", "miss"))
            is_near = bar / _NEAR_THRESHOLD <= row.share <= bar * _NEAR_THRESHOLD
            yield row.candidate, row.threshold_probability or 0, clears, misses, is_near
