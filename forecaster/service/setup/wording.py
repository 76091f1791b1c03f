"""Names in the sentences that these commands print."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from forecaster.wording import first_few, printable

_HALF = 28  # of the longest name, in characters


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
