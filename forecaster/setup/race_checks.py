"""How well the user's files fit each race, as the daemon would join them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum

import numpy as np

from forecaster.election.election import Election
from forecaster.election.race import Race, is_candidate
from forecaster.model.arrays.reporting_units import BLANK, ReportingUnits
from forecaster.setup.preview import Preview

_LONG_PAST = timedelta(days=30)


class Gap(Enum):
    """What some races have, and what the forecast lacks for it."""

    TEST = (
        "votes that the feed marks as a test",
        "they are never shown as real; point the feed at live results for the night",
    )
    EARLY = (
        "votes before its polls close",
        "probably a test; votes seen over two hours before the first closing are left out",
    )
    NO_CLOSING = "no closing time", "nobody is projected, and test votes would be shown as real; set polls_close"
    OLD_CLOSING = "a closing time over a month ago", "if that is a slip, test votes would be shown as real"
    SLICE = "only one county's votes", "nobody is projected; set whole = true where the county is all of the race"
    FLAGGED = "counts that screening doubts", "they are held back, or no projection rests on them"
    UNLISTED = (
        "units in your files that the feed does not list",
        "their votes are waited for all night; remove any that will not come",
    )
    NO_FEED = "no counts in any feed", "unless a feed lists it later, only polls can forecast it"
    NO_BASELINE = (
        "no baseline",
        "leads cannot be set against how places usually vote, so ranges are wide and projections late",
    )
    UNITS = "units that the baseline lacks", "those are taken to be of usual size and lean until they report"
    PARTIES = (
        "fewer than two candidates matched to the baseline's parties",
        "the baseline tells little but how large each unit is",
    )
    NO_POLLS = "no polls", "before any votes the forecast has only the baseline and history to go on"
    NO_RULE = "no rule", 'pages say "finishes first" and never "wins"; set rule'


LACKS = (Gap.NO_BASELINE, Gap.UNITS, Gap.PARTIES, Gap.NO_POLLS, Gap.NO_RULE)  # the rest would go wrong


@dataclass(frozen=True, slots=True)
class RaceCheck:
    race: Race
    feeds: Sequence[str]
    votes: int = 0
    units: tuple[int, int] = (0, 0)  # how many have a baseline, of how many
    parties: tuple[int, int] = (0, 0)
    polls: int = 0
    gaps: tuple[Gap, ...] = ()
    notes: tuple[str, ...] = ()


def check_races(preview: Preview, now: datetime) -> tuple[list[RaceCheck], tuple[str, ...]]:
    """Checks each race against the user's files. Also gives the notes that are about no one race."""
    election, screen = preview.election, preview.engine.screen
    beliefs = preview.engine.beliefs(now)
    tally = screen.tally({}) if screen.ballots() else None
    listed = {own.race: own for own in tally.index.races} if tally else {}
    flagged = {race for race, state in zip(listed, screen.states(tally), strict=True) if state.flagged} if tally else ()
    votes = {race: totals.total() for race, totals in preview.totals.items()}
    tests = {race for report in preview.reports for race in report.counts.race[report.counts.test].tolist()}
    checks = []
    for race in map(election.race, dict.fromkeys([*election.races, *beliefs.ballots])):
        own, polls = listed.get(race.id), len(beliefs.polls.get(race.id, ()))
        units, parties = (_units(own), _parties(own)) if own else ((0, 0), (0, 0))
        early = votes.get(race.id) and race.polls_close and now < race.polls_close
        found = {
            Gap.NO_FEED: not own,
            Gap.TEST: race.id in tests,
            Gap.EARLY: early and race.id not in tests,
            Gap.NO_POLLS: not polls,
            Gap.FLAGGED: race.id in flagged and race.id not in tests and not early,
            **_settings(race, now),
            **_baseline(election, race, own, units, parties),
        }
        notes = (
            *beliefs.notes.get(race.id, ()),
            *((*preview.engine.identities.notes(own), *beliefs.rule_notes.get(race.id, ())) if own else ()),
        )
        gaps = tuple(gap for gap in Gap if found.get(gap))
        feeds = preview.feeds_of.get(race.id, [])
        checks.append(RaceCheck(race, feeds, votes.get(race.id, 0), units, parties, polls, gaps, notes))
    return checks, (*election.notes, *beliefs.notes[""])


def _listed(units: ReportingUnits) -> Iterator[int]:
    return (at for at, unit in enumerate(units.unit_id) if unit and units.unit_row[at] != BLANK)


def _units(units: ReportingUnits) -> tuple[int, int]:
    sizes = units.reference.size[units.unit_known[list(_listed(units))]]
    return int(np.isfinite(sizes).sum()), len(sizes)


def _parties(units: ReportingUnits) -> tuple[int, int]:
    lines = zip(units.ballot, units.party_of, strict=True)
    matched = [party is not None for (name, _), party in lines if is_candidate(name)]
    return sum(matched), len(matched)


def _settings(race: Race, now: datetime) -> Mapping[Gap, object]:
    return {
        Gap.NO_CLOSING: not race.polls_close,
        Gap.OLD_CLOSING: race.polls_close and now - race.polls_close > _LONG_PAST,
        Gap.NO_RULE: not race.rule,
        Gap.SLICE: race.slice_of,
    }


def _baseline(
    election: Election, race: Race, own: ReportingUnits | None, units: tuple[int, int], parties: tuple[int, int]
) -> Mapping[Gap, object]:
    known = race.id in election.baselines
    return {
        Gap.NO_BASELINE: not known,
        Gap.UNITS: known and own and np.isfinite(own.reference.size).any() and units[0] < units[1],
        Gap.UNLISTED: own and sum(map(bool, own.unit_id)) > units[1],
        Gap.PARTIES: known and parties[0] < 2 <= parties[1],
    }
