"""Rasterisation of hexagonal cells on the square grid. The view's shear makes them regular."""

from functools import lru_cache

import numpy as np

from sparse_life.rules.transition import HEXAGONAL_NEIGHBOURS
from sparse_life.runtime.arrays import Array

_CELL_OFFSETS = (0, 0), *HEXAGONAL_NEIGHBOURS


@lru_cache(maxsize=8)
def _compute_nearest_cell_indices(cell_size: int, margin: int = 0) -> Array:
    """Return, for each pixel of a cell's square, the index in `_CELL_OFFSETS` of the nearest cell.

    The square is `cell_size` pixels wide, with `margin` extra pixels at its top and left.
    """
    pixel_centres = (np.arange(-margin, cell_size) + 0.5) / cell_size - 0.5
    x, y = np.meshgrid(pixel_centres, pixel_centres)
    distances = [(x - dx) ** 2 - (x - dx) * (y - dy) + (y - dy) ** 2 for dx, dy in _CELL_OFFSETS]
    nearest_cell_indices: Array = np.argmin(distances, axis=0)
    return nearest_cell_indices


def rasterise_hexagons(cells: Array, cell_size: int) -> Array:
    """Return a pixel array in which each of `cells` is a hexagon `cell_size` pixels wide."""
    (row_count, column_count) = cells.shape
    padded_cells = np.pad(cells, 1, "edge")
    neighbourhoods = np.stack(
        [padded_cells[1 + dy :, 1 + dx :][:row_count, :column_count] for dx, dy in _CELL_OFFSETS],
        axis=-1,
    )
    return (
        neighbourhoods.take(_compute_nearest_cell_indices(cell_size), axis=-1)
        .swapaxes(1, 2)
        .reshape(row_count * cell_size, column_count * cell_size)
    )


def compute_hexagon_edges(cell_size: int) -> Array:
    """Return the pixels of one cell's square, with 1 where a hexagon's edge passes."""
    nearest_cell_indices = _compute_nearest_cell_indices(cell_size, margin=1)
    is_edge: Array = (nearest_cell_indices[1:, 1:] != nearest_cell_indices[1:, :-1]) | (
        nearest_cell_indices[1:, 1:] != nearest_cell_indices[:-1, 1:]
    )
    return is_edge.astype(np.uint8)
