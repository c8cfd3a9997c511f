"""The proof that a square holds only spaceships of one velocity, and the lanes that they use.

A *lane* is a line along the spaceships' direction of travel. A square's *lane mask* covers the
lanes that its cells ever occupy or come near. It can be computed if SHIP_PERIOD generations only
translate the cells that the square determines, since every later period then does the same. That is
checked on each 32x32 window at a multiple of 16.

A lane mask has one bit per _LANES_PER_BIT lanes, counted from the square's corner. The bits wrap
around, so distant lanes may share one. That occasionally prevents a valid split of the two flows
(see `streamlife`), but never allows an invalid one.
"""

from typing import NamedTuple

from numpy import int64, uint32, uint64

from ...compiler.jit import inline
from ...runtime.arrays import Array
from ..hashing import Word, pack_pair
from ..intrinsics import (
    LANE_COUNT,
    allocate_stack_words,
    count_trailing_zeros,
    load_vector,
    store_vector,
)
from ..stencil import CENTRE_PLANE, EAST_PLANE, PLANES_SIZE, RESULT_PLANE, CompiledRule
from ..store.memos import LANE_MASK_FLAG, read_memo, write_memo
from ..store.nodes import EMPTY_NODE, LEAF_LEVEL, LEAF_SIDE, NodeArrays, get_children
from .base_case_two_state import step_square

type NodeBlock = tuple[Word, Word, Word, Word]  # 2x2 nodes, which need not have a common parent.

SHIP_PERIOD = 4
MAX_SPLIT_LEVEL = 20  # Larger squares are too rare for splitting to save time.
CELLS_PLANE = RESULT_PLANE  # The plane that `step_square` updates.
INITIAL_PLANE = PLANES_SIZE + CENTRE_PLANE  # The cells at the start of the period.

_ENVELOPE_PLANE = PLANES_SIZE + EAST_PLANE
_WINDOW_LEVEL = LEAF_LEVEL + 1
_WINDOW_SIDE = 1 << _WINDOW_LEVEL
_LANES_PER_BIT = 8
_LANE_MASK_BITS = 47  # A prime, so that regularly spaced lanes do not all share a bit.
_ALL_LANES_MASK = (1 << _LANE_MASK_BITS) - 1  # Also the mask of a square with any other content.
_BITS_IN_TAG = _LANE_MASK_BITS - 32  # The mask bits that do not fit in a memo's value.
_MAX_DISPLACEMENT = 2  # cells per period

# The flags of a block indicate which of the square's centre lines it straddles.
_VERTICAL_BOUNDARY_FLAG = 1
_HORIZONTAL_BOUNDARY_FLAG = 2
_WORDS_PER_BLOCK = 5
_BLOCK_STACK_SIZE = _WORDS_PER_BLOCK * 4 * MAX_SPLIT_LEVEL


class StreamRule(NamedTuple):
    rule: CompiledRule
    # The first flow's displacement per period. The second flow's is the opposite.
    dx: int
    dy: int  # Never negative.


@inline
def _compute_lane(stream_rule: StreamRule, x: Word, y: Word) -> Word:
    return x * (stream_rule.dy > 0) + y * (int64(stream_rule.dx < 0) - int64(stream_rule.dx > 0))


@inline
def _rotate_lane_mask(lane_mask: Word, lane_offset: Word) -> Word:
    rotation = lane_offset // _LANES_PER_BIT % _LANE_MASK_BITS
    return (lane_mask << rotation | lane_mask >> _LANE_MASK_BITS - rotation) & _ALL_LANES_MASK


@inline
def compute_inner_column_mask(side: Word, margin: Word) -> Word:
    return ~uint64(0) >> uint64(64 - side + 2 * margin) << uint64(margin)


@inline
def compute_shift_mismatch(planes: Array, row: Word, side: Word, dx: Word, dy: Word) -> Word:
    """Return the cells of `row` where CELLS_PLANE differs from INITIAL_PLANE moved by (dx, dy).

    CELLS_PLANE must have been advanced by SHIP_PERIOD generations.
    """
    shifted_row = (
        planes[uint64(INITIAL_PLANE + row - dy)]
        << uint64(_MAX_DISPLACEMENT + dx)
        >> uint64(_MAX_DISPLACEMENT)
    )
    return (planes[CELLS_PLANE + row - SHIP_PERIOD] ^ shifted_row) & compute_inner_column_mask(
        side, SHIP_PERIOD
    )


@inline
def _compute_window_lanes(
    stream_rule: StreamRule, arrays: NodeArrays, leaves: NodeBlock, direction: Word, planes: Array
) -> Word:
    for band in range(_WINDOW_SIDE // LANE_COUNT):
        left_index = band & 2
        row_offset = (band & 1) * LANE_COUNT
        cells = load_vector(arrays.leaves, leaves[left_index] * LEAF_SIDE + row_offset)
        cells |= (
            load_vector(arrays.leaves, leaves[left_index + 1] * LEAF_SIDE + row_offset) << LEAF_SIDE
        )
        for plane in CELLS_PLANE, INITIAL_PLANE, _ENVELOPE_PLANE:
            store_vector(planes, plane + band * LANE_COUNT, cells)
    for generation in range(1, SHIP_PERIOD + 1):
        step_square(stream_rule.rule, planes, _WINDOW_SIDE - 2 * generation)
        valid_columns = compute_inner_column_mask(_WINDOW_SIDE, generation)
        for row in range(generation, _WINDOW_SIDE - generation):
            planes[_ENVELOPE_PLANE + row] |= planes[CELLS_PLANE + row - generation] & valid_columns
    for row in range(SHIP_PERIOD, _WINDOW_SIDE - SHIP_PERIOD):
        if compute_shift_mismatch(
            planes, row, _WINDOW_SIDE, stream_rule.dx * direction, stream_rule.dy * direction
        ):
            return _ALL_LANES_MASK
    # Two cells with a common neighbour are within `2 * lane_radius` lanes.
    lane_radius = 2 if stream_rule.dx and stream_rule.dy else 1
    lane_mask = 0
    for row in range(_WINDOW_SIDE):
        live_cells = planes[_ENVELOPE_PLANE + row]
        while live_cells:
            lane = _compute_lane(stream_rule, count_trailing_zeros(live_cells), row)
            live_cells = live_cells & live_cells - uint64(1)
            lane_mask |= _rotate_lane_mask(1, lane - lane_radius) | _rotate_lane_mask(
                1, lane + lane_radius
            )
    return lane_mask


@inline
def _get_grandchild(arrays: NodeArrays, block: NodeBlock, row: Word, column: Word) -> Word:
    return get_children(arrays, block[row & 2 | column >> 1])[(row & 1) * 2 | column & 1]


@inline
def _add_boundary_lanes(
    stream_rule: StreamRule,
    arrays: NodeArrays,
    node: Word,
    level: Word,
    lane_mask: Word,
    direction: Word,
    planes: Array,
) -> Word:
    """Return `lane_mask` ORed with the masks of the windows that straddle the quadrants of `node`.

    Return _ALL_LANES_MASK if a window holds anything but spaceships that move in `direction`.
    """
    stack = allocate_stack_words(_BLOCK_STACK_SIZE)
    stack_top = _WORDS_PER_BLOCK
    stack[0] = arrays.words[node, 0]
    stack[1] = arrays.words[node, 1]
    stack[2] = level
    stack[3] = stack[4] = 0
    while stack_top and lane_mask != _ALL_LANES_MASK:
        stack_top -= _WORDS_PER_BLOCK
        upper_pair = stack[stack_top]
        lower_pair = stack[stack_top + 1]
        half_word_bits = uint64(32)
        block = (
            uint32(upper_pair),
            uint32(upper_pair >> half_word_bits),
            uint32(lower_pair),
            uint32(lower_pair >> half_word_bits),
        )
        block_level = int64(stack[stack_top + 2])
        offset = int64(stack[stack_top + 3])
        boundary_flags = stack[stack_top + 4]
        if block_level == _WINDOW_LEVEL:
            lane_mask |= _rotate_lane_mask(
                _compute_window_lanes(stream_rule, arrays, block, direction, planes), offset
            )
            continue
        for subblock in range(9):
            row, column = divmod(subblock, 3)
            subblock_flags = uint64(
                (column == 1) * _VERTICAL_BOUNDARY_FLAG | (row == 1) * _HORIZONTAL_BOUNDARY_FLAG
            )
            if subblock_flags and subblock_flags & boundary_flags == boundary_flags:
                for block_row in range(2):
                    stack[stack_top + block_row] = pack_pair(
                        _get_grandchild(arrays, block, row + block_row, column),
                        _get_grandchild(arrays, block, row + block_row, column + 1),
                    )
                stack[stack_top + 2] = block_level - 1
                stack[stack_top + 4] = subblock_flags
                stack[stack_top + 3] = offset + (
                    _compute_lane(stream_rule, column, row) << block_level - 2
                )
                stack_top += _WORDS_PER_BLOCK * (stack[stack_top] | stack[stack_top + 1] != 0)
    return lane_mask


@inline
def _read_cached_lanes(arrays: NodeArrays, node: Word, tag_prefix: Word) -> Word:
    """Return the lane mask cached in the memo of `node` under `tag_prefix`, or 0 on a miss."""
    tag, value = read_memo(arrays, node)
    return (tag << 32 | value) & _ALL_LANES_MASK if tag >> _BITS_IN_TAG == tag_prefix else 0


@inline
def _compute_lane_mask(
    stream_rule: StreamRule,
    arrays: NodeArrays,
    square: Word,
    level: Word,
    flow: Word,
    rule_id: Word,
    planes: Array,
) -> Word:
    """Return the lane mask of the non-empty `square`, caching it and those of its descendants."""
    tag_prefix = LANE_MASK_FLAG >> _BITS_IN_TAG | rule_id << 1 | flow
    lane_mask = _read_cached_lanes(arrays, square, tag_prefix)
    path = allocate_stack_words(MAX_SPLIT_LEVEL)
    depth = -1 if lane_mask else 0
    path[0] = square
    while depth >= 0:
        node = path[depth]
        node_level = level - depth
        lane_mask = 0
        uncached_child = EMPTY_NODE
        for quadrant in range(4 * (node_level > _WINDOW_LEVEL)):
            child = get_children(arrays, node)[quadrant]
            child_mask = _read_cached_lanes(arrays, child, tag_prefix)
            lane_mask |= _rotate_lane_mask(
                child_mask,
                _compute_lane(stream_rule, quadrant & 1, quadrant >> 1) << node_level - 1,
            )
            if child != EMPTY_NODE and not child_mask:
                uncached_child = child
        if uncached_child != EMPTY_NODE and lane_mask != _ALL_LANES_MASK:
            depth += 1
            path[depth] = uncached_child
        else:
            direction = 1 - 2 * flow
            lane_mask = _add_boundary_lanes(
                stream_rule, arrays, node, node_level, lane_mask, direction, planes
            )
            tag = tag_prefix << _BITS_IN_TAG | lane_mask >> 32
            write_memo(arrays, node, tag, uint32(lane_mask))
            depth -= 1
    return lane_mask


@inline
def has_disjoint_lanes(
    stream_rule: StreamRule,
    arrays: NodeArrays,
    flows: tuple[Word, Word],
    level: Word,
    rule_id: Word,
    planes: Array,
) -> bool:
    """Return True if the two non-empty `flows` provably hold opposite streams on disjoint lanes."""
    common_lanes = _ALL_LANES_MASK
    for flow in range(2 * (level <= MAX_SPLIT_LEVEL)):
        lane_mask = _compute_lane_mask(
            stream_rule, arrays, flows[flow], level, flow, rule_id, planes
        )
        if lane_mask == _ALL_LANES_MASK:
            return False
        common_lanes &= lane_mask
    return not common_lanes
