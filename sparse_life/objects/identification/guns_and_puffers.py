"""Detection of guns and puffers: patterns that add the same objects in every period.

The population sequence gives the candidate periods. Two generations of a gun, one period apart,
differ only by ships at the far ends of its streams. A puffer's engine, which is its aperiodic
clusters, recurs translated. In both cases the growth rate must persist until all objects on the
board have had time to interact. This is a heuristic, not a proof.
"""

from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from ...geometry import Cell
from ...pattern import Pattern, get_split_error
from ...rule import Rule
from ...runtime.arrays import Array
from ...simulation import Simulation, SimulationRunner
from ..ash import Ash, split_into_ash
from ..census import census
from ..growth_period import find_growth_period

_MAX_PERIOD_MULTIPLE = 4  # The maximum ratio of the period to that of the population's growth.
_PERIOD_FACTORS = 2, 3, 5, 7  # A detected period is divided by these to find the minimal one.
_SHIP_CENSUS_GENERATIONS = 2048  # The census limit for verifying that cells are ships.
_WINDOW_GENERATIONS = 8
_MAX_PRODUCT_PERIOD = 32
_MAX_ANCHOR_COPIES = 8
_MAX_ANCHORS = 8
_GENERATIONS_PER_CELL = 256  # Enough for a very slow ship to move one cell.


class PeriodicGrowth(NamedTuple):
    period: int
    displacement: Cell  # (0, 0) for a gun.
    products: Counter[str]  # The objects that are added in one period.


def detect_periodic_growth(
    final_simulation: Simulation, populations: Array
) -> PeriodicGrowth | None:
    """Return the growth of a gun or puffer, or None. `populations` ends at `final_simulation`."""
    growth_period = find_growth_period(populations)
    if growth_period is None or get_split_error(final_simulation.pattern):
        return None
    gain = int(populations[-1] - populations[-1 - growth_period])
    for period in range(growth_period, _MAX_PERIOD_MULTIPLE * growth_period + 1, growth_period):
        for detect_growth in _detect_gun, _detect_puffer:
            if growth := detect_growth(final_simulation, period):
                generation_count = _GENERATIONS_PER_CELL * compute_extent(final_simulation)
                if not has_sustained_growth(
                    final_simulation, growth_period, gain, generation_count
                ):
                    return None
                return _minimise_period(growth, partial(detect_growth, final_simulation))
    return None


def compute_extent(simulation: Simulation) -> int:
    """Return the longer side of the bounding box of `simulation`."""
    return max((simulation.bounds or (0, 0, 0, 0))[2:])


def has_sustained_growth(start: Simulation, period: int, gain: int, generations: int) -> bool:
    """Return True if each `period` adds `gain` cells to `start`, for at least `generations`.

    The population is checked only after 1, 2, 4, 8... periods, and the first mismatch ends the run.
    """
    runner = SimulationRunner(start)
    period_count = 1
    while True:
        runner.run_to_generation(start.generation + period_count * period)
        if runner.get_simulation().population != start.population + period_count * gain:
            return False
        if period_count * period >= generations:
            return True
        period_count *= 2


def _minimise_period(
    growth: PeriodicGrowth, detect_growth: Callable[[int], PeriodicGrowth | None]
) -> PeriodicGrowth:
    """Reduce `growth` to the minimal period at which `detect_growth` gives the same output rate."""
    for factor in _PERIOD_FACTORS:
        while growth.period % factor == 0 and (
            shorter_growth := detect_growth(growth.period // factor)
        ):
            if {
                apgcode: count * factor for apgcode, count in shorter_growth.products.items()
            } != growth.products:
                break
            growth = shorter_growth
    return growth


def _detect_gun(start: Simulation, period: int) -> PeriodicGrowth | None:
    """Return the growth if `start` is a gun with `period`, or else None.

    Two phases are tested, because one phase of a rake may consist entirely of ships.
    """
    emitted_ships: Counter[str] = Counter()
    for simulation in start, start.advance(period // 2 + 1):
        next_pattern = simulation.advance(period).pattern
        added_ships = _count_ships(next_pattern - simulation.pattern, start.rule)
        removed_ships = added_ships and _count_ships(simulation.pattern - next_pattern, start.rule)
        if not added_ships or removed_ships is None or not removed_ships < added_ships:
            return None
        emitted_ships = added_ships - removed_ships
    return PeriodicGrowth(period, (0, 0), emitted_ships)


def _count_ships(pattern: Pattern, rule: Rule) -> Counter[str] | None:
    """Count the ships in `pattern` by apgcode, or return None if it contains any other cells."""
    result = census(Simulation(pattern, rule), limit=_SHIP_CENSUS_GENERATIONS)
    are_ships = all(apgcode.startswith(("xq", "ov_q")) for apgcode in result.objects)
    return Counter(result.objects) if are_ships and result.generation == 0 else None


def _detect_puffer(start: Simulation, period: int) -> PeriodicGrowth | None:
    ashes = [
        split_into_ash(
            start.advance(period * period_count).pattern,
            start.rule,
            _WINDOW_GENERATIONS,
            _MAX_PRODUCT_PERIOD,
        )
        for period_count in range(3)
    ]
    first_clusters, second_clusters, third_clusters = map(_index_aperiodic_clusters, ashes)
    shape_counts = Counter(shape for shape, _, _ in first_clusters)
    rare_keys = (key for key in first_clusters if shape_counts[key[0]] <= _MAX_ANCHOR_COPIES)
    anchors = sorted(rare_keys, key=first_clusters.__getitem__, reverse=True)[:_MAX_ANCHORS]
    shifts = {
        (x - anchor_x, y - anchor_y)
        for shape, anchor_x, anchor_y in anchors
        for other_shape, x, y in second_clusters
        if other_shape == shape and max(abs(x - anchor_x), abs(y - anchor_y)) <= period
    }

    def count_translated_cells(shift: Cell) -> int:
        dx, dy = shift
        return sum(
            cell_count
            for (shape, x, y), cell_count in first_clusters.items()
            if (shape, x + dx, y + dy) in second_clusters
            and (shape, x + 2 * dx, y + 2 * dy) in third_clusters
        )

    best_shift = max([(0, 0), *sorted(shifts)], key=count_translated_cells)
    if best_shift == (0, 0) or 2 * count_translated_cells(best_shift) <= sum(
        first_clusters.values()
    ):
        return None
    return PeriodicGrowth(period, best_shift, ashes[1].count_objects() - ashes[0].count_objects())


def _index_aperiodic_clusters(ash: Ash) -> dict[tuple[int, int, int], int]:
    """Map the (shape, x, y) of each aperiodic cluster of `ash` to its population."""
    (x, y) = ash.origin
    records = ash.records[ash.records["period"] == 0]
    fields = records[["shape", "left", "top", "start", "end"]].tolist()
    return {(shape, x + left, y + top): end - start for shape, left, top, start, end in fields}
