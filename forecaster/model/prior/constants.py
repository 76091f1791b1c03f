"""The prior's constants. benchmarks/fit_polls.py refits all but the last group.

An error "in lead" is the standard deviation of the lead between two level candidates, as a fraction of all votes.
Its square d gives a share p the variance d p (1 - p), so the same constant serves a ballot of any length.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class PriorConstants:
    # One poll against the others
    half_life: float = 20.5  # days in which a poll's precision halves
    poll_noise: float = 0.0151  # in lead: one poll's error beyond sampling
    firm_noise: float = 0.0553  # in lead: the error that one firm repeats in one race
    lean_sd: float = 0.044  # in lead: firms' leans between the night's two main parties
    trend_sd: float = 0.00539  # in lead per root day: the random walk that all races share
    population_sd: float = 0.0213  # in lead: the gap between likely voters and wider samples
    sponsor_shift: float = 0.0369  # in lead: how far a sponsored poll flatters its sponsor
    exaggeration: float = 0.21  # part by which a firm overstates leads, per unit of 1 / √(races that it polls)
    outlier_freedom: float = 2.56  # degrees of freedom of a firm's error; fewer discount outliers more

    # The polls against the result
    undecided_follow: float = 0.209  # part of the undecided who split as the decided do; the rest split evenly
    undecided_error: float = 0.162  # in lead, per unit of share undecided
    race_error: float = 0.0135  # in lead: the miss that all polls of one race share
    daily_drift: float = 0.00384  # in lead per root day since a race's polls were taken
    stretch: float = 0.0898  # part by which a small polled lead grows by election day
    flattening: float = 0.243  # a polled lead L falls short by this × L²
    homecoming: float = 0.0797  # part of a unit's baseline lead that its result adds to its polls
    shared_error: float = 0.0225  # in lead: the miss that all polls of the night share

    # Baselines against the result
    swing_sd: float = 0.0765  # in lead: the night's swing from its baselines, before any poll
    slope_sd: float = 0.0953  # how far the night stretches or flattens its baselines' leads, as a ratio
    baseline_error: float = 0.241  # in lead: a race's own departure from baseline plus swing
    slate_error: float = 0.128  # in lead: the same among races that share their candidates
    error_races: float = 2.66  # polled races that it takes to outweigh those two figures
    overlap: float = 2.6  # multiplies a baseline's variance where it joins polls, as homecoming has used it once

    # Set by judgement, as the recorded polls hold only the top two of general elections
    slate_swing_sd: float = 0.04  # in lead: the further swing of races that share their candidates
    unfamiliar_error: float = 0.06  # in lead: added to polls of a primary, or of a race beyond the main parties
    usual_sample: float = 600.0  # respondents, where a poll does not say
    usual_undecided: float = 0.12  # what polls leave over beyond this may belong to candidates whom they omit
    unlisted_part: float = 0.6  # the most that omitted candidates are expected to take of what polls leave over
    viable_share: float = 0.2  # candidates under this draw the undecided in proportion, not evenly
    unknown_error: float = 0.5  # in lead: a candidate of whom nothing is known
    transfer_error: float = 0.6  # in lead, per unit of baseline share whose party is not standing
    newcomer_pull: float = 3.0  # a newcomer's claim on those votes, against 1 for a party that stood before
    history_error: float = 0.2  # in lead, over √(elections - 2): a regression's few points may line up by luck
    minor_share: float = 0.03  # of a newcomer or minor party against both main parties
    lone_rival_share: float = 0.25  # of the minor parties together against just one main party
    challenger_share: float = 0.4  # at least, per unit of past vote: for a main party or only rival with no past
    other_share: float = 0.02  # of Other
    pool_share: float = 0.003  # of a pool of write-ins
    other_error: float = 0.2  # in lead


CONSTANTS = PriorConstants()
