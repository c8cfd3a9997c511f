"""Tests that the camera is exact at any coordinate and zoom."""

import numpy as np
from helpers import GLIDER, offsets, translate_cells
from hypothesis import given
from hypothesis import strategies as st

from sparse_life import Pattern
from sparse_life.editor.viewport.camera import MAX_ZOOM, Camera
from sparse_life.geometry import Box, compute_line_cells

pixels = st.tuples(st.integers(0, 300), st.integers(0, 200))
lengths = st.integers(1, 5000) | st.sampled_from([2**64, 2**1000 + 1])


def create_camera(x, y, zoom):
    return Camera(301, 201, zoom).centre_on_box(Box(x, y, 1, 1))


@given(offsets, offsets, st.integers(0, MAX_ZOOM), pixels, pixels)
def test_render_intensities_draws_cell_at_its_pixel(x, y, zoom, pan_offset, pixel):
    camera = create_camera(x, y, 2).zoom_by(zoom - 2, pan_offset).pan_by(*pan_offset)
    pattern = Pattern([camera.get_cell_at(*pixel)])
    intensities, left, top = camera.render_intensities(pattern)
    assert np.argwhere(intensities).tolist() == [[pixel[1] - top >> zoom, pixel[0] - left >> zoom]]


@given(offsets, offsets, pixels, st.integers(1, 1000))
def test_zoom_by_preserves_anchor_cell_and_is_reversible(x, y, pixel, steps):
    camera = create_camera(x, y, 0)
    assert camera.zoom_by(min(steps, MAX_ZOOM), pixel).get_cell_at(*pixel) == camera.get_cell_at(
        *pixel
    )
    assert camera.zoom_by(-steps, pixel).zoom_by(steps, pixel) == camera


@given(offsets, offsets, lengths, lengths)
def test_fit_box_contains_box_at_tight_zoom(x, y, width, height):
    box = Box(x, y, width, height)
    camera = Camera(800, 600).fit_box(box)
    assert camera.visible_box.contains_box(box)
    assert camera.zoom == 4 or not camera.zoom_by(2).visible_box.contains_box(box)


def test_zoom_to_cells_reaches_glider_at_huge_coordinates():
    glider = translate_cells(GLIDER, 3**600, -(7**350))
    pattern = Pattern(glider | {(0, 0)})
    camera = Camera(800, 600).fit_box(pattern.bounds)
    assert pattern.population == 6
    x, y = camera.get_cell_pixel(min(glider))
    assert (
        camera.zoom_to_cells(pattern, -camera.zoom, (x + 2, y - 1)).get_cell_at(x + 2, y - 1)
        in glider
    )


@given(pixels, pixels)
def test_compute_line_cells_returns_connected_line(start, end):
    line = compute_line_cells(start, end)
    assert (line[0], line[-1]) == (start, end)
    assert np.abs(np.diff(line, axis=0)).max() <= 1
