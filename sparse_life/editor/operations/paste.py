"""Pasting: a clip floats under the pointer from `begin_paste` until `commit_paste`."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from ...formats.file_reader import read_file
from ...formats.header import ReadResult
from ...formats.options import ReadOptions
from ...formats.text_reader import read_text
from ...state_conversion import is_on_board
from ..document_io import report_read_warnings
from ..editor import Editor
from ..model.clip import Clip, PasteMode


def begin_paste(editor: Editor, clip: Clip | None) -> None:
    if clip:
        clip = clip.align_parity(editor.simulation) if editor.simulation.states else clip
        editor.anchor_cell = clip.box.x + clip.box.width // 2, clip.box.y + clip.box.height // 2
    editor.floating_clip = clip


def begin_text_paste(editor: Editor, text: str) -> None:
    _read_and_begin_paste(editor, partial(read_text, text))


def begin_file_paste(editor: Editor, source: str | Path) -> None:
    _read_and_begin_paste(editor, partial(read_file, source))


def _read_and_begin_paste(editor: Editor, read_source: Callable[[ReadOptions], ReadResult]) -> None:
    read_result = read_source(ReadOptions().with_default_rule(editor.simulation.rule))
    report_read_warnings(editor, read_result)
    begin_paste(editor, Clip.from_read_result(read_result))


def paste_at_original_position(editor: Editor, clip: Clip, mode: PasteMode) -> None:
    """Paste `clip` at the position that it was copied from, or that its text declares."""
    begin_paste(editor, clip)
    try:
        commit_paste(editor, clip.box.x, clip.box.y, mode)
    finally:
        editor.floating_clip = None


def commit_paste(
    editor: Editor, x: int, y: int, mode: PasteMode, should_keep_clip: bool = False
) -> None:
    """Paste the floating clip with its top-left corner at (`x`, `y`).

    With `should_keep_clip`, the clip remains floating. An empty board adopts the clip's rule,
    unless the user set the board's rule explicitly.
    """
    if editor.floating_clip is None:
        return
    clip = editor.floating_clip.with_position(x, y)
    current = editor.simulation
    has_different_rule = (
        clip.rule.transition.unmarked_transition != current.rule.transition.unmarked_transition
    )
    should_adopt_rule = (
        clip.rule.to_unbounded() != current.rule.to_unbounded()
        and (has_different_rule or len(clip.states.planes) > 1)
        and not current.states
        and current.rule != editor.selected_rule
        and not current.chance.is_rule_override
        and is_on_board(clip.states, clip.rule)
    )
    rule = clip.rule if should_adopt_rule else current.rule
    # Under B0, an empty board advances by one generation if the clip has the other parity.
    should_adopt_parity = (
        not current.states
        and rule.transition.is_alternating
        and clip.rule.transition.is_alternating
    )
    generation = current.generation + (
        (clip.generation_parity - current.generation) % 2 if should_adopt_parity else 0
    )
    if should_adopt_rule or generation != current.generation:
        board = current.replace(states=clip.states, rule=rule, generation=generation)
        editor.document.record_edit("Paste", board, None)
        if should_adopt_rule:
            editor.show_warning(f"the empty board has taken the pasted pattern's rule, {clip.rule}")
    else:
        editor.set_cells("Paste", clip.paste_onto_board(current, mode), editor.selection)
        if has_different_rule:
            editor.show_warning(
                f"the pasted pattern is for {clip.rule}, but this board runs {current.rule}"
            )
        elif clip.convert_states(current.rule) is not clip.states:
            editor.show_warning(
                f"some of the pasted markings are not among those of {current.rule}"
            )
    if not should_keep_clip:
        editor.floating_clip = None
