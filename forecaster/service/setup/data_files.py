"""Adds races to baseline.csv and units.csv, and loses nothing that was in them."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from pathlib import Path

from forecaster.election.errors import ForecasterError
from forecaster.inputs.baseline import BASELINE_COLUMNS
from forecaster.inputs.files import read_file
from forecaster.inputs.night import find_table
from forecaster.inputs.tables.reader import Spellings, read_table
from forecaster.inputs.units import UNIT_COLUMNS
from forecaster.inputs.writing import write_rows
from forecaster.service.setup.wording import some
from forecaster.site.files import replacing
from forecaster.wording import count_of

Row = Mapping[str, object]
Rows = Iterator[Row]
ByRace = Mapping[str, Sequence[Row]]


def save_tables(folder: Path, baseline: ByRace, units: ByRace, replace: bool) -> Iterator[str]:
    """Other races' rows always stay. So does a race's list of units, unless it is to be replaced."""
    folder.mkdir(parents=True, exist_ok=True)
    old_baseline, old_units = _rows(folder, "baseline", BASELINE_COLUMNS), _rows(folder, "units", UNIT_COLUMNS)
    baseline, units = ({race: _as_text(race, own) for race, own in new.items() if own} for new in (baseline, units))
    if not replace:
        if changed := [race for race, rows in baseline.items() if old_baseline.get(race, rows) != rows]:
            fix = "add --replace, which keeps a copy, or choose other races with --race"
            raise ForecasterError(f"{folder / 'baseline.csv'} already has other rows for {some(changed)}; {fix}.")
        if kept := [race for race, rows in units.items() if old_units.get(race, rows) != rows]:
            yield f"Left your units of {some(kept)} as they are."
        units = {race: rows for race, rows in units.items() if race not in old_units}
    yield from _save(folder / "baseline.csv", old_baseline, baseline)
    yield from _save(folder / "units.csv", old_units, units)


def _as_text(race: str, rows: Sequence[Row]) -> list[Row]:
    return [{"race": race} | {key: str(value) for key, value in row.items() if value != ""} for row in rows]


def _rows(folder: Path, name: str, columns: Spellings) -> dict[str, list[Row]]:
    path = find_table(folder, name)
    if not path:
        return {}
    if path.name != f"{name}.csv":
        raise ForecasterError(f"{path} cannot be added to; save it as {name}.csv, or move it out of the folder.")
    table = read_table(read_file(path), str(path), columns, ("race",))
    headers = [*table.places, *(table.headers[place] for place in table.unnamed())]
    by_race: dict[str, list[Row]] = {}
    keys: list[str | int] = [*table.places, *table.unnamed()]
    for cells in zip(*(table.texts(key).tolist() for key in keys), strict=True):
        by_race.setdefault(cells[0], []).append({key: cell for key, cell in zip(headers, cells, strict=True) if cell})
    return by_race


def _save(path: Path, old: ByRace, new: ByRace) -> Iterator[str]:
    if all(old.get(race) == rows for race, rows in new.items()):
        return
    if path.exists():
        copy = next(copy for number in count(1) if not (copy := Path(f"{path}.{number}.bak")).exists())
        shutil.copyfile(path, copy)
        yield f"Kept the old file as {copy}."
    rows = [row for own in {**old, **new}.values() for row in own]
    first = ("race", "unit", "mode", "party", "votes") if path.stem == "baseline" else UNIT_COLUMNS
    header = list(dict.fromkeys([*first, *(key for row in rows for key in row)]))
    with replacing(path) as file:
        write_rows(header, ([row.get(key, "") for key in header] for row in rows), file)
    yield f"Wrote {path}: {count_of(len(rows), 'row')}."
