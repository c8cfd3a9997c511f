"""Conversion between a `Pattern` and the arena's int64 cell arrays of shape [n, 2]."""

import numpy as np

from ..errors import LimitError
from ..geometry import Cell
from ..kernels.arena.patches import PATCH_SIDE
from ..pattern import Pattern, create_pattern_from_points, get_split_error
from ..runtime.arrays import Array


def convert_to_arena_cells(pattern: Pattern) -> tuple[Array, Cell]:
    """Return the cells of `pattern` centred on a patch, and the board position of their origin."""
    if error_message := get_split_error(pattern):
        raise LimitError(error_message)
    x, y, width, height = pattern.bounds or (0, 0, 0, 0)
    x, y = x + (width - PATCH_SIDE) // 2, y + (height - PATCH_SIDE) // 2
    if bitmap := pattern.bitmap:
        return bitmap.list_cells(bitmap.x - x, bitmap.y - y), (x, y)
    cells = np.empty((pattern.population, 2), np.int64)
    cells[:, 0], cells[:, 1] = pattern.translate(-x, -y).get_coordinates()
    return cells, (x, y)


def from_arena_cells(cells: Array, origin: Cell) -> Pattern:
    """Return `cells`, which are relative to `origin`, as a pattern in board coordinates."""
    return create_pattern_from_points(cells[:, 0], cells[:, 1]).translate(*origin)
