import io
from dataclasses import replace
from datetime import UTC, date, datetime

import openpyxl
import pytest

from forecaster.election.errors import ForecasterError
from forecaster.election.race import Candidate, Race
from forecaster.inputs.night import parse_election
from forecaster.inputs.polls.reader import parse_polls
from forecaster.inputs.writing import write_polls
from forecaster.matching.poll_questions import ballot_from_polls, match_polls
from forecaster.matching.poll_races import assign_polls

LONG = "poll_id,race,end_date,sample_size,candidate,pct\n"
WIDE = (
    "Poll source\tDate(s) administered\tSample size\tMargin of error\tAmber (D)\tTeal (R)\tOther\tUndecided\tLead\n"
    "Slate & Co (R)[7]\tJune 18–25, 2026\t1,644 (LV)\t± 4%\t54%\t29%\t<1%\t9%\t25%\n"
    "\t\t1,800 (RV)\t\t52%\t30%\t–\t9%\t22%\n"
    "\tJune 9, 2026\t\t\tThe primary is held\t\t\t\t\n"
    "Indigo*\tMay 30 – June 2, 2026\t– (RV)\t± 4.9%\t50%[a]\t28%\t–\t16%\t22%\n"
    "Polling average\tJune 25, 2026\t\t\t52%\t29%\t\t\t23%\n"
)


def polls(text, **options):
    return parse_polls(text.encode(), "polls.csv", **options)[0]


def shares(poll):
    return {candidate.name: share for candidate, share in poll.answers}


def test_a_wide_table_pasted_from_a_page():
    (early, likely, registered), notes = parse_polls(WIDE.encode(), "polls.tsv")
    assert (early.pollster, early.end_date, early.sample_size) == ("Indigo", date(2026, 6, 2), 400)
    assert (likely.pollster, likely.partisan, likely.sample_size, likely.population) == (
        "Slate & Co",
        "rep",
        1644,
        "lv",
    )
    assert likely.answers == ((Candidate("Amber", "D"), 54), (Candidate("Other"), 0.5), (Candidate("Teal", "R"), 29))
    assert (registered.id, registered.population) == (likely.id, "rv")
    assert notes == ("polls.tsv: 'Polling average' is an average or a result, not a poll, and is left out.",)


def test_a_column_of_other_numbers_is_named_and_left_out():
    (poll,), notes = parse_polls(b"date,Amber,Teal,grade\n2026-10-01,0.47,0.45,3\n", "p")
    assert shares(poll) == {"Amber": 47, "Teal": 45}
    assert notes == ("p: the column 'grade' is not taken for a candidate.",)


def test_the_order_of_rows_does_not_matter():
    rows = [
        "1,r,2026-10-01,800,Amber,47",
        "2,r,2026-10-02,,Amber,44",
        "1,r,2026-10-01,,Teal,45",
        "2,r,2026-10-02,,Teal,48",
    ]
    read = polls(LONG + "\n".join(rows))
    assert read == polls(LONG + "\n".join(reversed(rows)))
    assert [(poll.sample_size, len(poll.answers)) for poll in read] == [(800, 2), (None, 2)]


def test_polls_that_nothing_tells_apart_are_averaged():
    rows = "".join(f"r,2026-10-01,{answer}\n" for answer in ("Amber,40", "Amber,50", "Teal,48", "Teal,44"))
    assert [shares(poll) for poll in polls("race,end_date,candidate,pct\n" + rows)] == [{"Amber": 45, "Teal": 46}]


def test_match_ups_of_one_poll_without_question_ids():
    rows = "".join(f"1,r,2026-10-01,800,{answer}\n" for answer in ("Amber,46", "Teal,40", "Amber,45", "Plum,41"))
    assert [shares(poll) for poll in polls(LONG + rows)] == [{"Amber": 45, "Plum": 41}, {"Amber": 46, "Teal": 40}]


def test_first_choices_stand_for_a_ranked_choice_poll():
    rows = "".join(f"1,2026-10-01,{answer}\n" for answer in ("1,Amber,40", "1,Teal,42", "2,Amber,52", "2,Teal,48"))
    (poll,) = polls("poll_id,end_date,ranked_choice_round,candidate,pct\n" + rows)
    assert shares(poll) == {"Amber": 40, "Teal": 42}


def test_an_id_that_numbers_the_rows_does_not_split_a_poll():
    assert len(polls("id,date,candidate,pct\n1,2026-10-01,Amber,47\n2,2026-10-01,Teal,45\n")) == 1


def test_aliases_rename_races_and_join_parties():
    aliases = {"a": "Joint List", "B": "Joint List", "Northland": "north"}
    (poll,) = polls("state,date,A,B,C\nNorthland,2026-10-01,20,15,40\n", aliases=aliases)
    assert (poll.race, shares(poll)) == ("north", {"C": 40, "Joint List": 35})


def test_a_name_that_always_has_a_stray_space_keeps_it():
    (poll,) = polls(LONG + "1,r,2026-10-01,800, Amber,47\n1,r,2026-10-01,800,Teal,45\n")
    assert list(shares(poll)) == [" Amber", "Teal"]


def test_shares_may_pass_100_where_people_have_several_votes():
    files = {"races.csv": b"race,seats\nr,2\n", "polls.csv": b"race,date,Amber,Teal,Plum\nr,2026-10-01,70,60,40\n"}
    assert len(parse_election(files).polls) == 1


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("1,r,2026-10-01,-800,Amber,47", "row 2: sample_size '-800' is negative"),
        ("1,r,2026-10-01,0,Amber,47", "row 2: sample_size '0' is less than one person"),
        ("1,r,2026-10-01,many,Amber,47", "row 2: sample_size 'many' is not a number"),
        ("1,r,2026-10-01,800,Amber,470", "row 2: pct '470' is above 100"),
        ("1,r,2026-10-01,800,Amber,-4", "row 2: pct '-4' is negative"),
        ("1,r,2026-10-01,800,Amber,87\n1,r,2026-10-01,800,Teal,45", "row 2: this poll's shares add up to 132%"),
        ("1,r,2026-02-30,800,Amber,47", "row 2: end_date '2026-02-30' is not a date"),
        ("1,r,10/11/2026,800,Amber,47", "row 2: end_date '10/11/2026' could be day/month or month/day"),
        ("1,r,10/27 - 10/30,800,Amber,47", "row 2: end_date '10/27 - 10/30' has no year"),
        ("1,r,2026-10-01,8,Amber,47\n1,r,2026-10-01,8,Teal,45\n1,r,2026-10-01,8,Amber,52", "row 4: Amber already has"),
        ("1,r,2026-10-01,8,Amber,47\n2,r,2026-10-01,8,Teal,.45\n2,r,2026-10-01,8,Amber,.5", "row 3: .* are fractions"),
    ],
)
def test_an_impossible_value_names_its_row_and_cause(rows, cause):
    with pytest.raises(ForecasterError, match=f"polls.csv, {cause}"):
        polls(LONG + rows)


def test_a_header_alone_is_no_error():
    assert polls(LONG) == polls("pollster,date,Amber,Teal\n") == ()


def test_written_polls_read_back_exactly():
    known_at = datetime(2026, 11, 4, 1, 0, 0, 5, tzinfo=UTC)
    original = tuple(replace(poll, known_at=known_at, contest="Northland, 2026") for poll in polls(WIDE))
    write_polls(original, file := io.StringIO())
    assert polls(file.getvalue()) == original


@pytest.mark.parametrize(
    ("name", "questions", "races", "counted"),
    [
        ("538_senate_polls_2024.csv", 63, 4, 51),
        ("538_house_polls_2018_2020.csv", 63, 13, 55),
        ("rcp_pennsylvania_2024.csv", 83, 1, 83),
        ("sweden_2021_2022.csv", 205, 1, 205),
        ("wikipedia_pa_governor_2026.html", 3, 1, 3),
        ("wikipedia_pa_governor_2026.tsv", 3, 1, 3),
    ],
)
def test_publishers_files_as_they_are(shared, name, questions, races, counted):
    read = parse_polls((shared / "poll-files" / name).read_bytes(), name)[0]
    by_race, _ = assign_polls(read, {}, {})
    kept = [match_polls(Race(race, race), ballot_from_polls(own), own)[0] for race, own in by_race.items()]
    assert (len(read), len(by_race), sum(map(len, kept))) == (questions, races, counted)
    write_polls(read, file := io.StringIO())
    assert polls(file.getvalue()) == read


def test_a_workbook_mixes_fractions_with_per_cents_that_stayed_text():
    book = openpyxl.Workbook()
    for row in (["date", "Amber", "Teal"], [date(2026, 10, 1), "50%[a]", 0.28], [date(2026, 10, 2), 0.54, 0.29]):
        book.active.append(row)
    book.save(file := io.BytesIO())
    read = parse_polls(file.getvalue(), "polls.xlsx")[0]
    assert [shares(poll) for poll in read] == [{"Amber": 50, "Teal": 28}, {"Amber": 54, "Teal": 29}]


def test_columns_that_name_each_rows_candidates():
    (poll,) = polls("date,cand1_name,cand1_party,cand1_pct,cand2_name,cand2_pct\n2026-10-01,Amber,D,47,Teal,45\n")
    assert poll.answers == ((Candidate("Amber", "D"), 47), (Candidate("Teal"), 45))


@pytest.mark.parametrize(("heading", "name"), [("Joe Amber DFL", "Joe Amber"), ("Mary Jo Green", "Mary Jo Green")])
def test_a_party_after_a_name_is_no_part_of_it_unless_it_could_be_a_surname(heading, name):
    (poll,), _ = parse_polls(f"date,{heading},Teal\n2026-10-01,47,45\n".encode(), "p")
    assert poll.answers[0][0].name == name


def test_dates_with_no_year_ask_for_a_column():
    with pytest.raises(ForecasterError, match=r"has no year; .*or add a Year column"):
        parse_polls(b"date,Amber,Teal\n10/29 - 11/2,47,45\n", "p")
