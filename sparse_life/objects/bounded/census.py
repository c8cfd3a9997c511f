"""The census of a bounded board, which the arena does not support.

The pattern runs on the general engines, and is tested at doubling intervals. It has settled if it
splits into groups that each recur and never interact. Usually the entire board is one stationary
group. Ships with the same velocity on a torus form a moving group, and so do ships that escape at
the same speed along an unbounded axis.
"""

import math
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from ...change_counts import ChangeCounts, compute_change_counts
from ...geometry import Box
from ...pattern import Pattern
from ...rules.topology import Plane, Torus
from ...runtime.progress import run_checkpoint, suppress_progress
from ...simulation import Simulation
from ...states import States
from ..arena_analyser import ArenaOverflowError
from ..cycle import Cycle
from ..parts import union_patterns
from ..period_detection import detect_cycle_from_counts
from .separation import Ship, count_objects, find_ships
from .topology_unfold import wrap_states

_INITIAL_INTERVAL_GENERATIONS = 32
# A pattern counts as growing if its population exceeds both `_MAX_POPULATION` and
# `_MAX_GROWTH_FACTOR` times its initial population.
_MAX_POPULATION = 49_152
_MAX_GROWTH_FACTOR = 8
_INTERACTION_RANGE = 2  # The greatest distance at which two cells share a neighbour.


class BoundedCensusResult(NamedTuple):
    objects: Counter[str]
    generation: int | None  # None if the pattern did not settle.


class _PeriodicGroup(NamedTuple):
    """Cells that recur with `cycle`. `ships` is empty if the group is stationary."""

    start: Simulation
    cycle: Cycle
    ships: Sequence[Ship] = ()

    def predict_pattern(self, generation: int) -> Pattern:
        """Return the cells at `generation`, which may precede `start`."""
        cycle_count, phase = divmod(generation - self.start.generation, self.cycle.period)
        dx, dy = (cycle_count * distance for distance in self.cycle.displacement)
        states = self.start.advance(phase).states.translate(dx, dy)
        return wrap_states(states, self.start.rule.topology).occupied

    def count_objects(self) -> Counter[str]:
        if self.ships:
            return Counter(ship.apgcode for ship in self.ships)
        return count_objects(self.start, self.cycle.period)


def take_bounded_census(start: Simulation, max_generations: int) -> BoundedCensusResult:
    """Count the objects that the deterministic `start` settles into within `max_generations`."""
    max_population = max(_MAX_POPULATION, _MAX_GROWTH_FACTOR * start.population)
    is_finite = start.rule.topology.box is not None
    simulation = start
    while True:
        elapsed_generations = simulation.generation - start.generation
        run_checkpoint(elapsed_generations / max_generations)
        with suppress_progress():
            interval = max(elapsed_generations, _INITIAL_INTERVAL_GENERATIONS)
            change_counts = compute_change_counts(simulation, interval)
            if (groups := _find_groups(simulation, change_counts)) is not None:
                objects = sum((group.count_objects() for group in groups), Counter[str]())
                return BoundedCensusResult(
                    objects, _find_settling_generation(start, simulation, groups)
                )
            if change_counts.final.population > max_population:
                outcome_code = "zz_EXPLOSIVE" if is_finite else "zz_LINEAR"
                return BoundedCensusResult(Counter([outcome_code]), None)
            if elapsed_generations == max_generations:
                is_growing = (
                    not is_finite
                    and change_counts.population[-1] > 1.5 * change_counts.population[0]
                )
                return BoundedCensusResult(
                    Counter(["zz_LINEAR" if is_growing else "PATHOLOGICAL"]), None
                )
            is_last_interval = elapsed_generations + interval > max_generations
            simulation = (
                simulation.advance(max_generations - elapsed_generations)
                if is_last_interval
                else change_counts.final
            )


def _find_groups(
    simulation: Simulation, change_counts: ChangeCounts
) -> list[_PeriodicGroup] | None:
    """Split `simulation` into groups, or return None if it has not settled.

    `change_counts` covers the generations that follow `simulation`.
    """
    if not simulation.pattern:
        return []
    if cycle := detect_cycle_from_counts(simulation, change_counts):
        return [_PeriodicGroup(simulation, cycle)]
    topology = simulation.rule.topology
    max_period = len(change_counts.generation) - 1
    with suppress(ArenaOverflowError):
        if not topology.box:
            return _find_diverging_groups(simulation, max_period)
        # Ships with one velocity keep the population constant from one period to the next.
        if isinstance(topology, Torus) and simulation.population in change_counts.population[1:]:
            group = _find_moving_group(simulation, find_ships(simulation), max_period)
            return [group] if group and group.start.pattern == simulation.pattern else None
    return None


def _find_moving_group(
    simulation: Simulation, ships: list[Ship], max_period: int
) -> _PeriodicGroup | None:
    """Return `ships` as a group if they recur together, translated, within `max_period`."""
    if not ships:
        return None
    topology = simulation.rule.topology
    period = math.lcm(*(ship.cycle.period for ship in ships))
    if len({ship.velocity for ship in ships}) > 1:
        if topology.box:
            return None
        # In this period, each ship wraps around the bounded axis.
        period *= topology.width or topology.height
    dx, dy = (int(speed * period) for speed in ships[0].velocity)
    reaches_edge = isinstance(topology, Plane) and (dx * topology.width or dy * topology.height)
    if reaches_edge or period > max_period:
        return None
    start = simulation.replace(
        states=States.from_pattern(union_patterns(ship.cells for ship in ships))
    )
    group = _PeriodicGroup(start, Cycle(period, (dx, dy)), ships)
    is_recurring = start.advance(period).pattern == group.predict_pattern(start.generation + period)
    return group if is_recurring else None


def _find_diverging_groups(simulation: Simulation, max_period: int) -> list[_PeriodicGroup] | None:
    """Group the cells by their velocity along the board's unbounded axis.

    Return None unless each group recurs, and is ahead of all slower groups.
    """
    axis = 1 if simulation.rule.topology.width else 0
    ships_by_velocity: dict[Fraction, list[Ship]] = defaultdict(list)
    for ship in find_ships(simulation):
        if ship.velocity[axis]:
            ships_by_velocity[ship.velocity[axis]].append(ship)
    if not ships_by_velocity:
        return None
    groups: dict[Fraction, _PeriodicGroup] = {}
    for velocity, ships in ships_by_velocity.items():
        if not (group := _find_moving_group(simulation, ships, max_period)):
            return None
        groups[velocity] = group
    if remainder := simulation.pattern - union_patterns(
        group.start.pattern for group in groups.values()
    ):
        stationary_simulation = simulation.replace(pattern=remainder)
        change_counts = compute_change_counts(stationary_simulation, max_period)
        if not (cycle := detect_cycle_from_counts(stationary_simulation, change_counts)):
            return None
        groups[Fraction(0)] = _PeriodicGroup(stationary_simulation, cycle)
    extents = [_measure_extent(groups[velocity], axis) for velocity in sorted(groups)]
    are_disjoint = all(
        next_min - previous_max > _INTERACTION_RANGE
        for (_, previous_max), (next_min, _) in pairwise(extents)
    )
    return list(groups.values()) if are_disjoint else None


def _measure_extent(group: _PeriodicGroup, axis: int) -> tuple[int, int]:
    """Return bounds on the coordinates of `group` along `axis`, in a frame that moves with it."""
    box = group.start.bounds or Box(0, 0, 0, 0)
    # In that frame, a cell moves at most two cells per generation.
    margin = 2 * max((ship.cycle.period for ship in group.ships), default=group.cycle.period)
    return box[axis] - margin, box[axis] + box[axis + 2] + margin


def _find_settling_generation(
    start: Simulation, settled_simulation: Simulation, groups: list[_PeriodicGroup]
) -> int:
    """Return the first generation in which `start` consists of `groups`, by binary search."""
    unsettled_simulation = start  # The latest generation that is known to be unsettled.

    def is_settled(elapsed_generations: int) -> bool:
        nonlocal unsettled_simulation
        actual_simulation = unsettled_simulation.advance(
            start.generation + elapsed_generations - unsettled_simulation.generation
        )
        if actual_simulation.pattern == union_patterns(
            group.predict_pattern(actual_simulation.generation) for group in groups
        ):
            return True
        unsettled_simulation = actual_simulation
        return False

    candidates = range(settled_simulation.generation - start.generation)
    return start.generation + bisect_left(candidates, True, key=is_settled)
