"""Application of a rule to 512 cells at once.

A word holds a row of 64 cells, and a vector holds eight rows. Numbers are bit-sliced: one vector
holds bit 0 of 512 sums, another holds bit 1, and addition is adder logic on whole vectors.

This covers the Life-like rules, which depend only on neighbour counts. Any other rule is compiled
separately (see `circuit`).
"""

from typing import NamedTuple

from ..compiler.jit import inline
from ..runtime.arrays import Array
from .hashing import Word
from .intrinsics import LANE_COUNT, Vector, call_with_array, load_vector

TILE_LEVEL = 6
TILE_SIDE = 1 << TILE_LEVEL

type TwoBitSum = tuple[Vector, Vector]  # The bits of a count from 0 to 3, lowest first.
type FourBitSum = tuple[Vector, Vector, Vector, Vector]  # The bits of a count from 0 to 9.

# A thread's scratch buffer has four planes of rows, each with padding rows: every cell's west
# neighbour, the cell itself, its east neighbour and its next state. These are the offsets of row 0.
_PLANE_ROWS = TILE_SIDE + 2 * LANE_COUNT
PLANES_SIZE = 4 * _PLANE_ROWS
WEST_PLANE, CENTRE_PLANE, EAST_PLANE, RESULT_PLANE = range(LANE_COUNT, PLANES_SIZE, _PLANE_ROWS)
# For a Life-like rule on tiles, two planes instead hold the sum of each three cells in a row.
ONES_PLANE = WEST_PLANE
TWOS_PLANE = EAST_PLANE

# A multi-state rule has one set of four planes per state bit, PLANES_SIZE apart. Two more sets
# follow: one for the changed cells, and one for the live cells and their probabilities.
MAX_STATE_BITS = 8
LIVE_PLANES_OFFSET = (MAX_STATE_BITS + 1) * PLANES_SIZE
NEXT_LIVE_PLANE = LIVE_PLANES_OFFSET + RESULT_PLANE
TABLE_PLANES_SIZE = 19 * TILE_SIDE  # The space that `probability_tables` uses after a set.
SCRATCH_SIZE = LIVE_PLANES_OFFSET + PLANES_SIZE + TABLE_PLANES_SIZE


class CompiledRule(NamedTuple):
    is_life: bool  # B3/S23 has a specialised, shorter implementation.
    is_life_like: bool
    # uint64 [2, 10], indexed by a cell's state and the population of its 3x3 square, including
    # itself. An entry has all bits set if the cell is alive in the next generation.
    lookup_table: Array
    circuit_address: Array  # The `circuit.Circuit.address` of a rule that is not Life-like.


@inline
def add_three_bits(first: Vector, second: Vector, third: Vector) -> TwoBitSum:
    return first ^ second ^ third, first & second | third & (first ^ second)


@inline
def select_bits(condition: Vector, if_set: Vector, if_clear: Vector) -> Vector:
    return condition & (if_set ^ if_clear) ^ if_clear


@inline
def add_row_sums(first: TwoBitSum, second: TwoBitSum, third: TwoBitSum) -> FourBitSum:
    """Count the live cells in each 3x3 square, from the sums of its three rows (or columns)."""
    ones, carry = add_three_bits(first[0], second[0], third[0])
    pairs, quads = add_three_bits(first[1], second[1], third[1])
    return ones, carry ^ pairs, quads ^ carry & pairs, quads & carry & pairs


@inline
def load_row_sum(planes: Array, top: Word) -> TwoBitSum:
    return load_vector(planes, ONES_PLANE + top), load_vector(planes, TWOS_PLANE + top)


@inline
def compute_neighbourhood_sum(planes: Array, top: Word) -> FourBitSum:
    return add_row_sums(
        load_row_sum(planes, top - 1), load_row_sum(planes, top), load_row_sum(planes, top + 1)
    )


@inline
def _look_up_entry_pair(table: Array, live_cells: Vector, ones: Vector, even_total: int) -> Vector:
    """Select the entry of `table` for `even_total`, or for `even_total` + 1 where `ones` is set."""
    even_entry = select_bits(live_cells, table[1, even_total], table[0, even_total])
    odd_entry = select_bits(live_cells, table[1, even_total + 1], table[0, even_total + 1])
    return select_bits(ones, odd_entry, even_entry)


@inline
def look_up_entries(table: Array, live_cells: Vector, total: FourBitSum) -> Vector:
    """Return each cell's entry in `table`, which has the layout of `CompiledRule.lookup_table`."""
    ones, twos, fours, eights = total
    entry_below_four = select_bits(
        twos,
        _look_up_entry_pair(table, live_cells, ones, 2),
        _look_up_entry_pair(table, live_cells, ones, 0),
    )
    entry_below_eight = select_bits(
        twos,
        _look_up_entry_pair(table, live_cells, ones, 6),
        _look_up_entry_pair(table, live_cells, ones, 4),
    )
    return select_bits(
        eights,
        _look_up_entry_pair(table, live_cells, ones, 8),
        select_bits(fours, entry_below_eight, entry_below_four),
    )


@inline
def apply_life_rule(
    live_cells: Vector, first: TwoBitSum, second: TwoBitSum, remaining_sum: TwoBitSum
) -> Vector:
    """Apply B3/S23, given the sums of two opposite sides and of the remaining two neighbours."""
    ones, carry = add_three_bits(first[0], second[0], remaining_sum[0])
    # The count is 2 or 3 if exactly one of the four bits of weight 2 is set.
    is_odd = first[1] ^ second[1] ^ remaining_sum[1] ^ carry
    has_one_pair = is_odd & ((first[1] | second[1]) ^ (remaining_sum[1] | carry))
    return has_one_pair & (ones | live_cells)


@inline
def apply_life_like_rule(
    rule: CompiledRule, is_life: bool, rows_above: Vector, centre: Vector, rows_below: Vector
) -> Vector:
    """Apply a Life-like `rule` to the rows `centre`. A constant `is_life` is folded at no cost."""
    ones, twos = add_three_bits(rows_above, rows_below, centre)
    west, east = (ones << 1, twos << 1), (ones >> 1, twos >> 1)
    if is_life:
        return apply_life_rule(
            centre, west, east, (rows_above ^ rows_below, rows_above & rows_below)
        )
    return look_up_entries(rule.lookup_table, centre, add_row_sums(west, (ones, twos), east))


@inline
def run_circuit(rule: CompiledRule, planes: Array, row_mask: Word) -> None:
    """Compute RESULT_PLANE from the other three planes, for each band with a bit in `row_mask`."""
    if row_mask:
        call_with_array(rule.circuit_address[0], planes, row_mask)
