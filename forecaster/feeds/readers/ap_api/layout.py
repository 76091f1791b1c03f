"""The layout of the AP Elections API's JSON, v2 and v3."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from forecaster.election.errors import ForecasterError
from forecaster.feeds.decoding import Amount, Count, Id, Record, Votes, from_json
from forecaster.feeds.reading import Parts

NATION = "US"


class Person(Record):
    candidateID: Id = ""
    first: str | None = None
    last: str | None = None
    party: str | None = None
    voteCount: Votes | None = None
    winner: str | None = None
    incumbent: bool | None = None


class Expected(Record):
    actual: Amount | None = None


class VoteParameters(Record):
    expected: Expected | None = None
    registered: Amount | None = None


class Parameters(Record):
    vote: VoteParameters | None = None


class Unit(Record):
    candidates: tuple[Person, ...] = ()
    level: str = ""
    reportingunitLevel: int | None = None
    reportingunitID: Id | None = None
    reportingunitName: str | None = None
    fipsCode: Id | None = None
    statePostal: str = ""
    stateName: str | None = None
    lastUpdated: str | None = None
    pollClosingTime: str | None = None
    precinctsReporting: Count | None = None
    precinctsTotal: Count | None = None
    eevp: Amount | None = None
    electTotal: Count | None = None
    parameters: Parameters | None = None


class Contest(Record):
    raceID: Id
    statePostal: str = ""
    reportingUnits: list[Unit] | None = None
    candidates: tuple[Person, ...] = ()
    test: bool | None = None
    resultsType: str | None = None
    raceType: str | None = None
    raceTypeID: str | None = None
    officeName: str | None = None
    seatName: str | None = None
    description: str | None = None
    party: str | None = None
    numWinners: Count | None = None
    numRunoff: Count | None = None
    rankedChoice: Any = None
    raceCallStatus: str | None = None
    tabulationStatus: str | None = None
    eevp: Amount | None = None

    @property
    def id(self) -> str:
        return str(self.raceID)


class Reply(Record):
    races: list[Contest] | None = None
    nextrequest: str | None = None


def contests(parts: Parts, source: str, qualify: bool) -> list[Contest]:
    """The newest word on each race. AP's ids repeat across states, so the state goes in front where they do or may."""
    newest = {(race.statePostal, str(race.raceID)): race for part in parts for race in _races(part, source)}
    states = Counter(number for state, number in newest if state != NATION)
    return [
        replace(
            race, raceID=f"{state}-{number}" if state and (qualify or state == NATION or states[number] > 1) else number
        )
        for (state, number), race in newest.items()
    ]


def _races(part: bytes, source: str) -> Iterator[Contest]:
    """One race may hold several states' totals, which are races of their own."""
    reply = from_json(part, source, Reply)
    if reply.races is None and reply.nextrequest is None:
        raise ForecasterError(f"{source} has neither races nor nextrequest, so it is not an AP results reply.")
    for race in reply.races or ():
        units = race.reportingUnits or []
        home = race.statePostal or next((unit.statePostal for unit in units if unit.statePostal), "")
        states: dict[str, list[Unit]] = {} if units else {home: []}
        for unit in units:
            states.setdefault(unit.statePostal or home, []).append(unit)
        yield from (replace(race, statePostal=state, reportingUnits=own) for state, own in states.items())
