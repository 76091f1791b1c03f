"""Every race that any feed has listed."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime
from itertools import permutations

from sqlalchemy import Connection

from forecaster.election.description import Description
from forecaster.election.election import Election
from forecaster.election.race import OTHER
from forecaster.matching.names import party_key
from forecaster.service.joining.choices import Choices
from forecaster.service.joining.plan import Plan, make_plan
from forecaster.service.joining.teams import Listing, same_names
from forecaster.store.moves import read_moves
from forecaster.store.sayings import Said, read_sayings


class Catalogue:
    def __init__(self) -> None:
        self._listings: dict[tuple[str, str], Listing] = {}
        self._moves: dict[str, str] = {}
        self._read_until: datetime | None = None

    def catch_up(self, connection: Connection, until: datetime | None = None) -> bool:
        """Takes the stored descriptions and moves that it has not had yet. Returns whether there were any."""
        said = list(read_sayings(connection, self._read_until, until))
        for each in said:
            self.take(each)
            self._read_until = each.time
        moves, self._moves = self._moves, read_moves(connection, until)
        return bool(said) or moves != self._moves

    def take(self, said: Said) -> None:
        for race, news in said.races.items():
            listing = self._listings.setdefault((said.feed, race), Listing(said.feed, race, said.time, Description()))
            if news.relists:
                new = _successors(listing.said.candidates, news.candidates)
                earlier = {old: new.get(name, name) for old, name in listing.earlier_names.items()} | new
                self._listings[said.feed, race] = replace(
                    listing,
                    counts_from=said.time if news.afresh else listing.counts_from,
                    withdrawn={**listing.withdrawn, **dict.fromkeys(news.withdrawn, said.time)},
                    earlier_names=earlier,
                )
            listing.said.update(news)

    def plan(self, choices: Choices, election: Election) -> Plan:
        return make_plan(choices, election, list(self._listings.values()), self._moves)


def _successors(before: Mapping[str, str], after: Mapping[str, str]) -> dict[str, str]:
    """Each name that went, as it came back: spelt alike, or as the only other change and in the same party."""
    gone, come = (
        {name: own[name] for name in own if name not in other} for own, other in permutations((before, after))
    )
    found = {old: new for old, new in same_names(gone, come, {}).items() if new in come}
    went, came = gone.keys() - found.keys() - {OTHER}, come.keys() - found.values() - {OTHER}
    if len(went) == len(came) == 1 and party_key(gone[old := went.pop()]) == party_key(come[new := came.pop()]):
        found[old] = new
    return found
