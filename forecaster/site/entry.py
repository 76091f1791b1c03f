"""A race as the site knows it: its figures as coarsely as pages show them, to tell when to redraw."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from propcache import cached_property

from forecaster.desk.figures import chance, rounded, share, signed_points
from forecaster.desk.standing import Standing
from forecaster.desk.wording import rule_sentence
from forecaster.election.alert import Alert
from forecaster.election.decision import Decision
from forecaster.election.forecast import CandidateForecast, ChamberForecast, Margin
from forecaster.election.site_options import Group
from forecaster.site.status import caveat, status


class RaceRenderKey:
    """Equal while a race would be shown alike. Votes are compared first, which settles it for any new count."""

    def __init__(self, standing: Standing) -> None:
        self._standing = standing

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, RaceRenderKey)
            and self._standing.counted == other._standing.counted
            and self._figures == other._figures
        )

    @cached_property
    def _figures(self) -> object:
        return _race(self._standing)


def _race(standing: Standing) -> object:
    forecast = standing.forecast
    if not standing.contested or not (standing.counted or forecast.grounds.has_prior):
        rows = [row[:3] for row in standing.by_count]
        return (
            forecast.race,
            forecast.count,
            rows,
            standing.complete,
            round(standing.part_counted, 2),
            standing.contested,
        )
    verdicts = standing.informed, standing.settled, rule_sentence(standing), _margin(standing.margin)
    return (
        (forecast.race, forecast.count, status(standing), caveat(standing), standing.complete, verdicts),
        [_candidate(row) for row in forecast.candidates],
        [rounded(votes) for votes in (forecast.remaining, forecast.remaining_lo90, forecast.remaining_hi90)],
        (chance(standing.part_counted), chance(forecast.recount_probability)),
        [
            (
                bloc.name,
                *map(share, bloc[1:4]),
                chance(bloc.largest_probability),
                *bloc[5:8],
                chance(bloc.majority_probability or 0),
            )
            for bloc in forecast.blocs
        ],
    )


def chamber_render_key(chamber: ChamberForecast) -> object:
    totals = [
        (
            row.party,
            row.median,
            row.lo90,
            row.hi90,
            chance(row.majority_probability),
            row.not_up,
            row.before,
            row.won,
            row.gains,
            row.losses,
        )
        for row in (*chamber.parties, *chamber.coalitions)
    ]
    return chamber.name, chamber.size, chamber.unforecast, totals


def _margin(margin: Margin) -> object:
    return margin[:2], [signed_points(lead) for lead in (margin.lead, margin.lead_lo90, margin.lead_hi90)]


def _candidate(row: CandidateForecast) -> object:
    shares = row.share, row.share_lo90, row.share_hi90, row.rest_share, row.needed_share
    chances = (
        row.win_probability,
        row.threshold_probability,
        row.place_probability,
        row.outcome_probability,
        row.majority_probability,
    )
    return (
        (row.candidate, row.party, row.votes, row.outcome_projected, row.seats, row.seats_lo90, row.seats_hi90),
        [share(each) for each in shares if each is not None],
        [signed_points(lead) for lead in (row.lead, row.lead_lo90, row.lead_hi90)],
        [chance(each) for each in chances if each is not None],
    )


class Entry(NamedTuple):
    standing: Standing
    colours: Mapping[str, str]  # by candidate
    groups: Sequence[Group]
    alerts: Sequence[Alert]  # its own, oldest first
    lapsed: Alert | None  # a projection that stands, though its rule is not met just now
    render_key: object  # equal for as long as its figures would be shown alike
    notices: Sequence[Decision] = ()  # editors' notes on it, the newest first
