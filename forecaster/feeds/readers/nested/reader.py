"""Reads JSON or XML by a mapping: it is unfolded into a table, which is read as a flat file is.

Publishers' formats are mappings in presets.toml.
"""

import gc
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from importlib.resources import files
from typing import Any

import numpy as np

from forecaster.election.errors import ForecasterError
from forecaster.election.race import PLACES_RECEIVED
from forecaster.feeds.decoding import from_json, xml_tree
from forecaster.feeds.readers.flat.keys import only
from forecaster.feeds.readers.flat.lines import lined_up
from forecaster.feeds.readers.flat.reader import reading_of
from forecaster.feeds.readers.nested.rows import Unfolding
from forecaster.feeds.reading import Options, Parts, Reading, each_file, left_out
from forecaster.inputs.settings.feeds import Columns
from forecaster.inputs.settings.mapping import parse_mapping, settings_of
from forecaster.inputs.tables.columns import Column, Table, combined, groups
from forecaster.inputs.tables.damage import Damage

PRESETS: dict[str, dict[str, Any]] = tomllib.loads(files(__package__).joinpath("presets.toml").read_text("utf-8"))
_MOST_WRAPPINGS = 3


def read_mapped(language: str, parts: Parts, source: str, options: Options) -> Reading:
    if not options.get("mapping"):
        raise ForecasterError(
            f"{source} needs a mapping. `forecaster init DIR --from FILE` writes one, and "
            "`forecaster read DIR/election.toml` tries it."
        )
    return _read(language, options["mapping"], parts, source, options)


def read_preset(name: str, parts: Parts, source: str, options: Options) -> Reading:
    """A preset has a branch for each of its publisher's layouts, so it is no fault that some find nothing."""
    language = PRESETS[name].get("language", "json")
    return replace(_read(language, PRESETS[name], parts, source, options, is_preset=True), notes=())


def decoded(language: str, data: bytes, source: str) -> Any:
    if language == "xml":
        return xml_tree(data, source)
    value = from_json(data, source, object)
    for _ in range(_MOST_WRAPPINGS):  # some servers send their JSON as one JSON text
        value = from_json(value.encode(), source, object) if isinstance(value, str) else value
    return value


def _as_slices(table: Table) -> Table:
    """A file that is out may hold places of any race, so one that has no total of its own is not decided."""
    race = groups(*(table.column(key).map(str).codes for key in ("race", "district", "race_id")))[1]
    is_place = table.column("county").where(bool) | table.column("unit").where(bool)
    is_part = (np.bincount(race, ~is_place) == 0)[race]
    if not is_part.any():
        return table
    said = only(Column.same(PLACES_RECEIVED, len(table)), is_part)
    slices = combined(lambda own, said: own or said, table.column("slice_of"), said)
    return table.with_column("slice_of", slices, "slice_of")


@contextmanager
def _without_collection() -> Iterator[None]:
    """A decoded file is millions of objects with no cycles, which the collector would walk again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


@_without_collection()
def _read(
    language: str, mapping: Mapping[str, Any], parts: Parts, source: str, options: Options, is_preset: bool = False
) -> Reading:
    columns = Columns.model_validate(settings_of(mapping) | (options.get("columns") or {}) | {"modes": []})
    top = parse_mapping(
        {key: value for key, value in mapping.items() if key not in ("language", "may_be_empty")}, language
    )
    in_hand, faults = each_file(parts, source, lambda data, name: decoded(language, data, name))
    unfolding = Unfolding(source, list(in_hand.values()), is_preset)
    table = unfolding.table(top)
    awaited = len(parts)
    for at, number in enumerate(in_hand):
        is_known = "may_be_empty" in mapping and re.search(mapping["may_be_empty"].encode(), parts[number - 1])
        if is_known or at in unfolding.with_rows | unfolding.with_names:
            awaited -= 1
        elif at not in unfolding.with_empty_list:
            faults[number] = "does not have its format's layout"
    if len(faults) == sum(map(bool, parts)):
        cause = [*unfolding.damage, *(() if is_preset else unfolding.notes)]
        raise ForecasterError(next(iter(cause), f"{source} has no results where its format keeps them."))
    table = _as_slices(table) if awaited and len(table) else table
    in_hand.clear()
    unfolding.files = ()
    damage = Damage(unfolding.damage.copy())
    reading = reading_of(lined_up(table, columns, damage), columns, damage, options)
    is_whole = reading.is_whole and len(unfolding.with_rows) == len(parts) and not unfolding.damage
    return replace(reading, is_whole=is_whole, problem=left_out(faults, parts), notes=unfolding.notes)
