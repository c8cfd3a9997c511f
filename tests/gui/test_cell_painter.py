"""`paint_intensities` gives the same pixels for any size of empty margin."""

import numpy as np
import pytest
from PySide6.QtGui import QImage, QPainter

from sparse_life.editor.viewport.camera import Camera
from sparse_life.gui.canvas.cell_painter import paint_intensities

BACKGROUND_COLOUR = 0xFF123456
OPAQUE_PALETTE = [0xFF000010 + intensity for intensity in range(256)]


@pytest.mark.parametrize("colours", [OPAQUE_PALETTE, [0, *OPAQUE_PALETTE[1:]]])
@pytest.mark.parametrize("zoom", [-2, 0, 2])
@pytest.mark.parametrize(
    "live_region", [np.s_[:0], np.s_[:], np.s_[3, 4], np.s_[2:7, 5:], np.s_[::8, ::11]]
)
def test_paint_intensities_fills_margins_within_clip(qapp, colours, zoom, live_region):
    intensities = np.zeros((9, 12), np.uint8)
    cell_size = 1 << max(zoom, 0)
    intensities[live_region] = np.random.default_rng(1).integers(1, 256, intensities.shape)[
        live_region
    ]
    pixels = np.full((50, 60), BACKGROUND_COLOUR, np.uint32)
    image = QImage(pixels.data, 60, 50, QImage.Format.Format_RGB32)
    with QPainter(image) as painter:
        painter.setClipRect(6, 0, 60, 50)
        paint_intensities(painter, Camera(zoom=zoom), intensities, 5, 2, colours)
    expected = np.full_like(pixels, BACKGROUND_COLOUR)
    colour_table = np.array([colour or BACKGROUND_COLOUR for colour in colours])
    expected[2:, 5:][: 9 * cell_size, : 12 * cell_size] = (
        colour_table[intensities].repeat(cell_size, 0).repeat(cell_size, 1)
    )
    expected[:, :6] = BACKGROUND_COLOUR
    assert np.array_equal(pixels, expected)
