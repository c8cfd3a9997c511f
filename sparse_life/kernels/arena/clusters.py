"""Splitting of the arena into clusters, and the proof that they never interact.

A *cluster* is a connected component of a recorded run's envelope, where two cells are connected if
they have a common neighbour. Different clusters therefore did not interact during the run. If each
is periodic within the run's duration, stationary clusters never will, and only the trajectories of
spaceships remain to be checked.

Nearby objects merge into clusters whose shapes rarely repeat, and so miss the cycle cache. It is
faster to connect only adjacent cells, and to check that each such *loose* cluster has the same
envelope when it runs in isolation.

A *group* is up to _MAX_GROUP_SIZE clusters with the same velocity. If the bounding boxes of two
groups never intersect, no pair of their members has to be checked.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint64

from ...compiler.jit import inline, kernel
from ...runtime.arrays import Array
from ..hashing import RecordArray, Word
from ..intrinsics import count_trailing_zeros
from ..stencil import CompiledRule
from .arena_step import count_recorded_cells, fill_arena, start_recording
from .cycles import NO_PERIOD, find_cycle, hash_shape
from .patches import (
    ENVELOPE_LAYER,
    NEXT_LAYER,
    NULL_PATCH,
    PATCH_SIDE,
    SELF_LINK,
    START_LAYER,
    Arena,
)

# The maximum distance between connected cells, for a loose cluster and for an ordinary one.
ADJACENT_DISTANCE, INTERACTION_DISTANCE = 1, 2

# The field names of these two records are a stored format: a pickled `Ash` contains them.
CYCLE_RECORD = np.dtype(
    [
        ("shape", np.uint64),
        ("period", np.int64),
        ("dx", np.int64),
        ("dy", np.int64),
        ("area_alone", np.int64),  # The cell count of its envelope over one period in isolation.
    ]
)
CLUSTER_RECORD = np.dtype(
    [
        *CYCLE_RECORD.descr,
        ("start", np.int64),  # The range in `ClusterList.cells` of its cells at the run's start.
        ("end", np.int64),
        ("area", np.int64),  # The cell count of its envelope.
        ("left", np.int64),  # The inclusive bounds of its envelope.
        ("top", np.int64),
        ("right", np.int64),
        ("bottom", np.int64),
    ]
)

_UNVISITED_LAYER = NEXT_LAYER  # This layer is unused between steps.
_MAX_GROUP_SIZE = 256
_COORDINATE_BITS = 6  # The bit width of a row or column index within a patch.
_COORDINATE_MASK = (1 << _COORDINATE_BITS) - 1


class ClusterList(NamedTuple):
    """The clusters found so far, with their cells."""

    records: RecordArray  # CLUSTER_RECORD [capacity]
    cells: Array  # int64 [capacity, 2]
    size: Array  # int64 [1]
    stack: Array  # int64 [capacity]


class PeriodBuffers(NamedTuple):
    arena: Arena  # Runs each cluster in isolation.
    scratch_cells: Array  # int64 [capacity, 2]
    cycle_cache: RecordArray  # CYCLE_RECORD [a power of two], indexed by the shape hash's low bits.


@inline
def _push_neighbours(arena: Arena, stack: Array, depth: Word, cell: Word, distance: Word) -> Word:
    """Push the unvisited envelope cells within `distance` of `cell`, and mark them as visited.

    Return the new `depth` of `stack`.
    """
    patch = arena.patches[cell >> 2 * _COORDINATE_BITS]
    y, x = cell >> _COORDINATE_BITS & _COORDINATE_MASK, cell & _COORDINATE_MASK
    for patch_dx in range(-int64(x < distance), int64(x + distance >= PATCH_SIDE) + 1):
        centre = x - patch_dx * PATCH_SIDE
        first_column, last_column = (
            max(centre - distance, 0),
            min(centre + distance, PATCH_SIDE - 1),
        )
        column_mask = uint64((2 << last_column) - (1 << first_column))
        for row in range(y - distance, y + distance + 1):
            patch_dy = int64(row >= PATCH_SIDE) - int64(row < 0)
            index = int64(patch.links[SELF_LINK + 3 * patch_dy + patch_dx])
            local_row = row - patch_dy * PATCH_SIDE
            bits = arena.rows[uint64(index), _UNVISITED_LAYER, uint64(local_row)] & column_mask
            while bits and depth < len(stack):
                column = count_trailing_zeros(bits)
                bits &= bits - uint64(1)
                arena.rows[index, _UNVISITED_LAYER, local_row] ^= uint64(1) << uint64(column)
                stack[depth] = (index << _COORDINATE_BITS | local_row) << _COORDINATE_BITS | column
                depth += 1
    return depth


@inline
def _flood_fill_cluster(
    arena: Arena, clusters: ClusterList, cluster: Any, seed: Word, distance: Word
) -> bool:
    """Flood-fill the envelope from the cell `seed`, connecting cells up to `distance` apart.

    Mark the cells as visited, and record the area, bounds and initial cells in `cluster`. Return
    False if the capacity of `clusters` is exceeded.
    """
    cluster.area = 0
    cluster.left = 1 << 62
    cluster.top = 1 << 62
    cluster.right = cluster.bottom = -cluster.left
    depth = _push_neighbours(arena, clusters.stack, 0, seed, 0)
    while depth:
        if depth == len(clusters.stack) or cluster.end == len(clusters.cells):
            return False
        depth -= 1
        cluster.area += 1
        cell = clusters.stack[depth]
        index = cell >> 2 * _COORDINATE_BITS
        row = cell >> _COORDINATE_BITS & _COORDINATE_MASK
        column = cell & _COORDINATE_MASK
        x = arena.patches[index].x * PATCH_SIDE + column
        y = arena.patches[index].y * PATCH_SIDE + row
        cluster.left, cluster.right = min(cluster.left, x), max(cluster.right, x)
        cluster.top, cluster.bottom = min(cluster.top, y), max(cluster.bottom, y)
        clusters.cells[cluster.end, 0] = x
        clusters.cells[cluster.end, 1] = y
        cluster.end += int64(arena.rows[index, START_LAYER, row]) >> column & 1
        depth = _push_neighbours(arena, clusters.stack, depth, cell, distance)
    return True


@kernel
def split_clusters(arena: Arena, clusters: ClusterList, distance: int, patch_filter: int) -> bool:
    """Stop recording and append the run's clusters to `clusters`. Return False on overflow.

    Unless `patch_filter` is NULL_PATCH, append only the clusters that have cells in that patch.
    """
    arena.status[0].is_recording = False
    for index in range(NULL_PATCH + 1, arena.status[0].patch_count):
        for row in range(PATCH_SIDE):
            arena.rows[index, _UNVISITED_LAYER, row] = arena.rows[index, ENVELOPE_LAYER, row]
    for index in range(
        patch_filter or NULL_PATCH + 1,
        patch_filter + 1 if patch_filter else arena.status[0].patch_count,
    ):
        for row in range(PATCH_SIDE):
            while arena.rows[index, _UNVISITED_LAYER, row]:
                cluster_count = clusters.size[0]
                if cluster_count == len(clusters.records):
                    return False
                cluster = clusters.records[cluster_count]
                cluster.start = cluster.end = (
                    clusters.records[cluster_count - 1].end if cluster_count else 0
                )
                column = count_trailing_zeros(arena.rows[index, _UNVISITED_LAYER, row])
                seed = (index << _COORDINATE_BITS | row) << _COORDINATE_BITS | column
                if not _flood_fill_cluster(arena, clusters, cluster, seed, distance):
                    return False
                cluster.shape = hash_shape(clusters.cells[cluster.start : cluster.end])
                clusters.size[0] += 1
    return True


@kernel
def find_periods(
    clusters: ClusterList,
    first_index: int,
    period_buffers: PeriodBuffers,
    rule: CompiledRule,
    max_period: int,
    max_patch_steps: int,
    require_all: bool,
) -> bool:
    """Record the period of each cluster from `first_index` on. Return True if all are periodic.

    A cluster with no period up to `max_period` gets NO_PERIOD, and ends the search if `require_all`
    is True.
    """
    are_all_periodic = True
    for index in range(first_index, clusters.size[0]):
        cluster = clusters.records[index]
        cache_entry = period_buffers.cycle_cache[
            cluster.shape & uint64(len(period_buffers.cycle_cache) - 1)
        ]
        cycle = (cache_entry.period, cache_entry.dx, cache_entry.dy)
        cluster.area_alone = cache_entry.area_alone
        if cache_entry.shape != cluster.shape:
            fill_arena(period_buffers.arena, clusters.cells[cluster.start : cluster.end])
            start_recording(period_buffers.arena)
            cycle = find_cycle(
                period_buffers.arena,
                rule,
                max_period,
                max_patch_steps,
                period_buffers.scratch_cells,
            )
            cluster.area_alone = count_recorded_cells(period_buffers.arena)[0]
        cluster.period, cluster.dx, cluster.dy = cycle
        if NO_PERIOD < cluster.period <= max_period:
            cache_entry.shape = cluster.shape
            cache_entry.area_alone = cluster.area_alone
            cache_entry.period, cache_entry.dx, cache_entry.dy = cycle
            continue
        cluster.period = NO_PERIOD
        are_all_periodic = False
        if require_all:
            break
    return are_all_periodic


@inline
def _compute_time_interval(
    lower_bound: float, upper_bound: float, speed: float
) -> tuple[float, float]:
    """Return the interval of times t for which `lower_bound` <= `speed` * t <= `upper_bound`."""
    if speed == 0:
        return (-np.inf, np.inf) if lower_bound <= 0 <= upper_bound else (np.inf, -np.inf)
    return min(lower_bound / speed, upper_bound / speed), max(
        lower_bound / speed, upper_bound / speed
    )


@inline
def _can_collide(record: Any, other_record: Any) -> bool:
    """Return True if the moving boxes of two clusters or groups may ever interact."""
    vx = record.dx / record.period - other_record.dx / other_record.period
    vy = record.dy / record.period - other_record.dy / other_record.period
    margin_x = INTERACTION_DISTANCE + abs(record.dx) + abs(other_record.dx)
    margin_y = INTERACTION_DISTANCE + abs(record.dy) + abs(other_record.dy)
    x_interval = _compute_time_interval(
        other_record.left - record.right - margin_x, other_record.right - record.left + margin_x, vx
    )
    y_interval = _compute_time_interval(
        other_record.top - record.bottom - margin_y, other_record.bottom - record.top + margin_y, vy
    )
    return max(x_interval[0], y_interval[0], 0.0) <= min(x_interval[1], y_interval[1])


@inline
def _has_same_velocity(record: Any, other_record: Any) -> bool:
    has_same_x_velocity = record.dx * other_record.period == other_record.dx * record.period
    return bool(
        has_same_x_velocity and record.dy * other_record.period == other_record.dy * record.period
    )


@inline
def _add_cluster_to_group(group: Any, cluster: Any) -> None:
    """Add `cluster` to `group`, which keeps the longest period and so the largest displacement."""
    if cluster.period > group.period:
        group.period = cluster.period
        group.dx = cluster.dx
        group.dy = cluster.dy
    group.left, group.right = min(group.left, cluster.left), max(group.right, cluster.right)
    group.top, group.bottom = min(group.top, cluster.top), max(group.bottom, cluster.bottom)
    group.end += 1


@inline
def _group_clusters_by_velocity(clusters: ClusterList, first_index: Word) -> Word:
    """Group the clusters from `first_index` on by velocity. Return the group records' end index.

    Group records follow the cluster records in `clusters.records`. The `start` and `end` of each
    delimit its member indices in `clusters.stack`. Return 0 if the records do not fit.
    """
    records = clusters.records
    members = clusters.stack
    cluster_count = clusters.size[0] - first_index
    for position in range(cluster_count):
        members[position] = first_index + position
    end = clusters.size[0]
    grouped_count = 0
    while grouped_count < cluster_count:
        reference_cluster = records[members[grouped_count]]
        first_group = end
        for position in range(grouped_count, cluster_count):
            if not _has_same_velocity(reference_cluster, records[members[position]]):
                continue
            if end == first_group or grouped_count - records[end - 1].start == _MAX_GROUP_SIZE:
                if end == len(records):
                    return 0
                records[end] = records[members[position]]
                records[end].start = records[end].end = grouped_count
                end += 1
            _add_cluster_to_group(records[end - 1], records[members[position]])
            members[position], members[grouped_count] = members[grouped_count], members[position]
            grouped_count += 1
    return end


@inline
def _can_members_collide(clusters: ClusterList, group: Any, other_group: Any) -> bool:
    """Return True if a member of `group` may collide with a different member of `other_group`."""
    for member in clusters.stack[group.start : group.end]:
        if _can_collide(clusters.records[member], other_group):
            for other_member in clusters.stack[other_group.start : other_group.end]:
                if member != other_member and _can_collide(
                    clusters.records[member], clusters.records[other_member]
                ):
                    return True
    return False


@kernel
def is_collision_free(clusters: ClusterList, first_index: int, loose_window: int) -> bool:
    """Return True if the periodic clusters from `first_index` on can never interact.

    `loose_window` is the recorded run's length in generations for loose clusters, and otherwise 0.
    """
    for index in range(first_index, clusters.size[0] if loose_window else 0):
        record = clusters.records[index]
        if loose_window % record.period or not (
            record.dx or record.dy or record.area == record.area_alone
        ):
            return False
    end = _group_clusters_by_velocity(clusters, first_index)
    for index in range(clusters.size[0], end):
        for other_index in range(index, end):
            record = clusters.records[index]
            other_record = clusters.records[other_index]
            is_loose_spaceship = loose_window and (record.dx or record.dy)
            may_collide = (
                is_loose_spaceship or not _has_same_velocity(record, other_record)
            ) and _can_collide(record, other_record)
            if may_collide and _can_members_collide(clusters, record, other_record):
                return False
    return bool(end >= clusters.size[0])
