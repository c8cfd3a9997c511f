"""Headless image rendering. When zoomed out, a pixel's intensity shows the cell density."""

import io

from PIL import Image

from ..geometry import Box
from .palette import DEFAULT_RENDER_STYLE, RenderSource, RenderStyle

NOTEBOOK_IMAGE_SIZE = 600, 400

_MAX_CELL_PIXELS = 16
_MIN_CELL_PIXELS_FOR_GRID = 5
_GRID_PALETTE_INDEX = 255


def render_image(
    source: RenderSource,
    box: Box | None,
    size: tuple[int, int],
    style: RenderStyle = DEFAULT_RENDER_STYLE,
) -> Image.Image:
    """Render the cells in `box` with a thin margin, at the largest scale that fits in `size`."""
    x, y, width, height = box or Box(0, 0, 1, 1)
    margin_pixels = 3  # One sample on each side, and one for a box that starts inside a pixel.
    scale_log2 = max(
        ((cell_count - 1) // (pixel_count - margin_pixels)).bit_length()
        for cell_count, pixel_count in zip((width, height), size, strict=True)
    )
    column_count, row_count = (
        (length - 1 >> scale_log2) + margin_pixels + (scale_log2 > 0) for length in (width, height)
    )
    indexed_image = source.render_region(
        (x >> scale_log2) - 1, (y >> scale_log2) - 1, column_count, row_count, scale_log2
    )
    pixels_per_cell = (
        1 if scale_log2 else min(size[0] // column_count, size[1] // row_count, _MAX_CELL_PIXELS)
    )
    pixels = indexed_image.pixels.repeat(pixels_per_cell, axis=0).repeat(pixels_per_cell, axis=1)
    palette = indexed_image.get_palette(source.transition, style.colour_scheme).copy()
    if (
        style.grid_colour
        and pixels_per_cell >= _MIN_CELL_PIXELS_FOR_GRID
        and source.transition.states <= _GRID_PALETTE_INDEX
    ):
        pixels[::pixels_per_cell] = pixels[:, ::pixels_per_cell] = _GRID_PALETTE_INDEX
        palette[_GRID_PALETTE_INDEX] = style.grid_colour
    image = Image.fromarray(pixels)
    image.putpalette(palette.tobytes())
    return image


def render_png(
    source: RenderSource,
    box: Box | None,
    size: tuple[int, int],
    style: RenderStyle = DEFAULT_RENDER_STYLE,
) -> bytes:
    buffer = io.BytesIO()
    render_image(source, box, size, style).save(buffer, "PNG")
    return buffer.getvalue()
