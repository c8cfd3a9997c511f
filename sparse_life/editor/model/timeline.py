"""The history of a run, from which any earlier generation can be recomputed exactly.

An *event* is an edit, or a change of rule, chance or seed. Between two events, a run is a pure
function of the first. Events are never discarded. *Checkpoints* are cached intermediate
generations, which are evicted as they accumulate.
"""

import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import takewhile
from typing import NamedTuple

from sortedcontainers import SortedDict

from ...chance import AnyChance
from ...formats.animation import ChangesByGeneration
from ...runtime.memory import MEGABYTE, memory_budget
from ...simulation import Simulation

MAX_CHECKPOINTS = 200
MAX_SAMPLES = 2000

_MAX_CACHE_BYTES = 256 * MEGABYTE
_MEMORY_LIMIT_DIVISOR = 8


@dataclass(frozen=True, eq=False, repr=False)
class TimelineEvent:
    """A node in a linked list of events, so that each undo entry references its own history."""

    generation: int
    chance: AnyChance
    seed: int | None
    board: Simulation | None  # None for a change of chance, so a slider drag retains no patterns.
    previous_event: TimelineEvent | None
    first_generation: int  # The generation of the first event in the list.

    def iter_history(self) -> Iterator[TimelineEvent]:
        event: TimelineEvent | None = self
        while event:
            yield event
            event = event.previous_event

    def find_active_event(self, generation: int) -> TimelineEvent:
        return next(event for event in self.iter_history() if event.generation <= generation)

    def find_last_edit(self, generation: int) -> Simulation:
        """Return the board of the last edit up to `generation`, or else the initial board."""
        return next(
            event.board
            for event in self.find_active_event(generation).iter_history()
            if event.board
        )

    def find_next_event(self, generation: int) -> TimelineEvent | None:
        later_events = list(
            takewhile(lambda event: event.generation > generation, self.iter_history())
        )
        return later_events[-1] if later_events else None

    def apply_to_simulation(self, simulation: Simulation) -> Simulation:
        """Apply the event to `simulation`, which must be at the event's generation."""
        return self.board or simulation.replace(chance=self.chance, seed=self.seed)

    def create_successor(
        self, simulation: Simulation, is_chance_only: bool = False
    ) -> TimelineEvent:
        """Return a new event for `simulation`, replacing any at or after its generation.

        With `is_chance_only`, it stores only the chance and the seed, unless it replaces an edit.
        """
        active_event = self.find_active_event(simulation.generation)
        if active_event.generation < simulation.generation:
            return create_event(simulation, active_event, is_chance_only)
        return create_event(
            simulation, active_event.previous_event, is_chance_only and active_event.board is None
        )


def create_event(
    simulation: Simulation, previous_event: TimelineEvent | None, is_chance_only: bool = False
) -> TimelineEvent:
    board = None if is_chance_only else simulation
    first_generation = previous_event.first_generation if previous_event else simulation.generation
    return TimelineEvent(
        simulation.generation,
        simulation.chance,
        simulation.seed,
        board,
        previous_event,
        first_generation,
    )


def compute_last_event_board(latest_event: TimelineEvent, generation: int) -> Simulation:
    """Compute the board at the last event up to `generation`. No event applies in between."""
    timeline = Timeline(latest_event.find_last_edit(latest_event.first_generation))
    timeline.set_latest_event(latest_event)
    return timeline.compute_board(latest_event.find_active_event(generation).generation)


def get_cache_budget_bytes() -> int:
    """Return the memory budget, in bytes, for boards that can be recomputed."""
    return min(_MAX_CACHE_BYTES, memory_budget.limit_bytes // _MEMORY_LIMIT_DIVISOR)


class _Checkpoint(NamedTuple):
    simulation: Simulation
    size_bytes: int


class Timeline:
    """The events that lead to the current board, with checkpoints and population samples."""

    def __init__(self, initial_simulation: Simulation) -> None:
        self.latest_event = create_event(initial_simulation, None)
        # Sorted (generation, population) pairs.
        self.population_samples: list[tuple[int, int]] = []
        self._checkpoints: SortedDict[int, _Checkpoint] = SortedDict()

    @property
    def first_generation(self) -> int:
        return self.latest_event.first_generation

    @property
    def checkpoint_generations(self) -> list[int]:
        return list(self._checkpoints)

    def set_latest_event(self, latest_event: TimelineEvent) -> None:
        """Use the history that ends in `latest_event`. Discard outdated checkpoints and samples."""
        old_event: TimelineEvent | None = self.latest_event
        new_event: TimelineEvent | None = latest_event
        fork_generation = None
        while old_event is not new_event:
            if old_event and (not new_event or old_event.generation >= new_event.generation):
                fork_generation = old_event.generation
                old_event = old_event.previous_event
            elif new_event:
                fork_generation = new_event.generation
                new_event = new_event.previous_event
        self.latest_event = latest_event
        if fork_generation is not None:
            for generation in list(self._checkpoints.irange(fork_generation)):
                del self._checkpoints[generation]
            del self.population_samples[
                bisect_left(self.population_samples, (fork_generation, 0)) :
            ]

    def plan_replay(self, generation: int) -> tuple[Simulation, list[TimelineEvent]]:
        """Return the nearest stored board up to `generation`, and the chance events to replay."""
        checkpoint_generation = next(
            self._checkpoints.irange(maximum=generation, reverse=True), None
        )
        chance_events: list[TimelineEvent] = []
        for event in self.latest_event.find_active_event(generation).iter_history():
            if checkpoint_generation is not None and checkpoint_generation >= event.generation:
                return self._checkpoints[checkpoint_generation].simulation, chance_events[::-1]
            if event.board:
                return event.board, chance_events[::-1]
            chance_events.append(event)
        raise AssertionError("the first event holds a board")

    def get_changes_after(self, generation: int, include_edits: bool) -> ChangesByGeneration:
        """Map the generation of each event after `generation` to a function that applies it.

        Unless `include_edits`, the functions change only the chance and the seed.
        """
        return {
            event.generation: (
                event if include_edits else replace(event, board=None)
            ).apply_to_simulation
            for event in self.latest_event.iter_history()
            if event.generation > generation
        }

    def compute_board(self, generation: int) -> Simulation:
        """Compute the board at `generation` in one blocking call."""
        simulation, chance_events = self.plan_replay(generation)
        for event in chance_events:
            advanced = simulation.advance(event.generation - simulation.generation)
            simulation = event.apply_to_simulation(advanced)
        return simulation.advance(generation - simulation.generation)

    def add_checkpoint(self, simulation: Simulation) -> None:
        checkpoints = self._checkpoints
        size_bytes = simulation.states.node_bytes
        checkpoints[simulation.generation] = _Checkpoint(simulation, size_bytes)
        while len(checkpoints) > MAX_CHECKPOINTS or (
            sum(checkpoint.size_bytes for checkpoint in checkpoints.values())
            > get_cache_budget_bytes()
        ):
            del checkpoints[self._select_checkpoint_to_evict(simulation.generation)]

    def _select_checkpoint_to_evict(self, current_generation: int) -> int:
        """Return the generation of the checkpoint to evict.

        The gaps between checkpoints may grow with the distance from `current_generation`.
        """
        last_generation = max(current_generation, self._checkpoints.keys()[-1])
        generations = [self.first_generation, *self.checkpoint_generations, last_generation]
        relative_gaps = {
            generation: Fraction(
                next_generation - previous_generation, abs(current_generation - generation) + 1
            )
            for previous_generation, generation, next_generation in zip(
                generations, generations[1:], generations[2:], strict=False
            )
        }
        return min(relative_gaps, key=relative_gaps.__getitem__)

    def add_sample(self, generation: int, population: int) -> None:
        samples = self.population_samples
        index = bisect_left(samples, (generation, 0))
        is_duplicate = index < len(samples) and samples[index][0] == generation
        samples[index : index + is_duplicate] = [(generation, population)]
        if len(samples) > MAX_SAMPLES:
            self.population_samples = _downsample_series(samples)


def _downsample_series(samples: list[tuple[int, int]]) -> list[tuple[int, int]]:
    """Keep about half of `samples`, evenly spaced on a linear and on a logarithmic axis."""
    first_generation = samples[0][0]
    span = samples[-1][0] - samples[0][0]
    bucket_count = MAX_SAMPLES // 4
    linear_buckets = {
        (sample[0] - first_generation) * bucket_count // span: sample for sample in samples
    }
    scale = bucket_count / math.log(span + 1)
    logarithmic_buckets = {
        int(math.log(sample[0] - first_generation + 1) * scale): sample for sample in samples
    }
    return sorted({samples[0], *linear_buckets.values(), *logarithmic_buckets.values()})
