"""The mapping between cells and screen pixels. It is exact at any coordinate and zoom."""

from dataclasses import dataclass, replace

import numpy as np

from ...geometry import Box, Cell
from ...pattern import Pattern
from ...rendering.palette import IndexedImage
from ...rules.transition import Transition
from ...runtime.arrays import Array
from ...states import States
from ...values.limits import MAX_COORDINATE_EXPONENT

MAX_ZOOM = 6
MIN_ZOOM = -MAX_COORDINATE_EXPONENT

_MAX_FIT_ZOOM = 4
_MIN_DECIMAL_SCALE_ZOOM = -10
_FIT_MARGIN_PIXELS = 12  # On each side.
_ZOOM_SNAP_RADIUS_PIXELS = 5


@dataclass(frozen=True)
class Camera:
    """A viewport in which a cell is 2^`zoom` pixels wide.

    Pixel coordinates are in device pixels, relative to the viewport's top-left corner. The centre
    (`x`, `y`) is stored in pixels at `MAX_ZOOM`, so zooming out and back in loses no precision.
    """

    width: int = 1
    height: int = 1
    zoom: int = 3
    x: int = 0
    y: int = 0
    # For hexagonal rules, each pixel row is drawn half a pixel to the left of the row above.
    # `width` then includes half of `height`, which is clipped at the sides of the screen.
    is_sheared: bool = False

    @property
    def top_left_pixel(self) -> tuple[int, int]:
        """The viewport's top-left pixel, relative to the corner of cell (0, 0)."""
        shift = MAX_ZOOM - self.zoom
        return (self.x >> shift) - self.width // 2, (self.y >> shift) - self.height // 2

    @property
    def centre(self) -> Cell:
        return self.x >> MAX_ZOOM, self.y >> MAX_ZOOM

    @property
    def visible_box(self) -> Box:
        (x, y) = self.get_cell_at(0, 0)
        (right, bottom) = self.get_cell_at(self.width, self.height)
        return Box(x, y, right - x + 1, bottom - y + 1)

    def get_cell_at(self, x: int, y: int) -> Cell:
        """Return the cell at pixel (`x`, `y`), or the top-left one if the pixel covers several."""
        left, top = self.top_left_pixel
        return _scale_by_power_of_two(left + x, -self.zoom), _scale_by_power_of_two(
            top + y, -self.zoom
        )

    def get_cell_pixel(self, cell: Cell) -> tuple[int, int]:
        """Return the pixel at the top-left corner of `cell`. It may be far outside the viewport."""
        left, top = self.top_left_pixel
        return _scale_by_power_of_two(cell[0], self.zoom) - left, _scale_by_power_of_two(
            cell[1], self.zoom
        ) - top

    def get_pixel_box(self, box: Box, margin: int = 16) -> Box | None:
        """Return the pixels of `box`, clipped to the viewport plus `margin`, or None if empty."""
        x, y = self.get_cell_pixel((box.x, box.y))
        last_x, last_y = self.get_cell_pixel((box.right - 1, box.bottom - 1))
        cell_size = 1 << max(self.zoom, 0)
        viewport_box = Box(-margin, -margin, self.width + 2 * margin, self.height + 2 * margin)
        return viewport_box.intersection(Box(x, y, last_x - x + cell_size, last_y - y + cell_size))

    def crop_viewport(self, pixel_box: Box) -> Camera:
        """Return a camera whose viewport is the `pixel_box` part of this one."""
        dx = pixel_box.x + pixel_box.width // 2 - self.width // 2
        dy = pixel_box.y + pixel_box.height // 2 - self.height // 2
        return replace(self.pan_by(dx, dy), width=pixel_box.width, height=pixel_box.height)

    def pan_by(self, dx: int, dy: int) -> Camera:
        """Return a camera translated by (`dx`, `dy`) pixels."""
        shift = MAX_ZOOM - self.zoom
        return replace(self, x=self.x + (dx << shift), y=self.y + (dy << shift))

    def zoom_by(self, steps: int, anchor_pixel: tuple[int, int] | None = None) -> Camera:
        """Return a camera zoomed in by 2^`steps` about `anchor_pixel`, or else the centre."""
        dx, dy = (
            (anchor_pixel[0] - self.width // 2, anchor_pixel[1] - self.height // 2)
            if anchor_pixel
            else (0, 0)
        )
        zoom = min(max(self.zoom + steps, MIN_ZOOM), MAX_ZOOM)
        return replace(self.pan_by(dx, dy), zoom=zoom).pan_by(-dx, -dy)

    def zoom_to_cells(self, pattern: Pattern, steps: int, anchor_pixel: tuple[int, int]) -> Camera:
        """Zoom in by 2^`steps` about `anchor_pixel`, snapping to the nearest cell of `pattern`.

        Without snapping, an aiming error of one pixel would double with each step.
        """
        camera = self
        for _ in range(steps):
            camera = camera.zoom_by(1, anchor_pixel)
            if camera.zoom <= 0:
                left, top = (
                    corner + offset - _ZOOM_SNAP_RADIUS_PIXELS
                    for corner, offset in zip(camera.top_left_pixel, anchor_pixel, strict=True)
                )
                window_size = 2 * _ZOOM_SNAP_RADIUS_PIXELS + 1
                live_pixels = np.argwhere(
                    pattern.render_intensities(left, top, window_size, window_size, -camera.zoom)
                )
                if len(live_pixels):
                    dy, dx = min(
                        (live_pixels - _ZOOM_SNAP_RADIUS_PIXELS).tolist(),
                        key=lambda offset: offset[0] ** 2 + offset[1] ** 2,
                    )
                    camera = camera.pan_by(dx, dy)
        return camera

    def centre_on_box(self, box: Box) -> Camera:
        x, y = 2 * box.x + box.width, 2 * box.y + box.height
        return replace(self, x=x << MAX_ZOOM - 1, y=y << MAX_ZOOM - 1)

    def fit_box(self, box: Box) -> Camera:
        """Return the camera with the highest zoom, up to `_MAX_FIT_ZOOM`, that shows all `box`."""
        width = self.width - (self.height // 2 if self.is_sheared else 0)
        available_size = (
            max(width - 2 * _FIT_MARGIN_PIXELS, 1),
            max(self.height - 2 * _FIT_MARGIN_PIXELS, 1),
        )
        extent = box.width + (box.height // 2 if self.is_sheared else 0), box.height
        zoom = min(_MAX_FIT_ZOOM, *map(_compute_fit_zoom, available_size, extent, strict=True))
        return replace(self.centre_on_box(box), zoom=max(zoom, MIN_ZOOM))

    def follow_box(self, box: Box) -> Camera:
        """Return a camera fitted to `box`, or this one if `box` is visible and not too small."""
        fitted_camera = self.fit_box(box)
        return (
            self
            if self.visible_box.contains_box(box) and fitted_camera.zoom <= self.zoom + 1
            else fitted_camera
        )

    def render_intensities(self, pattern: Pattern) -> tuple[Array, int, int]:
        """Return the visible intensities of `pattern`, and the x and y of their first pixel.

        `precompute_metrics` must have been called on `pattern`.
        """
        region, x, y = self._compute_sample_region()
        return pattern.render_intensities(*region), x, y

    def render_image(self, states: States, transition: Transition) -> tuple[IndexedImage, int, int]:
        """Return an image of the visible `states`, and the x and y of its top-left pixel.

        `precompute_metrics` must have been called on `states`.
        """
        region, x, y = self._compute_sample_region()
        return states.to_render_source(transition).render_region(*region), x, y

    def _compute_sample_region(self) -> tuple[tuple[int, int, int, int, int], int, int]:
        left, top = self.top_left_pixel
        magnification_log2 = max(self.zoom, 0)
        left, offset_x = divmod(left, 1 << magnification_log2)
        top, offset_y = divmod(top, 1 << magnification_log2)
        column_count = -(-(offset_x + self.width) >> magnification_log2)
        row_count = -(-(offset_y + self.height) >> magnification_log2)
        return (left, top, column_count, row_count, max(-self.zoom, 0)), -offset_x, -offset_y

    def describe_scale(self) -> str:
        """Return the ratio of cells to pixels in Golly's notation, such as "1:8"."""
        if self.zoom >= 0:
            return f"1:{1 << self.zoom}"
        return (
            f"{1 << -self.zoom}:1" if self.zoom >= _MIN_DECIMAL_SCALE_ZOOM else f"2^{-self.zoom}:1"
        )


def _scale_by_power_of_two(value: int, exponent: int) -> int:
    return value << exponent if exponent >= 0 else value >> -exponent


def _compute_fit_zoom(pixel_count: int, cell_count: int) -> int:
    zoom = pixel_count.bit_length() - cell_count.bit_length()
    return zoom if -_scale_by_power_of_two(-cell_count, zoom) <= pixel_count else zoom - 1
