"""The user's own alerts. Each rule fires once a race."""

from collections.abc import Iterator, Sequence

from forecaster.desk.alerts.story import Story
from forecaster.desk.figures import chance_in_words, roughly, share, signed_points
from forecaster.desk.standing import Standing
from forecaster.election.alert import Alert, AlertKind, Rank
from forecaster.election.forecast import CandidateForecast, NightForecast
from forecaster.election.race import Candidate
from forecaster.election.watch import Watch
from forecaster.matching.names import likeness, party_key
from forecaster.matching.respelling import known_as


def watch_alerts(story: Story, watches: Sequence[Watch]) -> Iterator[Alert]:
    standing = story.standing
    for watch in watches:
        if not standing.counted or 100 * standing.part_counted < watch.after:
            continue
        if any(alert.mark == watch.key for alert in story.told(AlertKind.WATCH)):
            continue
        row = _candidate(standing, watch)
        if row is None or (watch.figure == "chance" and standing.race.slice_of):
            continue
        value, words, unit = _reading(story, watch, row)
        if value > watch.bar if watch.above else value < watch.bar:
            bar = f"{watch.bar:,.10g}{unit}".replace("-", "−")
            progress = "" if watch.figure == "counted" else f", with {story.progress}"
            news = f"{words}, {'above' if watch.above else 'below'} the mark of {bar}{progress}."
            yield story.tell(AlertKind.WATCH, Rank.NEWS, news, row.candidate, watch.key)


def unmatched_watches(watches: Sequence[Watch], forecast: NightForecast) -> Iterator[str]:
    """A sentence for each rule that cannot fire."""
    for number, watch in enumerate(watches, 1):
        races = [race for race in forecast.races.values() if watch.races.holds(race.race)]
        if not any(race.contested and _candidate(race, watch) for race in map(Standing, races)):
            lacking = f"one candidate or party “{watch.candidate}” in its races" if races and watch.candidate else ""
            yield f"[[alerts]] number {number} cannot fire yet: it matches no {lacking or 'contested race'}."


def _candidate(standing: Standing, watch: Watch) -> CandidateForecast | None:
    """None unless just one fits."""
    if not watch.candidate:
        return standing.leader if watch.figure == "counted_lead" else standing.favourite
    party, name = party_key(watch.candidate), known_as(standing.race.spellings, Candidate(watch.candidate))
    named = [row for row in standing.contenders if likeness(row.candidate, name) >= 2]
    fitting = named or [row for row in standing.contenders if party and party_key(row.party) == party]
    return fitting[0] if len(fitting) == 1 else None


def _reading(story: Story, watch: Watch, row: CandidateForecast) -> tuple[float, str, str]:
    """The figure, the words for it, and its unit."""
    standing, name = story.standing, row.candidate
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
            return 100 * standing.part_counted, f"{story.lead}, with {story.progress}", "%"
        case "votes_left":
            return standing.forecast.remaining, f"about {roughly(standing.forecast.remaining)} votes are left", ""
