"""What is known of one race's cells before the count, as regression features."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import NamedTuple, Self

import numpy as np

from forecaster.election.arrays import Bools, Floats, row_sums
from forecaster.model.arrays.reporting_units import ReportingUnits

_MOST_PARTIES = 12
_TELLING_UNITS = 10


class Feature(NamedTuple):
    kind: str  # features of one kind share a prior
    name: str


@dataclass(frozen=True, slots=True, eq=False)
class RaceFeatures:
    unit_columns: dict[Feature, Floats]  # centred on the race
    mode_columns: dict[Feature, Floats]  # by cell: how a mode's baseline differs from its unit's
    offset: Floats  # (cells, candidates): how far the candidates' parties stood from their race-wide shares
    size: Floats  # (units,): baseline votes, else the electorate at the others' turnout; NaN where unknown
    guessed: Bools  # (units,): it has no baseline of its own
    baseline_spread: float  # the variance of units' baseline shares about what stands in for a missing one
    unmatched: float  # the part of the baseline that went to parties with no candidate tonight
    room: Floats  # (units,): how much a share can move, 1 for an average unit and less for a lopsided one

    @classmethod
    def of(cls, race: ReportingUnits) -> Self:
        reference, rows = race.reference, race.unit_known
        group = reference.group[rows]
        opens_group = np.append(True, group[1:] != group[:-1])
        votes, electorate = reference.baseline[""][rows], reference.electorate[rows]
        guessed = np.isnan(reference.size[rows])
        turnout = reference.size[rows] / electorate
        size = np.where(guessed, electorate * _median(turnout, np.nan), reference.size[rows])
        bulk = np.where(np.isnan(size), electorate, size)
        weight = np.where(np.isnan(bulk), _median(bulk, 1.0), bulk)

        overall = votes.sum(axis=0) / max(votes.sum(), 1)
        lean = votes / votes.sum(axis=1, keepdims=True).clip(min=1) - overall
        stand_in = _group_means(lean, ~guessed, opens_group)
        variety = max(1 - overall @ overall, 0.1)
        spread = ((lean - stand_in)[~guessed] ** 2).sum() / max((~guessed).sum(), 1) / variety
        lean = np.where(guessed[:, None], stand_in, lean)
        lean -= weight @ lean / weight.sum()

        own = race.cell_baseline.sum(axis=1, keepdims=True)
        # Shrunk, so that a mode with a handful of votes last time says little.
        mode_lean = (race.cell_baseline - own * (lean + overall)[race.cell_unit]) / (own + 20)
        mode_lean[race.cell_mode == ""] = 0
        parties = np.argsort(-overall, kind="stable")[:_MOST_PARTIES]
        columns = {Feature("party", str(at)): lean[:, party] for at, party in enumerate(parties)}
        if len(rows) > 1:
            within = np.cumsum(opens_group) - 1
            columns[Feature("size", "unit")] = np.log(bulk)
            columns[Feature("size", "group")] = np.log(np.bincount(within, weight)[within] / weight)
            columns[Feature("turnout", "")] = np.log(turnout.clip(0.05, 2))
            columns[Feature("guessed", "")] = guessed * 1.0
            columns |= _bends(lean, weight, _centred([np.log(bulk)], weight)[0])
            columns |= {Feature("covariate", name): values[rows] for name, values in reference.covariates.items()}
        centred = _centred(list(columns.values()), weight)
        varies = (abs(centred).max(axis=1, initial=0) > 1e-9).tolist()
        by_mode = {Feature("mode party", str(at)): mode_lean[:, party] for at, party in enumerate(parties[:2])}
        matched = [party for party in race.party_of if party is not None]
        room = (1 - ((lean + overall) ** 2).sum(axis=1)).clip(min=0.05) if len(overall) > 1 else np.ones(len(rows))
        offset = race.by_candidate(lean[race.cell_unit] + mode_lean, 0.0)
        return cls(
            unit_columns={feature: centred[at] for at, feature in enumerate(columns) if varies[at]},
            mode_columns={feature: column for feature, column in by_mode.items() if column.any()},
            offset=offset - row_sums(offset)[:, None] / offset.shape[1],
            size=size,
            guessed=guessed,
            baseline_spread=float(spread),
            unmatched=float(1 - overall[matched].sum()),
            room=room / (weight @ room / weight.sum()),
        )


def _bends(lean: Floats, weight: Floats, bulk: Floats) -> dict[Feature, Floats]:
    """Products of the baseline's main axes, which let the swing bend and differ between large places and small."""
    if lean.shape[1] < 2 or not lean.any():
        return {}
    _, axes = np.linalg.eigh((lean * weight[:, None]).T @ lean)
    first, second = (lean @ axes[:, [-1, -2]]).T
    bends = {Feature("curve", "1"): first**2, Feature("curve", "size"): first * bulk}
    if lean.shape[1] > 3:
        bends |= {Feature("curve", "2"): second**2, Feature("curve", "axes"): first * second}
    return bends


def _group_means(values: Floats, reference: Bools, opens: Bools) -> Floats:
    """The mean of the known rows in each row's group, shrunk toward zero by one row."""
    starts = np.flatnonzero(opens)
    means = (
        np.add.reduceat(values * reference[:, None], starts) / (np.add.reduceat(reference * 1.0, starts) + 1)[:, None]
    )
    return np.asarray(means[np.cumsum(opens) - 1])


def shared_unit_keys(race: ReportingUnits) -> list[tuple[str, str]]:
    """Keys that are equal for one unit in several races. Two small races' Ward 1 are one only if named alike."""
    names, is_large = race.reference.name[race.unit_known].tolist(), len(race.unit_id) >= _TELLING_UNITS
    return [
        (unit, name if unit and (name or is_large) else race.race)
        for unit, name in zip(race.unit_id, names, strict=True)
    ]


def _centred(columns: Sequence[Floats], weight: Floats) -> Floats:
    """(columns, units), with zero for what is unknown."""
    table = np.reshape(columns, (-1, len(weight)))
    reference = np.isfinite(table)
    table = np.where(reference, table, 0)
    return np.asarray((table - (table @ weight / np.maximum(reference @ weight, 1e-300))[:, None]) * reference)


def _median(values: Floats, otherwise: float) -> float:
    return float(median(values[np.isfinite(values)].tolist() or [otherwise]))
