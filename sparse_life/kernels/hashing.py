"""The integer type aliases of the kernels, and the hash functions of their hash tables."""

from typing import Any

from numpy import uint64

from ..compiler.jit import inline
from ..runtime.arrays import Array

type RecordArray = Any  # A structured array, whose fields a kernel accesses as attributes.
type Word = Any  # An integer whose width Numba infers.

HASH_MULTIPLIER_1 = uint64(0x9E3779B97F4A7C15)
HASH_MULTIPLIER_2 = uint64(0xD6E8FEB86659FD93)
_HALF_WORD_BITS = uint64(32)


@inline
def pack_pair(low: Word, high: Word) -> Word:
    return uint64(low) | uint64(high) << _HALF_WORD_BITS


@inline
def mix_hash(digest: Word, word: Word) -> Word:
    product = (digest ^ word) * HASH_MULTIPLIER_1
    return product ^ product >> _HALF_WORD_BITS


@inline
def hash_pair(first: Word, second: Word) -> Word:
    return mix_hash(mix_hash(HASH_MULTIPLIER_2, first), second) * HASH_MULTIPLIER_2


@inline
def get_initial_slot(slots: Array, digest: Word) -> Word:
    """Return the first slot to probe for `digest`. `slots` may have any length."""
    return (digest >> uint64(33)) * uint64(len(slots)) >> uint64(31)


@inline
def get_next_slot(slots: Array, slot: Word) -> Word:
    next_slot = slot + uint64(1)
    return uint64(0) if next_slot == uint64(len(slots)) else next_slot


@inline
def clear_rows(rows: Array, row_count: Word) -> None:
    for row in range(row_count):
        for word in range(rows.shape[1]):
            rows[row, word] = 0
