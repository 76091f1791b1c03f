"""Every claim that a race's rule allows, with its chance and the margin on which it rests."""

from collections.abc import Iterator
from math import inf, sqrt
from typing import NamedTuple

from forecaster.election.forecast import CandidateForecast, RaceForecast
from forecaster.election.outcome import Claim, Fate, LastRound, last_round
from forecaster.election.race import Rule, Stake, can_win, is_candidate

_WORST_TRANSFERS = 2 / 3  # of the votes that transfer: the net gain that a lead of first choices must outlast


class Prospect(NamedTuple):
    claim: Claim
    chance: float
    gap: float  # points between the likely result and the nearest one that would make the claim wrong
    low: float  # the same from the near end of the likely range
    scale: float = 1  # by how much less than the lead in an even race that gap moves
    is_news: bool = True  # or another claim tells it better


def first_place(forecast: RaceForecast, row: CandidateForecast) -> Prospect:
    agrees = forecast.grounds.count_agrees or forecast.is_certified
    return Prospect(Claim(Fate.FIRST, row.candidate), row.win_probability, row.lead * agrees, row.lead_lo90)


def prospects(forecast: RaceForecast) -> Iterator[Prospect]:
    race, stake = forecast.race, forecast.race.stake
    people = [row for row in forecast.candidates if is_candidate(row.candidate)]
    if race.share_to_clear is not None:
        for row in people:
            is_news = stake is Stake.LISTS
            yield _threshold(forecast, row, Fate.CLEARS)._replace(is_news=is_news)
            yield _threshold(forecast, row, Fate.MISSES)._replace(is_news=is_news)
    match stake:
        case Stake.FIRST if race.share_to_clear is None:
            yield from (first_place(forecast, row) for row in people)
        case Stake.FIRST | Stake.PLACES:
            fate = Fate.ADVANCES if race.rule is Rule.TOP_TWO else Fate.ELECTED
            yield from (_placed(forecast, row, fate, race.places, row.outcome_probability or 0) for row in people)
        case Stake.MEASURE:
            yes = next(row for row in people if row.candidate == race.answers[0])
            for fate, side, answer in zip(
                (Fate.PASSES, Fate.FAILS), (Fate.CLEARS, Fate.MISSES), race.answers, strict=True
            ):
                yield _threshold(forecast, yes, side)._replace(claim=Claim(fate, answer))
        case Stake.MAJORITY if people:
            yield (runoff := _nobody_clears(forecast))
            for row in people:
                outright = row.outright_probability or 0
                yield _placed(forecast, row, Fate.ELECTED, 1, outright)
                second = _placed(forecast, row, Fate.ADVANCES, 2, (row.outcome_probability or 0) - outright, False)
                yield _both(second, runoff)
        case Stake.LISTS if race.seat_method:  # only a certified count says that a list has a seat
            for row in people:
                yield Prospect(
                    Claim(Fate.ELECTED, row.candidate), row.outcome_probability or 0, 0, 0, 1, forecast.is_certified
                )
        case Stake.RANKED if people:
            last = last_round(race, forecast.votes)
            yield from (_ranked(forecast, row, last) for row in people)
            if race.seats == 1 and len(forecast.contenders) > 2:
                yield _nobody_clears(forecast)._replace(is_news=False)


def _threshold(forecast: RaceForecast, row: CandidateForecast, fate: Fate) -> Prospect:
    """A gap of one point to the threshold takes a swing of two. A share p moves √(p (1 - p)) times an even lead."""
    bar, chance = (forecast.race.share_to_clear or 0) * (forecast.valid_share / 100), row.threshold_probability or 0
    figures = chance, 2 * (row.share - bar), 2 * (row.share_lo90 - bar)
    if fate is Fate.MISSES:
        figures = 1 - chance, 2 * (bar - row.share), 2 * (bar - row.share_hi90)
    return Prospect(Claim(fate, row.candidate), *figures, sqrt(max(bar * (100 - bar), 1)) / 50)


def _nobody_clears(forecast: RaceForecast) -> Prospect:
    best = max((row for row in forecast.candidates if can_win(row.candidate)), key=lambda row: row.share)
    return _threshold(forecast, best, Fate.MISSES)._replace(
        claim=Claim(Fate.RUNOFF), chance=1 - forecast.outright_probability
    )


def _placed(
    forecast: RaceForecast, row: CandidateForecast, fate: Fate, places: int, chance: float, must_clear: bool = True
) -> Prospect:
    """One of the first so many places, which the count must also give. Small shares move less than large ones."""
    if chance < 0.5:  # there is no gap to measure
        return Prospect(Claim(fate, row.candidate), chance, 0, 0)
    rivals = [rival for rival in forecast.candidates if rival is not row and can_win(rival.candidate)]
    prospect = Prospect(Claim(fate, row.candidate), chance, inf, inf)
    if len(rivals) >= places:
        out = sorted(rivals, key=lambda rival: -rival.share)[places - 1]
        is_in = sum(rival.votes >= row.votes for rival in rivals) < places
        gap, low = min(row.share - out.share, inf if is_in else 0), row.share_lo90 - out.share_hi90
        prospect = Prospect(prospect.claim, chance, gap, low, sqrt(max(row.share + out.share, 1) / 100))
    if must_clear and forecast.race.share_to_clear is not None:
        return _both(prospect, _threshold(forecast, row, Fate.CLEARS))
    return prospect


def _both(prospect: Prospect, other: Prospect) -> Prospect:
    """A claim that also needs another to hold rests on the nearer of their two gaps."""
    nearer = min(prospect, other, key=lambda each: each.gap / each.scale)
    return prospect._replace(gap=nearer.gap, low=nearer.low, scale=nearer.scale)


def _ranked(forecast: RaceForecast, row: CandidateForecast, last: LastRound | None) -> Prospect:
    """A quota of first choices, a lead that the worst transfers would leave, or the lead in published rounds."""
    ways, total = [_threshold(forecast, row, Fate.CLEARS)], max(forecast.counted + forecast.remaining, 1)
    if forecast.race.seats == 1:
        rival = max((each.share for each in forecast.contenders if each is not row), default=0)
        transfers = _WORST_TRANSFERS * (100 - row.share - rival)
        ways.append(ways[0]._replace(gap=row.lead - transfers, low=row.lead_lo90 - transfers, scale=1))
    if last and last.leaders == (row.candidate,):
        lacking = last.missing + forecast.remaining
        gap = 100 * (last.margin - _WORST_TRANSFERS * lacking) / total
        ways.append(ways[0]._replace(gap=gap, low=gap, scale=1))
    best = max(ways, key=lambda way: way.gap / way.scale)
    return best._replace(claim=Claim(Fate.ELECTED, row.candidate), chance=row.outcome_probability or 0)
