"""Operations on a region: invert, tile, change state and flood fill."""

import numpy as np

from ...errors import (
    ArgumentError,
    LimitError,
)
from ...geometry import Box, Cell
from ...pattern import Pattern
from ...runtime.arrays import Array
from ...runtime.progress import run_checkpoint
from ...state_conversion import clip_to_board
from ...states import States
from ..editor import Editor
from ..model.clip import copy_selection

_FLOOD_FILL_RADIUS = 2048  # In cells, from the clicked cell.


def invert_selection(editor: Editor) -> None:
    """Replace each state s in the selection with `max_state - s`. Markings are discarded."""
    simulation = editor.simulation
    clip = copy_selection(simulation, editor.selection)
    box_cells = Pattern.from_box(clip.box)
    max_state = simulation.rule.states - 1
    if simulation.rule.transition.has_markings:
        inverted_states = States.from_pattern(box_cells - clip.pattern)
    else:
        inverted_states = clip.states.map_states(lambda state: max_state - state)
        inverted_states |= States.from_pattern(box_cells - clip.states.occupied, max_state)
    editor.set_cells("Invert", simulation.states - box_cells | inverted_states, clip.box)


def tile_selection(editor: Editor) -> None:
    """Tile the selection with the bounding box of its cells. The original cells do not move."""
    clip = copy_selection(editor.simulation, editor.selection)
    if not (tile_box := clip.states.bounds):
        raise ArgumentError("the selection has no cells to tile with")
    box = clip.box
    dx = (box.x - tile_box.x) // tile_box.width * tile_box.width
    dy = (box.y - tile_box.y) // tile_box.height * tile_box.height
    cells = clip.states.translate(dx, dy)
    (_, _, width, height) = tile_box
    while width < box.width + tile_box.width:
        cells = cells | cells.translate(width, 0)
        width = 2 * width
    while height < box.height + tile_box.height:
        cells = cells | cells.translate(0, height)
        height = 2 * height
    editor.set_cells("Tile", editor.simulation.states | cells.crop(box), box)


def change_state(editor: Editor, old_state: int, new_state: int) -> None:
    """Change `old_state` to `new_state` in the selection, or else on the whole board."""
    states = editor.simulation.states
    box = editor.selection
    if old_state:
        cells = states.cells_in(old_state).crop(box) if box else states.cells_in(old_state)
    elif box:
        cells = Pattern.from_box(box) - states.occupied
    else:
        raise ArgumentError("infinitely many cells are in state 0: select a region first")
    editor.set_cells("Change State", states - cells | States.from_pattern(cells, new_state), box)


def flood_fill_region(editor: Editor, cell: Cell, state: int) -> None:
    """Set the orthogonally connected region of equal states around `cell` to `state`.

    The fill is confined to the selection if that contains `cell`, or else to a bounded board. Raise
    LimitError if the region is unbounded or extends beyond `_FLOOD_FILL_RADIUS`.
    """
    simulation = editor.simulation
    (x, y) = cell
    radius = _FLOOD_FILL_RADIUS
    cell_box = Box(x, y, 1, 1)
    bounds = simulation.states.bounds or Box(x, y, 1, 1)
    boundary_box = (
        editor.selection if editor.selection and editor.selection.contains_box(cell_box) else None
    )
    boundary_box = boundary_box or simulation.rule.topology.box
    padded_bounds = bounds.with_margin(1).union(cell_box)
    box = (boundary_box or padded_bounds).intersection(
        Box(x - radius, y - radius, 2 * radius, 2 * radius)
    )
    if not (box and box.contains_box(cell_box)):
        return
    array = simulation.states.to_array(box)
    region = _find_connected_region(
        x - box.x, y - box.y, (array == array[y - box.y, x - box.x]).view(np.uint8)
    )
    cells = Pattern.from_array(region, box.x, box.y)
    if box != boundary_box and not box.with_margin(-1).contains_box(cells.bounds or cell_box):
        raise LimitError("the region is open or too large to fill: select a box to fill within")
    filled_states = clip_to_board(States.from_pattern(cells, state), simulation.rule)
    editor.set_cells("Flood Fill", simulation.states - cells | filled_states, editor.selection)


def _find_connected_region(x: int, y: int, mask: Array) -> Array:
    """Return the connected component of `mask` that contains (`x`, `y`), by scanline fill."""
    rows = [bytearray(b"\0" + row.tobytes() + b"\0") for row in mask]
    region = np.zeros(mask.shape, np.bool_)
    pending_spans = [(y, x + 1, x + 2)]
    while pending_spans:
        run_checkpoint()
        y, left, right = pending_spans.pop()
        while 0 <= y < len(rows) and (column := rows[y].find(1, left, right)) > 0:
            span_start = rows[y].rfind(0, 0, column) + 1
            left = rows[y].find(0, column)
            rows[y][span_start:left] = bytes(left - span_start)
            region[y, span_start - 1 : left - 1] = True
            pending_spans += (y - 1, span_start, left), (y + 1, span_start, left)
    return region
