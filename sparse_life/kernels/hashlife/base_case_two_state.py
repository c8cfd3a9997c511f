"""HashLife's base case: a 64x64 square, advanced by up to 16 generations with SIMD."""

from numpy import uint64

from ...compiler.jit import inline
from ...runtime.arrays import Array
from ..block_step import (
    EVEN_BUFFER,
    NO_BUFFER,
    ODD_BUFFER,
    set_active_groups,
    step_squares,
    store_group,
)
from ..hashing import Word
from ..intrinsics import (
    GROUP_SIZE,
    LANE_COUNT,
    extract_lanes,
    find_nonzero_lanes,
    load_group,
    load_vector,
    pack_low_16_bits,
    store_vector,
)
from ..stencil import (
    CENTRE_PLANE,
    EAST_PLANE,
    RESULT_PLANE,
    TILE_SIDE,
    WEST_PLANE,
    CompiledRule,
    apply_life_like_rule,
    run_circuit,
)
from ..store.nodes import LEAF_SIDE, NodeArrays

_CELLS_PLANE = RESULT_PLANE  # Holds the square between generations.


@inline
def read_square(
    arrays: NodeArrays, grids: Array, index: Word, skipped_rows: Word, planes: Array
) -> None:
    """Load the 4x4 leaves `grids[index]` into `planes`, without the first `skipped_rows` rows."""
    for band in range(TILE_SIDE // LANE_COUNT):
        row = band >> 1
        row_offset = (band & 1) * LANE_COUNT
        cells = load_vector(arrays.leaves, grids[index, row, 0] * LEAF_SIDE + row_offset)
        for column in range(1, 4):
            leaf = load_vector(arrays.leaves, grids[index, row, column] * LEAF_SIDE + row_offset)
            cells |= leaf << column * LEAF_SIDE
        store_vector(planes, _CELLS_PLANE + band * LANE_COUNT - skipped_rows, cells)


@inline
def _step_life_like_rows(rule: CompiledRule, planes: Array, row_count: Word, is_life: bool) -> None:
    rows_above = load_vector(planes, _CELLS_PLANE)
    for row in range(_CELLS_PLANE, _CELLS_PLANE + row_count, LANE_COUNT):
        next_rows = load_vector(planes, row + LANE_COUNT)
        if not find_nonzero_lanes(rows_above | next_rows):  # Most squares are mostly empty.
            continue
        middle = extract_lanes(rows_above, next_rows, 1)
        rows_below = extract_lanes(rows_above, next_rows, 2)
        store_vector(
            planes, row, apply_life_like_rule(rule, is_life, rows_above, middle, rows_below)
        )
        rows_above = next_rows


@inline
def _step_circuit_rows(rule: CompiledRule, planes: Array, row_count: Word) -> None:
    live_rows = uint64(0)
    for row in range(0, row_count + 2, LANE_COUNT):
        cells = load_vector(planes, _CELLS_PLANE + row)
        live_rows |= find_nonzero_lanes(cells) << uint64(row)
        store_vector(planes, WEST_PLANE + row - 1, cells << 1)
        store_vector(planes, CENTRE_PLANE + row - 1, cells)
        store_vector(planes, EAST_PLANE + row - 1, cells >> 1)
    active_rows = live_rows | live_rows >> uint64(1) | live_rows >> uint64(2)
    run_circuit(rule, planes, active_rows & ~(~uint64(0) << uint64(row_count)))


@inline
def step_square(rule: CompiledRule, planes: Array, row_count: Word) -> None:
    """Step `row_count` rows of `planes` by one generation, in place, shifted up one row."""
    if rule.is_life:
        _step_life_like_rows(rule, planes, row_count, True)
    elif rule.is_life_like:
        _step_life_like_rows(rule, planes, row_count, False)
    else:
        _step_circuit_rows(rule, planes, row_count)


@inline
def _stage_square(arrays: NodeArrays, grids: Array, index: Word, planes: Array) -> None:
    active_groups = uint64(0)
    for row in range(0, TILE_SIDE, GROUP_SIZE):
        leaves = grids[index, row // LEAF_SIDE]
        leaf_row = row % LEAF_SIDE
        cells = load_group(arrays.leaves, leaves[0] * LEAF_SIDE + leaf_row)
        for column in range(1, 4):
            leaf = load_group(arrays.leaves, leaves[column] * LEAF_SIDE + leaf_row)
            cells |= leaf << column * LEAF_SIDE
        active_groups |= store_group(planes, index, row, cells)
    set_active_groups(planes, index, active_groups)


@inline
def compute_centre_leaves(
    rule: CompiledRule,
    arrays: NodeArrays,
    grids: Array,
    grid_count: Word,
    generations: Word,
    planes: Array,
    contents: Array,
) -> None:
    """Advance 4x4 `grids` of leaves, writing each one's 4 central leaves to `contents`."""
    if rule.is_life_like:
        for index in range(grid_count):
            _stage_square(arrays, grids, index, planes)
        for generation in range(generations):
            step_squares(
                rule,
                planes,
                grid_count,
                generation,
                LEAF_SIDE - generations + generation + 1,
                NO_BUFFER,
            )
    for index in range(grid_count):
        top = (ODD_BUFFER if generations & 1 else EVEN_BUFFER) + index * TILE_SIDE + LEAF_SIDE
        if not rule.is_life_like:
            # Each generation has two fewer valid rows, and is shifted up one row, so the valid rows
            # always start at the top of the plane.
            top = _CELLS_PLANE
            read_square(arrays, grids, index, LEAF_SIDE - generations, planes)
            for remaining_generations in range(generations - 1, -1, -1):
                _step_circuit_rows(rule, planes, TILE_SIDE // 2 + 2 * remaining_generations)
        for quadrant in range(4):
            extract_leaf(planes, quadrant, contents[index * 4 + quadrant], top)


@inline
def extract_leaf(planes: Array, quadrant: Word, leaf: Array, top: Word = _CELLS_PLANE) -> None:
    """Copy one `quadrant` of a square's centre, whose rows start at `top`, into `leaf`."""
    row = top + (quadrant >> 1) * LEAF_SIDE
    left = ((quadrant & 1) + 1) * LEAF_SIDE
    leaf[0], leaf[1] = pack_low_16_bits(load_vector(planes, row) >> left)
    leaf[2], leaf[3] = pack_low_16_bits(load_vector(planes, row + LANE_COUNT) >> left)
