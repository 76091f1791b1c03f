"""The two recipes for static hosts: a bucket, here a mock of S3 on loopback, and a scheduled job with no server."""

import json
import os
import shlex
import shutil
from functools import partial
from hashlib import md5
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import yaml

from forecaster.daemon.loopback import QuietHandler, serve
from tests.pipeline.newsdesk import feed, shown

DEPLOY = Path(__file__).parents[2] / "deploy"
CONFIG = '[election]\nname = "Test"\n[site]\nlanguages = ["en", "es"]\n' + feed("county")
TIME = "2030-01-01T00:00:00.000Z"


class Bucket(QuietHandler):
    """As much of S3 as a sync uses."""

    protocol_version = "HTTP/1.1"

    def __init__(self, objects, writes, *arguments):
        self.objects, self.writes = objects, writes
        super().__init__(*arguments)

    @property
    def key(self):
        return unquote(urlsplit(self.path).path).removeprefix("/results").lstrip("/")

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", f'"{md5(self.objects.get(self.key, [b""])[0]).hexdigest()}"')
        self.send_header("Last-Modified", "Tue, 01 Jan 2030 00:00:00 GMT")
        self.end_headers()
        self.wfile.write(body * (self.command != "HEAD"))

    def do_HEAD(self):
        self.answer(200, self.objects[self.key][0]) if self.key in self.objects else self.answer(404)

    def do_PUT(self):
        if self.key:
            self.objects[self.key] = self.rfile.read(int(self.headers["Content-Length"])), self.headers
            self.writes.append(self.key)
        self.answer(200)

    def do_DELETE(self):
        del self.objects[self.key]
        self.answer(204)

    def do_GET(self):
        asked = {name: values[0] for name, values in parse_qs(urlsplit(self.path).query).items()}
        prefix, found = asked.get("prefix", ""), {}
        for key, (body, _) in sorted(self.objects.copy().items()):
            folder, is_deeper, _ = key.removeprefix(prefix).partition(asked.get("delimiter", "\0"))
            about = f'<ETag>"{md5(body).hexdigest()}"</ETag><Size>{len(body)}</Size><LastModified>{TIME}</LastModified>'
            if key.startswith(prefix) and is_deeper:
                found[folder] = f"<CommonPrefixes><Prefix>{prefix}{folder}/</Prefix></CommonPrefixes>"
            elif key.startswith(prefix):
                found[key] = f"<Contents><Key>{key}</Key>{about}</Contents>"
        self.answer(
            200,
            f"<ListBucketResult><IsTruncated>false</IsTruncated>{''.join(found.values())}</ListBucketResult>".encode(),
        )


def count(folder, mayor):
    rows = [f"mayor,Amber,{mayor[0]},", f"mayor,Teal,{mayor[1]},", "clerk,Rose,900,certified", "clerk,Sage,9,certified"]
    (folder / "county.dat").write_text("\n".join(["race,candidate,votes,status", *rows]))


def test_a_bucket_gets_the_site_and_then_only_what_changed_with_the_heartbeats_last(
    tmp_path, program, forecaster, monkeypatch
):
    program("rclone")
    objects, writes = {"2026/gone.html": (b"old", {}), "2024/index.html": (b"kept", {})}, []
    (tmp_path / "election.toml").write_text(
        f'{CONFIG}[publish]\ncommand = ["{DEPLOY / "sync-site"}", "bucket:results/2026"]\n'
    )
    with serve(partial(Bucket, objects, writes)) as address:
        remote = {
            "TYPE": "s3",
            "PROVIDER": "Other",
            "ENDPOINT": address,
            "ACCESS_KEY_ID": "a",
            "SECRET_ACCESS_KEY": "b",
        }
        for name, value in remote.items():
            monkeypatch.setenv(f"RCLONE_CONFIG_BUCKET_{name}", value)
        monkeypatch.setenv("RCLONE_CONFIG", os.devnull)
        monkeypatch.delenv("AWS_CA_BUNDLE", raising=False)
        for votes in ((500, 400), (700, 600)):
            writes.clear()
            count(tmp_path, votes)
            done = forecaster("run", tmp_path / "election.toml", "--once")
            assert done.returncode == 0, done.stderr
    site = {
        f"2026/{path.relative_to(tmp_path / 'site')}": path.read_bytes() for path in (tmp_path / "site").rglob("*.*")
    }
    assert {key: body for key, (body, _) in objects.items()} == site | {"2024/index.html": b"kept"}
    assert objects["2026/es/index.html"][1]["Content-Type"].startswith("text/html")
    assert "s-maxage=1" in objects["2026/index.html"][1]["Cache-Control"]
    assert sorted(writes[-2:]) == ["2026/es/heartbeat.json", "2026/heartbeat.json"]
    assert any("mayor" in key for key in writes)
    assert not [key for key in writes if "embed-race-clerk" in key or key.endswith((".css", ".js"))]


def test_each_run_of_the_workflow_carries_on_from_the_last_ones_cache(tmp_path, forecaster):
    steps = yaml.safe_load((DEPLOY / "pages.yml").read_text())["jobs"]["publish"]["steps"]
    cached, uploaded = (step["with"]["path"].split() for step in steps if "path" in step.get("with", {}))
    (command,) = (shlex.split(step["run"])[1:] for step in steps if step.get("run", "").startswith("forecaster"))
    earlier, paces = tmp_path, []
    for number, votes in enumerate([(500, 400), (50_000, 401)]):
        (folder := tmp_path / str(number) / "site").mkdir(parents=True)
        for path in (path for pattern in cached for path in earlier.glob(pattern)):
            shutil.copy(path, folder.parent / path.relative_to(earlier))
        ((earlier := folder.parent) / "election.toml").write_text(CONFIG)
        count(earlier, votes)
        assert forecaster(*command, cwd=earlier).returncode == 0
        paces.append(json.loads((earlier / uploaded[0] / "heartbeat.json").read_text())["pace"])
    assert shown(earlier)["mayor"]["Amber"] == 500  # only the first run's count shows the second's to be a slip
    assert paces == [900, 630]
    assert not list((earlier / uploaded[0]).glob("*.db*"))
