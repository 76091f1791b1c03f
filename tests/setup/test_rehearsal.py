"""`rehearse`, `[names]` and a review against a feed's own file. All files are simulated."""

import csv

import pytest

HEADER = "race,county,candidate,party,election day,mail\n"
CONFIG = """
[election]
name = "Our night"
data = "data"
[site]
masthead = "The Daily Example"
[publish]
command = ["touch", "published"]
[[feeds]]
name = "state"
format = "flat"
url = "state.csv"
[[races]]
match = "Governor"
id = "gov"
rule = "plurality"
[names]
"AMBER, ANN" = "Ann Amber"
"""
SIZES = {"Elm": (9000, 1000), "Oak": (200, 800)}


def results(part):
    return HEADER + "".join(
        f'Governor,{county},"{name}",{party},{votes * part},0\n'
        for county, sizes in SIZES.items()
        for name, party, votes in zip(("AMBER, ANN", "Tom Teal"), ("DEM", "REP"), sizes, strict=True)
    )


def votes(site):
    with (site / "forecast.csv").open(newline="") as file:
        return {row["candidate"]: int(row["votes"]) for row in csv.DictReader(file)}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "election.toml").write_text(CONFIG)
    (tmp_path / "state.csv").write_text(results(0))
    rows = "".join(f"gov,{county},dem,{dem}\ngov,{county},rep,{rep}\n" for county, (dem, rep) in SIZES.items())
    (tmp_path / "data/baseline.csv").write_text("race,unit,party,votes\n" + rows)
    return tmp_path


def test_a_rehearsal_counts_our_races_on_our_pages_and_touches_nothing_real(folder, forecaster):
    before = set(folder.iterdir())
    done = forecaster("rehearse", "election.toml", "--speed", 1e6, "--keep", "practice", cwd=folder)
    assert done.returncode == 0, done.stderr
    assert set(folder.iterdir()) - before == {folder / "practice"}
    board = (folder / "practice/site/index.html").read_text()
    assert all(words in board for words in ("Rehearsal", "All votes are made up", "The Daily Example", "Governor"))
    counted = votes(folder / "practice/site")
    assert counted == pytest.approx({"Ann Amber": 9200, "Tom Teal": 1800}, rel=0.5)
    assert not (folder / "practice/published").exists()


def test_a_rehearsal_needs_no_baseline(folder, forecaster):
    (folder / "data/baseline.csv").unlink()
    assert forecaster("rehearse", "election.toml", "--speed", 1e6, "--keep", "practice", cwd=folder).returncode == 0
    assert min(votes(folder / "practice/site").values()) > 0


def test_a_rehearsal_is_refused_in_the_public_site_and_with_no_races(folder, forecaster):
    assert "public site" in forecaster("rehearse", "election.toml", "--keep", "site/test", cwd=folder).stderr
    (folder / "state.csv").unlink()
    assert "nothing to rehearse" in forecaster("rehearse", "election.toml", cwd=folder).stderr


def test_names_reach_the_pages_the_polls_and_the_review(folder, forecaster):
    (folder / "election.toml").write_text(CONFIG + '[aliases]\n"The Challenger" = "AMBER, ANN"\n')
    (folder / "data/polls.csv").write_text("race,end_date,The Challenger,Teal\ngov,2020-01-01,60,40\n")
    assert "no polls" not in forecaster("check", "election.toml", cwd=folder).stdout
    (folder / "state.csv").write_text(results(1))
    assert forecaster("run", "election.toml", "--once", cwd=folder).returncode == 0
    assert votes(folder / "site") == {"Ann Amber": 9200, "Tom Teal": 1800}
    (folder / "final.csv").write_text(results(2))
    done = forecaster("review", "election.toml", "--result", "final.csv", "--format", "flat", cwd=folder)
    assert "of 1 race" in done.stdout, done.stderr
    assert "Ann Amber by 67" in (folder / "desk/review.html").read_text()
    assert "name its --format" in forecaster("review", "election.toml", "--result", "election.toml", cwd=folder).stderr


def test_a_name_given_during_the_count_counts_no_vote_twice(folder, forecaster):
    (folder / "state.csv").write_text(results(1))
    for config in (CONFIG.partition("[names]")[0], CONFIG):
        (folder / "election.toml").write_text(config)
        assert forecaster("run", "election.toml", "--once", cwd=folder).returncode == 0
    assert votes(folder / "site") == {"Ann Amber": 9200, "Tom Teal": 1800}
    forecaster("export", "election.toml", "night", cwd=folder)
    forecaster("backtest", "night", "--at", "night/times.txt", "--out", "again.csv", cwd=folder)
    assert (folder / "again.csv").read_text() == (folder / "night/published.csv").read_text()


@pytest.mark.parametrize(
    ("entry", "note"),
    [('"AMBER, ANN" = "Tom Teal"', "would have the same name"), ('"AMBER, AN" = "Ann"', "perhaps 'AMBER, ANN'")],
)
def test_a_name_that_cannot_be_used_is_told_and_loses_no_votes(folder, forecaster, entry, note):
    (folder / "election.toml").write_text(CONFIG.replace('"AMBER, ANN" = "Ann Amber"', entry))
    (folder / "state.csv").write_text(results(1))
    assert note in forecaster("check", "election.toml", cwd=folder).stdout
    forecaster("run", "election.toml", "--once", cwd=folder)
    assert votes(folder / "site") == {"AMBER, ANN": 9200, "Tom Teal": 1800}


def test_a_race_with_no_closing_time_is_rehearsed_with_the_others(folder, forecaster):
    close = '[[races]]\nmatch = "gov"\npolls_close = "2099-11-03 19:00 ET"\n'
    (folder / "election.toml").write_text(CONFIG + close)
    (folder / "state.csv").write_text(results(0) + results(0).removeprefix(HEADER).replace("Governor", "Sheriff"))
    done = forecaster("rehearse", "election.toml", "--speed", 1e6, "--keep", "practice", cwd=folder)
    assert done.returncode == 0, done.stderr
