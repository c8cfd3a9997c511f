"""HashLife (Gosper, 1984): a memoised recursion on a quadtree, run here in batched stages.

The data structure. A pattern is a quadtree, in which a node of level k is a square of side 2^k
with four children of level k-1. Nodes are interned (see `store.nodes`): equal squares are one
node, wherever and whenever they occur.

The result of a square. A cell affects only its neighbours in one generation. So a square of side
2^k determines its own centre, of side 2^(k-1), for 2^(k-2) generations, whatever surrounds it.
That future centre is the square's *result*. It is memoised in the node (see `store.memos`), so a
square that repeats in space or in time is computed once. In a regular pattern nearly all squares
repeat, and each extra level doubles the generations for little extra work.

The recursion. View a square as its 4x4 grandchildren. Its result takes three stages:

    a b c d
    e f g h   FIRST_HALF   A B C   SECOND_HALF   W X   JOIN   one node of
    i j k l   --------->   D E F   ---------->   Y Z   --->   level k-1
    m n o p                G H I

1. FIRST_HALF_STAGE joins the nine overlapping 2x2 blocks into *subsquares* of level k-1, and takes
   their results: A is the result of (a b e f), B of (b c f g), and so on. These nine are adjacent
   without overlap, and are 2^(k-3) generations ahead, which is half of the time.
2. SECOND_HALF_STAGE does the same with the four 2x2 blocks of those: W is the result of (A B D E).
   That advances the other half of the time.
3. JOIN_STAGE joins W, X, Y and Z into the result, and memoises it.

That is *full speed*. For a step shorter than 2^(k-2) generations, the first stage takes the centre
of each block without advancing it, and only the second stage recurses. The base case is a 64x64
square, where direct simulation with SIMD is faster than further hash table look-ups.

Why the stages are batched. The textbook version recurses depth first, one square at a time. Each
join and each memo look-up is then a likely cache miss whose address depends on the previous one,
so the CPU is mostly stalled. Squares of one level are independent of each other, so this version
runs each stage for many of them (a *wave*): it lists all their joins, prefetches and interns those
together, and collects the memo misses as the wave for the level below. The cache misses then
overlap, threads can split a stage into chunks, and the computation can pause between stages for
garbage collection or cancellation.

This module runs one stage for one chunk of a wave. `jump_stack` schedules the waves.
"""

from typing import Any, NamedTuple

from numpy import uint64

from ...compiler.jit import dispatch_by_type, inline, kernel
from ...runtime.arrays import Array
from ..hashing import Word, pack_pair
from ..intrinsics import prefetch_element
from ..stencil import MAX_STATE_BITS, TILE_LEVEL
from ..store.nodes import BRANCH, EMPTY_NODE, LEAF, NodeArrays, get_children, intern_batch
from ..work_queue import LEADER_INDEX, NO_CHUNK, claim_helper_chunk
from .base_case_two_state import compute_centre_leaves
from .jump_stack import (
    FIRST_HALF_STAGE,
    JOIN_STAGE,
    MAX_CHUNK_SIZE,
    SECOND_HALF_STAGE,
    Chunk,
    JumpStack,
    get_current_chunk,
    get_frame_square,
    get_slot_result,
    look_up_memo,
    request_missing_results,
    schedule_next_chunk,
    set_slot,
    store_results,
)

# A frame holds the 9 subsquares of FIRST_HALF_STAGE, then the 4 of SECOND_HALF_STAGE. It is padded
# to one cache line.
SUBSQUARE_COUNT = 9
FRAME_SIZE = 16
SCRATCH_NODE_COUNT = MAX_CHUNK_SIZE * 4 * MAX_STATE_BITS

_CORNER_INDICES = (0, 2, 6, 8)
_NON_CORNER_INDICES = (1, 3, 4, 5, 7)


class StageBuffers(NamedTuple):
    """One thread's scratch buffers for processing a chunk."""

    worker_index: int
    contents: Array  # uint64 [SCRATCH_NODE_COUNT, 4]. The contents of the nodes to intern.
    nodes: Array  # [SCRATCH_NODE_COUNT]. Their ids.
    squares: Array  # [2 * MAX_CHUNK_SIZE]
    grids: Array  # [2 * MAX_CHUNK_SIZE, 4, 4]. The grandchildren of each square.
    planes: Array  # uint64 [stencil.SCRATCH_SIZE]


@inline
def read_grids(
    arrays: NodeArrays, scratch: StageBuffers, square_count: Word, should_prefetch: bool
) -> None:
    """Fill `scratch.grids` with the grandchildren of `square_count` of `scratch.squares`."""
    grids = scratch.grids
    for index in range(uint64(square_count)):
        for child in get_children(arrays, scratch.squares[index]):
            prefetch_element(arrays.branches, child)
    for index in range(uint64(square_count)):
        quadrants = get_children(arrays, scratch.squares[index])
        for quadrant in range(4):
            row, column = quadrant & 2, (quadrant & 1) * 2
            nw, ne, sw, se = get_children(arrays, quadrants[quadrant])
            grids[index, row, column], grids[index, row, column + 1] = nw, ne
            grids[index, row + 1, column], grids[index, row + 1, column + 1] = sw, se
            if should_prefetch:
                for grandchild in nw, ne, sw, se:
                    prefetch_element(arrays.branches, grandchild)


@inline
def queue_join(scratch: StageBuffers, index: Word, nw: Word, ne: Word, sw: Word, se: Word) -> None:
    """Write the branch (`nw`, `ne`, `sw`, `se`) to `scratch.contents[index]`, to be interned."""
    content_index = uint64(index)
    scratch.contents[content_index, 0], scratch.contents[content_index, 1] = (
        pack_pair(nw, ne),
        pack_pair(sw, se),
    )


@inline
def get_node_block(
    grids: Array, index: Word, row: Word, column: Word
) -> tuple[Word, Word, Word, Word]:
    """Return the 2x2 nodes of `grids[index]` whose top left is at (`row`, `column`)."""
    grid_index = uint64(index)
    top = uint64(row)
    left = uint64(column)
    one = uint64(1)
    nw, ne = grids[grid_index, top, left], grids[grid_index, top, left + one]
    return nw, ne, grids[grid_index, top + one, left], grids[grid_index, top + one, left + one]


@inline
def get_block_centre(
    arrays: NodeArrays, block: tuple[Word, Word, Word, Word]
) -> tuple[Word, Word, Word, Word]:
    nw, ne = get_children(arrays, block[0])[3], get_children(arrays, block[1])[2]
    return nw, ne, get_children(arrays, block[2])[1], get_children(arrays, block[3])[0]


@dispatch_by_type
def compute_base_results(
    rule: Any, arrays: NodeArrays, scratch: StageBuffers, square_count: Word, exponent: Word
) -> None:
    """Write the 4 quadrants of the results of `square_count` base-case squares to `scratch.nodes`.

    This default overload takes 64x64 squares, and computes their central 32x32 cells after
    2^`exponent` generations, at most 16.
    """
    grids = scratch.grids
    generations = 1 << exponent
    compute_centre_leaves(
        rule, arrays, grids, square_count, generations, scratch.planes, scratch.contents
    )
    intern_batch(
        arrays, scratch.contents, square_count * 4, LEAF, scratch.nodes, scratch.worker_index
    )


@inline
def _queue_first_half_joins(arrays: NodeArrays, scratch: StageBuffers, chunk: Chunk) -> Word:
    """Queue the branches for FIRST_HALF_STAGE, and return their count.

    At full speed the four corner subsquares are skipped, since they are the square's children.
    """
    join_count = 0
    for index in range(chunk.frame_count):
        if chunk.is_full_speed:
            for position in range(len(_NON_CORNER_INDICES)):
                subsquare = _NON_CORNER_INDICES[position]
                queue_join(
                    scratch,
                    join_count,
                    *get_node_block(scratch.grids, index, subsquare // 3, subsquare % 3),
                )
                join_count += 1
        else:
            for subsquare in range(SUBSQUARE_COUNT):
                block = get_node_block(scratch.grids, index, subsquare // 3, subsquare % 3)
                queue_join(scratch, join_count, *get_block_centre(arrays, block))
                join_count += 1
    return join_count


@inline
def _get_result_row(stack: JumpStack, slot: Word) -> tuple[Word, Word, Word]:
    return (
        get_slot_result(stack, slot),
        get_slot_result(stack, slot + 1),
        get_slot_result(stack, slot + 2),
    )


@inline
def _queue_second_half_joins(stack: JumpStack, scratch: StageBuffers, chunk: Chunk) -> Word:
    for index in range(chunk.frame_count):
        frame_start = (chunk.first_frame + index) * FRAME_SIZE
        for block_row in range(2):
            top = frame_start + 3 * block_row
            nw, north, ne = _get_result_row(stack, top)
            sw, south, se = _get_result_row(stack, top + 3)
            queue_join(scratch, index * 4 + 2 * block_row, nw, north, sw, south)
            queue_join(scratch, index * 4 + 2 * block_row + 1, north, ne, south, se)
    return chunk.frame_count * 4


@inline
def queue_quarters(scratch: StageBuffers, branch_count: Word) -> Word:
    """Queue `branch_count` branches of 4 consecutive `scratch.nodes` each. Return the count."""
    nodes = scratch.nodes
    for index in range(branch_count):
        nw = uint64(index * 4)
        ne = nw + uint64(1)
        sw = nw + uint64(2)
        se = nw + uint64(3)
        queue_join(scratch, index, nodes[nw], nodes[ne], nodes[sw], nodes[se])
    return branch_count


@inline
def _queue_joins(
    rule: Any, arrays: NodeArrays, stack: JumpStack, scratch: StageBuffers, chunk: Chunk
) -> Word:
    """Queue the branches that `chunk.stage` needs, and return their count."""
    if chunk.stage == SECOND_HALF_STAGE:
        return _queue_second_half_joins(stack, scratch, chunk)
    for index in range(uint64(chunk.frame_count)):
        square = scratch.squares[index] = get_frame_square(stack, chunk, index)
        prefetch_element(arrays.branches, square)
    is_base_case = chunk.level == TILE_LEVEL
    if chunk.stage == FIRST_HALF_STAGE or is_base_case:
        read_grids(arrays, scratch, chunk.frame_count, is_base_case or not chunk.is_full_speed)
    if chunk.stage == FIRST_HALF_STAGE:
        return _queue_first_half_joins(arrays, scratch, chunk)
    if is_base_case:
        compute_base_results(
            rule, arrays, scratch, chunk.frame_count, min(stack.exponent, TILE_LEVEL - 2)
        )
    else:
        for index in range(chunk.frame_count):
            for quadrant in range(4):
                slot = (chunk.first_frame + index) * FRAME_SIZE + SUBSQUARE_COUNT + quadrant
                scratch.nodes[uint64(index * 4 + quadrant)] = get_slot_result(stack, slot)
    return queue_quarters(scratch, chunk.frame_count)


@inline
def _fill_frames(arrays: NodeArrays, stack: JumpStack, scratch: StageBuffers, chunk: Chunk) -> None:
    """Fill the frames of `chunk` with the interned subsquares, or with their memoised results."""
    nodes = scratch.nodes
    miss_count = 0
    for index in range(chunk.frame_count):
        frame_start = (chunk.first_frame + index) * FRAME_SIZE
        if chunk.stage == SECOND_HALF_STAGE:
            for quadrant in range(4):
                node = nodes[uint64(index * 4 + quadrant)]
                miss_count = look_up_memo(
                    arrays, stack, chunk, frame_start + SUBSQUARE_COUNT + quadrant, node, miss_count
                )
            continue
        for slot in range(FRAME_SIZE):  # The garbage collector treats every slot as a root.
            stack.slots[uint64(frame_start + slot)] = EMPTY_NODE
        if chunk.is_full_speed:
            quadrants = get_children(arrays, scratch.squares[uint64(index)])
            for position in range(len(_CORNER_INDICES)):
                slot = frame_start + _CORNER_INDICES[position]
                miss_count = look_up_memo(
                    arrays, stack, chunk, slot, quadrants[position], miss_count
                )
            for position in range(len(_NON_CORNER_INDICES)):
                node = nodes[uint64(index * len(_NON_CORNER_INDICES) + position)]
                miss_count = look_up_memo(
                    arrays,
                    stack,
                    chunk,
                    frame_start + _NON_CORNER_INDICES[position],
                    node,
                    miss_count,
                )
        else:
            for subsquare in range(SUBSQUARE_COUNT):
                set_slot(
                    stack,
                    frame_start + subsquare,
                    nodes[uint64(index * SUBSQUARE_COUNT + subsquare)],
                )
    request_missing_results(arrays, stack, chunk, miss_count)


@dispatch_by_type
def run_stage(
    rule: Any, arrays: NodeArrays, stack: JumpStack, scratch: StageBuffers, chunk: Any
) -> None:
    join_count = _queue_joins(rule, arrays, stack, scratch, chunk)
    intern_batch(arrays, scratch.contents, join_count, BRANCH, scratch.nodes, scratch.worker_index)
    if chunk.stage == JOIN_STAGE:
        store_results(arrays, stack, chunk, scratch.nodes)
    else:
        _fill_frames(arrays, stack, scratch, chunk)


@kernel
def run_hashlife_worker(
    arrays: NodeArrays, rule: Any, stack: JumpStack, scratch: StageBuffers, queue: Array
) -> None:
    """Run stages until the jump is finished, or its budget or the store's capacity is exhausted.

    Each thread of the work queue `queue` calls this.
    """
    finished_count = 0
    while True:
        if scratch.worker_index == LEADER_INDEX:
            chunk = schedule_next_chunk(arrays, stack, queue, not finished_count)
        else:
            chunk = claim_helper_chunk(queue, scratch.worker_index, finished_count)
        if chunk == NO_CHUNK:
            break
        run_stage(rule, arrays, stack, scratch, get_current_chunk(stack, chunk))
        finished_count += 1
    if scratch.worker_index == LEADER_INDEX:
        arrays.allocators[LEADER_INDEX].is_serial = False
