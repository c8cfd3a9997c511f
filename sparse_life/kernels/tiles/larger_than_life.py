"""Larger than Life on tiles, with neighbour counts from a summed-area table.

Each tile gathers the live cells within the rule's radius, and computes their prefix sums from the
top left corner. The count for a rectangle is then a weighted sum of four table entries, or *taps*.
Other neighbourhoods need one tap wherever the 2-D finite difference of their weights is non-zero.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint64

from ...compiler.jit import inline, register_overload
from ...runtime.arrays import Array
from ..hashing import Word
from ..intrinsics import (
    add_ints,
    call_with_array,
    count_leading_zeros,
    count_set_bits,
    count_trailing_zeros,
    match_ints_in_range,
)
from ..stencil import CENTRE_PLANE, NEXT_LIVE_PLANE, TILE_LEVEL, TILE_SIDE
from .grid import (
    LAST_CELL_INDEX,
    NULL_TILE,
    OFF_BOARD,
    Axis,
    TileGrid,
    activate_distant_tiles,
    activate_tile,
    find_tile,
)
from .multistate_step import (
    ALL_ROWS_MASK,
    PlaneLayout,
    compute_target_states,
    get_generation_parity,
    read_planes,
    step_multistate_tile,
)
from .noise import CompiledProbability
from .tile_step import SliceJob, step_tile

# [byte, i] is the number of set bits of the byte at positions 0 to i.
_BIT_PREFIX_SUMS = (
    np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little")
    .reshape(-1, 8)
    .cumsum(1, np.int32)
)


class RangeRule(NamedTuple):
    layout: PlaneLayout
    radius: int
    taps: Array  # int64 [n, 3]. A tap is (table column, table row, factor).
    # int64 [n, 3], for even and odd generations. A row is (is_survival, min count, max count).
    intervals: tuple[Array, Array]
    ageing_circuit: Array  # The address of the circuit that computes the next states.
    # The remaining arrays have one row per thread. `side` is TILE_SIDE + 2 * radius.
    cells: Array  # uint64 [workers, side, words]. The live cells within the radius.
    # int32 [workers, (side + 1) * stride]. A table's first row and column are 0.
    summed_area_tables: Array
    # int64 [workers, side + 1]. Each row's offset in the table. An empty row reuses the one above.
    row_offsets: Array
    neighbour_counts: Array  # int32 [workers, 64]


@inline
def _locate_span(axis: Axis, position: Word, length: Word) -> tuple[Word, Word, Word]:
    """Return (tile position or OFF_BOARD, offset, length) of a span's part in its first tile."""
    if position < axis.first_cell and not axis.is_wrapping:
        return OFF_BOARD, 0, min(length, axis.first_cell - position)
    if position > axis.last_cell and not axis.is_wrapping:
        return OFF_BOARD, 0, length
    side = axis.last_cell - axis.first_cell + 1
    if not axis.first_cell <= position <= axis.last_cell:
        position = (position - axis.first_cell) % side + axis.first_cell
    offset = position & LAST_CELL_INDEX
    return (
        position >> TILE_LEVEL,
        offset,
        min(length, TILE_SIDE - offset, axis.last_cell - position + 1),
    )


@inline
def _gather_cells(rule: RangeRule, grid: TileGrid, left: Word, top: Word, cells: Array) -> None:
    """Copy the state-1 cells of the square at (`left`, `top`) into `cells`."""
    buffer = grid.status[0].buffer
    side = len(cells)
    row = 0
    for row_index in range(uint64(side)):
        for word_index in range(uint64(cells.shape[1])):
            cells[row_index, word_index] = 0
    while row < side:
        y, first_row, row_count = _locate_span(grid.y_axis, top + row, side - row)
        column = 0
        while column < side and y != OFF_BOARD:
            x, first_column, column_count = _locate_span(grid.x_axis, left + column, side - column)
            source_tile = NULL_TILE if x == OFF_BOARD else find_tile(grid, x, y)
            mask = ~uint64(0) >> uint64(TILE_SIDE - column_count)
            word = uint64(column >> TILE_LEVEL)
            shift = uint64(column & LAST_CELL_INDEX)
            for row_index in range(uint64(0 if source_tile == NULL_TILE else row_count)):
                live_cells = grid.cells[
                    uint64(source_tile), uint64(buffer), uint64(first_row) + row_index
                ]
                for plane in range(1, rule.layout.plane_count):
                    live_cells &= ~grid.cells[
                        uint64(source_tile + plane * len(grid.tiles)),
                        uint64(buffer),
                        uint64(first_row) + row_index,
                    ]
                live_cells = live_cells >> uint64(first_column) & mask
                cells[uint64(row) + row_index, word] |= live_cells << shift
                cells[uint64(row) + row_index, word + uint64(1)] |= (
                    live_cells >> uint64(1) >> uint64(LAST_CELL_INDEX) - shift
                )
            column += column_count
        row += row_count


@inline
def _build_summed_area_table(cells: Array, sums: Array, row_starts: Array) -> None:
    stride = len(sums) // len(row_starts)
    start = 0
    for row in range(uint64(len(cells))):
        row_union = uint64(0)
        for word in range(uint64(cells.shape[1])):
            row_union |= cells[row, word]
        if row_union:
            previous_start = start
            start = start + stride
            prefix_count = 0
            for column in range(0, len(cells), 8):
                row_word = cells[row, uint64(column >> TILE_LEVEL)]
                byte = row_word >> uint64(column & LAST_CELL_INDEX) & uint64(0xFF)
                column_offset = 1 + column
                byte_offset = 8 * int64(byte)
                add_ints(
                    8,
                    sums,
                    start + column_offset,
                    sums,
                    previous_start + column_offset,
                    _BIT_PREFIX_SUMS,
                    byte_offset,
                    1,
                    prefix_count,
                )
                prefix_count += count_set_bits(byte)
        row_starts[row + uint64(1)] = start


@register_overload(compute_target_states, RangeRule)
def _compute_target_states(
    rule: RangeRule,
    grid: TileGrid,
    probability: CompiledProbability,
    job: SliceJob,
    planes: Array,
    worker: Word,
    index: Word,
) -> bool:
    tile = grid.tiles[index]
    radius = rule.radius
    sums = rule.summed_area_tables[worker]
    row_starts = rule.row_offsets[worker]
    counts = rule.neighbour_counts[worker]
    left, top = (tile.x << TILE_LEVEL) - radius, (tile.y << TILE_LEVEL) - radius
    _gather_cells(rule, grid, left, top, rule.cells[worker])
    _build_summed_area_table(rule.cells[worker], sums, row_starts)
    read_planes(rule.layout, grid, tile, planes)
    intervals = rule.intervals[get_generation_parity(grid, job)]
    for row in range(TILE_SIDE):
        birth_mask = survival_mask = uint64(0)
        # The two offsets are equal if no live cell is within the radius.
        if row_starts[uint64(row)] != row_starts[uint64(row + 2 * radius + 1)]:
            # Clear `counts` by copying the table's first row, which is zero.
            add_ints(TILE_SIDE, counts, 0, sums, 0, sums, 0, 0, 0)
            for tap in range(uint64(len(rule.taps))):
                start = row_starts[uint64(row + rule.taps[tap, 1])] + rule.taps[tap, 0]
                add_ints(TILE_SIDE, counts, 0, counts, 0, sums, start, rule.taps[tap, 2], 0)
            for interval in range(uint64(len(intervals))):
                in_range_mask = match_ints_in_range(
                    counts, 0, intervals[interval, 1], intervals[interval, 2]
                )
                if intervals[interval, 0]:
                    survival_mask |= in_range_mask
                else:
                    birth_mask |= in_range_mask
        live_cells = planes[uint64(CENTRE_PLANE + row)]
        planes[uint64(NEXT_LIVE_PLANE + row)] = (
            live_cells & survival_mask | ~live_cells & birth_mask
        )
    call_with_array(rule.ageing_circuit[0], planes, ALL_ROWS_MASK)
    return False


@register_overload(activate_distant_tiles, RangeRule)
def _activate_tiles_in_range(rule: RangeRule, grid: TileGrid) -> bool:
    for position in range(grid.status[0].active_count):
        tile = grid.tiles[grid.active_indices[position]]
        changes = grid.changes[grid.active_indices[position], 0]
        if not changes.rows:
            continue
        left, top = (tile.x << TILE_LEVEL) - rule.radius, (tile.y << TILE_LEVEL) - rule.radius
        right = left + 2 * rule.radius + TILE_SIDE - count_leading_zeros(changes.columns)
        bottom = top + 2 * rule.radius + TILE_SIDE - count_leading_zeros(changes.rows)
        row = top + count_trailing_zeros(changes.rows)
        while row < bottom:
            y, _, row_count = _locate_span(grid.y_axis, row, bottom - row)
            column = left + count_trailing_zeros(changes.columns)
            while column < right and y != OFF_BOARD:
                x, _, column_count = _locate_span(grid.x_axis, column, right - column)
                if x != OFF_BOARD and not activate_tile(grid, tile, x, y):
                    return False
                column += column_count
            row += row_count
    return True


register_overload(step_tile, RangeRule)(step_multistate_tile)
