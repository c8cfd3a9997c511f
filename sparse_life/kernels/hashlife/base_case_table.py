"""HashLife's base case for a per-cell rule: 16x16 cells, for up to 4 generations.

Evaluating cells individually is slow, so the tree is two levels deeper, with leaves of 4x4 bytes. A
leaf is four *blocks* of 2x2 cells, each a uint32 in row-major order. Four blocks determine their
central block one generation later, and each thread caches that mapping.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint64

from ...compiler.jit import inline, register_overload
from ...runtime.arrays import Array
from ..hashing import HASH_MULTIPLIER_1, HASH_MULTIPLIER_2, Word, pack_pair
from ..store.nodes import LEAF, NodeArrays, intern_batch
from ..tiles.rule_table_step import CellRule, look_up_next_state
from .stages import StageBuffers, compute_base_results

BLOCK_CACHE_BITS = 16

_BLOCKS_PER_SIDE = 8
_BYTE_BITS = uint64(8)
_BLOCK_ROW_BITS = uint64(16)
_BLOCK_BITS = uint64(32)
_TWO_CELL_MASK = uint64(0xFFFF)
_THREE_CELL_MASK = uint64(0xFFFFFF)


class BlockRule(NamedTuple):
    cell_rule: CellRule
    # uint64 [workers, 2^BLOCK_CACHE_BITS, 3]. An entry is (upper pair, lower pair, result block).
    caches: Array


@inline
def _unpack_block_rows(blocks: Word) -> tuple[Word, Word]:
    """Convert `blocks`, two horizontally adjacent blocks, into two rows of four cells."""
    left, right = blocks, blocks >> _BLOCK_BITS
    top = left & _TWO_CELL_MASK | (right & _TWO_CELL_MASK) << _BLOCK_ROW_BITS
    return (
        top,
        left >> _BLOCK_ROW_BITS & _TWO_CELL_MASK | right >> _BLOCK_ROW_BITS << _BLOCK_ROW_BITS,
    )


@inline
def _extract_centre_block(upper_pair: Word, lower_pair: Word) -> Word:
    second_row = _unpack_block_rows(upper_pair)[1]
    third_row = _unpack_block_rows(lower_pair)[0]
    return (
        second_row >> _BYTE_BITS & _TWO_CELL_MASK
        | (third_row >> _BYTE_BITS & _TWO_CELL_MASK) << _BLOCK_ROW_BITS
    )


@inline
def _compute_next_block(rule: CellRule, worker: Word, upper_pair: Word, lower_pair: Word) -> Word:
    rows = (*_unpack_block_rows(upper_pair), *_unpack_block_rows(lower_pair))
    block = uint64(0)
    for cell in range(4):
        row = cell >> 1
        shift = _BYTE_BITS * uint64(cell & 1)
        top = rows[row] >> shift
        middle = rows[row + 1] >> shift
        bottom = rows[row + 2] >> shift
        state = look_up_next_state(
            rule,
            worker,
            top & _THREE_CELL_MASK,
            middle & _THREE_CELL_MASK,
            bottom & _THREE_CELL_MASK,
        )
        block |= state << _BYTE_BITS * uint64(cell)
    return block


@inline
def _load_block_pair(blocks: Array, offset: Word) -> Word:
    return pack_pair(blocks[uint64(offset)], blocks[uint64(offset + 1)])


@inline
def _step_blocks(rule: BlockRule, worker: Word, blocks: Array, corner: Word, side: Word) -> None:
    """Step `side` x `side` blocks from offset `corner`, in place, shifting up and left one cell."""
    cache = rule.caches[worker]
    for row in range(side):
        for offset in range(
            corner + row * _BLOCKS_PER_SIDE, corner + row * _BLOCKS_PER_SIDE + side
        ):
            upper_pair = _load_block_pair(blocks, offset)
            lower_pair = _load_block_pair(blocks, offset + _BLOCKS_PER_SIDE)
            slot = upper_pair * HASH_MULTIPLIER_1 + lower_pair * HASH_MULTIPLIER_2 >> uint64(
                64 - BLOCK_CACHE_BITS
            )
            if cache[slot, 0] ^ upper_pair | cache[slot, 1] ^ lower_pair:
                cache[slot, 0] = upper_pair
                cache[slot, 1] = lower_pair
                cache[slot, 2] = _compute_next_block(rule.cell_rule, worker, upper_pair, lower_pair)
            blocks[uint64(offset)] = cache[slot, 2]


@register_overload(compute_base_results, BlockRule)
def _compute_base_results(
    rule: BlockRule, arrays: NodeArrays, scratch: StageBuffers, square_count: Word, exponent: Word
) -> None:
    blocks = scratch.planes
    generations = 1 << exponent >> 2
    # With fewer than 4 generations, the outer ring of blocks cannot affect the result.
    corner = (generations < 4) * (_BLOCKS_PER_SIDE + 1)
    for index in range(square_count):
        for row in range(_BLOCKS_PER_SIDE):
            for column in range(_BLOCKS_PER_SIDE // 2):
                block_pair = arrays.words[uint64(scratch.grids[index, row >> 1, column]), row & 1]
                left = uint64(row * _BLOCKS_PER_SIDE + 2 * column)
                blocks[left] = np.uint32(block_pair)
                blocks[left + uint64(1)] = block_pair >> _BLOCK_BITS
        if generations == 1:  # A step shifts the blocks by one cell, so realign them first.
            for offset in range(corner, _BLOCKS_PER_SIDE * (_BLOCKS_PER_SIDE - 2)):
                blocks[offset] = _extract_centre_block(
                    _load_block_pair(blocks, offset),
                    _load_block_pair(blocks, offset + _BLOCKS_PER_SIDE),
                )
        for side in range(_BLOCKS_PER_SIDE // 2 + generations - 1, _BLOCKS_PER_SIDE // 2 - 1, -1):
            _step_blocks(rule, scratch.worker_index, blocks, corner, side)
        for quadrant in range(4):
            leaf = scratch.contents[index * 4 + quadrant]
            start = corner + (quadrant >> 1) * 2 * _BLOCKS_PER_SIDE + (quadrant & 1) * 2
            leaf[0], leaf[1] = (
                _load_block_pair(blocks, start),
                _load_block_pair(blocks, start + _BLOCKS_PER_SIDE),
            )
            leaf[2] = leaf[3] = 0
    intern_batch(
        arrays, scratch.contents, square_count * 4, LEAF, scratch.nodes, scratch.worker_index
    )
