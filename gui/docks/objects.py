"""The objects panel: a census of the current generation, with find and replace."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QGridLayout,
    QHeaderView,
    QPushButton,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from sparse_life.editor.model.object_index import ObjectKey
from sparse_life.editor.operations import selection
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.objects.names import get_object_name
from sparse_life.pattern import Pattern

from ..canvas.hover_controller import HoverController
from ..widgets import (
    create_label,
    disable_click_focus,
    format_sentence,
    format_tooltip,
    populate_layout,
)

_MAX_OBJECT_TYPES = 300


class ObjectsPanel(QWidget):
    def __init__(self, workspace: Workspace, hover_controller: HoverController) -> None:
        super().__init__()
        self._workspace = workspace
        self._hover_controller = hover_controller
        self._object_keys: list[ObjectKey] = []
        self.object_list = QTreeWidget()
        self.object_list.setHeaderLabels(["Count", "Object"])
        self.object_list.setRootIsDecorated(False)
        self.object_list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.object_list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.summary_label = create_label(word_wrap=True, is_muted=True)
        self.select_button = QPushButton("Select These")
        self.find_button = QPushButton("Find the Selection")
        self.replace_button = QPushButton("Replace Its Copies with the Clipboard")
        self.find_button.setToolTip(
            "Mark every copy of the selected part, in any orientation and phase"
        )
        disable_click_focus(self.select_button, self.find_button, self.replace_button)
        button_grid = QGridLayout()
        layout = QVBoxLayout(self)
        button_grid.addWidget(self.select_button, 0, 0)
        button_grid.addWidget(self.find_button, 0, 1)
        button_grid.addWidget(self.replace_button, 1, 0, 1, 2)
        populate_layout(layout, self.object_list, self.summary_label)
        layout.addLayout(button_grid)
        self.object_list.itemClicked.connect(self._highlight_objects)
        self.object_list.itemDoubleClicked.connect(self._select_objects)
        self.select_button.clicked.connect(self._select_objects)
        self.find_button.clicked.connect(lambda: workspace.execute_command("find part"))
        self.replace_button.clicked.connect(lambda: workspace.execute_command("replace part"))
        hover_controller.index_changed.connect(self._populate_list)
        workspace.snapshot_changed.connect(lambda _: self._update_buttons())

    def showEvent(self, event: QShowEvent) -> None:
        self._hover_controller.is_index_required = True
        self._hover_controller.update_hover()
        self._populate_list()

    def hideEvent(self, event: QHideEvent) -> None:
        self._hover_controller.is_index_required = False

    def _update_buttons(self) -> None:
        self.select_button.setEnabled(bool(self.object_list.selectedItems()))
        for button in self.find_button, self.replace_button:
            button.setEnabled(self._workspace.snapshot.selection is not None)

    def _populate_list(self) -> None:
        object_index = self._hover_controller.object_index
        self.object_list.clear()
        self._update_buttons()
        if not (object_index and self.isVisible()):
            message = (
                self._hover_controller.error_message
                or "objects are listed while the board is paused"
            )
            self.summary_label.setText(format_sentence(message))
            return
        object_keys = sorted(
            object_index.objects_by_key,
            key=lambda object_key: (-len(object_index.objects_by_key[object_key]), object_key),
        )
        self._object_keys = object_keys[:_MAX_OBJECT_TYPES]
        for object_key in self._object_keys:
            name = get_object_name(object_key.apgcode) or object_key.apgcode
            name += f" going {object_key.heading}" if object_key.heading else ""
            item = QTreeWidgetItem(
                self.object_list, [f"{len(object_index.objects_by_key[object_key]):,}", name]
            )
            item.setTextAlignment(0, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            item.setToolTip(1, format_tooltip(object_key.apgcode))
        object_count = len(object_index.objects)
        active_cell_count = object_index.active_cell_count
        text = "1 object" if object_count == 1 else f"{object_count:,} objects"
        text += " in view" if self._hover_controller.is_viewport_only else ""
        text += f", and {active_cell_count:,} other cells" if active_cell_count else ""
        self.summary_label.setText(f"{text}. Click a row to mark them.")

    def _request_selected_cells(self, on_success: Callable[[Pattern], object]) -> None:
        object_index = self._hover_controller.object_index
        selected_items = self.object_list.selectedItems()
        if object_index and selected_items:
            objects = object_index.objects_by_key[
                self._object_keys[self.object_list.indexOfTopLevelItem(selected_items[0])]
            ]
            self._workspace.submit_action(
                lambda _: object_index.get_cells(objects), on_success=on_success
            )

    def _highlight_objects(self) -> None:
        self._request_selected_cells(self._workspace.view.set_highlight)
        self._update_buttons()

    def _select_objects(self) -> None:
        self._workspace.view.set_highlight(None)
        self._request_selected_cells(
            lambda cells: self._workspace.submit_action(
                lambda editor: selection.select_cells(editor, cells)
            )
        )
