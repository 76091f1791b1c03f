"""A race whose places are split among a mapping's files."""

import pytest

from forecaster.feeds.reading import Reply
from forecaster.ingest.arrivals import Arrival
from tests.feeds.replies import as_json
from tests.pipeline.newsdesk import CLOSED, Newsdesk, checked_export, feed

MAPPING = """companions = ["ash.dat", "oak.dat"]
[feeds.mapping]
county = "county"
[feeds.mapping.races]
each = "races"
race = "title"
status = "status"
people = { each = "entries(votes)", candidate = "key", votes = "value" }
"""
CONFIG = feed("state", "json", MAPPING) + CLOSED


def county(name, **races):
    listed = [
        {"title": title, "votes": {"Amber": amber, "Teal": teal}, "status": "final" if amber else ""}
        for title, (amber, teal) in races.items()
    ]
    return as_json({"county": name, "races": listed})


ELM, ASH = county("Elm", governor=(6100, 3900), house=(6000, 3800)), county("Ash", governor=(2200, 2100))
OAK = county("Oak", governor=(9000, 11_000), house=(7000, 13_000))


@pytest.fixture
def desk(tmp_path):
    made = Newsdesk(tmp_path)
    yield made
    made.database.close()


def projected(desk, oak, elm=ELM):
    """Who is projected in the house race, once the files have stood for a while."""
    desk.wait(10)
    desk.worker.store(Arrival("state", "json", desk.time, Reply(elm, rest=(ASH, oak))))
    desk.wait(4000)
    return [name for name, is_projected in desk.shown("projected")["house"].items() if is_projected]


def test_nobody_is_projected_until_every_file_has_come_and_a_later_failure_retracts_nothing(desk):
    desk.start(CONFIG)
    assert projected(desk, b"", county("Elm", governor=(0, 0), house=(0, 0))) == []
    assert projected(desk, b"") == []
    assert projected(desk, OAK) == ["Teal"]
    assert projected(desk, b"<html>busy</html>") == ["Teal"]
    desk.start()
    assert projected(desk, b"") == ["Teal"]
    assert not desk.alerts("retraction")
    checked_export(desk.folder)


def test_a_race_that_is_marked_whole_waits_for_no_file(desk):
    desk.start(CONFIG + '[[races]]\nmatch = "house"\nwhole = true\n')
    assert projected(desk, b"") == ["Amber"]


def test_a_race_whose_units_have_all_come_waits_for_no_file(desk):
    desk.start(CONFIG, units="race,unit\nhouse,Elm\ngovernor,Elm\ngovernor,Ash\ngovernor,Oak\n")
    assert projected(desk, b"") == ["Amber"]
    assert desk.election.race("governor").slice_of
    checked_export(desk.folder)


def test_a_race_that_had_no_votes_when_every_file_was_in_waits_for_one_that_then_fails(desk):
    desk.start(CONFIG)
    assert projected(desk, county("Oak", test=(0, 0)), county("Elm", governor=(0, 0), house=(0, 0))) == []
    assert projected(desk, b"") == []
    assert projected(desk, OAK) == ["Teal"]
