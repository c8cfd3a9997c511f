"""Polling of each tab's file for external changes, with an offer to reload a changed file."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from sparse_life.editor.model.file_status import FileCheck, FileStatus, check_file
from sparse_life.editor.workspace.tab import Tab
from sparse_life.editor.workspace.workspace import Workspace

from .canvas.notifications import NotificationController
from .file_controller import FileController
from .unsaved_changes import describe_file_status

POLL_INTERVAL_MILLISECONDS = 1000


class FileMonitor(QObject):
    def __init__(
        self,
        parent: QObject,
        workspace: Workspace,
        file_controller: FileController,
        notifications: NotificationController,
    ) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._file_controller = file_controller
        self._notifications = notifications
        self._is_polling = False
        self._last_notified_key: tuple[object, FileStatus] | None = (
            None  # document token and status
        )
        timer = QTimer(self, interval=POLL_INTERVAL_MILLISECONDS)
        timer.timeout.connect(self._poll_files)
        timer.start()

    def _poll_files(self) -> None:
        """Check every tab's file on a background thread, since a network drive may block."""
        tabs = [tab for tab in self._workspace.tabs if tab.displayed_snapshot.path]
        if self._is_polling or not tabs:
            return
        self._is_polling = True
        paths_and_digests = [
            (path, tab.displayed_snapshot.file_digest)
            for tab in tabs
            if (path := tab.displayed_snapshot.path)
        ]
        self._workspace.run_in_background(
            partial(_check_files, paths_and_digests),
            partial(self._apply_file_checks, tabs),
            label="Checking the open files",
        )

    def _apply_file_checks(self, tabs: list[Tab], checks: list[FileCheck] | None) -> None:
        self._is_polling = False
        for tab, check in zip(tabs, checks or [], strict=False):
            # A pending request may be a save that has written the file but not yet its digest.
            if tab.is_up_to_date and tab in self._workspace.tabs:
                tab.set_file_check(check)
        if not self._notifications.notification_banner.isVisible():
            self._notify_file_status(self._workspace.active_tab)

    def _notify_file_status(self, tab: Tab) -> None:
        """Show a notification if the file of `tab` is outdated, once per change of status."""
        path = tab.displayed_snapshot.path
        status_key = tab.displayed_snapshot.document_token, tab.file_status
        has_changed = status_key != self._last_notified_key
        self._last_notified_key = status_key
        if not (has_changed and path and tab.file_status.is_outdated):
            return
        text = f"{describe_file_status(path, tab.file_status)} This tab keeps its own version."
        if tab.file_status is FileStatus.DELETED:
            self._notifications.show_keyed_message(text, lambda _: tab.file_status)
        else:
            reload_file = partial(self._file_controller.open_file, path)
            self._notifications.show_keyed_message(
                text, lambda _: tab.file_status, "Reload…", reload_file
            )


def _check_files(paths_and_digests: list[tuple[Path, str | None]]) -> list[FileCheck]:
    return [check_file(path, digest, use_cache=True) for path, digest in paths_and_digests]
