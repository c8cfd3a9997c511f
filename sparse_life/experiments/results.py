"""Base classes of experiment results, which convert to CSV, pandas and plots."""

import csv
import importlib.metadata
import io
import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from ..errors import ArgumentError, ExecutionError, add_error_context, escape_unprintable
from ..formats.writer import can_write, write_bytes
from ..storage.paths import FileName, validate_file_name
from ..values.formatters import format_integer
from ..values.validation import IntegerLike, validate_integer
from . import plots
from .labels import format_probability

_PROBABILITY_COLUMNS = "probability", "birth", "death"


class TabularResult(ABC):
    """A result that converts to a table."""

    @abstractmethod
    def get_columns(self) -> dict[str, Any]:
        """Return the columns: arrays of equal length, or scalars that every row shares.

        :meta private:
        """

    def __eq__(self, other: object) -> bool:
        """Return True if `other` has the same type and the same CSV text."""
        if type(other) is not type(self):
            return NotImplemented
        return self is other or self.to_csv() == other.to_csv()

    def __hash__(self) -> int:
        return hash(type(self))

    def to_csv(self, path: FileName | None = None) -> str:
        """Format the result as CSV.

        Args:
            path: A file to write the text to, or None.

        Returns:
            The CSV text, with a header row.

        Raises:
            ArgumentError: `path` is invalid, or has the extension of a pattern file.
            FileAccessError: `path` cannot be written.
        """
        return write_csv_if_requested(format_csv(self.get_columns()), path)

    def to_pandas(self) -> Any:
        """Convert the result to a pandas table.

        Returns:
            A `DataFrame` with the columns of the CSV.

        Raises:
            ExecutionError: pandas is not installed.
        """
        try:
            import pandas
        except ImportError:
            raise ExecutionError(
                "to_pandas needs the extra 'notebook': pip install '.[notebook]'"
            ) from None
        return pandas.DataFrame(self.get_columns())


class PlottableResult(TabularResult):
    """A tabular result that can also be plotted."""

    @abstractmethod
    def draw_figure(self, figure: Any) -> None:
        """Draw the result on `figure`, an empty matplotlib figure.

        :meta private:
        """

    def plot(self, path: FileName | None = None) -> Any:
        """Plot the result.

        Args:
            path: A .png, .pdf or .svg file to write the figure to, or None.

        Returns:
            A matplotlib figure.

        Raises:
            ArgumentError: `path` is invalid, or has another extension.
            ExecutionError: matplotlib is not installed.
            FileAccessError: `path` cannot be written.
            UnsupportedError: More than two parameters of a sweep vary.
        """
        figure = plots.create_figure()
        self.draw_figure(figure)
        if path is not None:
            with add_error_context(f"cannot write {validate_file_name(path)}"):
                plots.validate_plot_path(path)
                write_bytes(path, [plots.encode_figure(figure, path)])
        return figure

    def _repr_png_(self) -> bytes | None:
        figure = self.plot() if plots.can_plot() else None
        return figure and plots.encode_figure(figure, "_.png", plots.SCREEN_DPI)


class ColumnTable(TabularResult):
    """A table of named columns, such as `SweepResult.each_run`.

    Args:
        columns: A dict of names to arrays of equal length, or to scalars.
    """

    def __init__(self, columns: dict[str, Any]) -> None:
        self._columns = columns

    def get_columns(self) -> dict[str, Any]:
        """Return the stored columns.

        :meta private:
        """
        return self._columns


def validate_row_index(row: IntegerLike, row_count: int) -> int:
    """Return `row` as an index into `row_count` rows. A negative index counts from the end."""
    row = validate_integer(row, "row")
    if not -row_count <= row < row_count:
        raise ArgumentError(f"row {format_integer(row)} is out of range for {row_count:,} rows")
    return row


def get_package_version() -> str:
    return importlib.metadata.version("sparse-life")


def format_csv(columns: dict[str, Any]) -> str:
    arrays = [np.asarray(column, object) for column in columns.values()]
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(columns)
    rows = zip(*np.broadcast_arrays(*arrays), strict=True)
    writer.writerows(map(_format_field, columns, row, strict=True) for row in rows)
    return buffer.getvalue()


def write_csv_if_requested(text: str, path: FileName | None) -> str:
    if path is not None:
        with add_error_context(f"cannot write {validate_file_name(path)}"):
            if can_write(path):
                raise ArgumentError("the path is the name of a pattern file: it must end in .csv")
            write_bytes(path, [text.encode()])
    return text


def _format_field(column: str, value: object) -> object:
    if isinstance(value, float):
        text = format_probability(value) if column in _PROBABILITY_COLUMNS else f"{value:.12g}"
        return "" if math.isnan(value) else float(text)
    # Quote a leading character that a spreadsheet could parse as a formula.
    if isinstance(value, str):
        return escape_unprintable(value if value[:1].isalnum() or not value else f"'{value}")
    return value
