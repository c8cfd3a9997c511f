"""Random soups, generated from the same random stream as probabilistic runs."""

import numpy as np

from ..geometry import create_centred_box
from ..kernels.stencil import PLANES_SIZE, TILE_LEVEL, TILE_SIDE
from ..kernels.tiles.random_bits import fill_tiles_randomly
from ..rules.random_stream import (
    SOUP_GENERATION,
    STREAM_MODULUS,
    compute_stream_key,
    compute_threshold,
)
from ..values.validation import IntegerLike, validate_probability, validate_seed, validate_soup_size
from .algebra import SetOperation, combine_trees, create_filled_tree
from .convert import from_tiles
from .tree import Tree


def generate_soup_tree(width: IntegerLike, height: IntegerLike, density: float, seed: int) -> Tree:
    box = create_centred_box(*validate_soup_size(width, height))
    columns = np.arange(box.x >> TILE_LEVEL, (box.right - 1 >> TILE_LEVEL) + 1)
    rows = np.arange(box.y >> TILE_LEVEL, (box.bottom - 1 >> TILE_LEVEL) + 1)
    xs, ys = (grid.ravel() for grid in np.meshgrid(columns, rows))
    cells = np.empty((len(xs), TILE_SIDE), np.uint64)
    stream_key = np.uint64(compute_stream_key(validate_seed(seed), SOUP_GENERATION))
    threshold = np.uint64(compute_threshold(validate_probability(density, "the density")))
    fill_tiles_randomly(
        cells,
        stream_key,
        xs % STREAM_MODULUS,
        ys % STREAM_MODULUS,
        threshold,
        np.zeros(PLANES_SIZE, np.uint64),
    )
    uncropped_tree = from_tiles(xs, ys, cells.ravel(), np.arange(len(xs)) * TILE_SIDE)
    return combine_trees(
        uncropped_tree, create_filled_tree(box, template=uncropped_tree), SetOperation.INTERSECTION
    )
