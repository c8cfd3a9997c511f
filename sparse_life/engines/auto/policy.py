"""The policy by which "auto" switches between HashLife, StreamLife and tiles.

An *interval* is a period of work on one engine, whose speed is evaluated periodically. A *trial* is
a short interval on HashLife during a run on tiles, in case the pattern has become regular. *Stream
detection* samples the squares that HashLife is computing, to find streams of spaceships. Times are
in seconds.
"""

import math
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass

FIRST_EVALUATION_SECONDS = 0.001  # Measured from the start of an interval.
_EVALUATION_BACKOFF_FACTOR = 1.4  # The ratio between the times of consecutive evaluations.

# Estimated costs per tile. An interval on tiles replaces the first with a measurement.
_TILE_STEP_SECONDS = 60e-9
_TILE_CONVERSION_SECONDS = 2e-6  # From tree to tile and back.
_TILE_TO_TREE_SECONDS = 0.4e-6
_WARM_UP_SECONDS_PER_TILE = 8e-6  # The minimum time for HashLife to reach its steady speed.
_CACHE_MISS_FACTOR = 3  # The slowdown of a step from _CACHE_CAPACITY_TILES tiles upward.
_CACHE_CAPACITY_TILES = 16_000
# Overheads that are independent of the pattern's size, as equivalent tile counts.
_STEP_OVERHEAD_TILES = 60
_FIXED_OVERHEAD_TILES = 600

_MIN_SPEEDUP = 1.3
_CHAOTIC_LEAF_FRACTION = 0.2  # Of all new nodes. Regular patterns reuse their leaves.
# HashLife's warm-up time, as fractions of the estimated time on tiles.
_WARM_UP_FRACTION = 1 / 8
_CHAOTIC_WARM_UP_FRACTION = 1 / 32
_MAX_CHAOTIC_SECONDS = 0.06  # A circuit also creates mostly new leaves at first.
_INTERVAL_TO_TRIAL_RATIO = 6
FIRST_DETECTION_SECONDS = 0.15
_DETECTION_BACKOFF_FACTOR = 2  # The ratio between the times of consecutive detections.
_STREAMLIFE_WARM_UP_FACTOR = 3  # StreamLife's warm-up time, relative to HashLife's interval.
_MAX_ESTIMATED_GENERATIONS = 1 << 60


@dataclass
class EngineTiming:
    estimated_generation: int  # The progress at the last evaluation.
    min_seconds: float = 0  # The minimum duration of the interval.
    elapsed_seconds: float = 0
    last_evaluation_seconds: float = 0
    seconds_per_generation: float = math.inf  # Measured between the last two evaluations.
    node_count: int = 0  # The nodes that HashLife had created at the last evaluation.
    leaf_count: int = 0
    is_chaotic: bool = False

    @property
    def is_evaluation_due(self) -> bool:
        backoff_seconds = _EVALUATION_BACKOFF_FACTOR * self.last_evaluation_seconds
        return self.elapsed_seconds >= max(
            backoff_seconds, self.min_seconds / 2, FIRST_EVALUATION_SECONDS
        )

    def update_rate(self, estimated_generation: int) -> None:
        generations = min(
            estimated_generation - self.estimated_generation, _MAX_ESTIMATED_GENERATIONS
        )
        self.seconds_per_generation = (self.elapsed_seconds - self.last_evaluation_seconds) / max(
            generations, 0.1
        )
        self.estimated_generation = estimated_generation
        self.last_evaluation_seconds = self.elapsed_seconds

    def update_node_counts(self, node_count: int, leaf_count: int) -> None:
        self.is_chaotic = leaf_count - self.leaf_count > _CHAOTIC_LEAF_FRACTION * (
            node_count - self.node_count
        )
        self.node_count = node_count
        self.leaf_count = leaf_count

    def estimate_seconds(self, generations: int) -> float:
        return min(generations, _MAX_ESTIMATED_GENERATIONS) * self.seconds_per_generation


@dataclass(frozen=True)
class TileCostModel:
    """A model of the tile engine's running time."""

    relative_cost: float = 1  # The cost of a tile step, relative to B3/S23.
    measured_seconds: float | None = None
    compile_seconds: float = 0  # The compilation time before the first step.

    def estimate_seconds(self, tile_count: int, generations: int) -> float:
        """Estimate the duration of a run, including the conversions from and to a tree."""
        default_step_seconds = (
            _TILE_STEP_SECONDS
            * self.relative_cost
            * (1 if tile_count < _CACHE_CAPACITY_TILES else _CACHE_MISS_FACTOR)
        )
        step_count = min(generations, _MAX_ESTIMATED_GENERATIONS) * (
            tile_count + _STEP_OVERHEAD_TILES
        )
        return (
            step_count * (self.measured_seconds or default_step_seconds)
            + (tile_count + _FIXED_OVERHEAD_TILES) * _TILE_CONVERSION_SECONDS
        )

    def with_measurement(self, timing: EngineTiming, tile_count: int) -> TileCostModel:
        """Return a model calibrated by `timing`, an interval that stepped `tile_count` tiles."""
        return TileCostModel(
            self.relative_cost, timing.seconds_per_generation / (tile_count + _STEP_OVERHEAD_TILES)
        )


def compute_break_even_tiles(
    timing: EngineTiming,
    start_generation: int,
    target_generation: int,
    cost_model: TileCostModel,
    max_tiles: int,
) -> int:
    """Return the minimum tile count, up to `max_tiles`, at which tiles would not be faster.

    Tiles would run from `start_generation` to `target_generation`. They must beat HashLife's recent
    speed in `timing` by _MIN_SPEEDUP, and HashLife must have had its warm-up fraction of their
    estimated time.
    """
    threshold_seconds = (
        timing.estimate_seconds(target_generation - timing.estimated_generation) / _MIN_SPEEDUP
    )
    if timing.elapsed_seconds < cost_model.compile_seconds * _WARM_UP_FRACTION:
        return 0  # HashLife may finish before the tile kernel has compiled.
    if not timing.is_chaotic:
        threshold_seconds = min(threshold_seconds, timing.elapsed_seconds / _WARM_UP_FRACTION)
    elif timing.elapsed_seconds < _MAX_CHAOTIC_SECONDS:
        threshold_seconds = min(
            threshold_seconds, timing.elapsed_seconds / _CHAOTIC_WARM_UP_FRACTION
        )
    return bisect_left(
        range(max_tiles),
        threshold_seconds,
        key=lambda tile_count: cost_model.estimate_seconds(
            tile_count, target_generation - start_generation
        ),
    )


def compute_trial_seconds(
    timing: EngineTiming,
    previous_timing: EngineTiming,
    tile_count: int,
    active_tile_count: int,
    elapsed_seconds: float,
    remaining_seconds: float,
) -> float | None:
    """Return the duration of a HashLife trial to start now, or None to continue on tiles.

    `timing` is the current interval on tiles, and `previous_timing` the last one on HashLife.
    `elapsed_seconds` covers the whole run, and `remaining_seconds` is the estimate for tiles.
    """
    min_trial_seconds = (
        active_tile_count + _FIXED_OVERHEAD_TILES
    ) * _WARM_UP_SECONDS_PER_TILE + tile_count * _TILE_TO_TREE_SECONDS
    trial_seconds = max(min_trial_seconds, elapsed_seconds / (2 * _INTERVAL_TO_TRIAL_RATIO))
    is_slower_than_hashlife = (
        timing.elapsed_seconds > min_trial_seconds
        and timing.seconds_per_generation > previous_timing.seconds_per_generation
    )
    is_due = (
        is_slower_than_hashlife or timing.elapsed_seconds > _INTERVAL_TO_TRIAL_RATIO * trial_seconds
    )
    return (
        trial_seconds if is_due and trial_seconds < _WARM_UP_FRACTION * remaining_seconds else None
    )


def should_detect_streams(
    elapsed_seconds: float,
    last_detection_seconds: float,
    remaining_seconds: float,
    estimate_compile_seconds: Callable[[], float],
) -> bool:
    """Return True if detection is due, and the remaining time justifies StreamLife.

    `last_detection_seconds` is the value of `elapsed_seconds` at the previous detection.
    `estimate_compile_seconds` returns the time that compiling StreamLife would take.
    """
    is_due = elapsed_seconds >= max(
        FIRST_DETECTION_SECONDS, _DETECTION_BACKOFF_FACTOR * last_detection_seconds
    )
    return (
        is_due
        and remaining_seconds > 2 * elapsed_seconds
        and remaining_seconds > 2 * estimate_compile_seconds()
    )


def is_streamlife_slower(timing: EngineTiming, hashlife_timing: EngineTiming) -> bool:
    is_warmed_up = (
        timing.elapsed_seconds > _STREAMLIFE_WARM_UP_FACTOR * hashlife_timing.elapsed_seconds
    )
    return (
        is_warmed_up
        and timing.seconds_per_generation > _MIN_SPEEDUP * hashlife_timing.seconds_per_generation
    )
