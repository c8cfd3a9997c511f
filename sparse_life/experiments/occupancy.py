"""Occupancy maps: how often each cell is alive at the end of many noisy runs."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

from ..errors import ArgumentError, validate_callback
from ..geometry import Box, Cell
from ..parallel.executor import map_unordered
from ..pattern import Pattern
from ..rule_change import strip_markings
from ..rules.random_stream import compute_stream_key, generate_seed
from ..runtime.arrays import Array
from ..runtime.progress import run_checkpoint
from ..simulation import Simulation, SimulationRunner, as_simulation
from ..values.formatters import format_integer
from ..values.limits import MAX_RUNS
from ..values.validation import IntegerLike, validate_generations, validate_integer, validate_seed
from .results import PlottableResult

_MAX_AXIS_COORDINATE = 10**9


@dataclass(frozen=True, eq=False)
class OccupancyMap(PlottableResult):
    """The result of `cloud`: for each cell, the number of runs that left it alive.

    The counts are stored as one pattern per bit, so the map can be anywhere on the board, and its
    memory use depends on its distinct quadtree nodes.

    Attributes:
        runs: The number of runs.
        seed: The seed from which the runs' seeds are derived.
    """

    runs: int
    seed: int
    #: :meta private:
    digits: tuple[Pattern, ...] = ()  # `digits[k]` has the cells whose count has bit k set.

    @property
    def bounds(self) -> Box | None:
        """The bounding box of the cells that any run left alive, or None if there are none."""
        boxes = [bit_plane.bounds for bit_plane in self.digits if bit_plane.bounds]
        return reduce(Box.union, boxes) if boxes else None

    def to_array(self, box: tuple[int, int, int, int] | None = None) -> Array:
        """Return the fraction of the runs that left each cell alive.

        Args:
            box: The (x, y, width, height) of the array. The default is `bounds`.

        Returns:
            An array [row, column] of floats from 0 to 1.

        Raises:
            ArgumentError: `box` is invalid.
            LimitError: The array would be too large.
        """
        box = self.bounds or (0, 0, 0, 0) if box is None else box
        fractions = Pattern().to_array(box).astype(float)
        for bit_index, bit_plane in enumerate(self.digits):
            fractions += bit_plane.to_array(box) * 2.0**bit_index
        fractions /= max(self.runs, 1)
        return fractions

    def get_columns(self) -> dict[str, Any]:
        """Return one table row for each cell that any run left alive.

        :meta private:
        """
        counts: Counter[Cell] = Counter()
        for bit_index, bit_plane in enumerate(self.digits):
            counts.update(dict.fromkeys(bit_plane.cells(), 1 << bit_index))
        cells = sorted(counts, key=lambda cell: cell[::-1])
        fractions = [counts[cell] / self.runs for cell in cells]
        xs, ys = ([cell[axis] for cell in cells] for axis in (0, 1))
        return {"x": xs, "y": ys, "alive": fractions, "runs": self.runs, "seed": self.seed}

    def draw_figure(self, figure: Any) -> None:
        """Draw the map as an image on `figure`.

        :meta private:
        """
        axes = figure.subplots()
        (x, y, width, height) = self.bounds or (0, 0, 1, 1)
        x, y = (0, 0) if max(abs(x), abs(y)) > _MAX_AXIS_COORDINATE else (x, y)
        extent = x - 0.5, x + width - 0.5, y + height - 0.5, y - 0.5
        fractions = self.to_array(self.bounds or (0, 0, 1, 1))
        image = axes.imshow(fractions, cmap="magma", extent=extent, vmin=0)
        figure.colorbar(image, label=f"Share of {self.runs:,} futures in which the cell is alive")

    def _with_run(self, final_pattern: Pattern) -> OccupancyMap:
        bit_planes = []
        carry = final_pattern
        for bit_plane in self.digits:
            bit_planes.append(bit_plane ^ carry)
            carry &= bit_plane
        return OccupancyMap(
            self.runs + 1, self.seed, (*bit_planes, carry) if carry else tuple(bit_planes)
        )


def cloud(
    simulation: Simulation | Pattern,
    generations: IntegerLike,
    runs: IntegerLike,
    *,
    jobs: int | None = None,
    progress: Callable[[OccupancyMap], object] | None = None,
) -> OccupancyMap:
    """Run a noisy simulation many times, and count how often each cell ends up alive.

    Args:
        simulation: The start of every run. The runs' seeds are derived from its seed.
        generations: The length of each run.
        runs: The number of runs.
        jobs: The number of parallel runs, by default one per core. It does not affect the result.
        progress: A function that is called with the partial result after each run.

    Returns:
        The counts for each cell.

    Raises:
        ArgumentError: An argument is invalid.
        MemoryLimitError: A run exceeds the memory limit.

    Example:
        >>> noisy = load("glider").replace(chance=0.95, seed=1)
        >>> fractions = cloud(noisy, generations=8, runs=100).to_array()
    """
    simulation = strip_markings(as_simulation(simulation))
    runs = validate_integer(runs, "runs")
    validate_callback(progress, "progress")
    if not 1 <= runs <= MAX_RUNS:
        raise ArgumentError(f"runs must be from 1 to {MAX_RUNS:,}, got {format_integer(runs)}")
    result = OccupancyMap(
        0, generate_seed() if simulation.seed is None else validate_seed(simulation.seed)
    )
    simulate_run = partial(
        _simulate_run, simulation, validate_generations(generations), result.seed
    )
    with map_unordered(simulate_run, range(runs), jobs) as final_patterns:
        for final_pattern in final_patterns:
            result = result._with_run(final_pattern)
            if progress:
                progress(result)
            run_checkpoint(result.runs / runs)
    return result


def _simulate_run(simulation: Simulation, generations: int, seed: int, run_index: int) -> Pattern:
    return (
        SimulationRunner(simulation.replace(seed=compute_stream_key(seed, run_index)))
        .advance_generations(generations)
        .pattern
    )
