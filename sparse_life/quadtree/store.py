"""The process-wide node store: its lock, its roots, its growth and its garbage collection.

A node survives a collection while it is reachable from a `Pin`, or is an argument of
`intern_branches`. Code that creates nodes holds `node_store.lock` until its result is pinned. Code
that only reads pinned nodes needs no lock: nodes never move, and growth leaves the old arrays valid
for any reader that still references them.
"""

import threading
import weakref

import numpy as np

from ..kernels.store import nodes
from ..kernels.store.nodes import (
    BRANCH_RECORD,
    BUCKET_SIZE,
    FREE,
    LEAF_SIDE,
    NODE_ID,
    SLOTS_PER_NODE,
    NodeArrays,
)
from ..kernels.thread_pool import MAX_WORKERS
from ..runtime.arrays import Array, allocate_aligned_zeros
from ..runtime.fork_safety import register_fork_lock
from ..runtime.memory import can_exceed_limit, memory_budget
from . import capacity_policy
from .capacity_policy import MemoRetention
from .garbage_collector import GarbageCollector

# A record, its hash table slots and one type byte.
BYTES_PER_NODE = BRANCH_RECORD.itemsize + 4 * SLOTS_PER_NODE + 1

_INITIAL_CAPACITY = 1 << 14
_MIN_NODES_PER_WORKER = 16 * nodes.BLOCK_SIZE  # Each worker reserves one block of nodes.
_NO_NODES = np.zeros(0, NODE_ID)


class Pin:
    """A garbage collection root that retains `nodes` and their descendants. `nodes` may change."""

    __slots__ = ("__weakref__", "nodes")

    def __init__(self, nodes: Array) -> None:
        self.nodes = nodes
        # The callback is one C call, so it is safe on any thread and during any allocation.
        node_store.pins.add(weakref.ref(self, node_store.pins.discard))


class NodeStore:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.pins: set[weakref.ref[Pin]] = set()
        memory_budget.store_bytes = _INITIAL_CAPACITY * BYTES_PER_NODE
        memory_budget.shrink_store = self.shrink_capacity
        self._records = allocate_aligned_zeros(_INITIAL_CAPACITY, BRANCH_RECORD)
        self.arrays = _create_node_arrays(self._records)
        self._has_hash_table = True  # False after a cancelled collection or resize.

    @property
    def capacity(self) -> int:
        return len(self.arrays.node_types)

    @property
    def max_workers(self) -> int:
        """The maximum number of threads that can create nodes concurrently."""
        return len(self.arrays.allocators)

    @property
    def free_count(self) -> int:
        allocated_counts = self.arrays.allocators["node_count"].tolist()
        return int(
            self.capacity - 1 - len(allocated_counts) * nodes.BLOCK_SIZE - sum(allocated_counts)
        )

    @property
    def is_at_limit(self) -> bool:
        return self.capacity * capacity_policy.MIN_GROWTH_FACTOR >= self._max_capacity

    @property
    def new_leaf_count(self) -> int:
        """The number of leaves created since the last collection or resize."""
        return int(sum(self.arrays.allocators["leaf_count"].tolist()))

    def get_children(self, branches: Array | int | slice) -> Array:
        """Return the children of `branches`, along a new last axis: NW, NE, SW, SE."""
        return self.arrays.words.view(NODE_ID)[:, :4][branches]

    def get_leaf_rows(self, leaves: Array) -> Array:
        """Return the cells of `leaves`, along a new last axis: 16 rows of 16 bits."""
        return self.arrays.leaves.take(leaves, axis=0)

    def intern_branches(self, children: Array) -> Array:
        """Return the unique branch for each group of four `children` along the last axis."""
        flat_children = np.ascontiguousarray(children, NODE_ID).reshape(-1, 4)
        branches = np.empty(len(flat_children), NODE_ID)
        self.reserve_nodes(len(flat_children), extra_roots=flat_children)
        nodes.intern_nodes(self.arrays, flat_children.view(np.uint64), nodes.BRANCH, branches)
        return branches.reshape(children.shape[:-1])

    def intern_leaves(self, rows: Array) -> Array:
        """Return the unique leaf for each group of 16 `rows` along the last axis."""
        flat_rows = np.ascontiguousarray(rows, np.uint16).reshape(-1, LEAF_SIDE)
        leaves = np.empty(len(flat_rows), NODE_ID)
        self.reserve_nodes(len(flat_rows))
        nodes.intern_nodes(self.arrays, flat_rows.view(np.uint64), nodes.LEAF, leaves)
        return leaves.reshape(rows.shape[:-1])

    def reserve_nodes(
        self, required_count: int, extra_roots: Array = _NO_NODES, created_count: int = 0
    ) -> None:
        """Collect or grow until `required_count` nodes are free. Pins and `extra_roots` survive.

        `created_count` is the number of nodes that the caller has created. If they fill much of the
        store, it grows before collecting, since the caller would have to recreate them.
        """
        if not self._has_hash_table:
            self.collect_garbage(extra_roots)
        if self.free_count >= required_count:
            return
        memory_budget.trim_heap()
        if capacity_policy.should_grow_first(self.capacity, self._max_capacity, created_count):
            self._grow_capacity(required_count)
        if self.free_count >= required_count:
            return
        for retention in capacity_policy.list_retention_policies(
            self.capacity, created_count if self.is_at_limit else 0
        ):
            self.collect_garbage(extra_roots, retention)
            if self.free_count < max(required_count, self.capacity // 2):
                self._grow_capacity(required_count)
            allowed_capacity = min(self.capacity, max(self._max_capacity, _INITIAL_CAPACITY))
            excess_capacity = 0 if can_exceed_limit() else self.capacity - allowed_capacity
            if not capacity_policy.should_evict_more_memos(
                self.free_count - excess_capacity, required_count, allowed_capacity
            ):
                return
        if capacity_policy.is_full(
            self.free_count - excess_capacity, required_count, allowed_capacity
        ):
            if not can_exceed_limit():
                raise memory_budget.create_limit_error()
            self.resize_arrays(
                int(self.capacity * capacity_policy.MIN_GROWTH_FACTOR) + required_count
            )

    def collect_garbage(
        self, extra_roots: Array = _NO_NODES, retention: MemoRetention = MemoRetention.REACHABLE
    ) -> None:
        """Free every node that is unreachable from pins, `extra_roots` and retained memos."""
        with self.lock:
            pins = filter(None, (reference() for reference in self.pins.copy()))
            roots = np.concatenate([extra_roots.ravel(), *(pin.nodes.ravel() for pin in pins)])
            collector = GarbageCollector(self.arrays)
            was_cancelled = not self._has_hash_table
            self._has_hash_table = False
            if was_cancelled:
                collector.clear_marks()
            collector.mark_reachable_nodes(
                roots, include_results=retention is MemoRetention.REACHABLE
            )
            long_step_limit, recently_used_limit = capacity_policy.compute_memo_limits(
                self.capacity, collector.marked_count
            )
            if retention is MemoRetention.MOST_EXPENSIVE:
                collector.mark_long_step_memos(long_step_limit)
            if retention in (MemoRetention.MOST_EXPENSIVE, MemoRetention.RECENTLY_USED):
                collector.mark_used_memos(recently_used_limit)
            collector.sweep_unmarked_nodes()
            self._has_hash_table = True

    def shrink_capacity(self) -> None:
        """Collect garbage, evicting all memos, and shrink the store if its upper half is unused."""
        with self.lock:
            self.collect_garbage(retention=MemoRetention.NONE)
            is_used = self.arrays.node_types != FREE
            end = len(is_used) - int(is_used[::-1].argmax()) if is_used.any() else 0
            # A smaller saving does not justify the copy.
            if end + _INITIAL_CAPACITY < self.capacity // 2:
                self.resize_arrays(end + _INITIAL_CAPACITY)

    @property
    def _max_capacity(self) -> int:
        return min(memory_budget.max_store_bytes // BYTES_PER_NODE, nodes.MAX_CAPACITY)

    def _grow_capacity(self, required_count: int) -> None:
        max_capacity = self._max_capacity
        capacity = capacity_policy.compute_next_capacity(
            self.capacity, self.capacity - self.free_count + required_count, max_capacity
        )
        if capacity > self.capacity:
            self.resize_arrays(
                capacity, capacity_policy.compute_allocation_size(capacity, max_capacity)
            )

    def resize_arrays(self, capacity: int, allocation_size: int = 0) -> None:
        """Resize to `capacity` nodes, allocating up to `allocation_size` records for growth.

        Every node id in use must be less than `capacity`. The caller must hold `lock`.
        """
        if not self._has_hash_table:
            self.collect_garbage()
        # Reserve the memory first, so that no engine reserves it concurrently.
        memory_budget.store_bytes = capacity * BYTES_PER_NODE
        old_arrays = self.arrays
        records = self._records
        copied_count = min(capacity, self.capacity)
        if not self.capacity <= capacity <= len(records):
            try:
                records = allocate_aligned_zeros(max(capacity, allocation_size), BRANCH_RECORD)
            except MemoryError:  # Under an address space limit, untouched pages also count.
                records = allocate_aligned_zeros(capacity, BRANCH_RECORD)
            records.view(np.uint64).reshape(len(records), -1)[:copied_count] = old_arrays.words[
                :copied_count
            ]
        new_arrays = _create_node_arrays(records[:capacity])
        new_arrays.node_types[:copied_count] = old_arrays.node_types[:copied_count]
        new_arrays.allocators[0]["node_count"] = old_arrays.allocators["node_count"].sum()
        self._has_hash_table = False
        self.arrays = new_arrays
        self._records = records
        del old_arrays
        memory_budget.trim_heap()
        GarbageCollector(new_arrays).rebuild_hash_table(copied_count)
        self._has_hash_table = True


def _create_node_arrays(records: Array) -> NodeArrays:
    capacity = len(records)
    worker_count = min(capacity // _MIN_NODES_PER_WORKER, MAX_WORKERS)
    return NodeArrays(
        branches=records,
        leaves=records.view(np.uint16).reshape(capacity, -1),
        words=records.view(np.uint64).reshape(capacity, -1),
        node_types=allocate_aligned_zeros(capacity, np.uint8),
        slots=allocate_aligned_zeros(capacity * SLOTS_PER_NODE & -BUCKET_SIZE, np.uint32),
        id_mask=(1 << (capacity - 1).bit_length()) - 1,
        allocators=allocate_aligned_zeros(worker_count, nodes.ALLOCATOR_RECORD),
        next_block=np.ones(1, np.int64),
    )


node_store = NodeStore()
register_fork_lock(node_store.lock)
