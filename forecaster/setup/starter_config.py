"""The commented config that a new election starts from, and the list of its races."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from forecaster.election.errors import ForecasterError
from forecaster.election.race import Race
from forecaster.feeds.fetching.protocols import read_once
from forecaster.feeds.formats import FORMATS, told_without_keys
from forecaster.feeds.reading import Reading, feed_label
from forecaster.feeds.secrets import keys_in, secret_headers, without_keys
from forecaster.inputs.config import read_config
from forecaster.inputs.night import find_table
from forecaster.inputs.settings.feeds import MAPPED_FORMATS, FeedSection, local_path
from forecaster.inputs.writing import write_rows
from forecaster.matching.ids import NO_PRECINCT
from forecaster.setup.named_feeds import first_file
from forecaster.setup.starter_mapping import mapping_lines, outline_of, shown
from forecaster.setup.wording import ambiguities, damage, some
from forecaster.text import count_of, format_time

_CONFIG = """\
# Paths are relative to this file. Start the daemon with: forecaster run election.toml --port 8000

[election]
name = {name}  # the title of every page
data = "data"          # holds races.csv, units.csv, baseline.csv and polls.csv; edits are picked up as it runs
database = "night.db"  # everything that the feeds said; name a new one after a run on test votes
site = "site"          # the pages: give this folder, and nothing else, to your web server

[site]
# Choose before the night. "public": readers see the model's projections, and its odds before the polls close.
# "desk": those stay on the desk page, and the site announces only your editors' calls and a wire's.
projections = "public"

# One section like this for each feed. Where two give one race, the later is its backup.
[[feeds]]
{feed}

# What is true of every race. With `match = ["Senate*"]`, a section like this speaks of only some.
[[races]]
{polls_close}  # with none, nobody is projected; votes seen long before it are taken for a test
{rule}  # or majority, top_two, ...; with none, pages say "finishes first" and never "wins"
{slices}
# Polls that are kept elsewhere, beside any in the data folder.
# [polls]
# url = "https://polls.example.org/polls.csv"
# every = 300
# race = "senate"  # for a file that names no races

# Candidates as the polls spell them, and as the feed does.
# [aliases]
# "A. Amber" = "Candidate Amber"

# Candidates as the feed spells them, and as your pages should.
# [names]
# "AMBER, ANN MARIE" = "Ann Amber"
"""
_OWN_FEED = """\
name = "counts"        # shown on the pages
format = "counts-csv"  # columns: race, candidate, votes, and any of unit, mode, party, expected_votes
url = "counts.csv"     # a path, or an address such as "https://results.example.org/counts.csv"
every = 10             # seconds between fetches"""
_COUNTS = "race,unit,mode,candidate,party,votes,expected_votes\n"
_SLICES = """
# The feed may hold only one county's part of these races, so they show as "in this county" and nobody is projected.
# Take the # off the section, and off each race in it that lies wholly in the county.
# [[races]]
# whole = true
# match = [
{}# ]
"""
_NO_CLOSING = "Set polls_close in election.toml: in a race with no closing time, nobody is projected."
_LISTED = 4
_EXAMPLES = {"polls_close": "2026-11-03 19:00 America/New_York", "rule": "plurality"}


def write_starter(folder: Path, feed: FeedSection | None, name: str, settings: Mapping[str, str]) -> Iterator[str]:
    """Writes a config that runs as it is, with no feed on an empty counts file. Yields what to tell the user."""
    config = folder / "election.toml"
    if config.exists():
        raise ForecasterError(f"{config} already exists, and is left as it is.")
    outline = None
    if feed and feed.format in MAPPED_FORMATS:
        with told_without_keys(feed.name, feed.addresses, [data := first_file(feed)]):
            outline = outline_of(feed.format, without_keys(data, feed.addresses), feed_label(feed.name))
    reading = read_once(feed) if feed and not outline else None
    races = _races(reading) if reading else []
    slices = [race for race in races if race.slice_of]
    lines = [*_feed_lines(feed, reading, folder.resolve())] if feed else [_OWN_FEED]
    filled = partial(
        _CONFIG.format,
        name=_toml(name or "Election night"),
        slices=_SLICES.format("".join(f"#     {_toml(race.id)},\n" for race in slices)) if slices else "",
        **{key: f"{'# ' * (not settings[key])}{key} = {_toml(settings[key] or _EXAMPLES[key])}" for key in _EXAMPLES},
    )
    text = filled(feed="\n".join([*lines, *(mapping_lines(outline) if outline else ())]))
    _try_out(filled(feed=_OWN_FEED) if outline else text)
    (folder / "data").mkdir(parents=True, exist_ok=True)
    may_hold_key = feed and any(urlsplit(url).query or "@" in url or keys_in([url]) for url in feed.addresses)
    config.touch(0o600 if may_hold_key or (feed and secret_headers(feed)) else 0o666)
    config.write_text(text, encoding="utf-8")
    if outline:
        yield "No format knows this file, so it needs a mapping. It holds:"
        yield from shown(outline)
        yield f"Wrote {config} with a guess at the mapping. Finish it, and check each line against its example."
        yield from [] if settings["polls_close"] else [_NO_CLOSING]
        yield f"Next: forecaster read {config} --totals, and compare that with the publisher's own page."
    elif feed and reading:
        yield f"Wrote {config}, for the format {feed.format}."
        yield from _write_races(folder / "data", races)
        yield from _findings(reading, slices)
        if not settings["polls_close"] and not (races and all(race.polls_close for race in races)):
            yield _NO_CLOSING
        yield f"Next: forecaster baseline {config} --from LAST_ELECTION, then forecaster check {config}"
    else:
        if not (folder / "counts.csv").exists():
            (folder / "counts.csv").write_text(_COUNTS, encoding="utf-8")
        yield f"Wrote {config}. Name your feed in it, then start it with `forecaster run`."
        if not settings["polls_close"]:
            yield _NO_CLOSING


def _races(reading: Reading) -> list[Race]:
    listed = {race.id for race in reading.races}
    return [*reading.races, *(Race(race, race) for race in sorted(set(reading.counts.race.tolist()) - listed))]


def _toml(value: object) -> str:
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_toml(key)} = {_toml(item)}" for key, item in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")


def _feed_lines(feed: FeedSection, reading: Reading | None, folder: Path) -> Iterator[str]:
    def beside(address: str) -> str:
        path = local_path(address)
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix() if path else address

    yield f"name = {_toml(feed.name)}  # shown on the pages"
    yield f"format = {_toml(feed.format)}"
    yield f"url = {_toml(beside(feed.url))}"
    if feed.companions:
        yield f"companions = {_toml(list(map(beside, feed.companions)))}"
    if feed.key_env:
        yield f"key_env = {_toml(feed.key_env)}  # the environment variable that holds the key"
    if feed.headers:
        yield f"headers = {_toml(feed.headers)}"
    every = 5 if feed.path and "every" not in feed.model_fields_set else feed.every
    yield f"every = {every:g}  # seconds between fetches"
    yield '# races = ["Senate*", "Governor"]  # keep only these'
    if not reading:
        yield '# county = "Elm County"  # set this if the file is one county\'s, as its races may be only slices'
    columns = feed.columns.model_dump(exclude_unset=True)
    lines = [f"{key} = {_toml(value)}" for key, value in columns.items()]
    units = set(reading.counts.unit.tolist()) if reading else ()
    if "level" not in columns and any(unit.endswith(f" {NO_PRECINCT}") for unit in units):
        lines.append('level = "county"  # some votes are in no precinct, so compare counties; "unit" keeps precincts')
    yield from ["", "[feeds.columns]", *lines] if lines else ()


def _try_out(text: str) -> None:
    with TemporaryDirectory() as scratch:
        path = Path(scratch, "election.toml")
        path.write_text(text, encoding="utf-8")
        try:
            read_config(path, FORMATS)
        except ForecasterError as error:
            cause = re.sub(r"'(\w+)' in \[\[races]] number 1", lambda key: f"--{key[1].replace('_', '-')}", str(error))
            raise ForecasterError(cause.replace(str(path), "Nothing was written")) from None


def _write_races(data: Path, races: Sequence[Race]) -> Iterator[str]:
    if existing := find_table(data, "races"):
        yield f"Left {existing} as it is."
        return
    rows = [
        (
            race.id,
            race.name,
            race.polls_close and format_time(race.polls_close),
            race.rule,
            race.threshold,
            race.seats if race.seats > 1 else "",
        )
        for race in races
    ]
    with (data / "races.csv").open("w", encoding="utf-8", newline="") as file:
        write_rows(("race", "name", "polls_close", "rule", "threshold", "seats"), rows, file)
    named = some([race.name for race in races], 3) or "add them, or let the feed list them later"
    yield f"Wrote {data / 'races.csv'} with {count_of(len(races), 'race')}: {named}."


def _findings(reading: Reading, slices: Sequence[Race]) -> Iterator[str]:
    if reading.counts.test.any():
        yield "The feed marks its votes as a test."
    yield from damage(reading)
    yield from ambiguities(reading.races, _LISTED)
    if slices:
        yield f"{count_of(len(slices), 'race')} may be one county's slice of a larger race, so with no projection."
        yield "Mark those that are whole in election.toml, which lists them all:"
        yield from (f"  {race.name} (in {race.slice_of})" for race in slices[:_LISTED])
        yield from [f"  and {len(slices) - _LISTED:,} more"] if slices[_LISTED:] else []
