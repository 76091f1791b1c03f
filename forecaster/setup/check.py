"""The check: what would go wrong tonight, and what the forecast would lack."""

import re
import sys
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from math import ceil
from pathlib import Path
from tempfile import TemporaryFile

from forecaster.election.election import Election
from forecaster.election.errors import ForecasterError
from forecaster.election.site_options import PLAIN, SiteOptions, matches
from forecaster.feeds.formats import FORMATS
from forecaster.feeds.reading import feed_label
from forecaster.ingest.input_versions import parse_inputs, read_local_files
from forecaster.inputs.config import POLLS_NAME, read_config
from forecaster.inputs.settings.site import read_site_options
from forecaster.setup.look_checks import template_faults, unmatched_looks
from forecaster.setup.preview import FeedTrial, preview_of, readings_of, try_feeds, with_fetched_polls
from forecaster.setup.race_checks import LACKS, Gap, RaceCheck, check_races
from forecaster.setup.wording import ambiguities, clipped, damage, from_here, grouped, some
from forecaster.site.pages import Pages
from forecaster.text import count_of, in_name_order, printable

_WRONG = "What would go wrong"
_MOST_NOTES = 4
_MOST_ROWS = 12  # of races, unless some were asked for
_NO_TABLE = re.compile(r"^[.~]|\.(bak|md|toml|geojson|topojson)$")


class Check:
    def __init__(self, path: Path, races: Sequence[str], sends_test: bool = False) -> None:
        self._sends_test = sends_test
        self._config, self._patterns = read_config(path, FORMATS), races
        self._faults: list[str] = []  # each would stop the daemon or leave it without a source
        self.has_gaps = self._is_test = False

    def lines(self) -> Iterator[str]:
        """The report, with what would go wrong first. A fault is raised after it."""
        trials, (election, on_files) = try_feeds(self._config), self._election()
        sources = [*map(self._feed, trials), *on_files, *self._folders(), *self._destinations()]
        options = self._options()
        wrong = [f"FAULT  {fault}" for fault in self._faults]
        wrong += (line for trial in trials if trial.reading for line in damage(trial.reading))
        self.has_gaps = len(wrong) > len(self._faults)
        if election:  # without the files, every race would seem to lack everything
            yield from self._races(trials, election, options, wrong)
        else:
            yield from _section(_WRONG, wrong)
        yield from _section("Feeds and files", list(filter(None, sources)))
        if faults := self._faults:
            raise ForecasterError(printable(f"Not ready, with {count_of(len(faults), 'fault')}. {faults[0]}"))
        ready = "Ready for a rehearsal on test data" if self._is_test else "Ready to run"
        yield f"{ready}, with the gaps above." if self.has_gaps else f"{ready}."

    def _races(
        self, trials: list[FeedTrial], election: Election, options: SiteOptions, wrong: list[str]
    ) -> Iterator[str]:
        preview = preview_of(self._config, readings_of(trials), election)
        checks, notes = check_races(preview, datetime.now(UTC))
        shown = [one for one in checks if not self._patterns or matches(self._patterns, (one.race.id, one.race.name))]
        if self._patterns and not shown:
            raise ForecasterError(
                f"No race is {some(self._patterns)}; there are {some([c.race.name for c in checks])}."
            )
        names = {check.race.id: check.race.name for check in shown}
        most = sys.maxsize if self._patterns else _MOST_NOTES
        differences = [(names[one.race], one.detail) for one in preview.disagreements if one.race in names]
        found = [*ambiguities([check.race for check in shown], most), *grouped(differences, most)]
        if not any(trial.problem for trial in trials):
            nothing = "No feed, poll or file lists a race yet, so there is nothing to forecast."
            found += unmatched_looks(options, preview, [check.race for check in checks]) if checks else [nothing]
        for fault in template_faults(options, preview) if options.templates else ():
            self._fault(fault)
            wrong.insert(0, f"FAULT  {fault}")
        self.has_gaps |= bool(found) or any(gap is not Gap.NO_POLLS for check in shown for gap in check.gaps)
        self._is_test = any(Gap.TEST in check.gaps for check in checks)
        yield from _section(_WRONG, [*wrong, *found, *_gaps(shown, [gap for gap in Gap if gap not in LACKS])])
        yield from _section("What the forecast will lack", _gaps(shown, LACKS))
        of_races = ((check.race.name, note) for check in shown for note in check.notes)
        yield from _section("Notes", [*grouped((("", note) for note in notes), most), *grouped(of_races, most)])
        yield from _section("Races", _table(shown) if self._patterns or len(shown) <= _MOST_ROWS else _summary(shown))

    def _fault(self, text: str) -> str:
        """Notes a fault. It is told at the top, and so has no line of its own below."""
        self._faults.append(text)
        return ""

    def _feed(self, trial: FeedTrial) -> str:
        if not trial.reading:
            return self._fault(trial.problem)
        counts, size = trial.reading.counts, ceil(sum(map(len, trial.reply.parts)) / 1000)
        races = len({*counts.race.tolist(), *(race.id for race in trial.reading.races)})
        kind = "TEST data" if counts.test.any() else "live (not marked as a test)"
        state = f"{count_of(races, 'race')}, {kind}, {'with votes' if counts.votes.any() else 'no votes yet'}"
        fetch = f"reachable ({size:,} kB in {trial.seconds:.1f} s), parsed as {trial.feed.format}"
        return f"ok     {feed_label(trial.feed.name)}: {fetch}; {state}."

    def _election(self) -> tuple[Election | None, list[str]]:
        config = self._config
        try:
            election = parse_inputs(files := read_local_files(config))
        except ForecasterError as error:
            return None, [self._fault(f"The data folder is not used: {error}")]
        lines = list(_data_folder(config.election.data, files)) if config.election.data else []
        if config.polls:
            try:
                election = with_fetched_polls(config.polls, files)
                lines.append(f"ok     {feed_label(POLLS_NAME)}: reachable, parsed.")
            except ForecasterError as error:
                lines.append(self._fault(str(error)))
        return election, lines

    def _folders(self) -> Iterator[str]:
        election, faults = self._config.election, len(self._faults)
        for what, folder in (
            ("site", election.site),
            ("desk page", election.desk),
            ("database", election.database.parent),
        ):
            try:
                TemporaryFile(dir=next(path for path in (folder, *folder.parents) if path.exists())).close()
            except OSError as error:
                self._fault(f"The {what} cannot be written in {folder}: {error.strerror}.")
        if len(self._faults) == faults:
            yield "ok     The site, the desk page and the database are writable."
        if election.database.exists():
            yield f"note   {from_here(election.database)} exists and will be carried on; after a test, name a new one."

    def _destinations(self) -> Iterator[str]:
        if self._sends_test and not self._config.notify:
            self._fault("There is nowhere to send a test, as the config has no [[notify]].")
        for section in self._config.notify:
            from forecaster.sending.destination import Destination  # Apprise is slow to load
            from forecaster.sending.sender import send_test

            try:
                destination = Destination(section, self._config.election.name)
                if self._sends_test:
                    send_test(destination)
            except ForecasterError as error:
                self._fault(str(error))
            else:
                done = "a test was sent" if self._sends_test else "its address is understood; --send-test tries it"
                yield f"ok     Alerts to {section.name!r}: {done}."
        if not self._config.site.url:
            yield "note   Set `url` in [site], or links in alerts and in the Atom feed may not work."

    def _options(self) -> SiteOptions:
        config = self._config
        try:
            Pages(config.election.name, "", options := read_site_options(config.site, config.groups, config.maps))
        except ForecasterError as error:
            self._fault(str(error))
            return PLAIN
        return options


def _data_folder(folder: Path, read: Collection[str]) -> Iterator[str]:
    names = sorted(path.name for path in folder.iterdir() if path.is_file())
    yield f"ok     Data folder: {', '.join(name for name in names if name in read) or 'no tables'}."
    if unread := [name for name in names if name not in read and not _NO_TABLE.search(name)]:
        yield f"note   Not read: {some(unread)}. A table is found by its name, such as polls.csv or baseline.xlsx."


def _section(title: str, lines: Sequence[str]) -> Iterator[str]:
    if lines:
        yield from (title, *(f"  {line}" for line in lines), "")


def _table(checks: Sequence[RaceCheck]) -> list[str]:
    rows: list[tuple[str, ...]] = [
        ("race", "feed", "votes", "units matched", "parties matched", "polls", "polls close (UTC)")
    ]
    for check in sorted(checks, key=lambda check: in_name_order(check.race.name)):
        name, close = check.race.name, check.race.polls_close
        rows.append(
            (
                clipped(name),
                " > ".join(check.feeds) or "-",
                f"{check.votes:,}{' test' * (Gap.TEST in check.gaps)}",
                *("{:,} of {:,}".format(*pair) if pair[1] else "-" for pair in (check.units, check.parties)),
                str(check.polls),
                f"{close:%Y-%m-%d %H:%M}" if close else "unknown",
            )
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows] if checks else []


def _summary(checks: Sequence[RaceCheck]) -> list[str]:
    matched, units = (sum(check.units[at] for check in checks) for at in (0, 1))
    counted = sum(bool(check.votes) for check in checks)
    return [
        f"{count_of(len(checks), 'race')}, {counted:,} with votes; {matched:,} of {count_of(units, 'unit')} have a "
        "baseline. See some with --race PATTERN."
    ]


def _gaps(checks: Sequence[RaceCheck], gaps: Iterable[Gap]) -> list[str]:
    lines = []
    for gap in gaps:
        if names := [check.race.name for check in checks if gap in check.gaps]:
            which = "" if len(names) == len(checks) else f" ({some(names, 3 if len(checks) <= _MOST_ROWS else 1)})"
            lines += [
                f"{len(names):,} of {count_of(len(checks), 'race')}: {gap.value[0]}{which}",
                f"    {gap.value[1]}",
            ]
    return lines
