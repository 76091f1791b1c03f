"""A race's baseline: an earlier contest cut down to its ground, with how much of that is a guess."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from math import hypot, sqrt
from statistics import median
from typing import Self

from forecaster.election.election import NO_SIZE
from forecaster.election.lines import is_candidate
from forecaster.inputs.spellings import party_name
from forecaster.matching.names import party_key
from forecaster.service.setup.choosing import Choice, matched_parties
from forecaster.service.setup.contests import Contest, fit, lead_of
from forecaster.service.setup.data_files import Rows
from forecaster.service.setup.districts import Lineage, Part, Parts, district_of

# Log standard deviations of a size. benchmarks/recordings.py measures these and the next.
_BORROWED_SD = 0.1  # of another office's turnout, where both are between parties
_ROLL_OFF_SD = 0.25  # where tonight's is not
_OTHER_GROUND_SD = 0.6  # of a district that has been redrawn
_PART_LEAN_SD = 19  # points of two-party lead between a district's part of a unit and all of it
# What an earlier district's lean there is worth, beside the whole unit's 1.
_FORERUNNER_WEIGHT = 9  # one of tonight's candidates stood in it
_NEIGHBOUR_WEIGHT = 1.2  # it had the same name, or is a nested district's forerunner

Leans = Mapping[str, float]  # votes or shares, by party


@dataclass(slots=True)
class Unit:
    votes: dict[tuple[str, str], float] = field(default_factory=lambda: defaultdict(float))  # by mode and party
    size_sd: float = 0
    lean_sd: float = 0
    late: float | None = None  # the share of its votes

    @property
    def by_party(self) -> dict[str, float]:
        return {party_key(party): votes for (mode, party), votes in self.votes.items() if not mode}

    def shift(self, sides: Sequence[str], points: float) -> None:
        """Moves the first side's two-party lead, in every mode."""
        spelt = {party_key(party): party for _, party in self.votes}
        for mode in {mode for mode, _ in self.votes}:
            first, second = ((mode, spelt.get(side, side)) for side in sides)
            both = self.votes[first] + self.votes[second]
            self.votes[first] = min(max(self.votes[first] + both * points / 200, 0.01 * both), 0.99 * both)
            self.votes[second] = both - self.votes[first]


@dataclass(slots=True)
class Anchor:
    units: dict[str, Unit]
    choice: Choice | None = None
    parts: Mapping[str, Part] = field(default_factory=dict)
    lean_from: str = ""  # in words, where it is not the chosen contest's own

    @classmethod
    def of(cls, choice: Choice) -> Self:
        past, units, late = choice.past, defaultdict[str, Unit](Unit), defaultdict[str, list[str]](list)
        parties = {name: party_name(party) for name, party in choice.parties.items()}
        for unit, into in choice.fit.into.items():
            for (mode, name), count in past.cells.get(unit, {}).items():
                units[into].votes[mode, parties[name]] += count
            late[into] += [unit] if unit in past.late and past.sizes.get(unit) else []
        for into, known in late.items():
            if known:
                units[into].late = sum(past.late[unit] for unit in known) / sum(past.sizes[unit] for unit in known)
        return cls(dict(units), choice)

    def share(self, unit: str) -> float:
        return self.parts[unit].share if unit in self.parts else 1

    def rows(self) -> Rows:
        """A total is written only where it tells more than its modes do."""
        for name, unit in sorted(self.units.items()):
            share = self.share(name)
            doubts = {
                "size_sd": round(unit.size_sd, 2) or "",
                "lean_sd": round(unit.lean_sd) or "",
                "late_share": "" if unit.late is None else round(unit.late, 4),
            }
            by_mode = Counter[str]()
            for (mode, party), count in unit.votes.items():
                by_mode[party] += round(count) if mode else 0
            for (mode, party), count in sorted(unit.votes.items()):
                if mode or not 0 < round(count) == by_mode[party]:
                    yield {"unit": name, "mode": mode, "party": party, "votes": round(count * share), **doubts}


def anchors_of(
    chosen: Mapping[Contest, Choice],
    earlier: Sequence[Contest],
    tonight: Sequence[Contest],
    lineage: Lineage,
    leans: Mapping[Contest, Leans],
) -> dict[Contest, Anchor]:
    anchors, divider = {race: Anchor.of(choice) for race, choice in chosen.items()}, Parts(tonight)
    parts = {race: divider.of(race) for race in chosen}
    sizes = {race: Counter[str]() for race in chosen}
    for race, anchor in anchors.items():
        if not chosen[race].is_own:
            sizes[race].update({name: round(sum(unit.by_party.values())) for name, unit in anchor.units.items()})
    divider.even_out(parts, sizes)
    turnout = cache(partial(_nonpartisan_turnout, earlier))
    for race, choice in chosen.items():
        anchor = anchors[race]
        if not choice.is_own:
            anchor.parts = {name: part for name, part in parts[race].items() if name in anchor.units}
            votes_each = race.race.seats / choice.past.race.seats
            if not (race.sides or anchor.parts):
                votes_each *= turnout(choice.past, _is_contested(race))
            _borrow(race, anchor, choice, lineage, votes_each)
        elif not choice.is_same_ground and district_of(race).label:
            for unit in anchor.units.values():
                unit.size_sd, unit.lean_sd = _OTHER_GROUND_SD, _PART_LEAN_SD / sqrt(1 + _NEIGHBOUR_WEIGHT)
    for race, lean in leans.items():
        anchors[race] = _with_lean(race, anchors.get(race), lean)
    return anchors


def _nonpartisan_turnout(earlier: Sequence[Contest], top: Contest, contested: bool) -> float:
    """Many who vote at the top of the ticket skip a judge, and more skip one who is unopposed."""
    alike = (past for past in earlier if not past.sides and past.race.seats == 1 and _is_contested(past) == contested)
    ratios = [
        size / top.sizes[unit]
        for past in alike
        for unit, size in past.sizes.items()
        if size and top.sizes.get(unit) and not district_of(past).label
    ]
    return min(median(ratios), 1) if ratios and top.sides else 1


def _is_contested(race: Contest) -> bool:
    return sum(is_candidate(name) for name, _ in race.ballot) > race.race.seats


def _borrow(race: Contest, anchor: Anchor, choice: Choice, lineage: Lineage, votes_each: float) -> None:
    """part's lean = the mean of the unit's and of earlier districts' leans in it, by their weights"""
    sides = choice.past.sides
    turnout_sd = _BORROWED_SD if len(race.sides) == 2 else _ROLL_OFF_SD
    clues = list(_clues(race, lineage, sides)) if anchor.parts and race.sides and len(sides) == 2 else []
    for name, unit in anchor.units.items():
        unit.size_sd = hypot(turnout_sd, anchor.parts[name].size_sd if name in anchor.parts else 0)
        for key in unit.votes:
            unit.votes[key] *= votes_each
        if name in anchor.parts and (own := lead_of(unit.by_party, sides)) is not None:
            known = [(weight, lead) for weight, votes in clues if (lead := lead_of(votes[name], sides)) is not None]
            precision = 1 + sum(weight for weight, _ in known)
            unit.lean_sd = _PART_LEAN_SD / sqrt(precision)
            if known:
                unit.shift(sides, sum(weight * (lead - own) for weight, lead in known) / precision)
                anchor.lean_from = "earlier districts that had their candidates or their names"


def _clues(race: Contest, lineage: Lineage, sides: Sequence[str]) -> Iterator[tuple[float, dict[str, Counter[str]]]]:
    """Each with its weight: some earlier districts' votes, by tonight's unit and party."""
    nested = [past for other in lineage.nested(race) for past in lineage.forerunners(other)]
    for weight, contests in (
        (_FORERUNNER_WEIGHT, lineage.forerunners(race)),
        (_NEIGHBOUR_WEIGHT, list(filter(None, [lineage.namesake(race)]))),
        (_NEIGHBOUR_WEIGHT, list(dict.fromkeys(nested))),
    ):
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for past in contests:
            if set(past.sides) == set(sides) and _is_of_like_size(past, race, lineage):
                for unit, into in fit(past.map, race.map).into.items():
                    votes[into].update(past.by_party(unit))
        yield weight, votes


def _is_of_like_size(past: Contest, race: Contest, lineage: Lineage) -> bool:
    """A legislator's old seat says little of the far larger one for which they now stand."""
    bodies = {district_of(one).body for one in (race, *lineage.nested(race))}
    return district_of(past).body in bodies


def _with_lean(race: Contest, anchor: Anchor | None, lean: Leans) -> Anchor:
    """The table's lean is of the race's own ground, so it outranks a guess, but not a contest that was held there."""
    if not anchor or not anchor.choice or matched_parties(anchor.choice, race) < 2:
        sizes = {name: (sum(unit.by_party.values()), unit) for name, unit in (anchor.units if anchor else {}).items()}
        anchor, total = anchor or Anchor({}), sum(lean.values())
        for name, (size, unit) in (sizes or {"": (1000, Unit(size_sd=NO_SIZE))}).items():
            votes = defaultdict(float, {("", party): size * share / total for party, share in lean.items()})
            anchor.units[name] = Unit(votes, unit.size_sd, _PART_LEAN_SD * (len(sizes) > 1), unit.late)
    else:
        sides, now = anchor.choice.past.sides, defaultdict[str, float](float)
        for name, unit in anchor.units.items():
            for party, count in unit.by_party.items():
                now[party] += count * anchor.share(name)
        wanted, own = lead_of({party_key(party): share for party, share in lean.items()}, sides), lead_of(now, sides)
        guessed = [unit for unit in anchor.units.values() if unit.lean_sd]
        if wanted is None or own is None or not guessed:
            return anchor
        for unit in anchor.units.values():
            unit.shift(sides, wanted - own)
            unit.lean_sd *= len(guessed) > 1
    anchor.lean_from = "the table of leans"
    return anchor
