"""When a sum of feeds is complete. Each feed vouches only for its own list of units."""

import pytest

from tests.pipeline.newsdesk import CLOSED, Newsdesk, checked_export, feed

SUM = feed("elm") + feed("oak") + CLOSED + '[[races]]\nmatch = "mayor"\nsum = ["elm", "oak"]\n'
HILL, DALE, FORD = "Hill,3100,2000,complete,,", "Dale,2900,1950,complete,,", "Ford,900,1400,complete,,"
HOUR = 3600


@pytest.fixture
def desk(tmp_path):
    made = Newsdesk(tmp_path)
    made.start(SUM)
    yield made
    made.database.close()


def sheet(*lines):
    """Each line is a unit, Amber's and Teal's votes, a status, and the precincts reporting and in all."""
    rows = ["race,unit,candidate,votes,status,precincts_reporting,precincts_total"]
    for unit, amber, teal, progress in (line.split(",", 3) for line in lines):
        rows += [f"mayor,{unit},Amber,{amber},{progress}", f"mayor,{unit},Teal,{teal},{progress}"]
    return "\n".join([*rows, ""]).encode()


def count_elm(desk, has_total=False):
    desk.send("elm", sheet(HILL, "Dale,0,0,,,", *[",3100,2000,,1,2"] * has_total))
    desk.send("elm", sheet(HILL, DALE, *[",6000,3950,,2,2"] * has_total))


def left(desk):
    return desk.shown("remaining")["mayor"]["Amber"]


def is_projected(desk):
    return bool(desk.shown("projected")["mayor"]["Amber"])


@pytest.mark.parametrize("elm_has_total", [False, True])
@pytest.mark.parametrize("oak_lists_empty_units", [False, True])
def test_a_sum_is_not_complete_while_one_feed_says_that_precincts_are_out(desk, elm_has_total, oak_lists_empty_units):
    count_elm(desk, elm_has_total)
    if oak_lists_empty_units:
        desk.send("oak", sheet("Ford,0,0,,,", ",0,0,,0,10"))
    desk.send("oak", sheet(FORD, ",900,1400,,1,10"))
    desk.wait(1.5 * HOUR)
    assert left(desk) > 9 * 1000
    assert not desk.alerts("projection")
    assert ("precincts" in (desk.folder / "site" / "results.txt").read_text()) == elm_has_total
    desk.start()
    desk.send("oak", sheet(FORD, ",900,1400,,10,10"))
    assert (left(desk), is_projected(desk)) == (0, True)
    checked_export(desk.folder)


def test_one_feeds_empty_unit_does_not_close_anothers_list(desk):
    count_elm(desk)
    desk.send("oak", sheet(FORD))
    desk.send("oak", sheet(FORD, "Mill,800,1300,complete,,"))
    desk.wait(1.5 * HOUR)
    assert (left(desk) > 1000, is_projected(desk)) == (True, False)
    checked_export(desk.folder)


def test_inputs_that_list_only_one_feeds_units_do_not_close_anothers_list(desk):
    desk.start(units="race,unit\nmayor,Hill\nmayor,Dale\nmayor,Glen\n")
    desk.send("elm", sheet(HILL, DALE, "Glen,3300,2100,complete,,"))
    desk.send("oak", sheet(FORD))
    desk.send("oak", sheet(FORD, "Mill,800,1300,complete,,"))
    assert (left(desk) > 1000, is_projected(desk)) == (True, False)


def test_a_sum_of_final_sheets_is_complete_and_is_projected_once_the_last_has_stood(desk):
    desk.send("elm", sheet(HILL, DALE))
    desk.send("oak", sheet(FORD), after=2 * HOUR + 600)
    assert (left(desk), is_projected(desk)) == (0, False)
    desk.wait(HOUR - 10)
    assert not is_projected(desk)
    desk.wait(20)
    assert is_projected(desk)
    checked_export(desk.folder)


def test_a_feed_that_gives_only_its_total_has_no_more_units_to_list(desk):
    count_elm(desk)
    desk.send("oak", sheet(",400,700,,,"))
    desk.send("oak", sheet(",900,1400,complete,,"))
    assert (left(desk), is_projected(desk)) == (0, True)


def test_a_unit_is_no_respelling_of_another_feeds(desk):
    desk.send("elm", sheet("Ward 1,300,200,,,"))
    desk.send("oak", sheet("Ford,10,20,,,"))
    desk.send("oak", sheet("Ford,10,20,,,", "WARD 1,400,500,,,"))
    assert desk.shown() == {"mayor": {"Amber": 710, "Teal": 720}}
