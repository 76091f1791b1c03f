"""Fits the two constants of transfers, and scores the chance of winning with each city left out in turn.

    python benchmarks/ranked_choice.py [FOLDER]

Each contest's first choices are handed to the engine as a complete count. The rival gives their leader a fixed chance,
which is the other cities' rate, and shares the rest equally. A second rival also knows that a majority always wins,
and gives all the rest to the runner-up.
"""

import sys
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.stats import t

from forecaster import Constants, Counts, Election, Engine, Race, Report, Rule

FOLDER = Path(__file__).resolve().parents[2] / "shared/ranked-choice"
CLOSE = datetime(2030, 1, 1, tzinfo=UTC)


def read_contests(folder):
    """Each contest's city, winner, and votes by round and candidate."""
    rounds = pd.read_csv(folder / "rounds.csv", keep_default_na=False).query("candidate != 'Exhausted'")
    contests = pd.read_csv(folder / "contests.csv").set_index("contest")
    for key, own in rounds.groupby("contest"):
        place = key.split("/")
        city = "/".join(place[:2] if place[2].isdecimal() else place[:3])
        yield city, contests.winner[key], own.pivot_table("votes", "round", "candidate", aggfunc="sum")


def fitted(contests):
    """By the likelihood of the net transfer between the last two, where the count went down to two."""
    leads, gains = [], []
    for _, _, votes in contests:
        if len(last := votes.iloc[-1].dropna()) == 2:
            first = votes.iloc[0][last.index]
            if (rest := votes.iloc[0].sum() - first.sum()) >= 100:
                leads.append(np.diff(first)[0] / first.sum())
                gains.append((np.diff(last)[0] - np.diff(first)[0]) / rest)
    freedom = Constants().freedom

    def loss(values):
        scale = np.exp(values[1]) * np.sqrt(1 - 2 / freedom)
        return -t.logpdf(gains, freedom, values[0] * np.array(leads), scale).sum()

    pull, spread = minimize(loss, [0, -2]).x
    return replace(Constants(), transfer_pull=pull, transfer_spread=np.exp(spread))


def forecast(first_choices, constants):
    engine = Engine(Election(races={"r": Race("r", "r", CLOSE, Rule.RANKED_CHOICE)}), constants)
    votes = {"candidate": first_choices.index.tolist(), "votes": first_choices.astype(int).tolist()}
    engine.take(Report(CLOSE + timedelta(hours=8), Counts.of(race="r", status="complete", **votes)))
    return sorted(engine.forecast(CLOSE + timedelta(days=1)).races["r"].candidates, key=lambda row: -row.votes)


def scores(contests):
    """A row a contest: each way's Brier score, and whom the model projected."""
    for city in sorted({city for city, _, _ in contests}):
        others = [each for each in contests if each[0] != city]
        constants = fitted(others)
        led = np.array([votes.iloc[0].idxmax() == winner for _, winner, votes in others])
        is_open = np.array([2 * votes.iloc[0].max() <= votes.iloc[0].sum() for _, _, votes in others])
        for _, winner, votes in (each for each in contests if each[0] == city):
            rows = forecast(first := votes.iloc[0].dropna(), constants)
            won = np.array([row.candidate == winner for row in rows])
            leader = led[is_open].mean() if 2 * first.max() <= first.sum() else 1
            chances = {
                "model": [row.outcome_probability for row in rows],
                "fixed": [led.mean(), *[(1 - led.mean()) / (len(rows) - 1)] * (len(rows) - 1)],
                "fixed, knowing majorities": [leader, 1 - leader, *[0] * (len(rows) - 2)],
            }
            projected = np.array([row.outcome_projected for row in rows])
            briers = {name: ((np.array(own) - won) ** 2).sum() for name, own in chances.items()}
            yield {"city": city, **briers, "projected": projected.any(), "wrong": (projected & ~won).any()}


if __name__ == "__main__":
    everything = list(read_contests(Path(sys.argv[1]) if sys.argv[1:] else FOLDER))
    table, whole = pd.DataFrame(scores(everything)), fitted(everything)
    print(table.groupby("city").mean().round(3).to_string(), table.drop(columns="city").mean().round(4), sep="\n\n")
    print(f"{len(table)} contests, {table.projected.sum()} projected, {table.wrong.sum()} wrongly.")
    print(f"On all: transfer_pull = {whole.transfer_pull:.3f}, transfer_spread = {whole.transfer_spread:.3f}")
