"""Periodic clusters, and the objects that they consist of."""

import math
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from ..geometry import Cell
from ..kernels.arena.clusters import INTERACTION_DISTANCE
from ..pattern import Pattern
from ..rule import Rule
from ..runtime.arrays import Array
from ..runtime.progress import iter_with_checkpoints, run_checkpoint
from .arena_analyser import ArenaAnalyser, acquire_analyser
from .arena_cells import convert_to_arena_cells, from_arena_cells
from .cycle import Cycle
from .separation import separate_objects

_MAX_CACHED_SHAPES = 100_000
_LIFESPAN_ERROR_GENERATIONS = 16  # The expected excess of an estimated lifespan.


class _ClusterObject(NamedTuple):
    apgcode: str
    cycle: Cycle
    cells: Array  # Relative to the top-left corner of the cluster.


class AshObject(NamedTuple):
    """One object on a board. `cells` has the shape [n, 2], and is relative to `origin`."""

    apgcode: str
    cycle: Cycle
    cells: Array
    origin: Cell

    @property
    def pattern(self) -> Pattern:
        return from_arena_cells(self.cells, self.origin)

    @property
    def is_ship(self) -> bool:
        return self.cycle.displacement != (0, 0)


@lru_cache(maxsize=4)
def _get_shape_cache(rule: Rule) -> dict[int, tuple[_ClusterObject, ...]]:
    return {}


@lru_cache(maxsize=4)
def _get_apgcode_cache(rule: Rule) -> dict[bytes, tuple[str, Cycle]]:
    return {}


@dataclass(frozen=True, eq=False)
class Ash:
    """The clusters of one generation. A cluster with period 0 is aperiodic and has no objects."""

    rule: Rule
    records: Array  # CLUSTER_RECORD
    cells: Array
    origin: Cell = (0, 0)

    @property
    def periodic_records(self) -> Array:
        return self.records[self.records["period"] > 0]

    def count_objects(self) -> Counter[str]:
        """Count the objects by apgcode."""
        counts: Counter[str] = Counter()
        for apgcode, count, _ in self.iter_object_counts():
            counts[apgcode] += count
        return counts

    def iter_object_counts(self) -> Iterator[tuple[str, int, int]]:
        """Yield (apgcode, count, index of the first cluster). An apgcode may occur repeatedly."""
        records = self.records
        shape_cache = _get_shape_cache(self.rule)
        periodic_indices = np.flatnonzero(records["period"])
        shapes = records["shape"][periodic_indices]
        shapes, first_indices, counts = np.unique(shapes, return_index=True, return_counts=True)
        rows = zip(
            shapes.tolist(), periodic_indices[first_indices].tolist(), counts.tolist(), strict=True
        )
        for shape, record_index, count in rows:
            for cluster_object in shape_cache.get(shape) or self._get_cluster_objects(
                records[record_index]
            ):
                yield cluster_object.apgcode, count, record_index

    def iter_objects(self) -> Iterator[AshObject]:
        for record in iter_with_checkpoints(self.periodic_records):
            corner = self.get_cluster_cells(record).min(axis=0)
            for cluster_object in self._get_cluster_objects(record):
                yield AshObject(
                    cluster_object.apgcode,
                    cluster_object.cycle,
                    cluster_object.cells + corner,
                    self.origin,
                )

    def get_cluster_cells(self, record: Array) -> Array:
        return self.cells[int(record["start"]) : int(record["end"])]

    def select_cells(self, record_mask: Array) -> Array:
        """Return the cells of the clusters that the boolean array `record_mask` selects."""
        cluster_sizes = self.records["end"] - self.records["start"]
        return self.cells.compress(np.repeat(record_mask, cluster_sizes), 0)

    def compute_common_cycle(self) -> Cycle | None:
        """Return the cycle of the entire ash, or None unless all clusters share one velocity."""
        cycles = set(self.records[["period", "dx", "dy"]].tolist())
        period = math.lcm(*(cluster_period for cluster_period, _, _ in cycles))
        displacements = {
            (dx * period // cluster_period, dy * period // cluster_period)
            for cluster_period, dx, dy in cycles
        }
        return Cycle(period, displacements.pop()) if len(displacements) == 1 else None

    def compute_lifespan(self, initial_cells: Array, generation: int, estimate: int = 0) -> int:
        """Return the number of generations that `initial_cells` take to settle into this ash.

        The ash is `generation` generations after `initial_cells`. A generation has settled if it
        equals the union of these objects, each rewound separately. The binary search is fastest if
        `estimate` is slightly too high.
        """
        cycles = self.records[["period", "dx", "dy"]]
        cycle_groups = [
            (cycle.tolist(), self.select_cells(cycles == cycle)) for cycle in np.unique(cycles)
        ]
        unsettled_generation = 0  # The latest generation that is known to be unsettled.
        cells = initial_cells  # The cells of that generation.

        def is_settled(test_generation: int) -> bool:
            nonlocal unsettled_generation, cells
            actual_cells = analyser.advance_cells(cells, test_generation - unsettled_generation)
            expected_cells = [initial_cells[:0]]
            for (period, dx, dy), group_cells in cycle_groups:
                period_count, phase = divmod(test_generation - generation, period)
                expected_cells.append(
                    analyser.advance_cells(group_cells, phase) + np.array([dx, dy]) * period_count
                )
            if _has_same_cells(actual_cells, np.concatenate(expected_cells)):
                return True
            unsettled_generation = test_generation
            cells = actual_cells
            return False

        with acquire_analyser(self.rule, initial_cells) as analyser:
            low, high = 0, generation
            for test_generation in estimate - _LIFESPAN_ERROR_GENERATIONS, estimate:
                if not 0 <= test_generation < generation:
                    continue
                if is_settled(test_generation):
                    high = test_generation
                    break
                low = test_generation + 1
            return bisect_left(range(generation), True, low, high, key=is_settled)

    def _get_cluster_objects(self, record: Array) -> tuple[_ClusterObject, ...]:
        shape_cache = _get_shape_cache(self.rule)
        shape = int(record["shape"])
        if (cluster_objects := shape_cache.get(shape)) is None:
            run_checkpoint()
            if len(shape_cache) > _MAX_CACHED_SHAPES:
                shape_cache.clear()
                _get_apgcode_cache(self.rule).clear()
            cells = self.get_cluster_cells(record)
            cycle = Cycle(int(record["period"]), (int(record["dx"]), int(record["dy"])))
            with acquire_analyser(self.rule, cells) as analyser:
                cluster_objects = shape_cache[shape] = _split_cluster(
                    analyser, cells - cells.min(axis=0), cycle
                )
        return cluster_objects


def _split_cluster(
    analyser: ArenaAnalyser, cells: Array, cycle: Cycle
) -> tuple[_ClusterObject, ...]:
    truth_table = analyser.rule.transition.two_state_table
    apgcode_cache = _get_apgcode_cache(analyser.rule)
    cluster_objects = []
    phases = [
        set(map(tuple, phase.tolist())) for phase in analyser.iter_phases(cells, cycle.period + 1)
    ]
    for group in separate_objects(phases, cycle.displacement, truth_table or frozenset()):
        object_cells = np.array(group, np.int64)
        key = (object_cells - object_cells[0]).tobytes()
        if (cache_entry := apgcode_cache.get(key)) is None:
            object_cycle = analyser.find_cycle(object_cells, cycle.period) or cycle
            cache_entry = apgcode_cache[key] = (
                analyser.compute_statistics(object_cells, object_cycle).apgcode,
                object_cycle,
            )
        cluster_objects.append(_ClusterObject(*cache_entry, object_cells))
    return tuple(cluster_objects)


def _has_same_cells(first_cells: Array, second_cells: Array) -> bool:
    if len(first_cells) != len(second_cells):
        return False
    return np.array_equal(
        first_cells[np.lexsort(first_cells.T)], second_cells[np.lexsort(second_cells.T)]
    )


def split_into_ash(pattern: Pattern, rule: Rule, window_generations: int, max_period: int) -> Ash:
    """Split `pattern`, settled or not, into clusters that stay apart for `window_generations`.

    A cluster that does not recur within `max_period` generations gets period 0.
    """
    cells, origin = convert_to_arena_cells(pattern)
    with acquire_analyser(rule, cells) as analyser:
        analyser.split_clusters(cells, window_generations, INTERACTION_DISTANCE)
        analyser.find_periods(max_period, require_all=False)
        return Ash(rule, *analyser.copy_clusters(), origin)


def find_settled_ash(pattern: Pattern, rule: Rule, max_period: int) -> Ash | None:
    """Return `pattern` as ash, or None unless it consists of periodic, non-interacting objects."""
    cells, origin = convert_to_arena_cells(pattern)
    with acquire_analyser(rule, cells) as analyser:
        analyser.split_clusters(cells, max_period, INTERACTION_DISTANCE)
        if analyser.find_periods(max_period, require_all=True) and analyser.is_collision_free():
            return Ash(rule, *analyser.copy_clusters(), origin)
    return None
