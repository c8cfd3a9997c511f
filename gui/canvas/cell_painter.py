"""Painting of cells, grid lines and the board's border. All coordinates are device pixels."""

from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QBrush, QColor, QImage, QPainter, QRegion

from sparse_life.editor.viewport.camera import Camera
from sparse_life.experiments.occupancy import OccupancyMap
from sparse_life.geometry import Box
from sparse_life.pattern import Pattern
from sparse_life.rendering.intensity import DENSITY_BY_INTENSITY, MAX_INTENSITY
from sparse_life.rules.topology import Plane, Topology
from sparse_life.runtime.arrays import Array

from ..theme import Theme, blend_colours
from .hexagons import compute_hexagon_edges, rasterise_hexagons

MIN_GRID_ZOOM = 3
BOLD_GRID_SPACING = 10

MIN_HEXAGON_ZOOM = 2

# A two-state image leaves these colour indices unused, so they mark births and deaths.
BIRTH_COLOUR_INDEX = 2
DEATH_COLOUR_INDEX = 3


def create_colour_table(colours: Array) -> list[int]:
    red, green, blue = colours.astype(np.int64).T
    table: list[int] = (0xFF << 24 | red << 16 | green << 8 | blue).tolist()
    return table


def compute_occupancy_intensities(
    camera: Camera, occupancy_map: OccupancyMap
) -> tuple[Array, int, int]:
    """Return the visible intensities of `occupancy_map`, and the x and y of their first pixel.

    A cell's intensity is proportional to the square root of the fraction of runs in which it is
    alive, so that rarely occupied cells are visible.
    """
    empty_image, x, y = camera.render_intensities(Pattern())
    fractions = np.zeros(empty_image.shape, np.float32)
    for bit_index, bit_plane in enumerate(occupancy_map.digits):
        fractions += (DENSITY_BY_INTENSITY * np.float32(2**bit_index / occupancy_map.runs))[
            camera.render_intensities(bit_plane)[0]
        ]
    return np.ceil(MAX_INTENSITY * np.sqrt(np.minimum(fractions, 1))).astype(np.uint8), x, y


@lru_cache(maxsize=4)
def create_heat_map_colours(gradient_stops: tuple[str, ...]) -> list[int]:
    channels = np.array([QColor(stop).getRgb() for stop in gradient_stops]).T[:3]
    positions = np.linspace(0, len(gradient_stops) - 1, MAX_INTENSITY + 1)
    channel_gradients = (
        np.interp(positions, range(len(gradient_stops)), channel).astype(int).tolist()
        for channel in channels
    )
    return [QColor(*rgb).rgba() for rgb in zip(*channel_gradients, strict=True)]


def create_overlay_colours(colour: str) -> list[int]:
    """Return a colour table in which index 0 is transparent and all other indices are `colour`."""
    return [0] + [QColor(colour).rgba()] * MAX_INTENSITY


def create_image(intensities: Array, colours: list[int]) -> QImage:
    height, width = intensities.shape
    intensities = np.ascontiguousarray(intensities)
    image = QImage(intensities.data, width, height, width, QImage.Format.Format_Indexed8)
    image.setColorTable(colours)
    is_opaque = colours[0] != 0
    # The conversion also makes a copy: until then, the image shares the array's memory.
    return image.convertToFormat(
        QImage.Format.Format_RGB32 if is_opaque else QImage.Format.Format_ARGB32_Premultiplied
    )


def paint_intensities(
    painter: QPainter, camera: Camera, intensities: Array, x: int, y: int, colours: list[int]
) -> None:
    cell_size = 1 << max(camera.zoom, 0)

    def get_pixel_rect(rows: range, columns: range) -> QRect:
        left, top = x + columns.start * cell_size, y + rows.start * cell_size
        return QRect(left, top, len(columns) * cell_size, len(rows) * cell_size)

    full_rect = get_pixel_rect(*map(range, intensities.shape))
    if camera.is_sheared:
        intensities = (
            rasterise_hexagons(intensities, cell_size)
            if camera.zoom >= MIN_HEXAGON_ZOOM
            else intensities
        )
        painter.drawImage(full_rect, create_image(intensities, colours))
        return
    # fillRect is several times faster than drawImage, so use it for the empty margins.
    rows, columns = (
        _find_nonzero_range(intensities.max(axis=1)),
        _find_nonzero_range(intensities.max(axis=0)),
    )
    nonzero_rect = get_pixel_rect(rows, columns)
    painter.save()
    # Overlap by one pixel, so that rounding leaves no gap.
    margins = QRegion(full_rect) - QRegion(nonzero_rect.adjusted(1, 1, -1, -1))
    painter.setClipRegion(margins, Qt.ClipOperation.IntersectClip)
    painter.fillRect(full_rect, QColor.fromRgba(colours[0]))
    painter.restore()
    if rows:
        cropped_intensities = intensities[rows.start : rows.stop, columns.start : columns.stop]
        painter.drawImage(nonzero_rect, create_image(cropped_intensities, colours))


def _find_nonzero_range(maxima: Array) -> range:
    nonzero_indices = np.flatnonzero(maxima)
    return range(nonzero_indices[0], nonzero_indices[-1] + 1) if len(nonzero_indices) else range(0)


def paint_grid(painter: QPainter, camera: Camera, theme: Theme) -> None:
    if camera.zoom < MIN_GRID_ZOOM:
        return
    cell_size = 1 << camera.zoom
    visible_box = camera.visible_box
    left, top = camera.get_cell_pixel((visible_box.x, visible_box.y))
    if camera.is_sheared:
        painter.setBrushOrigin(left, top)
        edge_image = create_image(
            compute_hexagon_edges(cell_size), create_overlay_colours(theme.bold_grid_colour)
        )
        painter.fillRect(0, 0, camera.width, camera.height, QBrush(edge_image))
        return
    for colour, spacing in (
        (QColor(theme.grid_colour), 1),
        (QColor(theme.bold_grid_colour), BOLD_GRID_SPACING),
    ):
        for x in range(
            left + -visible_box.x % spacing * cell_size, camera.width, spacing * cell_size
        ):
            painter.fillRect(x, 0, 1, camera.height, colour)
        for y in range(
            top + -visible_box.y % spacing * cell_size, camera.height, spacing * cell_size
        ):
            painter.fillRect(0, y, camera.width, 1, colour)


def paint_board_border(painter: QPainter, camera: Camera, theme: Theme, topology: Topology) -> None:
    """Fill the area outside a bounded `topology`, and draw its border."""
    if not topology.is_bounded:
        return
    x, y, width, height = camera.visible_box
    extended_box = Box(x - width, y - height, 3 * width, 3 * height)
    board_pixel_box = (clipped_box := topology.clip_box(extended_box)) and camera.get_pixel_box(
        clipped_box
    )
    outside_region = QRegion(0, 0, camera.width, camera.height) - QRegion(
        *(board_pixel_box or (0, 0, 0, 0))
    )
    painter.save()
    painter.setClipRegion(outside_region)
    painter.fillRect(0, 0, camera.width, camera.height, QColor(theme.off_board_colour))
    if board_pixel_box:
        border_colour = blend_colours(
            theme.off_board_colour,
            theme.text_colour if isinstance(topology, Plane) else theme.accent_colour,
            0.6,
        )
        painter.fillRect(QRect(*board_pixel_box).adjusted(-2, -2, 2, 2), border_colour)
    painter.restore()
