"""The forecast as data: the forecast table, forecast.csv, forecast.json, and the tables of places and addresses."""

import csv
import io
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import starmap
from operator import attrgetter
from typing import TextIO

import msgspec

from forecaster.election.forecast import CandidateForecast, NightForecast, RaceForecast, UnitForecasts
from forecaster.election.race import Race
from forecaster.inputs.writing import safe_text
from forecaster.site.entry import Entry
from forecaster.site.files import card_file, places_file, race_file
from forecaster.text import format_time, json_part, json_text

_POINTS = ("share", "share_lo90", "share_hi90", "lead", "lead_lo50", "lead_hi50", "lead_lo90", "lead_hi90")
_FIGURES = (*_POINTS, "win_probability", "projected")
_OUTCOME = ("outcome_probability", "outcome_projected", "seats", "seats_lo90", "seats_hi90")
FORECAST_COLUMNS = ("time", "race", "candidate", "party", "votes", "remaining", *_FIGURES, *_OUTCOME)

# Six decimals of a point tell one vote in a hundred million.
_FIGURES_FORMAT = "%.6f," * len(_POINTS) + "%.6f,%d,"
_figures, _outcome = attrgetter(*_FIGURES), attrgetter(*_OUTCOME)
_ESTIMATES = ("remaining", "remaining_lo90", "remaining_hi90", "recount_probability", "margin")
_Candidate = msgspec.defstruct("Candidate", CandidateForecast._fields, gc=False)  # far quicker to make than a dict
JSON_VERSION = 1  # rises when a field goes or changes its meaning, not when one is added


def write_header(file: TextIO) -> None:
    file.write(",".join(FORECAST_COLUMNS) + "\n")


def write_rows(file: TextIO, forecast: NightForecast, time: str, spell: Callable[[str], str] = safe_text) -> None:
    """Writes a forecast's rows, with `time` as given, and each race, candidate and party as `spell` returns it."""
    when = _cells(time)
    file.write(
        "".join(
            f"{when},{_names(spell, race_id, row.candidate, row.party)},{figures}"
            for race_id, race in forecast.races.items()
            for row, figures in zip(race.candidates, _figure_cells(race), strict=False)
        )
    )


def _figure_cells(race: RaceForecast) -> list[str]:
    """Kept with the forecast, whose rows are written both to the store and to the site."""
    cells: list[str] | None = race.facts.get(_FIGURES_FORMAT)
    if cells is None:
        cells = race.facts[_FIGURES_FORMAT] = [
            f"{row.votes},{race.remaining},{_FIGURES_FORMAT % _figures(row)}{_outcome_cells(row)}"
            for row in race.candidates
        ]
    return cells


def _outcome_cells(row: CandidateForecast) -> str:
    chance = "" if row.outcome_probability is None else f"{row.outcome_probability:.6f}"
    seats = ",," if row.seats is None else f"{row.seats},{row.seats_lo90},{row.seats_hi90}"
    return f"{chance},{row.outcome_projected:d},{seats}\n"


def table_rows(forecast: NightForecast, time: object = None) -> list[dict[str, object]]:
    """The same table as a dict for each row. The time is the forecast's, in ISO 8601, unless one is given."""
    when = time or format_time(forecast.time)
    return [
        dict(
            zip(
                FORECAST_COLUMNS, (when, race_id, *row[:3], race.remaining, *_figures(row), *_outcome(row)), strict=True
            )
        )
        | {"projected": int(row.projected), "outcome_projected": int(row.outcome_projected)}
        for race_id, race in forecast.races.items()
        for row in race.candidates
    ]


def made_safe(rows: str) -> str:
    """Rows that were written with their names as they are, as `write_rows` would write them by default.

    Those stored by an earlier version have fewer columns, and get empty cells for the rest.
    """
    blanks, width = [""] * len(_OUTCOME), len(FORECAST_COLUMNS) - 4
    return "".join(
        f"{time},{_names(safe_text, race, candidate, party)},{','.join([*figures, *blanks][:width])}\n"
        for time, race, candidate, party, *figures in csv.reader(io.StringIO(rows, newline=""))
    )


@lru_cache(maxsize=65_536)
def _names(spell: Callable[[str], str], *names: str) -> str:
    """A row's names as CSV cells. They recur at every time, so each is quoted once."""
    return _cells(*map(spell, names))


def _cells(*texts: str) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(texts)
    return line.getvalue().removesuffix("\r\n")


def forecast_csv(forecast: NightForecast) -> str:
    table = io.StringIO()
    write_header(table)
    time, blanks = format_time(forecast.time), "," * (len(FORECAST_COLUMNS) - FORECAST_COLUMNS.index("remaining"))
    shown = {key: race for key, race in forecast.races.items() if race.race.shows_forecast}
    write_rows(table, replace(forecast, races=shown), time)
    for key, race in forecast.races.items():
        for row in () if key in shown else race.candidates:
            table.write(f"{time},{_names(safe_text, key, row.candidate, row.party)},{row.votes}{blanks}\n")
    return table.getvalue()


def places_csv(race: RaceForecast, units: UnitForecasts) -> str:
    """A race's counted votes, a row for each place, way of voting and candidate."""
    names = [_names(safe_text, row.candidate, row.party) for row in race.candidates]
    places = zip(units.id.tolist(), units.name.tolist(), units.mode.tolist(), units.votes.tolist(), strict=True)
    rows = (
        f"{_names(safe_text, race.race.id, unit, name, mode)},{candidate},{votes}\n"
        for unit, name, mode, own in places
        if unit or any(own)
        for candidate, votes in zip(names, own, strict=True)
    )
    return "race,unit,name,mode,candidate,party,votes\n" + "".join(rows)


def addresses_csv(races: Sequence[Race], url: str) -> str:
    rows = (_names(safe_text, race.id, race.name, url + race_file(race.id), url + card_file(race.id)) for race in races)
    return "\n".join(["race,name,page,card", *rows, ""])


def forecast_json(
    forecast: NightForecast, entries: Sequence[Entry], has_places: Callable[[str], bool], title: str, label: str
) -> str:
    document = {
        "version": JSON_VERSION,
        "title": title,
        "label": label,
        "time": format_time(forecast.time),
        "races": [json_part(_race(entry, forecast, has_places)) for entry in entries],
        "chambers": forecast.chambers,
    }
    return json_text(document)


def _race(entry: Entry, night: NightForecast, has_places: Callable[[str], bool]) -> dict[str, object]:
    race = entry.standing.race
    forecast = night.races[race.id]  # with the parties as the feed spells them
    fields: dict[str, object] = {
        "race": race.id,
        "name": race.name,
        "page": race_file(race.id),
        "places": places_file(race.id) if has_places(race.id) else None,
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
        "precincts_reporting": forecast.count.precincts[0] if forecast.count.precincts[1] else None,
        "precincts": forecast.count.precincts[1] or None,
        "remaining": forecast.remaining,
        "remaining_lo90": forecast.remaining_lo90,
        "remaining_hi90": forecast.remaining_hi90,
        "recount_probability": forecast.recount_probability,
        "projections": [{"fate": fate or "first", "candidate": name} for fate, name in forecast.projections],
        "outcome": entry.standing.outcome._asdict() if entry.standing.complete and not race.slice_of else None,
        "margin": forecast.margin and forecast.margin._asdict(),
        "rounds": [dict(own) for own in race.rounds],
        "candidates": list(starmap(_Candidate, forecast.candidates)),
        "blocs": [bloc._asdict() for bloc in forecast.blocs],
    }
    if race.shows_forecast:
        return fields
    blank = dict.fromkeys(CandidateForecast._fields[3:])
    return fields | dict.fromkeys(_ESTIMATES) | {"candidates": [row._asdict() | blank for row in forecast.candidates]}
