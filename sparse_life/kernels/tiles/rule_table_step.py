"""Per-cell rules, such as rule files: the next state of one cell, and the step of a tile.

A neighbourhood is three *rows* of three bytes, with the west cell in the lowest byte. Searching a
table or traversing a tree is slow, but a pattern has few distinct neighbourhoods, so each thread
caches the results.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import uint64

from ...compiler.jit import inline, register_overload
from ...runtime.arrays import Array
from ..hashing import HASH_MULTIPLIER_1, HASH_MULTIPLIER_2, Word
from ..intrinsics import (
    LANE_COUNT,
    call_with_array,
    count_trailing_zeros,
    extract_bit_plane,
    load_vector,
    store_vector,
)
from ..stencil import CENTRE_PLANE, EAST_PLANE, PLANES_SIZE, RESULT_PLANE, TILE_SIDE, WEST_PLANE
from .grid import TileGrid, activate_distant_tiles
from .multistate_step import (
    PlaneLayout,
    activate_boundary_tiles,
    compute_target_states,
    get_plane_offset,
    read_planes,
    step_multistate_tile,
)
from .noise import CompiledProbability
from .tile_step import SliceJob, compute_board_mask, step_tile

CACHE_BITS = 15
# The byte scratch buffer holds a tile, with a margin of one row above and below, and one word on
# each side.
ROW_BYTES = TILE_SIDE + 16
SCRATCH_BYTES = (TILE_SIDE + 2) * ROW_BYTES

_BYTE_BITS = uint64(8)
_ROW_BITS = uint64(24)
_LOW_BYTE_MASK = uint64(0xFF)
_RESULT_SHIFT = uint64(32)
# Maps each byte to the word that has one byte per bit.
_BIT_EXPANSION_TABLE = np.unpackbits(np.arange(256, dtype=np.uint8), bitorder="little").view(
    np.uint64
)


class CellRule(NamedTuple):
    layout: PlaneLayout
    neighbour_positions: Array  # int64 [cells, 2]. The (row, column) of each input cell.
    outer_mask: Word  # Selects the input cells in the top and bottom rows.
    match_masks: Array  # This and `outputs` come from a `RuleTable`, or else are empty.
    outputs: Array
    nodes: Array  # From a `RuleTree`, or else empty.
    callback_address: Array  # Of code that writes the next state to `cells[0]`, or else empty.
    # The remaining arrays have one row per thread.
    # uint64 [workers, 2^CACHE_BITS, 2]. An entry is the outer rows, then the middle row and result.
    # A zeroed entry is valid, since an all-zero neighbourhood gives state 0.
    caches: Array
    neighbourhoods: Array  # uint8 [workers, 64]. States in the order of `neighbour_positions`.
    row_results: Array  # uint8 [workers, 64]. The next states of one row.
    scratch_bytes: Array  # uint8 [workers, SCRATCH_BYTES]
    scratch_words: Array  # A uint64 view of `scratch_bytes`.


@inline
def _evaluate_rule(rule: CellRule, cells: Array) -> Word:
    cell_count = len(rule.neighbour_positions)
    if len(rule.callback_address):
        call_with_array(rule.callback_address[0], cells, 0)
        return uint64(cells[0])
    if len(rule.nodes):
        node = len(rule.nodes) - 1
        for cell in range(cell_count):
            node = rule.nodes[node, cells[cell]]
        return uint64(node)
    for word in range(rule.match_masks.shape[2]):
        match_mask = rule.match_masks[0, cells[0], word]
        for cell in range(1, cell_count):
            if not match_mask:
                break
            match_mask &= rule.match_masks[cell, cells[cell], word]
        if match_mask:
            return uint64(rule.outputs[word * 64 + count_trailing_zeros(match_mask)])
    return uint64(cells[0])


@inline
def look_up_next_state(rule: CellRule, worker: Word, top: Word, middle: Word, bottom: Word) -> Word:
    outer_rows = (top | bottom << _ROW_BITS) & rule.outer_mask
    entry = rule.caches[
        uint64(worker),
        outer_rows * HASH_MULTIPLIER_1 + middle * HASH_MULTIPLIER_2 >> uint64(64 - CACHE_BITS),
    ]
    if entry[0] != outer_rows or np.uint32(entry[1]) != middle:
        cells = rule.neighbourhoods[worker]
        for cell in range(len(rule.neighbour_positions)):
            row = (top, middle, bottom)[rule.neighbour_positions[cell, 0]]
            cells[cell] = (
                row >> _BYTE_BITS * uint64(rule.neighbour_positions[cell, 1]) & _LOW_BYTE_MASK
            )
        middle_and_result = middle | _evaluate_rule(rule, cells) << _RESULT_SHIFT
        entry[0] = outer_rows
        entry[1] = middle_and_result
    return entry[1] >> _RESULT_SHIFT


@inline
def _read_three_cells(scratch: Array, west_offset: Word) -> Word:
    start = uint64(west_offset)
    row = uint64(scratch[start]) | uint64(scratch[start + uint64(1)]) << _BYTE_BITS
    return row | uint64(scratch[start + uint64(2)]) << _BYTE_BITS + _BYTE_BITS


@inline
def _compute_cell_state(
    rule: CellRule, worker: Word, scratch: Array, north_west_offset: Word
) -> Word:
    top = _read_three_cells(scratch, north_west_offset)
    middle = _read_three_cells(scratch, north_west_offset + ROW_BYTES)
    return look_up_next_state(
        rule, worker, top, middle, _read_three_cells(scratch, north_west_offset + 2 * ROW_BYTES)
    )


@inline
def _unpack_row(rule: CellRule, tile: Any, planes: Array, worker: Word, row: Word) -> None:
    """Unpack `row` of `planes` to `rule.scratch_bytes`, with one extra cell at each end."""
    words = rule.scratch_words[worker]
    start = (row + 1) * ROW_BYTES + 8
    west = east = uint64(0)
    for group in range(8):
        states = uint64(0)
        for plane in range(rule.layout.plane_count):
            bits = planes[uint64(plane * PLANES_SIZE + CENTRE_PLANE + row)] >> _BYTE_BITS * uint64(
                group
            )
            states |= _BIT_EXPANSION_TABLE[bits & _LOW_BYTE_MASK] << uint64(plane)
        words[uint64(start // 8 + group)] = states
    for plane in range(rule.layout.plane_count):
        offset = plane * PLANES_SIZE + row
        one = uint64(1)
        first_column, last_column = uint64(tile.first_column), uint64(tile.last_column)
        west |= (planes[uint64(offset + WEST_PLANE)] >> first_column & one) << uint64(plane)
        east |= (planes[uint64(offset + EAST_PLANE)] >> last_column & one) << uint64(plane)
    rule.scratch_bytes[worker, start + tile.first_column - 1] = west
    rule.scratch_bytes[worker, start + tile.last_column + 1] = east


@register_overload(compute_target_states, CellRule)
def _compute_target_states(
    rule: CellRule,
    grid: TileGrid,
    probability: CompiledProbability,
    job: SliceJob,
    planes: Array,
    worker: Word,
    index: Word,
) -> bool:
    """Write the next states of tile `index` to the result planes.

    Always return False, because this overload draws no random sample.

    Only cells at or next to a change, which an extra plane records, are evaluated. The others copy
    the previous generation. If the run is noisy or its changes are counted, they copy the current
    generation instead.
    """
    tile = grid.tiles[index]
    plane_count = rule.layout.plane_count
    buffer = grid.status[0].buffer
    reference_buffer = (
        1 - buffer if probability.is_deterministic and not job.is_counting_changes else buffer
    )
    read_planes(rule.layout, grid, tile, planes)
    changes_offset = plane_count * PLANES_SIZE
    for top in range(0, TILE_SIDE, LANE_COUNT):
        active_mask = load_vector(planes, changes_offset + CENTRE_PLANE + top)
        for source_plane in WEST_PLANE, CENTRE_PLANE, EAST_PLANE:
            for dy in -1, 0, 1:
                active_mask |= load_vector(planes, changes_offset + source_plane + top + dy)
        store_vector(
            planes, changes_offset + RESULT_PLANE + top, active_mask & compute_board_mask(tile, top)
        )
        for plane in range(plane_count):
            previous_cells = load_vector(
                grid.cells, get_plane_offset(grid, index, plane, reference_buffer) + top
            )
            store_vector(planes, plane * PLANES_SIZE + RESULT_PLANE + top, previous_cells)

    last_unpacked_row = -2
    cells = rule.scratch_bytes[worker]
    for row in range(TILE_SIDE):
        columns = active_cells = planes[uint64(changes_offset + RESULT_PLANE + row)]
        if not columns:
            continue
        for source_row in range(max(last_unpacked_row + 1, row - 1), row + 2):
            _unpack_row(rule, tile, planes, worker, source_row)
        last_unpacked_row = row + 1
        next_states = rule.row_results[worker]
        while columns:
            column = count_trailing_zeros(columns)
            columns &= columns - uint64(1)
            next_states[uint64(column)] = _compute_cell_state(
                rule, worker, cells, row * ROW_BYTES + 7 + column
            )
        for plane in range(plane_count):
            offset = uint64(plane * PLANES_SIZE + RESULT_PLANE + row)
            planes[offset] = (
                planes[offset] & ~active_cells
                | extract_bit_plane(next_states, plane) & active_cells
            )
    return False


register_overload(step_tile, CellRule)(step_multistate_tile)
register_overload(activate_distant_tiles, CellRule)(activate_boundary_tiles)
