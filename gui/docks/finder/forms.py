"""The input forms of the searches. Each search type has a form and a `SearchFactory`."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit, QPushButton, QWidget

from sparse_life.editor.editor import Editor
from sparse_life.editor.model.clip import Clip
from sparse_life.editor.searches import construction, sat
from sparse_life.editor.searches.results import SearchFunction
from sparse_life.editor.searches.soups import create_soup_search
from sparse_life.editor.snapshot import Snapshot
from sparse_life.editor.viewport.view import ViewOptions
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.experiments.soup_search import parse_soup_count
from sparse_life.finders.placements import DEFAULT_CONTACT_GENERATIONS, MAX_PARTS
from sparse_life.formats.unknown_cells import UNKNOWN_STATE
from sparse_life.objects.soup_census import named_soups as soup_symmetries
from sparse_life.solver.problems import SYMMETRIES
from sparse_life.values.parsers import parse_generations, parse_shift

from ...canvas.canvas import Canvas
from ...widgets import NoWheelComboBox, disable_click_focus

type SearchFactory = Callable[[Editor], SearchFunction]

_SHIP_NAMES = "Glider", "Lightweight spaceship", "Middleweight spaceship", "Heavyweight spaceship"
_TARGET_NAMES = "Block, Blinker, Beehive, Loaf, Boat, Tub, Pond, Ship, Eater 1, Toad, Beacon"
_START_PAINTING_LABEL = "Paint Unknown Cells"
_STOP_PAINTING_LABEL = "Stop Painting"


class SearchForm(QWidget):
    title: ClassVar[str]
    hint: ClassVar[str] = ""  # Shown until a search starts.
    action_label: ClassVar[str] = "Place"  # The text of the button that applies a result.
    has_filter: ClassVar[bool] = True
    is_tab_specific: ClassVar[bool] = True  # If True, results appear only in the searched tab.

    submitted = Signal()

    def __init__(self, workspace: Workspace, canvas: Canvas) -> None:
        super().__init__()
        self.workspace = workspace
        self.canvas = canvas
        self.form_layout = QFormLayout(self)
        self.form_layout.setContentsMargins(0, 0, 0, 0)
        self.add_rows()

    def add_rows(self) -> None:
        """Add the form's fields, if it has any."""

    def clear_search_state(self) -> None:
        """Clear the state of the previous search. Called before a search in another tab."""

    def create_search_factory(self) -> SearchFactory:
        """Parse the fields, and return a function that creates the search on the worker thread."""
        raise NotImplementedError

    def add_field(self, label: str, text: str, tooltip: str) -> QLineEdit:
        field = QLineEdit(text, placeholderText=tooltip)
        field.setToolTip(tooltip)
        field.returnPressed.connect(self.submitted)
        self.form_layout.addRow(label, field)
        return field

    def add_combo_box(self, label: str, items: list[str]) -> NoWheelComboBox:
        combo_box = NoWheelComboBox()
        combo_box.addItems(items)
        disable_click_focus(combo_box)
        self.form_layout.addRow(label, combo_box)
        return combo_box


class CollisionsForm(SearchForm):
    title = "Collisions"
    action_label = "Stamp"

    def add_rows(self) -> None:
        target_names = [*_SHIP_NAMES[:1], *_TARGET_NAMES.split(", "), *_SHIP_NAMES[1:]]
        self.ship_combo = self.add_combo_box("Ship", [*_SHIP_NAMES, construction.SELECTION_LABEL])
        self.target_combo = self.add_combo_box(
            "Target", [*target_names, construction.SELECTION_LABEL]
        )
        for combo_box in self.ship_combo, self.target_combo:
            combo_box.activated.connect(self.submitted)

    def create_search_factory(self) -> SearchFactory:
        ship = self.ship_combo.currentText()
        target = self.target_combo.currentText()
        return partial(construction.create_collision_search, ship=ship, target=target)


class CrossingsForm(SearchForm):
    title = "Timings at a crossing"
    action_label = "Move It There"
    hint = "Select or pick up a ship or a gun whose lane crosses another, and press C."

    def create_search_factory(self) -> SearchFactory:
        return partial(construction.create_crossing_search, placed_clip=self.canvas.floating_clip)


class PlacementsForm(SearchForm):
    title = "Placements of a part"
    hint = "Pick up a part and press P, to try it everywhere beside the selection or the board."

    def add_rows(self) -> None:
        self._parts: list[Clip] = []
        self.max_generation_field = self.add_field(
            "Met by generation", str(DEFAULT_CONTACT_GENERATIONS), "Counted from now"
        )
        self.part_count_combo = self.add_combo_box(
            "Parts", [f"Up to {index + 1}" for index in range(MAX_PARTS)]
        )
        self.keep_parts_checkbox = QCheckBox("Also use the earlier kinds of part")
        disable_click_focus(self.keep_parts_checkbox)
        self.form_layout.addRow(self.keep_parts_checkbox)

    def create_search_factory(self) -> SearchFactory:
        max_generation = parse_generations(self.max_generation_field.text())
        max_part_count = self.part_count_combo.currentIndex() + 1
        previous_parts = self._parts
        keeps_parts = self.keep_parts_checkbox.isChecked()

        def create_search(editor: Editor) -> SearchFunction:
            if editor.floating_clip:
                self._parts = [editor.floating_clip, *(previous_parts if keeps_parts else ())]
            return construction.create_placement_search(
                editor, self._parts, max_generation, max_part_count
            )

        return create_search


class SynthesesForm(SearchForm):
    title = "Glider syntheses"
    action_label = "Stamp"
    has_filter = False
    hint = "Select an object and press G, or type its name."

    def add_rows(self) -> None:
        self.target_field = self.add_field("Make", "", "The selection, or a name")
        self.rewind_field = self.add_field(
            "Generations earlier", "0", "How far back Stamp takes it"
        )
        self._rewind_text = "0"  # A copy of the field's text, for the worker thread to read.
        self.rewind_field.textChanged.connect(partial(setattr, self, "_rewind_text"))

    def create_search_factory(self) -> SearchFactory:
        name = self.target_field.text().strip()
        return partial(
            construction.create_synthesis_search,
            name=name,
            get_rewind_generations=self._get_rewind_generations,
        )

    def _get_rewind_generations(self) -> int:
        return parse_generations(self._rewind_text or "0")


class SolverForm(SearchForm):
    has_filter = False

    def __init__(self, workspace: Workspace, canvas: Canvas) -> None:
        super().__init__(workspace, canvas)
        self._problem: sat.BoardSatProblem | None = None
        self._is_next_solution_requested = False
        self.minimise_checkbox = QCheckBox("Fewest cells")
        self.next_solution_button = QPushButton("Another")
        self.next_solution_button.setToolTip("Find a different answer to the last question")
        self.next_solution_button.clicked.connect(self._request_next_solution)
        disable_click_focus(self.minimise_checkbox, self.next_solution_button)
        self.form_layout.addRow(self.minimise_checkbox, self.next_solution_button)

    def read_options(self) -> dict[str, Any]:
        raise NotImplementedError

    def create_search_factory(self) -> SearchFactory:
        if self._is_next_solution_requested and (problem := self._problem):
            return lambda editor: problem.search_next_solution
        options = self.read_options()
        should_minimise = self.minimise_checkbox.isChecked()

        def create_search(editor: Editor) -> SearchFunction:
            self._problem = sat.BoardSatProblem(editor, should_minimise, **options)
            return self._problem.search_next_solution

        return create_search

    def clear_search_state(self) -> None:
        self._problem = None

    def _request_next_solution(self) -> None:
        self._is_next_solution_requested = True
        self.submitted.emit()
        self._is_next_solution_requested = False


class PredecessorsForm(SolverForm):
    title = "A possible past"
    action_label = "Go Back to It"
    hint = "Finds what could have become the selection, or else the board."

    def add_rows(self) -> None:
        self.generations_field = self.add_field(
            "Generations back", "1", "Each one more is far harder"
        )

    def read_options(self) -> dict[str, Any]:
        return {"back": parse_generations(self.generations_field.text())}


class StabiliseForm(SolverForm):
    title = "Stabilise the selection"
    hint = "Select some cells and press Shift+S, to complete them to a still life."

    def read_options(self) -> dict[str, Any]:
        return {"period": 1, "widen": True}


class UnknownCellsForm(SolverForm):
    title = "Unknown cells"
    hint = (
        "Paint the unknown area, or select it. Live cells in it stay alive. Period 1 is a still"
        " life, and a shift makes a ship."
    )

    def add_rows(self) -> None:
        # Not None while unknown cells are being painted.
        self._previous_options: ViewOptions | None = None
        self.paint_button = QPushButton(_START_PAINTING_LABEL)
        self.paint_button.clicked.connect(self._toggle_painting)
        self.workspace.snapshot_changed.connect(self._restore_brush_if_unmarked)
        self.form_layout.addRow(self.paint_button)
        self.period_field = self.add_field("Period", "1", "1 is a still life")
        self.shift_field = self.add_field("Shift", "0, 0", "In a period, to the right and down")
        self.symmetry_combo = self.add_combo_box(
            "Symmetry", [name.capitalize() for name in SYMMETRIES]
        )
        self.widen_checkbox = QCheckBox("Widen the area until it works")
        disable_click_focus(self.paint_button, self.widen_checkbox)
        self.form_layout.addRow(self.widen_checkbox)

    def read_options(self) -> dict[str, Any]:
        return {
            "period": parse_generations(self.period_field.text()),
            "shift": parse_shift(self.shift_field.text() or "0,0"),
            "symmetry": self.symmetry_combo.currentText().lower(),
            "widen": self.widen_checkbox.isChecked(),
        }

    def hideEvent(self, event: QHideEvent) -> None:
        if self._previous_options and not (event.spontaneous() or self.workspace.is_closed):
            self._stop_painting(should_keep_unknown_cells=True)

    def _toggle_painting(self) -> None:
        if self._previous_options:
            self._stop_painting(should_keep_unknown_cells=False)
        else:
            self.widen_checkbox.setChecked(False)
            self.workspace.submit_action(
                sat.start_painting, error_prefix="Cannot paint them", on_success=self._select_brush
            )
        self.canvas.setFocus()

    def _stop_painting(self, should_keep_unknown_cells: bool) -> None:
        self.workspace.submit_action(
            partial(sat.stop_painting, should_keep_unknown_cells=should_keep_unknown_cells)
        )
        self._restore_brush()

    def _select_brush(self, _: object) -> None:
        if self.workspace.active_tab.latest_snapshot.simulation.rule.transition.has_markings:
            self._previous_options = self._previous_options or self.workspace.options
            self.workspace.set_options(tool="draw", drawing_state=UNKNOWN_STATE)
            self.paint_button.setText(_STOP_PAINTING_LABEL)

    def _restore_brush_if_unmarked(self, snapshot: Snapshot) -> None:
        if not snapshot.simulation.rule.transition.has_markings:
            self._restore_brush()

    def _restore_brush(self) -> None:
        """Restore the drawing state, and also the tool unless the user has selected another."""
        if previous_options := self._previous_options:
            self._previous_options = None
            self.paint_button.setText(_START_PAINTING_LABEL)
            tool = self.workspace.options.tool
            self.workspace.set_options(
                tool=previous_options.tool if tool == "draw" else tool,
                drawing_state=previous_options.drawing_state,
            )


class SoupsForm(SearchForm):
    title = "Rare objects in soups"
    action_label = "Open Its Soup"
    has_filter = False
    is_tab_specific = False  # Each result opens in a new tab.
    hint = "Runs random soups under the board's rule, and shows the rarest objects that they make."

    def add_rows(self) -> None:
        self.soup_count_field = self.add_field("Soups", "100,000", "How many")
        self.symmetry_combo = self.add_combo_box("Symmetry", list(soup_symmetries.SYMMETRIES))
        self.seed_field = self.add_field("Seed", "", "Any text; by default a new one")

    def create_search_factory(self) -> SearchFactory:
        soup_count = parse_soup_count(self.soup_count_field.text())
        symmetry = self.symmetry_combo.currentText()
        return partial(
            create_soup_search,
            soup_count=soup_count,
            symmetry=symmetry,
            seed=self.seed_field.text().strip(),
        )


FORM_CLASSES = (
    CollisionsForm,
    CrossingsForm,
    PlacementsForm,
    SynthesesForm,
    PredecessorsForm,
    StabiliseForm,
    UnknownCellsForm,
    SoupsForm,
)
