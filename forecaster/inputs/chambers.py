"""The seats of each chamber that are not up tonight."""

from forecaster.inputs import spellings
from forecaster.inputs.tables.reader import read_table

_COLUMNS = {"chamber": (), "party": spellings.PARTY, "seats": ("seats not up", "holdovers", "not up")}


def parse_chambers(data: bytes, source: str) -> dict[str, dict[str, int]]:
    table = read_table(data, source, _COLUMNS, tuple(_COLUMNS))
    table.require("chamber", "party")
    chamber, party = spellings.one_spelling(table.column("chamber")), table.column("party").map(spellings.party_name)
    seats = table.whole_numbers("seats", 0, 10_000, required=True)
    holdovers: dict[str, dict[str, int]] = {}
    for row in table.distinct_rows([chamber.codes, party.codes], {"seats": seats}, "chamber and party"):
        holdovers.setdefault(chamber.values[chamber.codes[row]], {})[party.values[party.codes[row]]] = int(seats[row])
    return holdovers
