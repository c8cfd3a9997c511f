"""Tests that a paste preserves its declared box and, under B0, its generation parity."""

from collections import Counter

import pytest
from helpers import GLIDER

from sparse_life import Pattern, Simulation, loads
from sparse_life.editor.analysis.lookahead import _format_object_list
from sparse_life.editor.editor import Editor
from sparse_life.editor.model.clip import Clip, PasteMode, format_forum_post
from sparse_life.editor.model.object_index import ObjectKey
from sparse_life.editor.operations import paste, selection
from sparse_life.geometry import Box

ODD_GENERATION_BOARD = Simulation(Pattern.soup(6, 6, seed=2), "B017/S1").advance(3)


def create_editor(simulation):
    return Editor(lambda warning: None, simulation)


@pytest.mark.parametrize(
    "text", ["x = 4, y = 3\n$bo!", "....\n.O..\n....", "0,0,0,0\n0,1,0,0\n0,0,0,0"]
)
def test_copy_mode_clears_declared_box(text):
    all_cells = {(x, y) for x in range(6) for y in range(6)}
    editor = create_editor(Simulation(Pattern(all_cells)))
    paste.begin_text_paste(editor, text)
    paste.commit_paste(editor, 1, 1, PasteMode.COPY)
    cleared_cells = {(x, y) for x in range(1, 5) for y in range(1, 4)} - {(2, 2)}
    assert editor.simulation.pattern.cells() == all_cells - cleared_cells


@pytest.mark.parametrize("rule", ["B3/S23", "B017/S1"])
@pytest.mark.parametrize(
    "encode_board", [lambda board: Clip.from_simulation(board).as_text(), format_forum_post]
)
def test_empty_board_adopts_parity_of_b0_paste(encode_board, rule):
    editor = create_editor(Simulation(Pattern(), rule))
    paste.begin_text_paste(editor, encode_board(ODD_GENERATION_BOARD))
    paste.commit_paste(editor, *ODD_GENERATION_BOARD.bounds[:2], PasteMode.OR)
    assert editor.simulation.advance(5).pattern == ODD_GENERATION_BOARD.advance(5).pattern
    assert loads(encode_board(ODD_GENERATION_BOARD)).generation == 1


def test_b0_paste_aligns_with_parity_of_non_empty_board():
    editor = create_editor(Simulation(Pattern(GLIDER).translate(900, 0), ODD_GENERATION_BOARD.rule))
    paste.begin_paste(editor, Clip.from_simulation(ODD_GENERATION_BOARD))
    paste.commit_paste(editor, *editor.floating_clip.box[:2], PasteMode.OR)
    crop_box = Box(-99, -99, 200, 200)
    assert (
        editor.simulation.advance(4).pattern.crop(crop_box)
        == ODD_GENERATION_BOARD.advance(5).pattern
    )


def test_rebase_and_advance_selection_preserve_b0_parity():
    editor = create_editor(ODD_GENERATION_BOARD)
    editor.rebase_timeline()
    selection.select_all(editor)
    selection.advance_selection(editor)
    assert editor.simulation.advance(3).pattern == ODD_GENERATION_BOARD.advance(5).pattern


def test_format_object_list_groups_unnamed_objects():
    object_counts = Counter(
        ObjectKey(apgcode, "") for apgcode in ("xs99_1", "xs99_2", "xs4_33", "xp77_1")
    )
    assert (
        _format_object_list(object_counts)
        == "2 unnamed still lifes, a block and an unnamed oscillator"
    )
