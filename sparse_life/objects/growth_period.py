"""Detection of linear growth in a population sequence."""

import numpy as np

from ..runtime.arrays import Array

_SAMPLE_COUNT = 16  # Candidate periods are first filtered at this many generations.


def find_growth_period(populations: Array) -> int | None:
    """Return the minimal period with which `populations` grows linearly, or None.

    The gain over one period must be positive, and must itself repeat with that period. Periods of
    up to a third of the sequence's length are tested.
    """
    periods = np.arange(1, len(populations) // 3 + 1)
    for generation in range(min(_SAMPLE_COUNT, len(periods))):
        samples = [populations[generation + periods * multiple] for multiple in range(3)]
        first_gains = samples[1] - samples[0]
        periods = periods[(samples[2] - samples[1] == first_gains) & (first_gains > 0)]
    for period in periods.tolist():
        gains = populations[period:] - populations[:-period]
        if np.array_equal(gains[period:], gains[:-period]):
            return int(period)
    return None
