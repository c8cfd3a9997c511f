"""Measuring a run's rate in generations per second."""

import time
from fractions import Fraction

_SAMPLE_INTERVAL_SECONDS = 0.5


class RateMeter:
    def __init__(self) -> None:
        self.generations_per_second: Fraction | None = None  # It may exceed the range of a float.
        self._last_sample: tuple[float, int] | None = None

    def reset(self) -> None:
        self.generations_per_second = self._last_sample = None

    def record_generation(self, generation: int) -> None:
        current_time = time.perf_counter()
        sample_time, sample_generation = self._last_sample = self._last_sample or (
            current_time,
            generation,
        )
        if generation < sample_generation:
            self._last_sample = current_time, generation
        elif (
            current_time - sample_time >= _SAMPLE_INTERVAL_SECONDS
            and generation > sample_generation
        ):
            self.generations_per_second = (generation - sample_generation) / Fraction(
                current_time - sample_time
            )
            self._last_sample = (current_time, generation)
