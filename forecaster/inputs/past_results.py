"""The tables of earlier elections: the baseline, each race's history, and the seats that are not up tonight."""

from collections import defaultdict

import numpy as np

from forecaster.election.arrays import Floats, Ints
from forecaster.election.election import NO_SIZE, Baseline, PastShare
from forecaster.election.errors import ForecasterError
from forecaster.inputs import spellings
from forecaster.inputs.tables.columns import Table, runs, starts_of_runs
from forecaster.inputs.tables.reader import read_table

BASELINE_COLUMNS = {
    "race": spellings.RACE,
    "unit": spellings.UNIT,
    "mode": spellings.MODE,
    "party": spellings.PARTY,
    "votes": spellings.VOTES,
    "candidate": ("candidate name",),
    "size_sd": (),
    "lean_sd": (),
    "late_share": (),
}
_MOST = {"size_sd": NO_SIZE, "lean_sd": 200, "late_share": 1}
_HISTORY_COLUMNS = {
    "race": spellings.RACE,
    "year": ("cycle", "election year"),
    "party": spellings.PARTY,
    "share": ("pct", "percent", "percentage", "vote share"),
    "votes": spellings.VOTES,
}
_Seats = dict[str, dict[str, int]]
_CHAMBER_COLUMNS = {
    "chamber": (),
    "party": spellings.PARTY,
    "seats": ("seats not up", "holdovers", "not up"),
    "before": ("seats before", "last seats", "previous seats"),
}


def parse_baselines(data: bytes, source: str) -> dict[str, Baseline]:
    """Where the file names candidates, those of one party are added together."""
    table = read_table(data, source, BASELINE_COLUMNS, ("race", "party", "votes"))
    table.require("race")
    race = spellings.one_spelling(table.column("race"))
    keys = [
        spellings.unit_ids(table.column("unit")),
        table.column("mode").map(spellings.mode_name),
        table.column("party").map(spellings.party_name),
    ]
    codes = [race.codes, *(key.codes for key in keys)]
    votes = table.numbers("votes", 0, 1e10, counts=True, required=True)
    lines = [table.column(key).map(str.lower).codes for key in ("party", "candidate")]
    rows = table.distinct_rows([*codes, *lines], {"votes": votes}, "race, unit, mode and party")
    starts = np.flatnonzero(starts_of_runs([column[rows] for column in codes]))
    rows, votes = rows[starts], np.add.reduceat(votes[rows], starts)
    unit, mode, party = (key.texts()[rows] for key in keys)
    more = {key: table.numbers(key, 0, most)[rows] for key, most in _MOST.items() if key in table.positions}
    return {
        race.values[race.codes[rows[run.start]]]: Baseline(
            unit[run], mode[run], party[run], votes[run], **{key: values[run] for key, values in more.items()}
        )
        for run in runs(race.codes[rows])
    }


def parse_history(data: bytes, source: str) -> dict[str, tuple[PastShare, ...]]:
    table = read_table(data, source, _HISTORY_COLUMNS, ("race", "year", "party"))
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


def parse_chambers(data: bytes, source: str) -> tuple[_Seats, _Seats]:
    """By chamber and party: the seats that are not up tonight, and all those held going in."""
    table = read_table(data, source, _CHAMBER_COLUMNS, ("chamber", "party"))
    if "seats" not in table and "before" not in table:
        raise ForecasterError(f"{source} has neither a 'seats' nor a 'before' column; add one.")
    table.require("chamber", "party")
    chamber, party = spellings.one_spelling(table.column("chamber")), table.column("party").map(spellings.party_name)
    seats = {
        key: table.whole_numbers(key, 0, 10_000, required=key == "seats" and "before" not in table)
        for key in ("seats", "before")
    }
    found: tuple[_Seats, _Seats] = {}, {}
    for row in table.distinct_rows([chamber.codes, party.codes], seats, "chamber and party"):
        for own, column in zip(found, seats.values(), strict=True):
            if np.isfinite(column[row]):
                own.setdefault(chamber.values[chamber.codes[row]], {})[party.values[party.codes[row]]] = int(
                    column[row]
                )
    return found
