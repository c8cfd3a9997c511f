"""A dock that can defer building its panel until it is first shown."""

from collections.abc import Callable

from PySide6.QtWidgets import QDockWidget, QWidget


class LazyDock(QDockWidget):
    """`panel` is the dock's widget, or a function that returns it when the dock is first shown."""

    def __init__(self, title: str, parent: QWidget, panel: QWidget | Callable[[], QWidget]) -> None:
        super().__init__(title, parent)
        self._panel = panel
        if isinstance(panel, QWidget):
            self.setWidget(panel)

    def setVisible(self, is_visible: bool) -> None:
        # `QMainWindow.restoreState` calls this too, before it applies the stored sizes.
        if is_visible and not isinstance(self._panel, QWidget):
            self._panel = self._panel()
            self.setWidget(self._panel)
        super().setVisible(is_visible)
