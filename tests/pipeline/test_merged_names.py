"""The config joins a misspelt name to the right one."""

import csv

import pytest

CONFIG = """
[election]
name = "Town vote"

[[feeds]]
name = "clerk"
format = "{}"
url = "r.csv"

[[races]]
polls_close = "2020-11-03 20:00 America/New_York"
"""
NAMES = '[names]\n"Cara Colbalt" = "Cara Cobalt"\n'


@pytest.mark.parametrize(
    ("form", "named_from", "midway"), [("flat", 0, 8000), ("flat", 2, 8000), ("counts-csv", 1, 7100)]
)
def test_two_spellings_become_one_and_count_nothing_twice(tmp_path, forecaster, form, named_from, midway):
    def town(name, *votes):
        return "".join(f"mayor,{name},{who},{count}\n" for who, count in votes)

    oak = town("Oak", ("Cara Cobalt", 5000), ("Sam Sage", 4000))
    steps = [
        town("Elm", ("Cara Cobalt", 900), ("Sam Sage", 700)),
        town("Elm", ("Cara Cobalt", 900), ("Cara Colbalt", 1100), ("Sam Sage", 1500)),
        town("Elm", ("Cara Cobalt", 900), ("Cara Colbalt", 2100), ("Sam Sage", 2400)),
        town("Elm", ("Cara Cobalt", 4000), ("Sam Sage", 3000)),
    ]
    found = []
    for step, elm in enumerate(steps):
        (tmp_path / "election.toml").write_text(CONFIG.format(form) + NAMES * (step >= named_from))
        (tmp_path / "r.csv").write_text("race,unit,candidate,votes\n" + oak + elm)
        assert forecaster("run", "election.toml", "--once", cwd=tmp_path).returncode == 0
        rows = csv.DictReader((tmp_path / "site/forecast.csv").read_text().splitlines())
        found.append({row["candidate"]: int(row["votes"]) for row in rows})
    assert found[2:] == [{"Cara Cobalt": midway, "Sam Sage": 6400}, {"Cara Cobalt": 9000, "Sam Sage": 7000}]
    forecaster("export", "election.toml", "night", cwd=tmp_path)
    forecaster("backtest", "night", "--at", "night/times.txt", "--out", "again.csv", cwd=tmp_path)
    assert (tmp_path / "again.csv").read_text() == (tmp_path / "night/published.csv").read_text()
