"""The live model's constants. docs/model.md explains the model, and `benchmarks/fit_constants.py` refits them.

A constant is a standard deviation unless its name or comment says otherwise. That of shares is in units of
√(p (1 - p)): in an even two-way race, 0.01 is one point of lead. That of turnout or of a count is of its logarithm:
0.01 is one per cent.
"""

from dataclasses import dataclass

from forecaster.election.errors import ForecasterError


@dataclass(frozen=True, slots=True)
class Constants:
    # What a feed's signs of progress say
    expected_floor: float = 0.0149  # the error of an expected vote that the count has all but reached
    expected_noise: float = 0.0792  # more error while it is still a guess
    expected_reached: float = 0.104  # more error once the count has reached it, and as much again as it is past
    expected_bias: float = 0.0439  # the error that a race's expected votes share
    precinct_noise: float = 0.342  # the error of a count scaled by its precincts, per unit of log scale
    precinct_sizes: float = 0.504  # of precincts' sizes within a unit
    precinct_bias: float = 0.179  # how far a race's first precincts are all smaller or larger than its last
    late_votes: float = 0.00715  # mean and sd of the growth still to come when the signs rightly say done

    # Whether they are right
    precinct_odds: float = 9.0  # that precinct numbers tell the story
    silent_odds: float = 1.09  # that a unit with no sign of progress is done
    total_odds: float = 0.0326  # the same for a race's only count, or for one with none of its precincts in
    odds_weight: float = 5.04  # how many counts those odds are worth against the night's own
    still_hours: float = 2.19  # with no change, after which a count that looks done is half a witness that it is
    race_odds: float = 20.0  # that a race's units are not all open at once
    open_growth: float = 0.252  # the centre of the growth still to come in an open count, as the polls close
    open_spread: float = 0.757  # its sd, before it is cut at zero
    open_hours: float = 96.3  # of counting and of stillness together, in which that and late votes fall by e

    # Turnout
    usual_turnout: float = 0.441  # of the electorate, where there is no baseline
    usual_precinct: float = 500.0  # votes, where there is no electorate either
    turnout_night: float = 0.121  # the whole night's against its baselines
    turnout_unknown: float = 0.716  # the same against those two usual figures
    turnout_race: float = 0.0908  # a race's own
    turnout_unit: float = 0.0421  # a unit's
    turnout_party: float = 0.145  # per whole share of a party in the baseline
    opening_slope: float = 0.3  # the weight that the feed's first guess gets beside a baseline
    size_unknown: float = 0.758  # a unit's size where only its precincts or its neighbours tell it
    mode_mix: float = 0.245  # a mode's turnout against its baseline
    mode_cell: float = 0.124  # one race's or unit's mode against that mode everywhere
    mode_unmeasured: float = 2.5  # multiplies both where there is no baseline by mode

    # Final shares
    unit: float = 0.0263  # a unit's shares about its baseline and features
    unit_unmatched: float = 0.0495  # more, where no party of tonight's is in the baseline
    no_baseline: float = 2.75  # multiplies the three `unmatched` constants where there is no baseline
    unit_floor: float = 0.123  # multiplies a unit's sd for what all unreported units may share
    unlisted: float = 0.2  # the shares of places or mail that the feed or the baseline has not listed
    party_slope: float = 0.117  # per whole share of a party in the baseline
    unmatched_slope: float = 2.3  # more, where no party of tonight's is in it
    covariate_slope: float = 0.00992  # per standard deviation of any other feature
    unmatched_covariate: float = 1.61  # the part by which that grows where no party is matched
    mode_known: float = 0.0455  # a mode's shares against its own baseline
    mode_unknown: float = 0.164  # a mode's shares against its unit's, with no baseline by mode
    mode_cell_share: float = 0.037  # one unit's mode against that

    # The drift of shares through a count
    batches: float = 0.0571  # a cell's running shares about its final ones, when it is half counted
    few_precincts: float = 11.0  # the number of precincts at which the variance of that is doubled
    drift_stretch: float = 2.13  # multiplies `batches` for a race's lean in each stretch of the night
    drift_steady: float = 0.0756  # a race's trend through the night
    drift_canvass: float = 0.136  # the lean of the votes that come after the night
    canvass_floor: float = 0.04  # what the canvass so far cannot show of its later or unforeseen votes
    drift_floor: float = 0.00902  # what no count so far can show of the votes left
    drift_in_modes: float = 0.441  # multiplies the drift within one mode
    nonpartisan: float = 0.627  # multiplies it and `mode_unknown` where no two parties meet

    # The first votes; judgements, which `benchmarks/accuracy.py --no-prior --first-votes` checks
    selection: float = 0.08  # with no baseline, places' shares per standard deviation of how early they report
    selection_nonpartisan: float = 0.03  # the same where no two parties meet
    unsized: float = 100_000.0  # the mean of the further votes that may follow a new count which nothing measures
    unsized_nonpartisan: float = 5_000.0  # the same where no two parties meet
    unsized_hours: float = 1.0  # from the first votes, in which that falls by e

    # Learning from the night, and joining the prior
    race_weight: float = 4.1  # how many effects, or races, a variance's default is worth
    prior_weight: float = 1.0  # the same for a prior's variance, which the night can only widen
    prior_core: float = 0.502  # multiplies an informed prior's sd in weighing it, as its variance is mostly tails
    prior_vague: float = 0.678  # multiplies that of a prior that rests on a ballot of two alone
    recanvass: float = 0.0004  # corrections after the count is complete
    freedom: float = 5.0  # degrees of freedom of the forecast's Student t

    # Outcomes; benchmarks/ranked_choice.py fits the first two
    transfer_pull: float = 0.049  # the part of two finalists' lead among themselves that transfers repeat
    transfer_spread: float = 0.166  # the net gain of one over the other, as a part of the votes that transfer
    party_correlation: float = 0.25  # between one party's own errors in two races of a chamber

    def __post_init__(self) -> None:
        if not self.freedom > 2:
            raise ForecasterError(f"freedom is {self.freedom}, but a Student t has a variance only above 2.")


CONSTANTS = Constants()
