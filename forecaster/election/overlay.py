"""What the feeds and the config say of races and units, beyond the user's files."""

from dataclasses import dataclass, field

from forecaster.election.description import Place
from forecaster.election.race import Race


@dataclass(frozen=True, slots=True)
class Overlay:
    ids: dict[str, str] = field(default_factory=dict)  # a race's id in the files -> its id tonight
    races: dict[str, Race] = field(default_factory=dict)  # these already hold what the files say of them
    places: dict[str, dict[str, Place]] = field(default_factory=dict)
    baselines: dict[str, str] = field(default_factory=dict)  # race -> the contest whose baseline it borrows
    fully_listed: tuple[str, ...] = ()  # races whose `places` are all that they have
    left_out: tuple[str, ...] = ()  # races in the files that are not tonight's
    notes: tuple[str, ...] = ()
