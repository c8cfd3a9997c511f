"""Birth and death counts for every generation of a run."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from .engines import AUTO_ENGINE, validate_engine_name
from .engines.tiles.engine import TileEngine, can_fit_in_tiles
from .errors import MemoryLimitError
from .runtime.arrays import Array, add_offset, convert_to_integer_array
from .runtime.memory import suspend_memory_limit
from .runtime.progress import run_checkpoint
from .simulation import Simulation, SimulationRunner
from .values.validation import validate_generations

_GENERATIONS_PER_SLICE = 8192


@dataclass(frozen=True, eq=False)
class ChangeCounts:
    """Arrays with one element per generation. The first element has no births or deaths."""

    generation: Array
    population: Array
    births: Array
    deaths: Array
    final: Simulation


def iter_change_counts(runner: SimulationRunner, target_generation: int) -> Iterator[Array]:
    """Advance `runner` to `target_generation`, yielding arrays of (births, deaths) rows."""
    while runner.generation < target_generation:
        start_generation = runner.generation
        engine = runner.engine
        if isinstance(engine, TileEngine):
            rows = np.zeros(
                (min(target_generation - start_generation, _GENERATIONS_PER_SLICE), 2), np.int64
            )
            yield rows[: engine.run_slice(start_generation + len(rows), rows) - start_generation]
        else:
            previous_pattern = runner.get_simulation().pattern
            while runner.generation == start_generation:
                run_checkpoint()
                runner.run_slice(start_generation + 1)
            with suspend_memory_limit():  # Every completed generation must have a row.
                next_pattern = runner.get_simulation().pattern
                counts = (
                    (next_pattern - previous_pattern).population,
                    (previous_pattern - next_pattern).population,
                )
            yield convert_to_integer_array(counts).reshape(1, 2)


def create_counting_runner(simulation: Simulation, engine: str = AUTO_ENGINE) -> SimulationRunner:
    """Return a runner for `iter_change_counts`.

    The `engine` "auto" prefers tiles, whose kernel counts the changes while it steps.
    """
    is_tile_engine_usable = can_fit_in_tiles(simulation.states, simulation.rule.transition)
    return SimulationRunner(
        simulation,
        "tiles"
        if validate_engine_name(engine) == AUTO_ENGINE and is_tile_engine_usable
        else engine,
    )


def record_change_counts[Kind: ChangeCounts](
    runner: SimulationRunner, generations: int, result_type: type[Kind]
) -> Kind:
    """Advance `runner` by `generations`, and return the counts as a `result_type`.

    On a MemoryLimitError, the partial counts are in its `series` attribute.
    """
    start_simulation = runner.get_simulation()
    count_chunks = [np.zeros((1, 2), np.int64)]

    def create_result(final_simulation: Simulation) -> Kind:
        births, deaths = np.concatenate(count_chunks).T
        generation_numbers = add_offset(np.arange(len(births)), start_simulation.generation)
        populations = add_offset((births - deaths).cumsum(), start_simulation.population)
        return result_type(generation_numbers, populations, births, deaths, final_simulation)

    try:
        for rows in iter_change_counts(
            runner, validate_generations(start_simulation.generation + generations)
        ):
            count_chunks.append(rows.copy())
            run_checkpoint((runner.generation - start_simulation.generation) / generations)
    except MemoryLimitError as memory_error:
        error = runner.create_memory_error(memory_error)
        error.series = create_result(error.simulation)
        raise error from None
    return create_result(runner.get_final_simulation())


def compute_change_counts(simulation: Simulation, generations: int) -> ChangeCounts:
    return record_change_counts(create_counting_runner(simulation), generations, ChangeCounts)
