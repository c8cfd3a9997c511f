"""The random stream that decides whether a state change is applied.

A cell's random number is a pure function of the seed, the generation and the cell, so every engine
gives the same run. `sample_bernoulli` is the reference implementation, and
`kernels.tiles.random_bits` is the vectorised one. Saved runs depend on the stream, so it must never
change. docs/probability.md specifies it.
"""

import secrets
from functools import lru_cache
from typing import Any

import numpy as np

from ..geometry import Cell
from ..runtime.arrays import Array

PROBABILITY_BITS = 63  # The fixed-point precision of a probability.
STREAM_MODULUS = 0x278DDE6E5FD29ED3  # A prime far from any power of two.
# The constants of SplitMix64 (Steele, Lea and Flood, 2014).
SPLITMIX_GAMMA = 0x9E3779B97F4A7C15
SPLITMIX_MULTIPLIER_1 = 0xBF58476D1CE4E5B9
SPLITMIX_MULTIPLIER_2 = 0x94D049BB133111EB

SOUP_GENERATION = -1  # No run samples this generation, so a soup and its run may share a seed.

_WORD_MASK = (1 << 64) - 1
_BLOCK_SIDE = 64


def generate_seed() -> int:
    """Return a random seed of at most nine decimal digits."""
    return secrets.randbelow(10**9)


def compute_threshold(probability: float) -> int:
    """Convert `probability` to an integer in units of 2^-PROBABILITY_BITS, rounding down."""
    return int(probability * 2**PROBABILITY_BITS)


def _mix_state(state: int) -> int:
    """Apply SplitMix64's output function."""
    state &= _WORD_MASK
    state = (state ^ state >> 30) * SPLITMIX_MULTIPLIER_1 & _WORD_MASK
    state = (state ^ state >> 27) * SPLITMIX_MULTIPLIER_2 & _WORD_MASK
    return state ^ state >> 31


@lru_cache(maxsize=4096)
def compute_stream_key(seed: int, *components: int) -> int:
    """Hash `seed` and `components`, integers of any size, into one 64-bit stream key."""
    key = _mix_state(seed + SPLITMIX_GAMMA)
    for component in components:
        key = _mix_state((key ^ component % STREAM_MODULUS) + SPLITMIX_GAMMA)
    return key


def derive_seeds(seed: int, count: int) -> Array:
    """Derive `count` uint64 seeds from `seed`. Element n is `compute_stream_key(seed, n)`."""
    indices: Any = np.arange(count, dtype=np.uint64)
    return np.asarray(
        _mix_state((indices ^ np.uint64(compute_stream_key(seed))) + np.uint64(SPLITMIX_GAMMA))
    )


def sample_bernoulli(probability: float, seed: int, generation: int, cell: Cell) -> bool:
    """Return True if the uniform sample of `cell` at `generation` is below `probability`.

    Each 64x64 block has its own SplitMix64 sequence. The first 64 words, one per row with one bit
    per cell, are the most significant bits of the cells' samples; the next 64 are the second bits.
    """
    if probability == 1:
        return True
    (block_x, column), (block_y, row) = divmod(cell[0], _BLOCK_SIDE), divmod(cell[1], _BLOCK_SIDE)
    key = compute_stream_key(seed, generation, block_x, block_y)
    threshold = compute_threshold(probability)
    for bit_index in range(PROBABILITY_BITS):
        random_bit = (
            _mix_state(key + (bit_index * _BLOCK_SIDE + row + 1) * SPLITMIX_GAMMA) >> column & 1
        )
        threshold_bit = threshold >> (PROBABILITY_BITS - 1 - bit_index) & 1
        if random_bit != threshold_bit:
            return random_bit < threshold_bit
    return False
