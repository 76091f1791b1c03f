"""Which of the inputs' units a feed's unit is, as more of them are listed."""

from tests.builders import Night, cell, election

PAST = {"Pine County": (5000, 5000), "Oak": (4000, 6000), "Elm": (4000, 6000)}


def test_a_closer_spelling_takes_over_a_units_baseline():
    city, county = cell((4500, 500), "Pine"), cell((2000, 1900), "Pine Co.")
    night = Night(election(PAST)).take(60, city)
    assert night.engine.identities.input_ids["r"] == {"Pine": "Pine County"}
    assert night.take(120, county).engine.identities.input_ids["r"] == {"Pine Co.": "Pine County"}


def test_a_complete_unit_is_not_replaced_by_one_of_a_like_name():
    night = Night(election(PAST)).take(60, cell((4500, 500), "Pine", status="complete"))
    night.take(120, cell((5000, 4900), "Pine Co.", status="complete"))
    assert (night.votes, night.race.count.flagged) == ([9500, 5400], 1)
