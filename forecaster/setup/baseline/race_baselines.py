"""A race's baseline: an earlier contest cut down to its ground, with how much of that is a guess."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from math import hypot, sqrt
from statistics import median
from typing import Self

from forecaster.election.election import NO_SIZE
from forecaster.election.race import is_candidate
from forecaster.inputs.spellings import party_name
from forecaster.matching.names import party_key
from forecaster.setup.baseline.choosing import Choice, matched_parties
from forecaster.setup.baseline.contests import Contest, fit, lead_of
from forecaster.setup.baseline.districts import EarlierDistricts, UnitPart, UnitParts, district_of

# Log standard deviations of a size. benchmarks/recordings.py measures these and the next.
_BORROWED_SD = 0.1  # of another office's turnout, where both are between parties
_ROLL_OFF_SD = 0.25  # where tonight's is not
_OTHER_GROUND_SD = 0.6  # of a district that has been redrawn
_PART_LEAN_SD = 19  # points of two-party lead between a district's part of a unit and all of it
# What an earlier district's lean there is worth, beside the whole unit's 1.
_FORERUNNER_WEIGHT = 9  # one of tonight's candidates stood in it
_NEIGHBOUR_WEIGHT = 1.2  # it had the same name, or is a nested district's forerunner

Row = Mapping[str, object]  # of a table
Leans = Mapping[str, float]  # votes or shares, by party


@dataclass(slots=True)
class UnitBaseline:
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
class RaceBaseline:
    units: dict[str, UnitBaseline]
    choice: Choice | None = None
    parts: Mapping[str, UnitPart] = field(default_factory=dict)
    lean_from: str = ""  # in words, where it is not the chosen contest's own

    @classmethod
    def of(cls, choice: Choice) -> Self:
        past, units, late = choice.past, defaultdict[str, UnitBaseline](UnitBaseline), defaultdict[str, list[str]](list)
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

    def rows(self) -> Iterator[Row]:
        """Its rows of baseline.csv. A total is written only where it tells more than its modes do."""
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


def baselines_of(
    chosen: Mapping[Contest, Choice],
    earlier: Sequence[Contest],
    tonight: Sequence[Contest],
    districts: EarlierDistricts,
    leans: Mapping[Contest, Leans],
) -> dict[Contest, RaceBaseline]:
    baselines, divider = {race: RaceBaseline.of(choice) for race, choice in chosen.items()}, UnitParts(tonight)
    parts = {race: divider.of(race) for race in chosen}
    sizes = {race: Counter[str]() for race in chosen}
    for race, baseline in baselines.items():
        if not chosen[race].is_own:
            sizes[race].update({name: round(sum(unit.by_party.values())) for name, unit in baseline.units.items()})
    divider.even_out(parts, sizes)
    turnout = cache(partial(_nonpartisan_turnout, earlier))
    for race, choice in chosen.items():
        baseline = baselines[race]
        if not choice.is_own:
            baseline.parts = {name: part for name, part in parts[race].items() if name in baseline.units}
            votes_each = race.race.seats / choice.past.race.seats
            if not (race.sides or baseline.parts):
                votes_each *= turnout(choice.past, _is_contested(race))
            _borrow(race, baseline, choice, districts, votes_each)
        elif not choice.is_same_ground and district_of(race).label:
            for unit in baseline.units.values():
                unit.size_sd, unit.lean_sd = _OTHER_GROUND_SD, _PART_LEAN_SD / sqrt(1 + _NEIGHBOUR_WEIGHT)
    for race, lean in leans.items():
        baselines[race] = _with_lean(race, baselines.get(race), lean)
    return baselines


def _nonpartisan_turnout(earlier: Sequence[Contest], top: Contest, contested: bool) -> float:
    """The part of the top of the ticket's voters who vote for a judge or the like: fewer if one is unopposed."""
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


def _borrow(
    race: Contest, baseline: RaceBaseline, choice: Choice, districts: EarlierDistricts, votes_each: float
) -> None:
    """Scales another office's votes. A part's lean is the weighted mean of its unit's and earlier districts' there."""
    sides = choice.past.sides
    turnout_sd = _BORROWED_SD if len(race.sides) == 2 else _ROLL_OFF_SD
    clues = list(_clues(race, districts, sides)) if baseline.parts and race.sides and len(sides) == 2 else []
    for name, unit in baseline.units.items():
        unit.size_sd = hypot(turnout_sd, baseline.parts[name].size_sd if name in baseline.parts else 0)
        for key in unit.votes:
            unit.votes[key] *= votes_each
        if name in baseline.parts and (own := lead_of(unit.by_party, sides)) is not None:
            known = [(weight, lead) for weight, votes in clues if (lead := lead_of(votes[name], sides)) is not None]
            precision = 1 + sum(weight for weight, _ in known)
            unit.lean_sd = _PART_LEAN_SD / sqrt(precision)
            if known:
                unit.shift(sides, sum(weight * (lead - own) for weight, lead in known) / precision)
                baseline.lean_from = "earlier districts that had their candidates or their names"


def _clues(
    race: Contest, districts: EarlierDistricts, sides: Sequence[str]
) -> Iterator[tuple[float, dict[str, Counter[str]]]]:
    """Earlier districts' votes, by tonight's unit and party, each set with its weight."""
    nested = [past for other in districts.nested(race) for past in districts.forerunners(other)]
    for weight, contests in (
        (_FORERUNNER_WEIGHT, districts.forerunners(race)),
        (_NEIGHBOUR_WEIGHT, list(filter(None, [districts.namesake(race)]))),
        (_NEIGHBOUR_WEIGHT, list(dict.fromkeys(nested))),
    ):
        votes: dict[str, Counter[str]] = defaultdict(Counter)
        for past in contests:
            if set(past.sides) == set(sides) and _is_of_like_size(past, race, districts):
                for unit, into in fit(past.map, race.map).into.items():
                    votes[into].update(past.by_party(unit))
        yield weight, votes


def _is_of_like_size(past: Contest, race: Contest, districts: EarlierDistricts) -> bool:
    """Whether two seats are alike in size. A legislator's says little of the far larger one that they now seek."""
    bodies = {district_of(one).body for one in (race, *districts.nested(race))}
    return district_of(past).body in bodies


def _with_lean(race: Contest, baseline: RaceBaseline | None, lean: Leans) -> RaceBaseline:
    """Imposes a table's lean, which outranks a guess but not a contest that was held on the race's own ground."""
    if not baseline or not baseline.choice or matched_parties(baseline.choice, race) < 2:
        sizes = {
            name: (sum(unit.by_party.values()), unit) for name, unit in (baseline.units if baseline else {}).items()
        }
        baseline, total = baseline or RaceBaseline({}), sum(lean.values())
        for name, (size, unit) in (sizes or {"": (1000, UnitBaseline(size_sd=NO_SIZE))}).items():
            votes = defaultdict(float, {("", party): size * share / total for party, share in lean.items()})
            baseline.units[name] = UnitBaseline(votes, unit.size_sd, _PART_LEAN_SD * (len(sizes) > 1), unit.late)
    else:
        sides, now = baseline.choice.past.sides, defaultdict[str, float](float)
        for name, unit in baseline.units.items():
            for party, count in unit.by_party.items():
                now[party] += count * baseline.share(name)
        wanted, own = lead_of({party_key(party): share for party, share in lean.items()}, sides), lead_of(now, sides)
        guessed = [unit for unit in baseline.units.values() if unit.lean_sd]
        if wanted is None or own is None or not guessed:
            return baseline
        for unit in baseline.units.values():
            unit.shift(sides, wanted - own)
            unit.lean_sd *= len(guessed) > 1
    baseline.lean_from = "the table of leans"
    return baseline
