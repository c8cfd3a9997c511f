"""Golly's functions for the selection and the clipboard."""

import operator
import random
import re
from contextlib import suppress
from functools import lru_cache

import numpy as np

from ...chance import DETERMINISTIC_CHANCE
from ...errors import SparseLifeError
from ...formats import rle_writer
from ...formats.header import ReadResult
from ...formats.options import ReadOptions
from ...formats.text_reader import read_text
from ...geometry import Box
from ...pattern import Pattern
from ...rule import Rule
from ...rules.families.larger_than_life import LargerThanLifeTransition
from ...state_conversion import clip_to_board
from ...states import States
from ...values.limits import MAX_ARRAY_AREA
from ..context import script_context
from ..protocol import ClipboardRequest, SetClipboardMessage
from ..universe import clamp_states
from .cell_lists import CellList, convert_to_cell_list, crop_states
from .control import setrule
from .dialogs import error
from .validation import require_selection, validate_rect, validate_string, wrap_golly_command

# Life 1.05 and 1.06, MCell, .cells and macrocell, whose empty margins Golly discards.
_FORMAT_WITHOUT_MARGINS = re.compile(r"\s*+(#Li|#P |#MCell|!|\[M2)")
_RLE_TOKEN = re.compile(r"[$!]|\d[bo]")


def _crop_outside(states: States, box: Box) -> States:
    return states - crop_states(states, box).occupied


@wrap_golly_command
def select(rect: list[int]) -> None:
    script_context.active_layer.selection = validate_rect(rect) if len(rect) else None


def getselrect() -> list[int]:
    return list(script_context.active_layer.selection or ())


@wrap_golly_command
def shrink(remove_if_empty: bool = False) -> None:
    box = require_selection()
    bounds = crop_states(script_context.universe.states, box).bounds
    script_context.active_layer.selection = bounds or (None if remove_if_empty else box)


@wrap_golly_command
def clear(where: int) -> None:
    """Clear inside the selection if `where` is 0, and otherwise outside it."""
    script_context.universe.states = (crop_states if where else _crop_outside)(
        script_context.universe.states, require_selection()
    )


@wrap_golly_command
def randfill(percentage: int) -> None:
    if not 1 <= operator.index(percentage) <= 100:
        raise RuntimeError(f"randfill: percentage must be from 1 to 100, got {percentage}")
    box = require_selection()
    rule = script_context.universe.rule
    if box.width * box.height > MAX_ARRAY_AREA // 16:
        raise RuntimeError("randfill: the selection is too large")
    # Seeded so that `random.seed` makes a script reproducible.
    random_generator = np.random.default_rng(random.getrandbits(128))
    shape = box.height, box.width
    max_state = 1 if isinstance(rule.transition, LargerThanLifeTransition) else rule.states - 1
    is_filled = random_generator.integers(0, 100, shape, np.uint8) < percentage
    state_values = is_filled * random_generator.integers(
        1, max_state, shape, np.uint8, endpoint=True
    )
    _replace_region(box, States.from_array(state_values, box.x, box.y))


def _replace_region(box: Box, cells: States) -> None:
    script_context.universe.states = _crop_outside(script_context.universe.states, box) | cells


@wrap_golly_command
def flip(direction: int) -> None:
    """Flip the selection left to right if `direction` is 0, and otherwise top to bottom."""
    box = require_selection()
    cells = crop_states(script_context.universe.states, box)
    if direction:
        _replace_region(box, cells.flip_y().translate(0, box.y + box.bottom - 1))
    else:
        _replace_region(box, cells.flip_x().translate(box.x + box.right - 1, 0))


@wrap_golly_command
def rotate(direction: int) -> None:
    """Rotate the selection clockwise if `direction` is 0, and otherwise anticlockwise."""
    old_box = require_selection()
    shift = (old_box.width - 1) // 2 - (old_box.height - 1) // 2
    new_box = Box(old_box.x + shift, old_box.y - shift, old_box.height, old_box.width)
    if script_context.universe.rule.topology.clip_box(new_box) != new_box:
        error("The rotated selection would be outside the board.")
        return
    cells = crop_states(script_context.universe.states, old_box).translate(-old_box.x, -old_box.y)
    corner = (new_box.x, new_box.bottom - 1) if direction else (new_box.right - 1, new_box.y)
    script_context.universe.states = _crop_outside(script_context.universe.states, old_box)
    _replace_region(new_box, cells.rotate(-1 if direction else 1).translate(*corner))
    script_context.active_layer.selection = new_box


@wrap_golly_command
def advance(where: int, generations: int) -> None:
    """Advance inside the selection if `where` is 0, or else outside. No cell crosses its edge."""
    if generations <= 0:
        return
    box = require_selection()
    simulation = script_context.universe.simulation
    crop_advanced_region, crop_static_region = (
        (_crop_outside, crop_states) if where else (crop_states, _crop_outside)
    )
    cells = crop_advanced_region(simulation.states, box)
    for _ in range(generations):
        cells = crop_advanced_region(
            simulation.replace(states=cells, chance=DETERMINISTIC_CHANCE).advance().states, box
        )
    script_context.universe.states = crop_static_region(simulation.states, box) | cells


def getclipstr() -> str:
    return str(script_context.host.send_request(ClipboardRequest()))


def setclipstr(text: str) -> None:
    script_context.host.send_message(SetClipboardMessage(validate_string(text)))


@wrap_golly_command
def copy() -> None:
    box = require_selection()
    universe = script_context.universe
    chunks = rle_writer.encode_box(crop_states(universe.states, box), box, universe.rule)
    setclipstr(b"".join(chunks).decode())


def cut() -> None:
    copy()
    clear(0)


@lru_cache(maxsize=1)
def _parse_clipboard_text(text: str, rule: Rule) -> tuple[States, Box, Rule]:
    """Parse `text`, and return its states, its box and its rule, with the box at (0, 0)."""
    read_result = _parse_clip(text, rule)
    x, y, width, height = _get_clip_box(text, read_result)
    simulation = read_result.simulation
    return simulation.states.translate(-x, -y), Box(0, 0, width, height), simulation.rule


def _parse_clip(text: str, rule: Rule) -> ReadResult:
    """Parse `text`. If it has no rulestring, use Life, or `rule` if it has multistate letters."""
    options = ReadOptions.from_directories()
    with suppress(SparseLifeError):
        read_result = read_text(text, options)
        if read_result.simulation.rule.states == 2 and read_result.is_lossless:
            return read_result
    return read_text(text, options.with_default_rule(rule))


def _get_clip_box(text: str, read_result: ReadResult) -> Box:
    """Return the bounding box of `read_result`, plus the margins that Golly keeps for `text`."""
    origin = Box(0, 0, 1, 1)
    bounds = read_result.simulation.states.bounds or read_result.declared_box or origin
    if _FORMAT_WITHOUT_MARGINS.match(text):
        return bounds
    if read_result.declared_box:
        return bounds.union(read_result.declared_box)
    # RLE with no size and no position starts at the origin, so it has top and left margins.
    has_position = "Pos=" in text or read_result.simulation.rule.topology.is_bounded
    return bounds.union(origin) if _RLE_TOKEN.search(text) and not has_position else bounds


@wrap_golly_command
def getclip() -> CellList:
    """Return the width and height of the clipboard's pattern, followed by its cell list."""
    states, box, rule = _parse_clipboard_text(getclipstr(), script_context.universe.rule)
    return [box.width, box.height, *convert_to_cell_list(states, rule.states > 2)]


@wrap_golly_command
def paste(x: int, y: int, mode: str) -> None:
    universe = script_context.universe
    mode = mode.lower()
    universe.validate_cell(x, y)
    if mode not in ("and", "copy", "or", "xor"):
        raise RuntimeError(f"paste: there is no mode {mode!r}")
    text = getclipstr()
    if text.startswith("@RULE "):
        setrule(text)
        return
    states, box, _ = _parse_clipboard_text(text, universe.rule)
    box = box._replace(x=x, y=y)
    state_count = universe.rule.states
    old_states = universe.states
    new_states = clip_to_board(states.translate(x, y), universe.rule)
    # Golly pastes with "or" if the clip is outside the pattern's bounding box.
    if mode == "or" or (
        mode == "xor" and not (old_states.bounds and old_states.bounds.intersection(box))
    ):
        universe.states = old_states | clamp_states(new_states, state_count)
    elif mode == "copy":
        _replace_region(box, clamp_states(new_states, state_count))
    elif mode == "and":
        differing_cells: Pattern = old_states.combine_planes(new_states, operator.xor).occupied
        _replace_region(box, new_states - differing_cells)
    else:
        universe.states = _xor_states(old_states, new_states, state_count)


def _xor_states(old_states: States, new_states: States, state_count: int) -> States:
    """Return `old_states` xor `new_states`, except where the result is `state_count` or more.

    Such a cell keeps its value from `old_states`.
    """
    result = old_states.combine_planes(new_states, operator.xor)
    if result.has_only_states_below(state_count):
        return result
    overflow_cells = result.map_states(lambda state: int(state >= state_count)).occupied
    return old_states.combine_planes(new_states - overflow_cells, operator.xor)
