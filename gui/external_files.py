"""Opening of the files that another process or the macOS Finder sends to the window."""

from pathlib import Path

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from .window import MainWindow

_RETRY_INTERVAL_MILLISECONDS = 200


def try_open_files(window: MainWindow, paths: list[Path]) -> bool:
    """Show each of `paths` in a tab and raise `window`, unless it is closed or blocked by a dialog.

    A modal dialog such as Save As acts on the active tab, which therefore must not change.
    """
    if not window.isVisible() or QApplication.activeModalWidget():
        return False
    workspace = window.workspace
    for path in dict.fromkeys(paths):
        if tab := next((tab for tab in workspace.tabs if tab.latest_snapshot.path == path), None):
            workspace.activate_tab(tab)
        else:
            window.file_controller.open_in_new_tab(path)
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.raise_()
    window.activateWindow()
    return True


def open_file_when_ready(window: MainWindow, path: Path) -> None:
    """Show `path` in a tab, as soon as no modal dialog is open."""
    if not try_open_files(window, [path]):
        QTimer.singleShot(
            _RETRY_INTERVAL_MILLISECONDS, window, lambda: open_file_when_ready(window, path)
        )
