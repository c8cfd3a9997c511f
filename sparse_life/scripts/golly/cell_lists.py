"""Golly's flat cell lists: [x, y, x, y, ...], or [x, y, state, x, y, state, ...].

A multistate list is padded with a 0 to an odd length, which distinguishes the two formats.
"""

import re
from array import array
from collections.abc import Iterable
from operator import index

import numpy as np

from ...geometry import Box
from ...pattern import create_pattern_from_points
from ...runtime.arrays import Array
from ...simulation import Simulation
from ...states import States
from ..context import script_context
from ..universe import create_states_from_arrays
from .validation import validate_string, wrap_golly_command

type CellList = list[int]

_RLE_RUN_REGEX = re.compile(r"([0-9]*)([p-y][A-X]|[^0-9])")
_MULTISTATE_TOKEN_REGEX = re.compile(r"[.p-yA-X]")
_STATE_LETTER_COUNT = 24  # A to X


def pad_cell_list(cells: CellList) -> CellList:
    """Pad the multistate list `cells` in place to an odd length, unless it is empty."""
    if cells and len(cells) % 2 == 0:
        cells.append(0)
    return cells


def _copy_cell_list(cells: Iterable[int]) -> CellList:
    """Copy `cells` to a plain list of ints. Indexing a `glife.pattern` would run it instead."""
    if not isinstance(cells, list):
        raise TypeError(f"a cell list must be a list, not {type(cells).__name__}")
    values = list(cells)
    # Golly also accepts floats.
    return values if type(sum(values)) is int else list(map(int, values))


def split_cell_list(cells: CellList) -> tuple[list[int], list[int], list[int] | None]:
    """Split `cells` into x coordinates, y coordinates and states (None for a two-state list)."""
    values = _copy_cell_list(cells)
    if len(values) % 2 == 0:
        return values[0::2], values[1::2], None
    end_index = len(values) - len(values) % 3
    return values[0:end_index:3], values[1:end_index:3], values[2:end_index:3]


def _convert_to_int64_array(values: list[int]) -> Array:
    return np.frombuffer(array("q", values), np.int64)


def convert_to_states(cells: CellList) -> States:
    """Convert `cells` to `States`. Raise RuntimeError for an invalid state or position."""
    xs, ys, state_values = split_cell_list(cells)
    if state_values is None:
        states = States.from_pattern(
            create_pattern_from_points(_convert_to_int64_array(xs), _convert_to_int64_array(ys))
        )
    else:
        validate_states(state_values)
        states_by_cell = dict(zip(zip(xs, ys, strict=True), state_values, strict=True))
        xs, ys = [x for x, _ in states_by_cell], [y for _, y in states_by_cell]
        states = create_states_from_arrays(
            _convert_to_int64_array(xs),
            _convert_to_int64_array(ys),
            _convert_to_int64_array([*states_by_cell.values()]),
        )
    if script_context.universe.is_bounded and states.bounds:
        script_context.universe.validate_box(states.bounds)
    return states


def validate_states(state_values: Iterable[int]) -> None:
    if not all(index(state) in script_context.universe.valid_states for state in set(state_values)):
        raise RuntimeError(f"a state must be from 0 to {script_context.universe.valid_states[-1]}")


def crop_states(states: States, box: Box) -> States:
    bounds = states.bounds
    return states if not bounds or box.contains_box(bounds) else states.crop(box)


def convert_to_cell_list(states: States, has_states: bool) -> CellList:
    """Convert `states` to a cell list in row-major order, a multistate one if `has_states`."""
    if not states:
        return []
    if (
        not has_states
        and (bitmap := states.occupied.bitmap)
        and abs(bitmap.x) + abs(bitmap.y) < 2**60
    ):
        return list(bitmap.list_cells(bitmap.x, bitmap.y).ravel().tolist())
    state_groups = [
        (state, *cells.get_coordinates()) for state, cells in states.iter_state_patterns()
    ]
    xs, ys = (np.concatenate([group[axis] for group in state_groups]) for axis in (1, 2))
    state_values = np.repeat(
        [group[0] for group in state_groups], [len(group[1]) for group in state_groups]
    )
    table = np.column_stack((xs, ys, state_values) if has_states else (xs, ys))
    x_order = np.argsort(xs, kind="stable")
    values: CellList = table[x_order[np.argsort(ys[x_order], kind="stable")]].ravel().tolist()
    return pad_cell_list(values) if has_states else values


def transform(
    cells: CellList, x0: int, y0: int, axx: int = 1, axy: int = 0, ayx: int = 0, ayy: int = 1
) -> CellList:
    xs, ys, state_values = split_cell_list(cells)
    x0 = index(x0)
    y0 = index(y0)
    stride = 2 if state_values is None else 3
    result = [0] * (stride * len(xs))
    if (axx, axy, ayx, ayy) == (1, 0, 0, 1):
        result[0::stride] = [x0 + x for x in xs]
        result[1::stride] = [y0 + y for y in ys]
    else:
        result[0::stride] = [x0 + x * axx + y * axy for x, y in zip(xs, ys, strict=True)]
        result[1::stride] = [y0 + x * ayx + y * ayy for x, y in zip(xs, ys, strict=True)]
    if state_values is None:
        return result
    result[2::3] = state_values
    return pad_cell_list(result)


def join(first: CellList, second: CellList) -> CellList:
    if len(first) % 2 == 0 == len(second) % 2:
        return _copy_cell_list(first) + _copy_cell_list(second)
    result: CellList = []
    for xs, ys, state_values in split_cell_list(first), split_cell_list(second):
        for cell in zip(xs, ys, state_values or [1] * len(xs), strict=True):
            result += cell
    return pad_cell_list(result)


def parse(
    text: str, x0: int = 0, y0: int = 0, axx: int = 1, axy: int = 0, ayx: int = 0, ayy: int = 1
) -> CellList:
    """Parse `text` as headerless RLE, or as rows of `*` and `.`, and transform the cells.

    As in Golly, other characters are ignored.
    """
    cells = _parse_plaintext(text) if "*" in validate_string(text) else _parse_rle_runs(text)
    return transform(cells, x0, y0, axx, axy, ayx, ayy)


def _parse_plaintext(text: str) -> CellList:
    rows = filter(None, (re.sub(r"[^.*]", "", line) for line in text.split("\n")))
    live_cells = (
        (x, y) for y, row in enumerate(rows) for x, character in enumerate(row) if character == "*"
    )
    return [coordinate for cell in live_cells for coordinate in cell]


def _parse_rle_runs(text: str) -> CellList:
    cells: CellList = []
    x = 0
    y = 0
    has_states = bool(_MULTISTATE_TOKEN_REGEX.search(text))
    for count_text, token in _RLE_RUN_REGEX.findall(text.partition("!")[0]):
        run_length = int(count_text or 1) or 1
        if token == "$":
            x, y = 0, y + run_length
        elif token in "b.":
            x += run_length
        elif state := _parse_state_token(token):
            for column in range(x, x + run_length):
                cells += (column, y, state) if has_states else (column, y)
            x += run_length
    return pad_cell_list(cells) if has_states else cells


def _parse_state_token(token: str) -> int:
    """Return the state that the RLE letters in `token` encode, or 0 if they are not a live cell."""
    if "A" <= token[-1] <= "X":
        prefix_value = ord(token[0]) - ord("o") if len(token) == 2 else 0
        return _STATE_LETTER_COUNT * prefix_value + ord(token[-1]) - ord("A") + 1
    return int("o" <= token <= "y")


@wrap_golly_command
def evolve(cells: CellList, generations: int) -> CellList:
    """Advance `cells` by `generations` under the current rule, deterministically."""
    if index(generations) < 0:
        raise RuntimeError(f"evolve: generations must not be negative, got {generations}")
    rule = script_context.universe.rule
    return convert_to_cell_list(
        Simulation(convert_to_states(cells), rule).advance(generations).states, rule.states > 2
    )
