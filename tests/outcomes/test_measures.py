"""A measure is decided by its Yes and No, against its threshold."""

import re

import pytest

from tests.outcomes.town import Town

RULES = "race,rule,threshold\nLevy,plurality,\nBond,supermajority,2/3\n"


@pytest.mark.parametrize("status", ["complete", "certified"])
def test_write_ins_do_not_count_against_a_measure(tmp_path, status):
    races = {"Levy": {"Yes": 5050, "No": 4900, "Write-in": 200}, "Bond": {"Yes": 6800, "No": 3200, "Write-in": 400}}
    town = Town(tmp_path, RULES).count(races, status)
    for race, share in (("Levy", "50.8%"), ("Bond", "68.0%")):
        assert f"passes with {share}" in town.page(race)
        assert town.table.outcome_probability[race, "Yes"] > 0.99
    assert not [alert for alert in town.alerts if "fail" in alert["text"] or "49.8%" in alert["text"]]


@pytest.mark.parametrize(("candidate", "told"), [("", ["fail"]), ('candidate = "Yes"\n', [])])
def test_a_watched_chance_is_of_passing_and_not_of_finishing_first(tmp_path, candidate, told):
    town = Town(tmp_path, RULES, f'[[alerts]]\nwhen = "chance"\nabove = 90\n{candidate}')
    town.count({"Bond": {"Yes": 5300, "No": 4200}}, expected=1.05)
    watched = [alert["text"].split(" is ")[0] for alert in town.alerts if alert["kind"] == "watch"]
    assert watched == [f"Bond: the chance that the measure will {fate}" for fate in told]


def test_a_measures_forecast_share_is_of_yes_and_no_as_its_count_is(tmp_path):
    town = Town(tmp_path, RULES).count({"Bond": {"Yes": 7000, "No": 3000, "Write-in": 1000}}, expected=1.1)
    assert float(re.search(r"should end near ([\d.]+)%", town.page("Bond"))[1]) == pytest.approx(70, abs=1.5)
    assert f"{town.table.share['Bond', 'Yes']:.1f}%" not in town.page("Bond")


def test_a_measure_does_not_wait_for_write_ins(tmp_path):
    town = Town(tmp_path, RULES).count({"Levy": {"Yes": 300, "No": 200, "Write-in": 900}}, "certified")
    assert "passes with 60.0%" in town.page("Levy") and "tallied by name" not in town.page("Levy")
