"""What is private stays so, and text from a feed stays text."""

import csv
import gzip
import io
import os
import resource
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from forecaster.daemon.health import Problems
from forecaster.election.decision import Act, Decision
from forecaster.feeds.secrets import keys_in, without_address, without_keys
from forecaster.inputs.tables.reader import read_table
from forecaster.inputs.writing import write_rows
from forecaster.store.decisions import add_decisions
from tests.pipeline.newsdesk import Newsdesk, checked_export, feed, table

NAMES = ["=1+1", "@SUM(A1)", "\x1b[2JAmber", "Teal\x9b31m\x07", "+Plus\u202e"]


@pytest.fixture
def umask():
    before = os.umask(0o022)
    yield os.umask
    os.umask(before)


def configure(folder, more="", keys=""):
    (folder / "one.dat").write_bytes(table(elm=(50, 40)))
    (config := folder / "election.toml").write_text(f'[election]\nname = "Test"\n{keys}\n{feed("one")}{more}')
    return config


def modes(*paths):
    return {path.stat().st_mode & 0o777 for path in paths}


@pytest.mark.parametrize("mask", [0, 0o022, 0o077])
def test_only_the_site_is_open_to_others(tmp_path, forecaster, umask, mask):
    config = configure(tmp_path, keys='site = "www/site"')
    umask(mask)
    for words in (["run", "--once"], ["backup", tmp_path / "copy.db"], ["review"], ["reparse"]):
        assert forecaster(words[0], config, *words[1:]).returncode == 0
    assert modes(*tmp_path.glob("*.db*"), *tmp_path.glob("desk/*")) == {0o600}
    assert modes(tmp_path / "desk") == {0o700}
    assert modes(tmp_path / "www", tmp_path / "www/site") == {0o755}
    assert modes(*tmp_path.glob("www/site/*")) == {0o644}


def test_files_that_were_left_open_are_closed_but_a_desk_given_to_a_group_is_not(tmp_path, forecaster):
    config, desk = configure(tmp_path), tmp_path / "desk"
    forecaster("run", config, "--once")
    (tmp_path / "night.db.before-1").touch()
    for path in (*tmp_path.glob("night.db*"), desk, *desk.iterdir()):
        path.chmod(0o755 if path.is_dir() else 0o644)
    forecaster("run", config, "--once")
    assert (modes(*tmp_path.glob("night.db*"), *desk.iterdir()), modes(desk)) == ({0o600}, {0o700})
    desk.chmod(0o750)
    forecaster("run", config, "--once")
    assert (modes(*desk.iterdir()), modes(desk)) == ({0o640}, {0o750})


def test_a_desk_folder_that_holds_the_site_still_lets_a_web_server_through(tmp_path, forecaster, umask):
    umask(0o077)
    forecaster("run", configure(tmp_path, keys='desk = "out"\nsite = "out/site"'), "--once")
    assert (modes(tmp_path / "out"), modes(tmp_path / "out/index.html")) == ({0o755}, {0o600})


def test_an_export_has_the_decisions_but_not_who_made_them_or_why(tmp_path):
    desk, now = Newsdesk(tmp_path), datetime(2030, 11, 6, tzinfo=UTC)
    desk.start(feed("one"), decisions="time,kind,race,editor,reason\n2030-11-06T00:00Z,note,,Quill,Hush\n")
    desk.send("one", table(elm=(500, 400)))
    with desk.database.writing() as connection:
        said = {"editor": "Quill", "reason": "Hush"}
        add_decisions(connection, [Decision(now, Act.LEFT, "mayor", number=70, **said)])
        add_decisions(connection, [Decision(now, Act.NOTE, "mayor", **said)])
    desk.start(races="race,name\nmayor,Mayor of Elm\n")
    desk.database.close()
    assert [decision.kind for decision in checked_export(tmp_path).decisions] == [Act.LEFT]
    everything = "".join(path.read_text() for path in (tmp_path / "export").rglob("*.*") if path.is_file())
    assert "Quill" not in everything
    assert "Hush" not in everything


@pytest.mark.parametrize(
    "text",
    [*NAMES, "\t=1", " =1", "'=1", "''-2", "'007", "a\r\nb,c,d", "a\0b", r"\u001b", "\\\x1b", r"C:\users"],
)
def test_a_cell_is_inert_and_reads_back_exactly(text):
    write_rows(("race", "name"), [("one", text)], file := io.StringIO())
    (_, cell), *_ = csv.reader(file.getvalue().splitlines()[1:])
    assert cell.isprintable()
    assert cell.lstrip()[0] not in "=+-@"
    assert read_table(file.getvalue().encode(), "", {"race": (), "name": ()}).texts("name").tolist() == [text]


def test_no_file_or_output_holds_a_live_formula_or_an_escape(tmp_path, forecaster):
    config, night = configure(tmp_path), tmp_path / "night"
    rows = "".join(f"=race\x1b[1m,{name},-party,{100 * number}\n" for number, name in enumerate(NAMES, 1))
    (tmp_path / "one.dat").write_text(f"race,candidate,party,votes\n{rows}")
    results = [
        forecaster("run", config, "--once"),
        forecaster("hold", config, "race"),
        forecaster("call", config, "race", "nobody"),
        forecaster("check", config),
        forecaster("export", config, night),
        forecaster("backtest", night, "--at", night / "times.txt", "--out", tmp_path / "again.csv"),
        forecaster("read", "--format", "counts-csv", tmp_path / "one.dat"),
        forecaster("read", "--format", "counts-csv", "--totals", tmp_path / "one.dat"),
    ]
    files = [path.read_text() for pattern in ("*.csv", "*.txt") for path in tmp_path.rglob(pattern)]
    assert sum("=1+1" in text for text in files) == 5
    for text in [*files, *(result.stdout + result.stderr for result in results)]:
        assert text.replace("\n", "").replace("\t", "").isprintable()
    for text in [*files, results[-1].stdout, results[-2].stdout]:
        cells = [cell for row in csv.reader(text.splitlines()) for cell in row]
        assert not [cell for cell in cells if cell.startswith(("=", "@", "+", "-party"))]
    assert (night / "published.csv").read_text() == (tmp_path / "again.csv").read_text()


@pytest.mark.parametrize(
    ("path", "key"),
    [
        ("v1/{}/results.json", "9f86d081884c7d659a2feaa0"),
        ("{}.csv", "0b1e7c52-77aa-4c0e-9d1f-3b5a6c7d8e9f"),
        ("feed/{}/all", "sk_live_qWzXrTbnMkPl"),
        ("feed/{}/all", "SECRETKEY123456"),
        ("key/{}/all", "swordfish"),
        ("all;token={}", "swordfish"),
    ],
)
def test_a_key_in_a_path_is_hidden(path, key):
    urls = [f"https://example.org/{path.format(key)}"]
    assert without_keys(f"for {key}".encode(), urls) == b"for [hidden]"
    assert without_address(f"{key} has expired", urls) == "[hidden] has expired"


@pytest.mark.parametrize(
    "path",
    ["20301105/ussenatepct.txt", "2030NovGen/Washington-County", "results_pct_20301105.zip", "GA/105369/detailxml.zip"],
)
def test_names_in_a_path_are_not_taken_for_keys(path):
    assert not keys_in([f"https://example.org/{path}"])


def test_the_publish_command_neither_inherits_keys_nor_logs_them(tmp_path, forecaster, monkeypatch):
    keys = {"FEED_KEY": "open-sesame", "AP_API_KEY": "wire-word", "COPY": "Bearer open-sesame"}
    for name, value in (keys | {"BUCKET_KEY": "its-own"}).items():
        monkeypatch.setenv(name, value)
    (tmp_path / "kept").write_text("open-sesame\n")
    script = "env > seen; echo cannot send $(cat kept) >&2; exit 3"
    config = configure(tmp_path, f'key_env = "FEED_KEY"\n[publish]\ncommand = ["sh", "-c", "{script}"]')
    result = forecaster("run", config, "--once")
    seen = {line.partition("=")[0] for line in (tmp_path / "seen").read_text().splitlines()}
    assert seen & {*keys, "BUCKET_KEY"} == {"BUCKET_KEY"}
    assert "cannot send [hidden]" in result.stderr


@pytest.mark.parametrize("command", ["read --format counts-csv one.dat", "run election.toml --once"])
def test_running_out_of_memory_gives_a_sentence(tmp_path, command):
    configure(tmp_path)
    (tmp_path / "one.dat").write_bytes(gzip.compress(b"race,candidate,votes\n" + b"r,B,2\n" * 12_000_000, 1))
    result = subprocess.run(
        [sys.executable, "-m", "forecaster", *command.split()],
        cwd=tmp_path,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (450 << 20,) * 2),
        capture_output=True,
        text=True,
        timeout=120,
        check=False,
    )
    assert result.returncode == 1
    assert "memory" in result.stderr
    assert "Traceback" not in result.stderr


def test_the_daemon_tells_of_running_out_of_memory_with_no_traceback(caplog):
    Problems().note_failure("round", MemoryError())
    assert "ran out of memory" in caplog.text
    assert not caplog.records[0].exc_info
