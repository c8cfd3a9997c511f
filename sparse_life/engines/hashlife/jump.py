"""One HashLife jump: the driver of the slices of `kernels.hashlife`."""

from functools import cache
from itertools import count

import numpy as np

from ...kernels.hashlife import stages, streamlife
from ...kernels.hashlife.jump_stack import (
    FIRST_HALF_STAGE,
    JOIN_STAGE,
    MAX_CHUNK_SIZE,
    MIN_CHUNK_SIZE,
    ROOT_SLOT,
    STATUS_RECORD,
    WAVE_RECORD,
    JumpStack,
)
from ...kernels.hashlife.stages import FRAME_SIZE, SCRATCH_NODE_COUNT
from ...kernels.stencil import SCRATCH_SIZE, TILE_LEVEL
from ...kernels.store.memos import JUMP_ID_COUNT, RULE_BITS
from ...kernels.store.nodes import BRANCH, EMPTY_NODE, NODE_ID, prefault_records
from ...kernels.thread_pool import (
    MAX_WORKERS,
    get_thread_count,
    open_work_queue,
    submit_background_job,
)
from ...kernels.work_queue import LEADER_INDEX
from ...quadtree.store import Pin, node_store
from ...quadtree.tree import Tree
from ...runtime.arrays import Array, allocate_aligned_empty, allocate_aligned_zeros
from ...runtime.clock import read_work_clock
from ...runtime.memory import memory_budget
from ..backends import BACKENDS, compile_hashlife_rule, get_encoding
from ..compiled_rule import JumpRule
from .thread_policy import ThreadPolicy

FRAMES_PER_SLICE = 24_000  # per thread
MAX_WAVE_SIZE = 1024  # frames per thread
MIN_PARALLEL_COST = 128
MAX_CACHED_RULES = (1 << RULE_BITS) - 1  # The number of rules whose memos can coexist.

# The slice size doubles from this, so that the thread policy and "auto" get early measurements.
_INITIAL_SLICE_FRAMES = 1500
_FRAMES_PER_PROBE = 16_000
_NODES_PER_FRAME = 4  # An upper bound on the mean number of nodes that a stage creates.
_FULL_WAVE_CAPACITY = 24  # The number of full-size waves on the stack. Deeper waves are small.
# The stack then uses 4% of the memory limit, or 7% with StreamLife.
_LIMIT_BYTES_PER_WAVE_FRAME = 1 << 17
_PROGRESS_DEPTH = 48
_FINISHED_DEPTH = -1  # The value of status["depth"] when the jump is complete.
_rule_ids: dict[JumpRule, int] = {}
_jump_counter = count(1)


def _clear_memos() -> None:
    with node_store.lock:
        node_store.arrays.branches["memo"][node_store.arrays.node_types & BRANCH != 0] = 0


def _get_rule_id(rule: JumpRule) -> int:
    """Return the id that tags the memos of `rule`. The caller must hold `node_store.lock`."""
    if rule not in _rule_ids and len(_rule_ids) >= MAX_CACHED_RULES:
        _clear_memos()
        _rule_ids.clear()
    return _rule_ids.setdefault(rule, len(_rule_ids) + 1)


def _allocate_jump_id() -> int:
    """Return an id that distinguishes a new jump's claims from those of unfinished jumps."""
    jump_id = next(_jump_counter) % JUMP_ID_COUNT
    if not jump_id:
        _clear_memos()
    return jump_id


@cache
def _get_worker_buffers(worker_index: int) -> stages.StageBuffers:
    """Return a worker's scratch buffers. Using them requires `node_store.lock`."""
    return stages.StageBuffers(
        worker_index,
        contents=allocate_aligned_zeros(SCRATCH_NODE_COUNT * 4, np.uint64).reshape(-1, 4),
        nodes=allocate_aligned_zeros(SCRATCH_NODE_COUNT, NODE_ID),
        squares=allocate_aligned_zeros(2 * MAX_CHUNK_SIZE, NODE_ID),
        grids=allocate_aligned_zeros(2 * MAX_CHUNK_SIZE * 16, NODE_ID).reshape(-1, 4, 4),
        planes=allocate_aligned_zeros(SCRATCH_SIZE, np.uint64),
    )


class JumpStatistics:
    """Cumulative statistics and tuning state for the jumps of one engine."""

    def __init__(self) -> None:
        self.node_count = self.leaf_count = 0
        self.next_slice_frames = _INITIAL_SLICE_FRAMES
        self.thread_policy = ThreadPolicy()


class Jump:
    """An advance of one tree, or StreamLife's two aligned trees, by 2^`exponent` generations."""

    def __init__(
        self, trees: list[Tree], exponent: int, rule: JumpRule, statistics: JumpStatistics
    ) -> None:
        self.generation_count = 1 << exponent
        encoding = get_encoding(rule.transition)
        exponent += encoding.extra_levels  # The kernel measures the step in tree levels.
        # The result is only the central half of the square. The cells start in the central quarter,
        # whose margin is wide enough that they cannot leave the half during the jump.
        min_level = max(exponent + 1, TILE_LEVEL - 1)
        level = max(min_level, *(tree.compute_min_level(min_level) for tree in trees)) + 2
        trees = [tree.pad_to_level(level).trim_margins(level) for tree in trees]
        self._centre = trees[0].x, trees[0].y
        self._rule = rule
        self._statistics = statistics
        self._worker_count = get_thread_count()
        self._compiled_rule = compile_hashlife_rule(rule, self._worker_count)
        # Load this kernel now, so that no worker thread does.
        prefault_records(node_store.arrays, 0)
        self._initial_node_count = statistics.node_count
        self._progress_fraction = 0.0
        memory_limited_wave_size = max(
            memory_budget.limit_bytes // _LIMIT_BYTES_PER_WAVE_FRAME, MAX_CHUNK_SIZE
        )
        max_wave_size = min(MAX_WAVE_SIZE * max(self._worker_count, 2), memory_limited_wave_size)
        frame_size = streamlife.PAIR_FRAME_SIZE if rule.stream_velocity else FRAME_SIZE
        slot_count = frame_size * (MAX_CHUNK_SIZE * level + _FULL_WAVE_CAPACITY * max_wave_size)
        self._stack = JumpStack(
            level=level,
            exponent=exponent,
            rule_id=0,
            jump_id=_allocate_jump_id(),
            is_tracking_usage=False,
            max_wave_size=max_wave_size,
            min_parallel_cost=MIN_PARALLEL_COST,
            max_new_nodes=streamlife.MAX_NEW_NODES
            if rule.stream_velocity
            else encoding.max_new_nodes,
            frame_size=frame_size,
            status=np.zeros(1, STATUS_RECORD),
            waves=np.zeros(level, WAVE_RECORD),
            slots=allocate_aligned_empty(slot_count, NODE_ID),
            result_indices=allocate_aligned_empty(slot_count, np.uint32),
            requests=allocate_aligned_empty(slot_count, np.uint32),
            request_counts=np.empty(max_wave_size // MIN_CHUNK_SIZE + 1, np.uint32),
        )
        self._stack.waves[0]["start"] = 1
        self._stack.waves[0]["end"] = 2
        self._stack.slots[:frame_size] = EMPTY_NODE
        self._stack.requests[0] = ROOT_SLOT
        with node_store.lock:
            roots = [tree.root for tree in trees]
            root = (
                node_store.intern_branches(np.array(roots * 2))
                if rule.stream_velocity
                else roots[0]
            )
            self._stack.slots[ROOT_SLOT] = root
            # EMPTY_NODE needs no work, and must get no memo: its record is also the empty leaf.
            if root == EMPTY_NODE:
                self._stack.status[0]["depth"] = _FINISHED_DEPTH
            self._pin = Pin(self._used_slots)

    @property
    def _used_slots(self) -> Array:
        """The nodes in the frames on the stack, which the garbage collector must retain.

        The deepest wave is excluded if its frames are uninitialised: until FIRST_HALF_STAGE is
        complete, and always for a wave of 64x64 squares, which skips that stage.
        """
        stack = self._stack
        depth = int(self._stack.status[0]["depth"])
        wave = stack.waves[max(depth, 0)]
        is_filled = wave["stage"] != FIRST_HALF_STAGE and stack.level - depth != TILE_LEVEL
        return stack.slots[: wave["end" if is_filled else "start"] * stack.frame_size]

    def run_slice(self) -> list[Tree] | None:
        """Run one slice. Return the resulting trees if the jump is complete, otherwise None."""
        status = self._stack.status[0]
        waves = self._stack.waves
        statistics = self._statistics
        with node_store.lock:
            wave = waves[status["depth"]]
            required_count = self._stack.max_new_nodes * int(wave["end"] - wave["start"])
            node_store.reserve_nodes(
                required_count, created_count=statistics.node_count - self._initial_node_count
            )
            initial_free_count = node_store.free_count
            initial_leaf_count = node_store.new_leaf_count
            try:
                self._run_kernel()
            finally:  # KeyboardInterrupt can be raised here.
                self._pin.nodes = self._used_slots
            statistics.node_count += initial_free_count - node_store.free_count
            statistics.leaf_count += node_store.new_leaf_count - initial_leaf_count
            if status["depth"] != _FINISHED_DEPTH:
                return None
            root = self._stack.slots[ROOT_SLOT]
            roots = node_store.get_children(root)[:2] if self._rule.stream_velocity else [root]
            return [Tree(root, self._stack.level - 1, *self._centre) for root in roots]

    def get_current_square(self) -> Tree:
        """Return a square in progress, larger than 64x64 so that it can show streams."""
        stack = self._stack
        depth = min(int(stack.status[0]["depth"]), stack.level - TILE_LEVEL - 1)
        wave = stack.waves[depth]
        slot_index = stack.requests[wave["first_request"] + (wave["end"] - wave["start"]) // 2]
        return Tree(stack.slots[slot_index], stack.level - depth)

    def _run_kernel(self) -> None:
        arrays = node_store.arrays
        status = self._stack.status[0]
        statistics = self._statistics
        stack = self._stack._replace(
            rule_id=_get_rule_id(self._rule), is_tracking_usage=node_store.is_at_limit
        )
        thread_policy = statistics.thread_policy
        max_workers = min(self._worker_count, node_store.max_workers)
        frame_budget = min(
            statistics.next_slice_frames,
            FRAMES_PER_SLICE * max(max_workers * thread_policy.is_parallel, 2),
        )
        frame_budget = (
            min(frame_budget, _FRAMES_PER_PROBE) if thread_policy.is_probe else frame_budget
        )
        status["budget"] = frame_budget
        status["parallel_frames"] = 0
        status["free_capacity"] = 0

        def run_worker(queue: Array, worker_index: int) -> None:
            stages.run_hashlife_worker(
                arrays, self._compiled_rule, stack, _get_worker_buffers(worker_index), queue
            )

        def run_helper_worker(queue: Array, worker_index: int) -> None:
            if worker_index == LEADER_INDEX + 1:
                prefault_memory()
            run_worker(queue, worker_index)

        def prefault_memory() -> None:
            prefault_records(arrays, _NODES_PER_FRAME * frame_budget)

        if frame_budget > _INITIAL_SLICE_FRAMES and not thread_policy.is_parallel:
            submit_background_job(prefault_memory)
        guard = BACKENDS[self._rule.transition.evaluation_method].guard
        start_time = read_work_clock()
        with (
            guard(),
            open_work_queue(
                run_helper_worker, max_workers if thread_policy.is_parallel else 1
            ) as queue,
        ):
            run_worker(queue, LEADER_INDEX)
        completed_frames = frame_budget - int(status["budget"])
        statistics.next_slice_frames = min(
            statistics.next_slice_frames + completed_frames, FRAMES_PER_SLICE * MAX_WORKERS
        )
        thread_policy.record_slice(read_work_clock() - start_time, completed_frames)
        has_large_stages = (
            status["parallel_frames"] > max(completed_frames, _INITIAL_SLICE_FRAMES) // 16
        )
        thread_policy.can_parallelise = max_workers > 1 and bool(has_large_stages)

    def estimate_progress(self) -> tuple[int, int]:
        """Return the generation counts (completed for all cells, estimated overall).

        A wave in JOIN_STAGE has completed its first half. If a wave has more requests than the next
        wave can hold, they are processed in batches, and each request has equal weight.
        """
        stack = self._stack
        depth = int(self._stack.status[0]["depth"])
        fraction = 0.0
        completed_fraction = 0.0
        weight = 1.0
        is_split = False
        # Above this depth, the squares are too large for the step, and have no first half.
        first_full_step_depth = stack.level - 2 - stack.exponent
        pending_waves = stack.waves[: min(depth, first_full_step_depth + _PROGRESS_DEPTH)].tolist()
        for wave_depth, (*_, stage, request_count, completed_count, issued_count) in enumerate(
            pending_waves
        ):
            if wave_depth >= first_full_step_depth:
                weight /= 2
                fraction += weight * (stage == JOIN_STAGE)
                completed_fraction = completed_fraction if is_split else fraction
            is_split |= issued_count - completed_count < request_count
            fraction += weight * completed_count / request_count
            weight *= (issued_count - completed_count) / request_count
        self._progress_fraction = max(fraction, self._progress_fraction)
        return self._to_generations(completed_fraction), self._to_generations(
            self._progress_fraction
        )

    def _to_generations(self, fraction: float) -> int:
        return self.generation_count * int(fraction * 2**_PROGRESS_DEPTH) >> _PROGRESS_DEPTH
