"""Banners over the canvas: notifications, progress and paste hints."""

import sys
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import QObject

from sparse_life.compiler.precompile_workers import COMPILING_MESSAGE
from sparse_life.editor.model.identity_key import IdentityKey
from sparse_life.editor.operations.edits import SnappedPasteEdit
from sparse_life.editor.snapshot import Notification, Snapshot
from sparse_life.editor.workspace.workspace import Workspace

from ..widgets import format_sentence
from .banner import Banner
from .canvas import Canvas

_MAX_NOTIFICATION_LENGTH = 600
_MODIFIER_KEY_NAME = "Cmd" if sys.platform == "darwin" else "Ctrl"
_COMPILING_HINT = "Lanes and snapping will be ready soon: they are compiled at their first use"


class NotificationController(QObject):
    def __init__(self, workspace: Workspace, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._workspace = workspace
        self._canvas = canvas
        self.is_showing_error = False
        self._validity_predicate: Callable[[Snapshot], bool] | None = None
        self._document_token: object = None  # The banner is hidden when another document is shown.
        self._is_script_status = False
        self._pending_notification: Notification | None = None
        self.notification_banner = Banner(canvas, is_at_top=True)
        self.progress_banner = Banner(canvas, is_at_top=False)
        workspace.notification_posted.connect(self._on_notification_posted)
        workspace.tabs_changed.connect(self._show_pending_notification)
        workspace.snapshot_changed.connect(self.update_progress_banner)
        workspace.view_changed.connect(lambda: self.update_progress_banner(workspace.snapshot))
        canvas.hint_changed.connect(lambda: self.update_progress_banner(workspace.snapshot))
        workspace.snapshot_changed.connect(self._hide_if_outdated)

    def show_action_message(
        self, text: str, button_text: str, on_click: Callable[[], object]
    ) -> None:
        """Show a message with a button. It stays visible when the document changes."""
        self._show_message(text, self._canvas.theme.accent_colour, button_text, on_click)
        self._document_token = None

    def show_keyed_message(
        self,
        text: str,
        get_key: Callable[[Snapshot], object],
        button_text: str = "OK",
        on_click: Callable[[], object] | None = None,
    ) -> None:
        """Show a message until `get_key` returns a different value for a new snapshot."""
        self._show_message(text, self._canvas.theme.accent_colour, button_text, on_click)
        initial_key = get_key(self._workspace.snapshot)
        self._validity_predicate = lambda snapshot: get_key(snapshot) == initial_key

    def show_transient_message(self, text: str) -> None:
        """Show a message that hides after a timeout."""
        self._show_message(text, self._canvas.theme.accent_colour, auto_hide=True)

    def show_status(self, text: str, is_error: bool) -> None:
        """Show a script's status message, or hide the banner if `text` is empty."""
        if text:
            self._show_message(
                text,
                self._canvas.theme.warning_colour if is_error else self._canvas.theme.accent_colour,
            )
            self._document_token = None  # A running script may switch tabs.
            self._is_script_status = True
        else:
            self.notification_banner.hide()

    def hide_document_message(self) -> None:
        """Hide the banner if it is bound to a document, whose pattern a script may replace."""
        if self._document_token is not None:
            self.is_showing_error = False
            self.notification_banner.hide()

    def bind_script_status(self) -> None:
        """Bind the last status message of a finished script to the current document."""
        if self._is_script_status:
            self._document_token = self._workspace.snapshot.document_token

    def _show_message(
        self,
        text: str,
        border_colour: str,
        button_text: str = "OK",
        on_click: Callable[[], object] | None = None,
        auto_hide: bool = False,
    ) -> None:
        self.is_showing_error = False
        self._is_script_status = False
        self._validity_predicate = None
        self._document_token = self._workspace.snapshot.document_token
        self.notification_banner.set_colours(self._canvas.theme, border_colour)
        self.notification_banner.show_message(text, button_text, on_click, auto_hide=auto_hide)

    def _hide_if_outdated(self, snapshot: Snapshot) -> None:
        is_other_document = self._document_token not in (None, snapshot.document_token)
        if is_other_document or (
            self._validity_predicate and not self._validity_predicate(snapshot)
        ):
            self.is_showing_error = False
            self._validity_predicate = None
            self._document_token = None
            self.notification_banner.hide()

    def clear_error(self) -> None:
        """Hide any error message. Call this after the document is replaced or saved."""
        if self.is_showing_error:
            self.notification_banner.hide()

    def _on_notification_posted(self, notification: Notification) -> None:
        if notification.document is None:
            self._show_notification(notification)
            # It applies to the application, so it is not bound to a document.
            if notification.is_important:
                self._document_token = None
        else:
            self._pending_notification = notification
            self._show_pending_notification()

    def _show_pending_notification(self) -> None:
        """Show the pending notification once a tab displays its document.

        A warning about a file that is being opened arrives before the document's first snapshot.
        """
        notification = self._pending_notification
        if notification is None:
            return
        for tab in self._workspace.tabs:
            if tab.displayed_snapshot.document_token is notification.document:
                self._pending_notification = None
                if tab is not self._workspace.active_tab:
                    title = self._workspace.get_tab_title(tab).lstrip("*")
                    notification = notification._replace(
                        text=f"In the tab {title}: {notification.text}", suggested_action=None
                    )
                self._show_notification(notification)
                return

    def _show_notification(self, notification: Notification) -> None:
        border_colour = (
            self._canvas.theme.error_colour
            if notification.is_error
            else self._canvas.theme.warning_colour
        )
        text = format_sentence(notification.text[:_MAX_NOTIFICATION_LENGTH])
        if notification.suggested_action:
            button_text, command = notification.suggested_action
            execute_command = partial(self._workspace.execute_command, command)
            self.show_keyed_message(
                text,
                lambda snapshot: IdentityKey(snapshot.simulation),
                button_text,
                execute_command,
            )
        else:
            self._show_message(text, border_colour, auto_hide=not notification.is_important)
        self.is_showing_error = notification.is_error

    def update_progress_banner(self, snapshot: Snapshot) -> None:
        theme = self._canvas.theme
        progress_status = snapshot.progress_status
        if progress_status:
            on_cancel = (
                None
                if progress_status.label == COMPILING_MESSAGE
                else self._workspace.cancel_active_work
            )
            self.progress_banner.set_colours(theme, theme.accent_colour)
            self.progress_banner.show_progress(
                progress_status.label, progress_status.progress, on_cancel
            )
        elif snapshot.floating_clip or snapshot.floating_selection:
            self.progress_banner.set_colours(theme, theme.paste_colour)
            placement_hint = (
                _COMPILING_HINT
                if self._workspace.compiling_task_runners
                else self._canvas.hint_text
            )
            self.progress_banner.show_message(
                "\n".join(filter(None, [placement_hint, *self._get_paste_hints(snapshot)]))
            )
        else:
            self.progress_banner.hide()

    def _get_paste_hints(self, snapshot: Snapshot) -> list[str]:
        if not snapshot.floating_clip:
            return ["The selection floats  ·  Esc, or a click outside it, puts it down"]
        paste_mode = self._workspace.options.paste_mode.value.title()
        first_line = (
            f"Click to paste  ·  Shift+click to paste more  ·  Mode: {paste_mode} (Shift+M)"
        )
        if isinstance(self._canvas.mouse_controller.paste_edit, SnappedPasteEdit):
            return [
                first_line,
                f"O next orientation  ·  Hold {_MODIFIER_KEY_NAME} not to snap  ·  Esc cancel",
            ]
        shortcut_hints = (
            "X Y flip  ·  < > rotate  ·  , . phase  ·  Shift+arrows nudge  ·  P try every place"
        )
        return [first_line, f"{shortcut_hints}  ·  Esc cancel"]
