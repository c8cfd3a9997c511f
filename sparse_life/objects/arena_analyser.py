"""The per-thread buffers of the arena kernels, and the driver that calls the kernels in slices.

Cells are int64 arrays of shape [n, 2], with coordinates near the origin.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ..compiler.jit import bypass_dispatch
from ..engines.arena import BYTES_PER_PATCH, compile_arena_rule, create_arena
from ..errors import LimitError
from ..kernels.arena import arena_step, clusters, cycles, stabilisation, trials
from ..kernels.arena.classification import HISTORY_LENGTH, RUNNING, SETTLED
from ..kernels.arena.clusters import CLUSTER_RECORD, CYCLE_RECORD, ClusterList, PeriodBuffers
from ..kernels.arena.cycles import APGCODE_BUFFER_SIZE, MAX_APGCODE_LENGTH
from ..kernels.arena.patches import NULL_PATCH, PATCH_SIDE, STRIDE
from ..kernels.arena.stabilisation import PROGRESS_RECORD, StabilisationJob
from ..kernels.arena.trials import TrialBatch
from ..rule import Rule
from ..runtime.arrays import Array
from ..runtime.memory import MemoryReservation
from ..runtime.progress import run_checkpoint
from .apgcode_prefix import format_apgcode_prefix
from .cycle import Cycle, CycleStatistics

PATCH_STEPS_PER_SLICE = 40_000  # A patch step advances one patch by up to STRIDE generations.

_DEFAULT_PATCH_CAPACITY = 4096
_DEFAULT_CELL_CAPACITY = 1 << 17
# The capacities for a large pattern are these multiples of its initial patch and cell counts.
_PATCH_CAPACITY_FACTOR = 24
_CELL_CAPACITY_FACTOR = 8
_ACTIVE_PATCH_DIVISOR = 16  # On average, at most the patch capacity divided by this may be active.
_CYCLE_CACHE_SIZE = 1 << 14
_APGCODE_COLUMN_COUNT = 1 << 20
_BYTES_PER_CELL = 40 + CLUSTER_RECORD.itemsize // 2
_PHASES_PER_SLICE = 64

_fill_arena = bypass_dispatch(arena_step.fill_arena)
_run_arena = bypass_dispatch(arena_step.run_arena)
_list_cells = bypass_dispatch(arena_step.list_arena_cells)
_start_recording = bypass_dispatch(arena_step.start_recording)
_count_recorded_cells = bypass_dispatch(arena_step.count_recorded_cells)
_find_cycle = bypass_dispatch(cycles.find_cycle)
_measure_cycle = bypass_dispatch(cycles.measure_cycle)


class ArenaOverflowError(LimitError):
    """The pattern exceeds the patch or cell capacity of an `ArenaAnalyser`."""

    def __init__(self) -> None:
        super().__init__("the pattern grows too large to be split into objects")


class ArenaAnalyser:
    """The arenas and buffers with which one thread analyses objects under one rule."""

    def __init__(
        self,
        rule: Rule,
        patch_capacity: int = _DEFAULT_PATCH_CAPACITY,
        cell_capacity: int = _DEFAULT_CELL_CAPACITY,
    ) -> None:
        compiled_rule = compile_arena_rule(rule)
        assert compiled_rule is not None
        self.rule = rule
        self._compiled_rule = compiled_rule
        self._arena = create_arena(patch_capacity)
        self._scratch_cells = np.empty((cell_capacity, 2), np.int64)
        self._status = self._arena.status[0]
        cycle_cache = np.zeros(_CYCLE_CACHE_SIZE, CYCLE_RECORD)
        self._period_buffers = PeriodBuffers(
            create_arena(patch_capacity), self._scratch_cells, cycle_cache
        )
        # The work limit for one cycle search.
        self._max_cycle_patch_steps = (
            PATCH_STEPS_PER_SLICE * len(self._arena.patches) // _DEFAULT_PATCH_CAPACITY
        )
        self._clusters = ClusterList(
            np.empty(cell_capacity // 2, CLUSTER_RECORD),
            np.empty((cell_capacity, 2), np.int64),
            np.zeros(1, np.int64),
            np.empty(cell_capacity, np.int64),
        )
        self._populations = np.empty(HISTORY_LENGTH, np.int64)
        self._apgcode_columns = np.zeros(_APGCODE_COLUMN_COUNT, np.uint8)
        self._apgcode_buffers = np.empty((2, APGCODE_BUFFER_SIZE), np.uint8)

    def advance_cells(self, cells: Array, generations: int) -> Array:
        self._load_cells(cells)
        self._run_to_generation(generations)
        return self._copy_live_cells()

    def iter_phases(self, cells: Array, phase_count: int) -> Iterator[Array]:
        """Yield the first `phase_count` generations of `cells`.

        The caller must not use this analyser for anything else until the iteration ends.
        """
        yield self.advance_cells(cells, 0)
        for generation in range(1, phase_count):
            self._run_to_generation(generation)
            yield self._copy_live_cells()

    def find_cycle(self, cells: Array, max_period: int) -> Cycle | None:
        """Return the cycle of `cells`, or None if it exceeds `max_period` or the work limit."""
        self._load_cells(cells)
        period, dx, dy = _find_cycle(
            self._arena,
            self._compiled_rule,
            max_period,
            self._max_cycle_patch_steps,
            self._scratch_cells,
        )
        return Cycle(period, (dx, dy)) if period else None

    def compute_statistics(self, cells: Array, cycle: Cycle) -> CycleStatistics:
        self._load_cells(cells)
        _start_recording(self._arena)
        populations = np.empty(cycle.period, np.int64)
        code_length = MAX_APGCODE_LENGTH + 1
        scratch_buffers = self._scratch_cells, self._apgcode_columns, self._apgcode_buffers
        for first_phase in range(0, cycle.period, _PHASES_PER_SLICE):
            run_checkpoint()
            slice_populations = populations[first_phase : first_phase + _PHASES_PER_SLICE]
            code_length = _measure_cycle(
                self._arena, self._compiled_rule, *scratch_buffers, code_length, slice_populations
            )
        if self._status["is_full"]:
            raise ArenaOverflowError
        is_ship = cycle.displacement != (0, 0)
        prefix = format_apgcode_prefix(cycle, len(cells))
        apgcode = f"ov_{prefix}"
        if code_length <= MAX_APGCODE_LENGTH:
            apgcode = f"x{prefix}_{self._apgcode_buffers[0, :code_length].tobytes().decode()}"
        envelope_population, stator_population = _count_recorded_cells(self._arena)
        population_list = populations.tolist()
        heat = int(self._status["changes"]) / cycle.period
        volatility = (
            1.0 if is_ship else (envelope_population - stator_population) / envelope_population
        )
        return CycleStatistics(
            apgcode, heat, volatility, (min(population_list), max(population_list))
        )

    def split_clusters(self, cells: Array, window_generations: int, distance: int) -> None:
        """Split `cells` into clusters that stay over `distance` apart for `window_generations`."""
        self._load_cells(cells)
        _start_recording(self._arena)
        self._run_to_generation(window_generations)
        self._clusters.size[0] = 0
        if not clusters.split_clusters(self._arena, self._clusters, distance, NULL_PATCH):
            raise ArenaOverflowError

    def find_periods(self, max_period: int, require_all: bool) -> bool:
        """Find the period of each cluster from `split_clusters`. Return True if all have one."""
        buffers = self._period_buffers
        rule = self._compiled_rule
        return clusters.find_periods(
            self._clusters, 0, buffers, rule, max_period, self._max_cycle_patch_steps, require_all
        )

    def is_collision_free(self) -> bool:
        return clusters.is_collision_free(self._clusters, 0, 0)

    def copy_clusters(self) -> tuple[Array, Array]:
        """Return copies of the cluster records, and of the cell array that they index."""
        # NumPy copies bytes faster than structured records.
        record_bytes = self._clusters.records[: self._clusters.size[0]].view(np.uint8)
        records = record_bytes.copy().view(CLUSTER_RECORD)
        return records, self._clusters.cells[: records[-1]["end"] if len(records) else 0].copy()

    def stabilise_cells(self, cells: Array, max_generations: int) -> Array:
        """Run `cells` until stable, or for about `max_generations`. Return a PROGRESS_RECORD."""
        job = self._create_job(max_generations)
        self._load_cells(cells)
        stabilisation.start_stabilisation(job)
        while job.progress[0]["outcome"] == RUNNING:
            run_checkpoint()
            stabilisation.stabilise_arena(job, self._compiled_rule, PATCH_STEPS_PER_SLICE)
        return job.progress[0]  # type: ignore[no-any-return]

    def stabilise_soups(
        self, soups: Array, side: int, max_generations: int, is_explosive_rule: bool
    ) -> Array:
        """Stabilise as many of `soups` as fit in the buffers. Return a PROGRESS_RECORD for each.

        `soups` has the shape [soup, row, 1]. `is_explosive_rule` is True if large soups are known
        to explode under the rule.
        """
        job = self._create_job(max_generations)._replace(
            is_soup=True, is_explosive_rule=is_explosive_rule
        )
        progress_records = np.empty(len(soups), PROGRESS_RECORD)
        completed_count = 0
        job.progress[0]["outcome"] = SETTLED
        while True:
            run_checkpoint()
            previous_count = completed_count
            completed_count = stabilisation.stabilise_soups(
                job,
                self._compiled_rule,
                soups,
                side,
                completed_count,
                PATCH_STEPS_PER_SLICE,
                progress_records,
            )
            if completed_count == previous_count and job.progress[0]["outcome"] != RUNNING:
                return progress_records[:completed_count]

    def run_trials(self, batch: TrialBatch, max_population: int) -> tuple[Array, Array]:
        """Run as many trials of `batch` as fit in the buffers. Return outcomes and cluster keys."""
        job = self._create_job(batch.max_generation)._replace(is_soup=True)
        job = job._replace(max_population=min(job.max_population, max_population))
        outcomes = np.zeros(len(batch.placements), trials.OUTCOME_RECORD)
        cluster_keys = np.empty(len(self._clusters.records), np.uint64)
        completed_count = 0
        job.progress[0]["outcome"] = SETTLED
        batch = batch._replace(outcomes=outcomes, cluster_keys=cluster_keys)
        while True:
            run_checkpoint()
            previous_count = completed_count
            completed_count = trials.run_trials(
                job, self._compiled_rule, batch, completed_count, PATCH_STEPS_PER_SLICE
            )
            if completed_count == previous_count and job.progress[0]["outcome"] != RUNNING:
                return outcomes[:completed_count], cluster_keys[: self._clusters.size[0]]

    def _load_cells(self, cells: Array) -> None:
        _fill_arena(self._arena, np.ascontiguousarray(cells, np.int64))

    def _create_job(self, max_generations: int) -> StabilisationJob:
        self._clusters.size[0] = 0
        stride_count = max(max_generations // STRIDE, HISTORY_LENGTH)
        return StabilisationJob(
            self._arena,
            self._period_buffers,
            self._clusters,
            self._populations,
            np.zeros(1, PROGRESS_RECORD),
            max_generations=max_generations,
            max_population=len(self._scratch_cells) * 3 // 8,
            max_patch_steps=stride_count * len(self._arena.patches) // _ACTIVE_PATCH_DIVISOR,
            is_soup=False,
            is_explosive_rule=False,
        )

    def _run_to_generation(self, target_generation: int) -> None:
        while self._status["generation"] < target_generation and not self._status["is_full"]:
            run_checkpoint()
            _run_arena(self._arena, self._compiled_rule, target_generation, PATCH_STEPS_PER_SLICE)
        if self._status["is_full"]:
            raise ArenaOverflowError

    def _copy_live_cells(self) -> Array:
        cell_count = _list_cells(self._arena, self._scratch_cells)
        if cell_count < 0:
            raise ArenaOverflowError
        return self._scratch_cells[:cell_count].copy()


_thread_local = threading.local()


def get_default_analyser(rule: Rule) -> ArenaAnalyser:
    """Return the current thread's cached analyser, whose default capacity fits any soup."""
    analyser: ArenaAnalyser | None = getattr(_thread_local, "analyser", None)
    if analyser is None or (analyser.rule is not rule and analyser.rule != rule):
        analyser = _thread_local.analyser = ArenaAnalyser(rule)
    return analyser


@contextmanager
def acquire_analyser(rule: Rule, cells: Array) -> Iterator[ArenaAnalyser]:
    """Yield an analyser with enough capacity for `cells` to grow.

    An analyser above the default capacity counts toward the memory limit until the context exits.
    """
    patch_count = len(cells)
    if patch_count * _PATCH_CAPACITY_FACTOR > _DEFAULT_PATCH_CAPACITY:
        patch_positions = cells // PATCH_SIDE
        patch_count = len(np.unique(patch_positions[:, 0] * 0x9E3779B1 + patch_positions[:, 1]))
    patch_capacity = max(patch_count * _PATCH_CAPACITY_FACTOR, _DEFAULT_PATCH_CAPACITY)
    cell_capacity = max(len(cells) * _CELL_CAPACITY_FACTOR, _DEFAULT_CELL_CAPACITY)
    if (patch_capacity, cell_capacity) == (_DEFAULT_PATCH_CAPACITY, _DEFAULT_CELL_CAPACITY):
        yield get_default_analyser(rule)
        return
    reservation = MemoryReservation()
    byte_count = patch_capacity * BYTES_PER_PATCH + cell_capacity * _BYTES_PER_CELL
    reservation.reserve_bytes(byte_count // 4, byte_count)  # Untouched pages are not resident.
    try:
        yield ArenaAnalyser(rule, patch_capacity, cell_capacity)
    finally:
        reservation.reserved_bytes = 0
