"""Conversion between trees and flat arrays of cells, 16-cell strips or 64x64 tiles.

Positions are int64 arrays if they are safely within that range, otherwise arrays of Python ints.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..kernels.stencil import TILE_LEVEL, TILE_SIDE
from ..kernels.store.nodes import EMPTY_NODE, LEAF_LEVEL, LEAF_SIDE, NODE_ID
from ..kernels.thread_pool import open_work_queue
from ..kernels.tiles import tree_conversion
from ..kernels.tiles.tree_conversion import NODES_PER_TILE
from ..kernels.work_queue import LEADER_INDEX
from ..runtime.arrays import MAX_SAFE_BITS, Array, add_offset
from ..runtime.progress import run_checkpoint
from .store import Pin, node_store
from .tree import Tree, subdivide_grids

_MIN_TILES_PER_SLICE = 64
_MAX_TILES_PER_SLICE = 1 << 14
_MIN_TILES_PER_THREAD = 500


class PositionedNodes(NamedTuple):
    """Squares of one size, with their positions in units of that size."""

    xs: Array
    ys: Array
    squares: Array


def unpack_rows(rows: Array) -> Array:
    """Unpack rows of bits as a new last axis of booleans."""
    row_bytes = np.ascontiguousarray(rows)[..., None].view(np.uint8)
    return np.unpackbits(row_bytes, axis=-1, bitorder="little").view(np.bool_)


def pack_rows(cells: Array) -> Array:
    """Pack a last axis of 16 booleans as one uint16."""
    row_bytes = np.packbits(np.ascontiguousarray(cells), axis=-1, bitorder="little")
    return row_bytes.view(np.uint16)[..., 0]


def flatten_tree(tree: Tree, level: int) -> PositionedNodes:
    """Return the non-empty nodes at `level`, which must be below the root level.

    Positions are in node widths, relative to the centre of `tree`.
    """
    xs, ys, nodes = _flatten_trees([tree], level)
    return PositionedNodes(xs, ys, nodes[0])


def _flatten_trees(trees: Sequence[Tree], level: int) -> PositionedNodes:
    """Flatten `trees` of equal level into nodes [tree, square], where any tree is non-empty."""
    depth = trees[0].level - level
    dtype = object if depth > MAX_SAFE_BITS else np.int64
    xs, ys = np.zeros(1, dtype), np.zeros(1, dtype)
    nodes = np.array([[tree.root] for tree in trees], NODE_ID)
    for _ in range(depth):
        run_checkpoint()
        children = node_store.get_children(nodes)
        parent_indices, quadrants = np.nonzero(np.bitwise_or.reduce(children))
        xs = xs[parent_indices] * 2 + (quadrants & 1).astype(dtype)
        ys = ys[parent_indices] * 2 + (quadrants >> 1).astype(dtype)
        nodes = children[:, parent_indices, quadrants]
    return PositionedNodes(xs - (1 << depth - 1), ys - (1 << depth - 1), nodes)


def build_tree(positioned_nodes: PositionedNodes, level: int) -> Tree:
    """Build a tree from nodes of `level` at distinct positions. Requires `node_store.lock`."""
    xs, ys, nodes = (array[positioned_nodes.squares != EMPTY_NODE] for array in positioned_nodes)
    if not len(nodes):
        return Tree()
    while max(xs.max() - xs.min(), ys.max() - ys.min()) > 1:
        run_checkpoint()
        parent_xs, parent_ys, parent_indices = _group_positions(xs >> 1, ys >> 1)
        children = np.zeros((len(parent_xs), 4), NODE_ID)
        children[parent_indices, ((ys & 1) * 2 + (xs & 1)).astype(np.intp)] = nodes
        xs = parent_xs
        ys = parent_ys
        nodes = node_store.intern_branches(children)
        level = level + 1
    left, top = int(xs.min()), int(ys.min())
    root = np.zeros(4, NODE_ID)
    root[((ys - top) * 2 + (xs - left)).astype(np.intp)] = nodes
    return Tree(
        int(node_store.intern_branches(root)), level + 1, left + 1 << level, top + 1 << level
    )


def _group_positions(xs: Array, ys: Array) -> tuple[Array, Array, Array]:
    """Return the distinct positions, and the index of each input position among them."""
    columns, rows = _compress_values(xs), _compress_values(ys)
    keys, group_indices = np.unique(rows * (columns.max() + 1) + columns, return_inverse=True)
    representative_indices = np.empty(len(keys), np.intp)
    representative_indices[group_indices] = np.arange(len(group_indices))
    return xs[representative_indices], ys[representative_indices], group_indices


def _compress_values(values: Array) -> Array:
    """Map `values` to integers in [0, 2^31), preserving equality and inequality."""
    min_value = values.min()
    if values.max() - min_value < 1 << 31:
        offsets: Array = (values - min_value).astype(np.int64)
        return offsets
    return np.unique(values, return_inverse=True)[1]


def from_strips(columns: Array, ys: Array, cells: Array) -> Tree:
    """Build a tree from strips: uint16 `cells` that start at (16 * column, y), and may overlap."""
    if not len(cells):
        return Tree()
    leaf_xs, leaf_ys, leaf_indices = _group_positions(columns, ys >> LEAF_LEVEL)
    rows = np.zeros((len(leaf_xs), LEAF_SIDE), np.uint16)
    np.bitwise_or.at(
        rows.ravel(), leaf_indices * LEAF_SIDE + (ys & LEAF_SIDE - 1).astype(np.intp), cells
    )
    with node_store.lock:
        return build_tree(
            PositionedNodes(leaf_xs, leaf_ys, node_store.intern_leaves(rows)), LEAF_LEVEL
        )


def from_cells(xs: Array, ys: Array) -> Tree:
    bits = np.uint16(1) << (xs & LEAF_SIDE - 1).astype(np.uint16)
    return from_strips(xs >> LEAF_LEVEL, ys, bits)


def convert_to_cells(tree: Tree) -> tuple[Array, Array]:
    xs, ys, leaves = flatten_tree(tree, LEAF_LEVEL)
    rows = node_store.get_leaf_rows(leaves)
    leaf_indices, row_indices = np.nonzero(rows)
    strip_indices, column_indices = np.nonzero(unpack_rows(rows[leaf_indices, row_indices]))
    leaf_xs = add_offset(xs, tree.x, LEAF_LEVEL)
    leaf_ys = add_offset(ys, tree.y, LEAF_LEVEL)
    leaf_indices = leaf_indices[strip_indices]
    row_indices = row_indices[strip_indices]
    return leaf_xs[leaf_indices] + column_indices.astype(leaf_xs.dtype), leaf_ys[
        leaf_indices
    ] + row_indices.astype(leaf_ys.dtype)


def from_tiles(xs: Array, ys: Array, cells: Array, row_offsets: Array) -> Tree:
    """Build a tree from tiles at distinct positions, whose rows are at `row_offsets` in `cells`."""
    tiles = np.zeros(len(row_offsets), NODE_ID)
    converted_count = 0
    with node_store.lock:
        _pin = Pin(tiles)
        while converted_count < len(tiles):
            run_checkpoint()
            node_store.reserve_nodes(
                NODES_PER_TILE * min(len(tiles) - converted_count, _MIN_TILES_PER_SLICE)
            )
            batch = slice(
                converted_count,
                converted_count
                + min(node_store.free_count // NODES_PER_TILE, _MAX_TILES_PER_SLICE),
            )
            _intern_tiles(cells, row_offsets[batch], tiles[batch])
            converted_count = batch.stop
        return build_tree(PositionedNodes(xs, ys, tiles), TILE_LEVEL)


def _intern_tiles(cells: Array, row_offsets: Array, tiles: Array) -> None:
    arrays = node_store.arrays
    leaf_count = tree_conversion.CHUNK_SIZE * tree_conversion.LEAVES_PER_TILE

    def run_worker(queue: Array, worker_index: int) -> None:
        scratch = np.empty((leaf_count, 4), np.uint64), np.empty(leaf_count, NODE_ID)
        tree_conversion.intern_tiles(
            arrays, cells, row_offsets, tiles, *scratch, queue, worker_index
        )

    with open_work_queue(
        run_worker, min(len(tiles) // _MIN_TILES_PER_THREAD, node_store.max_workers)
    ) as queue:
        run_worker(queue, LEADER_INDEX)


def convert_to_tiles(planes: Sequence[Tree]) -> PositionedNodes:
    """Return the tiles [plane, tile, row] that are non-empty in at least one of `planes`.

    The trees must have the same level and the same centre, at a multiple of 64.
    """
    trees = [tree.pad_to_level(TILE_LEVEL + 1) for tree in planes]
    xs, ys, nodes = _flatten_trees(trees, TILE_LEVEL)
    cells = np.empty((len(trees), len(xs), TILE_SIDE), np.uint64)
    for plane, tiles in zip(cells, nodes, strict=True):
        rows = node_store.get_leaf_rows(subdivide_grids(subdivide_grids(tiles.reshape(-1, 1, 1))))
        plane.view(np.uint16).reshape(-1, 4, LEAF_SIDE, 4)[:] = rows.swapaxes(-1, -2)
    x, y = trees[0].x >> TILE_LEVEL, trees[0].y >> TILE_LEVEL
    return PositionedNodes(add_offset(xs, x), add_offset(ys, y), cells)
