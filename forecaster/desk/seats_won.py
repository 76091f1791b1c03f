"""The seats of a chamber that are no longer in doubt, and whether each changed hands."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from forecaster.desk.standing import Standing
from forecaster.election.forecast import ChamberForecast, PartyTotal, RaceForecast
from forecaster.election.outcome import Fate
from forecaster.election.race import Candidate, Rule, Stake, is_candidate
from forecaster.matching.names import party_key, party_side

WINS = (Fate.FIRST, Fate.ELECTED)


def with_seats_won(
    chambers: Iterable[ChamberForecast], races: Mapping[str, RaceForecast]
) -> tuple[ChamberForecast, ...]:
    members = defaultdict(list)
    for forecast in races.values():
        members[forecast.race.chamber].append(Standing(forecast))
    return tuple(_counted(chamber, members[chamber.name]) for chamber in chambers)


def _counted(chamber: ChamberForecast, standings: Sequence[Standing]) -> ChamberForecast:
    won, gains, holds, losses = (Counter[str]() for _ in range(4))
    for standing in standings:
        won += (taken := seats_of(standing, _winners(standing)))
        if taken and (held := _holders(standing)):
            holds += taken & held
            gains += taken - held
            if taken.total() == held.total():  # until every seat is decided, a holder may yet keep theirs
                losses += held - taken
    unlisted = sorted(won.keys() - {own.key for own in chamber.parties})
    parties = (
        replace(own, won=won[own.key], gains=gains[own.key], holds=holds[own.key], losses=losses[own.key])
        for own in (*chamber.parties, *(_with_no_chance(key, chamber, standings) for key in unlisted))
    )
    return replace(chamber, parties=tuple(parties))


def _with_no_chance(key: str, chamber: ChamberForecast, standings: Sequence[Standing]) -> PartyTotal:
    """The total of a party for which a seat is called, though the model gives it none."""
    lines = (Candidate(row.candidate, row.party) for standing in standings for row in standing.contenders)
    line = next(line for line in lines if party_side(line) == key)
    before = 0 if any(own.before is not None for own in chamber.parties) else None
    name = line.party if party_key(line.party) else line.name
    return PartyTotal(name, np.eye(1, chamber.size + 1)[0], 0, 0, 0, 0, key, before=before)


def _winners(standing: Standing) -> list[str]:
    """Those who are certified, or else called, or else projected. Nobody who only goes on has a seat."""
    race, forecast = standing.race, standing.forecast
    if forecast.is_certified and standing.counted:
        return list(standing.outcome.elected)
    called = dict.fromkeys(call.candidate for call in race.calls if not call.advances)
    if len(called) > race.seats:  # wires and editors disagree
        return []
    return [*called, *(name for fate, name in forecast.projections if fate in WINS and name not in called)][
        : race.seats
    ]


def seats_of(standing: Standing, winners: Container[str]) -> Counter[str]:
    """A race's seats by party: those of these winners and of anyone unopposed, or lists' once they are certified."""
    race, seats = standing.race, Counter[str]()
    if race.slice_of:  # one county's votes fill no seat
        return seats
    is_free = not (standing.contested or standing.forecast.obstacles or race.rule is Rule.TOP_TWO)
    for row in standing.contenders:
        if race.stake is Stake.LISTS:
            worth = row.seats or 0 if standing.forecast.is_certified and row.seats_lo90 == row.seats_hi90 else 0
        else:
            worth = (is_free or row.candidate in winners) * (
                1 if race.electoral_votes is None else race.electoral_votes
            )
        seats[party_side(Candidate(row.candidate, row.party))] += worth * is_candidate(row.candidate)
    return +seats


def _holders(standing: Standing) -> Counter[str]:
    """The seats that each party last held: as given, or else those of the incumbents, if every seat has one."""
    race = standing.race
    lines = [Candidate(party, party) for party in race.holders] or [
        Candidate(row.candidate, row.party) for row in standing.contenders if row.candidate in race.incumbents
    ]
    return Counter(list(map(party_side, lines)) * (race.electoral_votes or 1) if len(lines) == race.seats else ())
