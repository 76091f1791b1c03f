"""The user's own alerts. Each rule fires once a race."""

from collections.abc import Iterator

from forecaster.desk.alerts.race_update import RaceUpdate
from forecaster.desk.figures import chance_in_words, roughly, share, signed_points
from forecaster.desk.standing import Standing
from forecaster.desk.wording import claim_words
from forecaster.election.alert import Alert, AlertKind, Rank
from forecaster.election.forecast import CandidateForecast
from forecaster.election.outcome import Claim, Fate
from forecaster.election.race import Rule, Stake
from forecaster.election.site_options import Watch
from forecaster.phrases import Numeral, message, phrase


def watch_alerts(update: RaceUpdate) -> Iterator[Alert]:
    standing = update.standing
    for watch, name in update.watches:
        if not standing.counted or 100 * standing.part_counted < watch.after:
            continue
        if any(alert.mark == watch.key for alert in update.told(AlertKind.WATCH)):
            continue
        usual = standing.by_votes[0] if watch.figure == "counted_lead" else standing.contenders[0]
        if watch.figure == "chance" and standing.measure:  # the answer with more votes may not be the one to prevail
            usual = standing.outlook[0]
        row = next((row for row in standing.contenders if row.candidate == name), usual)
        if watch.figure == "chance" and standing.race.slice_of:
            continue
        value, words, unit = _reading(update, watch, row)
        if value > watch.bar if watch.above else value < watch.bar:
            bar: str = Numeral(f"{watch.bar:,.10g}{'%' * (unit == '%')}".replace("-", "−"))
            bar = phrase("{points} points", points=bar) if unit == "points" else bar
            said = (
                message("{clause}, above the mark of {mark}")
                if watch.above
                else message("{clause}, below the mark of {mark}")
            )
            news: str = phrase(said, clause=words, mark=bar)
            news = phrase("{clause}.", clause=news) if watch.figure == "counted" else update.with_progress(news)
            yield update.tell(AlertKind.WATCH, Rank.NEWS, news, row.candidate, watch.key)


def _chance(standing: Standing, row: CandidateForecast) -> tuple[float, str]:
    """The chance of what the rule decides, and the words for it. Where nothing tells that, it is of finishing first."""
    race, name, chance = standing.race, row.candidate, row.outcome_probability
    is_of_first = race.stake is Stake.LISTS or (race.stake is Stake.FIRST and race.threshold is None)
    if chance is None or is_of_first:
        said = message("{name}'s chance of finishing first is {chance}")
        return row.win_probability, phrase(said, name=name, chance=chance_in_words(row.win_probability))
    if race.stake is Stake.MAJORITY:
        claim: str = phrase("{name} will win outright or go to the runoff", name=name)
    elif race.answers:
        claim = claim_words(race, Claim(Fate.PASSES if row is standing.measure else Fate.FAILS, name))
    else:
        claim = claim_words(race, Claim(Fate.ADVANCES if race.rule is Rule.TOP_TWO else Fate.ELECTED, name))
    return chance, phrase("the chance that {claim} is {chance}", claim=claim, chance=chance_in_words(chance))


def _reading(update: RaceUpdate, watch: Watch, row: CandidateForecast) -> tuple[float, str, str]:
    """The figure, the words for it, and its unit."""
    standing, name = update.standing, row.candidate
    match watch.figure:
        case "chance":
            probability, words = _chance(standing, row)
            return 100 * probability, words, "%"
        case "lead":
            return (
                row.lead,
                phrase("{name}'s likely final lead is {points} points", name=name, points=signed_points(row.lead)),
                "points",
            )
        case "share":
            own = standing.likely(row).share
            return own, phrase("{name}'s likely final share is {share}", name=name, share=share(own)), "%"
        case "counted_lead":
            best_other = max(other.votes for other in standing.contenders if other is not row)
            lead = 100 * (row.votes - best_other) / standing.counted
            return (
                lead,
                phrase("{name}'s counted lead is {points} points", name=name, points=signed_points(lead)),
                "points",
            )
        case "counted":
            words = phrase("{clause}, with {progress}", clause=update.lead, progress=update.progress)
            return 100 * standing.part_counted, words, "%"
        case "votes_left":
            left = standing.forecast.remaining
            return left, phrase("about {number} votes are left", number=roughly(left)), ""
