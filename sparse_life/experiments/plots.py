"""Matplotlib figures of experiment results."""

import importlib.util
import io
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
lazy import matplotlib
lazy from matplotlib.figure import Figure  # Unlike pyplot, this does not look for a display.

from ..errors import ArgumentError, ExecutionError, UnsupportedError
from ..formats.writer import validate_writable
from ..runtime.arrays import Array
from ..storage.paths import FileName

SCREEN_DPI = 90
PRINT_DPI = 200
MARKER_STYLE = {"markersize": 3.5, "linewidth": 0.9, "capsize": 2}

_PLOT_FORMATS = "png", "pdf", "svg"
_MISSING_EXTRA_MESSAGE = "plots need the extra 'plot': pip install '.[plot]'"
_MAX_TICKS = 8
_IMAGE_WIDTH_RATIO = 0.5
_AXIS_LABELS = {
    "probability": "Probability $p$",
    "birth": "Chance of a birth",
    "death": "Chance of a death",
    "soup_density": "Density of the soup",
    "size": "Side of the board",
}
_FINAL_STATE_STYLES = {
    "unsettled": ("still active", "o"),
    "ash": ("ash", "D"),
    "froze": ("froze", "s"),
    "died": ("died out", "^"),
}


def can_plot() -> bool:
    return importlib.util.find_spec("matplotlib") is not None


def validate_plot_path(path: FileName) -> None:
    if Path(path).suffix[1:].lower() not in _PLOT_FORMATS:
        raise ArgumentError("the name must end in .png, .pdf or .svg")
    if not can_plot():
        raise ExecutionError(_MISSING_EXTRA_MESSAGE)
    validate_writable(path)


@cache
def _get_figure_class() -> Any:
    class NotebookFigure(Figure):
        """A figure that a notebook displays even if pyplot has not been imported."""

        def _repr_png_(self) -> bytes:
            return encode_figure(self, "_.png", SCREEN_DPI)

    return NotebookFigure


def create_figure() -> Any:
    if not can_plot():
        raise ExecutionError(_MISSING_EXTRA_MESSAGE)
    return _get_figure_class()(figsize=(5.5, 4), layout="constrained")


def encode_figure(figure: Any, path: FileName, dpi: int = PRINT_DPI) -> bytes:
    """Return the bytes of `figure`, in the format of the extension of `path`."""
    buffer = io.BytesIO()
    figure.savefig(buffer, format=Path(path).suffix[1:].lower(), dpi=dpi)
    return buffer.getvalue()


def set_title(figure: Any, rule: object, run_count: int, generations: object) -> None:
    title = f"{str(rule)[:40]}, {run_count:,} runs of {generations:,} generations"
    figure.suptitle(title, fontsize="medium", parse_math=False)


def set_size(figure: Any, width: float, height: float) -> None:
    """Set the size in inches of `figure`, which may be a result of `draw_space_time_column`."""
    root_figure = figure.figure
    root_figure.set_size_inches(
        width if figure is root_figure else width * (1 + _IMAGE_WIDTH_RATIO), height
    )


def draw_space_time_column(figure: Any, images: Mapping[str, Array]) -> Any:
    """Draw `images`, if any, with their labels in a column. Return the remainder of `figure`."""
    if not images:
        return figure
    main_figure, column = figure.subfigures(1, 2, width_ratios=(1, _IMAGE_WIDTH_RATIO))
    panels = column.subplots(len(images), squeeze=False, sharex=True)[:, 0]
    for panel, (label, cells) in zip(panels, images.items(), strict=True):
        panel.imshow(cells, cmap="Greys", aspect="auto", vmin=0, vmax=1)
        panel.set_title(label, fontsize="medium")
        panel.set(ylabel="Generation")
    panels[-1].set(xlabel="Cell")
    return main_figure


def get_colours(count: int) -> Any:
    return matplotlib.colormaps["viridis"](np.linspace(0, 0.9, count))


def validate_axes(names: list[str]) -> None:
    if len(names) > 2:
        raise UnsupportedError(f"a plot supports two varying parameters, got {', '.join(names)}")


def draw_sweep(figure: Any, columns: Mapping[str, Any], axes: Mapping[str, Array]) -> None:
    """Plot a sweep's `columns` against `axes`, its varying parameters, with curves per size.

    If two parameters vary and neither is the size, draw a phase diagram.
    """
    validate_axes(list(axes))
    measure = "population" if np.isnan(columns["density"]).all() else "density"
    if len(axes) == 2 and "size" not in axes:
        _draw_phase_diagram(figure, columns, axes, measure)
        return
    chance_column = "birth" if np.isnan(columns["probability"]).all() else "probability"
    x_name = next(
        (x_name for x_name in axes if x_name != "size"), "size" if axes else chance_column
    )
    xs = axes.get(x_name, columns[chance_column])
    sizes = axes["size"] if len(axes) == 2 else np.zeros(len(xs))
    set_size(figure, 5.5, 6.2)
    top_panel, middle_panel, bottom_panel = figure.subplots(3, sharex=True, height_ratios=(2, 1, 1))
    for size, colour in zip(np.unique(sizes), get_colours(len(set(sizes))), strict=True):
        row_mask = sizes == size
        label = f"side {size:g}" if size else None
        x = xs[row_mask]
        for panel, column in (top_panel, measure), (middle_panel, "activity"):
            values = columns[column][row_mask]
            errors = columns[f"{column}_se"][row_mask]
            panel.errorbar(x, values, errors, marker="o", color=colour, label=label, **MARKER_STYLE)
        for final_state, (legend_label, marker) in _FINAL_STATE_STYLES.items():
            fraction, low, high = (
                columns[final_state + suffix][row_mask] for suffix in ("", "_low", "_high")
            )
            if final_state == "unsettled" or (not size and fraction.any()):
                errors = np.abs([fraction - low, high - fraction])
                state_colour = colour if size else None
                bottom_panel.errorbar(
                    x,
                    fraction,
                    errors,
                    marker=marker,
                    color=state_colour,
                    label=legend_label,
                    **MARKER_STYLE,
                )
    top_panel.set(ylabel=measure.title(), ylim=(0, None))
    unit = "cell and generation" if measure == "density" else "generation"
    middle_panel.set(ylabel=f"Changes per\n{unit}", ylim=(0, None))
    fraction_label = "Share still active" if sizes.any() else "Share of runs"
    bottom_panel.set(
        xlabel=_AXIS_LABELS.get(x_name, x_name), ylabel=fraction_label, ylim=(-0.06, 1.06)
    )
    bottom_panel.locator_params(axis="x", nbins=6)  # Close probabilities have long labels.
    if sizes.any():
        top_panel.legend(frameon=False, fontsize="small")
    else:
        legend_position = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderaxespad": 0}
        bottom_panel.legend(frameon=False, fontsize="small", ncols=4, **legend_position)


def as_grid(axes: Mapping[str, Array], values: Array) -> tuple[Array, Array, Array]:
    """Return the distinct values of two axes, and `values` as a grid [second, first]."""
    (xs, columns), (ys, rows) = (np.unique(axis, return_inverse=True) for axis in axes.values())
    grid = np.full((len(ys), len(xs)), math.nan)
    grid[rows, columns] = values
    return xs, ys, grid


def _draw_phase_diagram(
    figure: Any, columns: Mapping[str, Any], axes: Mapping[str, Array], measure: str
) -> None:
    set_size(figure, 9, 3.9)
    x_label, y_label = (_AXIS_LABELS.get(name, name) for name in axes)
    panel_settings = (
        (measure, measure.title(), None),
        ("unsettled", "Share of runs still active", 1),
    )
    for panel, (column, title, max_value) in zip(
        figure.subplots(1, 2), panel_settings, strict=True
    ):
        xs, ys, grid = as_grid(axes, columns[column])
        image = panel.imshow(grid, origin="lower", aspect="auto", vmin=0, vmax=max_value)
        figure.colorbar(image, ax=panel)
        for axis, ticks in (panel.xaxis, xs), (panel.yaxis, ys):
            tick_indices = range(len(ticks))[:: -math.ceil(len(ticks) / _MAX_TICKS)]
            axis.set_ticks(tick_indices, [f"{ticks[index]:g}" for index in tick_indices])
        panel.set(xlabel=x_label, ylabel=y_label, title=title)
