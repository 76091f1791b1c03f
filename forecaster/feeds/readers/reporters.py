"""The feed that the daemon makes of reporters' entries."""

from math import nan

from pydantic import TypeAdapter

from forecaster.election.entries import EnteredRace
from forecaster.election.race import Candidate
from forecaster.feeds.collector import Collector
from forecaster.feeds.reading import Options, Parts, Reading

ENTERED_RACES = TypeAdapter(list[EnteredRace])


def read(parts: Parts, source: str, options: Options) -> Reading:
    found = Collector(source)
    for each in ENTERED_RACES.validate_json(parts[0]):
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
    return found.reading(options, is_whole=True)
