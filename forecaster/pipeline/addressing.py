"""Which destinations get each alert."""

from collections.abc import Iterator, Sequence

from sqlalchemy import Connection

from forecaster.election.alert import OUTCOMES, Alert, AlertKind
from forecaster.election.forecast import NightForecast
from forecaster.election.race import Race
from forecaster.election.site_options import Group
from forecaster.inputs.config import Config
from forecaster.inputs.settings.destinations import DestinationSection
from forecaster.site.alerts import alert_items
from forecaster.site.languages import Language
from forecaster.store.outbox import Message, add_messages, told_of


def address_alerts(
    connection: Connection, config: Config, alerts: Sequence[Alert], forecast: NightForecast, language: Language
) -> None:
    """Puts new alerts in the outbox. One that takes another back goes wherever that went, whatever else is chosen."""
    races = [*(each.race for each in forecast.races.values()), *forecast.withheld] if config.notify else []
    for item in alert_items([alert for alert in alerts if alert.text and config.notify], forecast):
        alert = item.alert
        own = [race for race in races if alert.subject == (race.chamber if alert.kind.about == "chamber" else race.id)]
        subjects = {alert.subject, *(earlier for race in own for earlier in race.earlier_ids)}
        told = told_of(connection, alert.undoes, subjects) if alert.undoes else set()
        if alert.kind is AlertKind.LEAD_CHANGE:
            told = told_of(connection, alert.kind, subjects)
        link = config.site.url and config.site.url + (item.page or "alerts.html")
        for each in config.notify:
            if each.name in told or _wants(each, config, alert, own):
                # A feed's problem is told only in English, as the desk is.
                heading, text = map(str if each.private else language.spell, (item.heading, alert.text))
                add_messages(
                    connection, [Message(alert.time, each.name, alert.kind, alert.subject, heading, text, link or "")]
                )


def _wants(destination: DestinationSection, config: Config, alert: Alert, races: Sequence[Race]) -> bool:
    """`races` are the alert's own, or its chamber's."""
    if alert.kind.about == "feed":
        return destination.private
    is_doubt = alert.kind is AlertKind.FLAGGED_COUNT
    if alert.rank.name.lower() not in destination.ranks or (is_doubt and not destination.private):
        return False
    if alert.undoes and alert.undoes not in (*OUTCOMES, AlertKind.MAJORITY):
        return False
    if not (chosen := Group("", tuple(_patterns(destination, config)))).patterns:
        return is_doubt or not alert.is_quiet
    return bool(races) and all(map(chosen.holds, races))


def _patterns(destination: DestinationSection, config: Config) -> Iterator[str]:
    yield from destination.races
    yield from (pattern for group in config.groups if group.name in destination.groups for pattern in group.races)
