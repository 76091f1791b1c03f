"""Walks the desk through made-up forecasts."""

from forecaster.desk.alerts.alert_desk import AlertDesk, Background
from forecaster.election.alert import CountCheck, FeedHealth
from forecaster.election.forecast import ChamberForecast, Flag, RaceForecast
from forecaster.matching.candidates import watched
from forecaster.pipeline.forecast_history import ForecastHistory
from tests.site.made_up import at, night


def told(*steps, watches=(), holdovers=None):
    """The alerts shown over steps of (minutes, *races, feeds, flags and chambers). No restart may change them."""
    desk, forecast_history, alerts = AlertDesk([]), ForecastHistory({}), []
    for minutes, *things in steps:
        races, feeds, flags, chambers = (
            [thing for thing in things if isinstance(thing, kind)]
            for kind in (RaceForecast, FeedHealth, Flag, ChamberForecast)
        )
        forecast = night(*races, minutes=minutes, chambers=chambers)
        forecast_history.record(forecast, None)
        known = Background(
            forecast_history.histories,
            {races[0].race.id: CountCheck(flags=flags)},
            holdovers or {},
            watches=watched(watches, forecast)[0],
        )
        after_restart = AlertDesk(alerts).review(forecast, feeds, at(minutes), known)
        new = desk.review(forecast, feeds, at(minutes), known)
        assert new == after_restart
        alerts += new
        assert AlertDesk(alerts).review(forecast, feeds, at(minutes), known) == []
    return [alert for alert in alerts if alert.text]


def news(*steps):
    return [(alert.kind, alert.candidate) for alert in told(*steps)]


def texts(kind, *steps, **options):
    return [alert.text for alert in told(*steps, **options) if alert.kind == kind]
