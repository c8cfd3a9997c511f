"""Session restore at startup, and opening of the command line's file arguments."""

from concurrent.futures import Future
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QMessageBox

from sparse_life.editor.editor import Editor
from sparse_life.editor.viewport.view import Bookmark
from sparse_life.editor.workspace.autosave_directory import RestoreResult, is_tab_empty
from sparse_life.editor.workspace.document_worker import describe_error
from sparse_life.editor.workspace.tab import Tab
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.errors import escape_unprintable
from sparse_life.runtime.log import get_logger, log_error

from .canvas.notifications import NotificationController
from .file_controller import FileController
from .recovery import AutosaveService, LockedAutosaveDirectory, lock_orphaned_autosaves
from .widgets import format_sentence, truncate_text

DEFAULT_PATTERN = "gosper-gun"

_MAX_TITLE_LENGTH = 80
_ButtonRole = QMessageBox.ButtonRole

_logger = get_logger(__name__)


def open_initial_tabs(
    workspace: Workspace,
    autosave_service: AutosaveService,
    file_controller: FileController,
    notifications: NotificationController,
    file_arguments: list[str],
) -> None:
    restorer = _TabRestorer(workspace, autosave_service, notifications)
    autosaves = lock_orphaned_autosaves()
    active_tab = workspace.active_tab
    tabs_by_argument: dict[str, Tab] = {}
    for index, autosave in enumerate(autosaves):
        tab = workspace.open_tab() if index else workspace.active_tab
        restorer.restore_tab(tab, autosave)
        if autosave.read_settings().is_active:
            active_tab = tab
        for argument in file_arguments:
            if autosave.is_reference_to(Path(argument)):
                tabs_by_argument[argument] = tab
    if autosaves and not file_arguments:
        workspace.activate_tab(active_tab)
        return
    for index, argument in enumerate(dict.fromkeys(file_arguments or [DEFAULT_PATTERN])):
        if argument in tabs_by_argument:
            workspace.activate_tab(tabs_by_argument[argument])
        elif autosaves or index:
            file_controller.open_in_new_tab(argument)
        else:
            file_controller.open_without_prompt(argument)


class _TabRestorer:
    """Restores tabs. An autosave that fails to load is kept until the user deletes it."""

    def __init__(
        self,
        workspace: Workspace,
        autosave_service: AutosaveService,
        notifications: NotificationController,
    ) -> None:
        self._workspace = workspace
        self._autosave_service = autosave_service
        self._notifications = notifications
        self._errors_by_autosave: dict[LockedAutosaveDirectory, str] = {}

    def restore_tab(self, tab: Tab, autosave: LockedAutosaveDirectory) -> None:
        result_future: Future[RestoreResult | str] = Future()  # A string is an error message.

        def restore_document(editor: Editor) -> None:
            try:
                result_future.set_result(autosave.restore_tab(editor))
            except Exception as error:  # This includes cancellation.
                log_error(_logger, f"Restoring the tab in {autosave.directory}", error)
                result_future.set_result(describe_error(error))

        def on_restore_finished(_: object) -> None:
            result = result_future.result()
            if isinstance(result, str):
                self._handle_failure(tab, autosave, result)
            else:
                self._handle_success(tab, autosave, result)

        self._autosave_service.suspend_autosave(tab, autosave)
        self._workspace.submit_action(
            restore_document, "Restoring a tab", must_finish=True, tab=tab
        )
        # A request with no label cannot be cancelled, so `on_restore_finished` is always called.
        self._workspace.submit_action(lambda editor: None, on_success=on_restore_finished, tab=tab)

    def _handle_success(
        self, tab: Tab, autosave: LockedAutosaveDirectory, result: RestoreResult
    ) -> None:
        self._autosave_service.resume_autosave(tab, autosave)
        settings = result.settings
        tab.view.bookmarks = [Bookmark(*bookmark) for bookmark in settings.bookmarks]
        if settings.view:
            tab.view.go_to_bookmark(Bookmark(*settings.view))
        else:
            tab.view.fit_camera()
        snapshot = tab.displayed_snapshot
        title = snapshot.title.removeprefix("*")
        if result.backup_directory:
            self._show_restore_message(
                f"{title} was recovered without its timeline, which is damaged."
                f" Its files were copied to {result.backup_directory}."
            )
        elif snapshot.is_modified and not settings.was_closed:
            undo_hint = " Undo goes back to before its run." if snapshot.undo_label else ""
            self._show_restore_message(
                f"{title} was recovered: Sparse Life ended before it was saved.{undo_hint}"
            )

    def _handle_failure(
        self, tab: Tab, autosave: LockedAutosaveDirectory, error_message: str
    ) -> None:
        self._autosave_service.resume_autosave(tab, None)
        title = escape_unprintable(truncate_text(autosave.read_title(), _MAX_TITLE_LENGTH))
        self._errors_by_autosave[autosave] = format_sentence(
            f"Cannot recover {title}: {error_message}"
        )
        workspace = self._workspace
        if len(workspace.tabs) > 1 and tab in workspace.tabs and is_tab_empty(tab.latest_snapshot):
            workspace.close_tab(tab)
        self._show_restore_message()

    def _show_restore_message(self, text: str = "") -> None:
        """Show the restore errors, or else `text`, once the active tab has finished loading."""

        def show_message(_: object) -> None:
            if self._errors_by_autosave:
                first_error, *other_errors = self._errors_by_autosave.values()
                other_errors_text = f" {len(other_errors)} more failed too." if other_errors else ""
                message = (
                    f"{first_error}{other_errors_text}"
                    " The recovery files are kept for the next start."
                )
                prompt_for_errors = partial(
                    self._prompt_for_failed_autosaves, list(self._errors_by_autosave)
                )
                self._notifications.show_action_message(
                    message, "Retry or Delete…", prompt_for_errors
                )
            elif text and not self._notifications.is_showing_error:
                self._notifications.show_keyed_message(
                    text, get_key=lambda snapshot: snapshot.document_token
                )

        self._workspace.submit_action(lambda editor: None, on_success=show_message)

    def _prompt_for_failed_autosaves(self, autosaves: list[LockedAutosaveDirectory]) -> None:
        """Prompt to retry, delete or keep each of `autosaves` that still has an error."""
        failed_autosaves = [
            autosave for autosave in autosaves if autosave in self._errors_by_autosave
        ]
        if not failed_autosaves:
            return
        autosave, *remaining_autosaves = failed_autosaves
        message_box = QMessageBox(self._notifications.notification_banner.window())
        message_box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        message_box.setIcon(QMessageBox.Icon.Warning)
        message_box.setWindowTitle("Recover a Tab")
        message_box.setTextFormat(Qt.TextFormat.PlainText)
        message_box.setText(self._errors_by_autosave[autosave])
        message_box.setInformativeText(f"Its recovery files are in {autosave.directory}.")
        retry_button = message_box.addButton("&Retry", _ButtonRole.AcceptRole)
        retry_button.clicked.connect(lambda: self._retry_autosave(autosave))
        delete_button = message_box.addButton("&Delete the Files", _ButtonRole.DestructiveRole)
        delete_button.clicked.connect(lambda: self._delete_autosave(autosave))
        message_box.addButton("&Keep for Next Time", _ButtonRole.RejectRole)
        message_box.setDefaultButton(retry_button)
        message_box.finished.connect(
            lambda _: self._workspace.post_call(
                self._prompt_for_failed_autosaves, remaining_autosaves
            )
        )
        message_box.open()

    def _retry_autosave(self, autosave: LockedAutosaveDirectory) -> None:
        del self._errors_by_autosave[autosave]
        self.restore_tab(self._workspace.open_tab(), autosave)

    def _delete_autosave(self, autosave: LockedAutosaveDirectory) -> None:
        del self._errors_by_autosave[autosave]
        autosave.clear()
