"""Gathers what a race's page shows."""

from datetime import UTC, datetime

from forecaster.election.detail import RaceDetail
from forecaster.election.history import RaceHistory
from forecaster.election.look import Look
from forecaster.site.entry import Entry
from forecaster.site.headline import source_words
from forecaster.site.race import rules
from forecaster.site.race.assumptions import scaled
from forecaster.site.race.batch_log import batch_log
from forecaster.site.race.dot_plot import dot_plot
from forecaster.site.race.lead_chart import lead_chart
from forecaster.site.race.maps import STRENGTHS, Mapper
from forecaster.site.race.polls_panel import polls_panel
from forecaster.site.race.through_night import night_charts
from forecaster.site.race.uncounted import need, uncounted
from forecaster.site.race.unit_table import Places, unit_table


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
    places = Places.of(detail.units)
    return view | {
        "dot_plot": dot_plot(standing),
        "threshold": rules.threshold(standing),
        "place_contenders": rules.place_contenders(standing),
        "lead_chart": lead_chart(standing, detail.path),
        "need": need(standing),
        "photo_finish": rules.photo_finish(standing, detail.tie_probability),
        "maps": mapper.maps(standing, places),
        "strengths": STRENGTHS,
        "uncounted": uncounted(standing, detail.units),
        "night_charts": night_charts(standing, history, look.zone or UTC),
        "batches": batch_log(standing, history),
        "unit_table": unit_table(standing, detail.units, places),
        "polls": polls_panel(detail),
        "sources": source_words(detail.prior_sources),
        "prior_width": scaled(detail.prior_width),
        "poll_discount": scaled(detail.poll_discount),
    }
