"""What every part of the benchmark is handed, and how it prints."""

from dataclasses import dataclass
from pathlib import Path
from tempfile import mkdtemp

SHARED = Path(__file__).resolve().parents[3] / "shared"


@dataclass(frozen=True)
class Setting:
    scratch: Path
    elex: str | None = None
    pymc: str | None = None
    updates: int = 200

    def folder(self) -> Path:
        return Path(mkdtemp(dir=self.scratch))


def heading(*names: str) -> None:
    row(*names)
    row(*["---"] * len(names))


def row(*cells: object) -> None:
    """A float is seconds."""
    print(
        "| " + " | ".join(duration(cell) if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )


def duration(seconds: float) -> str:
    if seconds < 0.1:
        return f"{1000 * seconds:.{1 if seconds < 0.01 else 0}f} ms"
    return f"{seconds:.{2 if seconds < 3 else 1}f} s"
