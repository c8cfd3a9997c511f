"""The population, births and deaths of every generation of a run."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..change_counts import ChangeCounts, create_counting_runner, record_change_counts
from ..engines import AUTO_ENGINE
from ..errors import LimitError
from ..pattern import Pattern
from ..runtime.progress import run_checkpoint
from ..simulation import Simulation, as_simulation
from ..values.formatters import format_integer
from ..values.limits import MAX_SERIES_GENERATIONS
from ..values.validation import IntegerLike, validate_generations
from .results import PlottableResult

_ROWS_PER_CHUNK = 1 << 14


class TimeSeries(ChangeCounts, PlottableResult):
    """The result of `series`. Each array has one element per generation, from the start.

    Attributes:
        generation: The generation numbers.
        population: The number of live cells.
        births: The births in the step to each generation. The first element is 0.
        deaths: The deaths in the step to each generation. The first element is 0.
        final: The simulation at the last generation.
    """

    def get_columns(self) -> dict[str, Any]:
        """Return one table row per generation.

        :meta private:
        """
        names = "generation", "population", "births", "deaths"
        return {name: getattr(self, name) for name in names}

    def draw_figure(self, figure: Any) -> None:
        """Plot the population against the generation on `figure`.

        :meta private:
        """
        axes = figure.subplots()
        axes.plot(self.generation.astype(float), self.population.astype(float), linewidth=0.9)
        axes.set(xlabel="Generation", ylabel="Population", ylim=(0, None))


def validate_series_length(generations: IntegerLike) -> int:
    generations = validate_generations(generations)
    if generations > MAX_SERIES_GENERATIONS:
        raise LimitError(
            f"a series is limited to {MAX_SERIES_GENERATIONS:,} generations,"
            f" got {format_integer(generations)}"
        )
    return generations


def series(
    simulation: Simulation | Pattern, generations: IntegerLike, *, engine: str = AUTO_ENGINE
) -> TimeSeries:
    """Advance a simulation, and record its population, births and deaths in each generation.

    Args:
        simulation: The start of the run.
        generations: The number of generations to advance.
        engine: The name of an engine, as for `Simulation.advance`.

    Returns:
        The counts from the current generation onwards, and the final simulation.

    Raises:
        ArgumentError: An argument is invalid.
        LimitError: `generations` exceeds 10**7.
        MemoryLimitError: The pattern exceeds the memory limit. The error's `series` is the
            partial result.
        UnsupportedError: `engine` cannot run `simulation`.

    Example:
        >>> series(load("blinker"), 2).births
        array([0, 2, 2])
    """
    start = as_simulation(simulation)
    return record_change_counts(
        create_counting_runner(start, engine), validate_series_length(generations), TimeSeries
    )


def iter_series_csv(time_series: TimeSeries) -> Iterator[bytes]:
    yield b"generation,population,births,deaths\n"
    table = np.column_stack(
        (time_series.generation, time_series.population, time_series.births, time_series.deaths)
    )
    for start_index in range(0, len(table), _ROWS_PER_CHUNK):
        run_checkpoint(start_index / len(table))
        chunk = table[start_index : start_index + _ROWS_PER_CHUNK]
        yield ("%d,%d,%d,%d\n" * len(chunk) % tuple(chunk.ravel().tolist())).encode()
