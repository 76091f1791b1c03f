"""What `baseline` is given: an earlier election's file or recording, and a table of districts' leans."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from forecaster.election.errors import ForecasterError
from forecaster.election.report import UNREADABLE
from forecaster.feeds.fetching.protocols import read_once
from forecaster.feeds.reading import Reading
from forecaster.inputs import spellings
from forecaster.inputs.files import read_file
from forecaster.inputs.settings.feeds import EVERY_UNIT, Columns, FeedSection
from forecaster.inputs.tables.reader import read_table
from forecaster.matching.names import party_key
from forecaster.recordings.saved_files import is_recording, saved_copies
from forecaster.setup.baseline.contests import Contest, contests_of
from forecaster.setup.baseline.districts import office
from forecaster.setup.baseline.race_baselines import Leans
from forecaster.setup.wording import some
from forecaster.text import count_of

_RESET = 0.5  # a unit that falls to this part of its count had been showing test votes


def read_earlier(source: FeedSection) -> tuple[list[Contest], list[str]]:
    """Reads an earlier election's contests, with sentences on what is left out."""
    columns = Columns.model_validate(EVERY_UNIT | source.columns.model_dump(exclude_unset=True))
    source = source.model_copy(update={"columns": columns})
    if not (source.path and is_recording(source.path)):
        return _final(read_once(source))
    contests: list[Contest] = []
    problems: list[str] = []
    for name, copies in saved_copies(source.path).items():
        feeds = [source.model_copy(update={"url": str(copy)}) for copy in copies]
        try:
            final, damage = _final(read_once(feeds[-1]))
        except ForecasterError as error:
            problems.append(f"Left out {name!r}, whose last version cannot be used. {error}")
            continue
        _learn_late_votes(final, feeds)
        contests, problems = contests + final, problems + damage
    if not contests:
        raise ForecasterError(f"{source.path} holds no final count. {' '.join(problems[:1])}".strip())
    return contests, problems


def _final(reading: Reading) -> tuple[list[Contest], list[str]]:
    """The contests of a final count. A unit with an unreadable figure is left out, as the rest would lean falsely."""
    found = contests_of(reading.races, reading.units, [reading.counts])
    unread = reading.counts[reading.counts.status == UNREADABLE]
    damaged = set(zip(unread.race.tolist(), unread.unit.tolist(), strict=True))
    for race, unit in damaged:
        del found[race].cells[unit]
        found[race].places.pop(unit, None)
    contests = [past for past in found.values() if past.votes]
    if reading.counts.test.any() or not contests:
        cause = "marks its votes as a test" if contests else "has no votes"
        raise ForecasterError(f"The earlier election's file {cause}; a baseline needs a final count.")
    left_out = f"Left out {count_of(len(damaged), 'earlier place')} whose votes cannot be read."
    return contests, [left_out, *reading.damage[:1]] if damaged else []


def _learn_late_votes(final: list[Contest], versions: Iterable[FeedSection]) -> None:
    """Finds each unit's votes since it first showed all its precincts in, if it was seen before that."""
    when_all_in: dict[tuple[str, str], int | None] = {}
    for version in versions:
        try:
            counts = read_once(version).counts
        except ForecasterError:
            continue
        if not (counts.precincts_total > 0).any():
            return
        still_out = counts[~(counts.precincts_reporting >= counts.precincts_total) | counts.test]
        out = set(zip(still_out.race.tolist(), still_out.unit.tolist(), strict=True))
        for race, contest in contests_of((), {}, [counts]).items():
            for unit, size in contest.sizes.items():
                first = when_all_in.get((race, unit))
                if not size or (first and size < _RESET * first) or ((race, unit) in out and not first):
                    when_all_in[race, unit] = None
                elif first is None and (race, unit) in when_all_in:
                    when_all_in[race, unit] = size
    for past in final:
        firsts = ((unit, size, when_all_in.get((past.race.id, unit))) for unit, size in past.sizes.items())
        past.late = {unit: max(size - first, 0) for unit, size, first in firsts if first}


def read_leans(path: Path, tonight: Sequence[Contest]) -> tuple[dict[Contest, Leans], list[str]]:
    """Reads a table with a row a race and a column a party, with a sentence on the rows that are no race's."""
    table = read_table(read_file(path), str(path), {"race": (*spellings.RACE, "district")}, ("race",))
    table.require("race")
    parties = {party_key(party) for race in tonight for _, party in race.ballot} - {""}
    columns = {at: table.headers[at] for at in table.unnamed() if party_key(table.headers[at]) in parties}
    if len(columns) < 2:
        raise ForecasterError(f"{path} needs a column for each of at least two parties, of {some(sorted(parties), 8)}.")
    shares = {spellings.party_name(party): table.numbers(at, 0).tolist() for at, party in columns.items()}
    by_name: dict[object, list[Contest]] = {}
    for race in tonight:
        for key in {race.race.id, office(race.race.name)}:
            by_name.setdefault(key, []).append(race)
    leans: dict[Contest, Leans] = {}
    unknown = []
    for row, name in enumerate(table.texts("race").tolist()):
        found = by_name.get(name) or by_name.get(office(name), [])
        lean = {party: column[row] for party, column in shares.items() if column[row] > 0}
        if len(found) != 1 or len(lean) < 2:
            unknown.append(name)
        elif leans.setdefault(found[0], lean) != lean:
            table.fail(row, "has another row with other figures; keep one of them", "race")
    cause = "Left out the leans of {}: a row needs one of tonight's races and two parties' figures."
    return leans, [cause.format(some(unknown, 3))] if unknown else []
