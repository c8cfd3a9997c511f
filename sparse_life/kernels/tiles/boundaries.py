"""Boundary conditions for boards whose edges are joined with a twist or a shift.

Tiles are linked as on a board with dead edges. An edge tile then copies each *ghost cell*, just
outside the board, from its source cell on the board. Adjacency is symmetric, so the tiles that hold
the source cells are also the ones to activate when the edge tile changes.
"""

from typing import Any, NamedTuple

from numpy import int64, uint64

from ...compiler.jit import inline
from ...runtime.arrays import Array
from ..hashing import Word
from ..stencil import CENTRE_PLANE, EAST_PLANE, PLANES_SIZE, TILE_LEVEL, WEST_PLANE
from .grid import LAST_CELL_INDEX, NULL_TILE, OFF_BOARD, TileGrid, activate_tile, find_tile

TOP, BOTTOM, LEFT, RIGHT = range(4)


class BoundaryMap(NamedTuple):
    """The source of each ghost cell, relative to the board's corner.

    Both arrays are empty if the board has no twist or shift.
    """

    # int64 [edge, 4]. A row is the source (x, y) of an edge's first ghost cell, and the (dx, dy)
    # between consecutive sources, modulo the board's size.
    edges: Array
    corners: Array  # int64 [is_bottom, is_right, 2]. The sources of the corner ghost cells.


@inline
def _resolve_ghost_cell(
    boundaries: BoundaryMap, grid: TileGrid, x: Word, y: Word
) -> tuple[Word, Word]:
    x_axis = grid.x_axis
    y_axis = grid.y_axis
    is_outside_x = not x_axis.first_cell <= x <= x_axis.last_cell
    is_outside_y = not y_axis.first_cell <= y <= y_axis.last_cell
    is_right, is_bottom = int64(x > x_axis.last_cell), int64(y > y_axis.last_cell)
    if is_outside_x and is_outside_y:
        corner = boundaries.corners[is_bottom, is_right]
        return x_axis.first_cell + corner[0], y_axis.first_cell + corner[1]
    edge = boundaries.edges[LEFT + is_right if is_outside_x else TOP + is_bottom]
    edge_offset = y - y_axis.first_cell if is_outside_x else x - x_axis.first_cell
    return (
        x_axis.first_cell
        + _wrap_position(edge[0] + edge[2] * edge_offset, x_axis.last_cell - x_axis.first_cell + 1),
        y_axis.first_cell
        + _wrap_position(edge[1] + edge[3] * edge_offset, y_axis.last_cell - y_axis.first_cell + 1),
    )


@inline
def _wrap_position(position: Word, side: Word) -> Word:
    """Return `position` modulo `side` without a division. It must be in [-side, 2 * side)."""
    return position + side * ((position < 0) - (position >= side))


@inline
def _get_ghost_span(grid: TileGrid, tile: Any, edge: Word) -> tuple[Word, Word, Word, Word, Word]:
    """Return (column, row, dx, dy, count) of the ghost cells of `tile` on the board's `edge`.

    The count is 0 if `tile` is not on that edge.
    """
    left, top = int64(tile.first_column), int64(tile.first_row)
    right, bottom = int64(tile.last_column), int64(tile.last_row)
    x, y = tile.x << TILE_LEVEL, tile.y << TILE_LEVEL
    if edge == TOP:
        return left - 1, top - 1, 1, 0, (right - left + 3) * (y + top == grid.y_axis.first_cell)
    if edge == BOTTOM:
        return (
            left - 1,
            bottom + 1,
            1,
            0,
            (right - left + 3) * (y + bottom == grid.y_axis.last_cell),
        )
    if edge == LEFT:
        return left - 1, top - 1, 0, 1, (bottom - top + 3) * (x + left == grid.x_axis.first_cell)
    return right + 1, top - 1, 0, 1, (bottom - top + 3) * (x + right == grid.x_axis.last_cell)


@inline
def fetch_ghost_cells(boundaries: BoundaryMap, grid: TileGrid, tile: Any, planes: Array) -> None:
    """Add the ghost cells of `tile` to `planes`, where `read_tile` has left them dead."""
    buffer = grid.status[0].buffer
    capacity = len(grid.tiles)
    last_x = OFF_BOARD
    last_y = OFF_BOARD
    source_tile = int64(NULL_TILE)
    for edge in range(len(boundaries.edges)):
        column, row, dx, dy, ghost_count = _get_ghost_span(grid, tile, edge)
        for _ in range(ghost_count):
            x, y = _resolve_ghost_cell(
                boundaries, grid, (tile.x << TILE_LEVEL) + column, (tile.y << TILE_LEVEL) + row
            )
            if (x >> TILE_LEVEL, y >> TILE_LEVEL) != (last_x, last_y):
                last_x, last_y = x >> TILE_LEVEL, y >> TILE_LEVEL
                source_tile = find_tile(grid, last_x, last_y)
            row_offset = row
            for plane in range(source_tile, len(grid.cells), capacity):
                ghost_bit = grid.cells[plane, buffer, y & LAST_CELL_INDEX] >> uint64(
                    x & LAST_CELL_INDEX
                ) & uint64(1)
                for target_plane, target_column in (
                    (WEST_PLANE, column + 1),
                    (CENTRE_PLANE, column),
                    (EAST_PLANE, column - 1),
                ):
                    if tile.first_column <= target_column <= tile.last_column:
                        planes[uint64(target_plane + row_offset)] |= ghost_bit << uint64(
                            target_column
                        )
                row_offset += PLANES_SIZE
            column, row = column + dx, row + dy


@inline
def activate_across_boundaries(boundaries: BoundaryMap, grid: TileGrid) -> bool:
    for position in range(grid.status[0].active_count if len(boundaries.edges) else 0):
        index = grid.active_indices[position]
        tile = grid.tiles[index]
        last_x = OFF_BOARD
        last_y = OFF_BOARD
        for edge in range(len(boundaries.edges) if grid.changes[index, 0].rows else 0):
            column, row, dx, dy, ghost_count = _get_ghost_span(grid, tile, edge)
            left, top = (tile.x << TILE_LEVEL) + column, (tile.y << TILE_LEVEL) + row
            for edge_offset in range(ghost_count):
                x, y = _resolve_ghost_cell(
                    boundaries, grid, left + dx * edge_offset, top + dy * edge_offset
                )
                if (x >> TILE_LEVEL, y >> TILE_LEVEL) != (last_x, last_y):
                    last_x, last_y = x >> TILE_LEVEL, y >> TILE_LEVEL
                    if not activate_tile(grid, tile, last_x, last_y):
                        return False
    return True
