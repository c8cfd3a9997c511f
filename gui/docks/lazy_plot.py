"""A pyqtgraph plot that is built only when it is first shown, since the import is slow."""

import importlib
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QVBoxLayout, QWidget

from sparse_life.editor.workspace.workspace import Workspace

from ..theme import THEMES, Theme
from ..widgets import disable_click_focus


class LazyPlot(QWidget):
    plot_built = Signal(object)  # the pyqtgraph module, for creating plot items
    theme_applied = Signal(object)  # Theme

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.theme = THEMES["dark"]
        self._is_loading = False
        self.plot_widget: Any = None
        self._layout = QVBoxLayout(self)
        self._layout.setContentsMargins(0, 0, 0, 0)
        self.setMinimumHeight(100)

    def set_theme(self, theme: Theme) -> None:
        self.theme = theme
        if self.plot_widget:
            self.plot_widget.setBackground(theme.field_colour)
            for axis_name in "left", "bottom":
                self.plot_widget.getAxis(axis_name).setPen(theme.muted_text_colour)
                self.plot_widget.getAxis(axis_name).setTextPen(theme.muted_text_colour)
            self.theme_applied.emit(theme)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._is_loading:
            self._is_loading = True
            self._workspace.run_in_background(
                lambda: importlib.import_module("pyqtgraph"),
                self._build_plot,
                label="Loading a plot",
            )

    def _build_plot(self, pyqtgraph: Any) -> None:
        if pyqtgraph is None:
            return
        self.plot_widget = pyqtgraph.PlotWidget(enableMenu=False)
        self.plot_widget.setMouseEnabled(x=False, y=False)
        self.plot_widget.hideButtons()
        # The top margin prevents clipping of the highest tick label.
        self.plot_widget.plotItem.layout.setContentsMargins(1, 7, 4, 1)
        disable_click_focus(self.plot_widget)
        for axis_name in "left", "bottom":
            self.plot_widget.getAxis(axis_name).setStyle(maxTickLevel=1)
        self.plot_widget.getAxis("bottom").setTickDensity(0.7)
        self._layout.addWidget(self.plot_widget)
        self.plot_built.emit(pyqtgraph)
        self.set_theme(self.theme)
