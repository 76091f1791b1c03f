"""A race's seats come from its column, or else from its name."""

import pytest

from forecaster.inputs.races import parse_races


@pytest.mark.parametrize(
    ("row", "seats", "votes_each"),
    [
        ("Council (Elect 3),,", 3, 3),
        ("Council - Vote for up to 2,,", 2, 2),
        ("Council (Elect 3),,1", 1, 1),
        ("Council 2,,", 1, 1),
        ("Council (Vote for 2),majority,", 1, 1),
        ("Assembly,party_list,12", 12, 1),
    ],
)
def test_seats(row, seats, votes_each):
    race = parse_races(f"race,name,rule,seats\na,{row}\n".encode(), "races.csv")[0]["a"]
    assert (race.seats, race.votes_each) == (seats, votes_each)
