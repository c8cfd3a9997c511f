"""Periodic autosave of each tab, for session restore and crash recovery.

Each tab has an `AutosaveDirectory`. If its lock file can be acquired, no open window owns it.
"""

import secrets
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import platformdirs
from PySide6.QtCore import QLockFile, QObject, QTimer

from sparse_life.editor.model.file_status import FileStatus
from sparse_life.editor.model.identity_key import IdentityKey
from sparse_life.editor.workspace.autosave_directory import (
    BOARD_FILE_NAME,
    METADATA_FILE_NAME,
    SAVED_COPY_FILE_NAME,
    AutosaveDirectory,
    is_tab_empty,
)
from sparse_life.editor.workspace.tab import Tab
from sparse_life.editor.workspace.tab_schema import TabSettings
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.runtime.log import get_logger, suppress_and_log
from sparse_life.runtime.throttle import Throttle

AUTOSAVE_INTERVAL_SECONDS = 2.0
_DELAY_TO_WRITE_TIME_RATIO = 15  # A board that is slow to write is autosaved less often.
_RETRY_DELAY_SECONDS = 120
_POLL_INTERVAL_MILLISECONDS = 250
_TASK_LABEL = "Autosaving"

_logger = get_logger(__name__)


def get_recovery_directory() -> Path:
    return platformdirs.user_state_path("sparse-life", appauthor=False) / "recovery"


class LockedAutosaveDirectory(AutosaveDirectory):
    def __init__(self, directory: Path | None = None) -> None:
        super().__init__(
            directory or get_recovery_directory() / f"{time.time():.0f}-{secrets.token_hex(4)}"
        )
        self.lock_file = QLockFile(str(self.directory / "lock"))
        self.lock_file.setStaleLockTime(0)  # The lock is stale only when its process has exited.
        self.saved_state_key: tuple[object, ...] = ()  # the state key at the last write
        self.has_unsaved_changes = False
        self.throttle = Throttle(AUTOSAVE_INTERVAL_SECONDS, idle_ratio=_DELAY_TO_WRITE_TIME_RATIO)
        self.saved_version: object = None  # the document version at the last write

    def try_lock(self) -> bool:
        """Try to lock the directory. Return True on success.

        Qt treats a lock file as valid if it is empty or names another host. Regardless of its
        content, the operating system allows its removal only if no process holds it.
        """
        self.directory.mkdir(parents=True, exist_ok=True)
        lock = self.lock_file
        return (
            lock.isLocked() or lock.tryLock(0) or (lock.removeStaleLockFile() and lock.tryLock(0))
        )

    def clear(self) -> None:
        self.lock_file.unlock()
        shutil.rmtree(self.directory, ignore_errors=True)


def lock_orphaned_autosaves() -> list[LockedAutosaveDirectory]:
    """Lock the autosave directories that no open window owns, and return them in tab order."""
    directories = {
        path.parent
        for name in (BOARD_FILE_NAME, SAVED_COPY_FILE_NAME, METADATA_FILE_NAME)
        for path in get_recovery_directory().glob(f"*/{name}")
    }
    autosaves = [
        autosave
        for autosave in map(LockedAutosaveDirectory, sorted(directories))
        if autosave.try_lock()
    ]
    return sorted(autosaves, key=lambda autosave: autosave.read_settings().position)


class AutosaveService(QObject):
    def __init__(self, parent: QObject, workspace: Workspace) -> None:
        super().__init__(parent)
        self._workspace = workspace
        self._directories: dict[Tab, LockedAutosaveDirectory] = {}
        self._restoring_tabs: set[Tab] = set()
        # These directories stay locked and are never written.
        self._unrestored_autosaves: set[LockedAutosaveDirectory] = set()
        self._is_writing = False
        self._should_keep_changes = False
        self._poll_timer = QTimer(self, interval=_POLL_INTERVAL_MILLISECONDS)
        self._poll_timer.timeout.connect(self._save_next_due_tab)
        self._poll_timer.start()

    def suspend_autosave(self, tab: Tab, autosave: LockedAutosaveDirectory) -> None:
        """Exclude `tab`, which is being restored from `autosave`, until `resume_autosave`."""
        self._unrestored_autosaves.add(autosave)
        self._restoring_tabs.add(tab)

    def resume_autosave(self, tab: Tab, autosave: LockedAutosaveDirectory | None) -> None:
        """Resume autosaving `tab` to `autosave`, or to a new directory if that is None."""
        self._restoring_tabs.discard(tab)
        if autosave:
            self._unrestored_autosaves.discard(autosave)
            self._directories[tab] = autosave

    def save_all_tabs(self, on_success: Callable[[], object]) -> None:
        """Autosave every tab, including unsaved changes, then call `on_success` unless it fails."""
        pending_writes = [
            (self._get_directory(tab), tab.latest_snapshot, self._get_settings(tab))
            for tab in self._list_autosaved_tabs()
        ]

        def write_files() -> bool:
            for autosave, snapshot, settings in pending_writes:
                autosave.try_lock()
                autosave.write(snapshot, settings)
            return True

        def on_write_finished(succeeded: bool | None) -> None:
            if succeeded:
                self._should_keep_changes = True
                on_success()

        self._workspace.run_in_background(
            write_files,
            on_write_finished,
            "Cannot keep the tabs",
            label=_TASK_LABEL,
            is_routine=True,
        )

    def close(self) -> None:
        """Write each tab's final autosave, and release the locks.

        Unsaved changes are omitted unless `save_all_tabs` succeeded. The caller must have stopped
        all background tasks.
        """
        self._poll_timer.stop()
        self._delete_closed_tab_autosaves()
        for tab in self._list_autosaved_tabs():
            snapshot = tab.latest_snapshot
            autosave = self._get_directory(tab)
            discards_changes = snapshot.is_modified and not self._should_keep_changes
            has_file = snapshot.path and tab.file_status is not FileStatus.DELETED
            if is_tab_empty(snapshot) or (discards_changes and not has_file):
                autosave.clear()
                continue
            with suppress_and_log(_logger, _TASK_LABEL):
                autosave.try_lock()
                settings = self._get_settings(tab, was_closed=True)
                autosave.write(snapshot, settings, include_board=not discards_changes)
            autosave.lock_file.unlock()
        for autosave in self._unrestored_autosaves:
            autosave.lock_file.unlock()

    def _list_autosaved_tabs(self) -> list[Tab]:
        return [tab for tab in self._workspace.tabs if tab not in self._restoring_tabs]

    def _get_directory(self, tab: Tab) -> LockedAutosaveDirectory:
        return self._directories.get(tab) or self._directories.setdefault(
            tab, LockedAutosaveDirectory()
        )

    def _get_settings(self, tab: Tab, was_closed: bool = False) -> TabSettings:
        snapshot = tab.displayed_snapshot
        return TabSettings(
            position=self._workspace.tabs.index(tab),
            is_active=tab is self._workspace.active_tab,
            view=tab.view.create_bookmark(),
            bookmarks=tuple(tab.view.bookmarks),
            selection=snapshot.selection,
            speed=min(snapshot.speed_level, 0)
            if snapshot.is_fast_forward
            else snapshot.speed_level,
            unit=snapshot.step_unit,
            display_name=snapshot.display_name,
            was_closed=was_closed,
        )

    def _delete_closed_tab_autosaves(self) -> None:
        for tab in self._directories.keys() - self._workspace.tabs:
            self._directories.pop(tab).clear()

    def _save_next_due_tab(self) -> None:
        if self._is_writing or not self._poll_timer.isActive():
            return
        self._delete_closed_tab_autosaves()
        for tab in sorted(self._list_autosaved_tabs(), key=self._get_save_priority):
            snapshot = tab.displayed_snapshot
            autosave = self._get_directory(tab)
            state_key = (
                IdentityKey(snapshot.simulation),
                snapshot.latest_event,
                snapshot.path,
                snapshot.file_digest,
                snapshot.is_modified,
                snapshot.has_run_since_saved,
                self._get_settings(tab),
            )
            # Autosave immediately after a save, or crash recovery would restore an older board than
            # the file contains.
            is_just_saved = autosave.has_unsaved_changes and not snapshot.is_modified
            is_due = is_just_saved or autosave.throttle.is_due
            if (
                (autosave.saved_state_key or not is_tab_empty(snapshot))
                and state_key != autosave.saved_state_key
                and is_due
            ):
                self._write_autosave(tab, autosave, state_key)
                return

    def _get_save_priority(self, tab: Tab) -> tuple[bool, float]:
        """Return a sort key that puts tabs with new edits first, then orders by next save time."""
        autosave = self._get_directory(tab)
        return autosave.saved_version == tab.displayed_snapshot.version, autosave.throttle.next_time

    def _write_autosave(
        self, tab: Tab, autosave: LockedAutosaveDirectory, state_key: tuple[object, ...]
    ) -> None:
        autosave.throttle.start_work()
        snapshot = tab.displayed_snapshot
        settings = self._get_settings(tab)
        self._is_writing = True
        autosave.has_unsaved_changes = snapshot.is_modified

        def write_files() -> bool:
            autosave.try_lock()
            autosave.write(snapshot, settings)
            return True

        def on_write_finished(succeeded: bool | None) -> None:
            if succeeded:
                autosave.throttle.finish_work()
            else:
                autosave.throttle.set_delay(_RETRY_DELAY_SECONDS)
            autosave.saved_state_key = state_key if succeeded else ()
            self._is_writing = False
            autosave.saved_version = snapshot.version

        error_prefix = "Cannot keep a recovery copy of the board"
        self._workspace.run_in_background(
            write_files, on_write_finished, error_prefix, label=_TASK_LABEL, is_routine=True
        )
