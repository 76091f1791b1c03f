"""Measures how far a 50 MB reply holds up the heartbeat and a small feed beside it, in a running daemon.

The large feed is a recorded reply with its races repeated. It is sent whole, and then whole again with some
counts changed.
"""

import csv
import json
import re
import time
from itertools import pairwise
from pathlib import Path

from benchmarks.speed.processes import running
from benchmarks.speed.readers import LARGE, SAMPLES, compact, more_races, repeated
from benchmarks.speed.setting import Setting, heading, row
from forecaster.daemon.loopback import QuietHandler, serve


def more_contests(data, times):
    export = json.loads(data)
    for place in (export["results"], *export["localResults"]):
        place["ballotItems"] = repeated(place["ballotItems"], times, "id", "name")
    return compact(export)


CASES = [
    ("enhanced-voting", "ga-2022-senate-runoff.json", more_contests),
    ("ap-api", "partial-2012-fl-me-senate.json", more_races(["races"], "raceID")),
]
FEED = '[[feeds]]\nname = "{0}"\nformat = "{1}"\nurl = "{2}{0}"\nevery = {3}\n'


class Feeds(QuietHandler):
    large, version = b"", 0

    def do_GET(self):
        status, body, tag = 200, self.large, f"seen={self.version}"
        if self.path.startswith("/small"):
            body = f"race,candidate,votes\nsmall,A,{int(10 * time.monotonic())}\nsmall,B,1000000\n".encode()
        elif tag in self.path:
            body = json.dumps({"races": [], "nextrequest": f"/?{tag}"}).encode()
        elif self.headers["If-None-Match"] == tag:
            status, body = 304, b""
        self.send_response(status)
        if self.path.startswith("/large"):
            self.send_header("ETag", tag)
        self.end_headers()
        self.wfile.write(body)


def watch(site: Path, reply: bytes) -> tuple[float, float, float]:
    """Seconds until the reply's forecast is out, and the longest waits for a heartbeat and for the small feed."""

    def look():
        rows = list(csv.reader((site / "forecast.csv").read_text().splitlines()[1:]))
        small, large = (
            sum(int(line[4]) for line in rows if (line[1] == "small") is wanted) for wanted in (True, False)
        )
        return (site / "heartbeat.json").stat().st_mtime_ns, small, large

    reply = re.sub(rb'("nextrequest":")[^"]*', rb"\1/?seen=%d" % (Feeds.version + 1), reply)
    Feeds.large, Feeds.version = reply, Feeds.version + 1
    start, last = time.monotonic(), look()
    beats, smalls, shown = [start], [start], None
    while shown is None or min(beats[-1], smalls[-1]) < shown + 3:
        time.sleep(0.1)
        now, seen = time.monotonic(), look()
        beats += [now] * (seen[0] != last[0])
        smalls += [now] * (seen[1] != last[1])
        shown, last = now if seen[2] != last[2] else shown, seen
    return shown - start, *(max(after - before for before, after in pairwise(times)) for times in (beats, smalls))


def play(name: str, reply: bytes, folder: Path, url: str) -> None:
    Feeds.large = b'{"races": [], "results": {"ballotItems": []}}'
    Feeds.version += 1
    feeds = FEED.format("large", name, url, 0.5) + FEED.format("small", "counts-csv", url, 0.5)
    (folder / "election.toml").write_text(f'[election]\nname = "Large"\n{feeds}')
    changed = re.sub(rb'"voteCount":(\d+)', lambda found: b'"voteCount":%d' % (int(found[1]) + 9), reply, count=1000)
    with running("run", folder / "election.toml"):
        time.sleep(5)
        for turn, body in (("first", reply), ("later", changed)):
            row(f"`{name}`, {len(body) / 1e6:.0f} MB, {turn}", *watch(folder / "site", body))


def measure(setting: Setting) -> None:
    heading("reply", "until published", "longest wait for a heartbeat", "and for the small feed")
    for name, sample, grow in CASES:
        data = (SAMPLES / name / sample).read_bytes()
        (reply,) = grow(data, LARGE // (len(grow(data, 2)[0]) - len(grow(data, 1)[0])) + 1)
        with serve(Feeds) as url:
            play(name, reply, setting.folder(), url)
