"""The check: what would go wrong tonight, and what the forecast would lack."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime
from math import ceil
from pathlib import Path
from tempfile import TemporaryFile

from forecaster.election.election import Election
from forecaster.election.errors import ForecasterError
from forecaster.election.group import matches
from forecaster.feeds.formats import FORMATS
from forecaster.feeds.reply import feed_label, sentence
from forecaster.inputs.config import POLLS_NAME, read_config
from forecaster.inputs.settings.site import read_look
from forecaster.service.intake.inputs import parse_inputs, read_local_files
from forecaster.service.setup.preview import preview_of
from forecaster.service.setup.race_checks import Gap, RaceCheck, check_races
from forecaster.service.setup.survey import Visit, readings_of, visit_feeds, with_fetched_polls
from forecaster.service.setup.wording import clipped, from_here, some
from forecaster.wording import count_of, printable

_MOST_NOTES = 25
_NO_TABLE = re.compile(r"^[.~]|\.(bak|md|toml|geojson)$")


class Checkup:
    def __init__(self, path: Path, races: Sequence[str]) -> None:
        self._config, self._patterns = read_config(path, FORMATS), races
        self._faults: list[str] = []  # each would stop the daemon or leave it without a source
        self.has_gaps = self._is_test = False

    def lines(self) -> Iterator[str]:
        """What needs attention comes last, where it stays on the screen. A fault is raised after the report."""
        visits, (election, on_files) = visit_feeds(self._config), self._election()
        if election:  # without the files, every race would seem to lack everything
            yield from self._races(visits, election)
        yield from _section("Feeds and files", [*map(self._feed, visits), *on_files, *self._folders()])
        if faults := self._faults:
            raise ForecasterError(printable(f"Not ready, with {count_of(len(faults), 'fault')}. {faults[0]}"))
        ready = "Ready for a rehearsal on test data" if self._is_test else "Ready to run"
        yield f"{ready}, with the gaps above." if self.has_gaps else f"{ready}."

    def _races(self, visits: list[Visit], election: Election) -> Iterator[str]:
        checks, notes = check_races(preview_of(self._config, readings_of(visits), election), datetime.now(UTC))
        if not checks and not any(visit.problem for visit in visits):
            notes = ("No feed, poll or file lists a race yet, so there is nothing to forecast.", *notes)
            self.has_gaps = True
        shown = [one for one in checks if not self._patterns or matches(self._patterns, (one.race.id, one.race.name))]
        if self._patterns and not shown:
            raise ForecasterError(
                f"No race is {some(self._patterns)}; there are {some([c.race.name for c in checks])}."
            )
        self.has_gaps |= any(gap is not Gap.NO_POLLS for check in shown for gap in check.gaps)
        self._is_test = any(Gap.TEST in check.gaps for check in checks)
        yield from _section("Races", _table(shown))
        yield from _section("Notes", _notes(shown, notes))
        yield from _section("What the forecast will lack", _gaps(shown))

    def _fault(self, text: str) -> str:
        self._faults.append(text)
        return f"FAULT  {text}"

    def _feed(self, visit: Visit) -> str:
        if not visit.reading:
            return self._fault(visit.problem)
        counts, size = visit.reading.counts, ceil(sum(map(len, visit.reply.parts)) / 1000)
        races = len({*counts.race.tolist(), *(race.id for race in visit.reading.races)})
        kind = "TEST data" if counts.test.any() else "live (not marked as a test)"
        state = f"{count_of(races, 'race')}, {kind}, {'with votes' if counts.votes.any() else 'no votes yet'}"
        fetch = f"reachable ({size:,} kB in {visit.seconds:.1f} s), parsed as {visit.feed.format}"
        warning = sentence(visit.feed.name, visit.reply.warning)
        return f"ok     {feed_label(visit.feed.name)}: {fetch}; {state}. {warning}".rstrip()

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
        config, election = self._config, self._config.election
        for what, folder in (
            ("site", election.site),
            ("desk page", election.desk),
            ("database", election.database.parent),
        ):
            try:
                TemporaryFile(dir=next(path for path in (folder, *folder.parents) if path.exists())).close()
                yield f"ok     The {what} is writable."
            except OSError as error:
                yield self._fault(f"The {what} cannot be written in {folder}: {error.strerror}.")
        if election.database.exists():
            yield f"note   {from_here(election.database)} exists and will be carried on; after a test, name a new one."
        try:
            read_look(config.site, config.groups, config.maps)
        except ForecasterError as error:
            yield self._fault(str(error))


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
    for check in sorted(checks, key=lambda check: re.sub(r"\d+", lambda number: number[0].zfill(9), check.race.name)):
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


def _notes(checks: Sequence[RaceCheck], general: Sequence[str]) -> list[str]:
    races = defaultdict(list)
    for check in checks:
        for note in check.notes:
            races[note].append(check.race.name)
    notes = [*general, *(f"{some(names, 2)}: {note}" for note, names in races.items())]
    more = [f"And {count_of(len(notes) - _MOST_NOTES, 'more note')}; see one race's with --race."]
    return notes if len(notes) <= _MOST_NOTES or len(checks) == 1 else notes[:_MOST_NOTES] + more


def _gaps(checks: Sequence[RaceCheck]) -> list[str]:
    lines = []
    for gap in Gap:
        if names := [check.race.name for check in checks if gap in check.gaps]:
            which = "" if len(names) == len(checks) else f" ({some(names, 3)})"
            lines += [
                f"{len(names):,} of {count_of(len(checks), 'race')}: {gap.value[0]}{which}",
                f"    {gap.value[1]}",
            ]
    return lines
