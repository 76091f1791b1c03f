"""`backtest` and `replay` on a publisher's saved files. All are simulated, but for the last test's."""

import csv
import tarfile
from collections import Counter

import pytest
from typer.testing import CliRunner

from forecaster.cli.main import build_app
from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import FORMATS
from forecaster.inputs.config import read_config
from forecaster.recordings.saved_files import read_recording

ELECTION = """
[election]
name = "Our night"
[site]
masthead = "The Daily Example"
[publish]
command = ["touch", "published"]
[[races]]
polls_close = "2030-11-06 01:00 UTC"
[names]
Amber = "Ann Amber"
"""


def feed(name, url, more="", format_name="counts-csv"):
    return f'[[feeds]]\nname = "{name}"\nformat = "{format_name}"\nurl = "{url}"\n{more}\n'


def counts(amber, teal, race="Mayor"):
    return f"race,candidate,votes\n{race},Amber,{amber}\n{race},Teal,{teal}\n"


def save(folder, files):
    """`files` are by the time of day and a name."""
    for path, text in files.items():
        time, _, name = path.partition("/")
        (file := folder / f"20301106T{time}00Z" / name).parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)


def table(path):
    return list(csv.DictReader(path.read_text().splitlines()))


def ambers(rows, race="Mayor"):
    own = (row for row in rows if (row["race"], row["candidate"]) == (race, "Ann Amber"))
    return {row["time"][11:16]: int(row["votes"]) for row in own}


@pytest.fixture
def backtest(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(feeds, files, *times, recording="saved", out="out.csv"):
        (tmp_path / "election.toml").write_text(ELECTION + feeds)
        save(tmp_path / "saved", files)
        (tmp_path / "at.txt").write_text("".join(f"2030-11-06T{time}:00Z\n" for time in times))
        words = ["backtest", "election.toml", "--recording", recording, "--out", out, *["--at", "at.txt"] * bool(times)]
        CliRunner().invoke(build_app(), words, catch_exceptions=False)
        return table(tmp_path / out)

    return run


def test_a_file_goes_to_its_feed_by_address_or_by_name_and_stands_until_the_next(backtest, tmp_path):
    (tmp_path / "live").mkdir()
    (tmp_path / "live/city.csv").write_text(counts(999, 999))
    rows = backtest(
        feed("one", "live/city.csv") + feed("schools", "live/latest"),
        {
            "0200/city.csv": counts(10, 5),
            "0200/schools.txt": counts(1, 2, "Board"),
            "0210/city.csv": counts(20, 15),
            "0220/schools.txt": counts(3, 4, "Board"),
        },
    )
    assert ambers(rows) == {"02:00": 10, "02:10": 20, "02:20": 20}
    assert ambers(rows, "Board") == {"02:00": 1, "02:10": 1, "02:20": 3}
    assert {path.name for path in tmp_path.iterdir()} == {"live", "saved", "election.toml", "at.txt", "out.csv"}


def test_a_refused_version_is_told_and_the_night_goes_on(backtest, caplog):
    files = {"0200/a.csv": counts(10, 5), "0210/a.csv": "<html>Down</html>", "0220/a.csv": counts(30, 9)}
    assert ambers(backtest(feed("a", "a.csv"), files)) == {"02:00": 10, "02:10": 10, "02:20": 30}
    assert [message.partition(": ")[0] for message in caplog.messages] == ["saved/20301106T021000Z"]


BACKED_UP = feed("main", "x/counts.csv", "patience = 120") + feed("spare", "y/counts.csv")
STALLING = {
    "0200/main.csv": counts(100, 50),
    "0210/spare.csv": counts(200, 150),
    "0230/main.csv": counts(400, 250),
}


def test_a_backup_takes_over_by_the_clock_whatever_times_are_asked_for(backtest):
    many = backtest(BACKED_UP, STALLING, "00:30", "02:00", "02:11", "02:13", "02:30", "09:00")
    assert ambers(many) == {"02:00": 100, "02:11": 100, "02:13": 200, "02:30": 400, "09:00": 400}
    for time in ("02:13", "09:00"):
        assert backtest(BACKED_UP, {}, time) == [row for row in many if time in row["time"]]


def test_a_backup_takes_over_at_once_from_a_feed_that_is_refused(backtest):
    assert ambers(backtest(BACKED_UP, STALLING | {"0210/main.csv": "<html>Down</html>"}))["02:10"] == 200


def test_a_replay_publishes_every_version_as_a_backtest_does_and_touches_nothing_real(backtest, forecaster, tmp_path):
    expected = backtest(BACKED_UP, STALLING, "02:00", "02:13", "02:30")
    before = set(tmp_path.iterdir())
    done = forecaster("replay", "election.toml", "--recording", "saved", "--speed", 1e9, "--keep", "kept", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert set(tmp_path.iterdir()) - before == {tmp_path / "kept"}
    board = (tmp_path / "kept/site/index.html").read_text()
    assert all(words in board for words in ("Replay", "The Daily Example", "Our night", "Ann Amber"))
    assert not list(tmp_path.rglob("published"))
    assert forecaster("export", "kept/election.toml", "night", cwd=tmp_path).returncode == 0
    published = table(tmp_path / "night/published.csv")
    assert [row | {"time": ""} for row in published] == [row | {"time": ""} for row in expected]


def test_an_archives_outer_folder_and_what_is_left_out(backtest, tmp_path, caplog):
    save(tmp_path / "outer/inner", {"0200/a.csv": counts(7, 5), "0200/b.pdf": "", "0200/.DS_Store": ""})
    (tmp_path / "outer/inner/20301106T0300").mkdir()
    assert ambers(backtest(feed("a", "a.csv") + feed("c", "c.csv"), {}, recording="outer")) == {"02:00": 7}
    assert len(caplog.messages) == 3 and ".DS_Store" not in caplog.text
    assert all(name in caplog.text for name in ("'20301106T0300'", "'b.pdf'", "feed 'c'"))


@pytest.mark.parametrize(
    ("feeds", "options", "cause"),
    [
        (feed("x", "x.csv"), {}, "no feed has a file here, among 'a.csv'"),
        (feed("x", "x/a.csv") + feed("y", "y/a.csv"), {}, "fits the addresses of 'x', 'y'"),
        (feed("x", "a.csv", 'companions = ["names.csv"]'), {}, "lacks number 2"),
        (feed("x", "a.csv"), {"recording": "at.txt"}, "unpack it first"),
        (feed("x", "a.csv"), {"recording": "saved/20301106T020000Z"}, "a folder for each time"),
        (feed("x", "a.csv"), {"out": "saved/20301106T020000Z/a.csv"}, "choose another place"),
        (feed("x", "a.csv"), {"out": "night.db"}, "choose another place"),
    ],
)
def test_what_cannot_be_played_gets_a_sentence(backtest, feeds, options, cause):
    with pytest.raises(ForecasterError, match=cause):
        backtest(feeds, {"0200/a.csv": counts(1, 2)}, **options)


@pytest.mark.parametrize(
    ("section", "saved", "replies"),
    [
        (feed("x", "https://example.org/My%20File.csv?key=1"), ["0200/my file.csv"], [["0200/my file.csv"]]),
        (feed("x", "https://example.org/get?file=a.csv"), ["0200/a.csv"], [["0200/a.csv"]]),
        (feed("x", "https://example.org/a.zip"), ["0200/a.txt"], [["0200/a.txt"]]),
        (feed("x", "https://example.org/data.csv"), ["0200/a.csv", "0200/data.csv"], [["0200/data.csv"]]),
        (
            feed("x", "https://example.org/all", 'companions = ["https://example.org/x.xml"]'),
            ["0200/x.json", "0210/x.xml", "0220/x.json"],
            [["0200/x.json", "0210/x.xml"], ["0220/x.json", "0210/x.xml"]],
        ),
        (feed("x", "https://example.org/GA/1/", "", "clarity"), ["0200/detailxml.zip"], [["0200/detailxml.zip"]]),
    ],
)
def test_which_files_make_a_reply(tmp_path, section, saved, replies):
    (tmp_path / "election.toml").write_text(ELECTION + section)
    save(tmp_path / "saved", dict.fromkeys(saved, ""))
    versions = read_recording(tmp_path / "saved", read_config(tmp_path / "election.toml", FORMATS))
    assert [[f"{path.parent.name[9:13]}/{path.name}" for path in one.replies["x"]] for one in versions] == replies


def test_minnesotas_own_files(shared, forecaster, tmp_path):
    """Test votes, the first real ones, and the hour in which one cell was negative."""
    times = ("20201103T073437Z", "20201104T023005Z", "20201104T045004Z", "20201104T050005Z")
    with tarfile.open(shared / "recordings/us-2020-mn.tar.xz") as archive:
        wanted = (member for member in archive if any(time in member.name for time in times))
        archive.extractall(tmp_path / "saved", wanted, filter="data")
    first, *real = sorted(tmp_path.glob("saved/*/*/*.txt"))
    earlier = shared / "recordings/20181106__mn__general__county.csv"
    for step in (
        ("init", ".", "--from", first, "--format", "minnesota", "--polls-close", "2020-11-03 20:00 America/Chicago"),
        ("baseline", "election.toml", "--from", earlier, "--format", "openelections"),
        ("check", "election.toml"),
        ("backtest", "election.toml", "--recording", "saved", "--out", "out.csv"),
    ):
        done = forecaster(*step, cwd=tmp_path)
        assert (done.returncode, done.stderr) == (0, "")
        assert len(done.stdout.splitlines()) <= 40
    ours = Counter()
    for row in table(tmp_path / "out.csv"):
        ours[row["time"].replace("-", "").replace(":", "")] += int(row["votes"]) * ("WRITE-IN" not in row["candidate"])
    assert ours[times[0]] == 0 and len(real) == 3
    for file in real:
        lines = [line.split(";") for line in file.read_text("cp1252").splitlines()]
        theirs = sum(int(cells[-3]) for cells in lines if cells[10] != "WI")
        assert ours[file.parent.name] == pytest.approx(theirs, rel=0.005)
