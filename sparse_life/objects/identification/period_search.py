"""Search for a long period with HashLife, and verification of a specified period.

`PeriodSearch` is for large patterns on the unbounded board: it compares only sizes until they
match, and stops if the size diverges. `period_detection` has a different baby-step giant-step
search, for patterns whose populations are too uniform to serve as keys.
"""

from collections import defaultdict
from collections.abc import Iterator

from ...geometry import Box
from ...runtime.progress import run_checkpoint
from ...simulation import Simulation, SimulationRunner
from ...values.validation import validate_generations
from ..cycle import Cycle
from ..period_detection import find_displacement

MAX_SEARCH_PERIOD = 1 << 22

_MAX_BABY_STEPS = 1024  # The maximum stride of a giant step.
_GIANT_STEPS_PER_BABY_STEP = 2
_MAX_SIZE_RATIO = 2  # A pattern whose size changes by this factor is assumed to be aperiodic.
_SIZE_TOLERANCE = 256
_MAX_TRIAL_DIVISOR = 10**6


class PeriodSearch:
    """A baby-step giant-step search for the period of `start`.

    It stores the first n generations, then advances n generations at a time and compares the result
    with each stored generation. A period p takes about √p baby steps and √p giant steps. All
    periods up to `searched_generations` have been excluded.
    """

    def __init__(self, start: Simulation) -> None:
        self._initial_simulation = start
        self.searched_generations = 0

    def find_cycle(self, max_period: int) -> Cycle | None:
        start = self._initial_simulation
        baby_runner = SimulationRunner(start)
        giant_runner = SimulationRunner(start)
        baby_steps = [start]
        indices_by_size: dict[object, list[int]] = defaultdict(list, {_get_size_key(start): [0]})
        quadrant_counts: dict[int, int] = {}
        while self.searched_generations < max_period:
            run_checkpoint(self.searched_generations / max_period)
            stride = len(baby_steps)
            if (
                stride < _MAX_BABY_STEPS
                and self.searched_generations >= _GIANT_STEPS_PER_BABY_STEP * stride**2
            ):
                for generation in range(stride, 2 * stride):
                    baby_steps.append(baby_runner.advance_generations(1))
                    indices_by_size[_get_size_key(baby_steps[-1])].append(generation)
                continue
            previous_simulation = giant_runner.get_simulation()
            simulation = giant_runner.advance_generations(stride)
            generation = self.searched_generations + stride
            if _has_size_diverged(start, simulation):
                self.searched_generations = generation
                return None
            candidate_indices = indices_by_size.get(_get_size_key(simulation), [])
            quadrant_count = _count_quadrant_cells(simulation) if candidate_indices else 0
            for index in reversed(candidate_indices):
                if index not in quadrant_counts:
                    quadrant_counts[index] = _count_quadrant_cells(baby_steps[index])
                if quadrant_counts[index] == quadrant_count and (
                    displacement := find_displacement(baby_steps[index], simulation)
                ):
                    # The cycle includes baby step `index`, but perhaps not `start`.
                    is_start_periodic = not index or find_displacement(
                        start, previous_simulation.advance(stride - index)
                    )
                    return (
                        Cycle(generation - index, displacement)
                        if is_start_periodic and generation - index <= max_period
                        else None
                    )
            self.searched_generations = generation
        return None


def _get_size_key(simulation: Simulation) -> tuple[int, ...]:
    return simulation.population, *(simulation.bounds or (0, 0, 0, 0))[2:]


def _count_quadrant_cells(simulation: Simulation) -> int:
    x, y, width, height = simulation.bounds or (0, 0, 0, 0)
    return simulation.pattern.crop(Box(x, y, width // 2, height // 2)).population


def _has_size_diverged(start: Simulation, simulation: Simulation) -> bool:
    pairs = zip(_get_size_key(start), _get_size_key(simulation), strict=True)
    return not simulation.pattern or any(
        max(pair) > _MAX_SIZE_RATIO * min(pair) + _SIZE_TOLERANCE for pair in pairs
    )


def verify_period(start: Simulation, period: int) -> Cycle | None:
    """Return the minimal cycle of `start` if it recurs after `period`, or else None."""
    while True:
        runner = SimulationRunner(start)
        for candidate_period in sorted(
            {period, *(period // factor for factor in _iter_prime_factors(period))}
        ):
            runner.run_to_generation(validate_generations(start.generation + candidate_period))
            if displacement := find_displacement(start, runner.get_simulation()):
                break
        if not displacement or candidate_period == period:
            return Cycle(period, displacement) if displacement else None
        period = candidate_period


def _iter_prime_factors(number: int) -> Iterator[int]:
    """Yield the prime factors of `number`. Those over `_MAX_TRIAL_DIVISOR` may be left combined."""
    factor = 2
    while factor <= _MAX_TRIAL_DIVISOR and factor * factor <= number:
        if number % factor:
            factor += 1
        else:
            number //= factor
            yield factor
    yield from [number] if number > 1 else []
