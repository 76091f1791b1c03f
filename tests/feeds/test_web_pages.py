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
    sheriffs = {"Sheriff (Democratic)": (1, ""), "Sheriff (Republican)": (1, "")}
    assert said == {"Council (Republican)": (3, "this county"), **sheriffs}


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


def table(votes):
    return f"<table>{HEAD}{rows(votes)}</table>"


@pytest.mark.parametrize(
    "head",
    [
        "<tr><th rowspan=2>Candidate<th colspan=2>Election Day<th colspan=2>Total<tr><th>Votes<th>%<th>Votes<th>%",
        "<tr><th>Candidate<th>Votes<th>%<th>Grand Total<th>%",
    ],
)
def test_of_several_columns_of_votes_the_total_is_read(head):
    body = "<tr><td>Ann Amber<td>100<td>33%<td>1000<td>67%<tr><td>Tom Teal<td>200<td>67%<td>500<td>33%"
    reading = page(f"<h2>Sheriff</h2><table>{head}{body}</table>")
    assert race_totals(reading.counts) == {"Sheriff": {"Ann Amber": 1000, "Tom Teal": 500}}


@pytest.mark.parametrize(
    ("layout", "expected"),
    [
        ("{mayor}<p>4 of 4 precincts{measure}<p>1 of 4 precincts", {"Mayor": 4, "Measure A": 1}),
        ("<p>4 of 4 precincts{mayor}<p>1 of 4 precincts{measure}", {"Mayor": 4, "Measure A": 1}),
        ("{mayor}<p>4 of 4 precincts{measure}", {}),
        ("<p>4 of 4 precincts{mayor}{measure}", {}),
    ],
)
def test_a_line_on_precincts_never_goes_to_another_race(layout, expected):
    mayor, measure = (f"<h2>{title}</h2>{table(votes)}" for title, votes in RACES.items())
    counts = page(layout.format(mayor=mayor, measure=measure)).counts
    assert {race: n for race, n in zip(counts.race, counts.precincts_reporting, strict=True) if n > 0} == expected


@pytest.mark.parametrize(
    "other",
    [
        "<tr><th><th>Ann Amber<th>Tom Teal<th>Total<tr><td>North Hill<td>1<td>2<td>3<tr><td>Low Dale<td>4<td>5<td>9",
        "<tr><th>Yes<th>No<tr><td>500<td>700",
        "<tr><th>Candidate<th>Votes<th>Votes<tr><td>Bo Blue<td>5<td>7",
    ],
)
def test_a_table_of_unclear_figures_is_named_and_left_out(other):
    reading = page(f"<h2>Clerk</h2><table>{other}</table><h2>Mayor</h2>{table(RACES['Mayor'])}")
    assert race_totals(reading.counts) == {"Mayor": RACES["Mayor"]}
    assert "under 'Clerk' are not read" in reading.notes[0]


@pytest.mark.parametrize("line", ["(Elect 2)", "(VOTE FOR) 2", "Vote For: 2", "2 to be elected", "Vote for 2 people"])
def test_seats_are_read_as_ballots_word_them(line):
    assert [race.seats for race in page(f"<h2>Council</h2><p>{line}</p>{table(RACES['Mayor'])}").races] == [2]


@pytest.mark.parametrize(
    ("above", "title"),
    [
        ("<h2>Sheriff (3 of 10 precincts)</h2>", "Sheriff"),
        ("<h2>Council</h2><h3>Ward 1</h3>", "Council Ward 1"),
        ("<h2>Republican Primary</h2><h3>Sheriff</h3>", "Sheriff (Republican Primary)"),
        ("<h2>Sheriff</h2><table><tr><td>Precincts Reporting<td>3 of 10</table>", "Sheriff"),
    ],
)
def test_a_title_names_the_office_and_stays_the_same_all_night(above, title):
    assert [race.name for race in page(above + table(RACES["Mayor"])).races] == [title]
