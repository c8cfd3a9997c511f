"""The RLE writer, which yields its output in chunks."""

from collections.abc import Iterator

import numpy as np

from ..errors import LimitError
from ..geometry import Box, create_centred_box
from ..kernels.store.nodes import LEAF_SIDE
from ..kernels.text import rle
from ..quadtree import algebra, convert
from ..quadtree.row_iterator import iter_row_major_strips, read_strips
from ..rule import Rule
from ..runtime.memory import suspend_memory_limit
from ..simulation import Simulation
from ..states import States
from ..values.formatters import format_integer
from ..values.limits import MAX_RLE_CELLS
from . import golly_compatibility
from .header import WriteWarnings, get_embedded_rule_lines, iter_header_lines

STRIPS_PER_CHUNK = 1 << 18

_MAX_PREFERRED_POPULATION = 1_000_000
# Golly wraps positions at 32 bits, and edits and writes RLE only within this box.
_GOLLY_COORDINATE_BOUNDS = create_centred_box(2 * 10**9, 2 * 10**9)


def can_encode_box(box: Box) -> bool:
    return max(box.width, box.height) <= rle.MAX_EXTENT


def is_preferred_format(simulation: Simulation) -> bool:
    """Return True if `simulation` is small enough to prefer RLE to macrocell.

    The population threshold is higher if Golly cannot open macrocell under its rule.
    """
    bounds = simulation.states.bounds
    max_population = (
        _MAX_PREFERRED_POPULATION
        if golly_compatibility.can_open_macrocell(simulation.rule)
        else MAX_RLE_CELLS
    )
    return simulation.states.occupied.population <= max_population and (
        not bounds or _GOLLY_COORDINATE_BOUNDS.contains_box(bounds)
    )


def validate_simulation(simulation: Simulation) -> WriteWarnings:
    bounds = simulation.states.bounds
    population = simulation.states.occupied.population
    if population > MAX_RLE_CELLS:
        raise LimitError(
            f"{format_integer(population)} cells are too many for RLE, whose limit is"
            f" {MAX_RLE_CELLS:,}: save as macrocell (.mc)"
        )
    warnings = golly_compatibility.list_rule_warnings(simulation.rule)
    if bounds and not _GOLLY_COORDINATE_BOUNDS.contains_box(bounds):
        if not can_encode_box(bounds):
            raise LimitError("the pattern is too wide for RLE: save as macrocell (.mc)")
        suggestion = (
            "; .mc has no such limit"
            if golly_compatibility.can_open_macrocell(simulation.rule)
            else ""
        )
        warnings.append(f"Golly misplaces RLE cells that are over 10^9 from the origin{suggestion}")
    return WriteWarnings([], warnings)


def encode_simulation(simulation: Simulation) -> Iterator[bytes]:
    bounds = simulation.states.bounds or Box(0, 0, 0, 0)
    generation = f" Gen={simulation.generation}" if simulation.generation else ""
    lines = [f"#CXRLE Pos={bounds.x},{bounds.y}{generation}", *iter_header_lines(simulation), ""]
    yield "\n".join(lines).encode(errors="replace")
    yield from encode_box(simulation.states, bounds, simulation.rule)
    if rule_file := get_embedded_rule_lines(simulation.rule):
        yield "\n".join([*rule_file, ""]).encode(errors="replace")


def encode_box(states: States, box: Box, rule: Rule) -> Iterator[bytes]:
    """Yield the RLE size line and cells of `states`, relative to the enclosing `box`."""
    yield f"x = {box.width}, y = {box.height}, rule = {rule.golly_rulestring}\n".encode()
    if rule.states == 2 and (cell_bitmap := states.occupied.bitmap) and cell_bitmap[:4] == box:
        yield cell_bitmap.to_rle() + b"!\n"
        return
    cursors = np.zeros(1, rle.CURSOR_RECORD)
    tree = states.occupied.tree
    x_offset = (box.x - tree.x) % LEAF_SIDE
    text = np.empty(STRIPS_PER_CHUNK * rle.MAX_BYTES_PER_STRIP, np.uint8)
    if rule.states == 2:
        for chunk in iter_row_major_strips(tree, box, STRIPS_PER_CHUNK):
            yield text[: rle.encode_strips(rle.Strips(*chunk), x_offset, cursors, text)].tobytes()
    else:
        with suspend_memory_limit():
            planes = [
                algebra.recentre_tree(plane.tree, box.x - x_offset, box.y)
                for plane in states.planes
            ]
        for columns, ys, cells in iter_row_major_strips(tree, box, STRIPS_PER_CHUNK // 2):
            cell_states = np.zeros((len(cells), LEAF_SIDE), np.uint8)
            for plane_index, plane in enumerate(planes):
                bits = convert.unpack_rows(read_strips(plane, columns, ys))
                cell_states |= bits.view(np.uint8) << plane_index
            strips = rle.Strips(columns, ys, cells)
            yield text[
                : rle.encode_multistate_strips(strips, cell_states, x_offset, cursors, text)
            ].tobytes()
    yield b"!\n"
