"""What `baseline` says of the anchors that it found."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from forecaster.election.lines import is_candidate
from forecaster.matching.ids import likely_match
from forecaster.service.setup.anchors import Anchor
from forecaster.service.setup.choosing import Choice, matched_parties
from forecaster.service.setup.contests import Contest
from forecaster.service.setup.wording import some
from forecaster.wording import count_of, first_few

_ALL_LISTED = 10  # races; past this, only a few of those with a gap get a line
_FEW = 4
_FEW_PARTIES = "Fewer than two parties match, so the baseline tells little but how large each unit is."


def report(wanted: Sequence[Contest], anchors: Mapping[Contest, Anchor]) -> Iterator[str]:
    served = {race: anchors[race] for race in wanted if race in anchors}
    chosen = {race: anchor.choice for race, anchor in served.items() if anchor.choice}
    gaps = {race: _gaps(race, choice) for race, choice in chosen.items()}
    listed = list(chosen)
    if len(chosen) > _ALL_LISTED:
        uses = Counter("their own earlier contest" if c.is_own else repr(c.past.race.name) for c in chosen.values())
        yield from (f"{count_of(count, 'race')} <- {contest}" for contest, count in uses.most_common(_FEW))
        if rest := sum(count for _, count in uses.most_common()[_FEW:]):
            yield f"{count_of(rest, 'race')} <- other contests"
        sizes_only = sum(_FEW_PARTIES in own for own in gaps.values())
        yield f"In all, {_units(chosen)}. In {count_of(sizes_only, 'race')} it tells little but the units' sizes."
        listed = [race for race in chosen if set(gaps[race]) - {_FEW_PARTIES}]
    for race in listed if len(chosen) <= _ALL_LISTED else listed[:_FEW]:
        past, into = chosen[race].past, chosen[race].fit.into
        used = f"{sum(past.sizes.get(unit, 0) for unit in into):,} of the {count_of(past.votes, 'earlier vote')}"
        yield f"{race.race.name} <- {past.race.name}: {_units({race: chosen[race]})}, with {used}."
        yield from (f"  {gap}" for gap in gaps[race])
    if len(chosen) > _ALL_LISTED and listed[_FEW:]:
        yield f"And {count_of(len(listed) - _FEW, 'more race')} with units that do not match; see one with --race."
    if divided := sum(bool(anchor.parts) for anchor in served.values()):
        yield f"Units that districts divide are scaled down in {count_of(divided, 'race')}, and marked as guesses."
    for source, count in Counter(anchor.lean_from for anchor in served.values() if anchor.lean_from).items():
        yield f"The lean of {count_of(count, 'race')} comes from {source}."
    if left := [race.race.name for race in wanted if race not in anchors]:
        yield f"No contest fits {count_of(len(left), 'race')}: {some(left, 2)}."
        yield "  Add another file, or a table with --leans, or choose a contest with --race and --contest."


def _units(chosen: Mapping[Contest, Choice]) -> str:
    matched = sum(len(race.places.keys() & choice.fit.into.values()) for race, choice in chosen.items())
    return f"{matched:,} of {count_of(sum(len(race.places) for race in chosen), 'unit')} matched"


def _gaps(race: Contest, choice: Choice) -> list[str]:
    past, into = choice.past, choice.fit.into
    missing = sorted(race.places.keys() - into.values())
    spare = [place.name or unit for unit, place in past.places.items() if unit not in into]
    gaps = []
    if not race.places and any(into.values()):
        gaps.append("The feed lists no units yet, so the earlier ones are written as they are.")
    elif race.places and not choice.fit.covered:
        gaps.append("The earlier units are other than tonight's, so only their total is written.")
    elif missing:
        names = [race.places[unit].name or unit for unit in missing]
        hinted = first_few(names, 5, lambda name: f"'{name}'{likely_match(name, spare)}")
        gaps.append(f"No baseline for {hinted}.")
    if spare and race.places and (missing or choice.is_own) and choice.fit.covered:
        gaps.append(f"Earlier units left out: {some(spare)}.")
    if sum(is_candidate(name) for name, _ in race.ballot) > 1 and matched_parties(choice, race) < 2:
        gaps.append(_FEW_PARTIES)
    return gaps
