"""The prompt to save unsaved changes before a document is closed or replaced, or on quit."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMessageBox, QWidget

from sparse_life.editor import document_io
from sparse_life.editor.editor import Editor
from sparse_life.editor.model.file_status import FileStatus
from sparse_life.editor.workspace.tab import Tab
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.errors import escape_unprintable
from sparse_life.values.formatters import format_integer

from .widgets import create_question_box

type Callback = Callable[[], object]

_StandardButton = QMessageBox.StandardButton
_ButtonRole = QMessageBox.ButtonRole
_STATUS_DESCRIPTIONS = {
    FileStatus.CHANGED: "was changed by another program or tab",
    FileStatus.DELETED: "was deleted or moved",
    FileStatus.UNKNOWN: "may have been changed by another program or tab",
}


def describe_file_status(path: Path, status: FileStatus) -> str:
    return f"{escape_unprintable(path.name)} {_STATUS_DESCRIPTIONS[status]}."


class UnsavedChangesGuard:
    """Defers a destructive action until the user has saved or discarded a tab's changes.

    `save_document` saves the active tab, and calls its argument on success.
    `commit_pending_input` submits any uncommitted text in the window's fields to the document.
    """

    def __init__(
        self,
        window: QWidget,
        workspace: Workspace,
        save_document: Callable[[Callback], object],
        commit_pending_input: Callback,
    ) -> None:
        self._window = window
        self._workspace = workspace
        self._save_document = save_document
        self._commit_pending_input = commit_pending_input

    def confirm_all_tabs(
        self, on_confirmed: Callback, on_keep_all: Callback, tabs: list[Tab] | None = None
    ) -> None:
        """Call `confirm_tab` for each of `tabs` (default: all), then call `on_confirmed`."""
        first_tab, *remaining_tabs = tabs or self._workspace.tabs
        continuation = (
            partial(self.confirm_all_tabs, on_confirmed, on_keep_all, remaining_tabs)
            if remaining_tabs
            else on_confirmed
        )
        self.confirm_tab(continuation, first_tab, on_keep_all)

    def confirm_tab(
        self, on_confirmed: Callback, tab: Tab | None = None, on_keep_all: Callback | None = None
    ) -> None:
        """Call `on_confirmed` once `tab` has no unsaved changes, or the user has discarded them.

        An explicit `tab` is about to be closed, so its running work is cancelled. The default is
        the active tab, which is reactivated before `on_confirmed` is called. If `on_keep_all` is
        not None, the prompt has a "Keep All" button that calls it instead of `on_confirmed`.
        """
        workspace = self._workspace
        target_tab = tab or workspace.active_tab

        def has_unsaved_changes(editor: Editor) -> bool:
            if tab is None:
                editor.document.check_unlocked()
            # On quit, an unmodified tab is kept for the next session even if its file is outdated.
            return editor.document.is_modified or (
                not on_keep_all and document_io.has_outdated_file(editor)
            )

        def prompt_if_modified(is_modified: bool) -> None:
            if target_tab not in workspace.tabs:
                return
            if target_tab is not workspace.active_tab and (is_modified or tab is None):
                workspace.activate_tab(target_tab)
            if is_modified:
                self._show_save_prompt(on_confirmed, on_keep_all)
            else:
                on_confirmed()

        if tab and tab.stop_script:  # Once the script has stopped, its changes count as unsaved.
            tab.stop_script(partial(self.confirm_tab, on_confirmed, tab, on_keep_all))
            return
        self._commit_pending_input()
        if tab:
            tab.worker.cancel()
        # Query the worker thread, since the snapshot may not include the latest edits yet.
        workspace.submit_action(has_unsaved_changes, on_success=prompt_if_modified, tab=target_tab)

    def _show_save_prompt(self, on_confirmed: Callback, on_keep_all: Callback | None) -> None:
        def submit_action(
            action: Callable[[Editor], None], on_success: Callback, _checked: bool = False
        ) -> None:
            self._workspace.submit_action(action, on_success=lambda _: on_success())

        snapshot = self._workspace.snapshot
        generation = snapshot.simulation.generation
        title = self._workspace.get_tab_title(self._workspace.active_tab).lstrip("*")
        description = "the changes to" if snapshot.is_modified else "this tab's version of"
        message_box = create_question_box(
            self._window,
            "Unsaved Work",
            f"Save {description} {title}?",
            _StandardButton.Save | _StandardButton.Discard,
        )
        details = []
        if snapshot.path and (status := self._workspace.active_tab.file_status).is_outdated:
            details.append(describe_file_status(snapshot.path, status))
        discard_button = message_box.button(_StandardButton.Discard)
        discard_button.setText("&Discard")
        discard_button.clicked.connect(
            partial(submit_action, document_io.discard_changes, on_confirmed)
        )
        message_box.setDefaultButton(_StandardButton.Save)
        save_button = message_box.button(_StandardButton.Save)
        save_button.clicked.connect(lambda: self._save_document(on_confirmed))
        if generation != snapshot.latest_event.find_last_edit(generation).generation:
            details.append(f"The board has run on to generation {format_integer(generation)}.")
            last_edit_button = message_box.addButton("Save as &Last Edited", _ButtonRole.AcceptRole)
            save_document = partial(self._save_document, on_confirmed)
            last_edit_button.clicked.connect(
                partial(submit_action, _seek_to_last_edit, save_document)
            )
        message_box.setInformativeText(" ".join(details))
        if on_keep_all:
            keep_button = message_box.addButton("&Keep All for Next Time", _ButtonRole.AcceptRole)
            keep_button.clicked.connect(on_keep_all)
        message_box.open()


def _seek_to_last_edit(editor: Editor) -> None:
    editor.seek_to_last_edit()
    editor.player.finish_seek()
