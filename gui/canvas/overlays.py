"""Overlays on the cells: lanes, highlights and the arrow that points to the pattern."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPolygonF

from sparse_life.editor.viewport.camera import Camera
from sparse_life.finders.circuits.lanes import Lane
from sparse_life.geometry import Box
from sparse_life.pattern import Pattern
from sparse_life.runtime.arrays import Array

from ..theme import Theme
from . import cell_painter

_LANE_ALPHA = 26
_LANE_EDGE_ALPHA = 130
_MAX_LANE_DISTANCE_PIXELS = 1 << 14
_ARROW_POLYGON = QPolygonF([QPointF(0, 0), QPointF(-22, -11), QPointF(-16, 0), QPointF(-22, 11)])
_ARROW_MARGIN_PIXELS = 14


def paint_lanes(painter: QPainter, camera: Camera, lanes: list[Lane], colour: str) -> None:
    fill_colour = QColor(colour)
    edge_colour = QColor(colour)
    fill_colour.setAlpha(_LANE_ALPHA)
    edge_colour.setAlpha(_LANE_EDGE_ALPHA)
    painter.save()
    painter.setClipRect(0, 0, camera.width, camera.height)
    for lane in lanes:
        corner_pixels = [camera.get_cell_pixel(corner) for corner in lane.edges]
        if (distance := max(map(abs, corner_pixels[0]))) > _MAX_LANE_DISTANCE_PIXELS:
            continue
        dx, dy = lane.displacement
        length_pixels = distance + camera.width + camera.height
        if lane.period_count is not None:
            length_cells = lane.period_count * max(abs(dx), abs(dy))
            length_pixels = min(
                length_pixels, length_cells << max(camera.zoom, 0) >> max(-camera.zoom, 0)
            )
        lane_vector = QPointF(dx, dy) * (length_pixels / max(abs(dx), abs(dy)))
        first_corner, second_corner = (QPointF(*pixel) for pixel in corner_pixels)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(fill_colour)
        painter.drawPolygon(
            QPolygonF(
                [
                    first_corner,
                    first_corner + lane_vector,
                    second_corner + lane_vector,
                    second_corner,
                ]
            )
        )
        painter.setPen(QPen(edge_colour, 1))
        for start in first_corner, second_corner:
            painter.drawLine(start, start + lane_vector)
    painter.restore()


def paint_highlight(painter: QPainter, camera: Camera, cells: Pattern, colour: str) -> None:
    intensities, x, y = camera.render_intensities(cells)
    intensities = _dilate_pixels(intensities) if camera.zoom < 1 else intensities
    cell_painter.paint_intensities(
        painter, camera, intensities, x, y, cell_painter.create_overlay_colours(colour)
    )


def _dilate_pixels(intensities: Array) -> Array:
    """Return `intensities` dilated by one pixel, so that isolated pixels are visible."""
    dilated_pixels = intensities.copy()
    dilated_pixels[1:] |= intensities[:-1]
    dilated_pixels[:-1] |= intensities[1:]
    dilated_pixels[:, 1:] |= dilated_pixels[:, :-1].copy()
    dilated_pixels[:, :-1] |= dilated_pixels[:, 1:].copy()
    return dilated_pixels


def paint_direction_arrow(
    painter: QPainter, viewport_rect: QRectF, camera: Camera, bounds: Box, theme: Theme
) -> None:
    """Paint "No cells in view" and an arrow toward `bounds`.

    `viewport_rect` is in logical pixels.
    """
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(QColor(theme.muted_text_colour))
    alignment = Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignBottom
    text = "No cells in view. F shows the whole pattern."
    painter.drawText(viewport_rect.adjusted(0, 0, 0, -60), alignment, text)
    x, y = camera.centre
    dx, dy = min(max(x, bounds.x), bounds.right) - x, min(max(y, bounds.y), bounds.bottom) - y
    if not (max_distance := max(abs(dx), abs(dy))):
        return
    direction = QPointF(dx / max_distance, dy / max_distance)
    max_offsets = (
        viewport_rect.width() / 2 - _ARROW_MARGIN_PIXELS,
        viewport_rect.height() / 2 - _ARROW_MARGIN_PIXELS,
    )
    components = direction.x(), direction.y()
    length = min(
        max_offset / abs(component)
        for max_offset, component in zip(max_offsets, components, strict=True)
        if component
    )
    painter.translate(viewport_rect.center() + direction * length)
    painter.rotate(math.degrees(math.atan2(direction.y(), direction.x())))
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(theme.accent_colour))
    painter.drawPolygon(_ARROW_POLYGON)
