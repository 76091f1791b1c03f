"""Each race's shares by party in earlier elections."""

from collections import defaultdict

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.election.election import PastShare
from forecaster.election.errors import ForecasterError
from forecaster.inputs import spellings
from forecaster.inputs.tables.columns import Table
from forecaster.inputs.tables.reader import read_table

_COLUMNS = {
    "race": spellings.RACE,
    "year": ("cycle", "election year"),
    "party": spellings.PARTY,
    "share": ("pct", "percent", "percentage", "vote share"),
    "votes": spellings.VOTES,
}


def parse_history(data: bytes, source: str) -> dict[str, tuple[PastShare, ...]]:
    table = read_table(data, source, _COLUMNS, ("race", "year", "party"))
    if "share" not in table and "votes" not in table:
        raise ForecasterError(f"{source} has neither a 'share' nor a 'votes' column; add one.")
    table.require("race", "party")
    race, party = spellings.one_spelling(table.column("race")), table.column("party").map(spellings.party_name)
    year = table.numbers("year", 1700, 2200, required=True)
    key = "share" if "share" in table else "votes"
    sizes = table.numbers(key, 0, 100 if key == "share" else 1e10, counts=key == "votes", required=True)
    rows = table.distinct_rows([race.codes, year, party.codes], {key: sizes}, "race, year and party")
    election = np.unique(race.codes[rows] * 10_000.0 + year[rows], return_inverse=True)[1]
    shares = _shares(table.select(rows), key, sizes[rows], election)
    history = defaultdict(list)
    for row, share in zip(rows.tolist(), shares.tolist(), strict=True):
        history[race.values[race.codes[row]]].append(PastShare(float(year[row]), party.values[party.codes[row]], share))
    return {race_id: tuple(past) for race_id, past in history.items()}


def _shares(table: Table, key: str, sizes: Floats, election: Ints) -> Floats:
    totals: Floats = np.bincount(election, sizes)[election].astype(np.float64)
    if key == "votes":
        table.refuse(sizes == totals, "is all of that year's votes; list the other parties too, or give shares", key)
        return sizes / totals
    whole = 100 if (sizes > 1).any() or table.column(key).where(lambda text: "%" in text).any() else 1
    table.refuse(totals > 1.05 * whole, "and the other shares of that year add up to more than 100%", key)
    return sizes / whole
