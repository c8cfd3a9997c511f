"""Playback of a document: running, jumping and stepping back, in short slices of work."""

import time
from contextlib import nullcontext
from dataclasses import dataclass, field

from ...engines import allow_tile_snapshots
from ...errors import (
    ArgumentError,
)
from ...pattern import Pattern
from ...runtime.progress import run_checkpoint, set_progress_callback
from ...simulation import Simulation, SimulationRunner
from ...values.formatters import format_integer
from ...values.validation import validate_generations
from ..model.document import Document
from ..model.timeline import TimelineEvent
from . import scheduler, speed
from .rate_meter import RateMeter

_UNSAVED_WORK_LIMIT_SECONDS = 30


class TimelineStartError(ArgumentError):
    """A seek targeted a generation before the start of the timeline."""


@dataclass
class SeekOperation:
    """An advance in progress from `start_generation` to `target_generation`."""

    start_generation: int
    target_generation: int
    gesture: object
    # The chance events still to replay in a seek within the timeline. None for a forward run.
    replay_events: list[TimelineEvent] | None = None
    estimated_generation: int = 0
    start_time: float = field(default_factory=time.perf_counter)

    @property
    def progress(self) -> float:
        return max(self.estimated_generation - self.start_generation, 0) / max(
            self.target_generation - self.start_generation, 1
        )


class PlaybackController:
    def __init__(self, document: Document) -> None:
        self.document = document
        self.speed_level = speed.DEFAULT_SPEED
        self.step_unit = 1
        self.active_seek: SeekOperation | None = None
        self.run_gesture: object = None  # The undo gesture of the current run, or None if paused.
        self.fast_forward_speed: int | None = None  # The current speed level of a fast-forward.
        self.rate_meter = RateMeter()
        self.engine_name = ""  # The engine that ran the last slice.
        self._is_suspended = False
        self._runner: SimulationRunner | None = None
        # The document's board when `_runner` was last synchronised with it.
        self._displayed_simulation: Simulation | None = None
        self._previous_pattern: Pattern | None = None
        self._next_step_time = self._next_doubling_time = self._next_preview_time = 0.0
        self._seconds_until_checkpoint = scheduler.CHECKPOINT_INTERVAL_SECONDS
        self._unsaved_work_seconds = 0.0
        self._last_display_seconds = 0.0  # The duration of the last `sync_document`.
        self._undisplayed_work_seconds = 0.0  # The time spent simulating since then.

    @property
    def current_speed(self) -> int:
        return self.speed_level if self.fast_forward_speed is None else self.fast_forward_speed

    @property
    def step_size(self) -> int:
        return speed.compute_step_size(self.current_speed, self.step_unit)

    @property
    def remaining_time_text(self) -> str | None:
        """The estimated remaining time of `active_seek` as text, or None unless it is very long."""
        runner = None if self.run_gesture else self._runner
        return (
            runner.format_remaining_time(self.active_seek.target_generation)
            if runner and self.active_seek
            else None
        )

    @property
    def previous_pattern(self) -> Pattern | None:
        """The pattern one step earlier, or None unless the board is the result of running."""
        return (
            self._previous_pattern
            if self._displayed_simulation is self.document.simulation
            else None
        )

    def toggle_playback(self, is_fast_forward: bool = False) -> None:
        """Start or pause. With `is_fast_forward`, a run or a seek becomes a fast-forward."""
        if (
            self.fast_forward_speed is not None
            if is_fast_forward
            else self.run_gesture or self.active_seek
        ):
            self.stop()
        else:
            self.start(is_fast_forward)

    def start(self, is_fast_forward: bool = False) -> None:
        self.document.check_unlocked()
        self.stop()
        self.run_gesture = object()
        self._next_step_time = 0
        self._last_display_seconds = 0
        if is_fast_forward:
            self.fast_forward_speed = max(self.speed_level, 0)
            self._next_doubling_time = time.perf_counter() + scheduler.DOUBLING_INTERVAL_SECONDS

    def stop(self) -> None:
        """End the run or the seek. The board stays at the last completed generation."""
        try:
            self.sync_document()
            # Otherwise the GUI thread might have to build the tree.
            with set_progress_callback(None):
                self.document.simulation.states.as_trees()
        finally:
            if self.active_seek:
                self._runner = None  # An unfinished jump retains a lot of memory.
            self.run_gesture = self.active_seek = self.fast_forward_speed = None
            self.rate_meter.reset()

    def release_engine(self) -> None:
        """Free the engine's memory. A run continues with a new engine."""
        self.sync_document()
        if not self.active_seek or self.active_seek.replay_events is None:
            self._runner = None

    def set_suspended(self, is_suspended: bool) -> None:
        """Suspend or resume the run. A drag suspends it, to edit the displayed generation."""
        self._is_suspended = is_suspended

    def set_speed(self, speed_level: int, step_unit: int | None = None) -> None:
        self.step_unit = step_unit or self.step_unit
        self.speed_level = min(max(speed_level, speed.MIN_SPEED), speed.MAX_SPEED)
        self.fast_forward_speed = None
        if self.run_gesture:  # The step in progress has the old size.
            self.sync_document()
            self.active_seek = None
            self._next_step_time = 0

    def step_generations(self, generations: int) -> None:
        """Step by `generations`, which may be negative. It adds to a seek that is in progress."""
        base_generation = (
            self.active_seek.target_generation
            if self.active_seek and not self.run_gesture
            else None
        )
        self.stop()
        self.seek_to_generation(
            (self.document.simulation.generation if base_generation is None else base_generation)
            + generations
        )

    def seek_to_generation(self, generation: int) -> None:
        self.document.check_unlocked()
        self.stop()
        current_generation = self.document.simulation.generation
        if generation < current_generation:
            self.seek_in_timeline(generation)
        elif generation > current_generation:
            self.active_seek = SeekOperation(
                current_generation, validate_generations(generation), object()
            )
            if self._runner:
                self._runner.start_timer()

    def finish_seek(self) -> None:
        while self.active_seek:
            run_checkpoint(self.active_seek.progress)
            self.run_slice()

    def seek_in_timeline(self, generation: int, gesture: object = None) -> None:
        """Start a seek to `generation` within the timeline, replaying its events.

        Seeks with the same `gesture` share one undo step.
        """
        self.document.check_unlocked()
        self.stop()
        timeline = self.document.timeline
        if generation < timeline.first_generation:
            first_generation_text = format_integer(timeline.first_generation)
            raise TimelineStartError(
                f"this board's history starts at generation {first_generation_text}"
            )
        generation = min(generation, self.document.state.last_generation)
        if generation != self.document.simulation.generation:
            start_board, replay_events = timeline.plan_replay(generation)
            self.active_seek = SeekOperation(
                start_board.generation, generation, gesture, replay_events
            )
            self._runner = SimulationRunner(start_board)
            self._displayed_simulation = self.document.simulation
            self._previous_pattern = None

    def sync_document(self) -> None:
        """Update the document to the generation that the engine has reached, except in a replay."""
        seek = self.active_seek
        runner = self._runner
        if not seek or not runner or seek.replay_events is not None or self._is_runner_stale():
            return
        if runner.generation != self.document.simulation.generation:
            start_time = time.perf_counter()
            previous_pattern = self.document.simulation.pattern
            with set_progress_callback(None):
                with allow_tile_snapshots() if self.run_gesture else nullcontext():
                    simulation = runner.get_simulation()
                self.document.record_advance(simulation, seek.gesture)
            self._displayed_simulation = self.document.simulation
            self._previous_pattern = previous_pattern
            # True if a timeline event has changed the board.
            if self._displayed_simulation is not runner.get_simulation():
                self._runner = None
            elapsed_seconds = time.perf_counter() - start_time
            self._last_display_seconds = elapsed_seconds
            self._undisplayed_work_seconds = 0
            self._next_preview_time = start_time + scheduler.compute_preview_interval(
                elapsed_seconds
            )

    def get_idle_timeout(self) -> float | None:
        """Return the seconds until the next slice is due, or None if playback is idle."""
        if self._is_suspended or not (self.active_seek or self.run_gesture):
            return None
        return 0 if self.active_seek else max(self._next_step_time - time.perf_counter(), 0)

    def run_slice(self) -> None:
        """Run one slice of `active_seek`. If there is none, start the run's next step."""
        seek = self.active_seek = self.active_seek or self._create_next_seek(
            self.document.simulation.generation
        )
        if self._runner is None or self._is_runner_stale():
            if seek.replay_events is not None:  # An edit has invalidated the replay.
                self.active_seek = self._runner = None
                return
            self._displayed_simulation = self.document.simulation
            self._previous_pattern = None
            self._runner = SimulationRunner(self._displayed_simulation)

        event = self.document.timeline.latest_event.find_next_event(self._runner.generation)
        stop_generation = min(
            seek.target_generation, event.generation if event else seek.target_generation
        )
        if self._runner.generation < stop_generation:
            start_time = time.perf_counter()
            seek.estimated_generation = self._runner.run_slice(stop_generation)
            self.engine_name = self._runner.engine.name
            self.rate_meter.record_generation(seek.estimated_generation)
            self._record_work_time(
                time.perf_counter() - start_time, is_new_work=seek.replay_events is None
            )
        if seek.replay_events is None:
            self._finish_forward_slice(seek, self._runner, stop_generation)
        else:
            self._finish_replay_slice(seek, seek.replay_events, self._runner)

    def _is_runner_stale(self) -> bool:
        return self._displayed_simulation is not self.document.simulation

    def _create_next_seek(self, start_generation: int) -> SeekOperation:
        current_time = time.perf_counter()
        if self.fast_forward_speed is not None and current_time >= self._next_doubling_time:
            self.fast_forward_speed += 1
            self._next_doubling_time = current_time + scheduler.DOUBLING_INTERVAL_SECONDS
        interval = speed.get_step_interval(self.current_speed)
        self._next_step_time = scheduler.compute_next_step_time(
            self._next_step_time, current_time, interval, self._last_display_seconds
        )
        self._next_preview_time = max(
            self._next_preview_time, current_time + scheduler.PREVIEW_INTERVAL_SECONDS
        )
        target_generation = validate_generations(start_generation + self.step_size)
        return SeekOperation(start_generation, target_generation, self.run_gesture)

    def _finish_forward_slice(
        self, seek: SeekOperation, runner: SimulationRunner, stop_generation: int
    ) -> None:
        if runner.generation == seek.target_generation and self._should_skip_frame(seek):
            self.active_seek = self._create_next_seek(seek.target_generation)
            return
        if runner.generation == stop_generation or time.perf_counter() >= self._next_preview_time:
            self.sync_document()
            if self._runner is runner:
                self._add_checkpoint_if_due(runner)
        if runner.generation == seek.target_generation:
            self.active_seek = None

    def _should_skip_frame(self, seek: SeekOperation) -> bool:
        current_time = time.perf_counter()
        event = self.document.timeline.latest_event.find_active_event(seek.target_generation)
        if (
            self.run_gesture is None
            or current_time < self._next_step_time
            or event.generation == seek.target_generation
        ):
            return False
        return scheduler.should_skip_frame(
            current_time - seek.start_time,
            self._last_display_seconds,
            self._undisplayed_work_seconds,
        )

    def _finish_replay_slice(
        self, seek: SeekOperation, replay_events: list[TimelineEvent], runner: SimulationRunner
    ) -> None:
        if replay_events and runner.generation == replay_events[0].generation:
            runner = self._runner = SimulationRunner(
                replay_events.pop(0).apply_to_simulation(runner.get_simulation())
            )
        self._add_checkpoint_if_due(runner)
        if runner.generation == seek.target_generation and not replay_events:
            self.document.record_seek(runner.get_simulation(), seek.gesture)
            self.active_seek = self._runner = None

    def _record_work_time(self, seconds: float, is_new_work: bool) -> None:
        self._seconds_until_checkpoint -= seconds
        self._undisplayed_work_seconds += seconds
        self._unsaved_work_seconds += seconds if is_new_work else 0
        if self._unsaved_work_seconds > _UNSAVED_WORK_LIMIT_SECONDS:
            self._unsaved_work_seconds = 0
            self.document.mark_modified()

    def _add_checkpoint_if_due(self, runner: SimulationRunner) -> None:
        if (
            self._seconds_until_checkpoint <= 0
            and self.active_seek
            and runner.generation > self.active_seek.start_generation
        ):
            start_time = time.perf_counter()
            self.document.timeline.add_checkpoint(runner.get_simulation())
            elapsed_seconds = time.perf_counter() - start_time
            self._seconds_until_checkpoint = scheduler.compute_checkpoint_interval(elapsed_seconds)
