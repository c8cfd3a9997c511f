"""The panel that runs an ensemble in the background, and plots it on log-log axes."""

import math

import numpy as np
from PySide6.QtCore import QSettings

from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.experiments.ensemble import ensembles
from sparse_life.experiments.labels import format_probability
from sparse_life.runtime.arrays import Array
from sparse_life.simulation import Simulation

from ...theme import blend_colours
from .batch_panel import CLICK_HINT, BatchDefaults, BatchPanel

_MAX_LEGEND_ENTRIES = 6


class DecayPanel(BatchPanel):
    batch_type = ensembles.EnsembleBatch

    def __init__(self, workspace: Workspace, settings: QSettings) -> None:
        field_specs = {"probabilities": ("Probabilities", "0.9 to 0.92 by 0.005")}
        defaults = BatchDefaults(torus_size="512 x 512", generations="10,000", runs="4")
        super().__init__(workspace, settings, "decay", field_specs, defaults)
        self.metric_combo.addItems([quantity.title() for quantity in ensembles.QUANTITIES])

    def _compute_logarithms(self) -> Array:
        values = getattr(self.result, self.metric_combo.currentText().lower())
        return np.asarray(np.log10(np.where(values > 0, values, math.nan)))

    def draw_plot(self) -> None:
        result = self.result
        theme = self.plot.theme
        plot_widget = self.plot.plot_widget
        plot_widget.addLegend(offset=(4, -4), verSpacing=-8).setLabelTextColor(theme.text_colour)
        for axis_name in "left", "bottom":
            plot_widget.getAxis(axis_name).setLogMode(True)
        curve_count = len(result.probability)
        x_values = np.log10(result.generation)
        logarithms = self._compute_logarithms()
        for row, y_values in enumerate(logarithms):
            colour = blend_colours(
                theme.paste_colour, theme.accent_colour, row / max(curve_count - 1, 1)
            )
            has_legend_entry = row % (curve_count // _MAX_LEGEND_ENTRIES + 1) == 0
            name = format_probability(result.probability[row]) if has_legend_entry else None
            curve = self.pyqtgraph.PlotCurveItem(
                x_values, y_values, pen=colour, name=name, connect="finite"
            )
            plot_widget.addItem(curve)
        plot_widget.autoRange()
        no_data_message = "Nothing to show: spread is for a pattern, and density for a torus."
        hint = f"Against generations. A power law is straight. {CLICK_HINT}"
        self.summary_label.setText(hint if np.isfinite(logarithms).any() else no_data_message)

    def create_simulation_at(self, x: float, y: float) -> Simulation:
        result: ensembles.EnsembleResult = self.result
        column = np.abs(np.log10(result.generation) - x).argmin()
        distances = np.nan_to_num(np.abs(self._compute_logarithms()[:, column] - y), nan=math.inf)
        return result.simulation(result.probability[distances.argmin()])
