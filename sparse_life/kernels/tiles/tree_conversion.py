"""Conversion of tiles to quadtree nodes, which is done for each displayed generation."""

from numpy import uint64

from ...compiler.jit import inline, kernel
from ...runtime.arrays import Array
from ..hashing import Word, pack_pair
from ..intrinsics import LANE_COUNT, load_vector, pack_low_16_bits
from ..store.nodes import BRANCH, LEAF, LEAF_SIDE, NodeArrays, intern_batch
from ..work_queue import LEADER_INDEX, NO_CHUNK, begin_round, claim_helper_chunk, claim_leader_chunk

CHUNK_SIZE = 8  # The number of tiles that a thread takes at a time.
LEAVES_PER_TILE = 16
NODES_PER_TILE = LEAVES_PER_TILE + 4 + 1


@inline
def _split_tile_into_leaves(cells: Array, start: Word, contents: Array, first_leaf: Word) -> None:
    """Split a tile into 16 leaves, ordered so that each 4 consecutive leaves form one quadrant."""
    for leaf_index in range(LEAVES_PER_TILE):
        quadrant = leaf_index >> 2
        subquadrant = leaf_index & 3
        top = start + (quadrant & 2 | subquadrant >> 1) * LEAF_SIDE
        left = ((quadrant & 1) * 2 | subquadrant & 1) * LEAF_SIDE
        leaf = contents[first_leaf + leaf_index]
        leaf[0], leaf[1] = pack_low_16_bits(load_vector(cells, top) >> left)
        leaf[2], leaf[3] = pack_low_16_bits(load_vector(cells, top + LANE_COUNT) >> left)


@kernel
def intern_tiles(
    arrays: NodeArrays,
    cells: Array,
    offsets: Array,
    tiles: Array,
    contents: Array,
    nodes: Array,
    queue: Array,
    worker: int,
) -> None:
    """Intern tiles in the store, and write their node ids to `tiles`.

    Tile i starts at `cells[offsets[i]]`. Each thread calls this and takes chunks from `queue`.
    `contents` and `nodes` are its scratch buffers.
    """
    finished_count = 0
    if worker == LEADER_INDEX:
        chunk = begin_round(queue, (len(tiles) + CHUNK_SIZE - 1) // CHUNK_SIZE)
    else:
        chunk = claim_helper_chunk(queue, worker, finished_count)
    while chunk != NO_CHUNK:
        first_tile = chunk * CHUNK_SIZE
        tile_count = min(CHUNK_SIZE, len(tiles) - first_tile)
        for tile in range(tile_count):
            _split_tile_into_leaves(
                cells, offsets[first_tile + tile], contents, tile * LEAVES_PER_TILE
            )
        intern_batch(arrays, contents, tile_count * LEAVES_PER_TILE, LEAF, nodes, worker)
        for join_count in 4 * tile_count, tile_count:
            for join_index in range(join_count):
                contents[join_index, 0] = pack_pair(
                    nodes[4 * join_index], nodes[4 * join_index + 1]
                )
                contents[join_index, 1] = pack_pair(
                    nodes[4 * join_index + 2], nodes[4 * join_index + 3]
                )
            intern_batch(arrays, contents, join_count, BRANCH, nodes, worker)
        for tile in range(uint64(tile_count)):
            tiles[uint64(first_tile) + tile] = nodes[tile]
        finished_count += 1
        if worker == LEADER_INDEX:
            chunk = claim_leader_chunk(queue)
        else:
            chunk = claim_helper_chunk(queue, worker, finished_count)
