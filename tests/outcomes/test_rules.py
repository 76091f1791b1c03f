"""Seeded, simulated counts under every rule, with many ties, against a brute-force outcome."""

import random
import re

import numpy as np
import pytest

from forecaster.election.apportionment import ListCount, apportion, chamber_seats, tied_for_a_seat
from forecaster.election.outcome import places_of
from forecaster.election.race import Race, Rule, SeatMethod
from tests.outcomes.brute_force import allocations, fates
from tests.outcomes.town import Town

NAMES = ["Amber", "Teal", "Rose", "Sage", "Plum"]
RULES = {
    "unknown": {},
    "plurality": {"rule": Rule.PLURALITY},
    "two seats": {"rule": Rule.PLURALITY, "seats": 2},
    "three seats": {"seats": 3},
    "top two": {"rule": Rule.TOP_TWO},
    "majority": {"rule": Rule.MAJORITY},
    "low majority": {"rule": Rule.MAJORITY, "threshold": 30},
    "ranked": {"rule": Rule.RANKED_CHOICE},
    "measure": {"rule": Rule.PLURALITY, "answers": ("Yes", "No")},
    "sixty": {"rule": Rule.SUPERMAJORITY, "threshold": 60, "answers": ("Yes", "No")},
    "two thirds": {"rule": Rule.SUPERMAJORITY, "threshold": 200 / 3, "answers": ("Yes", "No")},
}
METHODS = list(filter(None, SeatMethod))


def simulated(race, rng):
    """Votes in a few round steps, so that ties and exact thresholds are common."""
    if race.answers:
        return dict(zip(race.answers, (1000 * rng.choice([1, 2, 3, 4, 6]), 1000 * rng.choice([1, 2, 3])), strict=True))
    names = NAMES[: rng.randint(max(race.seats + 1, 3), 5)] + ["Other"] * (rng.random() < 0.3)
    return {name: 1000 * rng.choice([1, 1, 2, 2, 3, 4, 8]) for name in names}


@pytest.mark.parametrize("rule", RULES)
def test_the_outcome_of_any_count_is_the_brute_force_one(rule):
    race, rng = Race("r", "r", **RULES[rule]), random.Random(rule)
    for _ in range(150):
        votes = simulated(race, rng)
        ours = places_of(race, list(votes), np.array([[own, 3 * own] for own in votes.values()], float))
        for part, theirs in zip(ours, fates(race, votes), strict=True):
            np.testing.assert_allclose(part, [[float(theirs.get(name, 0))] * 2 for name in votes], err_msg=str(votes))


@pytest.mark.parametrize("rule", RULES)
def test_pages_data_alerts_and_review_agree_with_it(rule, tmp_path):
    race, rng = Race("r", "r", **RULES[rule]), random.Random(f"{rule} night")
    finals = {f"r{number}": simulated(race, rng) for number in range(10)}
    threshold = {None: "", 200 / 3: "2/3"}.get(race.threshold, race.threshold)
    town = Town(
        tmp_path,
        "race,rule,threshold,seats\n" + "".join(f"{key},{race.rule},{threshold},{race.seats}\n" for key in finals),
    )
    town.count({key: dict.fromkeys(votes, 0) for key, votes in finals.items()})
    called = {key: rng.choice([name for name in votes if name != "Other"]) for key, votes in finals.items()}
    for key, name in called.items():
        town.editor.call(key, name)
    town.count(finals, "certified")
    table, review, printed = town.table, town.review(finals), town.text("results.txt")
    for key, votes in finals.items():
        elected, advances = fates(race, votes)
        chances = {name: float(elected[name] + advances[name]) for name in elected}
        sure, tied = (
            {name for name, own in chances.items() if test(own)} for test in ((1.0).__eq__, lambda own: 0 < own < 1)
        )
        verdict = re.search(f"(.*): your editors called {key} for", review)[1]
        if not any(chances.values()):  # later choices decide, so the call is all that is known
            assert (verdict, table.outcome_projected[key].sum()) == ("Not marked", 1)
            assert f"{called[key]} wins on later choices, as called" in town.page(key)
            continue

        rows = table.loc[key]
        assert rows.outcome_probability.to_dict() == pytest.approx(dict.fromkeys(votes, 0) | chances, abs=1e-5)
        assert set(rows.index[rows.outcome_projected == 1]) == sure
        assert (
            rows.share_lo90.tolist() == rows.share_hi90.tolist() == pytest.approx(100 * rows.votes / rows.votes.sum())
        )
        outcome = next(each for each in town.data["races"] if each["race"] == key)["outcome"]
        assert ({*outcome["elected"], *outcome["advances"]}, set(outcome["tied"])) == (sure, tied)

        status = town.status(key).split("Certified: ")[1].split(" · ")[0]
        if race.answers:
            assert status == ("passes" if elected["Yes"] else "fails")
        else:
            won, _, tie = status.partition("tie ")
            assert [set(re.findall("|".join(NAMES), part)) for part in (won, tie)] == [sure, tied]
            assert ("runoff" in status) == (race.rule is Rule.MAJORITY and any(advances.values()))
        assert status in town.card(key)
        assert f"Certified: {status}." in printed
        assert not re.search(r"(?i)chance|likely|forecast|range|project", town.page(key) + town.card(key))

        told = [alert["text"] for alert in town.alerts if (alert["kind"], alert["subject"]) == ("certified", key)]
        assert told == [f"{key}: the count is certified: {'the measure ' * bool(race.answers)}{status}."]
        is_right = (advances if race.rule is Rule.TOP_TWO else elected)[called[key]] == 1
        assert verdict == ("Right" if is_right else "Wrong")


@pytest.mark.parametrize("method", METHODS)
def test_seats_are_one_of_the_allocations_that_the_method_allows_and_ties_are_known(method):
    rng = random.Random(method)
    for _ in range(200):
        votes, seats = (
            [rng.choice([0, 7, 10, 14, 20, 30, 42, 60, rng.randint(1, 999)]) for _ in range(4)] + [20],
            rng.randint(1, 25),
        )
        allowed, column = allocations(votes, seats, method), np.array(votes, float)[:, None]
        won = apportion(column, seats, method)
        assert tuple(won[:, 0]) in allowed, (votes, seats)
        assert tied_for_a_seat(column, won, method)[:, 0].tolist() == [
            len(set(own)) > 1 for own in zip(*allowed, strict=True)
        ]


def by_setting_aside(national, held, seats):
    """Levelling as laws put it: share all the seats, set aside parties that have too many already, and start again."""
    sharing = [at for at, own in enumerate(national) if 100 * own >= 10 * sum(national)]
    while True:
        due = min(
            allocations(
                [national[at] for at in sharing], seats + sum(held[at] for at in sharing), "modified_sainte_lague"
            )
        )
        if not (over := [at for at, own in zip(sharing, due, strict=True) if held[at] > own]):
            return {NAMES[at]: own - held[at] for at, own in zip(sharing, due, strict=True) if own > held[at]}
        sharing = [at for at in sharing if at not in over]


def test_levelling_seats_are_those_that_setting_parties_aside_gives():
    rng = np.random.default_rng(1)
    rules = {"seat_method": SeatMethod.MODIFIED_SAINTE_LAGUE, "levelling_seats": 1, "levelling_threshold": 10}
    for _ in range(40):
        votes = (rng.dirichlet([6, 4, 2, 1.5, 1], 4) * rng.integers(5000, 90_000, (4, 1))).round()
        races = [Race("r", "r", rule=Rule.PARTY_LIST, seats=int(rng.integers(2, 9)), **rules) for _ in votes]
        seats = chamber_seats([ListCount(race, NAMES, own[:, None]) for race, own in zip(races, votes, strict=True)])
        theirs = by_setting_aside(votes.sum(axis=0).astype(int).tolist(), sum(seats.districts)[:, 0].tolist(), 4)
        assert {party: own[0] for party, own in seats.levelling.items() if own[0]} == theirs


@pytest.mark.parametrize(
    ("thresholds", "has_a_seat"),
    [
        ({}, True),
        ({"threshold": 30}, True),
        ({"threshold": 31}, False),
        ({"national_threshold": 5}, False),
        ({"national_threshold": 5, "threshold": 12}, True),
        ({"national_threshold": 3}, True),
    ],
)
def test_a_regional_list_needs_the_districts_threshold_or_the_nations(thresholds, has_a_seat):
    race = Race("r", "r", rule=Rule.PARTY_LIST, seats=5, seat_method=SeatMethod.DHONDT, **thresholds)
    home, elsewhere = np.array([[70.0], [30]]), np.array([[900.0], [0]])
    seats = chamber_seats([ListCount(race, ["big", "regional"], own) for own in (home, elsewhere)])
    assert bool(seats.districts[0][1, 0]) == has_a_seat
