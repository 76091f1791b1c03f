"""The live model's constants. docs/model.md gives the equations, and `benchmarks/fit_constants.py` refits them.

A spread is a standard deviation. That of shares is in units of √(p (1 - p)): in an even two-way race, 0.01 is one point
of lead. That of turnout or of a count is of its logarithm: 0.01 is one per cent. A constant is a spread unless its name
or comment says otherwise.
"""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Constants:
    # How far one count has got
    expected_floor: float = 0.015  # the error of an expected vote that the count has all but reached
    expected_noise: float = 0.0907  # more error while it is still a guess
    expected_bias: float = 0.0687  # the error that a race's expected votes share
    precinct_noise: float = 0.273  # the error of a count scaled by its precincts, per unit of log scale
    precinct_floor: float = 0.1  # keeps some of that error as the last precincts come in
    precinct_sizes: float = 0.502  # the spread of precincts' sizes within a unit
    precinct_bias: float = 0.189  # how far a race's first precincts are all smaller or larger than its last
    pace_weight: float = 0.546  # the weight of a count's own history as evidence of that bias
    precinct_odds: float = 10.6  # that precinct numbers tell the story
    none_in_odds: float = 0.03  # that a count with no precinct in is done
    silent_odds: float = 0.7  # that a count with no sign of progress is done
    expecting_odds: float = 0.15  # the same, where the feed expects more
    whole_odds: float = 20.0  # multiplies the odds for a unit of one precinct
    reached_odds: float = 5.0  # multiplies them once the expected vote is reached
    bulk_odds: float = 0.503  # log odds lost per unit of log size
    shortfall_odds: float = 10.0  # log odds lost per squared log(expected / counted)
    waiting_odds: float = 0.02  # that a race's units all wait for votes that the feed expects
    shortfall_spread: float = 0.12  # of the shortfall against the expected vote when they do not
    lot_chance: float = 0.25  # at most, that a large lot of votes is missing from the feed's progress
    lot_part: float = 0.4  # the most of the final vote that such a lot is taken to be
    lot_lead: float = 0.3  # the spread of its lead about that of the other votes
    idle_hours: float = 3.0  # with no change, after which the odds have doubled
    done_doubt: float = 4.03  # how much less a count teaches of turnout when its signs are in doubt
    open_spread: float = 0.624  # of log(final / counted) where the signs mislead
    open_least: float = 0.02  # the least part then still to come
    late_votes: float = 0.00559  # the part still to come when the signs say done
    whole_late: float = 0.2  # multiplies that for a unit of one precinct
    bulk_late: float = 0.25  # its power of size
    blind_left: float = 0.6  # the part uncounted as the polls close, where nothing tells
    blind_hours: float = 31.3  # after which that, and late votes, have halved

    # Turnout
    usual_turnout: float = 0.6  # of the electorate, where there is no baseline
    turnout_unknown: float = 0.4  # a race's spread about that
    turnout_night: float = 0.15  # the whole night's against its baselines
    turnout_race: float = 0.12  # a race's own
    turnout_area: float = 0.02  # a group's or neighbourhood's
    turnout_unit: float = 0.0361  # a unit's
    turnout_slope: float = 0.0118  # per standard deviation of a covariate
    turnout_return: float = 0.0401  # per standard deviation of the baseline's own turnout
    turnout_party: float = 0.15  # per whole share of a party in the baseline

    # Vote modes
    mode_mix: float = 0.328  # a mode's turnout against its baseline, or against an even split
    mode_cell: float = 0.12  # one unit's mode against that mode everywhere
    mode_slopes: float = 1.79  # multiplies the turnout slopes for a mode
    mode_unmeasured: float = 1.63  # multiplies both where there is no baseline by mode
    mail_odds: float = 0.766  # multiplies the odds of being done, for mail
    in_person_odds: float = 2.72  # and for other modes
    mail_late: float = 4.07  # multiplies late votes, for mail
    in_person_late: float = 0.3  # and for other modes
    mode_sum_odds: float = 3.03  # that a unit's modes add up to what it has left
    mode_sum_doubt: float = 1.99  # multiplies the spread of that sum
    mode_known: float = 0.05  # a mode's shares against its own baseline
    mode_unknown: float = 0.271  # a mode's shares against its unit's, with no baseline by mode
    mode_by_size: float = 0.2  # multiplies those for their change with a unit's log size
    mode_cell_share: float = 0.0496  # one unit's mode against that

    # Final shares
    unit: float = 0.0358  # a unit's shares about its baseline, features and areas
    unit_unmatched: float = 0.087  # more, where no party of tonight's is in the baseline
    no_baseline: float = 3.4  # multiplies the `unmatched` constants where there is no baseline
    unit_bulk: float = 0.2  # the power of size by which a unit's variance falls
    unit_floor: float = 0.229  # multiplies a unit's spread for what all unreported units may share
    unlisted: float = 0.2  # the shares of the places that a feed has yet to list
    area: float = 0.632  # multiplies a unit's spread for a group's or neighbourhood's
    party_slope: float = 0.169  # per whole share of a party in the baseline
    unmatched_slope: float = 1.63  # more, where no party of tonight's is in it
    covariate_slope: float = 0.0113  # per standard deviation of a covariate or of size
    bend_slope: float = 0.006  # per standard deviation of a product of the baseline's main axes
    guessed_slope: float = 0.03  # for having no baseline
    unmatched_covariate: float = 1.72  # the part by which those three grow where no party is matched
    order_slope: float = 0.592  # multiplies a unit's spread for the first units to report against the last

    # The shift between counted and uncounted votes
    shift: float = 0.14  # a cell's own
    shift_memory: float = 3.93  # the log-odds of the part counted over which that fades by e
    shift_lumps: float = 0.0479  # multiplies its variance for the unevenness of batches
    shift_precincts: float = 2.0  # more, over the number of precincts
    shift_path: float = 0.457  # multiplies `shift` for a race's common path
    shift_steady: float = 0.0449  # a race's common shift that holds all through the count
    shift_ahead: float = 0.124  # one that follows votes running ahead of precincts
    shift_late: float = 0.103  # one in the last votes
    shift_floor: float = 0.0792  # what is always left of the shift in a race with only totals
    shift_with_modes: float = 0.52  # multiplies the shifts within one mode
    orderly_width: float = 0.2  # the log gap between votes and precincts within which a count is orderly
    orderly_shift: float = 0.5  # multiplies `shift` in an orderly count
    orderly_steady: float = 0.155  # adds to `shift_steady` in orderly totals
    size_steady: float = 0.05  # the steady shift's mean, as a part of the gap between large places and small
    size_ahead: float = 0.481  # the same for votes ahead of precincts
    size_late: float = 0.192  # for the last votes
    size_order: float = 0.0443  # for the order of units

    # Learning from the night
    scale_weight: float = 3.88  # how many effects a default spread is worth
    slope_weight: float = 3.14  # the same for a coefficient's prior
    night_weight: float = 2.0  # how many races a default is worth against the night's other races
    prior_weight: float = 4.0  # how many races the priors' stated width is worth
    shape_weight: float = 30.0  # how many cells the multinomial shape of errors is worth
    trend_weight: float = 0.525  # an earlier count's worth as evidence of the shift's spread
    outlier_freedom: float = 4.1  # degrees of freedom of the Student t that lets a freak cell go
    night_shift: float = 0.638  # multiplies a race's spread of a shift for what all races share
    night_slope: float = 0.696  # the same for a slope

    # Count and prior together
    widening: float = 1.41  # multiplies the count's spread before it meets the prior
    prior_core: float = 0.835  # multiplies the prior's, as most of its variance lies in its tails
    late_core: float = 0.212  # the power of the part uncounted that lessens the count's variance for that meeting
    stretch: float = 0.101  # the spread of the part by which all priors understate their leads
    astray_odds: float = 0.02  # that a prior is far out
    astray_spread: float = 0.2  # by how much
    conflict_freedom: float = 5.0  # degrees of freedom with which count and prior yield to each other
    range_widening: float = 0.882  # multiplies the spread after the meeting
    canvass: float = 0.0004  # corrections after the count is complete
    freedom: float = 5.0  # degrees of freedom of the forecast's Student t
    hidden_chance: float = 0.02  # of a large lot of votes that no sign shows
    hidden_spread: float = 0.04  # what that does to the shares
    hidden_hours: float = 96.0  # after which that has halved


CONSTANTS = Constants()
