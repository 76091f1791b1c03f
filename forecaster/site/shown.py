"""A forecast as coarsely as the pages show it. While this stays equal, they need not be drawn again."""

from functools import cached_property

from forecaster.desk.figures import chance, rounded, share, signed_points
from forecaster.desk.rule_words import rule_sentence
from forecaster.desk.standing import Standing
from forecaster.election.forecast import CandidateForecast, ChamberForecast
from forecaster.site.headline import caveat, status


class RaceAsShown:
    """The votes are compared first, as that is cheap, and settles it for any race with a new count."""

    def __init__(self, standing: Standing) -> None:
        self._standing = standing

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, RaceAsShown)
            and self._standing.counted == other._standing.counted
            and self._figures == other._figures
        )

    @cached_property
    def _figures(self) -> object:
        return _race(self._standing)


def _race(standing: Standing) -> object:
    forecast = standing.forecast
    verdicts = (standing.informed, standing.settled, rule_sentence(standing)) if standing.contested else ()
    return (
        (forecast.race, forecast.count, status(standing), caveat(standing), standing.complete, verdicts),
        [_candidate(row) for row in forecast.candidates],
        [rounded(votes) for votes in (forecast.remaining, forecast.remaining_lo90, forecast.remaining_hi90)],
        (chance(standing.part_counted), chance(forecast.recount_probability)),
        [(bloc.name, *map(share, bloc[1:4]), chance(bloc.largest_probability)) for bloc in forecast.blocs],
    )


def chamber_as_shown(chamber: ChamberForecast) -> object:
    totals = [(row.party, row.median, row.lo90, row.hi90, chance(row.majority_probability)) for row in chamber.parties]
    return chamber.name, chamber.size, chamber.unforecast, totals


def _candidate(row: CandidateForecast) -> object:
    shares = row.share, row.share_lo90, row.share_hi90, row.rest_share, row.needed_share
    chances = row.win_probability, row.threshold_probability, row.place_probability
    return (
        (row.candidate, row.party, row.votes, row.projected),
        [share(each) for each in shares if each is not None],
        [signed_points(lead) for lead in (row.lead, row.lead_lo90, row.lead_hi90)],
        [chance(each) for each in chances if each is not None],
    )
