"""Live election-night forecasts. The names in `forecaster.api` are the Python API, and can be imported from here."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    pass

_API = "Constants Counts Election Engine ForecasterError Race Report Rule backtest read_night table_rows".split()  # noqa: SIM905


def __getattr__(name: str) -> object:
    """Loads the API when it is first used, as every command imports this package and few need NumPy."""
    if name not in (*_API, "__all__"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("forecaster.api"), name)


def __dir__() -> list[str]:
    return _API
