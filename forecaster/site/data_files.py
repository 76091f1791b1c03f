"""forecast.json and forecast.csv."""

import io
from collections.abc import Sequence

from forecaster.election.forecast import NightForecast
from forecaster.election.times import format_time
from forecaster.json_text import json_text
from forecaster.site.entry import Entry
from forecaster.site.names import race_file
from forecaster.site.table import write_header, write_rows

JSON_VERSION = 1  # rises when a field goes or changes its meaning, not when one is added


def forecast_csv(forecast: NightForecast) -> str:
    table = io.StringIO()
    write_header(table)
    write_rows(table, forecast, format_time(forecast.time))
    return table.getvalue()


def forecast_json(forecast: NightForecast, entries: Sequence[Entry], title: str, label: str) -> str:
    document = {
        "version": JSON_VERSION,
        "title": title,
        "label": label,
        "time": format_time(forecast.time),
        "races": [_race(entry) for entry in entries],
        "chambers": forecast.chambers,
    }
    return json_text(document)


def _race(entry: Entry) -> dict[str, object]:
    forecast, race = entry.standing.forecast, entry.standing.race
    return {
        "race": race.id,
        "name": race.name,
        "page": race_file(race.id),
        "polls_close": race.polls_close,
        "rule": race.rule,
        "threshold": race.share_to_clear,
        "seats": race.seats,
        "chamber": race.chamber,
        "groups": [group.name for group in entry.groups],
        "slice_of": race.slice_of,
        "incumbents": race.incumbents,
        "calls": [call._asdict() for call in race.calls],
        "status": forecast.count.status,
        "flagged": forecast.count.flagged,
        "counted": forecast.counted,
        "remaining": forecast.remaining,
        "remaining_lo90": forecast.remaining_lo90,
        "remaining_hi90": forecast.remaining_hi90,
        "recount_probability": forecast.recount_probability,
        "candidates": [candidate._asdict() for candidate in forecast.candidates],
        "blocs": [bloc._asdict() for bloc in forecast.blocs],
    }
