"""Stepping of several 64x64 squares under a Life-like rule, skipping rows that do not change.

The squares are stacked vertically in two buffers, for the even and the odd generations. A *group*
is the rows of one vector. It is *active* if a row in or adjacent to it differs from its value two
generations earlier. For any other group the target buffer already holds the result, so empty rows,
still lifes and period-2 oscillators cost nothing.

Each generation is computed for all squares before the next, which avoids data dependency stalls.
"""

import numpy as np
from numpy import uint64

from ..compiler.jit import inline
from ..runtime.arrays import Array
from .hashing import Word
from .intrinsics import (
    GROUP_SIZE,
    LANE_COUNT,
    Vector,
    count_trailing_zeros,
    find_nonzero_lanes,
    load_group,
    store_vector,
)
from .stencil import TILE_SIDE, CompiledRule, apply_life_like_rule

MAX_SQUARES = 16
_BUFFER_SIZE = MAX_SQUARES * TILE_SIDE + 9 * LANE_COUNT
# Offsets in a thread's `planes` array. The first region has a bit per group, set if it is active.
_ACTIVE_MASK_OFFSET = 0
EVEN_BUFFER, ODD_BUFFER, *SPARE_BUFFERS = range(LANE_COUNT, 5 * _BUFFER_SIZE, _BUFFER_SIZE)
# `stencil.SCRATCH_SIZE` is sufficient if SPARE_BUFFERS are not used.
SQUARE_BUFFERS_SIZE = LANE_COUNT + 5 * _BUFFER_SIZE
NO_BUFFER = 0  # The `changes_buffer` value that disables recording of changes.

_GROUPS_PER_SQUARE = TILE_SIDE // GROUP_SIZE
_SQUARES_PER_WORD = 64 // _GROUPS_PER_SQUARE
_SQUARE_REPEAT_MASK = uint64((2**64 - 1) // (2**_GROUPS_PER_SQUARE - 1))
# Maps the mask of a group's changed rows to the groups to activate: bit 0 for the group itself, bit
# 1 for the next, and bit 63 for the previous one.
_ACTIVATION_MASKS = np.array(
    [
        (rows & 1) << 63 | (rows > 0) | (rows >> GROUP_SIZE - 1) << 1
        for rows in range(1 << GROUP_SIZE)
    ],
    np.uint64,
)


@inline
def _compute_activation_mask(changes: Vector, group: Word) -> Word:
    mask = _ACTIVATION_MASKS[find_nonzero_lanes(changes)]
    rotation = uint64(group)
    return mask << rotation | mask >> (-rotation & uint64(63))


@inline
def store_group(planes: Array, square: Word, row: Word, cells: Vector) -> Word:
    """Store `cells`, the initial group at `row` of square number `square`, in both buffers.

    Return the mask of groups to activate: this one if it has live cells, and each neighbour that
    they border. The caller ORs a square's masks together and passes the result to
    `set_active_groups`.
    """
    store_vector(planes, EVEN_BUFFER + square * TILE_SIDE + row, cells)
    store_vector(planes, ODD_BUFFER + square * TILE_SIDE + row, cells)
    return _compute_activation_mask(cells, row // GROUP_SIZE)


@inline
def set_active_groups(planes: Array, square: Word, groups: Word) -> None:
    """Set the active mask of `square` to `groups`, the OR of its masks from `store_group`.

    Call this in ascending order of `square`, from 0. Several squares share one mask word, and the
    first of them clears it.
    """
    word, square_in_word = divmod(uint64(square), uint64(_SQUARES_PER_WORD))
    square_mask = (groups & uint64((1 << _GROUPS_PER_SQUARE) - 1)) << square_in_word * uint64(
        _GROUPS_PER_SQUARE
    )
    planes[uint64(_ACTIVE_MASK_OFFSET) + word] = square_mask | (
        planes[uint64(_ACTIVE_MASK_OFFSET) + word] if square_in_word else uint64(0)
    )


@inline
def _step_groups(
    rule: CompiledRule,
    is_life: bool,
    planes: Array,
    offsets: tuple[Word, Word, Word],
    active_groups: Word,
    column_mask: Word,
) -> Word:
    """Step each group in the mask `active_groups` by one generation. Return the next such mask.

    Only changes within `column_mask` count. `offsets` holds the source and target offsets in
    `planes`, and then `changes_offset`, which is relative to the target. The changes are ORed into
    the rows at `changes_offset`, unless it is NO_BUFFER.
    """
    source, target, changes_offset = offsets
    next_active_groups = uint64(0)
    while active_groups:
        group = count_trailing_zeros(active_groups)
        active_groups = active_groups & active_groups - uint64(1)
        row = group * GROUP_SIZE
        rows_above = load_group(planes, source + row - 1)
        rows_below = load_group(planes, source + row + 1)
        cells = apply_life_like_rule(
            rule, is_life, rows_above, load_group(planes, source + row), rows_below
        )
        changes = (cells ^ load_group(planes, target + row)) & column_mask
        store_vector(planes, target + row, cells)
        if changes_offset != NO_BUFFER:
            store_vector(
                planes,
                target + row + changes_offset,
                load_group(planes, target + row + changes_offset) | changes,
            )
        next_active_groups |= _compute_activation_mask(changes, group)
    return next_active_groups


@inline
def step_squares(
    rule: CompiledRule,
    planes: Array,
    square_count: Word,
    generation: Word,
    margin: Word,
    changes_buffer: Word,
) -> None:
    """Step `square_count` squares from `generation`, ignoring cells within `margin` of an edge.

    Differences from two generations earlier are ORed into `changes_buffer`, unless it is NO_BUFFER.
    """
    source, target = (ODD_BUFFER, EVEN_BUFFER) if generation & 1 else (EVEN_BUFFER, ODD_BUFFER)
    column_mask = ~uint64(0) >> uint64(2 * margin) << uint64(margin)
    margin_groups = uint64(margin) // uint64(GROUP_SIZE)
    inner_mask = (
        uint64((1 << _GROUPS_PER_SQUARE) - 1) >> margin_groups >> margin_groups << margin_groups
    )
    for word in range((square_count + _SQUARES_PER_WORD - 1) // _SQUARES_PER_WORD):
        first_row = word * 64 * GROUP_SIZE
        mask_index = uint64(_ACTIVE_MASK_OFFSET + word)
        offsets = (
            source + first_row,
            target + first_row,
            NO_BUFFER if changes_buffer == NO_BUFFER else changes_buffer - target,
        )
        active_groups = planes[mask_index] & inner_mask * _SQUARE_REPEAT_MASK
        if rule.is_life:
            planes[mask_index] = _step_groups(
                rule, True, planes, offsets, active_groups, column_mask
            )
        else:
            planes[mask_index] = _step_groups(
                rule, False, planes, offsets, active_groups, column_mask
            )
