"""The possible collisions of two streams whose lanes cross, and the timing of each."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ...geometry import Cell
from ...objects.census import Census, census
from ...objects.parts import Part, translate_to_origin, union_patterns
from ...pattern import Pattern
from ...runtime.progress import run_checkpoint
from ...simulation import Simulation
from .lanes import RouteSegment, Stream, Trajectory, compute_lane_number, project_onto_direction

APPROACH_GENERATIONS = 120  # Ships start this many generations before they reach the crossing.
_MAX_TIMING_OFFSET = 44  # Small ships miss each other if their arrivals differ by more.
_MAX_LANE_OFFSET = 10  # On parallel lanes, ships this many lanes apart miss each other.
_MAX_CENSUS_GENERATIONS = 5000
_MAX_SHIPS_PER_DIRECTION = 32


class LaneCrossing(NamedTuple):
    """The crossing of the lanes of `ship` and `other_ship`, reached at about `generation`."""

    ship: Part
    other_ship: Part
    generation: int
    arrival_delay: int  # The generations by which `ship` arrives after `other_ship`.
    stream_periods: tuple[int, int]  # For `ship` and `other_ship`. It is 0 for a single ship.

    @property
    def is_head_on(self) -> bool:
        return not compute_lane_number(self.ship.displacement, self.other_ship.displacement)


class CollisionTiming(NamedTuple):
    """The collision that results from translating a ship by `shift` and `generations`."""

    shift: Cell
    generations: int
    initial_simulation: Simulation  # The two ships, shortly before they interact.
    census: Census
    # True if the streams' other ships collide identically or miss, and none hits the products.
    is_repeatable: bool

    def __str__(self) -> str:
        suffix = "" if self.is_repeatable else " at first, but later ships get in the way"
        return f"makes {self.census}{suffix}"


def find_crossing(stream: Stream, segment: RouteSegment, period: int) -> LaneCrossing | None:
    """Return the crossing of the lane of `stream` with `segment`, or None if there is none.

    `period` is the period of the stream on `segment`, or 0 for a single ship.
    """
    trajectory = stream.first_segment.trajectory
    other_trajectory = segment.trajectory
    other_direction = other_trajectory.displacement
    x, y = trajectory.corner
    dx, dy = trajectory.displacement
    if lanes_per_period := compute_lane_number((dx, dy), other_direction):
        lane_offset = other_trajectory.lane_number - compute_lane_number((x, y), other_direction)
        period_count = lane_offset // lanes_per_period
    elif project_onto_direction((dx, dy), other_direction) < 0 and _are_lanes_close(
        trajectory, other_trajectory
    ):
        separation = other_trajectory.compute_arrival_generation((x, y)) - trajectory.generation
        period_count = separation // (2 * trajectory.period)
    else:
        return None
    position = x + period_count * dx, y + period_count * dy
    generation = trajectory.compute_arrival_generation(position)
    other_generation = other_trajectory.compute_arrival_generation(position)
    is_after_end = segment.end_generation is not None and other_generation > segment.end_generation
    if (
        generation < stream.first_segment.start_generation
        or other_generation < segment.start_generation
        or is_after_end
    ):
        return None
    arrival_delay = generation - other_generation
    other_delay = 0
    if period_gcd := math.gcd(stream.period, period):  # Select the closest pair of ships.
        other_delay = (arrival_delay + period_gcd // 2) // period_gcd * period_gcd
    return LaneCrossing(
        stream.first_segment.ship,
        segment.ship.with_offset(0, 0, -other_delay),
        generation,
        arrival_delay - other_delay,
        (stream.period, period),
    )


def _are_lanes_close(trajectory: Trajectory, other_trajectory: Trajectory) -> bool:
    lane_number = compute_lane_number(trajectory.corner, other_trajectory.displacement)
    return abs(lane_number - other_trajectory.lane_number) <= 3 * _MAX_LANE_OFFSET


def compute_timing(
    crossing: LaneCrossing, delay: int = 0, lane_offset: int = 0
) -> CollisionTiming | None:
    """Return the collision after moving `crossing.ship` by `delay` and `lane_offset`, or None."""
    ship, other_ship, crossing_generation, arrival_delay, _ = crossing
    (dx, dy) = ship.displacement
    period_count = -(-delay // ship.period)
    shift = (
        (-period_count * dx, -period_count * dy + lane_offset)
        if dx
        else (lane_offset, -period_count * dy)
    )
    generations = period_count * ship.period - delay
    shifted_ship = ship.with_offset(*shift, generations)
    start_generation = crossing_generation + min(delay, -arrival_delay) - APPROACH_GENERATIONS
    start = ship.start.replace(
        pattern=shifted_ship.get_pattern(start_generation)
        | other_ship.get_pattern(start_generation)
    )
    end_generation = start_generation + 3 * APPROACH_GENERATIONS
    if start.advance(end_generation - start_generation).pattern == shifted_ship.get_pattern(
        end_generation
    ) | other_ship.get_pattern(end_generation):
        return None
    result = census(start, limit=_MAX_CENSUS_GENERATIONS)
    return CollisionTiming(
        shift,
        generations,
        start,
        result,
        _is_repeatable(crossing._replace(ship=shifted_ship), start_generation, result),
    )


def _is_repeatable(crossing: LaneCrossing, generation: int, result: Census) -> bool:
    """Return True if the streams collide as one pair of their ships does, with census `result`.

    A row of ships from each stream is run, with that pair in the middle. The census must equal
    `result` for each colliding pair, plus the unpaired ships. Two single ships always pass.
    `generation` must precede the collision of the middle pair.
    """
    if not (periods := [period for period in crossing.stream_periods if period]):
        return True
    common_period = math.lcm(*periods)
    generation_span = min(
        -(-APPROACH_GENERATIONS // common_period) * common_period,
        _MAX_SHIPS_PER_DIRECTION * min(periods),
    )
    ship_offsets = [
        set(range(-(generation_span // period) * period, generation_span + 1, period))
        if period
        else {0}
        for period in crossing.stream_periods
    ]
    cells = Pattern()
    paired_offsets = ship_offsets[0] & ship_offsets[1]
    expected = Counter(
        {apgcode: count * len(paired_offsets) for apgcode, count in result.objects.items()}
    )
    for ship, offsets in zip((crossing.ship, crossing.other_ship), ship_offsets, strict=True):
        cells |= union_patterns(
            [ship.get_pattern(generation - generation_span + offset) for offset in offsets]
        )
        expected += Counter(
            dict.fromkeys(census(ship.start).objects, len(offsets - paired_offsets))
        )
    stream_simulation = crossing.ship.start.replace(pattern=cells)
    return (
        result.settled
        and census(stream_simulation, limit=_MAX_CENSUS_GENERATIONS + 2 * generation_span).objects
        == expected
    )


def iter_timings(crossing: LaneCrossing) -> Iterator[CollisionTiming]:
    """Yield each distinct collision at `crossing` once, with the smallest offset that gives it."""
    if crossing.is_head_on:
        lane_offsets = range(-4 * _MAX_LANE_OFFSET, 4 * _MAX_LANE_OFFSET + 1)
        delays = range(crossing.ship.period)
    else:
        # Beyond half of a stream's period, the ship would hit the next ship of that stream.
        max_timing_offset = min(
            math.gcd(*crossing.stream_periods) // 2 or _MAX_TIMING_OFFSET, _MAX_TIMING_OFFSET
        )
        lane_offsets = range(2)
        delays = range(
            -crossing.arrival_delay - max_timing_offset,
            -crossing.arrival_delay + max_timing_offset + 1,
        )
    seen_keys = set()
    for lane_offset in sorted(lane_offsets, key=abs):
        for delay in sorted(delays, key=abs):
            run_checkpoint()
            if timing := compute_timing(crossing, delay, lane_offset):
                ash = timing.initial_simulation.advance(timing.census.ash_after).pattern
                stationary_cells = (
                    ash
                    & timing.initial_simulation.advance(
                        timing.census.ash_after + APPROACH_GENERATIONS
                    ).pattern
                )
                collision_key = (
                    frozenset(timing.census.objects.items()),
                    translate_to_origin(stationary_cells),
                    timing.is_repeatable,
                )
                if collision_key not in seen_keys:
                    seen_keys.add(collision_key)
                    yield timing
