"""Faults that others have hit, in each format that can have them."""

from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from forecaster.election.election import Election
from forecaster.election.errors import ForecasterError
from forecaster.election.report import Report
from forecaster.engine.engine import Engine
from tests.builders import CLOSE, totals_by_line
from tests.feeds import replies as made
from tests.feeds.replies import NAMES, as_json, cells, detail, read, tag


def ap(total, units, **fields):
    places = [made.ap_unit(votes, unit) for unit, votes in units.items()]
    return [made.ap_reply(made.ap_race("7", made.ap_unit(total), *places, **fields))]


def clarity_xml(total, units):
    turnout = tag("ElectionVoterTurnout", tag("County", name="X", totalVoters=500))
    return [made.clarity_xml(turnout, made.clarity_contest({"Election": units}, total))]


def clarity_json(total, units):
    return [made.clarity_table(**units, **{"-1": total})]


def enhanced(total, units):
    counties = [made.enhanced_place(unit, made.enhanced_item(votes)) for unit, votes in units.items()]
    return [made.enhanced_export(made.enhanced_place("Utah", made.enhanced_item(total)), *counties)]


def nyt(total, units):
    return [made.nyt_page(total, [made.nyt_place(unit, votes) for unit, votes in units.items()])]


def nist(total, units):
    return [as_json(made.nist_report(made.nist_contest(("all", total), *units.items())))]


def nist_xml(total, units):
    return [made.nist_xml(made.nist_report(made.nist_contest(("all", total), *units.items())))]


def brazil(total, units):
    return [made.tse_file(total), *(made.tse_file(votes, tpabr="uf", cdabr=unit) for unit, votes in units.items())]


def czech(total, units):
    regions = [made.czech_lists("KRAJ", votes, CIS_KRAJ=unit) for unit, votes in units.items()]
    return [made.czech_totals(*regions, made.czech_lists("CR", total))]


def california(total, units):
    places = {"Statewide": total} | {f"{unit} County": votes for unit, votes in units.items()}
    return [as_json([made.california_place(place, votes) for place, votes in places.items()])]


def enhanced_api(total, units):
    places = [{"locality": {"name": made.english(unit)}} | made.api_options(votes) for unit, votes in units.items()]
    return [as_json(made.api_item(total, breakdownResults=places))]


def texas(total, units):
    return [made.texas_election(total), made.texas_counties(units)]


MAKERS = {
    california: "california",
    enhanced_api: "enhanced-voting",
    texas: "texas",
    ap: "ap-api",
    clarity_xml: "clarity",
    clarity_json: "clarity",
    enhanced: "enhanced-voting",
    nyt: "nyt-2020",
    nist: "nist-1500-100",
    nist_xml: "nist-1500-100",
    brazil: "brazil-tse",
    czech: "czech-volby",
}
every_format = pytest.mark.parametrize("make", MAKERS, ids=lambda make: make.__name__)


def forecast(*readings):
    """Of the only race, after replies a minute apart."""
    engine = Engine(Election(races={race.id: race for race in readings[-1].races}))
    for minute, reading in enumerate(readings, 1):
        engine.take(Report(time := CLOSE + timedelta(minutes=minute), reading.counts))
    (race,) = engine.forecast(time).races.values()
    return race


def standing(*readings):
    return [candidate.votes for candidate in sorted(forecast(*readings).candidates)]


@every_format
def test_totals_are_not_added_to_their_units(make):
    reading = read(MAKERS[make], *make([60, 40], {"X": [20, 20], "Y": [40, 20]}))
    assert cells(reading) == {("", ""): [60, 40], ("X", ""): [20, 20], ("Y", ""): [40, 20]}
    assert standing(reading) == list(totals_by_line(reading.counts).values()) == [60, 40]
    assert set(reading.counts.status) == {""}


@every_format
def test_votes_in_no_county_are_kept(make):
    assert standing(read(MAKERS[make], *make([65, 44], {"X": [60, 40]}))) == [65, 44]
    assert standing(read(MAKERS[make], *make([65, 44], {"X": [60, 40], "Overseas": [5, 4]}))) == [65, 44]


@every_format
def test_a_correction_replaces_the_count(make):
    before, after = (read(MAKERS[make], *make(votes, {"X": votes})) for votes in ([500, 400], [490, 405]))
    assert standing(before, after) == [490, 405]


@every_format
def test_an_old_copy_does_not_step_back(make):
    first, second = (read(MAKERS[make], *make(votes, {"X": votes})) for votes in ([60, 40], [90, 60]))
    assert standing(first, second, first) == [90, 60]


@every_format
def test_an_error_page_is_refused(make):
    with pytest.raises(ForecasterError, match="The reply is a web page"):
        read(MAKERS[make], b"\n<!DOCTYPE html>\n<html><body>404</body></html>")


def test_race_ids_repeat_across_states():
    montana, nebraska = (made.ap_race("7", made.ap_unit({name: 10}, state=name[:2])) for name in ("MT A", "NE B"))
    both = {("MT-7", "MT A"): 10, ("NE-7", "NE B"): 10}
    assert totals_by_line(read("ap-api", made.ap_reply(montana, nebraska)).counts) == both
    in_one = made.ap_race("7", *montana["reportingUnits"], *nebraska["reportingUnits"])
    assert totals_by_line(read("ap-api", made.ap_reply(in_one)).counts) == both
    assert [race.id for race in read("ap-api", made.ap_reply(montana), qualify=True).races] == ["MT-7"]
    governors = [made.tse_file([1, 2], tpabr="uf", cdabr=state, carper="3") for state in ("sp", "rj")]
    assert [read("brazil-tse", file).races[0].id for file in governors] == ["9-SP-3", "9-RJ-3"]


def test_titles_that_repeat_are_two_races_in_either_order():
    contests = [made.clarity_contest({"Election": {"X": [key, 0]}}, key=key) for key in (9, 10)]
    items = [made.enhanced_item([key, 0], id=str(key)) for key in (9, 10)]
    reports = [made.nist_contest(("X", [key, 0]), key=str(key)) for key in (9, 10)]
    for step in (1, -1):
        for reading in (
            read("clarity", made.clarity_xml(*contests[::step])),
            read("enhanced-voting", made.enhanced_export(made.enhanced_place("Utah", *items[::step]))),
            read("nist-1500-100", as_json(made.nist_report(*reports[::step]))),
        ):
            totals = totals_by_line(reading.counts)
            assert (totals["Governor", "Amber"], totals["Governor (10)", "Amber"]) == (9, 10)


def test_unit_ids_repeat_across_levels():
    towns = [made.ap_unit([votes, 0], unit, fipsCode="23001") for unit, votes in (("31", 40), ("32", 60))]
    district = made.ap_unit([100, 0], "31", level="district")
    maine = read("ap-api", made.ap_reply(made.ap_race("7", made.ap_unit([100, 0]), *towns, district)))
    assert maine.units["7"].group.tolist() == ["23001", "23001"]
    townships = [made.nyt_place("31", [40, 0]), made.nyt_place("32", [60, 0])]
    page = made.nyt_page([100, 0], [made.nyt_place("31", [100, 0])], townships=townships)
    contest = made.nist_contest(("31", [40, 0]), ("32", [60, 0]), ("county", [100, 0]), ("district", [100, 0]))
    report = made.nist_report(contest, within={"county": ["31", "32"], "district": ["31", "32"]})
    for reading in (maine, read("nyt-2020", page), read("nist-1500-100", as_json(report))):
        assert cells(reading) == {("", ""): [100, 0], ("31", ""): [40, 0], ("32", ""): [60, 0]}


PRECINCTS = {"01": [30, 20], "ABSENTEE": [10, 20]}
COUNTY_CLARITY = made.clarity_xml(made.clarity_contest({"Election": PRECINCTS}, kind="Precinct"), region="Elm")
COUNTY_ENHANCED = made.enhanced_export(made.enhanced_place("Elm", made.enhanced_item([40, 40], precincts=PRECINCTS)))
COUNTY_NIST = made.nist_report(made.nist_contest(*PRECINCTS.items()), within={"ABSENTEE": []}, scope="county")


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("ap-api", ap([40, 40], {"01": [30, 20], "Mail Ballots C.D. 1": [10, 20]})),
        ("clarity", [COUNTY_CLARITY]),
        ("clarity", clarity_json([40, 40], PRECINCTS)),
        ("enhanced-voting", [COUNTY_ENHANCED]),
        ("nist-1500-100", [as_json(COUNTY_NIST)]),
    ],
    ids=range(5),
)
def test_a_mail_bucket_is_mail(name, parts):
    reading = read(name, *parts)
    assert (standing(reading), cells(reading)["", "mail"]) == ([40, 40], [10, 20])


def test_a_county_file_holds_slices():
    settings = as_json({"settings": {"electiondetails": {"isstate": False}}})
    readings = {
        "Elm": [read("clarity", COUNTY_CLARITY), read("enhanced-voting", COUNTY_ENHANCED)],
        "Everywhere": [read("nist-1500-100", as_json(COUNTY_NIST))],
        "this county": [read("clarity", *clarity_json([40, 40], PRECINCTS), settings)],
        "SP": [read("brazil-tse", made.tse_file([1, 2], tpabr="uf", cdabr="sp"))],
        "": [read(name, *make([1, 2], {"X": [1, 2]})) for make, name in MAKERS.items()],
    }
    for county, own in readings.items():
        assert {race.slice_of for reading in own for race in reading.races} == {county}


def test_a_unit_missing_from_the_list_counts_and_has_no_size():
    reading = read("clarity", *clarity_xml([7, 0], {"X": [5, 0], "P9": [2, 0]}))
    assert standing(reading) == [7, 0]
    np.testing.assert_equal(reading.units["Governor"].electorate, [500, np.nan])


def test_a_race_with_no_units_has_no_results_and_the_next_loads():
    bare = {"raceID": "6", "statePostal": "MT", "candidates": [{"last": "Amber", "incumbent": True}]}
    items = [made.enhanced_item([], names=(), id="2", name="6", ballotOptions=None), made.enhanced_item([5, 3])]
    contest = made.clarity_contest({"Election": {"X": [5, 3]}})
    for reading in (
        read("ap-api", made.ap_reply(bare, made.ap_race("7", made.ap_unit([5, 3])))),
        read("clarity", made.clarity_xml(tag("Contest", key=2, text="6"), contest)),
        read("enhanced-voting", made.enhanced_export(made.enhanced_place("Utah", *items))),
        read("nist-1500-100", as_json(made.nist_report({"@id": "6"}, made.nist_contest(("X", [5, 3]))))),
    ):
        assert (reading.races[0].id, len(reading.races)) == ("6", 2)
        assert list(totals_by_line(reading.counts).values()) == [5, 3]


def test_a_runoff_flag_is_not_a_win():
    people = [tag("KANDIDAT", PRIJMENI=name, HLASY_1KOLO=5, ZVOLEN_1KOLO="2.KOLO") for name in NAMES]
    report = made.nist_report(made.nist_contest(("X", [5, 3])), person={"PostElectionStatus": "advanced-to-runoff"})
    for reading in (
        read("ap-api", made.ap_reply(made.ap_race("7", made.ap_unit([5, 3], marks="RR")))),
        read("nyt-2020", made.nyt_page([5, 3], flags={"runoff": True, "winner": True})),
        read("brazil-tse", made.tse_file([5, 3], ["2º turno"] * 2)),
        read("czech-volby", made.czech_totals(tag("CR", *people))),
        read("nist-1500-100", as_json(report)),
    ):
        assert [(call.candidate, call.advances) for call in reading.races[0].calls] == [("Amber", True), ("Teal", True)]


def test_a_count_past_the_expected_vote_is_not_over():
    unit = made.ap_unit(
        [520, 500], parameters={"vote": {"expected": {"actual": 1000}}}, precinctsReporting=9, precinctsTotal=9
    )
    for reading in (
        read("ap-api", made.ap_reply(made.ap_race("7", unit))),
        read("nyt-2020", made.nyt_page([520, 500], tot_exp_vote=1000, eevp=100)),
    ):
        assert (detail(reading, "expected_votes"), detail(reading, "status")) == (1000, "")
        assert forecast(reading).remaining > 0


def test_rehearsal_votes_are_flagged_on_every_row():
    units = {"X": [5, 3], "Mail Ballots": [1, 1]}
    settings = as_json({"settings": {"electiondetails": {"istestmode": True}}})
    report = made.nist_report(made.nist_contest(*units.items()), IsTest=True)
    for reading in (
        read("ap-api", *ap([6, 4], units, test=True)),
        read("ap-api", *ap([6, 4], units, resultsType="test")),
        read("clarity", *clarity_xml([6, 4], units), settings),
        read("clarity", *clarity_json([6, 4], units), settings),
        read("nist-1500-100", as_json(report)),
        read("nist-1500-100", made.nist_xml(report)),
        read("brazil-tse", made.tse_file([6, 4], f="s")),
    ):
        assert reading.counts.test.all()
        assert standing(reading) == [0, 0]
    assert not read("ap-api", *ap([6, 4], units, resultsType="live")).counts.test.any()


@pytest.mark.parametrize(
    ("name", "reply", "utc"),
    [
        ("clarity", made.clarity_xml(made.clarity_contest({"": {"X": [1, 2]}})), (11, 5, 2, 0)),
        (
            "clarity",
            made.clarity_xml(made.clarity_contest({"": {"X": [1, 2]}}), time="11/4/2025 8:30:00 PM EST"),
            (11, 5, 1, 30),
        ),
        ("brazil-tse", made.tse_file([1, 2], dg="05/10/2025", hg="18:00:00"), (10, 5, 21, 0)),
        ("czech-volby", czech([1, 2], {})[0], (10, 4, 14, 0)),
    ],
    ids=range(4),
)
def test_local_times_become_utc(name, reply, utc):
    assert detail(read(name, reply), "stamp") == datetime(2025, *utc, tzinfo=UTC).timestamp()


def test_a_stamp_that_cannot_be_read_loses_no_votes():
    reading = read("clarity", made.clarity_xml(made.clarity_contest({"": {"X": [1, 2]}}), time="11/4/2025 8:00 PM QQT"))
    assert np.isnan(reading.counts.stamp).all()
    assert cells(reading)["X", ""] == [1, 2]
