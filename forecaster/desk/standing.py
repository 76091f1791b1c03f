"""Where a race stands under its rule: the facts that its alerts, its page and the board share."""

from collections.abc import Iterable
from math import ceil, log10

from propcache import under_cached_property as cached_property

from forecaster.desk.figures import share
from forecaster.election.forecast import CandidateForecast, Margin, RaceForecast
from forecaster.election.outcome import Claim, Fate, Outcome, last_round, outcome_of
from forecaster.election.race import Race, Stake, is_pool
from forecaster.phrases import Numeral

IN_DOUBT = 0.01  # an outcome is open while it has this chance of going the other way
_STRAGGLERS = 0.005  # the part of a count that may still be out when it is called all but complete
_ANYTHING = 130  # points: a 90% range of leads as wide as this rules out no ordinary result
_NEARLY_ALL, _SLIGHT = 0.95, 0.2  # parts of the vote, and of the forecast lead
PLACES_TAKEN = (Fate.FIRST, Fate.ELECTED, Fate.ADVANCES, Fate.PASSES, Fate.FAILS)


class Standing:
    """The facts of one race's forecast. Those that compare two candidates are only for a race that is `contested`.

    They are about the last place in doubt: with three seats, the favourite is whoever is likeliest to take the third.
    """

    __slots__ = ("_cache", "contenders", "contested", "counted", "forecast", "race")

    def __init__(self, forecast: RaceForecast) -> None:
        self.forecast, self.race, self._cache = forecast, forecast.race, forecast.facts
        self.counted, self.contenders, self.contested = forecast.counted, forecast.contenders, forecast.contested

    @cached_property
    def waits_for_write_ins(self) -> bool:
        """Whether a pool of write-ins, whose votes nobody can yet name, is among the likeliest to be elected."""
        several = self.race.stake is Stake.PLACES
        leading = self.by_place_chance[: self.race.places] if several else self.contenders[:1]
        likely = (row for row in self.forecast.candidates if self.contested and (row.outcome_probability or 0) > 0.5)
        return any(is_pool(row.candidate) for row in (*leading, *likely))

    @cached_property
    def informed(self) -> bool:
        """Whether the forecast says anything. With no votes, all shares may be alike, or the range useless."""
        if self.is_too_early or not self.race.shows_forecast:
            return False
        favourite = self.contenders[0]
        tells_apart = self.forecast.grounds.has_prior and abs(favourite.share - self.contenders[-1].share) > 1e-6
        return self.counted > 0 or (tells_apart and favourite.lead_hi90 - favourite.lead_lo90 < _ANYTHING)

    @property
    def is_too_early(self) -> bool:
        """Whether a few first votes are all that the forecast has. Those are from the quickest places, and mislead."""
        grounds = self.forecast.grounds
        has_no_other_grounds = not grounds.has_prior or grounds.prior_weight < _SLIGHT
        return self.counted > 0 and grounds.undescribed > _NEARLY_ALL and has_no_other_grounds

    @property
    def is_forecast(self) -> bool:
        """Whether readers are shown estimates of what is still to come."""
        return self.race.shows_forecast and not self.complete

    @property
    def all_advance(self) -> bool:
        return self.race.stake is Stake.PLACES and len(self.contenders) <= self.race.places

    @cached_property
    def place(self) -> int:
        """The finishing position that the race turns on."""
        return self.race.places if self.forecast.margin and self.race.stake is not Stake.RANKED else 1

    def row(self, name: str) -> CandidateForecast:
        return next(row for row in self.forecast.candidates if row.candidate == name)

    @cached_property
    def favourite(self) -> CandidateForecast:
        return self.row(self.lead.candidate) if self.place > 1 else self.contenders[0]

    @cached_property
    def rival(self) -> CandidateForecast:
        return self.row(self.lead.rival) if self.place > 1 else max(self.contenders[1:], key=lambda row: row.share)

    @cached_property
    def lead(self) -> Margin:
        """The favourite's final lead, in the votes that are being counted."""
        if self.place > 1 and self.forecast.margin:
            return self.forecast.margin
        row = self.favourite
        leads = row.lead, row.lead_lo50, row.lead_hi50, row.lead_lo90, row.lead_hi90
        return Margin(row.candidate, self.rival.candidate, *leads, row.win_probability)

    @property
    def margin(self) -> Margin:
        """The lead that decides, which under ranked choice is that of the last round."""
        return self.forecast.margin or self.lead

    @cached_property
    def measure(self) -> CandidateForecast | None:
        """The Yes side, where the race is a question."""
        return self.row(self.race.answers[0]) if self.race.stake is Stake.MEASURE else None

    @cached_property
    def against_threshold(self) -> CandidateForecast | None:
        """Whose share the race turns on, where a threshold matters more than any rival."""
        if self.race.stake is Stake.MAJORITY and self.place == 1 and len(self.contenders) > 2:
            return self.favourite if (self.rival.outright_probability or 0) <= 1 - self.anyone_clears else None
        return self.measure

    @cached_property
    def outlook(self) -> tuple[CandidateForecast, float]:
        """Whom the forecast favours in what the race turns on, and their chance of it."""
        if self.place > 1 or self.measure or (self.race.stake is Stake.RANKED and self.race.seats == 1):
            rows = [self.favourite] if self.place > 1 else self.contenders
            row = max(rows, key=lambda row: row.outcome_probability or 0)
            return row, row.outcome_probability or 0
        return self.favourite, self.favourite.win_probability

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
    def by_count(self) -> list[CandidateForecast]:
        """The same by votes, as results are listed."""
        return sorted(self.by_share, key=lambda row: (row not in self.contenders, -row.votes))

    @cached_property
    def counted_pair(self) -> tuple[CandidateForecast, CandidateForecast]:
        """Who holds the place in the count, and who is next. In a tie, the likelier is first."""
        if self.measure:
            yes, no = map(self.row, self.race.answers)
            return (yes, no) if yes.candidate in self.outcome.elected else (no, yes)
        return self.by_votes[self.place - 1], self.by_votes[self.place]

    @property
    def leader(self) -> CandidateForecast:
        return self.counted_pair[0]

    @property
    def ahead(self) -> str:
        """The leader's name, unless there is none."""
        return self.leader.candidate if self.contested and self.gap else ""

    @cached_property
    def gap(self) -> int:
        """The further votes that the side behind would need to draw level."""
        if self.measure and self.race.share_to_clear != 50:
            return self.votes_from_threshold(self.measure)
        return abs(self.leader.votes - self.counted_pair[1].votes)

    def votes_from_threshold(self, row: CandidateForecast) -> int:
        """The further votes, all for or all against a candidate, that would bring their share to the threshold."""
        bar = (self.race.share_to_clear or 0) / 100
        excess = row.votes - bar * self.total_for(row)
        return ceil(round(excess / bar if excess > 0 else -excess / (1 - bar), 6))

    def total_for(self, row: CandidateForecast) -> int:
        """The votes of which a threshold is a share. For a measure's answers, those are just Yes and No."""
        answers = self.race.answers
        return sum(self.row(name).votes for name in answers) if row.candidate in answers else self.counted

    @cached_property
    def outcome(self) -> Outcome:
        """What the count decides as it stands. A call stands in for later rounds that are certified but not given."""
        if self.called_on_later_choices:
            return self._counted_outcome._replace(elected=self.called_on_later_choices, is_open=False)
        return self._counted_outcome

    @cached_property
    def _counted_outcome(self) -> Outcome:
        return outcome_of(self.race, self.forecast.votes)

    @cached_property
    def called_on_later_choices(self) -> tuple[str, ...]:
        if not (self.race.calls and self.forecast.is_certified and self._counted_outcome.is_open):
            return ()
        names = {row.candidate for row in self.contenders}
        called = (call.candidate for call in self.race.calls if not call.advances and call.candidate in names)
        elected = tuple(dict.fromkeys((*self._counted_outcome.elected, *called)))
        return elected if len(elected) == self.race.seats else ()

    @cached_property
    def goes_by_rounds(self) -> bool:
        return bool(self.race.rounds and last_round(self.race, self.forecast.votes))

    @property
    def counted_lead(self) -> float:
        """The leader's counted lead, in points."""
        return 100 * abs(self.leader.votes - self.counted_pair[1].votes) / max(self.counted, 1)

    def counted_share(self, row: CandidateForecast) -> float:
        """A candidate's share of the counted votes, in per cent."""
        return 100 * row.votes / max(self.counted, 1)

    def likely(self, row: CandidateForecast) -> CandidateForecast:
        """A row with its forecast shares as readers get them: an answer's are of Yes and No alone, as its count is."""
        if row.candidate not in self.race.answers or (valid := self.forecast.valid_share) == 100:
            return row
        low, middle, high = (min(100 * own / valid, 100) for own in (row.share_lo90, row.share, row.share_hi90))
        return row._replace(share_lo90=low, share=middle, share_hi90=high)

    def shown_share(self, row: CandidateForecast) -> str:
        """The share that a threshold asks about, with enough decimals to see on which side of it that lies."""
        own, bar = 100 * row.votes / max(self.total_for(row), 1), self.race.share_to_clear
        if bar is None or not 1e-9 < abs(own - bar) < 0.1:
            return share(own)
        return Numeral(f"{own:.{ceil(-log10(abs(own - bar)))}f}%")

    @cached_property
    def part_counted(self) -> float:
        return self.counted / max(self.counted + self.forecast.remaining, 1)

    @cached_property
    def complete(self) -> bool:
        """Whether the count is certified, or so few votes can be left that they would not change its outcome."""
        most_left = self.forecast.remaining_hi90
        if not self.counted or self.forecast.is_certified:
            return self.counted > 0
        if most_left > self.counted * _STRAGGLERS or not (most_left and self.contested):
            return not most_left or most_left <= self.counted * _STRAGGLERS
        if self.race.stake is Stake.MAJORITY and self.votes_from_threshold(self.by_votes[0]) <= most_left:
            return False
        return self.gap > most_left and self.leader is (self.outlook[0] if self.measure else self.favourite)

    @property
    def anyone_clears(self) -> float:
        """The chance that somebody wins with no runoff or later choices."""
        return self.forecast.outright_probability

    @cached_property
    def by_place_chance(self) -> list[CandidateForecast]:
        return sorted(self.contenders, key=lambda row: (-round(row.place_probability or 0, 2), -row.share))

    @cached_property
    def doubt(self) -> float:
        """How open the race is in what its rule decides."""
        if self.race.stake is Stake.LISTS:
            return max(
                1 - self.favourite.win_probability, *(_doubt(row.threshold_probability) for row in self.contenders)
            )
        if self.all_advance:
            return 0
        runoff = _doubt(self.anyone_clears) if self.race.stake is Stake.MAJORITY else 0
        return max(1 - self.outlook[1] if self.place > 1 or not runoff or self.anyone_clears > 0.5 else 0, runoff)

    @cached_property
    def projected(self) -> list[str]:
        """Those who are projected to be elected or go on, or the answer that is projected to prevail."""
        return [name for fate, name in self.forecast.projections if fate in PLACES_TAKEN]

    @cached_property
    def settled(self) -> bool:
        """Whether every place is projected."""
        return fills_every_place(self, self.forecast.projections)


def fills_every_place(standing: Standing, claims: Iterable[Claim]) -> bool:
    race, fates = (
        standing.race,
        [fate for fate, _ in claims if fate in PLACES_TAKEN and is_of_outcome(standing.race, fate)],
    )
    places = race.places if Fate.ADVANCES in fates else 1 if standing.measure else race.seats
    return race.stake is not Stake.LISTS and len(fates) >= max(min(places, len(standing.contenders)), 1)


def is_of_outcome(race: Race, fate: Fate) -> bool:
    """First place may have been projected before the race had a rule under which it decides nothing."""
    return fate is not Fate.FIRST or race.stake is Stake.FIRST


def _doubt(probability: float | None) -> float:
    return min(probability or 0, 1 - (probability or 0))
