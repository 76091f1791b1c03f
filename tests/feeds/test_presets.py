"""The publishers that are read by presets, on made-up replies in their layouts, and on the recordings."""

import json
import tarfile
from collections import Counter

import pytest

from forecaster.election.errors import ForecasterError
from forecaster.election.race import Rule, SeatMethod
from forecaster.election.report import race_totals
from forecaster.feeds.recognition import format_by_address, format_by_marks
from forecaster.matching.names import party_key
from tests.feeds import replies as made
from tests.feeds.replies import NAMES, as_json, cells, detail, english, read, tag
from tests.feeds.test_read_faults import MAKERS, forecast


def known(name, *parts):
    """Reads them, if the first one's marks name the format."""
    assert format_by_marks(parts[0], "The reply") == name
    return read(name, *parts)


def totals(reading):
    return {race: list(votes.values()) for race, votes in race_totals(reading.counts).items()}


@pytest.mark.parametrize("make", MAKERS, ids=lambda make: make.__name__)
def test_every_format_is_known_by_its_marks(make):
    assert format_by_marks(make([3, 4], {"X": [3, 4]})[0], "The reply") == MAKERS[make]


def test_the_shared_replies_are_known_by_their_marks(shared):
    unknown = ("README", "expected", "current_ver", "settings", "error-page")
    for path in (shared / "feeds").glob("*/*"):
        if path.parent.name not in ("ap-web", "openelections") and not any(word in path.name for word in unknown):
            assert format_by_marks(path.read_bytes(), path.name) == path.parent.name, path


def test_a_site_is_known_by_its_address():
    assert format_by_address("https://results.enr.clarityelections.com/GA/105369/web.317647/#/summary") == "clarity"
    assert not format_by_address("https://example.org/api.ap.org/")


def test_california():
    measure = {"Name": "Parks", "Number": "02", "yesVotes": "1500", "noVotes": "900"}
    offices = [
        made.california_place("Districtwide", [5, 4, 3], "State Senate District 1"),
        made.california_place("Elm County", [5, 4, 3], "State Senate District 1"),
        made.california_place("Statewide", [1, 2, 3], "President Democratic"),
        made.california_place("Statewide", [8, 9]),
    ]
    measures = made.california_place("Statewide", [], "Ballot Measures", **{"ballot-measures": [measure]})
    reading = known("california", as_json(offices), as_json(measures))
    assert totals(reading)["Proposition 2: Parks"] == [1500, 900]
    assert [race.id for race in reading.races if race.rule is Rule.TOP_TWO] == ["State Senate District 1"]
    assert not any(race.slice_of or race.ambiguity for race in reading.races)
    assert known("california", as_json(offices[1])).races[0].slice_of == "Elm County"


def test_precincts_that_have_only_begun_do_not_end_a_count():
    places = {"Statewide": [9000, 6000]} | {f"{name} County": [3000, 2000] for name in ("Elm", "Oak", "Fir")}
    reply = as_json([made.california_place(*each, Reporting="100% (9 of 9)") for each in places.items()])
    counted = forecast(read("california", reply, columns={"precincts": "counted"})).remaining
    assert forecast(read("california", reply)).remaining > max(3 * counted, 0.2 * 15_000)


def test_los_angeles():
    def contest(title, names=NAMES, needs="", seats=""):
        people = [{"Name": name, "Party": "Non Partisan", "Votes": 5} for name in names]
        return {"Title": title, "MeasurePassRate": needs, "VoteFor": seats, "Candidates": people}

    contests = [
        contest("ELM CITY GENERAL MUNICIPAL ELECTION Council", seats="Vote for no more than three"),
        contest("GOVERNOR"),
        contest("OAK SCHOOL DISTRICT - MEASURE A", ("YES", "NO"), "55% of votes cast"),
    ]
    reply = as_json({"Election": {"ContestGroups": [{"Contests": contests}]}, "Timestamp": "2030-11-05T20:24:13.4"})
    assert [(race.seats, race.threshold, race.slice_of) for race in known("los-angeles", reply).races] == [
        (3, None, ""),
        (1, None, "Los Angeles County"),
        (1, 55, "Los Angeles County"),
    ]


def test_norway():
    def party(code, kind, total, early):
        votes = {"resultat": {"antall": {"total": total, "fhs": early}}}
        return {"id": {"partikategori": kind, "partikode": code, "navn": f"List {code}"}, "stemmer": votes}

    lists = [party("A", 1, 90, 50), party("B", 3, 7, 2), party("BLANKE", 3, 4, 1), party("Andre", 0, 7, 2)]
    place = {"valgaar": "2029", "valgtype": "ST", "nivaa": "fylke", "navn": "Nord"}
    reply = {"id": place, "antallsb": 200, "mandater": {"antall": 6}, "partier": lists}
    reading = known("norway", as_json(reply))
    (race,) = reading.races
    assert cells(reading) == {("", ""): [90, 7], ("", "early"): [50, 2], ("", "election_day"): [40, 5]}
    assert (race.seats, race.levelling_seats, race.seat_method) == (5, 1, SeatMethod.MODIFIED_SAINTE_LAGUE)
    assert (reading.units["Nord"].electorate.tolist(), detail(reading, "status")) == ([200], "")
    settled = reply | {"opptellingsStatus": {"oppgjor": {str(n): {"status": "ferdig"} for n in range(5)}}}
    assert detail(read("norway", as_json(settled)), "status") == "certified"
    (town,) = read("norway", as_json(reply | {"id": place | {"nivaa": "kommune"}})).races
    assert (town.slice_of, town.seats) == ("Nord", 1)


@pytest.mark.parametrize(("place", "slice_of"), [("Utah", ""), ("Elm County", "Elm County")])
def test_enhanced_votings_api(place, slice_of):
    groups = [{"groupName": english(mode), "voteCount": 2} for mode in ("Election Day", "Advance Voting")]
    items = [
        made.api_item([4, 4], partyName=party, voteFor=english(seats), reportingStatus={"reportingUnits": 3})
        | {"summaryResults": made.api_options([4, 4], groupResults=groups)}
        for party, seats in (("DEM", "Vote for 2"), ("REP", "Legislative"))
    ]
    reply = {"election": {"isProduction": False}, "jurisdiction": {"name": english(place)}, "ballotItems": items}
    reading = known("enhanced-voting", as_json(reply))
    said = [(race.id, race.seats, race.slice_of) for race in reading.races]
    assert said == [("Governor (DEM)", 2, slice_of), ("Governor (REP)", 1, slice_of)]
    assert cells(reading, "Governor (DEM)") == {("", ""): [4, 4], ("", "early"): [2, 2], ("", "election_day"): [2, 2]}
    assert (reading.counts.test.all(), detail(reading, "precincts_reporting"), reading.damage) == (True, 3, [])


def test_texas_in_both_sites_layouts():
    older = as_json({"OffTypeID": 1, "Races": [{"N": "GOVERNOR", "Candidates": made.texas_people([9, 7], EV=5)}]})
    empty = as_json({"OffType": None, "OffTypeID": None, "Races": None})
    for reading in (known("texas", made.texas_election([9, 7], EV=5)), known("texas", older, empty)):
        assert cells(reading, "GOVERNOR") == {("", ""): [9, 7], ("", "early"): [5, 5], ("", "election_day"): [4, 2]}
        assert not reading.problem
    with pytest.raises(ForecasterError, match="no results where its format keeps them"):
        read("texas", b'{"message": "Forbidden"}')


def test_ohio_has_no_precincts_for_a_district_and_is_never_taken_for_certified():
    def reply(title, place="Van Wert"):
        people = [{"primaryCandidate": name, "voteCount": "1,200", "totalVotes": 2400} for name in NAMES]
        row = {"name": place, "reportedPrecincts": 3, "totalPrecincts": 40, "candidatesRunning": people}
        return as_json({"contestDisplayName": title, "isElectionOfficial": True, "contestList": [row]})

    state, district = known("ohio", reply("Auditor of State")), known("ohio", reply("State Senator - District 01"))
    assert cells(state) == cells(district) == {("Van Wert", ""): [1200, 1200]}
    assert (detail(state, "precincts_total", "Van Wert"), district.counts.precincts_total[0] > 0) == (40, False)
    assert (district.races[0].slice_of, set(state.counts.status)) == ("", {""})
    assert totals(read("ohio", reply("", "State Senator - District 03"))) == {"State Senator - District 03": [1200] * 2}


def test_pennsylvanias_live_replies():
    def row(name, party="DEM", **fields):
        modes = {"ShowVotesBreakdown": "1", "ElectionDayVotes": "6", "MailInVotes": "3", "ProvisionalVotes": "1"}
        return {"CandidateName": name, "PartyName": party, "Votes": "10", "YesVotes": "0"} | modes | fields

    def office(*rows):
        return {"Election": {"Judge": [{"Statewide$$1$$": [{"District": "Statewide", "Candidates": rows}]}]}}

    def wrapped(reply):
        return known("pennsylvania", as_json(json.dumps(reply)))

    general = wrapped(office(row("AMBER"), row("TEAL", "REP")))
    assert (totals(general), cells(general)["", "mail"]) == ({"Judge": [10, 10]}, [3, 3])
    primary = wrapped(office({"Democratic": [row("AMBER")], "Republican": [row("TEAL", "REP")]}))
    assert totals(primary) == {"Judge (DEM)": [10], "Judge (REP)": [10]}
    retention = wrapped(office(row("AMBER", IsRetention="1", YesVotes="7", NoVotes="2")))
    assert totals(retention) == {"Judge, AMBER": [7, 2]}
    counties = wrapped({"Election": {"Statewide": [{name: [row("AMBER"), row("TEAL")] for name in ("ELM", "OAK")}]}})
    assert cells(counties)["OAK", "election_day"] == [6, 6]


def totalvote_csv(*rows, seats=1):
    header = "RaceID,RaceName,PartyCode,AreaNum,CandidateID,CandidateName,VoteFor,CandidateVotes,CandidatePercentage"
    lines = (
        f'{area},"Senator","{party}","District 0{area}",{at},"{name}  Elm ",{seats},{votes},{share},="12/40",'
        for at, (area, party, name, votes, share) in enumerate(rows)
    )
    return known("totalvote", "\r\n".join([f"{header},PrecinctsReporting", *lines, ""]).encode())


def test_totalvotes_table_tells_a_primary_by_its_shares():
    general = totalvote_csv((1, "REP", "Al", 60, 0.6), (1, "DEM", "Bo", 40, 0.4))
    assert race_totals(general.counts) == {"Senator, District 01": {"Al Elm": 60, "Bo Elm": 40}}
    assert (detail(general, "precincts_reporting"), detail(general, "precincts_total")) == (12, 40)
    uncontested = [(1, "REP", "Al", 60, 1), (1, "DEM", "Bo", 40, 1), (2, "REP", "Cy", 0, 0), (2, "DEM", "Di", 0, 0)]
    assert len(totalvote_csv(*uncontested).races) == 4
    before = [(1, "REP", "Al", 0, 0), (1, "REP", "Cy", 0, 0), (1, "DEM", "Bo", 0, 0)]
    assert [len(totalvote_csv(*before, seats=seats).races) for seats in (1, 2)] == [2, 1]


def test_totalvotes_services():
    rows = [
        {"RaceName": "Governor", "PartyCode": "NON", "PartyName": party, "calcCandidate": name, "calcCandidateVotes": 5}
        for name, party in zip(NAMES, ("Democrat, Working Families", "Republican"), strict=True)
    ]
    assert known("totalvote", as_json({"d": rows})).counts.party.tolist() == ["Democrat", "Republican"]
    choices = {str(at): {"id": str(at), "name": name} for at, name in enumerate(NAMES)}
    names = {"response": {"contests": {"7": {"contestId": "7", "contestName": "Auditor", "choices": choices}}}}
    contest = {"contestID": "7", "choices": [{"choiceID": key, "totalVotes": int(key) + 8} for key in choices]}
    votes = as_json({"versionID": "v1", "response": {"contests": {"7": contest}}})
    reading = known("totalvote", votes, as_json(names))
    assert (race_totals(reading.counts), reading.problem) == ({"Auditor": {"Amber": 8, "Teal": 9}}, "")
    with pytest.raises(ForecasterError, match="give it as a companion"):
        read("totalvote", votes)


def test_washington_as_a_table_and_as_xml():
    people = {"Díaz": "Democratic", "Amber": "Democrat", "Teal": "GOP"}
    table = "Race,Candidate,Party,Votes,PercentageOfTotalVotes,JurisdictionName\n" + "".join(
        f"Governor,{name.replace('í', '&#237;')},(Prefers {party} Party),5,33,State\n" for name, party in people.items()
    )
    fields = ("RaceName", "Candidate", "Party", "Votes", "PercentageOfTotalVote", "JurisdictionName")
    results = (("Governor", name, f"(Prefers {party} Party)", 5, 33, "State") for name, party in people.items())
    document = tag("Results", *(tag("Result", *map(tag, fields, result)) for result in results))
    for reading in (known("washington", table.encode()), known("washington", document.encode())):
        said = dict(zip(reading.counts.candidate, map(party_key, reading.counts.party), strict=True))
        assert (said, reading.races[0].ambiguity) == ({"Díaz": "dem", "Amber": "dem", "Teal": "rep"}, "")


@pytest.mark.parametrize(("listed", "pool"), [(None, 30), (20, 10), (30, 0)])
def test_nists_other_counts_add_only_the_write_ins_that_no_selection_holds(listed, pool):
    contest = made.nist_contest(("all", [505, 485])) | {"OtherCounts": [{"GpUnitId": "all", "WriteIns": 30}]}
    if listed:
        counts = [{"GpUnitId": "all", "Type": "total", "Count": listed}]
        contest["ContestSelection"] = [*contest["ContestSelection"], {"IsWriteIn": True, "VoteCounts": counts}]
    assert totals(read("nist-1500-100", as_json(made.nist_report(contest)))) == {
        "Governor": [505, 485, (listed or 0) + pool]
    }


def own_sum(reply):
    """A recorded file's votes in all, by none of the product's code."""
    if "Election" in reply:
        contests = (contest for group in reply["Election"]["ContestGroups"] for contest in group["Contests"])
        return sum(person["Votes"] for contest in contests for person in contest["Candidates"])
    if "partier" in reply:
        blank = (party for party in reply["partier"] if party["id"]["partikode"] == "BLANKE")
        return reply["stemmer"]["total"] - sum(party["stemmer"]["resultat"]["antall"]["total"] for party in blank)
    if "ballot-measures" in reply:
        return sum(int(one["yesVotes"]) + int(one["noVotes"]) for one in reply["ballot-measures"])
    levels = Counter()
    for place in reply:
        levels["wide" in place["raceTitle"]] += sum(int(one["Votes"].replace(",", "")) for one in place["candidates"])
    return max(levels.values())


@pytest.mark.parametrize(
    ("recording", "name", "step"),
    [
        ("us-2024-ca-primary", "california", 7),
        ("us-2022-la-county", "los-angeles", 7),
        ("no-2025-parliament", "norway", 97),
    ],
)
def test_the_recordings_agree_with_their_own_sums(shared, recording, name, step):
    with tarfile.open(shared / "recordings" / f"{recording}.tar.xz") as archive:
        for member in [member for member in archive if member.isfile()][::step]:
            reading = known(name, data := archive.extractfile(member).read())
            assert sum(map(sum, totals(reading).values())) == own_sum(json.loads(data)), member.name
            assert not reading.damage
