"""What every alert of a race is decided from, and the turns of phrase that they share."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from propcache import cached_property

from forecaster.desk.figures import chance_in_words, listed, points, votes
from forecaster.desk.standing import Standing, fills_every_place, is_of_outcome
from forecaster.desk.wording import last_place, threshold_words
from forecaster.election.alert import TAKEN_BACK, Alert, AlertKind, Rank
from forecaster.election.forecast import Flag
from forecaster.election.history import RaceHistory
from forecaster.election.site_options import Watch
from forecaster.phrases import joined, message, phrase, sentence
from forecaster.screening.obstacles import WITHDRAWN
from forecaster.screening.rules import Fault

PAUSE = timedelta(minutes=10)  # before a race may reverse its last reversal
LEAST_COUNTED = 0.05  # what happens among fewer votes than this is no news
FAVOURED = 0.65  # the chance that makes a clear favourite
TAKE_BACK_BELOW = 0.9  # under the bar for announcing, so that a race which hovers there is announced once
OLD_COPY_STANDS = timedelta(minutes=10)  # most have gone by then
RESTS_ON_DOUBT = phrase("it would rest on a count that is now in doubt")
NOT_PUBLISHED = phrase("projections are no longer published")
_OF_THE_COUNT = (AlertKind.LEAD_CHANGE, AlertKind.FAVOURITE_CHANGE, AlertKind.BIG_BATCH, AlertKind.FIRST_VOTES)
PROJECTIONS = (AlertKind.PROJECTION, AlertKind.RETRACTION)


class Batch(NamedTuple):
    """What one update changed. The mappings are by candidate."""

    votes: dict[str, int]
    expected: dict[str, float]
    chance_before: dict[str, float]
    remaining_before: float
    source: str

    @property
    def size(self) -> int:
        return sum(self.votes.values())


@dataclass(frozen=True)
class RaceUpdate:
    standing: Standing
    past: Sequence[Alert]  # the race's own, oldest first
    now: datetime
    history: RaceHistory | None = None
    flags: Sequence[Flag] = ()
    projects: bool = True  # readers are told of the model's projections
    watches: Sequence[tuple[Watch, str]] = ()  # the user's own alerts, each with its candidate if it names one

    def told(self, *kinds: AlertKind) -> list[Alert]:
        return [alert for alert in self.past if alert.kind in kinds]

    def last(self, *kinds: AlertKind, of: str | None = None) -> Alert | None:
        """The newest of these kinds, about the candidate `of` if one is given."""
        for alert in reversed(self.past):
            if alert.kind in kinds and of in (None, alert.candidate):
                return alert
        return None

    def too_soon_after(self, alert: Alert | None, pause: timedelta = PAUSE) -> bool:
        return alert is not None and self.now - alert.time < pause

    def tell(self, kind: AlertKind, rank: Rank, news: str, candidate: str = "", mark: str = "") -> Alert:
        race = self.standing.race
        name = phrase("{race} ({county} only)", race=race.name, county=race.slice_of) if race.slice_of else race.name
        if kind in _OF_THE_COUNT and any(not flag.held for flag in self.flags):
            news = joined(" ", news, phrase("This includes a count that is in doubt."))
        return Alert(self.now, kind, race.id, candidate, about(name, news), rank, mark, self.standing.ahead)

    def note(self, kind: AlertKind, candidate: str, mark: str = "") -> Alert:
        return Alert(self.now, kind, self.standing.race.id, candidate, "", Rank.ROUTINE, mark)

    @property
    def projected(self) -> list[str]:
        """Those whom readers have been told that the model projects, once they fill every place."""
        claims = [alert.claim for alert in standing_projections(self.past)]
        return (
            [name for fate, name in claims if is_of_outcome(self.standing.race, fate)]
            if claims and fills_every_place(self.standing, claims)
            else []
        )

    @property
    def may_project(self) -> bool:
        return self.projects and not self.standing.forecast.held

    @property
    def may_announce(self) -> bool:
        """Whether an outcome may be told: the race is whole, its polls have closed, and its count is not in doubt."""
        race = self.standing.race
        closed = race.polls_close is not None and self.now >= race.polls_close
        return (
            self.may_project
            and closed
            and not race.slice_of
            and not self.standing.forecast.is_certified
            and not self.standing.waits_for_write_ins
            and self.standing.part_counted >= LEAST_COUNTED
            and not self.flags
            and not self.standing.forecast.obstacles
        )

    @property
    def is_in_doubt(self) -> bool:
        """Whether what was announced must be taken back. An old copy gets a few minutes to pass, as most do."""
        obstacles = self.standing.forecast.obstacles
        if obstacles != (WITHDRAWN,):
            return bool(obstacles)
        return any(
            self.now - flag.since >= OLD_COPY_STANDS for flag in self.flags if flag.reason == Fault.OLD_COPY.value
        )

    @cached_property
    def batch(self) -> Batch | None:
        """What this update changed in the count, or None."""
        history = self.history
        if (
            history is None
            or len(history) < 2
            or history.times[-1] != self.now.timestamp()
            or not history.follows_on(-1)
        ):
            return None
        votes, expected = (history[figure][-1] - history[figure][-2] for figure in ("votes", "expected"))
        columns = (votes.astype(int), expected, history["win_probability"][-2])
        new, due, chances = (dict(zip(history.names, column.tolist(), strict=True)) for column in columns)
        return Batch(new, due, chances, history.remaining[-2], history.sources[-1]) if votes.any() else None

    @property
    def margin(self) -> str:
        return phrase(
            "{votes} ({points} points)", votes=votes(self.standing.gap), points=points(self.standing.counted_lead)
        )

    @property
    def lead(self) -> str:
        """A clause on how the count stands in what the race turns on."""
        return self.lead_words(is_new=False)

    def lead_words(self, is_new: bool) -> str:
        standing, race = self.standing, self.standing.race
        if (yes := standing.measure) and race.share_to_clear != 50:
            said = message("{name} has {share} and needs {threshold}")
            said = message("{name} now has {share} and needs {threshold}") if is_new else said
            return phrase(said, name=yes.candidate, share=standing.shown_share(yes), threshold=threshold_words(race))
        ahead, behind = (row.candidate for row in standing.counted_pair)
        if standing.place == 1:
            return (
                phrase("{name} leads by {margin}", name=ahead, margin=self.margin)
                if standing.gap
                else phrase("nobody leads")
            )
        if not standing.gap:
            return phrase("{names} are tied for {place}", names=listed([ahead, behind]), place=last_place(race))
        said = message("{name} leads {rival} for {place} by {margin}")
        said = message("{name} now leads {rival} for {place} by {margin}") if is_new else said
        return phrase(said, name=ahead, rival=behind, place=last_place(race), margin=self.margin)

    @property
    def progress(self) -> str:
        part = chance_in_words(self.standing.part_counted)
        return (
            phrase("about {share} counted", share=part) if part[0].isdigit() else phrase("{share} counted", share=part)
        )

    def with_progress(self, clause: str) -> str:
        return phrase("{clause}, with {progress}.", clause=clause, progress=self.progress)

    @property
    def lead_sentence(self) -> str:
        return sentence(self.with_progress(self.lead))

    def after_progress(self, clause: str) -> str:
        return phrase("With {progress}, {clause}.", clause=clause, progress=self.progress)


def about(subject: str, *sentences: str) -> str:
    """An alert's text."""
    return phrase("{subject}: {news}", subject=subject, news=joined(" ", *sentences[:1], *map(sentence, sentences[1:])))


def stands(alert: Alert | None) -> bool:
    return alert is not None and alert.mark != TAKEN_BACK


def standing_projections(past: Sequence[Alert]) -> list[Alert]:
    """A race's projections that have been told, and neither retracted nor put another way since."""
    latest = {alert.candidate: alert for alert in past if alert.kind in PROJECTIONS}
    return [alert for alert in latest.values() if alert.kind is AlertKind.PROJECTION]
