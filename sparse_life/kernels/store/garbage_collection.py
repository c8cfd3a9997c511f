"""Mark-and-sweep garbage collection, as parallel passes that can pause between rounds.

MARK traverses breadth first, so that its cache misses overlap. Its worklist of branches reuses the
memory of the hash table, which has to be rebuilt anyway.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint64

from ...compiler.jit import inline, kernel
from ...runtime.arrays import Array
from ..hashing import RecordArray, Word
from ..intrinsics import (
    atomic_add,
    atomic_or,
    atomic_set_if_zero,
    count_trailing_zeros,
    prefetch_element,
)
from ..work_queue import LEADER_INDEX, NO_CHUNK, begin_round, claim_helper_chunk, claim_leader_chunk
from .memos import STEP_MASK, USED_FLAG, is_result_tag, read_memo, write_memo
from .nodes import (
    BRANCH,
    EMPTY_NODE,
    FREE,
    MARK_FLAG,
    NodeArrays,
    compute_table_entry,
    find_empty_slots,
    get_children,
    get_next_bucket,
)

# The pass types. The first two iterate over the growing worklist, the others over ids or slots.
MARK = 0  # Mark the children of the branches in the worklist.
MARK_WITH_RESULTS = 1
MARK_MEMOS = 2  # Mark the branches whose memos match the `GcPass` filter, and their results.
CLEAR_TABLE = 3
SWEEP = 4  # Insert the marked nodes in the table, and clear memos that refer to unmarked nodes.
RELEASE = 5  # Free the unmarked nodes, and unmark the others.
UNMARK = 6
REHASH = 7  # Insert every node in a new table.

STATUS_RECORD = np.dtype([(name, np.int64) for name in ("pass_type", "start", "end", "budget")])

CHUNK_SIZE = 512  # The number of nodes that a thread takes at a time.
SCRATCH_SIZE = 5 * CHUNK_SIZE + 1

_PREFETCH_DISTANCE = 16
_ROUND_OVERHEAD_NODES = 64


class GcPass(NamedTuple):
    status: RecordArray  # STATUS_RECORD [1]. `start` and `end` delimit the current round.
    worklist_length: Array  # int64 [1]
    marked_count: Array  # int64 [1]. The number of marked nodes, including leaves.
    # MARK_MEMOS selects memos for steps of at least 2^min_exponent whose tags contain `tag_bits`.
    min_exponent: int = 0
    tag_bits: int = 0


@inline
def _mark_nodes(arrays: NodeArrays, job: GcPass, nodes: Array, node_count: Word) -> None:
    """Mark the first `node_count` of `nodes`, and append newly marked branches to the worklist."""
    unmarked_count = branch_count = 0
    for index in range(uint64(node_count)):
        node = nodes[uint64(unmarked_count)] = nodes[index]
        unmarked_count += (arrays.node_types[node] < MARK_FLAG) & (node != EMPTY_NODE)
    marked_count = 0
    for index in range(uint64(unmarked_count)):
        node = nodes[uint64(branch_count)] = nodes[index]
        node_type = atomic_or(arrays.node_types, node, MARK_FLAG)
        branch_count += node_type == BRANCH
        marked_count += node_type < MARK_FLAG
    atomic_add(job.marked_count, 0, marked_count)
    start = uint64(atomic_add(job.worklist_length, 0, branch_count))
    for index in range(uint64(branch_count)):
        arrays.slots[start + index] = nodes[index]


@inline
def _list_links(arrays: NodeArrays, ids: range, includes_results: bool, nodes: Array) -> Word:
    node_count = uint64(0)
    for position in ids:
        prefetch_element(
            arrays.branches, arrays.slots[min(position + _PREFETCH_DISTANCE, ids.stop - 1)]
        )
        branch = arrays.slots[position]
        tag, result = read_memo(arrays, branch)
        for child in get_children(arrays, branch):
            nodes[node_count] = child
            node_count += uint64(1)
        nodes[node_count] = result
        node_count += uint64(includes_results & is_result_tag(tag))
    return node_count


@inline
def _list_memos(arrays: NodeArrays, job: GcPass, ids: range, nodes: Array) -> Word:
    node_count = uint64(0)
    for node in ids:
        tag, result = read_memo(arrays, node)
        has_result = (
            (arrays.node_types[uint64(node)] & BRANCH != 0) & (tag != 0) & is_result_tag(tag)
        )
        is_selected = (tag & STEP_MASK >= job.min_exponent) & (tag & job.tag_bits == job.tag_bits)
        nodes[node_count] = node
        nodes[node_count + uint64(1)] = result
        node_count += uint64(2 * (has_result & is_selected))
    return node_count


@inline
def _list_allocated_nodes(
    arrays: NodeArrays, ids: range, min_node_type: Word, nodes: Array
) -> Word:
    node_count = uint64(0)
    for node in ids:
        nodes[node_count] = node
        node_count += uint64(arrays.node_types[uint64(node)] >= min_node_type)
    return node_count


@inline
def _clear_dangling_memos(arrays: NodeArrays, nodes: Array, node_count: Word) -> None:
    for index in range(node_count):
        node = nodes[index]
        if arrays.node_types[node] & BRANCH:
            tag, value = read_memo(arrays, node)
            if is_result_tag(tag):
                is_retained = (arrays.node_types[uint64(value)] >= MARK_FLAG) | (
                    value == EMPTY_NODE
                )
                write_memo(arrays, node, (tag & ~USED_FLAG) * is_retained, value * is_retained)


@inline
def _insert_nodes(arrays: NodeArrays, nodes: Array, node_count: Word) -> None:
    for index in range(int64(node_count) + _PREFETCH_DISTANCE):
        if index < node_count:
            prefetch_element(arrays.slots, compute_table_entry(arrays, nodes[uint64(index)])[0])
        if index >= _PREFETCH_DISTANCE:
            bucket, entry = compute_table_entry(arrays, nodes[uint64(index - _PREFETCH_DISTANCE)])
            while True:
                empty_slots = find_empty_slots(arrays.slots, bucket)
                if not empty_slots:
                    bucket = get_next_bucket(arrays.slots, bucket)
                elif atomic_set_if_zero(
                    arrays.slots, bucket + uint64(count_trailing_zeros(empty_slots)), entry
                ):
                    break


@inline
def _process_chunk(arrays: NodeArrays, job: GcPass, nodes: Array, chunk: Word) -> None:
    status = job.status[0]
    node_types = arrays.node_types
    pass_type = status.pass_type
    start = status.start + chunk * CHUNK_SIZE
    ids = range(start, min(start + CHUNK_SIZE, status.end))
    if pass_type <= MARK_MEMOS:
        if pass_type == MARK_MEMOS:
            node_count = _list_memos(arrays, job, ids, nodes)
        else:
            node_count = _list_links(arrays, ids, pass_type == MARK_WITH_RESULTS, nodes)
        _mark_nodes(arrays, job, nodes, node_count)
    elif pass_type == CLEAR_TABLE:
        for slot in range(uint64(ids.start), uint64(ids.stop)):
            arrays.slots[slot] = 0
    elif pass_type in (SWEEP, REHASH):
        node_count = _list_allocated_nodes(
            arrays, ids, MARK_FLAG if pass_type == SWEEP else FREE + 1, nodes
        )
        if pass_type == SWEEP:
            _clear_dangling_memos(arrays, nodes, node_count)
        _insert_nodes(arrays, nodes, node_count)
    else:
        for node in range(uint64(ids.start), uint64(ids.stop)):
            is_retained = (node_types[node] >= MARK_FLAG) | (pass_type == UNMARK)
            node_types[node] = (node_types[node] & ~MARK_FLAG) * is_retained


@inline
def _schedule_next_chunk(job: GcPass, end: Word, queue: Array, is_first_call: bool) -> Word:
    status = job.status[0]
    if not is_first_call:
        chunk = claim_leader_chunk(queue)
        if chunk != NO_CHUNK:
            return chunk
        status.start = status.end
    remaining_count = (
        job.worklist_length[0] if status.pass_type <= MARK_WITH_RESULTS else end
    ) - status.start
    item_count = min(remaining_count, status.budget)
    if item_count <= 0:
        return NO_CHUNK
    status.end = status.start + item_count
    status.budget -= item_count + _ROUND_OVERHEAD_NODES
    return begin_round(queue, (item_count + CHUNK_SIZE - 1) // CHUNK_SIZE)


@kernel
def run_gc_worker(
    arrays: NodeArrays, job: GcPass, end: int, nodes: Array, queue: Array, worker: int
) -> None:
    """Run the pass `job` until it is finished or its budget is exhausted.

    `nodes` is this thread's scratch buffer.
    """
    finished_count = 0
    while True:
        if worker == LEADER_INDEX:
            chunk = _schedule_next_chunk(job, end, queue, not finished_count)
        else:
            chunk = claim_helper_chunk(queue, worker, finished_count)
        if chunk == NO_CHUNK:
            break
        _process_chunk(arrays, job, nodes, chunk)
        finished_count += 1
