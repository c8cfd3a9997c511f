"""A reference to a root node, with its position on the board."""

import numpy as np

from ..errors import LimitError
from ..geometry import Box
from ..kernels.store.nodes import EMPTY_NODE, LEAF_LEVEL, NODE_ID
from ..runtime.arrays import Array
from ..values.limits import MAX_COORDINATE_EXPONENT, MAX_LEVEL
from .store import Pin, node_store

MIN_LEVEL = LEAF_LEVEL + 1  # A root is always a branch.
NW, NE, SW, SE = range(4)

# The four grandchildren that touch a node's centre, as (child indices, grandchild indices).
_INNER_GRANDCHILD_INDICES = ([NW, NE, SW, SE], [SE, SW, NE, NW])


class Tree:
    """A square of side 2^`level`, whose south-east quadrant starts at the cell (`x`, `y`).

    The position is arbitrary, so translation takes constant time. In trees with the same position,
    equal squares have equal node ids.
    """

    __slots__ = ("_pin", "level", "root", "x", "y")

    def __init__(
        self,
        root: int = EMPTY_NODE,
        level: int = MIN_LEVEL,
        x: int = 0,
        y: int = 0,
        pin: Pin | None = None,
    ) -> None:
        if level > MAX_LEVEL or max(abs(x), abs(y)).bit_length() > MAX_COORDINATE_EXPONENT:
            raise LimitError(f"coordinates are limited to 2^{MAX_COORDINATE_EXPONENT}")
        self.root = int(root)
        self.level = level
        self.x = x
        self.y = y
        self._pin = pin or Pin(np.array([root], NODE_ID))

    @property
    def root_box(self) -> Box:
        half_side = 1 << self.level - 1
        return Box(self.x - half_side, self.y - half_side, 2 * half_side, 2 * half_side)

    def with_offset(self, dx: int, dy: int) -> Tree:
        """Return a translated tree. It shares the pin, since a collection could miss a new one."""
        return Tree(self.root, self.level, self.x + dx, self.y + dy, self._pin)

    def pad_to_level(self, level: int) -> Tree:
        """Return a tree with the same cells and centre, whose level is at least `level`."""
        if level <= self.level:
            return self
        with node_store.lock:
            children = node_store.get_children(self.root)
            grandchildren = np.zeros((4, 4), NODE_ID)
            for _ in range(level - self.level):
                grandchildren[_INNER_GRANDCHILD_INDICES] = children
                children = node_store.intern_branches(grandchildren)
            return Tree(int(node_store.intern_branches(children)), level, self.x, self.y)

    def compute_min_level(self, min_level: int = MIN_LEVEL) -> int:
        """Return the level of `trim_margins(min_level)`, without creating nodes."""
        return self._find_trimmed_children(min_level)[1]

    def trim_margins(self, level: int = MIN_LEVEL) -> Tree:
        """Return the smallest tree with the same cells and centre, down to `level`."""
        children, trimmed_level = self._find_trimmed_children(level)
        if trimmed_level == self.level:
            return self
        with node_store.lock:
            return Tree(int(node_store.intern_branches(children)), trimmed_level, self.x, self.y)

    def _find_trimmed_children(self, min_level: int) -> tuple[Array, int]:
        children = node_store.get_children(self.root)
        level = self.level
        while level > min_level:
            grandchildren = node_store.get_children(children)
            inner_grandchildren = grandchildren[_INNER_GRANDCHILD_INDICES]
            if np.count_nonzero(inner_grandchildren) < np.count_nonzero(grandchildren):
                break
            children = inner_grandchildren
            level = level - 1
        return children, level

    def get_node_grid(
        self, level: int, column: int, row: int, column_count: int, row_count: int
    ) -> Array:
        """Return the ids [row, column] of a rectangle of nodes at `level`, below the root level.

        `column` and `row` are in node widths from the tree's centre. Nodes outside the tree are
        EMPTY_NODE.
        """
        result = np.zeros((row_count, column_count), NODE_ID)
        half_side = 1 << self.level - level - 1
        overlap = Box(column, row, column_count, row_count).intersection(
            Box(-half_side, -half_side, 2 * half_side, 2 * half_side)
        )
        if overlap is None:
            return result
        nodes = np.array([[self.root]], NODE_ID)
        left = 0
        top = 0
        for remaining_depth in reversed(range(self.level - level)):
            nodes = subdivide_grids(nodes)
            first_x, first_y = (
                overlap.x + half_side >> remaining_depth,
                overlap.y + half_side >> remaining_depth,
            )
            last_x = overlap.right - 1 + half_side >> remaining_depth
            last_y = overlap.bottom - 1 + half_side >> remaining_depth
            nodes = nodes[first_y - 2 * top : last_y - 2 * top + 1]
            nodes = nodes[:, first_x - 2 * left : last_x - 2 * left + 1]
            left, top = first_x, first_y
        top = overlap.y - row
        left = overlap.x - column
        result[top : top + overlap.height, left : left + overlap.width] = nodes
        return result


def subdivide_grids(grids: Array) -> Array:
    """Convert `grids` of branches [..., rows, columns] to grids of their children."""
    *batch_shape, row_count, column_count = grids.shape
    children = node_store.get_children(grids).reshape(*batch_shape, row_count, column_count, 2, 2)
    return children.swapaxes(-3, -2).reshape(*batch_shape, 2 * row_count, 2 * column_count)
