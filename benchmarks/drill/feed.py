"""A results file on loopback, and the ways in which its publisher gets it wrong."""

import csv
import io
import time
from collections import defaultdict
from hashlib import sha256
from math import isnan

from forecaster.daemon.loopback import QuietHandler

KEYS = ("race", "unit", "mode", "candidate")
VALUES = ("party", "votes", "expected_votes", "precincts_reporting", "precincts_total", "status", "test")
FEED_FAULTS = {  # and what the daemon must say of each
    "hang": "gave no whole reply within",
    "drip": "gave no whole reply within",
    "server error": "HTTP status 503",
    "error page with status 200": "Feed 'counts'",
    "cut short": "broke off",
}


def updated(table, counts):
    """A table is the whole file: by key, a row of values."""
    rows = zip(*(getattr(counts, name).tolist() for name in KEYS + VALUES), strict=True)
    return table | {row[: len(KEYS)]: dict(zip(VALUES, row[len(KEYS) :], strict=True)) for row in rows}


def as_csv(table):
    """With no stamps, which would make old copies easy to tell."""
    text = io.StringIO()
    rows = ((*key, *map(_cell, row.values())) for key, row in table.items())
    csv.writer(text).writerows([KEYS + VALUES, *rows])
    return text.getvalue().encode()


def _cell(value):
    return "" if isinstance(value, float) and isnan(value) else value


def with_votes(table, votes, **more):
    return table | {key: table[key] | {"votes": number} | more for key, number in votes.items()}


def _leaders(table, random):
    """The first two candidates' keys in one of the five places with most votes."""
    places = defaultdict(list)
    for key in sorted(table, key=lambda key: -table[key]["votes"]):
        places[key[:3]].append(key)
    return random.choice([keys for keys in places.values() if len(keys) > 1][:5])[:2]


def old_copy(table, earlier, random):
    return table | earlier


def reset_to_zero(table, earlier, random):
    return with_votes(table, dict.fromkeys(table, 0))


def rehearsal_votes(table, earlier, random):
    return with_votes(table, {key: random.randrange(1, 5000) for key in table}, test=True)


def vanished_units(table, earlier, random):
    units = sorted({key[1] for key in table})
    gone = set(random.sample(units, len(units) // 2))
    return {key: row for key, row in table.items() if key[1] not in gone}


def extra_digit(table, earlier, random):
    first, _ = _leaders(table, random)
    return with_votes(table, {first: table[first]["votes"] * 10})


def swapped_columns(table, earlier, random):
    first, second = _leaders(table, random)
    return with_votes(table, {first: table[second]["votes"], second: table[first]["votes"]})


COUNT_FAULTS = (old_copy, reset_to_zero, rehearsal_votes, vanished_units, extra_digit, swapped_columns)


def overstated(table, earlier):
    """The row that grew most has 2% too many, so that the true file is then a real correction."""
    key = max(table, key=lambda key: table[key]["votes"] - (earlier[key]["votes"] if key in earlier else 0))
    return with_votes(table, {key: table[key]["votes"] * 102 // 100 + 1})


class Publisher:
    """The daemon names a reply's tag in its next request only once it has stored that reply."""

    def __init__(self):
        self.body, self.fault, self.confirmed = as_csv({}), "", None

    @property
    def is_stored(self):
        return self.confirmed is self.body


class Handler(QuietHandler):
    def __init__(self, publisher, *arguments):
        self._publisher = publisher
        super().__init__(*arguments)

    def do_GET(self):
        fault, body = self._publisher.fault, self._publisher.body
        tag = f'"{sha256(body).hexdigest()}"'
        if fault == "hang":
            while self._publisher.fault == fault:
                time.sleep(0.05)
        elif fault == "drip":
            self._answer(200, b"", len(body))
            while self._publisher.fault == fault:
                self.wfile.write(b" ")
                time.sleep(0.05)
        elif fault == "cut short":
            self._answer(200, body[: len(body) // 2], len(body))
        elif fault:
            self._answer(503 if fault == "server error" else 200, b"<html><body>Back soon</body></html>")
        elif self.headers["If-None-Match"] == tag:
            self._publisher.confirmed = body
            self._answer(304, b"")
        else:
            self._answer(200, body, tag=tag)

    def _answer(self, status, body, length=None, tag=None):
        self.send_response(status)
        self.send_header("Content-Length", str(length or len(body)))
        if tag:
            self.send_header("ETag", tag)
        self.end_headers()
        self.wfile.write(body)
