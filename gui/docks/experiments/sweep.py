"""The panels that run a sweep in the background, and plot a curve or a phase diagram."""

from typing import Any

import numpy as np
from PySide6.QtCore import QSettings
from PySide6.QtGui import QColor

from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.experiments import plots, sweeps
from sparse_life.runtime.arrays import Array
from sparse_life.simulation import Simulation

from .batch_panel import CLICK_HINT, BatchDefaults, BatchPanel

_METRIC_COLUMNS = {
    "Density": "density",
    "Population": "population",
    "Activity": "activity",
    "Share still active": "unsettled",
    "Share that froze": "froze",
    "Share that died out": "died",
}
_MAX_TICKS = 6


class _SweepPanelBase(BatchPanel):
    batch_type = sweeps.SweepBatch

    def get_selected_column(self) -> str:
        column_name = _METRIC_COLUMNS[self.metric_combo.currentText()]
        return (
            "population"
            if column_name == "density" and not self.result.width.any()
            else column_name
        )


class SweepPanel(_SweepPanelBase):
    def __init__(self, workspace: Workspace, settings: QSettings) -> None:
        field_specs = {"probabilities": ("Probabilities", "0.5 to 1 by 0.02")}
        defaults = BatchDefaults(torus_size="128 x 128", generations="20,000", runs="10")
        super().__init__(workspace, settings, "sweep", field_specs, defaults)
        self.metric_combo.addItems(list(_METRIC_COLUMNS))
        self.curve: Any = None

    def draw_plot(self) -> None:
        result = self.result
        theme = self.plot.theme
        column_name = self.get_selected_column()
        values = getattr(result, column_name)
        probabilities = result.probability
        has_value = ~np.isnan(values)
        x_values, y_values = probabilities[has_value], values[has_value]
        standard_errors = np.nan_to_num(getattr(result, f"{column_name}_se"))[has_value]
        plot_widget = self.plot.plot_widget
        cap_width = np.ptp(probabilities) / 60
        error_bars = self.pyqtgraph.ErrorBarItem(
            x=x_values,
            y=y_values,
            height=2 * standard_errors,
            beam=cap_width,
            pen=theme.text_colour,
        )
        plot_widget.addItem(error_bars)
        marker_style = {
            "symbol": "o",
            "symbolSize": 5,
            "symbolPen": None,
            "symbolBrush": theme.accent_colour,
        }
        self.curve = plot_widget.plot(x_values, y_values, pen=theme.accent_colour, **marker_style)
        y_max = (y_values + standard_errors).max(initial=0) or 1
        plot_widget.setRange(xRange=(probabilities[0], probabilities[-1]), yRange=(0, y_max))
        critical_probability = result.critical_point
        critical_text = (
            ""
            if critical_probability is None
            else f" Half are still active at p = {critical_probability:.3f}."
        )
        rulestring = str(result.parameters["rule"])[:30]
        self.summary_label.setText(f"{rulestring}, against p.{critical_text} {CLICK_HINT}")

    def create_simulation_at(self, x: float, y: float) -> Simulation:
        result: sweeps.SweepResult = self.result
        return result.simulation(int(np.abs(result.probability - x).argmin()))


class PhaseDiagramPanel(_SweepPanelBase):
    def __init__(self, workspace: Workspace, settings: QSettings) -> None:
        field_specs = {
            "births": ("Births", "0.1 to 1 by 0.1"),
            "deaths": ("Deaths", "0.1 to 1 by 0.1"),
        }
        defaults = BatchDefaults(torus_size="64 x 64", generations="4,000", runs="4")
        super().__init__(workspace, settings, "phases", field_specs, defaults)
        self.metric_combo.addItems(list(_METRIC_COLUMNS))

    def _reshape_to_grid(self, values: Array) -> tuple[Array, Array, Array]:
        return plots.as_grid({"birth": self.result.birth, "death": self.result.death}, values)

    def draw_plot(self) -> None:
        births, deaths, grid = self._reshape_to_grid(
            getattr(self.result, self.get_selected_column())
        )
        max_value = np.nan_to_num(grid).max()
        heat_map_colours = self.plot.theme.heat_map_colours
        image = self.pyqtgraph.ImageItem(np.nan_to_num(grid).T, levels=(0, max_value or 1))
        image.setColorMap(
            self.pyqtgraph.ColorMap(None, [QColor(colour) for colour in heat_map_colours])
        )
        self.plot.plot_widget.addItem(image)
        for axis_name, tick_values in ("bottom", births), ("left", deaths):
            tick_indices = range(len(tick_values))[:: -(len(tick_values) // _MAX_TICKS + 1)]
            labels = [(index + 0.5, f"{tick_values[index]:g}") for index in tick_indices]
            self.plot.plot_widget.getAxis(axis_name).setTicks([labels])
        self.plot.plot_widget.setRange(xRange=(0, len(births)), yRange=(0, len(deaths)), padding=0)
        self.summary_label.setText(
            f"Births across and deaths up. The strongest colour is {max_value:.3g}. {CLICK_HINT}"
        )

    def create_simulation_at(self, x: float, y: float) -> Simulation:
        result: sweeps.SweepResult = self.result
        row_indices = self._reshape_to_grid(np.arange(len(result.runs)))[2]
        row, column = min(int(y), len(row_indices) - 1), min(int(x), row_indices.shape[1] - 1)
        return result.simulation(int(row_indices[row, column]))
