"""Arena allocation, and short runs of small patterns. The algorithm is in `kernels.arena`."""

from functools import lru_cache

import numpy as np

from .. import bitmap
from ..bitmap import EMPTY_BITMAP, Bitmap
from ..compiler.jit import bypass_dispatch
from ..kernels.arena import arena_step
from ..kernels.arena.patches import LAYER_COUNT, PATCH_RECORD, PATCH_SIDE, STATUS_RECORD, Arena
from ..kernels.block_step import SQUARE_BUFFERS_SIZE
from ..kernels.stencil import CompiledRule
from ..rule import Rule
from ..runtime.arrays import allocate_aligned_zeros
from ..runtime.thread_local import ThreadLocal
from .compiled_rule import compile_truth_table

BYTES_PER_PATCH = 8 * LAYER_COUNT * PATCH_SIDE + PATCH_RECORD.itemsize + 16
MAX_SHORT_RUN_GENERATIONS = 4096

_BITMAP_ARENA_CAPACITY = 256
_MAX_PATCH_STEPS = 4000  # About the cost of initialising an engine.


def create_arena(capacity: int) -> Arena:
    return Arena(
        patches=np.zeros(capacity, PATCH_RECORD),
        rows=allocate_aligned_zeros(capacity * LAYER_COUNT * PATCH_SIDE, np.uint64).reshape(
            capacity, LAYER_COUNT, -1
        ),
        slots=np.zeros(2 * capacity, np.int32),
        active_indices=np.zeros(capacity + 1, np.int32),
        stepped_indices=np.zeros(capacity, np.int32),
        status=np.zeros(1, STATUS_RECORD),
        planes=allocate_aligned_zeros(SQUARE_BUFFERS_SIZE, np.uint64),
    )


class _ArenaBuffers:
    def __init__(self) -> None:
        self.arena = create_arena(_BITMAP_ARENA_CAPACITY)
        self.last_rule: Rule | None = None  # Compared by identity, since hashing a rule is slow.
        self.compiled_rule: CompiledRule | None = None


_thread_buffers = ThreadLocal(_ArenaBuffers)
_advance_rows = bypass_dispatch(arena_step.advance_rows_in_arena)


@lru_cache(maxsize=64)
def compile_arena_rule(rule: Rule) -> CompiledRule | None:
    """Compile `rule`. Return None unless it has two states, no B0 and an unbounded board."""
    truth_table = rule.transition.two_state_table
    return (
        None
        if truth_table is None or rule.topology.is_bounded
        else compile_truth_table(truth_table)
    )


def advance_bitmap(start_bitmap: Bitmap, rule: Rule, generations: int) -> Bitmap | None:
    """Advance in one kernel call. Return None if `rule` is unsupported or a limit is exceeded."""
    buffers = _thread_buffers.value
    if rule is not buffers.last_rule:
        buffers.compiled_rule = compile_arena_rule(rule)
        buffers.last_rule = rule
    if (compiled_rule := buffers.compiled_rule) is None:
        return None
    rows = bitmap.thread_buffers.value.rows
    dx, dy, width, height = _advance_rows(
        buffers.arena,
        compiled_rule,
        start_bitmap.to_rows(),
        start_bitmap.width,
        generations,
        _MAX_PATCH_STEPS,
        rows,
    )
    if width <= 0:
        return None if width else EMPTY_BITMAP
    return Bitmap(
        start_bitmap.x + dx, start_bitmap.y + dy, width, height, bitmap.pack_bits(rows, height)
    )
