"""Cut, copy and paste.

Other programs receive text. This process keeps the `Clip`, so that pasting needs no parsing.
"""

import secrets
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtGui import QGuiApplication

from sparse_life.editor.editor import Editor
from sparse_life.editor.model.clip import Clip, format_forum_post
from sparse_life.editor.operations import paste, selection
from sparse_life.editor.snapshot import Notification
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.formats.text_reader import read_text

_TOKEN_MIME_TYPE = "application/x-sparse-life-clip"


def get_local_file(mime_data: QMimeData) -> Path | None:
    return next((Path(url.toLocalFile()) for url in mime_data.urls() if url.isLocalFile()), None)


class ClipboardController:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._token = b""
        self._clip: Clip | None = None
        # The tab and request id of the last cut or copy.
        self._last_copy_request = workspace.active_tab, 0
        # Set by the worker thread, for a paste that is queued before the copy completes.
        self._pending_clip: Clip | None = None

    def copy_selection(self) -> None:
        self._copy_clip(Editor.copy_selection, "Copying")

    def cut_selection(self) -> None:
        self._copy_clip(selection.cut_selection, "Cutting")

    def paste_clip(self) -> None:
        clip = self._clip
        tab, request_id = self._last_copy_request
        if (
            request_id > tab.view.snapshot.completed_request_count
            and tab is self._workspace.active_tab
        ):
            self._workspace.submit_action(
                lambda editor: paste.begin_paste(editor, self._pending_clip)
            )
        elif request_id > tab.view.snapshot.completed_request_count and tab in self._workspace.tabs:
            self._workspace.submit_action(
                lambda editor: None, on_success=lambda _: self.paste_clip(), tab=tab
            )
        elif self._has_internal_clip():
            self._workspace.submit_action(lambda editor: paste.begin_paste(editor, clip))
        else:
            self.paste_mime_data(QGuiApplication.clipboard().mimeData())

    def paste_at_original_position(self) -> None:
        workspace = self._workspace
        (tab, request_id) = self._last_copy_request
        if request_id > tab.view.snapshot.completed_request_count and tab in workspace.tabs:
            workspace.submit_action(
                lambda editor: None, on_success=lambda _: self.paste_at_original_position(), tab=tab
            )
            return
        read_clip = self.create_reader()
        mode = workspace.options.paste_mode
        workspace.submit_action(
            lambda editor: paste.paste_at_original_position(editor, read_clip(), mode),
            "Pasting",
            error_prefix="Cannot paste that",
        )

    def copy_forum_post(self, show_message: Callable[[str], object]) -> None:
        """Copy the selection, or the whole board if there is none, as a forum code block.

        `show_message` receives a sentence that states which of the two was copied.
        """

        def format_post(editor: Editor) -> tuple[str, str]:
            board = editor.simulation
            states = editor.copy_selection().states if editor.selection else board.states
            if states == board.states:
                message = "Copied the whole pattern as a code block for a forum."
                return format_forum_post(board), message
            # The name and comments describe the whole pattern, so they are omitted.
            post = format_forum_post(board.replace(states=states, name="", comments=()))
            return post, (
                "Copied only the selection as a code block for a forum."
                " To copy the whole pattern, deselect first."
            )

        def copy_post(result: tuple[str, str]) -> None:
            post, message = result
            QGuiApplication.clipboard().setText(post)
            show_message(message)

        self._workspace.submit_action(
            format_post, "Copying", error_prefix="Cannot copy that", on_success=copy_post
        )

    def create_reader(self) -> Callable[[], Clip]:
        """Return a thread-safe function that returns the clipboard's current content as a clip."""
        clip = self._clip if self._has_internal_clip() else None
        text = QGuiApplication.clipboard().text()
        return lambda: clip or Clip.from_read_result(read_text(text))

    def paste_mime_data(self, mime_data: QMimeData | None) -> None:
        path, text = (get_local_file(mime_data), mime_data.text()) if mime_data else (None, "")
        self._workspace.submit_action(
            lambda editor: (
                paste.begin_file_paste(editor, path)
                if path
                else paste.begin_text_paste(editor, text)
            ),
            "Reading the pattern",
            error_prefix="Cannot paste that",
        )

    def _copy_clip(self, extract_clip: Callable[[Editor], Clip], label: str) -> None:
        """Put the result of `extract_clip` on the clipboard, which is unchanged on failure."""

        def extract_pending_clip(editor: Editor) -> Clip:
            self._pending_clip = None
            self._pending_clip = extract_clip(editor)
            return self._pending_clip

        def on_clip_extracted(clip: Clip) -> None:
            self._clip = clip
            self._token = secrets.token_bytes(8)
            self._set_mime_data(None)
            self._workspace.run_in_background(
                clip.as_text,
                partial(on_text_formatted, clip),
                "Cannot copy the cells as text",
                label="Copying",
            )

        def on_text_formatted(clip: Clip, text: str | None) -> None:
            if text and clip is self._clip and self._has_internal_clip():
                self._set_mime_data(text)
                if text.startswith("[M2]"):
                    message = "the copy is too large for RLE, so other programs get it as macrocell"
                    self._workspace.post_notification(Notification(message, is_error=False))

        self._last_copy_request = (
            self._workspace.active_tab,
            self._workspace.submit_action(
                extract_pending_clip, label, on_success=on_clip_extracted
            ),
        )

    def _set_mime_data(self, text: str | None) -> None:
        mime_data = QMimeData()
        mime_data.setData(_TOKEN_MIME_TYPE, self._token)
        if text:
            mime_data.setText(text)
        QGuiApplication.clipboard().setMimeData(mime_data)

    def _has_internal_clip(self) -> bool:
        mime_data = QGuiApplication.clipboard().mimeData()
        return bool(
            self._token and mime_data and mime_data.data(_TOKEN_MIME_TYPE).data() == self._token
        )
