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
from forecaster.phrases import Joined, joined, phrase, plural

_FEW = 10  # contested races, all of whose alerts a reader can follow
_CLOSE = 5  # points
_SMALL = 0.02  # of the largest race's votes: a smaller one is close too often for that to be news
_FIRST_WAIT, _DIGESTS_A_DOUBLING, _LONGEST_WAIT = timedelta(minutes=30), 3, timedelta(hours=12)
_NAMED = 3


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
        earlier = (each for each in update.past if each.time < alert.time or each.undoes in OUTCOMES)
        told = {each.kind for each in earlier if each.text and not each.is_quiet}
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
    new = [each for each in new if each.kind is not AlertKind.CERTIFIED or races[each.subject].is_certified]
    wait = min(_FIRST_WAIT * (1 << len(earlier) // _DIGESTS_A_DOUBLING), _LONGEST_WAIT)
    if not new or now < (earlier[-1].time + wait if earlier else min(each.time for each in new) + _FIRST_WAIT / 3):
        return None
    counts = {kind: len({each.subject for each in new if each.kind is kind}) for kind in OUTCOMES}
    clauses = [_clause(kind, count) for kind, count in counts.items() if count]
    largest = sorted({each.subject for each in new}, key=lambda race: (-likely_votes(races[race]), race))
    names = Joined("; ", (races[race].race.name for race in largest[:_NAMED]))
    which = phrase("Among them: {races}.", races=names) if largest[_NAMED:] else phrase("{clause}.", clause=names)
    text = joined(" ", phrase("Elsewhere on the ballot, {news}.", news=listed(clauses)), which)
    return Alert(now, AlertKind.DIGEST, "", "", text, Rank.NEWS)


def _clause(kind: AlertKind, count: int) -> str:
    races = plural("{count} more race", "{count} more races", count)
    match kind:
        case AlertKind.PROJECTION:
            return phrase("the model has made projections in {races}", races=races)
        case AlertKind.THRESHOLD:
            return phrase("the model has projected a runoff or a list's threshold in {races}", races=races)
        case AlertKind.CALL:
            return phrase("a wire has called {races}", races=races)
    return phrase("the count is certified in {races}", races=races)
