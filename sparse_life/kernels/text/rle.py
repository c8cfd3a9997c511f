"""The inner loops of RLE decoding and encoding.

Both operate on *strips*: 16 cells of one row as a uint16, with the row's y and the strip's column
(x // 16). Both save their state in a cursor, so that a large pattern can be processed in chunks.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy import int64, uint64

from ...compiler.jit import inline, kernel
from ...runtime.arrays import Array
from ..hashing import Word
from ..intrinsics import count_trailing_zeros
from ..store.nodes import LEAF_LEVEL, LEAF_SIDE

MAX_EXTENT = 10**17  # The limit on a run count or coordinate. Ten times it fits in an int64.
MAX_LINE_LENGTH = 70
MAX_BYTES_PER_STRIP = 96

CURSOR_RECORD = np.dtype(
    [
        ("position", np.int64),  # The offset in the text (decoding) or in the line (encoding).
        ("x", np.int64),
        ("y", np.int64),
        ("run", np.int64),  # The number of live cells that are not yet stored or written.
        ("population", np.int64),  # The number of live cells decoded so far.
        ("state", np.int64),  # The state of the pending run, in multi-state encoding.
    ]
)

# The stop reasons of `decode_strips`.
PAUSED, AT_TERMINATOR, END_OF_INPUT, BAD_CHARACTER, TOO_LARGE, COUNT_WITHOUT_CELL, ZERO_COUNT = (
    range(7)
)

# The token types of input bytes.
INVALID_TOKEN, WHITESPACE_TOKEN, DIGIT_TOKEN, DEAD_TOKEN, ALIVE_TOKEN, NEW_ROW_TOKEN, END_TOKEN = (
    range(7)
)

STATE_LETTER_COUNT = 24  # The letters A to X. Each prefix from p to y adds another 24 to the state.

_ZERO, _NEWLINE, _B, _O, _DOLLAR, _DOT, _A = b"0\nbo$.A"
_NO_COUNT = -1


class Strips(NamedTuple):
    columns: Array  # int64
    ys: Array  # int64
    cells: Array  # uint16


@inline
def _store_run(cursor: Any, strips: Strips, strip_count: int) -> int:
    """Append the cursor's pending run of live cells to `strips`, until that is full.

    `strip_count` strips are already in use. Return the new count.
    """
    while cursor.run and strip_count < len(strips.cells):
        column = cursor.x >> LEAF_LEVEL
        offset = cursor.x & LEAF_SIDE - 1
        length = min(cursor.run, LEAF_SIDE - offset)
        cells = (1 << length) - 1 << offset
        if (
            strip_count
            and strips.columns[strip_count - 1] == column
            and strips.ys[strip_count - 1] == cursor.y
        ):
            strips.cells[strip_count - 1] |= cells
        else:
            strips.columns[strip_count] = column
            strips.ys[strip_count] = cursor.y
            strips.cells[strip_count] = cells
            strip_count += 1
        cursor.x += length
        cursor.run -= length
    return strip_count


@kernel
def decode_strips(
    text: Array, token_types: Array, cursors: Array, strips: Strips
) -> tuple[int, int]:
    """Decode `text` from the cursor into `strips`. Return the strip count and the stop reason."""
    cursor = cursors[0]
    strip_count = _store_run(cursor, strips, 0)
    repeat_count = _NO_COUNT
    while not cursor.run and cursor.position < len(text):
        byte = text[cursor.position]
        token_type = token_types[byte]
        if token_type == DIGIT_TOKEN:
            repeat_count = max(repeat_count, 0) * 10 + byte - _ZERO
        elif token_type == INVALID_TOKEN:
            return strip_count, BAD_CHARACTER
        elif token_type == END_TOKEN:
            # A count before "!", as some programs write, is ignored.
            return strip_count, AT_TERMINATOR
        elif token_type != WHITESPACE_TOKEN:
            if repeat_count == 0:
                return strip_count, ZERO_COUNT
            length = abs(repeat_count)
            repeat_count = _NO_COUNT
            if token_type == DEAD_TOKEN:
                cursor.x += length
            elif token_type == NEW_ROW_TOKEN:
                cursor.x, cursor.y = 0, cursor.y + length
            else:
                cursor.run = length
                cursor.population += length
                strip_count = _store_run(cursor, strips, strip_count)
        if max(repeat_count, cursor.x, cursor.y) > MAX_EXTENT:
            return strip_count, TOO_LARGE
        cursor.position += 1
    if cursor.run:
        return strip_count, PAUSED
    return strip_count, END_OF_INPUT if repeat_count == _NO_COUNT else COUNT_WITHOUT_CELL


@inline
def _write_token(
    cursor: Any, text: Array, byte_count: int, repeat_count: Word, letter: Word
) -> int:
    """Append `repeat_count` and `letter` to `text`, and return the new `byte_count`.

    The second byte of `letter` holds its prefix, or 0.
    """
    prefix = int64(letter) >> 8
    digit_count = 0
    quotient = repeat_count if repeat_count > 1 else 0
    while quotient:
        digit_count = digit_count + 1
        quotient = quotient // 10
    # The last column is reserved for the "!".
    if cursor.position + digit_count + 1 + (prefix != 0) >= MAX_LINE_LENGTH:
        text[byte_count] = _NEWLINE
        byte_count = byte_count + 1
        cursor.position = 0
    for digit_index in range(digit_count - 1, -1, -1):
        text[byte_count + digit_index] = _ZERO + repeat_count % 10
        repeat_count //= 10
    if prefix:
        text[byte_count + digit_count] = prefix
        digit_count += 1
    text[byte_count + digit_count] = letter
    cursor.position += digit_count + 1
    return byte_count + digit_count + 1


@kernel
def encode_strips(strips: Strips, left: int, cursors: Array, text: Array) -> int:
    """Encode `strips`, in row-major order, as RLE in `text`, and return the byte count.

    Rows start at x = `left`. The last run stays in the cursor, since it may continue; a call with
    no strips flushes it.
    """
    cursor = cursors[0]
    byte_count = 0
    for strip in range(len(strips.cells)):
        cells = int64(strips.cells[strip])
        y = strips.ys[strip]
        x = (strips.columns[strip] << LEAF_LEVEL) - left
        while cells:
            dead_count = count_trailing_zeros(uint64(cells))
            live_count = count_trailing_zeros(~uint64(cells >> dead_count))
            x += dead_count
            if y != cursor.y or x != cursor.x:
                gap = x if y != cursor.y else x - cursor.x
                tokens = (cursor.run, _O), (y - cursor.y, _DOLLAR), (gap, _B)
                for repeat_count, letter in tokens:
                    if repeat_count:
                        byte_count = _write_token(cursor, text, byte_count, repeat_count, letter)
                cursor.run = 0
            x += live_count
            cursor.x, cursor.y = x, y
            cursor.run += live_count
            cells >>= dead_count + live_count
    if cursor.run and not len(strips.cells):
        byte_count = _write_token(cursor, text, byte_count, cursor.run, _O)
    return byte_count


@inline
def _encode_state(state: Word) -> Word:
    prefix, letter = divmod(state - 1, STATE_LETTER_COUNT)
    return (_O + prefix if prefix else 0) << 8 | _A + letter


@kernel
def encode_multistate_strips(
    strips: Strips, states: Array, left: int, cursors: Array, text: Array
) -> int:
    """Encode `strips` like `encode_strips`, with the cell states in `states` [strip, 16]."""
    cursor = cursors[0]
    byte_count = 0
    for strip in range(len(strips.cells)):
        cells = uint64(strips.cells[strip])
        y = strips.ys[strip]
        while cells:
            column = count_trailing_zeros(cells)
            cells &= cells - uint64(1)
            x = (strips.columns[strip] << LEAF_LEVEL) - left + column
            state = int64(states[strip, column])
            if y != cursor.y or x != cursor.x or state != cursor.state:
                gap = x if y != cursor.y else x - cursor.x
                tokens = (
                    (cursor.run, _encode_state(cursor.state)),
                    (y - cursor.y, int64(_DOLLAR)),
                    (gap, int64(_DOT)),
                )
                for repeat_count, letter in tokens:
                    if repeat_count:
                        byte_count = _write_token(cursor, text, byte_count, repeat_count, letter)
                cursor.run = 0
            cursor.x, cursor.y = x + 1, y
            cursor.run += 1
            cursor.state = state
    if cursor.run and not len(strips.cells):
        byte_count = _write_token(cursor, text, byte_count, cursor.run, _encode_state(cursor.state))
    return byte_count
