"""Fits of power laws and of the critical point pc.

Near pc the activity A of a large soup obeys ln A = -δ ln t + F((p - pc) t^(1/ν)), for a smooth F.
Far into the active phase A levels off at (pc - p)^β, with β = δν. On a small board at pc, the
freezing time is a power of the side length.

At finite t there are corrections to that form. The leading one is a term linear in p, since the
amplitude of A depends on p. Next is a transient that decays as 1/t.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...runtime.arrays import Array
from .statistics import Estimate, compute_bootstrap_errors

# The exponents by dimension count (Henkel, Hinrichsen and Lübeck, 2008).
DIRECTED_PERCOLATION_EXPONENTS = {
    1: {"delta": 0.159, "beta": 0.276, "nu": 1.734},
    2: {"delta": 0.451, "beta": 0.583, "nu": 1.295},
}

_SAMPLES_PER_HALF_DECADE = 5
_MAX_TIME_RATIO = 100  # The largest `time_ratio` of any fit.
_MAX_RELATIVE_NU_ERROR = 0.5
_MAX_ACTIVITY_RATIO = 3  # Only activities within this factor of the critical one are fitted.
_POLYNOMIAL_DEGREE = 3  # The degree of F.
_GAUSS_NEWTON_ITERATIONS = 12
_MIN_FIT_POINTS = 3  # The minimum number of probabilities, or of board sizes.
# z, by dimension count: correlations reach t^(1/z) cells at time t.
_DYNAMIC_EXPONENTS = {1: 1.581, 2: 1.766}
_NOT_BRACKETED_MESSAGE = "the probabilities do not lie on both sides of a critical point"


class CriticalPointFit(NamedTuple):
    """The critical point and critical exponents, fitted to an ensemble's activity.

    Attributes:
        point: The critical probability pc.
        delta: The exponent δ of the activity's decay at pc.
        nu: The exponent ν of the time scale's divergence near pc.
        beta: The exponent β of the steady activity near pc, which equals δν.
    """

    point: Estimate
    delta: Estimate
    nu: Estimate
    beta: Estimate


class _FitModel(NamedTuple):
    time_ratio: int  # The last fitted generation divided by the first.
    # The number of corrections to scaling that are fitted, leading one first.
    correction_count: int


_REPORTED_MODEL = _FitModel(30, 1)
_ALTERNATIVE_MODELS = (
    _FitModel(_MAX_TIME_RATIO, 1),
    _FitModel(10, 1),
    _FitModel(30, 0),
    _FitModel(30, 2),
)


def fit_log_slope(times: Array, values: Array) -> Array:
    """Return the least-squares log-log slope, or NaN unless all `values` are positive."""
    if not (values > 0).all():
        return np.array(math.nan)
    centred_log_times = np.log(times) - np.log(times).mean()
    return np.array(
        (centred_log_times * np.log(values)).sum() / (centred_log_times * centred_log_times).sum()
    )


def compute_local_slopes(times: Array, values: Array) -> Array:
    log_series = np.log(np.where(values > 0, values, math.nan)), np.log(times)
    value_differences, time_differences = (
        series[_SAMPLES_PER_HALF_DECADE:] - series[:-_SAMPLES_PER_HALF_DECADE]
        for series in log_series
    )
    return np.concatenate(
        [
            np.full(len(times) - len(value_differences), math.nan),
            value_differences / time_differences,
        ]
    )


def compute_min_side_length(generations: int, dimensions: int) -> int:
    """Return the smallest side length with no finite-size effect within `generations`."""
    return math.ceil(2 * math.pow(generations, 1 / _DYNAMIC_EXPONENTS[dimensions]))


def fit_critical_from_decay(
    probabilities: Array, times: Array, samples: list[Array]
) -> CriticalPointFit | str:
    """Fit the critical point and exponents, or return the reason why the fit is impossible.

    `samples` holds the activities [run, time] of each probability. Each error combines the
    statistical error with a systematic one: the largest deviation of any of `_ALTERNATIVE_MODELS`.
    """
    if len(samples) < _MIN_FIT_POINTS or min(map(len, samples)) < 2:
        return "a fit needs at least three probabilities, with two runs each"
    if times[-1] < 10 * _MAX_TIME_RATIO:
        return f"a fit needs runs of at least {10 * _MAX_TIME_RATIO:,} generations"
    means = _compute_means(samples)
    is_late = times * _MAX_TIME_RATIO >= times[-1]
    curvatures = np.array([_compute_curvature(times[is_late], mean[is_late]) for mean in means])
    initial_estimate = _find_linear_root(probabilities, curvatures)
    if math.isnan(initial_estimate):
        return _NOT_BRACKETED_MESSAGE
    nearest_mean = means[np.abs(probabilities - initial_estimate).argmin()]
    is_close = (means * _MAX_ACTIVITY_RATIO > nearest_mean) & (
        means < nearest_mean * _MAX_ACTIVITY_RATIO
    )
    if is_close[:, is_late].all(axis=1).sum() < _MIN_FIT_POINTS:
        return (
            "a fit needs three probabilities closer to the critical point,"
            f" near {initial_estimate:.3f}"
        )

    def fit_model(samples: list[Array], model: _FitModel = _REPORTED_MODEL) -> Array:
        activity = _compute_means(samples)
        is_in_window = times * model.time_ratio >= times[-1]
        rows, columns = np.nonzero(is_close & (activity > 0) & is_in_window)
        fit_inputs = probabilities[rows], times[columns] / times[-1], activity[rows, columns]
        return _fit_data_collapse(*fit_inputs, initial_estimate, model.correction_count)

    values = fit_model(samples)
    deviations = np.abs([fit_model(samples, model) - values for model in _ALTERNATIVE_MODELS])
    errors = np.hypot(compute_bootstrap_errors(fit_model, samples), deviations.max(axis=0))
    if not (probabilities[0] < values[0] < probabilities[-1] and np.isfinite(errors).all()):
        return "the fit does not converge within the probabilities: try more runs, or closer ones"
    critical_fit = CriticalPointFit(*map(Estimate, values.tolist(), errors.tolist(), strict=True))
    if critical_fit.nu.error > _MAX_RELATIVE_NU_ERROR * critical_fit.nu.value:
        return (
            f"the error of nu exceeds {_MAX_RELATIVE_NU_ERROR:.0%}, from noise or corrections to"
            " scaling: use more generations or more runs"
        )
    return critical_fit


def _fit_data_collapse(
    probabilities: Array,
    times: Array,
    activity: Array,
    critical_point: float,
    correction_count: int,
) -> Array:
    """Fit [pc, δ, ν, β] by Gauss-Newton iteration from `critical_point`, weighted by activity."""
    inverse_nu = 1.0
    log_times = np.log(times)
    weights = np.sqrt(activity)
    probability_range = np.ptp(probabilities)
    corrections = [(probabilities - critical_point) / probability_range, times.min() / times][
        :correction_count
    ]

    def solve_least_squares(*columns: Array) -> Array:
        weighted_matrix = np.column_stack([*columns, *corrections]) * weights[:, None]
        return np.asarray(
            np.linalg.lstsq(weighted_matrix, np.log(activity) * weights)[0][: len(columns)]
        )

    for _ in range(_GAUSS_NEWTON_ITERATIONS):
        time_factors = times**inverse_nu / probability_range
        scaled_distances = (probabilities - critical_point) * time_factors
        terms = [log_times, *(scaled_distances**power for power in range(_POLYNOMIAL_DEGREE + 1))]
        gradients = np.polynomial.Polynomial(solve_least_squares(*terms)[1:]).deriv()(
            scaled_distances
        )
        derivatives = -gradients * time_factors, gradients * scaled_distances * log_times
        slope, *_, point_step, inverse_nu_step = solve_least_squares(*terms, *derivatives)
        critical_point += np.clip(point_step, -probability_range / 4, probability_range / 4)
        inverse_nu = float(np.clip(inverse_nu + np.clip(inverse_nu_step, -0.2, 0.2), 0.1, 3))
    return np.array([critical_point, -slope, 1 / inverse_nu, -slope / inverse_nu])


def fit_critical_from_freezing(
    probabilities: Array, sides: Array, times: list[Array], dimensions: int = 2
) -> Estimate | str:
    """Estimate the probability at which the median freezing time is a power of the side length.

    `probabilities`, `sides` and `times` have one element per row of a sweep. The time of a run that
    never froze is infinity. If there is no such probability, return the reason.

    The error includes a systematic part: the distance to the probability at which that power is
    directed percolation's. Corrections to scaling separate the two.
    """
    distinct_probabilities = np.unique(probabilities)
    if len(set(sides.tolist())) < _MIN_FIT_POINTS or min(map(len, times)) < 2:
        return "finite-size scaling needs at least three sizes, with two runs each"

    def find_zero(samples: list[Array], statistic: Callable[[Array, Array], float]) -> float:
        medians = np.array([np.sort(sample)[len(sample) // 2] for sample in samples])
        row_masks = (probabilities == probability for probability in distinct_probabilities)
        return _find_linear_root(
            distinct_probabilities,
            np.array([statistic(sides[row_mask], medians[row_mask]) for row_mask in row_masks]),
        )

    def compute_slope_excess(sides: Array, medians: Array) -> float:
        slope = fit_log_slope(sides, medians) if np.isfinite(medians).all() else math.nan
        return float(slope) - _DYNAMIC_EXPONENTS[dimensions]

    value = find_zero(times, _compute_curvature)
    statistical_error = compute_bootstrap_errors(
        lambda samples: np.array(find_zero(samples, _compute_curvature)), times
    )
    error = math.hypot(statistical_error, find_zero(times, compute_slope_excess) - value)
    return (
        Estimate(value, error)
        if math.isfinite(value + error)
        else f"{_NOT_BRACKETED_MESSAGE}, with runs long enough to freeze"
    )


def _compute_means(samples: list[Array]) -> Array:
    return np.array([sample.mean(axis=0) for sample in samples])


def _compute_curvature(xs: Array, values: Array) -> float:
    """Return the quadratic coefficient of a fit of log `values` against log `xs`, or NaN."""
    if not (np.isfinite(values) & (values > 0)).all():
        return math.nan
    return float(np.polyfit(np.log(xs), np.log(values), 2)[0])


def _find_linear_root(xs: Array, values: Array) -> float:
    """Return the x at which a line fitted to the finite values is 0, or NaN if out of range."""
    is_finite = np.isfinite(values)
    if not (values[is_finite] > 0).any() or not (values[is_finite] < 0).any():
        return math.nan
    slope, intercept = np.polyfit(xs[is_finite], values[is_finite], 1)
    root = float(-intercept / slope)
    return root if xs[is_finite].min() <= root <= xs[is_finite].max() else math.nan
