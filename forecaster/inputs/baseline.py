"""How each race's units voted in an earlier election."""

import numpy as np

from forecaster.election.election import NO_SIZE, Baseline
from forecaster.inputs import spellings
from forecaster.inputs.tables.columns import runs, starts_of_runs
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
    more = {key: table.numbers(key, 0, most)[rows] for key, most in _MOST.items() if key in table.places}
    return {
        race.values[race.codes[rows[run.start]]]: Baseline(
            unit[run], mode[run], party[run], votes[run], **{key: values[run] for key, values in more.items()}
        )
        for run in runs(race.codes[rows])
    }
