"""Which lines are people, which are sums, and which races are several."""

import pytest

from forecaster.election.race import is_statistic, is_statistic_contest
from tests.builders import totals_by_line
from tests.feeds.replies import as_json, read, tag

both_tables = pytest.mark.parametrize("name", ["flat", "counts-csv"])
any_format = pytest.mark.parametrize("name", ["flat", "counts-csv", "clarity"])


def race(name, lines, **places):
    """`lines` are names, each with its party after a bar if it has one."""
    lines = [line.partition("|")[::2] for line in lines]
    if name == "clarity":
        choices = (
            tag(
                "Choice",
                tag("VoteType", *(tag("County", name=unit, votes=own[at]) for unit, own in places.items()), name="Day"),
                text=text,
                party=party,
                totalVotes=sum(own[at] for own in places.values()),
            )
            for at, (text, party) in enumerate(lines)
        )
        return read(name, tag("ElectionResult", tag("Contest", *choices, key=1, text="Clerk")).encode())
    rows = [
        f"Clerk,{unit},{','.join(line)},{votes}\n"
        for unit in places
        for line, votes in zip(lines, places[unit], strict=True)
    ]
    return read(name, "".join(["race,unit,candidate,party,votes\n", *rows]).encode())


def totals(reading):
    return {name: votes for (_, name), votes in totals_by_line(reading.counts).items()}


def doubts(reading):
    return " ".join(race.ambiguity for race in reading.races).strip()


def test_a_figure_is_named_only_in_the_words_of_counting():
    assert all(
        map(is_statistic, ["ESTIMATED BLANKS", "Total valid votes", "Absentee / Military", "Ballots Cast - REP"])
    )
    assert not any(map(is_statistic, ["Jo Blank", "Day", "For", "No", "Write-In Totals", "Presidential Electors"]))
    assert all(map(is_statistic_contest, ["REGISTERED VOTERS - TOTAL", "Straight Party", "Turnout"]))
    assert not any(map(is_statistic_contest, ["Federal", "Presidential Electors", "Registrar of Voters"]))


def test_a_contest_that_is_a_statistic():
    contests = [("Straight Party", ["Blue", "Red"]), ("Voter Registration", ["Yes", "No"]), ("Turnout", ["Blue"])]
    summary = [
        {"K": key, "C": title, "CH": names, "V": [5] * len(names)} for key, (title, names) in enumerate(contests)
    ]
    reading = read("clarity", as_json(summary))
    assert [race.id for race in reading.races] == ["Voter Registration"] == list(set(reading.counts.race))


@any_format
@pytest.mark.parametrize(
    ("lines", "places"),
    [
        (["Rose", "Moss", "Zusammen"], {"Bay": [410, 372, 782], "Fen": [95, 130, 225]}),
        (["Zusammen", "Rose", "Moss"], {"Bay": [482, 210, 272], "Fen": [525, 250, 275], "Lea": [125, 45, 80]}),
        (["Rose", "Moss", "Blanks", "Zusammen"], {"Bay": [410, 372, 6, 788], "Fen": [95, 130, 2, 227]}),
        (["Rose", "Moss", "Votes tallied"], {"Bay": [505, 502, 1007]}),
        (["Scanner", "Drop box", "Rose|D", "Moss|R"], {"Bay": [700, 82, 410, 372], "Fen": [200, 25, 95, 130]}),
    ],
)
def test_a_total_under_any_name(name, lines, places):
    assert set(totals(race(name, lines, **places))) == {"Rose", "Moss"}


@any_format
@pytest.mark.parametrize(
    "places",
    [
        {"Bay": [12, 9, 21]},
        {"Bay": [5000, 3000, 2000]},
        {"Bay": [5000, 3000, 2000], "Fen": [2500, 1500, 1000], "Lea": [500, 300, 200]},
        {f"P{at}": [1, 2, 3] for at in range(40)},
        {"Bay": [400, 300, 700], "Fen": [90, 130, 80], "Lea": [70, 30, 20]},
        {"Bay": [0, 9000, 9000], "Fen": [0, 8000, 8000]},
    ],
)
def test_half_the_vote_by_chance_is_no_total(name, places):
    reading = race(name, ["Rose", "Moss", "Slate"], **places)
    assert len(totals(reading)) == 3 and not doubts(reading)


@any_format
def test_a_last_line_that_may_be_a_total_is_kept_and_doubted(name):
    reading = race(name, ["Rose", "Moss", "Zusammen"], Bay=[4100, 3720, 7820])
    assert "'Zusammen' has just as many" in doubts(reading) and len(totals(reading)) == 3


@any_format
@pytest.mark.parametrize(
    ("lines", "votes", "total"),
    [
        (["Total write-ins", "Fern (Write-in)", "Unassigned"], [30, 21, 9], 30),
        (["Total write-ins", "Fern (Write-in)"], [30, 21], 30),
        (["Write-In Totals", "Fern", "Sage"], [30, 21, 9], 30),
        (["Write-in", "Fern (Write-in)", "Unassigned"], [30, 21, 9], 30),
        (["Write-in", "Fern (Write-in)"], [30, 21], 51),
        (["Write-in", "Fern (Write-in)"], [2, 2], 4),
    ],
)
def test_write_ins_count_once(name, lines, votes, total):
    assert sum(totals(race(name, ["Rose|D", "Moss|R", *lines], Bay=[610, 390, *votes])).values()) == 1000 + total


@both_tables
@pytest.mark.parametrize(
    "places",
    [
        {"Bay": [410, 372], "Fen": [95, 130], "Lea": [300, 120], "Everywhere": [805, 622]},
        {"Everywhere": [805, 622], "Bay": [410, 372], "Fen": [95, 130], "Lea": [300, 120]},
        {"Bay": [410, 372], "Fen": [95, 130], "North": [505, 502], "Lea": [300, 120], "Shire": [805, 622]},
    ],
)
def test_a_place_that_sums_others(name, places):
    reading = race(name, ["Rose", "Moss"], **places)
    assert totals(reading) == {"Rose": 805, "Moss": 622}
    assert all(set(units.id) == {"Bay", "Fen", "Lea"} for units in reading.units.values())


@both_tables
@pytest.mark.parametrize("sizes", [([4, 3], [2, 6], [6, 9]), ([600, 400], [1200, 800], [1800, 1200])])
def test_places_that_add_up_by_chance_stay(name, sizes):
    reading = race(name, ["Rose", "Moss"], **dict(zip(("Bay", "Fen", "Lea"), sizes, strict=True)))
    assert totals(reading)["Rose"] == 2 * sizes[2][0]


@pytest.mark.parametrize(("votes", "total"), [(35, 335), (300, 300)])
def test_a_cumulative_place(votes, total):
    text = f"race,county,unit,candidate,votes\nClerk,Yew,1,Rose,300\nClerk,Yew,Cumulative,Rose,{votes}\n"
    assert totals(read("flat", text.encode())) == {"Rose": total}


@any_format
@pytest.mark.parametrize(
    ("lines", "main"),
    [
        (["Jo Rose|WOR", "Jo Rose|DEM"], "Jo Rose"),
        (["Jo Rose (Harbour League)", "Jo Rose (DEM)"], "Jo Rose (DEM)"),
        (["Jo Rose - Harbour League", "Jo Rose - DEM"], "Jo Rose - DEM"),
        (["WOR Jo Rose", "DEM Jo Rose"], "DEM Jo Rose"),
    ],
)
def test_party_lines_add_up_under_the_main_party(name, lines, main):
    reading = race(name, [*lines, "Al Moss|REP"], Bay=[70, 400, 450])
    assert totals(reading) == {main: 470, "Al Moss": 450}
    assert set(reading.counts.party) == {"DEM", "REP"} and not doubts(reading)


@any_format
@pytest.mark.parametrize("subtotal", ["Jo Rose Total", "Jo Rose|Total", "Jo Rose"])
def test_a_persons_own_subtotal(name, subtotal):
    reading = race(name, ["Jo Rose|WOR", "Jo Rose|DEM", subtotal, "Al Moss|REP"], Bay=[70, 400, 470, 450])
    assert totals(reading) == {"Jo Rose": 470, "Al Moss": 450}


@any_format
def test_one_name_in_both_major_parties_is_two_people_until_settled(name):
    reading = race(name, ["Jo Rose|DEM", "Jo Rose|REP", "Al Moss|LIB"], Bay=[70, 400, 450])
    assert totals(reading) == {"Jo Rose (DEM)": 70, "Jo Rose (REP)": 400, "Al Moss": 450}
    assert "fusion = true" in doubts(reading)


@pytest.mark.parametrize(("fusion", "people"), [(True, 2), (False, 3)])
def test_the_config_settles_fusion(fusion, people):
    text = b"race,candidate,party,votes\nClerk,Rose,DEM,7\nClerk,Rose,REP,4\nClerk,Moss,LIB,5\n"
    reading = read("flat", text, fusion=fusion)
    assert len(totals(reading)) == people and not doubts(reading)


def test_namesakes_in_one_party_stay_apart():
    assert list(totals(race("clarity", ["Jo Rose|DEM", "Jo Rose|DEM"], Bay=[70, 400])).values()) == [70, 400]
    rows = "".join(f"MN;01;;5;Clerk;;{order};Jo Rose;;;NP;1;1;{votes};0;0\n" for order, votes in ((91, 7), (92, 4)))
    assert totals(read("minnesota", rows.encode())) == {"Jo Rose (1)": 7, "Jo Rose (2)": 4}


SHERIFFS = "Sheriff,Yew,Rose,5\nSheriff,Yew,Moss,4\nSheriff,Yew,Write-in,1\nSheriff,Ash,Write-in,1\n"


@pytest.mark.parametrize("place", ["county", "town"])
@pytest.mark.parametrize(("names", "races"), [(("Slate", "Fern"), 2), (("Slate",), 2), (("Al Rose", "Mosss"), 1)])
def test_places_with_no_candidate_in_common_are_races_of_their_own(place, names, races):
    text = f"race,{place},candidate,votes\n{SHERIFFS}" + "".join(f"Sheriff,Ash,{name},3\n" for name in names)
    assert len(read("flat", text.encode()).races) == races


def test_a_program_that_mixes_them_is_doubted():
    text = f"race,unit,candidate,votes\n{SHERIFFS}Sheriff,Ash,Slate,3\nSheriff,Ash,Fern,2\n"
    assert "'Yew' and 'Ash' have no candidate in common" in doubts(read("counts-csv", text.encode()))


@pytest.mark.parametrize(
    ("title", "parties", "is_doubted"),
    [
        ("Clerk", "DDRR", True),
        ("Clerk", "DDR", True),
        ("Clerk", "DDD", False),
        ("Clerk", "DRII", False),
        ("Board (Vote for 2)", "DDRR", False),
        ("Senate Special", "DDRR", False),
    ],
)
def test_primaries_that_look_merged(title, parties, is_doubted):
    rows = "".join(f"{title},Name{at},{party},{at * 7 + 20}\n" for at, party in enumerate(parties))
    text = f"race,candidate,party,votes\n{rows}".encode()
    assert ("primaries" in doubts(read("flat", text))) == is_doubted
    assert not any(doubts(read("flat", text, columns={"primary": said})) for said in (True, False))


@any_format
@pytest.mark.parametrize(
    "lines",
    [("Approved", "Rejected"), ("Yes Votes", "No Votes"), ("Votes For", "Votes Against"), ("Jo Blank", "Al Counter")],
)
@pytest.mark.parametrize("votes", [[412, 633], [40, 40]])
def test_answers_and_people_named_like_statistics_keep_their_votes(name, lines, votes):
    assert totals(race(name, lines, Bay=votes)) == dict(zip(lines, votes, strict=True))


@any_format
def test_a_bare_word_is_judged_by_the_lines_beside_it(name):
    reading = race(name, ["Blank|DEM", "Moss|REP", "Rejected", "Void"], Bay=[412, 633, 4, 2])
    assert totals(reading) == {"Blank (DEM)": 412, "Moss": 633}


@any_format
@pytest.mark.parametrize(
    "places",
    [
        {"Bay": [300, 200, 500], "Fen": [100, 150, 250], "Lea": [400, 300, 20]},
        {"Bay": [5000, 3000, 2000], "Fen": [6000, 2000, 4000]},
        {"Bay": [10453, 6121, 4332]},
    ],
)
def test_a_weak_likeness_to_a_total_drops_no_votes_and_is_doubted(name, places):
    reading = race(name, ["Rose", "Moss", "Slate"], **places)
    assert len(totals(reading)) == 3 and "may be their total" in doubts(reading)


@any_format
def test_several_totals_in_one_race(name):
    lines = ["Rose", "Moss", "Nuls", "Exprimes", "Votants", "Inscrits"]
    places = {"Bay": [612, 433, 7, 1045, 1052, 2011], "Fen": [312, 533, 5, 845, 850, 1530]}
    assert set(totals(race(name, lines, **places, Lea=[112, 233, 1, 345, 346, 604]))) == {"Rose", "Moss", "Nuls"}


@any_format
def test_an_unopposed_candidate_below_a_total_stays(name):
    assert totals(race(name, ["Totale", "Rose"], Bay=[612, 612], Fen=[95, 95])) == {"Rose": 707}


def test_a_total_is_proven_by_all_the_races_that_it_is_in():
    rows = "".join(
        f"{title},{title} {one},{first}\n{title},{title} {two},{second}\n{title},Razem,{first + second}\n"
        for title, one, two, first, second in (("Clerk", "A", "B", 212, 133), ("Judge", "C", "D", 190, 141))
    )
    assert "Razem" not in totals(read("flat", f"race,candidate,votes\n{rows}".encode()))


@both_tables
@pytest.mark.parametrize("place", ["All Saints", "Mail Ballots"])
def test_a_place_that_equals_its_neighbour_stays(name, place):
    reading = race(name, ["Rose", "Moss"], **{"Bay": [30, 20], place: [30, 20], "Fen": [95, 130]})
    assert totals(reading) == {"Rose": 155, "Moss": 170}


def test_a_places_total_needs_no_name():
    reading = race("flat", ["Rose", "Moss", ""], Bay=[612, 433, 1045])
    assert totals(reading) == {"Rose": 612, "Moss": 433} and not reading.damage


@both_tables
@pytest.mark.parametrize(
    ("fen", "is_held"), [([31, 53, ""], False), ([31, "", 1], True), ([3100, 5300, ""], True), ([2, "", ""], True)]
)
def test_a_blank_is_zero_only_where_next_to_nothing_was_due(name, fen, is_held):
    reading = race(name, ["Rose", "Moss", "Slate"], Bay=[612, 433, 3], Fen=fen)
    assert bool(reading.damage) == is_held == ("unreadable" in reading.counts.status)


@pytest.mark.parametrize(("row", "is_held"), [("600,400,,final", False), ("600,400,,", True), ("600,,,final", True)])
def test_a_blank_in_a_final_place(row, is_held):
    columns = {"race_name": "Clerk", "candidates": ["Rose", "Moss", "Slate"]}
    reading = read("flat", f"Town,Rose,Moss,Slate,Status\nBay,{row}\n".encode(), columns=columns)
    assert ("unreadable" in reading.counts.status) == is_held
