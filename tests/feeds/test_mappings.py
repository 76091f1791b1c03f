"""JSON and XML through a user's own mapping."""

import random
import tomllib

import numpy as np
import pytest

from forecaster.election.errors import ForecasterError
from forecaster.election.race import Rule
from forecaster.election.report import UNREADABLE, race_totals
from forecaster.feeds.formats import FORMATS
from forecaster.feeds.readers.nested import rows
from forecaster.inputs.config import feed_section
from tests.feeds.replies import as_json, cells, detail, read, tag

BY_RACE = """
each = "races"
race = "title"
precincts_reporting = "in"
people = { each = "people", candidate = "name", votes = "votes" }
"""


def race(votes, title="Mayor", names=("Amber", "Teal"), **fields):
    return {"title": title, "people": [{"name": a, "votes": b} for a, b in zip(names, votes, strict=True)]} | fields


def mapped(mapping, *files):
    files = [file if isinstance(file, bytes) else as_json(file) for file in files]
    return read("xml" if files[0].startswith(b"<r") else "json", *files, mapping=tomllib.loads(mapping))


@pytest.mark.parametrize(
    "text", ["454 of 1,454 precincts", "31.2% (454 of 1,454) precincts reporting", "454/1454", "454 precincts of 1 454"]
)
def test_figures_may_be_written_as_text(text):
    reading = mapped(BY_RACE, {"races": [race(["1,200", 900.0], **{"in": text})]})
    assert cells(reading) == {("", ""): [1200, 900]}
    assert (detail(reading, "precincts_reporting"), detail(reading, "precincts_total")) == (454, 1454)


@pytest.mark.parametrize("bad", [-5, 1.5, "many", True, [1], {"a": 1}, None, 10**12, "12%"])
def test_a_bad_count_holds_only_its_own_race_and_is_named(bad):
    reading = mapped(BY_RACE, {"races": [race([bad, 400]), race([1, 2], "Clerk"), race([3, 4], "Judge")]})
    assert set(reading.counts.race[reading.counts.status == UNREADABLE]) == {"Mayor"}
    assert race_totals(reading.counts)["Clerk"] == {"Amber": 1, "Teal": 2}
    assert reading.damage[0].startswith("The reply, race 'Mayor', candidate 'Amber': ")


def test_a_list_that_is_no_list_withdraws_nothing():
    reading = mapped(BY_RACE, {"races": [{"title": "Mayor", "people": "busy"}, race([1, 2], "Clerk")]})
    assert (reading.is_whole, list(race_totals(reading.counts))) == (False, ["Clerk"])
    assert "race 'Mayor': people is no list" in reading.damage[0]


@pytest.mark.parametrize(
    ("reply", "said"),
    [
        ({"contests": []}, r"'races', the each of \[feeds.mapping], finds nothing; that level has 'contests'"),
        ({"races": [{"title": "M", "people": [{"name": "A", "n": 1}]}]}, "'votes', the votes of .* has 'name', 'n'"),
        (b'{"races": [', "cut short"),
        (b"[" * 5000 + b"]" * 5000, "nested more deeply"),
        (b"%PDF-1.7 ...", "is a PDF.*CSV, Excel, XML or JSON"),
        (b"<html>busy</html>", "web page"),
    ],
    ids=range(6),
)
def test_a_reply_that_does_not_fit_is_refused_and_never_read_as_zeros(reply, said):
    with pytest.raises(ForecasterError, match=said):
        mapped(BY_RACE, reply)


def test_before_the_count_a_list_may_be_empty_and_votes_null():
    assert not len(mapped(BY_RACE, {"races": []}).counts)
    assert cells(mapped(BY_RACE, {"races": [race([None, None])]})) == {("", ""): [0, 0]}


def test_a_misspelt_optional_path_is_noted():
    assert "'in', the precincts_reporting of" in mapped(BY_RACE, {"races": [race([1, 2])]}).notes[0]


@pytest.mark.parametrize("second", [b"", b"<html>busy</html>", b'{"error": "busy"}', b'{"races": ['])
def test_one_bad_file_of_several_loses_nothing_and_is_told(second):
    reading = mapped(BY_RACE, {"races": [race([1, 2])]}, second)
    assert (cells(reading), reading.is_whole) == ({("", ""): [1, 2]}, False)
    assert ("number 2" in reading.problem) == bool(second)  # the fetch tells of a file that did not come


def test_where_two_files_give_one_place_the_newer_stands():
    old, new = ({"at": f"2030-06-04 21:{minute}", "races": [race([minute, 1])]} for minute in (10, 20))
    for files in ((old, new), (new, old)):
        reading = mapped(f'time = "@.at"\nzone = "America/Chicago"\n[all]\n{BY_RACE}', *files)
        assert cells(reading) == {("", ""): [20, 1]}
        assert detail(reading, "stamp") == np.datetime64("2030-06-05T02:20", "s").astype(float)


def test_two_contests_with_one_title_stay_two():
    reading = mapped(BY_RACE, {"races": [race([1, 2]), race([3, 4], names=("Gray", "Rose"))]})
    assert sorted(map(sorted, race_totals(reading.counts).values())) == [["Amber", "Teal"], ["Gray", "Rose"]]


def test_a_races_precincts_are_not_its_towns_and_its_total_is_not_added_to_them():
    mapping = f"""{BY_RACE}
    [towns]
    each = "entries(towns)"
    unit = "key"
    people = {{ each = "entries(value)", candidate = "key", votes = "value" }}
    """
    towns = {"Hill": {"Amber": 5, "Teal": 1}, "Dale": {"Amber": 2, "Teal": 3}}
    reading = mapped(mapping, {"races": [race([7, 4], towns=towns, **{"in": "3/9"})]})
    assert race_totals(reading.counts) == {"Mayor": {"Amber": 7, "Teal": 4}}
    assert detail(reading, "precincts_total") == 9
    assert np.isnan(detail(reading, "precincts_total", "Hill"))


def test_names_may_be_in_another_file_and_modes_in_keys():
    mapping = """
    race_name = "Mayor"
    each = "zip(ids || `[]`, all || `[]`, post || `[]`)"
    candidate = { path = "[0]", among = "people", id = "id", take = "name", remove = '\\*' }
    votes = "[1]"
    mail = "[2]"
    election_day = "minus([1], [2])"
    """
    names = {"people": [{"id": "2", "name": "Teal*"}, {"id": 1, "name": "Amber"}]}
    reading = mapped(mapping, {"ids": [1, 2], "all": [10, 8], "post": [3, 5]}, names)
    assert cells(reading) == {("", ""): [10, 8], ("", "mail"): [3, 5], ("", "election_day"): [7, 3]}
    assert (reading.counts.candidate[-1], reading.problem) == ("Teal", "")


BY_MODE = """
each = "races"
race = "title"
people = { each = "people", candidate = "name", mail = "votes[0]", election_day = "votes[1]" }
"""


def test_a_null_mode_beside_a_rivals_votes_is_damage_and_no_zero():
    reading = mapped(BY_MODE, {"races": [race([[500, 100], [None, 300]]), race([[5, 1], [4, 3]], "Clerk")]})
    unread = reading.counts[reading.counts.status == UNREADABLE]
    assert set(zip(unread.race, unread.candidate, strict=True)) == {("Mayor", "Teal")}
    assert "race 'Mayor', mode 'mail', candidate 'Teal'" in reading.damage[0]
    assert race_totals(reading.counts)["Clerk"] == {"Amber": 6, "Teal": 7}


def test_a_mode_that_is_null_for_everybody_in_a_race_has_not_come():
    reading = mapped(BY_MODE, {"races": [race([[None, 100], [None, 300]]), race([[5, 1], [4, 3]], "Clerk")]})
    assert (race_totals(reading.counts)["Mayor"], list(reading.damage)) == ({"Amber": 100, "Teal": 300}, [])
    assert "mail" not in reading.counts.mode[reading.counts.race == "Mayor"]


def test_a_races_rule_seats_and_incumbents_are_read():
    mapping = BY_RACE.replace('"votes" }', '"votes", incumbent = "in" }') + 'seats = "for"\nthreshold = "needs"'
    council = race([1, 2], "Council", **{"for": "Vote for no more than two"})
    council["people"][1]["in"] = True
    bonds, council = mapped(mapping, {"races": [race([1, 2], "Bonds", ("Yes", "No"), needs="2/3"), council]}).races
    assert (bonds.rule, round(bonds.threshold, 2), council.seats) == (Rule.SUPERMAJORITY, 66.67, 2)
    assert council.incumbents == ("Teal",)


XML = 'each = "race"\nrace = "title"\npeople = { each = "people/p", candidate = "@name", votes = "." }'


def test_seeded_files_give_their_own_sums_as_json_and_as_xml():
    chance = random.Random(16)
    for _ in range(20):
        races = {f"Seat {n}": [chance.randrange(10**6) for _ in "ab"] for n in range(chance.randint(1, 8))}
        elements = (
            tag("race", tag("title", title), tag("people", tag("p", f"{a:,}", name="Amber"), tag("p", b, name="Teal")))
            for title, (a, b) in races.items()
        )
        for reading in (
            mapped(XML, tag("r", *elements, xmlns="urn:x").encode()),
            mapped(BY_RACE, {"races": [race(votes, title) for title, votes in races.items()]}),
        ):
            assert {key: [own["Amber"], own["Teal"]] for key, own in race_totals(reading.counts).items()} == races


def test_xml_keeps_its_limits(monkeypatch):
    with pytest.raises(ForecasterError, match="DOCTYPE"):
        read("xml", b'<!DOCTYPE r [<!ENTITY e "x">]><r>&e;</r>', mapping=tomllib.loads(XML))
    with pytest.raises(ForecasterError, match="256 levels"):
        mapped(XML, b"<r>" * 300 + b"</r>" * 300)
    monkeypatch.setattr(rows, "MOST_ROWS", 100)
    with pytest.raises(ForecasterError, match="limit of 100 rows"):
        mapped(XML.replace("people/p", "//p"), tag("r", *[tag("race", tag("title", "M"), tag("p"))] * 20).encode())


@pytest.mark.parametrize(
    ("name", "mapping", "said"),
    [
        ("json", "", "is missing"),
        ("flat", BY_RACE, "only for the formats json and xml"),
        ("json", BY_RACE.replace("votes =", "vote ="), r"'vote' in \[feeds.mapping.people].*did you mean 'votes'"),
        ("json", BY_RACE.replace('race = "title"', ""), "has no 'race' for the votes"),
        ("json", BY_RACE.replace('"races"', '"$.races"'), "is not JMESPath"),
        ("json", BY_RACE.replace('"title"', '"eval(title)"'), r"calls eval\(\)"),
        ("json", f'zone = "Mars"\n{BY_RACE}', "'zone', which is not a time zone"),
        ("json", BY_RACE.replace('"title"', '{ path = "t", pattern = "(" }'), "not a regular expression"),
        ("xml", XML.replace('"title"', "\"document('names.xml')\""), "is not XPath"),
    ],
)
def test_a_faulty_mapping_is_refused_with_the_config(tmp_path, name, mapping, said):
    with pytest.raises(ForecasterError, match=said):
        feed_section(tmp_path, FORMATS, name="a", format=name, url="a.json", mapping=tomllib.loads(mapping))


@pytest.mark.parametrize("third", [b"", b"<html>busy</html>", b'{"races": []}'])
def test_a_race_with_no_total_is_a_slice_until_every_file_has_come(third):
    mapping = tomllib.loads(BY_RACE + 'unit = "place"')
    elm, oak = (as_json({"races": [race([9, 1], place=place), race([2, 1], place)]}) for place in ("Elm", "Oak"))
    ash = as_json({"races": [race([5, 3], "House 7", place="Ash")]})
    assert not any(each.slice_of for each in read("json", elm, oak, ash, mapping=mapping).races)
    races = read("json", elm, oak, ash, third, mapping=mapping).races
    assert {each.name for each in races if each.slice_of} == {"Mayor", "House 7"}


def test_a_section_may_have_the_name_of_a_setting():
    mapping = 'race_name = "Mayor"\nprecincts = { each = "people", candidate = "name", votes = "votes" }'
    assert cells(mapped(mapping, race([3, 2]))) == {("", ""): [3, 2]}


def test_a_race_that_lacks_its_list_is_named():
    assert "race 'Clerk': there is no people" in mapped(BY_RACE, {"races": [race([1, 2]), {"title": "Clerk"}]}).notes[1]


def test_an_id_with_two_names_is_refused():
    mapping = BY_RACE.replace('"name"', '{ path = "name", among = "names", id = "id", take = "name" }')
    names = [{"id": id_, "name": name} for id_, name in zip("1212", ("Amber", "Teal", "Blue", "Cyan"), strict=True)]
    with pytest.raises(ForecasterError, match="two meanings"):
        mapped(mapping, {"races": [race([1, 2], names="12")], "names": names})


def test_an_xpath_with_several_matches_is_no_count():
    with pytest.raises(ForecasterError, match="no single value"):
        mapped(
            'race_name = "Mayor"\neach = "c"\ncandidate = "@n"\nvotes = "v"', b'<r><c n="A"><v>1</v><v>2</v></c></r>'
        )
