"""Qt application startup, with a clear error message if Qt cannot start."""

import os
import signal
import sys
from collections.abc import Sequence
from contextlib import closing
from functools import partial
from pathlib import Path

from PySide6.QtCore import (
    QEvent,
    QMessageLogContext,
    QSettings,
    QtMsgType,
    Signal,
    qInstallMessageHandler,
)
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from sparse_life.errors import ExecutionError
from sparse_life.identity import APPLICATION_ID, APPLICATION_NAME, ICON_PATH
from sparse_life.runtime.fatal_error import show_fatal_error
from sparse_life.runtime.startup import defer_gc_and_interrupts

from .instance_server import InstanceServer, forward_files
from .log_file import enable_logging
lazy from .external_files import open_file_when_ready, try_open_files
lazy from .window import MainWindow

_DISPLAY_VARIABLES = "DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"
_HEADLESS_COMMANDS_HINT = "`sparse-life run` and `sparse-life soup` need none"
# The longest time for which a worker thread holds the GIL while the UI thread waits for it.
# Painting acquires the GIL many times per frame.
_GIL_SWITCH_INTERVAL_SECONDS = 0.0002


class Application(QApplication):
    file_open_requested = Signal(object)  # Path of a file that the macOS Finder opens

    def event(self, event: QEvent) -> bool:
        # An event filter on the application would run Python code for the events of every object.
        if isinstance(event, QFileOpenEvent) and event.file():
            self.file_open_requested.emit(Path(event.file()))
            return True
        return super().event(event)


def create_application() -> Application:
    if sys.platform == "linux" and not any(map(os.environ.get, _DISPLAY_VARIABLES)):
        raise ExecutionError(
            f"there is no display to open the window on; {_HEADLESS_COMMANDS_HINT}"
        )
    application = _start_qt()
    enable_logging()
    application.setApplicationName(APPLICATION_ID)
    application.setDesktopFileName(APPLICATION_ID)
    application.setWindowIcon(QIcon(str(ICON_PATH)))
    application.setStyle("Fusion")
    sys.setswitchinterval(_GIL_SWITCH_INTERVAL_SECONDS)
    # Qt's event loop does not run Python's SIGINT handler. The autosave protects unsaved work.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    return application


def run_application(file_arguments: Sequence[str]) -> int:
    """Forward `file_arguments` to a running window, or else run a new one. Return the exit code."""
    application = create_application()
    if forward_files(file_arguments):
        return 0
    settings = QSettings(
        QSettings.Format.IniFormat, QSettings.Scope.UserScope, "sparse-life", "settings"
    )
    # Listen before the slow import of the window, so that a concurrent start finds this process.
    # Requests are handled only in the event loop.
    with closing(InstanceServer(lambda paths: try_open_files(window, paths))) as server:
        with defer_gc_and_interrupts():
            window = MainWindow(settings)
        application.file_open_requested.connect(partial(open_file_when_ready, window))
        window.show()
        window.windowHandle().activeChanged.connect(partial(_register_if_active, window, server))
        window.start_session(*file_arguments)
        return application.exec()


def _register_if_active(window: MainWindow, server: InstanceServer) -> None:
    if window.isActiveWindow():
        server.update_registration()


def _start_qt() -> Application:
    """Create the QApplication. On a fatal Qt message, report the error and exit with status 1."""
    warnings: list[str] = []

    def handle_qt_message(message_type: QtMsgType, context: QMessageLogContext, text: str) -> None:
        warnings.append(text)
        if message_type == QtMsgType.QtFatalMsg:
            if any("connect to display" in warning for warning in warnings):
                error_message = f"cannot connect to the display; {_HEADLESS_COMMANDS_HINT}"
            else:
                error_message = (
                    f"Qt cannot start ({warnings[0].strip()}); the README lists what it needs"
                )
            show_fatal_error(" ".join(error_message.split()))
            os._exit(1)

    qInstallMessageHandler(handle_qt_message)
    # macOS also sends the arguments as QFileOpenEvents. Qt drops those that are in this list.
    application = Application([APPLICATION_NAME, *sys.argv])
    qInstallMessageHandler(None)
    return application
