"""The words and charts of `polls --classic`."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from forecaster.desk.figures import signed_points
from forecaster.election.errors import ForecasterError
from forecaster.methods.accounts.account import Account, Figure, Listing
from forecaster.methods.accounts.charts import chance_axis, exact_chance
from forecaster.methods.accounts.polls import MOST_CHARTED, races_data, races_notes
from forecaster.methods.checks import require_unused
from forecaster.methods.poll_files import read_poll_file
from forecaster.methods.polls_classic import DISCOUNT, ClassicPolls, classic_polls, classic_race, parse_leads
from forecaster.site.charts.axis import Axis
from forecaster.site.charts.chart import Chart, Dots, Guide, Line
from forecaster.wording import count_of

_TITLE = "Discounted polls, as first published"
_MOST_LISTED = 15
_WARNING = (
    "This published rule treats polls as independent, so it is too sure of itself. "
    "For a forecast, give a file of polls without --classic."
)


def classic_polls_account(
    path: Path | None, race: str | None, leads: str | None, sd: float | None, discount: float | None
) -> Account:
    discount = DISCOUNT if discount is None else discount
    if path is None:
        require_unused("only goes with a FILE of polls", race=race)
        if leads is None or sd is None:
            raise ForecasterError("Give --classic a FILE of polls, or both --leads and --sd.")
        result = classic_polls(parse_leads(leads), sd, discount)
        return _one_race(result, result, ())
    require_unused("cannot go with a FILE of polls", leads=leads)
    file = read_poll_file(path)
    results = [classic_race(file, name, sd, discount) for name in file.chosen(race)]
    data, notes = races_data(results, file.notes), races_notes(results, file.notes)
    if len(results) == 1:
        return _one_race(results[0], data, notes)
    rows = [(r.race, r.candidate, r.rival, exact_chance(r.win_probability), str(len(r.path))) for r in results]
    listing = Listing("Races", ("Race", "Candidate", "Rival", "Chance", "Polls"), rows)
    lede = f"{path.name} has polls of {len(results)} races. Pick one with --race to follow it poll by poll."
    notes += [f"A page charts only the first {MOST_CHARTED} races."] * (len(results) > MOST_CHARTED)
    figures = partial(_paths, results[:MOST_CHARTED])
    return Account(data, _TITLE, lede, figures, warnings=[_WARNING], listings=[listing], notes=notes)


def _one_race(result: ClassicPolls, data: object, notes: Sequence[str]) -> Account:
    whose = f"{result.candidate}’s chance of beating {result.rival}" if result.candidate else "the chance of winning"
    lede = (
        f"After {count_of(len(result.path), 'poll')} and with a discount of {result.discount:g}, "
        f"{whose} is {exact_chance(result.win_probability)}."
    )
    rows = [
        (str(place), signed_points(step.lead), f"{step.sd:.1f}", exact_chance(step.win_probability))
        for place, step in enumerate(result.path, 1)
    ]
    listing = Listing("The latest polls", ("Poll", "Lead", "Sd", "Chance after it"), rows[-_MOST_LISTED:])
    return Account(data, _TITLE, lede, partial(_figures, result), warnings=[_WARNING], listings=[listing], notes=notes)


def _figures(result: ClassicPolls) -> list[Figure]:
    return [Figure("Poll by poll", _by_poll(result)), Figure("Against the discount", _by_discount(result))]


def _paths(results: Sequence[ClassicPolls]) -> list[Figure]:
    return [Figure(result.race, _by_poll(result)) for result in results]


def _by_poll(result: ClassicPolls) -> Chart:
    chances = 100 * np.array([0.5, *(step.win_probability for step in result.path)])
    polls = np.arange(len(chances))
    return Chart(
        "The chance of winning after each poll",
        Axis(0, polls[-1], "Polls taken in, oldest first", least_step=1),
        _chance_axis(result),
        [Line(polls, chances), Dots(polls[1:], chances[1:])],
        [Guide("y", 50)],
    )


def _by_discount(result: ClassicPolls) -> Chart:
    discounts, chances = np.array(result.sensitivity).T
    return Chart(
        "The final chance of winning against the discount",
        Axis(0, discounts[-1], "Discount"),
        _chance_axis(result),
        [Line(discounts, 100 * chances), Dots([result.discount], [100 * result.win_probability], "As given", radius=4)],
        [Guide("y", 50)],
    )


def _chance_axis(result: ClassicPolls) -> Axis:
    return chance_axis(f"{result.candidate}’s chance of winning" if result.candidate else "Chance of winning")
