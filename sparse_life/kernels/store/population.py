"""Counting of a tree's cells and squares, in memory proportional to its depth."""

from numpy import int64, uint64

from ...compiler.jit import kernel
from ...runtime.arrays import Array
from ..intrinsics import count_set_bits, prefetch_element
from .nodes import EMPTY_NODE, LEAF, NodeArrays

_MAX_STORED_POPULATION = 2.0**1021  # The sum of four such values still fits a float64.


@kernel
def count_cells(arrays: NodeArrays, root: int, stack: Array) -> None:
    """Store the `population` of `root` and its descendants. `stack` needs 4 entries per level."""
    stack[0] = root
    depth = int(root != EMPTY_NODE)
    while depth:
        branch = arrays.branches[uint64(stack[depth - 1])]
        initial_depth = depth
        population = 0.0
        if branch.population:
            depth -= 1
            continue
        for child in branch.nw, branch.ne, branch.sw, branch.se:
            prefetch_element(arrays.branches, child)
        for child in branch.nw, branch.ne, branch.sw, branch.se:
            if arrays.node_types[uint64(child)] & LEAF:
                for word_index in range(4):
                    population += count_set_bits(arrays.words[uint64(child), word_index])
            elif child == EMPTY_NODE or arrays.branches[uint64(child)].population:
                population += arrays.branches[uint64(child)].population
            else:
                stack[depth] = child
                depth += 1
        if depth == initial_depth:
            branch.population = min(population, _MAX_STORED_POPULATION)


@kernel
def count_squares(
    arrays: NodeArrays, root: int, level_count: int, max_count: int, stack: Array
) -> int:
    """Count the non-empty squares `level_count` levels below `root`, up to `max_count`."""
    depth = int(root != EMPTY_NODE)
    stack[0, 0] = root
    stack[0, 1] = level_count
    square_count = 0
    while depth and square_count < max_count:
        depth -= 1
        branch = arrays.branches[uint64(stack[depth, 0])]
        remaining_levels = int64(stack[depth, 1])
        if remaining_levels <= 0:
            square_count += 1
            continue
        for child in branch.nw, branch.ne, branch.sw, branch.se:
            if remaining_levels > 1:
                prefetch_element(arrays.branches, child)
            stack[depth, 0] = child
            stack[depth, 1] = remaining_levels - 1
            depth += child != EMPTY_NODE
    return square_count
