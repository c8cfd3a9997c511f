"""The growth and eviction policy of the node store, as pure functions. Sizes are in nodes."""

import os
from enum import Enum, auto

SMALL_STORE_CAPACITY = 1 << 21  # Up to this size (88 MB), prefer growth to memo eviction.
MIN_GROWTH_FACTOR = 1.125  # A smaller increase does not justify the copy.

# The minimum growth factors, if the memory limit allows.
_SMALL_STORE_GROWTH_FACTOR = 3
_LARGE_STORE_GROWTH_FACTOR = 1.5
_MIN_FREE_DIVISOR = 16  # With under 1/16 of the store free, garbage collection would dominate.
_MEMO_RETENTION_FREE_DIVISOR = 4
_PREALLOCATION_FACTOR = 2048
_MAX_OVERCOMMIT_FACTOR = 1.3  # Headroom for saving. The store's arrays still fit in the limit.
# Fractions of the capacity that pinned nodes do not use.
_LONG_STEP_MEMO_FRACTION = 0.4
_MEMO_FRACTION = 0.55


class MemoRetention(Enum):
    """The HashLife memos that a garbage collection retains, with their squares and results."""

    REACHABLE = auto()  # Those reachable from pinned nodes through children and results.
    # Those with the longest steps, which cost the most to recompute, and then RECENTLY_USED.
    MOST_EXPENSIVE = auto()
    RECENTLY_USED = auto()  # Those used since the last collection.
    NONE = auto()


def should_grow_first(capacity: int, max_capacity: int, created_count: int = 0) -> bool:
    """Return True to grow before collecting: `created_count` is high or the store is small."""
    return created_count > capacity // 4 or capacity * _SMALL_STORE_GROWTH_FACTOR < min(
        SMALL_STORE_CAPACITY, max_capacity // 2
    )


def list_retention_policies(capacity: int, created_count: int) -> list[MemoRetention]:
    """Return the retention policies to try, in order, until a collection frees enough nodes.

    MOST_EXPENSIVE applies only if `created_count` exceeds `capacity`. Otherwise the memos of
    earlier runs would never be evicted.
    """
    first_policy = (
        [MemoRetention.MOST_EXPENSIVE] if created_count > capacity else [MemoRetention.REACHABLE]
    )
    return [*first_policy, MemoRetention.RECENTLY_USED, MemoRetention.NONE]


def compute_memo_limits(capacity: int, pinned_count: int) -> tuple[int, int]:
    """Return the limits on marked nodes for long-step memos and for recently used memos."""
    unpinned_capacity = capacity - pinned_count
    return pinned_count + int(unpinned_capacity * _LONG_STEP_MEMO_FRACTION), pinned_count + int(
        unpinned_capacity * _MEMO_FRACTION
    )


def compute_next_capacity(capacity: int, required_capacity: int, max_capacity: int) -> int:
    """Return the next capacity for `required_capacity` nodes, or `capacity` if it cannot grow.

    The result is `max_capacity` divided by a power of two, so that the old arrays plus their copy
    use barely more memory than the new arrays when full.
    """
    growth_factor = (
        _SMALL_STORE_GROWTH_FACTOR
        if capacity < SMALL_STORE_CAPACITY // 2
        else _LARGE_STORE_GROWTH_FACTOR
    )
    new_capacity = max_capacity
    while new_capacity // 2 >= max(capacity * growth_factor, required_capacity):
        new_capacity //= 2
    return new_capacity if new_capacity > capacity * MIN_GROWTH_FACTOR else capacity


def compute_allocation_size(
    capacity: int, max_capacity: int, is_windows: bool = os.name == "nt"
) -> int:
    """Return `capacity` plus space for growth, except on Windows, which commits unused pages."""
    preallocation_size = (
        0
        if is_windows
        else min(capacity * _PREALLOCATION_FACTOR, int(max_capacity * _MAX_OVERCOMMIT_FACTOR))
    )
    return max(capacity, preallocation_size)


def should_evict_more_memos(free_count: int, required_count: int, capacity: int) -> bool:
    """Return True if a collection that retained memos left too few free nodes."""
    return free_count < max(required_count, capacity // _MEMO_RETENTION_FREE_DIVISOR)


def is_full(free_count: int, required_count: int, capacity: int) -> bool:
    """Return True if a collection that retained only pinned nodes left too few free nodes."""
    return free_count < max(required_count, capacity // _MIN_FREE_DIVISOR)
