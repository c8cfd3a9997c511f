"""Connected-component labelling of cells, using union-find."""

from ..compiler.jit import inline, kernel
from ..runtime.arrays import Array
from .hashing import Word


@inline
def _find_root(parents: Array, cell: Word) -> Word:
    while parents[cell] != cell:
        parents[cell] = parents[parents[cell]]
        cell = parents[cell]
    return cell


@kernel
def label_components(xs: Array, ys: Array, distance: int, parents: Array) -> None:
    """Set each entry of `parents` to the index of the first cell in that cell's component.

    Cells are connected if they are within `distance` in both x and y. `xs` and `ys` must be in
    row-major order, and `parents[i]` must initially be i.
    """
    for row_distance in range(distance + 1):
        window_start = 0
        for cell in range(len(xs)):
            while (ys[window_start], xs[window_start]) < (
                ys[cell] - row_distance,
                xs[cell] - distance,
            ):
                window_start += 1
            for other_cell in range(window_start, cell):
                if (ys[other_cell], xs[other_cell]) > (
                    ys[cell] - row_distance,
                    xs[cell] + distance,
                ):
                    break
                roots = _find_root(parents, cell), _find_root(parents, other_cell)
                parents[max(roots)] = min(roots)
    for cell in range(len(xs)):
        parents[cell] = parents[parents[cell]]
