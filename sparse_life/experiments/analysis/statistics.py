"""Means, intervals and errors across independent runs."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Array

_Z_SCORE_95 = 1.959964  # The half-width of a 95% interval, in standard errors.
_RESAMPLE_COUNT = 100
_ROUNDING_TOLERANCE = 1e-12  # A smaller error is floating-point rounding.


class Estimate(NamedTuple):
    """A value with its standard error.

    Attributes:
        value: The estimated value.
        error: The standard error, or NaN if it is unknown.
    """

    value: float
    error: float

    def __str__(self) -> str:
        if not _ROUNDING_TOLERANCE < self.error < math.inf:
            return f"{round(self.value, 10) + 0:.4g}"
        decimal_count = max(1 - math.floor(math.log10(self.error)), 0)
        return f"{self.value:.{decimal_count}f} ± {self.error:.{decimal_count}f}"


def compute_mean_and_error(sample: Array) -> tuple[Array, Array]:
    """Return the mean along the first axis and its standard error, or NaN where unknown."""
    nan_array = np.full(sample.shape[1:], math.nan)
    mean = sample.mean(axis=0) if len(sample) else nan_array
    return mean, sample.std(axis=0, ddof=1) / math.sqrt(len(sample)) if len(
        sample
    ) > 1 else nan_array


def compute_wilson_interval(successes: Array) -> tuple[Array, Array]:
    """Return Wilson's 95% interval for the proportion of `successes` along the first axis."""
    success_count = successes.sum(axis=0)
    trial_count = len(successes)
    centre = (success_count + _Z_SCORE_95**2 / 2) / (trial_count + _Z_SCORE_95**2)
    half_width = (
        _Z_SCORE_95
        * np.sqrt(
            success_count * (trial_count - success_count) / max(trial_count, 1) + _Z_SCORE_95**2 / 4
        )
        / (trial_count + _Z_SCORE_95**2)
    )
    return np.where(success_count, centre - half_width, 0), np.where(
        success_count < trial_count, centre + half_width, 1
    )


def compute_bootstrap_errors(
    estimator: Callable[[list[Array]], Array], samples: Sequence[Array]
) -> Array:
    """Return the standard errors of `estimator` by resampling the runs of `samples` [run, ...]."""
    if (min_run_count := min(map(len, samples))) < 2:
        return np.full_like(estimator(list(samples)), math.nan)
    generator = np.random.RandomState(0)  # Its stream is the same in all versions of NumPy.
    resamples = (
        [sample[generator.randint(len(sample), size=len(sample))] for sample in samples]
        for _ in range(_RESAMPLE_COUNT)
    )
    estimates = np.array([estimator(resample) for resample in resamples])
    errors = np.ma.filled(np.ma.masked_invalid(estimates).std(axis=0), math.nan)
    return np.asarray(errors * math.sqrt(min_run_count / (min_run_count - 1)))
