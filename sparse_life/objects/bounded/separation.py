"""The objects of a periodic pattern on a bounded board, including those across a joined edge.

An object gets its apgcode if it also recurs on the unbounded board. A cluster that depends on a
dead edge or on its own wrapped copy has no apgcode, and counts as `ov_s` or `ov_p`.
"""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from ...change_counts import compute_change_counts
from ...geometry import Box, Cell
from ...kernels.arena.clusters import INTERACTION_DISTANCE
from ...pattern import Pattern
from ...rule import Rule
from ...rules.topology import Plane, Topology
from ...runtime.progress import iter_with_checkpoints
from ...simulation import Simulation, SimulationRunner
from ...states import States
from ..apgcode_prefix import format_apgcode_prefix
from ..ash import find_settled_ash, split_into_ash
from ..cycle import Cycle
from ..parts import DEFAULT_MAX_PERIOD, union_patterns
from ..period_detection import detect_cycle_from_counts
from .topology_unfold import unfold_states, wrap_adjacent_states

_MAX_MARGIN = 256  # An object may extend this many cells past a joined edge.
# A ship is not recognised while it is near another object, so detection is retried after these
# numbers of generations.
_RETRY_DELAYS = 17, 43


class Ship(NamedTuple):
    apgcode: str
    cycle: Cycle
    cells: Pattern  # Wrapped onto the board.

    @property
    def velocity(self) -> tuple[Fraction, Fraction]:
        dx, dy = self.cycle.displacement
        return Fraction(dx, self.cycle.period), Fraction(dy, self.cycle.period)


def find_ships(simulation: Simulation) -> list[Ship]:
    """List the isolated clusters of `simulation` that are spaceships on the unbounded board."""
    topology = simulation.rule.topology
    ash = split_into_ash(
        _unfold_pattern(simulation.pattern, topology),
        simulation.rule.to_unbounded(),
        0,
        DEFAULT_MAX_PERIOD,
    )
    ships: list[Ship] = []
    seen_cells: set[Cell] = set()
    for candidate in ash.iter_objects():
        if candidate.is_ship and _intersects_board(unfolded_pattern := candidate.pattern, topology):
            cells = _wrap_pattern(unfolded_pattern, topology)
            if cells.population == unfolded_pattern.population and seen_cells.isdisjoint(cells):
                seen_cells.update(cells)
                ships.append(Ship(candidate.apgcode, candidate.cycle, cells))
    return ships


def count_objects(simulation: Simulation, period: int) -> Counter[str]:
    """Count by apgcode the objects of `simulation`, which has `period` and zero displacement."""
    ships, remainder = _remove_ships(simulation, period)
    if not isinstance(simulation.rule.topology, Plane) and period > 1:
        for delay in _RETRY_DELAYS:
            retry_ships, retry_remainder = _remove_ships(simulation.advance(delay), period)
            if len(retry_ships) > len(ships):
                ships = retry_ships
                remainder = retry_remainder
    counts = Counter(ship.apgcode for ship in ships)
    if remainder.pattern:
        counts += _count_stationary_objects(
            remainder, _find_period(remainder, period) if ships else period
        )
    return counts


def _remove_ships(simulation: Simulation, period: int) -> tuple[list[Ship], Simulation]:
    """Return the ships that wrap around the board undisturbed, and `simulation` without them.

    A ship inside an oscillator, such as one between a gun and an eater, is not removed.
    """
    removed_ships: list[Ship] = []
    pending_batches = [find_ships(simulation)]
    while pending_batches:
        if not (ships := pending_batches.pop()):
            continue
        cells = union_patterns(ship.cells for ship in ships)
        ship_simulation = simulation.replace(pattern=cells)
        remainder = simulation.replace(pattern=simulation.pattern - cells)
        if all(
            ship_simulation.advance(generation).pattern | remainder.advance(generation).pattern
            == simulation.advance(generation).pattern
            for generation in (period // 2, period)
        ) and (ship_simulation.advance(period).pattern == cells):
            removed_ships += ships
            simulation = remainder
        elif midpoint := len(ships) // 2:
            pending_batches += ships[:midpoint], ships[midpoint:]
    return removed_ships, simulation


def _find_period(simulation: Simulation, period_multiple: int) -> int:
    """Return the minimal period of `simulation`, given zero displacement at `period_multiple`."""
    cycle = detect_cycle_from_counts(simulation, compute_change_counts(simulation, period_multiple))
    return cycle.period if cycle else period_multiple


def _count_stationary_objects(simulation: Simulation, period: int) -> Counter[str]:
    topology = simulation.rule.topology
    runner = SimulationRunner(simulation)
    envelope = union_patterns(runner.advance_generations(1).pattern for _ in range(period))
    components = _unfold_pattern(envelope, topology).components(INTERACTION_DISTANCE)
    components = [component for component in components if _intersects_board(component, topology)]
    edge_components = [
        component for component in components if not _is_inside_board(component, topology, 1)
    ]
    clusters = list(_merge_edge_components(edge_components, topology))
    # The other components evolve as on the unbounded board, and are counted in one call.
    interior_cells = simulation.pattern - union_patterns(footprint for footprint, _ in clusters)
    counts = _count_unbounded_objects(interior_cells, simulation.rule, period)
    if counts is None:
        counts = Counter()
        clusters += (
            (component, component)
            for component in components
            if _is_inside_board(component, topology, 1)
        )
    unfolded_cells = _unfold_pattern(simulation.pattern, topology)
    for footprint, unfolded_pattern in clusters:
        cluster_counts = (
            _count_unbounded_objects(unfolded_cells & unfolded_pattern, simulation.rule, period)
            if unfolded_pattern
            else None
        )
        if cluster_counts is None:
            cluster = simulation.replace(pattern=simulation.pattern & footprint)
            cluster_period = _find_period(cluster, period)
            prefix = format_apgcode_prefix(Cycle(cluster_period, (0, 0)), cluster.population)
            cluster_counts = Counter([f"ov_{prefix}"])
        counts += cluster_counts
    return counts


def _count_unbounded_objects(cells: Pattern, rule: Rule, period: int) -> Counter[str] | None:
    """Count the objects in `cells`, or return None unless they recur on the unbounded board."""
    if not cells:
        return Counter()
    unbounded_rule = rule.to_unbounded()
    if Simulation(cells, unbounded_rule).advance(period).pattern != cells:
        return None
    ash = find_settled_ash(cells, unbounded_rule, period)
    return ash.count_objects() if ash else None


def _merge_edge_components(
    components: list[Pattern], topology: Topology
) -> Iterator[tuple[Pattern, Pattern | None]]:
    """Merge the unfolded `components` that are copies or subsets of one cluster.

    Yield each cluster's cells on the board, with a component that contains each of them exactly
    once, or with None if the cluster has no such component.
    """
    clusters: list[tuple[set[Cell], list[Pattern]]] = []
    for component in iter_with_checkpoints(components):
        cells = set(_wrap_pattern(component, topology))
        members = [component]
        for cluster in [cluster for cluster in clusters if not cells.isdisjoint(cluster[0])]:
            clusters.remove(cluster)
            cells |= cluster[0]
            members += cluster[1]
        clusters.append((cells, members))
    for cells, members in clusters:
        footprint = Pattern(cells)
        candidates = (member for member in members if member.population == len(cells))
        yield (
            footprint,
            next(
                (
                    unfolded_pattern
                    for unfolded_pattern in candidates
                    if _wrap_pattern(unfolded_pattern, topology) == footprint
                ),
                None,
            ),
        )


def _unfold_pattern(cells: Pattern, topology: Topology) -> Pattern:
    margin = min(_MAX_MARGIN, max(topology.width, topology.height, INTERACTION_DISTANCE))
    return unfold_states(States.from_pattern(cells), topology, margin).occupied


def _wrap_pattern(cells: Pattern, topology: Topology) -> Pattern:
    if _is_inside_board(cells, topology, 0):
        return cells
    return wrap_adjacent_states(States.from_pattern(cells), topology).occupied


def _intersects_board(cells: Pattern, topology: Topology) -> bool:
    overlap = cells.bounds and topology.clip_box(cells.bounds)
    return bool(overlap and (overlap == cells.bounds or cells.crop(overlap)))


def _is_inside_board(cells: Pattern, topology: Topology, margin: int) -> bool:
    """Return True if `cells` are on the board, at least `margin` cells from its edges."""
    x, y, width, height = cells.bounds or (0, 0, 0, 0)
    padded_box = Box(x - margin, y - margin, width + 2 * margin, height + 2 * margin)
    return topology.clip_box(padded_box) == padded_box
