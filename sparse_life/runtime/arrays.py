"""NumPy helpers: the `Array` alias, aligned allocation, and integers wider than 64 bits."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

type Array = NDArray[Any]

MAX_SAFE_BITS = 61  # An int64 of at most this many bits can safely be added to and doubled.

_CACHE_LINE_BYTES = 64


def allocate_aligned_zeros(count: int, dtype: DTypeLike) -> Array:
    """Return `count` zeros aligned to a cache line, so that no record or vector spans two."""
    return _align_buffer(
        np.zeros(count * np.dtype(dtype).itemsize + _CACHE_LINE_BYTES, np.uint8)
    ).view(dtype)


def allocate_aligned_empty(count: int, dtype: DTypeLike) -> Array:
    return _align_buffer(
        np.empty(count * np.dtype(dtype).itemsize + _CACHE_LINE_BYTES, np.uint8)
    ).view(dtype)


def _align_buffer(buffer: Array) -> Array:
    return buffer[-buffer.ctypes.data % _CACHE_LINE_BYTES :][: len(buffer) - _CACHE_LINE_BYTES]


def convert_to_integer_array(values: Iterable[int]) -> Array:
    """Return `values` as int64 if they fit in `MAX_SAFE_BITS`, or else as an object array."""
    object_array = np.array(list(values), object)
    return (
        object_array
        if _compute_max_bit_length(object_array) > MAX_SAFE_BITS
        else object_array.astype(np.int64)
    )


def add_offset(values: Array, offset: int, scale_bits: int = 0) -> Array:
    """Return `(values << scale_bits) + offset`, with no overflow."""
    may_overflow = (
        max(_compute_max_bit_length(values) + scale_bits, offset.bit_length()) >= MAX_SAFE_BITS
    )
    converted_values: Array = values.astype(object if may_overflow else np.int64)
    return (converted_values << scale_bits) + offset


def _compute_max_bit_length(values: Array) -> int:
    return max(-int(values.min()), int(values.max())).bit_length() if len(values) else 0


def sort_unique_values(values: Array) -> Array:
    """Return the sorted distinct values. `np.unique` hashes first, and is several times slower."""
    sorted_values = np.sort(values, axis=None)
    return np.concatenate(
        [sorted_values[:1], sorted_values[1:][sorted_values[1:] != sorted_values[:-1]]]
    )
