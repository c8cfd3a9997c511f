"""The view that renders the board. It handles no mouse input.

Qt's scene coordinates are doubles, which are too imprecise for an unbounded board. The scene is
therefore the viewport in device pixels. The cells are one raster in its background, and its only
items are the selection and paste frames.
"""

from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEvent, QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QResizeEvent, QTransform
from PySide6.QtWidgets import QFrame, QGraphicsRectItem, QGraphicsScene, QGraphicsView

from sparse_life.editor.model.clip import Clip
from sparse_life.editor.model.identity_key import IdentityKey
from sparse_life.editor.operations.edits import EditPreview
from sparse_life.editor.snapshot import Snapshot
from sparse_life.editor.viewport.camera import Camera
from sparse_life.editor.workspace.workspace import Workspace
from sparse_life.experiments.occupancy import OccupancyMap
from sparse_life.finders.circuits.lanes import Lane
from sparse_life.geometry import Box
from sparse_life.rules.transition import Transition
from sparse_life.runtime.arrays import Array
from sparse_life.states import States

from ..theme import THEMES, Theme
from . import cell_painter, overlays

_FRAME_FILL_ALPHA = 34
_MIN_FRAME_PIXELS = 7  # This keeps a selection visible at any zoom level.


class BoardView(QGraphicsView):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self.theme: Theme = THEMES["dark"]
        self.previews = [EditPreview(None)]  # Items after the first are previews of pending edits.
        # If set, it is painted instead of the cells.
        self.occupancy_map: OccupancyMap | None = None
        self.lanes: list[Lane] = []
        # Lanes of the hovered object, or of the floating clip or selection.
        self.highlighted_lanes: list[Lane] = []
        self._is_view_empty = False
        self._occupancy_image_cache: tuple[Camera, IdentityKey, tuple[Array, int, int]] | None = (
            None
        )

        self.setScene(QGraphicsScene(self))
        self._selection_frame = self.scene().addRect(QRectF())
        self._paste_frame = self.scene().addRect(QRectF())
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignTop)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setViewportUpdateMode(QGraphicsView.ViewportUpdateMode.FullViewportUpdate)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.viewport().setAutoFillBackground(False)
        workspace.tab_switched.connect(self._sync_camera_to_viewport)

    @property
    def selection(self) -> Box | None:
        return self.previews[-1].selection

    @property
    def floating_clip(self) -> Clip | None:
        """The floating clip at the position where it would be pasted, or None."""
        return self.previews[-1].floating_clip

    @property
    def is_editing(self) -> bool:
        return len(self.previews) > 1

    @property
    def snapshot(self) -> Snapshot:
        return self._workspace.snapshot

    @property
    def camera(self) -> Camera:
        return self._workspace.view.camera

    def refresh_view(self) -> None:
        if self._is_hexagonal_view != self.camera.is_sheared:
            self._sync_camera_to_viewport()
        colour = (
            self.theme.paste_colour
            if self.snapshot.floating_selection
            else self.theme.accent_colour
        )
        self._update_frame(self._selection_frame, self.selection, colour)
        paste_box = self.floating_clip.box if self.floating_clip else None
        self._update_frame(self._paste_frame, paste_box, self.theme.paste_colour)
        self.viewport().update()

    def _update_frame(self, frame: QGraphicsRectItem, box: Box | None, colour: str) -> None:
        pixel_box = box and self.camera.get_pixel_box(box)
        frame.setVisible(bool(pixel_box))
        if pixel_box:
            fill_colour = QColor(colour)
            fill_colour.setAlpha(_FRAME_FILL_ALPHA)
            padding = max(_MIN_FRAME_PIXELS - max(pixel_box[2:]), 0) // 2
            frame.setRect(QRectF(*pixel_box).adjusted(-padding, -padding, padding, padding))
            frame.setBrush(fill_colour)
            pen = QPen(QColor(colour), round(self.devicePixelRatioF()))
            pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
            frame.setPen(pen)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._sync_camera_to_viewport()

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DevicePixelRatioChange:
            self._sync_camera_to_viewport()
        return super().event(event)

    def scrollContentsBy(self, dx: int, dy: int) -> None:
        """Do nothing: panning moves the camera, and the scene never scrolls."""

    def _sync_camera_to_viewport(self) -> None:
        pixel_ratio = self.devicePixelRatioF()
        size = self.viewport().size()
        # Add one pixel, since the viewport may start in the middle of a device pixel.
        width, height = int(size.width() * pixel_ratio) + 1, int(size.height() * pixel_ratio) + 1
        is_sheared = self._is_hexagonal_view
        shear = QTransform(1, 0, -0.5 if is_sheared else 0, 1, 0, 0)
        self.setTransform(shear * QTransform.fromScale(1 / pixel_ratio, 1 / pixel_ratio))
        # With shear, the scene's bottom corner is half its height left of the viewport's.
        shift = height // 2 if is_sheared else 0
        self.setSceneRect(
            shift, 0, max(size.width() * pixel_ratio - shift, 1), size.height() * pixel_ratio
        )
        camera = replace(self.camera, width=width + shift, height=height, is_sheared=is_sheared)
        self._workspace.view.set_camera(camera)

    @property
    def _is_hexagonal_view(self) -> bool:
        is_hexagonal = self.snapshot.simulation.rule.transition.is_hexagonal
        return is_hexagonal and self._workspace.options.shows_hexagons

    def drawBackground(self, painter: QPainter, rect: QRectF | QRect) -> None:
        camera = self.camera
        theme = self.theme
        simulation = self.snapshot.simulation
        painter.save()
        device_transform = painter.deviceTransform()
        # Align to integer device pixels to avoid blurring.
        painter.translate(-(device_transform.dx() % 1), -(device_transform.dy() % 1))

        is_dragging = any(not preview.floating_clip for preview in self.previews[1:])
        if self.occupancy_map and not is_dragging:
            self._paint_occupancy_map(painter, self.occupancy_map)
        else:
            self._paint_cells(painter)
        for preview in self.previews:
            if cleared_pixel_box := preview.cleared_box and camera.get_pixel_box(
                preview.cleared_box
            ):
                painter.fillRect(QRect(*cleared_pixel_box), QColor(theme.board_colour))
            for states, box in preview.overlays:
                self._paint_overlay(painter, states, simulation.rule.transition, box)
        if (floating_selection := self.snapshot.floating_selection) and not is_dragging:
            self._paint_clip(painter, floating_selection.clip, floating_selection.background)
        if self.floating_clip:
            self._paint_clip(painter, self.floating_clip, simulation.states)
        if secondary_highlight := self._workspace.view.secondary_highlight:
            overlays.paint_highlight(painter, camera, secondary_highlight, theme.accent_colour)
        if highlight := self._workspace.view.highlight:
            overlays.paint_highlight(painter, camera, highlight, theme.overlap_colour)
        if self._workspace.options.shows_grid:
            cell_painter.paint_grid(painter, camera, theme)
        cell_painter.paint_board_border(painter, camera, theme, simulation.rule.topology)
        overlays.paint_lanes(painter, camera, self.lanes, theme.accent_colour)
        overlays.paint_lanes(painter, camera, self.highlighted_lanes, theme.paste_colour)
        painter.restore()
        needs_direction_arrow = self._is_view_empty and not (self.occupancy_map or self.is_editing)
        if needs_direction_arrow and (bounds := simulation.states.bounds):
            painter.save()
            painter.resetTransform()
            overlays.paint_direction_arrow(
                painter, QRectF(self.viewport().rect()), camera, bounds, theme
            )
            painter.restore()

    def _paint_cells(self, painter: QPainter) -> None:
        camera = self.camera
        theme = self.theme
        simulation = self.snapshot.simulation
        image, x, y = camera.render_image(simulation.states, simulation.rule.transition)
        colours = cell_painter.create_colour_table(
            image.get_palette(simulation.rule.transition, theme.colour_scheme)
        )
        pixels = image.pixels
        previous_pattern = self.snapshot.previous_pattern
        self._is_view_empty = not pixels.any()
        shows_changes = self._workspace.options.shows_changes and simulation.rule.states == 2
        if shows_changes and camera.zoom >= 0 and previous_pattern is not None:
            was_alive = camera.render_intensities(previous_pattern)[0] & 1
            colour_index_by_change = np.array(
                [0, cell_painter.BIRTH_COLOUR_INDEX, cell_painter.DEATH_COLOUR_INDEX, 1], np.uint8
            )
            pixels = colour_index_by_change[pixels | was_alive << 1]
            colours[cell_painter.BIRTH_COLOUR_INDEX] = QColor(theme.birth_colour).rgba()
            colours[cell_painter.DEATH_COLOUR_INDEX] = QColor(theme.death_colour).rgba()
        for preview in self.previews:
            if preview.cells and camera.zoom >= 0:
                self._add_stroke(pixels, preview)
        cell_painter.paint_intensities(painter, camera, pixels, x, y, colours)

    def _paint_occupancy_map(self, painter: QPainter, occupancy_map: OccupancyMap) -> None:
        """Paint `occupancy_map`. Its intensities are slow to compute, so they are cached."""
        if self._occupancy_image_cache is None or self._occupancy_image_cache[:2] != (
            self.camera,
            IdentityKey(occupancy_map),
        ):
            intensities = cell_painter.compute_occupancy_intensities(self.camera, occupancy_map)
            self._occupancy_image_cache = self.camera, IdentityKey(occupancy_map), intensities
        colours = cell_painter.create_heat_map_colours(self.theme.heat_map_colours)
        cell_painter.paint_intensities(
            painter, self.camera, *self._occupancy_image_cache[2], colours
        )

    def _add_stroke(self, intensities: Array, stroke: EditPreview) -> None:
        left, top = self.camera.get_cell_at(0, 0)
        row_count, column_count = intensities.shape
        offsets = ((x - left, y - top) for x, y in stroke.cells)
        visible_indices = [
            y * column_count + x for x, y in offsets if 0 <= x < column_count and 0 <= y < row_count
        ]
        intensities[np.unravel_index(np.array(visible_indices, np.intp), intensities.shape)] = (
            stroke.state
        )

    def _paint_clip(self, painter: QPainter, clip: Clip, background_states: States) -> None:
        """Paint `clip` and its overlap with `background_states`.

        A two-state clip is painted in the theme's paste colour.
        """
        colour = self.theme.paste_colour if len(clip.states.planes) == 1 else None
        self._paint_overlay(painter, clip.states, clip.rule.transition, clip.box, colour)
        if self.camera.zoom >= 0 and (pixel_box := self.camera.get_pixel_box(clip.box, margin=0)):
            clip_camera = self.camera.crop_viewport(pixel_box)
            cells, x, y = clip_camera.render_intensities(clip.states.occupied)
            has_markings = self.snapshot.simulation.rule.transition.has_markings
            overlap = (
                cells
                & clip_camera.render_intensities(
                    background_states.get_plane(0) if has_markings else background_states.occupied
                )[0]
            )
            colours = cell_painter.create_overlay_colours(self.theme.overlap_colour)
            cell_painter.paint_intensities(
                painter, clip_camera, overlap, x + pixel_box.x, y + pixel_box.y, colours
            )

    def _paint_overlay(
        self,
        painter: QPainter,
        states: States,
        transition: Transition,
        box: Box,
        colour: str | None = None,
    ) -> None:
        if pixel_box := self.camera.get_pixel_box(box):
            image, x, y = self.camera.crop_viewport(pixel_box).render_image(states, transition)
            x, y = x + pixel_box.x, y + pixel_box.y
            state_colours = cell_painter.create_colour_table(
                image.get_palette(transition, self.theme.colour_scheme)
            )
            colours = (
                cell_painter.create_overlay_colours(colour) if colour else [0, *state_colours[1:]]
            )
            painter.save()
            painter.setClipRect(QRect(*pixel_box))
            cell_painter.paint_intensities(painter, self.camera, image.pixels, x, y, colours)
            painter.restore()
