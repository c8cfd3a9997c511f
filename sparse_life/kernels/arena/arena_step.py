"""The arena: a reusable board for small patterns, with no node store and a low setup cost.

Its cells are stored in patches (see `patches`). A patch is inactive, and is skipped, while every
cell within distance 2 of it equals its state two generations earlier. This covers period-2
oscillators as well as still lifes. If a change comes within that distance during a stride, the
patch is activated for the same stride.
"""

from numpy import int64, uint64

from ...compiler.jit import inline, kernel
from ...runtime.arrays import Array
from ..block_step import MAX_SQUARES
from ..hashing import Word, clear_rows, get_initial_slot, get_next_slot, hash_pair
from ..intrinsics import (
    LANE_COUNT,
    broadcast_word,
    count_lane_bits,
    count_leading_zeros,
    count_set_bits,
    count_trailing_zeros,
    find_nonzero_lanes,
    load_vector,
    reduce_lanes_or,
    store_vector,
    sum_lanes,
)
from ..stencil import CompiledRule
from .patches import (
    CURRENT_LAYER,
    ENVELOPE_LAYER,
    LAYER_COUNT,
    NEXT_LAYER,
    NULL_PATCH,
    PATCH_SIDE,
    SELF_LINK,
    START_LAYER,
    STATOR_LAYER,
    STRIDE,
    Arena,
    compute_live_link_mask,
    get_layer_offset,
    step_patches,
)


@inline
def _copy_layer(rows: Array, source_offset: Word, target_offset: Word) -> None:
    for top in range(0, PATCH_SIDE, LANE_COUNT):
        store_vector(rows, target_offset + top, load_vector(rows, source_offset + top))


@inline
def _find_slot(arena: Arena, x: Word, y: Word) -> Word:
    slot = get_initial_slot(arena.slots, hash_pair(uint64(x), uint64(y)))
    while arena.slots[slot]:
        patch = arena.patches[uint64(arena.slots[slot])]
        if patch.x == x and patch.y == y:
            break
        slot = get_next_slot(arena.slots, slot)
    return slot


@inline
def is_alive(arena: Arena, x: Word, y: Word) -> bool:
    column, row = x // PATCH_SIDE, y // PATCH_SIDE
    bits = arena.rows[
        arena.slots[_find_slot(arena, column, row)], CURRENT_LAYER, y - row * PATCH_SIDE
    ]
    return bool(bits >> uint64(x - column * PATCH_SIDE) & uint64(1))


@inline
def _link_patch(arena: Arena, index: Word) -> None:
    patch = arena.patches[index]
    patch.slot = _find_slot(arena, patch.x, patch.y)
    arena.slots[patch.slot] = index
    for link in range(9):
        neighbour = arena.slots[_find_slot(arena, patch.x + link % 3 - 1, patch.y + link // 3 - 1)]
        patch.links[link] = neighbour
        if neighbour != NULL_PATCH:
            arena.patches[neighbour].links[8 - link] = index


@kernel
def get_or_create_patch(arena: Arena, x: int, y: int) -> int:
    """Return the index of patch (`x`, `y`), creating it if needed.

    If the arena is at capacity, set `is_full` and return NULL_PATCH.
    """
    status = arena.status[0]
    index: Word = int64(arena.slots[_find_slot(arena, x, y)])
    if index == NULL_PATCH and status.patch_count == len(arena.patches):
        status.is_full = True
    elif index == NULL_PATCH:
        index = status.patch_count
        status.patch_count += 1
        patch = arena.patches[index]
        patch.x = x
        patch.y = y
        patch.population = 0
        patch.is_active = False
        for top in range(0, LAYER_COUNT * PATCH_SIDE, LANE_COUNT):
            store_vector(arena.rows, get_layer_offset(index, 0) + top, broadcast_word(0))
        _link_patch(arena, index)
    return int(index)


@inline
def _clear_patch_slots(arena: Arena) -> None:
    for index in range(NULL_PATCH + 1, arena.status[0].patch_count):
        arena.slots[arena.patches[index].slot] = NULL_PATCH


@inline
def clear_arena(arena: Arena) -> None:
    _clear_patch_slots(arena)
    status = arena.status[0]
    status.patch_count = NULL_PATCH + 1
    status.active_count = status.generation = status.population = status.comparison_period = 0
    status.is_full = status.is_recording = status.patch_steps = 0


@inline
def add_cell(arena: Arena, x: Word, y: Word, patch_hint: Word) -> Word:
    """Add the cell (`x`, `y`) before the first step, and return the index of its patch.

    `patch_hint` is a patch index that is tried before the hash table.
    """
    column, row = x // PATCH_SIDE, y // PATCH_SIDE
    index: Word = int64(patch_hint)
    if index == NULL_PATCH or arena.patches[index].x != column or arena.patches[index].y != row:
        index = get_or_create_patch(arena, column, row)
    if index != NULL_PATCH:
        arena.rows[index, CURRENT_LAYER, y - row * PATCH_SIDE] |= uint64(1) << uint64(
            x - column * PATCH_SIDE
        )
        arena.patches[index].population += 1
        arena.status[0].population += 1
    return index


@kernel
def fill_arena(arena: Arena, cells: Array) -> None:
    """Clear the arena and add `cells` [n, 2], which must be distinct."""
    clear_arena(arena)
    patch: Word = int64(NULL_PATCH)
    for index in range(len(cells)):
        patch = add_cell(arena, cells[index, 0], cells[index, 1], patch)


@kernel
def fill_arena_from_rows(arena: Arena, rows: Array, left: int, top: int) -> None:
    """Clear the arena and add the set bits of `rows` [row, word]."""
    clear_arena(arena)
    patch: Word = int64(NULL_PATCH)
    for y in range(len(rows)):
        for word in range(rows.shape[1]):
            bits = rows[y, word]
            while bits:
                patch = add_cell(
                    arena, left + 64 * word + count_trailing_zeros(bits), top + y, patch
                )
                bits &= bits - uint64(1)


@kernel
def list_arena_cells(arena: Arena, cells: Array) -> int:
    """Write each live cell's (x, y) to `cells`. Return the count, or -1 if they do not fit."""
    if arena.status[0].population > len(cells):
        return -1
    cell_count = 0
    for index in range(NULL_PATCH + 1, arena.status[0].patch_count):
        patch = arena.patches[index]
        for row in range(PATCH_SIDE if patch.population else 0):
            bits = arena.rows[index, CURRENT_LAYER, row]
            while bits:
                cells[cell_count, 0] = patch.x * PATCH_SIDE + count_trailing_zeros(bits)
                cells[cell_count, 1] = patch.y * PATCH_SIDE + row
                bits &= bits - uint64(1)
                cell_count += 1
    return cell_count


@inline
def _activate_patches(arena: Arena, index: Word, links: Word) -> None:
    patch = arena.patches[index]
    status = arena.status[0]
    remaining_links = links
    while remaining_links:
        link = count_trailing_zeros(remaining_links)
        remaining_links &= remaining_links - 1
        neighbour: Word = int64(patch.links[link])
        if neighbour == NULL_PATCH:
            neighbour = get_or_create_patch(arena, patch.x + link % 3 - 1, patch.y + link // 3 - 1)
        # Branchless, since the CPU could not predict this condition.
        is_new = (neighbour != NULL_PATCH) & (arena.patches[uint64(neighbour)].is_active == 0)
        arena.active_indices[uint64(status.active_count)] = neighbour
        arena.patches[uint64(neighbour)].is_active = True
        status.active_count += is_new


@kernel
def drop_empty_patches(arena: Arena) -> None:
    """Delete the empty patches and renumber the others. The next step reactivates them."""
    status = arena.status[0]
    target_index = NULL_PATCH + 1
    _clear_patch_slots(arena)
    for index in range(NULL_PATCH + 1, status.patch_count):
        patch = arena.patches[index]
        envelope = broadcast_word(0)
        for top in range(0, PATCH_SIDE if status.is_recording else 0, LANE_COUNT):
            envelope |= load_vector(arena.rows, get_layer_offset(index, ENVELOPE_LAYER) + top)
        if patch.population or reduce_lanes_or(envelope):
            for layer in range(LAYER_COUNT):
                _copy_layer(
                    arena.rows,
                    get_layer_offset(index, layer),
                    get_layer_offset(target_index, layer),
                )
            target_patch = arena.patches[target_index]
            target_patch.x = patch.x
            target_patch.y = patch.y
            target_patch.population = patch.population
            target_patch.is_active = False
            _link_patch(arena, target_index)
            target_index += 1
    status.patch_count = target_index
    status.active_count = 0
    status.comparison_period = 0


@kernel
def start_recording(arena: Arena) -> None:
    status = arena.status[0]
    for index in range(NULL_PATCH + 1, status.patch_count):
        for layer in START_LAYER, ENVELOPE_LAYER, STATOR_LAYER:
            _copy_layer(
                arena.rows, get_layer_offset(index, CURRENT_LAYER), get_layer_offset(index, layer)
            )
    status.is_recording = True
    status.changes = 0
    status.comparison_period = 0


@inline
def _commit_patch(arena: Arena, index: Word) -> None:
    rows = arena.rows
    patch = arena.patches[index]
    status = arena.status[0]
    if status.is_recording:
        changes = broadcast_word(0)
        stator = get_layer_offset(index, STATOR_LAYER)
        for top in range(0, PATCH_SIDE, LANE_COUNT):
            cells = load_vector(rows, get_layer_offset(index, NEXT_LAYER) + top)
            changes += count_lane_bits(
                cells ^ load_vector(rows, get_layer_offset(index, CURRENT_LAYER) + top)
            )
            store_vector(rows, stator + top, load_vector(rows, stator + top) & cells)
        status.changes += sum_lanes(changes)
    counts = broadcast_word(0)
    for top in range(0, PATCH_SIDE, LANE_COUNT):
        cells = load_vector(rows, get_layer_offset(index, NEXT_LAYER) + top)
        store_vector(rows, get_layer_offset(index, CURRENT_LAYER) + top, cells)
        counts += count_lane_bits(cells)
    population = sum_lanes(counts)
    status.population += population - patch.population
    patch.population = population


@kernel
def step_arena(arena: Arena, rule: CompiledRule, generations: int) -> None:
    """Advance by `generations`, at most STRIDE. The caller must check `is_full` afterwards."""
    status = arena.status[0]
    if status.patch_count > len(arena.patches) * 3 // 4:
        drop_empty_patches(arena)
        status.is_full |= status.patch_count > len(arena.patches) // 2
    if status.comparison_period != 2 - generations % 2:
        status.comparison_period = 2 - generations % 2
        for index in range(NULL_PATCH + 1, status.patch_count):
            _activate_patches(arena, index, compute_live_link_mask(arena, index))
    stepped_count = 0
    while stepped_count < status.active_count:
        batch = arena.active_indices[
            stepped_count : min(stepped_count + MAX_SQUARES, status.active_count)
        ]
        step_patches(arena, rule, batch, generations)
        for position in range(len(batch)):
            patch_index = arena.stepped_indices[stepped_count + position] = uint64(batch[position])
            _activate_patches(
                arena,
                patch_index,
                arena.patches[patch_index].early_change_links & ~(1 << SELF_LINK),
            )
        stepped_count += len(batch)
    for position in range(stepped_count):
        arena.patches[uint64(arena.stepped_indices[position])].is_active = False
    status.patch_steps += stepped_count + 1
    status.active_count = 0
    status.generation += generations
    for position in range(stepped_count):
        patch_index = uint64(arena.stepped_indices[position])
        _commit_patch(arena, patch_index)
        _activate_patches(arena, patch_index, arena.patches[patch_index].final_change_links)


@kernel
def run_arena(arena: Arena, rule: CompiledRule, target_generation: int, step_budget: int) -> None:
    """Step until `target_generation`, a full arena, or `step_budget` more patch steps."""
    status = arena.status[0]
    step_limit = status.patch_steps + step_budget
    while (
        status.generation < target_generation
        and status.patch_steps < step_limit
        and not status.is_full
    ):
        step_arena(arena, rule, min(target_generation - status.generation, STRIDE))


@inline
def compute_arena_bounds(arena: Arena) -> tuple[Word, Word, Word, Word]:
    """Return the inclusive (left, top, right, bottom) of the live cells of a non-empty arena."""
    left = top = 1 << 62
    right = bottom = -left
    for index in range(NULL_PATCH + 1, arena.status[0].patch_count):
        patch = arena.patches[index]
        union = broadcast_word(0)
        rows = uint64(0)
        if patch.population:
            for band in range(0, PATCH_SIDE, LANE_COUNT):
                cells = load_vector(arena.rows, get_layer_offset(index, CURRENT_LAYER) + band)
                union |= cells
                rows |= find_nonzero_lanes(cells) << uint64(band)
            columns = reduce_lanes_or(union)
            x = patch.x * PATCH_SIDE
            y = patch.y * PATCH_SIDE
            left, top = (
                min(left, x + count_trailing_zeros(columns)),
                min(top, y + count_trailing_zeros(rows)),
            )
            right = max(right, x + 63 - count_leading_zeros(columns))
            bottom = max(bottom, y + 63 - count_leading_zeros(rows))
    return left, top, right, bottom


@kernel
def advance_rows_in_arena(
    arena: Arena,
    rule: CompiledRule,
    rows: Array,
    width: int,
    generations: int,
    step_budget: int,
    out: Array,
) -> tuple[int, int, int, int]:
    """Advance the bitmap `rows` by `generations` in a cleared arena, and write it to `out`.

    Return the result's (x, y, width, height), relative to the top left corner of `rows`. The width
    is -1 if `step_budget`, the arena's capacity or the size of `out` is exceeded.
    """
    # Centring the pattern minimises the number of active patches.
    x, y = (PATCH_SIDE - width) // 2, (PATCH_SIDE - len(rows)) // 2
    fill_arena_from_rows(arena, rows, x, y)
    run_arena(arena, rule, generations, step_budget)
    status = arena.status[0]
    if status.is_full or status.generation < generations:
        return 0, 0, -1, 0
    if not status.population:
        return 0, 0, 0, 0
    left, top, right, bottom = compute_arena_bounds(arena)
    if bottom - top >= len(out) or right - left >= 64 * out.shape[1]:
        return 0, 0, -1, 0
    clear_rows(out, bottom - top + 1)
    for index in range(NULL_PATCH + 1, status.patch_count):
        patch = arena.patches[index]
        for row in range(PATCH_SIDE if patch.population else 0):
            bits = arena.rows[index, CURRENT_LAYER, row]
            while bits:
                word, bit = divmod(patch.x * PATCH_SIDE + count_trailing_zeros(bits) - left, 64)
                out[patch.y * PATCH_SIDE + row - top, word] |= uint64(1) << uint64(bit)
                bits &= bits - uint64(1)
    return left - x, top - y, right - left + 1, bottom - top + 1


@kernel
def count_recorded_cells(arena: Arena) -> tuple[int, int]:
    """Return the cell counts of the recorded run's envelope and of its stator."""
    envelope_count = stator_count = 0
    for index in range(NULL_PATCH + 1, arena.status[0].patch_count):
        for row in range(PATCH_SIDE):
            envelope_count += count_set_bits(arena.rows[index, ENVELOPE_LAYER, row])
            stator_count += count_set_bits(arena.rows[index, STATOR_LAYER, row])
    return envelope_count, stator_count
