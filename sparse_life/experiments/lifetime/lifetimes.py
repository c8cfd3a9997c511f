"""The lifetime of an object under noise."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ...chance import TABLE_PRESETS, AnyChance, Chance
from ...errors import ArgumentError, quote_value
from ...pattern import Pattern
from ...rules.random_stream import compute_stream_key, compute_threshold, generate_seed
from ...runtime.arrays import Array
from ...runtime.progress import run_checkpoint, scale_progress, suppress_progress
from ...simulation import Simulation, as_simulation
from ...values.formatters import format_integer
from ...values.validation import (
    IntegerLike,
    as_list,
    validate_generations,
    validate_integer,
    validate_probability,
    validate_seed,
)
from .. import plots
from ..analysis.statistics import compute_mean_and_error
from ..labels import format_chance_label
from ..parameter_grid import FloatValues, validate_run_count
from ..results import PlottableResult, get_package_version, validate_row_index
from .failure_detector import FailureDetector
from .faults import FaultAnalyser

AUTO_METHOD, RUNS_METHOD, FAULTS_METHOD = METHODS = "auto", "runs", "faults"
DEFAULT_RUN_COUNT = 400
DEFAULT_GENERATION_LIMIT = 10_000

_MAX_GENERATION_LIMIT = 10**12
_MAX_OVERLAP_ERROR = 0.01  # The "auto" method uses faults below this relative error.
_ZERO_FAILURE_UPPER_BOUND = 3  # The 95% upper bound of the expected failures, if none is observed.
_CURVE_POINT_COUNT = 200
_CURVE_LENGTH_FACTOR = 4


class LifetimeEstimate(NamedTuple):
    """An object's lifetime at one probability, and the method that estimated it."""

    probability: float  # NaN if no single probability describes `chance`.
    chance: AnyChance
    method: str
    mean: float  # Infinite if no failure was observed, or none is possible.
    error: float
    at_least: float  # A lower bound at 95% confidence.
    failure_times: Array  # One per run, infinite if the run reached the limit.
    phase_hazards: Array  # From `FaultAnalyser.compute_phase_hazards`, for the "faults" method.
    table_label: str = ""  # The arguments that produced `chance`, if it is a table.

    @property
    def label(self) -> str:
        """The chance, as shown in text and plots."""
        if isinstance(self.chance, Chance):
            return format_chance_label(self.chance.birth, self.chance.death)
        return self.table_label or str(self.chance)

    def compute_survival(self, generations: Array, limit: int) -> Array:
        """Return the surviving fraction at `generations`, or NaN where `limit` hides it."""
        if self.method == RUNS_METHOD:
            fractions = 1 - np.sort(self.failure_times).searchsorted(generations, "right") / len(
                self.failure_times
            )
            return np.where(
                (generations <= limit) | np.isfinite(self.failure_times).all(), fractions, math.nan
            )
        periods, phases = np.divmod(generations, len(self.phase_hazards))
        cumulative_hazards = np.concatenate([[0], self.phase_hazards.cumsum()])
        return np.asarray(
            np.exp(-periods * cumulative_hazards[-1] - cumulative_hazards[phases.astype(int)])
        )

    def __str__(self) -> str:
        if self.method == FAULTS_METHOD:
            if self.mean == math.inf:
                return "survives every single fault" if self.error else "lasts for ever"
            is_approximate = self.error > _MAX_OVERLAP_ERROR * self.mean
            caveat = ", which is rough with so much noise" if is_approximate else ""
            return f"lasts {_format_generations(self.mean)}, from trying each single fault{caveat}"
        failure_count = int(np.isfinite(self.failure_times).sum())
        run_count_text = (
            "1 run" if len(self.failure_times) == 1 else f"{len(self.failure_times):,} runs"
        )
        if not failure_count:
            lower_bound = _format_generations(self.at_least)
            return f"lasts over {lower_bound}, since none of {run_count_text} failed"
        failure_suffix = (
            f", of which {failure_count:,} failed in time"
            if failure_count < len(self.failure_times)
            else ""
        )
        error_suffix = (
            f" ± {format_rounded_number(self.error, 2)}" if math.isfinite(self.error) else ""
        )
        duration = _format_generations(self.mean, error_suffix)
        return f"lasts {duration}, from {run_count_text}{failure_suffix}"


def _format_generations(mean: float, error_suffix: str = "") -> str:
    mean_text = format_rounded_number(mean) + error_suffix
    return "1 generation" if mean_text == "1" else f"{mean_text} generations"


def format_rounded_number(number: float, digit_count: int = 3) -> str:
    """Round `number` to `digit_count` significant digits, with separators or an exponent."""
    rounded_number = float(f"{number:.{digit_count}g}")
    return (
        f"{rounded_number:.{digit_count}g}"
        if rounded_number >= 1e9 or rounded_number < 10
        else f"{rounded_number:,f}".rstrip("0").rstrip(".")
    )


class FragilityResult(NamedTuple):
    """The outcome of running each single fault in one period of an object.

    Attributes:
        fatal: The cells that have a fatal fault in some phase.
        harmless: The cells from all of whose faults the object recovers.
        fatal_faults: The number of fatal faults.
        faults: The number of possible faults.
    """

    fatal: Pattern
    harmless: Pattern
    fatal_faults: int
    faults: int


@dataclass(frozen=True, eq=False)
class LifetimeResult(PlottableResult):
    """The result of `lifetime`. Each array has one element per probability.

    Attributes:
        kind: "still life", "oscillator", "spaceship" or "gun".
        seed: The seed from which the runs' seeds are derived.
        limit: The maximum generations of a run.
    """

    kind: str
    seed: int
    limit: int
    #: :meta private:
    lives: Sequence[LifetimeEstimate] = field(repr=False)
    _start: Simulation = field(repr=False)

    def _get_column(self, name: str) -> Array:
        return np.array([getattr(estimate, name) for estimate in self.lives])

    @property
    def probability(self) -> Array:
        """The probability of each row, or NaN if no single probability describes its chance."""
        return self._get_column("probability")

    @property
    def mean(self) -> Array:
        """The mean lifetime in generations, or infinity if no failure was observed or possible."""
        return self._get_column("mean")

    @property
    def error(self) -> Array:
        """The standard error of `mean`, or under "faults" its error from overlapping faults."""
        return self._get_column("error")

    @property
    def at_least(self) -> Array:
        """A lower bound of the mean lifetime, at 95% confidence."""
        return self._get_column("at_least")

    @property
    def method(self) -> Array:
        """The method of each row: "runs" or "faults"."""
        return self._get_column("method")

    @property
    def times(self) -> list[Array]:
        """For each probability, the generation at which each run failed, or else infinity."""
        return [estimate.failure_times for estimate in self.lives]

    def survival(self, generations: Any) -> Array:
        """Return the fraction of runs in which the object has not failed.

        Args:
            generations: A generation, or a list of generations.

        Returns:
            An array [probability, generation]. It is NaN beyond `limit` if a run reached it.

        Raises:
            ArgumentError: A generation is not a non-negative integer.
        """
        generation_list = as_list(generations, "generations")
        times = np.array(list(map(validate_generations, generation_list)), float)
        return np.array([estimate.compute_survival(times, self.limit) for estimate in self.lives])

    def simulation(self, row: int = 0, run: int = 0) -> Simulation:
        """Return the start of one run.

        Args:
            row: The index of the probability.
            run: The index of the run.

        Returns:
            The simulation at generation 0, with the run's chance and seed.

        Raises:
            ArgumentError: An index is not an integer, or `row` is out of range.
        """
        chance = self.lives[validate_row_index(row, len(self.lives))].chance
        return _create_run_simulation(self._start, chance, self.seed, validate_integer(run, "run"))

    def fragility(self, row: int = 0) -> FragilityResult:
        """Run each single fault in one period of the object.

        Args:
            row: The index of the probability, whose chance determines the possible faults.

        Returns:
            The cells whose faults are fatal or harmless, and the numbers of faults.

        Raises:
            ArgumentError: `row` is not an integer in range.
        """
        return compute_fragility(self.simulation(row))

    def get_columns(self) -> dict[str, Any]:
        """Return one table row per probability.

        :meta private:
        """
        estimate_columns = {
            name: self._get_column(name) for name in ("mean", "error", "at_least", "method")
        }
        run_columns = {
            "runs": [len(times) for times in self.times],
            "failures": [int(np.isfinite(times).sum()) for times in self.times],
            "chance": [str(estimate.chance) for estimate in self.lives],
        }
        parameters = {"rule": str(self._start.rule), "limit": self.limit, "seed": self.seed}
        return (
            {"probability": self.probability}
            | estimate_columns
            | run_columns
            | parameters
            | {"version": get_package_version()}
        )

    def draw_figure(self, figure: Any) -> None:
        """Draw the survival curves on `figure`.

        :meta private:
        """
        axes = figure.subplots()
        for estimate, colour in zip(self.lives, plots.get_colours(len(self.lives)), strict=True):
            end = (
                _CURVE_LENGTH_FACTOR * estimate.mean if math.isfinite(estimate.mean) else self.limit
            )
            times = np.unique(np.geomspace(1, max(end, 2), _CURVE_POINT_COUNT).round())
            mean_text = format_rounded_number(estimate.mean)
            label = f"{estimate.label}: mean {mean_text}, by {estimate.method}"
            axes.plot(
                times, estimate.compute_survival(times, self.limit), color=colour, label=label
            )
        axes.set(xscale="log", xlabel="Generation", ylabel=f"Share that is still the {self.kind}")
        axes.set_ylim(0, 1.02)
        figure.legend(frameon=False, fontsize="small", loc="outside lower center")

    def __str__(self) -> str:
        return "\n".join(f"{estimate.label}: the {self.kind} {estimate}" for estimate in self.lives)


def compute_fragility(noisy_simulation: Simulation) -> FragilityResult:
    fault_analyser = FaultAnalyser(
        FailureDetector(noisy_simulation, noisy_simulation.chance.has_spontaneous_births)
    )
    possible_faults = fault_analyser.get_possible_faults(noisy_simulation.chance)
    fatal_faults = fault_analyser.find_fatal_faults(noisy_simulation.chance)
    fatal_cells, faulty_cells = (
        Pattern(fault.cell for fault in faults) for faults in (fatal_faults, possible_faults)
    )
    return FragilityResult(
        fatal_cells, faulty_cells - fatal_cells, len(fatal_faults), len(possible_faults)
    )


def _create_run_simulation(
    start: Simulation, chance: AnyChance, seed: int, run_index: int
) -> Simulation:
    probabilities = (
        (chance.birth, chance.death)
        if isinstance(chance, Chance)
        else chance.birth + chance.survival
    )
    return start.replace(
        chance=chance,
        seed=compute_stream_key(seed, run_index, *map(compute_threshold, probabilities)),
    )


def _estimate_from_faults(
    probability: float, chance: AnyChance, fault_analyser: FaultAnalyser
) -> LifetimeEstimate:
    hazards = fault_analyser.compute_phase_hazards(chance)
    if not hazards.any():
        error, at_least = (
            (math.nan, math.nan) if fault_analyser.get_possible_faults(chance) else (0, math.inf)
        )
        return LifetimeEstimate(
            probability, chance, FAULTS_METHOD, math.inf, error, at_least, np.zeros(0), hazards
        )
    # The mean is the sum of the surviving fraction over all generations: a geometric series.
    mean = float(np.exp(hazards - hazards.cumsum()).sum() / -math.expm1(-hazards.sum()))
    error = mean * fault_analyser.estimate_overlap_error(chance)
    return LifetimeEstimate(
        probability,
        chance,
        FAULTS_METHOD,
        mean,
        error,
        max(mean - 2 * error, 0),
        np.zeros(0),
        hazards,
    )


def _estimate_from_runs(
    probability: float,
    chance: AnyChance,
    failure_detector: FailureDetector,
    run_count: int,
    limit: int,
    seed: int,
) -> LifetimeEstimate:
    failure_times = np.zeros(run_count)
    for run_index in range(run_count):
        run_checkpoint(run_index / run_count)
        with suppress_progress():
            failure_times[run_index] = (
                failure_detector.find_failure_generation(
                    _create_run_simulation(
                        failure_detector.initial_simulation, chance, seed, run_index
                    ),
                    limit,
                )
                or math.inf
            )
    failure_count = int(np.isfinite(failure_times).sum())
    observed_generations = float(np.minimum(failure_times, limit).sum())
    if failure_count == run_count:
        mean, error = map(float, compute_mean_and_error(failure_times))
    # Assume that the runs which reached `limit` continue with the same hazard rate.
    elif failure_count:
        mean = observed_generations / failure_count
        error = observed_generations / failure_count**1.5
    else:
        mean = math.inf
        error = math.nan
    at_least = observed_generations / (
        failure_count + 2 * math.sqrt(failure_count) + _ZERO_FAILURE_UPPER_BOUND
    )
    return LifetimeEstimate(
        probability, chance, RUNS_METHOD, mean, error, at_least, failure_times, np.zeros(0)
    )


def _create_chances(
    simulation: Simulation,
    probabilities: FloatValues | None,
    birth: float | None,
    death: float | None,
    table: str,
) -> list[tuple[float, AnyChance, str]]:
    """Return the `probability`, `chance` and `table_label` of each row of the result."""
    if not isinstance(table, str):
        raise ArgumentError(
            f"table must be a string such as 'b2=0.004', or one of {', '.join(TABLE_PRESETS)},"
            f" got {quote_value(table)}"
        )
    if probabilities is None and (birth, death, table) == (None, None, ""):
        return [(_get_common_probability(simulation.chance), simulation.chance, "")]
    uses_probabilities = probabilities is not None and None in (birth, death)
    rows = []
    for value in as_list(1 if probabilities is None else probabilities, "probabilities"):
        requested_probability = validate_probability(value, "a probability")
        base_chance = Chance(
            requested_probability if birth is None else birth,
            requested_probability if death is None else death,
        )
        chance: AnyChance = (
            base_chance.as_table(simulation.rule.to_unmarked()).with_changes(table)
            if table
            else base_chance
        )
        probability = (
            requested_probability if uses_probabilities else _get_common_probability(chance)
        )
        label = format_chance_label(base_chance.birth, base_chance.death, "".join(table.split()))
        rows.append((probability, chance, label if table else ""))
    return rows


def _get_common_probability(chance: AnyChance) -> float:
    """Return the probability shared by births and deaths, or NaN if there is none."""
    return chance.birth if isinstance(chance, Chance) and chance.birth == chance.death else math.nan


def validate_generation_limit(limit: IntegerLike) -> int:
    if not 1 <= (generation_limit := validate_generations(limit)) <= _MAX_GENERATION_LIMIT:
        raise ArgumentError(
            f"limit must be from 1 to 10^12 generations, got {format_integer(generation_limit)}"
        )
    return generation_limit


def lifetime(
    subject: Simulation | Pattern,
    probabilities: FloatValues | None = None,
    *,
    runs: IntegerLike = DEFAULT_RUN_COUNT,
    seed: int | None = None,
    birth: float | None = None,
    death: float | None = None,
    table: str = "",
    limit: IntegerLike = DEFAULT_GENERATION_LIMIT,
    method: str = AUTO_METHOD,
) -> LifetimeResult:
    """Estimate the mean generations until a still life, oscillator, ship or gun fails.

    Args:
        subject: The object, with at most 5,000 cells and a period of at most 1,000.
        probabilities: A probability, or a list of them. If it is omitted along with `birth`,
            `death` and `table`, the chance of `subject` is used.
        runs: The number of runs for each probability that uses the "runs" method.
        seed: The seed from which the runs' seeds are derived. By default it is random.
        birth: A probability that overrides each of `probabilities` for births.
        death: A probability that overrides each of `probabilities` for deaths.
        table: Changes to the probability table, such as "b2=0.004".
        limit: The maximum generations of a run. Runs that reach it still count.
        method: "runs" for noisy runs, or "faults" to run each single fault exactly. "auto" uses
            faults wherever their estimated error is under 1%.

    Returns:
        The estimates, with one row per probability.

    Raises:
        ArgumentError: An argument is invalid.
        LimitError: `subject` has too many cells.
        UnsupportedError: `subject` is none of those objects, or its rule or topology is not
            supported.

    Example:
        >>> f"{lifetime(load('glider'), 1 - 1e-6).mean[0]:,.0f}"
        '250,000'
    """
    simulation = as_simulation(subject)
    generation_limit = validate_generation_limit(limit)
    if not isinstance(method, str) or method not in METHODS:
        raise ArgumentError(f"unknown method {quote_value(method)}: use {', '.join(METHODS)}")
    chances = _create_chances(simulation, probabilities, birth, death, table)
    run_count = validate_run_count(runs, len(chances))
    seed = generate_seed() if seed is None else validate_seed(seed)
    for _, chance, _ in chances:
        chance.validate_rule(simulation.rule.to_unmarked())
    failure_detector = FailureDetector(
        simulation, any(chance.has_spontaneous_births for _, chance, _ in chances)
    )
    fault_analyser = FaultAnalyser(failure_detector)
    estimates = list[LifetimeEstimate]()
    for probability, chance, table_label in chances:
        with scale_progress(len(estimates) / len(chances), 1 / len(chances)):
            are_faults_rare = (
                method == AUTO_METHOD
                and fault_analyser.compute_min_overlap_error(chance) < _MAX_OVERLAP_ERROR
            )
            if method == FAULTS_METHOD or (
                are_faults_rare
                and fault_analyser.estimate_overlap_error(chance) < _MAX_OVERLAP_ERROR
            ):
                estimate = _estimate_from_faults(probability, chance, fault_analyser)
            else:
                estimate = _estimate_from_runs(
                    probability, chance, failure_detector, run_count, generation_limit, seed
                )
        estimates.append(estimate._replace(table_label=table_label))
    return LifetimeResult(
        failure_detector.kind,
        seed,
        generation_limit,
        estimates,
        failure_detector.initial_simulation,
    )
