"""The errors of critical fits cover known corrections to scaling."""

import numpy as np
import pytest

from sparse_life.experiments.analysis.power_law_fit import (
    fit_critical_from_decay,
    fit_critical_from_freezing,
)
from sparse_life.experiments.ensemble.samples import compute_sample_generations

EXPECTED_VALUES = CRITICAL_POINT, DELTA, NU, BETA = 0.3, 0.16, 1.73, 0.16 * 1.73
PROBABILITIES = np.linspace(0.281, 0.321, 9)
TIMES = np.array(compute_sample_generations(10_000), float)


def fit_synthetic_decay(seed, amplitude_slope, transient, transient_exponent):
    distances = PROBABILITIES[:, None] - CRITICAL_POINT
    scaled_distances = distances * TIMES ** (1 / NU) / 5
    correction = amplitude_slope * distances + transient * TIMES**-transient_exponent
    activity = TIMES**-DELTA * np.exp(-scaled_distances - scaled_distances**2 / 4 + correction)
    noise = np.random.default_rng(seed).normal(0, 0.003, (len(PROBABILITIES), 4, len(TIMES)))
    samples = activity[:, None] * np.exp(noise.cumsum(axis=2))  # A run is correlated in time.
    return fit_critical_from_decay(PROBABILITIES, TIMES, list(samples))


@pytest.mark.parametrize(
    "corrections", [(0, 0, 1), (4, 0, 1), (-4, 0, 1), (0, -30, 1), (4, -30, 1), (2, -1, 0.6)]
)
def test_decay_errors_cover_corrections_to_scaling(corrections):
    for seed in range(2):
        estimates = fit_synthetic_decay(seed, *corrections)
        for (value, error), expected in zip(estimates, EXPECTED_VALUES, strict=True):
            assert abs(value - expected) < 3 * error < 2 * expected


def test_fit_dominated_by_corrections_is_rejected():
    assert "corrections to scaling" in fit_synthetic_decay(0, 25, 0, 1)


@pytest.mark.parametrize("offset", [-8, 8])
def test_freezing_errors_cover_corrections_to_scaling(offset):
    grids = np.meshgrid(np.linspace(0.48, 0.52, 5), [32, 64, 128])
    probabilities, sides = (grid.ravel() for grid in grids)
    medians = (sides + offset) ** 1.766 * np.exp((0.5 - probabilities) * sides)
    times = [np.full(2, median) for median in medians]  # There is no statistical error.
    value, error = fit_critical_from_freezing(probabilities, sides, times)
    assert 0.001 < abs(value - 0.5) < 3 * error < 0.03
