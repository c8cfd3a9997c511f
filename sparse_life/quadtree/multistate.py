"""Conversion between one tree per bit plane and a single tree that encodes all planes.

HashLife needs the single tree, so that each square has one node for its memo. It differs from a
two-state tree only at 16x16 cells and below, where it has bundles of leaves, or one byte per cell.
"""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from ..kernels.store.nodes import EMPTY_NODE, LEAF_LEVEL, LEAF_SIDE, NODE_ID
from ..runtime.arrays import Array
from ..runtime.progress import run_checkpoint
from .algebra import recentre_tree
from .convert import pack_rows, unpack_rows
from .store import node_store
from .tree import Tree, subdivide_grids

BYTE_TREE_EXTRA_LEVELS = 2  # The leaves of a byte tree are 4x4 cells instead of 16x16.

_PLANES_PER_BUNDLE = 4
_BYTE_LEAF_SIDE = LEAF_SIDE >> BYTE_TREE_EXTRA_LEVELS
_BLOCK_AXIS_ORDER = 0, 1, 4, 2, 5, 3, 6  # Orders the axes as leaves, then blocks, then cells.
_SQUARES_PER_BATCH = 4096


def align_trees(trees: Sequence[Tree]) -> list[Tree]:
    """Return `trees` with a common level, and the centre of the first non-empty tree."""
    reference_tree = next((tree for tree in trees if tree.root != EMPTY_NODE), trees[0])
    trees = [recentre_tree(tree, reference_tree.x, reference_tree.y) for tree in trees]
    level = max(tree.level for tree in trees)
    return [tree.pad_to_level(level) for tree in trees]


def convert_to_bundles(planes: Sequence[Tree]) -> Tree:
    """Merge `planes` into one tree with a bundle per leaf, or two with over four planes."""

    def create_bundles(leaves: Array) -> Array:
        padded_leaves = np.pad(leaves, ((0, 0), (0, -len(planes) % _PLANES_PER_BUNDLE)))
        bundles = node_store.intern_branches(
            padded_leaves.reshape(len(leaves), -1, _PLANES_PER_BUNDLE)
        )
        if len(planes) <= _PLANES_PER_BUNDLE:
            return bundles[:, 0]
        return node_store.intern_branches(np.pad(bundles, ((0, 0), (0, 2))))

    return _merge_planes(planes, create_bundles, 0)


def from_bundles(tree: Tree, plane_count: int) -> list[Tree]:
    def unpack_bundles(bundles: Array) -> Iterator[Array]:
        children = node_store.get_children(bundles)
        if plane_count > _PLANES_PER_BUNDLE:
            children = node_store.get_children(children[:, :2]).reshape(len(bundles), -1)
        yield from children.T[:plane_count]

    return _split_planes(tree, unpack_bundles, 0)


def convert_to_bytes(planes: Sequence[Tree]) -> Tree:
    """Merge `planes` into one tree with leaves of 4x4 bytes: four 2x2 blocks in row-major order."""

    def encode_squares(leaves: Array) -> Array:
        rows = np.zeros((len(leaves), _BYTE_LEAF_SIDE, _BYTE_LEAF_SIDE, 2 * LEAF_SIDE), np.uint8)
        for start in range(0, len(leaves), _SQUARES_PER_BATCH):
            run_checkpoint()
            batch = slice(start, start + _SQUARES_PER_BATCH)
            for plane_index in range(len(planes)):
                cells = (
                    unpack_rows(node_store.get_leaf_rows(leaves[batch, plane_index])).view(np.uint8)
                    << plane_index
                )
                # The axes are leaf, block and cell for the rows, and then the same for the columns.
                blocks = cells.reshape(-1, _BYTE_LEAF_SIDE, 2, 2, _BYTE_LEAF_SIDE, 2, 2).transpose(
                    _BLOCK_AXIS_ORDER
                )
                rows[batch, ..., :LEAF_SIDE] |= blocks.reshape(
                    -1, _BYTE_LEAF_SIDE, _BYTE_LEAF_SIDE, LEAF_SIDE
                )
        grids = node_store.intern_leaves(rows.view(np.uint16))
        return node_store.intern_branches(
            node_store.intern_branches(
                grids.reshape(-1, 2, 2, 2, 2).swapaxes(2, 3).reshape(-1, 4, 4)
            )
        )

    return _merge_planes(planes, encode_squares, BYTE_TREE_EXTRA_LEVELS)


def from_bytes(tree: Tree, plane_count: int) -> list[Tree]:
    def decode_squares(squares: Array) -> Iterator[Array]:
        leaves = node_store.get_leaf_rows(
            subdivide_grids(subdivide_grids(squares.reshape(-1, 1, 1)))
        ).view(np.uint8)
        blocks = leaves[..., :LEAF_SIDE].reshape(-1, _BYTE_LEAF_SIDE, _BYTE_LEAF_SIDE, 2, 2, 2, 2)
        cells = blocks.transpose(np.argsort(_BLOCK_AXIS_ORDER)).reshape(-1, LEAF_SIDE, LEAF_SIDE)
        # Yield, so that each plane is pinned before the next is created.
        for plane_index in range(plane_count):
            yield node_store.intern_leaves(pack_rows(cells & 1 << plane_index))

    return _split_planes(tree, decode_squares, BYTE_TREE_EXTRA_LEVELS)


def _merge_planes(
    planes: Sequence[Tree], combine_leaves: Callable[[Array], Array], extra_levels: int
) -> Tree:
    """Merge the trees in `planes` into one tree.

    `combine_leaves` takes an array [n, plane], in which a row has each plane's leaf for one 16x16
    square. It returns one node per row, which counts as `extra_levels` levels above a leaf.
    """
    trees = align_trees(planes)
    rows = np.array([[tree.root for tree in trees]], NODE_ID)
    child_indices_by_level = []
    for _ in range(trees[0].level - LEAF_LEVEL):
        run_checkpoint()
        children = np.ascontiguousarray(node_store.get_children(rows).swapaxes(1, 2)).reshape(
            -1, len(trees)
        )
        distinct_rows, inverse = np.unique(
            children.view(f"V{children.strides[0]}").ravel(), return_inverse=True
        )
        rows = distinct_rows.view(NODE_ID).reshape(-1, len(trees))
        child_indices_by_level.append(inverse.reshape(-1, 4))
    with node_store.lock:
        root = _build_root(combine_leaves(rows), child_indices_by_level)
        return Tree(root, trees[0].level + extra_levels, trees[0].x, trees[0].y)


def _split_planes(
    tree: Tree, split_nodes: Callable[[Array], Iterator[Array]], extra_levels: int
) -> list[Tree]:
    """Return one tree per plane. `split_nodes` converts 16x16 nodes to each plane's leaves."""
    tree = tree.pad_to_level(LEAF_LEVEL + 1 + extra_levels)
    nodes = np.array([tree.root], NODE_ID)
    child_indices_by_level = []
    level = tree.level - extra_levels
    for _ in range(level - LEAF_LEVEL):
        run_checkpoint()
        nodes, inverse = np.unique(node_store.get_children(nodes).ravel(), return_inverse=True)
        child_indices_by_level.append(inverse.reshape(-1, 4))
    with node_store.lock:
        return [
            Tree(_build_root(leaves, child_indices_by_level), level, tree.x, tree.y)
            for leaves in split_nodes(nodes)
        ]


def _build_root(nodes: Array, child_indices_by_level: list[Array]) -> int:
    for child_indices in reversed(child_indices_by_level):
        nodes = node_store.intern_branches(nodes[child_indices])
    return int(nodes[0])
