"""The window's log file, and logging of uncaught exceptions."""

import logging
import sys
import threading
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

import platformdirs

from sparse_life.runtime.log import get_logger, package_logger

_MAX_FILE_BYTES = 256 * 1024  # The limit for the log file, and for its one backup.
_FORMATTER = logging.Formatter("%(asctime)s %(levelname)s %(message)s", "%Y-%m-%d %H:%M:%S")

_logger = get_logger(__name__)


def get_log_path() -> Path:
    return platformdirs.user_log_path("sparse-life", appauthor=False) / "sparse-life.log"


class _LogFileHandler(RotatingFileHandler):
    """A handler that opens the file for each record, and drops a record that it cannot write.

    All windows share the file. If one kept it open, it would write to the backup after another's
    rotation, or on Windows would prevent the rotation.
    """

    def __init__(self) -> None:
        super().__init__(
            get_log_path(),
            maxBytes=_MAX_FILE_BYTES,
            backupCount=1,
            encoding="utf-8",
            errors="backslashreplace",
            delay=True,
        )
        self.setFormatter(_FORMATTER)

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            Path(self.baseFilename).parent.mkdir(parents=True, exist_ok=True)
            super().emit(record)
            self.close()

    def handleError(self, record: logging.LogRecord) -> None:
        """Ignore the error. The base class would print its traceback."""


def enable_logging() -> None:
    """Write records from INFO to the log file, and internal errors to stderr too."""
    stderr_handler = logging.StreamHandler()
    stderr_handler.setLevel(logging.ERROR)
    package_logger.addHandler(stderr_handler)
    package_logger.addHandler(_LogFileHandler())
    package_logger.setLevel(logging.INFO)
    sys.excepthook = lambda _type, error, _traceback: _log_uncaught_exception(error)
    threading.excepthook = lambda arguments: _log_uncaught_exception(arguments.exc_value)


def read_log() -> str:
    """Return the text of the backup and then of the log file. A missing file counts as empty."""
    log_path = get_log_path()
    text = ""
    for path in log_path.with_name(f"{log_path.name}.1"), log_path:
        with suppress(FileNotFoundError):
            text += path.read_text("utf-8", "replace")
    return text


def _log_uncaught_exception(error: BaseException | None) -> None:
    if not isinstance(error, SystemExit):
        thread_name = threading.current_thread().name
        _logger.error("Uncaught exception in thread %r", thread_name, exc_info=error)
