"""Cycle detection for deterministic runs on a bounded board.

The board is hashed after slices of random length. By the birthday paradox, two hashes match after
about sqrt(period) samples, and their generations differ by a multiple of the period.
"""

import hashlib
from collections.abc import Callable, Iterable
from random import Random

from ...runtime.arrays import Array
from ...runtime.throttle import Throttle

# The delay after a fingerprint, as a multiple of the time to compute it.
_FINGERPRINT_IDLE_RATIO = 7
_MAX_FINGERPRINTS = 200_000
_MIN_SLICE_DIVISOR = 16  # The ratio of the default slice size to the minimum.


class CycleDetector:
    def __init__(self) -> None:
        self.period: int | None = None  # May be a multiple of the minimal period.
        self._generation_by_digest: dict[bytes, int] = {}
        self._throttle = Throttle(idle_ratio=_FINGERPRINT_IDLE_RATIO)
        self._random = Random(0)

    def choose_slice_size(self, default_size: int) -> int:
        """Return `default_size` if the period is known, otherwise a random smaller size."""
        min_size = default_size // _MIN_SLICE_DIVISOR
        max_size = default_size // 2
        return default_size if self.period else self._random.randint(min_size, max_size) + 1

    def record_fingerprint(
        self, generation: int, get_arrays: Callable[[], Iterable[Array]]
    ) -> None:
        """Hash `get_arrays()` if a fingerprint is due, and set `period` if the hash is a repeat.

        Equal arrays must imply equal cells in all later generations.
        """
        if self.period or not self._throttle.try_start_work():
            return
        digest = hashlib.sha256()
        for array in get_arrays():
            digest.update(array.tobytes())
        if len(self._generation_by_digest) == _MAX_FINGERPRINTS:
            self._generation_by_digest.clear()
        self.period = (
            generation - self._generation_by_digest.setdefault(digest.digest(), generation) or None
        )
        self._throttle.finish_work()
