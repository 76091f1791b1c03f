"""Each candidate's votes in a whole race, from rows that tell them several times over."""

from collections import Counter

from forecaster.election.report import UNREADABLE, Counts


def race_totals(counts: Counts) -> dict[tuple[str, str], int]:
    """By race and candidate: the feed's own total where it gives one, and else the sum of one level of its parts.

    Unreadable rows are left out, and so is a candidate who has no other.
    """
    counts = counts[counts.status != UNREADABLE]
    keys = list(zip(counts.race.tolist(), counts.candidate.tolist(), strict=True))
    given: dict[tuple[tuple[str, str], str], int] = {}
    by_mode: Counter[tuple[tuple[str, str], str]] = Counter()
    for key, unit, mode, votes in zip(
        keys, counts.unit.tolist(), counts.mode.tolist(), counts.votes.tolist(), strict=True
    ):
        if mode:
            by_mode[key, unit] += votes
        else:
            given[key, unit] = votes
    sums = dict.fromkeys(keys, 0)
    for (key, unit), votes in {**by_mode, **given}.items():
        sums[key] += votes if unit else 0
    return {key: given.get((key, ""), max(votes, by_mode[key, ""])) for key, votes in sums.items()}
