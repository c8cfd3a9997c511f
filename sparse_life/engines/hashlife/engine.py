"""The HashLife engine, which runs one jump for each set bit of the generation count."""

from copy import copy
from functools import partial, reduce

from ...errors import MemoryLimitError
from ...kernels.stencil import TILE_LEVEL
from ...kernels.store.nodes import EMPTY_NODE
from ...kernels.thread_pool import get_thread_count
from ...quadtree import metrics
from ...quadtree.algebra import SetOperation, combine_trees
from ...quadtree.tree import Tree
from ...rules.transition import EvaluationMethod
from ...runtime.progress import set_progress_callback
from ...states import States
from ..backends import BACKENDS, compile_hashlife_rule, get_encoding
from ..compiled_rule import JumpRule, StreamVelocity
from ..protocol import SimulationParameters
from .jump import Jump, JumpStatistics

_JUMP_BACKOFF_FACTOR = 8  # The divisor of the jump length after a MemoryLimitError.
_JUMPS_PER_LIMIT_INCREASE = 4


class HashLifeEngine:
    """An engine that runs HashLife, or StreamLife if `stream_velocity` is given."""

    def __init__(
        self,
        states: States,
        generation: int,
        parameters: SimulationParameters,
        stream_velocity: StreamVelocity | None = None,
    ) -> None:
        self.generation = generation
        self.stream_velocity = stream_velocity
        self.name = "streamlife" if stream_velocity else "hashlife"
        self.statistics = JumpStatistics()
        # The current jump has advanced every cell by this many generations, so a jump of that
        # length is almost entirely memoised.
        self.memoised_generations = 0
        self._transition = parameters.rule.transition
        self._encoding = get_encoding(parameters.rule.transition)
        tree = self._encoding.to_tree(states)
        self._trees = [tree, Tree(x=tree.x, y=tree.y)] if stream_velocity else [tree]
        self._states: States | None = states  # The cached result of `get_states`.
        # Compile now, so that "auto" does not measure the compilation as running time.
        compile_hashlife_rule(self._jump_rule, get_thread_count())
        self._jump: Jump | None = None
        self._max_jump_generations: int | None = None
        self._successful_jump_count = 0

    @staticmethod
    def get_unsupported_reason(parameters: SimulationParameters) -> str | None:
        if not parameters.chance.is_deterministic:
            return "with a probability below 100%"
        if not BACKENDS[parameters.rule.transition.evaluation_method].hashlife:
            is_larger_than_life = (
                parameters.rule.transition.evaluation_method is EvaluationMethod.RANGE_COUNTS
            )
            return (
                "Larger than Life"
                if is_larger_than_life
                else f"the rule {parameters.rule.transition}"
            )
        topology = parameters.rule.topology
        return f"on a bounded board (a {topology.name})" if topology.is_bounded else None

    def run_slice(self, target_generation: int) -> int:
        remaining_generations = target_generation - self.generation
        if all(tree.root == EMPTY_NODE for tree in self._trees):
            self.generation = target_generation
            return target_generation
        # Run the short jumps first, while a growing pattern is still small.
        jump_generations = min(
            remaining_generations & -remaining_generations,
            self._max_jump_generations or remaining_generations,
        )
        try:
            if self._jump is None or self._jump.generation_count != jump_generations:
                self._jump = Jump(
                    self._trees, jump_generations.bit_length() - 1, self._jump_rule, self.statistics
                )
            if result_trees := self._jump.run_slice():
                # Trim now: after a cancellation, creating a node may block on a full garbage
                # collection.
                self._jump = None
                result_trees = [tree.trim_margins() for tree in result_trees]
        except MemoryLimitError:
            self._reduce_jump_limit(jump_generations)
            if jump_generations == 1:
                raise
            return self.generation
        if not result_trees:
            assert self._jump
            self.memoised_generations, estimated_generations = self._jump.estimate_progress()
            return self.generation + estimated_generations
        self._trees = result_trees
        self.generation += jump_generations
        self._states = None
        self.memoised_generations = 0
        self._successful_jump_count += 1
        if (
            self._max_jump_generations
            and self._successful_jump_count % _JUMPS_PER_LIMIT_INCREASE == 0
        ):
            self._max_jump_generations *= 2
        return self.generation

    def get_states(self) -> States:
        if self._states is None:
            # Disable checkpoints, so that a cancelled run can still return its cells.
            with set_progress_callback(None):
                tree = reduce(partial(combine_trees, operation=SetOperation.UNION), self._trees)
                self._states = self._encoding.to_states(tree)
        return self._states

    def count_tiles(self, max_count: int) -> int:
        """Return the number of tiles with live cells, capped at `max_count`."""
        level = TILE_LEVEL + self._encoding.extra_levels
        counts = (metrics.count_occupied_squares(tree, level, max_count) for tree in self._trees)
        return min(sum(counts), max_count)

    def copy_without_jump(self) -> HashLifeEngine:
        """Return a copy of the engine with the same cells and no jump in progress."""
        engine_copy = copy(self)
        engine_copy.statistics = JumpStatistics()
        engine_copy._jump = None
        engine_copy.memoised_generations = 0
        return engine_copy

    def get_current_square(self) -> Tree | None:
        return self._jump.get_current_square() if self._jump else None

    @property
    def _jump_rule(self) -> JumpRule:
        parity = self.generation % 2 if self._transition.is_alternating else 0
        return JumpRule(self._transition, parity, self.stream_velocity)

    def _reduce_jump_limit(self, jump_generations: int) -> None:
        """Discard the jump of `jump_generations` that ran out of memory, and cap later jumps."""
        completed_generations = 1 << max(self.memoised_generations.bit_length() - 1, 0)
        self._max_jump_generations = max(
            min(jump_generations // _JUMP_BACKOFF_FACTOR, completed_generations), 1
        )
        self._jump = None
        self.memoised_generations = 0
        self._successful_jump_count = 0
