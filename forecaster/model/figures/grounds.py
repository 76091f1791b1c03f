"""What each race's forecast rests on."""

import numpy as np

from forecaster.election.arrays import Bools, Floats, Ints
from forecaster.election.forecast import Grounds
from forecaster.model.arrays.tally import Signs
from forecaster.model.night import NightFit
from forecaster.model.remaining.sizes import NOTHING

_MOST_PRECINCTS, _ALL_BUT_REACHED = 0.75, 0.9


def grounds_of(fit: NightFit, order: Ints) -> list[Grounds]:
    """`order` ranks each race's candidates, the favourite first."""
    design, tally, layout = fit.design, fit.tally, fit.design.layout
    signs, whole, races, race = fit.remaining.signs, tally.race_signs, layout.unit_races, layout.unit_race
    counted, left = layout.cell_units.sum(tally.counted), layout.cell_units.sum(fit.remaining.votes)
    total, is_listed = races.sum(counted), ~layout.may_grow[race]

    confirmed = (whole.complete | ~np.isnan(tally.stated.races.left))[race]
    confirmed |= (signs.complete | ~np.isnan(tally.stated.units.left)) & is_listed
    expected = (_expects_more(whole, total)[race] | (_expects_more(signs, counted) & is_listed)) & ~confirmed
    unvouched = ~confirmed & ~expected
    # A race's own baseline says nothing of how its next votes differ from its first.
    undescribed = (design.guessed | ~design.several[race]) & (unvouched | ~fit.informed[race])
    is_out = ((counted == 0) & (left >= 1)) | (signs.precincts_reporting < signs.precincts)

    final, race_final = counted + left, np.maximum(total + races.sum(left), 1)

    def part(votes: Floats, where: Bools) -> Floats:
        return np.asarray(races.sum(votes * where) / race_final)

    # A party's lead in one total, before any precinct, may be its mail alone, however well that fills a baseline.
    may_be_mail = design.partisan & ~design.several & ~(whole.precincts_reporting > 0)
    may_be_mail &= races.sum(signs.precincts_reporting > 0) == 0
    unvouched_part = part(final, unvouched)
    is_unvouched = unvouched_part > 0.5
    has_no_size = (fit.remaining.source == NOTHING) & is_unvouched
    unmeasured = (layout.may_grow | has_no_size) & whole.silent & np.isnan(tally.stated.races.left)
    columns = (
        np.where(design.contends, fit.count.mean, -1).argmax(axis=1) == order[:, 0],
        _prior_weight(fit.posterior.gain, order),
        unvouched_part,
        part(final, unvouched & design.guessed) * design.partisan,
        part(final, expected),
        part(left, undescribed),
        races.sum(is_out & undescribed & unvouched) > 0,
        unmeasured | (may_be_mail & is_unvouched),
        np.nan_to_num(tally.hours_counting),
        tally.hours_with_votes,
    )
    return list(map(Grounds, *(column.tolist() for column in columns)))


def _expects_more(signs: Signs, counted: Floats) -> Bools:
    """An expected vote that the count has reached may only have been raised to meet it.

    One that the count has all but reached, with many precincts still out, may just be too low.
    """
    midway = (signs.precincts_reporting > 0) & (signs.precincts_reporting < _MOST_PRECINCTS * signs.precincts)
    return np.asarray(signs.expected * np.where(midway, _ALL_BUT_REACHED, 1) > counted)


def _prior_weight(gain: Floats, order: Ints) -> Floats:
    """1 - cᵀ G c / 2, where c is the favourite's share less the next one's."""
    sides = np.eye(order.shape[1])[order[:, :2]]
    contrast = sides[:, 0] - sides[:, -1]
    by_count = np.einsum("rk,rkl,rl->r", contrast, gain, contrast) / 2
    return np.asarray((1 - by_count).clip(0, 1) * contrast.any(axis=1))
