"""The policy that decides whether a HashLife slice uses multiple threads.

Threads help only if the pattern has many active regions and the CPU cores are idle. So a short
*probe* slice periodically runs in the opposite mode, and the two speeds are compared.
"""

import math

_SLICES_PER_PROBE = 12
_INITIAL_SPEEDUP = 1.25  # The estimate before the first probe.
_PROBE_WEIGHT = 0.25
_MAX_SPEEDUP = 2.5  # Limits the effect of an outlier probe.
_MIN_SLICE_SECONDS = 0.0005  # The timing of a shorter slice is too noisy.


class ThreadPolicy:
    def __init__(self) -> None:
        # True if the last slice had stages large enough for multiple threads.
        self.can_parallelise = False
        self._log_speedup = math.log(_INITIAL_SPEEDUP)
        self._slice_count = 0
        self._seconds_per_frame = 0.0

    @property
    def is_probe(self) -> bool:
        return self.can_parallelise and self._slice_count == _SLICES_PER_PROBE

    @property
    def is_parallel(self) -> bool:
        """True if the next slice should use multiple threads."""
        return self.can_parallelise and (self._log_speedup > 0) != self.is_probe

    def record_slice(self, seconds: float, frame_count: int) -> None:
        """Record the duration of a slice that ran in the mode given by `is_parallel`."""
        if not self.can_parallelise or seconds < _MIN_SLICE_SECONDS or not frame_count:
            return
        seconds_per_frame = seconds / frame_count
        if self.is_probe:
            speedup = (
                self._seconds_per_frame / seconds_per_frame
                if self.is_parallel
                else seconds_per_frame / self._seconds_per_frame
            )
            speedup = min(max(speedup, 1 / _MAX_SPEEDUP), _MAX_SPEEDUP)
            self._log_speedup += _PROBE_WEIGHT * (math.log(speedup) - self._log_speedup)
            self._slice_count = 0
        else:
            self._seconds_per_frame = (
                (self._seconds_per_frame + seconds_per_frame) / 2
                if self._slice_count
                else seconds_per_frame
            )
            self._slice_count += 1
