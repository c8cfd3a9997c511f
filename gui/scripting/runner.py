"""The script runner, which executes scripts sequentially and implements `ScriptFrontend`."""

from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QGuiApplication, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QDialog
from shiboken6 import isValid

from sparse_life.editor.snapshot import Notification
from sparse_life.editor.workspace.script_host import ScriptExecution
from sparse_life.editor.workspace.tab import Tab
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.scripts import protocol
from sparse_life.scripts.process import ScriptProcess
from sparse_life.scripts.protocol import ScriptExit, ScriptSource

from ..canvas.canvas import Canvas
from ..canvas.notifications import NotificationController
from ..widgets import truncate_text
from .dialogs import create_dialog
from .events import ScriptEventFilter, parse_key_event

_MAX_STATUS_LENGTH = 300
# A script may forward the shortcuts of these commands, since they modify no cells.
_VIEW_COMMAND_PREFIXES = "zoom ", "scale ", "fit", "middle", "grid"


class ScriptRunner(QObject):
    console_requested = Signal()  # The console has new output to display.
    close_requested = Signal(object)  # Tab

    def __init__(
        self,
        workspace: Workspace,
        canvas: Canvas,
        notifications: NotificationController,
        write_output: Callable[[str], object],
    ) -> None:
        """Create the runner. `write_output` appends to the console, and must be thread-safe."""
        super().__init__(canvas)
        self._workspace = workspace
        self._canvas = canvas
        self._notifications = notifications
        self._write_output = write_output
        self.process = ScriptProcess(self._print_output)
        self._current_execution: ScriptExecution | None = None
        # Scripts share their global names, so they run one at a time.
        self._queued_scripts: deque[tuple[ScriptSource, Tab]] = deque()
        self._has_printed = False
        self._is_line_unterminated = False
        self._dialog: QDialog | None = None
        self._event_filter = ScriptEventFilter(
            canvas, lambda text: self.process.send_message(protocol.InputEventMessage(text))
        )
        canvas.pointer_moved.connect(self._send_pointer_position)
        workspace.view_changed.connect(self._send_pointer_position)

    @property
    def is_running(self) -> bool:
        return self._current_execution is not None

    def run_script(self, script: ScriptSource) -> None:
        """Run `script` in the active tab, after any script that is already using that tab."""
        tab = self._workspace.active_tab
        if self._current_execution and not tab.stop_script:
            notification = Notification("a script is still running in another tab", is_error=True)
            self._workspace.post_notification(notification)
            return
        self._queued_scripts.append((script, tab))
        self._start_next_script()

    def _start_next_script(self) -> None:
        while self._queued_scripts and not self._current_execution:
            script, tab = self._queued_scripts.popleft()
            if tab in self._workspace.tabs:
                self._has_printed = False
                self._notifications.hide_document_message()
                self.process.start()
                self._current_execution = ScriptExecution(self._workspace, self.process, self)
                self._current_execution.start(script, tab)
                self._send_pointer_position()

    def run_file(self, path: Path) -> None:
        self._write_output(f"Running {path.name}\n")
        self.run_script(ScriptSource(path.absolute()))

    def run_clipboard(self) -> None:
        self._write_output("Running the clipboard\n")
        self.run_script(ScriptSource(QGuiApplication.clipboard().text().removeprefix("\N{BOM}")))

    def stop_script(self, on_end: Callable[[], object] | None = None) -> bool:
        """Stop the running script, then call `on_end`. Return False if there was none to stop."""
        if not self._current_execution:
            return False
        was_stopping = self._current_execution.is_stopping
        self._current_execution.stop(on_end)
        return not was_stopping

    def _print_output(self, text: str) -> None:
        self._write_output(text)
        self._is_line_unterminated = not text.endswith("\n")
        if not self._has_printed:
            self._has_printed = True
            self._workspace.post_call(self.console_requested.emit)

    def _send_pointer_position(self) -> None:
        if self._current_execution:
            self.process.send_message(protocol.PointerMessage(self._canvas.cell_under_pointer))

    # The remaining methods implement `ScriptFrontend`.

    def handle_message(self, message: object) -> None:
        match message:
            case protocol.StatusMessage(text, is_error):
                self._notifications.show_status(
                    truncate_text(text.strip(), _MAX_STATUS_LENGTH), is_error
                )
            case protocol.SetClipboardMessage(text):
                QGuiApplication.clipboard().setText(text)
            case protocol.InputCaptureMessage(is_enabled):
                self._event_filter.set_enabled(is_enabled)

    def handle_request(self, request: object, send_response: Callable[[Any], object]) -> None:
        if isinstance(request, protocol.ClipboardRequest):
            send_response(QGuiApplication.clipboard().text())
        else:
            self._dialog = create_dialog(request, self._canvas.window(), send_response)
            self._dialog.open()

    def dispatch_event(self, event: str) -> None:
        if event.startswith("zoom"):
            self._workspace.view.zoom_camera(1 if event.startswith("zoomin") else -1)
            return
        key_sequence = parse_key_event(event)
        for action in self._canvas.actions():
            if key_sequence in action.shortcuts() and action.objectName().startswith(
                _VIEW_COMMAND_PREFIXES
            ):
                action.trigger()
        for key in Qt.Key.Key_Left, Qt.Key.Key_Right, Qt.Key.Key_Up, Qt.Key.Key_Down:
            if key_sequence == QKeySequence(key):
                key_event = QKeyEvent(QEvent.Type.KeyPress, key, Qt.KeyboardModifier.NoModifier)
                self._canvas.keyPressEvent(key_event)

    def close_tab(self, tab: Tab) -> None:
        self.close_requested.emit(tab)

    def on_script_finished(self, script_exit: ScriptExit) -> None:
        self._current_execution = None
        self._event_filter.set_enabled(False)
        self._notifications.bind_script_status()
        if self._dialog and isValid(self._dialog) and self._dialog.isVisible():
            self._dialog.reject()
        if self._is_line_unterminated:
            self._print_output("\n")
        if script_exit.was_stopped:
            self._write_output(f"Stopped. {script_exit.error_message}".strip() + "\n")
            if self._queued_scripts:
                self._write_output(f"Queued scripts cancelled: {len(self._queued_scripts)}\n")
                self._queued_scripts.clear()
            self._notifications.show_status("", is_error=False)
        elif script_exit.error_message:
            self._write_output(script_exit.error_message)
            self._notifications.show_status("", is_error=False)
            self.console_requested.emit()
        self._start_next_script()
