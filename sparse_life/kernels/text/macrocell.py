"""The inner loops of the macrocell format, which convert between text and a table of nodes."""

from typing import NamedTuple

from numpy import int64, uint64

from ...compiler.jit import inline, kernel
from ...runtime.arrays import Array
from ..hashing import Word
from ..intrinsics import count_leading_zeros

FILE_LEAF_LEVEL = 3  # Up to this level a node holds cells instead of child references.
FILE_LEAF_SIDE = 1 << FILE_LEAF_LEVEL

MAX_LINE_BYTES = FILE_LEAF_SIDE * (FILE_LEAF_SIDE + 1) + 1  # The length of a full leaf's line.

# The status codes of parsing.
DONE, BAD_LEAF, BAD_NODE, UNDEFINED_NODE, WRONG_LEVEL, INVALID_STATE = range(6)

_ZERO, _NINE, _NEWLINE, _SPACE, _TAB, _HASH, _DOT, _STAR, _DOLLAR = b"09\n \t#.*$"
_MAX_NODE_NUMBER = (1 << 31) - 1


class FileNodes(NamedTuple):
    """The nodes of a file, indexed from 1 as in the file. Index 0 is the empty node."""

    levels: Array  # int32
    children: Array  # int32 [n, 4]
    cells: Array  # uint64. The cells of each node up to FILE_LEAF_LEVEL, with 8 bits per row.


@inline
def _read_leaf(text: Array, start: int, end: int, nodes: FileNodes, node_index: int) -> int:
    x = y = 0
    for position in range(start, end):
        byte = text[position]
        if byte == _DOLLAR:
            x, y = 0, y + 1
        elif byte in (_DOT, _STAR) and max(x, y) < FILE_LEAF_SIDE:
            nodes.cells[node_index] |= uint64(byte == _STAR) << uint64(y * FILE_LEAF_SIDE + x)
            x += 1
        elif byte not in (_SPACE, _TAB):
            return BAD_LEAF
    nodes.levels[node_index] = FILE_LEAF_LEVEL
    return DONE


@inline
def _read_numbers(text: Array, start: int, end: int, nodes: FileNodes, node_index: int) -> int:
    field_index = 0
    value = -1
    for position in range(start, end + 1):
        byte = text[position]
        if _ZERO <= byte <= _NINE:
            value = min(max(value, 0) * 10 + byte - _ZERO, _MAX_NODE_NUMBER)
        elif byte not in (_SPACE, _TAB, _NEWLINE):
            return BAD_NODE
        elif value >= 0:
            if field_index == 0:
                nodes.levels[node_index] = value
            elif field_index <= 4:
                nodes.children[node_index, field_index - 1] = value
            field_index = field_index + 1
            value = -1
    return DONE if field_index == 5 and nodes.levels[node_index] > 0 else BAD_NODE


@inline
def _validate_children(nodes: FileNodes, node_index: int, state_count: int, bit_index: int) -> int:
    """Validate a node's children, and fill its `cells` up to FILE_LEAF_LEVEL. Return the status."""
    level = int64(nodes.levels[node_index])
    for quadrant in range(4):
        child = nodes.children[node_index, quadrant]
        if level == 1:  # The four values are cell states.
            if child >= state_count:
                return INVALID_STATE
        elif child >= node_index:
            return UNDEFINED_NODE
        elif child and nodes.levels[child] != level - 1:
            return WRONG_LEVEL
        if level <= FILE_LEAF_LEVEL:
            offset = ((quadrant >> 1) * FILE_LEAF_SIDE + (quadrant & 1)) << level - 1
            cells = uint64(child >> bit_index & 1) if level == 1 else nodes.cells[child]
            nodes.cells[node_index] |= cells << uint64(offset)
    return DONE


@kernel
def parse_nodes(
    text: Array, nodes: FileNodes, state_count: int, bit_index: int
) -> tuple[int, int, int]:
    """Parse `text`, whose lines all end in a newline, into the zeroed `nodes`.

    A cell counts as alive if bit `bit_index` of its state is set. Return the status code, the index
    of the last node, and the number of lines before the end or the error.
    """
    node_index = line_count = start = 0
    while start < len(text):
        while text[start] in (_SPACE, _TAB):
            start += 1
        end = start
        while text[end] != _NEWLINE:
            end += 1
        if end > start and text[start] != _HASH:
            node_index += 1
            if text[start] in (_DOT, _STAR, _DOLLAR):
                status = _read_leaf(text, start, end, nodes, node_index)
                # An 8x8 leaf has only states 0 and 1.
                nodes.cells[node_index] *= uint64(not bit_index)
            else:
                status = _read_numbers(text, start, end, nodes, node_index)
                if status == DONE:
                    status = _validate_children(nodes, node_index, state_count, bit_index)
            if status != DONE:
                return status, node_index, line_count
        line_count = line_count + 1
        start = end + 1
    return DONE, node_index, line_count


@kernel
def write_leaves(leaves: Array, text: Array) -> int:
    """Write a line to `text` for each of `leaves`, 8x8 cells in a word. Return the byte count."""
    end = uint64(0)
    for rows in leaves:
        while rows:
            row = rows & uint64(0xFF)
            rows = rows >> uint64(FILE_LEAF_SIDE)
            # Write all eight cells, since a conditional branch would be mispredicted.
            for x in range(uint64(FILE_LEAF_SIDE)):
                text[end + x] = _STAR if row >> x & uint64(1) else _DOT
            end += uint64(64 - count_leading_zeros(row))
            text[end] = _DOLLAR
            end += uint64(1)
        text[end] = _NEWLINE
        end += uint64(1)
    return int(end)


@inline
def _write_number(number: Word, text: Array, start: int) -> int:
    radix = uint64(10)
    end = start + 1
    quotient = uint64(number)
    while quotient >= radix:
        end = end + 1
        quotient = quotient // radix
    quotient = uint64(number)
    for position in range(end - 1, start - 1, -1):
        text[uint64(position)] = uint64(_ZERO) + quotient % radix
        quotient = quotient // radix
    return end


@kernel
def write_branches(level: int, children: Array, text: Array) -> int:
    """Write a line to `text` for each row of `children` [n, 4]. Return the byte count."""
    end = 0
    for branch in range(len(children)):
        end = _write_number(level, text, end)
        for quadrant in range(4):
            text[end] = _SPACE
            end = _write_number(children[branch, quadrant], text, end + 1)
        text[end] = _NEWLINE
        end += 1
    return end
