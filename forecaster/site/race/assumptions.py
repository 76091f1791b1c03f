"""The forecast again, with each assumption scaled up and down."""

from typing import NamedTuple

from forecaster.election.detail import Sensitivity
from forecaster.site.charts.axis import Axis
from forecaster.site.race.lead_chart import lead_axis


class Scaled(NamedTuple):
    sensitivity: Sensitivity
    axis: Axis  # that holds every range


def scaled(sensitivity: Sensitivity | None) -> Scaled | None:
    if not sensitivity or not sensitivity.forecasts:
        return None
    leads = [row.lead for row in sensitivity.forecasts]
    return Scaled(sensitivity, lead_axis(min(lead.lo90 for lead in leads), max(lead.hi90 for lead in leads)))
