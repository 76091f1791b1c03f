import asyncio
import json
import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from forecaster.daemon.after_publish import run_command
from forecaster.election.errors import ForecasterError
from forecaster.feeds.secrets import Keys
from forecaster.inputs.config import read_config
from tests.deploy.waiting import wait_for
from tests.pipeline.newsdesk import feed, shown, table


def configure(folder, *command, more=""):
    publish = f"[publish]\ncommand = {json.dumps(command)}\nevery = 0.05\n{more}"
    (folder / "election.toml").write_text(f'[election]\nname = "Test"\n{feed("county", more="every = 0.2")}{publish}')


def run_configured(folder):
    config = read_config(folder / "election.toml", ["counts-csv"])
    asyncio.run(run_command(config.publish, config.election.site, Keys.of(config.sources.values())))


def text_of(path):
    return path.read_text() if path.exists() else ""


def has_ended(pid):
    return text_of(Path("/proc", pid, "stat")).rpartition(") ")[2][:1] in ("", "Z")


@contextmanager
def running(folder):
    with subprocess.Popen([sys.executable, "-m", "forecaster", "run", folder / "election.toml"]) as process:
        try:
            yield
        finally:
            process.terminate()
    assert process.returncode == 0


def test_a_command_that_hangs_stalls_nothing_and_never_piles_up(tmp_path):
    (tmp_path / "county.dat").write_bytes(table(total=(10, 20)))
    configure(tmp_path, "sh", "-c", "echo $$ >> started; exec sleep 300")
    with running(tmp_path):
        wait_for(lambda: text_of(tmp_path / "started"))
        for votes in (11, 12):
            (tmp_path / "county.dat").write_bytes(table(total=(votes, 20)))
            wait_for(lambda votes=votes: shown(tmp_path).get("mayor", {}).get("Amber") == votes)
    (pid,) = text_of(tmp_path / "started").split()
    assert has_ended(pid)


def test_a_failure_is_on_the_desk_until_a_run_succeeds(tmp_path):
    (tmp_path / "county.dat").write_bytes(table(total=(10, 20)))
    configure(tmp_path, "test", "-e", "mended-secret")
    told = [tmp_path / "desk" / name for name in ("index.html", "health.json")]
    with running(tmp_path):
        wait_for(lambda: all("[publish] ended with status 1" in text_of(path) for path in told))
        assert not any("mended-secret" in text_of(path) for path in told)
        assert not any("[publish]" in text_of(path) for path in (tmp_path / "site").glob("*.html"))
        (tmp_path / "mended-secret").touch()
        wait_for(lambda: not any("[publish]" in text_of(path) for path in told))


def test_once_runs_it_with_no_shell_and_fails_with_it(tmp_path, forecaster):
    (tmp_path / "county.dat").write_bytes(table("$(touch fed)", total=(10, 20)))
    script = "import os, sys; print(sys.argv[1], os.listdir(os.environ['FORECASTER_SITE']), file=sys.stderr); exit(7)"
    configure(tmp_path, sys.executable, "-c", script, "$(touch typed); *")
    done = forecaster("run", tmp_path / "election.toml", "--once", cwd=tmp_path)
    assert done.returncode != 0
    assert all(text in done.stderr for text in ("$(touch typed); * [", "heartbeat.json", "ended with status 7"))
    assert not {"fed", "typed"} & {path.name for path in tmp_path.iterdir()}


def test_a_timeout_also_ends_what_the_command_started(tmp_path):
    configure(tmp_path, "sh", "-c", "mktemp > left; sleep 300 & echo $! > started; wait", more="timeout = 2")
    with pytest.raises(ForecasterError, match="was stopped after 2 seconds"):
        run_configured(tmp_path)
    wait_for(lambda: has_ended((tmp_path / "started").read_text().strip()))
    assert not Path((tmp_path / "left").read_text().strip()).exists()


def test_a_missing_program_and_a_command_in_one_text_are_explained(tmp_path):
    configure(tmp_path, "./absent")
    with pytest.raises(ForecasterError, match=r"cannot be started \(No such file"):
        run_configured(tmp_path)
    (tmp_path / "election.toml").write_text('[election]\nname = "Test"\n[publish]\ncommand = "rsync -a site there"')
    with pytest.raises(ForecasterError, match=r"'command' in \[publish\] must be a list"):
        run_configured(tmp_path)


def test_the_sync_script_mirrors_the_site_without_its_drafts(tmp_path, program, monkeypatch):
    program("rclone")
    monkeypatch.setenv("RCLONE_CONFIG", os.devnull)
    site, bucket = tmp_path / "site", tmp_path / "bucket"
    for folder, names in ((site, ("index.html", "heartbeat.json", ".a.1.tmp")), (bucket, ("index.html", "gone.html"))):
        folder.mkdir()
        for name in names:
            (folder / name).write_text(folder.name[0])
    configure(tmp_path, str(Path(__file__).parents[2] / "deploy" / "sync-site"), str(bucket))
    run_configured(tmp_path)
    assert {path.name: path.read_text() for path in bucket.iterdir()} == {"index.html": "s", "heartbeat.json": "s"}
