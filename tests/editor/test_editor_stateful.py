"""A stateful test of the editor against a reference model that is built from sets."""

from collections import Counter
from typing import NamedTuple

import pytest
from helpers import (
    ACORN,
    LARGE_OFFSET,
    boxes,
    coordinates,
    finish_seek,
    stroke_cell_sets,
    translate_cells,
)
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from sparse_life import Chance, Pattern, Rule, Simulation
from sparse_life.editor import document_io
from sparse_life.editor.editor import Editor
from sparse_life.editor.model.clip import PasteMode
from sparse_life.editor.operations import parameters, paste, selection
from sparse_life.editor.operations.edits import StrokeEdit
from sparse_life.rules.random_stream import sample_bernoulli


class BoardState(NamedTuple):
    cells: frozenset = frozenset()
    birth: str = "3"
    chance: Chance = Chance(1, 1)
    seed: int = 0

    def compute_successor(self, generation):
        neighbour_offsets = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]
        neighbour_counts = Counter(
            (x + dx, y + dy) for x, y in self.cells for dx, dy in neighbour_offsets
        )
        births = {
            cell
            for cell in neighbour_counts.keys() - self.cells
            if str(neighbour_counts[cell]) in self.birth
        }
        deaths = {cell for cell in self.cells if neighbour_counts[cell] not in (2, 3)}
        changed_cells = {
            cell
            for cell in births
            if sample_bernoulli(self.chance.birth, self.seed, generation, cell)
        }
        changed_cells |= {
            cell
            for cell in deaths
            if sample_bernoulli(self.chance.death, self.seed, generation, cell)
        }
        return self._replace(cells=self.cells ^ changed_cells)


class ReferenceModel(NamedTuple):
    """The reference model, which stores every generation."""

    history: tuple
    generation: int = 0

    @property
    def current_state(self):
        return self.history[self.generation]

    def with_changes(self, **changes):
        history = (*self.history[: self.generation], self.current_state._replace(**changes))
        return ReferenceModel(history, self.generation)

    def advance(self, generation_count):
        history = list(self.history)
        while len(history) <= self.generation + generation_count:
            history.append(history[-1].compute_successor(len(history) - 1))
        return ReferenceModel(tuple(history), self.generation + generation_count)


probabilities = st.sampled_from([1, 1, 0.9, 0.4])


class EditorAgainstModel(RuleBasedStateMachine):
    @initialize(origin=st.sampled_from([0, LARGE_OFFSET]), cells=stroke_cell_sets)
    def create_editor(self, origin, cells):
        self.origin = origin
        cells = frozenset(translate_cells(cells | ACORN, origin, -origin))
        self.editor = Editor(lambda text: None, Simulation(Pattern(cells), seed=0))
        self.model = ReferenceModel((BoardState(cells),))
        self.redo_stack = []
        self.undo_stack = []
        self.other_tabs = []

    def record_undo_step(self, model):
        self.undo_stack.append(self.model)
        self.model = model
        self.redo_stack = []

    def record_change(self, **changes):
        if self.model.current_state._replace(**changes) != self.model.current_state:
            self.record_undo_step(self.model.with_changes(**changes))

    def select_box(self, box):
        box = box._replace(x=box.x + self.origin, y=box.y - self.origin)
        self.editor.set_selection(box)
        cells = self.model.current_state.cells
        return box, {(x, y) for x, y in cells if box.x <= x < box.right and box.y <= y < box.bottom}

    @rule(cells=stroke_cell_sets, is_alive=st.booleans())
    def draw_stroke(self, cells, is_alive):
        cells = translate_cells(cells, self.origin, -self.origin)
        previous_cells = self.model.current_state.cells
        StrokeEdit(cells, is_alive).apply(self.editor)
        self.record_change(cells=previous_cells | cells if is_alive else previous_cells - cells)

    @rule(box=boxes)
    def flip_selection(self, box):
        box, selected_cells = self.select_box(box)
        selection.flip_selection_x(self.editor)
        flipped_cells = {(box.x + box.right - 1 - x, y) for x, y in selected_cells}
        self.record_change(cells=self.model.current_state.cells - selected_cells | flipped_cells)

    @rule(box=boxes, dx=coordinates, mode=st.sampled_from([PasteMode.OR, PasteMode.XOR]))
    def cut_and_paste(self, box, dx, mode):
        box, selected_cells = self.select_box(box)
        paste.begin_paste(self.editor, selection.cut_selection(self.editor))
        self.record_change(cells=self.model.current_state.cells - selected_cells)
        paste.commit_paste(self.editor, box.x + dx, box.y + 1, mode)
        previous_cells = self.model.current_state.cells
        pasted_cells = translate_cells(selected_cells, dx, 1)
        self.record_change(
            cells=previous_cells | pasted_cells
            if mode is PasteMode.OR
            else previous_cells ^ pasted_cells
        )

    @rule(box=boxes, moves=st.lists(st.tuples(coordinates, coordinates).filter(any), max_size=3))
    def move_floating_selection(self, box, moves):
        box, selected_cells = self.select_box(box)
        background = self.model.current_state.cells - selected_cells
        for dx, dy in moves:
            selection.move_selection(self.editor, dx, dy)
            selected_cells = translate_cells(selected_cells, dx, dy)
            self.record_undo_step(self.model.with_changes(cells=background | selected_cells))

    @rule()
    def duplicate_tab(self):
        state = self.editor.document.state
        duplicate = Editor(lambda text: None)
        document_io.restore_document(
            duplicate, state.latest_event, state.simulation, state.last_generation
        )
        undo_generations = (
            entry.state.simulation.generation for entry in duplicate.document.undo_stack
        )
        self.other_tabs.append(
            (
                duplicate,
                self.model,
                [self.model._replace(generation=generation) for generation in undo_generations],
                [],
            )
        )

    @precondition(lambda self: self.other_tabs)
    @rule(box=boxes, should_paste=st.booleans())
    def switch_tabs(self, box, should_paste):
        box, selected_cells = self.select_box(box)
        clip = self.editor.copy_selection()
        self.other_tabs.append((self.editor, self.model, self.undo_stack, self.redo_stack))
        self.editor, self.model, self.undo_stack, self.redo_stack = self.other_tabs.pop(0)
        if should_paste and self.model.current_state.cells:
            paste.begin_paste(self.editor, clip)
            paste.commit_paste(self.editor, box.x, box.y, PasteMode.OR)
            self.record_change(cells=self.model.current_state.cells | selected_cells)

    @rule(birth=probabilities, death=probabilities)
    def set_chance(self, birth, death):
        parameters.set_chance(self.editor, Chance(birth, death))
        self.record_change(chance=Chance(birth, death))

    @rule(seed=st.integers(0, 3))
    def set_seed(self, seed):
        parameters.set_seed(self.editor, seed)
        self.record_change(seed=seed)

    @rule(birth=st.sampled_from(["3", "36"]))
    def set_rule(self, birth):
        parameters.set_rule(self.editor, Rule(f"B{birth}/S23"))
        self.record_change(birth=birth)

    @rule(generation_count=st.integers(1, 12))
    def step_generations(self, generation_count):
        self.editor.player.step_generations(generation_count)
        finish_seek(self.editor)
        self.record_undo_step(self.model.advance(generation_count))

    @rule(generation_count=st.integers(1, 30), slice_count=st.integers(0, 9))
    def step_and_cancel(self, generation_count, slice_count):
        self.editor.player.step_generations(generation_count)
        for _ in range(slice_count):
            if self.editor.player.active_seek:
                self.editor.player.run_slice()
        self.editor.player.stop()
        if completed_count := self.editor.simulation.generation - self.model.generation:
            assert completed_count <= generation_count
            self.record_undo_step(self.model.advance(completed_count))

    @rule(fraction=st.floats(0, 1), should_cancel=st.booleans())
    def seek_in_timeline(self, fraction, should_cancel):
        generation = round(fraction * (len(self.model.history) - 1))
        self.editor.player.seek_in_timeline(generation)
        if should_cancel:
            self.editor.player.stop()
        elif generation != self.model.generation:
            finish_seek(self.editor)
            self.record_undo_step(self.model._replace(generation=generation))

    # The stacks depend on how far a cancelled step got, which varies with timing. Hypothesis needs
    # deterministic preconditions, so `undo` and `redo` check the stacks themselves.
    @rule()
    def undo(self):
        if not self.undo_stack:
            return
        self.editor.undo()
        self.redo_stack.append(self.model)
        self.model = self.undo_stack.pop()

    @rule()
    def redo(self):
        if not self.redo_stack:
            return
        self.editor.redo()
        self.undo_stack.append(self.model)
        self.model = self.redo_stack.pop()

    @invariant()
    def assert_matches_model(self):
        simulation = self.editor.simulation
        expected = self.model.current_state
        document = self.editor.document
        assert simulation.pattern.cells() == expected.cells
        assert (simulation.generation, str(simulation.rule)) == (
            self.model.generation,
            f"B{expected.birth}/S23",
        )
        assert (simulation.chance, simulation.seed) == (expected.chance, expected.seed)
        assert document.state.last_generation == len(self.model.history) - 1
        assert (len(document.undo_stack), len(document.redo_stack)) == (
            len(self.undo_stack),
            len(self.redo_stack),
        )
        for generation, population in document.timeline.population_samples:
            if generation < len(self.model.history):
                assert population == len(self.model.history[generation].cells)


@pytest.mark.usefixtures("minimal_slices")
class TestEditorAgainstModel(EditorAgainstModel.TestCase):
    settings = settings(max_examples=50, stateful_step_count=40)
