"""The bits of each cell's threshold, for probabilities that depend on state and neighbour count.

Up to four distinct probabilities are selected by two bit planes. With more, each threshold bit is a
function of five bits: the cell's state and the four bits of its 3x3 total. The state and the
total's lowest bit have only 16 Boolean functions, which are all precomputed. A threshold bit then
uses five of those, one per pair of totals, and the total's other three bits select among them.
"""

from typing import NamedTuple

from numpy import int64, uint64

from ...compiler.jit import inline, register_overload
from ...rules.random_stream import PROBABILITY_BITS
from ...runtime.arrays import Array
from ..hashing import Word
from ..intrinsics import LANE_COUNT, Vector, broadcast_word, load_vector, store_vector
from ..stencil import (
    PLANES_SIZE,
    TILE_SIDE,
    FourBitSum,
    compute_neighbourhood_sum,
    look_up_entries,
    select_bits,
)
from .random_bits import (
    CERTAIN_THRESHOLD,
    ProbabilityPair,
    flip_cells_randomly,
    get_band_threshold_bits,
    get_row_threshold_bits,
)

# The scratch planes for a table of up to four probabilities.
_CERTAIN_PLANE, _SECOND_SELECTOR_PLANE, _UPPER_SELECTOR_PLANE = range(
    PLANES_SIZE, PLANES_SIZE + 3 * TILE_SIDE, TILE_SIDE
)
# A table of more probabilities uses the same memory for these planes.
_BOOLEAN_FUNCTION_COUNT = 16
_TWOS_PLANE, _FOURS_PLANE, _EIGHTS_PLANE, _FIRST_FUNCTION_PLANE = range(
    PLANES_SIZE, PLANES_SIZE + 4 * TILE_SIDE, TILE_SIDE
)


class CompiledTable(NamedTuple):
    """A `ChanceTable` in kernel form.

    Most tables have only two probabilities other than 0 and 1, and are then nearly as fast as a
    `BirthDeathProbability`.
    """

    is_deterministic: bool
    seed_key: Word
    # The OR of all thresholds. It has CERTAIN_THRESHOLD if any probability is 1.
    threshold_union: Word
    # The four lowest thresholds for probabilities other than 0 and 1, padded with 0.
    first_threshold: Word
    second_threshold: Word
    third_threshold: Word
    fourth_threshold: Word
    # Three tables for `look_up_entries`. They select the changes that are certain, those with the
    # second or fourth threshold, and those with the third or fourth.
    lookup_tables: Array
    function_offsets: Array  # For `GeneralProbabilityTable`. Empty for up to four probabilities.
    needs_sums: bool = True  # The probabilities depend on the neighbour count.


class SmallProbabilityTable(NamedTuple):
    lower_pair: ProbabilityPair
    upper_pair: ProbabilityPair
    selector_plane: int  # The plane of the cells that use `upper_pair`.


class GeneralProbabilityTable(NamedTuple):
    # uint64 [PROBABILITY_BITS + 2, 5]. The offsets of the five function planes for each bit index,
    # starting at index -1.
    function_offsets: Array


@register_overload(get_band_threshold_bits, SmallProbabilityTable)
def _get_small_table_band_bits(
    table: SmallProbabilityTable, planes: Array, top: Word, bit_index: Word
) -> Vector:
    lower_bits = get_band_threshold_bits(table.lower_pair, planes, top, bit_index)
    upper_bits = get_band_threshold_bits(table.upper_pair, planes, top, bit_index)
    return select_bits(load_vector(planes, table.selector_plane + top), upper_bits, lower_bits)


@register_overload(get_row_threshold_bits, SmallProbabilityTable)
def _get_small_table_row_bits(
    table: SmallProbabilityTable, planes: Array, row: Word, bit_index: Word
) -> Word:
    lower_bits = get_row_threshold_bits(table.lower_pair, planes, row, bit_index)
    upper_bits = get_row_threshold_bits(table.upper_pair, planes, row, bit_index)
    return select_bits(planes[uint64(table.selector_plane) + row], upper_bits, lower_bits)


def compute_function_offsets(threshold_bits: Array) -> Array:
    """Return a `GeneralProbabilityTable`'s offsets for `threshold_bits` [bit, state, total]."""
    truth_tables = (
        threshold_bits.reshape(len(threshold_bits), 2, -1, 2)
        .swapaxes(1, 2)
        .reshape(len(threshold_bits), -1, 4)
    )
    functions = truth_tables.astype(int64) @ [1, 2, 4, 8]
    offsets: Array = (_FIRST_FUNCTION_PLANE + functions * TILE_SIDE).astype(uint64, order="C")
    return offsets


@inline
def _prepare_band(planes: Array, top: Word, live_cells: Vector, total: FourBitSum) -> None:
    """Store the inputs of the table look-up for the eight rows from `top`.

    They are the upper three bits of each 3x3 `total`, and all 16 Boolean functions of `live_cells`
    and the lowest bit of `total`.
    """
    ones, twos, fours, eights = total
    store_vector(planes, _TWOS_PLANE + top, twos)
    store_vector(planes, _FOURS_PLANE + top, fours)
    store_vector(planes, _EIGHTS_PLANE + top, eights)
    unary_functions = broadcast_word(0), ~ones, ones, ~broadcast_word(0)
    for function in range(_BOOLEAN_FUNCTION_COUNT):
        values = select_bits(
            live_cells, unary_functions[function >> 2], unary_functions[function & 3]
        )
        store_vector(planes, _FIRST_FUNCTION_PLANE + function * TILE_SIDE + top, values)


@inline
def _select_by_total(
    twos: Word, fours: Word, eights: Word, function_values: tuple[Word, ...]
) -> Word:
    value_below_eight = select_bits(
        fours,
        select_bits(twos, function_values[3], function_values[2]),
        select_bits(twos, function_values[1], function_values[0]),
    )
    return select_bits(eights, function_values[4], value_below_eight)


@register_overload(get_band_threshold_bits, GeneralProbabilityTable)
def _get_general_table_band_bits(
    table: GeneralProbabilityTable, planes: Array, top: Word, bit_index: Word
) -> Vector:
    offsets = table.function_offsets[uint64(bit_index + 1)]
    row = uint64(top)
    function_values = (
        load_vector(planes, offsets[0] + row),
        load_vector(planes, offsets[1] + row),
        load_vector(planes, offsets[2] + row),
        load_vector(planes, offsets[3] + row),
        load_vector(planes, offsets[4] + row),
    )
    twos = load_vector(planes, _TWOS_PLANE + top)
    fours = load_vector(planes, _FOURS_PLANE + top)
    return _select_by_total(twos, fours, load_vector(planes, _EIGHTS_PLANE + top), function_values)


@register_overload(get_row_threshold_bits, GeneralProbabilityTable)
def _get_general_table_row_bits(
    table: GeneralProbabilityTable, planes: Array, row: Word, bit_index: Word
) -> Word:
    offsets = table.function_offsets[uint64(bit_index + 1)]
    function_values = (
        planes[offsets[0] + row],
        planes[offsets[1] + row],
        planes[offsets[2] + row],
        planes[offsets[3] + row],
        planes[offsets[4] + row],
    )
    twos = planes[uint64(_TWOS_PLANE) + row]
    fours = planes[uint64(_FOURS_PLANE) + row]
    return _select_by_total(twos, fours, planes[uint64(_EIGHTS_PLANE) + row], function_values)


@inline
def prepare_table_planes(
    table: CompiledTable, planes: Array, previous_cells: Array, offset: Word
) -> None:
    """Fill the scratch planes from which each cell's threshold is later selected.

    The tile's rows start at `previous_cells[offset]`. Their 3x3 totals come from `planes`.
    """
    for top in range(0, TILE_SIDE, LANE_COUNT):
        live_cells = load_vector(previous_cells, offset + top)
        total = compute_neighbourhood_sum(planes, top)
        if len(table.function_offsets):
            _prepare_band(planes, top, live_cells, total)
        else:
            certain_cells = (
                look_up_entries(table.lookup_tables[0], live_cells, total)
                if table.threshold_union & CERTAIN_THRESHOLD
                else broadcast_word(0)
            )
            store_vector(planes, _CERTAIN_PLANE + top, certain_cells)
            store_vector(
                planes,
                _SECOND_SELECTOR_PLANE + top,
                look_up_entries(table.lookup_tables[1], live_cells, total),
            )
            if table.third_threshold:
                store_vector(
                    planes,
                    _UPPER_SELECTOR_PLANE + top,
                    look_up_entries(table.lookup_tables[2], live_cells, total),
                )


@inline
def get_certain_cells(table: CompiledTable, planes: Array, top: Word) -> Vector:
    """Return the cells in the eight rows from `top` whose change has probability 1."""
    if len(table.function_offsets):
        return get_band_threshold_bits(
            GeneralProbabilityTable(table.function_offsets), planes, top, PROBABILITY_BITS
        )
    return load_vector(planes, _CERTAIN_PLANE + top)


@inline
def flip_cells_by_table(
    table: CompiledTable, planes: Array, undecided_rows: Word, key: Word
) -> None:
    """Flip each undecided cell in `undecided_rows` with its probability from `table`."""
    lower_pair = ProbabilityPair(
        table.first_threshold, table.second_threshold, _SECOND_SELECTOR_PLANE
    )
    if len(table.function_offsets):
        flip_cells_randomly(
            planes,
            undecided_rows,
            key,
            GeneralProbabilityTable(table.function_offsets),
            table.threshold_union,
        )
    elif table.third_threshold:
        upper_pair = ProbabilityPair(
            table.third_threshold, table.fourth_threshold, _SECOND_SELECTOR_PLANE
        )
        flip_cells_randomly(
            planes,
            undecided_rows,
            key,
            SmallProbabilityTable(lower_pair, upper_pair, _UPPER_SELECTOR_PLANE),
            table.threshold_union,
        )
    else:
        flip_cells_randomly(planes, undecided_rows, key, lower_pair, table.threshold_union)
