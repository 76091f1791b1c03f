"""Joins each race's count with its prior. The priors' misses are partly the whole night's, so races teach each other.

count - prior = loadings · the night's swing + the prior's own error + the count's
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache, reduce
from typing import NamedTuple, Self

import numpy as np
from propcache import cached_property

from forecaster.election.arrays import Bools, Floats
from forecaster.election.polls import Prior
from forecaster.model.arrays.cell_index import Block, Blocks, CellIndex, RaceMatrices
from forecaster.model.constants import Constants
from forecaster.model.design.design import Design
from forecaster.model.distributions import multinomial, scales_by_race
from forecaster.model.shares.shares import CountFit

_LONG_BALLOT = 10  # candidates, at which equal shares say next to nothing
_UNFORETOLD = 4  # times its prior share, beyond which a line's count owes nothing to that prior
_FREED = 10  # times that excess, as a standard deviation: so wide that the count alone decides


@dataclass(frozen=True, slots=True, eq=False)
class Priors:
    """Some races' priors side by side, padded to their longest ballot."""

    mean: Floats
    covariance: Floats
    swing: Floats
    from_past: Bools  # it rests on past results alone
    informed: Bools  # it rests on polls, past results or the user's word

    @classmethod
    def of(cls, priors: Sequence[Prior]) -> Self:
        width = max(len(prior.mean) for prior in priors)
        mean, swing = np.zeros((2, len(priors), width))
        covariance = np.zeros((len(priors), width, width))
        for at, prior in enumerate(priors):
            size = len(prior.mean)
            mean[at, :size], swing[at, :size], covariance[at, :size, :size] = prior.mean, prior.swing, prior.covariance
        from_past = ["baseline" in prior.sources and "polls" not in prior.sources for prior in priors]
        return cls(mean, covariance, swing, np.array(from_past), np.array([bool(prior.sources) for prior in priors]))

    @classmethod
    def by_block(cls, blocks: Blocks, by_race: Mapping[str, Prior]) -> list[Self]:
        return [cls.of([by_race[units.race] for units in block.cell_index.races]) for block in blocks.each]

    def widened(self, scale: float) -> Self:
        return type(self)(self.mean, self.covariance * scale**2, self.swing * scale, self.from_past, self.informed)


@dataclass(frozen=True, eq=False)
class Posterior:
    """Final shares = mean + loadings · (the night's standard normals) + an error of the race's own."""

    mean: Floats  # (races, candidates)
    own: RaceMatrices
    loadings: Floats  # (races, candidates, factors)
    gain: RaceMatrices  # the count's weight, against the prior's

    @cached_property
    def covariance(self) -> RaceMatrices:
        blocks = self.own.blocks
        loadings = (self.loadings[block.candidates] for block in blocks.each)
        return RaceMatrices(blocks, [own + part @ part.mT for own, part in zip(self.own.each, loadings, strict=True)])


class _NightFactors(NamedTuple):
    """The factors' posterior."""

    mean: Floats
    covariance: Floats


class _Update:
    """One block's priors and counts."""

    def __init__(
        self, design: Design, count: CountFit, block: Block, covariance: Floats, priors: Priors, constants: Constants
    ) -> None:
        races, counted = block.races, count.mean[block.candidates]
        self._index, self._priors, self._constants, self._covariance = block.cell_index, priors, constants, covariance
        self._started, self._certified = count.started[races, None, None], count.certified[races, None, None]
        self._independence = design.independence[races, None, None]
        self._surprise, self._loading = counted - priors.mean, priors.swing[:, :, None]
        # A baseline says little of the places that it leaves out, or that are only part of its own.
        unseen = (constants.unlisted * design.uncovered[races] ** 2) ** 2 + design.race_lean_sd[races] ** 2
        self._stated = priors.covariance + (unseen * priors.from_past)[:, None, None] * multinomial(priors.mean)
        # Equal shares are a worse guess the longer the ballot is.
        pairs = (design.contends[races] & ~design.is_pool[races]).sum(axis=1).clip(2, _LONG_BALLOT) / 2
        width = np.where(priors.informed, constants.prior_core, constants.prior_vague * pairs**2)
        self._core = self._stated * width[:, None, None] ** 2
        self._unforetold = _unforetold(counted, priors.mean) * self._started
        self.widen(np.ones(1))

    def widen(self, scale: Floats) -> None:
        """Scales the variance of informed priors. The precision is of prior and count together; 0 before any votes."""
        self._prior = self._core * np.where(self._priors.informed, scale, 1)[:, None, None] + self._unforetold
        self._precision = _inverse(self._index, self._prior + self._covariance) * self._started

    def evidence(self) -> tuple[Floats, Floats]:
        """What it adds to the factors' precision, and to that times their mean."""
        factors = self._loading.shape[2]
        weighted = (self._precision @ self._loading * self._independence).reshape(-1, factors).T
        return weighted @ self._loading.reshape(-1, factors), weighted @ self._surprise.ravel()

    def misses(self, night: _NightFactors) -> tuple[Floats, Floats]:
        """How far each prior missed, and how far it was due to."""
        pull = self._pull(night)[:, :, 0]
        return np.einsum("rk,rkl,rl->r", pull, self._core, pull), np.einsum("rkl,rkl->r", self._precision, self._core)

    def posterior(self, night: _NightFactors) -> tuple[Floats, Floats, Floats, Floats]:
        """The normal update, with gain G = prior (prior + count)⁻¹. A certified count is a fact."""
        priors, constants, gain = self._priors, self._constants, self._prior @ self._precision
        mean = np.maximum(priors.mean + self._loading @ night.mean + (self._prior @ self._pull(night))[:, :, 0], 0)
        mean *= self._index.on_ballot
        mean /= mean.sum(axis=1, keepdims=True)
        # A prior's core sets its weight, but its tails still bring their error:  G count + (I - G) tails (I - G)ᵀ.
        tails = self._stated * (max(1 - constants.prior_core**2, 0) * priors.informed)[:, None, None]
        weight, doubt = np.eye(gain.shape[1]) - gain, ~(self._certified & self._started)
        own = np.where(self._started, gain @ self._covariance + weight @ tails @ weight.mT, self._stated)
        own += (constants.recanvass * ~self._certified) ** 2 * multinomial(mean)
        return mean, own * doubt, weight @ self._loading @ np.linalg.cholesky(night.covariance) * doubt, gain

    def _pull(self, night: _NightFactors) -> Floats:
        """The precision times what the factors leave unexplained."""
        return np.asarray(self._precision @ (self._surprise - self._loading @ night.mean)[:, :, None])


def combine(
    design: Design, blocks: Blocks, count: CountFit, priors: Sequence[Priors], constants: Constants
) -> Posterior:
    """The posterior of every race's final shares: a normal update of its prior by its count."""
    updates = [
        _Update(design, count, *own, constants) for own in zip(blocks.each, count.covariance, priors, strict=True)
    ]
    # Priors that miss by more than they should are widened, tonight's as a whole and then each on its own.
    night = _night(updates)
    found, due = map(blocks.of_races, zip(*(update.misses(night) for update in updates), strict=True))
    informed = blocks.of_races([own.informed for own in priors])
    scale = scales_by_race(found, due, design.independence * informed, constants.prior_weight)
    if (missed := informed & (scale > 1)).any():
        for block, update in zip(blocks.each, updates, strict=True):
            if missed[block.races].any():
                update.widen(np.maximum(scale[block.races], 1))
        night = _night(updates)
    mean, own, loadings, gain = zip(*(update.posterior(night) for update in updates), strict=True)
    return Posterior(
        blocks.of_races(mean), RaceMatrices(blocks, own), blocks.of_races(loadings), RaceMatrices(blocks, gain)
    )


def _unforetold(counted: Floats, prior: Floats) -> Floats:
    """More variance for a line far above its prior, as a write-in campaign or the star of a long ballot is."""
    excess = np.maximum(counted - _UNFORETOLD * prior, 0)
    directions = _FREED * excess[:, :, None] * (np.eye(excess.shape[1]) - counted[:, None, :])
    return np.asarray(directions.mT @ directions)


def _night(updates: Sequence[_Update]) -> _NightFactors:
    precision, pull = (reduce(np.add, parts) for parts in zip(*(own.evidence() for own in updates), strict=True))
    covariance = np.asarray(np.linalg.inv(np.eye(len(pull)) + precision), float)
    return _NightFactors(covariance @ pull, covariance)


def _inverse(index: CellIndex, errors: Floats) -> Floats:
    """Inverts each race's errors. Shares sum to one, so (1, 1, ...) is added, which changes no other direction."""
    inverse, by_ballot = np.zeros(errors.shape), index.by_ballot
    for size, races in by_ballot.items():
        own = (races if len(by_ballot) > 1 else slice(None), slice(size), slice(size))
        inverse[own] = np.linalg.inv(errors[own] + _null_space(size))
    return inverse


@cache
def _null_space(size: int) -> Floats:
    return 1 + 1e-12 * np.eye(size)
