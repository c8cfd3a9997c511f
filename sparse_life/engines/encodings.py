"""Encodings of a rule's states in the single tree that HashLife requires."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ..kernels.hashlife.stages import SUBSQUARE_COUNT
from ..pattern import create_pattern
from ..quadtree import multistate
from ..quadtree.tree import Tree
from ..states import States, create_states


class StateEncoding(NamedTuple):
    plane_count: int
    merge_planes: Callable[[Sequence[Tree]], Tree]
    split_planes: Callable[[Tree, int], list[Tree]]
    extra_levels: int = 0  # Relative to a two-state tree with the same side.
    max_new_nodes: int = SUBSQUARE_COUNT  # The maximum that one stage of one square creates.

    def to_tree(self, states: States) -> Tree:
        return self.merge_planes(
            [states.get_plane(bit_index).tree for bit_index in range(self.plane_count)]
        )

    def to_states(self, tree: Tree) -> States:
        return create_states(
            create_pattern(plane.trim_margins())
            for plane in self.split_planes(tree, self.plane_count)
        )


def create_single_plane_encoding(plane_count: int) -> StateEncoding:
    return StateEncoding(1, lambda trees: trees[0], lambda tree, _: [tree])


def create_byte_encoding(plane_count: int) -> StateEncoding:
    return StateEncoding(
        plane_count,
        multistate.convert_to_bytes,
        multistate.from_bytes,
        multistate.BYTE_TREE_EXTRA_LEVELS,
    )


def create_bundle_encoding(plane_count: int) -> StateEncoding:
    # Each quadrant of a result has its leaves and up to 3 bundles.
    max_new_nodes = 4 * (plane_count + 3) + 1
    return StateEncoding(
        plane_count, multistate.convert_to_bundles, multistate.from_bundles, 0, max_new_nodes
    )
