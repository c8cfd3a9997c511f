"""The first generation and the cells at which two runs diverge."""

from bisect import bisect_left
from typing import NamedTuple

import numpy as np

from ..chance import DETERMINISTIC_CHANCE
from ..change_counts import compute_change_counts
from ..pattern import Pattern
from ..runtime.progress import run_checkpoint, suppress_progress
from ..simulation import Simulation, SimulationRunner

_INITIAL_INTERVAL = 16  # generations
_MAX_INTERVAL = 4096  # generations
_RECOVERY_GENERATIONS = 500


class Divergence(NamedTuple):
    generation: int
    cells: Pattern  # The cells that differ in that generation.


def find_divergence(first: Simulation, second: Simulation, limit: int) -> Divergence | None:
    """Find where two runs first differ within `limit` generations of the later start, or None.

    Clusters that already differ at the start count only once they affect other cells. If there are
    no other cells, the runs diverge at the start.
    """
    start_generation = max(first.generation, second.generation)
    runs = [run.advance(start_generation - run.generation) for run in (first, second)]
    if difference := runs[0].pattern ^ runs[1].pattern:
        differing_clusters = _select_intersecting_clusters(
            runs[0].pattern | runs[1].pattern, difference
        )
        if not runs[0].pattern - differing_clusters:
            return Divergence(start_generation, difference)
        runs += [run.replace(pattern=run.pattern & differing_clusters) for run in runs]
    interval = _INITIAL_INTERVAL
    while (elapsed_generations := runs[0].generation - start_generation) < limit:
        run_checkpoint(elapsed_generations / limit)
        with suppress_progress():
            records = [
                compute_change_counts(run, min(interval, limit - elapsed_generations))
                for run in runs
            ]
            # Birth and death counts are cheap, and reveal even a difference that later vanishes.
            signed_records = zip((1, -1, -1, 1), records, strict=False)
            count_difference = sum(
                sign * np.stack([record.births, record.deaths]) for sign, record in signed_records
            )
            final_simulations = [record.final for record in records]
            unequal_indices = np.flatnonzero(np.any(count_difference, axis=0))
            if len(unequal_indices) or _compute_symmetric_difference(final_simulations):
                max_offset = (
                    int(unequal_indices[0]) if len(unequal_indices) else len(records[0].births) - 1
                )
                return _find_first_difference(runs, max_offset)
        runs = final_simulations
        interval = min(2 * interval, _MAX_INTERVAL)
    return None


def find_divergence_from_exact(noisy_simulation: Simulation, limit: int) -> Divergence | None:
    return find_divergence(
        noisy_simulation, noisy_simulation.replace(chance=DETERMINISTIC_CHANCE), limit
    )


def find_part_failure(board: Simulation, part: Pattern, limit: int) -> Divergence | None:
    """Find when a periodic `part` of `board` permanently loses a cell, or None by `limit`."""
    runners = (
        SimulationRunner(board),
        SimulationRunner(board.replace(pattern=part, chance=DETERMINISTIC_CHANCE)),
    )
    failure: Divergence | None = None
    for elapsed_generations in range(limit + _RECOVERY_GENERATIONS):
        run_checkpoint(min(elapsed_generations / limit, 1))
        with suppress_progress():
            actual, expected = (runner.advance_generations(1) for runner in runners)
        if not (
            missing_cells := expected.pattern - actual.pattern.crop(expected.bounds or (0, 0, 0, 0))
        ):
            failure = None
            if elapsed_generations >= limit:
                break
        elif failure is None:
            failure = Divergence(actual.generation, missing_cells)
        elif actual.generation - failure.generation >= _RECOVERY_GENERATIONS:
            break
    return failure


def _select_intersecting_clusters(pattern: Pattern, cells: Pattern) -> Pattern:
    """Return the clusters of `pattern` that contain any of `cells`."""
    coordinates = cells.cells()
    clusters = (cluster.cells() for cluster in pattern.components(2))
    return Pattern(
        cell for cluster in clusters if not cluster.isdisjoint(coordinates) for cell in cluster
    )


def _compute_symmetric_difference(runs: list[Simulation]) -> Pattern:
    difference = Pattern()
    for run in runs:
        difference ^= run.pattern
    return difference


def _find_first_difference(runs: list[Simulation], max_offset: int) -> Divergence:
    def compute_difference_after(offset: int) -> Pattern:
        return _compute_symmetric_difference([run.advance(offset) for run in runs])

    # The runs differed earlier, although their counts were equal.
    if compute_difference_after(max_offset - 1):
        max_offset = bisect_left(
            range(max_offset), True, key=lambda offset: bool(compute_difference_after(offset))
        )
    return Divergence(runs[0].generation + max_offset, compute_difference_after(max_offset))
