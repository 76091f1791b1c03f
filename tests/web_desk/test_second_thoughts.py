"""Corrections, hiding and undoing leave readers with nothing false."""

import pytest

from forecaster.editors.commands import Editor
from forecaster.editors.phoned import Reporter
from forecaster.election.errors import ForecasterError
from forecaster.web_desk.access import Access, Role
from tests.pipeline.newsdesk import CLOSED, Newsdesk, feed, table


class Desk(Newsdesk):
    def do(self, method, *arguments):
        """Gives the warnings."""
        decider = (Editor if hasattr(Editor, method) else Reporter)(self.folder / "election.toml", "Ed", "")
        getattr(decider, method)(*arguments)
        self.wait(5)
        return decider.warnings

    def set_up(self, name="Judge", places="East\nWest"):
        return self.do("set_up", name, "Amber\nTeal", places, "1", "plurality", "")

    def enter(self, place, amber, teal):
        return self.do("enter", "Judge", place, {"Amber": str(amber), "Teal": str(teal)}, ("", ""), True)

    def text(self, name="index.html"):
        return (self.folder / "site" / name).read_text()


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path)
    desk.start(feed("county") + CLOSED)
    return desk


def test_a_certified_race_takes_no_entry(desk):
    desk.set_up()
    desk.enter("East", 600, 300)
    desk.do("mark", "Judge", "certified")
    with pytest.raises(ForecasterError, match="Judge is certified"):
        desk.enter("East", 300, 600)


def test_an_editors_mark_does_not_pass_to_swapped_figures(desk):
    desk.send("county", table(East=(600, 300), West=(650, 310)))
    desk.do("mark", "mayor", "certified")
    assert "Certified: Amber" in desk.text()
    desk.send("county", table(East=(600, 300), West=(310, 650)))
    desk.wait(3600)
    assert desk.shown()["mayor"]["Teal"] == 950
    assert "Certified:" not in desk.text()
    _, reversal = desk.alerts("certified")
    assert reversal.endswith("is withdrawn, as the count is no longer marked as certified.")


def test_a_set_up_is_undone_only_while_it_has_no_votes_and_then_goes_without_a_fault(desk):
    desk.set_up("Clerk")
    desk.do("undo", "Clerk", "")
    assert desk.shown() == {}
    desk.set_up()
    desk.enter("East", 600, 300)
    with pytest.raises(ForecasterError, match="has votes, which would be lost"):
        desk.do("undo", "Judge", "")
    desk.set_up("Clerk")
    desk.do("undo", "Clerk", "")
    assert list(desk.shown()) == ["Judge"] and "failing" not in desk.text("banner.html")


def test_setting_up_warns_of_a_namesake_and_refuses_a_total(desk):
    assert desk.set_up() == []
    assert "replaces the race Judge" in desk.set_up("judge")[0]
    with pytest.raises(ForecasterError, match="sum of the other places"):
        desk.set_up("Clerk", "East\nTotal")


def projected(desk, reply):
    desk.send("county", reply)
    desk.wait(900)
    desk.do("left", "mayor", "100", "")
    assert len(desk.alerts("projection")) == 1


@pytest.mark.parametrize("third", [b"", b"mayor,total,Rose,,1000\n"])
def test_hiding_a_projected_candidate_retracts_by_name_and_an_undo_projects_again(desk, third):
    projected(desk, table(total=(9000, 4000)) + third)
    desk.do("rename", "mayor", "Amber", "Other")
    assert desk.alerts("retraction") == [
        "mayor: the model retracts its projection of Amber, as that name is no longer in the count."
    ]
    desk.do("undo", "mayor", "")
    assert "again projects that Amber" in desk.alerts("projection")[-1]
    assert "Other" not in desk.text("alerts-all.json")


def test_a_race_that_is_dropped_has_its_projection_retracted(desk):
    projected(desk, table(total=(9000, 4000)))
    desk.start(feed("county") + CLOSED + "skip = true\n")
    desk.wait(60)
    assert len(desk.alerts("retraction")) == 1


def test_a_measures_answer_cannot_be_hidden(desk):
    desk.send("county", table(names=("Yes", "No"), total=(400, 900)))
    with pytest.raises(ForecasterError, match="cannot be hidden"):
        desk.do("rename", "mayor", "No", "Other")


def test_far_fewer_ballots_left_than_the_model_thinks_get_a_warning(desk):
    desk.send("county", b"race,candidate,votes,expected_votes\nmayor,Amber,600,9000\nmayor,Teal,400,9000\n")
    assert desk.do("left", "mayor", "7000", "") == []
    assert "far more are left" in desk.do("left", "mayor", "70", "")[0]


def test_an_alert_that_rests_on_a_doubtful_entry_says_so_and_its_correction_is_no_leap(desk):
    desk.set_up(places="A\nB\nC\nD")
    desk.enter("A", 520, 480)
    desk.wait(900)
    desk.enter("B", 510, 4700)
    assert desk.alerts("lead_change")[0].endswith("This includes a count that is in doubt.")
    assert not [warning for warning in desk.enter("B", 510, 470) if "leap" in warning]


def test_only_a_whole_name_is_revoked(tmp_path):
    (access := Access(tmp_path)).invite("Rita Smith", Role.REPORTER)
    with pytest.raises(ForecasterError, match="not invited"):
        access.revoke("Rita")
    assert access.revoke("rita smith") == "Rita Smith"
