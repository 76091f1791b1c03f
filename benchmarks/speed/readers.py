"""Times each reader on its largest recorded sample, on one ten times as large, and on one of 50 MB.

Larger replies repeat the sample's races or places under new names. Each is read in a process of its own.
"""

import copy
import json
import tarfile
import time
import tomllib
import zipfile

from lxml import etree

from benchmarks.speed.processes import in_own_process, peak_megabytes
from benchmarks.speed.setting import SHARED, heading, row
from benchmarks.speed.tables import write_state
from benchmarks.speed.whole_files import STATE_ELECTION, SimulatedCount
from forecaster.feeds.formats import FORMATS

SAMPLES = SHARED / "feeds"
LARGE = 50_000_000


def compact(value):
    return [json.dumps(value, separators=(",", ":")).encode()]


def repeated(items, times, *keys):
    return [item | {key: f"{item[key]}-{n}" for key in keys} for n in range(times) for item in items]


def more_races(path, *keys):
    def grow(data, times):
        reply = holder = json.loads(data)
        for step in path[:-1]:
            holder = holder[step]
        holder[path[-1]] = repeated(holder[path[-1]], times, *keys)
        return compact(reply)

    return grow


def more_elements(tag, key):
    def grow(data, times):
        root = etree.fromstring(data)
        for element in list(root.iter(f"{{*}}{tag}")):
            for n in range(1, times):
                element.addnext(twin := copy.deepcopy(element))
                twin.set(key, f"{element.get(key)}-{n}")
        return [etree.tostring(root)]

    return grow


def more_summaries(data, times):
    return compact(repeated(json.loads(data), times, "K", "C"))


def more_titles(data, times):
    places = json.loads(data)
    return compact([place | {"raceTitle": f"{n} {place['raceTitle']}"} for n in range(times) for place in places])


def more_contests(data, times):
    reply = json.loads(data)
    for group in reply["Election"]["ContestGroups"]:
        group["Contests"] = repeated(group["Contests"], times, "Title")
    return compact(reply)


def more_files(data, times):
    return [data, *(compact(json.loads(data) | {"tpabr": "uf", "cdabr": str(n)})[0] for n in range(1, times))]


def more_rows(separator, race_column):
    def grow(data, times):
        header, *lines = data.splitlines(keepends=True)
        rows = [line.split(separator, race_column) for line in lines]
        return [
            header + b"".join(separator.join([*row[:-1], b"%d" % n + row[-1]]) for n in range(times) for row in rows)
        ]

    return grow


CASES = [
    ("ap-api", "partial-test-2016-04-26.json", more_races(["races"], "raceID")),
    ("brazil-tse", "2022-runoff-final.json", more_files),
    ("clarity", "ga-2021-runoff-final-detailxml.zip", more_elements("Contest", "key")),
    ("clarity", "ga-2020-bacon-precincts-detail.xml", more_elements("Contest", "key")),
    ("clarity", "ga-2020-partial-summary.json", more_summaries),
    ("czech-volby", "president-2023-test-batch-8.xml", more_elements("OKRSEK", "CIS_OKRSEK")),
    ("enhanced-voting", "ga-2022-senate-runoff.json", more_races(["localResults"], "name")),
    ("nist-1500-100", "cambridge-2022-general.json", more_races(["Election", 0, "Contest"], "@id")),
    ("nist-1500-100", "cambridge-2022-general.xml", more_elements("Contest", "ObjectId")),
    ("nyt-2020", "me-2020-president-final-race-page.json", more_races(["data", "races"], "race_id")),
]


PRESET_CASES = [
    ("california", "us-2024-ca-primary", "us-senate-counties.json", more_titles),
    ("los-angeles", "us-2022-la-county", "results.json", more_contests),
]
# Some of those files again, through a mapping that finds the same votes.
MAPPINGS = {
    "me-2020-president-final-race-page.json": """
        each = "data.races"
        race = "race_id"
        total = { each = "candidates", candidate = "candidate_key", party = "party_id", votes = "votes" }
        [towns]
        each = "townships"
        unit = "fips"
        precincts_reporting = "reporting"
        precincts_total = "precincts"
        expected_votes = "tot_exp_vote"
        results = { each = "entries(results)", candidate = "key", votes = "value" }
    """,
    "partial-test-2016-04-26.json": """
        each = "races"
        race = "raceID"
        [units]
        each = "reportingUnits"
        unit = "reportingunitID"
        precincts_reporting = "precinctsReporting"
        precincts_total = "precinctsTotal"
        time = "lastUpdated"
        people = { each = "candidates", candidate = "last", first_name = "first", party = "party", votes = "voteCount" }
    """,
    "ga-2021-runoff-final-detailxml.zip": """
        each = "Contest"
        race = "@key"
        [choices]
        each = "Choice"
        candidate = "@text"
        votes = "@totalVotes"
        modes = { each = "VoteType", mode = "@name", places = { each = "County", county = "@name", votes = "@votes" } }
    """,
}


def read(name, parts, options):
    """Processor seconds, and the whole process's peak megabytes."""
    start = time.process_time()
    FORMATS[name](parts, name, options)
    return time.process_time() - start, peak_megabytes()


def size(parts):
    return sum(map(len, parts))


def measure(setting):
    heading("reader", "sample", "its size", "sample", "ten times", "50 MB", "memory, 50 MB")
    count = SimulatedCount(setting.folder(), STATE_ELECTION, 1)
    write_state(state := setting.folder() / "results.txt", 1)
    cases = [(name, sample, recorded(name, sample), grow) for name, sample, grow in CASES]
    cases += [
        ("counts-csv", "simulated", count.reply(), more_rows(b",", 0)),
        ("north-carolina", "simulated", state.read_bytes(), more_rows(b"\t", 2)),
    ]
    cases += [("xml" if name == "clarity" else "json", *rest) for name, *rest in cases if rest[0] in MAPPINGS]
    cases += [(name, "recorded", last_saved(recording, file), grow) for name, recording, file, grow in PRESET_CASES]
    for name, sample, data, grow in cases:
        options = {"mapping": tomllib.loads(MAPPINGS[sample])} if name in ("json", "xml") else {}
        each = (size(grow(data, 10)) - size(grow(data, 1))) / 9
        runs = [in_own_process(read, name, grow(data, times), options) for times in (1, 10, int(LARGE / each) + 1)]
        megabytes = f"{size(grow(data, 1)) / 1e6:.2g} MB"
        row(f"`{name}`", sample, megabytes, *(seconds for seconds, _ in runs), f"{runs[-1][1]:.0f} MB")


def recorded(name, sample):
    path = SAMPLES / name / sample
    return zipfile.Path(path, "detail.xml").read_bytes() if path.suffix == ".zip" else path.read_bytes()


def last_saved(recording, name):
    with tarfile.open(SHARED / "recordings" / f"{recording}.tar.xz") as archive:
        return archive.extractfile(max(each for each in archive.getnames() if each.endswith(name))).read()
