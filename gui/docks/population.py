"""A live plot of the population."""

import math
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QCheckBox, QVBoxLayout, QWidget

from sparse_life.editor.workspace.workspace import Workspace

from ..theme import Theme
from ..widgets import create_label, create_row_layout, disable_click_focus, populate_layout
from .lazy_plot import LazyPlot

_REDRAW_INTERVAL_MILLISECONDS = 200
_MAX_UNSCALED_EXPONENT = 5
_MIN_AXIS_RANGE = 10
# Up to this many samples have markers, since the lines between them are interpolated.
_MAX_MARKERS = 40


def scale_plot_values(values: list[int], is_logarithmic: bool) -> tuple[list[float], int]:
    """Convert arbitrarily large integers to floats, and return (floats, exponent).

    Each float is value / 10**exponent, or log10(value) if `is_logarithmic`.
    """
    if is_logarithmic:
        return [math.log10(max(value, 1)) for value in values], 0
    exponent = int(math.log10(max([*values, 1])))
    exponent = exponent // 3 * 3 if exponent > _MAX_UNSCALED_EXPONENT else 0
    divisor = 10**exponent
    return [value / divisor for value in values], exponent


class PopulationPanel(QWidget):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._displayed_key: object = None
        self.curve: Any = None
        self._sample_markers: Any = None
        self._current_generation_line: Any = None
        self.caption_label = create_label(word_wrap=True, is_muted=True)
        self.plot = LazyPlot(workspace)
        self.log_population_checkbox = QCheckBox("Log population")
        self.log_generation_checkbox = QCheckBox("Log generation")
        disable_click_focus(self.log_population_checkbox, self.log_generation_checkbox)
        options_row = create_row_layout(self.log_population_checkbox, self.log_generation_checkbox)
        populate_layout(
            QVBoxLayout(self), self.caption_label, self.plot, options_row, stretch_widget=self.plot
        )
        self._redraw_timer = QTimer(self, interval=_REDRAW_INTERVAL_MILLISECONDS)
        self._redraw_timer.timeout.connect(self._redraw_plot)
        self.plot.plot_built.connect(self._add_plot_items)
        self.plot.theme_applied.connect(self._apply_theme)

    def _add_plot_items(self, pyqtgraph: Any) -> None:
        self.curve = pyqtgraph.PlotCurveItem()
        self._current_generation_line = pyqtgraph.InfiniteLine()
        self._sample_markers = pyqtgraph.ScatterPlotItem(size=5, pen=None)
        for item in self._current_generation_line, self.curve, self._sample_markers:
            self.plot.plot_widget.addItem(item)
        self._redraw_timer.start()

    def _apply_theme(self, theme: Theme) -> None:
        self.curve.setPen(theme.accent_colour)
        self._sample_markers.setBrush(theme.accent_colour)
        self._current_generation_line.setPen(theme.disabled_colour)

    def _redraw_plot(self) -> None:
        snapshot = self._workspace.snapshot
        is_log_axis = (
            self.log_generation_checkbox.isChecked(),
            self.log_population_checkbox.isChecked(),
        )
        if not self.isVisible() or (snapshot, is_log_axis) == self._displayed_key:
            return
        self._displayed_key = snapshot, is_log_axis
        samples = [
            sample
            for sample in snapshot.population_samples
            if sample[0] <= snapshot.last_generation
        ]
        generations = [snapshot.simulation.generation, *(sample[0] for sample in samples)]
        (current_x, *x_values), x_exponent = scale_plot_values(generations, is_log_axis[0])
        y_values, y_exponent = scale_plot_values([sample[1] for sample in samples], is_log_axis[1])
        self.curve.setData(x_values, y_values)
        self._sample_markers.setData(
            *((x_values, y_values) if len(x_values) <= _MAX_MARKERS else ([], []))
        )
        self._current_generation_line.setValue(current_x)
        self.plot.plot_widget.setRange(
            xRange=_compute_axis_range(x_values, is_integer=not (is_log_axis[0] or x_exponent)),
            yRange=_compute_axis_range(y_values, is_integer=not (is_log_axis[1] or y_exponent)),
        )
        y_label = _format_axis_label("Population", is_log_axis[1], y_exponent)
        self.caption_label.setText(
            f"{y_label} by {_format_axis_label('generation', is_log_axis[0], x_exponent)}"
        )


def _compute_axis_range(values: list[float], is_integer: bool) -> tuple[float, float]:
    """Return the axis range for `values`. If `is_integer`, widen it to avoid fractional ticks."""
    minimum, maximum = min(values, default=0), max(values, default=0)
    maximum = max(maximum, minimum + _MIN_AXIS_RANGE) if is_integer else maximum
    return minimum, maximum if maximum > minimum else minimum + 1


def _format_axis_label(quantity_name: str, is_logarithmic: bool, exponent: int) -> str:
    if is_logarithmic:
        return f"{quantity_name} (log10)"
    return f"{quantity_name} (×1e{exponent})" if exponent else quantity_name
