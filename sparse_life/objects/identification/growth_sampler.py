"""Classification of a pattern's growth rate from exponentially spaced population samples."""

import math
from itertools import pairwise

from ...simulation import Simulation, SimulationRunner

# Octave n is the generations from 2^n to 2^(n + 1).
_FIRST_OCTAVE = 8
_LAST_OCTAVE = 32
_FIT_OCTAVE_COUNT = 8
_MIN_OCTAVES = 5
# Samples are taken at these sevenths of each power of two. A replicator's population depends on
# the bits of the generation, so it would appear constant if sampled only at powers of two.
_SAMPLE_NUMERATORS = 7, 9, 12
_MIN_GROWTH_EXPONENT = 0.2
_EXPONENT_TOLERANCE = 0.12
_IRREGULAR_DECLINE_RATIO = 0.7  # Growth is irregular if consecutive samples have a lower ratio.
_SLOW_DECLINE_RATIO = 0.97  # The population is declining if two octaves give at most this ratio.


class GrowthSampler:
    """A sampler of the population of `start`, at three generations in each octave."""

    def __init__(self, start: Simulation) -> None:
        self._initial_simulation = start
        self.sampled_generations = 0
        self._populations_by_octave: list[list[int]] = []

    def sample_populations(self) -> None:
        """Sample up to `_LAST_OCTAVE`. After an interrupt, the completed octaves remain usable."""
        runner = SimulationRunner(self._initial_simulation)
        for octave in range(_FIRST_OCTAVE, _LAST_OCTAVE + 1):
            populations = []
            for numerator in _SAMPLE_NUMERATORS:
                elapsed_generations = (numerator << octave) // _SAMPLE_NUMERATORS[0]
                runner.run_to_generation(self._initial_simulation.generation + elapsed_generations)
                populations.append(runner.get_simulation().population)
            self._populations_by_octave.append(populations)
            self.sampled_generations = elapsed_generations

    @property
    def growth_type(self) -> str | None:
        """The value for `Classification.growth`, or None if the samples show no clear growth."""
        octaves = self._populations_by_octave[-_FIT_OCTAVE_COUNT:]
        if len(octaves) < _MIN_OCTAVES or not all(map(all, octaves)):
            return None
        if self._is_in_sawtooth_decline():
            return "irregular"
        samples = [population for octave in octaves for population in octave]
        log_peaks = [math.log2(max(octave)) for octave in octaves]
        midpoint = len(log_peaks) // 2
        if any(
            next_sample < _IRREGULAR_DECLINE_RATIO * sample
            for sample, next_sample in pairwise(samples)
        ):
            log_increase = max(log_peaks[midpoint:]) - max(log_peaks[:midpoint])
            return "irregular" if log_increase > _MIN_GROWTH_EXPONENT * midpoint else None
        exponent = (log_peaks[-1] - log_peaks[-3]) / 2
        if log_peaks[-1] - log_peaks[-2] < _MIN_GROWTH_EXPONENT:
            return None
        for degree, type_name in (1, "linear"), (2, "quadratic"):
            if abs(exponent - degree) < _EXPONENT_TOLERANCE:
                return type_name
        return "sublinear" if exponent < 1 else "superlinear"

    def _is_in_sawtooth_decline(self) -> bool:
        """Return True if the population is declining from a peak far above all earlier peaks."""
        old_octaves = self._populations_by_octave[:-_FIT_OCTAVE_COUNT]
        recent_octaves = self._populations_by_octave[-_FIT_OCTAVE_COUNT:]
        if not old_octaves or recent_octaves[-1][-1] > _SLOW_DECLINE_RATIO * recent_octaves[-2][0]:
            return False
        log_increase = math.log2(max(map(max, recent_octaves)) / max(map(max, old_octaves)))
        return log_increase > _MIN_GROWTH_EXPONENT * _FIT_OCTAVE_COUNT
