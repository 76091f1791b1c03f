"""Which races' alerts are told to every reader, and the digest that gathers the rest."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Self

from forecaster.desk.alerts.race_update import RaceUpdate
from forecaster.desk.featured import featured_races, likely_votes
from forecaster.desk.figures import listed
from forecaster.election.alert import OUTCOMES, Alert, AlertKind, Rank
from forecaster.election.decision import EDITORS
from forecaster.election.forecast import RaceForecast
from forecaster.text import count_of

_FEW = 10  # contested races, all of whose alerts a reader can follow
_CLOSE = 5  # points
_SMALL = 0.02  # of the largest race's votes: a smaller one is close too often for that to be news
_FIRST_WAIT, _DIGESTS_A_DOUBLING, _LONGEST_WAIT = timedelta(minutes=30), 3, timedelta(hours=12)
_NAMED = 3
_WORDS = {
    AlertKind.PROJECTION: "the model has made projections in {}",
    AlertKind.THRESHOLD: "it has projected a runoff or a list's threshold in {}",
    AlertKind.CALL: "a wire has called {}",
    AlertKind.CERTIFIED: "the count is certified in {}",
}


@dataclass(frozen=True, slots=True)
class Prominence:
    featured: frozenset[str]
    least_votes: float  # of a race that is news if it is close

    @classmethod
    def of(cls, contested: Sequence[RaceForecast]) -> Self:
        featured = featured_races(contested) if len(contested) > _FEW else (each.race.id for each in contested)
        return cls(frozenset(featured), _SMALL * max(map(likely_votes, contested), default=0))

    def is_quiet(self, alert: Alert, update: RaceUpdate) -> bool:
        """What overturns an alert that was told is always told, and so is any retraction of an outcome."""
        standing = update.standing
        told = {each.kind for each in update.past if each.text and not each.is_quiet and each.time < alert.time}
        if alert.undoes:
            return alert.undoes not in (*OUTCOMES, *told)
        if standing.race.id in self.featured or alert.kind is AlertKind.WATCH or alert.call.by == EDITORS:
            return False
        if alert.kind in told - {AlertKind.BIG_BATCH, AlertKind.FLAGGED_COUNT} or (told and alert.kind in OUTCOMES):
            return False
        is_close = abs(standing.margin.lead) < _CLOSE and not standing.race.slice_of
        return not (is_close and alert.rank > Rank.ROUTINE and likely_votes(standing.forecast) >= self.least_votes)


def digest(
    quiet: Iterable[Alert], earlier: Sequence[Alert], races: Mapping[str, RaceForecast], now: datetime
) -> Alert | None:
    """Sums up the outcomes that were not told since the last digest. They come less often as a count goes on."""
    new = [each for each in quiet if each.subject in races and not (earlier and each.time <= earlier[-1].time)]
    wait = min(_FIRST_WAIT * (1 << len(earlier) // _DIGESTS_A_DOUBLING), _LONGEST_WAIT)
    if not new or now < (earlier[-1].time + wait if earlier else min(each.time for each in new) + _FIRST_WAIT / 3):
        return None
    subjects = {kind: {each.subject for each in new if each.kind is kind} for kind in _WORDS}
    clauses = [_WORDS[kind].format(count_of(len(own), "more race")) for kind, own in subjects.items() if own]
    largest = sorted({each.subject for each in new}, key=lambda race: (-likely_votes(races[race]), race))
    names = "; ".join(races[race].race.name for race in largest[:_NAMED])
    news = listed(clauses).replace("it has", "the model has", int(not subjects[AlertKind.PROJECTION]))
    text = f"Elsewhere on the ballot, {news}{', among them' if largest[_NAMED:] else ':'} {names}."
    return Alert(now, AlertKind.DIGEST, "", "", text, Rank.NEWS)
