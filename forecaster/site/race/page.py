"""Gathers what a race's page shows."""

from datetime import UTC, datetime

from forecaster.desk.standing import Standing
from forecaster.election.detail import RaceDetail
from forecaster.election.history import RaceHistory
from forecaster.election.look import Look
from forecaster.site.board.page import Entry
from forecaster.site.charts.axis import Axis, signed
from forecaster.site.headline import source_words
from forecaster.site.race.batch_log import batch_log
from forecaster.site.race.dot_plot import dot_plot
from forecaster.site.race.lead_chart import as_shown, lead_chart
from forecaster.site.race.maps import STRENGTHS, Mapper
from forecaster.site.race.polls_panel import polls_panel
from forecaster.site.race.through_night import night_charts
from forecaster.site.race.uncounted import need, uncounted
from forecaster.site.race.unit_table import Places, unit_table

_LEAST_TIE_CHANCE = 1e-4


def race_view(
    entry: Entry, detail: RaceDetail, history: RaceHistory | None, mapper: Mapper, look: Look
) -> dict[str, object]:
    standing, times = entry.standing, detail.path.times
    has_forecast = standing.contested and (standing.informed or bool(detail.prior_sources))
    view: dict[str, object] = {
        **entry._asdict(),
        "entry": entry,
        "detail": detail,
        "changed": datetime.fromtimestamp(times[-1], UTC) if standing.counted and len(times) else None,
        "unit_names": dict(zip(detail.units.id, detail.units.name, strict=True)) if detail.flags else {},
        "has_forecast": has_forecast,
    }
    if not has_forecast:
        return view
    tie, places = detail.tie_probability or 0, Places.of(detail.units)
    return view | {
        "sources": source_words(detail.prior_sources),
        "dot_plot": dot_plot(standing),
        "lead_chart": lead_chart(standing, detail.path),
        "night_charts": night_charts(standing, history, look.zone or UTC),
        "batches": batch_log(standing, history),
        "need": need(standing),
        "uncounted": uncounted(standing, detail.units),
        "maps": mapper.maps(standing, places),
        "strengths": STRENGTHS,
        "unit_table": unit_table(standing, detail.units, places),
        "tie": tie if tie >= _LEAST_TIE_CHANCE and not standing.complete else None,
        "polls": polls_panel(detail),
        "threshold_axis": _threshold_axis(standing),
        "lead_axis": lead_axis,
    }


def lead_axis(leads: list[float]) -> Axis:
    """Holds the leads and a tie."""
    return Axis.covering(as_shown(leads), 0, spell=signed, pad=0.08)


def _threshold_axis(standing: Standing) -> Axis | None:
    """Centred on the threshold, since what matters is on which side of it a range lies."""
    bar = standing.race.share_to_clear
    if bar is None:
        return None
    nearest = min(standing.contenders, key=lambda row: abs(row.share - bar))
    reach = 2 * max(abs(nearest.share_lo90 - bar), abs(nearest.share_hi90 - bar))
    reach = next((step for step in (2, 5, 10, 20) if step >= reach), 40)
    return Axis(max(bar - reach, 0), min(bar + reach, 100))
