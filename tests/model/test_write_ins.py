"""Lines that hold votes but are no person: pools of write-ins, and votes against everyone."""

import pytest

from forecaster.desk.alerts.alert_desk import AlertDesk
from forecaster.desk.standing import Standing
from forecaster.site.headline import headline
from forecaster.site.status import caveat
from tests.builders import Night, cell, election


def standing(night):
    return Standing(night.race)


@pytest.mark.parametrize("pool", ["WRITE-IN", "Write-In (Miscellaneous)", "Scattering"])
def test_a_pool_starts_with_next_to_nothing(pool):
    night = Night().take(0, cell({"A": 0, "B": 0, pool: 0}))
    assert night[pool].share < 1 and night[pool].win_probability < 0.01
    assert [row.candidate for row in night.race.contenders] == ["A", "B"]


@pytest.mark.parametrize("votes", [(0, 0), (40, 1), (4000, 90)])
def test_someone_opposed_only_by_a_pool_is_unopposed(votes):
    night = Night().take(
        30, cell(dict(zip(("A", "Write-in"), votes, strict=True)), precincts_reporting=5, precincts_total=9)
    )
    assert not standing(night).contested
    assert not AlertDesk([]).review(night.forecast, [], night.time)


@pytest.mark.parametrize("status", ["", "complete", "certified"])
def test_a_pool_that_leads_holds_the_race_open(status):
    night = Night().take(30, cell({"A": 700, "Write-in": 1500}, status=status)).wait(600)
    assert night.projected == [] and standing(night).contested
    assert "stays open" in headline(standing(night), ()) and "write-ins" in caveat(standing(night))
    told = " ".join(alert.text for alert in AlertDesk([]).review(night.forecast, [], night.time))
    assert "out of reach" not in told and "projects" not in told


def test_a_pool_can_hold_the_last_of_several_seats_open():
    night = Night(election(seats=2)).take(30, cell({"A": 900, "B": 200, "Write-in": 400}, status="complete"))
    assert standing(night).contested and standing(night).waits_for_write_ins


def test_a_pool_takes_no_seat_in_a_chamber():
    night = Night(election(chamber="House")).take(30, cell({"A": 700, "Write-in": 1500}, status="complete"))
    assert night.forecast.chambers[0].parties == ()


def test_a_vote_against_everyone_cannot_win():
    night = Night().take(30, cell({"A": 700, "B": 400, "None of the above": 900}, status="complete")).wait(90)
    assert night.projected == ["A"] and night["None of the above"].win_probability == 0
