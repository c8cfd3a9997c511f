"""Tests of the editor, without a window or a worker thread."""

import pytest
from helpers import ACORN, GLIDER, LARGE_OFFSET, boxes, coordinates, finish_seek, stroke_cell_sets
from hypothesis import given
from hypothesis import strategies as st

from sparse_life import Chance, Pattern, Rule, Simulation, SparseLifeError, load
from sparse_life.editor import document_io
from sparse_life.editor.editor import Editor
from sparse_life.editor.model import document, timeline
from sparse_life.editor.model.clip import Clip, PasteMode
from sparse_life.editor.operations import parameters, paste, selection
from sparse_life.editor.operations.edits import StrokeEdit
from sparse_life.editor.playback import scheduler
from sparse_life.formats.text_reader import read_text
from sparse_life.quadtree.capacity_policy import MemoRetention
from sparse_life.quadtree.store import BYTES_PER_NODE, node_store
from sparse_life.runtime.memory import memory_budget


def create_editor(cells):
    editor = Editor(show_warning=pytest.fail)
    StrokeEdit(cells, 1).apply(editor)
    return editor


@given(boxes, st.booleans(), st.sampled_from([0, LARGE_OFFSET + 1]))
def test_four_rotations_restore_pattern_and_selection(box, clockwise, offset):
    box = box._replace(x=box.x + offset)
    editor = Editor(show_warning=pytest.fail)
    selection.fill_random_cells(editor, box, 0.5, seed=1)
    editor.set_selection(box)
    original_pattern = editor.simulation.pattern
    for _ in range(4):
        selection.rotate_selection(editor, clockwise)
        assert (
            editor.simulation.pattern.crop(editor.selection).population
            == original_pattern.population
        )
    assert (editor.simulation.pattern, editor.selection) == (original_pattern, box)


def test_seek_is_exact_after_checkpoint_eviction(minimal_slices):
    editor = create_editor(ACORN)
    parameters.set_chance(editor, Chance(0.97, 0.97))
    initial_board = editor.simulation
    for _ in range(60):
        editor.player.step_generations(3)
        finish_seek(editor)
    assert len(editor.document.timeline.checkpoint_generations) == timeline.MAX_CHECKPOINTS
    node_store.collect_garbage(retention=MemoRetention.NONE)
    for generation in 179, 7, 100, 0:
        editor.player.seek_in_timeline(generation)
        finish_seek(editor)
        assert editor.simulation == initial_board.advance(generation, engine="sets")


def test_checkpoints_respect_memory_limit():
    memory_budget.limit_bytes = 4 << 20
    history = timeline.Timeline(Simulation(Pattern()))
    for generation in range(1, 20):
        history.add_checkpoint(Simulation(Pattern([(0, 0)]), generation=generation))
    assert len(history.checkpoint_generations) == 19
    memory_budget.limit_bytes = 8 * 42 * 10
    history.add_checkpoint(history.plan_replay(19)[0].replace(generation=20))
    assert 0 < len(history.checkpoint_generations) <= 4


def test_downsampled_population_samples_span_the_run():
    history = timeline.Timeline(Simulation(Pattern()))
    for generation in range(10_000):
        history.add_sample(generation, 1)
    generations = [generation for generation, _ in history.population_samples]
    assert len(generations) <= timeline.MAX_SAMPLES
    assert generations[:3] + generations[-1:] == [0, 1, 2, 9999]


def test_set_speed_during_step_uses_new_step_size(minimal_slices):
    editor = create_editor(ACORN)
    editor.player.set_speed(40)
    editor.player.start()
    editor.player.run_slice()
    editor.player.set_speed(3)
    editor.player.run_slice()
    finish_seek(editor)
    assert editor.simulation.generation == 8


def test_reset_keeps_chance_and_restores_rule():
    editor = create_editor(ACORN)
    editor.player.step_generations(9)
    finish_seek(editor)
    parameters.set_rule(editor, Rule("B36/S23"))
    parameters.set_chance(editor, Chance(0.5, 0.5))
    seed = editor.simulation.seed
    editor.reset()
    assert editor.simulation == Simulation(Pattern(ACORN), chance=0.5, seed=seed)


def test_move_selection_rejects_cells_outside_bounded_board():
    editor = create_editor(GLIDER)
    parameters.set_rule(editor, Rule("B3/S23:P8,8"))
    selection.select_all(editor)
    with pytest.raises(SparseLifeError, match="outside the board"):
        selection.move_selection(editor, 3, 0)
    assert editor.simulation.pattern.cells() == GLIDER


def test_paste_adopts_rule_on_empty_board_and_warns_otherwise():
    warnings = []
    editor = Editor(warnings.append)
    for text in "x = 3, y = 1, rule = B36/S23\n3o!", "x = 1, y = 1, rule = B3/S23\no!":
        paste.begin_text_paste(editor, text)
        paste.commit_paste(editor, 0, 0, PasteMode.OR)
        assert str(editor.simulation.rule) == "B36/S23"
    assert warnings == [
        "the empty board has taken the pasted pattern's rule, B36/S23",
        "the pasted pattern is for B3/S23, but this board runs B36/S23",
    ]


def test_paste_keeps_explicitly_selected_rule():
    warnings = []
    editor = Editor(warnings.append)
    parameters.set_rule(editor, Rule("B36/S23"))
    paste.begin_file_paste(editor, "glider")
    paste.commit_paste(editor, 0, 0, PasteMode.OR)
    assert (str(editor.simulation.rule), editor.simulation.population) == ("B36/S23", 5)
    assert "but this board runs B36/S23" in warnings[0]


@given(
    stroke_cell_sets,
    boxes,
    st.lists(st.tuples(coordinates, coordinates) | st.booleans(), max_size=8),
)
def test_floating_selection_preserves_background(cells, box, moves):
    editor = create_editor(cells)
    editor.set_selection(box)
    selected_cells = editor.copy_selection().pattern
    for move in moves:
        if isinstance(move, bool):
            selection.rotate_selection(editor, move)
        else:
            selection.move_selection(editor, *move)
        floating_cells = editor.copy_selection().pattern
        assert floating_cells.population == selected_cells.population
        assert editor.simulation.pattern == Pattern(cells) - selected_cells | floating_cells
    selection.cut_selection(editor)
    assert editor.simulation.pattern == Pattern(cells) - selected_cells
    if selected_cells:
        editor.undo()
    selection.merge_floating_selection(editor)
    assert editor.copy_selection().pattern == editor.simulation.pattern.crop(editor.selection)


@pytest.mark.parametrize(
    "text",
    [
        "x = 3, y = 1\noxo!",
        "3o!\n2o$2o!",
        "x = 9, y = 1, rule = B3/S23:P4,4\n9o!",
        "Look: [code]3o![/code] and more",
    ],
)
def test_lossily_read_file_is_not_overwritable(tmp_path, text):
    path = tmp_path / "a.rle"
    editor = Editor(show_warning=lambda text: None)
    path.write_text(text)
    document_io.open_file(editor, path)
    StrokeEdit({(0, 1)}, 1).apply(editor)
    assert not document_io.get_overwritable_path(editor)
    document_io.save_document(editor, tmp_path / "now.mc")
    assert document_io.get_overwritable_path(editor)
    document_io.recover_document(editor, [tmp_path / "now.mc"], path)
    assert (document_io.get_overwritable_path(editor), path.read_text()) == (None, text)


def test_clip_too_large_for_rle_round_trips_as_macrocell():
    clip = Clip.from_simulation(load("breeder").advance(2**40))
    assert read_text(clip.as_text()).simulation.pattern == clip.with_position(0, 0).pattern


def test_undo_recomputes_evicted_cells(monkeypatch):
    monkeypatch.setattr(document, "get_cache_budget_bytes", lambda: 200 * BYTES_PER_NODE)
    editor = create_editor(Pattern.soup(100, 100, seed=1).cells())
    parameters.set_chance(editor, Chance(0.7, 0.7))
    boards = []
    for _ in range(12):
        boards.append(editor.simulation)
        editor.player.step_generations(1)
        finish_seek(editor)
    assert sum(bool(entry.state.simulation.pattern) for entry in editor.document.undo_stack) < 7
    for board in reversed(boards):
        editor.undo()
        assert editor.simulation == board


def test_reset_discards_later_edits_but_backward_step_keeps_them():
    editor = create_editor(GLIDER)
    block = {(50, 50), (50, 51), (51, 50), (51, 51)}
    for operation in 5, "draw", -2, 4, "reset", 7:
        if operation == "draw":
            StrokeEdit(block, 1).apply(editor)
        elif operation == "reset":
            assert editor.simulation.population == 9
            editor.reset()
        else:
            editor.player.step_generations(operation)
            finish_seek(editor)
    assert editor.simulation.population == 5


def test_undo_to_unsaved_edit_marks_document_modified(tmp_path):
    editor = create_editor(GLIDER)
    editor.player.step_generations(1)
    finish_seek(editor)
    StrokeEdit({(9, 9)}, 1).apply(editor)
    editor.reset()
    document_io.save_document(editor, tmp_path / "start.rle")
    editor.undo()
    assert editor.document.is_modified
    with pytest.raises(SparseLifeError, match="edited meanwhile"):
        document_io.create_empty_document(editor)


def test_frame_skipping_does_not_skip_timeline_events(monkeypatch):
    editor = create_editor(ACORN)
    editor.player.step_generations(5)
    finish_seek(editor)
    StrokeEdit([(-9, -9), (-9, -8), (-9, -7)], 1).apply(editor)
    edited_board = editor.simulation
    editor.player.seek_in_timeline(0)
    finish_seek(editor)
    # Every step is overdue.
    monkeypatch.setattr(scheduler, "compute_next_step_time", lambda *times: 0)
    monkeypatch.setattr(scheduler, "should_skip_frame", lambda *times: True)
    monkeypatch.setattr(scheduler, "PREVIEW_INTERVAL_SECONDS", 1000)
    editor.player.start()
    displayed_generations = set()
    for _ in range(12):
        editor.player.run_slice()
        displayed_generations.add(editor.simulation.generation)
    editor.player.stop()
    assert displayed_generations == {0, 5}
    assert editor.simulation == edited_board.advance(7, engine="sets")
