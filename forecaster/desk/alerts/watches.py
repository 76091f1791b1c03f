"""The user's own alerts. Each rule fires once a race."""

from collections.abc import Iterator

from forecaster.desk.alerts.race_update import RaceUpdate
from forecaster.desk.figures import chance_in_words, roughly, share, signed_points
from forecaster.election.alert import Alert, AlertKind, Rank
from forecaster.election.forecast import CandidateForecast
from forecaster.election.site_options import Watch


def watch_alerts(update: RaceUpdate) -> Iterator[Alert]:
    standing = update.standing
    for watch, name in update.watches:
        if not standing.counted or 100 * standing.part_counted < watch.after:
            continue
        if any(alert.mark == watch.key for alert in update.told(AlertKind.WATCH)):
            continue
        usual = standing.by_votes[0] if watch.figure == "counted_lead" else standing.contenders[0]
        row = next((row for row in standing.contenders if row.candidate == name), usual)
        if watch.figure == "chance" and standing.race.slice_of:
            continue
        value, words, unit = _reading(update, watch, row)
        if value > watch.bar if watch.above else value < watch.bar:
            bar = f"{watch.bar:,.10g}{unit}".replace("-", "−")
            progress = "" if watch.figure == "counted" else f", with {update.progress}"
            news = f"{words}, {'above' if watch.above else 'below'} the mark of {bar}{progress}."
            yield update.tell(AlertKind.WATCH, Rank.NEWS, news, row.candidate, watch.key)


def _reading(update: RaceUpdate, watch: Watch, row: CandidateForecast) -> tuple[float, str, str]:
    """The figure, the words for it, and its unit."""
    standing, name = update.standing, row.candidate
    match watch.figure:
        case "chance":
            words = f"{name}'s chance of finishing first is {chance_in_words(row.win_probability)}"
            return 100 * row.win_probability, words, "%"
        case "lead":
            return row.lead, f"{name}'s likely final lead is {signed_points(row.lead)} points", " points"
        case "share":
            return row.share, f"{name}'s likely final share is {share(row.share)}", "%"
        case "counted_lead":
            best_other = max(other.votes for other in standing.contenders if other is not row)
            lead = 100 * (row.votes - best_other) / standing.counted
            return lead, f"{name}'s counted lead is {signed_points(lead)} points", " points"
        case "counted":
            return 100 * standing.part_counted, f"{update.lead}, with {update.progress}", "%"
        case "votes_left":
            return standing.forecast.remaining, f"about {roughly(standing.forecast.remaining)} votes are left", ""
