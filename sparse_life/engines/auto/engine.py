"""Deterministic runs on the unbounded board, on the fastest of HashLife, StreamLife and tiles.

HashLife runs first, since it can be a million times faster than tiles and is never more than a few
times slower. `policy` decides when to switch. The resulting cells do not depend on the engine.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from ...errors import MemoryLimitError
from ...quadtree.tree import Tree
from ...rules.transition import EvaluationMethod
from ...runtime.clock import read_work_clock
from ...states import States
from ..compiled_rule import StreamVelocity
from ..hashlife.engine import HashLifeEngine
from ..protocol import SimulationParameters
from ..tiles.engine import (
    TileEngine,
    compute_available_tiles,
    estimate_relative_cost,
    estimate_tile_compile_seconds,
)
from .policy import (
    EngineTiming,
    TileCostModel,
    compute_break_even_tiles,
    compute_trial_seconds,
    is_streamlife_slower,
    should_detect_streams,
)
from .stream_detector import StreamDetector, estimate_stream_compile_seconds

_MIN_SWITCH_GENERATIONS = 16  # Fewer generations do not justify a conversion.


class AutoEngine:
    def __init__(self, states: States, generation: int, parameters: SimulationParameters) -> None:
        self._parameters = parameters
        self._engine: HashLifeEngine | TileEngine = HashLifeEngine(states, generation, parameters)
        self._timing = self._previous_timing = EngineTiming(generation)
        # Recovers the progress of an interrupted jump, by repeating its completed part as shorter
        # jumps, which are all memoised.
        self._replay_engine: HashLifeEngine | None = None
        self._on_replay_finished: Callable[[HashLifeEngine], object] = (
            self._switch_to_tiles_if_faster
        )
        self._stream_detector: StreamDetector | None = None
        # Stream detection is disabled for rules that StreamLife does not support.
        has_truth_table = (
            parameters.rule.transition.evaluation_method is EvaluationMethod.TRUTH_TABLE
        )
        self._last_detection_seconds = 0.0 if has_truth_table else math.inf
        self._replay_target = self._target_generation = generation
        self._elapsed_seconds = self._earlier_targets_seconds = 0.0
        self._tile_cost = TileCostModel(
            estimate_relative_cost(parameters), compile_seconds=estimate_tile_compile_seconds()
        )

    @staticmethod
    def get_unsupported_reason(parameters: SimulationParameters) -> str | None:
        return HashLifeEngine.get_unsupported_reason(
            parameters
        ) or TileEngine.get_unsupported_reason(parameters)

    @property
    def name(self) -> str:
        return self._engine.name

    @property
    def generation(self) -> int:
        return self._engine.generation

    def run_slice(self, target_generation: int) -> int:
        if target_generation != self._target_generation:
            self._target_generation = target_generation
            self._replay_engine = None
            self._earlier_targets_seconds = self._elapsed_seconds
        if self._replay_engine:
            self._run_replay_slice(self._replay_engine)
            return max(self._timing.estimated_generation, self.generation)
        start_time = read_work_clock()
        try:
            estimated_generation = self._engine.run_slice(target_generation)
        except MemoryLimitError:
            if isinstance(self._engine, HashLifeEngine) or self._previous_timing.is_chaotic:
                raise
            self.switch_to_hashlife(math.inf)  # A regular pattern needs far less memory as a tree.
            return self.generation
        self._add_elapsed_time(start_time)
        if self._stream_detector and isinstance(self._engine, HashLifeEngine):
            self._sample_streams(self._stream_detector, self._engine)
        elif self._timing.is_evaluation_due and self.generation < target_generation:
            self._timing.update_rate(estimated_generation)
            if isinstance(self._engine, HashLifeEngine):
                self._evaluate_hashlife(self._engine)
            else:
                with suppress(MemoryLimitError):  # A trial may not fit in memory.
                    self._evaluate_tiles(self._engine)
        return estimated_generation

    def get_states(self) -> States:
        start_time = read_work_clock()
        states = self._engine.get_states()
        self._add_elapsed_time(start_time)
        return states

    def switch_to_tiles(self, source_engine: HashLifeEngine | None = None) -> None:
        """Switch to tiles if they fit in memory. `source_engine` defaults to the current one."""
        source = source_engine or self._engine
        try:
            self._engine = TileEngine(source.get_states(), source.generation, self._parameters)
        except MemoryLimitError:
            self._timing.min_seconds = math.inf
        else:
            self._previous_timing = self._timing
            self._timing = EngineTiming(source.generation)

    def switch_to_hashlife(
        self,
        min_seconds: float = 0,
        stream_velocity: StreamVelocity | None = None,
        source_engine: HashLifeEngine | None = None,
    ) -> HashLifeEngine:
        """Switch to HashLife for at least `min_seconds`, or to StreamLife with `stream_velocity`.

        The new engine starts from the cells of `source_engine`, by default the current engine.
        """
        source = source_engine or self._engine
        engine = HashLifeEngine(
            source.get_states(), source.generation, self._parameters, stream_velocity
        )
        self._previous_timing = self._timing
        self._timing = EngineTiming(source.generation, min_seconds)
        self._engine = engine
        self._stream_detector = None
        return engine

    def _add_elapsed_time(self, start_time: float) -> None:
        seconds = read_work_clock() - start_time
        self._elapsed_seconds += seconds
        self._timing.elapsed_seconds += seconds

    def _evaluate_hashlife(self, engine: HashLifeEngine) -> None:
        self._timing.update_node_counts(engine.statistics.node_count, engine.statistics.leaf_count)
        is_near_target = self._target_generation - engine.generation < _MIN_SWITCH_GENERATIONS
        if self._timing.elapsed_seconds < self._timing.min_seconds:
            return
        if not is_near_target and self._is_tile_engine_faster(engine):
            self._start_replay(engine, self._switch_to_tiles_if_faster)
        elif engine.stream_velocity:
            if is_streamlife_slower(self._timing, self._previous_timing):
                self._last_detection_seconds = self._elapsed_seconds
                self._start_replay(engine, partial(self._set_stream_velocity, None))
        elif not self._timing.is_chaotic and should_detect_streams(
            self._elapsed_seconds,
            self._last_detection_seconds,
            self._remaining_seconds,
            estimate_stream_compile_seconds,
        ):
            self._stream_detector = StreamDetector(self._parameters.rule.transition)
            self._last_detection_seconds = self._elapsed_seconds

    def _sample_streams(self, detector: StreamDetector, engine: HashLifeEngine) -> None:
        with suppress(MemoryLimitError):
            # Between jumps there is no current square, and the empty sample has no streams.
            detector.add_sample(engine.get_current_square() or Tree())
        if detector.is_finished:
            self._stream_detector = None
            if stream_velocity := detector.stream_velocity:
                self._start_replay(engine, partial(self._set_stream_velocity, stream_velocity))

    def _set_stream_velocity(
        self, stream_velocity: StreamVelocity | None, source_engine: HashLifeEngine
    ) -> None:
        with suppress(MemoryLimitError):  # If the merged trees do not fit, keep the current engine.
            self.switch_to_hashlife(0, stream_velocity, source_engine)

    def _start_replay(
        self, engine: HashLifeEngine, on_finished: Callable[[HashLifeEngine], object]
    ) -> None:
        if engine.memoised_generations < _MIN_SWITCH_GENERATIONS:
            on_finished(engine)
        else:
            self._replay_engine = engine.copy_without_jump()
            self._on_replay_finished = on_finished
            self._replay_target = engine.generation + engine.memoised_generations

    def _run_replay_slice(self, replay_engine: HashLifeEngine) -> None:
        remaining_generations = self._replay_target - replay_engine.generation
        if remaining_generations >= max(
            (replay_engine.generation - self.generation) // 4, _MIN_SWITCH_GENERATIONS
        ):
            replay_engine.run_slice(
                replay_engine.generation + (1 << remaining_generations.bit_length() - 1)
            )
        else:
            self._replay_engine = None
            self._on_replay_finished(replay_engine)

    def _switch_to_tiles_if_faster(self, source_engine: HashLifeEngine) -> None:
        """Switch to tiles from `source_engine`, unless its pattern is now too large for them."""
        if source_engine is self._engine or self._is_tile_engine_faster(source_engine):
            self.switch_to_tiles(source_engine)

    @property
    def _remaining_seconds(self) -> float:
        """The estimated remaining duration of the run.

        It includes the time spent on earlier targets, since more targets will probably follow.
        """
        current_target_seconds = self._timing.estimate_seconds(
            self._target_generation - self._timing.estimated_generation
        )
        return current_target_seconds + self._earlier_targets_seconds

    def _is_tile_engine_faster(self, source_engine: HashLifeEngine) -> bool:
        break_even_tiles = compute_break_even_tiles(
            self._timing,
            source_engine.generation,
            self._target_generation,
            self._tile_cost,
            compute_available_tiles(self._parameters.rule.transition),
        )
        return source_engine.count_tiles(break_even_tiles) < break_even_tiles

    def _evaluate_tiles(self, engine: TileEngine) -> None:
        timing = self._timing
        remaining_seconds = self._remaining_seconds
        trial_seconds = compute_trial_seconds(
            timing,
            self._previous_timing,
            engine.tile_count,
            engine.active_tile_count,
            self._elapsed_seconds,
            remaining_seconds,
        )
        if trial_seconds is not None:
            hashlife_engine = self.switch_to_hashlife(trial_seconds)
            tile_count = hashlife_engine.count_tiles(
                compute_available_tiles(self._parameters.rule.transition)
            )
            self._tile_cost = self._tile_cost.with_measurement(timing, tile_count)
