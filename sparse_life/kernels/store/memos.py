"""A branch's 64-bit memo word: a value in the low half, and a tag in the high half.

Usually the value is a HashLife result, and the tag identifies its rule and step size. The word is
read and written atomically, so no thread sees the value of one memo with the tag of another.
"""

import numpy as np
from numpy import int64, uint64

from ...compiler.jit import inline
from ...runtime.arrays import Array
from ..hashing import Word
from ..intrinsics import atomic_load, atomic_store
from .nodes import BRANCH_RECORD, NodeArrays

# A result's tag is the rule id, shifted left by STEP_BITS, ORed with the step's exponent.
STEP_BITS = 13
STEP_MASK = (1 << STEP_BITS) - 1
RULE_BITS = 10
# Set on a memo hit once the store cannot grow, and cleared by garbage collection.
USED_FLAG = 1 << STEP_BITS + RULE_BITS

# Flags for memos whose value is not a node id. The remaining tag bits identify the owner.
CLAIM_FLAG = 1 << 30  # The value is the `JumpStack` slot that will receive the result.
LANE_MASK_FLAG = 1 << 29  # The memo holds a StreamLife lane mask.
JUMP_ID_COUNT = LANE_MASK_FLAG

_HALF_WORD_BITS = 32
_WORDS_PER_RECORD = BRANCH_RECORD.itemsize // 8
_MEMO_WORD_INDEX = 2


@inline
def read_memo(arrays: NodeArrays, node: Word) -> tuple[Word, Word]:
    """Return the (tag, value) of the memo of `node`."""
    memo = atomic_load(
        arrays.words, uint64(node) * uint64(_WORDS_PER_RECORD) + uint64(_MEMO_WORD_INDEX)
    )
    return memo >> _HALF_WORD_BITS, memo & (1 << _HALF_WORD_BITS) - 1


@inline
def write_memo(arrays: NodeArrays, node: Word, tag: Word, value: Word) -> None:
    """Write the memo of `node`. It must not be EMPTY_NODE, whose record is also the empty leaf."""
    word_index = uint64(node) * uint64(_WORDS_PER_RECORD) + uint64(_MEMO_WORD_INDEX)
    atomic_store(arrays.words, word_index, int64(tag) << _HALF_WORD_BITS | int64(value))


@inline
def is_result_tag(tag: Word) -> bool:
    return not tag & (CLAIM_FLAG | LANE_MASK_FLAG)


def get_result_exponents(memos: Array) -> Array:
    """Return the step exponent of each of `memos` that holds a result."""
    tags = (memos >> np.uint64(_HALF_WORD_BITS)).astype(np.int64)
    exponents: Array = tags[(tags != 0) & (tags & (CLAIM_FLAG | LANE_MASK_FLAG) == 0)] & STEP_MASK
    return exponents
