"""The mouse tools. To add one, write a drag generator and list it in `TOOLS`."""

from collections.abc import Callable
from typing import NamedTuple

from ...geometry import Box, compute_line_cells
from ..operations.edits import ExtendSelectionEdit, FloodFillEdit, MoveEdit, SelectEdit, StrokeEdit
from .mouse import DragGenerator, MouseController

# In cells. A longer segment results from a camera move, not from a mouse move.
_MAX_SEGMENT_LENGTH = 20_000


class MouseTool(NamedTuple):
    title: str
    shortcut: str
    icon_name: str
    drag_handler: Callable[[MouseController], DragGenerator]
    requires_cell_zoom: bool = False  # If True, the tool pans while cells are smaller than a pixel.
    uses_right_button: bool = False  # If False, the right button opens the context menu.
    has_selection_handles: bool = False


def pan_view(mouse: MouseController) -> DragGenerator:
    while True:
        x, y = mouse.pointer_pixel
        yield None
        if (x, y) != mouse.pointer_pixel:
            camera = mouse.camera.pan_by(x - mouse.pointer_pixel[0], y - mouse.pointer_pixel[1])
            mouse.workspace.view.move_camera(camera)


def _get_state_at_pointer(mouse: MouseController) -> int:
    states = [
        preview.state for preview in mouse.create_previews() if mouse.pointer_cell in preview.cells
    ]
    return states[-1] if states else mouse.workspace.snapshot.simulation.states[mouse.pointer_cell]


def _select_drawing_state(mouse: MouseController) -> int:
    """Return the state that a drag draws, which depends on its first cell. State 0 erases."""
    state = mouse.workspace.drawing_state
    return state if mouse.is_left_button and _get_state_at_pointer(mouse) != state else 0


def _draw_freehand(mouse: MouseController) -> DragGenerator:
    state = _select_drawing_state(mouse)
    previous_cell = mouse.pointer_cell
    cells = frozenset([mouse.pointer_cell])
    while True:
        yield StrokeEdit(cells, state)
        if mouse.camera.zoom >= 0:
            cell = mouse.pointer_cell
            is_short_segment = (
                max(abs(cell[0] - previous_cell[0]), abs(cell[1] - previous_cell[1]))
                < _MAX_SEGMENT_LENGTH
            )
            cells = cells.union(
                compute_line_cells(previous_cell, cell) if is_short_segment else [cell]
            )
            previous_cell = cell


def _draw_line(mouse: MouseController) -> DragGenerator:
    """Draw a straight line. Shift constrains it to a row, a column or a diagonal."""
    (x, y) = mouse.pointer_cell
    state = mouse.workspace.drawing_state if mouse.is_left_button else 0
    while True:
        dx, dy = mouse.pointer_cell[0] - x, mouse.pointer_cell[1] - y
        length = max(abs(dx), abs(dy), 1)
        if mouse.has_shift:
            dx, dy = (round(distance / length) * length for distance in (dx, dy))
        end = (x + dx, y + dy) if length < _MAX_SEGMENT_LENGTH else (x, y)
        yield StrokeEdit(frozenset(compute_line_cells((x, y), end)), state)


def _fill_region(mouse: MouseController) -> DragGenerator:
    yield FloodFillEdit(
        mouse.pointer_cell, mouse.workspace.drawing_state if mouse.is_left_button else 0
    )


def _pick_state(mouse: MouseController) -> DragGenerator:
    state = _get_state_at_pointer(mouse) or mouse.workspace.drawing_state
    mouse.workspace.set_options(drawing_state=state, tool="draw")
    yield None


def _drag_selection(mouse: MouseController) -> DragGenerator:
    box = mouse.create_previews()[-1].selection
    handle = mouse.find_selection_handle()
    pointer_box = mouse.pointer_box
    if mouse.has_control:
        yield from _resize_selection(mouse, ExtendSelectionEdit(None, pointer_box[:2]), pointer_box)
    elif box and mouse.has_shift:
        yield from _resize_selection(mouse, SelectEdit(box.union(pointer_box)), box)
    elif box and handle == (0, 0):
        x, y = mouse.pointer_cell
        while True:
            current_x, current_y = mouse.pointer_cell if mouse.has_moved else (x, y)
            yield MoveEdit(box, current_x - x, current_y - y)
    elif box and handle:
        handle_x, handle_y = handle
        x = box.x if handle_x >= 0 else box.right - 1
        width = 1 if handle_x else box.width
        y = box.y if handle_y >= 0 else box.bottom - 1
        height = 1 if handle_y else box.height
        yield from _resize_selection(mouse, SelectEdit(box), Box(x, y, width, height), handle)
    else:
        yield from _resize_selection(
            mouse,
            SelectEdit(None, pointer_box[:2] if pointer_box.width == 1 else None),
            pointer_box,
        )


def _resize_selection(
    mouse: MouseController, click_edit: SelectEdit, anchor: Box, axes: tuple[int, int] = (1, 1)
) -> DragGenerator:
    """Yield `click_edit` until the mouse moves, then selections from `anchor` to the pointer.

    Along an axis that is 0 in `axes`, the selection keeps the extent of `anchor`.
    """
    while not mouse.has_moved:
        yield click_edit
    while True:
        pointer_box = mouse.pointer_box
        x, _, width, _ = pointer_box if axes[0] else anchor
        _, y, _, height = pointer_box if axes[1] else anchor
        yield type(click_edit)(anchor.union(Box(x, y, width, height)))


TOOLS = {
    "draw": MouseTool(
        "&Draw",
        "F2",
        "pencil-outline",
        _draw_freehand,
        requires_cell_zoom=True,
        uses_right_button=True,
    ),
    "line": MouseTool(
        "Draw &Lines",
        "Shift+F2",
        "vector-line",
        _draw_line,
        requires_cell_zoom=True,
        uses_right_button=True,
    ),
    "fill": MouseTool(
        "Flood F&ill",
        "Shift+F3",
        "format-color-fill",
        _fill_region,
        requires_cell_zoom=True,
        uses_right_button=True,
    ),
    "pick": MouseTool("Pic&k a State", "F3", "eyedropper", _pick_state, uses_right_button=True),
    "select": MouseTool("&Select", "F4", "select", _drag_selection, has_selection_handles=True),
    "move": MouseTool("Mo&ve", "F5", "hand-back-right-outline", pan_view),
}


def get_active_tool(mouse: MouseController) -> MouseTool:
    tool = TOOLS[mouse.workspace.options.tool]
    return (
        tool._replace(drag_handler=pan_view)
        if tool.requires_cell_zoom and mouse.camera.zoom < 0
        else tool
    )
