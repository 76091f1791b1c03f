"""Settles what is true of each race. The weakest word is the feed's, then the config's on every race, then the
user's files', then the config's by pattern."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from itertools import chain
from typing import Any, NamedTuple

from forecaster.election.election import Election, Units
from forecaster.election.metadata import Overrides, Part, UnitInfo
from forecaster.election.race import MERGED_PRIMARIES, PLACES_RECEIVED, Race, Rule, SeatMethod, Spelling
from forecaster.election.site_options import matches
from forecaster.election.titles import rules_named
from forecaster.inputs.races import contradiction
from forecaster.inputs.settings.races import RaceSection
from forecaster.matching.ids import likely_match, match_ids
from forecaster.matching.names import fold
from forecaster.matching.overrides import feed_race_ids, race_ids
from forecaster.reconcile.race_config import RaceConfig, combined
from forecaster.reconcile.race_sources import FeedRace, RaceMatcher, RaceSource

_MOST_NOTES = 20


class Joined(NamedTuple):
    standing: RaceSource
    names: Mapping[FeedRace, Mapping[str, str]]  # every feed's candidates as the race spells them, the preferred first
    places: dict[str, UnitInfo]
    parts: dict[str, Part]  # by unit, if it stands on a sum


def overrides_of(
    config: RaceConfig, election: Election, joined: Mapping[str, Joined], matcher: RaceMatcher
) -> Overrides:
    ids = _ids_tonight(election, joined)
    typed = {ids.get(race, race): value for race, value in election.races.items()}
    listed = {ids.get(race, race): value for race, value in election.units.items()}
    races, baselines, left_out, notes = {}, {}, [], matcher.notes
    earlier_ids = _earlier_ids(config, joined)
    chambers = {fold(each.chamber or "") for each in typed.values()} | {
        fold(each.chamber or "") for each in config.races
    }
    for race in sorted({*joined, *typed, *(ids.get(poll.race, poll.race) for poll in election.polls if poll.race)}):
        own = joined.get(race)
        sections = matcher.sections(race, list(own.names) if own else [])
        chosen = combined(sections)
        if not own and (chosen.skip or race in matcher.listed):
            left_out.append(race)
            continue
        if not own and race not in typed and fold(race) in chambers:
            continue  # polls of a whole chamber
        settled = _settled(
            race, _layers(race, list(_from_feeds(own, matcher, race)) if own else [], sections, typed.get(race)), notes
        )
        if chosen.confirmed or (settled.ambiguity == MERGED_PRIMARIES and _all_parties_run_together(settled)):
            settled = replace(settled, ambiguity="")
        if own and settled.slice_of == PLACES_RECEIVED and _are_all_there(listed.get(race), own.places):
            settled = replace(settled, slice_of="")
        if own and (spellings := _spellings(own, config)):
            settled = replace(settled, spellings=spellings)
        if earlier_ids.get(race):
            settled = replace(settled, earlier_ids=earlier_ids[race])
        if settled != replace(typed.get(race) or Race(race, race), id=race) or (own and _is_described(own)):
            races[race] = settled
        if chosen.baseline and _is_baseline(chosen.baseline, election, notes):
            baselines[race] = chosen.baseline
    full = tuple(race for race, own in joined.items() if _is_fully_listed(own, config))
    needed = {*full, *baselines}
    places = {race: own.places for race, own in joined.items() if race in needed or any(map(any, own.places.values()))}
    said = tuple(dict.fromkeys([*notes, *(_unused(config, matcher, joined) if joined else ())]))
    parts = {race: own.parts for race, own in joined.items() if own.parts}
    return Overrides(ids, races, places, baselines, full, tuple(left_out), said[:_MOST_NOTES], parts)


def _all_parties_run_together(race: Race) -> bool:
    return race.seats > 1 or race.rule in (Rule.TOP_TWO, Rule.RANKED_CHOICE)


def _are_all_there(units: Units | None, places: Mapping[str, UnitInfo]) -> bool:
    """Whether the user's files list a race's units, and the feed has given every one."""
    known = {unit: name for unit, name in zip(units.id, units.name, strict=True) if unit} if units else {}
    found = match_ids(list(known), list(places), [place.name for place in places.values()], list(known.values()))
    return bool(known) and len(set(found.values())) == len(known)


def _is_baseline(contest: str, election: Election, notes: list[str]) -> bool:
    if contest not in election.baselines:
        hint = likely_match(contest, list(election.baselines))
        notes.append(f"The config names the baseline {contest!r}{hint}, which is no race in the baseline's file.")
    return contest in election.baselines


def _is_fully_listed(own: Joined, config: RaceConfig) -> bool:
    return all(config.feed(member.feed).lists_all_units for member in own.standing.members)


def _is_described(own: Joined) -> bool:
    return any(feed_race.said.race for feed_race in own.names)


def _ids_tonight(election: Election, joined: Mapping[str, Joined]) -> dict[str, str]:
    """Maps the files' race ids to tonight's. They may be respelt, or a feed's from before it was renamed."""
    ids = feed_race_ids(election, joined)
    spare, found = set(race_ids(election)).difference(ids), set(ids.values())
    for race, own in joined.items():
        for feed_race in own.names:
            if feed_race.id in spare and race not in found:
                ids[feed_race.id] = race
                spare.remove(feed_race.id)
                found.add(race)
    return {old: new for old, new in ids.items() if old != new}


def _earlier_ids(config: RaceConfig, joined: Mapping[str, Joined]) -> dict[str, tuple[str, ...]]:
    """Each race's earlier ids: the feeds' own, and any from the config. One that could mean two means neither."""
    known: dict[str, set[str]] = {race: {race} for race in joined}
    for race, own in joined.items():
        for feed_race in own.names:
            given = (
                section.id
                for section in config.earlier_ids
                if section.feed in (None, feed_race.feed)
                and matches(section.match, (feed_race.id, feed_race.race.name))
            )
            known[race] |= {feed_race.id, *filter(None, given)}
    claims = Counter(chain.from_iterable(known.values()))
    return {race: tuple(sorted(one for one in ids - {race} if claims[one] == 1)) for race, ids in known.items()}


def _from_feeds(own: Joined, matcher: RaceMatcher, race: str) -> Iterator[dict[str, Any]]:
    """A race's settings from its feeds, weakest first. A wire's calls stand whichever feed gives the count."""
    said = [(feed_race.race, names) for feed_race, names in own.names.items()]
    yield from (_stated(one) for one, _ in reversed(said))
    calls = (
        call._replace(candidate=names.get(call.candidate, call.candidate)) for one, names in said for call in one.calls
    )
    incumbents = (names.get(name, name) for one, names in said for name in one.incumbents)
    whole = combined(matcher.sections(race, own.standing.members)).whole
    yield {
        "calls": tuple(dict.fromkeys(calls)),
        "incumbents": tuple(dict.fromkeys(incumbents)),
        "slice_of": own.standing.slice_of(whole),
    }
    # A feed whose ids are its races' names must not lose the name when the race is renamed.
    if not any("name" in _stated(one) for one, _ in said) and _is_described(own):
        yield {"name": said[0][0].name}


def _spellings(own: Joined, config: RaceConfig) -> tuple[Spelling, ...]:
    """Every spelling of a race's candidates. A name on the ballot means its bearer, whoever had it before."""
    parties, texts = dict[str, str](), dict[tuple[str, str], None]()
    for feed_race, names in own.names.items():
        for text, now in (*((name, name) for name in feed_race.said.candidates), *feed_race.earlier_names.items()):
            if now in feed_race.said.candidates:
                parties.setdefault(name := names.get(now, now), feed_race.said.candidates[now])
                texts |= {(each, name): None for each in (name, text, *config.given_names.get(text, ()))}
    found = tuple(Spelling(text, parties[name], name) for text, name in texts if text == name or text not in parties)
    return found if len(found) > len(parties) else ()


def _layers(
    race: str, fed: Sequence[dict[str, Any]], sections: Sequence[RaceSection], typed: Race | None
) -> list[dict[str, Any]]:
    """A race's settings, weakest first. A rule for every race yields to ranked choice or a threshold stated for one."""
    of_all, own = ([each.settings for each in sections if bool(each.match) == matched] for matched in (False, True))
    own.insert(0, _stated(typed) if typed else {})
    name = next((layer["name"] for layer in reversed([*fed, *own]) if "name" in layer), race)
    stated = [rules_named(name), *fed]
    special = [
        {key: layer[key] for key in ("rule", "threshold") if key in layer}
        for layer in stated
        if layer.get("rule") in (Rule.RANKED_CHOICE, Rule.SUPERMAJORITY)
    ]
    return [*stated, *of_all, *(special if of_all else ()), *own]


def _stated(race: Race) -> dict[str, Any]:
    blank = _DEFAULTS | {"name": race.id}
    return {key: value for key, default in blank.items() if (value := getattr(race, key)) != default}


def _settled(race_id: str, layers: Sequence[Mapping[str, Any]], notes: list[str]) -> Race:
    settings: dict[str, Any] = {"name": race_id}
    for layer in layers:
        if "rule" in layer and settings.get("rule", layer["rule"]) != layer["rule"]:
            settings.pop("threshold", None)  # it belonged to the other rule
        settings |= layer
    race = Race(race_id, **settings)
    if cause := contradiction(race):
        notes.append(f"Race {race_id!r} is given no rule, as {cause}.")
        return replace(race, rule=Rule.UNKNOWN, threshold=None, seat_method=SeatMethod.UNKNOWN)
    return race


def _unused(config: RaceConfig, matcher: RaceMatcher, joined: Mapping[str, Joined]) -> Iterator[str]:
    for number, section in enumerate(config.races, 1):
        if id(section) not in matcher.used:
            yield f"[[races]] number {number} in the config matches no race so far."
    if config.names:
        listed = [name for own in joined.values() for feed_race in own.names for name in feed_race.said.candidates]
        shown = {name for own in joined.values() for names in own.names.values() for name in names.values()}
        for name, wanted in config.names.items():
            if name not in listed:
                yield f"[names] in the config has {name!r}{likely_match(name, listed)}, whom no feed lists so far."
            elif name in shown and name != wanted:
                yield f"[names] in the config does not rename {name!r}, as two rivals would have the same name."


_DEFAULTS = {field.name: field.default for field in fields(Race) if field.name != "id"}
