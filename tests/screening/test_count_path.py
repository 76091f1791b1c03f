import numpy as np

from forecaster.screening.earlier_counts import MOST_TOTALS, TotalsOverTime


def test_a_long_count_is_thinned_and_keeps_its_ends_and_its_big_batch():
    batches = np.tile([6, 4], (5000, 1))
    batches[1000] = [0, 9000]
    path, totals = TotalsOverTime(), batches.cumsum(axis=0)
    for time, votes in enumerate(totals):
        path.add(time, votes)
    assert len(path.times) <= MOST_TOTALS
    assert {0, 999, 1000, *range(4950, 5000)} <= set(path.times)
    assert np.diff(path.times).max() < 150
    np.testing.assert_array_equal(path.frozen(2).votes, totals[path.times])


def test_a_candidate_who_joins_late_had_no_votes_before():
    path = TotalsOverTime()
    path.add(1, np.array([5, 4]))
    path.add(2, np.array([6, 5, 1]))
    assert path.frozen(4).votes.tolist() == [[5, 4, 0, 0], [6, 5, 1, 0]]
