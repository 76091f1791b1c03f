"""The words and charts of `polls`, and of `polls --classic`."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np

from forecaster.desk.figures import chance, chance_in_words, lead_range, points, share, signed_points
from forecaster.election.errors import ForecasterError
from forecaster.matching.poll_races import UNNAMED_RACE
from forecaster.methods.checks import require_unused
from forecaster.methods.explanations.explanation import (
    CaptionedChart,
    Explanation,
    TextTable,
    chance_axis,
    exact_chance,
    from_zero,
)
from forecaster.methods.poll_files import read_poll_file
from forecaster.methods.polls import PollWeight, RacePolls, combine_polls
from forecaster.methods.polls_classic import DISCOUNT, ClassicPolls, classic_polls, classic_race, parse_leads
from forecaster.model.prior.constants import CONSTANTS
from forecaster.site.charts import Axis, Chart, Dots, Guide, Line
from forecaster.site.race.polls_panel import polls_chart
from forecaster.text import count_of

MOST_CHARTED = 24  # races on one page
_MOST_LISTED = 15  # polls
_METHOD = (
    "Newer and larger polls weigh more, and one firm’s repeated polls weigh less. Each is corrected for its firm’s "
    "lean, its sponsor and its kind of sample. The ranges are for the result: they include the error that polls share."
)

Result = RacePolls | ClassicPolls
_TITLE = "Discounted polls, as first published"
_MOST_STEPS = 15
_WARNING = (
    "This published rule treats polls as independent, so it is too sure of itself. "
    "For a forecast, give a file of polls without --classic."
)


def polls_explanation(
    path: Path | None, race: str | None, election_day: date | None, half_life: float | None
) -> Explanation:
    if path is None:
        raise ForecasterError("Give a FILE of polls, or --classic with --leads and --sd.")
    file = read_poll_file(path)
    results = combine_polls(file, race, election_day, CONSTANTS.half_life if half_life is None else half_life)
    missing = sorted(set(file.chosen(race)) - {result.race for result in results})
    left_out = [
        *file.notes,
        *(f"Race '{name}' is left out: it has no usable poll by election day." for name in missing),
    ]
    data, notes = races_data(results, left_out), races_notes(results, left_out)
    if len(results) > 1:
        lede = f"{path.name} has polls of {len(results)} races. Pick one with --race to see each poll’s weight."
        charted = sorted(results, key=lambda result: result.win_probability)[:MOST_CHARTED]
        notes += [f"A page charts only the {MOST_CHARTED} closest races."] * (len(results) > MOST_CHARTED)
        figures = partial(_paths, charted)
        return Explanation(
            data, "What the polls say", lede, figures, [_METHOD], listings=[_races(results)], notes=notes
        )
    (only,) = results
    lede = (
        f"{only.candidate} leads {only.rival} by a likely {points(only.lead)} points, with a 90% range of "
        f"{lead_range(only.lead_lo90, only.lead_hi90)}. From {count_of(len(only.polls), 'poll')}, the chance of "
        f"finishing first is {chance_in_words(only.win_probability)}."
    )
    title = "What the polls say" + (f": {only.race}" if only.race != UNNAMED_RACE else "")
    listings = [_shares(only), _heaviest(only)]
    return Explanation(data, title, lede, partial(_figures, only), [_METHOD], listings=listings, notes=notes)


def races_data(results: Sequence[Result], notes: Sequence[str]) -> dict[str, object]:
    """With one race, its headline figures also stand at the top."""
    headline = ("race", "candidate", "rival", "lead", "lead_lo90", "lead_hi90", "win_probability")
    top = {key: getattr(results[0], key) for key in headline if len(results) == 1 and hasattr(results[0], key)}
    return top | {"races": results, "notes": notes}


def races_notes(results: Sequence[Result], notes: Sequence[str]) -> list[str]:
    if len(results) == 1:
        return [*notes, *results[0].notes]
    noted = sum(bool(result.notes) for result in results)
    aside = f"Questions or answers were set aside in {count_of(noted, 'race')}; --race or --json names them."
    return [*notes, *[aside] * bool(noted)]


def _races(results: Sequence[RacePolls]) -> TextTable:
    rows = [
        (
            result.race,
            result.candidate,
            result.rival,
            signed_points(result.lead),
            f"{signed_points(result.lead_lo90)} to {signed_points(result.lead_hi90)}",
            chance(result.win_probability),
            str(len(result.polls)),
        )
        for result in results
    ]
    return TextTable("Races", ("Race", "Ahead", "Second", "Lead", "90% range", "Chance", "Polls"), rows)


def _shares(result: RacePolls) -> TextTable:
    rows = [
        (
            row.candidate + (f" ({row.party})" if row.party.casefold() not in ("", row.candidate.casefold()) else ""),
            share(row.share),
            f"{share(row.share_lo90)} to {share(row.share_hi90)}",
            chance(row.win_probability) if row.win_probability else "",
        )
        for row in result.shares
    ]
    return TextTable("Likely shares", ("Candidate", "Share", "90% range", "Chance of first"), rows)


def _heaviest(result: RacePolls) -> TextTable:
    listed = sorted(result.polls, key=lambda poll: -poll.weight)[:_MOST_LISTED]
    rows = [
        (_pollster(poll), str(poll.end_date), _sample(poll), signed_points(poll.lead), share(100 * poll.weight))
        for poll in listed
    ]
    cut = len(listed) < len(result.polls)
    title = f"The {len(listed)} heaviest of {len(result.polls)} polls (--json has all)" if cut else "The polls"
    return TextTable(title, ("Pollster", "Ended", "Sample", "Lead", "Weight"), rows)


def _pollster(poll: PollWeight) -> str:
    return (poll.pollster or "Unnamed") + (f" (for {poll.partisan})" if poll.partisan else "")


def _sample(poll: PollWeight) -> str:
    return f"{f'{poll.sample_size:,.0f}' if poll.sample_size else '?'} {poll.population.upper()}".strip()


def _figures(result: RacePolls) -> list[CaptionedChart]:
    path = _path_figure(result, "The average over time")
    days, weights = np.array([(poll.end_date.toordinal(), 100 * poll.weight) for poll in result.polls]).T
    axis = from_zero(weights, label="Per cent of the present average")
    chart = Chart(
        "Each poll’s weight, by the day it ended", path.chart.x, axis, [Dots(days, weights, "A poll", "hollow", 4)]
    )
    return [path, CaptionedChart("Each poll’s weight", chart)]


def _paths(results: Sequence[RacePolls]) -> list[CaptionedChart]:
    return [_path_figure(result, result.race) for result in results]


def _path_figure(result: RacePolls, title: str) -> CaptionedChart:
    polls = [(poll.end_date, poll.lead, poll.weight) for poll in result.polls]
    return CaptionedChart(title, polls_chart(result.candidate, result.rival, result.path, polls))


def classic_polls_explanation(
    path: Path | None, race: str | None, leads: str | None, sd: float | None, discount: float | None
) -> Explanation:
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
    listing = TextTable("Races", ("Race", "Candidate", "Rival", "Chance", "Polls"), rows)
    lede = f"{path.name} has polls of {len(results)} races. Pick one with --race to follow it poll by poll."
    notes += [f"A page charts only the first {MOST_CHARTED} races."] * (len(results) > MOST_CHARTED)
    figures = partial(_classic_paths, results[:MOST_CHARTED])
    return Explanation(data, _TITLE, lede, figures, warnings=[_WARNING], listings=[listing], notes=notes)


def _one_race(result: ClassicPolls, data: object, notes: Sequence[str]) -> Explanation:
    whose = f"{result.candidate}’s chance of beating {result.rival}" if result.candidate else "the chance of winning"
    lede = (
        f"After {count_of(len(result.path), 'poll')} and with a discount of {result.discount:g}, "
        f"{whose} is {exact_chance(result.win_probability)}."
    )
    rows = [
        (str(place), signed_points(step.lead), f"{step.sd:.1f}", exact_chance(step.win_probability))
        for place, step in enumerate(result.path, 1)
    ]
    listing = TextTable("The latest polls", ("Poll", "Lead", "Sd", "Chance after it"), rows[-_MOST_STEPS:])
    return Explanation(
        data, _TITLE, lede, partial(_classic_figures, result), warnings=[_WARNING], listings=[listing], notes=notes
    )


def _classic_figures(result: ClassicPolls) -> list[CaptionedChart]:
    return [
        CaptionedChart("Poll by poll", _by_poll(result)),
        CaptionedChart("Against the discount", _by_discount(result)),
    ]


def _classic_paths(results: Sequence[ClassicPolls]) -> list[CaptionedChart]:
    return [CaptionedChart(result.race, _by_poll(result)) for result in results]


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
