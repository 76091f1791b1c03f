"""A recording: a publisher's saved files in a folder for each time, and the feed that each is for."""

import logging
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from forecaster.election.errors import ForecasterError
from forecaster.feeds.formats import REQUIRED_FILES
from forecaster.inputs.config import Config
from forecaster.inputs.settings.feeds import FeedSection, SourceSection, local_path
from forecaster.text import first_few, printable

_EXAMPLE = "20301106T011236Z"
_CLUTTER = re.compile(r"(^|/)(\.|__MACOSX|Thumbs\.db$)")
_CLARITY_SETTINGS = "json/en/electionsettings.json"
_ONE_FILE = re.compile(r"(?i)\.(zip|xml|json)($|\?)")  # and not a whole Clarity site

log = logging.getLogger(__name__)


class _ReplyPart(NamedTuple):
    """One of the files that make up a feed's reply."""

    feed: str
    address: str
    is_main: bool = False
    is_optional: bool = False


@dataclass(frozen=True, slots=True)
class Version:
    time: datetime
    folder: Path
    replies: Mapping[str, tuple[Path, ...]]  # of each feed with a file saved then: the newest copy of its every part


def read_recording(folder: Path, config: Config) -> list[Version]:
    """A recording's versions, in time order. What is left out is logged."""
    saved = {time: (own, _file_names(own)) for time, own in _timed_folders(folder)}
    names = sorted({name for _, own in saved.values() for name in own})
    parts = {feed: _parts(feed, source) for feed, source in config.sources.items()}
    names_of = _matched([part for own in parts.values() for part in own], names)
    newest = _unsaved_companions(parts, names_of)
    versions = []
    for time, (own, present) in saved.items():
        new = {part: own / name for part, known in names_of.items() for name in reversed(known) if name in present}
        newest |= new
        replies = {
            feed: tuple(newest[part] for part in needed if part in newest)
            for feed, needed in parts.items()
            if new.keys() & needed and all(part in newest or part.is_optional for part in needed)
        }
        versions += [Version(time, own, replies)] if replies else []
    rule = "a file belongs to the feed whose address ends in its name, or whose name is its stem"
    if not versions:
        raise ForecasterError(f"{folder}: no feed has a file here, among {_some(names) or 'none'}; {rule}.")
    if spare := sorted(set(names).difference(*names_of.values())):
        log.warning("%s: left out %s; %s.", folder, _some(spare), rule)
    if silent := [feed for feed in parts if not any(feed in version.replies for version in versions)]:
        log.warning("%s: no file is saved for feed %s, which stays silent.", folder, _some(silent))
    return versions


def saved_copies(folder: Path) -> dict[str, list[Path]]:
    """The saved copies of each file, in time order."""
    copies: dict[str, list[Path]] = {}
    for _, own in _timed_folders(folder):
        for name in sorted(_file_names(own)):
            copies.setdefault(name, []).append(own / name)
    return copies


def is_recording(folder: Path) -> bool:
    return folder.is_dir() and any(map(_time_of, _subfolders(_inner(folder))))


def _some(names: list[str]) -> str:
    return printable(first_few(names, 5, repr))


def _subfolders(folder: Path) -> list[Path]:
    return sorted(path for path in folder.iterdir() if path.is_dir() and not _CLUTTER.match(path.name))


def _inner(folder: Path) -> Path:
    """The folder that holds the versions, as an archive unpacks to a folder of its own."""
    inside = _subfolders(folder)
    return inside[0] if len(inside) == 1 and any(map(_time_of, _subfolders(inside[0]))) else folder


def _time_of(folder: Path) -> datetime | None:
    try:
        time = datetime.fromisoformat(folder.name)
        return time.astimezone(UTC) if time.tzinfo else None
    except (ValueError, OverflowError):
        return None


def _timed_folders(folder: Path) -> list[tuple[datetime, Path]]:
    shape = f"a recording holds a folder for each time, named in UTC like {_EXAMPLE}"
    if not folder.is_dir():
        cause = "is a file, so unpack it first" if folder.exists() else "does not exist"
        raise ForecasterError(f"{folder} {cause}; {shape}.")
    timed: dict[datetime, Path] = {}
    misnamed = []
    for inside in _subfolders(_inner(folder)):
        if not (time := _time_of(inside)):
            misnamed.append(inside.name)
        elif timed.setdefault(time, inside) != inside:
            raise ForecasterError(f"{timed[time]} and {inside} are named for the same time; keep one.")
    if not timed:
        raise ForecasterError(f"{folder} holds {_some(misnamed) or 'no folders'}, but {shape}.")
    if misnamed:
        log.warning("%s: left out %s; %s.", folder, _some(misnamed), shape)
    return sorted(timed.items())


def _file_names(folder: Path) -> set[str]:
    names = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    return {name for name in names if not _CLUTTER.search(name)}


def _parts(feed: str, source: SourceSection) -> list[_ReplyPart]:
    """The files of a feed's reply, in the order in which its reader takes them."""
    own = [_ReplyPart(feed, source.url, is_main=True)]
    if isinstance(source, FeedSection) and source.format == "clarity" and not _ONE_FILE.search(source.url):
        first, *rest = (f"{source.url.rstrip('/')}/{name}" for name in source.version_files)
        own = [_ReplyPart(feed, first, is_main=True), *(_ReplyPart(feed, address) for address in rest)]
        if _CLARITY_SETTINGS not in source.version_files:
            own.append(_ReplyPart(feed, f"{source.url.rstrip('/')}/{_CLARITY_SETTINGS}", is_optional=True))
    own += [_ReplyPart(feed, address) for address in source.companions]
    required = REQUIRED_FILES.get(source.format, len(own)) if isinstance(source, FeedSection) else len(own)
    return [*own[:required], *(part._replace(is_optional=True) for part in own[required:])]


def _matched(parts: list[_ReplyPart], names: list[str]) -> dict[_ReplyPart, list[str]]:
    """Each part's files, the likeliest first."""
    by_address = {name: [part for part in parts if _ends_in(part.address, name)] for name in names}
    names_of: dict[_ReplyPart, list[str]] = {part: [] for part in parts}
    for name, owners in by_address.items():
        for part in parts:
            if part.is_main and part.feed.casefold() in _stems(name) and (part in owners or not owners):
                names_of[part].append(name)
    named = {part: own.copy() for part, own in names_of.items()}
    for name, owners in by_address.items():
        if len({part.address for part in owners}) > 1:
            owners = [part for part in owners if name in named[part]] or [part for part in owners if not named[part]]
        if len({part.address for part in owners}) > 1:
            feeds = _some(sorted({part.feed for part in owners}))
            raise ForecasterError(f"The saved file {name!r} fits the addresses of {feeds}; name it after its feed.")
        for part in owners:
            names_of[part].insert(0, name)
    spare = set(names).difference(*names_of.values())
    for part, own in names_of.items():  # a file that was unpacked, or packed, as it was saved
        stems = _stems(next(_endings(part.address)))
        own += [name for name in sorted(spare) if stems & _stems(name)] if not own else []
    return names_of


def _endings(address: str) -> Iterator[str]:
    """The texts that a file's name may end: the address with no query, and with one, which may name the file."""
    if path := local_path(address):
        yield path.as_posix()
    else:
        yield from (unquote(urlsplit(address).path).rstrip("/"), unquote(address))


def _ends_in(address: str, name: str) -> bool:
    endings = (f"/{name}".casefold(), f"={name}".casefold())
    return any(text.casefold().endswith(endings) for text in _endings(address))


def _stems(name: str) -> set[str]:
    stem = PurePosixPath(name.casefold()).stem
    return {stem, PurePosixPath(stem).stem if name.casefold().endswith((".gz", ".zip")) else stem}


def _unsaved_companions(
    parts: Mapping[str, list[_ReplyPart]], names_of: Mapping[_ReplyPart, list[str]]
) -> dict[_ReplyPart, Path]:
    """The companions that the recording lacks but this machine has, such as a list of names."""
    found = {}
    for feed, (main, *rest) in parts.items():
        for number, part in enumerate(rest, 2):
            if names_of[main] and not names_of[part] and not part.address.endswith(_CLARITY_SETTINGS):
                if (path := local_path(part.address)) and path.is_file():
                    found[part] = path
                elif not part.is_optional:
                    raise ForecasterError(
                        f"Feed {feed!r} is read from {len(rest) + 1} files, and the recording lacks number {number}."
                    )
    return found
