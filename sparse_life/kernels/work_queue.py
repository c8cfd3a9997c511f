"""A work-stealing queue for threads within one kernel, for rounds that last microseconds.

The *leader* thread splits a round into chunks, and assigns each worker a contiguous range of them.
A worker that has finished its range steals from the others. So the leader never waits for a
*helper* thread that is late or absent, only for a chunk in progress. The result must not depend on
which thread runs a chunk.

A work queue is an int64 array with one row per worker, padded to avoid false sharing.
"""

from ..compiler.jit import inline
from ..runtime.arrays import Array
from .hashing import Word
from .intrinsics import atomic_add, atomic_load, atomic_store, yield_thread

LEADER_INDEX = 0
NO_CHUNK = -1

# The columns of a row. The later ones hold values that other threads read less often.
CHUNK_RANGE_COLUMN = 0  # The low half is the next chunk, and the high half is the range's end.
FINISHED_COUNT_COLUMN = 16  # The number of chunks from any range that the worker has completed.
ISSUED_COUNT_COLUMN = 32  # This and the next are used only in the leader's row.
SHUTDOWN_FLAG_COLUMN = 48
ROW_SIZE = 64

_HALF_WORD_BITS = 32
_LOW_HALF_MASK = (1 << _HALF_WORD_BITS) - 1
_MAX_SPINS_BEFORE_YIELD = 2000


@inline
def _claim_chunk(queue: Array, owner: Word) -> Word:
    chunk_range = atomic_load(queue, owner * ROW_SIZE + CHUNK_RANGE_COLUMN)
    if chunk_range & _LOW_HALF_MASK < chunk_range >> _HALF_WORD_BITS:
        chunk_range = atomic_add(queue, owner * ROW_SIZE + CHUNK_RANGE_COLUMN, 1)
        if chunk_range & _LOW_HALF_MASK < chunk_range >> _HALF_WORD_BITS:
            return chunk_range & _LOW_HALF_MASK
    return NO_CHUNK


@inline
def _claim_or_steal_chunk(queue: Array, worker: Word) -> Word:
    chunk = NO_CHUNK
    owner = worker
    for _ in range(len(queue)):
        chunk = _claim_chunk(queue, owner)
        if chunk != NO_CHUNK:
            break
        owner = owner + 1 if owner + 1 < len(queue) else LEADER_INDEX
    return chunk


@inline
def _spin_or_yield(spin_count: Word) -> Word:
    """Return `spin_count` + 1. Above _MAX_SPINS_BEFORE_YIELD, first yield the CPU."""
    if spin_count > _MAX_SPINS_BEFORE_YIELD:
        yield_thread()
    return spin_count + 1


@inline
def begin_round(queue: Array, chunk_count: Word) -> Word:
    """Distribute `chunk_count` chunks among the workers. Return 0, the leader's first chunk."""
    if chunk_count > 1:
        queue[LEADER_INDEX, ISSUED_COUNT_COLUMN] += chunk_count - 1
        for worker in range(len(queue)):
            start = chunk_count * worker // len(queue)
            end = chunk_count * (worker + 1) // len(queue)
            atomic_store(
                queue,
                worker * ROW_SIZE + CHUNK_RANGE_COLUMN,
                max(end, 1) << _HALF_WORD_BITS | max(start, 1),
            )
    return 0


@inline
def claim_leader_chunk(queue: Array) -> Word:
    """Claim a chunk for the leader. If none is left, wait for the helpers and return NO_CHUNK."""
    chunk = _claim_or_steal_chunk(queue, LEADER_INDEX)
    if chunk != NO_CHUNK:
        queue[LEADER_INDEX, FINISHED_COUNT_COLUMN] += 1
        return chunk
    spin_count = 0
    while True:
        finished_count = 0
        for worker in range(len(queue)):
            finished_count += atomic_load(queue, worker * ROW_SIZE + FINISHED_COUNT_COLUMN)
        if finished_count == queue[LEADER_INDEX, ISSUED_COUNT_COLUMN]:
            return NO_CHUNK
        spin_count = _spin_or_yield(spin_count)


@inline
def claim_helper_chunk(queue: Array, worker: Word, finished_count: Word) -> Word:
    """Publish the total `finished_count`, and wait for a chunk. Return NO_CHUNK on shutdown."""
    atomic_store(queue, worker * ROW_SIZE + FINISHED_COUNT_COLUMN, finished_count)
    chunk = NO_CHUNK
    spin_count = 0
    while chunk == NO_CHUNK and not atomic_load(
        queue, LEADER_INDEX * ROW_SIZE + SHUTDOWN_FLAG_COLUMN
    ):
        chunk = _claim_or_steal_chunk(queue, worker)
        spin_count = _spin_or_yield(spin_count)
    return chunk
