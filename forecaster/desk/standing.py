"""Where a race stands under its rule: the facts and words that its alerts, its page and the board share."""

from dataclasses import dataclass
from functools import cached_property
from math import sqrt

from forecaster.desk.figures import chance_in_words, listed
from forecaster.desk.projection import is_safe, margin_needed
from forecaster.election.forecast import CandidateForecast, RaceForecast
from forecaster.election.race import Race, Rule, is_pool
from forecaster.text import count_of

IN_DOUBT = 0.01  # an outcome is open while it has this chance of going the other way
_STRAGGLERS = 0.005  # the part of a count that may still be out when it is called all but complete
_ANYTHING = 130  # points: a 90% range of leads as wide as this rules out no ordinary result
_YES, _NO = {"yes", "for", "approve", "approved"}, {"no", "against", "reject", "rejected"}


def doubt(probability: float) -> float:
    return min(probability, 1 - probability)


@dataclass(frozen=True)
class Standing:
    """The facts of one race's forecast. Those that compare two candidates are only for a race that is `contested`."""

    forecast: RaceForecast

    @property
    def race(self) -> Race:
        return self.forecast.race

    @cached_property
    def counted(self) -> int:
        return self.forecast.counted

    @cached_property
    def contenders(self) -> tuple[CandidateForecast, ...]:
        return self.forecast.contenders

    @property
    def contested(self) -> bool:
        return len(self.contenders) > self.race.votes_each

    @property
    def waits_for_write_ins(self) -> bool:
        """Whether a pool of write-ins, whose votes nobody can yet name, is among the likeliest to be elected."""
        leading = self.by_place_chance[: self.race.seats] if self.race.seats > 1 else self.contenders[:1]
        return any(is_pool(row.candidate) for row in leading)

    @property
    def informed(self) -> bool:
        """Whether the forecast says anything. With no votes, all shares may be alike, or the range useless."""
        favourite = self.favourite
        tells_apart = abs(favourite.share - self.contenders[-1].share) > 1e-6
        return self.counted > 0 or (tells_apart and favourite.lead_hi90 - favourite.lead_lo90 < _ANYTHING)

    @property
    def favourite(self) -> CandidateForecast:
        return self.contenders[0]

    @cached_property
    def rival(self) -> CandidateForecast:
        return max(self.contenders[1:], key=lambda candidate: candidate.share)

    @cached_property
    def columns(self) -> tuple[int, int]:
        """The favourite's and the rival's columns, in arrays that have one for each candidate."""
        return self.forecast.candidates.index(self.favourite), self.forecast.candidates.index(self.rival)

    @cached_property
    def by_votes(self) -> list[CandidateForecast]:
        return sorted(self.contenders, key=lambda candidate: -candidate.votes)

    @property
    def by_share(self) -> list[CandidateForecast]:
        """Everyone, by forecast share, with the contenders first."""
        return sorted(self.forecast.candidates, key=lambda row: (row not in self.contenders, -row.share))

    @property
    def leader(self) -> CandidateForecast:
        """The leader of the counted votes; in a tie, the likelier to finish first."""
        return self.by_votes[0]

    @property
    def gap(self) -> int:
        return self.leader.votes - self.by_votes[1].votes

    @property
    def counted_lead(self) -> float:
        """The leader's counted lead, in points."""
        return 100 * self.gap / max(self.counted, 1)

    def counted_share(self, row: CandidateForecast) -> float:
        """A candidate's share of the counted votes, in per cent."""
        return 100 * row.votes / max(self.counted, 1)

    @property
    def part_counted(self) -> float:
        return self.counted / max(self.counted + self.forecast.remaining, 1)

    @cached_property
    def complete(self) -> bool:
        """Whether so few votes can be left that they would not change who is first."""
        most_left = self.forecast.remaining_hi90
        if not self.counted or most_left > self.counted * _STRAGGLERS:
            return False
        return not (most_left and self.contested) or (self.gap > most_left and self.leader is self.favourite)

    @cached_property
    def measure(self) -> CandidateForecast | None:
        """The Yes side, where the race is a question that passes by clearing a threshold."""
        sides = {candidate.candidate.casefold(): candidate for candidate in self.contenders}
        yes = next((side for name, side in sides.items() if name in _YES), None)
        is_question = len(sides) == 2 and not _NO.isdisjoint(sides) and not self.race.slice_of
        return yes if is_question and yes and yes.threshold_probability is not None else None

    @property
    def anyone_clears(self) -> float:
        """The chance that someone ends above the threshold: exact from one half up, where only one can."""
        return min(sum(candidate.threshold_probability or 0 for candidate in self.contenders), 1.0)

    @cached_property
    def by_place_chance(self) -> list[CandidateForecast]:
        return sorted(self.contenders, key=lambda row: (-round(row.place_probability or 0, 2), -row.share))

    @cached_property
    def rule_doubt(self) -> float:
        """How open the race is in what its rule turns on, beyond who finishes first."""
        if self.race.slice_of:
            return 0
        thresholds = max((doubt(row.threshold_probability or 0) for row in self.contenders), default=0)
        places = max((doubt(row.place_probability or 0) for row in self.contenders), default=0)
        if self.race.rule is Rule.MAJORITY:
            places *= 1 - self.anyone_clears  # second place matters only in a runoff
        return max(thresholds, places)

    def is_clear_of_threshold(self, name: str) -> bool:
        """Whether a side of the threshold is safe to project. A share p moves √(p (1 - p)) times an even lead."""
        bar = self.race.share_to_clear or 0
        scale = 100 / max(bar * (100 - bar), 1) ** 0.5
        row = next((row for row in self.contenders if row.candidate == name), self.favourite)
        low = row.share_lo90 - bar if row.share > bar else bar - row.share_hi90
        return is_safe(self.forecast, scale * abs(row.share - bar), scale * low)

    @property
    def _is_last_place_clear(self) -> bool:
        """Whether the last place is safe. The gap between two small shares moves less than an even race's lead."""
        places, shares = self.race.places, sorted((row.share for row in self.contenders), reverse=True)
        if not 1 < places < len(shares) or (self.race.rule is Rule.MAJORITY and self.anyone_clears > 0.5):
            return True
        last_in, first_out = shares[places - 1 : places + 1]
        return last_in - first_out >= margin_needed(self.forecast) * sqrt((last_in + first_out) / 100)

    @cached_property
    def settled(self) -> bool:
        """Whether first place is projected, and what else the rule turns on would outlast the same unseen votes."""
        if not self.favourite.projected or self.rule_doubt >= IN_DOUBT:
            return False
        name = (self.measure or self.favourite).candidate
        return self._is_last_place_clear and (self.race.share_to_clear is None or self.is_clear_of_threshold(name))


def goal(race: Race) -> str:
    """What finishing first means under the race's rule, in words that follow "likely to" or "will"."""
    if race.slice_of:
        return "finish first in this county"
    if race.rule is Rule.PLURALITY and race.seats == 1 and race.threshold is None:
        return "win"
    if race.rule is Rule.RANKED_CHOICE:
        return "finish first on first choices"
    return "be the largest list" if race.rule is Rule.PARTY_LIST else "finish first"


def rule_sentence(standing: Standing) -> str:
    """What decides the race besides first place, with its chance; empty if nothing is known to."""
    race, bar = standing.race, standing.race.share_to_clear
    if race.slice_of:
        return ""
    if standing.measure:
        passes = chance_in_words(standing.measure.threshold_probability or 0)
        return f"The measure passes only with over {bar:g}% of the vote; the chance of that is {passes}."
    if race.rule is Rule.PARTY_LIST:
        return "" if bar is None else _lists(standing, bar)
    if race.rule is Rule.MAJORITY:
        runoff = chance_in_words(1 - standing.anyone_clears)
        return f"Unless someone takes over {bar:g}%, the first two go to a runoff; the chance of a runoff is {runoff}."
    if race.rule is Rule.RANKED_CHOICE:
        return (
            f"Only over {bar:g}% of first choices settles the race, and the chance of that is "
            f"{chance_in_words(standing.anyone_clears)}; otherwise later choices decide it, and they are not forecast."
        )
    if race.places > 1:
        return _places(standing)
    if bar is not None:
        clears = chance_in_words(standing.favourite.threshold_probability or 0)
        return f"The threshold is {bar:g}%, and the chance that {standing.favourite.candidate} clears it is {clears}."
    return "Finishing first may not be enough: it takes a supermajority." if race.rule is Rule.SUPERMAJORITY else ""


def _lists(standing: Standing, bar: float) -> str:
    chances = {row.candidate: row.threshold_probability or 0 for row in standing.contenders}
    safe = sum(probability > 1 - IN_DOUBT for probability in chances.values())
    open_lists = [f"{name} ({chance_in_words(p)})" for name, p in chances.items() if doubt(p) >= IN_DOUBT]
    if not safe and not open_lists:
        return f"No list is likely to clear the {bar:g}% threshold."
    if not safe or len(open_lists) > 4:
        return f"The {bar:g}% threshold is in doubt for {count_of(len(open_lists), 'list')}."
    sure = f"{count_of(safe, 'list')} {'is' if safe == 1 else 'are'} all but sure to clear the {bar:g}% threshold"
    return f"{sure}; it is in doubt for {listed(open_lists)}." if open_lists else f"{sure}."


def _places(standing: Standing) -> str:
    race = standing.race
    if len(standing.contenders) <= race.places:
        return "Both candidates advance, whoever is first."
    prize = {Rule.TOP_TWO: "advance", Rule.PLURALITY: "are elected"}.get(race.rule, "take the seats")
    best = standing.by_place_chance[: race.places]
    chances = [f"{row.candidate} ({chance_in_words(row.place_probability or 0)})" for row in best]
    return (
        f"The first {'two' if race.places == 2 else race.places} {prize}; the best chances belong to {listed(chances)}."
    )
