"""Fixtures that drive a real offscreen window with simulated mouse and keyboard input."""

import logging
import threading

import pytest
from PySide6.QtCore import QPoint, QPointF, QSettings, Qt
from PySide6.QtGui import QColor, QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox, QToolBar

from sparse_life import Pattern, Simulation, save
from sparse_life.gui import log_file, recovery
from sparse_life.gui.window import MainWindow

LEFT_BUTTON = Qt.MouseButton.LeftButton
NO_MODIFIER = Qt.KeyboardModifier.NoModifier
TIMEOUT_MS = 120_000  # Long enough for the first test that uses a kernel to compile it.


class WindowDriver:
    """A main window and the input actions and queries that tests apply to it."""

    waits_for_scripts = True

    def __init__(self, qtbot, directory, path):
        self.qtbot = qtbot
        self.directory = directory
        self.window = MainWindow(
            QSettings(str(directory / "settings.ini"), QSettings.Format.IniFormat)
        )
        self.canvas = self.window.canvas
        self.workspace = self.window.workspace
        self.window.resize(1280, 800)
        self.window.show()
        self.window.start_session(path and str(path))
        self.activate_window()

    @property
    def snapshot(self):
        return self.workspace.snapshot

    @property
    def simulation(self):
        return self.snapshot.simulation

    @property
    def cells(self):
        return self.simulation.pattern.cells()

    @property
    def notification_text(self):
        banner = self.window.notifications.notification_banner
        return banner.label.text() if banner.isVisible() else ""

    def wait_until(self, condition):
        self.qtbot.waitUntil(lambda: bool(condition()), timeout=TIMEOUT_MS)

    def wait_until_idle(self):
        """Wait for all submitted commands, including those that their callbacks submit."""
        request_count = None
        while request_count != self.workspace.worker.sent_request_count and self.window.isVisible():
            results = []
            request_count = self.workspace.submit_action(
                lambda editor: None, on_success=results.append
            )
            self.wait_until(lambda: results or not self.window.isVisible())  # noqa: B023
            if self.waits_for_scripts:
                self.wait_until(
                    lambda: not (self.window.script_runner.is_running and self.window.isVisible())
                )

    def wait_for_generation(self, generation):
        self.wait_until(lambda: self.simulation.generation == generation)

    def activate_window(self):
        self.window.activateWindow()
        window = self.window
        self.wait_until(
            lambda: (
                window.isActiveWindow()
                or QApplication.activeModalWidget()
                or not window.isVisible()
            )
        )
        self.wait_until_idle()

    def press_keys(self, *keys):
        for key in keys:
            QTest.keySequence(QApplication.focusWidget(), QKeySequence(key))
            self.wait_until_idle()

    def show_parent_dock(self, widget):
        """Show the dock that contains `widget`."""
        for title, dock in self.window.dock_manager.docks.items():
            if dock.isAncestorOf(widget):
                self.window.dock_manager.show_dock(title)

    def type_text(self, field, text, enter=True):
        self.show_parent_dock(field)
        QTest.mouseClick(field, LEFT_BUTTON)
        field.setFocus()
        field.selectAll()
        QTest.keyClicks(field, text)
        if enter:
            QTest.keyClick(field, Qt.Key.Key_Return)
        self.wait_until_idle()

    def submit_form(self, *texts):
        """Type `texts` into the fields of the modal form, and press Enter."""
        dialog = QApplication.activeModalWidget()
        for field_number, (field, text) in enumerate(
            zip(dialog.input_widgets, texts, strict=False), 1
        ):
            self.type_text(field, text, enter=field_number == len(texts))
        if not QApplication.activeModalWidget():
            self.activate_window()

    def click_dialog_button(self, button_name):
        """Click the standard button `button_name` of the modal message box."""
        message_box = QApplication.activeModalWidget()
        QTest.mouseClick(message_box.button(QMessageBox.StandardButton[button_name]), LEFT_BUTTON)
        if not QApplication.activeModalWidget():
            self.activate_window()

    def choose_file(self, path):
        dialog = QApplication.activeModalWidget()
        self.wait_until(dialog.isActiveWindow)
        self.type_text(QApplication.focusWidget(), str(path))
        self.activate_window()

    def click_widget(self, widget):
        if isinstance(widget, str):
            toolbar = self.window.findChild(QToolBar)
            widget = toolbar.widgetForAction(self.window.action_registry[widget])
        self.show_parent_dock(widget)
        self.wait_until(lambda: widget.width() > 8 and widget.height() > 2)  # Wait for its layout.
        QTest.mouseClick(widget, LEFT_BUTTON, pos=QPoint(8, widget.height() // 2))
        self.wait_until_idle()

    def get_cell_position(self, cell):
        x, y = self.canvas.camera.get_cell_pixel(cell)
        half_cell_size = 1 << max(self.canvas.camera.zoom, 0) >> 1
        return QPoint(x + half_cell_size, y + half_cell_size)

    def drag_mouse(self, *waypoints, button=LEFT_BUTTON, modifier=NO_MODIFIER, release=True):
        """Drag through `waypoints`, which are cells or QPoints, with no intermediate events."""
        points = [
            position if isinstance(position, QPoint) else self.get_cell_position(position)
            for position in waypoints
        ]
        viewport = self.canvas.viewport()
        QTest.mouseMove(viewport, points[0])
        QTest.mousePress(viewport, button, modifier, points[0])
        for point in points[1:]:
            QTest.mouseMove(viewport, point)
        if release:
            QTest.mouseRelease(viewport, button, modifier, points[-1])
        self.wait_until_idle()

    click_cell = drag_mouse

    def scroll_wheel(self, point, notches=0, pixels=None):
        phase = Qt.ScrollPhase.ScrollUpdate if pixels else Qt.ScrollPhase.NoScrollPhase
        position = QPointF(point)
        buttons = Qt.MouseButton.NoButton
        angle = QPoint(0, 120 * notches)
        event = QWheelEvent(
            position, position, pixels or QPoint(), angle, buttons, NO_MODIFIER, phase, False
        )
        QApplication.sendEvent(self.canvas.viewport(), event)

    def get_cell_colour(self, cell):
        return self.canvas.viewport().grab().toImage().pixelColor(self.get_cell_position(cell))

    def has_colour(self, colour, cell):
        """Return True if `cell` has `colour`, with a tolerance for the tint of an overlay."""
        channel_pairs = zip(
            self.get_cell_colour(cell).getRgb(), QColor(colour).getRgb(), strict=True
        )
        return all(abs(actual - expected) < 35 for actual, expected in channel_pairs)

    def is_drawn_alive(self, cell):
        return self.get_cell_colour(cell) == QColor(self.canvas.theme.cell_colour)

    def close_window(self):
        if dialog := QApplication.activeModalWidget():
            dialog.reject()
        if self.window.isVisible():
            self.window.close_without_prompt()


@pytest.fixture
def open_window(qtbot, tmp_path, monkeypatch, caplog):
    """Yield a function that opens a window and returns its `WindowDriver`.

    Its argument is a path, the name of a bundled pattern, a `Simulation` or a set of cells.
    """
    monkeypatch.setattr(recovery, "get_recovery_directory", lambda: tmp_path / "recovery")
    monkeypatch.setattr(log_file, "get_log_path", lambda: tmp_path / "log" / "sparse-life.log")
    monkeypatch.setattr(recovery, "AUTOSAVE_INTERVAL_SECONDS", 0)
    drivers = []

    def create_driver(board=None):
        if isinstance(board, set | Simulation):
            save(Pattern(board) if isinstance(board, set) else board, tmp_path / "board.mc")
            board = tmp_path / "board.mc"
        drivers.append(WindowDriver(qtbot, tmp_path, board))
        return drivers[-1]

    yield create_driver
    for driver in drivers:
        driver.close_window()
        driver.window.deleteLater()
    QApplication.clipboard().clear()
    qtbot.wait(1)
    thread_names = [thread.name for thread in threading.enumerate() if "Sparse Life" in thread.name]
    # The kernels' helper threads last as long as the process.
    assert all("helper" in name for name in thread_names)
    assert not [
        record
        for record in caplog.get_records("call")
        if record.levelno >= logging.ERROR or not record.name.startswith("sparse_life.")
    ]
