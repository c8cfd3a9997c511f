"""Classification of a pattern that has not stabilised, from its population at each stride.

`populations` is a ring buffer of HISTORY_LENGTH samples. All times here are in strides.
"""

from ...compiler.jit import inline
from ...runtime.arrays import Array
from ..hashing import Word
from .patches import STRIDE

RUNNING, SETTLED, TOO_LARGE, STILL_GROWING, UNSETTLED, REPLICATING = range(6)
HISTORY_LENGTH = 1 << 13

_MIN_EQUAL_INCREMENTS = 8
# Aperiodic growth counts as linear only after this many strides, since methuselahs grow too.
_MIN_LINEAR_STRIDES_AT_BOUND = (1 << 13) // STRIDE
_MIN_LINEAR_STRIDES_AT_LIMIT = (1 << 15) // STRIDE
# A run within its bounds is an explosion only above this population and this growth factor.
_MIN_EXPLOSION_POPULATION = 4096
_MIN_EXPLOSION_FACTOR = 8


@inline
def get_population_sample(populations: Array, time: Word) -> Word:
    return populations[time & HISTORY_LENGTH - 1]


@inline
def _compute_population_change(populations: Array, time: Word, lag: Word) -> Word:
    return get_population_sample(populations, time) - get_population_sample(populations, time - lag)


@inline
def has_periodic_growth(populations: Array, current_time: Word) -> bool:
    """Return True if the population grows by a constant per period, as for a gun or puffer."""
    span = min(current_time, HISTORY_LENGTH - 1)
    for lag in range(1, span // 3 + 1):
        increment = _compute_population_change(populations, current_time, lag)
        required_count = max(2 * lag, span // 2)
        equal_count = 0
        while (
            increment > 0
            and equal_count < required_count
            and _compute_population_change(populations, current_time - equal_count, lag)
            == increment
        ):
            equal_count += 1
        if equal_count == required_count >= _MIN_EQUAL_INCREMENTS:
            return True
    return False


@inline
def _has_monotonic_growth(populations: Array, current_time: Word) -> bool:
    """Return True if the minimum population rises from each quarter of the history to the next."""
    quarter_length = min(current_time, HISTORY_LENGTH - 1) // 4
    previous_minimum = -1
    for start in range(current_time - 4 * quarter_length, current_time, max(quarter_length, 1)):
        minimum = get_population_sample(populations, start + 1)
        for time in range(start + 2, start + quarter_length + 1):
            minimum = min(minimum, get_population_sample(populations, time))
        if minimum <= previous_minimum:
            return False
        previous_minimum = minimum
    return bool(quarter_length)


@inline
def _has_superlinear_growth(populations: Array, current_time: Word) -> bool:
    """Return True if the recent growth factor of the population exceeds 1.25 times that of time."""
    earlier_time = current_time - min(current_time // 2, HISTORY_LENGTH - 1)
    earlier_population = get_population_sample(populations, earlier_time)
    current_population = get_population_sample(populations, current_time)
    return bool(4 * current_population * earlier_time > 5 * earlier_population * current_time)


@inline
def is_exploding(populations: Array, current_time: Word, initial_population: Word) -> bool:
    """Return True if the population is large for `initial_population` and grows superlinearly."""
    min_population = max(_MIN_EXPLOSION_POPULATION, _MIN_EXPLOSION_FACTOR * initial_population)
    is_large = get_population_sample(populations, current_time) >= min_population
    return bool(
        is_large
        and _has_superlinear_growth(populations, current_time)
        and _has_monotonic_growth(populations, current_time)
    )


@inline
def classify_unsettled_run(
    populations: Array, current_time: Word, initial_population: Word, has_exceeded_bound: bool
) -> Word:
    """Return the outcome code of a run that exceeded a bound or reached its generation limit."""
    if has_periodic_growth(populations, current_time):
        return STILL_GROWING
    final_population = get_population_sample(populations, current_time)
    is_monotonic = _has_monotonic_growth(populations, current_time)
    is_superlinear = _has_superlinear_growth(populations, current_time)
    if not is_superlinear and current_time >= (
        _MIN_LINEAR_STRIDES_AT_BOUND if has_exceeded_bound else _MIN_LINEAR_STRIDES_AT_LIMIT
    ):
        return STILL_GROWING if is_monotonic else UNSETTLED
    if has_exceeded_bound:
        return TOO_LARGE if is_monotonic or final_population > initial_population else UNSETTLED
    return TOO_LARGE if is_exploding(populations, current_time, initial_population) else UNSETTLED
