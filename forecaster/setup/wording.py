"""The sentences in which `init`, `baseline` and `check` tell of many races at once."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from forecaster.election.race import Race
from forecaster.feeds.reading import Reading
from forecaster.text import count_of, first_few, printable

_HALF = 28  # of the longest name, in characters
_PARTICULARS = re.compile(r"'[^']*'|“[^”]*”|\([^)]*\)|[\d, ]")
_DAMAGE_SHOWN = 2


def some(names: Sequence[str], most: int = 5) -> str:
    return first_few(names, most, lambda name: f"'{clipped(name)}'")


def clipped(name: str) -> str:
    """Keeps a long name's end, which tells its district."""
    return name if len(name) <= 2 * _HALF else f"{name[: _HALF - 3]}...{name[-_HALF:]}"


def from_here(path: Path) -> Path:
    """A path as the user would type it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def tell(lines: Iterable[str]) -> None:
    for line in lines:
        print(printable(line))


def grouped(said: Iterable[tuple[str, str]], most: int) -> list[str]:
    """Tells races' sentences together. Those that differ only in names and figures are told once, by an example."""
    kinds: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    said = list(said)
    is_short = len({text for _, text in said}) <= most
    for name, text in said:
        kind = text if is_short else _PARTICULARS.sub("", text)
        kinds[kind][text].append(name)
    lines = []
    for texts in kinds.values():
        (text, names), *others = sorted(texts.items(), key=lambda item: -len(item[1]))
        more = len({name for _, own in others for name in own})
        likewise = f" Likewise {count_of(more, 'other race') if names[0] else f'{len(others):,} more'}."
        lines.append(f"{some(names, 2) + ': ' if names[0] else ''}{text}{likewise * bool(others)}")
    if len(lines) > most:
        return [*lines[:most], f"And {count_of(len(lines) - most, 'more note')}; see one race's with --race."]
    return lines


def ambiguities(races: Sequence[Race], most: int) -> Iterator[str]:
    if unclear := [(race.name, race.ambiguity) for race in races if race.ambiguity]:
        yield f"The file is ambiguous about {count_of(len(unclear), 'race')}, in which nobody is projected:"
        yield from (f"    {line}" for line in grouped(unclear, most))


def damage(reading: Reading) -> Iterator[str]:
    yield from [f"The feed {reading.problem}."] if reading.problem else []
    yield from reading.notes
    if reading.damage:
        yield "Some cells cannot be read. A place whose votes are among them keeps its last good count:"
        yield from (f"    {sentence}" for sentence in reading.damage[:_DAMAGE_SHOWN])
        if len(reading.damage) > _DAMAGE_SHOWN:
            yield f"    And {len(reading.damage) - _DAMAGE_SHOWN:,} more."
