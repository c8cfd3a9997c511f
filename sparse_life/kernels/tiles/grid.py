"""The tile engine's grid: the tiles, their links and the set of active tiles.

A tile is 64x64 cells, aligned to a multiple of 64, and is allocated only near live cells.

A bounded board's edge can pass through a tile, so each tile stores its first and last row and
column on the board. A torus then needs only links that lead to the opposite edge.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint64

from ...compiler.jit import dispatch_by_type, inline, kernel
from ...rules.random_stream import STREAM_MODULUS
from ...runtime.arrays import Array
from ..hashing import RecordArray, Word, get_initial_slot, get_next_slot, hash_pair
from ..intrinsics import count_trailing_zeros
from ..stencil import TILE_LEVEL, TILE_SIDE
from ..work_queue import LEADER_INDEX

NULL_TILE = 0  # An always-empty tile, which is the target of every missing link.
OFF_BOARD = 1 << 62
LAST_CELL_INDEX = TILE_SIDE - 1
TILES_PER_WORD = 64

# A tile's links cover its 3x3 neighbourhood in row-major order.
NW, NORTH, NE, WEST, SELF_LINK, EAST, SW, SOUTH, SE = range(9)

# The fields that are copied when a tile moves to a new grid.
POSITION_FIELDS = [
    ("x", np.int64),  # in tiles
    ("y", np.int64),
    ("stream_x", np.int64),  # The absolute position, modulo STREAM_MODULUS.
    ("stream_y", np.int64),
]
TILE_RECORD = np.dtype(
    [
        *POSITION_FIELDS,
        ("links", np.int32, 9),
        ("missing_links", np.int16),  # A mask of the links to on-board tiles not yet created.
        ("pending_links", np.int16),  # A mask of links to create or activate for the next step.
        ("first_column", np.int8),
        ("last_column", np.int8),
        ("first_row", np.int8),
        ("last_row", np.int8),
        ("west_column", np.int8),  # The neighbours' columns and rows that border this tile.
        ("east_column", np.int8),
        ("north_row", np.int8),
        ("south_row", np.int8),
        ("is_interior", np.bool_),  # No board edge passes through it or its neighbours.
    ],
    align=True,
)
# Masks of the rows that changed, the rows that changed in their first or last column, and the
# columns that changed.
CHANGES_RECORD = np.dtype(
    [("rows", np.uint64), ("edge_rows", np.uint64), ("columns", np.uint64)], align=True
)
STATUS_RECORD = np.dtype(
    [
        ("buffer", np.int64),  # The index, 0 or 1, of the current cell buffer.
        ("tile_count", np.int64),
        ("active_count", np.int64),
        ("generation_key", np.uint64),
        ("budget", np.int64),  # The number of tile steps remaining in this slice.
        ("completed_generations", np.int64),  # in this slice
        ("is_full", np.bool_),  # The cells are valid, but a new grid is needed to continue.
    ],
    align=True,
)
# One thread's counters for a generation, padded to avoid false sharing.
REPORT_RECORD = np.dtype(
    {"names": ["incomplete_count", "births", "deaths"], "formats": [np.int64] * 3, "itemsize": 128}
)


class Axis(NamedTuple):
    """The board's extent along one axis, in cells."""

    first_cell: int
    last_cell: int
    is_wrapping: bool


class TileGrid(NamedTuple):
    x_axis: Axis
    y_axis: Axis
    tiles: RecordArray  # TILE_RECORD [capacity]
    # uint64 [planes * capacity, 2, 64]. The two buffers alternately hold the current and the
    # previous generation. The first axis is ordered by plane, then by tile.
    cells: Array
    changes: RecordArray  # CHANGES_RECORD [capacity, 2], one per buffer. Unused by Life.
    slots: Array  # int32. A hash table of tile indices, keyed by position.
    active_indices: Array  # int32 [capacity]. The tiles to step, in memory order.
    status: RecordArray  # STATUS_RECORD [1]
    # The remaining arrays have one row per thread.
    activation_masks: Array  # uint64 [workers, capacity / 64]. A bit per tile to step next.
    incomplete_indices: Array  # int32 [workers, capacity]. Tiles that need new neighbours.
    reports: RecordArray  # REPORT_RECORD [workers]


@inline
def _get_adjacent_position(axis: Axis, position: Word, direction: Word) -> Word:
    """Return the tile position next to `position` in `direction` (-1, 0 or 1), or OFF_BOARD."""
    first_position, last_position = axis.first_cell >> TILE_LEVEL, axis.last_cell >> TILE_LEVEL
    if first_position <= position + direction <= last_position:
        return position + direction
    if not axis.is_wrapping:
        return OFF_BOARD
    return first_position if direction > 0 else last_position


@inline
def _compute_extent(axis: Axis, position: Word) -> tuple[Word, Word]:
    """Return the first and last on-board cell index, along `axis`, of the tile at `position`."""
    if position == OFF_BOARD:
        return 0, LAST_CELL_INDEX
    start = position << TILE_LEVEL
    return max(axis.first_cell - start, 0), min(axis.last_cell - start, LAST_CELL_INDEX)


@inline
def _find_slot(grid: TileGrid, x: Word, y: Word) -> Word:
    """Return the hash table slot of tile (`x`, `y`), or the empty slot where it belongs."""
    slot = get_initial_slot(grid.slots, hash_pair(uint64(x), uint64(y)))
    while grid.slots[slot] != NULL_TILE:
        tile = grid.tiles[grid.slots[slot]]
        if tile.x == x and tile.y == y:
            break
        slot = get_next_slot(grid.slots, slot)
    return slot


@inline
def find_tile(grid: TileGrid, x: Word, y: Word) -> Word:
    """Return the index of tile (`x`, `y`), or NULL_TILE if it does not exist."""
    return int64(grid.slots[_find_slot(grid, x, y)])


@inline
def _link_tile(grid: TileGrid, index: Word) -> None:
    """Insert tile `index` in the hash table, compute its extents and link it to its neighbours."""
    tile = grid.tiles[index]
    x_axis = grid.x_axis
    y_axis = grid.y_axis
    tile.first_column, tile.last_column = _compute_extent(x_axis, tile.x)
    tile.first_row, tile.last_row = _compute_extent(y_axis, tile.y)
    tile.west_column = _compute_extent(x_axis, _get_adjacent_position(x_axis, tile.x, -1))[1]
    tile.east_column = _compute_extent(x_axis, _get_adjacent_position(x_axis, tile.x, 1))[0]
    tile.north_row = _compute_extent(y_axis, _get_adjacent_position(y_axis, tile.y, -1))[1]
    tile.south_row = _compute_extent(y_axis, _get_adjacent_position(y_axis, tile.y, 1))[0]
    start_offsets = tile.first_column | tile.first_row | tile.east_column
    tile.is_interior = (
        not start_offsets and tile.last_column & tile.last_row & tile.west_column == LAST_CELL_INDEX
    )

    grid.slots[_find_slot(grid, tile.x, tile.y)] = index
    for link in range(9):
        x, y = (
            _get_adjacent_position(x_axis, tile.x, link % 3 - 1),
            _get_adjacent_position(y_axis, tile.y, link // 3 - 1),
        )
        neighbour = tile.links[link] = grid.slots[_find_slot(grid, x, y)]
        if neighbour != NULL_TILE:
            grid.tiles[neighbour].links[SE - link] = index
            grid.tiles[neighbour].missing_links &= ~(1 << SE - link)
        elif x != OFF_BOARD and y != OFF_BOARD:
            tile.missing_links |= 1 << link


@inline
def compute_affected_links(tile: Any, changed_columns: Word, top: Word, bottom: Word) -> Word:
    """Return a mask of the links of `tile` that border a changed cell.

    The arguments are masks of changed columns: `changed_columns` for all rows, `top` for the first
    row and `bottom` for the last.
    """
    links = 0
    for row, columns in enumerate((top, changed_columns, bottom)):
        west, east = columns >> uint64(tile.first_column), columns >> uint64(tile.last_column)
        links |= (int64(west) & 1 | (columns != 0) << 1 | (int64(east) & 1) << 2) << 3 * row
    return links


@inline
def get_edge_column_mask(tile: Any) -> Word:
    return uint64(1) << uint64(tile.first_column) | uint64(1) << uint64(tile.last_column)


@inline
def _get_changed_rows(grid: TileGrid, tile: Any, link: int) -> Word:
    """Return a mask of the rows that changed in the tile at `link`, or beside it.

    Only the edge columns of its west and east neighbours count.
    """
    changes = grid.changes
    links = tile.links
    buffer = uint64(grid.status[0].buffer)
    west, east = changes[uint64(links[link - 1]), buffer], changes[uint64(links[link + 1]), buffer]
    return west.edge_rows | changes[uint64(links[link]), buffer].rows | east.edge_rows


@inline
def compute_active_rows(grid: TileGrid, tile: Any) -> Word:
    """Return a mask of the rows of `tile` that are at or next to a change, and so need a step."""
    one = uint64(1)
    changed_rows = _get_changed_rows(grid, tile, SELF_LINK)
    north_change = _get_changed_rows(grid, tile, NORTH) >> uint64(tile.north_row) & one
    south_change = _get_changed_rows(grid, tile, SOUTH) >> uint64(tile.south_row) & one
    edges = north_change << uint64(tile.first_row) | south_change << uint64(tile.last_row)
    return changed_rows | changed_rows << one | changed_rows >> one | edges


@inline
def _mark_tile_active(grid: TileGrid, worker: Word, index: Word, is_active: Word) -> None:
    word = uint64(index) // uint64(TILES_PER_WORD)
    bit = uint64(index) % uint64(TILES_PER_WORD)
    grid.activation_masks[uint64(worker), word] |= uint64(is_active) << bit


@inline
def activate_neighbours(grid: TileGrid, worker: Word, index: Word, links: Word) -> None:
    """Activate, for the next generation, each neighbour of tile `index` in the mask `links`."""
    tile = grid.tiles[index]
    for link in range(9):
        _mark_tile_active(grid, worker, tile.links[link], links >> link & 1)
    if links & tile.missing_links:
        tile.pending_links = links
        grid.incomplete_indices[worker, grid.reports[worker].incomplete_count] = index
        grid.reports[worker].incomplete_count += 1


@inline
def activate_tile(grid: TileGrid, reference_tile: Any, x: Word, y: Word) -> bool:
    """Activate tile (`x`, `y`) between generations. Return False if `grid` is too full to add it.

    A new tile's random stream position is derived from that of `reference_tile`, an existing tile.
    """
    index = find_tile(grid, x, y)
    status = grid.status[0]
    if index == NULL_TILE:
        if status.tile_count == len(grid.tiles):
            return False
        index = status.tile_count
        new_tile = grid.tiles[status.tile_count]
        new_tile.x, new_tile.y = x, y
        new_tile.stream_x = (reference_tile.stream_x + x - reference_tile.x) % STREAM_MODULUS
        new_tile.stream_y = (reference_tile.stream_y + y - reference_tile.y) % STREAM_MODULUS
        _link_tile(grid, index)
        status.tile_count += 1
    _mark_tile_active(grid, LEADER_INDEX, index, 1)
    return True


@inline
def _create_neighbours(grid: TileGrid, index: Word) -> bool:
    tile = grid.tiles[index]
    missing_links = grid.tiles[index].missing_links
    for link in range(9):
        if (tile.pending_links & missing_links) >> link & 1:
            x = _get_adjacent_position(grid.x_axis, tile.x, link % 3 - 1)
            y = _get_adjacent_position(grid.y_axis, tile.y, link // 3 - 1)
            if not activate_tile(grid, tile, x, y):
                return False
        elif tile.pending_links >> link & 1:
            _mark_tile_active(grid, LEADER_INDEX, tile.links[link], 1)
    return True


@dispatch_by_type
def activate_distant_tiles(rule: Any, grid: TileGrid) -> bool:
    """Activate affected tiles other than linked neighbours. Return False if `grid` is full."""
    return True


@inline
def list_active_tiles(grid: TileGrid, worker_count: Word) -> bool:
    """Create the pending tiles and fill `grid.active_indices`. Return False if `grid` is full."""
    for worker in range(worker_count):
        for position in range(grid.reports[worker].incomplete_count):
            if not _create_neighbours(grid, int64(grid.incomplete_indices[worker, position])):
                return False
        grid.reports[worker].incomplete_count = 0
    status = grid.status[0]
    active_count = 0
    for word in range(uint64((status.tile_count + TILES_PER_WORD - 1) // TILES_PER_WORD)):
        active_mask = uint64(0)
        for worker in range(uint64(worker_count)):
            if grid.activation_masks[worker, word]:
                active_mask |= grid.activation_masks[worker, word]
                grid.activation_masks[worker, word] = 0
        active_mask &= ~uint64(word == NULL_TILE)
        while active_mask:
            grid.active_indices[uint64(active_count)] = int64(
                word
            ) * TILES_PER_WORD + count_trailing_zeros(active_mask)
            active_mask &= active_mask - uint64(1)
            active_count += 1
    status.active_count = active_count
    return True


@kernel
def initialise_grid(rule: Any, grid: TileGrid) -> bool:
    """Link and activate all tiles, with live cells as changes. Return False if `grid` is full."""
    status = grid.status[0]
    for index in range(NULL_TILE + 1, status.tile_count):
        _link_tile(grid, index)
    for index in range(NULL_TILE + 1, status.tile_count):
        tile = grid.tiles[index]
        changes = grid.changes[index, 0]
        top = bottom = uint64(0)
        for plane in range(index, len(grid.cells), len(grid.tiles)):
            for row in range(TILE_SIDE):
                cells = grid.cells[plane, 0, row]
                changes.columns |= cells
                changes.rows |= uint64(cells != 0) << uint64(row)
                changes.edge_rows |= uint64(cells & get_edge_column_mask(tile) != 0) << uint64(row)
            top |= grid.cells[plane, 0, tile.first_row]
            bottom |= grid.cells[plane, 0, tile.last_row]
        activate_neighbours(
            grid,
            LEADER_INDEX,
            index,
            compute_affected_links(tile, changes.columns, top, bottom) | 1 << SELF_LINK,
        )
        grid.active_indices[status.active_count] = index
        status.active_count += 1
    return activate_distant_tiles(rule, grid) and list_active_tiles(grid, 1)
