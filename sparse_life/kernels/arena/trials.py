"""Trials that run a reaction with a part at each of many positions, and record the ash."""

from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint64

from ...compiler.jit import inline, kernel
from ...runtime.arrays import Array
from ..hashing import RecordArray, Word, hash_pair
from ..stencil import CompiledRule
from .arena_step import add_cell, fill_arena, is_alive
from .classification import RUNNING, SETTLED, UNSETTLED
from .interactions import CENTRE_BIT, FrameSequence, locate_halo
from .patches import NULL_PATCH, STRIDE, Arena
from .stabilisation import StabilisationJob, stabilise_arena, start_stabilisation

OUTCOME_RECORD = np.dtype(
    [
        ("is_settled", np.int64),
        ("settled_by", np.int64),  # The generation of the reaction at which the ash is taken.
        # The last generation with all monitored parts intact, or 0.
        ("last_intact_time", np.int64),
        ("is_intact", np.int64),  # Whether they were intact at the end.
        ("key", np.uint64),  # The `compute_canonical_hash` of the ash.
        ("is_rigid", np.int64),  # Whether all clusters have the same velocity.
        ("population", np.int64),
        ("ship_count", np.int64),
        ("first_cluster", np.int64),
        ("cluster_count", np.int64),
    ]
)


class TrialBatch(NamedTuple):
    reaction_frames: FrameSequence  # The live cells of each generation.
    halo_frames: FrameSequence
    placements: RecordArray  # PLACEMENT_RECORD, one per trial
    existing_placements: RecordArray  # The parts that the reaction already contains.
    # A trial ends once a part has been broken for this many generations. 0 disables monitoring.
    max_broken_generations: int
    max_generation: int  # A trial also ends at this generation.
    outcomes: RecordArray  # OUTCOME_RECORD, one for each placement
    cluster_keys: Array  # uint64. The `compute_canonical_hash` of each cluster found.


@kernel
def compute_canonical_hash(cells: Array) -> int:
    """Return the maximum hash of `cells` over their 8 orientations, relative to the centroid."""
    cell_count = len(cells)
    sum_x = 0
    sum_y = 0
    max_digest = uint64(0)
    for index in range(cell_count):
        sum_x, sum_y = sum_x + cells[index, 0], sum_y + cells[index, 1]
    for is_transposed in range(2):
        for sign_x in (-1, 1):
            for sign_y in (-1, 1):
                digest = uint64(0)
                for index in range(cell_count):
                    x = sign_x * (cell_count * cells[index, 0] - sum_x)
                    y = sign_y * (cell_count * cells[index, 1] - sum_y)
                    cell_hash = hash_pair(
                        uint64(y if is_transposed else x), uint64(x if is_transposed else y)
                    )
                    digest += hash_pair(cell_hash >> uint64(32), cell_hash)
                max_digest = max(max_digest, digest)
    return max_digest  # type: ignore[return-value]


@inline
def _is_part_intact(arena: Arena, halos: FrameSequence, placement: Any, time: Word) -> bool:
    """Return True if the halo of `placement` at `time` matches that of the part in isolation."""
    start, end, dx, dy = locate_halo(halos, placement, time)
    halo = halos.cells
    for index in range(start, end):
        if is_alive(arena, halo[index, 0] + dx, halo[index, 1] + dy) != bool(
            halo[index, 2] & CENTRE_BIT
        ):
            return False
    return True


@inline
def _start_trial(job: StabilisationJob, trials: TrialBatch, placement: Any) -> None:
    frames = trials.reaction_frames
    halo = trials.halo_frames.cells
    time = placement.time
    fill_arena(job.arena, frames.cells[frames.frame_offsets[time] : frames.frame_offsets[time + 1]])
    start, end, dx, dy = locate_halo(trials.halo_frames, placement, time)
    patch: Word = int64(NULL_PATCH)
    for index in range(start, end):
        x, y = halo[index, 0] + dx, halo[index, 1] + dy
        if halo[index, 2] & CENTRE_BIT and not is_alive(job.arena, x, y):
            patch = add_cell(job.arena, x, y, patch)
    start_stabilisation(job)


@inline
def _monitor_trial(job: StabilisationJob, trials: TrialBatch, placement: Any, outcome: Any) -> None:
    """Record in `outcome` whether the parts are intact, and end the trial at either limit."""
    time = placement.time + job.arena.status[0].generation
    progress = job.progress[0]
    is_broken = False
    if trials.max_broken_generations:
        is_intact = _is_part_intact(job.arena, trials.halo_frames, placement, time)
        for index in range(len(trials.existing_placements)):
            is_intact = is_intact and _is_part_intact(
                job.arena, trials.halo_frames, trials.existing_placements[index], time
            )
        last_intact_time = time if is_intact else outcome.last_intact_time
        outcome.is_intact = is_intact
        outcome.last_intact_time = last_intact_time
        is_broken = (
            time - max(outcome.last_intact_time, placement.time) >= trials.max_broken_generations
        )
    if progress.outcome == RUNNING and (is_broken or time >= trials.max_generation):
        progress.outcome = UNSETTLED


@inline
def _record_outcome(
    job: StabilisationJob, trials: TrialBatch, placement: Any, outcome: Any
) -> None:
    clusters = job.clusters
    progress = job.progress[0]
    start = progress.first_cluster
    end = clusters.size[0]
    outcome.is_settled = outcome.is_rigid = True
    outcome.settled_by = placement.time + STRIDE * progress.window_start
    outcome.first_cluster = start
    outcome.cluster_count = end - start
    for index in range(start, end):
        cluster = clusters.records[index]
        first_cluster = clusters.records[start]
        trials.cluster_keys[index] = compute_canonical_hash(
            clusters.cells[cluster.start : cluster.end]
        )
        outcome.ship_count += cluster.dx != 0 or cluster.dy != 0
        outcome.is_rigid &= cluster.dx * first_cluster.period == first_cluster.dx * cluster.period
        outcome.is_rigid &= cluster.dy * first_cluster.period == first_cluster.dy * cluster.period
    if end > start:
        cells = clusters.cells[clusters.records[start].start : clusters.records[end - 1].end]
        outcome.key = compute_canonical_hash(cells)
        outcome.population = len(cells)


@kernel
def run_trials(
    job: StabilisationJob,
    rule: CompiledRule,
    trials: TrialBatch,
    completed_count: int,
    step_budget: int,
) -> int:
    """Run the trials from index `completed_count` on, and return the new count.

    The call returns between trials once half of `job.clusters.cells` is used, and at any point once
    `step_budget` patch steps are used.
    """
    clusters = job.clusters
    progress = job.progress[0]
    while completed_count < len(trials.placements) and step_budget > 0:
        placement = trials.placements[completed_count]
        outcome = trials.outcomes[completed_count]
        if progress.outcome != RUNNING:
            cluster_count = clusters.size[0]
            if cluster_count and clusters.records[cluster_count - 1].end > len(clusters.cells) // 2:
                break
            _start_trial(job, trials, placement)
        step_budget += stabilise_arena(job, rule, 1) - 1  # A budget of 1 runs one stride.
        _monitor_trial(job, trials, placement, outcome)
        if progress.outcome == SETTLED:
            _record_outcome(job, trials, placement, outcome)
        completed_count += progress.outcome != RUNNING
    return completed_count
