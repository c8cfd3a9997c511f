"""The growth and eviction policy of the node store."""

import pytest

from sparse_life.quadtree import capacity_policy

MILLION = 10**6


@pytest.mark.parametrize(
    ("capacity", "required_capacity", "max_capacity", "expected_capacity"),
    [
        (1000, 1001, 64_000, 4000),  # at least triple, and max_capacity over a power of two
        (1000, 9000, 64_000, 16_000),
        (1000, 99_000, 64_000, 64_000),
        (4 * MILLION, 4 * MILLION, 64 * MILLION, 8 * MILLION),  # a large store only doubles
        (60_000, 61_000, 64_000, 60_000),  # too small an increase
        (64_000, 65_000, 1000, 64_000),  # the limit has been lowered
    ],
)
def test_next_capacity_is_power_of_two_fraction_of_maximum(
    capacity, required_capacity, max_capacity, expected_capacity
):
    assert (
        capacity_policy.compute_next_capacity(capacity, required_capacity, max_capacity)
        == expected_capacity
    )


@pytest.mark.parametrize(
    ("capacity", "max_capacity", "should_grow"),
    [(1000, MILLION, True), (200_000, MILLION, False), (MILLION, 99 * MILLION, False)],
)
def test_only_small_store_grows_before_collection(capacity, max_capacity, should_grow):
    assert capacity_policy.should_grow_first(capacity, max_capacity) == should_grow


@pytest.mark.parametrize(
    ("capacity", "is_windows", "expected_record_count"),
    [(100, False, 204_800), (MILLION, False, 1_300_000), (1000, True, 1000)],
)
def test_allocation_size_has_headroom_except_on_windows(
    capacity, is_windows, expected_record_count
):
    assert (
        capacity_policy.compute_allocation_size(capacity, MILLION, is_windows)
        == expected_record_count
    )


@pytest.mark.parametrize(
    ("free_count", "required_count", "should_evict", "is_full"),
    [(800, 10, False, False), (300, 10, True, False), (90, 10, True, True), (800, 900, True, True)],
)
def test_eviction_and_full_thresholds_depend_on_free_count(
    free_count, required_count, should_evict, is_full
):
    assert capacity_policy.should_evict_more_memos(free_count, required_count, 1600) == should_evict
    assert capacity_policy.is_full(free_count, required_count, 1600) == is_full
