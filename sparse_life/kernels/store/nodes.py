"""The node store's arrays, and the look-up of a square by its content.

A node of level k is a square of side 2^k, identified by a 32-bit id. A *leaf* (level 4) is 16 rows
of 16 cells, with the lowest bit on the left. A *branch* is four nodes of the level below. Id 0 is
the empty square of every level.

Equal squares are stored once (hash-consing), so two squares are equal if and only if their ids are.
Leaves and branches both take 32 bytes, and share one record array and one hash table. A node is
never moved and its cells are immutable, so readers need no lock, and several threads can create
nodes concurrently.
"""

from typing import NamedTuple

import numpy as np
from numpy import int64, uint64

from ...compiler.jit import inline, kernel
from ...runtime.arrays import Array
from ..hashing import (
    HASH_MULTIPLIER_1,
    HASH_MULTIPLIER_2,
    RecordArray,
    Word,
    get_initial_slot,
    get_next_slot,
    mix_hash,
)
from ..intrinsics import (
    LANE_COUNT,
    allocate_stack_words,
    atomic_add,
    atomic_set_if_zero,
    count_trailing_zeros,
    find_max_after_xor,
    match_equal_ints,
    multiply_and_fold,
    prefetch_element,
    touch_element,
)

type NodeContent = tuple[Word, Word, Word, Word]

NODE_ID = np.uint32
EMPTY_NODE = 0
LEAF_LEVEL = 4
LEAF_SIDE = 1 << LEAF_LEVEL
FREE = 0
LEAF = 1
BRANCH = 2
MARK_FLAG = 4  # ORed into a node's type during garbage collection.

BRANCH_RECORD = np.dtype(
    [
        ("nw", NODE_ID),
        ("ne", NODE_ID),
        ("sw", NODE_ID),
        ("se", NODE_ID),
        ("memo", np.uint64),  # HashLife's cached data for the square: see `memos`.
        ("population", np.float64),  # 0 until it is computed, and exact below 2^53.
    ]
)
# One per thread. `cursor` and `end` delimit its block of records. While `is_serial` is set, no
# other thread creates nodes, so insertion needs no atomic operations.
_ALLOCATOR_FIELDS = ["cursor", "end", "node_count", "leaf_count", "is_serial"]
ALLOCATOR_RECORD = np.dtype({"names": _ALLOCATOR_FIELDS, "formats": ["i8"] * 5, "itemsize": 128})

BLOCK_SIZE = 256
SLOTS_PER_NODE = 2
MAX_CAPACITY = 1 << 32
_LEAF_BIT = 1 << 31
LOOKUP_BATCH_SIZE = 512
_PREFETCH_DISTANCE = uint64(8)
BUCKET_SIZE = LANE_COUNT  # Slots per SIMD probe. The table's length is a multiple of this.
_WORDS_PER_PAGE = 512


class NodeArrays(NamedTuple):
    branches: RecordArray  # BRANCH_RECORD [capacity]
    leaves: Array  # uint16 [capacity, 16]. A view of the same memory, as rows of cells.
    words: Array  # uint64 [capacity, 4]. A view of the same memory, for hashing and comparison.
    node_types: Array  # uint8 [capacity]. Each is FREE, LEAF or BRANCH.
    # The hash table, as uint32. A slot holds a node id in its low bits. The high bits are a *tag*
    # of the node's type and part of its hash, so that a probe rarely reads a non-matching record.
    slots: Array
    id_mask: int
    allocators: RecordArray  # ALLOCATOR_RECORD [maximum thread count]
    next_block: Array  # int64 [1]. The first record that is not assigned to a thread's block.


@inline
def _get_initial_bucket(slots: Array, digest: Word) -> Word:
    """Return the first slot of the first bucket to probe for `digest`."""
    return get_initial_slot(slots, digest) & ~uint64(BUCKET_SIZE - 1)


@inline
def get_next_bucket(slots: Array, bucket: Word) -> Word:
    return get_next_slot(slots, bucket + uint64(BUCKET_SIZE - 1))


@inline
def find_empty_slots(slots: Array, bucket: Word) -> Word:
    """Return a mask with a bit set for each empty slot of `bucket`."""
    return match_equal_ints(slots, bucket, 0, -1)


@inline
def _compute_slot_tag(arrays: NodeArrays, digest: Word, node_type: int) -> Word:
    """Return the slot bits above the node id. At MAX_CAPACITY there are none."""
    return (
        int64(digest) & (_LEAF_BIT - 1) | (_LEAF_BIT if node_type == LEAF else 0)
    ) & ~arrays.id_mask


@inline
def _read_content(contents: Array, index: Word, node_type: int) -> NodeContent:
    """Return row `index` of `contents`. For a branch, the last two words are returned as zero."""
    if node_type == LEAF:
        return contents[index, 0], contents[index, 1], contents[index, 2], contents[index, 3]
    return contents[index, 0], contents[index, 1], uint64(0), uint64(0)


@inline
def _is_content_different(content: NodeContent, other_content: NodeContent) -> bool:
    return bool(
        content[0] ^ other_content[0]
        | content[1] ^ other_content[1]
        | content[2] ^ other_content[2]
        | content[3] ^ other_content[3]
    )


@inline
def _hash_content(content: NodeContent, node_type: int) -> Word:
    first, second, third, fourth = content
    if node_type == LEAF:
        first = mix_hash(first * HASH_MULTIPLIER_2, second)
        second = mix_hash(third * HASH_MULTIPLIER_1, fourth)
    return (
        multiply_and_fold(first ^ HASH_MULTIPLIER_1, second ^ HASH_MULTIPLIER_2) * HASH_MULTIPLIER_1
    )


@inline
def _allocate_record(arrays: NodeArrays, worker: Word) -> Word:
    """Return the id of a free record. Each `worker` allocates from its own block."""
    allocator = arrays.allocators[worker]
    while allocator.cursor == allocator.end or arrays.node_types[uint64(allocator.cursor)] != FREE:
        if allocator.cursor == allocator.end:
            allocator.cursor = atomic_add(arrays.next_block, 0, BLOCK_SIZE)
            allocator.end = min(allocator.cursor + BLOCK_SIZE, len(arrays.node_types))
        else:
            allocator.cursor += 1
    return uint64(allocator.cursor)


@inline
def _insert_node(
    arrays: NodeArrays,
    content: NodeContent,
    node_type: int,
    slot: Word,
    slot_tag: Word,
    worker: Word,
) -> Word:
    """Create a node in the empty `slot`. Return it, or EMPTY_NODE if another thread took `slot`."""
    node = _allocate_record(arrays, worker)
    prefetch_element(arrays.branches, node + _PREFETCH_DISTANCE)
    for word_index in range(4):
        arrays.words[node, word_index] = content[word_index]
    arrays.node_types[node] = node_type
    allocator = arrays.allocators[worker]
    if allocator.is_serial:
        arrays.slots[slot] = slot_tag | int64(node)
    elif not atomic_set_if_zero(arrays.slots, slot, slot_tag | int64(node)):
        arrays.node_types[node] = FREE
        return EMPTY_NODE
    allocator.cursor += 1
    allocator.node_count += 1
    allocator.leaf_count += node_type == LEAF
    return int64(node)


@inline
def _intern_node(
    arrays: NodeArrays, content: NodeContent, digest: Word, node_type: int, worker: Word
) -> Word:
    """Return the node with `content`, creating it if needed. The caller ensures free capacity."""
    if not content[0] | content[1] | content[2] | content[3]:
        return EMPTY_NODE
    slots = arrays.slots
    slot_tag = _compute_slot_tag(arrays, digest, node_type)
    bucket = _get_initial_bucket(slots, digest)
    while True:
        candidate_slots = find_empty_slots(slots, bucket) | match_equal_ints(
            slots, bucket, slot_tag, ~arrays.id_mask
        )
        while candidate_slots:
            slot = bucket + uint64(count_trailing_zeros(candidate_slots))
            candidate_slots &= candidate_slots - uint64(1)
            new_node = (
                EMPTY_NODE
                if slots[slot]
                else _insert_node(arrays, content, node_type, slot, slot_tag, worker)
            )
            if new_node != EMPTY_NODE:
                return new_node
            node = uint64(slots[slot] ^ slot_tag)
            if (
                node <= uint64(arrays.id_mask)
                and not _is_content_different(_read_content(arrays.words, node, node_type), content)
                and (arrays.id_mask < _LEAF_BIT or arrays.node_types[node] == node_type)
            ):
                return int64(node)
        bucket = get_next_bucket(slots, bucket)


@inline
def _find_candidate_node(arrays: NodeArrays, bucket: Word, digest: Word, node_type: int) -> Word:
    """Return a node in `bucket` whose tag matches `digest` and `node_type`, or else EMPTY_NODE."""
    max_node_id = arrays.id_mask if arrays.id_mask < _LEAF_BIT else EMPTY_NODE
    return find_max_after_xor(
        arrays.slots, bucket, _compute_slot_tag(arrays, digest, node_type), max_node_id
    )


@inline
def intern_batch(
    arrays: NodeArrays,
    contents: Array,
    node_count: Word,
    node_type: int,
    nodes: Array,
    worker: Word,
) -> None:
    """Intern `node_count` (at most LOOKUP_BATCH_SIZE) rows of `contents` into the ids `nodes`.

    A look-up has two cache misses: its slot, and then its record. So all the slots are prefetched
    first, and then all the records, which overlaps the latencies. Most nodes are then found without
    a conditional branch that the CPU could mispredict.
    """
    digests = allocate_stack_words(LOOKUP_BATCH_SIZE)
    miss_indices = allocate_stack_words(LOOKUP_BATCH_SIZE)
    buckets = allocate_stack_words(LOOKUP_BATCH_SIZE)
    indices = range(uint64(node_count))
    miss_count = uint64(0)
    for index in indices:
        digest = digests[index] = _hash_content(
            _read_content(contents, index, node_type), node_type
        )
        bucket = buckets[index] = _get_initial_bucket(arrays.slots, digest)
        prefetch_element(arrays.slots, bucket)
    for index in indices:
        node = nodes[index] = _find_candidate_node(
            arrays, buckets[index], digests[index], node_type
        )
        prefetch_element(arrays.branches, node)
    for index in indices:
        expected = _read_content(contents, index, node_type)
        actual = _read_content(arrays.words, nodes[index], node_type)
        miss_indices[miss_count] = index
        miss_count += uint64(_is_content_different(expected, actual))
    for miss_index in range(miss_count):
        row = miss_indices[miss_index]
        nodes[row] = _intern_node(
            arrays, _read_content(contents, row, node_type), digests[row], node_type, worker
        )


@kernel
def intern_nodes(arrays: NodeArrays, contents: Array, node_type: int, nodes: Array) -> None:
    for start in range(0, len(nodes), LOOKUP_BATCH_SIZE):
        batch_size = min(LOOKUP_BATCH_SIZE, len(nodes) - start)
        intern_batch(arrays, contents[start:], batch_size, node_type, nodes[start:], 0)


@kernel
def prefault_records(arrays: NodeArrays, record_count: int) -> None:
    """Fault in the pages of the next `record_count` records. This is safe on any thread."""
    first_word = 4 * arrays.next_block[0]
    for word in range(
        first_word, min(first_word + 4 * record_count, arrays.words.size), _WORDS_PER_PAGE
    ):
        touch_element(arrays.words, word)


@inline
def count_free_records(arrays: NodeArrays) -> Word:
    """Return a lower bound on the allocatable records, allowing for each thread's block."""
    free_count = len(arrays.node_types) - 1
    for worker in range(len(arrays.allocators)):
        free_count -= arrays.allocators[worker].node_count + BLOCK_SIZE
    return free_count


@inline
def get_children(arrays: NodeArrays, node: Word) -> tuple[Word, Word, Word, Word]:
    branch = arrays.branches[uint64(node)]
    return branch.nw, branch.ne, branch.sw, branch.se


@inline
def compute_table_entry(arrays: NodeArrays, node: Word) -> tuple[Word, Word]:
    """Return the initial bucket and the slot value of the allocated `node`."""
    node_type: Word = arrays.node_types[node] & ~MARK_FLAG
    digest = _hash_content(_read_content(arrays.words, node, node_type), node_type)
    return _get_initial_bucket(arrays.slots, digest), _compute_slot_tag(
        arrays, digest, node_type
    ) | int64(node)
