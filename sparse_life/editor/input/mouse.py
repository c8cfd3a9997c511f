"""Mouse input on the board. A drag is a generator that yields its edit after each move.

An edit is previewed from the button press until a snapshot includes it.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

from ...geometry import Box, Cell
from ..construction.snap import SnapTargets
from ..operations.edits import DeferredPaste, Edit, EditPreview, PasteEdit, SnappedPasteEdit
from ..viewport.camera import Camera
from ..workspace.workspace import Workspace

type Pixel = tuple[int, int]
type DragGenerator = Iterator[Edit | None]  # A drag that only pans the view yields None.

_DRAG_THRESHOLD_PIXELS = 3
_SNAP_RADIUS_PIXELS = 24


class MouseController:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.handle_radius_pixels = 5  # The hit radius of the selection's edges.
        self.is_left_button = self.has_shift = self.has_control = self.has_moved = False
        self.snap_targets: SnapTargets | None = None
        self.are_snap_targets_complete = False  # False while `snap_targets` may lack some targets.
        self.is_snap_enabled = True  # False while the modifier key is pressed.
        self.active_drag: DragGenerator | None = None
        self.current_edit: Edit | None = None  # The last edit that `active_drag` yielded.
        self._press_position = (0, 0)
        self._is_run_suspended = False
        self._submitted_edits: list[tuple[int, Edit]] = []  # (request number, edit)
        workspace.tab_about_to_switch.connect(self._submitted_edits.clear)

    @property
    def camera(self) -> Camera:
        return self.workspace.view.camera

    @property
    def pointer_pixel(self) -> Pixel:
        return self.workspace.view.pointer_pixel or self._press_position

    @property
    def pointer_cell(self) -> Cell:
        return self.camera.get_cell_at(*self.pointer_pixel)

    @property
    def pointer_box(self) -> Box:
        cells_per_pixel = 1 << max(-self.camera.zoom, 0)
        return Box(*self.pointer_cell, cells_per_pixel, cells_per_pixel)

    @property
    def paste_edit(self) -> PasteEdit | None:
        """The edit that a click would make with the floating clip, or None if there is none."""
        snapshot = self.workspace.snapshot
        if not snapshot.floating_clip:
            return None
        options = self.workspace.options
        snap_targets = self.snap_targets
        if (
            self.is_snap_enabled
            and snap_targets
            and snap_targets.floating_clip is snapshot.floating_clip
        ):
            snap = snap_targets.find_snap_target(
                self._paste_cell, self._snap_radius, options.orientation
            )
            if snap:
                return SnappedPasteEdit(x=0, y=0, mode=options.paste_mode, snap=snap)
        return self._build_unsnapped_paste()

    def paste_floating_clip(self, should_keep_clip: bool) -> None:
        """Paste the floating clip at the pointer. The worker computes the snap if it is unknown."""
        workspace = self.workspace
        paste = self.paste_edit
        is_snap_known = workspace.is_up_to_date and (
            self.are_snap_targets_complete or isinstance(paste, SnappedPasteEdit)
        )
        if self.is_snap_enabled and not (is_snap_known or workspace.snapshot.is_running):
            unsnapped_paste = self._build_unsnapped_paste()
            paste = DeferredPaste(
                unsnapped_paste.x,
                unsnapped_paste.y,
                unsnapped_paste.mode,
                cell=self._paste_cell,
                snap_radius=self._snap_radius,
                orientation=workspace.options.orientation,
                visible_box=self.camera.visible_box,
            )
        if paste:
            workspace.submit_action(
                replace(paste, should_keep_clip=should_keep_clip).apply, "Pasting"
            )

    @property
    def _paste_cell(self) -> Cell:
        return self.pointer_cell if self.workspace.view.pointer_pixel else self.camera.centre

    @property
    def _snap_radius(self) -> int:
        """The snapping distance in cells, at the current zoom."""
        return _SNAP_RADIUS_PIXELS << max(-self.camera.zoom, 0) >> max(self.camera.zoom, 0)

    def _build_unsnapped_paste(self) -> PasteEdit:
        snapshot = self.workspace.snapshot
        assert snapshot.floating_clip
        x, y = self._paste_cell
        left, top, _, _ = snapshot.floating_clip.box
        anchor_x, anchor_y = snapshot.anchor_cell
        return PasteEdit(x + left - anchor_x, y + top - anchor_y, self.workspace.options.paste_mode)

    @property
    def pending_edits(self) -> list[Edit]:
        """The edits that the snapshot does not include yet, oldest first."""
        completed_count = self.workspace.snapshot.completed_request_count
        self._submitted_edits[:] = (
            entry for entry in self._submitted_edits if entry[0] > completed_count
        )
        return [edit for _, edit in self._submitted_edits] + [
            edit for edit in (self.current_edit, self.paste_edit) if edit
        ]

    def create_previews(self) -> list[EditPreview]:
        """Return a preview of the snapshot's selection, then one for each of `pending_edits`."""
        previews = [EditPreview(self.workspace.snapshot.selection)]
        for edit in self.pending_edits:
            previews.append(edit.create_preview(self.workspace.snapshot, previews[-1].selection))
        return previews

    def find_selection_handle(self) -> tuple[int, int] | None:
        """Return the selection handle under the pointer, or None if there is none.

        For x and for y, -1 is the left or top edge, 1 is the opposite edge, and 0 is the interior.
        """
        box = self.create_previews()[-1].selection
        pointer = self.workspace.view.pointer_pixel
        if not (pointer and (pixel_box := box and self.camera.get_pixel_box(box))):
            return None
        handle_x = _find_axis_handle(
            pointer[0] - pixel_box.x, pixel_box.width, self.handle_radius_pixels
        )
        handle_y = _find_axis_handle(
            pointer[1] - pixel_box.y, pixel_box.height, self.handle_radius_pixels
        )
        return None if handle_x is None or handle_y is None else (handle_x, handle_y)

    def on_press(
        self, drag: DragGenerator, is_left_button: bool, has_shift: bool, has_control: bool = False
    ) -> None:
        self.has_control = has_control
        self.is_left_button = is_left_button
        self.has_shift = has_shift
        self.has_moved = False
        self._press_position = self.pointer_pixel
        self.active_drag = drag
        self.on_move()
        self._set_run_suspended(bool(self.current_edit and self.current_edit.description))

    def on_move(self) -> None:
        if self.active_drag:
            self.has_moved |= (
                math.dist(self.pointer_pixel, self._press_position) > _DRAG_THRESHOLD_PIXELS
            )
            self.current_edit = next(self.active_drag, self.current_edit)

    def on_release(self) -> None:
        if self.current_edit:
            self._submitted_edits.append(
                (self.workspace.submit_action(self.current_edit.apply), self.current_edit)
            )
        self.cancel_drag()

    def cancel_drag(self) -> None:
        self.active_drag = self.current_edit = None
        self._set_run_suspended(False)

    def _set_run_suspended(self, is_suspended: bool) -> None:
        if is_suspended != self._is_run_suspended:
            self._is_run_suspended = is_suspended
            self.workspace.submit_action(lambda editor: editor.player.set_suspended(is_suspended))


def _find_axis_handle(offset: int, length: int, radius: int) -> int | None:
    inner_radius = min(radius, length // 5)  # A small box keeps an interior to drag.
    if not -radius <= offset < length + radius:
        return None
    return -1 if offset < inner_radius else 1 if offset >= length - inner_radius else 0
