"""Detection of the period and displacement of a periodic pattern.

Comparing all pairs of generations would be slow. The population, birth and death counts of a
periodic pattern are periodic too, and cheap to record, so only their periods are tested.
"""

import math
from collections.abc import Iterator

import numpy as np

from ..change_counts import ChangeCounts, compute_change_counts
from ..rule_change import get_live_states
from ..runtime.progress import run_checkpoint
from ..simulation import Simulation, SimulationRunner
from ..states import States
from .arena_analyser import get_default_analyser
from .arena_cells import convert_to_arena_cells
from .cycle import Cycle
from .rule_validation import has_apgcodes

_MAX_FAST_PATH_PERIOD = 128  # The maximum period that `detect_short_cycle` tests.
_MAX_CANDIDATE_PERIODS = 4
_DRIFT_HORIZON_FACTOR = 256  # Size drift is measured after this multiple of the maximum period.
_INITIAL_SEARCH_GENERATIONS = 8
# A pattern is assumed to be aperiodic if its longer side grows by more than this factor.
_MAX_GROWTH_FACTOR = 4
_MIN_REFERENCE_SIDE = 64  # A shorter initial side is rounded up to this for that test.


def detect_cycle(start: Simulation, max_period: int) -> Cycle | None:
    """Return the cycle in which `start` itself recurs within `max_period` generations, or None."""
    if not (box := start.bounds):
        return None
    cycle = detect_short_cycle(start, max_period)
    interval = 0
    while not cycle and interval < max_period:
        interval = min(max(4 * interval, _INITIAL_SEARCH_GENERATIONS), max_period)
        change_counts = compute_change_counts(start, interval)
        cycle = detect_cycle_from_counts(start, change_counts)
        final_box = change_counts.final.bounds
        if not final_box or max(final_box[2:]) > _MAX_GROWTH_FACTOR * max(
            *box[2:], _MIN_REFERENCE_SIDE
        ):
            break
    return cycle


def detect_short_cycle(start: Simulation, max_period: int) -> Cycle | None:
    """Find a short cycle of a small pattern in the arena. None does not exclude a cycle."""
    if not (has_apgcodes(start.rule) and start.pattern.bitmap):
        return None
    return get_default_analyser(start.rule).find_cycle(
        convert_to_arena_cells(start.pattern)[0], min(max_period, _MAX_FAST_PATH_PERIOD)
    )


def detect_cycle_from_counts(start: Simulation, change_counts: ChangeCounts) -> Cycle | None:
    """Return the cycle in which `start` itself recurs within `change_counts`, or None."""
    runner = SimulationRunner(start)
    max_period = len(change_counts.generation) - 1
    for attempt_count, period in enumerate(_iter_candidate_periods(change_counts)):
        if attempt_count == _MAX_CANDIDATE_PERIODS:
            return (
                None
                if _has_size_drift(start, max_period)
                else _detect_cycle_from_shapes(start, max_period)
            )
        if displacement := find_displacement(
            start, runner.advance_generations(start.generation + period - runner.generation)
        ):
            return Cycle(period, displacement)
    return None


def _iter_candidate_periods(change_counts: ChangeCounts) -> Iterator[int]:
    counts = np.column_stack(
        (change_counts.population, change_counts.births, change_counts.deaths)
    )[1:]
    for period in (
        np.flatnonzero(change_counts.population[1:] == change_counts.population[0]) + 1
    ).tolist():
        run_checkpoint()
        if np.array_equal(counts[period:], counts[: len(counts) - period]):
            yield period


def _has_size_drift(simulation: Simulation, max_period: int) -> bool:
    """Return True if `simulation` dies or changes size too much for a period of `max_period`."""
    if simulation.rule.topology.is_bounded:
        return False
    initial_box = simulation.pattern.bounds
    final_box = simulation.advance(_DRIFT_HORIZON_FACTOR * max_period).pattern.bounds
    if not (initial_box and final_box):
        return True
    change = max(
        abs(final_box.width - initial_box.width), abs(final_box.height - initial_box.height)
    )
    return change > 2 * max_period * simulation.rule.transition.radius


def _detect_cycle_from_shapes(simulation: Simulation, max_period: int) -> Cycle | None:
    """Return a cycle with a period of at most `max_period`, or None, by baby-step giant-step.

    The first `stride` generations are stored by shape, and every `stride`th generation is looked up
    among them. Unlike `PeriodSearch`, this is exact, and supports bounded boards and B0.
    """
    runner = SimulationRunner(simulation)
    stride = math.isqrt(max_period) + 1
    generations_by_shape = {
        _get_shape_key(runner.advance_generations(int(generation > 0))): generation
        for generation in range(stride)
    }
    candidate_periods = [*range(1, stride)] if len(generations_by_shape) < stride else []
    for generation in range(stride, 0 if candidate_periods else max_period + stride, stride):
        runner.run_to_generation(simulation.generation + generation)
        if (
            matching_generation := generations_by_shape.get(_get_shape_key(runner.get_simulation()))
        ) is not None:
            candidate_periods = [generation - matching_generation]
            break
    for period in candidate_periods:
        if period <= max_period and (
            displacement := find_displacement(simulation, simulation.advance(period))
        ):
            return Cycle(period, displacement)
    return None


def _get_shape_key(simulation: Simulation) -> tuple[States, int]:
    """Return a key that is equal for two generations if one is a translation of the other."""
    cells = get_live_states(simulation)
    if cells.bounds and not simulation.rule.topology.is_bounded:
        cells = cells.translate(-cells.bounds.x, -cells.bounds.y)
    return cells, simulation.generation % 2 if simulation.rule.transition.is_alternating else 0


def find_displacement(source: Simulation, target: Simulation) -> tuple[int, int] | None:
    """Return the (dx, dy) that translates `source` onto `target`, or None if there is none.

    On a bounded board, only (0, 0) is accepted.
    """
    source_box = source.pattern.bounds
    target_box = target.pattern.bounds
    if not source_box or not target_box or source_box[2:] != target_box[2:]:
        return None
    displacement = (
        (0, 0)
        if source.rule.topology.is_bounded
        else (target_box.x - source_box.x, target_box.y - source_box.y)
    )
    if source.rule.transition.is_alternating and (target.generation - source.generation) % 2:
        return None  # At the opposite parity, the stored cells represent their complement.
    return (
        displacement
        if get_live_states(source).translate(*displacement) == get_live_states(target)
        else None
    )
