"""init, baseline and check, as a user runs them. All files but Georgia's are simulated."""

import csv
import json
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from importlib.metadata import version

import pytest
from typer.testing import CliRunner

from forecaster.cli.main import build_app
from forecaster.election.errors import ForecasterError

HEADER = "county,precinct,office,district,party,candidate,votes\n"
COUNTIES = ("Amber", "St. Teal", "Slate")
TONIGHT = HEADER + "".join(
    f"{county} County,,{office},,{party},Candidate {party},0\n"
    for office in ("Governor", "Treasurer")
    for county in COUNTIES
    for party in ("DEM", "REP")
)
EARLIER = HEADER + "".join(
    f"{county},{precinct},{office},,{party},{party} Nominee,{votes + more}\n"
    for office, more in (("President", 100), ("Governor", 0))
    for county in ("AMBER", "SAINT TEAL", "SLATE")
    for precinct in (1, 2)
    for party, votes in (("Democratic", 30), ("Republican", 20))
)


@pytest.fixture
def desk(tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its result."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: CliRunner().invoke(build_app(), list(map(str, words)))


@pytest.fixture
def start(desk, tmp_path):
    def run(tonight=TONIGHT, *options):
        (tmp_path / "tonight.csv").write_text(tonight)
        return desk("init", ".", "--from", "tonight.csv", "--format", "flat", *options)

    return run


@pytest.fixture
def baseline(desk, tmp_path):
    def run(*options, earlier=EARLIER):
        (tmp_path / "earlier.csv").write_text(earlier)
        return desk("baseline", "election.toml", "--from", "earlier.csv", "--format", "openelections", *options)

    return run


def rows(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def past(folder, race):
    return {(r["unit"], r["party"]): int(r["votes"]) for r in rows(folder / "data/baseline.csv") if r["race"] == race}


def refusal(result):
    assert isinstance(result.exception, ForecasterError), result.exception
    return str(result.exception)


def test_georgias_real_files(shared, forecaster, tmp_path):
    tonight = shared / "feeds/enhanced-voting/ga-2022-senate-runoff.json"
    earlier = shared / "feeds/clarity/ga-2021-runoff-final-detailxml.zip"
    settings = ("--polls-close", "2022-12-06 19:00 America/New_York", "--rule", "plurality")
    steps = [
        ("init", "georgia", "--from", tonight, "--format", "enhanced-voting", *settings),
        ("baseline", "georgia/election.toml", "--from", earlier, "--format", "clarity"),
        ("check", "georgia/election.toml"),
        ("run", "georgia/election.toml", "--once"),
    ]
    done = [forecaster(*step, cwd=tmp_path) for step in steps]
    assert [step.returncode for step in done] == [0] * 4, [step.stderr for step in done]
    assert "159 of 159 units matched" in done[1].stdout
    assert "159 of 159" in done[2].stdout and "2 of 2" in done[2].stdout
    result = sorted(int(row["votes"]) for row in rows(tonight.parent / "expected.csv") if row["file"] == tonight.name)
    winner, loser = rows(tmp_path / "georgia/site/forecast.csv")
    assert [int(loser["votes"]), int(winner["votes"])] == result
    assert float(winner["share"]) == pytest.approx(100 * result[1] / sum(result), abs=0.005)
    assert (winner["remaining"], winner["projected"], float(winner["win_probability"])) == ("0", "1", 1)
    assert any("Appling County" in page.read_text() for page in (tmp_path / "georgia/site").rglob("*.html"))


def test_init_lists_races_and_slices_and_they_can_be_marked_whole(start, desk, tmp_path):
    said = start(HEADER + 'Amber,1,"=Senate ""A""",,DEM,A,5\nAmber,1,Mayor,,DEM,B,5\n').output
    assert "Mayor (in Amber)" in said
    assert [row["race"] for row in rows(tmp_path / "data/races.csv")] == ['\'=Senate "A"', "Mayor"]
    assert "2 of 2 races: only one county's votes" in desk("check", "election.toml").output
    config = tmp_path / "election.toml"
    text = config.read_text()
    for line in ("[[races]]", "whole", "match = [\n", '    "Mayor"', "]"):
        text = text.replace(f"\n# {line}", f"\n{line}")
    config.write_text(text)
    assert "1 of 2 races: only one county's votes ('=Senate" in desk("check", "election.toml").output


def test_init_takes_the_seconds_between_fetches(start, tmp_path):
    assert "'every' must be" in refusal(start(TONIGHT, "--every", 0))
    start(TONIGHT, "--every", 2)
    assert "\nevery = 2 " in (tmp_path / "election.toml").read_text()


def test_init_keeps_a_sheets_mapping(start, desk):
    start("Town,Amber,Teal\nHill,5,6\n", "--columns", 'race_name = "Mayor", candidates = ["Amber", "Teal"]')
    assert "Mayor  flat  11" in desk("check", "election.toml").output


def test_init_reads_counties_where_votes_are_in_no_precinct(start, tmp_path):
    start(HEADER + "Amber,1,R,,,A,5\nAmber,Absentee,R,,,A,5\n")
    assert 'level = "county"' in (tmp_path / "election.toml").read_text()


@pytest.mark.parametrize(
    ("feed", "options", "cause"),
    [
        ("<html>Down</html>", (), "error page"),
        (TONIGHT, ("--polls-close", "2026-11-03 19:00"), "--polls-close has no time zone"),
    ],
)
def test_init_writes_nothing_that_would_not_run(start, tmp_path, feed, options, cause):
    assert cause in refusal(start(feed, *options))
    assert [path.name for path in tmp_path.iterdir()] == ["tonight.csv"]


def test_a_race_takes_its_own_contest_or_else_the_largest(start, baseline, tmp_path):
    start()
    said = baseline().output
    assert "Governor <- Governor: 3 of 3 units matched, with 300 of the 300 earlier votes." in said
    assert "Treasurer <- President" in said
    assert past(tmp_path, "Governor")["St. Teal County", "dem"] == 60
    assert past(tmp_path, "Treasurer")["St. Teal County", "dem"] == 260
    assert len(rows(tmp_path / "data/units.csv")) == 6


def test_a_contest_as_told(start, baseline, tmp_path):
    start()
    assert "perhaps 'President'" in refusal(baseline("--contest", "Presidnet"))
    baseline("--contest", "pres*", "--race", "Governor")
    assert past(tmp_path, "Governor")["Slate County", "rep"] == 240
    assert not past(tmp_path, "Treasurer")


def test_edits_are_never_lost(start, baseline, tmp_path):
    start()
    units, votes = tmp_path / "data/units.csv", tmp_path / "data/baseline.csv"
    units.write_text("race,unit,college\nGovernor,Amber County,0.4\n")
    assert "Left your units of 'Governor'" in baseline().output
    assert [row["college"] for row in rows(units)] == ["0.4", "", "", ""]
    assert "Wrote" not in baseline().output
    votes.write_text(edited := votes.read_text().replace(",60", ",61"))
    assert "already has other rows for 'Governor'" in refusal(baseline())
    assert votes.read_text() == edited
    baseline("--replace")
    assert (tmp_path / "data/baseline.csv.1.bak").read_text() == edited != votes.read_text()


def test_unmatched_units_are_named_and_leave_no_votes_to_wait_for(start, baseline, tmp_path):
    start()
    said = baseline(earlier=EARLIER.replace("SLATE", "SLAYTE")).output
    assert "2 of 3 units matched, with 200 of the 300" in said and "No baseline for 'Slate County'" in said
    assert {unit for unit, _ in past(tmp_path, "Governor")} == {"Amber County", "St. Teal County"}


def test_another_states_namesake_is_no_match(start, baseline, tmp_path):
    start(TONIGHT + "Amber County,,House,1,DEM,A,0\nAmber County,,House,1,REP,B,0\n")
    assert "No contest fits" in refusal(baseline(earlier=EARLIER.replace("SLATE", "FAR").replace("SAINT", "EAST")))
    assert not (tmp_path / "data/baseline.csv").exists()


def test_districts_share_a_county_and_primaries_borrow_nothing(start, baseline, tmp_path):
    races = (("House,1", "DEM", "REP"), ("House,2", "DEM", "REP"), ("Clerk,", "DEM", "DEM"))
    start(TONIGHT + "".join(f"Amber County,,{r},{a},A,0\nAmber County,,{r},{b},B,0\n" for r, a, b in races))
    assert "No contest fits 1 race: 'Clerk'" in baseline().output
    assert past(tmp_path, "House, District 1") == {("Amber County", "dem"): 130, ("Amber County", "rep"): 120}


def test_a_countys_precincts_against_a_states(start, baseline, tmp_path):
    start(HEADER + "".join(f"Slate,0{n},Governor,,{party},{party},0\n" for n in (1, 2) for party in ("DEM", "REP")))
    baseline(earlier=EARLIER.replace("SLATE,2,Governor,,Democratic,Democratic Nominee,30", "SLATE,2,Governor,,D,X,7"))
    assert past(tmp_path, "Governor")["Slate / 02", "dem"] == 7


def test_modes_are_kept_and_people_match_by_name(start, baseline, tmp_path):
    start("race,unit,candidate,votes\nMayor,Hill,Ann Amber,0\nMayor,Hill,Tom Teal,0\n")
    baseline(
        earlier='town,office,candidate,advanced_votes,mail\nHill,Mayor,"Amber, Ann",5,2\nHill,Mayor,Sy Slate,1,1\n'
    )
    found = {(row["mode"], row["party"]): row["votes"] for row in rows(tmp_path / "data/baseline.csv")}
    assert found == {
        ("early", "ann amber"): "5",
        ("mail", "ann amber"): "2",
        ("early", "other"): "1",
        ("mail", "other"): "1",
    }


def test_a_baseline_before_the_feed_is_up(start, baseline, tmp_path):
    start()
    (tmp_path / "tonight.csv").unlink()
    assert "lists no units yet" in baseline().output
    assert past(tmp_path, "Governor")["AMBER", "dem"] == 60
    assert not past(tmp_path, "Treasurer")  # nothing shows that it has the same voters as any contest


def test_a_contest_that_the_config_lends_is_written_whole(start, baseline, desk, tmp_path):
    start()
    with (tmp_path / "election.toml").open("a") as config:
        config.write('[[races]]\nbaseline = "President"\n')
    baseline("--race", "Governor")
    assert sum(past(tmp_path, "President").values()) == 1500
    assert "no baseline" not in desk("check", "election.toml").output


def test_check_says_what_each_race_lacks_and_stores_nothing(start, baseline, desk, tmp_path):
    start(TONIGHT, "--rule", "plurality", "--polls-close", "2999-01-01 19:00 America/New_York")
    assert "2 of 2 races: no baseline" in desk("check", "election.toml").output
    assert desk("check", "election.toml", "--strict").exit_code == 3
    baseline()
    poll = "Governor,2020-01-01,Candidate {},{}\n"
    polls = "race,end_date,candidate,pct\n" + poll.format("DEM", 50) + poll.format("REP", 45)
    (tmp_path / "data/polls.csv").write_text(polls)
    before = sorted(tmp_path.rglob("*"))
    done = desk("check", "election.toml", "--strict")
    assert (done.exit_code, sorted(tmp_path.rglob("*"))) == (0, before)
    assert "Governor flat 0 3 of 3 2 of 2 1 2999-01-02 00:00" in " ".join(done.output.split())
    assert "1 of 2 races: no polls ('Treasurer')" in done.output
    (tmp_path / "tonight.csv").write_text(TONIGHT.replace(",0\n", ",5\n").replace("Slate County", "Moss County"))
    said = desk("check", "election.toml").output
    assert all(gap in said for gap in ("votes before its polls close", "baseline lacks", "feed does not list"))


def test_check_tells_test_data(start, desk):
    start("race,candidate,votes,test\nMayor,Amber,5,yes\nMayor,Teal,4,yes\n")
    assert "TEST data" in desk("check", "election.toml").output


def test_check_reports_every_fault(start, desk, tmp_path):
    start()
    (tmp_path / "site").write_text("")
    (tmp_path / "data/baseline.csv").write_text("race,party,votes\nGovernor,dem,many\n")
    (tmp_path / "tonight.csv").write_text("<html>Down</html>")
    done = desk("check", "election.toml")
    assert "3 faults" in refusal(done)
    assert all(fault in done.output for fault in ("Reached, but not read", "baseline.csv, row 2", "site cannot be"))
    assert "no baseline" not in done.output


def test_check_names_a_table_that_would_not_be_read(start, baseline, desk, tmp_path):
    start()
    (tmp_path / "data/baseline.csv.1.bak").write_text("")
    (tmp_path / "data/Governor polls.tsv").write_text("")
    assert "Not read: 'Governor polls.tsv'. " in desk("check", "election.toml").output


def test_init_lists_the_formats_if_an_unknown_one_is_named(desk):
    assert "pennsylvania" in refusal(desk("init", ".", "--from", "tonight.csv", "--format", "zz"))


def test_help_lists_every_command_with_its_whole_summary(desk):
    said = desk("--help").output
    assert all(f"\n  {command.callback.__name__} " in said for command in build_app().registered_commands)
    assert "..." not in said.partition("Commands:")[2]
    assert desk("--version").output == f"forecaster {version('election-night-forecaster')}\n"


def test_no_key_is_shown(desk, tmp_path):
    (tmp_path / "feed.csv").write_text(TONIGHT)
    (tmp_path / "polls.csv").write_text("Bad key hunter2secret\n")
    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/{{}}.csv?apiKey=hunter2secret"
    try:
        done = [desk("init", ".", "--from", address.format("feed"), "--format", "flat")]
        with (tmp_path / "election.toml").open("a") as config:
            config.write(f'[polls]\nurl = "{address.format("polls")}"\n')
            config.write(f'[[feeds]]\nname = "lost"\nformat = "flat"\nurl = "{address.format("lost")}"\n')
        done.append(desk("check", "election.toml"))
    finally:
        server.shutdown()
        server.server_close()
    assert "reachable" in done[1].stdout and "404" in done[1].stdout and "2 faults" in refusal(done[1])
    assert not any(secret in f"{one.stdout}{one.exception}" for one in done for secret in ("hunter2", "127.0.0.1"))
    assert (tmp_path / "election.toml").stat().st_mode & 0o077 == 0


def test_a_whole_ballot_fits_a_screen_with_what_would_go_wrong_first(start, baseline, desk):
    lines = (("DEM", "A"), ("REP", "B"), ("WI", "Write-in"))
    seats = "".join(
        f"Amber County,,House,{n},{party},{name},0\n" for n in range(1, 200) for party, name in (*lines, (f"P{n}", "C"))
    )
    said = [start(TONIGHT + seats).output, baseline().output, desk("check", "election.toml").output]
    assert max(len(one.splitlines()) for one in said) <= 30
    assert "nobody is projected" in said[0]
    assert said[2].startswith("What would go wrong\n  201 of 201 races: no closing time\n      nobody is projected")
    assert "Likewise 198 other races" in said[2]
    one = " ".join(desk("check", "election.toml", "--race", "*District 77").output.split())
    assert "no party 'P77'" in one and "District 77 flat 0 1 of 1 2 of 3 " in one


def test_check_names_a_broken_template_and_a_group_or_a_map_that_matches_nothing(start, desk, tmp_path):
    start()
    config, square = tmp_path / "election.toml", [[[0, 0], [1, 0], [1, 1], [0, 0]]]
    shape = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": square}}
    shapes = [shape | {"properties": {"code": code}} for code in ("x1", "x2")]
    (tmp_path / "map.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": shapes}))
    more = '[[groups]]\nname = "Courts"\nraces = ["Judge*"]\n[[maps]]\nfile = "map.geojson"\nkey = "code"\n'
    config.write_text(config.read_text() + more)
    said = desk("check", "election.toml").output
    assert "No race is in the group 'Courts'" in said and "would draw no map: its key gives 'x1'" in said
    (tmp_path / "ours").mkdir()
    (tmp_path / "ours/layout.html.j2").write_text("{% if %}")
    config.write_text(config.read_text().replace("[site]\n", '[site]\ntemplates = "ours"\n'))
    assert "layout.html.j2, line 1" in refusal(desk("check", "election.toml"))
    (tmp_path / "ours/layout.html.j2").rename(tmp_path / "ours/layuot.html.j2").write_text("")
    assert "We have no template 'layuot.html.j2'" in desk("check", "election.toml").output


def test_init_and_check_name_damaged_cells_and_ambiguous_races(start, desk):
    nominees = "".join(f"Amber County,,Clerk,,{party},{party} {n},1\n" for party in ("DEM", "REP") for n in "AB")
    tonight = TONIGHT.replace("Candidate REP,0", "Candidate REP,#N/A", 1) + nominees
    for said in (start(tonight).output, desk("check", "election.toml").output):
        assert "Some cells cannot be read" in said and "#N/A" in said
        assert "ambiguous about 1 race, in which nobody is projected:\n" in said and "    'Clerk': " in said
    assert said.startswith("What would go wrong\n  Some cells")
