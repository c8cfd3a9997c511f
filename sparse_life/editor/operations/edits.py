"""Mouse edits, as immutable values.

The worker applies an edit, the canvas paints its preview until then, and the Future dock simulates
its result. An edit contains no pattern, so the GUI thread can compare two without a lock.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, NamedTuple

from ...geometry import Box, Cell
from ...pattern import Pattern
from ...simulation import Simulation
from ...state_conversion import clip_to_board
from ...states import States
from ..construction.snap import ConduitSnapTarget, LaneSnap, find_nearby_snap_targets
from ..editor import Editor
from ..model.clip import Clip, PasteMode
from ..model.document import FloatingSelection
from ..model.object_index import can_index_objects, find_object_cells
from ..snapshot import Snapshot
from .paste import commit_paste
from .regions import flood_fill_region
from .selection import add_to_selection, move_selection, select_object


class EditPreview(NamedTuple):
    """The layers that the canvas paints over a snapshot, in order. Creating them takes no lock."""

    selection: Box | None
    cells: Collection[Cell] = ()  # Painted in `state`.
    state: int = 0
    cleared_box: Box | None = None
    overlays: Sequence[tuple[States, Box]] = ()  # Each overlay is clipped to its box.
    floating_clip: Clip | None = None


class Edit(ABC):
    description: ClassVar[str] = ""  # The label in the Future dock. Empty if no cell changes.

    @abstractmethod
    def apply(self, editor: Editor) -> None: ...

    @abstractmethod
    def create_preview(self, snapshot: Snapshot, selection: Box | None) -> EditPreview:
        """Return the edit's preview. `selection` is the selection after earlier pending edits."""

    def compute_result_states(self, snapshot: Snapshot) -> States:
        return snapshot.simulation.states


@dataclass(frozen=True)
class StrokeEdit(Edit):
    cells: Collection[Cell]
    state: int  # State 0 erases.
    description = "the stroke"

    def apply(self, editor: Editor) -> None:
        label = "Drawing" if self.state else "Erasing"
        editor.set_cells(label, self._draw_on_board(editor.simulation), editor.selection)

    def create_preview(self, snapshot: Snapshot, selection: Box | None) -> EditPreview:
        return EditPreview(selection, self.cells, self.state)

    def compute_result_states(self, snapshot: Snapshot) -> States:
        return self._draw_on_board(snapshot.simulation)

    def _draw_on_board(self, board: Simulation) -> States:
        stroke = clip_to_board(
            States.from_pattern(Pattern(self.cells), self.state or 1), board.rule
        )
        return board.states | stroke if self.state else board.states - stroke.occupied


@dataclass(frozen=True)
class SelectEdit(Edit):
    box: Box | None
    clicked_cell: Cell | None = None  # If `box` is None, the object at this cell is selected.

    def apply(self, editor: Editor) -> None:
        if self.clicked_cell and not self.box:
            select_object(editor, self.clicked_cell)
        else:
            editor.set_selection(self.box)

    def create_preview(self, snapshot: Snapshot, selection: Box | None) -> EditPreview:
        return EditPreview(self.box)


@dataclass(frozen=True)
class ExtendSelectionEdit(SelectEdit):
    """Adds the cells in `box`, or the object at `clicked_cell`, to the selection."""

    def apply(self, editor: Editor) -> None:
        if self.box:
            add_to_selection(editor, editor.simulation.states.occupied.crop(self.box))
        elif self.clicked_cell:
            add_to_selection(editor, find_object_cells(editor.simulation, self.clicked_cell))

    def create_preview(self, snapshot: Snapshot, selection: Box | None) -> EditPreview:
        return EditPreview(self.box or selection)


@dataclass(frozen=True)
class FloodFillEdit(Edit):
    cell: Cell
    state: int

    def apply(self, editor: Editor) -> None:
        flood_fill_region(editor, self.cell, self.state)

    def create_preview(self, snapshot: Snapshot, selection: Box | None) -> EditPreview:
        return EditPreview(selection)


@dataclass(frozen=True)
class MoveEdit(Edit):
    """Moves the selection and its cells by (`dx`, `dy`)."""

    source_box: Box
    dx: int
    dy: int
    description = "the move"

    def apply(self, editor: Editor) -> None:
        move_selection(editor, self.dx, self.dy)

    def create_preview(self, snapshot: Snapshot, selection: Box | None) -> EditPreview:
        source_box = self.source_box
        destination_box = source_box._replace(x=source_box.x + self.dx, y=source_box.y + self.dy)
        selected_states = snapshot.simulation.states
        background_overlays = []
        if snapshot.floating_selection:
            selected_states = snapshot.floating_selection.clip.states
            background_overlays = [(snapshot.floating_selection.background, source_box)]
        overlays = [
            *background_overlays,
            (selected_states.translate(self.dx, self.dy), destination_box),
        ]
        return EditPreview(destination_box, cleared_box=source_box, overlays=overlays)

    def compute_result_states(self, snapshot: Snapshot) -> States:
        clip, background = snapshot.floating_selection or FloatingSelection.from_selection(
            snapshot.simulation, self.source_box
        )
        return background | clip.states.translate(self.dx, self.dy)


@dataclass(frozen=True)
class PasteEdit(Edit):
    """Pastes the floating clip with its top-left corner at (`x`, `y`)."""

    x: int
    y: int
    mode: PasteMode
    should_keep_clip: bool = False
    description = "the stamp"

    def apply(self, editor: Editor) -> None:
        commit_paste(editor, self.x, self.y, self.mode, self.should_keep_clip)

    def create_preview(self, snapshot: Snapshot, selection: Box | None) -> EditPreview:
        clip = snapshot.floating_clip
        return EditPreview(selection, floating_clip=clip and clip.with_position(self.x, self.y))

    def compute_result_states(self, snapshot: Snapshot) -> States:
        clip = snapshot.floating_clip
        board = snapshot.simulation
        return (
            clip.with_position(self.x, self.y).paste_onto_board(board, self.mode)
            if clip
            else board.states
        )


@dataclass(frozen=True)
class SnappedPasteEdit(PasteEdit):
    """Pastes the floating part with the position, orientation and phase of `snap`."""

    snap: LaneSnap | ConduitSnapTarget = field(kw_only=True)

    def apply(self, editor: Editor) -> None:
        if editor.floating_clip:
            editor.set_cells("Paste", self._paste_onto_board(editor.simulation), editor.selection)
            editor.floating_clip = editor.floating_clip if self.should_keep_clip else None

    def create_preview(self, snapshot: Snapshot, selection: Box | None) -> EditPreview:
        return EditPreview(selection, floating_clip=self.snap.clip)

    def compute_result_states(self, snapshot: Snapshot) -> States:
        return self._paste_onto_board(snapshot.simulation)

    def _paste_onto_board(self, board: Simulation) -> States:
        return self.snap.clip.paste_onto_board(board, PasteMode.OR)


@dataclass(frozen=True, kw_only=True)
class DeferredPaste(PasteEdit):
    """A paste whose snap is not known yet. `apply` computes it, and falls back to (`x`, `y`).

    `cell`, `snap_radius` and `orientation` are the arguments of `SnapTargets.find_snap_target`.
    If the board has too many cells to analyse, only those in `visible_box` are considered.
    """

    cell: Cell
    snap_radius: int
    orientation: int
    visible_box: Box

    def apply(self, editor: Editor) -> None:
        board = editor.simulation
        box = None if can_index_objects(board.states.occupied) else self.visible_box
        snap_targets = editor.floating_clip and find_nearby_snap_targets(
            editor.floating_clip, board, box, self.cell
        )
        if snap := snap_targets and snap_targets.find_snap_target(
            self.cell, self.snap_radius, self.orientation
        ):
            SnappedPasteEdit(0, 0, self.mode, self.should_keep_clip, snap=snap).apply(editor)
        else:
            super().apply(editor)
