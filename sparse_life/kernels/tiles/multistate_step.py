"""The tile step for rules that are stored as one plane per state bit.

That is every rule except two-state rules on boards with no twist or shift. Each rule type overloads
`compute_target_states`. The later steps are common to all: applying probabilities, counting
changes, writing the planes and activating neighbours. Tiles become inactive as in `tile_step`.
"""

from typing import Any, NamedTuple

from numpy import uint64

from ...compiler.jit import dispatch_by_type, inline, register_overload
from ...runtime.arrays import Array
from ..hashing import Word
from ..intrinsics import (
    LANE_COUNT,
    Vector,
    broadcast_word,
    call_with_array,
    count_set_bits,
    find_nonzero_lanes,
    load_vector,
    reduce_lanes_or,
    store_vector,
)
from ..stencil import (
    CENTRE_PLANE,
    EAST_PLANE,
    LIVE_PLANES_OFFSET,
    NEXT_LIVE_PLANE,
    ONES_PLANE,
    PLANES_SIZE,
    RESULT_PLANE,
    TILE_SIDE,
    TWOS_PLANE,
    WEST_PLANE,
    add_three_bits,
    select_bits,
)
from .boundaries import BoundaryMap, activate_across_boundaries, fetch_ghost_cells
from .grid import (
    SELF_LINK,
    TileGrid,
    activate_distant_tiles,
    activate_neighbours,
    compute_affected_links,
)
from .noise import CompiledProbability
from .tile_step import (
    SliceJob,
    apply_tile_probability,
    compute_board_mask,
    get_tile_offset,
    read_tile,
    step_tile,
)

ALL_ROWS_MASK = ~uint64(0)

_PREVIOUS_PLANE = LIVE_PLANES_OFFSET + CENTRE_PLANE
_CHANGES_PLANE = LIVE_PLANES_OFFSET + WEST_PLANE


class PlaneLayout(NamedTuple):
    """The properties of a rule that `step_multistate_tile` depends on."""

    plane_count: int  # Planes per state. The grid may have one more, for `rule_table_step`.
    planes_of_neighbours: int  # A mask of the planes in which the rule reads neighbouring cells.
    has_markings: bool  # Plane 0 holds the live cells, and probabilities apply only to it.
    is_alternating: bool
    boundaries: BoundaryMap


class LogicRule(NamedTuple):
    """A `LogicTransition`, as the addresses of the circuits for its two stages."""

    layout: PlaneLayout
    live_circuits: tuple[Array, Array]  # For even and odd generations.
    state_circuit: Array


@inline
def get_plane_offset(grid: TileGrid, index: Word, plane: Word, buffer: Word) -> Word:
    """Return the flat offset in `grid.cells` of `plane` of tile `index` in `buffer`."""
    return get_tile_offset(index + plane * len(grid.tiles), buffer)


@inline
def read_planes(layout: PlaneLayout, grid: TileGrid, tile: Any, planes: Array) -> None:
    buffer = grid.status[0].buffer
    capacity = len(grid.tiles)
    for plane in range(len(grid.cells) // capacity):
        if layout.planes_of_neighbours >> plane & 1:
            read_tile(
                grid.cells[plane * capacity :], buffer, False, tile, planes[plane * PLANES_SIZE :]
            )
        else:
            tile_offset = get_plane_offset(grid, tile.links[SELF_LINK], plane, buffer)
            for top in range(0, TILE_SIDE, LANE_COUNT):
                store_vector(
                    planes,
                    plane * PLANES_SIZE + CENTRE_PLANE + top,
                    load_vector(grid.cells, tile_offset + top),
                )
    fetch_ghost_cells(layout.boundaries, grid, tile, planes)


@inline
def get_generation_parity(grid: TileGrid, job: SliceJob) -> Word:
    return (job.parity + grid.status[0].completed_generations) & 1


@inline
def _mask_to_board(tile: Any, planes: Array, plane: Word) -> None:
    for top in range(0, 0 if tile.is_interior else TILE_SIDE, LANE_COUNT):
        store_vector(
            planes, plane + top, load_vector(planes, plane + top) & compute_board_mask(tile, top)
        )


@dispatch_by_type
def compute_target_states(
    rule: Any,
    grid: TileGrid,
    probability: CompiledProbability,
    job: SliceJob,
    planes: Array,
    worker: Word,
    index: Word,
) -> bool:
    """Write the next states of tile `index` to the result planes.

    This default overload is for `LogicRule`. Return True if a change needed a random sample.
    `probability` is applied here only if the rule has markings.
    """
    tile = grid.tiles[index]
    has_random_changes = False
    read_planes(rule.layout, grid, tile, planes)
    call_with_array(rule.live_circuits[get_generation_parity(grid, job)][0], planes, ALL_ROWS_MASK)
    if rule.layout.has_markings and not probability.is_deterministic:
        _mask_to_board(tile, planes, NEXT_LIVE_PLANE)
        for row in range(-1, TILE_SIDE + 1 if probability.needs_sums else -1):
            sums = add_three_bits(
                planes[WEST_PLANE + row], planes[CENTRE_PLANE + row], planes[EAST_PLANE + row]
            )
            (
                planes[LIVE_PLANES_OFFSET + ONES_PLANE + row],
                planes[LIVE_PLANES_OFFSET + TWOS_PLANE + row],
            ) = sums
        tile_offset = get_tile_offset(index, grid.status[0].buffer)
        has_random_changes = apply_tile_probability(
            grid, probability, tile, planes[LIVE_PLANES_OFFSET:], grid.cells, tile_offset
        )
    call_with_array(rule.state_circuit[0], planes, ALL_ROWS_MASK)
    return has_random_changes


@inline
def _compute_change_mask(
    layout: PlaneLayout, grid: TileGrid, index: Word, buffer: Word, planes: Array, top: Word
) -> Vector:
    """Return a mask of the cells, in eight rows from `top`, whose result differs from `buffer`."""
    changes = broadcast_word(0)
    for plane in range(layout.plane_count):
        previous_cells = load_vector(grid.cells, get_plane_offset(grid, index, plane, buffer) + top)
        changes |= previous_cells ^ load_vector(planes, plane * PLANES_SIZE + RESULT_PLANE + top)
    return changes


@inline
def _compute_occupied_mask(plane_count: Word, array: Array, offset: Word, stride: Word) -> Vector:
    cells = broadcast_word(0)
    for plane in range(plane_count):
        cells |= load_vector(array, offset + plane * stride)
    return cells


@inline
def _apply_change_probability(
    layout: PlaneLayout,
    grid: TileGrid,
    probability: CompiledProbability,
    planes: Array,
    index: Word,
) -> bool:
    """Accept or revert each state change at random. Return True if any needed a random sample.

    A change from state 0 has the birth probability, and any other change has the death probability.
    """
    buffer = grid.status[0].buffer
    stride = get_tile_offset(len(grid.tiles), 0)
    for top in range(0, TILE_SIDE, LANE_COUNT):
        live_cells = _compute_occupied_mask(
            layout.plane_count, grid.cells, get_tile_offset(index, buffer) + top, stride
        )
        store_vector(planes, _PREVIOUS_PLANE + top, live_cells)
        store_vector(
            planes,
            NEXT_LIVE_PLANE + top,
            live_cells ^ _compute_change_mask(layout, grid, index, buffer, planes, top),
        )
    has_random_changes = apply_tile_probability(
        grid, probability, grid.tiles[index], planes[LIVE_PLANES_OFFSET:], planes, _PREVIOUS_PLANE
    )
    for top in range(0, TILE_SIDE, LANE_COUNT):
        live_cells = _compute_occupied_mask(
            layout.plane_count, grid.cells, get_tile_offset(index, buffer) + top, stride
        )
        accepted_changes = live_cells ^ load_vector(planes, NEXT_LIVE_PLANE + top)
        for plane in range(layout.plane_count):
            offset = plane * PLANES_SIZE + RESULT_PLANE + top
            previous_cells = load_vector(
                grid.cells, get_plane_offset(grid, index, plane, buffer) + top
            )
            store_vector(
                planes,
                offset,
                select_bits(accepted_changes, load_vector(planes, offset), previous_cells),
            )
    return has_random_changes


@inline
def _count_changes(
    layout: PlaneLayout, grid: TileGrid, planes: Array, worker: Word, index: Word
) -> None:
    buffer = grid.status[0].buffer
    report = grid.reports[worker]
    for row in range(TILE_SIDE):
        previous_cells = next_cells = uint64(0)
        for plane in range(1 if layout.has_markings else layout.plane_count):
            previous_cells |= grid.cells[index + plane * len(grid.tiles), buffer, row]
            next_cells |= planes[plane * PLANES_SIZE + RESULT_PLANE + row]
        report.births += count_set_bits(next_cells & ~previous_cells)
        report.deaths += count_set_bits(previous_cells & ~next_cells)


def step_multistate_tile(
    rule: Any,
    grid: TileGrid,
    probability: CompiledProbability,
    job: SliceJob,
    planes: Array,
    worker: Word,
    index: Word,
) -> None:
    """Step tile `index`. This is the `step_tile` overload for rules that have a `PlaneLayout`."""
    layout = rule.layout
    tile = grid.tiles[index]
    status = grid.status[0]
    buffer = status.buffer
    reference_buffer = (
        1 - buffer if probability.is_deterministic and not job.is_counting_changes else buffer
    )
    has_random_changes = compute_target_states(rule, grid, probability, job, planes, worker, index)
    for plane in range(layout.plane_count):
        _mask_to_board(tile, planes, plane * PLANES_SIZE + RESULT_PLANE)
    # The extra plane records the changes before `probability` reverts any of them.
    if len(grid.cells) > layout.plane_count * len(grid.tiles):
        for top in range(0, TILE_SIDE, LANE_COUNT):
            pending_changes = _compute_change_mask(
                layout, grid, index, reference_buffer, planes, top
            )
            store_vector(
                grid.cells,
                get_plane_offset(grid, index, layout.plane_count, 1 - buffer) + top,
                pending_changes,
            )
    if not probability.is_deterministic and not layout.has_markings:
        has_random_changes = _apply_change_probability(layout, grid, probability, planes, index)
    if len(job.change_counts):
        _count_changes(layout, grid, planes, worker, index)

    # Under an alternating rule, a step with no changes does not imply that the next has none. So
    # its tiles become inactive only after a comparison with valid cells from two generations
    # earlier.
    keeps_cells_active = layout.is_alternating and (
        reference_buffer == buffer or not status.completed_generations
    )
    rows = uint64(0)
    columns = broadcast_word(0)
    for top in range(0, TILE_SIDE, LANE_COUNT):
        changes = _compute_change_mask(layout, grid, index, reference_buffer, planes, top)
        if keeps_cells_active:
            current_cells = load_vector(grid.cells, get_tile_offset(index, buffer) + top)
            changes |= load_vector(planes, RESULT_PLANE + top) | current_cells
        store_vector(planes, _CHANGES_PLANE + top, changes)
        rows |= find_nonzero_lanes(changes) << uint64(top)
        columns |= changes
    for plane in range(layout.plane_count):
        start = get_plane_offset(grid, index, plane, 1 - buffer)
        for top in range(0, TILE_SIDE, LANE_COUNT):
            store_vector(
                grid.cells,
                start + top,
                load_vector(planes, plane * PLANES_SIZE + RESULT_PLANE + top),
            )
    change_record = grid.changes[index, 0]
    column_mask = reduce_lanes_or(columns)
    change_record.rows = rows
    change_record.columns = column_mask
    edge_changes = planes[_CHANGES_PLANE + tile.first_row], planes[_CHANGES_PLANE + tile.last_row]
    links = compute_affected_links(tile, change_record.columns, *edge_changes)
    activate_neighbours(grid, worker, index, links | has_random_changes << SELF_LINK)


def activate_boundary_tiles(rule: Any, grid: TileGrid) -> bool:
    return activate_across_boundaries(rule.layout.boundaries, grid)


register_overload(step_tile, LogicRule)(step_multistate_tile)
register_overload(activate_distant_tiles, LogicRule)(activate_boundary_tiles)
