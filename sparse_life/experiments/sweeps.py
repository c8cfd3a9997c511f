"""Sweeps: many runs for each combination of probabilities, soup densities and board sizes."""

import math
from collections.abc import Callable, Iterable, Mapping
from itertools import takewhile
from typing import Any

import numpy as np

from ..pattern import Pattern
from ..rule import Rule
from ..runtime.arrays import Array
from ..simulation import Simulation
from ..storage.paths import FileName
from ..values.validation import IntegerLike, as_list, validate_integer, validate_size
from . import plots
from .aggregate_result import AggregateResult
from .analysis.power_law_fit import fit_critical_from_freezing
from .analysis.statistics import Estimate, compute_mean_and_error, compute_wilson_interval
from .batch import RepeatedRunBatch
from .experiment import ACTIVE, FINAL_STATES, Experiment, RunOutcome
from .journal import open_journal
from .parameter_grid import (
    BoardSize,
    FloatValues,
    ParameterPoint,
    apply_torus_topology,
    build_parameter_grid,
    create_experiments,
    prepare_simulation,
)
from .results import (
    ColumnTable,
    TabularResult,
    format_csv,
    get_package_version,
    validate_row_index,
    write_csv_if_requested,
)


class SweepResult(AggregateResult):
    """The result of `sweep`. Each array has one element per combination of parameters.

    An unknown value is NaN, such as a density on an unbounded board or the error of a single run.
    Each measure from `density` to `freezing_time` has a standard error across runs, named like
    `density_se`. Each fraction from `died` to `unsettled` also has Wilson's 95% interval, named
    like `died_low` and `died_high`. Each entry of `vary` is an attribute too.

    Attributes:
        probability: The probability of each change, or NaN where birth and death differ.
        birth: The probability of a birth.
        death: The probability of a death.
        table: The changes to the probability table.
        rule: The rulestring, with its topology.
        width: The width of the board, or 0 if it is unbounded.
        height: The height of the board, or 0 if it is unbounded.
        soup_density: The initial density of the soups, or "" for a pattern.
        pattern_digest: A hash of the starting pattern's cells and generation.
        runs: The number of finished runs.
        density: The mean fraction of the board's cells that are alive, after the burn-in.
        activity: The mean births plus deaths per generation, and per cell if the board is bounded.
        population: The mean number of live cells.
        died: The fraction of runs that ended empty.
        froze: The fraction of runs that ended with live cells, but no possible change.
        active: The fraction of runs that neither died nor froze.
        ash: The fraction of runs that are active, but have only oscillators and ships.
        unsettled: The fraction of runs that are active and are not ash.
        freezing_time: The mean generations until the last change, in runs that died or froze.
        density_variance: The variance of the density across runs.
        activity_variance: The variance of the activity across runs.
        moment_ratio: ⟨A²⟩/⟨A⟩² of the activity A, over the generations of the active runs.
        parameters: The settings of the first row, including `seed`.
    """

    probability: Array
    density: Array
    density_se: Array
    activity: Array
    activity_se: Array
    population: Array
    population_se: Array
    died: Array
    died_se: Array
    froze: Array
    froze_se: Array
    active: Array
    active_se: Array
    runs: Array
    rule: Array
    soup_density: Array
    width: Array
    height: Array
    birth: Array
    death: Array
    table: Array
    pattern_digest: Array
    ash: Array
    ash_se: Array
    unsettled: Array
    unsettled_se: Array
    freezing_time: Array
    freezing_time_se: Array
    died_low: Array
    died_high: Array
    froze_low: Array
    froze_high: Array
    active_low: Array
    active_high: Array
    ash_low: Array
    ash_high: Array
    unsettled_low: Array
    unsettled_high: Array
    density_variance: Array
    activity_variance: Array
    moment_ratio: Array
    parameters: dict[str, object]

    def _aggregate_outcomes(self) -> dict[str, Any]:
        rows = [_aggregate_row(*pair) for pair in zip(self._points, self._outcomes, strict=True)]
        columns = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        return columns | {"parameters": self._points[0].experiment.parameters}

    @property
    def axes(self) -> dict[str, Array]:
        """The varying parameters, each with its value in every row.

        :meta private:
        """
        return compute_axes(list(self._points))

    @property
    def critical_point(self) -> float | None:
        """The probability at which `active` first falls through 0.5, or None.

        Under a W rule it may rise through 0.5 instead. It is None if any parameter other than the
        probability varies. It depends on the board size and the run length, unlike `critical`.
        """
        is_above_half = self.active >= 0.5
        is_crossing = np.isfinite(self.active[:-1] + self.active[1:]) & (
            is_above_half[:-1] != is_above_half[1:]
        )
        is_falling_or_on_a_ring = is_above_half[:-1] | self._points[0].experiment.is_ring
        has_one_axis = self.axes.keys() <= {"probability"}
        for index in np.flatnonzero(is_crossing & is_falling_or_on_a_ring & has_one_axis)[:1]:
            left_fraction, right_fraction = self.active[index : index + 2]
            left_probability, right_probability = self.probability[index : index + 2]
            probability_step = right_probability - left_probability
            offset = probability_step * (0.5 - left_fraction) / (right_fraction - left_fraction)
            return float(left_probability + offset)
        return None

    @property
    def critical(self) -> Estimate | None:
        """The critical probability by finite-size scaling, or None: see `why_no_critical`.

        It needs three or more sizes, and probabilities on both sides of the critical point.
        """
        return None if isinstance(fit := self._fit_critical_point(), str) else fit

    @property
    def why_no_critical(self) -> str | None:
        """The reason why `critical` is None, or else None."""
        return fit if isinstance(fit := self._fit_critical_point(), str) else None

    def _fit_critical_point(self) -> Estimate | str:
        axes = self.axes
        if axes.keys() != {"probability", "size"}:
            return "finite-size scaling needs sizes and probabilities to vary, and nothing else"
        times = [
            np.array([outcome.freezing_time or math.inf for outcome in outcomes])
            for outcomes in self._outcomes
        ]
        return fit_critical_from_freezing(
            axes["probability"], axes["size"], times, self.dimension_count
        )

    @property
    def each_run(self) -> TabularResult:
        """A table with one row per run. Its `row` column is the run's row in the sweep."""
        rows = [
            {"row": row, **_get_parameter_columns(point), **_get_run_columns(point, outcome)}
            for row, (point, outcomes) in enumerate(zip(self._points, self._outcomes, strict=True))
            for outcome in outcomes
        ]
        return ColumnTable(
            {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
        )

    def simulation(self, row: int, run: int = 0) -> Simulation:
        """Return the start of one run.

        Args:
            row: The index of the combination.
            run: The index of the run.

        Returns:
            The initial simulation, with the run's chance and seed.

        Raises:
            ArgumentError: An index is not an integer, or `row` is out of range.
        """
        point = self._points[validate_row_index(row, len(self._points))]
        return point.experiment.create_simulation(point.probability, validate_integer(run, "run"))

    def get_columns(self, source: str = "") -> dict[str, Any]:
        """Return one table row per combination, with `source` as the column of that name.

        :meta private:
        """
        arrays = {
            name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)
        }
        leading_names = takewhile("rule".__ne__, SweepResult.__annotations__)
        leading_columns = {name: arrays[name] for name in leading_names}
        parameters = {
            name: value for name, value in self.parameters.items() if name not in ("death", "table")
        }
        return (
            leading_columns
            | parameters
            | {"source": source}
            | arrays
            | {"version": get_package_version()}
        )

    def to_csv(self, path: FileName | None = None, *, source: str = "") -> str:
        """Format the result as CSV, with the parameters that reproduce each row.

        Args:
            path: A file to write the text to, or None.
            source: The value of the `source` column.

        Returns:
            The CSV text, with a header and one row per combination.

        Raises:
            ArgumentError: `path` is invalid, or has the extension of a pattern file.
            FileAccessError: `path` cannot be written.
        """
        return write_csv_if_requested(format_csv(self.get_columns(str(source))), path)

    def draw_figure(self, figure: Any) -> None:
        """Draw curves or a phase diagram on `figure`.

        :meta private:
        """
        main_figure = plots.draw_space_time_column(figure, self._compute_space_time_images())
        plots.draw_sweep(main_figure, self.get_columns(), self.axes)
        rule = self._points[0].experiment.rule_name if "size" in self.axes else None
        generations = self.parameters["generations"]
        plots.set_title(figure, rule or self.parameters["rule"], self.runs.max(), generations)


class SweepBatch(RepeatedRunBatch[SweepResult]):
    """The runs of a sweep."""

    _measure_run = Experiment.measure_run
    _outcome_type = RunOutcome
    _result_type = SweepResult

    @staticmethod
    def _is_complete(point: ParameterPoint, outcome: RunOutcome) -> bool:
        """Return True unless `final_state` is invalid, or `is_ash` is needed but missing."""
        is_deterministic = point.experiment.create_chance(point.probability).is_deterministic
        lacks_ash = is_deterministic and outcome.final_state == ACTIVE and outcome.is_ash is None
        return outcome.final_state in FINAL_STATES and not lacks_ash


def sweep(
    start: Simulation | Pattern | BoardSize | None = None,
    probabilities: FloatValues = 1,
    generations: IntegerLike = 0,
    runs: IntegerLike = 0,
    *,
    seed: int | None = None,
    burn_in: IntegerLike | None = None,
    rule: Rule | str | None = None,
    density: FloatValues | None = None,
    sizes: Iterable[BoardSize] | None = None,
    birth: FloatValues | None = None,
    death: FloatValues | None = None,
    table: str = "",
    vary: Mapping[str, FloatValues] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    journal: FileName | None = None,
    progress: Callable[[SweepResult], object] | None = None,
) -> SweepResult:
    """Measure density, activity and final state over many runs, for each parameter combination.

    Args:
        start: A simulation or a pattern; or the (width, height) of a torus of random soups.
        probabilities: A probability of each change, or a list of them.
        generations: The length of each run, at least 1.
        runs: The number of runs for each combination, at least 1.
        seed: The seed from which the runs' seeds are derived. By default it is taken from
            `journal`, or is random. The result's `parameters` contain it.
        burn_in: The initial generations that the means exclude. The default is half of the run.
        rule: A rule that replaces that of `start`. The default for soups is Life.
        density: A density of the soups, or a list of them. The default is 0.5.
        sizes: A list of torus sizes, for the pattern or for soups.
        birth: A probability, or a list of them, that overrides `probabilities` for births.
        death: A probability, or a list of them, that overrides `probabilities` for deaths.
        table: Changes to the probability table, such as "b2=0.004".
        vary: Lists of values for entries of that table, such as `{"b2": [0, 0.1]}`.
        jobs: The number of parallel runs, by default one per core. It does not affect the result.
        scheduler: The address of a Dask scheduler to run on. It does not affect the result.
        journal: A file that stores finished runs, from which the same call resumes.
        progress: A function that is called with the partial result as runs finish.

    Returns:
        The statistics, with one row per combination.

    Raises:
        ArgumentError: An argument is invalid.
        ExecutionError: The Dask cluster is unreachable or fails.
        FileAccessError: `journal` cannot be read or written.
        LimitError: There are over 10,000 combinations, or `start` is too large.
        MemoryLimitError: A run exceeds the memory limit.
        UnsupportedError: A W rule is odd, or its board cannot be reduced to one ring.

    Example:
        >>> text = sweep((64, 64), [0.5, 0.7], generations=400, runs=4, seed=1).to_csv("out.csv")
        >>> phases = sweep(64, birth=[0.5, 1], death=[0.5, 1], generations=400, runs=4)
        >>> figure = phases.plot("phases.png")
    """
    board_sizes = [] if sizes is None else as_list(sizes, "sizes")
    for size in board_sizes:
        validate_size(size, "the torus")
    if isinstance(start, Simulation | Pattern):
        simulation = prepare_simulation(start, rule, has_density=density is not None)
        starts: list[Any] = [apply_torus_topology(simulation, size) for size in board_sizes] or [
            simulation
        ]
    else:
        starts = board_sizes if start is None and board_sizes else [start, *board_sizes]
    experiments = create_experiments(starts, generations, seed, burn_in, rule, density)
    points = build_parameter_grid(experiments, probabilities, birth, death, table, vary)
    batch = SweepBatch(points, runs, open_journal(journal), seed is not None)
    return batch.run(jobs, scheduler, progress)


def compute_axes(points: list[ParameterPoint]) -> dict[str, Array]:
    """Return each parameter that varies across `points`, with its value at every point."""
    rows = [_get_parameter_columns(point) for point in points]
    has_common_probability = all(row["birth"] == row["death"] for row in rows)
    probability_columns = (
        {"probability": "birth"} if has_common_probability else {"birth": "birth", "death": "death"}
    )
    other_names = "soup_density", *dict(points[0].varied_entries if points else ())
    column_by_axis = probability_columns | {name: name for name in other_names}
    axes = {
        name: np.array([row[column] for row in rows]) for name, column in column_by_axis.items()
    }
    axes["size"] = np.array([point.experiment.side_length for point in points])
    return {name: values for name, values in axes.items() if len(set(values.tolist())) > 1}


def _get_parameter_columns(point: ParameterPoint) -> dict[str, Any]:
    experiment = point.experiment
    topology = point.experiment.rule.topology
    return {
        "rule": experiment.parameters["rule"],
        "soup_density": experiment.parameters["soup_density"],
        "width": topology.width,
        "height": topology.height,
        "birth": point.probability,
        "death": experiment.get_death_probability(point.probability),
        "table": experiment.table,
        **dict(point.varied_entries),
    }


def _get_run_columns(point: ParameterPoint, outcome: RunOutcome) -> dict[str, Any]:
    area = point.experiment.board_area
    return {
        "run": outcome.run_index,
        "density": outcome.mean_population / (area or math.nan),
        "activity": outcome.mean_changes / (area or 1),
        "population": outcome.mean_population,
        "fate": "ash" if outcome.is_ash else outcome.final_state,
        "freezing_time": math.nan if outcome.freezing_time is None else outcome.freezing_time,
    }


def _aggregate_row(point: ParameterPoint, outcomes: list[RunOutcome]) -> dict[str, Any]:
    run_rows = [_get_run_columns(point, outcome) for outcome in outcomes]
    names = "density", "activity", "population"
    samples = {name: np.array([run_row[name] for run_row in run_rows], float) for name in names}
    indicators = {
        state: np.array([outcome.final_state == state for outcome in outcomes], bool)
        for state in FINAL_STATES
    }
    indicators["ash"] = np.array([bool(outcome.is_ash) for outcome in outcomes], bool)
    indicators["unsettled"] = indicators[ACTIVE] & ~indicators["ash"]
    freezing_times = [
        outcome.freezing_time for outcome in outcomes if outcome.freezing_time is not None
    ]
    times = {"freezing_time": np.array(freezing_times, float)}
    row: dict[str, Any] = {
        "probability": point.probability if point.experiment.death is None else math.nan,
        "runs": len(outcomes),
        **_get_parameter_columns(point),
        "pattern_digest": point.experiment.pattern_digest,
    }
    for name, sample in (samples | indicators | times).items():
        row[name], row[f"{name}_se"] = map(float, compute_mean_and_error(sample))
    for name, indicator in indicators.items():
        row[f"{name}_low"], row[f"{name}_high"] = map(float, compute_wilson_interval(indicator))
    for name in "density", "activity":
        row[f"{name}_variance"] = row[f"{name}_se"] ** 2 * len(outcomes)
    moments = [
        (outcome.mean_changes, outcome.mean_squared_changes)
        for outcome in outcomes
        if outcome.final_state == ACTIVE and outcome.mean_squared_changes
    ]
    first_moment, second_moment = np.mean(moments, axis=0) if moments else (math.nan, math.nan)
    return row | {"moment_ratio": second_moment / first_moment**2}
