"""Resumable batches: parallel work whose outcomes are journalled, then aggregated into a result.

Sweeps, ensembles and soup searches are batches. The library, the command line and the window all
create a batch and then call its `run`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from ..errors import validate_callback
from ..parallel.executor import map_unordered
from ..runtime.progress import run_checkpoint
from ..runtime.throttle import Throttle
from ..values.validation import IntegerLike
from .experiment import Experiment
from .journal import ExperimentParameters, Journal
from .parameter_grid import ParameterPoint, validate_run_count

# The delay after a progress report, as a multiple of the time that it took.
_REPORT_IDLE_RATIO = 19

# A function of an experiment, a probability and a run index that returns the run's outcome.
type _MeasureRun = Callable[[Experiment, float, int], Any]


class ResumableBatch[Result](ABC):
    """A set of work items, which skips those whose outcomes are in its journal."""

    unit_name: ClassVar[str]  # The unit of `total_count` and `finished_count`.
    total_count: int
    finished_count: int
    journal: Journal | None
    experiment_parameters: list[ExperimentParameters]  # The keys of its journal entries.

    @abstractmethod
    def get_remaining_work(self) -> tuple[Callable[[Any], Any], Iterable[Any]]:
        """Return a picklable function, and the unfinished items to apply it to."""

    @abstractmethod
    def add_outcome(self, outcome: Any) -> None:
        """Record the `outcome` of one item of `get_remaining_work`, and journal it."""

    @abstractmethod
    def build_result(self) -> Result:
        """Aggregate the outcomes that have been recorded."""

    def run(
        self,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Callable[[Result], object] | None = None,
    ) -> Result:
        """Run the remaining work and return the result. `progress` receives partial results."""
        validate_callback(progress, "progress")
        report_throttle = Throttle(idle_ratio=_REPORT_IDLE_RATIO)
        run_checkpoint(self.finished_count / self.total_count)
        with map_unordered(*self.get_remaining_work(), jobs, scheduler) as outcomes:
            for outcome in outcomes:
                self.add_outcome(outcome)
                if progress and report_throttle.try_start_work():
                    progress(self.build_result())
                    report_throttle.finish_work()
                run_checkpoint(self.finished_count / self.total_count)
        return self.build_result()


class RepeatedRunBatch[Result](ResumableBatch[Result]):
    """A batch of `runs` runs at each of `points`. A subclass defines how a run is measured.

    If `has_seed` is False, the seed of the journal's last matching experiment, if any, replaces
    that of `points`.
    """

    unit_name = "runs"
    allows_multiple_rings: ClassVar[bool] = False  # The argument for `create_experiment`.
    _journal_tags: ClassVar[dict[str, object]] = {}  # Added to each experiment's parameters.
    _measure_run: ClassVar[_MeasureRun]
    _outcome_type: ClassVar[type[Any]]
    _result_type: Callable[[list[ParameterPoint], list[list[Any]]], Result]

    def __init__(
        self,
        points: list[ParameterPoint],
        runs: IntegerLike,
        journal: Journal | None,
        has_seed: bool = True,
    ) -> None:
        if not has_seed and journal:
            seed = journal.find_seed(map(self._get_journal_key, points))
            if seed is not None:
                points = [
                    point._replace(experiment=replace(point.experiment, seed=seed))
                    for point in points
                ]
        self._points = points
        self._run_count = validate_run_count(runs, len(points))
        self.journal = journal
        self.experiment_parameters = list(map(self._get_journal_key, points))
        self._completed_runs = list(map(self._load_completed_runs, points))
        self.total_count = len(points) * self._run_count
        self.finished_count = sum(map(len, self._completed_runs))

    @staticmethod
    @abstractmethod
    def _is_complete(point: ParameterPoint, outcome: Any) -> bool:
        """Return True if the journalled `outcome` has every value that the result needs."""

    def _get_journal_key(self, point: ParameterPoint) -> ExperimentParameters:
        return point.experiment.parameters | self._journal_tags

    def _load_completed_runs(self, point: ParameterPoint) -> dict[int, Any]:
        """Return the usable outcomes that the journal has for `point`, by run index."""
        if not self.journal:
            return {}
        outcomes = self.journal.get_outcomes(self._get_journal_key(point), self._outcome_type)
        return {
            outcome.run_index: outcome
            for outcome in outcomes
            if outcome.probability == point.probability
            and outcome.run_index < self._run_count
            and self._is_complete(point, outcome)
        }

    def get_remaining_work(self) -> tuple[Callable[[Any], Any], Iterable[Any]]:
        """Return a function and the unfinished runs, ordered by run index and then by row."""
        items = (
            (row, point, run_index)
            for run_index in range(self._run_count)
            for row, point in enumerate(self._points)
            if run_index not in self._completed_runs[row]
        )
        return partial(_compute_outcome, type(self)._measure_run), items

    def add_outcome(self, outcome: tuple[int, Any]) -> None:
        row, run_outcome = outcome
        if self.journal:
            self.journal.append_entry(self.experiment_parameters[row], run_outcome)
        self._completed_runs[row][run_outcome.run_index] = run_outcome
        self.finished_count += 1

    def build_result(self) -> Result:
        """Aggregate the runs by index, so that the sums do not depend on the completion order."""
        outcomes = [
            [outcomes_by_index[run_index] for run_index in sorted(outcomes_by_index)]
            for outcomes_by_index in self._completed_runs
        ]
        return self._result_type(self._points, outcomes)


def _compute_outcome(
    measure_run: _MeasureRun, item: tuple[int, ParameterPoint, int]
) -> tuple[int, Any]:
    row, point, run_index = item
    return row, measure_run(point.experiment, point.probability, run_index)
