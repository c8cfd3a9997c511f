"""Running the arena until its pattern has stabilised into ash.

The population is sampled at each stride, and a periodic population triggers a stabilisation proof
(see `clusters`). After a failed proof the next is delayed and allows longer periods. A pattern that
is not growing at `max_generations` gets two final proofs, for periods up to that limit.

Running every non-stabilising soup to the limit is too slow for a search, so soups are also tested
for explosions, periodic growth and replicators, which end the run early.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy import int64

from ...compiler.jit import inline, kernel
from ...runtime.arrays import Array
from ..hashing import RecordArray, Word
from ..stencil import CompiledRule
from .arena_step import fill_arena_from_rows, start_recording, step_arena
from .classification import (
    HISTORY_LENGTH,
    REPLICATING,
    RUNNING,
    SETTLED,
    STILL_GROWING,
    TOO_LARGE,
    UNSETTLED,
    classify_unsettled_run,
    has_periodic_growth,
    is_exploding,
)
from .clusters import (
    ADJACENT_DISTANCE,
    INTERACTION_DISTANCE,
    ClusterList,
    PeriodBuffers,
    find_periods,
    is_collision_free,
    split_clusters,
)
from .patches import NULL_PATCH, PATCH_SIDE, STRIDE, Arena
from .replicators import has_distant_replicator

# Times are in strides.
PROGRESS_RECORD = np.dtype(
    [
        ("outcome", np.int64),
        ("next_proof", np.int64),  # The earliest time of the next proof.
        ("next_forced_proof", np.int64),  # A proof runs at this time regardless of the population.
        ("window_start", np.int64),  # The window is the time range of the recorded run.
        ("window_end", np.int64),
        ("final_proof_count", np.int64),  # The number of final proofs started.
        ("first_population", np.int64),
        ("first_cluster", np.int64),
        ("lifespan", np.int64),  # In generations, estimated from the population only.
    ]
)

_FIRST_FORCED_PROOF_STRIDE = 1024
_MIN_PERIODIC_STRIDES = 3
_FINAL_WINDOW_DIVISORS = 4, 1  # Each final window is `max_generations` divided by one of these.
# The replicator check runs in the first _REPLICATOR_CHECK_COUNT strides of each interval, so that
# one of them finds a phase in which the replicator is a separate cluster.
_REPLICATOR_CHECK_COUNT = 24
_REPLICATOR_CHECK_INTERVAL = 256
_EXPLOSION_CHECK_INTERVAL = 16  # in strides


class StabilisationJob(NamedTuple):
    arena: Arena
    period_buffers: PeriodBuffers
    clusters: ClusterList
    populations: Array  # int64 [HISTORY_LENGTH], a ring buffer
    progress: RecordArray  # PROGRESS_RECORD [1]
    max_generations: int
    max_population: int
    max_patch_steps: int
    is_soup: bool  # Enables the early termination checks.
    is_explosive_rule: bool  # Enables the early check for an explosion.


@kernel
def start_stabilisation(job: StabilisationJob) -> None:
    """Reset `job.progress` for the arena's cells. Clusters are appended to `job.clusters`."""
    progress = job.progress[0]
    progress.outcome = RUNNING
    progress.next_proof = 0
    progress.next_forced_proof = _FIRST_FORCED_PROOF_STRIDE
    progress.first_cluster = job.clusters.size[0]
    progress.lifespan = 0
    progress.final_proof_count = 0
    job.populations[0] = progress.first_population = job.arena.status[0].population


@inline
def _count_periodic_strides(populations: Array, current_time: Word, lag: Word) -> Word:
    """Count the latest consecutive strides whose population equals that `lag` strides earlier."""
    length = 0
    max_length = min(current_time + 1, HISTORY_LENGTH) - lag
    while length < max_length:
        if (
            populations[current_time - length & HISTORY_LENGTH - 1]
            != populations[current_time - length - lag & HISTORY_LENGTH - 1]
        ):
            break
        length += 1
    return length


@inline
def _choose_proof_window(job: StabilisationJob, current_time: Word) -> Word:
    """Return the number of strides to record for a proof, or 0 if no proof is due.

    Longer lags are tested less frequently.
    """
    progress = job.progress[0]
    if current_time >= progress.next_forced_proof:
        progress.next_forced_proof = 2 * current_time
        return current_time // 8
    max_lag = (
        min(2 * (current_time & -current_time) + 1, current_time // 3)
        if current_time >= progress.next_proof
        else 0
    )
    for lag in range(1, min(max_lag, HISTORY_LENGTH // 4) + 1):
        periodic_length = _count_periodic_strides(job.populations, current_time, lag)
        if periodic_length >= max(_MIN_PERIODIC_STRIDES, 2 * lag):
            progress.next_proof = current_time + periodic_length
            return max(lag, periodic_length // 4)
    return 0


@inline
def _estimate_lifespan(job: StabilisationJob, current_time: Word) -> Word:
    progress = job.progress[0]
    lag = 1
    for index in range(progress.first_cluster, job.clusters.size[0]):
        period = job.clusters.records[index].period
        period //= math.gcd(period, STRIDE)
        lag = min(lag * period // math.gcd(lag, period), HISTORY_LENGTH)
    stabilisation_time = (
        current_time - _count_periodic_strides(job.populations, current_time, lag) - lag + 1
    )
    return STRIDE * min(max(stabilisation_time, 0), progress.window_start)


@inline
def _classify_overflow(job: StabilisationJob, current_time: Word) -> Word:
    """Return the outcome code of a run that exceeded a bound.

    The envelope recorded for a final proof can exceed one without any growth, which is UNSETTLED.
    """
    progress = job.progress[0]
    if progress.final_proof_count:
        return UNSETTLED
    return classify_unsettled_run(job.populations, current_time, progress.first_population, True)


@inline
def _choose_final_window(job: StabilisationJob, current_time: Word) -> Word:
    """Return the number of strides to record for a final proof, or set the outcome and return 0."""
    progress = job.progress[0]
    if not progress.final_proof_count:
        outcome = classify_unsettled_run(
            job.populations, current_time, progress.first_population, False
        )
        progress.outcome = RUNNING if outcome == UNSETTLED else outcome
    elif progress.final_proof_count == len(_FINAL_WINDOW_DIVISORS):
        progress.outcome = UNSETTLED
    if progress.outcome != RUNNING:
        return 0
    progress.final_proof_count += 1
    return (
        job.max_generations // STRIDE // _FINAL_WINDOW_DIVISORS[progress.final_proof_count - 1] + 1
    )


@inline
def _prove_stabilisation(job: StabilisationJob, rule: CompiledRule, current_time: Word) -> None:
    progress = job.progress[0]
    clusters = job.clusters
    first_index = progress.first_cluster
    window = STRIDE * (current_time - progress.window_start)
    for distance in range(ADJACENT_DISTANCE, INTERACTION_DISTANCE + 1):
        if not split_clusters(job.arena, clusters, distance, NULL_PATCH):
            progress.outcome = _classify_overflow(job, current_time)
        elif find_periods(
            clusters, first_index, job.period_buffers, rule, window, job.max_patch_steps, True
        ) and is_collision_free(clusters, first_index, window * (distance == ADJACENT_DISTANCE)):
            lifespan = _estimate_lifespan(job, current_time)
            progress.outcome = SETTLED
            progress.lifespan = lifespan
            return
        clusters.size[0] = first_index


@inline
def _classify_soup_early(job: StabilisationJob, rule: CompiledRule, current_time: Word) -> Word:
    """Return the outcome code of a soup that is detected as non-stabilising, or else RUNNING."""
    is_due = job.is_explosive_rule and current_time % _EXPLOSION_CHECK_INTERVAL == 0
    if is_due and is_exploding(job.populations, current_time, job.progress[0].first_population):
        return TOO_LARGE
    interval_index, phase = divmod(current_time, _REPLICATOR_CHECK_INTERVAL)
    if not interval_index or phase >= _REPLICATOR_CHECK_COUNT:
        return RUNNING
    if (
        not phase
        and current_time >= _FIRST_FORCED_PROOF_STRIDE
        and has_periodic_growth(job.populations, current_time)
    ):
        return STILL_GROWING
    has_replicator = has_distant_replicator(job.arena, job.period_buffers, job.clusters, rule)
    return REPLICATING if has_replicator else RUNNING


@kernel
def stabilise_arena(job: StabilisationJob, rule: CompiledRule, step_budget: int) -> int:
    """Run until the outcome is set or `step_budget` patch steps are used. Return the remainder."""
    status = job.arena.status[0]
    progress = job.progress[0]
    step_limit = status.patch_steps + step_budget
    while progress.outcome == RUNNING and status.patch_steps < step_limit:
        step_arena(job.arena, rule, STRIDE)
        current_time = status.generation // STRIDE
        job.populations[current_time & HISTORY_LENGTH - 1] = status.population
        if (
            status.is_full
            or status.patch_steps > job.max_patch_steps
            or status.population > job.max_population
        ):
            progress.outcome = _classify_overflow(job, current_time - int64(status.is_full))
        elif status.is_recording:
            if current_time == progress.window_end:
                _prove_stabilisation(job, rule, current_time)
        else:
            progress.outcome = (
                _classify_soup_early(job, rule, current_time) if job.is_soup else RUNNING
            )
            if progress.outcome != RUNNING:
                break
            is_past_limit = status.generation > job.max_generations + 8 * STRIDE
            window = (
                _choose_final_window(job, current_time)
                if is_past_limit
                else _choose_proof_window(job, current_time)
            )
            progress.window_start, progress.window_end = current_time, current_time + window
            if progress.window_end > current_time:
                start_recording(job.arena)
    return int64(step_limit - status.patch_steps)  # type: ignore[return-value]


@kernel
def stabilise_soups(
    job: StabilisationJob,
    rule: CompiledRule,
    soups: Array,
    side: int,
    completed_count: int,
    step_budget: int,
    results: RecordArray,
) -> int:
    """Stabilise `soups` [soup, row, 1] from index `completed_count` on. Return the new count.

    Each soup's PROGRESS_RECORD is written to `results`. The call returns between soups once half of
    `job.clusters.cells` is used, and at any point once `step_budget` is exhausted.
    """
    clusters = job.clusters
    progress = job.progress[0]
    while completed_count < len(soups) and step_budget > 0:
        if progress.outcome != RUNNING:
            cluster_count = clusters.size[0]
            if cluster_count and clusters.records[cluster_count - 1].end > len(clusters.cells) // 2:
                break
            fill_arena_from_rows(
                job.arena,
                soups[completed_count],
                (PATCH_SIDE - side) // 2,
                (PATCH_SIDE - side) // 2,
            )
            start_stabilisation(job)
        step_budget = stabilise_arena(job, rule, step_budget)
        if progress.outcome != RUNNING:
            results[completed_count] = progress
            completed_count += 1
    return completed_count
