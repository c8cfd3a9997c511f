"""Transforms and RLE conversion of a small pattern, stored as uint64 words [row, word]."""

from numpy import uint64

from ..compiler.jit import kernel
from ..runtime.arrays import Array
from .hashing import clear_rows
from .intrinsics import count_trailing_zeros
from .store.nodes import LEAF_SIDE
from .text import rle

_STRIPS_PER_WORD = 4


@kernel
def reflect_bitmap(
    rows: Array, width: int, swap_axes: bool, flip_x: bool, flip_y: bool, out: Array
) -> None:
    new_width, new_height = (len(rows), width) if swap_axes else (width, len(rows))
    clear_rows(out, new_height)
    for row in range(len(rows)):
        for word in range(rows.shape[1]):
            bits = rows[row, word]
            while bits:
                column = 64 * word + count_trailing_zeros(bits)
                bits &= bits - uint64(1)
                x, y = (row, column) if swap_axes else (column, row)
                x, y = new_width - 1 - x if flip_x else x, new_height - 1 - y if flip_y else y
                out[y, x >> 6] |= uint64(1) << uint64(x & 63)


@kernel
def decode_bitmap_rle(
    text: Array, token_types: Array, cursors: Array, strips: rle.Strips, out: Array
) -> int:
    """Decode the RLE `text` into `out`, and return the height.

    Return 0 if `text` is invalid, does not fit in `out`, or does not end with "!".
    """
    cursor = cursors[0]
    cursor.position = cursor.x = cursor.y = cursor.run = cursor.population = 0
    strip_count, stop_reason = rle.decode_strips(text, token_types, cursors, strips)
    if stop_reason != rle.AT_TERMINATOR or cursor.position + 1 < len(text) or cursor.y >= len(out):
        return 0
    clear_rows(out, cursor.y + 1)
    for strip in range(strip_count):
        word, strip_in_word = divmod(strips.columns[strip], _STRIPS_PER_WORD)
        if word >= out.shape[1]:
            return 0
        out[strips.ys[strip], word] |= uint64(strips.cells[strip]) << uint64(
            strip_in_word * LEAF_SIDE
        )
    return int(cursor.y + 1)


@kernel
def encode_bitmap_rle(rows: Array, cursors: Array, strips: rle.Strips, text: Array) -> int:
    """Encode `rows` as RLE in `text`, without the final "!", and return the byte count."""
    cursor = cursors[0]
    strip_count = 0
    cursor.position = cursor.x = cursor.y = cursor.run = 0
    for row in range(len(rows)):
        for column in range(rows.shape[1] * _STRIPS_PER_WORD):
            word, strip_in_word = divmod(column, _STRIPS_PER_WORD)
            strips.columns[strip_count] = column
            strips.ys[strip_count] = row
            strips.cells[strip_count] = rows[row, word] >> uint64(strip_in_word * LEAF_SIDE)
            strip_count += strips.cells[strip_count] != 0
    byte_count = 0
    for end in strip_count, 0:  # The call with no strips flushes the last run.
        used_strips = rle.Strips(strips.columns[:end], strips.ys[:end], strips.cells[:end])
        byte_count += rle.encode_strips(used_strips, 0, cursors, text[byte_count:])
    return byte_count


@kernel
def list_bitmap_cells(rows: Array, left: int, top: int, cells: Array) -> None:
    cell_count = 0
    for row in range(len(rows)):
        for word in range(rows.shape[1]):
            bits = rows[row, word]
            while bits:
                cells[cell_count, 0] = left + 64 * word + count_trailing_zeros(bits)
                cells[cell_count, 1] = top + row
                bits &= bits - uint64(1)
                cell_count += 1
