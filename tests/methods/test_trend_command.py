import numpy as np
import pytest
from pytest import approx

# Simulated: the lead shrinks by about a tenth of a vote for each vote counted.
ROWS = [
    (f"2030-01-01T{hour:02}:00:00Z", 30_000 - 1000 * hour + 150 * (-1) ** hour, 200_000 - 10_000 * hour)
    for hour in range(16)
]


def snapshots(run, rows=ROWS, header="time,lead,votes_remaining"):
    return run.file(header, *(",".join(map(str, row)) for row in rows))


def test_classic_reference_values(run, shared):
    answer = run.json("trend --classic --last 50 --prior-sd 300", shared / "arizona-50.csv")
    assert round(answer["final_lead_mean"], 1) == 670.8
    assert answer["final_lead_sd"] == approx(288.0, abs=0.06)  # it is 287.948, which the reference rounds up
    assert (round(answer["slope"], 5), round(answer["noise"])) == (0.15299, 2279)


def test_calibrated_range_holds_arizonas_certified_lead(run, shared):
    answer = run.json("trend", shared / "arizona-50.csv")
    assert answer["final_lead_lo90"] < 10_457 < answer["final_lead_hi90"]
    assert answer["final_lead_mean"] < answer["lead_now"]


def test_classic_with_flat_priors_is_least_squares(run):
    _, lead, remaining = zip(*ROWS[-8:], strict=True)
    answer = run.json("trend --classic --prior-sd 1e9 --last 8", snapshots(run))
    assert (answer["slope"], answer["final_lead_mean"]) == approx(tuple(np.polyfit(remaining, lead, 1)))


def test_classic_copes_with_points_exactly_on_a_line(run):
    path = snapshots(run, [(100 + left // 10, left) for left in range(900, 0, -100)], "lead,votes_remaining")
    assert run.json("trend --classic", path)["final_lead_mean"] == approx(100, abs=0.01)


def test_calibrated_follows_the_batches_not_the_lead(run):
    answer = run.json("trend", snapshots(run))
    assert answer["final_lead_lo50"] < 10_000 < answer["final_lead_hi50"]
    assert answer["final_lead_mean"] < answer["lead_now"]
    assert answer["win_probability"] > 0.6


def test_the_other_candidates_view_is_the_mirror_image(run):
    ours = run.json("trend", snapshots(run))
    theirs = run.json("trend", snapshots(run, [(time, -lead, left) for time, lead, left in ROWS]))
    assert theirs["final_lead_mean"] == approx(-ours["final_lead_mean"], abs=5)
    assert theirs["win_probability"] == approx(1 - ours["win_probability"], abs=1e-3)


def test_with_a_counted_total_it_is_the_backtests_forecast(run, tmp_path):
    rows = [(time, lead, left, 1_000_000 - left) for time, lead, left in ROWS[:12]]
    answer = run.json("trend", snapshots(run, rows, "time,lead,votes_remaining,counted"))
    counts = [
        f"{time},race,{name},{(counted + sign * lead) // 2},1000000"
        for time, lead, _, counted in rows
        for name, sign in (("A", 1), ("B", -1))
    ]
    (night := tmp_path / "night").mkdir()
    (night / "counts.csv").write_text("\n".join(["time,race,candidate,votes,expected_votes", *counts, ""]))
    run.text("backtest", night, "--out", tmp_path / "out.csv")
    table = np.genfromtxt(tmp_path / "out.csv", delimiter=",", names=True, dtype=None, encoding="utf-8")
    last = table[table["candidate"] == "A"][-1]
    assert (answer["final_lead_mean"], answer["final_lead_lo90"]) == approx(
        (last["lead"] * 10_000, last["lead_lo90"] * 10_000), abs=10
    )


@pytest.mark.parametrize("timed", [True, False])
def test_newest_first_reads_the_same(run, timed):
    rows, header = (ROWS, "Time,Lead,Votes Remaining") if timed else ([row[1:] for row in ROWS], "lead,remaining")
    assert run.json("trend", snapshots(run, rows[::-1], header)) == run.json("trend", snapshots(run, rows, header))


def test_a_rise_in_votes_remaining_does_not_turn_the_file_round(run):
    rows = [(-500, 1000, 5000), (200, 1200, 7000), (2000, 1500, 10_000)]
    assert run.json("trend", snapshots(run, rows, "lead,remaining,counted"))["final_lead_mean"] > 2000


def test_pages_have_their_charts(run):
    assert run.charts("trend", snapshots(run)) == ["The lead as the votes run out"]
    page = run.page("trend --classic", snapshots(run))
    assert page.xpath("//section/h2/text()")[1:] == ["The posterior of the intercept", "The posterior of the slope"]
    assert {"94% range for a snapshot", "94% range for the line"} <= {t.strip() for t in page.xpath("//span/text()")}


def test_page_never_overwrites_the_input(run):
    path = snapshots(run)
    assert "overwrite the input" in run.refusal("trend", path, "--html", path)
    assert path.read_text().startswith("time,lead")


@pytest.mark.parametrize(
    ("options", "rows", "cause"),
    [
        ("", "5,100,50 6,-20,60", "row 3: votes_remaining '-20' is negative"),
        ("", "5,100,50 70,20,60", "row 3: lead '70' is more than all the votes counted"),
        ("", "0,100,0", "No votes are counted"),
        ("", "", "no snapshots"),
        ("--classic", "5,100,50 6,90,60", "3 snapshots"),
        ("--classic", "5,100,50 6,100,60 7,100,70", "never change"),
        ("--classic --prior-sd 0", "5,100,50 6,90,60 7,80,70", "--prior-sd is 0"),
        ("--prior-sd 300", "5,100,50", "only goes with --classic"),
        ("--last 0", "5,100,50", "--last is 0"),
    ],
)
def test_impossible_values_get_a_sentence(run, options, rows, cause):
    assert cause in run.refusal(f"trend {options}", run.file("lead,votes_remaining,counted", *rows.split()))
