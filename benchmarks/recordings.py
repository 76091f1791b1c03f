"""Whole real ballots, from the publishers' own files, through `init`, `baseline` and `backtest --recording`.

Each version's votes are set against a sum of the file that uses none of the product's readers, and those at which the
table differs are listed on standard error. A count is held where the table's votes for a name are not the file's. A
rise was true if the file never again gave fewer, and a fall if the next version did not undo it. The last version
stands in for the result. Errors are of the winner's lead, in points, in races between the two main parties: at the
first version past each of the scorer's checkpoints, and at the last version before a race has votes.

    python benchmarks/recordings.py [RECORDING...]
"""

import csv
import json
import subprocess
import sys
import tarfile
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import cache
from math import log
from pathlib import Path
from statistics import mean, median, pstdev
from tempfile import TemporaryDirectory
from zoneinfo import ZoneInfo

from recorded import SHARED, scorer

from forecaster.election.report import race_totals
from forecaster.feeds.formats import FORMATS
from forecaster.matching.names import party_key
from forecaster.setup.baseline.contests import lead_of
from forecaster.setup.baseline.earlier import read_earlier
from forecaster.setup.named_feeds import named_feed

SIDES = ("dem", "rep")
LOOK_AGAIN = timedelta(minutes=35)


@dataclass(frozen=True)
class Ballot:
    format: str
    close: str
    earlier: tuple[str, str] | None = None  # a file or a recording, and its format

    @property
    def closed(self):
        time, _, zone = self.close.rpartition(" ")
        return datetime.fromisoformat(time).replace(tzinfo=ZoneInfo(zone))


BALLOTS = {
    "us-2020-mn": Ballot(
        "minnesota", "2020-11-03 20:00 America/Chicago", ("20181106__mn__general__county.csv", "openelections")
    ),
    "us-2022-mn": Ballot("minnesota", "2022-11-08 20:00 America/Chicago", ("us-2020-mn", "minnesota")),
    "us-2024-nc-primary": Ballot("north-carolina", "2024-03-05 19:30 America/New_York"),
    "us-2022-la-county": Ballot("los-angeles", "2022-11-08 20:00 America/Los_Angeles"),
    "us-2024-ca-primary": Ballot("california", "2024-03-05 20:00 America/Los_Angeles"),
    "no-2025-parliament": Ballot("norway", "2025-09-08 21:00 Europe/Oslo"),
}


def unpacked(name, scratch):
    if (SHARED / "recordings" / name).exists():
        return SHARED / "recordings" / name
    if not (scratch / name).exists():
        with tarfile.open(next((SHARED / "recordings").glob(f"{name}.t*"))) as archive:
            archive.extractall(scratch, filter="data")
    return scratch / name


def forecaster(*words):
    """Gives its standard error."""
    done = subprocess.run([sys.executable, "-m", "forecaster", *map(str, words)], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return done.stderr


def set_up(folder, recording, ballot):
    first, *others = sorted(min(recording.iterdir()).iterdir())
    forecaster("init", folder, "--from", first, "--polls-close", ballot.close)
    with (folder / "election.toml").open("a") as config:
        config.writelines(f'[[feeds]]\nname = "{f.stem}"\nformat = "{ballot.format}"\nurl = "{f}"\n' for f in others)
    return folder / "election.toml"


def asked_times(recording):
    """Each version's, and one more in each long gap after it, which shows whether the clock ends a hold."""
    times = sorted(datetime.fromisoformat(folder.name) for folder in recording.iterdir())
    gaps = zip(times, [*times[1:], None], strict=True)
    return sorted([*times, *(time + LOOK_AGAIN for time, end in gaps if not end or end > time + LOOK_AGAIN)])


def backtest(config, recording):
    """The rows by time and race, and how many versions were refused."""
    at, out = config.with_name("times.txt"), config.with_name("table.csv")
    at.write_text("".join(f"{time:%Y-%m-%dT%H:%M:%SZ}\n" for time in asked_times(recording)))
    said = forecaster("backtest", config, "--recording", recording, "--at", at, "--out", out)
    table = defaultdict(lambda: defaultdict(list))
    with out.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            if is_named(row["candidate"]) or row["votes"] != "0":
                kept = {key: row[key] for key in ("candidate", "party", "lead", "projected")}
                table[row["time"]][row["race"]].append(kept | {"votes": int(row["votes"])})
    refused = sum(line.startswith(f"{recording}/") for line in said.splitlines())
    return {datetime.fromisoformat(time): races for time, races in table.items()}, refused


@cache
def spelt(name):
    return "".join(filter(str.isalnum, name.lower()))


def is_named(name):
    return not spelt(name).startswith(("writein", "overvotes", "undervotes"))


def json_lines(reply):
    """Each name and its votes. California's counties are left out, as its files also have their totals."""
    if isinstance(reply, list):
        places = (place for place in reply if "wide Results" in place["raceTitle"])
        return [(one["Name"], one["Votes"].replace(",", "")) for place in places for one in place["candidates"]]
    if "partier" in reply:
        lists = (one for one in reply["partier"] if one["id"]["partikode"] not in ("BLANKE", "Andre", "Andre2"))
        return [(one["id"]["navn"], one["stemmer"]["resultat"]["antall"]["total"]) for one in lists]
    if "Election" in reply:
        contests = (contest for group in reply["Election"]["ContestGroups"] for contest in group["Contests"])
        return [(one["Name"], one["Votes"]) for contest in contests for one in contest["Candidates"]]
    return [(answer, one[f"{answer}Votes"]) for one in reply["ballot-measures"] for answer in ("yes", "no")]


def by_name(lines):
    votes = Counter()
    for name, count in lines:
        votes[spelt(name)] += int(count) if is_named(name) else 0
    return votes


def misread(recording, ballot):
    """How many of the saved files its reader gives other totals for than their own sum, and how many there are."""
    paths, wrong = sorted(recording.glob("*/*")), 0
    for path in paths:
        counts = FORMATS[ballot.format]([path.read_bytes()], path.name, {"as_listed": True}).counts
        wrong += by_name(line for own in race_totals(counts).values() for line in own.items()) != file_sum(path)
    return f"{wrong:,} of {len(paths):,}"


def file_sum(path):
    """Votes by name. Minnesota's files have semicolons and no header, and North Carolina's tabs."""
    if path.suffix == ".json":
        return by_name(json_lines(json.loads(path.read_bytes())))
    lines = path.read_bytes().decode("cp1252").splitlines()
    mark, name, count, skip = ("\t", 6, 13, 1) if "\t" in lines[0] else (";", 7, -3, 0)
    return by_name((cells[name], cells[count]) for cells in (line.split(mark) for line in lines[skip:] if line.strip()))


def sums(recording):
    newest = {}
    for folder in sorted(recording.iterdir()):
        newest |= {path.name: file_sum(path) for path in folder.iterdir()}
        yield datetime.fromisoformat(folder.name), sum(newest.values(), Counter())


def against_files(table, recording, ballot):
    """The largest gap in the sum, as a share of it, and the minutes for which each true count was held."""
    versions = [(time, votes) for time, votes in sums(recording) if time >= ballot.closed]
    worst, since, minutes = 0, {}, []
    for time in (time for time in asked_times(recording) if time >= versions[0][0]):
        theirs = [votes for saved, votes in versions if saved <= time][-1]
        ours = Counter()
        for row in (row for rows in table.get(time, {}).values() for row in rows if is_named(row["candidate"])):
            ours[spelt(row["candidate"])] += row["votes"]
        worst = max(worst, abs(ours.total() - theirs.total()) / max(theirs.total(), 1))
        if ours != theirs and time == max(saved for saved, _ in versions if saved <= time):
            is_old = any(theirs.total() < votes.total() for saved, votes in versions if saved < time)
            gap = f"{ours.total() - theirs.total():+,} votes{', an old copy or a fall' * is_old}"
            print(f"{recording.name} at {time:%d %H:%M:%S}: the table differs from the files by {gap}", file=sys.stderr)
        later = [votes for saved, votes in versions if saved > time]
        rises, falls = (theirs - ours).keys() & ours.keys(), (ours - theirs).keys() & theirs.keys()
        held = {name for name in rises if all(votes[name] >= theirs[name] for votes in later)}
        held |= {name for name in falls if not later or later[0][name] < ours[name]}
        minutes += [(time - since.pop(name)).total_seconds() / 60 for name in since.keys() - held]
        since = dict.fromkeys(held, time) | since
    return worst, minutes, len(since)


def projections(table):
    """How many races ever had a projection, and those in which it was of a loser."""
    final, ever, wrong = table[max(table)], set(), set()
    for races in table.values():
        for race, rows in races.items():
            for row in (row for row in rows if row["projected"] == "1"):
                votes = {own["candidate"]: own["votes"] for own in final.get(race, ()) if is_named(own["candidate"])}
                ever.add(race)
                if votes.get(row["candidate"], -1) < max(votes.values(), default=0):
                    wrong.add(race)
    return len(ever), sorted(wrong)


def lead_in(rows, winner, rival):
    votes = {row["candidate"]: row["votes"] for row in rows}
    return 100 * (votes.get(winner, 0) - votes.get(rival, 0)) / sum(votes.values())


def partisan_cases(table, ballot):
    """Each a time, a race, its winner, the final lead and the raw count's, which is None before any votes."""
    times, bounds = [time for time in sorted(table) if time >= ballot.closed], (*scorer.CHECKPOINTS, scorer.LAST_USEFUL)
    for race, final in table[times[-1]].items():
        top = sorted(final, key=lambda row: -row["votes"])[:2]
        if {party_key(row["party"]) for row in top} != set(SIDES):
            continue
        names, total, reached = [row["candidate"] for row in top], sum(row["votes"] for row in final), set()
        counted = {time: sum(row["votes"] for row in table[time][race]) for time in times if race in table[time]}
        if empty := [time for time, votes in counted.items() if not votes]:
            yield empty[-1], race, names[0], lead_in(final, *names), None
        for time, votes in counted.items():
            if 0 < (stage := sum(100 * votes / total >= bound for bound in bounds)) < len(bounds) and all(
                stage > earlier for earlier in reached
            ):
                reached.add(stage)
                yield time, race, names[0], lead_in(final, *names), lead_in(table[time][race], *names)


def error(table, cases):
    return mean(
        abs(next(float(row["lead"]) for row in table[time][race] if row["candidate"] == winner) - truth)
        for time, race, winner, truth, _ in cases
    )


def guesses(baseline, final):
    """By kind of unit: its size's and its lean's misses, each with the standard deviation that was written for it."""
    units, written = defaultdict(Counter), {}
    with baseline.open(encoding="utf-8", newline="") as file:
        for row in csv.DictReader(file):
            units[row["race"], row["unit"]][party_key(row["party"])] += int(row["votes"])
            written[row["race"], row["unit"]] = float(row.get("size_sd") or 0), float(row.get("lean_sd") or 0)
    kinds = defaultdict(lambda: ([], []))
    for (race, unit), votes in units.items():
        if race in final and final[race].sizes.get(unit) and votes.total():
            size_sd, lean_sd = written[race, unit]
            kind = "divided" if lean_sd else "borrowed" if size_sd else "own"
            sizes, leans = kinds[kind, "partisan" if len(final[race].sides) == 2 else "other"]
            sizes.append((log(final[race].sizes[unit] / votes.total()), size_sd))
            now, then = lead_of(final[race].by_party(unit), SIDES), lead_of(votes, SIDES)
            leans += [(now - then, lean_sd)] if now is not None and then is not None else []
    return sorted(kinds.items())


def spreads(misses):
    if not misses:
        return "– | – | –"
    found, written = zip(*misses, strict=True)
    return f"{median(found):+.2f} | {pstdev(found):.2f} | {mean(sd**2 for sd in written) ** 0.5:.2f}"


def measure(name, scratch):
    """Yields each table's number with a row of it."""
    ballot, recording = BALLOTS[name], unpacked(name, scratch)
    config = set_up(scratch / f"election-{name}", recording, ballot)
    runs = {"none": backtest(config, recording)}
    if ballot.earlier:
        forecaster("baseline", config, "--from", unpacked(ballot.earlier[0], scratch), "--format", ballot.earlier[1])
        runs["found"] = backtest(config, recording)
        last = max(recording.glob(f"*/{min(min(recording.iterdir()).iterdir()).name}"))
        final = {past.race.id: past for past in read_earlier(named_feed("last", ballot.format, [str(last)], ""))[0]}
        for kind, (sizes, leans) in guesses(config.with_name("data") / "baseline.csv", final):
            yield 2, f"{', '.join(kind)} | {len(sizes):,} | {spreads(sizes)} | {spreads(leans)}"
    versions = len(list(recording.iterdir()))
    yield 3, misread(recording, ballot)
    cases = list(partisan_cases(runs["none"][0], ballot))
    before, during = [case for case in cases if case[4] is None], [case for case in cases if case[4] is not None]
    for baseline, (table, refused) in runs.items():
        (worst, minutes, still), (ever, wrong) = against_files(table, recording, ballot), projections(table)
        waits = f"{median(minutes):,.0f} | {max(minutes):,.0f}" if minutes else "– | –"
        held = f"{len(minutes) + still:,} | {waits} | {still:,}"
        yield (0, f"{baseline} | {versions} | {refused} | {worst:.3%} | {held} | {ever:,} | {len(wrong)}")
        for race in wrong:
            print(f"{name}, baseline {baseline}: a loser was projected in {race}", file=sys.stderr)
        if during:
            first = f"{error(table, before):.2f}" if before else "–"
            raw = mean(abs(case[4] - case[3]) for case in during)
            yield (
                1,
                f"{baseline} | {len(during):,} | {raw:.2f} | {error(table, during):.2f} | {first}",
            )


HEADERS = (
    "baseline | versions | refused | worst gap | true counts held | minutes: median | longest | held at the end "
    "| races projected | losers",
    "baseline | cases | raw count's error | error | error before any votes",
    "units | number | log size: median miss | sd | as written | lean: median miss | sd | as written",
    "files that are read otherwise than their own sum",
)


def main():
    with TemporaryDirectory() as scratch:
        rows = [(name, *row) for name in sys.argv[1:] or BALLOTS for row in measure(name, Path(scratch))]
    for number, header in enumerate(HEADERS):
        print(f"| recording | {header} |\n| --- | --- |{' ---: |' * header.count('|')}")
        print("".join(f"| {name} | {row} |\n" for name, table, row in rows if table == number))


if __name__ == "__main__":
    main()
