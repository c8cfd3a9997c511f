"""Tree operations: set operations, reflections, recentring and filled boxes.

Each is a memoised recursion, evaluated one level at a time. A *key* is an integer that identifies a
square of the result. `_build_node` splits the distinct keys of each level into four, down to the
leaves, and then builds the nodes bottom-up.
"""

from collections.abc import Callable
from enum import Enum

import numpy as np

from ..geometry import Box
from ..kernels.store.nodes import EMPTY_NODE, LEAF_LEVEL, LEAF_SIDE, NODE_ID
from ..runtime.arrays import Array
from ..runtime.progress import run_checkpoint
from .convert import pack_rows, unpack_rows
from .store import node_store
from .tree import NE, NW, SE, SW, Tree

_UNRESOLVED_NODE = -1
_ID_BITS = 32
_ID_MASK = (1 << _ID_BITS) - 1
# Maps a node's 4x4 grid of grandchildren to indices in the flat list of its children's children.
_GRANDCHILD_INDICES = np.arange(16).reshape(2, 2, 2, 2).swapaxes(1, 2).reshape(4, 4)
_LEAVES_PER_BATCH = 2048  # Building a leaf needs ten times the memory of storing it.


def _build_node(
    key: int,
    level: int,
    resolve_keys: Callable[[Array, int], Array],
    split_keys: Callable[[Array, int], Array],
    create_rows: Callable[[Array], Array],
) -> int:
    """Return the node for `key` at `level`. Each callback takes an array of keys.

    `resolve_keys` returns each key's node or _UNRESOLVED_NODE, `split_keys` the keys of its four
    quadrants, and `create_rows` its cells if it is a leaf.
    """
    keys = np.array([key], np.uint64).view(np.int64)
    pending_levels = []
    while True:
        run_checkpoint()
        nodes: Array = resolve_keys(keys, level).astype(np.int64)
        is_unresolved = nodes == _UNRESOLVED_NODE
        keys, inverse = np.unique(keys[is_unresolved], return_inverse=True)
        pending_levels.append((nodes.astype(NODE_ID), is_unresolved, inverse.astype(NODE_ID)))
        if level == LEAF_LEVEL or not len(keys):
            break
        keys = split_keys(keys, level).ravel()
        level = level - 1

    rows = np.empty((len(keys), LEAF_SIDE), np.uint16)
    for start in range(0, len(keys), _LEAVES_PER_BATCH):
        batch = slice(start, start + _LEAVES_PER_BATCH)
        rows[batch] = create_rows(keys[batch])
    built_nodes = node_store.intern_leaves(rows)
    while True:
        nodes, is_unresolved, node_indices = pending_levels.pop()
        nodes[is_unresolved] = built_nodes[node_indices]
        if not pending_levels:
            return int(nodes[0])
        built_nodes = node_store.intern_branches(nodes.reshape(-1, 4))


class SetOperation(Enum):
    """A set operation. The value flags retain cells in (only the first, only the second, both)."""

    UNION = (True, True, True)
    INTERSECTION = (False, False, True)
    DIFFERENCE = (True, False, False)
    SYMMETRIC_DIFFERENCE = (True, True, False)


def combine_trees(first_tree: Tree, second_tree: Tree, operation: SetOperation) -> Tree:
    """Apply `operation` to two trees, which must have the same centre."""
    keep_first_only, keep_second_only, keep_both = operation.value

    def unpack_keys(keys: Array) -> tuple[Array, Array]:
        return keys >> _ID_BITS & _ID_MASK, keys & _ID_MASK

    def resolve_keys(keys: Array, level: int) -> Array:
        first_rows, second_rows = unpack_keys(keys)
        nodes = np.where(first_rows == second_rows, first_rows * keep_both, _UNRESOLVED_NODE)
        nodes = np.where(second_rows == EMPTY_NODE, first_rows * keep_first_only, nodes)
        return np.where(first_rows == EMPTY_NODE, second_rows * keep_second_only, nodes)

    def split_keys(keys: Array, level: int) -> Array:
        first_rows, second_rows = unpack_keys(keys)
        child_keys: Array = node_store.get_children(first_rows).astype(
            np.int64
        ) << _ID_BITS | node_store.get_children(second_rows)
        return child_keys

    def create_rows(keys: Array) -> Array:
        first_rows, second_rows = map(node_store.get_leaf_rows, unpack_keys(keys))
        rows: Array = (
            (first_rows & ~second_rows) * keep_first_only
            | (second_rows & ~first_rows) * keep_second_only
            | (first_rows & second_rows) * keep_both
        )
        return rows

    level = max(first_tree.level, second_tree.level)
    first_tree = first_tree.pad_to_level(level)
    second_tree = second_tree.pad_to_level(level)
    with node_store.lock:
        root = _build_node(
            first_tree.root << _ID_BITS | second_tree.root,
            level,
            resolve_keys,
            split_keys,
            create_rows,
        )
        return Tree(root, level, first_tree.x, first_tree.y).trim_margins()


def reflect_tree(tree: Tree, swap_axes: bool, flip_x: bool, flip_y: bool) -> Tree:
    """Reflect `tree` about the cell (0, 0), applying `swap_axes`, then `flip_x` and `flip_y`."""

    def reflect_grids(grids: Array) -> Array:
        grids = grids.swapaxes(-1, -2) if swap_axes else grids
        return grids[..., :: -1 if flip_y else 1, :: -1 if flip_x else 1]

    quadrant_order = reflect_grids(np.array([[NW, NE], [SW, SE]])).ravel()
    x, y = (tree.y, tree.x) if swap_axes else (tree.x, tree.y)
    with node_store.lock:
        root = _build_node(
            tree.root,
            tree.level,
            resolve_keys=lambda nodes, _: np.where(
                nodes == EMPTY_NODE, EMPTY_NODE, _UNRESOLVED_NODE
            ),
            split_keys=lambda nodes, _: node_store.get_children(nodes)[:, quadrant_order],
            create_rows=lambda leaves: pack_rows(
                reflect_grids(unpack_rows(node_store.get_leaf_rows(leaves)))
            ),
        )
        # The centre is between cells x - 1 and x, which a flip maps to 1 - x and -x.
        return Tree(root, tree.level, 1 - x if flip_x else x, 1 - y if flip_y else y)


def recentre_tree(tree: Tree, x: int, y: int) -> Tree:
    """Return a tree with the same cells as `tree` and the centre (`x`, `y`).

    Each square of the result lies within a 2x2 block of the original squares, at a constant offset.
    The key is that block, interned as a node.
    """
    if tree.root == EMPTY_NODE:
        return Tree(x=x, y=y)
    dx, dy = x - tree.x, y - tree.y
    if dx == dy == 0:
        return tree
    level = ((1 << tree.level - 1) + max(abs(dx), abs(dy)) - 1).bit_length() + 1
    left, top = dx - (1 << level - 1), dy - (1 << level - 1)  # Relative to the original centre.

    def resolve_keys(blocks: Array, level: int) -> Array:
        if (left | top) & (1 << level) - 1 == 0:
            return node_store.get_children(blocks)[:, NW]
        return np.where(blocks == EMPTY_NODE, EMPTY_NODE, _UNRESOLVED_NODE)

    def split_keys(blocks: Array, level: int) -> Array:
        column, row = left >> level - 1 & 1, top >> level - 1 & 1
        windows = [
            _GRANDCHILD_INDICES[row + row_offset :, column + column_offset :][:2, :2]
            for row_offset in (0, 1)
            for column_offset in (0, 1)
        ]
        window_indices = np.reshape(windows, (4, 4))
        return node_store.intern_branches(
            node_store.get_children(node_store.get_children(blocks))
            .reshape(-1, 16)
            .take(window_indices, 1)
        )

    def create_rows(blocks: Array) -> Array:
        rows = node_store.get_leaf_rows(node_store.get_children(blocks)).astype(np.uint32)
        block_rows = rows[:, [NW, SW]] | rows[:, [NE, SE]] << LEAF_SIDE
        window = block_rows.reshape(-1, 2 * LEAF_SIDE)[:, top % LEAF_SIDE :][:, :LEAF_SIDE]
        return (window >> left % LEAF_SIDE).astype(np.uint16)

    padded_tree = tree.pad_to_level(level + 1)
    with node_store.lock:
        block = node_store.intern_branches(
            padded_tree.get_node_grid(level, left >> level, top >> level, 2, 2).ravel()
        )
        return Tree(
            _build_node(int(block), level, resolve_keys, split_keys, create_rows), level, x, y
        ).trim_margins()


def create_filled_tree(box: Box, template: Tree) -> Tree:
    """Return a tree with the root square of `template`, whose live cells are those in `box`.

    A key identifies the intersection of `box` with a square, relative to the square's corner. A
    level has at most nine distinct keys.
    """
    boxes: list[Box | None] = [None]

    def intern_box(sub_box: Box, dx: int, dy: int, side: int) -> int:
        clipped_box = sub_box._replace(x=sub_box.x - dx, y=sub_box.y - dy).intersection(
            Box(0, 0, side, side)
        )
        if clipped_box and clipped_box not in key_by_box:
            key_by_box[clipped_box] = len(boxes)
            boxes.append(clipped_box)
        return key_by_box[clipped_box]

    def get_boxes(keys: Array) -> list[Box]:
        return [sub_box for key in keys if (sub_box := boxes[key])]

    def split_keys(keys: Array, level: int) -> Array:
        half_side = 1 << level - 1
        corners = (0, 0), (half_side, 0), (0, half_side), (half_side, half_side)
        return np.array(
            [
                [intern_box(sub_box, *corner, half_side) for corner in corners]
                for sub_box in get_boxes(keys)
            ]
        )

    def create_rows(keys: Array) -> Array:
        rows = np.zeros((len(keys), LEAF_SIDE), np.uint16)
        for index, sub_box in enumerate(get_boxes(keys)):
            rows[index, sub_box.y : sub_box.bottom] = (1 << sub_box.width) - 1 << sub_box.x
        return rows

    def resolve_keys(keys: Array, level: int) -> Array:
        return np.where(keys == 0, EMPTY_NODE, _UNRESOLVED_NODE)

    key_by_box: dict[Box | None, int] = {None: 0}
    with node_store.lock:
        root = _build_node(
            intern_box(box, *template.root_box[:3]),
            template.level,
            resolve_keys,
            split_keys,
            create_rows,
        )
        return Tree(root, template.level, template.x, template.y)
