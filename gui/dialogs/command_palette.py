"""The command palette, which finds a command by name to run it or to change its shortcut."""

from collections.abc import Callable, Mapping

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QKeySequenceEdit,
    QLineEdit,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from ..widgets import create_label, create_row_layout, populate_layout

_COMMAND_NAME_ROLE = Qt.ItemDataRole.UserRole


class CommandPalette(QDialog):
    """A searchable list of `actions`, which maps command names to (menu path, action).

    `rebind_shortcut` has the signature of `ActionRegistry.rebind_shortcut`.
    """

    def __init__(
        self,
        parent: QWidget,
        actions: Mapping[str, tuple[str, QAction]],
        rebind_shortcut: Callable[[str, QKeySequence | None], str],
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle("Commands")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._actions = actions
        self._rebind_shortcut = rebind_shortcut
        self.search_field = QLineEdit(
            placeholderText="Type part of a command's name, and press Enter"
        )
        self.command_list = QTreeWidget()
        self.command_list.setColumnCount(2)
        self.command_list.setHeaderHidden(True)
        self.command_list.setRootIsDecorated(False)
        self.command_list.header().setStretchLastSection(False)
        self.command_list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.command_list.setColumnWidth(1, 190)
        self.shortcut_field = QKeySequenceEdit()
        self.shortcut_field.setMaximumSequenceLength(1)
        self.default_button = QPushButton("Usual Key", autoDefault=False)
        self.status_label = create_label(is_muted=True)
        row = create_row_layout(
            create_label("Change its key to"), self.shortcut_field, self.default_button
        )
        populate_layout(
            QVBoxLayout(self), self.search_field, self.command_list, row, self.status_label
        )
        self.search_field.textChanged.connect(self._populate_list)
        self.search_field.returnPressed.connect(self._run_selected_command)
        self.search_field.installEventFilter(self)
        self.command_list.itemActivated.connect(self._run_selected_command)
        self.shortcut_field.keySequenceChanged.connect(self._change_shortcut)
        self.default_button.clicked.connect(lambda: self._change_shortcut(None))
        self.resize(580, 460)
        self._populate_list()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.type() != QEvent.Type.KeyPress:
            return False
        if is_arrow_key := event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.command_list.keyPressEvent(event)
        return is_arrow_key

    def _populate_list(self) -> None:
        query = self.search_field.text().casefold().strip()
        matching_names = [
            name
            for name, (path, _) in self._actions.items()
            if all(word in f"{path} {name}".casefold() for word in query.split())
        ]
        matching_names.sort(
            key=lambda name: not self._actions[name][1].whatsThis().casefold().startswith(query)
        )
        self.command_list.clear()
        for name in matching_names:
            QTreeWidgetItem(self.command_list, [self._actions[name][0]]).setData(
                0, _COMMAND_NAME_ROLE, name
            )
        self._update_shortcut_column()
        if first_item := self.command_list.topLevelItem(0):
            self.command_list.setCurrentItem(first_item)

    def _update_shortcut_column(self) -> None:
        items = map(self.command_list.topLevelItem, range(self.command_list.topLevelItemCount()))
        for item in filter(None, items):
            shortcuts = self._actions[item.data(0, _COMMAND_NAME_ROLE)][1].shortcuts()[:2]
            shortcut_names = (
                shortcut.toString(QKeySequence.SequenceFormat.NativeText) for shortcut in shortcuts
            )
            item.setText(1, "  or  ".join(shortcut_names))

    def _run_selected_command(self) -> None:
        if item := self.command_list.currentItem():
            # Defer the action until the palette has closed, since it may open another dialog.
            QTimer.singleShot(0, self._actions[item.data(0, _COMMAND_NAME_ROLE)][1].trigger)
            self.accept()

    def _change_shortcut(self, shortcut: QKeySequence | None) -> None:
        if shortcut is not None and shortcut.isEmpty():
            return
        if item := self.command_list.currentItem():
            self.status_label.setText(
                self._rebind_shortcut(item.data(0, _COMMAND_NAME_ROLE), shortcut)
            )
            self._update_shortcut_column()
        self.search_field.setFocus()
        self.shortcut_field.clear()
