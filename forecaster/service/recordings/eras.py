"""Where a night folder keeps inputs that were edited during the night, so that a backtest can stand on them again."""

from datetime import UTC, datetime
from pathlib import Path

from forecaster.election.errors import ForecasterError

_FOLDER = "earlier"
_NAME = "until-%Y%m%dT%H%M%S.%fZ"


def era_folder(night: Path, until: datetime) -> Path:
    return night / _FOLDER / until.strftime(_NAME)


def read_eras(night: Path) -> list[tuple[datetime, Path]]:
    """Each folder of inputs and the time that it gave way, in order. The last is the night folder itself."""
    eras = []
    for folder in (night / _FOLDER).glob("until-*"):
        try:
            eras.append((datetime.strptime(folder.name, _NAME).replace(tzinfo=UTC), folder))
        except ValueError:
            raise ForecasterError(f"{folder} is not named like until-20301106T011236.000000Z.") from None
    return [*sorted(eras), (datetime.max.replace(tzinfo=UTC), night)]
