"""Turns an earlier election's results into baseline.csv and units.csv for tonight's races."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from forecaster.election.description import Place
from forecaster.election.errors import ForecasterError
from forecaster.election.group import matches
from forecaster.feeds.formats import FORMATS
from forecaster.feeds.once import read_once
from forecaster.inputs.config import Config, read_config
from forecaster.inputs.settings.columns import EVERY_UNIT, Columns
from forecaster.inputs.settings.feeds import FeedSection
from forecaster.inputs.spellings import party_name
from forecaster.matching.ids import likely_match
from forecaster.service.intake.inputs import parse_inputs, read_local_files
from forecaster.service.setup.choosing import Choice, Chooser, matched_parties
from forecaster.service.setup.contests import Contest, contests_of
from forecaster.service.setup.data_files import Rows, save_tables
from forecaster.service.setup.preview import preview_of
from forecaster.service.setup.survey import Visit, readings_of, visit_feeds
from forecaster.service.setup.wording import from_here, some
from forecaster.wording import count_of, first_few

_LISTED = 20  # races; past this, only those with a gap get a line
_DISTRICT = re.compile(r"(?i)district \d+\w?|\d+\w* (\w+ )?district")
_FEW_PARTIES = "Fewer than two parties match, so the baseline tells little but how large each unit is."


def write_baseline(
    path: Path, source: FeedSection, contests: Sequence[str], races: Sequence[str], replacing: bool
) -> Iterator[str]:
    """`contests` and `races` are patterns that narrow the earlier election and tonight's. Yields the report."""
    config = read_config(path, FORMATS)
    if not config.election.data:
        raise ForecasterError(f'{path} names no data folder; add data = "data" under [election].')
    earlier = _earlier(source)
    offered = _named(earlier, contests, "contest of the earlier election")
    visits = visit_feeds(config)
    yield from (f"{visit.problem} Its units are not matched." for visit in visits if visit.problem)
    tonight = _tonight(config, visits) or [Contest(past.race) for past in earlier]
    wanted = _named(tonight, races, "race of tonight's")
    chooser = Chooser(offered, tonight, told=bool(contests))
    chosen = {race: choice for race in wanted if (choice := chooser.choose(race))}
    if not chosen:
        listed, known = (
            some([place.name or unit for unit, place in side[0].places.items()]) or "none" for side in (wanted, earlier)
        )
        cause = f"tonight's units are {listed}, and the earlier ones {known}; if those agree, use --contest"
        raise ForecasterError(f"No contest fits any of tonight's races, so nothing was written: {cause}.")
    parts = _Parts(tonight)
    shares = {race: {} if choice.is_own else parts.of(race) for race, choice in chosen.items()}
    for past in earlier:  # the config may lend a contest to races by name
        if any(section.baseline == past.race.id for section in config.races):
            lent = Contest(past.race, past.places)
            chosen |= {lent: choice} if (choice := Chooser([past], [lent], True).choose(lent)) else {}
    baseline = {race.race.id: list(_baseline_rows(own, shares.get(race, {}))) for race, own in chosen.items()}
    units = {race.race.id: list(_unit_rows(race, own, shares.get(race, {}))) for race, own in chosen.items()}
    saved = list(save_tables(from_here(config.election.data), baseline, units, replacing))
    yield from _report(wanted, chosen, shares)
    yield from saved
    yield f"Next: forecaster check {path}"


def _earlier(source: FeedSection) -> list[Contest]:
    columns = Columns.model_validate(EVERY_UNIT | source.columns.model_dump(exclude_unset=True))
    reading = read_once(source.model_copy(update={"columns": columns}))
    contests = [past for past in contests_of(reading.races, reading.units, [reading.counts]).values() if past.votes]
    if reading.counts.test.any() or not contests:
        cause = "marks its votes as a test" if contests else "has no votes"
        raise ForecasterError(f"The earlier election's file {cause}; a baseline needs a final count.")
    return contests


def _tonight(config: Config, visits: list[Visit]) -> list[Contest]:
    """As the daemon would name them, with only the feeds' units, and each slice's county even if it is whole."""
    readings = readings_of(visits)
    preview = preview_of(config, readings, replace(parse_inputs(read_local_files(config)), units={}, baselines={}))
    election = preview.election
    counties = {race.id: race.slice_of for reading in readings.values() for race in reading.races}
    races = [replace(race, slice_of=race.slice_of or counties.get(race.id, "")) for race in election.races.values()]
    return list(contests_of(races, election.units, (report.counts for report in preview.reports)).values())


def _named(contests: list[Contest], patterns: Sequence[str], what: str) -> list[Contest]:
    for pattern in patterns:
        if not any(matches([pattern], (one.race.id, one.race.name)) for one in contests):
            names = [one.race.name for one in contests]
            raise ForecasterError(
                f"No {what} is {pattern!r}{likely_match(pattern, names)}; there are {some(names, 12)}."
            )
    return [one for one in contests if not patterns or matches(patterns, (one.race.id, one.race.name))]


class _Parts:
    """How much of each unit a race has, where districts divide it: by precincts, or else in equal parts."""

    def __init__(self, tonight: Iterable[Contest]) -> None:
        self._precincts: dict[str, float] = defaultdict(float)
        self._districts: dict[tuple[str, str], set[str]] = defaultdict(set)
        for race in tonight:
            office, district = self._office(race)
            for unit in race.places:
                self._precincts[unit] = max(self._precincts[unit], race.precincts.get(unit, 0))
                self._districts[office, unit].add(district)

    def of(self, race: Contest) -> dict[str, float]:
        office = self._office(race)[0]
        shares = {
            unit: race.precincts[unit] / self._precincts[unit]
            if unit in race.precincts
            else 1 / len(self._districts[office, unit])
            for unit in race.places
        }
        return {unit: share for unit, share in shares.items() if share < 1}

    @staticmethod
    def _office(race: Contest) -> tuple[str, str]:
        district = _DISTRICT.search(race.race.name)
        return (race.race.name.replace(district[0], ""), district[0]) if district else (race.race.name, "")


def _baseline_rows(choice: Choice, shares: Mapping[str, float]) -> Rows:
    """A total is written only where it tells more than its modes do."""
    parties = {name: party_name(party) for name, party in choice.parties.items()}
    votes: Counter[tuple[str, str, str]] = Counter()
    for unit, into in choice.fit.into.items():
        for (mode, name), count in choice.past.cells.get(unit, {}).items():
            votes[into, mode, parties[name]] += count
    by_mode: Counter[tuple[str, str]] = Counter()
    for (unit, mode, party), count in votes.items():
        by_mode[unit, party] += count if mode else 0
    for (unit, mode, party), count in sorted(votes.items()):
        if mode or not 0 < count == by_mode[unit, party]:
            yield {"unit": unit, "mode": mode, "party": party, "votes": round(count * shares.get(unit, 1))}


def _unit_rows(race: Contest, choice: Choice, shares: Mapping[str, float]) -> Rows:
    """The earlier electorate serves only where tonight's feed gives none."""
    voters: dict[str, float] = defaultdict(float)
    for unit, place in choice.past.places.items():
        voters[choice.fit.into.get(unit, "")] += place.electorate or float("nan")
    earlier = {unit: choice.past.places.get(unit, Place()) for unit in choice.fit.into.values() if unit}
    for unit, place in sorted((race.places or earlier).items()):
        stale = voters[unit] > 0 and unit not in shares and not (race.places and place.electorate)
        yield {"unit": unit, "name": place.name, "group": place.group, "electorate": int(voters[unit]) if stale else ""}


def _report(
    wanted: list[Contest], chosen: Mapping[Contest, Choice], shares: Mapping[Contest, Mapping[str, float]]
) -> Iterator[str]:
    served = [race for race in wanted if race in chosen]
    gaps = {race: _gaps(race, chosen[race]) for race in served}
    for race in (
        served if len(served) <= _LISTED else [race for race in served if set(gaps[race]) - {_FEW_PARTIES}][:_LISTED]
    ):
        yield f"{race.race.name} <- {chosen[race].past.race.name}: {_matched([race], chosen)}."
        yield from (f"  {gap}" for gap in gaps[race])
    if len(served) > _LISTED:
        uses = Counter(
            "their own earlier contest" if chosen[r].is_own else repr(chosen[r].past.race.name) for r in served
        )
        yield from (f"{count_of(count, 'race')} <- {contest}" for contest, count in uses.most_common())
        yield f"In all, {_matched(served, chosen)}; {count_of(sum(map(bool, gaps.values())), 'race')} with a gap."
    if divided := sum(bool(shares[race]) for race in served):
        yield f"Units that districts divide are scaled down, and keep their whole lean, in {count_of(divided, 'race')}."
    if borrowed := [race.race.name for race in served if _DISTRICT.search(race.race.name) and not chosen[race].is_own]:
        yield f"{some(borrowed, 2)} may hold only part of a county, and then expect too many votes."
    if left := [race.race.name for race in wanted if race not in chosen]:
        yield f"No contest fits {count_of(len(left), 'race')}: {some(left)}. Choose one with --race and --contest."


def _matched(races: list[Contest], chosen: Mapping[Contest, Choice]) -> str:
    units = sum(len(race.places.keys() & chosen[race].fit.into.values()) for race in races)
    used = sum(chosen[race].past.sizes.get(unit, 0) for race in races for unit in chosen[race].fit.into)
    listed, votes = sum(len(race.places) for race in races), sum(chosen[race].past.votes for race in races)
    return f"{units:,} of {count_of(listed, 'unit')} matched, with {used:,} of the {count_of(votes, 'earlier vote')}"


def _gaps(race: Contest, choice: Choice) -> list[str]:
    past, into = choice.past, choice.fit.into
    missing = sorted(race.places.keys() - into.values())
    spare = [place.name or unit for unit, place in past.places.items() if unit not in into]
    gaps = []
    if not race.places and past.places:
        gaps.append("The feed lists no units yet, so the earlier ones are written as they are.")
    elif race.places and not choice.fit.covered:
        gaps.append("The earlier units are other than tonight's, so only their total is written.")
    elif missing:
        names = [race.places[unit].name or unit for unit in missing]
        hinted = first_few(names, 5, lambda name: f"'{name}'{likely_match(name, spare)}")
        gaps.append(f"No baseline for {hinted}.")
    if spare and race.places and (missing or choice.is_own) and choice.fit.covered:
        gaps.append(f"Earlier units left out: {some(spare)}.")
    if len(race.ballot) > 1 and matched_parties(choice, race) < 2:
        gaps.append(_FEW_PARTIES)
    return gaps
