"""Row-major iteration over a tree's cells, in memory that is independent of the tree's size.

A *strip* is 16 consecutive cells of one row.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..geometry import Box
from ..kernels.store.nodes import EMPTY_NODE, LEAF_LEVEL, LEAF_SIDE, NODE_ID
from ..runtime.arrays import Array, sort_unique_values
from ..runtime.progress import run_checkpoint
from .store import node_store
from .tree import Tree

_MAX_INT64_LEVEL = 60  # Positions within a square of this level fit in int64.


class _SquareList(NamedTuple):
    """Squares of one level in row-major order, with positions in cells from the first leaf."""

    level: int
    xs: Array
    ys: Array
    nodes: Array

    def get_slice(self, start: int, end: int | None) -> _SquareList:
        return _SquareList(
            self.level, self.xs[start:end], self.ys[start:end], self.nodes[start:end]
        )

    def get_children(self, half_index: int | None = None) -> _SquareList:
        """Return the non-empty children: all, or those in `half_index` 0 (upper) or 1 (lower)."""
        children = node_store.get_children(self.nodes)
        level = self.level - 1
        start_quadrant, end_quadrant = (
            (0, 4) if half_index is None else (2 * half_index, 2 * half_index + 2)
        )
        parent_indices, quadrants = np.nonzero(children[:, start_quadrant:end_quadrant])
        quadrants += start_quadrant
        xs = self.xs[parent_indices] + ((quadrants & 1).astype(self.xs.dtype) << level)
        ys = self.ys[parent_indices] + ((quadrants >> 1).astype(self.ys.dtype) << level)
        if level <= _MAX_INT64_LEVEL:
            xs, ys = xs.astype(np.int64, copy=False), ys.astype(np.int64, copy=False)
        sort_order = np.argsort(ys, kind="stable") if half_index is None else slice(None)
        return _SquareList(
            level, xs[sort_order], ys[sort_order], children[parent_indices, quadrants][sort_order]
        )


def iter_row_major_strips(
    tree: Tree, box: Box, max_strips: int
) -> Iterator[tuple[Array, Array, Array]]:
    """Yield the columns, rows and cells of up to `max_strips` strips at a time.

    The last item is three empty arrays. Columns are in strips and rows in cells, relative to the
    strip at the corner of `box`. `box` must enclose the cells and be at most 2^60 across.
    """
    root_box = tree.root_box
    offset_x = (box.x - tree.x) % LEAF_SIDE
    left, top = (
        np.array([coordinate], object)
        for coordinate in (root_box.x - box.x + offset_x, root_box.y - box.y)
    )
    root = _SquareList(tree.level, left, top, np.array([tree.root], NODE_ID))
    for xs, ys, cells in _iter_strips(root.get_children(), max(max_strips // LEAF_SIDE, 4)):
        for start in range(0, len(cells), max_strips):
            batch = slice(start, start + max_strips)
            run_checkpoint((int(ys[start]) * box.width + int(xs[start])) / (box.height * box.width))
            yield xs[batch] >> LEAF_LEVEL, ys[batch], cells[batch]
    yield np.zeros(0, np.int64), np.zeros(0, np.int64), np.zeros(0, np.uint16)


def _iter_strips(squares: _SquareList, max_squares: int) -> Iterator[tuple[Array, Array, Array]]:
    while squares.level > LEAF_LEVEL and len(squares.nodes) <= max_squares:
        squares = squares.get_children()
    if len(squares.nodes) > max_squares and squares.ys[0] == squares.ys[-1]:
        for row in _iter_occupied_rows(sort_unique_values(squares.nodes), squares.level):
            yield from _iter_row_strips(squares, row, max_squares * LEAF_SIDE)
    elif len(squares.nodes) > max_squares:
        median_y = squares.ys[len(squares.ys) // 2]
        is_below_top = median_y > squares.ys[0]
        split_index = int(
            np.searchsorted(squares.ys, median_y, "left" if is_below_top else "right")
        )
        yield from _iter_strips(squares.get_slice(0, split_index), max_squares)
        yield from _iter_strips(squares.get_slice(split_index, None), max_squares)
    else:
        rows = node_store.get_leaf_rows(squares.nodes)
        leaf_indices, row_indices = np.nonzero(rows)
        ys = squares.ys[leaf_indices] + row_indices
        sort_order = np.argsort(ys, kind="stable")
        yield (
            squares.xs[leaf_indices[sort_order]],
            ys[sort_order],
            rows[leaf_indices, row_indices][sort_order],
        )


def _iter_occupied_rows(nodes: Array, level: int) -> Iterator[int]:
    """Yield each row index, relative to the top of `nodes`, in which any has a live cell."""
    if level == LEAF_LEVEL:
        yield from np.flatnonzero(node_store.get_leaf_rows(nodes).any(axis=0)).tolist()
        return
    for half_index in 0, 1:
        children = sort_unique_values(
            node_store.get_children(nodes)[:, 2 * half_index : 2 * half_index + 2]
        )
        if children.any():
            yield from (
                (half_index << level - 1) + row for row in _iter_occupied_rows(children, level - 1)
            )


def _iter_row_strips(
    squares: _SquareList, row: int, max_strips: int
) -> Iterator[tuple[Array, Array, Array]]:
    """Yield the non-empty strips of `row` as (xs, ys, cells), up to `max_strips` at a time.

    All of `squares` must have the same y coordinate.
    """
    while squares.level > LEAF_LEVEL and len(squares.nodes) <= max_strips:
        squares = squares.get_children(half_index=row >> squares.level - 1 & 1)
    if len(squares.nodes) > max_strips:
        yield from _iter_row_strips(squares.get_slice(0, len(squares.nodes) // 2), row, max_strips)
        yield from _iter_row_strips(
            squares.get_slice(len(squares.nodes) // 2, None), row, max_strips
        )
    else:
        cells = node_store.arrays.leaves[squares.nodes, row % LEAF_SIDE]
        live_indices = np.flatnonzero(cells)
        yield (
            squares.xs[live_indices],
            squares.ys[live_indices] + row % LEAF_SIDE,
            cells[live_indices],
        )


def read_strips(tree: Tree, columns: Array, ys: Array) -> Array:
    """Return the 16 cells of each strip at (`columns`, `ys`), as bits.

    `columns` is in strips east of the centre of `tree`, and `ys` in rows south of it. A strip with
    a negative coordinate is read as empty.
    """
    max_coordinate = max(
        int(columns.max(initial=0)) << LEAF_LEVEL, int(ys.max(initial=0)), LEAF_SIDE
    )
    level = min(max_coordinate.bit_length(), tree.level - 1)
    south_east_node = tree.get_node_grid(level, 0, 0, 1, 1)[0, 0]
    nodes = np.where((columns << LEAF_LEVEL | ys) >> level, EMPTY_NODE, south_east_node)
    for bit_index in reversed(range(LEAF_LEVEL, level)):
        quadrants = (ys >> bit_index & 1) * 2 + (columns >> bit_index - LEAF_LEVEL & 1)
        nodes = node_store.get_children(slice(None))[nodes, quadrants]
    cells: Array = node_store.arrays.leaves[nodes, ys % LEAF_SIDE]
    return cells
