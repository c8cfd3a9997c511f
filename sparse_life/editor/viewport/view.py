"""The view state of one document, and the options that all views share."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

from ...geometry import Box, create_centred_box
from ...pattern import Pattern
from ..model.clip import PasteMode
from ..snapshot import Snapshot
from .camera import MAX_ZOOM, MIN_ZOOM, Camera

_EMPTY_VIEW_BOX = create_centred_box(64, 48)


@dataclass(frozen=True)
class ViewOptions:
    tool: str = "draw"  # A key of `tools.TOOLS`.
    paste_mode: PasteMode = PasteMode.OR
    shows_grid: bool = True
    shows_changes: bool = False
    shows_hexagons: bool = True  # It applies only to hexagonal rules.
    shows_lanes: bool = False  # The lane of a hovered or floating spaceship is always shown.
    drawing_state: int = 1
    orientation: int = 0  # An index, modulo their count, into the orientations of a snap.


class Bookmark(NamedTuple):
    """A named camera position and zoom."""

    name: str
    x: int
    y: int
    zoom: int


class DocumentView:
    """The displayed snapshot of a document, with its camera, bookmarks and highlights."""

    def __init__(self, snapshot: Snapshot, on_change: Callable[[], object]) -> None:
        self.snapshot = snapshot
        self.camera = Camera()
        self.is_following = False
        self.pointer_pixel: tuple[int, int] | None = None  # The pixel under the mouse pointer.
        self.bookmarks: list[Bookmark] = []
        self.highlight: Pattern | None = None  # Ready to render. Cleared when the board changes.
        self.secondary_highlight: Pattern | None = None  # Set and cleared with `highlight`.
        self._on_change = on_change

    def set_snapshot(self, snapshot: Snapshot) -> None:
        previous_snapshot = self.snapshot
        self.snapshot = snapshot
        if snapshot.simulation.states is not previous_snapshot.simulation.states:
            self.highlight = self.secondary_highlight = None
        if snapshot.document_token is not previous_snapshot.document_token:
            self.bookmarks = []
        bounds = snapshot.simulation.pattern.bounds
        has_generation_changed = (
            snapshot.simulation.generation != previous_snapshot.simulation.generation
        )
        if self.is_following and bounds and has_generation_changed:
            self.set_camera(self.camera.follow_box(bounds))

    def set_camera(self, camera: Camera) -> None:
        if camera != self.camera:
            self.camera = camera
            self._on_change()

    def move_camera(self, camera: Camera) -> None:
        """Move the camera at the user's request, and stop following the pattern."""
        self.camera = camera
        self.set_following(False)

    def create_bookmark(self, name: str = "") -> Bookmark:
        return Bookmark(name, self.camera.x, self.camera.y, self.camera.zoom)

    def go_to_bookmark(self, bookmark: Bookmark) -> None:
        zoom = min(max(bookmark.zoom, MIN_ZOOM), MAX_ZOOM)
        self.move_camera(replace(self.camera, x=bookmark.x, y=bookmark.y, zoom=zoom))

    def set_highlight(self, cells: Pattern | None, secondary_cells: Pattern | None = None) -> None:
        self.highlight = cells
        self.secondary_highlight = secondary_cells
        self._on_change()

    def set_following(self, is_following: bool) -> None:
        self.is_following = is_following
        if is_following:
            self.fit_camera()
        self._on_change()

    def fit_camera(self, box: Box | None = None) -> None:
        """Fit the camera to `box`, or else to the pattern, or else to the board."""
        simulation = self.snapshot.simulation
        box = box or simulation.states.bounds or simulation.rule.topology.box or _EMPTY_VIEW_BOX
        self.set_camera(self.camera.fit_box(box))

    def fit_selection(self) -> None:
        self.set_following(False)
        self.fit_camera(self.snapshot.selection)

    def centre_on_cell(self, x: int, y: int) -> None:
        self.move_camera(self.camera.centre_on_box(Box(x, y, 1, 1)))

    def zoom_camera(self, steps: int, snap_to_cells: bool = True) -> None:
        """Zoom in by 2^`steps` about the pointer, or about the centre if there is no pointer.

        With `snap_to_cells`, zooming in also pans the nearest live cell under the pointer.
        """
        if steps > 0 and self.pointer_pixel and snap_to_cells:
            pattern = self.snapshot.simulation.states.occupied
            self.move_camera(self.camera.zoom_to_cells(pattern, steps, self.pointer_pixel))
        else:
            self.move_camera(self.camera.zoom_by(steps, self.pointer_pixel))
