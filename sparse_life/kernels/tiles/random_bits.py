"""The random stream of `rules.random_stream`, vectorised for 64 or 512 cells at once."""

from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint64

from ...compiler.jit import dispatch_by_type, inline, kernel, register_overload
from ...rules.random_stream import (
    PROBABILITY_BITS,
    SPLITMIX_GAMMA,
    SPLITMIX_MULTIPLIER_1,
    SPLITMIX_MULTIPLIER_2,
)
from ...runtime.arrays import Array
from ..hashing import Word
from ..intrinsics import (
    GROUP_SIZE,
    LANE_COUNT,
    Vector,
    count_set_bits,
    count_trailing_zeros,
    find_nonzero_lanes,
    get_lane_indices,
    load_group,
    load_vector,
    store_vector,
)
from ..stencil import CENTRE_PLANE, EAST_PLANE, RESULT_PLANE, TILE_SIDE, WEST_PLANE


class ProbabilityPair(NamedTuple):
    """Two thresholds, usually for birth and death, in units of 2^-PROBABILITY_BITS."""

    first_threshold: Word
    second_threshold: Word
    selector_plane: int  # The plane of the cells that use `second_threshold`.


class _SingleProbability(NamedTuple):
    threshold: Word


_ROW_INDICES = np.arange(GROUP_SIZE, dtype=np.uint64)
_GAMMA = uint64(SPLITMIX_GAMMA)
_MULTIPLIER_1 = uint64(SPLITMIX_MULTIPLIER_1)
_MULTIPLIER_2 = uint64(SPLITMIX_MULTIPLIER_2)

CERTAIN_THRESHOLD = uint64(1 << PROBABILITY_BITS)
# The planes that `flip_cells_randomly` operates on.
CELLS_PLANE = RESULT_PLANE
UNDECIDED_PLANE = WEST_PLANE
_RANDOM_BIT_PLANES = CENTRE_PLANE, EAST_PLANE
_MAX_SCALAR_ROWS = 24  # Up to this count, scalar code is faster than SIMD on the whole tile.


@inline
def _apply_first_mix_round(state: Word) -> Word:
    return (state ^ state >> uint64(30)) * _MULTIPLIER_1


@inline
def _apply_second_mix_round(state: Word) -> Word:
    return (state ^ state >> uint64(27)) * _MULTIPLIER_2


@inline
def _apply_final_mix_round(state: Word) -> Word:
    return state ^ state >> uint64(31)


@inline
def _mix_state(state: Word) -> Word:
    return _apply_final_mix_round(_apply_second_mix_round(_apply_first_mix_round(state)))


@inline
def derive_key(key: Word, residue: Word) -> Word:
    """Derive a new key from `key` and `residue`, an integer below STREAM_MODULUS."""
    return _mix_state((key ^ uint64(residue)) + _GAMMA)


@inline
def _compute_generator_state(key: Word, row: Word, bit_index: Word) -> Word:
    """Return the SplitMix64 state for `row` (a scalar or a vector) at `bit_index`."""
    return row * _GAMMA + (
        key + uint64((PROBABILITY_BITS - 1 - bit_index) * TILE_SIDE + 1) * _GAMMA
    )


@inline
def _compare_bit(
    undecided_cells: Word, random_bits: Word, threshold_bits: Word
) -> tuple[Word, Word]:
    """Return the cells whose random bit is below the threshold bit, and those still undecided."""
    differing_cells = undecided_cells & (threshold_bits ^ random_bits)
    return differing_cells & threshold_bits, undecided_cells ^ differing_cells


@inline
def _broadcast_bit(threshold: Word, bit_index: Word) -> Word:
    """Return bit `bit_index` of `threshold` in every bit of a word. Index -1 gives zero."""
    return uint64(-(int64(threshold) << 1 >> bit_index + 1 & 1))


@inline
def _select_threshold_bit(thresholds: ProbabilityPair, second_mask: Word, bit_index: Word) -> Word:
    first_bit = _broadcast_bit(thresholds.first_threshold, bit_index)
    second_bit = _broadcast_bit(thresholds.second_threshold, bit_index)
    return second_mask & (first_bit ^ second_bit) ^ first_bit


@dispatch_by_type
def get_band_threshold_bits(thresholds: Any, planes: Array, top: Word, bit_index: Word) -> Vector:
    """Return bit `bit_index` of the threshold of each undecided cell in the 8 rows from `top`."""
    return _select_threshold_bit(
        thresholds, load_vector(planes, thresholds.selector_plane + top), bit_index
    )


@dispatch_by_type
def get_row_threshold_bits(thresholds: Any, planes: Array, row: Word, bit_index: Word) -> Word:
    return _select_threshold_bit(
        thresholds, planes[uint64(thresholds.selector_plane) + row], bit_index
    )


@register_overload(get_row_threshold_bits, _SingleProbability)
def _get_single_threshold_bit(
    thresholds: _SingleProbability, planes: Array, row: Word, bit_index: Word
) -> Word:
    return _broadcast_bit(thresholds.threshold, bit_index)


@inline
def _compare_two_bits(
    cells: Word,
    undecided_cells: Word,
    random_bits: tuple[Word, Word],
    threshold_bits: tuple[Word, Word],
) -> tuple[Word, Word]:
    """Compare two consecutive bits. Return the updated `cells` and `undecided_cells`."""
    for i in range(2):
        flip_mask, undecided_cells = _compare_bit(
            undecided_cells, random_bits[i], threshold_bits[i]
        )
        cells ^= flip_mask
    return cells, undecided_cells


@inline
def _sample_tile(planes: Array, key: Word, thresholds: Any, bit_index: Word) -> Word:
    # Three short loops give far more instruction-level parallelism than one long loop.
    for i in range(2):
        for top in range(0, TILE_SIDE, LANE_COUNT):
            state = _compute_generator_state(key, get_lane_indices() + top, bit_index - i)
            store_vector(planes, _RANDOM_BIT_PLANES[i] + top, _apply_first_mix_round(state))
    for plane in _RANDOM_BIT_PLANES:
        for row in range(plane, plane + TILE_SIDE, LANE_COUNT):
            store_vector(planes, row, _apply_second_mix_round(load_vector(planes, row)))
    undecided_rows = uint64(0)
    for top in range(0, TILE_SIDE, LANE_COUNT):
        first_state = load_vector(planes, _RANDOM_BIT_PLANES[0] + top)
        second_state = load_vector(planes, _RANDOM_BIT_PLANES[1] + top)
        cells = load_vector(planes, CELLS_PLANE + top)
        undecided_cells = load_vector(planes, UNDECIDED_PLANE + top)
        random_bits = _apply_final_mix_round(first_state), _apply_final_mix_round(second_state)
        threshold_bits = (
            get_band_threshold_bits(thresholds, planes, top, bit_index),
            get_band_threshold_bits(thresholds, planes, top, bit_index - 1),
        )
        cells, undecided_cells = _compare_two_bits(
            cells, undecided_cells, random_bits, threshold_bits
        )
        store_vector(planes, CELLS_PLANE + top, cells)
        store_vector(planes, UNDECIDED_PLANE + top, undecided_cells)
        undecided_rows |= find_nonzero_lanes(undecided_cells) << uint64(top)
    return undecided_rows


@inline
def _sample_rows(
    planes: Array, undecided_rows: Word, key: Word, thresholds: Any, bit_index: Word
) -> Word:
    remaining_rows = uint64(0)
    while undecided_rows:
        row = uint64(count_trailing_zeros(undecided_rows))
        undecided_rows = undecided_rows & undecided_rows - uint64(1)
        cells_index = row + uint64(CELLS_PLANE)
        undecided_index = row + uint64(UNDECIDED_PLANE)
        random_bits = (
            _mix_state(_compute_generator_state(key, row, bit_index)),
            _mix_state(_compute_generator_state(key, row, bit_index - 1)),
        )
        threshold_bits = (
            get_row_threshold_bits(thresholds, planes, row, bit_index),
            get_row_threshold_bits(thresholds, planes, row, bit_index - 1),
        )
        result = _compare_two_bits(
            planes[cells_index], planes[undecided_index], random_bits, threshold_bits
        )
        planes[cells_index], planes[undecided_index] = result
        remaining_rows |= uint64(result[1] != 0) << row
    return remaining_rows


@inline
def flip_cells_randomly(
    planes: Array, undecided_rows: Word, key: Word, thresholds: Any, threshold_union: Word
) -> None:
    """Flip each cell of CELLS_PLANE that is set in UNDECIDED_PLANE, with its probability.

    `undecided_rows` is a mask of the rows with such cells. Each cell's uniform random number is
    compared with its threshold two bits at a time, from the most significant. Each bit decides half
    of the remaining cells, so about a dozen bits are generated instead of 63: first with SIMD, and
    then for the few rows that are still undecided. `threshold_union` is the OR of all thresholds;
    below its lowest set bit no cell can be flipped.
    """
    bit_index = PROBABILITY_BITS - 1
    last_bit_index = count_trailing_zeros(threshold_union)
    while undecided_rows and bit_index >= last_bit_index:
        if count_set_bits(undecided_rows) > _MAX_SCALAR_ROWS:
            undecided_rows = _sample_tile(planes, key, thresholds, bit_index)
        else:
            undecided_rows = _sample_rows(planes, undecided_rows, key, thresholds, bit_index)
        bit_index -= 2


@inline
def _compare_group_bit(
    planes: Array, row: Word, random_bits: Word, undecided_cells: Word, is_one: bool
) -> Word:
    """Compare a group's `random_bits` with the threshold bit `is_one`. Return undecided cells."""
    if is_one:
        store_vector(
            planes,
            CELLS_PLANE + row,
            load_group(planes, CELLS_PLANE + row) ^ undecided_cells & ~random_bits,
        )
    remaining_cells = undecided_cells & random_bits if is_one else undecided_cells & ~random_bits
    store_vector(planes, UNDECIDED_PLANE + row, remaining_cells)
    return remaining_cells


@inline
def _sample_tile_bit(planes: Array, key: Word, bit_index: Word, is_one: bool) -> Word:
    """Sample bit `bit_index` for a whole tile. Return a mask of the rows still undecided."""
    undecided_rows = uint64(0)
    state = _compute_generator_state(key, load_group(_ROW_INDICES, 0), bit_index)
    for row in range(0, TILE_SIDE, GROUP_SIZE):
        store_vector(
            planes,
            _RANDOM_BIT_PLANES[0] + row,
            _apply_first_mix_round(state + uint64(row) * _GAMMA),
        )
    for row in range(0, TILE_SIDE, GROUP_SIZE):
        random_bits = _apply_final_mix_round(
            _apply_second_mix_round(load_group(planes, _RANDOM_BIT_PLANES[0] + row))
        )
        remaining_cells = _compare_group_bit(
            planes, row, random_bits, load_group(planes, UNDECIDED_PLANE + row), is_one
        )
        undecided_rows |= find_nonzero_lanes(remaining_cells) << uint64(row)
    return undecided_rows


@inline
def flip_cells_uniformly(planes: Array, undecided_rows: Word, key: Word, threshold: Word) -> None:
    """Flip cells like `flip_cells_randomly`, but faster, since all have the same `threshold`."""
    bit_index = PROBABILITY_BITS - 1
    last_bit_index = count_trailing_zeros(threshold)
    while count_set_bits(undecided_rows) > _MAX_SCALAR_ROWS and bit_index >= last_bit_index:
        if _broadcast_bit(threshold, bit_index):
            undecided_rows = _sample_tile_bit(planes, key, bit_index, True)
        else:
            undecided_rows = _sample_tile_bit(planes, key, bit_index, False)
        bit_index -= 1
    while undecided_rows and bit_index >= last_bit_index:
        undecided_rows = _sample_rows(
            planes, undecided_rows, key, _SingleProbability(threshold), bit_index
        )
        bit_index -= 2


@kernel
def fill_tiles_randomly(
    cells: Array, key: Word, xs: Array, ys: Array, density: Word, planes: Array
) -> None:
    """Fill the tiles in `cells` at random, with the threshold `density`.

    `xs` and `ys` are the tile positions modulo STREAM_MODULUS.
    """
    all_rows = ~uint64(0)
    is_certain = int64(density >> uint64(PROBABILITY_BITS))
    for tile in range(len(cells)):
        for row in range(TILE_SIDE):
            planes[CELLS_PLANE + row] = -is_certain
            planes[UNDECIDED_PLANE + row] = is_certain - 1
        tile_key = derive_key(derive_key(key, xs[tile]), ys[tile])
        flip_cells_uniformly(planes, all_rows, tile_key, density)
        for row in range(TILE_SIDE):
            cells[tile, row] = planes[CELLS_PLANE + row]
