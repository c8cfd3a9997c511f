"""The tile engine, for probabilistic rules, chaotic patterns and bounded boards.

The algorithm is in `kernels.tiles`. This module converts between `States` and the tile grid.
"""

import math
from contextlib import AbstractContextManager
from contextvars import ContextVar

import numpy as np

from ...compiler.jit import is_compiled_or_cached
from ...kernels.stencil import SCRATCH_SIZE, TILE_LEVEL, TILE_SIDE
from ...kernels.thread_pool import get_thread_count, open_work_queue
from ...kernels.tiles import tile_step
from ...kernels.tiles.grid import (
    CHANGES_RECORD,
    NULL_TILE,
    POSITION_FIELDS,
    REPORT_RECORD,
    STATUS_RECORD,
    TILE_RECORD,
    TILES_PER_WORD,
    Axis,
    TileGrid,
    initialise_grid,
)
from ...kernels.tiles.tile_step import CHUNK_SIZE, SliceJob
from ...kernels.work_queue import LEADER_INDEX
from ...pattern import create_pattern
from ...quadtree import algebra, convert, metrics, multistate
from ...quadtree.store import node_store
from ...quadtree.tile_snapshot import TileSnapshot
from ...rules.random_stream import STREAM_MODULUS
from ...rules.topology import Torus
from ...rules.transition import Transition
from ...runtime.arrays import Array, allocate_aligned_zeros
from ...runtime.memory import MemoryReservation, memory_budget
from ...runtime.progress import set_progress_callback
from ...states import States, create_states
from .. import engine_cache
from ..backends import BACKENDS, compile_tile_rule, get_tile_backend
from ..compiled_probability import compile_probability
from ..protocol import SimulationParameters
from .coordinate_compression import CompressedAxis
from .cycle_detector import CycleDetector

TILES_PER_SLICE = 100_000
MIN_SNAPSHOT_TILES = 256  # With fewer tiles, the conversion to a tree takes negligible time.

_INITIAL_SLICE_TILES = 10_000
_ESTIMATED_COMPILE_SECONDS = 2  # An underestimate, since later runs reuse the compiled kernel.
_MIN_CYCLE_DETECTION_STEPS = 100_000_000  # Cycle detection needs more remaining tile steps.
_MIN_THREAD_TILES_PER_SLICE = 1000
_MIN_THREAD_TILES_PER_GENERATION = 2 * CHUNK_SIZE
_LIMIT_BYTES_PER_SNAPSHOT_TILE = 16_384  # Three snapshots use at most 10% of the memory limit.
_MIN_CAPACITY = 256
_GROWTH_FACTOR = 3
_SLOTS_PER_TILE = 2
_MAX_LOAD_FACTOR = 7 / 8  # The maximum occupancy of a new grid.
_MAX_GENERATIONS_PER_SLICE = 1 << 60
_NO_CHANGE_COUNTS = np.zeros((0, 2), np.int64)
_UNBOUNDED_AXIS = Axis(-(1 << 61), 1 << 61, is_wrapping=False)
_POSITION_FIELD_NAMES = [name for name, _ in POSITION_FIELDS]
_min_snapshot_tiles = ContextVar("min_snapshot_tiles", default=math.inf)


def allow_tile_snapshots(ignore_min_tiles: bool = False) -> AbstractContextManager[object]:
    """Return a context in which the engine may return a `TileSnapshot` instead of a tree.

    Use it for short-lived results. Unless `ignore_min_tiles`, it applies only from
    MIN_SNAPSHOT_TILES tiles upward.
    """
    return _min_snapshot_tiles.set(0 if ignore_min_tiles else MIN_SNAPSHOT_TILES)


def _create_axis(side: int, is_wrapping: bool) -> Axis:
    return Axis(-(side // 2), side - side // 2 - 1, is_wrapping) if side else _UNBOUNDED_AXIS


def _count_grid_planes(transition: Transition) -> int:
    return transition.plane_count + get_tile_backend(transition).extra_plane_count


def _compute_bytes_per_tile(transition: Transition) -> int:
    """Return the size of a tile's two buffers, a third for grid reallocation, and its records."""
    cell_bytes = 3 * 8 * TILE_SIDE * _count_grid_planes(transition)
    return cell_bytes + 2 * (TILE_RECORD.itemsize + CHANGES_RECORD.itemsize)


def compute_available_tiles(transition: Transition) -> int:
    """Return the maximum live tile count of a new grid that can grow in the available memory."""
    return int(
        MemoryReservation().available_bytes
        // _compute_bytes_per_tile(transition)
        * _MAX_LOAD_FACTOR**3
    )


def _compute_max_tiles(transition: Transition) -> int:
    return memory_budget.max_engine_bytes // _compute_bytes_per_tile(transition)


def _count_tiles(states: States, max_count: int) -> int:
    return metrics.count_occupied_squares(states.occupied.tree, TILE_LEVEL, max_count)


def can_fit_in_tiles(states: States, transition: Transition) -> bool:
    max_tiles = (
        _compute_max_tiles(transition) if BACKENDS[transition.evaluation_method].tiles else 0
    )
    return _count_tiles(states, max_tiles) < max_tiles


def estimate_tile_compile_seconds() -> float:
    """Estimate the compilation time, which is 0 if the tile kernel is compiled or cached."""
    return 0 if is_compiled_or_cached(tile_step.run_tile_worker) else _ESTIMATED_COMPILE_SECONDS


def estimate_relative_cost(parameters: SimulationParameters) -> int:
    """Estimate the cost of a tile step, relative to deterministic B3/S23."""
    return get_tile_backend(parameters.rule.transition).estimate_cost(parameters)


class TileEngine:
    name = "tiles"

    def __init__(self, states: States, generation: int, parameters: SimulationParameters) -> None:
        rule, chance, seed = parameters
        self.generation = generation
        self._transition = rule.transition
        self._compiled_rule = compile_tile_rule(parameters)
        self._relative_cost = estimate_relative_cost(parameters)
        self._guard = BACKENDS[rule.transition.evaluation_method].guard
        self._compiled_probability = compile_probability(chance, seed)
        width, height = rule.topology.width, rule.topology.height
        is_wrapping = isinstance(rule.topology, Torus)
        self._axes = _create_axis(width, is_wrapping), _create_axis(height, is_wrapping)
        self._worker_count = worker_count = get_thread_count()
        self._scratch_planes = allocate_aligned_zeros(
            worker_count * SCRATCH_SIZE, np.uint64
        ).reshape(worker_count, -1)
        self._reservation = MemoryReservation()
        self._cycle_detector = (
            CycleDetector() if chance.is_deterministic and rule.topology.box else None
        )
        self._is_counting_changes = False
        self._next_slice_tiles = _INITIAL_SLICE_TILES

        tile_count = _count_tiles(states, _compute_max_tiles(rule.transition))
        if tile_count >= _compute_max_tiles(rule.transition):
            raise memory_budget.create_limit_error(
                " as tiles, which this rule, board or probability requires"
            )
        self._reserve_tiles(tile_count, max(tile_count * _GROWTH_FACTOR, _MIN_CAPACITY))
        trees = [
            states.get_plane(bit_index).tree for bit_index in range(rule.transition.plane_count)
        ]
        x, y = states.occupied.tree.x, states.occupied.tree.y
        # Otherwise the grid alignment does not affect the result.
        if rule.topology.is_bounded or not chance.is_deterministic:
            x, y = x & -TILE_SIDE, y & -TILE_SIDE
        self._offset = dx, dy = x % TILE_SIDE, y % TILE_SIDE
        trees = multistate.align_trees(
            [algebra.recentre_tree(tree, x, y).with_offset(-dx, -dy) for tree in trees]
        )
        xs, ys, cells = convert.convert_to_tiles(trees)
        self._is_dense = chance.has_spontaneous_births
        if self._is_dense:
            xs, ys, cells = self._add_empty_tiles(xs, ys, cells)
        self._compressed_axes = CompressedAxis(xs, width > 0), CompressedAxis(ys, height > 0)
        positions = np.zeros(len(xs), POSITION_FIELDS)
        positions["x"], positions["y"] = (
            self._compressed_axes[0].compress_positions(xs),
            self._compressed_axes[1].compress_positions(ys),
        )
        positions["stream_x"], positions["stream_y"] = xs % STREAM_MODULUS, ys % STREAM_MODULUS
        # A grid or, during reallocation, the tile positions and their cells [plane, tile, row].
        self._storage: TileGrid | tuple[Array, Array] = self._create_grid(positions, cells)

    @staticmethod
    def get_unsupported_reason(parameters: SimulationParameters) -> str | None:
        transition = parameters.rule.transition
        return None if BACKENDS[transition.evaluation_method].tiles else f"the rule {transition}"

    def run_slice(self, target_generation: int, change_counts: Array = _NO_CHANGE_COUNTS) -> int:
        """Run one slice. A zeroed `change_counts` receives (births, deaths) per generation."""
        self._reservation.record_activity()
        # Rebuild the grid, to reactivate inactive oscillators.
        if len(change_counts) and not self._is_counting_changes:
            self._storage = self._extract_live_tiles()
            self._is_counting_changes = True
        if isinstance(self._storage, TileGrid) and self._storage.status[0]["is_full"]:
            self._storage = self._extract_live_tiles()
        if not isinstance(self._storage, TileGrid):
            self._storage = self._create_grid(*self._storage)
        grid = self._storage
        status = self._storage.status[0]
        relative_cost = self._relative_cost
        slice_tiles = min(self._next_slice_tiles, TILES_PER_SLICE)
        self._next_slice_tiles = 2 * slice_tiles
        remaining_steps = (target_generation - self.generation) * self.active_tile_count
        cycle_detector = (
            self._cycle_detector
            if not len(change_counts) and remaining_steps > _MIN_CYCLE_DETECTION_STEPS
            else None
        )
        slice_tiles = (
            cycle_detector.choose_slice_size(slice_tiles) if cycle_detector else slice_tiles
        )
        status["budget"] = max(slice_tiles // relative_cost, 1)
        status["completed_generations"] = 0
        job = SliceJob(
            self.generation % STREAM_MODULUS,
            self.generation % 2,
            min(target_generation - self.generation, _MAX_GENERATIONS_PER_SLICE),
            self._is_counting_changes,
            change_counts,
        )

        def run_worker(queue: Array, worker_index: int) -> None:
            planes = self._scratch_planes[worker_index]
            tile_step.run_tile_worker(
                grid,
                self._compiled_rule,
                self._compiled_probability,
                job,
                planes,
                queue,
                worker_index,
            )

        work_per_generation = self.active_tile_count * relative_cost
        worker_count = min(
            work_per_generation * job.generation_count // _MIN_THREAD_TILES_PER_SLICE,
            work_per_generation // _MIN_THREAD_TILES_PER_GENERATION,
        )
        try:
            with (
                self._guard(),
                open_work_queue(run_worker, min(worker_count, self._worker_count)) as queue,
            ):
                run_worker(queue, LEADER_INDEX)
        finally:  # KeyboardInterrupt can be raised here.
            self.generation += int(status["completed_generations"])
        if not status["is_full"] and not status["active_count"]:
            status["buffer"] ^= (target_generation - self.generation) & 1
            self.generation = target_generation
        elif cycle_detector:
            cycle_detector.record_fingerprint(self.generation, self._get_fingerprint_arrays)
        if (
            self._cycle_detector
            and (period := self._cycle_detector.period)
            and not len(change_counts)
        ):
            self.generation += (target_generation - self.generation) // period * period
        return self.generation

    def _get_fingerprint_arrays(self) -> list[Array]:
        positions, cells = self._extract_live_tiles()
        parity = self.generation % 2 * self._transition.is_alternating
        return [np.array([parity]), positions["x"], positions["y"], cells]

    def get_states(self) -> States:
        if isinstance(self._storage, TileGrid):
            positions = self._storage.tiles[: self.tile_count]
            cells = self._get_state_planes(self._storage)
            row_offsets = (
                2 * np.arange(len(positions)) + self._storage.status[0]["buffer"]
            ) * TILE_SIDE
        else:
            positions, cells = self._storage
            row_offsets = np.arange(len(positions)) * TILE_SIDE
        xs, ys = (
            self._compressed_axes[0].decompress_positions(positions["x"]),
            self._compressed_axes[1].decompress_positions(positions["y"]),
        )
        if self._can_use_snapshot(xs, ys):
            snapshot = TileSnapshot(xs, ys, cells[0].ravel(), row_offsets, *self._offset)
            if snapshot.population:
                return create_states([create_pattern(snapshot)])
        # Disable checkpoints, so that a cancelled run can still return its cells.
        with set_progress_callback(None):
            trees = [convert.from_tiles(xs, ys, plane.ravel(), row_offsets) for plane in cells]
            return create_states(create_pattern(tree.with_offset(*self._offset)) for tree in trees)

    def _can_use_snapshot(self, xs: Array, ys: Array) -> bool:
        max_tiles = memory_budget.limit_bytes // _LIMIT_BYTES_PER_SNAPSHOT_TILE
        is_size_in_range = _min_snapshot_tiles.get() <= len(xs) <= max_tiles
        return (
            is_size_in_range
            and self._transition.plane_count == 1
            and object not in (xs.dtype, ys.dtype)
        )

    def _get_state_planes(self, grid: TileGrid) -> Array:
        """Return the bit planes of the state, as [plane, tile, buffer, row]."""
        return grid.cells.reshape(-1, len(grid.tiles), 2, TILE_SIDE)[: self._transition.plane_count]

    @property
    def tile_count(self) -> int:
        storage = self._storage
        return (
            int(storage.status[0]["tile_count"])
            if isinstance(storage, TileGrid)
            else len(storage[0])
        )

    @property
    def active_tile_count(self) -> int:
        storage = self._storage
        return (
            int(storage.status[0]["active_count"])
            if isinstance(storage, TileGrid)
            else len(storage[0])
        )

    def _add_empty_tiles(self, xs: Array, ys: Array, cells: Array) -> tuple[Array, Array, Array]:
        columns, rows = (
            range(axis.first_cell >> TILE_LEVEL, (axis.last_cell >> TILE_LEVEL) + 1)
            for axis in self._axes
        )
        if len(columns) * len(rows) > _compute_max_tiles(self._transition):
            raise memory_budget.create_limit_error(
                ", since birth on zero neighbours fills the whole board"
            )
        all_cells = np.zeros((len(cells), len(rows), len(columns), TILE_SIDE), np.uint64)
        all_cells[:, ys - rows[0], xs - columns[0]] = cells
        all_xs, all_ys = np.meshgrid(columns, rows)
        return all_xs.ravel(), all_ys.ravel(), all_cells.reshape(len(cells), -1, TILE_SIDE)

    def _extract_live_tiles(self) -> tuple[Array, Array]:
        """Return the positions and cells of the live tiles, in row-major order for locality."""
        if not isinstance(self._storage, TileGrid):
            return self._storage
        grid = self._storage
        status = self._storage.status[0]
        cells = self._get_state_planes(grid)[:, : status["tile_count"], status["buffer"]]
        is_needed = np.bitwise_or.reduce(cells, axis=2).any(axis=0) | self._is_dense
        live_indices = np.flatnonzero(is_needed[NULL_TILE + 1 :]) + NULL_TILE + 1
        live_indices = live_indices[
            np.lexsort((grid.tiles["x"][live_indices], grid.tiles["y"][live_indices]))
        ]
        return grid.tiles[_POSITION_FIELD_NAMES][live_indices], cells.take(live_indices, axis=1)

    def _reserve_tiles(self, min_tiles: int, max_tiles: int) -> int:
        """Reserve memory for `min_tiles` to `max_tiles` tiles, and return the number reserved."""
        bytes_per_tile = _compute_bytes_per_tile(self._transition)
        if (
            min(2 * min_tiles * bytes_per_tile, memory_budget.max_engine_bytes)
            > self._reservation.available_bytes
        ):
            engine_cache.clear_engine_cache()
            node_store.shrink_capacity()
        return (
            self._reservation.reserve_bytes(min_tiles * bytes_per_tile, max_tiles * bytes_per_tile)
            // bytes_per_tile
        )

    def _create_grid(self, positions: Array, cells: Array) -> TileGrid:
        """Create a grid with the tiles at `positions`, their neighbours and spare capacity."""
        tile_count = len(positions)
        capacity = max(len(positions), _MIN_CAPACITY // _GROWTH_FACTOR)
        while True:
            capacity = self._reserve_tiles(capacity + 1, capacity * _GROWTH_FACTOR)
            grid = _allocate_grid(
                *self._axes, capacity, _count_grid_planes(self._transition), self._worker_count
            )
            grid.tiles[_POSITION_FIELD_NAMES][1 : tile_count + 1] = positions
            self._get_state_planes(grid)[:, 1 : tile_count + 1] = cells[:, :, None]
            for extra_plane in grid.cells.reshape(-1, capacity, 2, TILE_SIDE)[len(cells) :]:
                extra_plane[1 : tile_count + 1] = np.bitwise_or.reduce(cells)[:, None]
            grid.status[0]["tile_count"] = tile_count + 1
            is_initialised = initialise_grid(self._compiled_rule, grid)
            if is_initialised and grid.status[0]["tile_count"] < capacity * _MAX_LOAD_FACTOR:
                return grid
            del grid


def _allocate_grid(
    x_axis: Axis, y_axis: Axis, capacity: int, plane_count: int, worker_count: int
) -> TileGrid:
    # The padding separates the rows of different threads.
    word_count = capacity // TILES_PER_WORD + 32
    return TileGrid(
        x_axis,
        y_axis,
        tiles=np.zeros(capacity, TILE_RECORD),
        cells=allocate_aligned_zeros(plane_count * capacity * 2 * TILE_SIDE, np.uint64).reshape(
            -1, 2, TILE_SIDE
        ),
        changes=np.zeros((capacity, 2), CHANGES_RECORD),
        slots=np.zeros(capacity * _SLOTS_PER_TILE, np.int32),
        active_indices=np.zeros(capacity, np.int32),
        status=allocate_aligned_zeros(1, STATUS_RECORD),
        activation_masks=np.zeros((worker_count, word_count), np.uint64),
        incomplete_indices=np.zeros((worker_count, capacity), np.int32),
        reports=allocate_aligned_zeros(worker_count, REPORT_RECORD),
    )
