"""Pages drawn from the real model's forecasts, at the edges of a count."""

import re

import pytest
from lxml import html

from forecaster.election.election import Election
from forecaster.election.race import Race, Rule
from forecaster.election.report import Counts, Report
from forecaster.engine.engine import Engine
from forecaster.engine.result import Details
from forecaster.site.publisher import Publisher
from tests import builders
from tests.site.made_up import START, at, drawn

COUNTS = {
    "no votes": {"Amber": 0, "Teal": 0, "Other": 0},
    "one vote": {"Amber": 1, "Teal": 0},
    "tied": {"Amber": 500, "Teal": 500},
    "alone": {"Amber": 500},
    "only other": {"Other": 500},
    "all to other": {"Amber": 0, "Teal": 0, "Other": 9},
    "measure": {"Yes": 550, "No": 450},
    "twelve": {f"List {number}": 10 * number for number in range(12)},
}


def pages(rule=Rule.UNKNOWN, status="", threshold=None):
    races = {name: Race(name, name, START, rule, threshold) for name in COUNTS}
    rows = [(name, candidate, votes) for name, count in COUNTS.items() for candidate, votes in count.items()]
    race, candidate, votes = zip(*rows, strict=True)
    engine = Engine(Election(races=races))
    engine.take(Report(at(1), Counts.of(race=race, candidate=candidate, votes=votes, status=status)))
    files = drawn(*engine.result(at(1))[:2]).items()
    mains = (html.fromstring(text).find(".//main") for name, text in files if name.startswith(("race-", "index")))
    return {main.findtext("h1"): " ".join(main.itertext()) for main in mains}


@pytest.mark.parametrize("status", ["", "complete"])
@pytest.mark.parametrize("rule", Rule)
def test_every_kind_of_race_is_drawn_under_every_rule(rule, status):
    shown = pages(rule, status, {Rule.SUPERMAJORITY: 60, Rule.PARTY_LIST: 5}.get(rule))
    assert set(shown) == {*COUNTS, "Town vote"}
    for text in shown.values():
        assert not re.search(
            r"(?<![\d.])(0|100)(\.0)?%|\b(nan|inf|None)\b|could not be drawn", text.replace('width="100%"', "")
        )


def test_a_race_with_nothing_to_go_on_gets_no_favourite():
    shown = pages()
    assert "no polls or past results to forecast from" in shown["no votes"]
    assert "Nothing to go on" in shown["Town vote"]


def test_the_model_is_asked_only_about_races_whose_figures_changed(tmp_path, monkeypatch):
    asked, look_up = [], Details.__getitem__
    monkeypatch.setattr(Details, "__getitem__", lambda self, race: asked.append(race) or look_up(self, race))
    night, publisher = builders.Night(), Publisher(tmp_path, "Town vote")

    def publish(minutes, *cells):
        asked.clear()
        result = (night.take(minutes, *cells) if cells else night.wait(minutes)).result
        publisher.publish(result.forecast, result.details, [], [])
        return asked

    def count(north, south):
        return [builders.cell(votes, unit, status="complete") for unit, votes in (("n", north), ("s", south))]

    assert publish(1, *count([500, 400], [500, 400]), builders.cell([9, 5], race="q", status="complete")) == ["q", "r"]
    assert publish(2) == []
    assert publish(3, *count([499, 401], [501, 399])) == ["r"]  # the race's totals are as they were


def test_a_result_is_drawn_alike_whatever_the_engine_takes_afterwards():
    def counted():
        night = builders.Night(builders.election({"north": (900, 800), "south": (700, 900)}))
        return night.take(30, builders.cell((300, 200), "north")).take(60, builders.cell((400, 10), "north"))

    expected, night = drawn(*counted().result[:2]), counted()
    result = night.result
    assert result.checks.races["r"].flags
    for step in range(450):  # enough to thin the count's path
        night.take(61 + step, builders.cell((500 + step, 400 + step, step), "north"), builders.cell((step, 9), "west"))
    night.engine.adopt(Election(), {"r"})
    assert drawn(*result[:2]) == expected
