"""The night's ballots, past results and polls, as arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from forecaster.election.election import Election
from forecaster.election.poll import Poll
from forecaster.election.race import Ballot
from forecaster.model.prior.field import Axis, Field, find_axis, sums
from forecaster.model.prior.past import Record, read_record
from forecaster.model.prior.poll_table import PollTable, tabulate
from forecaster.model.prior.swing import Kin, find_kin


@dataclass(frozen=True, slots=True, eq=False)
class Evidence:
    """Nothing here depends on a constant."""

    election: Election
    field: Field
    record: Record
    table: PollTable
    axis: Axis
    kin: Kin

    @classmethod
    def of(cls, election: Election, ballots: Mapping[str, Ballot], polls: Mapping[str, Sequence[Poll]]) -> Self:
        field = Field.of(ballots)
        record, table = read_record(election, field), tabulate(election, field, polls)
        polled = field.normalised(sums(table.slot, table.share, len(field.race)))
        axis = find_axis(field, np.nan_to_num(record.share) + polled)
        return cls(election, field, record, table, axis, find_kin(field, axis, record))
