"""Mouse and keyboard input on the board: panning, zooming, drawing, selecting and pasting."""

import math
from collections.abc import Callable

from PySide6.QtCore import QEvent, QPointF, Qt, QTimer, Signal
from PySide6.QtGui import (
    QEnterEvent,
    QGuiApplication,
    QInputDevice,
    QKeyEvent,
    QMouseEvent,
    QNativeGestureEvent,
    QWheelEvent,
)

from sparse_life.editor.input.mouse import MouseController, Pixel
from sparse_life.editor.input.tools import get_active_tool, pan_view
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.geometry import Cell

from .board_view import BoardView

_CursorShape = Qt.CursorShape
_MouseButton = Qt.MouseButton
_WHEEL_NOTCH_DELTA = 120
_HANDLE_RADIUS_PIXELS = 5  # logical pixels
_AUTO_SCROLL_MILLISECONDS = 25
_MAX_AUTO_SCROLL_PIXELS = 40  # per timer interval
_ARROW_KEY_OFFSETS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
}
_ARROW_STEPS_PER_VIEW = 12
_CURSORS_BY_HANDLE = (
    (_CursorShape.SizeFDiagCursor, _CursorShape.SizeVerCursor, _CursorShape.SizeBDiagCursor),
    (_CursorShape.SizeHorCursor, _CursorShape.SizeAllCursor, _CursorShape.SizeHorCursor),
    (_CursorShape.SizeBDiagCursor, _CursorShape.SizeVerCursor, _CursorShape.SizeFDiagCursor),
)


class Canvas(BoardView):
    pointer_moved = Signal()
    refreshed = Signal()  # The board, the view, or an edit in progress may have changed.
    hint_changed = Signal()
    context_menu_requested = Signal(object)  # QPoint, in screen coordinates

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.mouse_controller = MouseController(workspace)
        self._pressed_button = _MouseButton.NoButton
        self._pending_zoom_steps = 0.0
        self.hint_text = ""  # The predicted effect of placing the floating clip.
        # A dock may intercept a click or double-click on a cell before the tool receives it.
        self.click_interceptor: Callable[[Cell, bool], bool] = lambda cell, is_double_click: False
        self._auto_scroll_timer = QTimer(self, interval=_AUTO_SCROLL_MILLISECONDS)
        self._auto_scroll_timer.timeout.connect(self._scroll_toward_pointer)
        self.setMouseTracking(True)
        self.setAcceptDrops(False)  # The main window handles drops.
        self.setMinimumSize(240, 160)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        workspace.tab_about_to_switch.connect(self.cancel_drag)
        workspace.snapshot_changed.connect(lambda _: self.refresh_view())
        workspace.view_changed.connect(self.refresh_view)

    @property
    def pointer_pixel(self) -> Pixel | None:
        return self._workspace.view.pointer_pixel

    @property
    def cell_under_pointer(self) -> Cell | None:
        return self.pointer_pixel and self.camera.get_cell_at(*self.pointer_pixel)

    def refresh_view(self) -> None:
        self.mouse_controller.handle_radius_pixels = round(
            _HANDLE_RADIUS_PIXELS * self.devicePixelRatioF()
        )
        self.previews = self.mouse_controller.create_previews()
        self._update_cursor()
        super().refresh_view()
        self.refreshed.emit()

    def _update_cursor(self) -> None:
        mouse_controller = self.mouse_controller
        tool = get_active_tool(self.mouse_controller)
        cursor_shape = _CursorShape.CrossCursor
        if mouse_controller.current_edit:
            return
        if mouse_controller.active_drag:
            cursor_shape = _CursorShape.ClosedHandCursor
        elif tool.drag_handler is pan_view and not self.floating_clip:
            cursor_shape = _CursorShape.OpenHandCursor
        elif (
            tool.has_selection_handles
            and not self.floating_clip
            and (selection_handle := mouse_controller.find_selection_handle())
        ):
            cursor_shape = _CURSORS_BY_HANDLE[selection_handle[1] + 1][selection_handle[0] + 1]
        if cursor_shape != self.viewport().cursor().shape():
            self.viewport().setCursor(cursor_shape)

    # Panning and zooming

    def _pan_view(self, dx: int, dy: int) -> None:
        self._workspace.view.move_camera(self.camera.pan_by(dx, dy))

    def _accumulate_zoom(self, steps: float) -> None:
        self._pending_zoom_steps += steps
        integer_steps = int(self._pending_zoom_steps)
        self._pending_zoom_steps -= integer_steps
        if integer_steps:
            self._workspace.view.zoom_camera(
                integer_steps, snap_to_cells=not self.mouse_controller.active_drag
            )

    def wheelEvent(self, event: QWheelEvent) -> None:
        self.set_pointer_position(event.position())
        if _is_from_trackpad(event) and not event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            delta = event.angleDelta() / 2 if event.pixelDelta().isNull() else event.pixelDelta()
            dx, dy = self._to_device_pixel(QPointF(delta))
            self._pan_view(-dx, -dy)
        else:
            self._accumulate_zoom(event.angleDelta().y() / _WHEEL_NOTCH_DELTA)

    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QNativeGestureEvent):
            if event.gestureType() == Qt.NativeGestureType.ZoomNativeGesture:
                self.set_pointer_position(event.position())
                self._accumulate_zoom(2 * math.log2(max(1 + event.value(), 0.1)))
            return True
        if isinstance(event, QEnterEvent):  # A dialog may have closed under a stationary pointer.
            self._on_pointer_moved(event.position())
        if event.type() == QEvent.Type.Leave and not (
            self.mouse_controller.active_drag or self.floating_clip
        ):
            self._workspace.view.pointer_pixel = None
            self.pointer_moved.emit()
        return super().viewportEvent(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Control:
            self._set_snapping(False)
        if event.key() == Qt.Key.Key_Menu:
            self.context_menu_requested.emit(self.mapToGlobal(self.rect().center()))
        if event.key() not in _ARROW_KEY_OFFSETS:
            event.ignore()
            return
        step_pixels = min(self.camera.width, self.camera.height) // _ARROW_STEPS_PER_VIEW
        dx, dy = _ARROW_KEY_OFFSETS[event.key()]
        shear_offset = dy * step_pixels // 2 if self.camera.is_sheared else 0
        self._pan_view(dx * step_pixels + shear_offset, dy * step_pixels)

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Control:
            self._set_snapping(True)
        event.ignore()

    def _set_snapping(self, is_enabled: bool) -> None:
        if is_enabled != self.mouse_controller.is_snap_enabled:
            self.mouse_controller.is_snap_enabled = is_enabled
            self.refresh_view()

    # Mouse buttons and motion

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.setFocus()
        if self.mouse_controller.active_drag:
            return
        has_control = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        self.mouse_controller.is_snap_enabled = not has_control
        self.set_pointer_position(event.position())
        mouse_controller = self.mouse_controller
        tool = get_active_tool(self.mouse_controller)
        button = event.button()
        is_left_button = button == _MouseButton.LeftButton
        is_middle_button = button == _MouseButton.MiddleButton
        is_right_button = button == _MouseButton.RightButton
        self._pressed_button = button
        has_shift = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
        opens_context_menu = (
            mouse_controller.paste_edit
            or mouse_controller.find_selection_handle()
            or not tool.uses_right_button
        )
        is_double_click = event.type() == QEvent.Type.MouseButtonDblClick
        if is_left_button and self.snapshot.floating_clip:
            mouse_controller.paste_floating_clip(should_keep_clip=has_shift)
        elif is_left_button and self.click_interceptor(
            mouse_controller.pointer_cell, is_double_click
        ):
            return
        elif is_right_button and opens_context_menu:
            self.context_menu_requested.emit(event.globalPosition().toPoint())
        elif is_left_button or is_middle_button or is_right_button:
            mouse_controller.on_press(
                pan_view(mouse_controller)
                if is_middle_button
                else tool.drag_handler(mouse_controller),
                is_left_button,
                has_shift,
                has_control,
            )
        if mouse_controller.current_edit:
            self._auto_scroll_timer.start()
        self.refresh_view()

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.mousePressEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.mouse_controller.is_snap_enabled = (
            not event.modifiers() & Qt.KeyboardModifier.ControlModifier
        )
        self._on_pointer_moved(event.position())

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self.mouse_controller.active_drag and event.button() == self._pressed_button:
            self._on_pointer_moved(event.position())
            self.mouse_controller.on_release()
            self.cancel_drag()

    def cancel_drag(self) -> bool:
        """Cancel the active drag and discard its edit. Return True if a drag was active."""
        was_dragging = self.mouse_controller.active_drag is not None
        self.mouse_controller.cancel_drag()
        self._auto_scroll_timer.stop()
        self.refresh_view()
        return was_dragging

    def _on_pointer_moved(self, position: QPointF) -> None:
        self.set_pointer_position(position)
        self.mouse_controller.on_move()
        if self.mouse_controller.active_drag or self.snapshot.floating_clip:
            self.refresh_view()
        else:
            self._update_cursor()

    def _scroll_toward_pointer(self) -> None:
        """Pan toward the pointer while it is outside the viewport during a drag."""
        if self.pointer_pixel is None:
            return
        (x, y) = self.pointer_pixel
        camera = self.camera
        overshoot = x - min(max(x, 0), camera.width), y - min(max(y, 0), camera.height)
        dx, dy = (
            min(max(distance // 3, -_MAX_AUTO_SCROLL_PIXELS), _MAX_AUTO_SCROLL_PIXELS)
            for distance in overshoot
        )
        if dx or dy:
            self._pan_view(dx, dy)
            self.mouse_controller.on_move()
            self.refresh_view()

    def set_pointer_position(self, position: QPointF) -> None:
        self._workspace.view.pointer_pixel = self._to_device_pixel(position)
        self.pointer_moved.emit()

    def _to_device_pixel(self, position: QPointF) -> Pixel:
        pixel_ratio = self.devicePixelRatioF()
        x = position.x() + (position.y() / 2 if self.camera.is_sheared else 0)
        return round(x * pixel_ratio), round(position.y() * pixel_ratio)


def _is_from_trackpad(event: QWheelEvent) -> bool:
    """Return True if `event` came from a trackpad, and False if from a mouse wheel."""
    # Wayland reports every pointer as a touchpad (QTBUG-112432), but only a real touchpad has
    # scroll phases.
    if event.phase() != Qt.ScrollPhase.NoScrollPhase:
        return True
    is_notch = event.angleDelta().y() != 0 and event.angleDelta().y() % _WHEEL_NOTCH_DELTA == 0
    is_device_type_reliable = not is_notch and not QGuiApplication.platformName().startswith(
        "wayland"
    )
    return is_device_type_reliable and event.deviceType() == QInputDevice.DeviceType.TouchPad
