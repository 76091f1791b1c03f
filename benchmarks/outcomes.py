"""Scores seats and places on recorded nights, given the rules that their folders lack.

    python benchmarks/outcomes.py [norway] [single_seats] [places]

Seats are scored at 40 updates spread through the count, and places at every update.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from forecaster.election.apportionment import ListCount, chamber_seats
from forecaster.election.outcome import outcome_of
from forecaster.election.race import Race, Rule, SeatMethod
from forecaster.election.titles import with_named_rules
from forecaster.matching.names import party_key
from forecaster.model.constants import CONSTANTS
from forecaster.recordings.backtest import forecasts_at, read_night

SHARED = Path(__file__).resolve().parents[2] / "shared"
NORWAY = SHARED / "nights/no-2025-parliament"
SINGLE_SEATS = ("down-ballot/ca-2021-ridings", "nights/us-2022-house", "nights/us-2020-president-states")
_UPDATES = 40


def final_votes(night):
    final = pd.read_csv(night / "final.csv", dtype={"race": str, "unit": str}, keep_default_na=False)
    whole = final[(final.unit == "") | ~final.race.isin(final.race[final.unit == ""])]
    return whole.groupby(["race", "candidate", "party"], as_index=False).votes.sum()


def storting_district(race, seats):
    return replace(
        race,
        rule=Rule.PARTY_LIST,
        seat_method=SeatMethod.MODIFIED_SAINTE_LAGUE,
        seats=seats - 1,
        levelling_seats=1,
        levelling_threshold=4,
        chamber="Storting",
    )


def official_storting():
    """The official allocation, with what the final votes give beside it: by district, and levelling by party."""
    official, counts = pd.read_csv(NORWAY / "final-seats.csv", keep_default_na=False), []
    for name, own in (districts := official.groupby("district", sort=False)):
        race = storting_district(Race(name, name), own.district_seats.iloc[0])
        counts.append(ListCount(race, own.party.tolist(), own[["votes"]].to_numpy(float)))
    seats = chamber_seats(counts)
    for (_, own), won in zip(districts, seats.districts, strict=True):
        official.loc[own.index, "ours"] = won[:, 0]
    official["direct"] = official.seats - official.of_which_levelling
    return official, {party: int(own[0]) for party, own in seats.levelling.items()}


def through_the_count(election, reports, totals, constants=CONSTANTS):
    """Each forecast, at evenly spaced parts counted, with a row for each party of its chamber."""
    running, counted = {}, []
    for report in reports:
        counts = report.counts
        running |= zip(
            zip(counts.race, counts.unit, counts.mode, counts.candidate, strict=True), counts.votes, strict=True
        )
        counted.append(sum(running.values()))
    part = np.maximum.accumulate(counted) / max(counted)
    at = np.unique(np.searchsorted(part, np.linspace(0.02, 0.995, _UPDATES)))
    for row, forecast in zip(
        at, forecasts_at(election, reports, [reports[row].time for row in at], constants), strict=True
    ):
        parties = {total.key: total for total in forecast.chambers[0].parties}
        rows = [
            {"counted": part[row], "error": abs(own.median - seats), "held": own.lo90 <= seats <= own.hi90}
            for party, seats in totals.items()
            if (own := parties.get(party))
        ]
        yield forecast, rows


def show(title, rows):
    table = pd.DataFrame(rows)
    stages = table.groupby(pd.cut(table.counted, [0, 0.25, 0.5, 0.75, 0.9, 1]), observed=True)
    print(f"\n{title}: mean error {table.error.mean():.2f} seats; ranges held {table.held.mean():.0%} of {len(table)}")
    print(stages.agg(cases=("held", "size"), error=("error", "mean"), held=("held", "mean")).round(2).to_string())


def norway(constants=CONSTANTS):
    official, levelling = official_storting()
    right = (official.ours == official.direct).groupby(official.district).all()
    theirs = official.groupby("party").of_which_levelling.sum().to_dict()
    print(f"Districts exactly right: {right.sum()} of {len(right)}. Levelling by party right: {levelling == theirs}.")
    official["party"] = official.party.map(party_key)
    election, reports = read_night(NORWAY)
    sizes = official.groupby("district").district_seats.first()
    races = {
        key: storting_district(race, sizes[race.name]) if race.name in sizes else race
        for key, race in election.races.items()
    }
    totals, direct = official.groupby("party").seats.sum(), official.set_index(["district", "party"]).direct
    nation, districts = [], []
    for forecast, rows in through_the_count(replace(election, races=races), reports, totals[totals > 0], constants):
        nation += rows
        for race in forecast.races.values():
            for row in race.candidates:
                if (seats := direct.get((race.race.name, party_key(row.party)))) is not None and (
                    seats or row.seats_hi90
                ):
                    held = row.seats_lo90 <= seats <= row.seats_hi90
                    districts.append({"counted": rows[0]["counted"], "error": abs(row.seats - seats), "held": held})
    show("Norway, each party's total", nation)
    show("Norway, each party that has or may have a seat in a district", districts)


def single_seats(constants=CONSTANTS):
    """Nights of one seat a race, each taken as one chamber."""
    for name in SINGLE_SEATS:
        election, reports = read_night(night := SHARED / name)
        final = final_votes(night)
        totals = final.loc[final.groupby("race").votes.idxmax()].party.map(party_key).value_counts()
        races = {key: replace(race, rule=Rule.PLURALITY, chamber="All") for key, race in election.races.items()}
        forecasts = through_the_count(replace(election, races=races), reports, totals, constants)
        show(f"{night.name}, each party's total", [row for forecast, rows in forecasts for row in rows])


def top_two(race):
    is_apart = any(word in race.name.lower() for word in ("president", "proposition"))
    return race if is_apart else replace(race, rule=Rule.TOP_TWO)


def places():
    for name, ruled in (("us-2024-ca-primary", top_two), ("us-2022-mn-local", with_named_rules)):
        election, reports = read_night(night := SHARED / "down-ballot" / name)
        election = replace(election, races={key: ruled(race) for key, race in election.races.items()})
        votes = {
            race: own.groupby("candidate").votes.sum().to_dict() for race, own in final_votes(night).groupby("race")
        }
        ever = {}
        for forecast in forecasts_at(election, reports, [report.time for report in reports]):
            ever |= {(key, claim): race.race for key, race in forecast.races.items() for claim in race.projections}
        wrong = [
            (key, claim) for (key, claim), race in ever.items() if not outcome_of(race, votes[key]).bears_out(claim)
        ]
        last = [race for race in forecast.races.values() if len(race.contenders) > race.race.places]
        print(
            f"\n{name}: {len(reports)} updates, {len(ever)} places ever projected, {len(wrong)} wrongly {wrong or ''}. "
            f"By the last, {sum(len(race.projections) for race in last)} of {sum(race.race.places for race in last)} "
            "contested places were."
        )


if __name__ == "__main__":
    for part in (norway, single_seats, places):
        if part.__name__ in sys.argv or not sys.argv[1:]:
            part()
