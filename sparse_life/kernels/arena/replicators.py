"""Detection of a replicator that has escaped from a soup, which therefore never stabilises.

A *replicator* is a cluster that, in isolation, evolves into only copies of itself, and does so
again later. Only distant clusters are tested, since those near the soup are often destroyed.
"""

from ...compiler.jit import inline
from ..hashing import Word
from ..stencil import CompiledRule
from .arena_step import fill_arena, start_recording, step_arena
from .clusters import INTERACTION_DISTANCE, ClusterList, PeriodBuffers, find_periods, split_clusters
from .patches import NULL_PATCH, PATCH_SIDE, Arena

_MAX_GENERATIONS_PER_CELL = 12  # The slowest expansion at which a patch counts as distant.
_MIN_PATCH_POPULATION = 11  # A patch with fewer cells holds at most two gliders.
_MAX_TESTED_PATCHES = 4  # per call of `has_distant_replicator`
_MAX_REPLICATOR_CELLS = 100
_MAX_COPIES = 8
_MAX_GENERATIONS = 128
_MAX_PATCH_STEPS = 1000


@inline
def _has_only_copies(
    period_buffers: PeriodBuffers, clusters: ClusterList, shape_hash: Word
) -> bool:
    first_index = clusters.size[0]
    start_recording(period_buffers.arena)
    are_all_copies = split_clusters(
        period_buffers.arena, clusters, INTERACTION_DISTANCE, NULL_PATCH
    )
    for index in range(first_index, clusters.size[0]):
        are_all_copies &= clusters.records[index].shape == shape_hash
    clusters.size[0] = first_index
    return are_all_copies


@inline
def _is_replicator(
    period_buffers: PeriodBuffers, clusters: ClusterList, rule: CompiledRule, index: Word
) -> bool:
    cluster = clusters.records[index]
    status = period_buffers.arena.status[0]
    first_time = 0
    fill_arena(period_buffers.arena, clusters.cells[cluster.start : cluster.end])
    for time in range(1, _MAX_GENERATIONS + 1):
        step_arena(period_buffers.arena, rule, 1)
        if status.patch_steps > _MAX_PATCH_STEPS or not status.active_count:
            break
        copy_count, remainder = divmod(status.population, cluster.end - cluster.start)
        is_candidate = not remainder and 1 < copy_count <= _MAX_COPIES and time >= 2 * first_time
        if is_candidate and _has_only_copies(period_buffers, clusters, cluster.shape):
            if first_time:
                return True
            first_time = time
    return False


@inline
def has_distant_replicator(
    arena: Arena, period_buffers: PeriodBuffers, clusters: ClusterList, rule: CompiledRule
) -> bool:
    """Return True if a soup that started in patch (0, 0) contains a distant replicator.

    The unused capacity of `clusters` is a scratch buffer.
    """
    status = arena.status[0]
    first_index = clusters.size[0]
    tested_count = 0
    has_replicator = False
    for index in range(NULL_PATCH + 1, status.patch_count):
        patch = arena.patches[index]
        is_distant = (
            max(abs(patch.x), abs(patch.y)) * PATCH_SIDE * _MAX_GENERATIONS_PER_CELL
            > status.generation
        )
        if not (is_distant and patch.is_active and patch.population >= _MIN_PATCH_POPULATION):
            continue
        start_recording(arena)
        if split_clusters(arena, clusters, INTERACTION_DISTANCE, index):
            # Clusters with a period of up to 4 are spaceships or ash, and are excluded.
            find_periods(clusters, first_index, period_buffers, rule, 4, _MAX_PATCH_STEPS, False)
            for cluster_index in range(first_index, clusters.size[0]):
                record = clusters.records[cluster_index]
                if not record.period and record.end - record.start <= _MAX_REPLICATOR_CELLS:
                    has_replicator = has_replicator or _is_replicator(
                        period_buffers, clusters, rule, cluster_index
                    )
        clusters.size[0] = first_index
        tested_count = tested_count + 1
        if has_replicator or tested_count == _MAX_TESTED_PATCHES:
            break
    return has_replicator
