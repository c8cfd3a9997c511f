"""Serialisation of a tree to arrays that are independent of the store, for files and pickles."""

from typing import NamedTuple

import numpy as np

from ..kernels.store.nodes import EMPTY_NODE, LEAF_LEVEL, NODE_ID
from ..runtime.arrays import Array
from ..runtime.progress import run_checkpoint
from .store import node_store
from .tree import Tree


class SerialisedTree(NamedTuple):
    """A tree as one array per level. Index 0 is the empty node, and the last node is the root."""

    leaves: Array  # uint16 [n, 16]
    branches: list[Array]  # One [n, 4] array per level, of indices into the level below.
    x: int
    y: int


def serialise_tree(tree: Tree) -> SerialisedTree:
    """Serialise `tree`. Equal trees give equal arrays, regardless of their node ids."""
    nodes = np.array([EMPTY_NODE, tree.root], NODE_ID)
    branches = []
    for _ in range(tree.level - LEAF_LEVEL):
        run_checkpoint()
        children = node_store.get_children(nodes)
        ids, first_indices, inverse = np.unique(
            children.ravel(), return_index=True, return_inverse=True
        )
        sort_order = np.argsort(first_indices)
        nodes = ids[sort_order]
        branches.append(np.argsort(sort_order).astype(np.int32)[inverse].reshape(-1, 4))
    return SerialisedTree(node_store.get_leaf_rows(nodes), branches[::-1], tree.x, tree.y)


def deserialise_tree(serialised_tree: SerialisedTree) -> Tree:
    with node_store.lock:
        nodes = node_store.intern_leaves(serialised_tree.leaves)
        for child_indices in serialised_tree.branches:
            run_checkpoint()
            nodes = node_store.intern_branches(nodes[child_indices])
        return Tree(
            nodes[-1],
            LEAF_LEVEL + len(serialised_tree.branches),
            serialised_tree.x,
            serialised_tree.y,
        )
