"""Nights on which something is hidden, undone or changed after readers were told of it."""

import io
from datetime import timedelta

import pandas as pd
import pytest

from forecaster.editors.commands import Editor
from forecaster.site.files import places_file
from tests.outcomes.town import Town
from tests.pipeline.newsdesk import CLOSED, Newsdesk, feed, query


def by_place(folder, city):
    """A night with no forecast shown. `city` is how its one uncounted place voted last time."""
    past = {"Hill": (300, 700), "Dale": (400, 600), "City": city}
    baseline = "".join(f"Mayor,{unit},dem,{dem}\nMayor,{unit},rep,{rep}\n" for unit, (dem, rep) in past.items())
    folder.mkdir()
    town = Town(folder, config="forecast = false\n", baseline="race,unit,party,votes\n" + baseline)
    votes = {"Hill": (310, 690), "Dale": (410, 590), "City": (0, 0)}
    rows = (f"Mayor,{unit},Amber,dem,{dem}\nMayor,{unit},Teal,rep,{rep}\n" for unit, (dem, rep) in votes.items())
    (folder / "counts.csv").write_text("race,unit,candidate,party,votes\n" + "".join(rows))
    return town.run()


def test_with_no_forecast_shown_places_keep_their_votes_and_the_favourite_does_not_show(tmp_path):
    overtakes, trails = by_place(tmp_path / "a", (8000, 2000)), by_place(tmp_path / "b", (2000, 8000))
    places = pd.read_csv(io.StringIO(overtakes.text(places_file("Mayor"))))
    published = {row["candidate"]: row["votes"] for row in overtakes.data["races"][0]["candidates"]}
    assert places.groupby("candidate").votes.sum().to_dict() == published == {"Amber": 720, "Teal": 1280}
    assert overtakes.text(places_file("Mayor")) == trails.text(places_file("Mayor"))
    tables = [town.page("Mayor").partition("Place by place")[2] for town in (overtakes, trails)]
    assert "Hill" in tables[0]
    assert tables[0] == tables[1]


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("new_name", ["Other", "Tom Teal"])
def test_hiding_or_merging_a_candidate_and_undoing_it_bring_no_batch(tmp_path, new_name, restarts):
    desk, votes = Newsdesk(tmp_path), {"Ann Amber": 450, "Tom Teal": 400, "Thomas Teal": 300}
    desk.start(feed("one") + CLOSED)
    for times in (1, 2):
        rows = "".join(f"mayor,{name},{count * times},3000\n" for name, count in votes.items())
        desk.send("one", f"race,candidate,votes,expected_votes\n{rows}".encode(), after=4000)
    (before,), *_ = query(tmp_path, "SELECT count(*) FROM alerts")
    editor = Editor(tmp_path / "election.toml", "Editor", "")
    for decide, is_listed in (
        (lambda: editor.rename("mayor", "Thomas Teal", new_name), False),
        (lambda: editor.undo("", ""), True),
    ):
        decide()
        desk.time += timedelta(hours=1)
        desk.start() if restarts else desk.wait(1)
        assert ("Thomas Teal" in desk.shown()["mayor"]) == is_listed
    told = query(tmp_path, "SELECT kind, text FROM alerts ORDER BY id")[before:]
    assert [text for kind, text in told if kind in ("big_batch", "correction") or "new votes" in text] == []
    desk.database.close()
