"""The base class of the results of sweeps and ensembles."""

from abc import abstractmethod
from dataclasses import FrozenInstanceError
from typing import Any

from .. import migrations
from ..errors import UnsupportedError
from ..runtime.arrays import Array
from ..values.validation import IntegerLike, validate_integer
from .arrays import frames
from .parameter_grid import ParameterPoint
from .results import PlottableResult, validate_row_index

_SPACE_TIME_IMAGE_SIZE = 500  # The generations, and the cells, in a space-time image.


class AggregateResult(PlottableResult):
    """Immutable statistics of repeated runs at several points. Each column is an attribute."""

    _points: list[ParameterPoint]
    _outcomes: list[list[Any]]  # [row][run index]

    def __init__(self, points: list[ParameterPoint], outcomes: list[list[Any]]) -> None:
        vars(self).update(_points=points, _outcomes=outcomes)
        vars(self).update(self._aggregate_outcomes())

    @abstractmethod
    def _aggregate_outcomes(self) -> dict[str, Any]:
        """Compute the public attributes from `_points` and `_outcomes`."""

    @abstractmethod
    def get_columns(self, source: str = "") -> dict[str, Any]:
        """Return the columns, with `source` as the column of that name.

        :meta private:
        """

    @property
    def dimension_count(self) -> int:
        """1 under a W rule, or else 2.

        :meta private:
        """
        return 1 if self._points[0].experiment.is_ring else 2

    def space_time(
        self, row: int = 0, run: int = 0, generations: IntegerLike | None = None
    ) -> Array:
        """Return the space-time diagram of one run of a W rule.

        Args:
            row: The index of the probability, or of a sweep's combination.
            run: The index of the run.
            generations: The number of generations. The default is the run's length, up to 500.

        Returns:
            An array [generation, cell].

        Raises:
            ArgumentError: An argument is not an integer in range.
            UnsupportedError: The rule is not a W rule.
        """
        experiment, probability, *_ = self._points[validate_row_index(row, len(self._points))]
        if not experiment.is_ring:
            raise UnsupportedError(f"space_time needs a W rule, got {experiment.rule_name}")
        start = experiment.create_simulation(probability, validate_integer(run, "run"))
        if generations is None:
            generations = min(experiment.generations, _SPACE_TIME_IMAGE_SIZE)
        return frames(start, generations)[:, 0]

    def format_label(self, row: int) -> str:
        """Return a label for the chance of `row`, for text output and plots.

        :meta private:
        """
        point = self._points[row]
        return point.experiment.format_label(point.probability)

    def _compute_space_time_images(self) -> dict[str, Array]:
        """Return the diagrams of the first, middle and last rows by label, if under a W rule."""
        if not self._points[0].experiment.is_ring:
            return {}
        rows = sorted({0, len(self._points) // 2, len(self._points) - 1})
        return {
            self.format_label(row): self.space_time(row)[:, :_SPACE_TIME_IMAGE_SIZE] for row in rows
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(migrations.migrate_result_state(state))
        if "runs" not in vars(self):
            vars(self).update(self._aggregate_outcomes())

    def __setattr__(self, name: str, value: object) -> None:
        raise FrozenInstanceError(f"cannot assign to {name!r}")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} with the columns {', '.join(self.get_columns())}>"
