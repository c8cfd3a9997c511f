"""Search of a tree for a small template of live and dead cells.

The matches whose corner is in a square depend only on a *block*: that square and its east, south
and south-east neighbours. Each distinct block is searched once per template.
"""

import numpy as np

from ..kernels.store.nodes import EMPTY_NODE, LEAF_LEVEL, LEAF_SIDE, NODE_ID
from ..runtime.arrays import Array
from ..runtime.progress import run_checkpoint
from .store import Pin, node_store
from .tree import NE, NW, SE, SW, Tree

WINDOW_SIDE = LEAF_SIDE

# The four child blocks of a block, as indices into its 4x4 grandchildren.
_GRANDCHILD_INDICES = np.arange(16).reshape(2, 2, 2, 2).swapaxes(1, 2).reshape(4, 4)
_INNER_BLOCK_INDICES = np.array(
    [_GRANDCHILD_INDICES[y : y + 2, x : x + 2].ravel() for y in (0, 1) for x in (0, 1)]
)
_BLOCKS_PER_BATCH = 1 << 14


class TemplateMatcher:
    def __init__(self, tree: Tree) -> None:
        # Pad the tree, since the corner of a match may be outside it.
        self._tree = tree = tree.pad_to_level(tree.level + 1)
        self._child_indices: list[Array] = []  # For each level, indices into the next level.
        with node_store.lock:
            blocks = node_store.intern_branches(
                np.array([[tree.root, EMPTY_NODE, EMPTY_NODE, EMPTY_NODE]])
            )
            self._pin = Pin(blocks)
            for _ in range(tree.level - LEAF_LEVEL):
                run_checkpoint()
                grandchildren = node_store.get_children(node_store.get_children(blocks)).reshape(
                    -1, 16
                )
                blocks, block_indices = np.unique(
                    node_store.intern_branches(grandchildren[:, _INNER_BLOCK_INDICES]),
                    return_inverse=True,
                )
                self._pin.nodes = blocks
                self._child_indices.append(block_indices.reshape(-1, 4).astype(np.int32))
            self._leaves = node_store.get_children(blocks)

    def find_matches(self, live_cells: Array, dead_cells: Array) -> Tree:
        """Return the window corners at which all `live_cells` are alive and no `dead_cells` are.

        Both contain (row, column) offsets within the window. `live_cells` must not be empty.
        """
        return self._build_match_tree(live_cells, dead_cells, keep_matches=True)

    def find_mismatches(self, dead_cells: Array) -> Tree:
        """Return the window corners at which any (row, column) of `dead_cells` is alive."""
        return self._build_match_tree(dead_cells[:0], dead_cells, keep_matches=False)

    def _build_match_tree(self, live_cells: Array, dead_cells: Array, keep_matches: bool) -> Tree:
        with node_store.lock:
            nodes = np.zeros(len(self._leaves), NODE_ID)
            pin = Pin(nodes)
            for start in range(0, len(nodes), _BLOCKS_PER_BATCH):
                run_checkpoint()
                block_indices, rows = _match_blocks(
                    self._leaves[start : start + _BLOCKS_PER_BATCH], live_cells, dead_cells
                )
                nodes[start + block_indices] = node_store.intern_leaves(
                    rows if keep_matches else ~rows
                )
            for children in reversed(self._child_indices):
                if not nodes.any():
                    return Tree()
                nodes = pin.nodes = node_store.intern_branches(nodes[children])
            return Tree(nodes[0], self._tree.level, self._tree.x, self._tree.y)


def _match_blocks(leaves: Array, live_cells: Array, dead_cells: Array) -> tuple[Array, Array]:
    """Return the indices of the blocks that may match, and 16 rows of matching corners for each."""
    rows = node_store.get_leaf_rows(leaves).astype(np.uint32)
    block_rows = (rows[:, [NW, SW]] | rows[:, [NE, SE]] << LEAF_SIDE).reshape(len(leaves), -1)
    block_indices = np.arange(len(leaves))
    match_masks = np.full((len(leaves), LEAF_SIDE), 0xFFFF, np.uint32)
    for cell_index, (row, column) in enumerate(live_cells.tolist()):
        match_masks &= block_rows[:, row : row + LEAF_SIDE] >> column
        if cell_index.bit_count() == 1:  # Most blocks are eliminated by the first few cells.
            has_candidates = match_masks.any(axis=1)
            block_indices = block_indices[has_candidates]
            match_masks = match_masks[has_candidates]
            block_rows = block_rows[has_candidates]
    for row, column in dead_cells.tolist():
        match_masks &= ~(block_rows[:, row : row + LEAF_SIDE] >> column)
    return block_indices, match_masks.astype(np.uint16)
