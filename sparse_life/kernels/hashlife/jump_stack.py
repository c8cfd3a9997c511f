"""HashLife's recursion, batched into waves of squares, on an explicit stack.

See `stages` for the algorithm and for why it is batched. A *jump* computes the result of one root
square. A *wave* is a batch of squares of one level that run each stage together; the subsquares
whose results are not memoised form the next wave down. A jump can pause after any stage, expose its
unfinished nodes to the garbage collector as roots, and resume.

Each square in progress has a *frame*: a row of *slots* for its subsquares. A memo miss adds a
*request* for the slot, and the child wave replaces the node in that slot with its result. The first
slot to request a node writes a *claim* to the node's memo, so that later slots share its result.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint32, uint64

from ...compiler.jit import inline
from ...runtime.arrays import Array
from ..hashing import RecordArray, Word
from ..intrinsics import prefetch_element
from ..stencil import TILE_LEVEL
from ..store.memos import CLAIM_FLAG, STEP_BITS, USED_FLAG, read_memo, write_memo
from ..store.nodes import EMPTY_NODE, NodeArrays, count_free_records
from ..work_queue import LEADER_INDEX, NO_CHUNK, begin_round, claim_leader_chunk

FIRST_HALF_STAGE, SECOND_HALF_STAGE, JOIN_STAGE = range(3)
MAX_CHUNK_SIZE = 16  # The maximum number of frames that a thread takes at a time.
MIN_CHUNK_SIZE = 4
ROOT_SLOT = 0  # In frame 0, which belongs to no wave.

WAVE_RECORD = np.dtype(
    [
        ("start", np.int64),  # in frames
        ("end", np.int64),
        ("first_request", np.int64),  # The index in `JumpStack.requests` for its first frame.
        ("stage", np.int64),  # The next stage to run.
        ("request_count", np.int64),  # The number of requests from the previous stage.
        ("completed_count", np.int64),  # The number of those that are completed.
        # The child wave has the requests from `completed_count` to here.
        ("issued_count", np.int64),
    ]
)
STATUS_RECORD = np.dtype(
    [
        ("depth", np.int64),  # The index of the current wave, or -1 when the jump is finished.
        ("chunk_size", np.int64),  # In frames, for the current stage.
        ("is_serial", np.int64),  # Whether the leader runs this stage without helpers.
        ("serial_chunk", np.int64),  # The current chunk of a serial stage, counting down to 0.
        ("budget", np.int64),  # The slice's remaining budget, in frames per stage.
        # The slice's frames in stages of `min_parallel_cost` or more.
        ("parallel_frames", np.int64),
        ("free_capacity", np.int64),  # A lower bound on the store's free records.
    ]
)

_STAGE_OVERHEAD_FRAMES = 2
# Relative costs per frame, in the units of `JumpStack.min_parallel_cost`.
_FRAME_COST_BY_STAGE = 3, 2, 1
_BASE_CASE_FRAME_COST = 10


class JumpStack(NamedTuple):
    """The state of one jump. Wave 0 is the root square, and wave d is d levels below it."""

    level: int
    exponent: int  # The jump is 2^exponent generations.
    rule_id: int
    jump_id: int
    is_tracking_usage: bool  # Whether memo hits set USED_FLAG, for the garbage collector.
    max_wave_size: int
    min_parallel_cost: int  # A cheaper stage is faster within one core's cache.
    max_new_nodes: int  # per frame and stage
    frame_size: int
    status: RecordArray  # STATUS_RECORD [1]
    waves: RecordArray  # WAVE_RECORD [level]
    # These three are uint32, with `frame_size` elements per frame.
    slots: Array  # Each holds a subsquare, and later its result.
    result_indices: Array  # The slot with each slot's result: itself, or the one with the claim.
    requests: Array  # The requesting slots, listed per chunk and then compacted.
    request_counts: Array  # uint32 [chunks]


class Chunk(NamedTuple):
    chunk_index: int
    first_frame: int
    frame_count: int
    first_request: int
    level: int
    stage: int
    is_full_speed: bool  # Whether FIRST_HALF_STAGE advances time: exponent >= level - 2.


@inline
def get_current_chunk(stack: JumpStack, chunk_index: Word) -> Chunk:
    depth = stack.status[0].depth
    frame_count = stack.status[0].chunk_size
    wave = stack.waves[depth]
    level = stack.level - depth
    frame_offset = chunk_index * frame_count
    first_frame = wave.start + frame_offset
    frame_count = min(frame_count, wave.end - first_frame)
    is_full_speed = stack.exponent >= level - 2
    return Chunk(
        chunk_index,
        first_frame,
        frame_count,
        wave.first_request + frame_offset,
        level,
        wave.stage,
        is_full_speed,
    )


@inline
def _compute_memo_tag(stack: JumpStack, level: Word) -> Word:
    """Return the memo tag for a result at `level`. Its exponent is capped at `level` - 2."""
    return stack.rule_id << STEP_BITS | min(stack.exponent, level - 2)


@inline
def get_frame_square(stack: JumpStack, chunk: Chunk, index: Word) -> Word:
    """Return the square of frame `index` of `chunk`."""
    return stack.slots[stack.requests[uint64(chunk.first_request + index)]]


@inline
def get_slot_result(stack: JumpStack, slot: Word) -> Word:
    return stack.slots[stack.result_indices[uint64(slot)]]


@inline
def set_slot(stack: JumpStack, slot: Word, node: Word) -> None:
    stack.slots[uint64(slot)] = node
    stack.result_indices[uint64(slot)] = slot


@inline
def look_up_memo(
    arrays: NodeArrays, stack: JumpStack, chunk: Chunk, slot: Word, node: Word, miss_count: Word
) -> Word:
    """Store the memoised result of `node` in `slot`, or record a miss. Return the miss count."""
    tag, result = read_memo(arrays, node)
    # Branchless, since the CPU cannot predict a miss.
    is_miss = int64(
        (tag & ~USED_FLAG != _compute_memo_tag(stack, chunk.level - 1)) & (node != EMPTY_NODE)
    )
    if stack.is_tracking_usage and (tag & USED_FLAG == 0) & (node != EMPTY_NODE) & (is_miss == 0):
        write_memo(arrays, node, tag | USED_FLAG, result)
    set_slot(stack, slot, result ^ (result ^ node) & -is_miss)
    stack.requests[uint64(chunk.first_frame * stack.frame_size + miss_count)] = slot
    return miss_count + is_miss


@inline
def request_missing_results(
    arrays: NodeArrays, stack: JumpStack, chunk: Chunk, miss_count: Word
) -> None:
    """Claim the node of each unclaimed miss in `chunk`, and add a request for it.

    If two threads claim the same node concurrently, its result is computed twice, which is
    harmless.
    """
    claim_tag = CLAIM_FLAG | stack.jump_id
    start = uint64(chunk.first_frame * stack.frame_size)
    request_count = uint64(0)
    for miss in range(uint64(miss_count)):
        slot = int64(stack.requests[start + miss])
        node = stack.slots[uint64(slot)]
        tag, claimed_slot = read_memo(arrays, node)
        is_new = int64(tag != claim_tag)
        result_slot = stack.result_indices[uint64(slot)] = (
            claimed_slot ^ (claimed_slot ^ slot) & -is_new
        )
        write_memo(arrays, node, claim_tag, result_slot)
        stack.requests[start + request_count] = slot
        request_count += uint64(is_new)
    stack.request_counts[uint64(chunk.chunk_index)] = request_count


@inline
def store_results(arrays: NodeArrays, stack: JumpStack, chunk: Chunk, results: Array) -> None:
    """Write each of `results` to its square's memo, and to the slot that requested it."""
    for index in range(uint64(chunk.frame_count)):
        slot = stack.requests[uint64(chunk.first_request) + index]
        write_memo(arrays, stack.slots[slot], _compute_memo_tag(stack, chunk.level), results[index])
        stack.slots[slot] = results[index]


@inline
def _divide_rounding_up(dividend: Word, divisor: Word) -> Word:
    return int64(uint32(dividend + divisor - 1) // uint32(divisor))


@inline
def _choose_chunk_size(frame_count: Word, worker_count: Word) -> Word:
    """Return a chunk size that gives each worker equally many chunks, even in a small wave."""
    chunks_per_worker = _divide_rounding_up(frame_count, worker_count * MAX_CHUNK_SIZE)
    return max(_divide_rounding_up(frame_count, worker_count * chunks_per_worker), MIN_CHUNK_SIZE)


@inline
def _compact_requests(stack: JumpStack, wave: RecordArray) -> None:
    chunk_size = stack.status[0].chunk_size
    total_count = uint64(0)
    start = wave.start * stack.frame_size
    stride = chunk_size * stack.frame_size
    chunk_count = _divide_rounding_up(wave.end - wave.start, chunk_size)
    for chunk_index in range(1, chunk_count):
        prefetch_element(stack.requests, start + chunk_index * stride)
    for chunk_index in range(chunk_count):
        request_count = uint64(stack.request_counts[chunk_index])
        chunk_start = uint64(start + chunk_index * stride)
        for request in range(request_count):
            stack.requests[uint64(start) + total_count + request] = stack.requests[
                chunk_start + request
            ]
        total_count += request_count
    wave.request_count = total_count
    wave.issued_count = 0


@inline
def _start_child_wave(stack: JumpStack, depth: Word) -> bool:
    """Start a child wave for pending requests of wave `depth`. Return False if there are none."""
    wave = stack.waves[depth]
    child_wave = stack.waves[depth + 1]
    level = stack.level - depth - 1
    wave.completed_count = wave.issued_count
    pending_count = wave.request_count - wave.completed_count
    if not pending_count:
        return False
    # Reserve one frame per lower level. Equal batch sizes avoid a very small last wave.
    max_size = min(stack.max_wave_size, len(stack.slots) // stack.frame_size - wave.end - level)
    wave_size = (
        pending_count
        if pending_count <= max_size
        else pending_count // _divide_rounding_up(pending_count, max(max_size, 1))
    )
    wave.issued_count += wave_size
    child_wave.start, child_wave.end = wave.end, wave.end + wave_size
    child_wave.first_request = wave.start * stack.frame_size + wave.completed_count
    child_wave.stage = JOIN_STAGE if level == TILE_LEVEL else FIRST_HALF_STAGE
    return True


@inline
def _finish_stage(stack: JumpStack) -> None:
    """Return to the parent wave after JOIN_STAGE, then start a child wave if one is needed."""
    depth = stack.status[0].depth
    wave = stack.waves[depth]
    if wave.stage == JOIN_STAGE:
        depth -= 1
    else:
        wave.stage += 1
        _compact_requests(stack, wave)
    stack.status[0].depth = depth + (depth >= 0 and _start_child_wave(stack, depth))


@inline
def schedule_next_chunk(
    arrays: NodeArrays, stack: JumpStack, queue: Array, is_first_call: bool
) -> Word:
    """Return the leader's next chunk index, starting a new stage if needed, or NO_CHUNK.

    NO_CHUNK ends the slice: the jump is finished, or the budget or the store's capacity is
    exhausted.
    """
    status = stack.status[0]
    if not is_first_call:
        status.serial_chunk -= 1
        chunk = status.serial_chunk if status.is_serial else claim_leader_chunk(queue)
        if chunk != NO_CHUNK:
            return chunk
        _finish_stage(stack)
    if status.depth < 0 or status.budget <= 0:
        return NO_CHUNK
    wave = stack.waves[status.depth]
    frame_count = wave.end - wave.start
    if status.free_capacity < frame_count * stack.max_new_nodes:
        status.free_capacity = count_free_records(arrays)
    status.free_capacity -= frame_count * stack.max_new_nodes
    if status.free_capacity < 0:
        return NO_CHUNK
    status.budget -= frame_count + _STAGE_OVERHEAD_FRAMES
    is_base_case = stack.level - status.depth == TILE_LEVEL
    cost = frame_count * (
        _BASE_CASE_FRAME_COST if is_base_case else _FRAME_COST_BY_STAGE[wave.stage]
    )
    status.is_serial = cost < stack.min_parallel_cost or len(queue) == 1
    arrays.allocators[LEADER_INDEX].is_serial = status.is_serial
    status.parallel_frames += frame_count * (cost >= stack.min_parallel_cost)
    if status.is_serial:
        status.chunk_size = MAX_CHUNK_SIZE
        status.serial_chunk = _divide_rounding_up(frame_count, MAX_CHUNK_SIZE) - 1
        return status.serial_chunk
    chunk_size = status.chunk_size = _choose_chunk_size(frame_count, len(queue))
    return begin_round(queue, _divide_rounding_up(frame_count, chunk_size))
