"""Population and bounding box, exact at any size."""

import numpy as np

from ..geometry import Box
from ..kernels.store.nodes import EMPTY_NODE, LEAF_LEVEL, LEAF_SIDE, NODE_ID
from ..kernels.store.population import count_cells, count_squares
from ..runtime.arrays import Array, sort_unique_values
from .store import node_store
from .tree import NE, NW, SE, SW, Tree

_MAX_EXACT_FLOAT = 2.0**53


def compute_population(tree: Tree) -> int:
    """Return the population, caching each branch's count in its record for reuse and rendering.

    A record stores a float64. The few branches whose count exceeds its precision are summed as
    ints.
    """
    cached_population = float(node_store.arrays.branches["population"][tree.root])
    if tree.root == EMPTY_NODE or 0 < cached_population < _MAX_EXACT_FLOAT:
        return int(cached_population)
    with node_store.lock:
        count_cells(node_store.arrays, tree.root, np.empty(4 * tree.level, NODE_ID))
        populations = node_store.arrays.branches["population"]
        nodes_by_level = []
        nodes = np.array([tree.root], NODE_ID)
        while len(nodes := sort_unique_values(nodes[populations[nodes] >= _MAX_EXACT_FLOAT])):
            nodes_by_level.append(nodes)
            nodes = node_store.get_children(nodes).ravel()
        exact_populations: dict[int, int] = {}
        for nodes in reversed(nodes_by_level):
            for node, children in zip(
                nodes.tolist(), node_store.get_children(nodes).tolist(), strict=True
            ):
                exact_populations[node] = sum(
                    exact_populations.get(child) or int(populations[child]) for child in children
                )
        return exact_populations.get(tree.root) or int(populations[tree.root])


def count_distinct_nodes(tree: Tree) -> int:
    """Return the number of store records that `tree` uses."""
    node_count = 1
    nodes = np.array([tree.root], NODE_ID)
    for _ in range(tree.level - LEAF_LEVEL):
        nodes = sort_unique_values(node_store.get_children(nodes))
        node_count += len(nodes)
    return node_count


def count_occupied_squares(tree: Tree, level: int, max_count: int) -> int:
    """Return the number of non-empty squares at `level`, capped at `max_count`."""
    stack = np.empty((4 * tree.level, 2), np.int64)
    return count_squares(node_store.arrays, tree.root, tree.level - level, max_count, stack)


def compute_bounds(tree: Tree) -> Box | None:
    if tree.root == EMPTY_NODE:
        return None
    west, west_leaves = _measure_margin(tree, near_quadrants=[NW, SW], far_quadrants=[NE, SE])
    east, east_leaves = _measure_margin(tree, near_quadrants=[NE, SE], far_quadrants=[NW, SW])
    north, north_leaves = _measure_margin(tree, near_quadrants=[NW, NE], far_quadrants=[SW, SE])
    south, south_leaves = _measure_margin(tree, near_quadrants=[SW, SE], far_quadrants=[NW, NE])

    west_columns = int(np.bitwise_or.reduce(west_leaves, axis=None))
    west += (west_columns & -west_columns).bit_length() - 1
    east += LEAF_SIDE - int(east_leaves.max()).bit_length()
    north += int(np.nonzero(north_leaves)[1].min())
    south += LEAF_SIDE - 1 - int(np.nonzero(south_leaves)[1].max())
    x, y, side, _ = tree.root_box
    return Box(x + west, y + north, side - west - east, side - north - south)


def _measure_margin(
    tree: Tree, near_quadrants: list[int], far_quadrants: list[int]
) -> tuple[int, Array]:
    """Return the distance from one side of `tree` to the nearest leaves, and their rows."""
    margin = 0
    nodes = {tree.root}
    # Few nodes touch a side, so a memoryview is faster than NumPy indexing.
    child_table = node_store.get_children(slice(None)).data
    for level in reversed(range(LEAF_LEVEL, tree.level)):
        children = {
            child_table[node, quadrant] for node in nodes for quadrant in near_quadrants
        } - {EMPTY_NODE}
        if not children:
            margin += 1 << level
            children = {
                child_table[node, quadrant] for node in nodes for quadrant in far_quadrants
            } - {EMPTY_NODE}
        nodes = children
    return margin, node_store.get_leaf_rows(np.array(list(nodes)))
