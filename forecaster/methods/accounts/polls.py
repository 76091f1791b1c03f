"""The `polls` command's words and charts."""

from collections.abc import Sequence
from datetime import date
from functools import partial
from pathlib import Path

import numpy as np

from forecaster.desk.figures import chance, chance_in_words, lead_range, points, share, signed_points
from forecaster.election.errors import ForecasterError
from forecaster.matching.poll_races import UNNAMED_RACE
from forecaster.methods.accounts.account import Account, Figure, Listing
from forecaster.methods.accounts.charts import from_zero
from forecaster.methods.poll_files import read_poll_file
from forecaster.methods.polls import PollWeight, RacePolls, combine_polls
from forecaster.methods.polls_classic import ClassicPolls
from forecaster.model.prior.constants import CONSTANTS
from forecaster.site.charts.chart import Chart, Dots
from forecaster.site.race.polls_panel import polls_chart
from forecaster.wording import count_of

MOST_CHARTED = 24  # races on one page
_MOST_LISTED = 15  # polls
_METHOD = (
    "Newer and larger polls weigh more, and one firm’s repeated polls weigh less. Each is corrected for its firm’s "
    "lean, its sponsor and its kind of sample. The ranges are for the result: they include the error that polls share."
)

Result = RacePolls | ClassicPolls


def polls_account(path: Path | None, race: str | None, election_day: date | None, half_life: float | None) -> Account:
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
        return Account(data, "What the polls say", lede, figures, [_METHOD], listings=[_races(results)], notes=notes)
    (only,) = results
    lede = (
        f"{only.candidate} leads {only.rival} by a likely {points(only.lead)} points, with a 90% range of "
        f"{lead_range(only.lead_lo90, only.lead_hi90)}. From {count_of(len(only.polls), 'poll')}, the chance of "
        f"finishing first is {chance_in_words(only.win_probability)}."
    )
    title = "What the polls say" + (f": {only.race}" if only.race != UNNAMED_RACE else "")
    listings = [_shares(only), _heaviest(only)]
    return Account(data, title, lede, partial(_figures, only), [_METHOD], listings=listings, notes=notes)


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


def _races(results: Sequence[RacePolls]) -> Listing:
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
    return Listing("Races", ("Race", "Ahead", "Second", "Lead", "90% range", "Chance", "Polls"), rows)


def _shares(result: RacePolls) -> Listing:
    rows = [
        (
            row.candidate + (f" ({row.party})" if row.party.casefold() not in ("", row.candidate.casefold()) else ""),
            share(row.share),
            f"{share(row.share_lo90)} to {share(row.share_hi90)}",
            chance(row.win_probability) if row.win_probability else "",
        )
        for row in result.shares
    ]
    return Listing("Likely shares", ("Candidate", "Share", "90% range", "Chance of first"), rows)


def _heaviest(result: RacePolls) -> Listing:
    listed = sorted(result.polls, key=lambda poll: -poll.weight)[:_MOST_LISTED]
    rows = [
        (_pollster(poll), str(poll.end_date), _sample(poll), signed_points(poll.lead), share(100 * poll.weight))
        for poll in listed
    ]
    cut = len(listed) < len(result.polls)
    title = f"The {len(listed)} heaviest of {len(result.polls)} polls (--json has all)" if cut else "The polls"
    return Listing(title, ("Pollster", "Ended", "Sample", "Lead", "Weight"), rows)


def _pollster(poll: PollWeight) -> str:
    return (poll.pollster or "Unnamed") + (f" (for {poll.partisan})" if poll.partisan else "")


def _sample(poll: PollWeight) -> str:
    return f"{f'{poll.sample_size:,.0f}' if poll.sample_size else '?'} {poll.population.upper()}".strip()


def _figures(result: RacePolls) -> list[Figure]:
    path = _path_figure(result, "The average over time")
    days, weights = np.array([(poll.end_date.toordinal(), 100 * poll.weight) for poll in result.polls]).T
    axis = from_zero(weights, label="Per cent of the present average")
    chart = Chart(
        "Each poll’s weight, by the day it ended", path.chart.x, axis, [Dots(days, weights, "A poll", "hollow", 4)]
    )
    return [path, Figure("Each poll’s weight", chart)]


def _paths(results: Sequence[RacePolls]) -> list[Figure]:
    return [_path_figure(result, result.race) for result in results]


def _path_figure(result: RacePolls, title: str) -> Figure:
    polls = [(poll.end_date, poll.lead, poll.weight) for poll in result.polls]
    return Figure(title, polls_chart(result.candidate, result.rival, result.path, polls))
