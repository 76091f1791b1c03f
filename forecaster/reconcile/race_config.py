"""The part of the config that says which races there are and what is true of them."""

from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from itertools import combinations
from typing import NamedTuple, Self

from pydantic import BaseModel

from forecaster.election.decision import Act, Decision, in_force
from forecaster.election.entries import REPORTERS
from forecaster.election.race import OTHER
from forecaster.election.site_options import matches
from forecaster.feeds.formats import LIST_ALL_ROWS, LIST_ALL_UNITS
from forecaster.inputs.config import Config
from forecaster.inputs.settings.races import RaceSection
from forecaster.matching.misspellings import is_alike

_REPORTERS_PATIENCE = 60  # seconds


class FeedConfig(NamedTuple):
    races: list[str] = []  # noqa: RUF012
    county: str = ""
    patience: float = 0
    lists_all_units: bool = False
    lists_all_rows: bool = False


class RaceConfig(BaseModel):
    """What the config says of races and names. It is stored with the inputs, so it holds no address."""

    aliases: dict[str, str] = {}
    names: dict[str, str] = {}  # a feed's candidates, as the pages are to spell them
    renames: dict[str, dict[str, str]] = {}  # by race: editors' names for those that `names` leaves
    earlier_names: list[tuple[str, str]] = []  # entries that `names` had earlier in the night
    earlier_ids: list[RaceSection] = []  # sections that gave a race an id earlier in the night
    polls_race: str | None = None
    feeds: dict[str, FeedConfig] = {}  # the preferred first
    races: list[RaceSection] = []

    @classmethod
    def of(cls, config: Config) -> Self:
        feeds = {
            feed.name: FeedConfig(
                feed.races,
                feed.county or "",
                feed.patience,
                feed.format in LIST_ALL_UNITS,
                feed.format in LIST_ALL_ROWS,
            )
            for feed in config.feeds
        }
        feeds[REPORTERS] = FeedConfig(patience=_REPORTERS_PATIENCE, lists_all_units=True, lists_all_rows=True)
        return cls(
            aliases=config.aliases,
            names=config.names,
            polls_race=config.polls.race if config.polls else None,
            feeds=feeds,
            races=config.races,
        )

    def after(self, earlier: Self) -> Self:
        """This config with the names and ids that the earlier gave, under which calls and alerts may be stored."""
        given = {*earlier.earlier_names, *earlier.names.items()}
        given.update(pair for own in earlier.renames.values() for pair in own.items() if pair[1] != OTHER)
        present = {pair for own in self.renames.values() for pair in own.items()}
        gone = [one for one in earlier.races if one.id and one not in (*self.races, *earlier.earlier_ids)]
        return self.model_copy(
            update={
                "earlier_names": sorted(given - self.names.items() - present),
                "earlier_ids": [*earlier.earlier_ids, *gone],
            }
        )

    def with_renames(self, decisions: Sequence[Decision]) -> Self:
        """This config with the editors' renamings that stand. Each is of a name as the pages then had it."""
        renames: dict[str, dict[str, str]] = {}
        for each in in_force(decisions).values():
            if each.kind is Act.RENAME:
                own = renames.setdefault(each.race, {})
                earlier = [name for name, now in own.items() if now == each.candidate]
                own |= dict.fromkeys([*earlier, *[each.candidate] * (each.candidate not in own)], each.words)
        return self.model_copy(update={"renames": renames})

    def renames_in(self, ids: Iterable[str]) -> dict[str, str]:
        """The editors' names in a race that has had these ids."""
        return {name: new for race in ids for name, new in self.renames.get(race, {}).items()}

    @cached_property
    def given_names(self) -> dict[str, list[str]]:
        """All that the config has called each of the feeds' candidates tonight."""
        given: dict[str, list[str]] = {}
        for own, name in (*self.names.items(), *self.earlier_names):
            given.setdefault(own, []).append(name)
        # An editor may have renamed what the config had.
        return {
            own: [*names, *(more for name in names for more in given.get(name, ()))] for own, names in given.items()
        }

    @property
    def poll_aliases(self) -> dict[str, str]:
        """The aliases in the pages' names, to which polls are matched, though one may be given in the feed's."""
        return self.names | {alias: self.names.get(name, name) for alias, name in self.aliases.items()}

    def renamed(self, ballot: Collection[str]) -> dict[str, str]:
        """Each name as the pages spell it. Only like names may become one, so that a slip cannot merge two rivals."""
        wanted = {name: self.names.get(name, name) for name in ballot}
        pairs = combinations(wanted, 2) if len(set(wanted.values())) < len(wanted) else ()
        merges_rivals = any(wanted[one] == wanted[other] and not is_alike(one, other) for one, other in pairs)
        return {name: name for name in ballot} if merges_rivals else wanted

    def feed(self, name: str) -> FeedConfig:
        return self.feeds.get(name) or FeedConfig()

    def sections(self, names: Collection[str], feeds: Collection[str]) -> list[RaceSection]:
        """The [[races]] sections that speak of a race with these ids and names, given by these feeds."""
        return [
            section
            for section in self.races
            if (not section.match or matches(section.match, names))
            and (section.feed is None or section.feed in feeds)
            and (not section.sum or not set(section.sum).isdisjoint(feeds))
        ]


def combined(sections: Iterable[RaceSection]) -> RaceSection:
    """Several sections as one. A later section wins, and one with a pattern wins over one without."""
    ordered = sorted(sections, key=lambda section: bool(section.match))
    if len(ordered) < 2:
        return ordered[0] if ordered else _NOTHING
    settings = {key: value for one in ordered for key, value in one if value not in (None, [])}
    return _NOTHING.model_copy(update=settings)


_NOTHING = RaceSection()
