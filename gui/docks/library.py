"""The library panel, which lists bundled, Golly and user patterns and scripts."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QEvent, QObject, QSettings, Qt, Signal
from PySide6.QtGui import QKeyEvent, QShowEvent
from PySide6.QtWidgets import (
    QFileDialog,
    QLineEdit,
    QListView,
    QMenu,
    QPlainTextEdit,
    QPushButton,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from sparse_life.editor.library.index import (
    LibraryDirectory,
    LibraryItem,
    LibraryRow,
    build_tree_rows,
    is_script,
    scan_directory,
)
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.formats.bundled import get_bundled_directory
from sparse_life.rules.files.search_path import find_golly_directories

from ..settings import read_list
from ..theme import Theme
from ..widgets import (
    create_label,
    create_row_layout,
    disable_click_focus,
    format_tooltip,
    populate_layout,
)
from .library_list import LibraryItemDelegate, LibraryModel

_DIRECTORIES_KEY = "library/folders"
_GOLLY_DIRECTORY_LABELS = {"Patterns": "Golly's Patterns", "Scripts/Python": "Golly's Scripts"}
_DESCRIPTION_LINES = 5


class LibraryPanel(QWidget):
    open_requested = Signal(object)  # Path
    open_in_tab_requested = Signal(object)  # Path
    paste_requested = Signal(object)  # Path
    script_selected = Signal(object)  # Path
    input_finished = Signal()

    def __init__(self, workspace: Workspace, settings: QSettings) -> None:
        super().__init__()
        self._workspace = workspace
        self._settings = settings
        self._items_by_directory: dict[Path, list[LibraryItem]] = {}
        # A directory with no label here is listed under its base name.
        self._directory_labels = {get_bundled_directory(): "Bundled"}
        self._has_scanned_golly = False
        self._expanded_directories = {get_bundled_directory(), *self._read_user_directories()}
        self.source_label = create_label(is_muted=True)
        self.source_label.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.new_tab_button = QPushButton("New Tab")
        self.new_tab_button.setToolTip("Open it in a new tab")
        self.search_field = QLineEdit(placeholderText="Search", clearButtonEnabled=True)
        self.directories_button = QToolButton(autoRaise=True)
        self.directories_button.setToolTip("List folders of your own")
        self.directories_button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        self.directories_button.setMenu(QMenu(self.directories_button))
        self.model = LibraryModel(workspace, self)
        self.list_view = QListView(uniformItemSizes=True)
        self.list_view.setModel(self.model)
        self.list_view.setItemDelegate(LibraryItemDelegate(self.list_view))
        self.list_view.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.description_view = QPlainTextEdit(readOnly=True, placeholderText="Choose a pattern")
        self.description_view.setFixedHeight(
            _DESCRIPTION_LINES * self.fontMetrics().lineSpacing() + 12
        )
        self.open_button = QPushButton("Open")
        self.stamp_button = QPushButton("Stamp")
        self.stamp_button.setToolTip("Pick it up, to paste it on the board")
        disable_click_focus(
            self.list_view,
            self.description_view,
            self.directories_button,
            self.open_button,
            self.stamp_button,
        )

        disable_click_focus(self.new_tab_button)
        search_row = create_row_layout(self.search_field, self.directories_button)
        button_row = create_row_layout(self.open_button, self.new_tab_button, self.stamp_button)
        populate_layout(
            QVBoxLayout(self),
            search_row,
            self.list_view,
            self.description_view,
            self.source_label,
            button_row,
        )

        self.model.thumbnails_changed.connect(self.list_view.viewport().update)
        self.search_field.textChanged.connect(self._apply_filter)
        self.list_view.selectionModel().currentChanged.connect(self._update_description)
        self.list_view.doubleClicked.connect(self._open_selected_item)
        for widget in self.search_field, self.list_view:
            widget.installEventFilter(self)
        self.list_view.clicked.connect(self.input_finished)
        self.list_view.clicked.connect(self._toggle_directory)
        self.new_tab_button.clicked.connect(self._open_in_tab)
        self.open_button.clicked.connect(self._open_selected_item)
        self.stamp_button.clicked.connect(self._paste_selected_item)
        self.directories_button.menu().aboutToShow.connect(self._populate_directory_menu)
        self._update_description()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Handle Up, Down and Enter identically in the search field and the list.

        Up and Down change the selection. Enter toggles a directory or starts pasting a pattern.
        """
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._toggle_directory()
            self._paste_selected_item()
        elif event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.list_view.keyPressEvent(event)
        else:
            return False
        return True

    def set_theme(self, theme: Theme) -> None:
        self.directories_button.setIcon(theme.create_icon("folder-plus-outline"))
        self.model.set_theme(theme)

    def scan_directories(self) -> None:
        for directory in get_bundled_directory(), *self._read_user_directories():
            self._scan_directory(directory)

    def showEvent(self, event: QShowEvent) -> None:
        """Scan Golly's directories when first shown, so that the scan does not delay startup."""
        if not self._has_scanned_golly:
            self._has_scanned_golly = True
            for subdirectory, label in _GOLLY_DIRECTORY_LABELS.items():
                for root in find_golly_directories(subdirectory)[-1:]:
                    self._directory_labels[root / subdirectory] = label
                    self._scan_directory(root / subdirectory)

    def show_zip(self, path: Path) -> None:
        """List the zip archive at `path` as the first directory, expanded, for this session."""
        self._items_by_directory.pop(path, None)
        self._expanded_directories.add(path)
        self.search_field.clear()
        self._scan_directory(path)

    def add_directory(self, directory: Path) -> None:
        self._write_user_directories(
            [
                *(
                    user_directory
                    for user_directory in self._read_user_directories()
                    if user_directory != directory
                ),
                directory,
            ]
        )
        self._expanded_directories.add(directory)
        self._scan_directory(directory)

    def remove_directory(self, directory: Path) -> None:
        self._write_user_directories(
            [
                user_directory
                for user_directory in self._read_user_directories()
                if user_directory != directory
            ]
        )
        self._items_by_directory.pop(directory, None)
        self._apply_filter()

    def _read_user_directories(self) -> list[Path]:
        return [Path(name) for name in read_list(self._settings, _DIRECTORIES_KEY)]

    def _write_user_directories(self, directories: list[Path]) -> None:
        self._settings.setValue(_DIRECTORIES_KEY, list(map(str, directories)))

    def _scan_directory(self, directory: Path) -> None:
        def store_items(items: list[LibraryItem] | None) -> None:
            if directory in self._items_by_directory:
                self._items_by_directory[directory] = items or []
                self._apply_filter()

        self._items_by_directory.setdefault(directory, [])
        self._workspace.run_in_background(
            lambda: scan_directory(directory),
            store_items,
            f"Cannot list {directory}",
            label=f"Listing {directory}",
        )

    def _populate_directory_menu(self) -> None:
        menu = self.directories_button.menu()
        menu.clear()
        menu.addAction("Add a Folder…", self._prompt_directory)
        menu.addAction("Look for New Files", self.scan_directories)
        menu.addSeparator()
        for directory in self._read_user_directories():
            label = f"Stop Listing {directory}".replace("&", "&&")
            menu.addAction(label, partial(self.remove_directory, directory))

    def _prompt_directory(self) -> None:
        if name := QFileDialog.getExistingDirectory(self, "Add a Folder of Patterns"):
            self.add_directory(Path(name))

    def _apply_filter(self) -> None:
        query = self.search_field.text().casefold().strip()
        query_words = query.split()
        matching_items = [
            item
            for directory_items in self._items_by_directory.values()
            for item in directory_items
            if item.matches_query(query_words)
        ]
        if query:  # Sort exact name matches first, then substring matches, then the others.
            matching_items.sort(
                key=lambda item: (item.name.casefold() != query, query not in item.name.casefold())
            )
            self.model.set_rows([LibraryRow(item, 0) for item in matching_items])
            self.list_view.setCurrentIndex(self.model.index(0))
        else:
            # List the user's directories first, starting with the most recently added.
            user_directories = [
                root
                for root in reversed(self._items_by_directory)
                if root not in self._directory_labels
            ]
            trees = (
                build_tree_rows(
                    root,
                    self._directory_labels.get(root, root.name),
                    self._items_by_directory[root],
                    self._expanded_directories,
                )
                for root in [
                    *user_directories,
                    *(root for root in self._directory_labels if root in self._items_by_directory),
                ]
            )
            self.model.set_rows([row for tree in trees for row in tree])
        self._update_description()

    def _get_selected_node(self) -> LibraryItem | LibraryDirectory | None:
        index = self.list_view.currentIndex()
        return self.model.rows[index.row()].item if index.isValid() else None

    def _get_selected_item(self) -> LibraryItem | None:
        return node if isinstance(node := self._get_selected_node(), LibraryItem) else None

    def _toggle_directory(self) -> None:
        if isinstance(directory := self._get_selected_node(), LibraryDirectory):
            row = self.list_view.currentIndex().row()
            scroll_position = self.list_view.verticalScrollBar().value()
            self._expanded_directories ^= {directory.path}
            self._apply_filter()
            self.list_view.setCurrentIndex(self.model.index(row))
            self.list_view.verticalScrollBar().setValue(scroll_position)

    def _update_description(self) -> None:
        item = self._get_selected_item()
        node = self._get_selected_node()
        self.description_view.setPlainText(item.description or item.path.name if item else "")
        self.description_view.setPlaceholderText(
            "Choose a pattern"
            if self.model.rows or not self.search_field.text()
            else "Nothing found"
        )
        source = item.source_description if item else str(node.path) if node else ""
        self.source_label.setText(
            self.fontMetrics().elidedText(
                source, Qt.TextElideMode.ElideLeft, self.source_label.width()
            )
        )
        self.source_label.setToolTip(format_tooltip(source))
        is_pattern = item is not None and not is_script(item.path)
        self.open_button.setText("Run" if item and not is_pattern else "Open")
        self.open_button.setToolTip("Open it in place of the board" if is_pattern else "")
        self.open_button.setEnabled(item is not None)
        for button in self.new_tab_button, self.stamp_button:
            button.setEnabled(is_pattern)

    def _open_in_tab(self) -> None:
        if item := self._get_selected_item():
            self.open_in_tab_requested.emit(item.path)

    def _open_selected_item(self) -> None:
        if item := self._get_selected_item():
            (self.script_selected if is_script(item.path) else self.open_requested).emit(item.path)

    def _paste_selected_item(self) -> None:
        if (item := self._get_selected_item()) and not is_script(item.path):
            self.paste_requested.emit(item.path)
