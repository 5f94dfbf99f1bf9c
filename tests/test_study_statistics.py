"""Intervals over runs and trainings."""

import numpy as np
import pytest
from scipy import stats

from mecnet.results.intervals import estimate


def test_without_trainings_it_is_students_paired_interval():
    ours, theirs = np.random.default_rng(0).normal(size=(2, 1, 12))
    expected = stats.ttest_rel(ours[0], theirs[0]).confidence_interval()
    mean, half_width = estimate(ours, theirs)
    assert (mean - half_width, mean + half_width) == pytest.approx(tuple(expected))


def test_what_is_undefined_is_left_out_and_one_run_has_no_interval():
    assert estimate(np.array([[1, np.nan, 3]])) == pytest.approx(estimate(np.array([[1, 3]])))
    assert np.isnan(estimate(np.array([[1.0], [2.0]]))[1])
    assert list(estimate(np.ones((3, 4)))) == [1, 0]


@pytest.mark.parametrize("between_trainings", [0, 0.3, 3])
@pytest.mark.parametrize("paired", [False, True])
def test_intervals_cover_the_truth_whatever_the_spread_of_trainings(between_trainings, paired):
    rng, trials = np.random.default_rng(1), 4000
    worlds = rng.normal(size=(1, 10, trials))

    def learner():
        trainings = between_trainings * rng.normal(size=(3, 1, trials))
        return worlds + trainings + 0.2 * rng.normal(size=(3, 10, trials))

    mean, half_width = estimate(learner(), learner() if paired else None)
    assert 0.92 < np.mean(abs(mean) < half_width) < 0.999
