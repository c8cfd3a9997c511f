"""HashLife's base case for a multi-state rule that is Boolean logic on bit planes.

Each leaf of the tree is replaced by a *bundle*: a branch whose children are that square's leaves in
four planes. With more planes it is a branch of two such bundles. The store treats bundles as
ordinary branches.
"""

from typing import NamedTuple

from numpy import uint64

from ...compiler.jit import inline, register_overload
from ...runtime.arrays import Array
from ..hashing import Word, pack_pair
from ..intrinsics import (
    LANE_COUNT,
    call_with_array,
    find_nonzero_lanes,
    load_vector,
    prefetch_element,
    store_vector,
)
from ..stencil import PLANES_SIZE, RESULT_PLANE, TILE_SIDE
from ..store.nodes import BRANCH, EMPTY_NODE, LEAF, LEAF_SIDE, NodeArrays, intern_batch
from .base_case_two_state import extract_leaf
from .stages import StageBuffers, compute_base_results

PLANES_PER_BUNDLE = 4


class MultistateRule(NamedTuple):
    plane_count: int
    circuits: tuple[Array, Array]  # The circuit addresses for a jump's even and odd generations.


@inline
def _get_child(arrays: NodeArrays, branch: Word, quadrant: Word) -> Word:
    word = arrays.words[uint64(branch), uint64(quadrant >> 1)]
    return word >> uint64(32 * (quadrant & 1)) & uint64(0xFFFFFFFF)


@inline
def _get_plane_leaf(rule: MultistateRule, arrays: NodeArrays, bundle: Word, plane: Word) -> Word:
    if rule.plane_count > PLANES_PER_BUNDLE:
        return _get_child(arrays, _get_child(arrays, bundle, plane >> 2), plane & 3)
    return _get_child(arrays, bundle, plane)


@inline
def _read_square(
    rule: MultistateRule, arrays: NodeArrays, bundles: Array, skipped_rows: Word, planes: Array
) -> Word:
    """Load 4x4 `bundles` into `planes`, shifted up `skipped_rows`. Return the live row mask."""
    rows = uint64(0)
    for plane in range(rule.plane_count):
        for row in range(4):
            first_leaf = _get_plane_leaf(rule, arrays, bundles[row, 0], plane)
            second_leaf = _get_plane_leaf(rule, arrays, bundles[row, 1], plane)
            third_leaf = _get_plane_leaf(rule, arrays, bundles[row, 2], plane)
            fourth_leaf = _get_plane_leaf(rule, arrays, bundles[row, 3], plane)
            for row_offset in 0, LANE_COUNT:
                cells = load_vector(
                    arrays.leaves, first_leaf * uint64(LEAF_SIDE) + uint64(row_offset)
                )
                for column, leaf in enumerate((second_leaf, third_leaf, fourth_leaf), 1):
                    leaf_rows = load_vector(
                        arrays.leaves, leaf * uint64(LEAF_SIDE) + uint64(row_offset)
                    )
                    cells |= leaf_rows << column * LEAF_SIDE
                top = row * LEAF_SIDE + row_offset
                store_vector(planes, plane * PLANES_SIZE + RESULT_PLANE + top - skipped_rows, cells)
                rows |= find_nonzero_lanes(cells) << uint64(top)
    return rows >> uint64(skipped_rows)


@inline
def _intern_bundles(
    arrays: NodeArrays, scratch: StageBuffers, bundle_count: Word, child_count: Word, stride: Word
) -> None:
    """Replace `scratch.nodes` with `bundle_count` branches.

    Branch i has the `child_count` nodes from index i * `stride` as its children.
    """
    nodes = scratch.nodes
    for index in range(bundle_count):
        start = index * stride
        ne = nodes[start + 1] if child_count > 1 else EMPTY_NODE
        sw = nodes[start + 2] if child_count > 2 else EMPTY_NODE
        se = nodes[start + 3] if child_count > 3 else EMPTY_NODE
        scratch.contents[index, 0] = pack_pair(nodes[start], ne)
        scratch.contents[index, 1] = pack_pair(sw, se)
    intern_batch(arrays, scratch.contents, bundle_count, BRANCH, nodes, scratch.worker_index)


@register_overload(compute_base_results, MultistateRule)
def _compute_base_results(
    rule: MultistateRule,
    arrays: NodeArrays,
    scratch: StageBuffers,
    square_count: Word,
    exponent: Word,
) -> None:
    generations = 1 << exponent
    planes = scratch.planes
    is_two_level = rule.plane_count > PLANES_PER_BUNDLE
    stride = 2 * PLANES_PER_BUNDLE if is_two_level else rule.plane_count
    for index in range(square_count):
        for position in range(16):
            for plane in range(rule.plane_count):
                bundle = scratch.grids[index, position >> 2, position & 3]
                prefetch_element(arrays.branches, _get_plane_leaf(rule, arrays, bundle, plane))
    for index in range(square_count):
        live_row_mask = _read_square(
            rule, arrays, scratch.grids[index], LEAF_SIDE - generations, planes
        )
        for generation in range(generations):
            valid_row_count = TILE_SIDE // 2 + 2 * (generations - 1 - generation)
            live_row_mask = (
                live_row_mask | live_row_mask >> uint64(1) | live_row_mask >> uint64(2)
            ) & ~(~uint64(0) << uint64(valid_row_count))
            if live_row_mask:
                call_with_array(rule.circuits[generation & 1][0], planes, live_row_mask)
        for quadrant in range(4):
            for plane in range(stride):
                leaf = scratch.contents[(index * 4 + quadrant) * stride + plane]
                if plane < rule.plane_count:
                    extract_leaf(planes[plane * PLANES_SIZE :], quadrant, leaf)
                else:
                    leaf[0] = leaf[1] = leaf[2] = leaf[3] = EMPTY_NODE
    intern_batch(
        arrays,
        scratch.contents,
        square_count * 4 * stride,
        LEAF,
        scratch.nodes,
        scratch.worker_index,
    )
    child_count = min(stride, PLANES_PER_BUNDLE)
    _intern_bundles(
        arrays, scratch, square_count * 4 * (1 + is_two_level), child_count, child_count
    )
    if is_two_level:
        _intern_bundles(arrays, scratch, square_count * 4, 2, 2)
