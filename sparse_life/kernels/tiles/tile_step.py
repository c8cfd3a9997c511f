"""One generation of the tile engine: step each active tile, and activate the affected tiles.

Each tile has two *buffers* of cells, and a new generation overwrites the one from two generations
earlier. A tile is inactive, and costs nothing, while that would change no cell in it or along its
border. This covers period-2 oscillators as well as still lifes. If the run is noisy or its changes
are counted, a tile is inactive only if the rule changes nothing from the current generation.
"""

from typing import Any, NamedTuple

from numpy import int64, uint64

from ...compiler.jit import dispatch_by_type, inline, kernel
from ...rules.random_stream import STREAM_MODULUS
from ...runtime.arrays import Array
from ..hashing import Word
from ..intrinsics import (
    LANE_COUNT,
    Vector,
    broadcast_word,
    count_set_bits,
    find_nonzero_lanes,
    get_lane_indices,
    load_vector,
    prefetch_element,
    reduce_lanes_or,
    store_vector,
)
from ..stencil import (
    CENTRE_PLANE,
    ONES_PLANE,
    RESULT_PLANE,
    TILE_SIDE,
    TWOS_PLANE,
    CompiledRule,
    add_three_bits,
    apply_life_rule,
    compute_neighbourhood_sum,
    load_row_sum,
    look_up_entries,
    run_circuit,
)
from ..work_queue import LEADER_INDEX, NO_CHUNK, begin_round, claim_helper_chunk, claim_leader_chunk
from .grid import (
    EAST,
    LAST_CELL_INDEX,
    NORTH,
    SELF_LINK,
    SOUTH,
    WEST,
    TileGrid,
    activate_distant_tiles,
    activate_neighbours,
    compute_active_rows,
    compute_affected_links,
    get_edge_column_mask,
    list_active_tiles,
)
from .noise import CompiledProbability, apply_probability
from .random_bits import derive_key

CHUNK_SIZE = 16  # The number of tiles that a thread takes at a time.

_PREFETCH_DISTANCE = 2  # tiles


class SliceJob(NamedTuple):
    first_generation: int  # modulo STREAM_MODULUS
    parity: int  # The parity of the first generation, before that modulo.
    generation_count: int
    is_counting_changes: bool  # Constant for all slices on one grid.
    change_counts: Array  # int64 [n, 2]. Receives the births and deaths of the first n generations.


@inline
def get_tile_offset(index: Word, buffer: Word) -> Word:
    """Return the flat offset in `grid.cells` of the rows of tile `index` in `buffer`."""
    return (int64(index) * 2 + buffer) * TILE_SIDE


@inline
def _combine_side_neighbours(
    as_sums: bool, west: Word, cells: Word, east: Word, columns: tuple[Word, Word, Word, Word]
) -> tuple[Word, Word]:
    """Return each cell's west and east neighbours or, with `as_sums`, the sum of all three."""
    west_column, first_column, last_column, east_column = columns
    one = uint64(1)
    west_neighbours = cells << one | (west >> uint64(west_column) & one) << uint64(first_column)
    east_neighbours = cells >> one | (east >> uint64(east_column) & one) << uint64(last_column)
    return (
        add_three_bits(west_neighbours, east_neighbours, cells)
        if as_sums
        else (west_neighbours, east_neighbours)
    )


@inline
def _read_rows(
    cells: Array,
    buffer: Word,
    as_sums: bool,
    tile: Any,
    planes: Array,
    columns: tuple[Word, Word, Word, Word],
) -> None:
    links = tile.links
    west, east = get_tile_offset(links[WEST], buffer), get_tile_offset(links[EAST], buffer)
    tile_offset = get_tile_offset(links[SELF_LINK], buffer)
    for top in range(0, TILE_SIDE, LANE_COUNT):
        rows = load_vector(cells, tile_offset + top)
        sides = _combine_side_neighbours(
            as_sums, load_vector(cells, west + top), rows, load_vector(cells, east + top), columns
        )
        store_vector(planes, ONES_PLANE + top, sides[0])
        store_vector(planes, TWOS_PLANE + top, sides[1])
        store_vector(planes, CENTRE_PLANE + top, rows)
    for link, source_row, row in (
        (NORTH, tile.north_row, tile.first_row - 1),
        (SOUTH, tile.south_row, tile.last_row + 1),
    ):
        buffer_and_row = uint64(buffer), uint64(source_row)
        word = planes[uint64(CENTRE_PLANE + row)] = cells[(uint64(links[link]), *buffer_and_row)]
        side_cells = (
            cells[(uint64(links[link - 1]), *buffer_and_row)],
            cells[(uint64(links[link + 1]), *buffer_and_row)],
        )
        edge_sides = _combine_side_neighbours(as_sums, side_cells[0], word, side_cells[1], columns)
        planes[uint64(ONES_PLANE + row)], planes[uint64(TWOS_PLANE + row)] = edge_sides


@inline
def read_tile(cells: Array, buffer: Word, as_sums: bool, tile: Any, planes: Array) -> None:
    """Fill `planes` with the cells of `tile` and their west and east neighbours.

    With `as_sums`, store the sum of each three cells instead of the neighbours.
    """
    if tile.is_interior:  # Specialised for constant shifts.
        _read_rows(cells, buffer, as_sums, tile, planes, (LAST_CELL_INDEX, 0, LAST_CELL_INDEX, 0))
    else:
        columns = tile.west_column, tile.first_column, tile.last_column, tile.east_column
        _read_rows(cells, buffer, as_sums, tile, planes, columns)


@inline
def compute_board_mask(tile: Any, top: Word) -> Vector:
    """Return a mask of the on-board cells in the eight rows of `tile` from `top`."""
    all_columns = ~uint64(0)
    columns = all_columns << uint64(tile.first_column)
    columns &= all_columns >> uint64(LAST_CELL_INDEX - tile.last_column)
    # The sign bit of either difference marks a row that is off the board.
    rows = get_lane_indices() + top
    outside_mask = (rows + -tile.first_row | ~rows + (tile.last_row + 1)) >> 63
    return outside_mask + -1 & columns


@inline
def _apply_circuit(
    grid: TileGrid,
    rule: CompiledRule,
    probability: CompiledProbability,
    tile: Any,
    planes: Array,
    reference_buffer: Word,
) -> None:
    """Run the circuit of `rule` into RESULT_PLANE. Inactive rows copy `reference_buffer`."""
    reference_offset = get_tile_offset(tile.links[SELF_LINK], reference_buffer)
    for top in range(0, TILE_SIDE, LANE_COUNT):
        store_vector(planes, RESULT_PLANE + top, load_vector(grid.cells, reference_offset + top))
    run_circuit(
        rule,
        planes,
        compute_active_rows(grid, tile) if probability.is_deterministic else ~uint64(0),
    )


@inline
def _record_changed_rows(
    grid: TileGrid, index: Word, planes: Array, reference_buffer: Word
) -> None:
    changed_rows = uint64(0)
    changed_edge_rows = uint64(0)
    edge_column_mask = get_edge_column_mask(grid.tiles[index])
    reference_offset = get_tile_offset(index, reference_buffer)
    for top in range(0, TILE_SIDE, LANE_COUNT):
        changes = load_vector(planes, RESULT_PLANE + top) ^ load_vector(
            grid.cells, reference_offset + top
        )
        changed_rows |= find_nonzero_lanes(changes) << uint64(top)
        changed_edge_rows |= find_nonzero_lanes(changes & edge_column_mask) << uint64(top)
    change_record = grid.changes[index, uint64(1 - grid.status[0].buffer)]
    change_record.rows = changed_rows
    change_record.edge_rows = changed_edge_rows


@inline
def _apply_rule(
    grid: TileGrid,
    rule: CompiledRule,
    probability: CompiledProbability,
    tile: Any,
    planes: Array,
    reference_buffer: Word,
) -> None:
    """Write the deterministic next generation of `tile` to RESULT_PLANE."""
    read_tile(grid.cells, grid.status[0].buffer, rule.is_life_like, tile, planes)
    if rule.is_life:
        for top in range(0, TILE_SIDE, LANE_COUNT):
            live_cells = load_vector(planes, CENTRE_PLANE + top)
            ones, twos = load_row_sum(planes, top)
            side_sum = ones ^ live_cells, twos & ~(ones ^ live_cells)
            sum_above = load_row_sum(planes, top - 1)
            sum_below = load_row_sum(planes, top + 1)
            store_vector(
                planes,
                RESULT_PLANE + top,
                apply_life_rule(live_cells, sum_above, sum_below, side_sum),
            )
    elif rule.is_life_like:
        for top in range(0, TILE_SIDE, LANE_COUNT):
            live_cells = load_vector(planes, CENTRE_PLANE + top)
            store_vector(
                planes,
                RESULT_PLANE + top,
                look_up_entries(
                    rule.lookup_table, live_cells, compute_neighbourhood_sum(planes, top)
                ),
            )
    else:
        _apply_circuit(grid, rule, probability, tile, planes, reference_buffer)
    if not tile.is_interior:
        for top in range(0, TILE_SIDE, LANE_COUNT):
            cells = load_vector(planes, RESULT_PLANE + top)
            store_vector(planes, RESULT_PLANE + top, cells & compute_board_mask(tile, top))


@inline
def apply_tile_probability(
    grid: TileGrid,
    probability: CompiledProbability,
    tile: Any,
    planes: Array,
    previous_cells: Array,
    tile_offset: Word,
) -> bool:
    """Accept or revert each change in RESULT_PLANE. Return True if any needed a random sample.

    The cells before the step start at the flat `tile_offset` in `previous_cells`.
    """
    key = derive_key(derive_key(grid.status[0].generation_key, tile.stream_x), tile.stream_y)
    return apply_probability(probability, key, planes, previous_cells, tile_offset)


@inline
def _count_changes(grid: TileGrid, index: Word, planes: Array, worker: Word) -> None:
    buffer = uint64(grid.status[0].buffer)
    births = 0
    deaths = 0
    for row in range(TILE_SIDE):
        previous_cells = grid.cells[index, buffer, row]
        next_cells = planes[RESULT_PLANE + row]
        births += count_set_bits(next_cells & ~previous_cells)
        deaths += count_set_bits(previous_cells & ~next_cells)
    grid.reports[worker].births += births
    grid.reports[worker].deaths += deaths


@dispatch_by_type
def step_tile(
    rule: Any,
    grid: TileGrid,
    probability: CompiledProbability,
    job: SliceJob,
    planes: Array,
    worker: Word,
    index: Word,
) -> None:
    tile = grid.tiles[index]
    buffer = grid.status[0].buffer
    reference_buffer = (
        1 - buffer if probability.is_deterministic and not job.is_counting_changes else buffer
    )
    _apply_rule(grid, rule, probability, tile, planes, reference_buffer)
    # A reverted change is retried in the next generation, so the tile stays active.
    tile_offset = get_tile_offset(index, buffer)
    has_random_changes = not probability.is_deterministic and apply_tile_probability(
        grid, probability, tile, planes, grid.cells, tile_offset
    )
    if len(job.change_counts):
        _count_changes(grid, index, planes, worker)
    if probability.is_deterministic and not rule.is_life_like:
        _record_changed_rows(grid, index, planes, reference_buffer)

    first_row, last_row = uint64(tile.first_row), uint64(tile.last_row)
    top_changes = (
        planes[RESULT_PLANE + int64(first_row)]
        ^ grid.cells[index, uint64(reference_buffer), first_row]
    )
    bottom_changes = (
        planes[RESULT_PLANE + int64(last_row)]
        ^ grid.cells[index, uint64(reference_buffer), last_row]
    )
    changes = broadcast_word(0)
    for top in range(0, TILE_SIDE, LANE_COUNT):
        rows = load_vector(planes, RESULT_PLANE + top)
        changes |= rows ^ load_vector(grid.cells, get_tile_offset(index, reference_buffer) + top)
        store_vector(grid.cells, get_tile_offset(index, 1 - buffer) + top, rows)
    links = compute_affected_links(tile, reduce_lanes_or(changes), top_changes, bottom_changes)
    activate_neighbours(grid, worker, index, links | has_random_changes << SELF_LINK)


@inline
def _prefetch_tile(grid: TileGrid, index: Word) -> None:
    prefetch_element(grid.tiles, index)
    for row in range(0, 2 * TILE_SIDE, LANE_COUNT):
        prefetch_element(grid.cells, get_tile_offset(index, 0) + row)


@inline
def _end_generation(rule: Any, grid: TileGrid, job: SliceJob, worker_count: Word) -> None:
    status = grid.status[0]
    for worker in range(
        worker_count if status.completed_generations < len(job.change_counts) else 0
    ):
        report = grid.reports[worker]
        job.change_counts[status.completed_generations, 0] += report.births
        job.change_counts[status.completed_generations, 1] += report.deaths
        report.births = report.deaths = 0
    status.buffer = 1 - status.buffer
    status.completed_generations += 1
    status.is_full = not (
        activate_distant_tiles(rule, grid) and list_active_tiles(grid, worker_count)
    )


@inline
def _schedule_next_chunk(
    rule: Any,
    grid: TileGrid,
    probability: CompiledProbability,
    job: SliceJob,
    queue: Array,
    is_first_call: bool,
) -> Word:
    """Return the leader's next chunk index, starting a new generation if needed.

    Return NO_CHUNK at the end of the slice.
    """
    status = grid.status[0]
    if not is_first_call:
        chunk = claim_leader_chunk(queue)
        if chunk != NO_CHUNK:
            return chunk
        _end_generation(rule, grid, job, len(queue))
    is_finished = status.completed_generations == job.generation_count or status.budget <= 0
    if is_finished or status.is_full or not status.active_count:
        return NO_CHUNK
    status.budget -= status.active_count + 1
    status.generation_key = derive_key(
        probability.seed_key, (job.first_generation + status.completed_generations) % STREAM_MODULUS
    )
    return begin_round(queue, (status.active_count + CHUNK_SIZE - 1) // CHUNK_SIZE)


@kernel
def run_tile_worker(
    grid: TileGrid,
    rule: Any,
    probability: CompiledProbability,
    job: SliceJob,
    planes: Array,
    queue: Array,
    worker: int,
) -> None:
    """Step tiles as thread `worker` of `queue`, until the slice `job` ends.

    It ends at `job.generation_count`, or when the budget is exhausted, no tile is active or `grid`
    is full.
    """
    finished_count = 0
    while True:
        if worker == LEADER_INDEX:
            chunk = _schedule_next_chunk(rule, grid, probability, job, queue, not finished_count)
        else:
            chunk = claim_helper_chunk(queue, worker, finished_count)
        if chunk == NO_CHUNK:
            break
        last_position = min((chunk + 1) * CHUNK_SIZE, grid.status[0].active_count) - 1
        for position in range(chunk * CHUNK_SIZE, last_position + 1):
            _prefetch_tile(
                grid, grid.active_indices[uint64(min(position + _PREFETCH_DISTANCE, last_position))]
            )
            step_tile(
                rule,
                grid,
                probability,
                job,
                planes,
                worker,
                uint64(grid.active_indices[uint64(position)]),
            )
        finished_count += 1
