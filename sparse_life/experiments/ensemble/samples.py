"""Measurement of one ensemble run, at logarithmically spaced generations."""

import math
from typing import NamedTuple

import numpy as np

from ...change_counts import create_counting_runner, iter_change_counts
from ...pattern import Pattern
from ...runtime.progress import suppress_progress
from ...simulation import Simulation
from ..divergence import find_divergence_from_exact
from ..experiment import Experiment, find_active_cells, is_ash

_SAMPLES_PER_DECADE = 10


class RunSamples(NamedTuple):
    """The measurements of one run. Each list has one element per sampled generation.

    Pickles store the fields by position, so their order must not change.
    """

    probability: float
    run_index: int
    populations: list[int]
    change_counts: list[int]  # Births plus deaths in the step to that generation.
    active_cell_counts: list[int]  # The cells that may change next, or 0 for ash.
    squared_distances: list[float]  # Summed over the active cells, from the start's centre.
    departure_generation: int | None  # When it first differs from the exact run, from the start.
    active_ring_counts: list[int] | None = None  # Only for a run of several rings.


def compute_sample_generations(generations: int) -> list[int]:
    steps = range(math.ceil(_SAMPLES_PER_DECADE * math.log10(generations)))
    return sorted({generations, *(round(10 ** (step / _SAMPLES_PER_DECADE)) for step in steps)})


def sample_run(experiment: Experiment, probability: float, run_index: int) -> RunSamples:
    start = experiment.create_simulation(probability, run_index)
    runner = create_counting_runner(start)
    (x, y, width, height) = start.bounds or (0, 0, 1, 1)
    samples = RunSamples(probability, run_index, [], [], [], [], None)
    active_ring_counts = []
    with suppress_progress():
        for generation in compute_sample_generations(experiment.generations):
            runner.run_to_generation(start.generation + generation - 1)
            change_count = sum(
                int(counts.sum())
                for counts in iter_change_counts(runner, start.generation + generation)
            )
            current_simulation = runner.get_simulation()
            active_cells = (
                Pattern() if is_ash(current_simulation) else find_active_cells(current_simulation)
            )
            samples.populations.append(current_simulation.population)
            samples.change_counts.append(change_count)
            samples.active_cell_counts.append(active_cells.population)
            if experiment.ring_count > 1:
                active_ring_counts.append(_count_active_rings(current_simulation, active_cells))
            if experiment.start:
                coordinates = active_cells.translate(-x, -y).get_coordinates()
                axes = zip(coordinates, (width, height), strict=True)
                squares = (
                    (axis_coordinates.astype(float) - (side - 1) / 2) ** 2
                    for axis_coordinates, side in axes
                )
                samples.squared_distances.append(math.fsum(np.concatenate(list(squares)).tolist()))
        if experiment.start and not start.chance.is_deterministic:
            divergence = find_divergence_from_exact(start, experiment.generations)
            if divergence:
                departure_generation = divergence.generation - start.generation
                return samples._replace(departure_generation=departure_generation)
    return samples._replace(active_ring_counts=active_ring_counts or None)


def _count_active_rings(simulation: Simulation, active_cells: Pattern) -> int:
    """Count the rows that have a cell of `active_cells` and are not ash."""
    row_ys = np.unique(active_cells.get_coordinates()[1]).tolist()
    if not simulation.chance.is_deterministic:
        return len(row_ys)
    x, _, width, _ = simulation.bounds or (0, 0, 0, 0)
    rings = (simulation.pattern.crop((x, y, width, 1)) for y in row_ys)
    return sum(not is_ash(simulation.replace(pattern=ring)) for ring in rings)
