"""Logging of failures and cancellations, the log file, and Help > Show the Log."""

import logging
import subprocess
import sys
import threading

import pytest

from sparse_life.editor.workspace.latest_task import LatestTaskRunner
from sparse_life.errors import LimitError
from sparse_life.gui import log_file
from sparse_life.gui.dialogs.log_viewer import LogDialog
from sparse_life.runtime.log import package_logger
from sparse_life.runtime.progress import run_checkpoint


@pytest.fixture
def log_path(tmp_path, monkeypatch):
    """Enable logging as the window does, to a temporary file."""
    path = tmp_path / "log" / "sparse-life.log"
    monkeypatch.setattr(log_file, "get_log_path", lambda: path)
    monkeypatch.setattr(package_logger, "handlers", package_logger.handlers.copy())
    for module in sys, threading:
        monkeypatch.setattr(module, "excepthook", module.excepthook)
    log_file.enable_logging()
    yield path
    package_logger.setLevel(logging.NOTSET)


def read_records():
    """Return the log's lines without their timestamps."""
    return [line.split(" ", 2)[-1] for line in log_file.read_log().splitlines()]


def run_until_cancelled(*_):
    while True:
        run_checkpoint()


def raise_limit_error():
    raise LimitError("<b>too\nlarge</b>")


def test_dialog_shows_failures_and_cancellations_as_plain_text(open_window, log_path):
    driver = open_window()
    workspace = driver.workspace
    assert not log_path.parent.exists()
    workspace.submit_action(lambda editor: raise_limit_error(), "Opening")
    driver.wait_until_idle()
    workspace.submit_action(run_until_cancelled, "Identifying")
    workspace.cancel_active_work()
    driver.wait_until_idle()
    workspace.run_in_background(run_until_cancelled, print, label="Searching").cancel()
    driver.wait_until(lambda: len(read_records()) == 3)
    assert read_records() == [
        r"WARNING Opening: <b>too\nlarge</b>",
        "INFO Identifying: it was cancelled",
        "INFO Searching: it was cancelled",
    ]
    workspace.execute_command("log")
    dialog = driver.window.findChild(LogDialog)
    assert dialog.text_view.isReadOnly()
    assert dialog.text_view.toPlainText() == log_path.read_text()
    assert dialog.path_label.text() == str(log_path)


def test_previews_log_no_cancellation_and_no_repeated_failure(open_window, log_path):
    driver = open_window()
    error_messages = []
    runner = LatestTaskRunner(driver.workspace, "Looking ahead", error_messages.append)
    runner.submit_task(run_until_cancelled, print)
    for count in 1, 2, 3:
        runner.submit_task(raise_limit_error, print)
        driver.wait_until(lambda count=count: len(error_messages) == count)
    assert read_records() == [r"WARNING Looking ahead: <b>too\nlarge</b>"]


def test_internal_error_is_logged_with_traceback(open_window, log_path, caplog):
    driver = open_window()
    driver.workspace.run_in_background(lambda: 1 / 0, lambda _: None, label="Dividing")
    driver.wait_until(lambda: "internal error" in driver.notification_text)
    assert read_records()[0].startswith("ERROR Dividing: an internal error")
    assert log_path.read_text().count("Traceback") == 1
    caplog.clear()  # `open_window` fails a test that has logged an internal error.


def test_uncaught_exceptions_reach_log_and_stderr(tmp_path):
    code = f"""
import pathlib, threading
from PySide6.QtCore import QTimer
from sparse_life.gui import application, log_file
log_file.get_log_path = lambda: pathlib.Path({str(tmp_path / "test.log")!r})
app = application.create_application()
log_file.package_logger.warning("An expected failure")
threading.Thread(target=lambda: [][0]).start()
QTimer.singleShot(0, lambda: 1 / 0)
app.processEvents()
"""
    stderr = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    for text in stderr, (tmp_path / "test.log").read_text():
        assert text.count("\nZeroDivisionError") == text.count("\nIndexError") == 1
    assert "expected failure" not in stderr


def test_library_prints_no_records():
    code = "from sparse_life.runtime import log; log.get_logger('sparse_life.test').warning('text')"
    result = subprocess.run([sys.executable, "-c", code], capture_output=True, check=True)
    assert result.stdout + result.stderr == b""


def test_log_size_is_bounded(log_path):
    for index in range(1000):
        package_logger.info("%1000d", index)
    assert sum(path.stat().st_size for path in log_path.parent.iterdir()) <= 512 * 1024
    indices = [int(record.split()[-1]) for record in read_records()]
    assert len(indices) > 250
    assert indices == list(range(indices[0], 1000))


@pytest.mark.parametrize("is_directory_blocked", [True, False])
def test_unwritable_log_is_ignored(log_path, capsys, is_directory_blocked):
    if is_directory_blocked:
        log_path.parent.touch()
    else:
        log_path.mkdir(parents=True)
    package_logger.warning("A failure")
    assert capsys.readouterr() == ("", "")
