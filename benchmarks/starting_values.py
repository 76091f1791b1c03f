"""The constants that `fit_constants.py` fits, at the round values that it starts from and pulls them back to."""

START = {
    **{"expected_floor": 0.015, "expected_noise": 0.08, "expected_reached": 0.1, "expected_bias": 0.05},
    **{"precinct_noise": 0.3, "precinct_sizes": 0.5, "precinct_bias": 0.2, "late_votes": 0.006},
    **{"precinct_odds": 10.0, "silent_odds": 1.0, "odds_weight": 5.0, "still_hours": 3.0},
    **{"open_growth": 0.3, "open_spread": 0.7, "open_hours": 150.0},
    **{"turnout_night": 0.15, "turnout_unknown": 0.7, "turnout_race": 0.1, "turnout_unit": 0.05},
    **{"turnout_party": 0.15, "size_unknown": 0.7, "mode_mix": 0.3, "mode_cell": 0.15},
    **{"unit": 0.03, "unit_unmatched": 0.06, "no_baseline": 2.5, "unit_floor": 0.2},
    **{"party_slope": 0.15, "unmatched_slope": 2.0, "covariate_slope": 0.01, "unmatched_covariate": 1.5},
    **{"mode_known": 0.05, "mode_unknown": 0.2, "mode_cell_share": 0.05},
    **{"batches": 0.06, "few_precincts": 10.0, "drift_stretch": 2.0, "drift_steady": 0.07, "drift_canvass": 0.1},
    **{"drift_floor": 0.01, "drift_in_modes": 0.5, "nonpartisan": 0.6},
    **{"canvass_floor": 0.03, "race_weight": 4.0, "prior_core": 0.7, "prior_vague": 1.0},
}
