"""The arena's patches, and the step of a batch of them.

A *patch* is 48x48 cells. With an 8-cell margin from its neighbours it forms a 64x64 square, which
determines the patch for 8 generations: one *stride*.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint64

from ...compiler.jit import inline
from ...runtime.arrays import Array
from ..block_step import (
    EVEN_BUFFER,
    MAX_SQUARES,
    NO_BUFFER,
    SPARE_BUFFERS,
    set_active_groups,
    step_squares,
    store_group,
)
from ..hashing import RecordArray, Word
from ..hashlife.base_case_two_state import step_square
from ..intrinsics import (
    GROUP_SIZE,
    LANE_COUNT,
    Vector,
    broadcast_word,
    load_group,
    load_vector,
    reduce_lanes_or,
    store_vector,
)
from ..stencil import RESULT_PLANE, TILE_SIDE, CompiledRule

STRIDE = LANE_COUNT
PATCH_SIDE = TILE_SIDE - 2 * STRIDE
NULL_PATCH = 0  # An always-empty patch, which is the target of every missing link.
SELF_LINK = 4  # A patch's nine links are in row-major order.
# The layers of a patch. While a run is *recorded*, the last three hold the cells that were alive at
# its start, in any of its generations, and in all of them.
CURRENT_LAYER, NEXT_LAYER, START_LAYER, ENVELOPE_LAYER, STATOR_LAYER = range(5)
LAYER_COUNT = 5

PATCH_RECORD = np.dtype(
    [
        ("x", np.int64),  # in patches
        ("y", np.int64),
        ("links", np.int32, 9),
        ("slot", np.int32),
        ("population", np.int32),
        ("is_active", np.int16),
        # Masks with a bit per link, set if cells near that neighbour changed: before the step's
        # final comparison, and in it.
        ("early_change_links", np.int16),
        ("final_change_links", np.int32),
    ]
)
STATUS_RECORD = np.dtype(
    [
        ("patch_count", np.int64),
        ("active_count", np.int64),
        ("generation", np.int64),
        ("population", np.int64),
        # Generations between change tests: 2, or 1 for an odd step. 0 reactivates all patches.
        ("comparison_period", np.int64),
        ("is_full", np.int64),  # A patch could not be allocated, so the cells are invalid.
        ("is_recording", np.int64),
        ("changes", np.int64),  # Births plus deaths between the ends of recorded steps.
        ("patch_steps", np.int64),  # The total so far, as a measure of cost.
    ]
)

_ROW_MASK = uint64((1 << PATCH_SIDE) - 1)
_MARGIN_WIDTH = 2
_WEST_MARGIN_MASK, _EAST_MARGIN_MASK = uint64(0b11), uint64(0b11 << PATCH_SIDE - _MARGIN_WIDTH)
# These buffers accumulate each square's changes: before the step's final comparison, in that
# comparison, and in the odd generations between comparisons.
_EARLIER_CHANGES_BUFFER, _LATEST_CHANGES_BUFFER, _ODD_CHANGES_BUFFER = SPARE_BUFFERS
_STAGING_SQUARE = MAX_SQUARES - 1  # It does not overlap the planes that `step_square` uses.


class Arena(NamedTuple):
    patches: RecordArray  # PATCH_RECORD [capacity]
    rows: Array  # uint64 [capacity, LAYER_COUNT, PATCH_SIDE]
    slots: Array  # int32 [2 * capacity]. A hash table of patch indices, keyed by position.
    active_indices: Array  # int32 [capacity]
    stepped_indices: Array  # int32 [capacity]
    status: RecordArray  # STATUS_RECORD [1]
    planes: Array  # uint64 [block_step.SQUARE_BUFFERS_SIZE]


@inline
def get_layer_offset(index: Word, layer: Word) -> Word:
    """Return the flat offset in `arena.rows` of layer `layer` of patch `index`."""
    return (int64(index) * LAYER_COUNT + layer) * PATCH_SIDE


@inline
def _compute_link_mask(rows: Array, start: Word, shift: int) -> Word:
    """Return a mask with a bit for each link whose patch is within _MARGIN_WIDTH of a set bit.

    The patch starts at the flat offset `start` in `rows`, and its columns start at bit `shift`.
    """
    union = broadcast_word(0)
    links = 0
    last_row = start + PATCH_SIDE - 1
    for top in range(0, PATCH_SIDE, LANE_COUNT):
        union |= load_vector(rows, start + top)
    north = rows.flat[uint64(start)] | rows.flat[uint64(start + 1)]
    south = rows.flat[uint64(last_row)] | rows.flat[uint64(last_row - 1)]
    for row, bits in enumerate((north, reduce_lanes_or(union), south)):
        cells = bits >> uint64(shift) & _ROW_MASK
        row_links = (
            (cells & _WEST_MARGIN_MASK != 0)
            | (cells != 0) << 1
            | (cells & _EAST_MARGIN_MASK != 0) << 2
        )
        links |= row_links << 3 * row
    return links


@inline
def compute_live_link_mask(arena: Arena, index: Word) -> Word:
    return _compute_link_mask(arena.rows, get_layer_offset(index, CURRENT_LAYER), 0)


@inline
def _get_patch_row_offsets(patch: Any, link: Word) -> tuple[Word, Word, Word]:
    """Return the cell offsets of the patch at `link` as (west neighbour, patch, east neighbour)."""
    west = patch.links[link - 1]
    centre = patch.links[link]
    east = patch.links[link + 1]
    return (
        get_layer_offset(west, CURRENT_LAYER),
        get_layer_offset(centre, CURRENT_LAYER),
        get_layer_offset(east, CURRENT_LAYER),
    )


@inline
def _load_rows_with_margins(rows: Array, offsets: tuple[Word, Word, Word], top: Word) -> Vector:
    """Load a row group of the patch at `offsets[1]`, with margins from the other two patches."""
    west = load_group(rows, offsets[0] + top)
    centre = load_group(rows, offsets[1] + top)
    east = load_group(rows, offsets[2] + top)
    return west >> PATCH_SIDE - STRIDE | centre << STRIDE | east << PATCH_SIDE + STRIDE


@inline
def _stage_patch(arena: Arena, index: Word, square: Word) -> None:
    """Copy patch `index` and its margins into square number `square` of `arena.planes`."""
    rows = arena.rows
    planes = arena.planes
    patch = arena.patches[index]
    active_groups = uint64(0)
    north, south = (
        _get_patch_row_offsets(patch, SELF_LINK - 3),
        _get_patch_row_offsets(patch, SELF_LINK + 3),
    )
    for top in range(0, STRIDE, GROUP_SIZE):
        rows_above = _load_rows_with_margins(rows, north, PATCH_SIDE - STRIDE + top)
        active_groups |= store_group(planes, square, top, rows_above)
        rows_below = _load_rows_with_margins(rows, south, top)
        active_groups |= store_group(planes, square, STRIDE + PATCH_SIDE + top, rows_below)
    centre = _get_patch_row_offsets(patch, SELF_LINK)
    for top in range(0, PATCH_SIDE, GROUP_SIZE):
        active_groups |= store_group(
            planes, square, STRIDE + top, _load_rows_with_margins(rows, centre, top)
        )
    set_active_groups(planes, square, active_groups)


@inline
def _clear_changes(planes: Array, buffer: Word, square: Word) -> None:
    for top in range(STRIDE, STRIDE + PATCH_SIDE, LANE_COUNT):
        store_vector(planes, buffer + square * TILE_SIDE + top, broadcast_word(0))


@inline
def _step_patch_generic(
    arena: Arena, rule: CompiledRule, index: Word, square: Word, generations: Word
) -> None:
    rows = arena.rows
    planes = arena.planes
    status = arena.status[0]
    start = RESULT_PLANE + generations - STRIDE  # Each generation shifts the square up one row.
    _stage_patch(arena, index, _STAGING_SQUARE)
    for row in range(0, TILE_SIDE, LANE_COUNT):
        store_vector(
            planes,
            start + row,
            load_vector(planes, EVEN_BUFFER + _STAGING_SQUARE * TILE_SIDE + row),
        )
    previous_offset = get_layer_offset(index, CURRENT_LAYER)
    next_offset = get_layer_offset(index, NEXT_LAYER)
    envelope_offset = get_layer_offset(index, ENVELOPE_LAYER)
    for remaining_generations in range(generations - 1, -1, -1):
        step_square(rule, planes, PATCH_SIDE + 2 * remaining_generations)
        for top in range(0, PATCH_SIDE if status.is_recording else 0, LANE_COUNT):
            cells = (
                load_vector(planes, RESULT_PLANE + remaining_generations + top) >> STRIDE
                & _ROW_MASK
            )
            store_vector(
                rows, envelope_offset + top, load_vector(rows, envelope_offset + top) | cells
            )
        if not remaining_generations & status.comparison_period - 1:
            changes_offset = (
                (_EARLIER_CHANGES_BUFFER if remaining_generations else _LATEST_CHANGES_BUFFER)
                + square * TILE_SIDE
                + STRIDE
            )
            for top in range(0, PATCH_SIDE, LANE_COUNT):
                cells = (
                    load_vector(planes, RESULT_PLANE + remaining_generations + top) >> STRIDE
                    & _ROW_MASK
                )
                changes = (cells ^ load_vector(rows, previous_offset + top)) << STRIDE
                store_vector(
                    planes,
                    changes_offset + top,
                    load_vector(planes, changes_offset + top) | changes,
                )
                store_vector(rows, next_offset + top, cells)
            previous_offset = next_offset


@inline
def _step_life_like_patches(arena: Arena, rule: CompiledRule, indices: Array) -> None:
    """Advance the patches `indices` by STRIDE under a Life-like rule: a search's hot loop."""
    rows = arena.rows
    planes = arena.planes
    is_recording = arena.status[0].is_recording
    for square in range(len(indices)):
        _stage_patch(arena, uint64(indices[square]), square)
        if is_recording:
            _clear_changes(planes, _ODD_CHANGES_BUFFER, square)
    for generation in range(0, STRIDE, 2):
        if is_recording:
            step_squares(
                rule, planes, len(indices), generation, generation + 1, _ODD_CHANGES_BUFFER
            )
        else:
            step_squares(rule, planes, len(indices), generation, generation + 1, NO_BUFFER)
        changes_offset = (
            _EARLIER_CHANGES_BUFFER if generation + 2 < STRIDE else _LATEST_CHANGES_BUFFER
        )
        step_squares(rule, planes, len(indices), generation + 1, generation + 2, changes_offset)
    for square in range(len(indices)):
        start = square * TILE_SIDE + STRIDE
        next_offset = get_layer_offset(indices[square], NEXT_LAYER)
        for top in range(0, PATCH_SIDE, LANE_COUNT):
            store_vector(
                rows,
                next_offset + top,
                load_vector(planes, EVEN_BUFFER + start + top) >> STRIDE & _ROW_MASK,
            )
        envelope_offset = get_layer_offset(indices[square], ENVELOPE_LAYER)
        for top in range(0, PATCH_SIDE if is_recording else 0, LANE_COUNT):
            changes = load_vector(planes, _EARLIER_CHANGES_BUFFER + start + top) | load_vector(
                planes, _LATEST_CHANGES_BUFFER + start + top
            )
            changes |= load_vector(planes, _ODD_CHANGES_BUFFER + start + top)
            store_vector(
                rows,
                envelope_offset + top,
                load_vector(rows, envelope_offset + top) | changes >> STRIDE & _ROW_MASK,
            )


@inline
def step_patches(arena: Arena, rule: CompiledRule, indices: Array, generations: Word) -> None:
    """Fill NEXT_LAYER of up to MAX_SQUARES patches, and record their change link masks."""
    for square in range(len(indices)):
        _clear_changes(arena.planes, _EARLIER_CHANGES_BUFFER, square)
        _clear_changes(arena.planes, _LATEST_CHANGES_BUFFER, square)
    if rule.is_life_like and generations == STRIDE:
        _step_life_like_patches(arena, rule, indices)
    else:
        for square in range(len(indices)):
            _step_patch_generic(arena, rule, uint64(indices[square]), square, generations)
    for square in range(len(indices)):
        patch = arena.patches[uint64(indices[square])]
        start = square * TILE_SIDE + STRIDE
        patch.early_change_links = _compute_link_mask(
            arena.planes, _EARLIER_CHANGES_BUFFER + start, STRIDE
        )
        patch.final_change_links = _compute_link_mask(
            arena.planes, _LATEST_CHANGES_BUFFER + start, STRIDE
        )
