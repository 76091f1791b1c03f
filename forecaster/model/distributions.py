"""Leads and chances from Student t beliefs about shares, and how far the night's data move a variance."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

import numpy as np
from propcache import cached_property
from scipy.special import ndtr, stdtr, stdtrit, wrightomega

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.model.arrays.cell_index import RaceMatrices

_ROOT_TWO_PI = np.sqrt(2 * np.pi)


@dataclass(frozen=True, eq=False)
class StudentT:
    """Student t beliefs with these means and standard deviations."""

    mean: Floats
    sd: Floats
    freedom: float

    def quantile(self, level: float) -> Floats:
        return self.mean + self.sd * _standard_quantile(self.freedom, level)

    def quantiles(self, levels: Iterable[float]) -> Floats:
        return np.array([self.quantile(level) for level in levels])

    def __getitem__(self, chosen: Bools | tuple[Ints, Ints]) -> "StudentT":
        return StudentT(self.mean[chosen], self.sd[chosen], self.freedom)

    @cached_property
    def above_zero(self) -> Floats:
        return self.above(0)

    def above(self, value: Floats | float) -> Floats:
        sd, gap = np.maximum(self.sd, 1e-12), self.mean - value
        return np.asarray(stdtr(self.freedom, gap / sd / np.sqrt(1 - 2 / self.freedom)))


@cache
def _standard_quantile(freedom: float, level: float) -> float:
    return float(stdtrit(freedom, level) * np.sqrt(1 - 2 / freedom))


def leads_by_block(mean: Floats, covariance: RaceMatrices, contends: Bools, freedom: float) -> StudentT:
    """`leads`, a block at a time. Its work grows with the cube of a ballot's length, so short ones are not padded."""
    blocks = covariance.blocks
    parts = [
        leads(mean[block.candidates], own, contends[block.candidates], freedom)
        for block, own in zip(blocks.each, covariance.each, strict=True)
    ]
    return StudentT(
        blocks.of_races([part.mean for part in parts]), blocks.of_races([part.sd for part in parts]), freedom
    )


def leads(mean: Floats, covariance: Floats, contends: Bools, freedom: float) -> StudentT:
    """Each candidate's lead over whichever rival ends strongest.

    The maximum over rivals is built up one rival at a time, strongest first, by matching its first two moments
    (Clark, 1961). It is exact for two candidates.
    """
    races, width = mean.shape
    race, own, contenders = np.arange(races)[:, None], np.arange(width)[None, :], contends.sum(axis=1)
    ranking = np.argsort(np.where(contends, -mean, np.inf), axis=1, kind="stable")
    rank = np.argsort(ranking, axis=1)
    best, variance = np.zeros((2, races, width))
    with_best = np.zeros((races, width, width))  # its covariance with every share
    for step in range(min(contenders.max(), width - 1)):
        at = np.flatnonzero(contenders > step) if step >= max(contenders.min(), 1) else slice(None)  # with rivals left
        rival = race[at], ranking[race[at], step + (rank[at] <= step)]
        stands, rival_mean, with_rival = contends[rival], mean[rival], covariance[rival]
        rival_variance = covariance[*rival, rival[1]]
        if step == 0:
            best, variance, with_best = rival_mean * stands, rival_variance * stands, with_rival * stands[:, :, None]
            continue
        gap_sd = np.sqrt(np.maximum(variance[at] + rival_variance - 2 * with_best[race[at], own, rival[1]], 1e-18))
        gap = rival_mean - best[at]
        z = np.where(stands, gap / gap_sd, -40).clip(-40, 40)
        overtakes, density = ndtr(z), gap_sd * np.exp(-(z**2) / 2) / _ROOT_TWO_PI
        rise = gap * overtakes + density
        variance[at] = variance[at] * (1 - overtakes) + (rival_variance + gap**2) * overtakes + gap * density - rise**2
        best[at] += rise
        with_best[at] += overtakes[:, :, None] * (with_rival - with_best[at])
    lead_variance = covariance[race, own, own] + variance - 2 * with_best[race, own, own]
    return StudentT(mean - best, np.sqrt(np.maximum(lead_variance, 0)), freedom)


def pair_lead(mean: Floats, covariance: Floats, ours: Ints | int, theirs: Ints | int, freedom: float) -> StudentT:
    """One candidate's lead over another, in one race."""
    variance = covariance[ours, ours] + covariance[theirs, theirs] - 2 * covariance[ours, theirs]
    return StudentT(mean[ours] - mean[theirs], np.sqrt(np.maximum(variance, 0)), freedom)


def first_place_chances(lead: StudentT, contends: Bools) -> Floats:
    chances = np.zeros(contends.shape)
    chances[contends] = lead[contends].above_zero
    return np.asarray(chances / np.maximum(chances.sum(axis=1, keepdims=True), 1e-300))


def likeliest_scale(squares: Floats, count: Floats, weight: float) -> Floats:
    """The mode of a variance, as a multiple of its default, after `count` effects whose squares sum to `squares`.

    The prior of its logarithm x is normal with variance 2 / weight, so a few effects can move it far either way.
    The mode solves  squares × exp(-x) - count = weight × x.
    """
    shift = count / weight
    return np.asarray(np.exp(wrightomega(np.log(np.maximum(squares, 1e-12) / weight) + shift) - shift))


def scales_by_race(squares: Floats, count: Floats, independence: Floats, weight: float) -> Floats:
    """Each race's variance as a multiple of its default: first by the night's other races, and then by its own.

    Races are the last axis. None counts for more than one effect among the others, however many it has.
    """
    night = np.ones(1)
    if len(independence) > 1:
        weighted = independence / (weight + count) * np.array([squares, count])
        others = (weighted.sum(axis=-1, keepdims=True) - weighted).clip(min=0)
        night = likeliest_scale(others[0], others[1], weight)
    return np.asarray(night * likeliest_scale(squares / night, count, weight))


def multinomial(shares: Floats) -> Floats:
    """(races, candidates, candidates): diag(p) - p pᵀ, the shape of errors in shares that sum to one."""
    return np.asarray(shares[:, :, None] * (np.eye(shares.shape[1]) - shares[:, None, :]))
