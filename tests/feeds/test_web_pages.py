"""A county's page, with a table for each race."""

import pytest

from forecaster.election.errors import ForecasterError
from forecaster.election.report import UNREADABLE, race_totals
from tests.feeds.replies import cells, detail, read

HEAD = "<tr><th>Candidate<th>Party<th>Votes<th>%"
RACES = {"Mayor": {"Ann Amber": 1200, "Tom Teal": 900}, "Measure A": {"Yes": 30, "No": 20}}


def rows(votes, cell="<tr><td>{}<td><td>{:,}<td>50.0%"):
    return "".join(cell.format(*each) for each in votes.items())


def page(body):
    return read("flat", f"<!DOCTYPE html><html><body><h1>Elm County</h1><p>Unofficial results{body}</body>".encode())


LAYOUTS = {
    "headings": "<h2>{title}</h2><p>Vote for 1</p><p>3 of 4 precincts reporting</p><table>{head}{rows}</table>",
    "captions": "<p>Precincts reporting: 3 / 4</p><table><caption>{title}</caption>{head}{rows}</table>",
    "bold": "<div><b>{title}</b><br>Precincts: <span>3</span> of <span>4</span></div><table>{head}{rows}</table>",
    "classes": "<div class=race-title>{title}</div><p>3 of 4 reporting</p><p>Four years<table>{head}{rows}</table>",
    "title row": "<table><tr><th colspan=4>{title}<tr><td colspan=4>3 of 4 precincts{head}{rows}</table>",
    "no header": "<h3>{title}</h3><p>3 of 4 precincts</p><table>{rows}</table>",
    "totals": "<h2>{title}</h2><table>{head}{rows}<tr><td>Total Votes<td><td>{sum}<td>"
    "<tr><td>Precincts Reporting<td><td>3 of 4<td></table>",
    "nested": "<table><tr><td><h2>{title}</h2>3 of 4 precincts<table>{head}{rows}</table></table>",
    "title in the header": "<p>3 of 4 precincts<table><tr><th>{title}<th><th>Total<th>Percent{rows}</table>",
}


def laid_out(layout):
    return "".join(
        layout.format(title=title, head=HEAD, rows=rows(votes), sum=sum(votes.values()))
        for title, votes in RACES.items()
    )


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_table_is_the_race_of_its_heading(layout):
    turnout = (
        "<h2>Turnout</h2><table><tr><td>Registered voters<td>5,000<td><tr><td>Ballots cast<td>2,100<td>42%</table>"
    )
    reading = page(turnout + laid_out(LAYOUTS[layout]))
    assert (race_totals(reading.counts), reading.damage) == (RACES, [])
    assert (set(reading.counts.precincts_reporting), set(reading.counts.precincts_total)) == ({3}, {4})


def test_one_table_may_hold_every_race():
    assert race_totals(page(f"<table>{laid_out('<tr><td colspan=4>{title}{head}{rows}')}</table>").counts) == RACES
    under_one_header = f"<table>{HEAD}{laid_out('<tr><td colspan=4>{title}{rows}')}</table>"
    assert race_totals(page(under_one_header).counts) == RACES


def test_a_title_that_repeats_takes_the_heading_above_and_only_county_offices_are_whole():
    body = "".join(
        f"<h2>{party}</h2><h3>Sheriff</h3><table>{HEAD}{rows({name: 5})}</table>"
        for party, name in (("Democratic", "Ann Amber"), ("Republican", "Tom Teal"))
    )
    races = page(f"{body}<h3>Council</h3><p>Vote for up to 3</p><table>{HEAD}{rows(RACES['Mayor'])}</table>").races
    said = {race.id: (race.seats, race.slice_of) for race in races}
    assert said == {"Council": (3, "this county"), "Sheriff (Democratic)": (1, ""), "Sheriff (Republican)": (1, "")}


def test_modes_and_marks():
    head = "<tr><th>Choice<th>Election Day<th>Absentee<th>Total"
    reading = page(
        f"<h2>Mayor</h2><table>{head}<tr><td>✓ Ann Amber<td>5<td>2<td>7 (70%)<tr><td>Tom Teal<td>2<td>1<td>3</table>"
    )
    assert cells(reading) == {("", ""): [7, 3], ("", "election_day"): [5, 2], ("", "mail"): [2, 1]}
    assert detail(reading, "candidate") == "Ann Amber"


def test_a_bad_cell_holds_its_race_and_a_cut_page_is_refused():
    body = laid_out(LAYOUTS["headings"])
    for bad in ("9OO", ""):
        reading = page(body.replace("900", bad))
        assert set(reading.counts.race[reading.counts.status == UNREADABLE]) == {"Mayor"}
        assert "race 'Mayor', candidate 'Tom Teal'" in reading.damage[0]
    with pytest.raises(ForecasterError, match="cut short"):
        read("flat", f"<html><body>{body[: body.index('900') + 1]}".encode())
