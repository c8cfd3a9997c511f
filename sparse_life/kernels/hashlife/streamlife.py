"""StreamLife (Goucher, 2018): HashLife for opposite streams of spaceships.

Two adjacent opposite streams rarely repeat a square, although each alone has few distinct squares.
So the pattern is stored as two *flows*: the second holds the spaceships that move backward, and the
first holds all other cells. HashLife's recursion runs on *pairs*, with one square from each flow.
Where the two provably never interact, the pair is *split*: each flow is advanced separately, which
usually hits the memo.

Any partition of the cells into flows gives the correct result. It affects only the speed.
"""

from numpy import uint64

from ...compiler.jit import inline, register_overload
from ...runtime.arrays import Array
from ..hashing import Word
from ..intrinsics import prefetch_element
from ..stencil import CENTRE_PLANE, PLANES_SIZE, TILE_LEVEL, TILE_SIDE
from ..store.nodes import (
    BRANCH,
    EMPTY_NODE,
    LEAF,
    LEAF_SIDE,
    NodeArrays,
    get_children,
    intern_batch,
)
from .base_case_two_state import extract_leaf, read_square, step_square
from .jump_stack import (
    FIRST_HALF_STAGE,
    JOIN_STAGE,
    SECOND_HALF_STAGE,
    Chunk,
    JumpStack,
    get_frame_square,
    get_slot_result,
    look_up_memo,
    request_missing_results,
    set_slot,
    store_results,
)
from .lane_analysis import (
    CELLS_PLANE,
    INITIAL_PLANE,
    SHIP_PERIOD,
    StreamRule,
    compute_inner_column_mask,
    compute_shift_mismatch,
    has_disjoint_lanes,
)
from .stages import (
    FRAME_SIZE,
    SUBSQUARE_COUNT,
    StageBuffers,
    get_block_centre,
    get_node_block,
    queue_join,
    read_grids,
    run_stage,
)

# Two HashLife frames. The second holds the second flows of the subsquares that are split.
PAIR_FRAME_SIZE = 2 * FRAME_SIZE
MAX_NEW_NODES = 4 * SUBSQUARE_COUNT

_NON_BACKWARD_PLANE, _BACKWARD_PLANE, _FINAL_PLANE = (
    n * PLANES_SIZE + CENTRE_PLANE for n in range(2, 5)
)
_SHIP_RADIUS = 3  # A cell belongs to a spaceship if all cells within this distance move with it.


@inline
def _queue_pair(scratch: StageBuffers, index: Word, first_flow: Word, second_flow: Word) -> None:
    """Queue the branch that encodes a pair: (`first_flow`, `second_flow`), repeated twice."""
    queue_join(scratch, index, first_flow, second_flow, first_flow, second_flow)


@inline
def _find_backward_ships(stream_rule: StreamRule, planes: Array, has_second_flow: bool) -> None:
    """Write the backward-moving spaceships in INITIAL_PLANE to _BACKWARD_PLANE.

    The caller puts the same cells in CELLS_PLANE, and the first flow in _NON_BACKWARD_PLANE. Both
    are overwritten. Spaceships with a valid lane mask stay in their flow, as a split pair requires.
    """
    for generation in range(1, SHIP_PERIOD + 1):
        step_square(stream_rule.rule, planes, TILE_SIDE - 2 * generation)
    has_non_forward_cells = uint64(has_second_flow)
    dx, dy = stream_rule.dx, stream_rule.dy
    # Cells within SHIP_PERIOD of the edge stay in their flow.
    for row in range(SHIP_PERIOD, TILE_SIDE - SHIP_PERIOD):
        has_non_forward_cells |= compute_shift_mismatch(planes, row, TILE_SIDE, dx, dy)
        planes[_NON_BACKWARD_PLANE + row] &= ~compute_inner_column_mask(TILE_SIDE, SHIP_PERIOD)
        planes[_NON_BACKWARD_PLANE + row] |= compute_shift_mismatch(
            planes, row, TILE_SIDE, -dx, -dy
        )
    for row in range(TILE_SIDE):
        dilated_cells = uint64(0)
        for other_row in range(row - _SHIP_RADIUS, row + _SHIP_RADIUS + 1):
            # The rows adjacent to the plane are zero.
            dilated_cells |= planes[_NON_BACKWARD_PLANE + other_row]
        for _ in range(_SHIP_RADIUS):
            dilated_cells |= dilated_cells << uint64(1) | dilated_cells >> uint64(1)
        planes[_BACKWARD_PLANE + row] = (
            planes[INITIAL_PLANE + row] & ~dilated_cells if has_non_forward_cells else 0
        )


@inline
def _advance_square(
    stream_rule: StreamRule, planes: Array, source: Word, generations: Word
) -> None:
    """Advance the 64x64 square in plane `source`, leaving its 32 middle rows in CELLS_PLANE."""
    start = uint64(source + LEAF_SIDE - generations)
    for row in range(uint64(TILE_SIDE // 2 + 2 * generations)):
        planes[uint64(CELLS_PLANE) + row] = planes[start + row]
    for remaining_generations in range(generations - 1, -1, -1):
        step_square(stream_rule.rule, planes, TILE_SIDE // 2 + 2 * remaining_generations)


@inline
def _queue_base_result(
    stream_rule: StreamRule,
    arrays: NodeArrays,
    scratch: StageBuffers,
    index: Word,
    generations: Word,
) -> None:
    """Advance both flows of a 64x64 pair together, and queue four result leaves per flow."""
    planes = scratch.planes
    read_square(arrays, scratch.grids, 2 * index, 0, planes)
    for row in range(TILE_SIDE):
        planes[_NON_BACKWARD_PLANE + row] = planes[CELLS_PLANE + row]
    for row in range(_SHIP_RADIUS):
        planes[_NON_BACKWARD_PLANE - 1 - row] = planes[_NON_BACKWARD_PLANE + TILE_SIDE + row] = 0
    read_square(arrays, scratch.grids, 2 * index + 1, 0, planes)
    for row in range(TILE_SIDE):
        planes[CELLS_PLANE + row] |= planes[_NON_BACKWARD_PLANE + row]
        planes[INITIAL_PLANE + row] = planes[CELLS_PLANE + row]
    _find_backward_ships(stream_rule, planes, scratch.squares[2 * index + 1] != EMPTY_NODE)

    for source in INITIAL_PLANE, _BACKWARD_PLANE:
        _advance_square(stream_rule, planes, source, generations)
        for row in range(TILE_SIDE // 2 * (source == INITIAL_PLANE)):
            planes[_FINAL_PLANE + row] = planes[CELLS_PLANE + row]
    for flow in 1, 0:
        for row in range(TILE_SIDE // 2):
            cells = planes[CELLS_PLANE + row]
            all_cells = planes[_FINAL_PLANE + row]
            planes[CELLS_PLANE + row] = all_cells & (cells if flow else ~cells)
        for quadrant in range(4):
            extract_leaf(planes, quadrant, scratch.contents[(2 * index + flow) * 4 + quadrant])


@inline
def _read_base_results(
    stream_rule: StreamRule,
    arrays: NodeArrays,
    stack: JumpStack,
    scratch: StageBuffers,
    chunk: Chunk,
) -> None:
    generations = 1 << min(stack.exponent, TILE_LEVEL - 2)
    for index in range(chunk.frame_count):
        _queue_base_result(stream_rule, arrays, scratch, index, generations)
    intern_batch(
        arrays, scratch.contents, 8 * chunk.frame_count, LEAF, scratch.nodes, scratch.worker_index
    )
    for leaf in range(8 * chunk.frame_count):
        scratch.grids[leaf >> 2, leaf >> 1 & 1, leaf & 1] = scratch.nodes[leaf]


@inline
def _read_squares(
    arrays: NodeArrays, stack: JumpStack, scratch: StageBuffers, chunk: Chunk
) -> None:
    """Fill `scratch.grids` with the grandchildren of both flows of each pair in `chunk`."""
    for index in range(chunk.frame_count):
        prefetch_element(arrays.branches, get_frame_square(stack, chunk, index))
    for index in range(chunk.frame_count):
        for flow in range(2):
            square = get_children(arrays, get_frame_square(stack, chunk, index))[flow]
            scratch.squares[uint64(2 * index + flow)] = square
            prefetch_element(arrays.branches, square)
    should_prefetch = chunk.level == TILE_LEVEL or not chunk.is_full_speed
    read_grids(arrays, scratch, 2 * chunk.frame_count, should_prefetch)


@inline
def _read_results(
    arrays: NodeArrays, stack: JumpStack, scratch: StageBuffers, chunk: Chunk
) -> None:
    """Fill `scratch.grids` with both flows of the previous stage's results."""
    side, first_slot = (3, 0) if chunk.stage == SECOND_HALF_STAGE else (2, SUBSQUARE_COUNT)
    for index in range(chunk.frame_count):
        slot = (chunk.first_frame + index) * PAIR_FRAME_SIZE + first_slot
        for subsquare in range(side * side):
            prefetch_element(arrays.branches, get_slot_result(stack, slot + subsquare))
            prefetch_element(arrays.branches, get_slot_result(stack, slot + subsquare + FRAME_SIZE))
    for index in range(chunk.frame_count):
        slot = (chunk.first_frame + index) * PAIR_FRAME_SIZE + first_slot
        for row in range(side):
            for column in range(side):
                flows = get_children(arrays, get_slot_result(stack, slot))
                split_flow = get_children(arrays, get_slot_result(stack, slot + FRAME_SIZE))[1]
                scratch.grids[2 * index, row, column] = flows[0]
                scratch.grids[2 * index + 1, row, column] = flows[1] | split_flow
                slot += 1


@inline
def _queue_parts(arrays: NodeArrays, scratch: StageBuffers, chunk: Chunk, side: Word) -> Word:
    """Queue a branch for each of the `side` x `side` blocks of each grid. Return their count."""
    join_count = 0
    takes_centres = chunk.stage == FIRST_HALF_STAGE and not chunk.is_full_speed
    for square in range(2 * chunk.frame_count):
        for row in range(side):
            for column in range(side):
                block = get_node_block(scratch.grids, square, row, column)
                if takes_centres:
                    block = get_block_centre(arrays, block)
                queue_join(scratch, join_count, *block)
                join_count += 1
    return join_count


@inline
def _queue_pairs(
    stream_rule: StreamRule,
    arrays: NodeArrays,
    stack: JumpStack,
    scratch: StageBuffers,
    chunk: Chunk,
    subsquare_count: Word,
) -> None:
    """Queue two pairs per subsquare: one per flow if split, or else itself and an empty pair."""
    needs_results = chunk.stage == SECOND_HALF_STAGE or (
        chunk.stage == FIRST_HALF_STAGE and chunk.is_full_speed
    )
    level = chunk.level - 1
    rule_id = stack.rule_id
    for index in range(chunk.frame_count):
        for subsquare in range(subsquare_count):
            first_flow = scratch.nodes[uint64(2 * index * subsquare_count + subsquare)]
            second_flow = scratch.nodes[uint64((2 * index + 1) * subsquare_count + subsquare)]
            split_flow = EMPTY_NODE
            if (
                needs_results & (first_flow != EMPTY_NODE) & (second_flow != EMPTY_NODE)
            ) and has_disjoint_lanes(
                stream_rule, arrays, (first_flow, second_flow), level, rule_id, scratch.planes
            ):
                split_flow = second_flow
            _queue_pair(
                scratch,
                2 * (index * subsquare_count + subsquare),
                first_flow,
                second_flow ^ split_flow,
            )
            _queue_pair(
                scratch, 2 * (index * subsquare_count + subsquare) + 1, EMPTY_NODE, split_flow
            )


@inline
def _fill_frames(
    arrays: NodeArrays, stack: JumpStack, pairs: Array, chunk: Chunk, subsquare_count: Word
) -> None:
    miss_count = 0
    first_slot = 0 if chunk.stage == FIRST_HALF_STAGE else SUBSQUARE_COUNT
    for index in range(chunk.frame_count):
        frame_start = (chunk.first_frame + index) * PAIR_FRAME_SIZE
        for slot in range(PAIR_FRAME_SIZE * (chunk.stage == FIRST_HALF_STAGE)):
            stack.slots[uint64(frame_start + slot)] = EMPTY_NODE
        for pair_index in range(2 * subsquare_count):
            slot = frame_start + first_slot + (pair_index >> 1) + (pair_index & 1) * FRAME_SIZE
            node = pairs[uint64(2 * index * subsquare_count + pair_index)]
            if chunk.stage == SECOND_HALF_STAGE or chunk.is_full_speed:
                miss_count = look_up_memo(arrays, stack, chunk, slot, node, miss_count)
            else:
                set_slot(stack, slot, node)
    request_missing_results(arrays, stack, chunk, miss_count)


@register_overload(run_stage, StreamRule)
def _run_stream_stage(
    rule: StreamRule, arrays: NodeArrays, stack: JumpStack, scratch: StageBuffers, chunk: Chunk
) -> None:
    if chunk.stage == FIRST_HALF_STAGE or chunk.level == TILE_LEVEL:
        _read_squares(arrays, stack, scratch, chunk)
    else:
        _read_results(arrays, stack, scratch, chunk)
    if chunk.level == TILE_LEVEL:
        _read_base_results(rule, arrays, stack, scratch, chunk)
    side = 3 - chunk.stage
    join_count = _queue_parts(arrays, scratch, chunk, side)
    intern_batch(arrays, scratch.contents, join_count, BRANCH, scratch.nodes, scratch.worker_index)
    _queue_pairs(rule, arrays, stack, scratch, chunk, side * side)
    intern_batch(arrays, scratch.contents, join_count, BRANCH, scratch.nodes, scratch.worker_index)
    if chunk.stage == JOIN_STAGE:
        store_results(arrays, stack, chunk, scratch.nodes[::2])
    else:
        _fill_frames(arrays, stack, scratch.nodes, chunk, side * side)
