"""The editor: a document, its playback controller and its floating clip.

`Editor` has only the primitive operations. The others are functions that take an editor, in
`document_io` and `operations`, and the `Edit` classes in `operations.edits`.
"""

from collections.abc import Callable

from ..errors import (
    ArgumentError,
)
from ..geometry import Box, Cell
from ..pattern import Pattern
from ..rule import Rule
from ..simulation import Simulation
from ..state_conversion import is_on_board
from ..states import States
from .model.clip import Clip, copy_selection
from .model.document import Document, FloatingSelection
from .playback.player import PlaybackController


class Editor:
    def __init__(
        self, show_warning: Callable[[str], None], initial_simulation: Simulation | None = None
    ) -> None:
        self.show_warning = show_warning
        self.player = PlaybackController(Document(initial_simulation or Simulation(Pattern())))
        self.floating_clip: Clip | None = None  # A paste that has not been committed.
        self.anchor_cell: Cell = 0, 0  # The cell of `floating_clip` that is under the pointer.
        self.discarded_version: object = None  # The version that the user has agreed to discard.
        self.selected_rule: Rule | None = None  # The last rule that the user set explicitly.

    @property
    def document(self) -> Document:
        return self.player.document

    @property
    def simulation(self) -> Simulation:
        return self.document.simulation

    @property
    def selection(self) -> Box | None:
        return self.document.state.selection

    @property
    def floating_selection(self) -> FloatingSelection | None:
        return self.document.state.floating_selection

    def copy_selection(self) -> Clip:
        return (
            self.floating_selection.clip
            if self.floating_selection
            else copy_selection(self.simulation, self.selection)
        )

    def undo(self) -> None:
        self.player.stop()
        self.document.undo()

    def redo(self) -> None:
        self.player.stop()
        self.document.redo()

    def reset(self) -> None:
        self.player.stop()
        self.document.reset()

    def seek_to_last_edit(self) -> None:
        self.player.stop()
        edited_board = self.document.state.latest_event.find_last_edit(self.simulation.generation)
        self.player.seek_to_generation(edited_board.generation)

    def rebase_timeline(self) -> None:
        self.player.stop()
        current = self.simulation
        first_generation = current.generation % 2 if current.rule.transition.is_alternating else 0
        self.document.start_new_timeline(
            "Start from Here", current.replace(generation=first_generation)
        )
        if first_generation:
            self.show_warning(
                "under this B0 rule an odd generation must stay odd, so it is generation 1"
            )

    def set_selection(self, box: Box | None) -> None:
        self.document.set_selection(box and self.simulation.rule.topology.clip_box(box))

    def set_cells(
        self,
        label: str,
        states: States,
        selection: Box | None,
        floating_selection: FloatingSelection | None = None,
    ) -> None:
        if not is_on_board(states, self.simulation.rule):
            raise ArgumentError("the edit would put live cells outside the board")
        if states != self.simulation.states or selection != self.selection:
            self.document.record_edit(
                label, self.simulation.replace(states=states), selection, floating_selection
            )
        else:
            self.document.set_selection(selection, floating_selection)

    def set_board(
        self, label: str, simulation: Simulation, selection: Box | None, is_run: bool
    ) -> None:
        """Replace the board and the selection, as the undo step `label`.

        `is_run` means that `simulation` is the result of advancing the current board. That is not
        recorded as an edit, unless the timeline has later events. An earlier generation starts a
        new timeline.
        """
        current = self.simulation
        if simulation.generation < current.generation:
            self.document.start_new_timeline(label, simulation)
        elif (
            is_run
            and current.generation < simulation.generation
            and self.document.state.latest_event.generation <= current.generation
        ):
            self.document.record_advance(simulation, None)
        elif simulation != current:
            self.document.record_edit(label, simulation, self.selection)
        if selection != self.selection:
            self.set_selection(selection)
