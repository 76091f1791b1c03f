"""How far the night's data move a variance from its default."""

import numpy as np
from scipy.special import wrightomega

from forecaster.election.arrays import Floats


def likeliest_scale(squares: Floats, count: Floats, weight: float) -> Floats:
    """The mode of a variance, as a multiple of its default, after `count` effects whose squares sum to `squares`.

    The prior of its logarithm x is normal with variance 2 / weight, so a few effects can move it far either way.
    The mode solves  squares × exp(-x) - count = weight × x.
    """
    shift = count / weight
    return np.asarray(np.exp(wrightomega(np.log(np.maximum(squares, 1e-12) / weight) + shift) - shift))


def scales_by_race(squares: Floats, count: Floats, voice: Floats, weight: float) -> Floats:
    """Each race's variance as a multiple of its default: first by the night's other races, and then by its own.

    Races are the last axis. None counts for more than one effect among the others, however many it has.
    """
    night = np.ones(1)
    if len(voice) > 1:
        heard = voice / (weight + count) * np.array([squares, count])
        others = (heard.sum(axis=-1, keepdims=True) - heard).clip(min=0)
        night = likeliest_scale(others[0], others[1], weight)
    return np.asarray(night * likeliest_scale(squares / night, count, weight))
