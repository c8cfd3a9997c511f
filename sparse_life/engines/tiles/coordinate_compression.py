"""Compression of unbounded tile positions into the kernel's 64-bit integers."""

import numpy as np

from ...runtime.arrays import Array

_MAX_SPAN_TILES = 1 << 53  # The maximum initial span of the compressed positions.


class CompressedAxis:
    """A reversible mapping from tile positions on one axis to 64-bit positions.

    Gaps that no pattern could cross in a feasible run are shortened to one fixed width, which still
    cannot be crossed. On a bounded axis the mapping is the identity.
    """

    def __init__(self, positions: Array, is_bounded: bool) -> None:
        if is_bounded or not len(positions):
            self._original_starts = self._compressed_starts = np.zeros(1, np.int64)
            self._segment_boundaries = self._compressed_starts[1:]
            return
        sorted_positions = np.unique(positions)
        gaps = np.minimum(
            np.diff(sorted_positions), _MAX_SPAN_TILES // len(sorted_positions)
        ).astype(np.int64)
        segment_start_indices = np.flatnonzero(np.append(True, gaps != np.diff(sorted_positions)))
        self._original_starts = sorted_positions[segment_start_indices]
        self._compressed_starts = np.append(0, gaps).cumsum()[segment_start_indices]
        # Each segment extends halfway into the long gap on either side.
        self._segment_boundaries = (
            self._compressed_starts[1:] - _MAX_SPAN_TILES // len(sorted_positions) // 2
        )

    def compress_positions(self, positions: Array) -> Array:
        segment_indices = np.searchsorted(self._original_starts[1:], positions, side="right")
        compressed_positions: Array = (positions - self._original_starts[segment_indices]).astype(
            np.int64
        ) + self._compressed_starts[segment_indices]
        return compressed_positions

    def decompress_positions(self, compressed_positions: Array) -> Array:
        segment_indices = (
            np.searchsorted(self._segment_boundaries, compressed_positions)
            if len(self._segment_boundaries)
            else [0]
        )
        original_positions: Array = self._original_starts[segment_indices] + (
            compressed_positions - self._compressed_starts[segment_indices]
        ).astype(self._original_starts.dtype)
        return original_positions
