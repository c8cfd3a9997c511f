"""Period detection and canonical apgcodes for a periodic pattern."""

import numpy as np
from numpy import int64, uint64

from ...compiler.jit import inline, kernel
from ...runtime.arrays import Array
from ..hashing import Word, hash_pair
from ..stencil import CompiledRule
from .arena_step import compute_arena_bounds, list_arena_cells, step_arena
from .patches import Arena

NO_PERIOD = 0
MAX_APGCODE_LENGTH = 1280  # Catagolue has the same limit.
APGCODE_BUFFER_SIZE = MAX_APGCODE_LENGTH + 8

_STRIP_HEIGHT = 5
_BASE36_DIGITS = np.frombuffer(b"0123456789abcdefghijklmnopqrstuvwxyz", np.uint8).copy()
_W_INDEX, _X_INDEX, _Y_INDEX, _Z_INDEX = 32, 33, 34, 35  # Indices into _BASE36_DIGITS.
_MIN_Y_GAP = 4
_MAX_Y_GAP = 39


@inline
def find_top_left(cells: Array) -> tuple[Word, Word]:
    left = top = 1 << 62
    for index in range(len(cells)):
        left, top = min(left, cells[index, 0]), min(top, cells[index, 1])
    return left, top


@inline
def hash_shape(cells: Array) -> Word:
    """Return a hash of `cells` that is independent of their order and of translation."""
    (left, top) = find_top_left(cells)
    digest = uint64(0)
    for index in range(len(cells)):
        cell_hash = hash_pair(uint64(cells[index, 0] - left), uint64(cells[index, 1] - top))
        digest += hash_pair(cell_hash >> uint64(32), cell_hash)
    return digest


@kernel
def find_cycle(
    arena: Arena, rule: CompiledRule, max_period: int, max_patch_steps: int, cells: Array
) -> tuple[int, int, int]:
    """Step until the shape recurs, and return (period, dx, dy). `cells` is a scratch buffer.

    The period is NO_PERIOD if `max_period`, `max_patch_steps` or the arena's capacity is exceeded.
    """
    status = arena.status[0]
    cell_count = list_arena_cells(arena, cells)
    if cell_count <= 0:
        return NO_PERIOD, 0, 0
    shape_hash = hash_shape(cells[:cell_count])
    (left, top, right, bottom) = compute_arena_bounds(arena)
    for period in range(1, max_period + 1):
        step_arena(arena, rule, 1)
        if status.is_full or status.patch_steps > max_patch_steps:
            break
        if status.population == cell_count:
            x, y, last_x, last_y = compute_arena_bounds(arena)
            if (last_x - x, last_y - y) == (right - left, bottom - top):
                list_arena_cells(arena, cells)
                if hash_shape(cells[:cell_count]) == shape_hash:
                    return period, x - left, y - top
        if not status.active_count:
            break
    return NO_PERIOD, 0, 0


@inline
def _encode_apgcode(
    columns: Array, width: Word, strip_count: Word, code: Array, max_length: Word
) -> Word:
    """Write the apgcode of `columns` to `code`, and return its length. Stop past `max_length`."""
    length = 0
    for strip in range(strip_count):
        gap = 0
        for x in range(width):
            column = columns[strip * width + x]
            while column and gap and length <= max_length:
                run_length = min(gap, _MAX_Y_GAP)
                if run_length >= _MIN_Y_GAP:
                    code[length] = _BASE36_DIGITS[_Y_INDEX]
                    length = length + 1
                digit = (
                    run_length - _MIN_Y_GAP
                    if run_length >= _MIN_Y_GAP
                    else (0, 0, _W_INDEX, _X_INDEX)[run_length]
                )
                code[length] = _BASE36_DIGITS[digit]
                length = length + 1
                gap = gap - run_length
            if length > max_length:
                return length
            if column:
                code[length] = _BASE36_DIGITS[column]
                length = length + 1
            else:
                gap += 1
        if strip + 1 < strip_count:
            code[length] = _BASE36_DIGITS[_Z_INDEX]
            length = length + 1
    return length


@inline
def _is_smaller_code(code: Array, length: Word, best_code: Array, best_length: Word) -> bool:
    for index in range(length if length == best_length else 0):
        if code[index] != best_code[index]:
            return bool(code[index] < best_code[index])
    return bool(length < best_length)


@kernel
def find_canonical_apgcode(cells: Array, columns: Array, codes: Array, best_length: int) -> int:
    """Write the minimal apgcode of the 8 orientations of `cells` to `codes[0]`; return its length.

    `codes[0]` initially holds a code of `best_length`, which is replaced only by a shorter code, or
    by one of equal length that sorts earlier. `codes[1]` and `columns` are scratch buffers, and
    `columns` is zero on entry and on return.
    """
    left, top = find_top_left(cells)
    last_x = last_y = 0
    for index in range(len(cells)):
        last_x, last_y = max(last_x, cells[index, 0] - left), max(last_y, cells[index, 1] - top)
    for orientation in range(8):
        is_transposed = orientation & 4
        width = (last_y if is_transposed else last_x) + 1
        strip_count = last_x if is_transposed else last_y
        strip_count = strip_count // _STRIP_HEIGHT + 1
        if width > len(columns) // strip_count:
            continue
        for is_setting_bits in True, False:
            for index in range(len(cells)):
                x, y = cells[index, 0] - left, cells[index, 1] - top
                x, y = last_x - x if orientation & 1 else x, last_y - y if orientation & 2 else y
                x, y = (y, x) if is_transposed else (x, y)
                strip = int64(uint64(y) // uint64(_STRIP_HEIGHT))
                columns[uint64(strip * width + x)] ^= 1 << y - strip * _STRIP_HEIGHT
            if is_setting_bits:
                length = _encode_apgcode(
                    columns, width, strip_count, codes[1], min(best_length, MAX_APGCODE_LENGTH)
                )
                if length <= MAX_APGCODE_LENGTH and _is_smaller_code(
                    codes[1], length, codes[0], best_length
                ):
                    best_length = length
                    for position in range(length):
                        codes[0, position] = codes[1, position]
    return best_length


@kernel
def measure_cycle(
    arena: Arena,
    rule: CompiledRule,
    cells: Array,
    columns: Array,
    codes: Array,
    best_length: int,
    populations: Array,
) -> int:
    """Fill `populations` with one entry per phase, and return the canonical apgcode's length.

    The other buffers and `best_length` are those of `find_canonical_apgcode`.
    """
    for phase in range(len(populations)):
        populations[phase] = cell_count = arena.status[0].population
        if cell_count <= min(_STRIP_HEIGHT * MAX_APGCODE_LENGTH, len(cells)):
            list_arena_cells(arena, cells)
            best_length = find_canonical_apgcode(cells[:cell_count], columns, codes, best_length)
        step_arena(arena, rule, 1)
    return best_length
