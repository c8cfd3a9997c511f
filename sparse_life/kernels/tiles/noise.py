"""Application of transition probabilities to the births and deaths of one tile.

Birth/death probabilities and probability tables are separate types, so that a run compiles only the
code for the one that it uses.
"""

from typing import Any, NamedTuple

from numpy import int64, uint64

from ...compiler.jit import dispatch_by_type, inline, register_overload
from ...runtime.arrays import Array
from ..hashing import Word
from ..intrinsics import (
    GROUP_SIZE,
    LANE_COUNT,
    Vector,
    broadcast_word,
    find_nonzero_lanes,
    load_group,
    load_vector,
    store_vector,
)
from ..stencil import RESULT_PLANE, TILE_SIDE, select_bits
from .probability_tables import (
    CompiledTable,
    flip_cells_by_table,
    get_certain_cells,
    prepare_table_planes,
)
from .random_bits import (
    CELLS_PLANE,
    CERTAIN_THRESHOLD,
    UNDECIDED_PLANE,
    ProbabilityPair,
    flip_cells_randomly,
    flip_cells_uniformly,
)


class BirthDeathProbability(NamedTuple):
    is_deterministic: bool
    seed_key: Word
    threshold_union: Word  # `birth` | `death`
    birth: Word  # in units of 1 / CERTAIN_THRESHOLD
    death: Word
    needs_sums: bool = False  # The probabilities do not depend on the neighbour count.


type CompiledProbability = BirthDeathProbability | CompiledTable


@inline
def _select_by_state(live_cells: Vector, if_dead: bool, if_alive: bool) -> Vector:
    return select_bits(
        live_cells, broadcast_word(-int64(if_alive)), broadcast_word(-int64(if_dead))
    )


@inline
def _apply_certain_changes(
    planes: Array, top: Word, live_cells: Vector, changes: Vector, certain_cells: Vector
) -> Word:
    """Apply the `changes` in `certain_cells`. Return a mask of the rows with undecided changes."""
    store_vector(planes, CELLS_PLANE + top, live_cells ^ changes & certain_cells)
    store_vector(planes, UNDECIDED_PLANE + top, changes & ~certain_cells)
    return find_nonzero_lanes(changes & ~certain_cells) << uint64(top)


@dispatch_by_type
def apply_probability(
    probability: Any, key: Word, planes: Array, previous_cells: Array, offset: Word
) -> bool:
    """Accept or revert each birth and death in RESULT_PLANE according to `probability`.

    Return True if any needed a random sample, since the tile must then stay active. The cells
    before the step start at the flat `offset` in `previous_cells`.
    """
    birth_threshold = probability.birth
    death_threshold = probability.death
    undecided_rows = uint64(0)
    if birth_threshold == death_threshold:
        for top in range(0, TILE_SIDE, GROUP_SIZE):
            live_cells = load_group(previous_cells, offset + top)
            changes = live_cells ^ load_group(planes, RESULT_PLANE + top)
            undecided_rows |= _apply_certain_changes(planes, top, live_cells, changes, uint64(0))
        flip_cells_uniformly(planes, undecided_rows, key, birth_threshold)
        return bool(undecided_rows) and bool(birth_threshold)
    for top in range(0, TILE_SIDE, LANE_COUNT):
        live_cells = load_vector(previous_cells, offset + top)
        changes = live_cells ^ load_vector(planes, RESULT_PLANE + top)
        changes &= _select_by_state(live_cells, birth_threshold != 0, death_threshold != 0)
        certain_cells = _select_by_state(
            live_cells, birth_threshold == CERTAIN_THRESHOLD, death_threshold == CERTAIN_THRESHOLD
        )
        undecided_rows |= _apply_certain_changes(planes, top, live_cells, changes, certain_cells)
    flip_cells_randomly(
        planes,
        undecided_rows,
        key,
        ProbabilityPair(birth_threshold, death_threshold, CELLS_PLANE),
        probability.threshold_union,
    )
    return bool(undecided_rows)


@register_overload(apply_probability, CompiledTable)
def _apply_probability_table(
    probability: CompiledTable, key: Word, planes: Array, previous_cells: Array, offset: Word
) -> bool:
    # This must come first, since UNDECIDED_PLANE overwrites the neighbour sums.
    prepare_table_planes(probability, planes, previous_cells, offset)
    undecided_rows = uint64(0)
    for top in range(0, TILE_SIDE, LANE_COUNT):
        live_cells = load_vector(previous_cells, offset + top)
        changes = live_cells ^ load_vector(planes, RESULT_PLANE + top)
        undecided_rows |= _apply_certain_changes(
            planes, top, live_cells, changes, get_certain_cells(probability, planes, top)
        )
    flip_cells_by_table(probability, planes, undecided_rows, key)
    return bool(undecided_rows)
