"""Nobody is projected while another feed's count could change the winner, and lag alone holds nobody back."""

import pytest

from tests.pipeline.newsdesk import Newsdesk, checked_export, feed

CONFIG = feed("one") + feed("two") + '[[races]]\npolls_close = "2030-11-05 20:00 America/New_York"\n'


@pytest.fixture
def desk(tmp_path):
    made = Newsdesk(tmp_path)
    made.start(CONFIG)
    yield made
    made.database.close()


def count(amber, teal, reporting=19):
    header = "race,candidate,votes,precincts_reporting,precincts_total\n"
    return f"{header}mayor,Amber,{amber},{reporting},20\nmayor,Teal,{teal},{reporting},20\n".encode()


def places(**units):
    rows = (
        f"mayor,{unit},{name},{votes},complete\n"
        for unit, pair in units.items()
        for name, votes in zip(("Amber", "Teal"), pair, strict=True)
    )
    return f"race,unit,candidate,votes,status\n{''.join(rows)}".encode()


def is_projected(desk):
    desk.wait(1800)
    return bool(desk.shown("projected")["mayor"]["Amber"])


@pytest.mark.parametrize(
    ("backup", "projected"),
    [
        pytest.param(count(7000, 3000), True, id="the same"),
        pytest.param(count(3500, 1500, 10), True, id="behind"),
        pytest.param(count(200, 900, 2), True, id="behind, with another early leader"),
        pytest.param(count(10, 30, 1), True, id="far behind"),
        pytest.param(count(7400, 3150, 20), True, id="ahead"),
        pytest.param(count(6800, 3200), True, id="crossed by too little to matter"),
        pytest.param(count(70_000, 3000), True, id="a digit added to the leader"),
        pytest.param(count(3000, 7000), False, id="swapped"),
        pytest.param(count(1500, 3500, 10), False, id="swapped and behind"),
        pytest.param(count(7000, 30_000), False, id="a digit added to the other"),
        pytest.param(count(700, 3000), False, id="a digit dropped"),
        pytest.param(count(5010, 4990), False, id="all but tied"),
        pytest.param(count(1900, 2300), False, id="fewer votes and another leader in the same precincts"),
    ],
)
def test_a_backup_blocks_a_projection_only_if_it_could_change_the_winner(desk, backup, projected):
    desk.send("one", count(7000, 3000))
    desk.send("two", backup)
    assert desk.shown()["mayor"] == {"Amber": 7000, "Teal": 3000} or projected
    assert is_projected(desk) == projected
    checked_export(desk.folder)


def test_a_contradiction_outlasts_a_restart_and_an_edit_and_ends_when_the_feeds_agree(desk):
    desk.send("one", count(7000, 3000))
    assert is_projected(desk)
    desk.send("two", count(3000, 7000))
    assert not is_projected(desk)
    (obstacle,) = desk.worker.pipeline.result.forecast.races["mayor"].obstacles
    assert "“two”" in obstacle
    desk.start(races="race,name\nmayor,Mayor of Elm\n")
    assert not is_projected(desk)
    desk.send("two", count(7000, 3000))
    assert is_projected(desk)
    assert [bool(each.votes) for each in checked_export(desk.folder).contradictions] == [True, False]


def test_a_lagging_backup_can_still_contradict_one_place(desk):
    desk.start(units="race,unit\nmayor,elm\nmayor,oak\n")
    desk.send("one", places(elm=(6000, 3000), oak=(4000, 3900)))
    desk.send("two", places(elm=(6000, 3000)))
    assert is_projected(desk)
    desk.send("two", places(elm=(3000, 6000)))
    assert not is_projected(desk)
    checked_export(desk.folder)


def test_a_move_does_not_hide_that_the_failing_feed_had_another_winner(desk):
    desk.send("one", count(3000, 7000))
    desk.send("two", count(7010, 3000))
    desk.fail("one")
    assert desk.shown()["mayor"]["Amber"] == 7010
    assert not is_projected(desk)
    checked_export(desk.folder)
