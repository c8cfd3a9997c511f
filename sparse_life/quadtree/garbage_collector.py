"""The driver of `kernels.store.garbage_collection`: passes in slices, with checkpoints."""

import numpy as np

from ..kernels.store import garbage_collection
from ..kernels.store.garbage_collection import (
    CLEAR_TABLE,
    MARK,
    MARK_MEMOS,
    MARK_WITH_RESULTS,
    REHASH,
    RELEASE,
    SCRATCH_SIZE,
    STATUS_RECORD,
    SWEEP,
    UNMARK,
    GcPass,
)
from ..kernels.store.memos import USED_FLAG, get_result_exponents
from ..kernels.store.nodes import BRANCH, EMPTY_NODE, MARK_FLAG, NODE_ID, NodeArrays
from ..kernels.thread_pool import get_thread_count, open_work_queue
from ..kernels.work_queue import LEADER_INDEX
from ..runtime.arrays import Array, allocate_aligned_zeros, sort_unique_values
from ..runtime.progress import run_checkpoint

NODES_PER_SLICE = 400_000  # per thread
MIN_NODES_PER_THREAD = 10_000

# The speed of these passes, relative to the others.
_PASS_SPEED_FACTORS = {CLEAR_TABLE: 32, RELEASE: 32, UNMARK: 32}
_PARTITION_COUNT = 16  # Memos are marked one partition of the store at a time, up to a limit.
_SAMPLE_INTERVAL = 61
_ESTIMATED_NODES_PER_MEMO = 8


class GarbageCollector:
    """One mark-and-sweep collection.

    The hash table is invalid until `sweep_unmarked_nodes` returns, so the progress callback must
    not create nodes.
    """

    def __init__(self, arrays: NodeArrays) -> None:
        self._arrays = arrays
        self._traversed_count = 0
        self._capacity = len(arrays.node_types)
        self._gc_pass = GcPass(
            np.zeros(1, STATUS_RECORD),
            allocate_aligned_zeros(1, np.int64),
            allocate_aligned_zeros(1, np.int64),
        )

    @property
    def marked_count(self) -> int:
        return int(self._gc_pass.marked_count[0])

    def clear_marks(self) -> None:
        """Clear the marks left by a cancelled collection."""
        self._run_pass(UNMARK, 0, self._capacity)

    def mark_reachable_nodes(self, roots: Array, include_results: bool) -> None:
        """Mark the descendants of `roots` and, if `include_results`, their memoised results."""
        node_types = self._arrays.node_types
        worklist_length = self._gc_pass.worklist_length
        roots = sort_unique_values(roots)
        roots = roots[(roots != EMPTY_NODE) & (node_types[roots] < MARK_FLAG)]
        branches = roots[node_types[roots] == BRANCH]
        node_types[roots] |= MARK_FLAG
        self._arrays.slots[worklist_length[0] :][: len(branches)] = branches
        worklist_length += len(branches)
        self._gc_pass.marked_count[0] += len(roots)
        self._follow_links(include_results)

    def mark_long_step_memos(self, max_marked_count: int) -> None:
        """Mark the memos with the longest steps, until `max_marked_count` nodes are marked."""
        sample = slice(None, None, _SAMPLE_INTERVAL)
        memos = self._arrays.branches["memo"][sample][self._arrays.node_types[sample] & BRANCH != 0]
        exponents = np.sort(get_result_exponents(memos))[::-1]
        sample_index = 0
        while sample_index < len(exponents) and self.marked_count < max_marked_count:
            sample_index += (max_marked_count - self.marked_count) // (
                _SAMPLE_INTERVAL * _ESTIMATED_NODES_PER_MEMO
            )
            min_exponent = int(exponents[min(sample_index, len(exponents) - 1)])
            self._mark_memos(max_marked_count, min_exponent=min_exponent)
            sample_index = int(np.count_nonzero(exponents >= min_exponent))

    def mark_used_memos(self, max_marked_count: int) -> None:
        """Mark memos used since the last collection, until `max_marked_count` nodes are marked."""
        self._mark_memos(max_marked_count, tag_bits=USED_FLAG)

    def _mark_memos(self, max_marked_count: int, min_exponent: int = 0, tag_bits: int = 0) -> None:
        self._gc_pass = self._gc_pass._replace(min_exponent=min_exponent, tag_bits=tag_bits)
        for partition in range(_PARTITION_COUNT):
            if self.marked_count < max_marked_count:
                start, end = (
                    self._capacity * boundary // _PARTITION_COUNT
                    for boundary in (partition, partition + 1)
                )
                self._run_pass(MARK_MEMOS, start, end)
                self._follow_links(include_results=False)

    def _follow_links(self, include_results: bool) -> None:
        self._run_pass(
            MARK_WITH_RESULTS if include_results else MARK, self._traversed_count, self._capacity
        )
        self._traversed_count = int(self._gc_pass.worklist_length[0])

    def sweep_unmarked_nodes(self) -> None:
        self._run_pass(CLEAR_TABLE, 0, len(self._arrays.slots))
        self._run_pass(SWEEP, 0, self._capacity)
        self._run_pass(RELEASE, 0, self._capacity)
        self._arrays.allocators[:] = 0
        self._arrays.allocators[LEADER_INDEX]["node_count"] = self.marked_count
        self._arrays.next_block[0] = EMPTY_NODE + 1

    def rebuild_hash_table(self, end: int) -> None:
        """Insert every node into the empty hash table. All node ids are less than `end`."""
        self._run_pass(REHASH, 0, end)

    def _run_pass(self, pass_type: int, start: int, end: int) -> None:
        gc_pass = self._gc_pass
        status = self._gc_pass.status[0]
        speed_factor = _PASS_SPEED_FACTORS.get(pass_type, 1)
        status["pass_type"] = pass_type
        status["start"] = start
        worker_count = min(
            (end - start) // (MIN_NODES_PER_THREAD * speed_factor) + 1, get_thread_count()
        )

        def run_worker(queue: Array, worker_index: int) -> None:
            garbage_collection.run_gc_worker(
                self._arrays, gc_pass, end, np.empty(SCRATCH_SIZE, NODE_ID), queue, worker_index
            )

        while True:
            status["budget"] = NODES_PER_SLICE * speed_factor * worker_count
            with open_work_queue(run_worker, worker_count) as queue:
                run_worker(queue, LEADER_INDEX)
            if status["budget"] > 0:
                return
            run_checkpoint()
