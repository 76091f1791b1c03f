"""A race's counted and forecast leads, as they are printed wherever there is room for only a few words."""

from functools import cache
from typing import NamedTuple

from forecaster.desk.figures import party_name, points, share, signed_points
from forecaster.desk.standing import Standing
from forecaster.election.forecast import CandidateForecast
from forecaster.matching.names import fold, is_common_party, party_key


class Lead(NamedTuple):
    who: CandidateForecast | None  # None in a tie
    figure: str  # a lead, or a measure's share
    range: str = ""


def counted_lead(standing: Standing) -> Lead:
    if yes := standing.measure:
        return Lead(yes, share(standing.counted_share(yes)))
    return Lead(standing.leader, f"+{points(standing.counted_lead)}") if standing.gap else Lead(None, "Tied")


def forecast_lead(standing: Standing) -> Lead:
    if yes := standing.measure:
        return Lead(yes, share(yes.share), f"{share(yes.share_lo90)} to {share(yes.share_hi90)}")
    row = standing.favourite
    if row.lead <= -0.05:  # among several close rivals, even the favourite is likely to trail somebody
        return Lead(None, "No clear leader")
    return Lead(row, signed_points(row.lead), f"{signed_points(row.lead_lo90)} to {signed_points(row.lead_hi90)}")


def party_of(row: CandidateForecast, short: bool = False) -> str:
    return _party_beside(row.candidate, row.party, short)


@cache
def _party_beside(candidate: str, party: str, short: bool) -> str:
    """Empty where it would only repeat the name."""
    if short:
        party = party_key(party) if is_common_party(party) else party.removesuffix(" Party")
    is_initial = len(party) == 1 and f"({party})".casefold() not in candidate.casefold()
    repeats = f" {fold(party)} " in f" {fold(candidate)} " and not is_initial
    return "" if repeats else party_name(party)
