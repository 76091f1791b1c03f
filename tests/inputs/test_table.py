import gzip
import io
from datetime import UTC, date, datetime

import numpy as np
import openpyxl
import pytest

from forecaster.election.errors import ForecasterError
from forecaster.inputs import files
from forecaster.inputs.tables.reader import read_table
from forecaster.inputs.tables.values import parse_last_day, parse_time

COLUMNS = {"unit": (), "name": (), "votes": ("vote count",)}
CLEAN = "unit,name,votes\n01001,Côte Ambre,1200\n01003,Teal Bay,87\n"


def read(data):
    return read_table(data.encode() if isinstance(data, str) else data, "t.csv", COLUMNS, ("unit", "votes"))


def workbook(rows, **cells):
    book = openpyxl.Workbook()
    book.active.append(["About this file"])
    sheet = book.create_sheet("Results")
    for row in rows:
        sheet.append(row)
    for cell, value in cells.items():
        sheet[cell] = value
    book.save(file := io.BytesIO())
    return file.getvalue()


SAVED = {
    "semicolons": CLEAN.replace(",", ";"),
    "tabs and crlf": CLEAN.replace(",", "\t").replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "byte-order mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "windows": CLEAN.encode("cp1252"),
    "decomposed accent": CLEAN.replace("ô", "o\u0302"),
    "gzip": gzip.compress(CLEAN.encode()),
    "title and notes": f"Results by unit, 2026\n\n{CLEAN}\n,,\nSource: the county clerk\n",
    "sum row": f"{CLEAN}Total,,1287\n",
    "two files joined": CLEAN.replace("01003", "unit,name,votes\n01003"),
    "other header": CLEAN.replace("unit,name,votes", " UNIT ,Name,Vote Count"),
    "padded and quoted": 'unit, name, votes\n01001, "Côte Ambre", "1,200"\n01003, "Teal Bay", 87',
    "zeros kept by formula": CLEAN.replace("01001", '"=""01001"""').replace("01003", "'01003"),
    "separator after each row": CLEAN.replace("00\n", "00,\n").replace("87\n", "87,\n"),
    "xlsx": workbook([[], ["unit", "name", "votes"], ["01001", "Côte Ambre", 1200], ["01003", "Teal Bay", 87.0]]),
    "html": "<table><tr><th>Unit<th>Name<th>Vote<br>count<tr><td>01001<td>Côte Ambre<sup>a</sup><td><b>1200</b>"
    "<tr><td>01003<td>Teal Bay<td>87</table>",
}


@pytest.mark.parametrize("way", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(way):
    table = read(SAVED[way])
    assert table.texts("unit").tolist() == ["01001", "01003"]
    assert table.texts("name").tolist() == ["Côte Ambre", "Teal Bay"]
    assert table.whole_numbers("votes").tolist() == [1200, 87]


def test_central_european_windows_text():
    names = ["Želechovice nad Dřevnicí", "Ústí nad Orlicí", "Třebíč", "Děčín", "Plzeň-město"]
    text = "unit;name;votes\n" + "".join(f"{n};{name};5\n" for n, name in enumerate(names))
    assert read(text.encode("cp1250")).texts("name").tolist() == names


REFUSED = {
    "is empty": "",
    "may be an error page": "<!DOCTYPE html><html><body><h1>503</h1></body></html>",
    "perhaps an error page": "<html><table><tr><td>Service unavailable</td></tr></table></html>",
    "no header row": '{"error": "rate limited"}',
    "row 1: the header has no 'votes' column; if that is 'vots'": "unit,name,vots\n1,A,5\n",
    "two columns named": "unit,votes,Votes\n1,2,3\n",
    "row 3: the file stops after 2 of 3": CLEAN[:-6],
    "stops inside a quotation mark": 'unit,name,votes\n1,A,"1,2',
    "row 2: it has more cells": CLEAN.replace("1200", "1,200"),
    "row 2: it has fewer cells": CLEAN.replace("Côte Ambre,", ""),
    "row 2: a quotation mark is never closed": 'unit,votes,name\n1,5,"A\n2,6,B\n',
    "unfinished gzip": gzip.compress(CLEAN.encode())[:-12],
    "not a readable workbook": workbook([["unit", "votes"]])[:900],
    "limit of 5,000,000 cells": workbook([["unit", "votes"], [1, 2]], XFD900000="stray"),
    "limit of 1000 columns": "unit,votes" + ",x" * 1000,
    "zero bytes": CLEAN.replace("Teal", "\0"),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_broken_file_gets_a_sentence(cause):
    with pytest.raises(ForecasterError, match=f"^t.csv.*{cause}"):
        read(REFUSED[cause])


def test_inflation_stops_at_the_limit(monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 1_000_000)
    with pytest.raises(ForecasterError, match="limit of 1 MB"):
        read(gzip.compress(b"0" * 2_000_000))


def test_a_header_alone_is_an_empty_table():
    assert read("unit,votes").whole_numbers("votes").tolist() == []


def test_workbook_rows_are_numbered_as_the_spreadsheet_shows_them():
    with pytest.raises(ForecasterError, match="row 4: votes '-2' is negative"):
        read(workbook([[], [], ["unit", "votes"], [1, -2]])).whole_numbers("votes")


def test_merged_cells_of_a_page_repeat_downwards():
    table = read("<table><tr><th>unit<th>votes<tr><td rowspan=2>A<td>1<tr><td>2</table>")
    assert table.texts("unit").tolist() == ["A", "A"]
    assert table.numbers("votes").tolist() == [1, 2]


@pytest.mark.parametrize(
    ("separator", "cells", "counts", "expected"),
    [
        (",", ['"1,234"', "87"], True, [1234, 87]),
        (";", ["1.234", "87"], True, [1234, 87]),
        ("\t", ["1.234", "1.234.567"], True, [1234, 1234567]),
        (",", ["1 234", "12'345", "1.2e3"], True, [1234, 12345, 1200]),
        (";", ["1,234", "47,5"], False, [1.234, 47.5]),
        (",", ["1.234", "± 4.5%", "−3[a]", "NA"], False, [1.234, 4.5, -3, np.nan]),
    ],
)
def test_numbers(separator, cells, counts, expected):
    table = read("".join(f"unit{separator}{cell}\n" for cell in ["votes", *cells]))
    np.testing.assert_equal(table.numbers("votes", counts=counts), expected)


@pytest.mark.parametrize(("text", "counts"), [("unit,votes\nA,1.234\n", True), ("unit;votes\nA;1,234\n", False)])
def test_a_mark_that_could_be_either_is_refused(text, counts):
    with pytest.raises(ForecasterError, match=r"row 2: votes '1.234' could hold a decimal mark or a thousands"):
        read(text).numbers("votes", counts=counts)


@pytest.mark.parametrize(
    "text",
    [
        "2026-11-04T01:00:00Z",
        "2026-11-04 01:00",
        "2026-11-03T20:00-05:00",
        "Nov 3, 2026 8:00 PM EST",
        "3 November 2026 7pm CT",
        "2026/11/03 20:00 UTC-5",
        "4.11.2026 2:00 CET",
        "1793754000",
        "46330.0416666667",
    ],
)
def test_times(text):
    assert parse_time(text) == datetime(2026, 11, 4, 1, tzinfo=UTC)


@pytest.mark.parametrize(
    "text", ["June 18–25, 2026", "18-25 Jun 2026", "May 30 – June 25, 2026[b]", "6/18/26 - 6/25/26", "25/06/2026"]
)
def test_a_range_gives_its_last_day(text):
    assert parse_last_day(text) == date(2026, 6, 25)


@pytest.mark.parametrize(
    ("text", "cause"),
    [("03/11/2026 20:00", "day/month"), ("8:00 PM", "no year"), ("Nov 3 2026 8pm XYZ", "unknown time zone")],
)
def test_a_doubtful_time_is_refused(text, cause):
    with pytest.raises(ValueError, match=cause):
        parse_time(text)


def test_one_date_settles_the_order_of_its_column():
    times = read("unit,votes,name\n1,1,03/11/2026\n2,2,25/10/2026\n").times("name")
    assert times[0] == datetime(2026, 11, 3, tzinfo=UTC)


def test_merged_cells_of_a_workbook_repeat_downwards():
    book = openpyxl.Workbook()
    for cell, value in {"B2": "unit", "C2": "votes", "B3": "A", "C3": 1, "C4": 2, "C5": 3}.items():
        book.active[cell] = value
    book.active.merge_cells("B3:B4")
    book.save(file := io.BytesIO())
    assert read(file.getvalue()).texts("unit").tolist() == ["A", "A", ""]
