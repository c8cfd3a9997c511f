"""The Lab dock's panel, which has a tab for each experiment."""

from PySide6.QtCore import QSettings, Signal
from PySide6.QtWidgets import QTabWidget

from sparse_life.editor.workspace.workspace import Workspace

from ...canvas.canvas import Canvas
from ...theme import Theme
from ...widgets import disable_click_focus
from .decay import DecayPanel
from .occupancy import OccupancyPanel
from .sweep import PhaseDiagramPanel, SweepPanel


class LabPanel(QTabWidget):
    input_finished = Signal()

    def __init__(self, workspace: Workspace, canvas: Canvas, settings: QSettings) -> None:
        super().__init__(documentMode=True)
        self.sweep_panel = SweepPanel(workspace, settings)
        self.phase_diagram_panel = PhaseDiagramPanel(workspace, settings)
        self.decay_panel = DecayPanel(workspace, settings)
        self.occupancy_panel = OccupancyPanel(workspace, canvas)
        for panel, title in (
            (self.sweep_panel, "Sweep"),
            (self.phase_diagram_panel, "Phases"),
            (self.decay_panel, "Decay"),
            (self.occupancy_panel, "Cloud"),
        ):
            self.addTab(panel, title)
            panel.input_finished.connect(self.input_finished)
        disable_click_focus(self.tabBar())

    def set_theme(self, theme: Theme) -> None:
        for panel in self.sweep_panel, self.phase_diagram_panel, self.decay_panel:
            panel.plot.set_theme(theme)
        self.occupancy_panel.set_theme(theme)
