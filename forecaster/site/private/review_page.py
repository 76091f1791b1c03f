"""The night's report card, as a page that needs no other file and as a few lines of text."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from math import isnan

import numpy as np
from numpy.typing import ArrayLike
from propcache import cached_property

from forecaster.desk.figures import listed, points
from forecaster.desk.report_card import Marked, Said, Stage, stages
from forecaster.election.arrays import Floats
from forecaster.election.decision import EDITORS
from forecaster.site.charts import Axis, Band, Chart, Dots, Guide, Line, Mark, per_cent, signed
from forecaster.site.theme import Theme, clock
from forecaster.text import count_of

_CHARTED = 24  # races, besides those with a wrong or retracted projection
_NAMED = 8
_EARLY = 40  # per cent counted; the ranges before that may run off the chart, or a close race would be a flat line
_ALL_BUT_DONE = 99.5  # per cent counted
_FEW = 10  # races: among fewer, coverage is mostly luck


@dataclass(frozen=True)
class ReportCard:
    races: Sequence[Marked]
    unmarked: Mapping[str, Sequence[str]]  # races' names, by the end of a sentence that says why
    majorities: Sequence[Said] = ()
    unused: Sequence[str] = ()  # a sentence for each kind of row in the result that marks nothing
    zone: tzinfo = UTC

    @cached_property
    def stages(self) -> list[Stage]:
        return stages(self.races)

    @cached_property
    def by_interest(self) -> list[Marked]:
        return sorted(self.races, key=lambda race: (not race.is_troubled, race.lead))

    @property
    def charted(self) -> list[Marked]:
        moving = [race for race in self.by_interest if len(race.history) > 1]
        return [race for at, race in enumerate(moving) if at < _CHARTED or race.is_troubled]

    @cached_property
    def projections(self) -> list[Said]:
        """The wrong ones first, and otherwise in the order told."""
        return sorted([*self.majorities, *(each for race in self.races for each in race.projections)], key=_wrong_first)

    @cached_property
    def calls(self) -> list[Said]:
        return sorted((each for race in self.races for each in race.calls), key=_wrong_first)

    @property
    def caveats(self) -> Iterator[str]:
        if unofficial := sum(not race.is_final for race in self.races):
            which = "every race" if unofficial == len(self.races) else f"{unofficial} of the {len(self.races)} races"
            yield (
                f"The “result” of {which} here is only the last count received, which is unofficial and may change. "
                "To mark against certified totals, give them with --result."
            )
        yield from self.unused
        for why, names in self.unmarked.items():
            shown = [*names[:_NAMED], f"{len(names) - _NAMED} more"] if len(names) > _NAMED else list(names)
            yield f"Not marked, as {why}: {listed(shown)}."

    @property
    def verdict(self) -> str:
        if not self.races:
            return "No race can be marked yet."
        projected = sum(bool(race.projections) for race in self.races)
        wrong = sum(each.right is False for each in self.projections)
        retracted = sum(bool(each.withdrawn) for each in self.projections)
        words = f"The model projected {projected} of {count_of(len(self.races), 'race')}"
        if self.projections:
            words += f", with {_some(wrong, 'wrong projection')} and {_some(retracted, 'retraction')}"
        if wrong_calls := sum(each.right is False for each in self.calls):
            words += f". {count_of(wrong_calls, 'call')} {'was' if wrong_calls == 1 else 'were'} wrong"
        if forecasts := sum(stage.races for stage in self.stages):
            held = sum(stage.within90 for stage in self.stages)
            words += f". Its 90% range held the result in {held} of {count_of(forecasts, 'forecast')}"
            words += f" ({held / forecasts:.0%})"
        luck = " With so few races, such figures are mostly luck." if forecasts and len(self.races) < _FEW else ""
        return f"{words}.{luck}"

    @property
    def mistakes(self) -> list[str]:
        return [self.sentence(each) for each in (*self.projections, *self.calls) if each.right is False]

    @property
    def others(self) -> list[str]:
        """The other projections that were retracted, and the editors' other calls."""
        told = [each for each in self.projections if each.withdrawn] + [
            each for each in self.calls if each.by == EDITORS
        ]
        return [self.sentence(each) for each in told if each.right is not False]

    def sentence(self, said: Said) -> str:
        mark = {True: "Right", False: "Wrong", None: "Not marked"}[said.right] + (
            "" if said.is_final else " on the last count"
        )
        when, then = clock(said.time, self.zone), said.withdrawn and clock(said.withdrawn, self.zone)
        result = f"{'The result' if said.is_final else 'The last count'}: {said.result}."
        if said.by:
            who = "your editors" if said.by == EDITORS else said.by
            what = " ".join(filter(None, (said.candidate, said.words)))
            fate = f", and withdrew the call on {then}" if then else ""
            return f"{mark}: {who} called {said.subject} for {what} on {when}{fate}. {result}"
        what = (
            f"in {said.subject}, it was projected that {said.words},"
            if said.words
            else f"{said.subject} was projected for {said.candidate}"
        )
        fate = f"retracted {then}" if then else "never retracted"
        return f"{'Retracted' if said.right else mark}: {what} on {when}, and {fate}. {result}"


def _wrong_first(said: Said) -> tuple[bool, datetime]:
    return said.right is not False, said.time


def _some(number: int, thing: str) -> str:
    return count_of(number, thing) if number else f"no {thing}"


def review_page(card: ReportCard, theme: Theme) -> str:
    return theme.render("review.html.j2", card=card, charts=lambda race: _charts(race, card.zone))


def review_text(card: ReportCard) -> str:
    lines = [*card.mistakes, card.verdict, *card.caveats, *card.others]
    if card.stages:
        layout = "{:<20}{:>6}{:>8}{:>8}{:>11}{:>7}{:>14}"
        lines += ["", layout.format("stage", "races", "in 50%", "in 90%", "favourite", "miss", "count's miss")]
        for stage in card.stages:
            parts = (f"{part / stage.races:.0%}" for part in (stage.within50, stage.within90, stage.favourite_right))
            misses = ("" if isnan(miss) else points(miss) for miss in (stage.miss, stage.count_miss))
            lines.append(layout.format(stage.name, stage.races, *parts, *misses).rstrip())
        lines.append("A miss is the median distance from the final lead, in points.")
    return "\n".join(lines)


def _charts(race: Marked, zone: tzinfo) -> list[Chart]:
    """A race's forecasts against the count, which spreads out the busiest hours, and against the clock."""
    start = max(int((race.counted > 0).argmax()) - 1, 0)
    times = race.history.times[start:]
    counted = np.minimum.accumulate(100 * race.counted[start:][::-1])[::-1].clip(
        max=100
    )  # a correction never turns back
    low, middle, high = (race.track(figure)[start:] for figure in ("lead_lo90", "lead", "lead_hi90"))
    late = counted >= min(_EARLY, counted[-1])
    leads = Axis.covering(low[late], high[late], [race.lead, 0], label=f"{race.first}’s lead, points", spell=signed)
    result = Guide("y", race.lead, "Result" if race.is_final else "Last count")
    called = [each.time.timestamp() for each in race.projections]
    rows = (np.searchsorted(times, called, "right") - 1).clip(min=0)

    def chart(axis: Axis, x: Floats, projected: ArrayLike) -> Chart:
        steps, has_votes = np.append(x.repeat(2)[1:], max(x[-1], axis.end)), counted.repeat(2) > 0
        marks: list[Mark] = [Band(steps, low.repeat(2), high.repeat(2), "90% range")]
        if has_votes.any():
            marks.append(Line(steps[has_votes], race.counted_lead[start:].repeat(2)[has_votes], "Counted", "dotted"))
        marks.append(Line(steps, middle.repeat(2), "Forecast"))
        if called:
            marks.append(Dots(projected, middle[rows], "Projected", radius=5))
        about = f"{race.race.name}: {race.first}’s forecast lead against the result, by {axis.label.lower()}."
        return Chart(about, axis, leads, marks, [result], height=170)

    # The weeks in which the last stragglers come would squeeze the night into a sliver.
    first = times[min(1, len(times) - 1)]
    last = max(times[np.searchsorted(counted[:-1], _ALL_BUT_DONE)], *called, first + 60)
    room = (last - first) * 0.05
    return [
        chart(Axis(0, 100, "Share of the final vote counted", per_cent), counted, counted[rows]),
        chart(Axis.of_times(first - room, last + room, zone), times.clip(first - room, last + room), called),
    ]
