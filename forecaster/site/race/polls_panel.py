"""What the polls said of a race, and whether the count bears them out."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np

from forecaster.election.forecast import LeadRange, RaceDetail
from forecaster.election.polls import AveragePoint, PollAverage, WeighedPoll
from forecaster.phrases import phrase
from forecaster.site.charts import Axis, Band, Chart, Dots, Guide, Line, signed
from forecaster.site.race.lead_charts import lead_axis, lead_label

_MOST_LISTED = 10
_CHARTED = timedelta(days=180)


@dataclass(frozen=True, slots=True)
class PollsPanel:
    average: PollAverage
    now: AveragePoint
    count_alone: LeadRange | None

    @property
    def chart(self) -> Chart | None:
        """The chart of the polls by date; None while they all ended on one day."""
        return _chart(self.average)

    @property
    def heaviest(self) -> list[WeighedPoll]:
        return sorted(self.average.polls, key=lambda poll: -poll.weight)[:_MOST_LISTED]

    @property
    def axis(self) -> Axis:
        """The axis for the polls' range beside the count's."""
        return lead_axis(*(end for lead in (self.now, self.count_alone) if lead for end in (lead.lo90, lead.hi90)))

    @property
    def ranges_overlap(self) -> bool:
        count = self.count_alone
        return count is not None and count.lo90 <= self.now.hi90 and self.now.lo90 <= count.hi90

    @property
    def count_agrees(self) -> bool:
        return self.count_alone is not None and self.now.lo90 <= self.count_alone.lead <= self.now.hi90


def polls_panel(detail: RaceDetail) -> PollsPanel | None:
    average = detail.polls
    if not average or not average.path:
        return None
    return PollsPanel(average, average.path[-1], detail.count_alone)


def _chart(average: PollAverage) -> Chart | None:
    last = average.path[-1].day
    path = [point for point in average.path if last - point.day <= _CHARTED]
    polls = [poll for poll in average.polls if last - poll.poll.end_date <= _CHARTED]
    if len(path) < 2 or not polls:
        return None
    dots = [(poll.poll.end_date, poll.lead, poll.weight) for poll in polls]
    return polls_chart(average.candidate, average.rival, path, dots)


def polls_chart(
    candidate: str, rival: str, path: Sequence[AveragePoint], polls: Sequence[tuple[date, float, float]]
) -> Chart:
    """The chart of polls and their average. Each of `polls` is the day that it ended, its lead and its weight."""
    days, middle, low, high = np.array([(point.day.toordinal(), *point[1:]) for point in path]).round(1).T
    if len(days) == 1:  # one day has no width to draw a band across
        days, middle, low, high = days + np.array([-0.5, 0.5]), *(np.repeat(row, 2) for row in (middle, low, high))
    ended, leads, weights = np.array([(day.toordinal(), lead, weight) for day, lead, weight in polls]).T
    radius = 1.5 + 3.5 * np.sqrt(weights / max(weights.max(), 1e-9))
    return Chart(
        phrase(
            "Polls of {name}’s lead over {rival} by date, with their average and its range", name=candidate, rival=rival
        ),
        Axis.of_days(path[0].day, path[-1].day),
        Axis.covering(low, high, leads, 0, label=lead_label(candidate, rival), spell=signed),
        [
            Band(days, low, high, phrase("90% range for the result")),
            Line(days, middle, phrase("Average")),
            Dots(ended, leads, phrase("A poll (larger weighs more)"), "hollow", radius),
        ],
        [Guide("y", 0)],
    )
