"""A copy of an engine's tiles, which is much faster to measure and render than to convert."""

from copy import copy
from functools import cached_property

import numpy as np

from ..geometry import Box
from ..kernels.stencil import TILE_LEVEL, TILE_SIDE
from ..kernels.store.raster import copy_tiles, paint_tiles
from ..runtime.arrays import MAX_SAFE_BITS, Array
from ..runtime.memory import suspend_memory_limit
from . import convert, metrics
from .raster import compute_intensities, get_intensity_table
from .tree import Tree


class TileSnapshot:
    def __init__(
        self, xs: Array, ys: Array, rows: Array, row_offsets: Array, x: int = 0, y: int = 0
    ) -> None:
        """Copy tiles in the format of `convert.from_tiles`. Tile (0, 0) starts at (`x`, `y`)."""
        cells = np.empty((len(xs), TILE_SIDE), np.uint64)
        populations = np.empty(len(xs), np.int64)
        copy_tiles(rows, row_offsets, cells, populations)
        self._live_tile_indices = live_indices = np.flatnonzero(populations)
        self._xs = xs[live_indices]
        self._ys = ys[live_indices]
        self._populations = populations[live_indices]
        self._cells = cells
        self._x = x
        self._y = y
        self.population = int(self._populations.sum())

    def __len__(self) -> int:
        """Return the number of non-empty tiles."""
        return len(self._live_tile_indices)

    @cached_property
    def bounds(self) -> Box:
        def get_edge_cells(positions: Array, edge_position: int) -> Array:
            rows: Array = np.bitwise_or.reduce(
                self._cells[self._live_tile_indices[positions == edge_position]]
            )
            return convert.unpack_rows(rows)

        west, east, north, south = (
            int(reduce_function(positions))
            for positions in (self._xs, self._ys)
            for reduce_function in (np.min, np.max)
        )
        left = west * TILE_SIDE + int(np.nonzero(get_edge_cells(self._xs, west))[1].min())
        right = east * TILE_SIDE + int(np.nonzero(get_edge_cells(self._xs, east))[1].max())
        top = north * TILE_SIDE + int(np.nonzero(get_edge_cells(self._ys, north))[0].min())
        bottom = south * TILE_SIDE + int(np.nonzero(get_edge_cells(self._ys, south))[0].max())
        return Box(self._x + left, self._y + top, right - left + 1, bottom - top + 1)

    def with_offset(self, dx: int, dy: int) -> TileSnapshot:
        snapshot_copy = copy(self)
        snapshot_copy._x, snapshot_copy._y = self._x + dx, self._y + dy
        snapshot_copy.bounds = self.bounds._replace(x=self.bounds.x + dx, y=self.bounds.y + dy)
        return snapshot_copy

    def to_tree(self) -> Tree:
        """Build the tree and cache its population, so that it can be rendered without a lock."""
        row_offsets = self._live_tile_indices * TILE_SIDE
        with suspend_memory_limit():  # A displayed board must always be editable and savable.
            tree = convert.from_tiles(self._xs, self._ys, self._cells.ravel(), row_offsets)
        metrics.compute_population(tree)
        return tree.with_offset(self._x, self._y)

    def rasterise_region(
        self, left: int, top: int, width: int, height: int, scale_log2: int
    ) -> Array:
        """Return intensities [height, width] of pixels that are 2^`scale_log2` cells wide.

        `left` and `top` are in pixels. The result equals that of `raster.rasterise_tree`.
        """
        half_pixel = 1 << scale_log2 >> 1
        left -= self._x + half_pixel >> scale_log2
        top -= self._y + half_pixel >> scale_log2
        if scale_log2 >= TILE_LEVEL:
            return self._rasterise_whole_tiles(Box(left, top, width, height), scale_log2)
        tile_pixels = TILE_SIDE >> scale_log2
        (column, offset_x), (row, offset_y) = divmod(left, tile_pixels), divmod(top, tile_pixels)
        viewport = Box(
            column,
            row,
            -(-(offset_x + width) // tile_pixels),
            -(-(offset_y + height) // tile_pixels),
        )
        visible_indices, xs, ys = _select_positions_in_box(viewport, self._xs, self._ys)
        pixels = np.zeros((viewport.height * tile_pixels, viewport.width * tile_pixels), np.uint8)
        positions = np.column_stack(
            (self._live_tile_indices[visible_indices], xs * tile_pixels, ys * tile_pixels)
        )
        intensity_table = get_intensity_table(scale_log2)
        paint_tiles(
            self._cells,
            positions,
            scale_log2,
            intensity_table,
            pixels,
            np.empty((2, TILE_SIDE), np.uint64),
        )
        return pixels[offset_y:, offset_x:][:height, :width]

    def _rasterise_whole_tiles(self, viewport: Box, scale_log2: int) -> Array:
        tile_shift = min(scale_log2 - TILE_LEVEL, MAX_SAFE_BITS)
        visible_indices, xs, ys = _select_positions_in_box(
            viewport, self._xs >> tile_shift, self._ys >> tile_shift
        )
        pixel_indices, inverse = np.unique(ys * viewport.width + xs, return_inverse=True)
        pixels = np.zeros((viewport.height, viewport.width), np.uint8)
        populations = np.bincount(inverse, self._populations[visible_indices])
        pixels.ravel()[pixel_indices] = compute_intensities(populations, scale_log2)
        return pixels


def _select_positions_in_box(viewport: Box, xs: Array, ys: Array) -> tuple[Array, Array, Array]:
    """Return the indices of the positions inside `viewport`, and their coordinates within it."""
    visible_indices = np.flatnonzero(
        (xs >= viewport.x) & (xs < viewport.right) & (ys >= viewport.y) & (ys < viewport.bottom)
    )
    return (
        (visible_indices, xs[visible_indices] - viewport.x, ys[visible_indices] - viewport.y)
        if len(visible_indices)
        else (visible_indices, visible_indices, visible_indices)
    )
