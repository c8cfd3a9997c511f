"""The object index of the active tab, and the label that names the object under the pointer."""

from PySide6.QtCore import QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QPalette
from PySide6.QtWidgets import QFrame

from sparse_life.editor.model.identity_key import IdentityKey
from sparse_life.editor.model.object_index import (
    ObjectIndex,
    can_index_objects,
    can_recognise_objects,
    describe_object,
)
from sparse_life.editor.workspace.latest_task import LatestTaskRunner
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.geometry import Box
from sparse_life.objects.ash import AshObject
from sparse_life.simulation import Simulation

from ..widgets import create_label, truncate_text
from .canvas import Canvas

UNSUPPORTED_RULE_MESSAGE = (
    "Objects have names under isotropic two-state rules on an unbounded board."
)
TOO_MANY_CELLS_MESSAGE = "There are too many cells in view to name. Zoom in."

_DEBOUNCE_MILLISECONDS = 120
_MAX_LABEL_LENGTH = 90
_LABEL_OFFSET = QPoint(18, 18)


class HoverController(QObject):
    """Builds the object index on demand, and only while the simulation is paused."""

    index_changed = Signal()  # `object_index` or `error_message` has changed.
    hover_updated = Signal()

    def __init__(self, workspace: Workspace, canvas: Canvas) -> None:
        super().__init__(canvas)
        self._workspace = workspace
        self._canvas = canvas
        self.object_index: ObjectIndex | None = None
        self.error_message = ""  # The reason why `object_index` is None.
        self.is_viewport_only = False  # If False, the index covers the whole board.
        self.is_index_required = False  # A dock sets this while it displays the index.
        self._current_key: object = None
        self._requested_key: object = None
        self.hovered_object: AshObject | None = None
        self._index_task_runner = LatestTaskRunner(
            workspace,
            "Indexing the objects",
            lambda error_message: self._store_index(self._current_key, error_message),
        )
        self.hover_label = create_label()
        self.hover_label.setParent(canvas)
        self.hover_label.setMargin(5)
        self.hover_label.setAutoFillBackground(True)
        self.hover_label.setBackgroundRole(QPalette.ColorRole.Window)
        self.hover_label.setFrameShape(QFrame.Shape.StyledPanel)
        self.hover_label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hover_label.hide()
        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MILLISECONDS)
        self._debounce_timer.timeout.connect(self._request_index)
        canvas.refreshed.connect(self.update_hover)
        canvas.pointer_moved.connect(self.update_hover)

    def update_hover(self) -> None:
        canvas = self._canvas
        simulation = self._canvas.snapshot.simulation
        box = None if can_index_objects(simulation.states.occupied) else canvas.camera.visible_box
        if (cache_key := (IdentityKey(simulation), box)) != self._current_key:
            previous_index = self.object_index
            self._current_key = cache_key
            self.object_index = None
            self.error_message = ""
            self._requested_key = None
            self._index_task_runner.cancel()
            if previous_index:
                self.index_changed.emit()
        has_floating_cells = canvas.floating_clip or canvas.snapshot.floating_selection
        shows_all_lanes = has_floating_cells or self._workspace.options.shows_lanes
        is_index_needed = self.is_index_required or shows_all_lanes or canvas.pointer_pixel
        if (
            is_index_needed
            and cache_key != self._requested_key
            and not self._debounce_timer.isActive()
        ):
            self._debounce_timer.start()
        cell = None if canvas.is_editing or canvas.camera.zoom < 0 else canvas.cell_under_pointer
        self.hovered_object = (
            self.object_index.find_object_at(cell) if self.object_index and cell else None
        )
        self._show_label(describe_object(self.hovered_object) if self.hovered_object else "")
        self.hover_updated.emit()

    def _show_label(self, text: str) -> None:
        self.hover_label.setVisible(bool(text))
        if text and (pointer := self._canvas.pointer_pixel):
            self.hover_label.setText(truncate_text(text, _MAX_LABEL_LENGTH))
            self.hover_label.adjustSize()
            position = QPoint(*pointer) / self._canvas.devicePixelRatioF() + _LABEL_OFFSET
            max_position = self._canvas.size() - self.hover_label.size()
            self.hover_label.move(
                max(min(position.x(), max_position.width()), 0),
                min(position.y(), max_position.height()),
            )

    def _request_index(self) -> None:
        snapshot = self._canvas.snapshot
        cache_key = self._current_key
        if snapshot.is_running or snapshot.progress_status:
            return
        self._requested_key = cache_key
        simulation = snapshot.simulation
        self.is_viewport_only = not can_index_objects(simulation.states.occupied)
        box = self._canvas.camera.visible_box if self.is_viewport_only else None
        self._index_task_runner.submit_task(
            lambda: _build_object_index(simulation, box),
            lambda index_or_error: self._store_index(cache_key, index_or_error),
        )

    def _store_index(self, cache_key: object, index_or_error: ObjectIndex | str) -> None:
        if cache_key == self._current_key:
            if isinstance(index_or_error, str):
                self.error_message = index_or_error
            else:
                self.object_index = index_or_error
            self.update_hover()
            self.index_changed.emit()


def _build_object_index(simulation: Simulation, box: Box | None) -> ObjectIndex | str:
    if not can_recognise_objects(simulation):
        return UNSUPPORTED_RULE_MESSAGE
    if box and not can_index_objects(simulation.pattern.crop(box)):
        return TOO_MANY_CELLS_MESSAGE
    return ObjectIndex(simulation, box)
