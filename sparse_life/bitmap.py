"""A small pattern stored as one Python int, for scripts that make millions of small calls."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .compiler.jit import bypass_dispatch
from .geometry import Box
from .kernels import bitmaps
from .kernels.store.nodes import LEAF_SIDE
from .kernels.text import rle
from .runtime.arrays import Array
from .runtime.thread_local import ThreadLocal

MAX_SIDE = 256  # The maximum width and height of a bitmap.
WORDS_PER_ROW = MAX_SIDE // 64
ROW_BYTES = MAX_SIDE // 8

_ROW_MASK = (1 << MAX_SIDE) - 1
_MAX_STRIPS = MAX_SIDE * MAX_SIDE // LEAF_SIDE

_reflect_bitmap = bypass_dispatch(bitmaps.reflect_bitmap)
_decode_rle = bypass_dispatch(bitmaps.decode_bitmap_rle)
_encode_rle = bypass_dispatch(bitmaps.encode_bitmap_rle)
_list_cells = bypass_dispatch(bitmaps.list_bitmap_cells)


class _BitmapBuffers:
    def __init__(self) -> None:
        self.rows = np.empty((MAX_SIDE, WORDS_PER_ROW), np.uint64)
        self.cursors = np.zeros(1, rle.CURSOR_RECORD)
        self.strips = rle.Strips(
            *(np.empty(_MAX_STRIPS + 1, dtype) for dtype in ("i8", "i8", "u2"))
        )
        self.text = np.empty(_MAX_STRIPS * rle.MAX_BYTES_PER_STRIP, np.uint8)


thread_buffers = ThreadLocal(_BitmapBuffers)


class Bitmap(NamedTuple):
    """A bounding box and its cells: bit `MAX_SIDE * row + column` of `bits` is one cell.

    The box is minimal, so bitmaps with equal cells are equal.
    """

    x: int
    y: int
    width: int
    height: int
    bits: int

    def to_rows(self) -> Array:
        """Return the bits as uint64 [height, WORDS_PER_ROW]."""
        data = self.bits.to_bytes(self.height * ROW_BYTES, "little")
        return np.ndarray((self.height, WORDS_PER_ROW), np.uint64, data)

    def to_array(self) -> Array:
        """Return the cells as bool [height, width]."""
        cells = np.unpackbits(self.to_rows().view(np.uint8), 1, self.width, "little")
        return cells.view(np.bool_)

    def list_cells(self, left: int, top: int) -> Array:
        """Return the live cells as int64 [n, 2], with the top-left corner at (`left`, `top`)."""
        cells = np.empty((self.bits.bit_count(), 2), np.int64)
        _list_cells(self.to_rows(), left, top, cells)
        return cells

    def with_offset(self, dx: int, dy: int) -> Bitmap:
        x, y, width, height, bits = self
        return Bitmap(x + dx, y + dy, width, height, bits) if bits else self

    def reflect_axes(self, swap_axes: bool, flip_x: bool, flip_y: bool) -> Bitmap:
        """Swap the axes if `swap_axes`, then negate x if `flip_x`, then negate y if `flip_y`."""
        if not self.bits:
            return self
        x, y, width, height, _ = self
        output_rows = thread_buffers.value.rows
        _reflect_bitmap(self.to_rows(), width, swap_axes, flip_x, flip_y, output_rows)
        if swap_axes:
            x, y, width, height = y, x, height, width
        x, y = 1 - x - width if flip_x else x, 1 - y - height if flip_y else y
        return Bitmap(x, y, width, height, pack_bits(output_rows, height))

    def crop_to_box(self, box: Box) -> Bitmap:
        if not (self.bits and (overlap := box.intersection(Box(*self[:4])))):
            return EMPTY_BITMAP
        row_mask = (1 << overlap.width) - 1 << overlap.x - self.x
        mask = int.from_bytes(row_mask.to_bytes(ROW_BYTES, "little") * overlap.height, "little")
        return create_trimmed_bitmap(
            self.bits >> (overlap.y - self.y) * MAX_SIDE & mask, self.x, overlap.y
        )

    def to_rle(self) -> bytes:
        """Encode the cells as RLE, with no header and no closing "!"."""
        buffers = thread_buffers.value
        byte_count = _encode_rle(self.to_rows(), buffers.cursors, buffers.strips, buffers.text)
        return buffers.text[:byte_count].tobytes()

    def apply_operation(self, other: Bitmap, operation: Callable[[int, int], int]) -> Bitmap | None:
        """Apply a bitwise `operation`, or return None if the combined box exceeds MAX_SIDE."""
        if not (self.bits and other.bits):
            return (
                (self if self.bits else other) if operation(self.bits, other.bits) else EMPTY_BITMAP
            )
        x, y = min(self.x, other.x), min(self.y, other.y)
        right = max(self.x + self.width, other.x + other.width)
        bottom = max(self.y + self.height, other.y + other.height)
        if right - x > MAX_SIDE or bottom - y > MAX_SIDE:
            return None
        self_bits = self.bits << (self.y - y) * MAX_SIDE + self.x - x
        other_bits = other.bits << (other.y - y) * MAX_SIDE + other.x - x
        return create_trimmed_bitmap(operation(self_bits, other_bits), x, y)


EMPTY_BITMAP = Bitmap(0, 0, 0, 0, 0)


def create_trimmed_bitmap(bits: int, x: int, y: int) -> Bitmap:
    """Return the minimal bitmap for `bits`, whose bit 0 is the cell (`x`, `y`)."""
    if not bits:
        return EMPTY_BITMAP
    top = ((bits & -bits).bit_length() - 1) // MAX_SIDE
    column_mask = bits = bits >> top * MAX_SIDE
    height = (bits.bit_length() - 1) // MAX_SIDE + 1
    for shift_exponent in range((height - 1).bit_length()):
        column_mask |= column_mask >> (MAX_SIDE << shift_exponent)
    column_mask &= _ROW_MASK
    left = (column_mask & -column_mask).bit_length() - 1
    return Bitmap(x + left, y + top, column_mask.bit_length() - left, height, bits >> left)


def from_array(cells: Array, x: int, y: int) -> Bitmap:
    """Convert bool [row, column], at most MAX_SIDE per axis, whose corner is at (`x`, `y`)."""
    rows = np.zeros((len(cells), MAX_SIDE), np.bool_)
    rows[:, : cells.shape[1]] = cells
    return create_trimmed_bitmap(
        int.from_bytes(np.packbits(rows, bitorder="little").tobytes(), "little"), x, y
    )


def from_rle(text: bytes, token_table: Array, x: int, y: int) -> Bitmap | None:
    """Decode RLE `text`, or return None unless it fits in a bitmap and ends in "!".

    `token_table` maps each byte to its token, as in `rle.decode_strips`.
    """
    data = np.frombuffer(text, np.uint8)
    buffers = thread_buffers.value
    height = _decode_rle(data, token_table, buffers.cursors, buffers.strips, buffers.rows)
    return create_trimmed_bitmap(pack_bits(buffers.rows, height), x, y) if height else None


def pack_bits(rows: Array, height: int) -> int:
    return int.from_bytes(rows[:height].tobytes(), "little")
