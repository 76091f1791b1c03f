"""The feed that the daemon makes of reporters' entries."""

from dataclasses import replace
from math import nan

from pydantic import TypeAdapter

from forecaster.election.entries import EnteredRace, PlaceCount, is_over_a_feed
from forecaster.election.race import Candidate
from forecaster.election.report import Counts
from forecaster.feeds.collector import Collector
from forecaster.feeds.reading import Options, Parts, Reading

ENTERED_RACES = TypeAdapter(list[EnteredRace])


def read(parts: Parts, source: str, options: Options) -> Reading:
    found, entered = Collector(source), ENTERED_RACES.validate_json(parts[0])
    for each in (each for each in entered if not is_over_a_feed(each.race.id)):
        found.race(each.race)
        ballot = [Candidate(*line) for line in each.parties.items()]
        for unit, count in each.places.items():
            found.votes(
                each.race.id,
                unit,
                "",
                ballot,
                [count.votes.get(name, 0) for name in each.parties],
                reporting=count.reporting,
                precincts=count.precincts,
                status="complete" * count.is_final,
                stamp=count.stamp or nan,
            )
    set_up = found.reading(options, is_whole=True)
    # These are not cleaned, as they are only some of a race's places, in names that its feed has already settled.
    over = [each for each in entered if is_over_a_feed(each.race.id)]
    places = (place_rows(count, each.race.id, unit) for each in over for unit, count in each.places.items())
    races = [*set_up.races, *(each.race for each in over)]
    return replace(set_up, counts=Counts.joined([set_up.counts, *places]), races=races)


def place_rows(count: PlaceCount, race: str, unit: str) -> Counts:
    return Counts.of(
        race=race,
        unit=unit,
        candidate=list(count.votes),
        votes=list(count.votes.values()),
        precincts_reporting=(count.reporting or 0) if count.precincts else nan,
        precincts_total=count.precincts or nan,
        status="complete" * count.is_final,
        stamp=count.stamp or nan,
    )
