"""Ensembles: averages over many runs as a function of time, and their decay exponents."""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from ...errors import ArgumentError, UnsupportedError, quote_value
from ...pattern import Pattern
from ...rule import Rule
from ...runtime.arrays import Array
from ...simulation import Simulation
from ...storage.paths import FileName
from ...values.validation import (
    IntegerLike,
    validate_generations,
    validate_integer,
    validate_probability,
)
from .. import plots
from ..aggregate_result import AggregateResult
from ..analysis.power_law_fit import (
    CriticalPointFit,
    compute_local_slopes,
    compute_min_side_length,
    fit_critical_from_decay,
    fit_log_slope,
)
from ..analysis.statistics import (
    Estimate,
    compute_bootstrap_errors,
    compute_mean_and_error,
    compute_wilson_interval,
)
from ..batch import RepeatedRunBatch
from ..journal import open_journal
from ..parameter_grid import (
    BoardSize,
    FloatValues,
    ParameterPoint,
    build_parameter_grid,
    create_experiment,
    prepare_simulation,
)
from ..results import get_package_version
from .samples import RunSamples, compute_sample_generations, sample_run

QUANTITIES = "activity", "density", "population", "survival", "spread"

_DEFAULT_FIT_RATIO = 100  # The default ratio of a fit's last generation to its first.


class EnsembleResult(AggregateResult):
    """The result of `ensemble`: averages over many runs as a function of time.

    Each attribute but the first two is an array [probability, generation]. Each measure from
    `activity` to `spread` has a standard error, named like `activity_se`. `survival` and `intact`
    have Wilson's 95% interval, named like `survival_low` and `survival_high`.

    Attributes:
        probability: The probability of each row.
        generation: The sampled generations, ten per decade, counted from the start.
        activity: The births plus deaths in a generation, per cell if the board is bounded.
        density: The fraction of the board's cells that are alive, or NaN if it is unbounded.
        population: The number of live cells, per ring under a W rule.
        survival: The fraction of runs, or of rings, that can still change and are not ash.
        spread: For a pattern, the mean squared distance from its centre to the cells that may
            change next.
        intact: For a pattern, the fraction of runs that have not diverged from the exact run.
        local_slope: The log-log slope of `activity`, over the preceding half decade.
        runs: The number of finished runs.
    """

    probability: Array
    generation: Array
    activity: Array
    activity_se: Array
    density: Array
    density_se: Array
    population: Array
    population_se: Array
    survival: Array
    survival_se: Array
    spread: Array
    spread_se: Array
    intact: Array
    survival_low: Array
    survival_high: Array
    intact_low: Array
    intact_high: Array
    local_slope: Array
    runs: Array

    def _aggregate_outcomes(self) -> dict[str, Any]:
        vars(self)["generation"] = np.array(
            compute_sample_generations(self._points[0].experiment.generations)
        )
        rows = [self._compute_averages(row) for row in range(len(self._points))]
        averages = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        probabilities = [
            point.probability
            if point.requested_probability is None
            else point.requested_probability
            for point in self._points
        ]
        return averages | {"probability": np.array(probabilities)}

    @property
    def parameters(self) -> dict[str, object]:
        """The settings that determine the runs, with `birth` and `death` if they are fixed."""
        parameters = {
            name: value
            for name, value in self._points[0].experiment.parameters.items()
            if name not in ("burn_in", "death")
        }
        for point, probability in zip(self._points, self.probability.tolist(), strict=True):
            death = point.experiment.get_death_probability(point.probability)
            overrides = {"birth": point.probability, "death": death}
            parameters |= {name: value for name, value in overrides.items() if value != probability}
        return parameters

    def get_columns(self, source: str = "") -> dict[str, Any]:
        """Return one table row per probability and generation.

        :meta private:
        """
        probability = self.probability
        if probability.tolist() == [1]:  # The default, which `birth` and `death` may override.
            [point] = self._points
            has_common_probability = point.experiment.death is None
            probability = np.array([point.probability if has_common_probability else math.nan])
        probabilities, generations = np.meshgrid(probability, self.generation, indexing="ij")
        arrays = {
            name: getattr(self, name) for name in EnsembleResult.__annotations__ if name[0] != "_"
        }
        arrays |= {"probability": probabilities, "generation": generations}
        flat_columns = {name: array.ravel() for name, array in arrays.items()}
        return flat_columns | self.parameters | {"source": source, "version": get_package_version()}

    def slope(
        self,
        quantity: str = "activity",
        probability: float | None = None,
        first: IntegerLike | None = None,
        last: IntegerLike | None = None,
    ) -> Estimate:
        """Fit a power law of time to a quantity.

        Args:
            quantity: "activity", "density", "population", "survival" or "spread".
            probability: One of the ensemble's probabilities. It is optional if there is only one.
            first: The first generation of the fit. The default is `last` / 100.
            last: The last generation of the fit. The default is the end of the runs.

        Returns:
            The exponent, with an error from resampling the runs.

        Raises:
            ArgumentError: An argument is invalid, or the range has under two sampled generations.
        """
        last = int(self.generation[-1]) if last is None else validate_generations(last)
        first = last // _DEFAULT_FIT_RATIO if first is None else validate_generations(first)
        is_in_range = (first <= self.generation) & (self.generation <= last)
        if is_in_range.sum() < 2:
            raise ArgumentError(
                "a fit needs at least two sampled generations from first to last,"
                f" got {is_in_range.sum()}"
            )
        sample = self._get_ratio_samples(self._get_row_index(probability), quantity)[
            :, :, is_in_range
        ]

        def fit_slope(samples: list[Array]) -> Array:
            return fit_log_slope(self.generation[is_in_range], _compute_ratio_of_sums(samples[0]))

        return Estimate(
            float(fit_slope([sample])), float(compute_bootstrap_errors(fit_slope, [sample]))
        )

    def local_slopes(self, quantity: str = "activity") -> Array:
        """Return the log-log slope of a quantity over the half decade up to each generation.

        Args:
            quantity: A name, as for `slope`.

        Returns:
            An array [probability, generation], with NaN where the slope is undefined.

        Raises:
            ArgumentError: `quantity` is unknown.
        """
        means = (
            _compute_ratio_of_sums(self._get_ratio_samples(row, quantity))
            for row in range(len(self._points))
        )
        return np.array([compute_local_slopes(self.generation, mean) for mean in means])

    @property
    def critical(self) -> CriticalPointFit | None:
        """The critical point and exponents, fitted to the decay of the soups' activity.

        It is None if they cannot be fitted, and then `why_no_critical` gives the reason.
        """
        return None if isinstance(self._critical_fit, str) else self._critical_fit

    @property
    def why_no_critical(self) -> str | None:
        """The reason why `critical` is None, or else None."""
        return self._critical_fit if isinstance(self._critical_fit, str) else None

    @cached_property
    def _critical_fit(self) -> CriticalPointFit | str:
        experiment = self._points[0].experiment
        sides = experiment.rule.topology.width, experiment.rule.topology.height
        if experiment.start:
            return "a fit needs random soups, not a pattern"
        min_side_length = compute_min_side_length(experiment.generations, self.dimension_count)
        if min(sides[: self.dimension_count]) < min_side_length:
            return f"runs of this length need a board of at least {min_side_length:,} cells across"
        samples = [
            self._get_ratio_samples(row, "activity")[:, 0] for row in range(len(self._points))
        ]
        return fit_critical_from_decay(self.probability, self.generation, samples)

    def departure(self, probability: float | None = None) -> Estimate:
        """Estimate the mean generations until a pattern's run first differs from the exact run.

        A run that never differs counts for its whole length, which assumes a constant hazard rate.

        Args:
            probability: One of the ensemble's probabilities. It is optional if there is only one.

        Returns:
            The mean and its standard error. The mean is infinite if no run differed.

        Raises:
            ArgumentError: `probability` is not one of the ensemble's.
            UnsupportedError: The runs started from soups.
        """
        row = self._get_row_index(probability)
        if not self._points[row].experiment.start:
            raise UnsupportedError("a departure is measured for a pattern, not for soups")
        times = [samples.departure_generation for samples in self._outcomes[row]]
        departure_count = sum(map(bool, times))
        total_time = sum(time or int(self.generation[-1]) for time in times)
        if departure_count == len(times):
            return Estimate(*map(float, compute_mean_and_error(np.array(times))))
        if not departure_count:
            return Estimate(math.inf, math.nan)
        return Estimate(total_time / departure_count, total_time / departure_count**1.5)

    def simulation(self, probability: float | None = None, run: int = 0) -> Simulation:
        """Return the start of one run.

        Args:
            probability: One of the ensemble's probabilities. It is optional if there is only one.
            run: The index of the run.

        Returns:
            The initial simulation, with the run's chance and seed.

        Raises:
            ArgumentError: `probability` is not one of the ensemble's, or `run` is not an integer.
        """
        point = self._points[self._get_row_index(probability)]
        return point.experiment.create_simulation(point.probability, validate_integer(run, "run"))

    def draw_figure(self, figure: Any) -> None:
        """Draw the decay curves and their local slopes on `figure`.

        :meta private:
        """
        is_pattern = self._points[0].experiment.start is not None
        quantities = ["activity", "survival", "spread"] if is_pattern else ["activity"]
        main_figure = plots.draw_space_time_column(figure, self._compute_space_time_images())
        plots.set_size(main_figure, 2.8 + 3.6 * len(quantities), 6.2)
        panels = main_figure.subplots(
            2, len(quantities), sharex=True, squeeze=False, height_ratios=(3, 2)
        )
        for quantity, (top_panel, bottom_panel) in zip(quantities, panels.T, strict=True):
            means = getattr(self, quantity)
            errors = getattr(self, f"{quantity}_se")
            slopes = self.local_slopes(quantity)
            for row, colour in enumerate(plots.get_colours(len(self.probability))):
                mean = np.where(means[row] > 0, means[row], math.nan)
                label = self.format_label(row)
                style = {"color": colour, "linewidth": 0.9}
                top_panel.errorbar(self.generation, mean, errors[row], label=label, **style)
                bottom_panel.plot(self.generation, slopes[row], **style)
            y_label = "Spread $R^2$" if quantity == "spread" else quantity.title()
            top_panel.set(
                xscale="log", yscale="log" if (means > 0).any() else "linear", ylabel=y_label
            )
            bottom_panel.set(xlabel="Generation", ylabel="Local slope")
            bottom_panel.set_ylim(bottom=max(bottom_panel.get_ylim()[0], -1.5))
        handles, labels = panels[0, 0].get_legend_handles_labels()
        if critical_fit := self.critical:
            handles.append(
                panels[1, 0].axhline(-critical_fit.delta.value, color="grey", linestyle=":")
            )
            labels.append(f"Fitted slope,\n$-\\delta$ = {-critical_fit.delta.value:.3f}")
            panels[0, 0].set_title(f"Fitted $p_c$ = {critical_fit.point}", fontsize="medium")
        main_figure.legend(
            handles, labels, loc="outside right center", frameon=False, fontsize="small"
        )
        experiment = self._points[0].experiment
        board_box = experiment.rule.topology.box
        board_description = (
            f"on {board_box.width:,} × {board_box.height:,} cells" if board_box else "unbounded"
        )
        plots.set_title(
            figure,
            f"{experiment.rule_name[:16]} {board_description}",
            self.runs.max(),
            self.generation[-1],
        )

    def _get_row_index(self, probability: float | None) -> int:
        probabilities = self.probability.tolist()
        if probability is None and len(probabilities) == 1:
            probability = probabilities[0]
        if (
            probability is None
            or validate_probability(probability, "probability") not in probabilities
        ):
            raise ArgumentError(
                f"probability must be one of the ensemble's probabilities, {probabilities},"
                f" got {probability}"
            )
        return int(probabilities.index(probability))

    def _get_ratio_samples(self, row: int, quantity: str) -> Array:
        """Return the numerators and denominators [run, 2, generation] of `quantity` in `row`.

        The quantity's mean is the sum of the numerators divided by the sum of the denominators.
        """
        if not isinstance(quantity, str) or quantity not in QUANTITIES:
            raise ArgumentError(
                f"unknown quantity {quote_value(quantity)}: use {', '.join(QUANTITIES)}"
            )
        area = self._points[row].experiment.board_area
        ring_count = self._points[row].experiment.ring_count
        nan_values = [math.nan] * len(self.generation)
        pairs: list[Any] = [
            {
                "activity": (samples.change_counts, [area or 1]),
                "density": (samples.populations, [area or math.nan]),
                "population": (samples.populations, [ring_count]),
                "survival": (
                    (samples.active_ring_counts or nan_values)
                    if ring_count > 1
                    else np.sign(samples.active_cell_counts),
                    [ring_count],
                ),
                "spread": (samples.squared_distances or nan_values, samples.active_cell_counts),
            }[quantity]
            for samples in self._outcomes[row]
        ]
        sample = np.array([np.broadcast_arrays(*pair) for pair in pairs], float)
        return sample.reshape(-1, 2, len(nan_values))

    def _compute_averages(self, row: int) -> dict[str, Array]:
        outcomes = self._outcomes[row]
        averages = {}
        for quantity in QUANTITIES:
            sample = self._get_ratio_samples(row, quantity)
            mean = averages[quantity] = _compute_ratio_of_sums(sample)
            # The first-order error of a ratio of sums, which is exact for a fixed denominator.
            with np.errstate(all="ignore"):
                mean_denominator = compute_mean_and_error(sample[:, 1])[0]
                residuals = (sample[:, 0] - mean * sample[:, 1]) / mean_denominator
            averages[f"{quantity}_se"] = compute_mean_and_error(residuals)[1]
        departure_generations = np.array(
            [outcome.departure_generation or math.inf for outcome in outcomes]
        ).reshape(-1, 1)
        ring_indices = np.arange(self._points[row].experiment.ring_count).reshape(-1, 1, 1)
        has_survived = np.concatenate(self._get_ratio_samples(row, "survival")[:, 0] > ring_indices)
        indicators = {"survival": has_survived, "intact": self.generation < departure_generations}
        intact_scale = 1 if self._points[row].experiment.start else math.nan
        averages["intact"] = compute_mean_and_error(indicators["intact"])[0] * intact_scale
        for name, indicator in indicators.items():
            low, high = compute_wilson_interval(indicator)
            scale = intact_scale if name == "intact" else 1
            averages |= {f"{name}_low": low * scale, f"{name}_high": high * scale}
        averages["local_slope"] = compute_local_slopes(self.generation, averages["activity"])
        averages["runs"] = np.full(len(self.generation), len(outcomes))
        return averages


class EnsembleBatch(RepeatedRunBatch[EnsembleResult]):
    """The runs of an ensemble."""

    allows_multiple_rings = True
    _journal_tags: ClassVar[dict[str, object]] = {"kind": "ensemble"}
    _measure_run = sample_run
    _outcome_type = RunSamples
    _result_type = EnsembleResult

    @staticmethod
    def _is_complete(point: ParameterPoint, outcome: RunSamples) -> bool:
        sample_count = len(compute_sample_generations(point.experiment.generations))
        count_lists = [outcome.populations, outcome.change_counts, outcome.active_cell_counts]
        if point.experiment.ring_count > 1:  # Journals before 0.4.0 lack the ring counts.
            count_lists.append(outcome.active_ring_counts or [])
        has_all_counts = all(len(counts) == sample_count for counts in count_lists)
        return has_all_counts and len(outcome.squared_distances) in (0, sample_count)


def _compute_ratio_of_sums(sample: Array) -> Array:
    with np.errstate(all="ignore"):
        ratio: Array = sample[:, 0].sum(axis=0) / sample[:, 1].sum(axis=0)
    return ratio


def ensemble(
    start: Simulation | Pattern | BoardSize,
    probabilities: FloatValues,
    generations: IntegerLike,
    runs: IntegerLike,
    *,
    seed: int | None = None,
    rule: Rule | str | None = None,
    density: float | None = None,
    birth: float | None = None,
    death: float | None = None,
    table: str = "",
    jobs: int | None = None,
    scheduler: str | None = None,
    journal: FileName | None = None,
    progress: Callable[[EnsembleResult], object] | None = None,
) -> EnsembleResult:
    """Average many runs at ten generations per decade, for each probability.

    Args:
        start: A simulation or a pattern; or the (width, height) of a torus of random soups.
        probabilities: A probability of each change, or a list of them.
        generations: The length of each run.
        runs: The number of runs for each probability.
        seed: The seed from which the runs' seeds are derived. By default it is taken from
            `journal`, or is random. The result's `parameters` contain it.
        rule: A rule that replaces that of `start`. The default for soups is Life.
        density: The density of the soups. The default is 0.5.
        birth: A probability that overrides `probabilities` for births.
        death: A probability that overrides `probabilities` for deaths.
        table: Changes to the probability table, such as "b2=0.004".
        jobs: The number of parallel runs, by default one per core. It does not affect the result.
        scheduler: The address of a Dask scheduler to run on. It does not affect the result.
        journal: A file that stores finished runs, from which the same call resumes.
        progress: A function that is called with the partial result as runs finish.

    Returns:
        The averages, whose `slope` and `critical` fit exponents.

    Raises:
        ArgumentError: An argument is invalid.
        ExecutionError: The Dask cluster is unreachable or fails.
        FileAccessError: `journal` cannot be read or written.
        LimitError: There are over 10,000 probabilities, or `start` is too large.
        MemoryLimitError: A run exceeds the memory limit.
        UnsupportedError: A W rule is odd, or its board cannot be split into rings.

    Example:
        >>> decay = ensemble((256, 256), 0.91, generations=1000, runs=8, seed=1)
        >>> -1 < decay.slope("activity").value < 0
        True
    """
    if isinstance(start, Simulation | Pattern):
        start = prepare_simulation(start, rule, has_density=density is not None)
    experiment = create_experiment(
        start, generations, seed, 0, rule, density, allows_multiple_rings=True
    )
    birth = None if birth is None else validate_probability(birth, "birth")
    death = None if death is None else validate_probability(death, "death")
    points = build_parameter_grid([experiment], probabilities, birth, death, table)
    batch = EnsembleBatch(points, runs, open_journal(journal), seed is not None)
    return batch.run(jobs, scheduler, progress)
