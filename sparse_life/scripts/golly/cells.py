"""Golly's functions that read and write cells. Scripts call these millions of times."""

from collections.abc import Callable
from itertools import repeat
from operator import index

from ..context import script_context
from ..universe import BLOCK_BITS, BLOCK_OFFSET_MASK, MAX_PENDING_CELLS
from .cell_lists import (
    CellList,
    convert_to_cell_list,
    convert_to_states,
    crop_states,
    split_cell_list,
    transform,
    validate_states,
)
from .validation import validate_rect, wrap_golly_command

_MAX_BUFFERED_CELLS = 2000  # A longer cell list is faster to merge as a pattern.
# Scripts contain hash values that Golly computed, so these constants must match Golly's.
_HASH_SEED = 31415962
_HASH_FACTOR = 1000003
_HASH_BITS = 32


def setcell(x: int, y: int, state: int) -> None:
    universe = script_context.universe
    if universe.is_bounded:
        universe.validate_cell(x, y)
    if index(state) not in universe.valid_states:
        validate_states([state])
    pending_cells = universe.pending_cells
    pending_cells[index(x), index(y)] = state
    if script_context.is_auto_update_enabled:
        script_context.update_host()
    elif len(pending_cells) > MAX_PENDING_CELLS:
        _ = universe.simulation  # Reading this property flushes `pending_cells`.


def getcell(x: int, y: int) -> int:
    universe = script_context.universe
    state = universe.pending_cells.get((x, y))
    if state is not None:
        return index(state)
    if universe.is_bounded:
        universe.validate_cell(x, y)
    block = universe.block_cache.get((x >> BLOCK_BITS, y >> BLOCK_BITS)) or universe.read_block(
        x, y
    )
    return block[(y & BLOCK_OFFSET_MASK) << BLOCK_BITS | x & BLOCK_OFFSET_MASK]


@wrap_golly_command
def putcells(
    cells: CellList,
    x0: int = 0,
    y0: int = 0,
    axx: int = 1,
    axy: int = 0,
    ayx: int = 0,
    ayy: int = 1,
    mode: str = "or",
) -> None:
    universe = script_context.universe
    transformed_cells = transform(cells, x0, y0, axx, axy, ayx, ayy)
    xs, ys, state_values = split_cell_list(transformed_cells)
    mode = mode.lower()
    if mode not in ("or", "copy", "not", "and", "xor"):
        raise RuntimeError(f"putcells: there is no mode {mode!r}")
    if state_values is None and mode in ("or", "copy", "not") and not universe.is_bounded:
        if len(xs) <= _MAX_BUFFERED_CELLS and len(universe.pending_cells) < MAX_PENDING_CELLS:
            positions = zip(map(index, xs), map(index, ys), strict=True)
            universe.pending_cells.update(zip(positions, repeat(int(mode != "not"))))
        elif mode == "not":
            universe.states -= convert_to_states(transformed_cells).occupied
        else:
            universe.states |= convert_to_states(transformed_cells)
        return
    combine_state = _create_state_combiner(
        mode, state_values is not None, universe.valid_states[-1]
    )
    was_auto_update_enabled = script_context.is_auto_update_enabled
    script_context.is_auto_update_enabled = False
    try:
        for x, y, state in zip(xs, ys, state_values or repeat(1), strict=False):
            if (result := combine_state(x, y, state)) is not None:
                setcell(x, y, result)
    finally:
        script_context.is_auto_update_enabled = was_auto_update_enabled


def _create_state_combiner(
    mode: str, has_states: bool, max_state: int
) -> Callable[..., int | None]:
    """Return the function for `mode` that maps (x, y, state) to the new state of that cell.

    The function returns None if the cell is to stay unchanged.
    """

    def xor_state(x: int, y: int, state: int) -> int | None:
        if not has_states:
            return 1 - getcell(x, y)
        return new_state if (new_state := getcell(x, y) ^ state) <= max_state else None

    combiners_by_mode: dict[str, Callable[..., int | None]] = {
        "or": lambda x, y, state: state or None,
        "copy": lambda x, y, state: state,
        "not": lambda x, y, state: max_state - state if has_states else 0,
        "and": lambda x, y, state: None if getcell(x, y) == state else 0,
        "xor": xor_state,
    }
    return combiners_by_mode[mode]


def getrect() -> list[int]:
    return list(script_context.universe.states.bounds or ())


@wrap_golly_command
def getcells(rect: list[int]) -> CellList:
    if not len(rect):
        return []
    universe = script_context.universe
    return convert_to_cell_list(
        crop_states(universe.states, validate_rect(rect)), universe.rule.states > 2
    )


@wrap_golly_command
def hash(rect: list[int]) -> int:
    """Return Golly's hash of the cells in `rect`, relative to its top-left corner."""
    box = validate_rect(rect)
    has_states = script_context.universe.rule.states > 2
    cells = crop_states(script_context.universe.states, box).translate(-box.x, -box.y)
    values = convert_to_cell_list(cells, has_states)
    stride = 3 if has_states else 2
    del values[len(values) - len(values) % stride :]
    values[0::stride], values[1::stride] = values[1::stride], values[0::stride]
    digest = _HASH_SEED
    mask = (1 << _HASH_BITS) - 1
    for value in values:
        digest = (digest * _HASH_FACTOR ^ value) & mask
    return digest - (digest >> _HASH_BITS - 1 << _HASH_BITS)  # Convert to a signed integer.
