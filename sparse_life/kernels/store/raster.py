"""Rasterisation of nodes and tiles, with each pixel's intensity set by its cell density."""

from numpy import int64, uint64

from ...compiler.jit import inline, kernel
from ...runtime.arrays import Array
from ..hashing import Word
from ..intrinsics import (
    LANE_COUNT,
    broadcast_word,
    count_lane_bits,
    count_set_bits,
    get_float_bits,
    load_vector,
    store_vector,
    sum_lanes,
)
from ..stencil import TILE_LEVEL, TILE_SIDE
from .nodes import EMPTY_NODE, LEAF_LEVEL, LEAF_SIDE, NodeArrays

BLOCK_LEVEL = 4
BLOCK_SIDE = 1 << BLOCK_LEVEL

MAX_INTENSITY = 255  # The intensity of a pixel whose cells are all alive. An empty pixel has 0.
INTENSITY_STEPS_PER_OCTAVE = 8

_EXPONENT_BIAS = 1023
_DROPPED_MANTISSA_BITS = 52 - 3  # Three mantissa bits give the eight steps per octave.
_ROW_REPEAT_MASK = uint64(0x0001_0001_0001_0001)
# Masks that select every second field of 1, 2, 4 ... 32 bits.
_EVEN_FIELD_MASKS = tuple(uint64((2**64 - 1) // (2**2**level + 1)) for level in range(TILE_LEVEL))


@inline
def _compute_intensity(population: float, scale_log2: int) -> Word:
    """Return the intensity, 1 to MAX_INTENSITY, of a pixel 2^`scale_log2` cells wide.

    The intensity is linear in an approximate logarithm of the density.
    """
    logarithm = get_float_bits(population) >> _DROPPED_MANTISSA_BITS
    intensity = (
        MAX_INTENSITY + logarithm - (_EXPONENT_BIAS + 2 * scale_log2) * INTENSITY_STEPS_PER_OCTAVE
    )
    return min(max(intensity, 1), MAX_INTENSITY)


@inline
def _count_leaf_cells(arrays: NodeArrays, node: Word, left: int, top: int, side: int) -> Word:
    """Count the live cells in a square within the leaf `node`. `side` must be at least 2."""
    words = arrays.words[uint64(node)]
    mask = uint64((1 << side) - 1 << left) * _ROW_REPEAT_MASK
    if side == 2:
        two_rows = words[uint64(top >> 2)] >> uint64((top & 2) * LEAF_SIDE)
        return count_set_bits(two_rows & mask & uint64(0xFFFF_FFFF))
    population = 0
    for word in range(top >> 2, top + side >> 2):
        population += count_set_bits(words[uint64(word)] & mask)
    return population


@inline
def _paint_downsampled_leaf(
    arrays: NodeArrays,
    node: Word,
    scale_log2: int,
    intensities: Array,
    pixels: Array,
    x: int,
    y: int,
) -> None:
    for row in range(LEAF_SIDE >> scale_log2):
        for column in range(LEAF_SIDE >> scale_log2):
            population = _count_leaf_cells(
                arrays, node, column << scale_log2, row << scale_log2, 1 << scale_log2
            )
            pixels[uint64(y + row), uint64(x + column)] = intensities[uint64(population)]


@inline
def _paint_leaf(
    arrays: NodeArrays,
    node: Word,
    scale_log2: int,
    intensities: Array,
    pixels: Array,
    x: int,
    y: int,
) -> None:
    """Paint the leaf `node`. Each case has a constant `scale_log2`, so its loops are unrolled."""
    if scale_log2 == 0:
        for row in range(LEAF_SIDE):
            cells = int64(arrays.leaves[node, row])
            for column in range(LEAF_SIDE):
                pixels[row, column] = (cells >> column & 1) * MAX_INTENSITY
    elif scale_log2 == 1:
        _paint_downsampled_leaf(arrays, node, 1, intensities, pixels, x, y)
    elif scale_log2 == 2:
        _paint_downsampled_leaf(arrays, node, 2, intensities, pixels, x, y)
    elif scale_log2 == 3:
        _paint_downsampled_leaf(arrays, node, 3, intensities, pixels, x, y)
    else:
        _paint_downsampled_leaf(arrays, node, LEAF_LEVEL, intensities, pixels, x, y)


@kernel
def paint_blocks(
    arrays: NodeArrays,
    nodes: Array,
    scale_log2: int,
    intensities: Array,
    blocks: Array,
    stack: Array,
) -> None:
    """Paint `nodes`, of level BLOCK_LEVEL + `scale_log2`, into the zeroed `blocks`, one each.

    The nodes' populations must have been computed. `intensities[n]` is the value of a pixel with n
    live cells. `stack` is a scratch buffer, int64 [4 * BLOCK_LEVEL, 4], of (node, level, x, y).
    """
    for block in range(len(nodes)):
        pixels = blocks[block]
        stack[0, 0] = nodes[block]
        stack[0, 1] = BLOCK_LEVEL + scale_log2
        stack[0, 2] = 0
        stack[0, 3] = 0
        depth = 1
        while depth:
            depth -= 1
            node = stack[depth, 0]
            level = stack[depth, 1]
            x = stack[depth, 2]
            y = stack[depth, 3]
            if level == LEAF_LEVEL:
                _paint_leaf(arrays, node, scale_log2, intensities, pixels, x, y)
                continue
            branch = arrays.branches[node]
            half_side = 1 << level - 1 - scale_log2
            for quadrant, child in enumerate((branch.nw, branch.ne, branch.sw, branch.se)):
                if child == EMPTY_NODE:
                    continue
                left, top = x + (quadrant & 1) * half_side, y + (quadrant >> 1) * half_side
                if half_side == 1 and level - 1 > LEAF_LEVEL:
                    pixels[top, left] = _compute_intensity(
                        arrays.branches[child].population, scale_log2
                    )
                else:
                    stack[depth, 0] = child
                    stack[depth, 1] = level - 1
                    stack[depth, 2] = left
                    stack[depth, 3] = top
                    depth += 1


@kernel
def fill_intensities(populations: Array, scale_log2: int, intensities: Array) -> None:
    for pixel in range(len(intensities)):
        intensities[pixel] = (
            _compute_intensity(populations[pixel], scale_log2) if populations[pixel] else 0
        )


@kernel
def copy_tiles(cells: Array, offsets: Array, copies: Array, populations: Array) -> None:
    """Copy the tiles at `offsets` in `cells` to `copies`, and fill in their `populations`."""
    for tile in range(len(offsets)):
        counts = broadcast_word(0)
        for row in range(0, TILE_SIDE, LANE_COUNT):
            rows = load_vector(cells, offsets[tile] + row)
            store_vector(copies, tile * TILE_SIDE + row, rows)
            counts += count_lane_bits(rows)
        populations[tile] = sum_lanes(counts)


@kernel
def paint_tiles(
    cells: Array, positions: Array, scale_log2: int, intensities: Array, pixels: Array, sums: Array
) -> None:
    """Paint tiles that are larger than a pixel. A pixel with n live cells gets `intensities[n]`.

    Each row of `positions` is (tile index, pixel x, pixel y). `sums` is a scratch buffer, uint64
    [2, 64].
    """
    width = uint64(1 << scale_log2)
    even_mask = _EVEN_FIELD_MASKS[scale_log2]
    side = uint64(TILE_SIDE >> scale_log2)
    field_mask = ~uint64(0) >> uint64(64 - (2 << scale_log2))
    for index in range(len(positions)):
        left, top = uint64(positions[index, 1]), uint64(positions[index, 2])
        # Sum along each row. Even and odd fields are separated, so the column sums cannot overflow.
        for row in range(0, TILE_SIDE, LANE_COUNT):
            counts = load_vector(cells, positions[index, 0] * TILE_SIDE + row)
            for level in range(scale_log2):
                mask = _EVEN_FIELD_MASKS[level]
                counts = (counts & mask) + (counts >> (1 << level) & mask)
            store_vector(sums, row, counts & even_mask)
            store_vector(sums, TILE_SIDE + row, counts >> width & even_mask)
        for y in range(side):
            even_sums = odd_sums = uint64(0)
            for row in range(y * width, y * width + width):
                even_sums = even_sums + sums[0, uint64(row)]
                odd_sums = odd_sums + sums[1, uint64(row)]
            pixel_row = pixels[top + y]
            for x in range(left, left + side, uint64(2)):
                pixel_row[x] = intensities[even_sums & field_mask]
                pixel_row[x + uint64(1)] = intensities[odd_sums & field_mask]
                even_sums = even_sums >> width >> width
                odd_sums = odd_sums >> width >> width
