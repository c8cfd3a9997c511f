"""The New, Open and Save commands, their file dialogs, and the list of recent files."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QObject, QSettings, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QMenu, QMessageBox, QWidget

from sparse_life.editor import document_io
from sparse_life.editor.editor import Editor
from sparse_life.editor.model.file_status import FileCheck, FileStatus
from sparse_life.editor.snapshot import Snapshot
from sparse_life.editor.workspace.tab import Tab
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.errors import SparseLifeError
from sparse_life.formats import rle_writer
from sparse_life.formats.file_reader import READABLE_EXTENSIONS
from sparse_life.formats.golly_compatibility import can_open_macrocell
from sparse_life.formats.writer import list_format_losses
from sparse_life.storage.archives import list_zip_patterns

from .settings import read_list
from .unsaved_changes import Callback, UnsavedChangesGuard, describe_file_status
from .widgets import create_question_box, format_sentence

_RECENT_FILES_KEY = "files/recent"
_LAST_DIRECTORY_KEY = "files/folder"
_MAX_RECENT_FILES = 12
_MAX_GENERATION_IN_FILE_NAME = 10**15
_SAVE_FILTERS = {
    "RLE (*.rle)": ".rle",
    "Macrocell, for huge patterns (*.mc)": ".mc",
    "Plaintext (*.cells)": ".cells",
    "Life 1.06 (*.lif)": ".lif",
    "Compressed RLE (*.rle.gz)": ".rle.gz",
    "Compressed macrocell (*.mc.gz)": ".mc.gz",
}
_DATA_FILTER = "Grids, lists and images (*.txt *.csv *.json *.npy *.npz *.png *.gif)"


class _SaveRequest(NamedTuple):
    get_path: Callable[[Editor], Path | None]  # Returns None if the user must choose a path.
    display_name: str
    on_success: Callback | None
    accepted_conflict: FileCheck | None = None  # The user agreed to replace this version.
    accepts_losses: bool = False


class _SaveResult(NamedTuple):
    """The result of a save. `path` was written unless there is a `conflict` or any `losses`."""

    path: Path
    conflict: FileCheck | None
    losses: list[str]


class FileController(QObject):
    # Emitted so that text fields can commit their pending input first.
    about_to_read_board = Signal()
    document_replaced = Signal(object)  # Tab
    document_saved = Signal()
    zip_opened = Signal(object)  # Path of a zip archive that contains several patterns

    def __init__(self, window: QWidget, workspace: Workspace, settings: QSettings) -> None:
        super().__init__(window)
        self._window = window
        self._workspace = workspace
        self._settings = settings
        self.unsaved_changes_guard = UnsavedChangesGuard(
            window, workspace, self.save_document, self.about_to_read_board.emit
        )
        self.recent_menu = QMenu("Open &Recent", window)
        self.recent_menu.aboutToShow.connect(self._populate_recent_menu)

    def create_document(self) -> None:
        tab = self._workspace.active_tab
        self.unsaved_changes_guard.confirm_tab(
            lambda: self._workspace.submit_action(
                document_io.create_empty_document,
                on_success=lambda _: self.document_replaced.emit(tab),
            )
        )

    def show_open_dialog(self) -> None:
        glob_patterns = " ".join(f"*{extension}" for extension in READABLE_EXTENSIONS)
        filters = [f"Patterns ({glob_patterns})", _DATA_FILTER, "All files (*)"]
        dialog = self._create_file_dialog("Open a Pattern", filters)
        # The name may be an apgcode instead of a file.
        dialog.setFileMode(QFileDialog.FileMode.AnyFile)
        dialog.fileSelected.connect(
            lambda name: self.open_file(name if Path(name).exists() else Path(name).name)
        )
        dialog.open()

    def open_file(self, source: Path | str) -> None:
        if not self._try_open_as_directory(source):
            self.unsaved_changes_guard.confirm_tab(lambda: self.open_without_prompt(source))

    def _try_open_as_directory(self, source: Path | str) -> bool:
        if is_directory := len(list_zip_patterns(Path(source))) > 1:
            self.zip_opened.emit(Path(source).absolute())
        return is_directory

    def open_in_new_tab(self, source: Path | str) -> None:
        self._workspace.open_tab()
        self.open_without_prompt(source)

    def close_tab(self, tab: Tab | None = None) -> None:
        target_tab = tab or self._workspace.active_tab
        self.unsaved_changes_guard.confirm_tab(
            lambda: self._workspace.close_tab(target_tab), target_tab
        )

    def open_without_prompt(self, source: Path | str) -> None:
        if not self._try_open_as_directory(source):
            self._submit_open_request(
                lambda editor: document_io.open_file(editor, source), Path(source).name
            )

    def _submit_open_request(self, action: Callable[[Editor], None], name: str) -> None:
        tab = self._workspace.active_tab

        def on_opened(_: object) -> None:
            self._add_recent_file(tab.view.snapshot.path)
            self.document_replaced.emit(tab)

        self._workspace.submit_action(
            action, f"Opening {name}", error_prefix=f"Cannot open {name}", on_success=on_opened
        )

    def open_clipboard(self) -> None:
        text = QGuiApplication.clipboard().text()
        self.unsaved_changes_guard.confirm_tab(
            lambda: self._submit_open_request(
                lambda editor: document_io.open_text(editor, text), "the clipboard"
            )
        )

    def save_document(self, on_success: Callback | None = None) -> None:
        """Overwrite the document's file, or prompt for a path if that could lose data.

        Call `on_success` after a lossless save.
        """
        path = self._workspace.snapshot.path
        self._save_if_lossless(
            _SaveRequest(
                document_io.get_overwritable_path, path.name if path else "the board", on_success
            )
        )

    def show_save_dialog(self, on_success: Callback | None = None) -> None:
        snapshot = self._workspace.snapshot
        extension = _suggest_extension(snapshot)
        dialog = self._create_file_dialog("Save the Pattern", list(_SAVE_FILTERS))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.selectNameFilter(
            next(
                name
                for name, filter_extension in _SAVE_FILTERS.items()
                if filter_extension == extension
            )
        )
        # The dialog appends the extension, so its overwrite prompt checks the final path.
        dialog.setDefaultSuffix(extension)
        dialog.filterSelected.connect(lambda name: dialog.setDefaultSuffix(_SAVE_FILTERS[name]))
        dialog.selectFile(_suggest_file_name(snapshot, self._workspace.active_tab.file_status))
        dialog.fileSelected.connect(lambda name: self.save_to_path(Path(name), on_success))
        dialog.open()

    def save_to_path(self, path: Path, on_success: Callback | None = None) -> None:
        self._save_if_lossless(_SaveRequest(lambda editor: path, path.name, on_success))

    def _save_if_lossless(self, request: _SaveRequest, tab: Tab | None = None) -> None:
        """Save `tab` (default: the active tab). Prompt first if data would be lost."""
        saved_tab = tab or self._workspace.active_tab

        def handle_result(result: _SaveResult | None) -> None:
            if result and not (result.conflict or result.losses):
                if not request.accepts_losses:  # After a lossy save the tab is still unsaved.
                    self._add_recent_file(result.path)
                    self.document_saved.emit()
                    if request.on_success:
                        request.on_success()
                return
            self._workspace.activate_tab(saved_tab)
            if result is None:
                self.show_save_dialog(request.on_success)
            elif result.conflict:
                saved_tab.set_file_check(result.conflict)
                self._confirm_overwrite(request, result.conflict)
            else:
                self._confirm_lossy_save(request, result.path, result.losses)

        self.about_to_read_board.emit()
        self._workspace.submit_action(
            partial(_save_if_safe, request),
            f"Saving {request.display_name}",
            error_prefix=f"Cannot save {request.display_name}",
            on_success=handle_result,
            must_finish=True,
            tab=saved_tab,
        )

    def _confirm_overwrite(self, request: _SaveRequest, conflict: FileCheck) -> None:
        self._confirm_save(
            request._replace(accepted_conflict=conflict),
            describe_file_status(conflict.path, conflict.status),
            "Replacing the file loses those changes. Save under another name to keep both.",
            save_as_label="Save &As…",
            confirm_label="&Replace",
        )

    def _confirm_lossy_save(self, request: _SaveRequest, path: Path, losses: list[str]) -> None:
        self._confirm_save(
            request._replace(accepts_losses=True),
            f"{path.name} would not hold all of the board.",
            " ".join(map(format_sentence, losses)),
            save_as_label="Choose Another &Format…",
            confirm_label="&Write It Anyway",
        )

    def _confirm_save(
        self, request: _SaveRequest, text: str, details: str, save_as_label: str, confirm_label: str
    ) -> None:
        """Prompt for confirmation of `request`. The default button opens Save As instead."""
        tab = self._workspace.active_tab
        message_box = create_question_box(self._window, "Save the Pattern", text)
        message_box.setInformativeText(details)
        open_save_dialog = partial(self.show_save_dialog, request.on_success)
        save_as_button = message_box.addButton(save_as_label, QMessageBox.ButtonRole.AcceptRole)
        save_as_button.clicked.connect(lambda: QTimer.singleShot(0, self, open_save_dialog))
        confirm_button = message_box.addButton(
            confirm_label, QMessageBox.ButtonRole.DestructiveRole
        )
        confirm_button.clicked.connect(lambda: self._save_if_lossless(request, tab))
        message_box.setDefaultButton(save_as_button)
        message_box.open()

    def prompt_script_path(self, on_selected: Callable[[Path], object]) -> None:
        dialog = self._create_file_dialog("Run a Script", ["Python (*.py)", "All files (*)"])
        dialog.setFileMode(QFileDialog.FileMode.ExistingFile)
        dialog.fileSelected.connect(lambda name: on_selected(Path(name)))
        dialog.open()

    def prompt_export_path(self, extension: str, on_selected: Callable[[Path], object]) -> None:
        dialog = self._create_file_dialog("Export", [f"{extension[1:].upper()} (*{extension})"])
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(extension)
        dialog.selectFile(_suggest_file_name(self._workspace.snapshot))
        dialog.fileSelected.connect(lambda name: on_selected(Path(name)))
        dialog.open()

    def _create_file_dialog(self, title: str, filters: list[str]) -> QFileDialog:
        dialog = QFileDialog(
            self._window, title, str(self._settings.value(_LAST_DIRECTORY_KEY, ""))
        )
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setNameFilters(filters)
        return dialog

    def _add_recent_file(self, path: Path | None) -> None:
        if path:
            other_paths = [
                name for name in read_list(self._settings, _RECENT_FILES_KEY) if name != str(path)
            ]
            self._settings.setValue(
                _RECENT_FILES_KEY, [str(path), *other_paths][:_MAX_RECENT_FILES]
            )
            self._settings.setValue(_LAST_DIRECTORY_KEY, str(path.parent))

    def _populate_recent_menu(self) -> None:
        self.recent_menu.clear()
        recent_paths = read_list(self._settings, _RECENT_FILES_KEY)
        for name in recent_paths:
            self.recent_menu.addAction(name.replace("&", "&&"), partial(self.open_file, Path(name)))
        if not recent_paths:
            self.recent_menu.addAction("None yet").setEnabled(False)


def _save_if_safe(request: _SaveRequest, editor: Editor) -> _SaveResult | None:
    """Write the file unless the user must confirm first. Return None if there is no path."""
    path = request.get_path(editor)
    if path is None:
        return None
    losses = [] if request.accepts_losses else list_format_losses(editor.simulation, path)
    conflict = document_io.find_conflict(editor, path)
    if conflict == request.accepted_conflict:
        conflict = None
    if not (conflict or losses):
        document_io.save_document(editor, path)
    return _SaveResult(path, conflict, losses)


def _suggest_extension(snapshot: Snapshot) -> str:
    """Return the current file's extension if it is suitable, else the best one for Golly."""
    simulation = snapshot.simulation
    name = snapshot.path.name.lower() if snapshot.path else ""
    if not rle_writer.is_preferred_format(simulation):
        return ".mc"
    current_extension = next(
        (extension for extension in _SAVE_FILTERS.values() if name.endswith(extension)), ".rle"
    )
    try:
        is_lossless = not list_format_losses(simulation, f"pattern{current_extension}")
    except SparseLifeError:
        is_lossless = False
    is_unreadable_by_golly = current_extension.startswith(".mc") and not can_open_macrocell(
        simulation.rule
    )
    return current_extension if is_lossless and not is_unreadable_by_golly else ".rle"


def _suggest_file_name(snapshot: Snapshot, file_status: FileStatus | None = None) -> str:
    """Return a default file name, with a suffix if overwriting the current file would lose data."""
    title = snapshot.display_name or snapshot.simulation.name
    title_slug = re.sub(r"\W+", "-", title.lower()[:60]).strip("-")
    name = (snapshot.path.name.partition(".")[0] if snapshot.path else title_slug) or "pattern"
    generation = snapshot.simulation.generation
    if snapshot.path and snapshot.has_run_since_saved:
        return f"{name}-{generation if generation < _MAX_GENERATION_IN_FILE_NAME else 'later'}"
    can_replace = snapshot.is_lossless and file_status is not FileStatus.CHANGED
    return name if can_replace else f"{name}-edited"
