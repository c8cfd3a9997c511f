"""Single-fault analysis: each fault in one period of an object is run with no other noise.

A *fault* is one cell that deviates from the rule in one step. If faults are so rare that the object
recovers or fails before the next one, the fatal faults alone determine its lifetime.
"""

import math
from collections.abc import Iterator
from decimal import Decimal
from functools import cache
from typing import NamedTuple

import numpy as np

from ...chance import AnyChance, Chance
from ...geometry import Cell
from ...objects.parts import dilate_pattern
from ...pattern import Pattern
from ...rules.transition import MOORE_NEIGHBOURS
from ...runtime.arrays import Array
from ...runtime.progress import run_checkpoint, suppress_progress
from .failure_detector import FailureDetector

_SPARK_RADIUS = 2  # A cell that is born farther from an object does not touch it.
_MAX_FAULT_PROBABILITY = 1 - 2**-53
_FAILURE_WINDOW_GENERATIONS = (
    4  # The approximate time in which a second fault can undo a fatal one.
)


class Fault(NamedTuple):
    phase: int  # The fault is in the step from this phase to the next.
    cell: Cell
    was_alive: bool
    neighbour_count: int
    is_missed_change: bool  # If False, it is a change that the rule does not specify.

    def compute_probability(self, chance: AnyChance) -> float:
        if isinstance(chance, Chance):
            change_probability = chance.get_change_probability(self.was_alive, self.neighbour_count)
            return _compute_complement(change_probability) if self.is_missed_change else 0
        alive_probability = (chance.survival if self.was_alive else chance.birth)[
            self.neighbour_count
        ]
        return (
            alive_probability
            if self.was_alive == self.is_missed_change
            else _compute_complement(alive_probability)
        )


@cache
def _compute_complement(probability: float) -> float:
    """Return 1 - `probability` in decimal: a float keeps only 4 digits of 1 - 0.999999999999."""
    return float(1 - Decimal(repr(probability)))


class FaultAnalyser:
    """The single faults of an object. Each is simulated on demand, and its result is cached."""

    def __init__(self, failure_detector: FailureDetector) -> None:
        self._failure_detector = failure_detector
        self._faults = list(_iter_faults(failure_detector))
        self._recovery_time_cache: dict[Fault, int | None] = {}

    def get_possible_faults(self, chance: AnyChance) -> dict[Fault, float]:
        """Map each fault that is possible under `chance` to its probability."""
        return {
            fault: probability
            for fault in self._faults
            if (probability := fault.compute_probability(chance))
        }

    def get_recovery_time(self, fault: Fault) -> int | None:
        if fault not in self._recovery_time_cache:
            next_phase = self._failure_detector.phases[fault.phase].advance()
            with suppress_progress():
                faulty_simulation = next_phase.replace(
                    pattern=next_phase.pattern ^ Pattern([fault.cell])
                )
                self._recovery_time_cache[fault] = self._failure_detector.estimate_recovery_time(
                    faulty_simulation
                )
        return self._recovery_time_cache[fault]

    def find_fatal_faults(self, chance: AnyChance) -> dict[Fault, float]:
        possible_faults = self.get_possible_faults(chance)
        fatal_faults = {}
        for index, (fault, probability) in enumerate(possible_faults.items()):
            run_checkpoint(index / len(possible_faults))
            if self.get_recovery_time(fault) is None:
                fatal_faults[fault] = probability
        return fatal_faults

    def compute_min_overlap_error(self, chance: AnyChance) -> float:
        """Return a lower bound of `estimate_overlap_error`, without simulating any fault."""
        return (
            _FAILURE_WINDOW_GENERATIONS
            * math.fsum(self.get_possible_faults(chance).values())
            / self._failure_detector.period
        )

    def estimate_overlap_error(self, chance: AnyChance) -> float:
        """Estimate the relative error of a lifetime that ignores overlapping faults.

        A second fault may undo a fatal one, or destroy the object while it is recovering.
        """
        possible_faults = self.get_possible_faults(chance)
        fatal_probability = math.fsum(self.find_fatal_faults(chance).values())
        recovery_load = math.fsum(
            probability * (self.get_recovery_time(fault) or 0)
            for fault, probability in possible_faults.items()
        )
        exposure_generations = (
            _FAILURE_WINDOW_GENERATIONS + recovery_load / fatal_probability
            if fatal_probability
            else math.inf
        )
        return (
            exposure_generations
            * math.fsum(possible_faults.values())
            / self._failure_detector.period
            if possible_faults
            else 0
        )

    def compute_phase_hazards(self, chance: AnyChance) -> Array:
        """Return -ln(probability of no fatal fault) for each phase."""
        hazards = np.zeros(self._failure_detector.period)
        for fault, probability in self.find_fatal_faults(chance).items():
            hazards[fault.phase] -= math.log1p(-min(probability, _MAX_FAULT_PROBABILITY))
        return hazards


def _iter_faults(failure_detector: FailureDetector) -> Iterator[Fault]:
    for phase, simulation in enumerate(failure_detector.phases):
        run_checkpoint()
        live_cells = simulation.pattern.cells()
        next_cells = simulation.advance().pattern.cells()
        topology = simulation.rule.topology
        nearby_cells = filter(
            None,
            map(topology.resolve_cell, dilate_pattern(simulation.pattern, _SPARK_RADIUS).cells()),
        )
        for x, y in sorted(set(nearby_cells)):
            neighbour_count = sum(
                topology.resolve_cell((x + dx, y + dy)) in live_cells for dx, dy in MOORE_NEIGHBOURS
            )
            is_alive = (x, y) in live_cells
            yield Fault(
                phase, (x, y), is_alive, neighbour_count, is_alive != ((x, y) in next_cells)
            )
