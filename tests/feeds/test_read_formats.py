"""What each reader keeps of its format."""

import json
from datetime import UTC, datetime

import numpy as np
import pytest

from forecaster.election.errors import ForecasterError
from forecaster.election.race import Call, Rule
from tests.builders import totals_by_line
from tests.feeds import replies as made
from tests.feeds.replies import NAMES, as_json, cells, detail, read, tag


def ap(*units, **fields):
    return read("ap-api", made.ap_reply(made.ap_race("7", *units, **fields)))


def test_ap_v3_gives_expected_votes_voters_closing_time_and_calls():
    county = made.ap_unit([30, 20], "1", eevp=25, parameters={"vote": {"registered": 400}})
    late = made.ap_unit([0, 0], "2", eevp=0, pollClosingTime="2025-11-05T02:00:00.000Z")
    total = made.ap_unit([30, 20], marks="XN", pollClosingTime="2025-11-05T01:00:00Z", stateName="Montana")
    reading = ap(total, county, late, eevp=12.5, raceType="Primary", party="Dem")
    np.testing.assert_equal([detail(reading, "expected_votes", unit) for unit in ("", "1", "2")], [400, 200, np.nan])
    assert reading.units["7"].electorate[0] == 400
    (race,) = reading.races
    assert (race.name, race.calls) == ("Montana Governor, Dem Primary", (Call("Amber", "AP"),))
    assert race.polls_close == datetime(2025, 11, 5, 2, tzinfo=UTC)


@pytest.mark.parametrize(
    ("state", "fields", "rule", "seats"),
    [
        ("GA", {"numRunoff": 2, "raceTypeID": "G"}, Rule.MAJORITY, 1),
        ("NC", {"numRunoff": 2, "raceTypeID": "R"}, Rule.UNKNOWN, 1),
        ("CA", {"numRunoff": 2, "raceTypeID": "X"}, Rule.UNKNOWN, 1),
        ("GA", {"raceType": "General Election Runoff"}, Rule.PLURALITY, 1),
        ("MD", {"numWinners": 3}, Rule.UNKNOWN, 3),
    ],
)
def test_ap_states_a_rule_only_where_it_is_sure(state, fields, rule, seats):
    (race,) = ap(made.ap_unit([1, 2], state=state), **fields).races
    assert (race.rule, race.seats) == (rule, seats)


@pytest.mark.parametrize(("word", "status"), [("End of AP Tabulation", ""), ("Vote Certified", "certified")])
def test_ap_is_finished_only_when_certified(word, status):
    assert detail(ap(made.ap_unit([1, 2], eevp=100), tabulationStatus=word), "status") == status


def test_ap_changes_replace_only_their_races():
    first = made.ap_reply(made.ap_race("7", made.ap_unit([1, 2])), made.ap_race("8", made.ap_unit([3, 4])))
    parts = first, made.ap_reply(made.ap_race("7", made.ap_unit([5, 6]))), as_json({"nextrequest": "link"})
    assert list(totals_by_line(read("ap-api", *parts).counts).values()) == [5, 6, 3, 4]


def test_ap_namesakes_stay_two_people():
    people = [{"candidateID": key, "last": "Amber", "voteCount": key} for key in (1, 2)]
    assert totals_by_line(ap(made.ap_unit({}, candidates=people)).counts) == {
        ("7", "Amber (1)"): 1,
        ("7", "Amber (2)"): 2,
    }


def test_ap_national_roll_up_has_no_call_or_electors():
    units = (
        made.ap_unit([1, 2], electTotal=4),
        made.ap_unit([5, 6], state="US", level="national", marks="X", electTotal=538),
    )
    assert [(race.id, race.electoral_votes, race.calls) for race in ap(*units).races] == [
        ("7", 4, ()),
        ("US-7", None, ()),
    ]


def test_clarity_keeps_modes_parties_incumbents_and_progress():
    modes = {"Election Day Votes": {"X": [5, 3, 9]}, "Absentee": {"X": [1, 2, 0]}, "Mail": {"X": [1, 0, 0]}}
    progress = tag("ParticipatingCounties", tag("County", name="X", precinctsParticipating=4, precinctsReported=1))
    spoiled = tag("VoteType", tag("County", name="X", votes=70), name="Undervotes", votes=70)
    names = ("Amber (I) (Dem)", "Teal (Rep)", "Over Votes")
    turnout = tag("ElectionVoterTurnout", tag("County", name="X", totalVoters=500, precinctsParticipating=9))
    reading = read(
        "clarity",
        made.clarity_xml(turnout, made.clarity_contest(modes, names=names, extra=progress + spoiled, voteFor=2)),
    )
    assert [cells(reading)["X", mode] for mode in ("", "election_day", "mail")] == [[7, 5], [5, 3], [2, 2]]
    assert (detail(reading, "precincts_reporting", "X"), detail(reading, "precincts_total", "X")) == (1, 4)
    assert (set(reading.counts.party), reading.races[0].incumbents, reading.races[0].seats) == (
        {"Dem", "Rep"},
        names[:1],
        2,
    )
    assert np.isnan(reading.units["Governor"].electorate[0])  # only four of its nine precincts are in the race


def test_clarity_county_file_calls_all_precincts_reporting_and_may_withhold_counts():
    contest = made.clarity_contest(
        {"Election": {"P": ["protected", 3]}}, [2, 3], "Precinct", precinctsReporting=8, precinctsReported=2
    )
    reading = read("clarity", made.clarity_xml(contest, region="Elm"))
    assert (detail(reading, "precincts_reporting"), detail(reading, "precincts_total")) == (2, 8)
    assert cells(reading) == {("", ""): [2, 3], ("P", ""): [0, 3]}


def test_clarity_tables_that_cannot_be_matched_are_refused():
    summary = as_json([{"K": "1", "C": "Mayor", "CH": NAMES, "V": [9, 5], "PR": 1, "TP": 9}])
    assert np.isnan(detail(read("clarity", summary), "precincts_total"))  # they may be counties
    with pytest.raises(ForecasterError, match="one order in the summary and another"):
        read("clarity", made.clarity_table(**{"-1": [5, 9]}), summary)
    with pytest.raises(ForecasterError, match="vote type is not known"):
        read("clarity", made.clarity_table(X=[5, 9]), made.clarity_table(X=[1, 1]))


def enhanced(*items, statuses=None):
    top = made.enhanced_place("Utah", made.enhanced_item([6, 4]))
    return read("enhanced-voting", made.enhanced_export(top, made.enhanced_place("Elm", *items, statuses=statuses)))


@pytest.mark.parametrize(
    ("mail", "votes", "expected"),
    [
        ("Fully Reported", 1, ["complete"] * 3),
        ("Election Night Complete", 1, ["", "complete", ""]),
        ("Fully Reported", 0, [""] * 3),
    ],
)
def test_enhanced_is_complete_only_when_fully_reported_with_votes(mail, votes, expected):
    item = made.enhanced_item([2 * votes, 0], {"Election Day": [votes, 0], "Absentee by Mail": [votes, 0]})
    reading = enhanced(item, statuses={"Election Day": "Fully Reported", "Absentee by Mail": mail})
    assert [detail(reading, "status", "Elm", mode) for mode in ("", "election_day", "mail")] == expected


def test_enhanced_matches_translations_and_keeps_a_countys_own_contest_apart():
    translated = made.enhanced_item([6, 4], names=("Amber/Ambar", "Teal/Verde"), name="Governor/ Gobernador")
    reading = enhanced(translated, made.enhanced_item([3, 1], names=("Plum", "Sage"), name="Sheriff"))
    assert cells(reading, "Governor")["Elm", ""] == [6, 4]
    assert [name for _, name in totals_by_line(reading.counts)] == ["Amber", "Teal", "Plum", "Sage"]
    assert [(race.id, race.slice_of) for race in reading.races] == [("Governor", ""), ("Elm: Sheriff", "Elm")]


def test_nyt_absentee_votes_are_a_part_and_townships_may_share_a_code():
    towns = [made.nyt_place("1", [6, 4], [2, 3], name="Ash", eevp=50), made.nyt_place("1", [1, 1], name="Oak", eevp=1)]
    reading = read("nyt-2020", made.nyt_page([7, 5], townships=towns, poll_time="2020-11-04T01:00:00.000Z"))
    assert [cells(reading)["1 Ash", mode] for mode in ("", "mail", "election_day")] == [[6, 4], [2, 3], [4, 1]]
    np.testing.assert_equal([detail(reading, "expected_votes", unit) for unit in ("1 Ash", "1 Oak")], [20, np.nan])
    assert reading.races[0].polls_close == datetime(2020, 11, 4, 1, tzinfo=UTC)


@pytest.fixture(params=[as_json, made.nist_xml])
def nist(request):
    return lambda *reports: read("nist-1500-100", *map(request.param, reports))


def test_nist_takes_one_level_of_modes_devices_and_rounds(nist):
    kinds = [("total", 10), ("election-day", 6), ("absentee", 4), ("absentee-mail", 3), ("seats", 1)]
    counts = [("X", [votes, 0], {"Type": kind}) for kind, votes in kinds]
    counts += [("X", [7, 0], {"DeviceClass": {"Type": "dre"}}), ("X", [12, 0], {"Round": 2})]
    reading = nist(made.nist_report(made.nist_contest(*counts, VoteVariation="rcv", VotesAllowed=3)))
    assert cells(reading) == {
        ("", ""): [10, 0],
        ("X", ""): [10, 0],
        ("X", "election_day"): [6, 0],
        ("X", "mail"): [4, 0],
    }
    assert (reading.races[0].rule, reading.races[0].seats) == (Rule.RANKED_CHOICE, 1)


def test_nist_keeps_a_countys_excess_once_where_districts_cut_across(nist):
    counts = {"1": 10, "2": 20, "3": 40, "east": 35, "west": 40, "middle": 60}
    within = {"east": ["1", "2"], "west": ["3"], "middle": ["2", "3"], "1": ["1"]}
    contest = made.nist_contest(*((unit, [votes, 0]) for unit, votes in counts.items()))
    assert cells(nist(made.nist_report(contest, within=within)))["", ""] == [75, 0]


def test_nist_split_report_is_certified_only_when_whole(nist):
    files = [
        made.nist_report(made.nist_contest((f"P{at}", [at, 1])), Status="certified", SequenceStart=at, SequenceEnd=2)
        for at in (1, 2)
    ]
    assert (cells(nist(*files))["", ""], set(nist(*files).counts.status)) == ([3, 2], {"certified"})
    assert set(nist(files[0]).counts.status) == {""}
    assert set(
        nist(made.nist_report(made.nist_contest(("X", [1, 1])), Status="unofficial-complete")).counts.status
    ) == {""}
    with pytest.raises(ForecasterError, match="counted twice"):
        nist(files[0], files[0])


def test_brazil_reads_both_layouts_alike():
    old = made.tse_file(
        [60, 40], ["Eleito", "Não eleito"], ["D&apos;Amber", "Teal"], s="9", st="3", e="800", ea="200", t="2"
    )
    people = [{"nm": "Long", "nmu": "D'Amber", "vap": "60", "st": "Eleito"}, {"nm": "Teal", "vap": "40"}]
    office = {"cd": "1", "nv": "1", "agr": [{"par": [{"sg": "PX", "cand": people}]}]}
    new = {
        "ele": "9",
        "t": "2",
        "carg": [office],
        "s": {"ts": "9", "st": "3"},
        "e": {"te": "800", "est": "200"},
        "v": {},
    }
    for reading in (read("brazil-tse", old), read("brazil-tse", as_json(new))):
        assert totals_by_line(reading.counts) == {("9", "D'Amber"): 60, ("9", "Teal"): 40}
        assert [detail(reading, name) for name in ("expected_votes", "precincts_reporting", "party")] == [400, 3, "PX"]
        assert (reading.races[0].rule, reading.races[0].calls) == (Rule.PLURALITY, (Call("D'Amber", "TSE"),))
    assert detail(read("brazil-tse", made.tse_file([1, 2], tf="s")), "status") == "complete"


def test_czech_resent_precinct_replaces_and_a_missed_batch_stays_to_come():
    first = made.czech_batch(1, made.czech_precinct(1, [50, 9]), made.czech_precinct(2, [5, 5]))
    third = made.czech_batch(3, made.czech_precinct(1, [59, 0], OPAKOVANE=1))
    for parts in ((first, third), (third, first, first)):
        reading = read("czech-volby", *parts)
        assert cells(reading) == {("", ""): [64, 5], ("5-1", ""): [59, 0], ("5-2", ""): [5, 5]}
        assert [detail(reading, name) for name in ("precincts_reporting", "precincts_total", "status")] == [2, 10, ""]
    with pytest.raises(ForecasterError, match="more than one round"):
        read("czech-volby", first, made.czech_batch(2, round_number=2))


@pytest.mark.parametrize(
    "names",
    [
        "CKAND;JMENO;PRIJMENI\n1;Červená;Amber\n".encode("cp1250"),
        tag("LIST", tag("ROW", tag("CKAND", 1), tag("JMENO", "Červená"), tag("PRIJMENI", "Amber"))).encode(),
        made.czech_totals(tag("CR", tag("KANDIDAT", PORADOVE_CISLO=1, JMENO="Červená", PRIJMENI="Amber"))),
    ],
    ids=["csv", "register", "totals"],
)
def test_czech_batches_take_names_from_a_companion(names):
    reading = read("czech-volby", made.czech_batch(1, made.czech_precinct(1, [5, 3])), names)
    assert totals_by_line(reading.counts) == {("batch", "Červená Amber"): 5, ("batch", "2"): 3}


def test_czech_totals_know_the_electorate_only_once_all_is_in():
    regions = [made.czech_lists("KRAJ", [1, 2], reporting, CIS_KRAJ=reporting) for reporting in (1, 4)]
    reading = read("czech-volby", made.czech_totals(*regions, made.czech_lists("CR", [2, 4])))
    np.testing.assert_equal(reading.units["CR"].electorate, [np.nan, 900, np.nan])


def test_czech_runoff_is_a_race_of_its_own_in_an_older_encoding():
    people = (
        tag("KANDIDAT", PRIJMENI="Šedá", HLASY_1KOLO=5, HLASY_2KOLO=7),
        tag("KANDIDAT", PRIJMENI="Teal", HLASY_1KOLO=1),
    )
    text = '<?xml version="1.0" encoding="ISO-8859-2"?>' + made.czech_totals(tag("OBVOD", *people, CISLO=3)).decode()
    totals = totals_by_line(read("czech-volby", text.encode("iso-8859-2")).counts)
    assert totals == {("obvod-3", "Šedá"): 5, ("obvod-3", "Teal"): 1, ("obvod-3-2", "Šedá"): 7}


def test_czech_error_is_not_an_empty_count():
    with pytest.raises(ForecasterError, match="error 10 in place of results"):
        read("czech-volby", tag("VYSLEDKY_OKRSKY", tag("CHYBA", "Not yet", KOD_CHYBY=10)).encode())


@pytest.mark.parametrize(
    ("name", "sample", "units"),
    [
        ("clarity", "ga-2021-runoff-final-detailxml.zip", 159),
        ("enhanced-voting", "ga-2022-senate-runoff.json", 159),
        ("nyt-2020", "ga-2020-president-final-race-page.json", 159),
        ("czech-volby", "ps2021-final-vysledky.xml", 14),
        ("nist-1500-100", "cambridge-2022-general.xml", 42),
    ],
)
def test_real_units_and_modes_add_up_to_the_total(shared, name, sample, units):
    reading = read(name, (shared / "feeds" / name / sample).read_bytes())
    counts = reading.counts[reading.counts.unit != ""]
    assert len(set(counts.unit)) == units
    assert totals_by_line(counts) == totals_by_line(reading.counts)
    if (counts.mode != "").any():
        assert totals_by_line(counts[counts.mode != ""]) == totals_by_line(reading.counts)


def test_real_v3_units_give_the_expected_vote(shared):
    units = json.loads((shared / "feeds/ap-web/ga-partial-detail.json").read_bytes())
    reading = ap(*units.values())
    assert (detail(reading, "expected_votes"), sum(cells(reading)["", ""]), len(cells(reading))) == (
        4_700_000,
        2_150_894,
        160,
    )


@pytest.mark.parametrize(
    ("day", "votes", "fields", "status"),
    [
        ("2022-11-08", [6, 4], {}, "complete"),
        ("2025-11-04", [6, 4], {}, ""),
        ("2022-11-08", [0, 0], {}, ""),
        ("2022-11-08", [6, 4], {"precinctsReporting": 1, "precinctsParticipating": 2}, ""),
    ],
)
def test_enhanced_export_of_a_past_election_is_complete_unless_it_says_otherwise(day, votes, fields, status):
    top = made.enhanced_place("Utah", made.enhanced_item([6, 4]))
    export = made.enhanced_export(top, made.enhanced_place("Elm", made.enhanced_item(votes, **fields)))
    assert set(read("enhanced-voting", as_json(json.loads(export) | {"electionDate": day})).counts.status) == {status}


def test_czech_batches_are_complete_once_every_precinct_is_held():
    batch = made.czech_batch(1, *(made.czech_precinct(number, [2, 1]) for number in range(10)))
    assert detail(read("czech-volby", batch), "status") == "complete"


def test_czech_european_regions_take_their_names_from_the_nation():
    figures = tag("HLASY_STRANA", ESTRANA=3, HLASY=8)
    areas = tag("KRAJ", figures, NUTS_KRAJ="CZ010"), tag("CR", tag("STRANA", figures, ESTRANA=3, NAZ_STR="Teal"))
    counts = read("czech-volby", made.czech_totals(*areas)).counts
    assert list(zip(counts.unit, counts.candidate, counts.votes, strict=True)) == [
        ("CZ010", "Teal", 8),
        ("", "Teal", 8),
    ]


def test_enhanced_state_precincts_are_the_sum_of_its_counties():
    reading = enhanced(made.enhanced_item([6, 4], precinctsReporting=2, precinctsParticipating=5))
    assert (detail(reading, "precincts_reporting"), detail(reading, "precincts_total")) == (2, 5)


def test_clarity_choice_with_no_vote_types_does_not_empty_the_units():
    write_in = tag("Choice", text="Write-in", totalVotes=0)
    contest = made.clarity_contest({"Election Day": {"X": [5, 3]}, "Absentee": {"X": [1, 2]}}, extra=write_in)
    found = cells(read("clarity", made.clarity_xml(contest)))
    assert (found["X", ""], found["X", "mail"]) == ([0, 6, 5], [0, 1, 2])


def test_enhanced_countys_own_question_may_share_the_id_and_answers_of_the_states():
    def question(name, votes):
        return made.enhanced_item(votes, names=("Yes", "No"), name=name)

    county = made.enhanced_place("Elm", question("Sales tax", [1, 9]), question("Amendment 1", [6, 4]))
    reading = read(
        "enhanced-voting", made.enhanced_export(made.enhanced_place("Utah", question("Amendment 1", [6, 4])), county)
    )
    assert (cells(reading, "Amendment 1")["Elm", ""], cells(reading, "Elm: Sales tax")["", ""]) == ([6, 4], [1, 9])


def test_enhanced_countys_own_contests_with_no_ids_are_all_kept():
    items = (made.enhanced_item([3, 1], names=("Plum", "Sage"), name=name, id=None) for name in ("Sheriff", "Clerk"))
    assert [race.id for race in enhanced(*items).races] == ["Governor", "Elm: Sheriff", "Elm: Clerk"]


def test_enhanced_precincts_of_one_name_are_added():
    item = made.enhanced_item([5, 5], precincts={"Hill": [1, 2], "Hill ": [4, 3]})
    assert cells(read("enhanced-voting", made.enhanced_export(made.enhanced_place("Elm", item))))["Hill", ""] == [5, 5]


@pytest.mark.parametrize("name", ["counts-csv", "enhanced-voting", "flat"])
def test_a_format_of_one_file_does_not_pass_over_a_second(name):
    reply = made.enhanced_export(made.enhanced_place("Elm")) if "enhanced" in name else b"race,candidate,votes\nr,A,1\n"
    with pytest.raises(ForecasterError, match="takes no companion files"):
        read(name, reply, reply)
