"""Rasterisation of any region of a tree, at a cost that depends only on the image size."""

from functools import lru_cache

import numpy as np

from ..kernels.stencil import TILE_SIDE
from ..kernels.store.nodes import EMPTY_NODE
from ..kernels.store.raster import BLOCK_LEVEL, BLOCK_SIDE, fill_intensities, paint_blocks
from ..runtime.arrays import Array
from .store import node_store
from .tree import Tree


def compute_intensities(populations: Array, scale_log2: int) -> Array:
    intensities = np.empty(len(populations), np.uint8)
    fill_intensities(populations.astype(np.float64), scale_log2, intensities)
    return intensities


@lru_cache(maxsize=8)
def get_intensity_table(scale_log2: int) -> Array:
    """Return a pixel's intensity for each population from 0 to that of a full tile."""
    return compute_intensities(np.arange(TILE_SIDE**2 + 1), scale_log2)


def rasterise_tree(
    tree: Tree, left: int, top: int, width: int, height: int, scale_log2: int
) -> Array:
    """Return intensities [height, width] of pixels that are 2^`scale_log2` cells wide.

    `left` and `top` are in pixels, and pixel 0 starts at cell 0. The centre of `tree` is rounded to
    the nearest pixel corner. The function acquires no lock and creates no nodes, so it never blocks
    on an engine. It requires a previous call of `compute_population`.
    """
    if tree.root == EMPTY_NODE:
        return np.zeros((height, width), np.uint8)
    half_pixel = 1 << scale_log2 >> 1
    left -= tree.x + half_pixel >> scale_log2
    top -= tree.y + half_pixel >> scale_log2
    if tree.level <= scale_log2 + BLOCK_LEVEL:
        return _rasterise_small_tree(tree, left, top, width, height, scale_log2)

    (column, offset_x), (row, offset_y) = divmod(left, BLOCK_SIDE), divmod(top, BLOCK_SIDE)
    column_count, row_count = (
        -(-(offset_x + width) // BLOCK_SIDE),
        -(-(offset_y + height) // BLOCK_SIDE),
    )
    grid = tree.get_node_grid(scale_log2 + BLOCK_LEVEL, column, row, column_count, row_count)
    nodes, inverse = np.unique(grid.ravel(), return_inverse=True)
    blocks = np.zeros((len(nodes), BLOCK_SIDE, BLOCK_SIDE), np.uint8)
    stack = np.empty((4 * BLOCK_LEVEL, 4), np.int64)
    paint_blocks(
        node_store.arrays, nodes, scale_log2, get_intensity_table(scale_log2), blocks, stack
    )
    # Copy each block row of 16 pixels as one element.
    block_rows = blocks.view(f"V{BLOCK_SIDE}").reshape(-1, BLOCK_SIDE).take(inverse, axis=0)
    pixels = (
        block_rows.reshape(row_count, column_count, BLOCK_SIDE).swapaxes(1, 2).copy().view(np.uint8)
    )
    return pixels.reshape(row_count * BLOCK_SIDE, -1)[offset_y:, offset_x:][:height, :width]


def _rasterise_small_tree(
    tree: Tree, left: int, top: int, width: int, height: int, scale_log2: int
) -> Array:
    """Rasterise a tree that covers at most 16x16 pixels, by downsampling a larger image."""
    fine_scale_log2 = tree.level - BLOCK_LEVEL - 1
    centred_tree = tree.with_offset(-tree.x, -tree.y)
    fine_pixels = rasterise_tree(
        centred_tree, -BLOCK_SIDE, -BLOCK_SIDE, 2 * BLOCK_SIDE, 2 * BLOCK_SIDE, fine_scale_log2
    )
    factor = 1 << min(scale_log2 - fine_scale_log2, BLOCK_LEVEL)
    half_side = BLOCK_SIDE // factor
    downsampled_pixels = fine_pixels.reshape(2 * half_side, factor, 2 * half_side, factor).max(
        axis=(1, 3)
    )
    pixels = np.zeros((height, width), np.uint8)
    for row, column in np.argwhere(downsampled_pixels).tolist():
        x, y = column - half_side - left, row - half_side - top
        if 0 <= x < width and 0 <= y < height:
            pixels[y, x] = downsampled_pixels[row, column]
    return pixels
