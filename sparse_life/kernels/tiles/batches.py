"""Stepping of small boards directly on bit arrays, without the setup cost of a tile grid.

A board's cells are bits in row-major order. It is processed by the tiles that it overlaps, so that
it uses the same random bits as the tile engine.
"""

from typing import NamedTuple

from numpy import int64, uint64

from ...compiler.jit import inline, kernel
from ...rules.random_stream import STREAM_MODULUS
from ...runtime.arrays import Array
from ..hashing import Word, clear_rows
from ..intrinsics import (
    LANE_COUNT,
    count_leading_zeros,
    count_trailing_zeros,
    get_lane_indices,
    load_vector,
    store_vector,
)
from ..stencil import (
    CENTRE_PLANE,
    EAST_PLANE,
    RESULT_PLANE,
    TILE_LEVEL,
    TILE_SIDE,
    WEST_PLANE,
    CompiledRule,
    add_three_bits,
    compute_neighbourhood_sum,
    look_up_entries,
    run_circuit,
)
from .noise import CompiledProbability, apply_probability
from .random_bits import derive_key


class BoardLayout(NamedTuple):
    left: int
    top: int
    width: int
    height: int
    is_wrapping: bool
    row_stride_bits: int  # The bit offset between consecutive rows.


class BatchBuffers(NamedTuple):
    planes: Array  # uint64 [stencil.SCRATCH_SIZE]
    previous_rows: Array  # uint64 [TILE_SIDE]. A tile's cells before the step.


@inline
def _read_bits(cells: Array, bit_offset: Word) -> Word:
    word = uint64(bit_offset) >> uint64(6)
    shift = uint64(bit_offset & 63)
    return cells[word] >> shift | cells[word + uint64(1)] << uint64(1) << uint64(63) - shift


@inline
def _set_bits(cells: Array, bit_offset: Word, bits: Word) -> None:
    word = uint64(bit_offset) >> uint64(6)
    shift = uint64(bit_offset & 63)
    cells[word] |= bits << shift
    cells[word + uint64(1)] |= bits >> uint64(1) >> uint64(63) - shift


@inline
def _read_cell(board: BoardLayout, cells: Array, row_start: Word, x: Word) -> Word:
    """Return the cell in column `x` of the row at `row_start`. `x` may be -1 or `board.width`."""
    is_inside = 0 <= x < board.width
    wrapped_position = x if is_inside else board.width - 1 if x < 0 else 0
    return _read_bits(cells, row_start + wrapped_position) & uint64(is_inside or board.is_wrapping)


@inline
def _read_row(
    board: BoardLayout, cells: Array, row_start: Word, x: Word, cell_count: Word
) -> tuple[Word, Word, Word]:
    """Return (west neighbours, cells, east neighbours) for `cell_count` cells from column `x`."""
    one = uint64(1)
    centre = _read_bits(cells, row_start + x) & ~uint64(0) >> uint64(64 - cell_count)
    west = centre << one | _read_cell(board, cells, row_start, x - 1)
    east = centre >> one | _read_cell(board, cells, row_start, x + cell_count) << uint64(
        cell_count - 1
    )
    return west, centre, east


@inline
def _step_tile(
    board: BoardLayout,
    rule: CompiledRule,
    source: Array,
    start: Word,
    box: tuple[Word, Word, Word, Word],
    corner: tuple[Word, Word],
    planes: Array,
) -> None:
    """Compute RESULT_PLANE for `box`, the part of the board that starts at `corner` of a tile."""
    x, y, width, height = box
    column, first_row = corner
    for row in range(-1, height + 1):
        is_inside = 0 <= y + row < board.height
        wrapped_position = y + row if is_inside else board.height - 1 if y + row < 0 else 0
        west, centre, east = _read_row(
            board, source, start + wrapped_position * board.row_stride_bits, x, width
        )
        west, east = add_three_bits(west, east, centre) if rule.is_life_like else (west, east)
        board_mask = uint64(-int64(is_inside or board.is_wrapping))
        plane_row = first_row + row
        planes[uint64(WEST_PLANE + plane_row)] = west << uint64(column) & board_mask
        planes[uint64(CENTRE_PLANE + plane_row)] = centre << uint64(column) & board_mask
        planes[uint64(EAST_PLANE + plane_row)] = east << uint64(column) & board_mask
    if not rule.is_life_like:
        run_circuit(rule, planes, ~uint64(0))
        return
    for top in range(first_row & -LANE_COUNT, first_row + height, LANE_COUNT):
        live_cells = load_vector(planes, CENTRE_PLANE + top)
        store_vector(
            planes,
            RESULT_PLANE + top,
            look_up_entries(rule.lookup_table, live_cells, compute_neighbourhood_sum(planes, top)),
        )


@inline
def _step_board(
    board: BoardLayout,
    rule: CompiledRule,
    probability: CompiledProbability,
    key: Word,
    source: Array,
    target: Array,
    start: Word,
    scratch: BatchBuffers,
) -> None:
    """Step the board at bit offset `start`. `key` is derived from the seed and the generation."""
    left = board.left
    top = board.top
    planes, previous_rows = scratch
    for tile_y in range(top >> TILE_LEVEL, (top + board.height - 1 >> TILE_LEVEL) + 1):
        for tile_x in range(left >> TILE_LEVEL, (left + board.width - 1 >> TILE_LEVEL) + 1):
            x, y = max(tile_x * TILE_SIDE - left, 0), max(tile_y * TILE_SIDE - top, 0)
            column, first_row = left + x & TILE_SIDE - 1, top + y & TILE_SIDE - 1
            width = min(board.width - x, TILE_SIDE - column)
            height = min(board.height - y, TILE_SIDE - first_row)
            column_mask = ~uint64(0) >> uint64(64 - width)
            _step_tile(
                board, rule, source, start, (x, y, width, height), (column, first_row), planes
            )
            if not probability.is_deterministic:
                _mask_to_board(
                    planes, previous_rows, first_row, height, column_mask << uint64(column)
                )
                tile_key = derive_key(
                    derive_key(key, tile_x % STREAM_MODULUS), tile_y % STREAM_MODULUS
                )
                apply_probability(probability, tile_key, planes, previous_rows, 0)
            for row in range(height):
                cells = planes[uint64(RESULT_PLANE + first_row + row)] >> uint64(column)
                _set_bits(
                    target, start + (y + row) * board.row_stride_bits + x, cells & column_mask
                )


@kernel
def step_batch(
    board: BoardLayout,
    rule: CompiledRule,
    probability: CompiledProbability,
    seeds: Array,
    generation: int,
    source: Array,
    target: Array,
    scratch: BatchBuffers,
) -> None:
    """Step one board per seed from `source` into the zeroed `target`. Both need a padding word."""
    for index in range(len(seeds)):
        key = derive_key(derive_key(seeds[index], 0), generation)
        start = index * board.row_stride_bits
        _step_board(board, rule, probability, key, source, target, start * board.height, scratch)


@inline
def _crop_to_bounds(board: BoardLayout, cells: Array, out: Array) -> tuple[Word, Word, Word, Word]:
    """Copy the bounding box of the live `cells` to the rows of `out`, and return that box."""
    left = board.width
    top = board.height
    right = 0
    bottom = 0
    words_per_row = out.shape[1]
    for index in range(board.height * words_per_row):
        bits = cells[index]
        if bits:
            row = index // words_per_row
            x = index % words_per_row * 64
            left, top = min(left, x + count_trailing_zeros(bits)), min(top, row)
            right, bottom = max(right, x + 64 - count_leading_zeros(bits)), row + 1
    clear_rows(out, bottom - top)
    for row in range(top, bottom):
        for x in range(left, right, 64):
            column_mask = ~uint64(0) >> uint64(max(x + 64 - right, 0))
            out[row - top, x - left >> 6] = (
                _read_bits(cells, row * board.row_stride_bits + x) & column_mask
            )
    return board.left + left, board.top + top, right - left, bottom - top


@kernel
def advance_rows_on_board(
    board: BoardLayout,
    rule: CompiledRule,
    probability: CompiledProbability,
    seed: Word,
    generation_range: tuple[int, int],
    rows: Array,
    corner: tuple[int, int],
    buffers: Array,
    scratch: BatchBuffers,
    out: Array,
) -> tuple[int, int, int, int]:
    """Place `rows` on the board at `corner`, and advance them over `generation_range`.

    Write the result to `out`, and return its bounding box, whose width is negative if no cell is
    alive. `buffers` holds two boards, with the same row length as `rows` and `out`.
    """
    source = buffers[0]
    target = buffers[1]
    word_count = board.height * out.shape[1] + 1
    for index in range(word_count):
        source[index] = 0
    first_bit = (corner[1] - board.top) * board.row_stride_bits + corner[0] - board.left
    for index in range(rows.size):
        _set_bits(source, first_bit + 64 * index, rows.flat[index])
    for generation in range(*generation_range):
        for index in range(word_count):
            target[index] = 0
        key = derive_key(derive_key(seed, 0), generation % STREAM_MODULUS)
        _step_board(board, rule, probability, key, source, target, 0, scratch)
        source, target = target, source
    return _crop_to_bounds(board, source, out)


@inline
def _mask_to_board(
    planes: Array, previous_rows: Array, first_row: Word, height: Word, column_mask: Word
) -> None:
    """Clear the results outside the board, and copy its current cells to `previous_rows`."""
    for top in range(0, TILE_SIDE, LANE_COUNT):
        rows = get_lane_indices() + (top - first_row)
        # The sign bit of either difference marks a row that is off the board.
        board_mask = ((rows | ~rows + height) >> 63) + -1 & column_mask
        store_vector(previous_rows, top, load_vector(planes, CENTRE_PLANE + top) & board_mask)
        store_vector(
            planes, RESULT_PLANE + top, load_vector(planes, RESULT_PLANE + top) & board_mask
        )
