"""Selecting cells, and transforming the selection or the floating clip."""

from collections.abc import Callable
from dataclasses import replace

from ...chance import DETERMINISTIC_CHANCE
from ...errors import (
    UnsupportedError,
)
from ...finders.find_replace import MatchSet, find, replace_matches
from ...geometry import Box, Cell
from ...pattern import Pattern
from ...rules.families.history import ENVELOPE_STATE
from ...simulation import Simulation
from ...state_conversion import clip_to_board
from ...states import States
from ..editor import Editor
from ..model.clip import Clip, PasteMode
from ..model.document import FloatingSelection
from ..model.object_index import find_object_cells
from .random_fill import NO_SYMMETRY, generate_random_cells


def select_all(editor: Editor) -> None:
    editor.set_selection(editor.simulation.states.bounds)


def shrink_selection(editor: Editor) -> None:
    bounds = editor.copy_selection().states.bounds
    floating_selection = editor.floating_selection
    if bounds and floating_selection:
        editor.document.set_selection(
            bounds, floating_selection._replace(clip=replace(floating_selection.clip, box=bounds))
        )
    else:
        editor.set_selection(bounds)


def merge_floating_selection(editor: Editor) -> None:
    """Merge the floating selection into the board. Its box stays selected."""
    editor.set_selection(editor.selection)


def cut_selection(editor: Editor, label: str = "Cut") -> Clip:
    clip, background = editor.floating_selection or FloatingSelection.from_selection(
        editor.simulation, editor.selection
    )
    editor.set_cells(label, background, editor.selection)
    return clip


def clear_outside_selection(editor: Editor) -> None:
    editor.set_cells("Clear Outside", editor.copy_selection().states, editor.selection)


def clear_envelope(editor: Editor) -> None:
    """Clear the envelope in the selection, or else on the whole board. Keep other markings."""
    if not editor.simulation.rule.transition.has_markings:
        raise UnsupportedError("the rule has no envelope: press H to turn history on")
    states = editor.simulation.states
    envelope = states.cells_in(ENVELOPE_STATE)
    cleared_cells = envelope.crop(editor.selection) if editor.selection else envelope
    editor.set_cells("Clear Envelope", states - cleared_cells, editor.selection)


def fill_random_cells(
    editor: Editor, box: Box, density: float, seed: int, state: int = 1, symmetry: str = NO_SYMMETRY
) -> None:
    rule = editor.simulation.rule
    soup = clip_to_board(
        States.from_pattern(generate_random_cells(box, density, seed, symmetry), state), rule
    )
    clip = Clip(soup, box, rule, editor.simulation.generation % 2)
    filled_states = clip.paste_onto_board(editor.simulation, PasteMode.COPY)
    editor.set_cells("Random Fill", filled_states, editor.selection)


def advance_outside_selection(editor: Editor, generation_count: int = 1) -> None:
    """Advance the cells outside the selection, without noise and ignoring the selected cells."""
    clip, background = editor.floating_selection or FloatingSelection.from_selection(
        editor.simulation, editor.selection
    )
    generation_count = _round_to_preserve_parity(editor, generation_count)
    background = (
        editor.simulation.replace(states=background, chance=DETERMINISTIC_CHANCE)
        .advance(generation_count)
        .states
    )
    editor.set_cells(
        "Advance Outside", background | clip.states, clip.box, FloatingSelection(clip, background)
    )


def select_cells(editor: Editor, cells: Pattern) -> None:
    """Make `cells` the floating selection. Other cells in their box stay in the background."""
    states = editor.simulation.states
    background = states - cells
    selected_states = states - background.occupied
    clip = (
        Clip.from_simulation(editor.simulation.replace(states=selected_states))
        if selected_states
        else None
    )
    editor.document.set_selection(
        selected_states.bounds, FloatingSelection(clip, background) if clip else None
    )


def add_to_selection(editor: Editor, cells: Pattern) -> None:
    """Add `cells` to the selection, without selecting the other cells in the combined box."""
    select_cells(
        editor, cells | editor.copy_selection().states.occupied if editor.selection else cells
    )


def select_object(editor: Editor, cell: Cell) -> None:
    """Select the object at `cell`, or clear the selection if there is none."""
    select_cells(editor, find_object_cells(editor.simulation, cell))


def find_selection_matches(editor: Editor) -> MatchSet:
    clip = editor.copy_selection()
    return find(
        Simulation(clip.states, clip.rule, generation=clip.generation_parity), editor.simulation
    )


def replace_selection(editor: Editor, replacement: Clip) -> int:
    """Replace each match of the selection on the board with `replacement`. Return the count.

    The corner of `replacement` is aligned with the selection's corner, in each match's orientation.
    """
    matches = find_selection_matches(editor)
    aligned_clip = replacement.with_position(*editor.copy_selection().box[:2]).align_parity(
        editor.simulation
    )
    part = Simulation(
        aligned_clip.states,
        aligned_clip.rule.to_unbounded(),
        generation=aligned_clip.generation_parity,
    )
    result = replace_matches(matches, part, editor.simulation)
    editor.set_cells("Replace", result.states, None)
    return matches.count


def move_selection(editor: Editor, dx: int, dy: int) -> None:
    _transform_selection(
        editor, "Move", lambda clip: clip.with_position(clip.box.x + dx, clip.box.y + dy)
    )


def flip_selection_x(editor: Editor) -> None:
    _transform_selection(editor, "Flip", Clip.flip_x)


def flip_selection_y(editor: Editor) -> None:
    _transform_selection(editor, "Flip", Clip.flip_y)


def rotate_selection(editor: Editor, clockwise: bool) -> None:
    _transform_selection(editor, "Rotation", lambda clip: clip.rotate(clockwise))


def advance_selection(editor: Editor, generation_count: int = 1) -> None:
    """Advance the floating clip, or else the selection. A negative `generation_count` rewinds."""
    rule = editor.simulation.rule.to_unbounded() if editor.floating_clip else editor.simulation.rule
    label = "Advance Selection" if generation_count > 0 else "Rewind Selection"
    _transform_selection(
        editor,
        label,
        lambda clip: clip.advance(rule, _round_to_preserve_parity(editor, generation_count)),
    )


def _round_to_preserve_parity(editor: Editor, generation_count: int) -> int:
    """Round `generation_count` away from 0 to an even number if the rule alternates (B0)."""
    is_odd = editor.simulation.rule.transition.is_alternating and generation_count % 2
    return generation_count + (1 if generation_count > 0 else -1) if is_odd else generation_count


def _transform_selection(editor: Editor, label: str, transform: Callable[[Clip], Clip]) -> None:
    if editor.floating_clip:
        editor.floating_clip = transform(editor.floating_clip)
        return
    old_clip, background = editor.floating_selection or FloatingSelection.from_selection(
        editor.simulation, editor.selection
    )
    new_clip = transform(old_clip)
    editor.set_cells(
        label, background | new_clip.states, new_clip.box, FloatingSelection(new_clip, background)
    )
