"""Commands that open an input form, or that report their result in a banner."""

import re
from collections.abc import Callable
from functools import partial

from PySide6.QtGui import QGuiApplication

from sparse_life.chance import DETERMINISTIC_CHANCE
from sparse_life.editor.editor import Editor
from sparse_life.editor.operations import regions
from sparse_life.editor.operations import selection as selection_operations
from sparse_life.editor.operations.random_fill import NO_SYMMETRY, SYMMETRIES, validate_fill
from sparse_life.editor.snapshot import Snapshot
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.geometry import Box, create_centred_box
from sparse_life.objects.identification import identifier, identity
from sparse_life.rules.random_stream import generate_seed
from sparse_life.simulation import Simulation
from sparse_life.values.parsers import parse_seed, parse_size

from ..canvas.canvas import Canvas
from ..canvas.notifications import NotificationController
from ..probability_format import parse_percentage
from .forms import FormDialog, FormField, parse_coordinate, parse_target_generation

_DEFAULT_SOUP_SIZE = 256
_LONG_APGCODE_REGEX = re.compile(r"\b(x[spq]\d+_[0-9a-z]{24})[0-9a-z]{16,}")
_INSIDE_LABEL = "The selection or stamp"
_OUTSIDE_LABEL = "Everything outside the selection"


class DialogCommands:
    def __init__(
        self, workspace: Workspace, canvas: Canvas, notifications: NotificationController
    ) -> None:
        self._workspace = workspace
        self._canvas = canvas
        self._notifications = notifications

    def _open_form(
        self, title: str, hint: str, fields: list[FormField], on_submit: Callable[..., object]
    ) -> None:
        FormDialog(self._canvas.window(), title, hint, fields, on_submit).open()

    def go_to_generation(self) -> None:
        def submit_seek(target: tuple[int, bool]) -> None:
            generation, is_relative = target

            def seek_to_target(editor: Editor) -> None:
                editor.player.seek_to_generation(
                    generation + (editor.simulation.generation if is_relative else 0)
                )

            self._workspace.submit_action(seek_to_target, error_prefix="Cannot go there")

        hint = "Such as 5,206, 1e12 or 2^100. With + or - in front, it counts from here."
        self._open_form(
            "Go to Generation",
            hint,
            [FormField("Generation", "", parse_target_generation)],
            submit_seek,
        )

    def go_to_cell(self) -> None:
        x, y = self._workspace.view.camera.centre
        fields = [
            FormField("x", str(x), parse_coordinate),
            FormField("y", str(y), parse_coordinate),
        ]
        hint = "x grows to the right and y downward. Such as -120, 2^64 or 1e30+5."
        self._open_form("Go to Cell", hint, fields, self._workspace.view.centre_on_cell)

    def prompt_move_offset(self) -> None:
        def submit_move(dx: int, dy: int) -> None:
            self._workspace.submit_action(
                lambda editor: selection_operations.move_selection(editor, dx, dy), "Moving"
            )

        fields = [FormField("dx", "0", parse_coordinate), FormField("dy", "0", parse_coordinate)]
        self._open_form("Move By", "In cells, to the right and downward.", fields, submit_move)

    def prompt_advance_count(self) -> None:
        def submit_advance(offset: tuple[int, bool], region_label: str) -> None:
            action = (
                selection_operations.advance_outside_selection
                if region_label == _OUTSIDE_LABEL
                else selection_operations.advance_selection
            )
            self._workspace.submit_action(lambda editor: action(editor, offset[0]), "Advancing")

        fields = [
            FormField("Generations", "", parse_target_generation),
            FormField("Advance", _INSIDE_LABEL, choices=[_INSIDE_LABEL, _OUTSIDE_LABEL]),
        ]
        hint = "Each runs alone, with no noise. A negative number rewinds ships and oscillators."
        self._open_form("Advance By", hint, fields, submit_advance)

    def change_state(self) -> None:
        workspace = self._workspace
        transition = workspace.snapshot.simulation.rule.transition
        state_names = [
            f"{state}: {transition.state_names.get(state, '')}".strip(": ")
            for state in range(transition.states)
        ]

        def submit_state_change(old_name: str, new_name: str) -> None:
            action = partial(
                regions.change_state,
                old_state=state_names.index(old_name),
                new_state=state_names.index(new_name),
            )
            workspace.submit_action(action, "Changing the state")

        fields = [
            FormField("From", state_names[workspace.drawing_state], choices=state_names),
            FormField("To", state_names[0], choices=state_names),
        ]
        self._open_form(
            "Change State",
            "In the selection, or else on the whole board.",
            fields,
            submit_state_change,
        )

    def add_bookmark(self) -> None:
        view = self._workspace.view

        def store_bookmark(name: str) -> None:
            other_bookmarks = [bookmark for bookmark in view.bookmarks if bookmark.name != name]
            view.bookmarks = [*other_bookmarks, view.create_bookmark(name or default_name)]

        default_name = f"Place {len(view.bookmarks) + 1}"
        hint = "View > Bookmarks comes back to this place and scale."
        self._open_form(
            "Add a Bookmark", hint, [FormField("Name", default_name, str.strip)], store_bookmark
        )

    def identify_pattern(self) -> None:
        """Identify the selection in isolation on an unbounded board, or else the whole board."""

        def classify_target(editor: Editor) -> tuple[str, identity.Classification]:
            simulation = editor.simulation.replace(chance=DETERMINISTIC_CHANCE)
            target_description = "The board"
            if editor.selection:
                clip = editor.copy_selection()
                target_description = "The selection"
                rule = clip.rule.to_unbounded()
                simulation = Simulation(clip.states, rule, generation=simulation.generation)
            target_description += (
                "" if editor.simulation.chance.is_deterministic else ", with no noise"
            )
            return target_description, identifier.identify(simulation)

        def show_classification(result: tuple[str, identity.Classification]) -> None:
            target_description, classification = result
            text = (
                "; ".join(
                    [f"{target_description}: {classification}", *classification.format_details()]
                )
                + "."
            )
            apgcode = classification.apgcode
            text = _LONG_APGCODE_REGEX.sub(r"\1…", text)
            if apgcode and apgcode not in text:
                copy_apgcode = partial(QGuiApplication.clipboard().setText, apgcode)
                self._notifications.show_keyed_message(
                    text, simulation, "Copy the apgcode", copy_apgcode
                )
            else:
                self._notifications.show_keyed_message(text, simulation)

        def simulation(snapshot: Snapshot) -> object:
            """Return a key that changes on an edit or a new selection, but not during a run."""
            return snapshot.document_token, snapshot.version, snapshot.selection

        self._workspace.submit_action(
            classify_target, "Identifying", on_success=show_classification
        )

    def prompt_random_fill(self) -> None:
        """Prompt for a random fill of the selection, or of a centred box if there is none.

        The box is centred on a bounded board, and otherwise on the viewport.
        """
        selection = self._canvas.selection
        state = self._workspace.drawing_state
        topology = self._workspace.snapshot.simulation.rule.topology
        x, y = (0, 0) if topology.is_bounded else self._canvas.camera.centre

        def submit_fill(box: Box, density: float, seed: int, symmetry: str) -> None:
            validate_fill(box, symmetry)
            self._workspace.submit_action(
                lambda editor: selection_operations.fill_random_cells(
                    editor, box, density, seed, state, symmetry
                ),
                "Filling",
                error_prefix="Cannot fill",
                on_success=None if selection else lambda _: self._workspace.view.fit_camera(box),
            )

        def parse_box(text: str) -> Box:
            box = create_centred_box(*parse_size(text))
            return box._replace(x=box.x + x, y=box.y + y)

        fields = [
            FormField("Density", "50%", parse_percentage),
            FormField("Seed", str(generate_seed()), parse_seed),
            FormField("Symmetry", NO_SYMMETRY, choices=list(SYMMETRIES)),
        ]
        if selection:
            hint = "Fills the selection. The same seed always gives the same cells."
            self._open_form("Random Fill", hint, fields, partial(submit_fill, selection))
        else:
            size = (
                f"{topology.width or _DEFAULT_SOUP_SIZE} x {topology.height or _DEFAULT_SOUP_SIZE}"
            )
            region_name = "board" if topology.is_bounded else "view"
            hint = f"Fills the middle of the {region_name}, as nothing is selected."
            self._open_form(
                "Random Fill", hint, [FormField("Size", size, parse_box), *fields], submit_fill
            )
