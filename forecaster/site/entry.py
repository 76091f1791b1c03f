"""A race as the site knows it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from forecaster.desk.standing import Standing
from forecaster.election.alert import Alert
from forecaster.election.group import Group


class Entry(NamedTuple):
    standing: Standing
    colours: Mapping[str, str]  # by candidate
    groups: Sequence[Group]
    alerts: Sequence[Alert]  # its own, oldest first
    lapsed: Alert | None  # a projection that stands, though its rule is not met just now
    shown: object  # equal for as long as its figures would be shown alike
